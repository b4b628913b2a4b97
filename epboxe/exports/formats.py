"""The formats of tables, and the file suffixes that name them."""

from pathlib import Path

from epboxe.core.errors import EpboxeError
from epboxe.core.storage import PathLike

_FILE_FORMATS = ("tsv", "csv", "xlsx", "jsonl", "json")
FORMATS = ("table", *_FILE_FORMATS)
# A table is never written under one of these suffixes, since the file would not be what its name says.
_FOREIGN_SUFFIXES = (
    "xls xlsm xlsb ods numbers parquet feather arrow pkl pickle npy h5 db sqlite doc docx odt rtf pdf md html htm xml"
    " yaml yml toml owl ofn obo rdf ttl skos nt n3 nq trig jsonld kgcl svg png dot graphml gz bz2 xz zst zip tar tgz"
).split()


def get_suffix(out: PathLike | None) -> str:
    "Return the lower-case suffix of `out`, with its dot; empty for standard output."
    return Path(out or "").suffix.lower()


def get_format_from_suffix(out: PathLike | None) -> str | None:
    "Return the table format that the suffix of `out` names, or None; raise if it names a format of another kind."
    suffix = get_suffix(out).removeprefix(".").replace("ndjson", "jsonl")
    if suffix in _FOREIGN_SUFFIXES:
        hint = f"end the name in .{', .'.join(_FILE_FORMATS)} or .txt"
        raise EpboxeError(f"{out}: this output cannot be .{suffix}: {hint}")
    return suffix if suffix in _FILE_FORMATS else None


def check_format(format: str, out: PathLike | None) -> None:
    "Raise unless a table in `format` may be written to `out`."
    suffix_format = get_format_from_suffix(out)
    if suffix_format not in (None, format):
        raise EpboxeError(f"{out} would hold {format}, not {suffix_format}: change the suffix or the format")
    if format == "xlsx" and out is None:
        raise EpboxeError("xlsx cannot go to standard output: name a file with --out")
