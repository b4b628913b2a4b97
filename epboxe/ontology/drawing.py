"""A taxonomy as an SVG drawing: an indented tree, which stays readable at any size and whose labels can be searched."""

from xml.etree import ElementTree

from epboxe.core.terms import is_entity
from epboxe.exports import escape_control_characters
from epboxe.ontology.taxonomy import ROOT, Taxonomy

# In pixels.
_FONT_SIZE = 14
_ASCII_CHARACTER_WIDTH = 8
_INDENT = 24
_ROW_HEIGHT = 22
_LEFT_MARGIN = 12
_RIGHT_MARGIN = 20
_FIRST_BASELINE = 20


def _estimate_text_width(text: str) -> int:
    return sum(_ASCII_CHARACTER_WIDTH if character.isascii() else _FONT_SIZE for character in text)


def _format_branch(parent_position: tuple[int, int], child_position: tuple[int, int]) -> str:
    """Return the SVG path from below the label at `parent_position` to the left of the one at `child_position`."""
    parent_x, parent_y = parent_position
    child_x, child_y = child_position
    return f"M{parent_x + 6} {parent_y + 6} V{child_y - 5} H{child_x - 4}"


def to_svg(taxonomy: Taxonomy) -> str:
    """Return `taxonomy` as an SVG document. Roots are bold, and entities are in italics."""
    positions = {
        index: (_LEFT_MARGIN + _INDENT * depth, _FIRST_BASELINE + _ROW_HEIGHT * row)
        for row, (index, depth) in enumerate(taxonomy.walk())
    }
    texts = {index: taxonomy.terms[index].label + taxonomy.format_annotation(index) for index in positions}
    width = max((x + _estimate_text_width(texts[index]) for index, (x, _) in positions.items()), default=0)
    attributes = {
        "width": str(width + _RIGHT_MARGIN),
        "height": str(_ROW_HEIGHT * len(positions) + _FONT_SIZE),
        "font-family": "sans-serif",
        "font-size": str(_FONT_SIZE),
    }
    svg = ElementTree.Element("svg", attributes, xmlns="http://www.w3.org/2000/svg", style="background: white")
    for index, (x, y) in positions.items():
        parent = taxonomy.parents[index]
        if parent != ROOT:
            ElementTree.SubElement(svg, "path", d=_format_branch(positions[parent], (x, y)), fill="none", stroke="#999")
        style = {
            "font-style": "italic" if is_entity(taxonomy.terms[index]) else "normal",
            "font-weight": "bold" if parent == ROOT else "normal",
        }
        text_element = ElementTree.SubElement(svg, "text", style, x=str(x), y=str(y))
        text_element.text = escape_control_characters(texts[index])
    return ElementTree.tostring(svg, "unicode") + "\n"
