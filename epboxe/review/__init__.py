"""Review decisions, the widget that collects them, and the import files made from them."""

from epboxe.review.widget import Review

__all__ = ["Review"]
