"""Format numbers and tables for the results pages."""

from collections.abc import Iterable, Mapping
from inspect import getsource
from typing import Any

import pandas as pd

from epboxe.core.errors import require_extra

_MIN_VALUE_WITHOUT_DECIMALS = 100.05  # the least value that rounds to more than 100.0, so percentages keep theirs


def format_scores(scores: Iterable[float] | None, digits: int = 1) -> str:
    "Join `scores` with slashes, each with `digits` decimals; `None` gives an empty string."
    return " / ".join(f"{score:.{digits}f}" for score in scores or ())


def _format_number(value: float, digits: int) -> str:
    return f"{value:,.{digits}f}" if value < _MIN_VALUE_WITHOUT_DECIMALS else f"{value:,.0f}"


def figures_table(figures: Mapping[str, Any], name: str, digits: int = 1) -> pd.DataFrame:
    """Tabulate `figures`, which maps each row's label to a number or to numbers by column.

    `name` heads the column of labels. Numbers up to 100 have `digits` decimals, and larger ones have none.
    """
    rows = {label: row if isinstance(row, dict) else {"value": row} for label, row in figures.items()}
    table = pd.DataFrame(rows).T.map(lambda value: _format_number(value, digits), na_action="ignore")
    return table.fillna("").reset_index(names=name)


def _display_markdown(text: str) -> Any:
    return require_extra("IPython.display", "notebook").Markdown(text)


def show(table: pd.DataFrame) -> Any:
    "Display `table` in a notebook, without its index, as Markdown, which the site, JupyterLab and GitHub all render."
    cells = table.astype(object).fillna("").astype(str).replace(r"\|", r"\\|", regex=True)
    return _display_markdown(cells.to_markdown(index=False, disable_numparse=True))


def show_source(*parts: Any) -> Any:
    "Display the source code of `parts`, which are functions or classes, in a notebook."
    source = "\n\n".join(map(getsource, parts))
    return _display_markdown(f"```python\n{source}```")
