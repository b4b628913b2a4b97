"""The content of an import file, whatever its format."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple
from urllib.parse import urljoin

from epboxe.core.errors import EpboxeError
from epboxe.core.terms import Term
from epboxe.ontology.model import Ontology, select_by_language
from epboxe.ontology.rdf_writing import build_iri


class Addition(NamedTuple):
    "A new term with its ID, and its parents with theirs."

    term: Term
    parents: list[Term]


@dataclass
class ImportDocument:
    "The `additions` to `ontology`, parents before their children; `base` starts the IRI of an ID that has none."

    ontology: Ontology
    additions: list[Addition]
    base: str | None = None

    def get_iri(self, concept_id: str) -> str:
        "Return the IRI of `concept_id`. No namespace is invented: if one is needed and `base` is None, raise."
        if iri := self.ontology.get_iri(concept_id):
            return iri
        if self.base is None:
            raise EpboxeError(f"{concept_id!r} has no IRI for the import file: give the start of the IRIs with --base")
        if self.ontology.has_relative_iris:
            return urljoin(self.base, concept_id)
        return build_iri(self.base, concept_id)

    def get_language_tag(self, field: Literal["labels", "synonyms", "definitions"]) -> str:
        """Return the tag that most of the ontology's texts of `field` have in its language; empty if they have none.

        If the ontology has no such texts, its labels decide.
        """
        tags = Counter(
            text.language
            for concept in self.ontology.concepts.values()
            if not concept.imported
            for text in getattr(concept, field)
            if select_by_language([text], self.ontology.language)
        )
        if tags:
            return tags.most_common(1)[0][0]
        return "" if field == "labels" else self.get_language_tag("labels")

    def iter_texts(self) -> Iterator[tuple[str, str]]:
        "Yield each label, definition and synonym of the new terms, after a description of it for messages."
        for term, _ in self.additions:
            yield f"the label {term.label!r}", term.label
            yield f"the definition of {term.label!r}", term.definition
            yield from ((f"the synonym {synonym!r} of {term.label!r}", synonym) for synonym in term.synonyms)
