"""Builders of table files, shared by the tests of the table reader."""

import csv
import io

from openpyxl import Workbook


def format_delimited(rows, separator=",", **options):
    """Return `rows` as CSV text. `options` go to `csv.writer`."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(rows)
    return text.getvalue()


def build_workbook(**sheets):
    """Return the bytes of a workbook with the rows of `sheets`, by title."""
    workbook = Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()


def write_file(directory, content, name="table.txt", encoding="utf-8"):
    """Write the text or bytes `content` to the file `name` in `directory`, and return its path."""
    path = directory / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path
