"""`place` and two simple rules on six sets of requests.

The `genus` rule answers with the first label in a request's definition. The `suffix` rule answers with the longest
label that the request ends in, or else with the parent of the nearest label by MiniLM.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from epboxe.core.storage import Array, PathLike, hash_file, hash_values
from epboxe.core.terms import Term, casefold_label
from epboxe.datasets.semeval import get_data_file
from epboxe.embeddings.checkpoints import MINILM
from epboxe.experiments.benchmark import Benchmark, RunResult
from epboxe.ontology.model import Ontology
from epboxe.ontology.reading import read_ontology
from epboxe.placement.mentions import Exactness, find_mentions, tokenize_term
from epboxe.placement.ontology_index import build_ontology_index
from epboxe.placement.proposals import place
from epboxe.placement.representations import represent_terms
from epboxe.results import PUBLISHED, find_runs
from epboxe.tables.term_lists import read_terms

SETS = {
    "envo": "ontologies/envo-2021.obo.xz",
    "psi-ms": "ontologies/psi-ms-2021.obo.xz",
    "edam": "ontologies/edam.owl.xz",
    "physh": "ontologies/physh.ttl.xz",
    "environment": "placement/environment/taxonomy.tsv",
    "science": "placement/science/taxonomy.tsv",
}
METHODS = "place", "place-names", "genus", "suffix"
_SETS_OF_HELD_OUT_LEAVES = "edam", "physh"

type Predictions = list[list[tuple[str, float]]]  # for each term, the IDs of parents with their probabilities


class RequestSet(NamedTuple):
    """An ontology, new terms, and the IDs of the true parents of each."""

    ontology: Ontology
    terms: list[Term]
    parents: list[set[str]]


def hold_out_requests(ontology: Ontology, count: int) -> RequestSet:
    """Remove `count` leaves from `ontology`, chosen by the hash of their IDs, and return them as requests."""
    leaf_ids = [
        concept_id
        for concept_id in ontology.get_live_ids()
        if ontology.get_parents(concept_id) and not ontology.get_children(concept_id)
    ]
    removed_ids = dict.fromkeys(sorted(leaf_ids, key=hash_values)[:count])
    request_ids = {casefold_label(ontology.get_display_label(leaf_id)): leaf_id for leaf_id in removed_ids}.values()
    remaining_concepts = {key: concept for key, concept in ontology.concepts.items() if key not in removed_ids}
    return RequestSet(
        replace(ontology, concepts=remaining_concepts),
        [replace(ontology.get_term(leaf_id), id="", synonyms=()) for leaf_id in request_ids],
        [set(ontology.get_parents(leaf_id)) for leaf_id in request_ids],
    )


def load_request_set(name: str) -> RequestSet:
    """Return the set `name`, one of `SETS`."""
    ontology = read_ontology(get_data_file(SETS[name]))
    if name in _SETS_OF_HELD_OUT_LEAVES:
        return hold_out_requests(ontology, 400)
    terms, parents_by_label = read_terms(get_data_file(f"placement/{name}/requests.tsv")), dict[str, set[str]]()
    gold = pd.read_csv(get_data_file(f"placement/{name}/gold.tsv"), sep="\t", dtype=str, keep_default_na=False)
    for label, parent_id in zip(gold["term"], gold["parent_id" if ontology.kind == "obo" else "parent"]):
        parents_by_label.setdefault(casefold_label(label), set()).add(parent_id)
    return RequestSet(ontology, terms, [parents_by_label[casefold_label(term.label)] for term in terms])


def _apply_rule(requests: RequestSet, rule: str) -> Predictions:
    index = build_ontology_index(requests.ontology, MINILM)
    labels = {
        name: [entry for entry in entries if entry[1] == Exactness.LABEL] for name, entries in index.names.items()
    }
    concept_vectors = index.concepts.representations["label_embedding"]
    term_vectors, predictions = represent_terms(requests.terms, index.encoders).representations["label_embedding"], []
    for words, vector in zip(map(tokenize_term, requests.terms), term_vectors):
        if rule == "genus":
            parents = [mention.concept_index for mention in find_mentions(words.definition, labels)]
        else:
            mentions = find_mentions(words.label, labels)
            parents = [mention.concept_index for mention in mentions if mention.end == len(words.label)]
            parents += index.parent_matrix[[int((concept_vectors @ vector).argmax())]].indices.tolist()
        predictions.append([(index.concepts.terms[parent].id, np.nan) for parent in parents[:1]])
    return predictions


def _run_place(
    requests: RequestSet, with_definitions: bool, seed: int, device: str
) -> tuple[Predictions, dict[str, float]]:
    """Return the predictions of `place`, with its own forecast and the number of terms that it did not place."""
    terms = requests.terms if with_definitions else [replace(term, definition="") for term in requests.terms]
    table = place(requests.ontology, terms, seed=seed, device=device)
    rows_by_term = table[table["status"] == "new"].groupby("term")
    by_label = {label: list(zip(rows["parent_id"], rows["probability"])) for label, rows in rows_by_term}
    predictions = [by_label.get(term.label, []) for term in terms]
    is_mostly_defined = 2 * sum(bool(term.definition) for term in terms) > len(terms)
    forecast = table.attrs["expected"]["with definitions" if is_mostly_defined else "without definitions"]
    return predictions, {"expected": forecast["top 1"], "flagged": predictions.count([])}


def compute_calibration_error(probabilities: Array, labels: Array) -> float:
    """Return the mean gap between `probabilities` and the share of true `labels`, over ten bins of equal width."""
    bins = np.minimum(probabilities * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, probabilities - labels)).sum() / len(labels))


def score_placements(predictions: Predictions, parents: Sequence[set[str]]) -> dict[str, float]:
    """Return the share of `predictions` with one of `parents` first and in the first five, and the calibration."""
    rows = [
        [(probability, parent_id in true_ids) for parent_id, probability in proposals]
        for proposals, true_ids in zip(predictions, parents, strict=True)
    ]
    metrics = {"terms": float(len(rows))}
    for top_k in (1, 5) if max(map(len, rows)) > 1 else (1,):
        metrics[f"top {top_k}"] = 100 * float(np.mean([any(label for _, label in row[:top_k]) for row in rows]))
        probabilities, labels = np.array([pair for row in rows for pair in row[:top_k]]).T
        if not np.isnan(probabilities).any():
            metrics[f"calibration error, top {top_k}"] = compute_calibration_error(probabilities, labels)
    return metrics


class PlacementBenchmark(Benchmark):
    """The six sets together."""

    @cached_property
    def corpus_name(self) -> str:
        """The directory of its results."""
        return "ontologies"

    def hash_data(self) -> str:
        """Return a hash of the ontologies."""
        return hash_values([hash_file(get_data_file(name)) for name in SETS.values()])

    def check_data(self) -> None:
        """Raise if an ontology is missing."""
        self.hash_data()


def run_method(benchmark: PlacementBenchmark, method: str, seed: int) -> RunResult:
    """Run `method` on every set and score it; `place-names` is given the requests without their definitions."""
    scores, rows = {}, []
    for name in SETS:
        requests, details = load_request_set(name), dict[str, float]()
        if method.startswith("place"):
            predictions, details = _run_place(requests, method == "place", seed, benchmark.device)
        else:
            predictions = _apply_rule(requests, method)
        scores[name] = score_placements(predictions, requests.parents) | details
        for position, proposals in enumerate(predictions):
            rows.append([name, str(position), *(parent_id for parent_id, _ in proposals)])
    return RunResult({"scores": scores}, rows)


def build_overview(
    tasks: Sequence[str], methods: Sequence[str] | None = None, out: PathLike | None = None
) -> pd.DataFrame:
    """Return a row for each published figure, and for each of `methods` on each set, with the runs in `out`."""
    rows = [] if methods else [{"from": "quoted", **row} for row in PUBLISHED["placement"]["rows"]]
    for runs in (runs for method in methods or METHODS for runs in find_runs("placement", method, out)):
        for name in SETS:
            means = pd.DataFrame([record["scores"][name] for record in runs.records]).mean()
            metrics = {key: round(value, 3 if "error" in str(key) else 1) for key, value in means.items()}
            rows.append({"data": name, "system": runs.method, "from": runs.source, **metrics})
    columns = ["top 1", "top 5", "expected", "calibration error, top 1", "calibration error, top 5", "terms", "flagged"]
    table = pd.DataFrame(rows, columns=["data", "system", "from", *columns]).astype(
        {"terms": "Int64", "flagged": "Int64"}
    )
    return table.sort_values("data", key=lambda names: names.map(list(SETS).index), kind="stable", ignore_index=True)
