"""The figures of the results pages, drawn from stored studies, and helpers for diagrams in the same style.

In every function, `out` is an optional directory of the user's own results, which replace the project's.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from epboxe.core.storage import PathLike
from epboxe.results import HEADLINE, NAMES, find_runs, study

BLUE, ORANGE, GREY = "#006BA4", "#FF800E", "#ABABAB"  # the first three colours of the style

_RC_PARAMS = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": "medium",
    "grid.color": "0.92",
    "legend.frameon": False,
    "lines.marker": "o",
    "lines.markersize": 4,
}
_STYLE: list[Any] = ["tableau-colorblind10", _RC_PARAMS]
_MARGIN_INCHES, _PANEL_WIDTH_INCHES, _PANEL_HEIGHT_INCHES = 2.4, 2.7, 3.4
_BAR_WIDTH = 0.4
_SWEEP_LABELS = {"top_n": "TopN", "margin": "margin γ", "negatives": "negatives k"}


def sketch(rows: int = 1, columns: int = 1, size: tuple[float, float] = (6, 3), **options: Any) -> tuple[Figure, Any]:
    """Create a figure of `size` inches with `rows` by `columns` axes, in the style of the results pages.

    `options` are passed to `pyplot.subplots`. A notebook shows the figure only if it is a cell's last expression.
    """
    with plt.style.context(_STYLE):
        figure, axes = plt.subplots(rows, columns, figsize=size, layout="constrained", **options)
    plt.close(figure)  # or a notebook would show it twice
    return figure, axes


@contextmanager
def _create_panels(titles: Sequence[str], x_label: str, y_label: str) -> Iterator[tuple[Figure, list[Axes]]]:
    "Yield a figure and a row of axes, one for each of `titles`; then add one legend, for the artists of the first."
    size = (_MARGIN_INCHES + _PANEL_WIDTH_INCHES * len(titles), _PANEL_HEIGHT_INCHES)
    figure, [panels] = sketch(1, len(titles), size, squeeze=False)
    with plt.style.context(_STYLE):
        for axes, title in zip(panels, titles):
            axes.set(title=title, xlabel=x_label, ylabel=y_label)
        yield figure, list(panels)
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)


def _load_studies(tasks: Sequence[str], name: str, user_directory: PathLike | None) -> dict[str, Any]:
    "Return the study `name` of each of `tasks`, under the title of its panel."
    studies = {task: study(task, name, user_directory) for task in tasks}
    return {f"{task}, {results['corpus']} corpus": results for task, results in studies.items()}


def pattern_pairs(tasks: Sequence[str], out: PathLike | None = None) -> Figure:
    "Draw Figures 1 and 2 for `tasks`: the number of pairs that each pattern yields, plain and extended."
    studies = _load_studies(tasks, "corpus", out)
    with _create_panels(list(studies), "pattern", "distinct pairs") as (figure, panels):
        for axes, results in zip(panels, studies.values()):
            for offset, (variant, pair_counts) in zip((-_BAR_WIDTH / 2, _BAR_WIDTH / 2), results["pairs"].items()):
                positions = np.arange(len(pair_counts))
                axes.bar(positions + offset, list(pair_counts.values()), _BAR_WIDTH, label=variant)
                axes.set_xticks(positions, list(pair_counts))
    return figure


def plane(out: PathLike | None = None) -> Figure:
    "Draw Figure 3: the two boxes of a two-dimensional BoxE model, and the points of true and false pairs."
    results = study("2B", "plane", out)
    titles = ["the hyponym's point and box", "the hypernym's point and box"]
    with _create_panels(titles, "first dimension", "second dimension") as (figure, panels):
        for box_index, axes in enumerate(panels):
            for label, points in results["points"].items():
                x, y = np.array(points)[:, box_index].T
                axes.plot(x, y, linestyle="", markersize=3, alpha=0.6, label=f"{label} pair")
            extent = np.array(results["width"][box_index]) - 1  # BoxE's width is the side's length plus 1
            left, bottom = np.array(results["centre"][box_index]) - extent / 2
            box = Rectangle((left, bottom), extent[0], extent[1], fill=False, linewidth=1.5, zorder=3, label="box")
            axes.add_patch(box)
    return figure


def _plot_score_curves(curves: Mapping[str, Mapping[str, Any]], x_label: str, logarithmic: bool = False) -> Figure:
    "Plot the headline metrics in a panel for each of `curves`, which maps a title to the scores by x value."
    with _create_panels(list(curves), x_label, "score, 2018 scorer") as (figure, panels):
        for axes, scores_by_x in zip(panels, curves.values()):
            x_values = list(map(int, scores_by_x))
            for metric in HEADLINE:
                axes.plot(x_values, [scores[metric] for scores in scores_by_x.values()], label=metric)
            if logarithmic:
                axes.set_xscale("symlog", linthresh=5, linscale=0.3)  # linear near 0, which is a data point
            axes.set_xticks(x_values, list(scores_by_x))
            axes.set_ylim(0, 100)
            axes.minorticks_off()
    return figure


def sweep(tasks: Sequence[str], setting: str, out: PathLike | None = None) -> Figure:
    "Draw Figures 4 to 8: the test scores on `tasks` against `setting`, which is `top_n`, `margin` or `negatives`."
    curves = {title: results[setting] for title, results in _load_studies(tasks, "sweeps", out).items()}
    return _plot_score_curves(curves, _SWEEP_LABELS[setting])


def learning_curve(tasks: Sequence[str], out: PathLike | None = None) -> Figure:
    "Draw the held-out scores on `tasks` against the number of labelled terms."
    curves = {title: results["rows"] for title, results in _load_studies(tasks, "curve", out).items()}
    return _plot_score_curves(curves, "labelled terms", logarithmic=True)


def reliability(tasks: Sequence[str], methods: Sequence[str], out: PathLike | None = None) -> Figure:
    "Draw a reliability diagram for each of `tasks`, from the test predictions of the first seed of each of `methods`."
    with _create_panels(tasks, "stated probability", "share that is right") as (figure, panels):
        for axes, task in zip(panels, tasks):
            axes.plot([0, 1], [0, 1], color="0.6", linestyle="--", marker="", label="perfect")
            for method in methods:
                if method_runs := find_runs(task, method, out):
                    probabilities, accuracies, _ = zip(*method_runs[-1].records[0]["reliability"])
                    axes.plot(probabilities, accuracies, label=NAMES[method])
    return figure


def draw_words(axes: Any, positions: Mapping[str, tuple[float, float]], colours: Mapping[str, str]) -> dict[str, Any]:
    "Draw words on `axes` at their `positions` in the unit square, on boxes of their `colours`; return their artists."
    axes.set(xlim=(0, 1), ylim=(0, 1))
    axes.axis("off")
    artists = {}
    for word, (x, y) in positions.items():
        box = {"boxstyle": "round", "facecolor": (colours.get(word, "white"), 0.3), "edgecolor": "none"}
        artists[word] = axes.text(x, y, word, ha="center", va="center", bbox=box)
    return artists


def arrow(start: Any, end: Any, label: str = "", colour: str = "0.3", bend: float = 0) -> None:
    """Draw an arrow with a `label` in `colour`, from `start` to `end`, two artists from `draw_words`.

    `bend` arches it upwards by that fraction of its length.
    """
    axes = start.axes
    start_x, start_y = start.get_position()
    end_x, end_y = end.get_position()
    properties = {
        "arrowstyle": "->",
        "color": colour,
        "patchA": start.get_bbox_patch(),
        "patchB": end.get_bbox_patch(),
        "connectionstyle": f"arc3,rad={bend * np.sign(start_x - end_x)}",
    }
    axes.annotate("", (end_x, end_y), (start_x, start_y), arrowprops=properties, zorder=4)
    width, height = axes.figure.get_size_inches()
    arc_height = bend * abs(start_x - end_x) / 2 * width / height
    label_x, label_y = (start_x + end_x) / 2, (start_y + end_y) / 2 + arc_height
    background = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    axes.text(label_x, label_y, label, ha="center", va="center", size=8, color=colour, zorder=5, bbox=background)
