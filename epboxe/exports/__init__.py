"""Results for a terminal, a script or a spreadsheet, written so that text stays text and no work is overwritten."""

from epboxe.exports.formats import FORMATS, check_format, get_format_from_suffix
from epboxe.exports.protection import check_not_input, check_output_path
from epboxe.exports.text_tables import escape_control_characters
from epboxe.exports.writers import write_rows, write_table, write_text

__all__ = [
    "FORMATS",
    "check_format",
    "check_not_input",
    "check_output_path",
    "escape_control_characters",
    "get_format_from_suffix",
    "write_rows",
    "write_table",
    "write_text",
]
