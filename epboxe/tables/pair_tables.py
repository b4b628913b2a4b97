"""Accepted and rejected pairs from files, data frames, ontologies and plain Python values."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import pandas as pd

from epboxe.core.errors import EpboxeError, log
from epboxe.core.storage import PathLike
from epboxe.core.terms import Decision, Pair, casefold_label
from epboxe.ontology.model import Ontology
from epboxe.ontology.reading import is_ontology, read_ontology
from epboxe.ontology.tabular import HierarchyColumns, is_hierarchy
from epboxe.ontology.thesaurus import read_ancestor_pairs
from epboxe.spreadsheets.cells import IDENTIFIER, SEMEVAL_TYPES, Row, parse_list_literal, split_cell
from epboxe.spreadsheets.columns import is_plural_name, normalize_column_name
from epboxe.spreadsheets.decisions import DECISION_WORDS, DecisionParser, normalize_mark
from epboxe.spreadsheets.headerless import SAMPLE_ROW_COUNT, check_pair_order, reject_false_types, reject_prose
from epboxe.spreadsheets.loading import is_frame, is_path, load_table
from epboxe.spreadsheets.parsing import read_bytes
from epboxe.spreadsheets.table import Table
from epboxe.tables.review_tables import ReviewRow, parse_review_rows, resolve_decision_column

type PairRows = Iterable[Pair | Sequence[str]] | Mapping[str, str | Iterable[str]] | pd.DataFrame | Ontology
type PairSource = PathLike | PairRows | Iterable[PathLike | PairRows]

_MAX_TITLE_ROWS = 3  # above a table that has no header


class _ParsedPair(NamedTuple):
    pair: Pair
    is_reviewed: bool  # whether somebody marked it, as opposed to merely listing it


def _select_data_rows(table: Table) -> list[Row]:
    "Return the rows of `table`, which has no header, below any title; raise if it is a term list or running text."
    rows = table.filled_rows
    cell_counts = [sum(map(bool, cells)) for _, cells in rows]
    if rows and max(cell_counts) == 1:
        problem = "one column, as in a term list or a corpus: pairs need a term and a hypernym on each row"
        raise table.make_error(rows[0][0], problem)
    reject_prose(table, "term, hypernym")
    if not rows or not table.is_file:
        return rows
    start = next((index for index, count in enumerate(cell_counts[: _MAX_TITLE_ROWS + 1]) if count > 1), 0)
    if start:
        log.warning("%s: the rows above row %d have one cell and are skipped as a title", table.name, rows[start][0])
    if all(cells[-1] in SEMEVAL_TYPES for _, cells in rows[start:]) and min(cell_counts[start:]) < 3:
        raise table.make_error(rows[start][0], "terms and their types, with no hypernyms: give this file as the terms")
    return rows[start:]


def _parse_headerless_table(table: Table, parser: DecisionParser) -> Iterator[_ParsedPair]:
    """Parse rows of `term, hypernym[, type]` or, as in HypeNET's files, of `term, hypernym, True|False`.

    Anything else is refused, which stops a SemEval gold file or an unquoted `1,2-diol` from becoming training data.
    """
    rows = _select_data_rows(table)
    if not rows:
        return
    if all(len(cells) == 3 and cells[2].lower() in ("true", "false") for _, cells in rows):
        yield from _parse_table(replace(table, rows=rows, header=["term", "hypernym", "decision"]), parser)
        return
    first_column = min(next(index for index, cell in enumerate(cells) if cell) for _, cells in rows)
    rows = [(row_number, cells[first_column:]) for row_number, cells in rows]
    if table.is_file:
        check_pair_order(table, [(row_number, cells) for row_number, cells in rows if len(cells) > 1])
    is_ragged = len({len(cells) for _, cells in table.rows if any(cells)} - {1}) > 1
    for row_number, cells in rows:
        yield _ParsedPair(_parse_headerless_row(table, row_number, cells, is_ragged), is_reviewed=False)
    if table.is_file:
        types = {row_number: "".join(cells[2:]) for row_number, cells in rows}
        reject_false_types(table, types, "term, hypernym, type")


def _parse_headerless_row(table: Table, row_number: int, cells: Sequence[str], is_ragged: bool) -> Pair:
    "Parse the `cells` of one row; `is_ragged` is whether the rows of `table` differ in width."
    term, hypernym, term_type, *extra_cells = [*cells, "", ""]
    if any(extra_cells) or normalize_mark(term_type) in DECISION_WORDS or re.fullmatch(r"[\d.,-]+", term_type):
        problem = "more than a term, a hypernym and a type: add a header row that names the columns"
        raise table.make_error(row_number, problem)
    if not term or not hypernym:
        raise table.make_error(
            row_number, "a term or a hypernym is missing: fill it in, or use one separator throughout"
        )
    if table.separator == "," and term_type and term_type not in SEMEVAL_TYPES and (is_ragged or term.isdecimal()):
        problem = f"{term_type[:40]!r} may be a type or follow a comma inside a term"
        raise table.make_error(row_number, f'{problem}: put "quotes" around such a term, or add a header row')
    return Pair(table.validate_term(row_number, term), table.validate_term(row_number, hypernym), term_type)


def _resolve_pair_columns(table: Table) -> dict[str, int]:
    """Return the column index of each role in `table`, or raise if it does not hold pairs of labels.

    Suggestions that nobody has reviewed are refused: training on them would teach the model its own errors.
    """
    columns = table.columns
    for role in "term", "hypernym":
        if role not in columns:
            hint = "pairs need columns named 'term' and 'hypernym', and a term sheet is given as the terms"
            raise EpboxeError(f"{table.name}: the header has no {role!r} column: {hint}")
    columns = resolve_decision_column(table, columns)
    if table.is_ranking and "decision" not in columns:
        hint = "add a 'decision' column and mark rows accepted or rejected"
        raise EpboxeError(f"{table.name} holds ranked suggestions that nobody has judged: {hint}")
    title = table.header[columns["hypernym"]]
    sample = islice(table.iter_records(columns), SAMPLE_ROW_COUNT)
    hypernyms = {row_number: cells["hypernym"] for row_number, cells in sample if cells["hypernym"]}
    holds_ids = all(IDENTIFIER.fullmatch(text.lstrip("-")) for text in hypernyms.values())
    if hypernyms and holds_ids and normalize_column_name(title) != "hypernym":
        problem = f"the column {title!r} holds IDs: put the labels in a column named 'hypernym'"
        raise table.make_error(min(hypernyms), problem)
    return columns


def _read_listed_rows(table: Table, columns: Mapping[str, int]) -> list[ReviewRow]:
    "Return the complete rows of `table`, which has no decision column, as accepted rows."
    rows, incomplete_rows = [], []
    for row_number, cells in table.iter_records(columns):
        if cells["term"] and cells["hypernym"]:
            rows.append(ReviewRow(row_number, cells, Decision.ACCEPTED))
        else:
            incomplete_rows.append(row_number)
    if incomplete_rows:
        problem = f"skipped {len(incomplete_rows)} row(s) with no term or no hypernym, from row {incomplete_rows[0]}"
        log.warning(f"{table.name}: {problem}")
    return rows


def _parse_table(table: Table, parser: DecisionParser) -> Iterator[_ParsedPair]:
    "Parse a table with a header. A list literal, or any cell under a plural such as `hypernyms`, may hold several."
    columns = _resolve_pair_columns(table)
    is_review = "decision" in columns
    rows = (
        parse_review_rows(table, columns, parser, allow_roots=True) if is_review else _read_listed_rows(table, columns)
    )
    has_lists = table.has_escapes and is_plural_name(table.header[columns["hypernym"]])
    for row_number, cells, decision in rows:
        if decision is None:
            continue
        if not cells["hypernym"]:
            raise table.make_error(row_number, f"the row is marked {decision} but has no parent's label: fill it in")
        term = table.validate_term(row_number, cells["term"])
        hypernyms = split_cell(cells["hypernym"]) if has_lists else parse_list_literal(cells["hypernym"])
        for hypernym in [cells["hypernym"]] if hypernyms is None else hypernyms:
            pair = Pair.from_decision(term, table.validate_term(row_number, hypernym), decision, cells.get("type", ""))
            yield _ParsedPair(pair, is_review)


def _validate_pairs(pairs: Iterable[Pair]) -> list[_ParsedPair]:
    "Apply the checks and the normalization of table cells to `pairs`. Only a rejection counts as reviewed."
    rows = [
        (number, [pair.term, pair.hypernym, pair.type, pair.decision.value]) for number, pair in enumerate(pairs, 1)
    ]
    table = Table("the list", rows, ["term", "hypernym", "type", "decision"], is_file=False, has_escapes=False)
    return [_ParsedPair(pair, not pair.accepted) for pair, _ in _parse_table(table, DecisionParser())]


def _load_hierarchy(source: Any, sheet: str | int | None, language: str) -> Ontology | None:
    "Return `source` as an ontology if it is more than a table of label pairs, and otherwise None."
    if isinstance(source, Ontology):
        return source
    if is_frame(source):
        is_match = is_hierarchy(source, "the DataFrame")
    elif is_path(source):
        is_match = is_ontology(source) if sheet is None else is_hierarchy(read_bytes(source), str(source), sheet)
    else:
        return None
    columns = None if sheet is None else HierarchyColumns(sheet=sheet)
    return read_ontology(source, language, columns=columns) if is_match else None


def _parse_source(source: Any, sheet: str | int | None, language: str, parser: DecisionParser) -> list[_ParsedPair]:
    "Parse one file, data frame, ontology, mapping or list of rows."
    ontology = _load_hierarchy(source, sheet, language)
    if ontology is not None:
        return _validate_pairs(Pair(*row) for row in read_ancestor_pairs(ontology, language))
    if isinstance(source, Mapping):
        source = [
            (term, hypernym)
            for term, hypernyms in source.items()
            for hypernym in ([hypernyms] if isinstance(hypernyms, str) else hypernyms)
        ]
    if isinstance(source, list) and any(isinstance(item, Pair) for item in source):
        pairs = []
        for item in source:
            pairs += [item] if isinstance(item, Pair) else read_pairs([item])
        return _validate_pairs(pairs)
    table = load_table(source, "hypernym", sheet)
    parsed_pairs = list(_parse_table(table, parser) if table.header else _parse_headerless_table(table, parser))
    if not parsed_pairs and "decision" in table.columns:
        log.warning("%s: no row is marked accepted or rejected", table.name)
    elif not parsed_pairs and table.is_file:
        raise EpboxeError(f"{table.name} holds no pairs: write a term and its hypernym on each row")
    return parsed_pairs


def _is_single_source(value: object) -> bool:
    return is_path(value) or is_frame(value) or isinstance(value, Mapping | Ontology)


def _split_sources(sources: Any) -> list[Any]:
    "Return `sources` as a list of single sources. An iterable that holds only rows is one source."
    if _is_single_source(sources) or not isinstance(sources, Iterable):
        return [sources]
    items = list(sources)
    if not any(map(_is_single_source, items)):
        return [items]
    return [[item] if isinstance(item, Pair | tuple) else item for item in items]


def merge_pairs(pairs: Iterable[Pair], label_key: Callable[[str], str] = casefold_label) -> dict[tuple[str, str], Pair]:
    "Return `pairs` by the `label_key` of term and hypernym, each with its first spelling and its last decision."
    merged: dict[tuple[str, str], Pair] = {}
    for pair in pairs:
        key = label_key(pair.term), label_key(pair.hypernym)
        if first := merged.get(key):
            pair = replace(pair, term=first.term, hypernym=first.hypernym, type=pair.type or first.type)
        merged[key] = pair
    return merged


def read_marked_pairs(sources: PairSource, sheet: str | int | None = None, language: str = "en") -> dict[Pair, bool]:
    "Return the pairs of `read_pairs`, and for each whether a reviewer marked it, as opposed to merely listing it."
    parser = DecisionParser()
    parsed_pairs = [
        item for source in _split_sources(sources) for item in _parse_source(source, sheet, language, parser)
    ]
    reviewed = {
        (casefold_label(pair.term), casefold_label(pair.hypernym), pair.decision)
        for pair, is_reviewed in parsed_pairs
        if is_reviewed
    }
    merged = merge_pairs(pair for pair, _ in parsed_pairs)
    return {pair: (*key, pair.decision) in reviewed for key, pair in merged.items()}


def read_pairs(
    sources: PairSource,  # a path, DataFrame or Ontology, tuples, a mapping from term to hypernyms, or a list of these
    *,
    sheet: str | int | None = None,  # a workbook's sheet, by name or by number from 1
    language: str = "en",  # selects the labels of a SKOS or OWL file
) -> list[Pair]:
    "Return the distinct pairs of `sources`, in order; the last decision on a pair wins."
    return list(read_marked_pairs(sources, sheet, language))
