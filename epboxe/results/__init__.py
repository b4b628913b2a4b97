"""Read stored runs, studies and published figures, and tabulate them side by side. No benchmark data is needed.

A run is `TASK/CORPUS/METHOD/seedN.txt`, its test predictions, and `seedN.json`, its provenance, times and scores.
Studies are in `TASK/CORPUS/studies/`. The project's results are in `data/results`. A user's are in a directory with the
same layout, which every function takes as `out`.
"""

from epboxe.results.formatting import figures_table, show, show_source
from epboxe.results.run_tables import by_group, comparison, gains, headlines, overview, recorded
from epboxe.results.store import CORPORA, HEADLINE, NAMES, PUBLISHED, STORED, Runs, find_runs, outdated, quoted, study
from epboxe.results.study_tables import data_sizes, effects, example_answers, scaled_up, speed_table, study_table

__all__ = [
    "CORPORA",
    "HEADLINE",
    "NAMES",
    "PUBLISHED",
    "STORED",
    "Runs",
    "by_group",
    "comparison",
    "data_sizes",
    "effects",
    "example_answers",
    "figures_table",
    "find_runs",
    "gains",
    "headlines",
    "outdated",
    "overview",
    "quoted",
    "recorded",
    "scaled_up",
    "show",
    "show_source",
    "speed_table",
    "study",
    "study_table",
]
