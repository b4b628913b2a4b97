"""Fill in the glosses of terms from a term sheet, a corpus or a language model.

A gloss is a term's `definition`. Every function here fills the blank definitions and keeps the others.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from epboxe.core.cache import memoize_batch
from epboxe.core.errors import EpboxeError, log
from epboxe.core.progress import show_progress
from epboxe.core.storage import hash_values
from epboxe.core.terms import Term, casefold_label, normalize_whitespace
from epboxe.embeddings.checkpoints import hash_model
from epboxe.glosses.endpoint import request_gloss
from epboxe.glosses.local_model import generate_local_glosses
from epboxe.patterns.pattern_index import PatternIndex
from epboxe.patterns.quoting import SentenceQuery, find_sentences
from epboxe.tables.term_lists import TermSource, read_terms

# The prompt of the CHRRM paper.
PROMPT = "You are a linguistic expert, generate an informative and accessible explanation for the word {}."
_IS_A_PATTERN_INDEX = 0  # "X is a Y"
_MAX_SENTENCE_LENGTH = 500
_LOCAL_BATCH_SIZE = 32


def _fill_definitions(terms: Sequence[Term], find_glosses: Callable[[list[Term]], Sequence[str]]) -> list[Term]:
    "Return `terms` with the glosses that one call of `find_glosses` returns for the distinct undefined terms."
    undefined_terms = list(dict.fromkeys(term for term in terms if not term.definition))
    glosses = dict(zip(undefined_terms, find_glosses(undefined_terms), strict=True))
    return [replace(term, definition=term.definition or normalize_whitespace(glosses[term])) for term in terms]


def add_sheet_glosses(terms: Sequence[Term], sheet: TermSource) -> list[Term]:
    "Return `terms` with the definitions that the term sheet `sheet` gives for their labels."
    definitions = {casefold_label(term.label): term.definition for term in read_terms(sheet) if term.definition}
    if not definitions:
        raise EpboxeError(f"{str(sheet)[:80]}: no glosses in it; give it a 'term' and a 'definition' column")
    return _fill_definitions(
        terms, lambda undefined_terms: [definitions.get(casefold_label(term.label), "") for term in undefined_terms]
    )


def build_term_sheet(terms: Sequence[Term]) -> pd.DataFrame:
    "Return a table that `read_terms` reads back as `terms`, without the optional columns that are empty."
    rows = [(term.id, term.label, term.type, " | ".join(term.synonyms), term.definition) for term in terms]
    table = pd.DataFrame(rows, columns=["id", "term", "type", "synonyms", "definition"])
    return table.drop(columns=[column for column in ("id", "type", "synonyms") if not table[column].any()])


def _find_defining_sentence(term: Term, index: PatternIndex) -> str:
    'Return a sentence "X is a Y" of `index`, from `term` on, for its most frequent Y; or an empty string.'
    profile = index.get_profile(term)
    sentence_counts = profile.sentence_count * (profile.pattern == _IS_A_PATTERN_INDEX)
    if not sentence_counts.any():
        return ""
    hypernym = Term(index.keys[profile.related_index[sentence_counts.argmax()]])
    [sentences] = find_sentences(index, [SentenceQuery(term, hypernym, [_IS_A_PATTERN_INDEX])])
    if not sentences:
        return ""
    term_start, _ = sentences[0].first
    return sentences[0].text[term_start : term_start + _MAX_SENTENCE_LENGTH]


def add_corpus_glosses(terms: Sequence[Term], index: PatternIndex) -> list[Term]:
    "Return `terms` with defining sentences from the mined corpus `index`."

    def find_glosses(undefined_terms: list[Term]) -> list[str]:
        progress = show_progress(undefined_terms, "finding glosses", unit="term")
        return [_find_defining_sentence(term, index) for term in progress]

    return _fill_definitions(terms, find_glosses)


def generate_glosses(terms: Sequence[Term], model: str, endpoint: str | None = None, device: str = "cpu") -> list[Term]:
    """Return `terms` with glosses that the language model `model` generates.

    `endpoint` is the base URL of an OpenAI-compatible server. Without it, `model` is a Hugging Face model that runs
    on `device`, and no term leaves the machine. Each gloss is cached as it arrives. A term whose reply has no complete
    sentence stays blank, and is requested again by the next call.
    """

    def find_glosses(undefined_terms: list[Term]) -> list[str]:
        prompts = [PROMPT.format(term.label) for term in undefined_terms]
        if endpoint:
            key = hash_values(model, endpoint)
            return memoize_batch("glosses", key, prompts, lambda batch: [request_gloss(batch[0], model, endpoint)], 1)
        generate = partial(generate_local_glosses, model_name=model, device=device)
        return memoize_batch("glosses", hash_model(model), prompts, generate, _LOCAL_BATCH_SIZE)

    glossed_terms = _fill_definitions(terms, find_glosses)
    if labels := [term.label for term in glossed_terms if not term.definition]:
        log.warning(
            f"the model {model!r} gave no complete sentence for {len(labels):,} terms, such as {labels[0]!r}; "
            "they stay blank"
        )
    return glossed_terms
