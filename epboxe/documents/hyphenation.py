"""Rejoins words that were hyphenated at a line end: *instru-* and *ment*, but not *double-* and *reed*."""

from collections.abc import Container, Iterator

import regex

from epboxe.documents.edits import Edit

_HYPHENATION_MARKS = ("-\n", "- \n", "‐\n", "\xad")
_SOFT_HYPHEN = "\xad"
_LINE_END_HYPHEN = regex.compile(
    r"(?<=(?P<prefix>\p{L}{2,}))(?P<hyphen>[-‐\xad]) ?\n[ \t]*"
    r"(?!(?:and|or|to)\b)"  # a suspended hyphen: "brown- and white-rot"
    r"(?P<suffix>\p{L}{2,})(?P<trailing>\S*) ?"
)
_WORD = regex.compile(r"\p{L}+(?:-\p{L}+)?")


def _should_keep_hyphen(prefix: str, suffix: str, text_words: Container[str]) -> bool:
    """Return whether the hyphen between `prefix` and `suffix` belongs to the word.

    The text decides if its lower-case `text_words` include either form. Otherwise a hyphen is kept before a name, in a
    compound of simplemma's dictionary, or between two English words that do not form a single one.
    """
    from simplemma import is_known

    joined, hyphenated = f"{prefix}{suffix}".lower(), f"{prefix}-{suffix}".lower()
    if joined in text_words:
        return False
    if hyphenated in text_words or suffix.istitle() or is_known(hyphenated, "en"):
        return True
    return is_known(prefix.lower(), "en") and is_known(suffix.lower(), "en") and not is_known(joined, "en")


def join_hyphenated_words(text: str) -> str:
    """Remove the soft hyphens from `text`, and join the words that are split at a line end.

    A joined word moves to the earlier line, so line numbers do not change.
    """
    if not any(mark in text for mark in _HYPHENATION_MARKS):
        return text
    text_words: set[str] = set()

    def join_word(match: regex.Match[str]) -> str:
        if match["hyphen"] != _SOFT_HYPHEN:
            if not text_words:  # collected on first use, since most texts never need them
                text_words.update(_WORD.findall(text.lower()))
            if _should_keep_hyphen(match["prefix"], match["suffix"], text_words):
                return match[0]
        return f"{match['suffix']}{match['trailing']}\n"

    return _LINE_END_HYPHEN.sub(join_word, text).replace(_SOFT_HYPHEN, "")


def iter_hyphenation_edits(paragraph: str) -> Iterator[Edit]:
    """Yield the edits that remove each line break inside a word of `paragraph`, and the hyphen unless it belongs."""
    if not any(mark in paragraph for mark in _HYPHENATION_MARKS):
        return
    words = set(_WORD.findall(paragraph.lower()))
    for match in _LINE_END_HYPHEN.finditer(paragraph):
        keeps_hyphen = match["hyphen"] != _SOFT_HYPHEN and _should_keep_hyphen(match["prefix"], match["suffix"], words)
        yield Edit(match.start(), match.start("suffix"), "-" if keeps_hyphen else "")
