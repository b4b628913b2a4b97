"""Make the files in epboxe/trained.

Needs EPBOXE_DATA, with the ontologies, the HypeNET pairs and the public trees in it.
"""

import argparse
from dataclasses import asdict
from pathlib import Path

import numpy as np

from epboxe.core.storage import TRAINED_DIRECTORY, Array, write_json
from epboxe.datasets.semeval import find_local_data
from epboxe.experiments.pretraining import background, discovery, drafts, placement, senses, taxonomy, terms
from epboxe.text.wordnet import pack_wordnet

DATA_DIRECTORY = Path(__file__).parents[1] / "data"
# In the order of their dependencies.
FILE_NAMES = (
    "wordnet",
    "phrases",
    "term_ranker",
    "encoder",
    "discovery_ranker",
    "sense_ranker",
    "placement_ranker",
    "edge_ranker",
    "draft_ranker",
)


def save_arrays(name: str, arrays: dict[str, Array]) -> None:
    """Write `arrays` to the shipped file `name`."""
    np.savez_compressed(TRAINED_DIRECTORY / f"{name}.npz", allow_pickle=False, **arrays)


def train_file(
    name: str, text_path: Path, wordnet_directory: Path, documents_directory: Path, share_directory: Path
) -> None:
    """Write the shipped file `name`, one of `FILE_NAMES`."""
    json_path = TRAINED_DIRECTORY / f"{name}.json"
    match name:
        case "wordnet":
            save_arrays(name, pack_wordnet(wordnet_directory))
        case "phrases":
            save_arrays(name, background.build_background(text_path, share_directory, wordnet_directory))
        case "term_ranker":
            labels = terms.read_termhood_labels(DATA_DIRECTORY / "termhood_labels.tsv")
            write_json(
                json_path, asdict(terms.train_term_ranker(terms.build_datasets(share_directory), labels)), indent=None
            )
        case "encoder":
            save_arrays(name, taxonomy.train_encoder_adapter())
        case "discovery_ranker":
            write_json(json_path, discovery.train_discovery_ranker(discovery.build_datasets(text_path)), indent=None)
        case "sense_ranker":
            labels_path = DATA_DIRECTORY / "sense_labels.tsv"
            write_json(json_path, senses.train_sense_rankers(documents_directory, labels_path, text_path))
        case "placement_ranker":
            write_json(json_path, asdict(placement.train_placement_ranker()), indent=None)
        case "edge_ranker":
            write_json(json_path, taxonomy.train_edge_ranker(taxonomy.build_edge_datasets()), indent=None)
        case "draft_ranker":
            write_json(json_path, drafts.train_draft_ranker(share_directory, DATA_DIRECTORY / "draft_edges.tsv"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=FILE_NAMES)
    parser.add_argument(
        "--text", type=Path, default=find_local_data("corpora/general"), help="encyclopaedic prose, a paragraph a line"
    )
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"), help="WordNet 3.0's database")
    parser.add_argument(
        "--documents", type=Path, default=Path("manuals"), help="the sets of epboxe.experiments.pretraining.senses"
    )
    parser.add_argument(
        "--share", type=Path, default=Path("/usr/share"), help="where the packages of glossaries.MANUALS are installed"
    )
    arguments = parser.parse_args()
    for name in arguments.names:
        train_file(name, arguments.text, arguments.wordnet, arguments.documents, arguments.share)


if __name__ == "__main__":
    main()
