"""Rebuilds the extracted and trained files in epboxe/english: plurals, dictionary, tagger and match classifier.

    python scripts/train_reader.py all --software DOCS [--wordnet /usr/share/wordnet]

It needs EPBOXE_DATA, the `dev` extra, spaCy's en_core_web_sm and the WordNet 3.0 database.
nbs/paper/14_mining describes the content of DOCS.
"""

import argparse
import csv
import gzip
import random
import re
import subprocess
import sys
import textwrap
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from text_samples import TEXT_TYPES, read_paragraphs

from epboxe.core.progress import show_progress
from epboxe.core.storage import Array
from epboxe.patterns import ADDITIONAL_PATTERNS, HEARST
from epboxe.patterns.match_classifier import CONFIDENCE_THRESHOLD, WEIGHTS_PATH
from epboxe.patterns.tagged_matching import find_cue_indices, match_tagged
from epboxe.text.dictionary import (
    ADJECTIVE,
    ADVERB,
    GERUND,
    MOSTLY_ADJECTIVE,
    MOSTLY_VERB,
    NOUN,
    PAST,
    PROPER_NAME,
    VERB,
)
from epboxe.text.english import ENGLISH_DIRECTORY, WORD_CLASSES, apply_plural_rules
from epboxe.text.lexicon import Lexicon, hash_phrase
from epboxe.text.match_keys import make_match_key
from epboxe.text.tagger import FEATURE_SIZES, TAGS, WINDOW, extract_token_features, is_open_class
from epboxe.text.tokens import tokenize_text
from epboxe.text.wordnet import get_synset_words, read_wordnet_records

DATA_DIRECTORY = Path(__file__).parents[1] / "data"

# Lexical resources

POS_FLAGS = {"noun": NOUN, "verb": VERB, "adj": ADJECTIVE, "adv": ADVERB}
POS_FLAGS_BY_SYNSET_TYPE = {"1": NOUN, "2": VERB, "3": ADJECTIVE, "4": ADVERB, "5": ADJECTIVE}


class Inflection(NamedTuple):
    lemma: str
    pos: str
    forms: list[list[str]]  # the spellings of each form


def read_inflections() -> list[Inflection]:
    """Read LemmInflect's table of inflections."""
    with gzip.open(str(files("lemminflect") / "resources/infl_lu.csv.gz"), "rt") as file:
        return [Inflection(lemma, pos, [form.split("/") for form in forms]) for lemma, pos, *forms in csv.reader(file)]


def read_use_counts(wordnet_directory: Path) -> Counter[tuple[str, int]]:
    """Return the frequency of each (word, part-of-speech flag) in the sense-tagged corpus of `wordnet_directory`."""
    counts: Counter[tuple[str, int]] = Counter()
    for sense_key, _, count in read_wordnet_records(wordnet_directory / "cntlist.rev"):
        word, _, sense = sense_key.partition("%")
        counts[word, POS_FLAGS_BY_SYNSET_TYPE[sense[0]]] += int(count)
    return counts


def read_spellings(wordnet_directory: Path, parts_of_speech: Iterable[str]) -> set[str]:
    """Return the words of `parts_of_speech` in `wordnet_directory`, in their original case."""
    paths = [wordnet_directory / f"data.{pos}" for pos in parts_of_speech]
    return {word for path in paths for record in read_wordnet_records(path) for word in get_synset_words(record)}


# Plurals

MASS_PLURALS = {"media", "data", "graffiti", "spaghetti", "timpani"}  # English uses these as they are
MAX_SHORT_WORD_LENGTH = 4


def find_irregular_plurals(wordnet_directory: Path, noun_spellings: set[str], non_nouns: set[str]) -> dict[str, str]:
    """Map unambiguous irregular plurals to their singulars; `noun_spellings` and `non_nouns` are WordNet's words."""
    inflections = read_inflections()
    use_counts = read_use_counts(wordnet_directory)
    nouns = {word.lower() for word in noun_spellings}
    pairs = [(plural, lemma) for lemma, pos, forms in inflections if pos == "noun" for plural in forms[0]]
    pairs += [(plural, lemma) for plural, lemma, *_ in read_wordnet_records(wordnet_directory / "noun.exc")]
    non_noun_forms = {word for _, pos, forms in inflections if pos != "noun" for form in forms for word in form}
    singulars: dict[str, str] = {}
    for plural, lemma in pairs:
        stem = apply_plural_rules(plural)
        is_regular = stem != plural and (stem in noun_spellings or stem == lemma)
        is_plain_word = (plural + lemma).isalpha() and (plural + lemma).islower() and len(plural) > 3
        is_lemma_too = use_counts[plural, NOUN] > 0 or (plural in nouns and not plural.endswith("ae"))
        is_other_word = plural in non_nouns or (plural in non_noun_forms and not plural.endswith("s"))
        is_ambiguous = is_other_word or (is_lemma_too and not plural.endswith("en"))
        if is_plain_word and plural != lemma and not is_regular and not is_ambiguous:
            singulars.setdefault(plural, lemma)
    return {
        plural: lemma for plural, lemma in singulars.items() if plural not in MASS_PLURALS and lemma not in singulars
    }


def find_recent_short_words(software_directory: Path) -> set[str]:
    """Return short words, such as "app", that the training text has in both numbers and seldom as an acronym."""
    text = " ".join(
        paragraph
        for text_type in TEXT_TYPES
        for paragraph in read_paragraphs(text_type, software_directory, held_out=False)
    )
    counts = Counter(re.findall(r"(?<= )[A-Za-z]{3,5}(?=[ ,])", text))
    return {
        word
        for word in counts
        if word.islower() and min(counts[word], counts[word + "s"]) > 2 + counts[word.upper() + "S"]
    }


def build_plurals(options: argparse.Namespace) -> None:
    """Write `plurals.txt`, the words on which the regular rules fail, from `options.wordnet` and `options.software`."""
    noun_spellings = {word for word in read_spellings(options.wordnet, ["noun"]) if word.isalpha()}
    index_paths = [options.wordnet / f"index.{pos}" for pos in ("verb", "adj", "adv")]
    non_nouns = {record[0] for path in index_paths for record in read_wordnet_records(path)}
    lemmas = noun_spellings | non_nouns | {inflection.lemma for inflection in read_inflections()}
    common_words = {word for word in lemmas if word.isalpha() and word.islower()}
    common_words |= {word for words in WORD_CLASSES.values() for word in words if word.isalpha()}
    common_words |= {word.lower() for word in noun_spellings if word.istitle() and word.lower() in non_nouns}  # Roman

    irregular_plurals = find_irregular_plurals(options.wordnet, noun_spellings, non_nouns)
    use_counts = read_use_counts(options.wordnet)
    nouns = {word.lower() for word in noun_spellings}
    apparent_plurals = {word for word in nouns if apply_plural_rules(word) != word and word not in irregular_plurals}
    singulars = {word for word in apparent_plurals if apply_plural_rules(word) not in common_words}
    singulars |= {word for word in apparent_plurals if word.endswith("ics") and not use_counts[word[:-1], NOUN]}
    common_words |= find_recent_short_words(options.software)
    word_classes = {
        "singular": singulars,
        "plural": {f"{plural}={singular}" for plural, singular in irregular_plurals.items()},
        "acronym": {word for word in apparent_plurals - singulars if word.upper() in noun_spellings and len(word) > 3},
        "short word": {word for word in common_words if 1 < len(word) <= MAX_SHORT_WORD_LENGTH},
    }
    sections = [f"[{name}]\n" + textwrap.fill(" ".join(sorted(words)), 120) for name, words in word_classes.items()]
    header = "# Written by scripts/train_reader.py from WordNet 3.0 and LemmInflect; see NOTICE.txt."
    (ENGLISH_DIRECTORY / "plurals.txt").write_text("\n\n".join([header, *sections]) + "\n", encoding="utf-8")


# Dictionary

FIRST_NOUN_FILE_NUMBER = 3  # of WordNet's lexicographer files
MAX_SENSES = 4


def read_pos_flags(wordnet_directory: Path) -> dict[str, int]:
    """Return the part-of-speech flags of each match key in `wordnet_directory` and in LemmInflect."""
    pos_flags: dict[str, int] = defaultdict(int)
    for pos, flag in POS_FLAGS.items():
        for word, *_ in read_wordnet_records(wordnet_directory / f"index.{pos}"):
            pos_flags[make_match_key(word.replace("_", " "))] |= flag
    for lemma, pos, forms in read_inflections():
        pos_flags[make_match_key(lemma)] |= POS_FLAGS.get(pos, 0)
        if pos == "verb":
            for flag, spellings in zip((PAST, PAST, GERUND), forms):  # past tense, past participle, -ing form
                for spelling in spellings:
                    pos_flags[make_match_key(spelling)] |= flag
    use_counts = read_use_counts(wordnet_directory)
    for key in pos_flags:
        if use_counts[key, VERB] > 2 * use_counts[key, NOUN]:
            pos_flags[key] |= MOSTLY_VERB
        if use_counts[key, ADJECTIVE] > use_counts[key, NOUN]:
            pos_flags[key] |= MOSTLY_ADJECTIVE
    return pos_flags


def read_nouns(wordnet_directory: Path) -> tuple[dict[str, list[int]], set[str]]:
    """Return the supersenses of each one-word noun key in `wordnet_directory`, and the keys of the compounds."""
    synsets = {record[0]: record for record in read_wordnet_records(wordnet_directory / "data.noun")}
    supersenses: dict[str, list[int]] = {}
    compounds = set()
    for word, _, synset_count, *fields in read_wordnet_records(wordnet_directory / "index.noun"):
        key = make_match_key(word.replace("_", " "))
        if " " in key:
            if re.fullmatch(r"[a-z_']+", word) and key.split()[0] not in WORD_CLASSES["determiner"]:
                compounds.add(key)
        elif key == word or key not in supersenses:
            senses = [synsets[offset] for offset in fields[-int(synset_count) :]]
            # Senses in lower case are preferred: an atlas is a book, and Atlas a Titan.
            senses = [synset for synset in senses if word in get_synset_words(synset)] or senses
            supersenses[key] = [int(synset[1]) - FIRST_NOUN_FILE_NUMBER for synset in senses[:MAX_SENSES]]
    return supersenses, compounds


def build_dictionary(options: argparse.Namespace) -> None:
    """Write `dictionary.npz` from `options.wordnet`."""
    pos_flags = read_pos_flags(options.wordnet)
    supersenses, compounds = read_nouns(options.wordnet)
    spellings = read_spellings(options.wordnet, POS_FLAGS)
    proper_names = {word.lower() for word in spellings if not word.islower()} - spellings
    keys = sorted((key for key in pos_flags if key and " " not in key), key=hash_phrase)

    def compute_supersense_flags(key: str) -> int:
        flags = sum(1 << supersense for supersense in set(supersenses.get(key, ())))
        return flags | PROPER_NAME if key in proper_names else flags

    lexicon = Lexicon.from_keys(compounds)
    np.savez_compressed(  # row 0 is for unknown words
        ENGLISH_DIRECTORY / "dictionary.npz",
        codes=np.array([0, *map(hash_phrase, keys)], np.uint64),
        parts=np.array([0, *(pos_flags[key] for key in keys)], np.uint8),
        field=np.array([0, *(supersenses.get(key, [0])[0] for key in keys)], np.uint8),
        fields=np.array([0, *map(compute_supersense_flags, keys)], np.uint32),
        compounds=lexicon.codes,
        beginnings=lexicon.prefix_codes,
    )


# Tagger

TAG_BY_PENN_PREFIX = {"NNP": "P", "NN": "N", "JJ": "J", "VBG": "G", "VBN": "E", "VB": "V", "RB": "R", "FW": "N"}
TRAINING_WORD_COUNT = 800_000  # of each text type
MIN_PARAGRAPH_WORDS = 8
VOCABULARY_SIZE = 15_000
EMBEDDING_SIZE = 16
HIDDEN_SIZE = 64
SEQUENCE_LENGTH = 32
VALIDATION_INTERVAL = 50  # one sequence in this many is held out
EPOCH_COUNT = 5
BATCH_SIZE = 64
WORD_DROPOUT = 0.1  # trains the embedding of unknown words
NO_LABEL = -1


def sample_training_texts(text_type: str, software_directory: Path) -> list[str]:
    """Return random training paragraphs of `text_type`, about `TRAINING_WORD_COUNT` words in all."""
    paragraphs = read_paragraphs(text_type, software_directory, held_out=False)
    random.Random(0).shuffle(paragraphs)
    texts = []
    word_count = 0
    for words in map(str.split, paragraphs):
        if word_count < TRAINING_WORD_COUNT and len(words) >= MIN_PARAGRAPH_WORDS:
            texts.append(" ".join(words))
            word_count += len(words)
    return texts


def tag_with_spacy(software_directory: Path) -> tuple[bytes, dict[int, int]]:
    """Return the training text as UTF-8, and spaCy's tag, as an index into `TAGS`, by the end offset of its token."""
    import spacy

    nlp = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger"])
    data = bytearray()
    labels_by_offset = {}
    for text_type in TEXT_TYPES:
        texts = sample_training_texts(text_type, software_directory)
        for document in show_progress(nlp.pipe(texts), f"tagging {text_type} text", total=len(texts)):
            text = document.text
            for token in document:
                if tag := TAG_BY_PENN_PREFIX.get(token.tag_[:3]) or TAG_BY_PENN_PREFIX.get(token.tag_[:2]):
                    labels_by_offset[len(data) + len(text[: token.idx + len(token)].encode())] = TAGS.index(tag)
            data += text.encode() + b"\n\n"
    return bytes(data), labels_by_offset


class TaggerNetwork(torch.nn.Module):
    """The network that `tag_tokens` evaluates, for `vocabulary_size` words."""

    def __init__(self, vocabulary_size: int) -> None:
        super().__init__()
        self.embedding = torch.nn.Embedding(vocabulary_size + sum(FEATURE_SIZES), EMBEDDING_SIZE)
        self.hidden = torch.nn.Linear(EMBEDDING_SIZE * len(WINDOW), HIDDEN_SIZE)
        self.output = torch.nn.Linear(HIDDEN_SIZE, len(TAGS), bias=False)
        torch.nn.init.normal_(self.embedding.weight, std=0.05)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """Map `features`, shape (sequences, tokens, 5), to logits for each token that has a whole window."""
        windows = self.embedding(features).sum(-2).unfold(1, len(WINDOW), 1).transpose(-1, -2).flatten(-2)
        return self.output(self.hidden(windows).relu())

    def export_arrays(self) -> dict[str, Array]:
        """Return the weights as float16, under their names in `tagger.npz`."""
        weights = {
            "vectors": self.embedding.weight,
            "hidden": self.hidden.weight.T,
            "bias": self.hidden.bias,
            "output": self.output.weight.T,
        }
        return {name: tensor.detach().half().numpy() for name, tensor in weights.items()}


def fit_tagger(
    features: torch.Tensor, labels: torch.Tensor, is_open: torch.Tensor, vocabulary_size: int
) -> TaggerNetwork:
    """Train on `features`, shape (tokens, 5), and `labels`, with word dropout where `is_open`; print the accuracy."""
    torch.manual_seed(0)
    network = TaggerNetwork(vocabulary_size)
    sequence_starts = torch.arange(0, len(labels) - SEQUENCE_LENGTH - 8, SEQUENCE_LENGTH)  # 8 leaves room for context
    sequences = sequence_starts[:, None] + torch.arange(SEQUENCE_LENGTH + len(WINDOW) - 1)
    is_validation = torch.arange(len(sequences)) % VALIDATION_INTERVAL == 0
    training, validation = sequences[~is_validation], sequences[is_validation]
    predicted_columns = slice(-WINDOW[0], -WINDOW[-1])
    batches = [batch for _ in range(EPOCH_COUNT) for batch in training[torch.randperm(len(training))].split(BATCH_SIZE)]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=0.01, total_steps=len(batches))
    for batch in show_progress(batches, "training the tagger"):
        batch_features = features[batch]
        is_dropped = is_open[batch] & (torch.rand(batch.shape) < WORD_DROPOUT)
        batch_features[..., 0].masked_fill_(is_dropped, 0)
        logits, batch_labels = network(batch_features).flatten(0, 1), labels[batch[:, predicted_columns]].flatten()
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(logits, batch_labels, ignore_index=NO_LABEL).backward()
        optimizer.step()
        scheduler.step()
    validation_labels = labels[validation[:, predicted_columns]]
    is_correct = (network(features[validation]).argmax(-1) == validation_labels)[validation_labels != NO_LABEL]
    print(f"the tagger agrees with spaCy on {is_correct.float().mean():.1%} of {len(is_correct):,} held-out open words")
    return network


def train_tagger(options: argparse.Namespace) -> None:
    """Write `tagger.npz`, trained on spaCy's tags for the training text, which includes `options.software`."""
    data, labels_by_offset = tag_with_spacy(options.software)
    tokens = tokenize_text(data)
    codes, counts = np.unique(tokens.code, return_counts=True)
    frequent_codes = codes[np.argsort(-counts, kind="stable")[:VOCABULARY_SIZE]]
    vocabulary_codes = np.union1d(frequent_codes, np.zeros(1, np.uint64))  # row 0 is for unknown words
    features, _ = extract_token_features(data, tokens, vocabulary_codes)
    is_open = torch.tensor(is_open_class(tokens.kind))
    labels = torch.tensor([labels_by_offset.get(end, NO_LABEL) for end in tokens.end.tolist()])
    labels[~is_open] = NO_LABEL
    network = fit_tagger(torch.tensor(features.T), labels, is_open, len(vocabulary_codes))
    np.savez_compressed(ENGLISH_DIRECTORY / "tagger.npz", words=vocabulary_codes, **network.export_arrays())


# Match classifier

PLAIN_SENTENCE_WEIGHT = 4  # they are few, and must not be outweighed
MIN_FEATURE_COUNT = 2
MIN_STORED_WEIGHT = 0.01
FOLD_COUNT = 10


class LabelledMatch(NamedTuple):
    text_type: str
    paragraph_checksum: int
    features: list[str]
    is_correct: bool


def read_pair_labels() -> dict[tuple[int, str, str], bool]:
    """Return whether each model-labelled (paragraph checksum, hyponym, hypernym) is correct."""
    with (DATA_DIRECTORY / "judged_pairs.tsv").open(encoding="utf-8") as file:
        _, *rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
    return {
        (int(checksum), hyponym.lower(), hypernym.lower()): label == "right"
        for _, hyponym, hypernym, checksum, label in rows
    }


def iter_labelled_matches(software_directory: Path) -> Iterator[LabelledMatch]:
    """Yield the first match of each labelled pair in the training text, which includes `software_directory`."""
    unmatched_labels = read_pair_labels()
    checksums = {checksum for checksum, _, _ in unmatched_labels}
    patterns = dict(enumerate(HEARST + ADDITIONAL_PATTERNS))
    cues = [cue for pattern in patterns.values() for cue in pattern.cues]
    paragraphs_by_type = {name: read_paragraphs(name, software_directory, held_out=False) for name in TEXT_TYPES}
    paragraphs_by_type["plain"] = (DATA_DIRECTORY / "plain_sentences.txt").read_text(encoding="utf-8").splitlines()
    for text_type, paragraphs in paragraphs_by_type.items():
        for paragraph in paragraphs:
            checksum = zlib.crc32(paragraph.encode())
            if checksum not in checksums:
                continue
            data = paragraph.encode() + b"\n\n"
            tokens = tokenize_text(data)
            cue_indices = find_cue_indices(tokens, cues)
            for match in match_tagged(data, tokens, cue_indices, None, patterns, extract_features=True):
                pair = checksum, match.hyponym.label.lower(), match.hypernym.label.lower()
                if pair in unmatched_labels:
                    yield LabelledMatch(text_type, checksum, match.features, unmatched_labels.pop(pair))


def print_precision(text_types: Array, is_correct: Array, probabilities: Array) -> None:
    """Print, for each of `text_types`, the share of `is_correct` among all matches and among the confident ones."""
    for text_type in dict.fromkeys(text_types):
        all_labels = is_correct[text_types == text_type]
        confident_labels = is_correct[(text_types == text_type) & (probabilities >= CONFIDENCE_THRESHOLD)]
        print(
            f"{text_type}: {all_labels.mean():.0%} of {len(all_labels)} matches are correct; "
            f"cross-validated, {confident_labels.mean():.0%} of {len(confident_labels)} confident ones"
        )


def train_classifier(options: argparse.Namespace) -> None:
    """Write the match classifier's weights, fitted on the training text, which includes `options.software`."""
    matches = list(iter_labelled_matches(options.software))
    feature_counts = Counter(feature for match in matches for feature in match.features)
    rows = [{name: 1 for name in match.features if feature_counts[name] >= MIN_FEATURE_COUNT} for match in matches]
    vectorizer = DictVectorizer(sparse=False)
    feature_matrix = csr_array(vectorizer.fit_transform(rows))
    is_correct = np.array([match.is_correct for match in matches])
    text_types = np.array([match.text_type for match in matches])
    fit_parameters = {"sample_weight": np.where(text_types == "plain", PLAIN_SENTENCE_WEIGHT, 1)}
    model = LogisticRegression(alpha=10, fit_intercept=False, max_iter=1000)

    folds = list(GroupKFold(FOLD_COUNT).split(feature_matrix, groups=[match.paragraph_checksum for match in matches]))
    probabilities = cross_val_predict(
        model, feature_matrix, is_correct, cv=folds, method="predict_proba", params=fit_parameters
    )
    print_precision(text_types, is_correct, probabilities[:, 1])

    model.fit(feature_matrix, is_correct, **fit_parameters)
    weights = zip(model.coef_[0], vectorizer.feature_names_, strict=True)
    lines = [f"{weight:.3f}\t{feature}" for weight, feature in weights if abs(weight) >= MIN_STORED_WEIGHT]
    header = "# Written by scripts/train_reader.py: a weight and its feature."
    WEIGHTS_PATH.write_text("\n".join([header, *lines]) + "\n", encoding="utf-8")


STEPS = {
    "plurals": build_plurals,
    "dictionary": build_dictionary,
    "tagger": train_tagger,
    "classifier": train_classifier,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["all", *STEPS])
    parser.add_argument("--software", type=Path, required=True, help="the directory of software documentation")
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"), help="WordNet's database directory")
    options = parser.parse_args()
    if options.step != "all":
        STEPS[options.step](options)
        return
    for step in STEPS:  # each in a new process, which imports the file that the previous step wrote
        arguments = [step, "--software", options.software, "--wordnet", options.wordnet]
        subprocess.run([sys.executable, __file__, *arguments], check=True)


if __name__ == "__main__":
    main()
