"""The option group that says where to write, and the checks that run before any long computation."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class OutputOptions:
    """An output file, or standard output if `output_path` is `None`."""

    output_path: Annotated[
        Path | None, Option("--out", metavar="FILE", help="Write here, in the format of the suffix.")
    ] = None
    force: Annotated[
        bool, Option("--force", help="Replace --out even if it holds decisions or is not an output of epboxe.")
    ] = False

    def check_path(self, *input_paths: Path | None) -> None:
        """Raise if writing would replace one of `input_paths`, even with `force`, or a protected file without it."""
        from epboxe.exports import check_not_input, check_output_path

        if self.output_path:
            check_not_input(self.output_path, input_paths)
            check_output_path(self.output_path, force=self.force)

    def resolve_table_format(self, requested_format: str | None, stdout_format: str = "table") -> str:
        """Return `requested_format`, or else the format of the file's suffix, and raise if the two conflict.

        The default is TSV for a file, and `stdout_format` for standard output.
        """
        from epboxe.exports import check_format, get_format_from_suffix

        default_format = "tsv" if self.output_path else stdout_format
        table_format = requested_format or get_format_from_suffix(self.output_path) or default_format
        check_format(table_format, self.output_path)
        return table_format

    def write_table(self, table: pd.DataFrame, table_format: str) -> None:
        """Write `table` in `table_format`."""
        from epboxe.exports import write_table

        write_table(table, table_format, self.output_path, force=self.force)


def check_model_output(model_directory: Path, *input_paths: Path | None, kind: str) -> None:
    """Raise if saving a model of `kind` in `model_directory` would lose one of `input_paths`, a file or a decision."""
    from epboxe.core.serialization import check_replaceable
    from epboxe.exports import check_not_input

    check_not_input(model_directory, input_paths)
    check_replaceable(model_directory, kind)
