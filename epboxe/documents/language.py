"""Checks that a corpus is in the language that it is read in. Text in another one gives junk terms and no pairs."""

import re
from collections import Counter
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from epboxe.core.errors import log
from epboxe.documents.corpus import Corpus

_MAX_FILES = 40
_MAX_SAMPLES = 200
_SAMPLE_LENGTH = 400  # characters
_MIN_SAMPLE_BYTES = 40  # of words; a shorter one cannot be identified
_MIN_FOREIGN_SHARE = 0.25
_WORD = re.compile(r"(?<!\S)[^\W\d_]+(?=[.,;:!?]?(?!\S))|[\u0e00-\u0e7f\u3040-\u9fff]+")
# A list of Latin or technical names is easily taken for another language, but by a smaller margin than prose is.
_MIN_MARGIN_PER_BYTE = 0.5

_checked_languages: WeakKeyDictionary[Corpus, set[str]] = WeakKeyDictionary()


def _iter_samples(corpus: Corpus) -> Iterator[tuple[str, str]]:
    """Yield the source and the words of excerpts that are spread evenly over the start of some files of `corpus`."""
    passages = list(corpus.iter_sample_passages(_MAX_FILES))
    step = max(sum(len(passage.text) for passage in passages) // _MAX_SAMPLES, _SAMPLE_LENGTH)
    for passage in passages:
        for start in range(0, len(passage.text), step):
            words = " ".join(_WORD.findall(passage.text[start : start + _SAMPLE_LENGTH]))
            if len(words.encode()) >= _MIN_SAMPLE_BYTES:
                yield passage.source, words


def check_language(corpus: Corpus, language: str = "en") -> None:
    """Warn, once for each corpus, if a quarter or more of a sample of `corpus` is not in `language`, a language tag.

    A language that py3langid does not know is not checked.
    """
    import py3langid

    code = re.split("[-_]", language.lower())[0]
    if code in _checked_languages.setdefault(corpus, set()):
        return
    _checked_languages[corpus].add(code)
    samples = list(_iter_samples(corpus))
    foreign_counts: Counter[str] = Counter()
    example_sources: dict[str, str] = {}
    for source, words in samples:
        scores = dict(py3langid.rank(words))
        if code not in scores:
            return
        best_code = max(scores, key=scores.__getitem__)
        if scores[best_code] - scores[code] > _MIN_MARGIN_PER_BYTE * len(words.encode()):
            foreign_counts[best_code] += 1
            example_sources.setdefault(best_code, source)
    if foreign_counts and foreign_counts.total() >= _MIN_FOREIGN_SHARE * len(samples):
        [(detected_code, _)] = foreign_counts.most_common(1)
        log.warning(
            f"{foreign_counts.total() / len(samples):.0%} of the sampled text is not in the language {language!r}, so "
            f"its terms and pairs will be wrong: {example_sources[detected_code]} seems to be in {detected_code!r}. "
            f"Leave out such files, or use fit with --language {detected_code} and --patterns in that language"
        )
