"""Whether one term is a hypernym of another, from dependency paths and vectors."""
