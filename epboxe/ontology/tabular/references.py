"""From a cell of parents or children to concept IDs."""

import re
from collections import defaultdict
from collections.abc import Iterable

from epboxe.core.terms import casefold_label
from epboxe.ontology.iris import IRI
from epboxe.ontology.labels import is_same_label
from epboxe.ontology.tabular.expressions import find_named_superclasses, has_marked_restriction, is_class_expression
from epboxe.spreadsheets.cells import IDENTIFIER, parse_list_literal, split_at, split_cell
from epboxe.spreadsheets.columns import Column, is_plural_name

_OWL_PREFIXES = ("http://www.w3.org/2002/07/owl#", "owl:")  # owl:Thing, and BioPortal's owl:DeprecatedClass
# What exports write for "no parent". Each counts only if no row defines it.
_NULL_MARKERS = {"0", "0.0", "-1", "-1.0", "null", "na", "n/a", "#n/a", "nan", "<na>", "none", "nil", "\\n"}
_ROOT_MARKERS = {"root", "top", "total"}  # words, so they count only among IDs
_DASHES = ("-", "–", "—")
_CURIE = re.compile(r"[A-Za-z][\w.-]*:[\w./-]+")
_FLOAT_ID = re.compile(r"\d+\.0")  # pandas writes an integer column with a blank cell as floats
_ID_WITH_LABEL = re.compile(r"(\S+) (?:\(.*\)|[#!] .*)")  # `ex:1 (tool)`, as voc4cat writes it
_SEPARATOR_AFTER_LABEL = re.compile(r"(?<=\))[,; ]+(?=\S+ \()")


def is_id_like(text: str) -> bool:
    """Return whether `text` has the form of an ID and not of a label."""
    return any(pattern.fullmatch(text) for pattern in (IDENTIFIER, IRI, _CURIE, _FLOAT_ID))


def is_expression_column(column: Column) -> bool:
    """Return whether `column` is one of ROBOT's, whose cells are class expressions."""
    return column.key.startswith("subclassof") or column.key.endswith("%")


def is_no_parent(name: str, has_ids: bool, is_id_column: bool) -> bool:
    """Return whether `name`, which no row defines, stands for no parent.

    In a table without IDs (`has_ids` false), `NA` and `null` are labels like any other.
    """
    word = name.casefold()
    if word in _DASHES:
        return True
    return (has_ids and word in _NULL_MARKERS) or (is_id_column and word in _ROOT_MARKERS)


class ConceptIndex:
    """The concepts that a cell may refer to, by ID and by label."""

    def __init__(self) -> None:
        self._ids: dict[str, str] = {}  # by each spelling of an ID
        self._labels: dict[str, dict[str, str]] = defaultdict(dict)  # concept ID to label, by casefolded label

    def add_id(self, concept_id: str, iri: str = "") -> None:
        """Register `concept_id`, which a cell may also write as its `iri` or as a float."""
        self._ids[concept_id] = concept_id
        if iri:
            self._ids.setdefault(iri, concept_id)
        if concept_id.isdecimal():
            self._ids.setdefault(concept_id + ".0", concept_id)
        elif _FLOAT_ID.fullmatch(concept_id):
            self._ids.setdefault(concept_id.removesuffix(".0"), concept_id)

    def add_label(self, label: str, concept_id: str) -> None:
        """Register `label` as a label of `concept_id`."""
        self._labels[casefold_label(label)].setdefault(concept_id, label)

    def find_id(self, name: str) -> str | None:
        """Return the concept whose ID is `name`, which may have the label after it; None if there is none."""
        if name in self._ids:
            return self._ids[name]
        match = _ID_WITH_LABEL.fullmatch(name)
        return self._ids.get(match[1]) if match and is_id_like(match[1]) else None

    def find_same_label(self, label: str) -> list[str]:
        """Return the concepts with `label` in any case, except where case matters, as in `CO` and `Co`."""
        labels = self._labels.get(casefold_label(label), {})
        return [concept_id for concept_id, other in labels.items() if other == label or is_same_label(other, label)]

    def find_by_label(self, label: str) -> list[str]:
        """Return the concepts that a cell means by `label`: as `find_same_label`, or else in any case at all."""
        return self.find_same_label(label) or list(self._labels.get(casefold_label(label), ()))

    def is_defined(self, name: str) -> bool:
        """Return whether `name` is the ID or the label of a concept."""
        return self.find_id(name) is not None or casefold_label(name) in self._labels

    def _split_list(self, cell: str, column: Column) -> Iterable[str]:
        """Return the items of `cell`, which as a whole is no ID or label."""
        if column.separator:
            return split_at(cell, column.separator)
        if (items := parse_list_literal(cell)) is not None:
            return items
        if "|" in cell:
            return split_at(cell, "|")
        if ";" in cell and any(map(self.is_defined, parts := split_at(cell, ";"))):
            return parts
        if all(map(self.is_defined, parts := split_at(cell, ","))):
            return parts
        if all(self.find_id(part) and is_id_like(part) for part in cell.split()):
            return cell.split()
        return split_cell(cell) if is_plural_name(column.name) else [cell]

    def split_names(self, cell: str, column: Column) -> list[str]:
        """Return the IDs and labels in the `cell` of `column`, without OWL's built-in classes."""
        return [name for name in self._split_cell(cell, column) if not name.startswith(_OWL_PREFIXES)]

    def _split_cell(self, cell: str, column: Column) -> list[str]:
        """Return the names in the `cell` of `column`. A class expression gives only its named superclasses."""
        if cell in self._ids or casefold_label(cell) in self._labels:
            return [cell]
        if all(map(self.find_id, parts := _SEPARATOR_AFTER_LABEL.split(cell))) and "|" not in cell:
            return parts
        names = []
        for item in self._split_list(cell, column):
            if item in self._ids or self.is_defined(item):
                names.append(item)
            elif self._is_expression(item, column):
                names += find_named_superclasses(item)
            else:
                names.append(item)
        return names

    def _is_expression(self, item: str, column: Column) -> bool:
        """Return whether `item`, an undefined part of a cell of `column`, is a class expression and not a label."""
        if has_marked_restriction(item) or (item[0] == item[-1] == "'" and self.is_defined(item[1:-1])):
            return True
        if not is_expression_column(column):
            return False
        return is_class_expression(item) or all(map(self.is_defined, re.split(" (?:and|or) ", item)))
