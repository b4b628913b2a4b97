"""The named classes in a Manchester class expression, as ROBOT templates and exports write them in a cell."""

import re

_TOKEN = re.compile(r"'.{1,300}?'(?=[\s()]|$)|[()]|[^\s()]+")  # a quoted label may hold an apostrophe
_RESTRICTION_WORDS = {"some", "only", "value", "min", "max", "exactly"}
_CONJUNCTIONS = ("and", "that")
_MARKED_RESTRICTION = re.compile(r"(?:'[^']+'|\w[_:]\w+) (?:some|only|value|min|max|exactly) \S")


def has_marked_restriction(text: str) -> bool:
    """Return whether `text` has a restriction on a quoted or prefixed property, which no label would have."""
    return _MARKED_RESTRICTION.search(text) is not None


def is_class_expression(text: str) -> bool:
    """Return whether `text`, a cell that may hold a class expression, has operators or quoted labels."""
    tokens = _TOKEN.findall(text)
    has_marked_operand = text.startswith(("(", "not ")) or any(
        len(token) > 2 and token[0] == token[-1] == "'" for token in tokens
    )
    return has_marked_operand or not _RESTRICTION_WORDS.isdisjoint(tokens[1:-1])


def _is_operator_term(tokens: list[str]) -> bool:
    """Return whether the `tokens` of one conjunct are a restriction, a union or a complement."""
    return tokens[0] == "not" or "or" in tokens or not _RESTRICTION_WORDS.isdisjoint(tokens[1:-1]) or "Self" in tokens


def _strip_outer_parentheses(tokens: list[str]) -> list[str]:
    """Return `tokens` without the parentheses that enclose all of them."""
    enclosing_count = 0
    while 2 * enclosing_count < len(tokens) and (tokens[enclosing_count], tokens[~enclosing_count]) == ("(", ")"):
        enclosing_count += 1
    depth = enclosing_count
    removable_count = enclosing_count
    for token in tokens[enclosing_count : len(tokens) - enclosing_count]:
        depth += (token == "(") - (token == ")")
        removable_count = max(0, min(removable_count, depth))
    return tokens[removable_count : len(tokens) - removable_count]


def find_named_superclasses(expression: str) -> list[str]:
    """Return the named classes that `expression` is a subclass of: itself, or the operands of an intersection."""
    conjuncts: list[list[str]] = [[]]
    depth = 0
    for token in _strip_outer_parentheses(_TOKEN.findall(expression)):
        depth += (token == "(") - (token == ")")
        if depth == 0 and token == "or":
            return []
        if depth == 0 and token in _CONJUNCTIONS:
            conjuncts.append([])
        else:
            conjuncts[-1].append(token)
    names = []
    for conjunct in map(_strip_outer_parentheses, conjuncts):
        if conjunct and "(" not in conjunct and not _is_operator_term(conjunct):
            name = " ".join(conjunct)
            names.append(name[1:-1].replace("\\'", "'") if len(conjunct) == 1 and name[0] == name[-1] == "'" else name)
    return names
