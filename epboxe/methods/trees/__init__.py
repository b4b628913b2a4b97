"""CHRRM, the tree network and their decoder."""
