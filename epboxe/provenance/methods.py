"""The version, settings and data files of each benchmarked method.

The methods' modules are imported inside the functions, so that checking one task loads only that task's code.
"""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, asdict, fields, is_dataclass, replace
from inspect import signature
from typing import Any, NamedTuple

from epboxe.core.errors import EpboxeError
from epboxe.datasets.semeval import TASKS as SEMEVAL_TASKS
from epboxe.embeddings.checkpoints import MINILM, MODEL_REVISIONS, MPNET, MULTILINGUAL_MINILM
from epboxe.provenance.options import BENCHMARK_ENCODER, DETECTOR_OPTIONS, TREE_OPTIONS, get_fit_options

# Raise a version when a change of logic alters that method's results; a change to shared code, such as mining, can
# concern several. Settings and data files need no such care, since they are recorded. Variants of a method, such as
# `plus-no-wordnet`, have its version.
METHOD_VERSIONS = {
    # SemEval
    "plus": 1,
    "plus-senses": 1,  # with no labels, `plus` has a second stage; raise this with `plus` too
    "ep": 1,
    "boxe": 1,
    "ep-boxe": 1,
    "frequent": 1,
    "frequent-by-type": 1,
    "adapt": 1,
    "siege": 1,
    "vte": 1,
    "crim": 1,
    # Trees
    "shipped": 1,
    "network": 1,
    "chrrm": 1,
    "head-word": 1,
    "star-given-root": 1,
    # Placement
    "place": 1,
    "genus": 1,
    "suffix": 1,
    # HypeNET
    "detector": 1,
    "y-lookup": 1,
    "y-encoder": 1,
    # Verbs
    "learned": 1,
    "published": 1,
}

# Glob patterns, relative to the package.
_NORMALIZER_FILES = ("english/words.txt", "english/plurals.txt")
_MINING_FILES = (*_NORMALIZER_FILES, "english/*.npz", "english/hearst.txt", "english/further.txt", "english/judge.txt")
_LAYOUT_FILES = ("english/layout_*.txt",)  # of the list patterns, which only plus uses
_PLUS_FILES = (*_MINING_FILES, *_LAYOUT_FILES, "trained/discovery_ranker.json", "trained/wordnet.npz")
_SENSE_FILES = (*_PLUS_FILES, "trained/sense_ranker.json")
_TAXONOMY_FILES = (*_NORMALIZER_FILES, "trained/edge_ranker.json", "trained/encoder.npz", "trained/wordnet.npz")
_PLACEMENT_FILES = (*_NORMALIZER_FILES, "trained/placement_ranker.json")

_RECORDED_FIT_PARAMETERS = ("method", "encoder", "patterns", "language")


class MethodDescription(NamedTuple):
    "Everything apart from the code and the benchmark's data that determines a method's results."

    algorithm: str  # the key in `METHOD_VERSIONS`
    settings: dict[str, Any]
    data_files: Sequence[str] = ()


def _get_field_values(dataclass_type: type, options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields of `dataclass_type` that have a default, with the value in `options` or else that default.

    A method that is its own settings object, such as `Fusion`, keeps its learned state in the fields without one.
    """
    values: dict[str, Any] = {}
    for field in fields(dataclass_type):
        default = field.default if field.default_factory is MISSING else field.default_factory()
        if default is not MISSING:
            value = options.get(field.name, default)
            values[field.name] = asdict(value) if is_dataclass(value) and not isinstance(value, type) else value
    return values


def _describe_encoder(name: str | None) -> dict[str, Any]:
    "Return the Hugging Face model `name` with its pinned revision."
    return {"name": name, "revision": MODEL_REVISIONS.get(name or "")}


def _get_ranker_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    "Return the settings objects of the ranker that `Discoverer.fit` builds from `options`."
    from epboxe.discovery.plus.settings import PlusSettings
    from epboxe.methods.baselines.crim import CrimSettings
    from epboxe.methods.baselines.inclusion import SiegeSettings
    from epboxe.methods.baselines.simple import ProjectionSettings
    from epboxe.methods.paper.extended_patterns import ExtendedPatterns
    from epboxe.methods.paper.fusion import Fusion
    from epboxe.methods.paper.settings import BoxSettings

    settings_types: dict[str, dict[str, type]] = {
        "plus": {"plus": PlusSettings},
        "ep": {"ep": ExtendedPatterns},
        "boxe": {"boxes": BoxSettings},
        "ep-boxe": {"ep": ExtendedPatterns, "boxes": BoxSettings, "fusion": Fusion},
        "crim": {"crim": CrimSettings},
        "siege": {"siege": SiegeSettings},
        "vte": {"vte": ProjectionSettings},
    }
    flat_options = {**options, **options.get("reading", {})}  # the fusion takes EP's settings under `reading`
    return {
        name: _get_field_values(settings_type, flat_options)
        for name, settings_type in settings_types.get(options["method"], {}).items()
    }


def _describe_semeval_method(method: str) -> MethodDescription:
    from epboxe.discovery.discoverer import Discoverer
    from epboxe.discovery.methods import get_method_class
    from epboxe.discovery.plus.settings import SENSE_SETTINGS
    from epboxe.embeddings.corpus_vectors import CountSettings, Word2VecSettings

    options = get_fit_options(method)
    algorithm = options["method"]
    parameters = signature(Discoverer.fit).parameters
    fit_settings = {name: options.get(name, parameters[name].default) for name in _RECORDED_FIT_PARAMETERS}
    fit_settings["encoder"] = _describe_encoder(fit_settings["encoder"])
    fit_settings["without"] = options.get("without", [])
    fit_settings["supervised"] = options.get("train", ()) is not None
    default_vectors = Word2VecSettings() if get_method_class(algorithm).uses_word2vec else CountSettings()
    vectors = options.get("vectors", default_vectors)
    vector_type = "word2vec" if isinstance(vectors, Word2VecSettings) else "count_vectors"
    settings = {"fit": fit_settings, vector_type: asdict(vectors)} | _get_ranker_settings(options)
    if algorithm == "plus" and not fit_settings["supervised"]:
        senses = asdict(SENSE_SETTINGS) | {"language_model": _describe_encoder(SENSE_SETTINGS.language_model)}
        return MethodDescription("plus-senses", settings | {"senses": senses}, _SENSE_FILES)
    return MethodDescription(algorithm, settings, _PLUS_FILES if algorithm == "plus" else _MINING_FILES)


def _describe_tree_scorer(task: str, method: str) -> MethodDescription:
    from epboxe.methods.trees.settings import ChrrmSettings, NetworkSettings
    from epboxe.taxonomy.scorers import CHINESE

    options = TREE_OPTIONS[task][method]
    scorer = options.get("scorer", "network")
    language_defaults = CHINESE[scorer] | {"language": "zh"} if task == "trees-zh" else {}
    values = _get_field_values(ChrrmSettings if scorer == "chrrm" else NetworkSettings, language_defaults | options)
    values |= {name: _describe_encoder(values[name]) for name in ("encoder", "cloze") if name in values}
    return MethodDescription(scorer, {scorer: values}, _NORMALIZER_FILES)


def _describe_tree_method(task: str, method: str) -> MethodDescription | None:
    from epboxe.taxonomy.settings import EdgeSettings

    if method not in TREE_OPTIONS[task]:
        return None
    if method == "shipped":
        encoder = MULTILINGUAL_MINILM if task == "trees-zh" else MINILM
        settings = {"encoder": _describe_encoder(encoder), "edges": asdict(EdgeSettings())}
        return MethodDescription(method, settings, _TAXONOMY_FILES)
    if method in ("head-word", "star-given-root"):
        return MethodDescription(method, {}, _NORMALIZER_FILES)
    return _describe_tree_scorer(task, method)


def _describe_placement_method(method: str) -> MethodDescription | None:
    from epboxe.placement.settings import PlacementSettings

    settings: dict[str, Any] = {"encoder": _describe_encoder(MINILM)}
    if method in ("place", "place-names"):
        settings["second_encoder"] = _describe_encoder(MPNET)
        settings["placement"] = asdict(PlacementSettings())
        return MethodDescription("place", settings, _PLACEMENT_FILES)
    if method in ("genus", "suffix"):
        return MethodDescription(method, settings, _NORMALIZER_FILES)
    return None


def _describe_hypenet_method(method: str) -> MethodDescription | None:
    from epboxe.embeddings.corpus_vectors import Word2VecSettings
    from epboxe.methods.hypenet.settings import MODELS

    if method == "y-lookup":
        return MethodDescription(method, {})
    if method == "y-encoder":
        return MethodDescription(method, {"encoder": _describe_encoder(BENCHMARK_ENCODER)})
    if method not in DETECTOR_OPTIONS:
        return None
    options = dict(DETECTOR_OPTIONS[method])
    model, encoder = options.pop("model", "extended"), options.pop("encoder", None)
    settings = {
        "model": model,
        "encoder": _describe_encoder(encoder),
        "detector": asdict(replace(MODELS[model], **options)),
        "word2vec": asdict(Word2VecSettings()),
    }
    return MethodDescription("detector", settings, _MINING_FILES)


def _describe_verb_method(method: str) -> MethodDescription | None:
    from epboxe.methods.pattern_learning.verb_relations import VERB_SETTINGS

    if method not in ("learned", "published"):
        return None
    return MethodDescription(method, {"patterns": asdict(VERB_SETTINGS)}, _MINING_FILES)


def describe_method(task: str, method: str) -> MethodDescription:
    "Return the settings and data files with which `method` runs on `task`."
    description = None
    if task in SEMEVAL_TASKS:
        description = _describe_semeval_method(method)
    elif task in TREE_OPTIONS:
        description = _describe_tree_method(task, method)
    elif task == "placement":
        description = _describe_placement_method(method)
    elif task.startswith("hypenet-"):
        description = _describe_hypenet_method(method)
    elif task == "verbs":
        description = _describe_verb_method(method)
    if description is None:
        raise EpboxeError(f"there is no method {method!r} of {task}")
    return description
