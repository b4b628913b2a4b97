"""From files to running text."""
