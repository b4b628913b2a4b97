"""Public benchmark data, from the directory that `EPBOXE_DATA` names or by download."""
