"""One call that reads an ontology from files in any format."""

import os
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import pandas as pd

from epboxe.core.errors import EpboxeError, log
from epboxe.core.storage import PathLike
from epboxe.ontology.files import OntologyFile, load_files, read_content
from epboxe.ontology.formats import OntologyFormat, detect_format
from epboxe.ontology.iris import IRI
from epboxe.ontology.model import Ontology
from epboxe.ontology.rdf import LABEL_PROPERTIES, build_rdf_ontology
from epboxe.ontology.tabular import HierarchyColumns, is_hierarchy, read_hierarchy
from epboxe.ontology.triples import TripleIndex

type OntologySource = PathLike | pd.DataFrame | Ontology

_MAX_TAGS_IN_MESSAGE = 12


def is_ontology(path: PathLike) -> bool:
    """Return whether the file `path` holds a hierarchy, in any format, rather than plain pairs or a review."""
    content = read_content(path)
    return detect_format(content, path) is not OntologyFormat.TABLE or is_hierarchy(content, str(path))


def _build_parts(files: Sequence[OntologyFile], language: str) -> dict[int, Ontology]:
    """Return the ontologies of the `files` that are not tables, by index. All RDF and OWL files make one."""
    parts = {index: file.content for index, file in enumerate(files) if isinstance(file.content, Ontology)}
    documents = {index: file.content for index, file in enumerate(files) if isinstance(file.content, TripleIndex)}
    if documents:
        parts[min(documents)] = build_rdf_ontology(list(documents.values()), language)
    for index, part in parts.items():
        part.source_format = part.source_format or files[index].file_format.value
    return parts


def _build_context(parts: dict[int, Ontology], language: str) -> Ontology | None:
    """Return the concepts of `parts`, to which a table may refer, with the IDs that they have after merging."""
    if not parts:
        return None
    context = Ontology(parts[0].kind if 0 in parts else "table", language=language)
    for index in sorted(parts):
        context.merge(parts[index])
    return context


def _get_main_ids(main_file: OntologyFile, ontology: Ontology) -> list[str]:
    """Return the concepts of `ontology`, before other formats are merged into it, that `main_file` describes."""
    content = main_file.content
    if isinstance(content, TripleIndex):
        return [concept_id for concept_id in ontology.concepts if content.get_texts(concept_id, *LABEL_PROPERTIES)]
    return [concept.id for concept in ontology.concepts.values() if concept.labels]


def _merge_files(files: Sequence[OntologyFile], language: str, columns: HierarchyColumns | None) -> Ontology:
    """Return the one ontology of `files`, in the style of the first. `columns` applies to each table."""
    parts = _build_parts(files, language)
    for index, file in enumerate(files):
        if isinstance(file.content, bytes | pd.DataFrame):
            parts[index] = read_hierarchy(file.content, file.name, columns, _build_context(parts, language))
    ontology = parts.pop(0)
    main_ids = _get_main_ids(files[0], ontology) if len(files) > 1 else []
    for index in sorted(parts):
        ontology.merge(parts[index])
    ontology.language = language
    ontology.reserved_ids -= ontology.concepts.keys()
    ontology.mark_imported_concepts(main_ids)
    return ontology


def _check_ontology(ontology: Ontology, name: str) -> None:
    """Raise if `ontology`, read from `name`, has no edge or no label. Warn of a cycle and of relative IRIs."""
    concepts = ontology.concepts.values()
    if not any(concept.parents and not concept.obsolete for concept in concepts):
        raise EpboxeError(f"{name}: no concept has a parent; give OBO, OWL, SKOS, a term-parent table or A > B paths")
    if not any(map(ontology.get_label, ontology.concepts)):
        tags = sorted({text.language for concept in concepts for text in concept.labels})
        hint = f"name its --language, one of {', '.join(tags[:_MAX_TAGS_IN_MESSAGE])}" if tags else "add labels"
        raise EpboxeError(f"{name}: no concept has labels in {ontology.language!r}; {hint}")
    if cycle := ontology.find_cycle():
        log.warning(f"{name} holds a cycle, {ontology.format_cycle(cycle)}: remove an edge")
    if ontology.has_relative_iris:
        log.warning(f"{name} has relative IRIs and no base, so they are shown as written: give its IRI with --base")


def _load_sources(
    source: OntologySource, extra_files: Sequence[PathLike], base: str | None
) -> tuple[list[OntologyFile], list[str]]:
    """Return `source`, `extra_files` and their imports as files, and the IRIs of the imports that were not read."""
    if isinstance(source, str | os.PathLike):
        return load_files([source, *extra_files], base)
    files, unread_imports = load_files(extra_files, base)
    if isinstance(source, pd.DataFrame):
        return [OntologyFile("the DataFrame", OntologyFormat.TABLE, source), *files], unread_imports
    main_file = OntologyFile("the ontology", OntologyFormat.TABLE, deepcopy(source))
    return [main_file, *files], source.unread_imports + unread_imports


def read_ontology(
    source: OntologySource,  # an OBO, OWL, SKOS, table or outline file, perhaps compressed, or a DataFrame
    language: str = "en",  # of the labels, synonyms and definitions to use
    *,
    extra_files: Sequence[PathLike] = (),  # further files of the same ontology, in any format
    base: str | None = None,  # the IRI that relative IRIs resolve against, in a file that gives none
    columns: HierarchyColumns | None = None,  # the columns of a table whose header is not recognized
) -> Ontology:
    """Read the concepts and is-a edges of `source`, of `extra_files` and of the imports that are local files."""
    if isinstance(source, Ontology) and not extra_files:
        return source
    if isinstance(extra_files, str | os.PathLike):
        extra_files = [extra_files]
    if base and not IRI.fullmatch(base):
        raise EpboxeError(f"the base {base!r} is not an IRI; write one like https://example.org/ontology#")
    files, unread_imports = _load_sources(source, extra_files, base)
    name = files[0].name
    if columns not in (None, HierarchyColumns()) and not any(file.is_table for file in files):
        raise EpboxeError(f"{name} is {files[0].file_format}, not a table: leave out the options that name columns")
    ontology = _merge_files(files, language, columns)
    ontology.unread_imports = unread_imports
    _check_ontology(ontology, name)
    other_names = f" with {', '.join(Path(file.name).name for file in files[1:])}" if len(files) > 1 else ""
    log.info(f"read {name} as {ontology.source_format}{other_names}: {ontology.format_summary()}")
    return ontology
