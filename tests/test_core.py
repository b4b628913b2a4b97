"""Optional imports, seeding and sparse row operations."""

import pytest

from epboxe.core.errors import EpboxeError, import_class, require_extra
from epboxe.core.sparse import build_sparse_rows, pack_matrix, select_top_per_row, unpack_matrix


def test_missing_module_names_its_extra():
    with pytest.raises(EpboxeError, match="the 'dask' extra"):
        require_extra("no_such_module", "dask")


def test_unknown_class_name_lists_the_registered_names():
    registry = {"error": "core.errors.EpboxeError"}
    assert import_class("error", registry, "method") is EpboxeError
    with pytest.raises(EpboxeError, match="no method 'box'; choose from error"):
        import_class("box", registry, "method")


def test_set_seed_is_repeatable_and_restores_the_random_state():
    import torch

    from epboxe.core.devices import set_seed

    random_state = torch.get_rng_state()
    with set_seed(1, "cpu"):
        expected = torch.rand(3)
    with set_seed(1, "cpu"):
        assert torch.equal(torch.rand(3), expected)
    assert torch.equal(torch.get_rng_state(), random_state)


def test_unknown_device_is_named():
    from epboxe.core.devices import check_device

    with pytest.raises(EpboxeError, match="'abacus' here; try --device cpu"):
        check_device("abacus")


def test_select_top_per_row_prefers_the_lower_column_in_a_tie():
    matrix = build_sparse_rows([{0: 1, 1: 5, 2: 3}, {2: 4}, {2: 1, 1: 1, 0: 1}], 3)
    assert select_top_per_row(matrix, 2).toarray().tolist() == [[0, 5, 3], [0, 0, 4], [1, 1, 0]]


def test_packed_matrix_can_be_widened():
    state = pack_matrix("counts", build_sparse_rows([{1: 5}], 2))
    assert unpack_matrix("counts", state, 3).toarray().tolist() == [[0, 5, 0]]
