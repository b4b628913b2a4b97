"""The reader of OBO flat files.

Released files break the grammar in clauses that do not matter here, such as cross-references, and the strict parsers
(fastobo, pronto) then refuse the whole file. obonet is lenient, but drops a stanza that no blank line precedes. So the
few tags that count are read line by line, and the rest is skipped.
"""

import re
from collections.abc import Iterator

from epboxe.core.errors import EpboxeError, log
from epboxe.core.terms import normalize_whitespace
from epboxe.ontology.graphs import Edge
from epboxe.ontology.iris import OWL, compress_iri
from epboxe.ontology.model import Concept, Ontology, Text

_STANZA_HEADER = re.compile(r"^[^\S\n]*+\[(\w+)\][^\S\n]*(?:!.*)?$", re.MULTILINE)
_CLAUSE = re.compile(r"^[^\S\n]*+([\w-]++):[^\S\n]*+(\S.*)", re.MULTILINE)
_INVALID_LINE = re.compile(r"^[^\S\n]*+(?![\w-]++:|[!#]|\[\w+\])(\S.*)", re.MULTILINE)
_QUOTED_VALUE = re.compile(r'"(?P<text>(?:[^"\\]|\\.)*+)"\s*(?P<scope>\w*)')
# Braces are modifiers only at the end of a value and with a `key=`, since chemical names hold braces too.
_MODIFIERS = r'\{\s*+[^\s={}"]++\s*+=(?:"(?:[^"\\]|\\.)*+"|\\.|[^"{}\\])*+\}(?=\s*+(?:!|$))'
# Any other unescaped `!` starts a comment, but PSI-MS has regular expressions such as `(?!P)` for names.
_PARENTHESIZED_WORD = r"\([^\s(){}\\]*+\)"
_TEXT = rf"(?:[^\\!{{(]++|\\.?|{_PARENTHESIZED_WORD}|\(|(?!{_MODIFIERS})\{{)*+"
_UNQUOTED_VALUE = re.compile(rf"(?P<text>{_TEXT})(?P<modifiers>{_MODIFIERS})?")
_CONDITION_MODIFIER = re.compile(r"[{,]\s*gci_(?:relation|filler)\s*=")

_PARENT_TAGS = ("is_a", "instance_of", "intersection_of")
# Tags whose value holds IDs that are in use, though the file may have no stanza for them.
_REFERENCE_TAGS = (
    *_PARENT_TAGS,
    "alt_id",
    "consider",
    "disjoint_from",
    "equivalent_to",
    "relationship",
    "replaced_by",
    "union_of",
)


def _unescape(text: str) -> str:
    return normalize_whitespace(re.sub(r"\\(.)", lambda match: " " if match[1] in "ntW" else match[1], text))


def _split_value(value: str) -> tuple[str, str]:
    """Return the text of an unquoted `value` and its trailing `{key=value}` modifiers, without any `! comment`."""
    match = _UNQUOTED_VALUE.match(value)
    assert match, "the pattern matches the empty string"
    return match["text"].strip(), match["modifiers"] or ""


def _parse_ids(value: str) -> list[str]:
    text, _ = _split_value(value)
    return [compress_iri(_unescape(word)) for word in text.split()]


def is_owl_builtin(concept_id: str) -> bool:
    """Return whether `concept_id`, a CURIE or an IRI, is in OWL's own vocabulary, as `owl:Thing` is."""
    return concept_id.startswith(("owl:", OWL))


def _add_annotation(concept: Concept, tag: str, value: str) -> None:
    """Add the clause `tag: value` to `concept` if it gives a label, a definition, a synonym or its status."""
    if tag == "name":
        if label := _unescape(_split_value(value)[0]):
            concept.labels.append(Text(label))
    elif tag == "def":
        quoted = _QUOTED_VALUE.match(value)
        concept.definitions.append(Text(_unescape(quoted["text"] if quoted else _split_value(value)[0])))
    elif tag.endswith("synonym") and (quoted := _QUOTED_VALUE.match(value)):
        is_exact = quoted["scope"] == "EXACT" or tag == "exact_synonym"
        (concept.synonyms if is_exact else concept.related).append(Text(_unescape(quoted["text"])))
    elif tag == "is_obsolete":
        concept.obsolete = _split_value(value)[0].lower() == "true"


def _iter_parent_ids(clauses: list[tuple[str, str]]) -> Iterator[str]:
    """Yield the parents that `clauses` state. A relation in an intersection is none, nor is a conditional `is_a`."""
    for tag, value in clauses:
        if tag in _PARENT_TAGS and (ids := _parse_ids(value)):
            is_relation = tag == "intersection_of" and len(ids) > 1
            is_conditional = _CONDITION_MODIFIER.search(_split_value(value)[1])
            if not (is_relation or is_conditional or is_owl_builtin(ids[0])):
                yield ids[0]


def _collect_ids(clauses: list[tuple[str, str]], *tags: str) -> list[str]:
    return [referenced_id for tag, value in clauses if tag in tags for referenced_id in _parse_ids(value)]


def read_obo(text: str, name: str) -> Ontology:
    """Return the terms and instances of the OBO `text`, from the file `name`. Its imports are left unread."""
    if invalid_lines := _INVALID_LINE.findall(text):
        log.warning(f"{name}: skipped {len(invalid_lines):,} lines that are not 'tag: value': {invalid_lines[0]!r:.80}")
    header, *sections = _STANZA_HEADER.split(text)
    header_clauses = _CLAUSE.findall(header)
    ontology = Ontology("obo")
    ontology.name = next(iter(_collect_ids(header_clauses, "ontology")), "")
    ontology.prefixes = dict(re.findall(r"(?m)^idspace:\s*(\S+)\s+(\S+://\S+)", header))
    ontology.unread_imports = [_unescape(_split_value(value)[0]) for tag, value in header_clauses if tag == "import"]
    equivalences: list[Edge] = []
    for stanza_type, stanza in zip(sections[::2], sections[1::2], strict=True):
        clauses = _CLAUSE.findall(stanza)
        ontology.reserved_ids.update(_collect_ids(clauses, "id", *_REFERENCE_TAGS))
        if stanza_type not in ("Term", "Instance"):
            continue
        if not (ids := _collect_ids(clauses, "id")):
            raise EpboxeError(f"{name}: a [{stanza_type}] has no id: add one above {stanza.strip()[:60]!r}")
        if is_owl_builtin(ids[0]):
            continue
        concept = ontology.add_concept(ids[0])
        concept.individual = stanza_type == "Instance"
        for tag, value in clauses:
            _add_annotation(concept, tag, value)
        ontology.add_edges((concept.id, parent_id) for parent_id in _iter_parent_ids(clauses))
        equivalences += [(concept.id, other_id) for other_id in _collect_ids(clauses, "equivalent_to")]
    ontology.share_parents(equivalences)
    return ontology
