"""The systems that the paper is compared with."""
