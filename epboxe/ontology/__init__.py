"""The graph of concepts, and the readers and writers of its file formats."""

from epboxe.ontology.drawing import to_svg
from epboxe.ontology.page import to_html
from epboxe.ontology.reading import read_ontology

__all__ = ["read_ontology", "to_html", "to_svg"]
