"""From the rows of any layout to a checked `Ontology`."""

from collections.abc import Iterator, Sequence

from epboxe.core.terms import casefold_label
from epboxe.ontology.model import Concept, Ontology, Text
from epboxe.ontology.tabular.references import ConceptIndex, is_id_like, is_no_parent
from epboxe.ontology.tabular.rows import ConceptRow, Reference
from epboxe.spreadsheets.columns import Column


def _merge_labels(concept: Concept, row: ConceptRow) -> None:
    """Add the labels of `row` to `concept`; raise if it has another label in the same language."""
    for label in row.labels:
        previous = next((text.value for text in concept.labels if text.language == label.language), None)
        if previous is None:
            concept.labels.append(label)
        elif previous != label.value and casefold_label(previous) != casefold_label(label.value):
            problem = f"the ID {concept.id!r} is repeated, for {previous!r} and for {label.value!r}"
            raise row.make_error(f"{problem}: give each concept its own ID")


class _Builder:
    """Adds rows to `ontology`. A parent may also be a concept of `context`."""

    def __init__(self, ontology: Ontology, context: Ontology | None) -> None:
        self.ontology = ontology
        self._index = ConceptIndex()
        self._context_index = ConceptIndex()
        self._has_ids = False
        self._ids_by_label: dict[str, str] = {}  # caches the concept of a row that has no ID
        self._names: dict[tuple[str, Column], list[str]] = {}  # caches the split of each cell
        self._resolved_names: dict[str, str] = {}
        self._id_columns: set[Column] = set()
        for concept in context.concepts.values() if context else ():
            self._context_index.add_id(concept.id, concept.iri)
            for label in concept.labels if not concept.obsolete else ():
                self._context_index.add_label(label.value, concept.id)

    def _identify_by_label(self, label: str) -> str:
        """Return the ID for a row that has only a `label`: that of the first concept so labelled, or the label."""
        if label not in self._ids_by_label:
            self._ids_by_label[label] = next(iter(self._index.find_same_label(label)), label)
        return self._ids_by_label[label]

    def add_concept(self, row: ConceptRow) -> None:
        """Add what `row` says about its concept, and set `row.id`."""
        self._has_ids |= row.id not in ("", row.label)
        row.id = row.id or self._identify_by_label(row.label)
        is_new = row.id not in self.ontology.concepts
        concept = self.ontology.add_concept(row.id)
        if is_new:
            self._index.add_id(row.id, concept.iri)
        if concept.labels != row.labels:
            _merge_labels(concept, row)
            for label in row.labels:
                self._index.add_label(label.value, row.id)
        concept.definitions += row.definitions
        concept.synonyms += row.synonyms
        concept.obsolete |= row.is_obsolete
        concept.individual |= row.is_individual

    def _split_reference(self, reference: Reference) -> list[str]:
        key = (reference.cell, reference.column)
        if key not in self._names:
            is_external = self._context_index.is_defined(reference.cell)
            self._names[key] = [reference.cell] if is_external else self._index.split_names(*key)
        return self._names[key]

    def classify_columns(self, rows: Sequence[ConceptRow]) -> None:
        """Split all cells of `rows`, and find the columns that refer to concepts only by ID."""
        names_by_column: dict[Column, set[str]] = {}
        for row in rows:
            for reference in (*row.parents, *row.children):
                names_by_column.setdefault(reference.column, set()).update(self._split_reference(reference))
        for column, names in names_by_column.items():
            id_names = {name for name in names if self._index.find_id(name) and not self._index.find_by_label(name)}
            has_labels = any(self._index.find_by_label(name) and not self._index.find_id(name) for name in names)
            if column.role == "parent_id" or (id_names and not has_labels):
                self._id_columns.add(column)

    def _find_concept(self, name: str, row: ConceptRow) -> str | None:
        """Return the concept that `name` in `row` refers to, by ID or else by label; None if it is undefined."""
        for index in self._index, self._context_index:
            if concept_id := index.find_id(name):
                return concept_id
            concept_ids = index.find_by_label(name)
            if len(concept_ids) > 1:
                raise row.make_error(f"the parent {name!r} may be {concept_ids[0]} or {concept_ids[1]}: write its ID")
            if concept_ids:
                return concept_ids[0]
        return None

    def _define_concept(self, name: str, reference: Reference, row: ConceptRow) -> str | None:
        """Register the concept `name`, which no row defines, and return its ID; None if `name` means no parent."""
        is_id_column = reference.column in self._id_columns
        if is_no_parent(name, self._has_ids or is_id_column, is_id_column and not reference.label):
            return None
        if not reference.label and (is_id_column or (self._has_ids and is_id_like(name))):
            problem = f"the ID {name[:100]!r} in column {reference.column.name!r} is not defined"
            hint = "add a row for it, give the file that defines it with --with, or name the IDs with --id-column"
            raise row.make_error(f"{problem}: {hint}")
        label = row.table.validate_term(row.number, reference.label or name)
        self.ontology.add_concept(name).labels = [Text(label)]
        self._index.add_id(name)
        if not reference.label:
            self._index.add_label(label, name)
        return name

    def _resolve_references(self, references: Sequence[Reference], row: ConceptRow) -> Iterator[str]:
        """Yield the ID of each concept that the `references` of `row` name."""
        for reference in references:
            for name in self._split_reference(reference):
                concept_id = self._resolved_names.get(name)
                if concept_id is None:
                    concept_id = self._find_concept(name, row) or self._define_concept(name, reference, row)
                if concept_id is not None:
                    self._resolved_names[name] = concept_id
                    yield concept_id

    def iter_edges(self, rows: Sequence[ConceptRow]) -> Iterator[tuple[str, str]]:
        """Yield the child ID and parent ID of each edge that `rows` state."""
        for row in rows:
            for parent_id in (*row.parent_ids, *self._resolve_references(row.parents, row)):
                yield row.id, parent_id
            if row.children:
                for child_id in self._resolve_references(row.children, row):
                    yield child_id, row.id


def build_ontology(rows: Sequence[ConceptRow], prefixes: dict[str, str], context: Ontology | None) -> Ontology:
    """Return the ontology of `rows`, whose IDs may use `prefixes` and whose parents may be concepts of `context`.

    The concepts with an ID come first, then those with only a label, then the parents that have no row. Raises
    `EpboxeError` for an undefined parent ID, an ID with two labels, or a parent label that several concepts have.
    """
    builder = _Builder(Ontology("table", prefixes=prefixes), context)
    ontology = builder.ontology
    ontology.reserved_ids = {row.id for row in rows if row.id and not row.is_concept}
    concept_rows = [row for row in rows if row.is_concept]
    for row in sorted(concept_rows, key=lambda row: not row.id):
        builder.add_concept(row)
    builder.classify_columns(concept_rows)
    ontology.add_edges(builder.iter_edges(concept_rows))
    for concept in ontology.concepts.values():  # each row of a concept with several parents repeats its texts
        concept.definitions = list(dict.fromkeys(concept.definitions))
        concept.synonyms = list(dict.fromkeys(concept.synonyms))
    return ontology
