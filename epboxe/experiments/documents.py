"""`terms`, `discover` and `tree` on a set of documents, with no labels and default options.

A set is a directory under `documents/` in the data directory. It has `documents.tar.xz`, `glossary.tsv` with an entry
and its variants on each row, and perhaps `hypernyms.tsv`, with a `term` and its `accepted` classes between bars.
"""

import re
import tarfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from epboxe.datasets.semeval import get_data_file
from epboxe.discovery.discoverer import Discoverer
from epboxe.discovery.domain_terms import extract_terms
from epboxe.experiments.terms import extract_terms_by_frequency
from epboxe.ontology.taxonomy import Taxonomy
from epboxe.taxonomy.building import build_tree

_MIN_TERM_COUNT = 300
_PLURAL_ENDING = re.compile(r"(?<=[a-z]{2})(?:ies|es|[yes])\b")  # and the letters that a plural ending replaces

type AcceptedClasses = Mapping[str, Sequence[str]]


def _make_scoring_key(label: str) -> str:
    """Return `label` without case, number and punctuation, by a rule that the library's own normalizer cannot move."""
    return "".join(filter(str.isalnum, _PLURAL_ENDING.sub("", label.lower())))


def _is_accepted(hypernym: str, classes: Sequence[str]) -> bool:
    """Return whether `hypernym` is one of `classes`, or ends in one."""
    keys, words = set(map(_make_scoring_key, classes)), hypernym.split()
    return any(_make_scoring_key(" ".join(words[-length:])) in keys for length in range(1, len(words) + 1))


def _compute_percentage(values: Iterable[float]) -> float:
    return round(100 * float(np.mean(list(values))), 1)


def score_draft(parents: Mapping[str, str], accepted: AcceptedClasses) -> dict[str, float]:
    """Return the size of the draft `parents`, and in percent its roots and the terms of `accepted` that it places."""
    parents_by_key = {_make_scoring_key(term): parent for term, parent in parents.items()}
    is_placed = (_is_accepted(parents_by_key.get(_make_scoring_key(term), ""), accepted[term]) for term in accepted)
    return {
        "draft_size": len(parents_by_key),
        "draft_roots": _compute_percentage(not parent for parent in parents_by_key.values()),
        "draft_has_right_edge": _compute_percentage(is_placed),
    }


def _get_parents(tree: Taxonomy) -> dict[str, str]:
    return dict(tree.frame()[["term", "parent"]].itertuples(index=False))


def _add_roots(parents: Mapping[str, str]) -> dict[str, str]:
    return dict.fromkeys(filter(None, parents.values()), "") | dict(parents)


def _score_hierarchy(model: Discoverer, accepted: AcceptedClasses) -> dict[str, dict[str, float]]:
    answers = model.discover(list(accepted), top=1)
    hypernyms = dict(zip(answers["term"], answers["hypernym"]))
    discovery_metrics = {
        "first_answer_right": _compute_percentage(
            _is_accepted(hypernyms.get(term, ""), accepted[term]) for term in accepted
        ),
        "mean_probability": _compute_percentage(answers["probability"]),
    }
    labels = [term.label for term in model.default_terms]
    head_nouns = {label: label.split()[-1] if " " in label else "" for label in labels}
    first_answers = dict.fromkeys(labels, "") | dict(model.discover(labels, top=1)[["term", "hypernym"]].values)
    return {
        "default": discovery_metrics | score_draft(_get_parents(build_tree(model)), accepted),
        "head noun": score_draft(_add_roots(head_nouns), accepted),
        "first answer": score_draft(_add_roots(first_answers), accepted),
    }


def _compute_glossary_recall(labels: Iterable[str], entries: Sequence[Sequence[str]]) -> float:
    keys = set(map(_make_scoring_key, labels))
    return _compute_percentage(any(_make_scoring_key(variant) in keys for variant in entry) for entry in entries)


def _score_terms(documents: Path, glossary_path: Path) -> dict[str, dict[str, float]]:
    entries = [line.split("\t") for line in glossary_path.read_text(encoding="utf-8").splitlines()]
    term_count = max(_MIN_TERM_COUNT, len(entries))
    labels = {
        "default": extract_terms(documents, term_count)["term"].tolist(),
        "frequency": extract_terms_by_frequency(documents, term_count),
    }
    return {method: {"glossary_recall": _compute_glossary_recall(labels[method], entries)} for method in labels}


def score_document_set(name: str) -> pd.DataFrame:
    """Return the `documents method metric value` rows of the set `name`, for the commands and for simple rules."""
    directory = get_data_file(f"documents/{name}")
    with TemporaryDirectory() as scratch, tarfile.open(directory / "documents.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
        documents = Path(scratch, "documents")
        parts = [_score_terms(documents, directory / "glossary.tsv")]
        if (directory / "hypernyms.tsv").exists():
            table = pd.read_csv(directory / "hypernyms.tsv", sep="\t", keep_default_na=False)
            accepted = dict(zip(table["term"], table["accepted"].str.split("|")))
            parts.append(_score_hierarchy(Discoverer.fit(documents), accepted))
    rows = [(name, method, *item) for part in parts for method, metrics in part.items() for item in metrics.items()]
    return pd.DataFrame(rows, columns=["documents", "method", "metric", "value"])
