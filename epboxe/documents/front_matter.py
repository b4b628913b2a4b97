"""The YAML, TOML or JSON header of a Markdown file. Its title and its description are prose."""

import json
import re
import tomllib
from typing import NamedTuple

import yaml

_HEADER = re.compile(
    r"---[ \t]*\n(?P<yaml>(?:[^\n]*\n)*?)(?:---|\.\.\.)[ \t]*$"
    r"|\+\+\+[ \t]*\n(?P<toml>(?:[^\n]*\n)*?)\+\+\+[ \t]*$"
    r"|(?P<json>\{[ \t]*\n\s*\"(?:[^\n]*\n)*?\})[ \t]*$",
    re.MULTILINE,
)
_FIELD_START = re.compile(r"\s*(?:#.*\s*)*(?:[\"\w -]+[:=]|[{\[]|\Z)")


class Field(NamedTuple):
    """A text in the front matter."""

    text: str
    line: int


def _load_header(header: re.Match[str]) -> object:
    """Return the value of the front matter `header`, or `None` if it is malformed."""
    try:
        if header.lastgroup == "yaml":
            return yaml.load(header["yaml"], yaml.BaseLoader)  # which builds only strings, lists and dictionaries
        return tomllib.loads(header["toml"]) if header.lastgroup == "toml" else json.loads(header["json"])
    except yaml.YAMLError, ValueError:
        return None


def split_front_matter(source: str) -> tuple[dict[str, Field], str]:
    """Return any `title` and `description` of the Markdown `source`, and `source` with its front matter blanked."""
    header = _HEADER.match(source, len(source) - len(source.lstrip()))
    if not header or not _FIELD_START.match(header[header.lastgroup or 0]):  # text between two horizontal rules
        return {}, source
    values = _load_header(header)
    fields = {}
    for name in "title", "description":
        text = values.get(name) if isinstance(values, dict) else None
        key = re.compile(rf"^(?:[ \t]*\")?{name}\b", re.MULTILINE).search(source, header.start(), header.end())
        if key and isinstance(text, str):
            fields[name] = Field(" ".join(text.split()), source.count("\n", 0, key.start()) + 1)
    return fields, "\n" * source.count("\n", 0, header.end()) + source[header.end() :]
