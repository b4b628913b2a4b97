"""The role of each column, from its name or from a ROBOT template's directive."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from epboxe.core.terms import casefold_label

# The normalized column names of each role. If a table has two names for one role, the earlier one here wins.
COLUMNS = {
    "term": "term terms hyponym hyponyms label labels preflabel preferredlabel preferredterm preferredname termlabel"
    " termname rdfslabel skospreflabel preferredtermlabel classlabel conceptlabel newterm newtermlabel requestedterm"
    " proposedterm name names conceptname concept concepts word words child narrower subclass"
    " item items childterm childlabel childname narrowerterm subtype subcategory",
    "hypernym": "hypernym hypernyms hyperonym parent parents parentlabel parentterm broader broaderterm superclass isa"
    " hyperonyms parentname parentclass parentconcept parentcategory broaderconcept broaderterms superclasses"
    " subclassof supertype superordinate skosbroader rdfssubclassof subclassoflabel parentlabels parentterms"
    " parentclasses parentcategories parenttermlabel broaderconcepts suggestedparent suggestedparentterm"
    " proposedparent proposedparentterm bt category categories",
    "type": "type termtype kind",
    "id": "termid id identifier conceptid classid code curie iri uri ontologyid uniqueid conceptiri concepturi"
    " classiri termiri",
    "synonyms": "synonyms synonym exactsynonyms altlabel altlabels skosaltlabel alternativelabels aliases alias"
    " exactsynonym hasexactsynonym alternativelabel alternativeterm alternativeterms alternativename alternativenames"
    " alternatelabel alternatelabels alternatename alternatenames variants",
    "definition": "definition definitions skosdefinition textualdefinition textdefinition termdefinition"
    " proposeddefinition description gloss",
    "decision": "decision decisions accepted accept verdict judgement judgment correct iscorrect ishypernym approved",
    "rank": "rank",
    "score": "score",
    "probability": "probability",
    "parent_id": "parentid parentids hypernymid parentiri parentcode broaderid parentiris parenturi parenturis"
    " parentcodes parenttermid parentclassid broaderids broaderiri broaderiris broaderuri broaderuris subclassofid"
    " subclassofiri superclassid pid",
    "children": "children childreniris childrenuris childrenids childiris childids skosnarrower narroweriris"
    " narroweruris narrowerconcepts narrowerterms nt",
    "path": "path fullpath categorypath breadcrumb breadcrumbs lineage hierarchy",
    "entity_type": "rdftype entitytype",
    "obsolete": "obsolete isobsolete deprecated owldeprecated",
    "language": "language lang languagecode preflabellanguagecode",
}
# Their names are common terms, so they are no evidence of a header.
WEAK_ROLES = {"children", "path", "obsolete", "language", "entity_type"}
_ROLE_AND_PRIORITY = {
    name: (role, priority) for role, names in COLUMNS.items() for priority, name in enumerate(names.split())
}
_MULTILINGUAL_ROLES = ("term", "synonyms", "definition")
_REPEATABLE_ROLES = ("hypernym", "parent_id", "synonyms")  # as in "Parent 1", "Parent 2"
_COMMON_LANGUAGES = "en|de|fr|es|it|nl|pt|pl|sv|fi|ru|ar|zh|ja|ko"
_LANGUAGE_SUFFIX = re.compile(rf"(?:@([a-z]{{2,3}}(?:-\w+)*)|[ _.(\[]({_COMMON_LANGUAGES})[)\]]?)[ *]*$", re.IGNORECASE)
_PARAMETERS = re.compile(r"\(\w+=.*\)$")  # xls2rdf's, as in skos:altLabel@en(separator=",")
_ANNOTATION = re.compile(r"\s*\((?:optional|required|mandatory|if any)\)$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)  # hashed by identity, once for each cell that names a parent
class Column:
    """A column of a table and its role."""

    index: int
    name: str  # the header cell
    role: str  # a key of `COLUMNS`, or a role that only a ROBOT directive gives
    key: str = ""  # the normalized name without a language or number: columns with one key hold the same property
    language: str = ""  # the language tag in the header cell
    separator: str = ""  # of the values in a cell, if the header declares one


def normalize_column_name(cell: str) -> str:
    """Return the header `cell` without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", casefold_label(cell))


def is_plural_name(name: str) -> bool:
    """Return whether the column `name` is a plural, such as "parents", so that its cells may list several values."""
    return re.search(r"[^s]s$|children", normalize_column_name(name)) is not None


def _parse_header_cell(index: int, name: str) -> Column | None:
    """Return the column that the header cell `name` describes, or None if the name has no role."""
    declared_separator = re.search(r'separator="(.+?)"', name)
    separator = declared_separator[1] if declared_separator else ""
    base_name = _ANNOTATION.sub("", _PARAMETERS.sub("", name.strip()))
    key = normalize_column_name(base_name)
    if key in _ROLE_AND_PRIORITY:
        role = _ROLE_AND_PRIORITY[key][0]
        is_inverse = base_name.startswith("^") and role == "hypernym"  # xls2rdf's ^skos:broader
        return Column(index, name, "children" if is_inverse else role, key, separator=separator)
    if suffix := _LANGUAGE_SUFFIX.search(base_name):
        key = normalize_column_name(base_name[: suffix.start()])
        language = suffix[1] or suffix[2].lower()
        allowed_roles = _MULTILINGUAL_ROLES
    else:
        key = key.rstrip("0123456789")
        language = ""
        allowed_roles = _REPEATABLE_ROLES
    role = _ROLE_AND_PRIORITY.get(key, ("", 0))[0]
    return Column(index, name, role, key, language, separator) if role in allowed_roles else None


_DIRECTIVE = re.compile(
    r"(?:ID|LABEL|TYPE|CLASS_TYPE|PROPERTY_TYPE|DOMAIN|RANGE|CHARACTERISTIC|CI)(?: +SPLIT=.*)?"
    r"|>*(?:A[TLI]?|I) +\S.*|(?:[SED]?C|[SEDI]?P|[TSD]I) .*"
)
_CLASS_DIRECTIVE = re.compile(r"(?:SC|EC) %(?: +SPLIT=.*)?")
_DIRECTIVE_ROLES = {
    "ID": "id",
    "LABEL": "term",
    "TYPE": "entity_type",
    "CLASS_TYPE": "class_type",
    **dict.fromkeys(["SC %", "EC %", "C %", "CI", "TI %"], "hypernym"),
}
_ANNOTATION_KEYS = {
    "iao0000115": "definition",
    "oboiao0000115": "definition",
    "iao0000118": "alternativeterm",
    "oboiao0000118": "alternativeterm",
    "oboinowlhasexactsynonym": "hasexactsynonym",
    "oiohasexactsynonym": "hasexactsynonym",
}


def is_directive(cell: str) -> bool:
    """Return whether `cell` is a directive of a ROBOT template."""
    return _DIRECTIVE.fullmatch(cell.strip()) is not None


def is_directive_row(cells: Sequence[str]) -> bool:
    """Return whether `cells` are the second row of a ROBOT template, such as `ID`, `LABEL`, `SC %`."""
    directives = [cell.strip() for cell in cells if cell.strip()]
    if any(map(_CLASS_DIRECTIVE.fullmatch, directives)):
        return True
    has_key = "ID" in directives or "LABEL" in directives
    return has_key and len(directives) > 1 and all(map(is_directive, directives))


def _parse_directive(index: int, name: str, directive: str) -> Column | None:
    """Return the column `name` as its ROBOT `directive` describes it, or None for a restriction or other axiom."""
    template, _, separator = directive.partition("SPLIT=")
    template = " ".join(template.split())
    if template in _DIRECTIVE_ROLES:
        return Column(index, name, _DIRECTIVE_ROLES[template], template, separator=separator)
    annotation = re.fullmatch(r"A[TLI]? (.+?)(?:@([\w-]+)|\^\^.*)?", template)
    if annotation is None:
        return None
    key = normalize_column_name(re.split("[/#]", annotation[1])[-1])
    key = _ANNOTATION_KEYS.get(key, key)
    role = _ROLE_AND_PRIORITY.get(key, ("", 0))[0]
    if role not in (*_MULTILINGUAL_ROLES, "hypernym", "children", "obsolete"):
        return None
    return Column(index, name, role, key, annotation[2] or "", separator)


def describe_columns(header: Sequence[str], directives: Sequence[str] = ()) -> list[Column]:
    """Return the columns of `header` that have a role; within a role, the preferred one comes first.

    A column with one of `directives` takes its role from the directive, and precedes those that have none.
    """
    directive_columns = []
    named_columns = []
    for index, name in enumerate(header):
        if index < len(directives) and is_directive(directives[index]):
            if column := _parse_directive(index, name, directives[index].strip()):
                directive_columns.append(column)
        elif column := _parse_header_cell(index, name):
            named_columns.append(column)
    directive_columns.sort(key=lambda column: column.key != "LABEL")
    return directive_columns + sorted(named_columns, key=lambda column: _ROLE_AND_PRIORITY[column.key][1])


def index_roles(columns: Sequence[Column]) -> dict[str, int]:
    """Return the index of the first of `columns` with each role."""
    return {column.role: column.index for column in reversed(columns)}


def find_columns(header: Sequence[str]) -> dict[str, int]:
    """Return the index of each role that the cells of `header` name."""
    return index_roles(describe_columns(header))


def find_named_columns(header: Sequence[str], names: Sequence[str]) -> dict[str, int]:
    """Return the index in `header` of each of `names` that it has, as a role or literally.

    `x` and `y` are interchangeable with `term` and `hypernym`, and win over them.
    """
    indices = {normalize_column_name(cell): index for index, cell in enumerate(header)} | find_columns(header)
    for letter, role in ("x", "term"), ("y", "hypernym"):
        if letter in indices:
            indices[role] = indices[letter]
        elif role in indices:
            indices[letter] = indices[role]
    return {name: indices[name] for name in names if name in indices}


_LAST_WORD_ROLES = {
    **dict.fromkeys("id ids identifier code codes key iri uri notation number numbers slug".split(), "id"),
    **dict.fromkeys("name title label".split(), "term"),
    **dict.fromkeys("description definition".split(), "definition"),
    **dict.fromkeys("path taxonomy hierarchy breadcrumb".split(), "path"),
}
_PARENT_WORDS = ("parent", "broader")
# Beside a column of parents, these name the column of labels.
LABEL_NAMES = "category topic subject class taxon node heading descriptor department genre product text".split()


def infer_role(name: str) -> str:
    """Return the role that the first and last word of a column `name` suggest, such as "id" for "Trade Code".

    This is weaker than a name in `COLUMNS` ("Requester ID" is no term's ID), so callers confirm it by the cells.
    The result is empty if the words suggest no role.
    """
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _LANGUAGE_SUFFIX.sub("", name)).casefold())
    role = _LAST_WORD_ROLES.get(words[-1], "") if words else ""
    if words and words[0] in _PARENT_WORDS:
        return {"id": "parent_id", "term": "hypernym"}.get(role, "")
    return role


def find_parent_column_pair(header: Sequence[str]) -> tuple[int, int] | None:
    """Return the indices of two cells of `header` like "Topic" and "Parent topic", in that order."""
    indices = {normalize_column_name(name): index for index, name in enumerate(header)}
    for name, index in indices.items():
        for word in _PARENT_WORDS:
            if name and word + name in indices:
                return index, indices[word + name]
    return None
