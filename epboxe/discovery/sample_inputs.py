"""The bundled sample, prepared for the examples in the notebooks."""

from functools import cache

from epboxe import samples
from epboxe.discovery.fitting import FitOptions, build_resources, read_inputs
from epboxe.patterns import build_pattern_set
from epboxe.ranking.interface import Example, RankerResources


@cache
def _prepare_sample() -> tuple[RankerResources, list[Example], int]:
    inputs = read_inputs(samples.CORPUS, samples.PAIRS, samples.VOCABULARY, samples.TERMS)
    return build_resources(inputs, build_pattern_set(None), FitOptions())


def load_sample_resources() -> RankerResources:
    """Return the sample's vocabulary, pattern index and vectors."""
    return _prepare_sample()[0]


def load_sample_examples() -> list[Example]:
    """Return the sample's training terms."""
    return _prepare_sample()[1]
