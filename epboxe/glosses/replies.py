"""Extract a gloss from the text that a language model generated."""

import re

from epboxe.core.terms import normalize_whitespace

# Everything up to a closing tag, since some servers omit the opening one, and everything after an unclosed tag.
_REASONING = re.compile(r"^.*</think(ing)?>|<think(ing)?>.*", re.DOTALL)
# Three word characters must precede the stop, so that "e.g." does not end a sentence.
_COMPLETE_SENTENCES = re.compile(r".*(\w{3}\)?[.!?](?=\s|$)|。)", re.DOTALL)


def extract_gloss(reply: str, is_truncated: bool) -> str:
    "Return `reply` without the model's reasoning, and if `is_truncated`, without its incomplete last sentence."
    text = _REASONING.sub("", reply)
    if is_truncated:
        match = _COMPLETE_SENTENCES.match(text)
        text = match[0] if match else ""
    return normalize_whitespace(text)
