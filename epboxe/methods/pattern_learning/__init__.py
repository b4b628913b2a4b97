"""Learning patterns for hypernyms and for relations between verbs."""
