"""Benchmarks and studies: `run` computes them, and `overviews` shows them beside the published figures."""

from epboxe.experiments.runner import overviews, run
from epboxe.experiments.semeval import PAPER_METHODS

__all__ = ["PAPER_METHODS", "overviews", "run"]
