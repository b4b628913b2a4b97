"""The files of one ontology: each parsed within the limits, and its imports followed to local files."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from epboxe.core.errors import EpboxeError, log
from epboxe.core.storage import PathLike
from epboxe.ontology.catalogs import CATALOG_NAME, ImportResolver
from epboxe.ontology.formats import OntologyFormat, detect_format
from epboxe.ontology.iris import OBO, OWL
from epboxe.ontology.limits import (
    MAX_DECOMPRESSED_BYTES,
    check_entity_expansion,
    check_nesting_depth,
    compute_decompression_limit,
)
from epboxe.ontology.model import Ontology
from epboxe.ontology.obo import read_obo
from epboxe.ontology.obo_graphs import read_obo_graphs
from epboxe.ontology.triples import TripleIndex, parse_triples
from epboxe.spreadsheets.parsing import decode_text, read_bytes


@dataclass
class OntologyFile:
    """One parsed file. A table is kept as bytes, since its parents may refer to the concepts of the other files."""

    name: str  # its path, as the user or a catalog gave it
    file_format: OntologyFormat
    content: Ontology | TripleIndex | bytes | pd.DataFrame
    iris: list[str] = field(default_factory=list)  # under which other files may import it
    imports: list[str] = field(default_factory=list)

    @property
    def is_table(self) -> bool:
        """Whether `content` is a table that is still to be read."""
        return isinstance(self.content, bytes | pd.DataFrame)


def read_content(path: PathLike) -> bytes:
    """Return the bytes of the file `path`, decompressed within the limit."""
    # The size of a pipe is unknown.
    limit = compute_decompression_limit(Path(path).stat().st_size) if Path(path).is_file() else MAX_DECOMPRESSED_BYTES
    return read_bytes(path, max_bytes=limit)


def _get_obo_iris(ontology_name: str) -> list[str]:
    """Return the IRIs that the `ontology_name` of an OBO header stands for."""
    return [ontology_name, f"{OBO}{ontology_name}.owl", f"{OBO}{ontology_name}.obo"] if ontology_name else []


def parse_file(path: Path, base: str | None) -> OntologyFile:
    """Return the file `path`, with its relative IRIs resolved against `base`."""
    name = str(path)
    content = read_content(path)
    file_format = detect_format(content, path)
    if file_format is OntologyFormat.TABLE:
        return OntologyFile(name, file_format, content)
    text = decode_text(content, name)
    if file_format in (OntologyFormat.RDF_XML, OntologyFormat.OWL_XML):
        check_entity_expansion(text, name)
    check_nesting_depth(text, file_format, name)
    if file_format in (OntologyFormat.OBO, OntologyFormat.OBO_GRAPHS):
        ontology = read_obo(text, name) if file_format is OntologyFormat.OBO else read_obo_graphs(text, name)
        return OntologyFile(name, file_format, ontology, _get_obo_iris(ontology.name), ontology.unread_imports)
    triples = parse_triples(text, file_format, name, base)
    iris = triples.get_instances(OWL + "Ontology") + [iri for _, iri in triples.get_pairs(OWL + "versionIRI")]
    return OntologyFile(name, file_format, triples, iris, [iri for _, iri in triples.get_pairs(OWL + "imports")])


def _parse_import(path: Path | None, base: str | None) -> OntologyFile:
    """Return the imported file `path`, or raise with the reason and the fix; `path` is None for a remote import."""
    if path is None:
        raise EpboxeError(f"nothing is downloaded; give a local copy with --with or list it in {CATALOG_NAME}")
    if not path.is_file():
        raise EpboxeError(f"there is no file {path}; give a local copy with --with or correct {CATALOG_NAME}")
    imported_file = parse_file(path, base)
    if imported_file.is_table:
        raise EpboxeError(f"{path} is not OBO, OWL or RDF")
    return imported_file


def load_files(paths: Sequence[PathLike], base: str | None) -> tuple[list[OntologyFile], list[str]]:
    """Return the files at `paths` and then all that they import, each once, and the IRIs of the imports not read.

    Each of those is named in a warning. The network is never used. `base` is for relative IRIs.
    """
    files: list[OntologyFile] = []
    real_paths: set[Path] = set()
    resolver = ImportResolver()

    def add_file(file: OntologyFile) -> None:
        files.append(file)
        real_paths.add(Path(file.name).resolve())
        resolver.add_catalog(Path(file.name).absolute().parent)

    def is_loaded(iri: str) -> bool:
        return any(iri in file.iris for file in files)

    for path in map(Path, paths):
        if path.resolve() not in real_paths:
            add_file(parse_file(path, base))
    failure_reasons: dict[str, str] = {}
    for file in files:  # grows while it is traversed
        for iri in file.imports:
            import_path = resolver.resolve_import(iri, Path(file.name).absolute())
            if iri in failure_reasons or is_loaded(iri) or (import_path and import_path.resolve() in real_paths):
                continue
            try:
                add_file(_parse_import(import_path, base))
            except EpboxeError as error:
                failure_reasons[iri] = str(error)
    # A file that was loaded later may provide an import under its own IRI.
    failure_reasons = {iri: reason for iri, reason in failure_reasons.items() if not is_loaded(iri)}
    for reason in dict.fromkeys(failure_reasons.values()):
        iris = ", ".join(iri for iri in failure_reasons if failure_reasons[iri] == reason)
        log.warning(f"{files[0].name}: imports not read, whose terms and IDs are unknown: {iris} ({reason})")
    return files, list(failure_reasons)
