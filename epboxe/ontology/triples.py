"""An index of the RDF triples of a file in any RDF or OWL syntax. pyoxigraph parses them, and fetches nothing."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain, islice

from epboxe.core.errors import EpboxeError
from epboxe.core.terms import normalize_whitespace
from epboxe.ontology.formats import OntologyFormat
from epboxe.ontology.iris import RDF, SKOS_XL
from epboxe.ontology.model import Text
from epboxe.ontology.owl_syntaxes import OWL_SYNTAXES, convert_to_rdf_xml

# The parser needs some base. This one is removed again, so that a relative IRI stays relative.
_PLACEHOLDER_BASE = "relative://base/"
_XML_DECLARATION = re.compile(r"\A\s*<\?xml.*?\?>", re.DOTALL)
_MAX_REASON_CHARACTERS = 160


@dataclass
class TripleIndex:
    """Triples by predicate and then by subject, in the order of the file. A blank node's name starts with `_:`."""

    links: dict[str, dict[str, list[str]]] = field(default_factory=lambda: defaultdict(dict))
    literals: dict[str, dict[str, list[Text]]] = field(default_factory=lambda: defaultdict(dict))
    prefixes: dict[str, str] = field(default_factory=dict)

    def get_objects(self, subject: str, predicate: str) -> list[str]:
        """Return the nodes that `predicate` links `subject` to."""
        return self.links[predicate].get(subject, [])

    def get_pairs(self, *predicates: str) -> list[tuple[str, str]]:
        """Return the subject and object of each link by one of `predicates`."""
        return [
            (subject, node)
            for predicate in predicates
            for subject, nodes in self.links[predicate].items()
            for node in nodes
        ]

    def get_instances(self, *types: str) -> list[str]:
        """Return the nodes of each of `types` in turn."""
        return [node for node_type in types for node, stated in self.links[RDF + "type"].items() if node_type in stated]

    def get_texts(self, subject: str, *predicates: str) -> list[Text]:
        """Return the literals of `subject` for each of `predicates`, with those behind a SKOS-XL label or a note."""
        texts: list[Text] = []
        for predicate in predicates:
            texts += sorted(self.literals[predicate].get(subject, ()))
            for node in self.get_objects(subject, predicate):
                texts += self.literals[SKOS_XL + "literalForm"].get(node, ())
                texts += self.literals[RDF + "value"].get(node, ())
        return texts

    def get_iris(self) -> set[str]:
        """Return every IRI that is a subject, a predicate or an object."""
        nodes = {*self.links, *self.literals}
        for objects_by_subject in self.links.values():
            nodes.update(objects_by_subject, *objects_by_subject.values())
        nodes.update(*self.literals.values())
        return {node for node in nodes if node and not node.startswith("_:")}

    def update(self, other: TripleIndex) -> None:
        """Append the triples and prefixes of `other`."""
        for predicate, objects_by_subject in other.links.items():
            for subject, nodes in objects_by_subject.items():
                self.links[predicate].setdefault(subject, []).extend(nodes)
        for predicate, texts_by_subject in other.literals.items():
            for subject, texts in texts_by_subject.items():
                self.literals[predicate].setdefault(subject, []).extend(texts)
        self.prefixes = other.prefixes | self.prefixes


def _index_triples(text: str, file_format: OntologyFormat, base: str) -> TripleIndex:
    """Return the index of `text`, in the RDF syntax `file_format`, with relative IRIs resolved against `base`."""
    from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, parse

    def get_node_name(node: object) -> str:
        return node.value.removeprefix(_PLACEHOLDER_BASE) if isinstance(node, NamedNode) else str(node)

    rdf_format = {
        OntologyFormat.TURTLE: RdfFormat.TRIG,
        OntologyFormat.N_QUADS: RdfFormat.N_QUADS,
        OntologyFormat.JSON_LD: RdfFormat.JSON_LD,
        OntologyFormat.RDF_XML: RdfFormat.RDF_XML,
    }[file_format]
    index = TripleIndex()
    # Renaming keeps the blank nodes of two files apart.
    quads = parse(text, rdf_format, base_iri=base, lenient=True, rename_blank_nodes=True)
    first_quads = list(islice(quads, 1))
    index.prefixes = quads.prefixes  # XML namespaces go out of scope at the end of the file
    for quad in chain(first_quads, quads):
        subject = get_node_name(quad.subject)
        predicate = get_node_name(quad.predicate)
        value = quad.object
        if isinstance(value, NamedNode | BlankNode):
            index.links[predicate].setdefault(subject, []).append(get_node_name(value))
        elif isinstance(value, Literal) and (literal := normalize_whitespace(value.value)):
            index.literals[predicate].setdefault(subject, []).append(Text(literal, value.language or ""))
    index.prefixes |= quads.prefixes
    return index


def parse_triples(text: str, file_format: OntologyFormat, name: str, base: str | None = None) -> TripleIndex:
    """Return the triples of `text`, from the file `name` in `file_format`.

    Relative IRIs resolve against the file's own base, or else against `base`. With neither they stay relative.
    """
    base = base or _PLACEHOLDER_BASE
    # The text is decoded already, whatever encoding it declares.
    text = _XML_DECLARATION.sub("", text)
    try:
        if file_format in OWL_SYNTAXES:
            rdf_xml, prefixes = convert_to_rdf_xml(text, file_format, name, base)
            index = _index_triples(rdf_xml, OntologyFormat.RDF_XML, base)
        else:
            index = _index_triples(text, file_format, base)
            prefixes = index.prefixes
    except EpboxeError:
        raise
    except (SyntaxError, ValueError) as error:
        reason = " ".join(str(error).split())[:_MAX_REASON_CHARACTERS]
        raise EpboxeError(f"{name}: not {file_format} ({reason}); correct it, or save it again") from error
    index.prefixes = {prefix: iri for prefix, iri in prefixes.items() if not iri.startswith(_PLACEHOLDER_BASE)}
    return index
