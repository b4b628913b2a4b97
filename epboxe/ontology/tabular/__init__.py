"""Hierarchies as spreadsheets, shops and note-taking tools keep them.

`detection` recognizes a layout by its header or its form. The layout's module, such as `edges`, `levels` or
`outlines`, turns the rows into `ConceptRow`s, and `building` resolves their parents and checks the result.
"""

from epboxe.ontology.tabular.detection import is_hierarchy, read_hierarchy
from epboxe.ontology.tabular.roles import HierarchyColumns

__all__ = ["HierarchyColumns", "is_hierarchy", "read_hierarchy"]
