"""The methods that each study uses, and the study's own version."""

from collections.abc import Sequence
from typing import NamedTuple

from epboxe.core.errors import EpboxeError


class StudyDependencies(NamedTuple):
    "What decides whether a stored study is current."

    methods: Sequence[str]  # methods of the study's task
    version: int = 1  # raise it when a change to the study's own code or variants alters its results


STUDY_DEPENDENCIES = {
    # SemEval
    "corpus": StudyDependencies(["ep"]),
    "example": StudyDependencies(["ep", "boxe", "ep-boxe"]),
    "plane": StudyDependencies(["boxe"]),
    "sweeps": StudyDependencies(["boxe", "ep-boxe"]),
    "readings": StudyDependencies(["boxe"]),
    "scoring": StudyDependencies(["ep", "boxe", "ep-boxe"]),
    "baselines": StudyDependencies(["adapt", "vte", "crim"]),
    "ablation": StudyDependencies(["plus", "plus-encoder"]),
    "curve": StudyDependencies(["plus"]),
    "small": StudyDependencies(["plus"]),
    "vectors": StudyDependencies(["plus", "ep"]),  # `ep` has the word2vec settings
    "calibration": StudyDependencies(["plus"]),
    "learned-patterns": StudyDependencies(["ep", "plus"]),
    "path-scores": StudyDependencies(["plus"]),
    "speed-pass": StudyDependencies(["ep"]),
    "speed-models": StudyDependencies(["boxe"]),
    "speed-features": StudyDependencies(["ep", "plus"]),
    "speed-answers": StudyDependencies(["plus"]),
    "speed-million": StudyDependencies(["plus", "ep-boxe"]),
    "speed-refits": StudyDependencies(["plus"]),
    "speed-encoder": StudyDependencies([], version=2),
    "speed-merge": StudyDependencies(["ep"]),
    "speed-fresh": StudyDependencies(["plus", "ep", "boxe", "ep-boxe"]),
    # Trees
    "chrrm": StudyDependencies(["chrrm"]),
    "paper-grid": StudyDependencies(["chrrm"]),
    "network": StudyDependencies(["network"]),
    "taxonomies": StudyDependencies(["shipped", "head-word"]),
    # Placement
    "speed-place": StudyDependencies(["place"]),
    "speed-growth": StudyDependencies(["place"]),
}


def get_study_dependencies(study: str) -> StudyDependencies:
    "Return the methods and the version of `study`."
    if study not in STUDY_DEPENDENCIES:
        raise EpboxeError(f"there is no study {study!r}")
    return STUDY_DEPENDENCIES[study]
