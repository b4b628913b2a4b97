"""The ranking pipeline: its feature schema, the shipped rankers' use of it, and leaks in placement's training."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from epboxe import Discoverer, read_ontology, samples
from epboxe.core.sparse import build_sparse_rows
from epboxe.core.storage import TRAINED_DIRECTORY, read_json
from epboxe.core.terms import Term
from epboxe.discovery.plus import features as discovery_features
from epboxe.experiments.speed.placement import generate_taxonomy
from epboxe.placement import features as placement_features
from epboxe.placement.ontology_index import MaskedOntologyIndex, build_ontology_index
from epboxe.placement.prediction import PlacementRequest, propose_parents
from epboxe.placement.ranker import iter_contexts
from epboxe.ranking.candidates import CandidateGenerator, CandidateSet, FeatureSchemaError, concatenate_candidate_sets
from epboxe.ranking.feature_ranker import FeatureRanker
from epboxe.ranking.features import FeatureExtractor
from epboxe.ranking.pipeline import RankingContext, RankingPipeline
from epboxe.taxonomy import edge_features

SHIPPED_RANKERS = [
    ("discovery_ranker", "ranker", discovery_features.EXTRACTORS),
    ("placement_ranker", "ranker", placement_features.EXTRACTORS),
    ("edge_ranker", "stage1_ranker", edge_features.STAGE1_EXTRACTORS),
]


def get_candidate_indices(context, candidates):
    return candidates.candidate_indices.astype(float)


def build_pipeline(prior):
    extractors = [
        FeatureExtractor("position", "the candidate's position", get_candidate_indices),
        FeatureExtractor("encoded_position", "the same, from an encoder", get_candidate_indices, ("encoder",)),
    ]
    return RankingPipeline(
        [CandidateGenerator(lambda _: csr_array([[3.0, 2, 1]]), 3)], extractors, FeatureRanker(prior)
    )


@pytest.mark.parametrize(("file_name", "key", "extractors"), SHIPPED_RANKERS, ids=[row[0] for row in SHIPPED_RANKERS])
def test_a_shipped_ranker_fits_its_schema_and_refuses_other_input(file_name, key, extractors):
    ranker = FeatureRanker(**read_json(TRAINED_DIRECTORY / f"{file_name}.json")[key])
    assert len(ranker.columns) > 80 and RankingPipeline([], extractors, ranker).ranker is ranker
    with pytest.raises(FeatureSchemaError, match="is not among the 1 that were extracted"):
        ranker.score(CandidateSet(np.zeros(2, int), np.arange(2), {"unrelated": np.ones(2)}))


def test_a_renamed_feature_is_refused_before_any_work():
    with pytest.raises(FeatureSchemaError, match="no extractor declares, such as 'positon'"):
        build_pipeline({"positon": 1.0})


@pytest.mark.parametrize(("name", "message"), [("position", "declared 2 times"), ("head, relative", "snake_case")])
def test_feature_names_are_distinct_identifiers(name, message):
    pipeline = build_pipeline({})
    with pytest.raises(FeatureSchemaError, match=message):
        replace(pipeline, extractors=[*pipeline.extractors, FeatureExtractor(name, "", get_candidate_indices)])


def test_only_a_feature_with_a_disabled_source_reads_as_zero():
    pipeline = build_pipeline({"position": 1.0, "encoded_position": 10.0})
    context = RankingContext(excluded_pairs=csr_array([[0, 1, 0]]))
    assert pipeline.predict(context).scores.tolist() == [0, 22]
    assert pipeline.predict(replace(context, disabled_sources=frozenset({"encoder"}))).scores.tolist() == [0, 2]


def test_sets_with_different_features_are_joined_only_where_those_are_disabled():
    first = CandidateSet(np.zeros(1, int), np.zeros(1, int), {"head": np.ones(1)})
    second = CandidateSet(np.ones(1, int), np.zeros(1, int))
    with pytest.raises(FeatureSchemaError, match="'head'"):
        concatenate_candidate_sets([first, second])
    joined = concatenate_candidate_sets([first, replace(second, disabled_features=frozenset({"head"}))])
    assert joined.features["head"].tolist() == [1, 0]


def test_explanations_show_descriptions_and_not_identifiers():
    explanation = Discoverer.fit(samples.CORPUS).explain("modern vocal jazz", "jazz")
    assert explanation[0].features["head of the term"] > 0
    assert "strongest features: " in str(explanation) and "_" not in str(explanation)


def test_the_features_of_a_hidden_leaf_do_not_depend_on_its_parent():
    index = build_ontology_index(read_ontology(generate_taxonomy(120)), encoder="")
    leaves = index.leaves[:1]

    def extract_features(index):
        [(_, context)] = iter_contexts(MaskedOntologyIndex(index, leaves), index.concepts[leaves])
        return placement_features.FEATURE_PIPELINE.extract_features(context)

    matrix = index.parent_matrix
    parents = [dict.fromkeys(row.tolist(), 1) for row in np.split(matrix.indices, matrix.indptr[1:-1])]
    parents[leaves[0]] = {int(index.leaves[1]): 1}
    original = extract_features(index)
    moved = extract_features(replace(index, parent_matrix=build_sparse_rows(parents, len(index))))
    assert leaves[0] not in original.candidate_indices
    assert original.candidate_indices.tolist() == moved.candidate_indices.tolist()
    np.testing.assert_equal(original.features, moved.features)


def test_first_proposals_close_no_cycle_through_accepted_edges():
    requests = [
        PlacementRequest(Term("zydeco", definition="A slow ballad that is sung."), excluded_parents=[1]),
        PlacementRequest(Term("swamp pop"), accepted_parents=[0]),
        PlacementRequest(Term("ballad", definition="A swamp pop that is slow."), excluded_parents=[3]),
        PlacementRequest(Term("slow ballad"), accepted_parents=[2]),
    ]
    proposals, _ = propose_parents(read_ontology(samples.PAIRS), requests, 1, encoder="")
    parents = proposals[0][0].parent, proposals[2][0].parent
    assert sum(isinstance(parent, int) for parent in parents) == 1
