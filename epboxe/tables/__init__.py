"""The lists and tables that users give."""

from epboxe.spreadsheets.columns import COLUMNS
from epboxe.tables.pair_tables import read_pairs
from epboxe.tables.term_lists import read_terms

__all__ = ["COLUMNS", "read_pairs", "read_terms"]
