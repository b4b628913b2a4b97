"""Training of the rankers that ship with the package."""
