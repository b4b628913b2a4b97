"""Limits that keep a small file from exhausting the memory or the stack. All are far above what real files need.

The parsers are native code, where a stack overflow ends the process, so the text is measured before they see it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from epboxe.core.errors import EpboxeError
from epboxe.ontology.formats import OntologyFormat

# A compressed file may expand by this factor, or to the minimum if that is more, and never past the maximum.
MAX_COMPRESSION_RATIO = 200
MIN_DECOMPRESSED_BYTES = 64 * 2**20
MAX_DECOMPRESSED_BYTES = 4 * 2**30

# XML entities may expand to this multiple of the file's length, or to the minimum if that is more.
MAX_ENTITY_EXPANSION_RATIO = 10
MIN_ENTITY_EXPANSION_CHARACTERS = 10_000_000

MAX_NESTING_DEPTH = 200
# Some tools write an RDF list as nested nodes, a level or two for each item. These parsers do not recurse on them.
MAX_RDF_NESTING_DEPTH = 5_000

# As training data each term is paired with every ancestor, so a chain of n terms gives n² / 2 pairs.
MAX_ANCESTOR_PAIRS = 20_000_000

_ENTITY_DECLARATION = re.compile(r"""<!ENTITY\s*+%?\s*+([^\s<]++)\s++(?:"([^"]*+)"|'([^']*+)')""")
_ENTITY_REFERENCE = re.compile(r"&([^\s&;<]++);")

# An unterminated string or comment matches to the end, which keeps each scan linear.
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_LONG_STRING = r'"""(?:[^"\\]++|\\.|"(?!""))*+(?:""")?'
_LINE_COMMENT = r"#[^\n]*+"
_XML_TOKENS = (
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|(?P<close></)"
    r"""|<[^\s!?<>](?:[^"'<>/]++|"[^"]*+"|'[^']*+'|/(?!>))*+(?P<open>>)?"""
)
_JSON_TOKENS = _STRING + r"|(?P<open>[\[{])|(?P<close>[\]}])"
_TURTLE_STRINGS = "|".join([_LONG_STRING, _STRING, _LONG_STRING.replace('"', "'"), _STRING.replace('"', "'")])
_TURTLE_TOKENS = rf"{_TURTLE_STRINGS}|{_LINE_COMMENT}|\\.|(?P<open>[\[({{]|<<)|<[^<>\n]*+>|(?P<close>[\])}}]|>>)"
_FUNCTIONAL_TOKENS = rf"{_STRING}|{_LINE_COMMENT}|<[^\s<>]*+>|(?P<open>\()|(?P<close>\))"
_MANCHESTER_TOKEN = re.compile(
    rf"""{_LINE_COMMENT}|(?P<token>(?:{_STRING}|<[^\s<>]*+>|[^\s"<(),#]++)++|[(),])""", re.DOTALL
)

_BRACKET_TOKENS = {
    OntologyFormat.OBO_GRAPHS: _JSON_TOKENS,
    OntologyFormat.JSON_LD: _JSON_TOKENS,
    OntologyFormat.TURTLE: _TURTLE_TOKENS,
    OntologyFormat.N_QUADS: _TURTLE_TOKENS,
    OntologyFormat.RDF_XML: _XML_TOKENS,
    OntologyFormat.FUNCTIONAL: _FUNCTIONAL_TOKENS,
}
_RDF_LIST_FORMATS = (OntologyFormat.TURTLE, OntologyFormat.N_QUADS, OntologyFormat.RDF_XML)
_MANCHESTER_OPERATORS = frozenset(["some", "only", "not", "min", "max", "exactly"])
_MANCHESTER_SEPARATORS = frozenset(["and", "or", "that", ","])


def compute_decompression_limit(compressed_size: int) -> int:
    """Return the most bytes that a file of `compressed_size` bytes may expand to."""
    return min(MAX_DECOMPRESSED_BYTES, max(MIN_DECOMPRESSED_BYTES, MAX_COMPRESSION_RATIO * compressed_size))


def check_entity_expansion(text: str, name: str) -> None:
    """Raise if the entities of the XML `text`, from the file `name`, expand past the limit."""
    limit = max(MIN_ENTITY_EXPANSION_CHARACTERS, MAX_ENTITY_EXPANSION_RATIO * len(text))
    entity_sizes: dict[str, int] = {}

    def measure_references(fragment: str) -> int:
        counts = Counter(match[1] for match in _ENTITY_REFERENCE.finditer(fragment))
        return sum(count * entity_sizes.get(entity, 0) for entity, count in counts.items())

    # pyoxigraph expands each entity where it is declared, even one that is never used.
    total_size = 0
    for entity, double_quoted, single_quoted in _ENTITY_DECLARATION.findall(text):
        value = double_quoted or single_quoted
        entity_sizes[entity] = max(entity_sizes.get(entity, 0), len(value) + measure_references(value))
        total_size += entity_sizes[entity]
        if total_size > limit:
            break
    if total_size > limit or (entity_sizes and measure_references(text) > limit):
        raise EpboxeError(
            f"{name}: its XML entities expand to more than the limit of {limit:,} characters: save it without a DOCTYPE"
        )


def check_depths(depths: Iterable[int], name: str, limit: int = MAX_NESTING_DEPTH) -> None:
    """Raise as soon as one of `depths`, the nesting levels of the file `name`, is past `limit`."""
    if any(depth > limit for depth in depths):
        raise EpboxeError(
            f"{name}: its nesting is deeper than the limit of {limit:,} levels: "
            "give the inner expressions or nodes IDs, and state them at the top level"
        )


def _iter_bracket_depths(text: str, token_pattern: str) -> Iterator[int]:
    """Yield the depth at each opening token of `text`; `token_pattern` has the groups `open` and `close`."""
    depth = 0
    for token in re.finditer(token_pattern, text, re.DOTALL):
        if token.lastgroup == "open":
            depth += 1
            yield depth
        elif token.lastgroup == "close" and depth:
            depth -= 1


def _iter_expression_depths(tokens: Iterable[str]) -> Iterator[int]:
    """Yield the depth of the class expression at each of the Manchester `tokens`; `p some q some C` nests too."""
    depth = 0
    parenthesis_depths = [0]
    for token in tokens:
        if token == "(":
            depth += 1
            parenthesis_depths.append(depth)
        elif token == ")" and len(parenthesis_depths) > 1:
            depth = parenthesis_depths.pop() - 1
        elif token in _MANCHESTER_OPERATORS:
            depth += 1
        elif token in _MANCHESTER_SEPARATORS or token.endswith(":"):
            depth = parenthesis_depths[-1]
        yield depth


def _iter_annotation_depths(tokens: Iterable[str]) -> Iterator[int]:
    """Yield the depth of annotations on annotations at each of the Manchester `tokens`.

    An annotation is a property and a value. A list of them has no closing token: it ends where no comma follows one.
    """
    depth = 0
    word_count = 0  # since the last comma or keyword
    for token in tokens:
        if token == "Annotations:":
            depth = 1 if word_count else depth + 1
            word_count = 0
        elif token.endswith(":"):
            depth = word_count = 0
        elif token == ",":
            word_count = 0
        else:
            if word_count and word_count % 2 == 0 and depth:
                depth -= 1
            word_count += 1
        yield depth


def check_nesting_depth(text: str, file_format: OntologyFormat, name: str) -> None:
    """Raise if `text`, from the file `name`, nests past the limit of `file_format`.

    OBO does not nest, and OWL/XML is measured while it is parsed, since its entities may hold elements.
    """
    if file_format is OntologyFormat.MANCHESTER:
        tokens = [token for token in _MANCHESTER_TOKEN.findall(text) if token]
        check_depths(_iter_expression_depths(tokens), name)
        check_depths(_iter_annotation_depths(tokens), name)
    elif file_format in _BRACKET_TOKENS:
        limit = MAX_RDF_NESTING_DEPTH if file_format in _RDF_LIST_FORMATS else MAX_NESTING_DEPTH
        check_depths(_iter_bracket_depths(text, _BRACKET_TOKENS[file_format]), name, limit)
