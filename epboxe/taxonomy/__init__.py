"""From a list of terms to a taxonomy."""
