"""New terms as a template for `robot template`."""

import re
from collections.abc import Callable
from itertools import zip_longest
from typing import NamedTuple

from epboxe.core.errors import EpboxeError
from epboxe.ontology.import_files.document import Addition, ImportDocument
from epboxe.ontology.iris import compress_iri
from epboxe.ontology.rdf_writing import PREFIXES
from epboxe.spreadsheets.cells import escape_formula

# Long-standing OBO Foundry prefixes that ROBOT expands to OBO PURLs. It fails on a CURIE with a prefix that it does not
# know, whereas a full IRI always works, so this list need not be complete.
_ROBOT_OBO_PREFIXES = frozenset(
    "AGRO ARO BFO BSPO BTO CARO CHEBI CHMO CL CLO CMO COB DOID DRON DUO ECO ECTO EMAPA ENVO FBbt FBcv FOODON FYPO GAZ"
    " GENEPIO GENO GO HP IAO IDO MA MAXO MI MMO MOD MONDO MP MPATH MS NBO NCBITaxon NCIT OAE OBA OBI OGMS OMO OMRSE"
    " PATO PCO PECO PO PR PW RO RS RXNO SBO SO STATO SYMP TO UBERON UO UPHENO VO VT WBbt XAO XCO ZFA ZP".split()
)
# A leading sign counts only before a function call or an external reference, since `-10 signal` is a label.
_FORMULA = re.compile(r"[=@]|[+\-].*(?:\w\(|\|)")
_FIRST_COLUMNS = "ID\tLabel\tParent\tDefinition\tSynonym\tParent label"


class _Column(NamedTuple):
    name: str
    directive: str
    get_values: Callable[[Addition], list[str]]  # one for each row of a term, from the first


def _shorten_iri(iri: str) -> str:
    "Return the CURIE of `iri` if ROBOT knows its prefix, and otherwise `iri`."
    for prefix, namespace in PREFIXES.items():
        if iri.startswith(namespace):
            return f"{prefix}:{iri.removeprefix(namespace)}"
    curie = compress_iri(iri)
    return curie if curie.partition(":")[0] in _ROBOT_OBO_PREFIXES else iri


def _format_annotation(property_iri: str, language_tag: str) -> str:
    name = _shorten_iri(property_iri)
    return f"AL {name}@{language_tag}" if language_tag else f"A {name}"


def _define_columns(document: ImportDocument) -> list[_Column]:
    "Return the columns of the template: of OWL classes or, for a thesaurus, of SKOS concepts."
    ontology = document.ontology
    is_skos = ontology.kind == "skos"
    label_tag = document.get_language_tag("labels")
    label_directive = _format_annotation("skos:prefLabel" if is_skos else "rdfs:label", label_tag)

    def format_id(concept_id: str) -> str:
        return _shorten_iri(document.get_iri(concept_id))

    def repeat_on_rows(value: str, addition: Addition) -> list[str]:
        return [value for _ in zip_longest(addition.parents, addition.term.synonyms)]

    columns = [
        _Column("ID", "ID", lambda addition: repeat_on_rows(format_id(addition.term.id), addition)),
        _Column(
            "Label",
            label_directive if is_skos or label_tag else "LABEL",
            lambda addition: repeat_on_rows(addition.term.label, addition),
        ),
        _Column(
            "Parent",
            "AI skos:broader" if is_skos else "SC %",
            lambda addition: [format_id(parent.id) for parent in addition.parents],
        ),
        _Column(
            "Definition",
            _format_annotation(ontology.definition_property, document.get_language_tag("definitions")),
            lambda addition: [addition.term.definition],
        ),
        _Column(
            "Synonym",
            _format_annotation(ontology.synonym_property, document.get_language_tag("synonyms")),
            lambda addition: list(addition.term.synonyms),
        ),
        # ROBOT ignores a column without a directive, so an apostrophe changes nothing there.
        _Column("Parent label", "", lambda addition: [escape_formula(term.label, False) for term in addition.parents]),
    ]
    if is_skos:
        columns.append(_Column("Type", "TYPE", lambda addition: repeat_on_rows("skos:Concept", addition)))
    if is_skos and ontology.name:
        columns.append(_Column("Scheme", "AI skos:inScheme", lambda _: [format_id(ontology.name)]))
    return columns


def _quote_cell(cell: str) -> str:
    "Quote `cell` for opencsv, ROBOT's reader, in which a quote opens a field anywhere and a backslash escapes."
    if '"' not in cell and "\\" not in cell:
        return cell
    return '"' + cell.replace("\\", "\\\\").replace('"', '""') + '"'


def format_template(document: ImportDocument) -> str:
    "Return `document` as a TSV template. A second parent or synonym has its own row, so no separator can cut a name."
    for description, text in document.iter_texts():
        if _FORMULA.match(text):
            problem = f"{description} starts with {text[0]!r}, and a spreadsheet would run it as a formula"
            raise EpboxeError(f"{problem}: change it, or write --format obo or skos")
    columns = _define_columns(document)
    rows = [[column.name for column in columns], [column.directive for column in columns]]
    for addition in document.additions:
        rows += map(list, zip_longest(*(column.get_values(addition) for column in columns), fillvalue=""))
    return "".join("\t".join(map(_quote_cell, row)) + "\n" for row in rows)


def is_template(text: str) -> bool:
    "Return whether `text` has the columns and the layout that `format_template` writes."
    lines = text.removesuffix("\n").split("\n")
    has_columns = lines[0].removesuffix("\tScheme").removesuffix("\tType") == _FIRST_COLUMNS
    return has_columns and len({line.count("\t") for line in lines}) == 1
