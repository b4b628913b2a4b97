"""Row-wise operations on CSR matrices that SciPy lacks, and their conversion to plain arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from epboxe.core.storage import Array

Sparse = Any  # a `scipy.sparse.csr_array`; SciPy ships no type information

_MIN_DIVISOR = 1e-9


def build_sparse_rows(rows: Sequence[Mapping[int, float]], column_count: int) -> Sparse:
    """Build a float32 matrix of shape (len(`rows`), `column_count`); each row maps column indices to values."""
    values = np.array([value for row in rows for value in row.values()], np.float32)
    column_indices = np.array([column_index for row in rows for column_index in row], np.int32)
    row_offsets = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return csr_array((values, column_indices, row_offsets), (len(rows), column_count))


def get_entry_rows(matrix: Sparse) -> Array:
    """Return the row index of each entry of `matrix.data`, shape (stored entries,)."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def scale_rows(matrix: Sparse, divisors: Array) -> Sparse:
    """Return `matrix` in float32, with each row divided by its element of the non-negative `divisors`."""
    values = matrix.data / np.repeat(np.maximum(divisors, _MIN_DIVISOR), np.diff(matrix.indptr))
    return csr_array((values.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape)


def normalize_rows(matrix: Sparse) -> Sparse:
    """Return `matrix` with each non-empty row scaled to unit L2 norm."""
    squared_norms = np.bincount(get_entry_rows(matrix), matrix.data**2, matrix.shape[0])
    return scale_rows(matrix, np.sqrt(squared_norms))


def compute_row_max(matrix: Sparse) -> Array:
    """Return the largest stored entry of each row of `matrix`, or 0 for an empty row; shape (rows,)."""
    maxima = np.zeros(matrix.shape[0], np.float32)
    has_entries = np.diff(matrix.indptr) > 0
    maxima[has_entries] = np.maximum.reduceat(matrix.data, matrix.indptr[:-1][has_entries])
    return maxima


def find_top_entries(matrix: Sparse, top_k: int) -> tuple[Array, Array]:
    """Return the row indices, and the indices in `matrix.data`, of the `top_k` largest entries of each row.

    Of equal entries, the one with the lower column index is selected.
    """
    row_indices = get_entry_rows(matrix)
    if len(row_indices) <= top_k:
        return row_indices, np.arange(len(row_indices))
    order = np.lexsort((matrix.indices, -matrix.data, row_indices))
    ranks_in_row = np.arange(len(order)) - matrix.indptr[row_indices]
    entry_indices = order[ranks_in_row < top_k]
    return row_indices[entry_indices], entry_indices


def select_top_per_row(matrix: Sparse, top_k: int) -> Sparse:
    """Return `matrix` with only the `top_k` largest entries of each row, and with sorted column indices."""
    row_indices, entry_indices = find_top_entries(matrix, top_k)
    entry_indices = entry_indices[np.lexsort((matrix.indices[entry_indices], row_indices))]
    row_offsets = np.searchsorted(row_indices, np.arange(matrix.shape[0] + 1)).astype(matrix.indptr.dtype)
    return csr_array((matrix.data[entry_indices], matrix.indices[entry_indices], row_offsets), matrix.shape)


def propagate_rows(weights: Sparse, matrix: Sparse, top_k: int) -> Sparse:
    """Average the rows of the square `matrix` by each row of `weights`, and keep the `top_k` largest entries of each.

    `weights` and the result have shape (rows, n), and `matrix` has shape (n, n).
    """
    if not weights.nnz:
        return weights
    return select_top_per_row(scale_rows(weights, weights.sum(axis=1)) @ matrix, top_k)


def select_top_from_dense(scores: Array, column_indices: Array, top_k: int, column_count: int) -> Sparse:
    """Return the `top_k` largest positive entries of each row of `scores`, in a matrix of shape (rows, `column_count`).

    `scores` has shape (rows, n), and `column_indices`, of shape (n,), gives the output column of each of its columns.
    """
    row_count = len(scores)
    top_k = min(top_k, scores.shape[1])
    top_indices = np.argpartition(-scores, top_k - 1)[:, :top_k] if top_k else np.zeros((row_count, 0), int)
    values = np.maximum(np.take_along_axis(scores, top_indices, 1), 0).ravel()
    row_offsets = np.arange(row_count + 1) * top_k
    matrix = csr_array((values, column_indices[top_indices].ravel(), row_offsets), (row_count, column_count))
    matrix.eliminate_zeros()
    return matrix


_CSR_ATTRIBUTES = ("data", "indices", "indptr", "shape")


def pack_matrix(name: str, matrix: Sparse | Array) -> dict[str, Array]:
    """Convert a dense or sparse `matrix` to arrays for `save_state`, under keys that start with `name`."""
    if isinstance(matrix, np.ndarray):
        return {name: matrix}
    return {f"{name}.{attribute}": np.asarray(getattr(matrix, attribute)) for attribute in _CSR_ATTRIBUTES}


def unpack_matrix(name: str, state: Mapping[str, Any], column_count: int | None = None) -> Any:
    """Rebuild the matrix that `pack_matrix` stored in `state` as `name`; `column_count` widens a sparse one."""
    if name in state:
        return state[name]
    values, column_indices, row_offsets, shape = (
        np.array(state[f"{name}.{attribute}"]) for attribute in _CSR_ATTRIBUTES
    )
    return csr_array((values, column_indices, row_offsets), (shape[0], column_count or shape[1]))
