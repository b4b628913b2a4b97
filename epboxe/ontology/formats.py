"""Detection of an ontology file's format.

The content decides, since `.owl` stands for five syntaxes. The suffix only picks the parser that explains what is
wrong with a file that starts like none.
"""

import re
from enum import StrEnum
from pathlib import Path

from epboxe.core.storage import PathLike


class OntologyFormat(StrEnum):
    """A file format. Its value is the name that messages use."""

    OBO = "OBO"
    OBO_GRAPHS = "OBO Graphs JSON"
    TURTLE = "Turtle"  # with N-Triples and TriG
    N_QUADS = "N-Quads"
    RDF_XML = "RDF/XML"
    JSON_LD = "JSON-LD"
    FUNCTIONAL = "OWL functional syntax"
    MANCHESTER = "Manchester syntax"
    OWL_XML = "OWL/XML"
    TABLE = "table"  # any layout that `ontology.tabular` reads


_HEAD_BYTE_COUNT = 1_000_000
_COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_LEADING_COMMENTS = re.compile(r"(?:\s*+[#!].*)*+\s*")
_XML_PROLOG = r"(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*)?>)*+"

# The first pattern that matches the start of a file decides.
_START_PATTERNS = {
    OntologyFormat.OBO_GRAPHS: r'\{\s*(?:"meta"|"graphs"|".*?"graphs"\s*:\s*\[)',
    OntologyFormat.JSON_LD: r'[\[{\s]++(?:"@|".*?"@(?:context|graph)"\s*:)',
    OntologyFormat.OWL_XML: _XML_PROLOG + r"<(?:owl:)?Ontology[\s>]",
    OntologyFormat.RDF_XML: r"<\?xml|<!DOCTYPE|" + _XML_PROLOG + r"<(?:\w+:)?RDF\s",
    OntologyFormat.FUNCTIONAL: r"Prefix\s*\(\s*[\w.-]*:|Ontology\s*\(\s*(?:<|\)|\w+\s*\()",
    OntologyFormat.MANCHESTER: r"Prefix:\s*[\w.-]*:\s*<|Ontology:\s*(?:<|\w+:\s)",
    OntologyFormat.N_QUADS: r"(?:(?:<[^\s>]+>|_:\S+)[ \t]+){4}\.",
    OntologyFormat.TURTLE: r"@prefix\s|@base\s|(?i:prefix\s+\S*:\s*|base\s+)<|(?:<[^\s>]+>|_:\S+)\s+(?:<|a\s+<)",
    OntologyFormat.OBO: r"(?:format-version|data-version|default-namespace):|\[(?:Term|Typedef)\]",
}
_FORMATS_BY_SUFFIX = {
    **dict.fromkeys([".ttl", ".skos", ".nt", ".n3", ".trig", ".owl", ".rdfs"], OntologyFormat.TURTLE),
    ".nq": OntologyFormat.N_QUADS,
    ".rdf": OntologyFormat.RDF_XML,
    ".xml": OntologyFormat.RDF_XML,
    ".owx": OntologyFormat.OWL_XML,
    ".ofn": OntologyFormat.FUNCTIONAL,
    ".omn": OntologyFormat.MANCHESTER,
    ".jsonld": OntologyFormat.JSON_LD,
    ".obo": OntologyFormat.OBO,
}


def _get_format_from_suffix(path: Path) -> OntologyFormat:
    plain_path = path.with_suffix("") if path.suffix.lower() in _COMPRESSION_SUFFIXES else path
    return _FORMATS_BY_SUFFIX.get(plain_path.suffix.lower(), OntologyFormat.TABLE)


def detect_format(content: bytes, path: PathLike) -> OntologyFormat:
    """Return the format of the file `path`, whose decompressed bytes are `content`."""
    from bs4.dammit import EncodingDetector

    suffix_format = _get_format_from_suffix(Path(path))
    head_bytes, encoding = EncodingDetector.strip_byte_order_mark(content[:_HEAD_BYTE_COUNT])
    head = head_bytes.decode(encoding or "utf-8", errors="ignore").replace("\r", "\n")
    head = _LEADING_COMMENTS.sub("", head, count=1)
    for file_format, pattern in _START_PATTERNS.items():
        if re.match(pattern, head, re.DOTALL):
            # N-Quads may start with triples of the default graph, which read as Turtle.
            is_n_quads = file_format is OntologyFormat.TURTLE and suffix_format is OntologyFormat.N_QUADS
            return suffix_format if is_n_quads else file_format
    return suffix_format
