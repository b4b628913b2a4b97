"""The option groups that say how to read terms, corpora and hierarchies."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from epboxe.core.errors import EpboxeError

if TYPE_CHECKING:
    from epboxe.core.terms import Term
    from epboxe.documents.corpus import Corpus
    from epboxe.ontology.model import Ontology


@dataclass(frozen=True)
class TermOptions:
    """A file of terms, and where in it they are."""

    terms_path: Annotated[
        Path | None, Option("--terms", metavar="FILE", help="A term a line, or a sheet with a header.")
    ] = None
    sheet: Annotated[str | None, Option(help="The sheet of the --terms workbook, by name or number.")] = None
    column: Annotated[str | None, Option(help="The column of --terms that holds the terms, by name or number.")] = None

    def __post_init__(self) -> None:
        if self.terms_path is None and (self.sheet or self.column):
            raise EpboxeError("--sheet and --column choose from the file of --terms: name that file")

    def read_terms(self, labels: Sequence[str] | None = None, keep_lines: bool = False) -> list[Term] | None:
        """Return the terms in `labels` followed by those in the file, or `None` if neither is given.

        With `keep_lines`, blank and repeated terms are kept, so that there is one term for each input line.
        """
        from epboxe.tables.term_lists import read_terms, warn_if_file

        if not labels and self.terms_path is None:
            return None
        for label in labels or ():
            warn_if_file(label)
        terms = read_terms(labels or [], keep_lines=keep_lines)
        if self.terms_path:
            terms += read_terms(self.terms_path, sheet=self.sheet, column=self.column, keep_lines=keep_lines)
        return terms


@dataclass(frozen=True)
class CorpusOptions:
    """How to decode the files of a corpus."""

    field: Annotated[str, Option(help="The field of JSON Lines records that holds the text.")] = "text"
    encoding: Annotated[str, Option(help="The encoding of the corpus.")] = "utf-8"

    def open_corpus(self, paths: Sequence[Path], output_path: Path | None = None) -> Corpus:
        """Return the corpus at `paths`, after checking that writing `output_path` replaces none of its files."""
        from epboxe.documents.corpus import Corpus
        from epboxe.exports import check_not_input

        corpus = Corpus(paths, self.field, self.encoding)
        check_not_input(output_path, [*paths, *(path for _, path in corpus.files)])
        return corpus


def _declare_column_option(name: str, content: str) -> Any:
    return Option(name, metavar="COLUMN", help=f"In a hierarchy table, the column of {content}.")


@dataclass(frozen=True)
class HierarchyOptions:
    """The other files of an ontology, and the columns of a hierarchy that is kept as a table."""

    extra_paths: Annotated[
        list[Path] | None, Option("--with", metavar="FILE", help="Another file of the same ontology; repeatable.")
    ] = None
    label_column: Annotated[str | None, _declare_column_option("--label-column", "labels, by name or number")] = None
    id_column: Annotated[str | None, _declare_column_option("--id-column", "IDs")] = None
    parent_column: Annotated[str | None, _declare_column_option("--parent-column", "parents or their IDs")] = None
    path_column: Annotated[str | None, _declare_column_option("--path-column", "paths like A > B")] = None
    code_column: Annotated[str | None, _declare_column_option("--code-column", "nested codes")] = None
    level_columns: Annotated[
        list[str] | None, _declare_column_option("--level-column", "a level; repeat it, the top level first")
    ] = None
    ontology_sheet: Annotated[
        str | None, Option(metavar="SHEET", help="The sheet of a workbook that holds the hierarchy.")
    ] = None

    @property
    def is_used(self) -> bool:
        """Whether any of these options was given."""
        return any(astuple(self))

    def read_ontology(self, path: Path, language: str, base: str | None = None) -> Ontology:
        """Read the ontology at `path` with its labels in `language`; `base` resolves relative IRIs."""
        from epboxe.ontology.reading import read_ontology
        from epboxe.ontology.tabular import HierarchyColumns

        columns = HierarchyColumns(
            label=self.label_column,
            id=self.id_column,
            parent=self.parent_column,
            path=self.path_column,
            code=self.code_column,
            levels=tuple(self.level_columns or ()),
            sheet=self.ontology_sheet,
        )
        return read_ontology(path, language, extra_files=self.extra_paths or (), base=base, columns=columns)

    def read_pair_sources(
        self, paths: Sequence[Path] | None, language: str, base: str | None = None
    ) -> list[Path | Ontology]:
        """Return the `paths` of `--train` or `--known`, reading those that need an option of the command line.

        These options apply to the first path, and `base` to every ontology. The other paths, which may be pairs or
        reviews, are left to the library.
        """
        from epboxe.ontology.reading import is_ontology, read_ontology

        if self.is_used and not paths:
            raise EpboxeError(
                "--with, --ontology-sheet and the --*-column options describe the first file of --train or --known: "
                "name that file"
            )
        sources: list[Path | Ontology] = []
        for index, path in enumerate(paths or ()):
            if index == 0 and self.is_used:
                sources.append(self.read_ontology(path, language, base))
            elif base and is_ontology(path):
                sources.append(read_ontology(path, language, base=base))
            else:
                sources.append(path)
        return sources
