"""The WordNet subtrees of Bansal et al. (2014), in English and Chinese, from the data directory or from their sources.

English has 533 training, 114 development and 114 test trees of 11 to 50 terms. The Chinese trees are their translation
through the Chinese Open Wordnet (Wang and Bond, 2013): a node takes its synset's first lemma, and an untranslated node
is dropped with its descendants. That leaves 216, 48 and 64 trees, as in the CHRRM paper, though not its authors' file.

The source has bracketed trees of words. Their synsets, which the translation and the definitions need, are recovered by
matching each tree against the nouns of WordNet 3.0.
"""

import csv
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from epboxe.core.cache import get_cache_root, get_or_build_entry
from epboxe.core.errors import EpboxeError
from epboxe.core.storage import hash_values
from epboxe.core.terms import Term
from epboxe.datasets.downloads import download_file
from epboxe.datasets.semeval import find_local_data, load_manifest
from epboxe.ontology.taxonomy import ROOT, Taxonomy

TREE_TASKS = {"trees-en": "english.tsv", "trees-zh": "chinese.tsv"}  # the table of each task
_SPLITS = ("train", "dev", "test")
_COLUMNS = ("split", "tree_id", "node", "parent", "term", "wordnet_definition")
_HYPONYM_POINTERS = ("~", "~i")
_FIRST_WORD_FIELD = 4  # in a line of `data.noun`

# The synset offset of each node and that of its parent, parents first. The root's parent is the empty string.
type SynsetEdges = list[tuple[str, str]]


class Synset(NamedTuple):
    "A line of WordNet's `data.noun`."

    word: str
    hyponyms: list[str]  # offsets
    definition: str


def parse_noun_synsets(text: str) -> dict[str, Synset]:
    "Parse `text`, the content of WordNet's `data.noun`, into synsets by offset."
    synsets = {}
    for line in text.splitlines():
        if not line[:1].isdigit():  # the licence header
            continue
        entry, _, gloss = line.partition("|")
        fields = entry.split()
        hyponyms = [offset for pointer, offset in pairwise(fields) if pointer in _HYPONYM_POINTERS]
        definition = gloss.partition('; "')[0].strip()  # without the example sentences
        synsets[fields[0]] = Synset(fields[_FIRST_WORD_FIELD], hyponyms, definition)
    return synsets


def _to_wordnet_word(label: str) -> str:
    return label.replace("_$_", "_")


def match_tree(tree: Any, offset: str, synsets: Mapping[str, Synset]) -> SynsetEdges:
    "Match `tree`, an NLTK tree or a leaf's word, to the `synsets` below `offset`; return no edges if it does not fit."
    label, children = (tree, []) if isinstance(tree, str) else (tree.label(), tree)
    if _to_wordnet_word(label) != synsets[offset].word:
        return []
    edges = [(offset, "")]
    unmatched_offsets = list(synsets[offset].hyponyms)
    for child in children:
        matches = {hyponym: match_tree(child, hyponym, synsets) for hyponym in unmatched_offsets}
        matching_offsets = [hyponym for hyponym, child_edges in matches.items() if child_edges]
        if not matching_offsets:
            return []
        # Among homonyms, take the synset with the fewest hyponyms, which leaves the larger ones for larger subtrees.
        child_offset = min(matching_offsets, key=lambda hyponym: len(synsets[hyponym].hyponyms))
        unmatched_offsets.remove(child_offset)
        edges += [(child_offset, offset), *matches[child_offset][1:]]
    return edges


def _match_trees(paths: Mapping[str, Path], synsets: Mapping[str, Synset]) -> Iterator[tuple[str, SynsetEdges]]:
    "Yield the split and the synsets of each bracketed tree in `paths`, which has a file for each split."
    from nltk import Tree

    offsets_by_word: dict[str, list[str]] = {}
    for offset, synset in synsets.items():
        offsets_by_word.setdefault(synset.word, []).append(offset)
    for split in _SPLITS:
        path = paths[split]
        for tree in map(Tree.fromstring, path.read_text(encoding="utf-8").strip().splitlines()):
            root_offsets = offsets_by_word.get(_to_wordnet_word(tree.label()), ())
            matches = (match_tree(tree, offset, synsets) for offset in root_offsets)
            edges = next(filter(None, matches), None)
            if edges is None:
                raise EpboxeError(
                    f"{path}: the tree {tree.label()!r} is not in WordNet; delete {path.parent} and rerun"
                )
            yield split, edges


def _read_chinese_lemmas(path: Path) -> dict[str, str]:
    "Return the first lemma of each noun synset, by offset, from the Open Multilingual Wordnet table at `path`."
    lemmas: dict[str, str] = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        fields = line.split("\t")
        if fields[0].endswith("-n") and fields[1].endswith("lemma"):
            lemmas.setdefault(fields[0].removesuffix("-n"), fields[2])
    return lemmas


def _build_node_rows(edges: SynsetEdges, labels: Mapping[str, str], synsets: Mapping[str, Synset]) -> list[list[Any]]:
    "Return node, parent, term and definition for each node in `edges` that is in `labels`, as are all its ancestors."
    node_indices = {"": ROOT}
    rows = []
    for offset, parent_offset in edges:
        if offset in labels and parent_offset in node_indices:
            node_indices[offset] = len(node_indices) - 1
            rows.append([node_indices[offset], node_indices[parent_offset], labels[offset], synsets[offset].definition])
    return rows


def _write_tree_table(
    path: Path, trees: Sequence[tuple[str, SynsetEdges]], labels: Mapping[str, str], synsets: Mapping[str, Synset]
) -> None:
    "Write `trees` to `path` with the `labels` of one language, leaving out any tree that keeps no edge."
    rows: list[Sequence[Any]] = [_COLUMNS]
    for tree_id, (split, edges) in enumerate(trees):
        node_rows = _build_node_rows(edges, labels, synsets)
        if len(node_rows) > 1:
            rows += [[split, tree_id, *row] for row in node_rows]
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), encoding="utf-8", newline="")


def _build_tree_tables(output_directory: Path) -> None:
    "Download the sources, and write the English and the Chinese table to `output_directory`."
    download_directory = get_cache_root() / "data" / "trees"
    urls = load_manifest()["trees"]["files"]
    paths = {name: download_file(url, None, download_directory / name) for name, url in urls.items()}
    with zipfile.ZipFile(paths["wordnet"]) as archive:
        synsets = parse_noun_synsets(archive.read("wordnet/data.noun").decode())
    trees = list(_match_trees(paths, synsets))
    labels_by_task = {
        "trees-en": {offset: synset.word.replace("_", " ") for offset, synset in synsets.items()},
        "trees-zh": _read_chinese_lemmas(paths["chinese"]),
    }
    for task, labels in labels_by_task.items():
        _write_tree_table(output_directory / TREE_TASKS[task], trees, labels, synsets)


class PublicTree(NamedTuple):
    "A tree with its terms shuffled, since their order in the table reveals the structure."

    number: int  # `tree_id` in the table
    nodes: list[int]  # `node` in the table, for each term
    taxonomy: Taxonomy


def _shuffle_tree(tree_id: int, rows: Sequence[Mapping[str, str]], include_definitions: bool) -> PublicTree:
    "Build a tree from its `rows` of the table, in a random order that depends only on `tree_id`."
    rows = [rows[index] for index in np.random.default_rng(tree_id).permutation(len(rows)).tolist()]
    nodes = [int(row["node"]) for row in rows]
    terms = [
        Term(row["term"], definition=row.get("wordnet_definition", "") if include_definitions else "") for row in rows
    ]
    parents = [ROOT if int(row["parent"]) == ROOT else nodes.index(int(row["parent"])) for row in rows]
    return PublicTree(tree_id, nodes, Taxonomy(terms, parents))


def load_trees(task: str, split: str, oracle: bool = False) -> list[PublicTree]:
    """Load the trees of `task` (`trees-en` or `trees-zh`) in `split` (`train`, `dev` or `test`).

    With `oracle`, terms have WordNet's definitions. These often name the parent, so they are left out by default.
    """
    if task not in TREE_TASKS:
        raise EpboxeError(f"there are no public trees {task!r}; choose from {', '.join(TREE_TASKS)}")
    path = find_local_data(f"trees/{TREE_TASKS[task]}")
    if path is None:
        path = get_or_build_entry("trees", hash_values(load_manifest()["trees"]), _build_tree_tables) / TREE_TASKS[task]
    with path.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE) if row["split"] == split]
    groups = groupby(rows, lambda row: int(row["tree_id"]))
    return [_shuffle_tree(tree_id, list(tree_rows), oracle) for tree_id, tree_rows in groups]
