"""The time and memory of `place` as a command."""

import os
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from epboxe.core.storage import write_json
from epboxe.datasets.semeval import get_data_file
from epboxe.embeddings.checkpoints import MINILM
from epboxe.experiments.placement import SETS, PlacementBenchmark, hold_out_requests
from epboxe.experiments.speed.timing import time_command, time_script
from epboxe.exports import write_table
from epboxe.ontology.reading import read_ontology

_REQUEST_COUNT = 400
_SEARCH_SCRIPT = f"""
import json
from sentence_transformers import SentenceTransformer, util
vectors = SentenceTransformer({MINILM!r}).encode(json.load(open('texts.json', encoding='utf-8')))
util.semantic_search(vectors[-{_REQUEST_COUNT}:], vectors[:-{_REQUEST_COUNT}], top_k=5)
"""


def _get_child_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _time_place(arguments: str, directory: Path) -> dict[str, float]:
    start = _get_child_cpu_seconds()
    measurement = time_command(f"place {arguments}", directory)
    return measurement | {"processor s": _get_child_cpu_seconds() - start}


def run_place_speed_study(benchmark: PlacementBenchmark) -> dict[str, Any]:
    """Return the seconds and megabytes of 400 requests against ENVO, beside a plain semantic search."""
    terms = hold_out_requests(read_ontology(get_data_file("ontologies/so.json.xz")), 2 * _REQUEST_COUNT).terms
    first_terms, other_terms, rows = terms[:_REQUEST_COUNT], terms[_REQUEST_COUNT:], {}
    cases = {"first run": first_terms, "the same requests": first_terms, "other requests": other_terms}
    with TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        copyfile(get_data_file(SETS["envo"]), directory / "envo.obo.xz")
        for position, (name, requests) in enumerate(cases.items()):
            sheet = pd.DataFrame([(term.label, term.definition) for term in requests], columns=["term", "definition"])
            write_table(sheet, "tsv", directory / f"{position}.tsv")
            rows[name] = _time_place(f"envo.obo.xz --terms {position}.tsv --out {position}.xlsx", directory)
        ontology = read_ontology(directory / "envo.obo.xz")
        all_terms = [*map(ontology.get_term, ontology.concepts), *first_terms]
        write_json(directory / "texts.json", [f"{term.label}: {term.definition}" for term in all_terms])
        rows["plain search with sentence-transformers"] = time_script(_SEARCH_SCRIPT, directory)
    return rows


def generate_taxonomy(size: int) -> pd.DataFrame:
    """Return `size` concepts of random words, half of which end in the parent's last word and half name it."""
    random, rows = np.random.default_rng(0), [("thing", "", "")]
    words = ["".join(letters) for letters in random.choice(list("abcdefghiklmnoprtu"), (size, 7))]
    for index in range(1, size):
        parent = rows[random.integers(1 + index // 4)][0]
        other_head, other_genus, *filler_words = (words[rank] for rank in random.zipf(1.3, 9) % size)
        head = parent.split()[-1] if random.random() < 0.5 else other_head
        genus = parent if random.random() < 0.5 else other_genus
        rows.append((f"{words[index]} {head}", parent, f"A {genus} which {' '.join(filler_words)}."))
    return pd.DataFrame(rows, columns=["term", "parent", "definition"])


def run_growth_study(benchmark: PlacementBenchmark) -> dict[str, Any]:
    """Return the seconds and megabytes of a first run, with no encoder, on ever larger taxonomies."""
    rows = {}
    with TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        for size in 10_000, 100_000:
            table = generate_taxonomy(size + _REQUEST_COUNT)
            write_table(table[:size], "tsv", directory / f"{size}.tsv")
            write_table(table[size:].drop(columns="parent"), "tsv", directory / f"new{size}.tsv")
            arguments = f"{size}.tsv --terms new{size}.tsv --encoder= --out {size}.csv"
            rows[f"{size:,} concepts"] = _time_place(arguments, directory)
    return rows
