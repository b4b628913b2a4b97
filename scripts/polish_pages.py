"""Post-process, in place, the notebooks that nbdev has prepared for Quarto.

Usage: python scripts/polish_pages.py DIRECTORY
"""

import re
import sys
from pathlib import Path

import nbformat

# nbdev takes a class's signature from `__init__`, which named tuples, enums and exceptions do not define.
EMPTY_SIGNATURE = re.compile(r"```python\ndef (\w+)\(\s+\*args, \*\*kwargs\s+\):\n```")


def format_class_fields(class_name: str, source: str) -> str:
    """Return a code block with the header and fields of `class_name` in `source`; empty if it has no fields there."""
    header = rf"(?P<header>class {class_name}\b.*:\n)"
    docstring = r'(?: +".*\n\n?)?'
    fields = r"(?P<fields>(?:    \w+: .*\n)*)"
    match = re.search(f"(?m)^{header}{docstring}{fields}", source + "\n")
    if not match or not match["fields"]:
        return ""
    return f"```python\n{match['header']}{match['fields']}```"


def process_cell(cell: nbformat.NotebookNode, notebook_source: str) -> None:
    """Fold the exported code of `cell`, fill its empty signatures from `notebook_source`, and inline HTML outputs."""
    cell.source = re.sub(r"(?m)^#\| code-fold: show$", "#| code-fold: true", cell.source)
    for output in cell.get("outputs", ()):
        data = output.get("data", {})
        # For HTML outputs Quarto loads jQuery and RequireJS from a CDN. For raw HTML in Markdown it does not.
        if html := data.pop("text/html", None):
            data["text/markdown"] = f"```{{=html}}\n{html}\n```"
        elif markdown := data.get("text/markdown"):
            data["text/markdown"] = EMPTY_SIGNATURE.sub(
                lambda match: format_class_fields(match[1], notebook_source), markdown
            )


def process_notebook(path: Path) -> None:
    """Apply `process_cell` to each cell of the notebook at `path`."""
    notebook = nbformat.read(path, nbformat.NO_CONVERT)
    notebook_source = "\n".join(cell.source for cell in notebook.cells)
    for cell in notebook.cells:
        process_cell(cell, notebook_source)
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for notebook_path in Path(sys.argv[1]).rglob("*.ipynb"):
        process_notebook(notebook_path)
