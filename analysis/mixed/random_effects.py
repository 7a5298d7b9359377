"""The linear algebra of random effects b = Λu, in the notation of Bates et al. (2015).

Every family needs the determinant of H = I + ΛᵀZᵀWZΛ, solutions of it, and its inverse where ZᵀZ is not
zero. One grouping, with those nested in it, gives H a small block for each cluster, such as a subject.
These *local* effects are eliminated cluster by cluster, which leaves one dense system for the *shared*
effects that cross them. The work therefore grows only in proportion to the largest grouping.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from ...numerics.arrays import FloatArray, IntArray
from ...support.errors import InputError
from .frame import factorize_rows, find_first_rows

MAX_SHARED_EFFECTS = 4000
MAX_ENTRIES = 30_000_000
_SPARSE_DENSITY_THRESHOLD = 0.05


@dataclass(frozen=True)
class Grouping:
    """All random effects of one grouping factor: each row's group, and its values of Z."""

    index: IntArray
    values: FloatArray

    @cached_property
    def n_groups(self) -> int:
        """The number of levels of the grouping factor."""
        return int(self.index.max()) + 1

    @property
    def width(self) -> int:
        """The number of random effects per group."""
        return self.values.shape[1]


@dataclass(frozen=True)
class _GroupPairs:
    """The pairs of groups that share rows, of two groupings or of one with itself."""

    first: int
    second: int
    pair_index: IntArray
    summation_matrix: sparse.csc_array
    """The matrix that sums the rows of each pair, weighted by each column of the first grouping's Z."""
    entries: IntArray
    """The storage indices of the pairs' blocks of H, with shape pairs × first width × second width."""
    transposed_entries: IntArray


def _find_nested_groupings(
    groupings: Sequence[Grouping], clusters: Grouping
) -> dict[int, tuple[IntArray, IntArray]]:
    """Map each grouping nested in `clusters` to each group's cluster and its rank within that cluster."""
    nested = {}
    for grouping_index, grouping in enumerate(groupings):
        cluster = np.zeros(grouping.n_groups, np.int64)
        cluster[grouping.index] = clusters.index
        if np.array_equal(cluster[grouping.index], clusters.index):
            order = np.argsort(cluster, kind="stable")
            rank = np.empty_like(cluster)
            rank[order] = np.arange(len(order)) - np.searchsorted(cluster[order], cluster[order])
            nested[grouping_index] = cluster, rank
    return nested


def _arrange_effects(
    groupings: Sequence[Grouping], clusters: Grouping
) -> tuple[int, int, int, list[IntArray]]:
    """Return the counts of clusters, local effects per cluster and shared effects, and the indices in u.

    The indices are those of each group's effects. Smaller clusters are padded with effects that no row has,
    which do not affect the result.
    """
    nested = _find_nested_groupings(groupings, clusters)
    local = sum(
        (int(rank.max()) + 1) * groupings[grouping_index].width
        for grouping_index, (_, rank) in nested.items()
    )
    effect_indices = []
    next_local = 0
    shared = 0
    for grouping_index, grouping in enumerate(groupings):
        if grouping_index in nested:
            cluster, rank = nested[grouping_index]
            starts = cluster * local + next_local + rank * grouping.width
            next_local += (rank.max() + 1) * grouping.width
        else:
            starts = clusters.n_groups * local + shared + np.arange(grouping.n_groups) * grouping.width
            shared += grouping.n_groups * grouping.width
        effect_indices.append(starts[:, None] + np.arange(grouping.width))
    return clusters.n_groups, local, shared, effect_indices


def _estimate_cost(arrangement: tuple[int, int, int, list[IntArray]]) -> int:
    clusters, local, shared, _ = arrangement
    return clusters * local * (local + shared) ** 2 + shared**3


def _build_sparse_rows(values: FloatArray, starts: IntArray, n_columns: int) -> sparse.csr_array:
    """Build a sparse matrix whose rows hold `values` in consecutive columns, beginning at `starts`."""
    n_rows, width = values.shape
    entries = values.ravel(), (starts[:, None] + np.arange(width)).ravel(), np.arange(n_rows + 1) * width
    return sparse.csr_array(entries, shape=(n_rows, n_columns))


class RandomEffects:
    """Z, arranged for elimination. Λ is given as `factors`: one lower triangle for each grouping."""

    def __init__(self, groupings: Sequence[Grouping], n_rows: int) -> None:
        self.groupings = groupings
        arrangements = [_arrange_effects(groupings, clusters) for clusters in groupings]
        self.n_clusters, self.n_local, self.n_shared, self.effect_indices = min(
            arrangements, key=_estimate_cost, default=(0, 0, 0, [])
        )
        self.first_shared = self.n_clusters * self.n_local
        self.size = self.first_shared + self.n_shared
        self.n_entries = self.first_shared * (self.n_local + self.n_shared) + self.n_shared**2
        if self.n_shared > MAX_SHARED_EFFECTS or self.n_entries > MAX_ENTRIES:
            raise InputError(
                f"The model crosses {self.first_shared:,} random effects with {self.n_shared:,}. The second "
                f"number may be at most {MAX_SHARED_EFFECTS:,}, and their product at most about "
                f"{MAX_ENTRIES:,}."
            )
        self.matrix = sparse.csr_array((n_rows, self.size))
        for grouping, effect_indices in zip(groupings, self.effect_indices, strict=True):
            self.matrix += _build_sparse_rows(grouping.values, effect_indices[grouping.index, 0], self.size)
        self.transposed = self.matrix.T.tocsr()
        self.group_pairs = [
            self._build_group_pairs(first, second)
            for first in range(len(groupings))
            for second in range(first + 1)
        ]
        nonzero_count = sum(pairs.entries.size for pairs in self.group_pairs)
        self.is_sparse = nonzero_count < _SPARSE_DENSITY_THRESHOLD * self.first_shared * self.n_shared

    def _compute_storage_indices(self, rows: IntArray, columns: IntArray) -> IntArray:
        """Return the storage index of H[row, column] in the local, local × shared or shared × shared part."""
        first = self.first_shared
        start = first * self.n_local
        local = rows * self.n_local + columns % self.n_local
        shared = start + rows * self.n_shared + columns - first
        transposed = start + columns * self.n_shared + rows - first
        return np.where(columns >= first, shared, np.where(rows >= first, transposed, local))

    def _build_group_pairs(self, first: int, second: int) -> _GroupPairs:
        indices = [self.groupings[first].index, self.groupings[second].index]
        pair = factorize_rows(indices, len(indices[0]))
        representative_rows = find_first_rows(pair)
        rows = self.effect_indices[first][indices[0][representative_rows], :, None]
        columns = self.effect_indices[second][indices[1][representative_rows], None, :]
        summation_matrix = _build_sparse_rows(self.groupings[first].values, pair * rows.shape[1], rows.size).T
        return _GroupPairs(
            first,
            second,
            pair,
            summation_matrix,
            self._compute_storage_indices(rows, columns),
            self._compute_storage_indices(columns, rows),
        )

    def compute_cross_products(self, weights: FloatArray) -> list[FloatArray]:
        """Return the blocks of ZᵀWZ for each of `group_pairs`."""
        products = []
        for pairs in self.group_pairs:
            weighted = weights[:, None] * self.groupings[pairs.second].values
            products.append((pairs.summation_matrix @ weighted).reshape(pairs.entries.shape))
        return products

    def apply_factors(self, factors: Sequence[FloatArray], effects: FloatArray) -> FloatArray:
        """Multiply Λ by `effects`, which is a vector or a matrix of column vectors."""
        result = np.zeros_like(effects)
        for factor, effect_indices in zip(factors, self.effect_indices, strict=True):
            grouping_effects = effects[effect_indices.T]
            result[effect_indices.T] = (factor @ grouping_effects.reshape(len(factor), -1)).reshape(
                grouping_effects.shape
            )
        return result

    def compute_factor_gradients(self, left: FloatArray, right: FloatArray) -> list[FloatArray]:
        """Return the derivative of tr(leftᵀ Λ right) with respect to each factor."""
        return [
            left[effect_indices.T].reshape(effect_indices.shape[1], -1)
            @ right[effect_indices.T].reshape(effect_indices.shape[1], -1).T
            for effect_indices in self.effect_indices
        ]


def _multiply_blocks(left: FloatArray, blocks: FloatArray, right: FloatArray) -> FloatArray:
    """Return `left @ block @ right` for each block, as two large products, which is much faster."""
    transposed = (blocks.reshape(-1, len(right)) @ right).reshape(blocks.shape).mT
    return (transposed.reshape(-1, len(left)) @ left.T).reshape(transposed.shape).mT


class PenalizedSystem:
    """The factorization of H = I + ΛᵀZᵀWZΛ."""

    def __init__(
        self, effects: RandomEffects, products: Sequence[FloatArray], factors: Sequence[FloatArray]
    ) -> None:
        self._effects = effects
        self._products = products
        self._factors = factors
        storage = np.zeros(effects.n_entries)
        for pairs, product in zip(effects.group_pairs, products, strict=True):
            blocks = _multiply_blocks(factors[pairs.first].T, product, factors[pairs.second])
            storage[pairs.entries] = blocks
            if pairs.first != pairs.second:
                storage[pairs.transposed_entries] = blocks
        local, self._cross_block, shared = self._split_storage(storage)
        local += np.eye(effects.n_local)
        self._local_inverse = np.linalg.inv(local)
        self.log_determinant = float(np.linalg.slogdet(local)[1].sum())
        if effects.n_shared:
            flat_shape = (effects.first_shared, effects.n_shared)
            eliminated = (self._local_inverse @ self._cross_block).reshape(flat_shape)
            self._eliminated = sparse.csr_array(eliminated) if effects.is_sparse else eliminated
            shared += np.eye(effects.n_shared) - self._eliminated.T @ self._cross_block.reshape(flat_shape)
            self._cholesky = linalg.cho_factor(shared, lower=True, check_finite=False)
            self.log_determinant += 2 * float(np.log(np.diag(self._cholesky[0])).sum())

    def _split_storage(self, storage: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        effects = self._effects
        split_indices = effects.first_shared * effects.n_local, effects.n_entries - effects.n_shared**2
        return (
            storage[: split_indices[0]].reshape(effects.n_clusters, effects.n_local, effects.n_local),
            storage[split_indices[0] : split_indices[1]].reshape(
                effects.n_clusters, effects.n_local, effects.n_shared
            ),
            storage[split_indices[1] :].reshape(effects.n_shared, effects.n_shared),
        )

    def solve(self, right: FloatArray) -> FloatArray:
        """Return H⁻¹ times the vector or matrix `right`."""
        effects = self._effects
        local = right[: effects.first_shared]
        by_cluster = local.reshape(effects.n_clusters, effects.n_local, *right.shape[1:] or [1])
        solved = (self._local_inverse @ by_cluster).reshape(local.shape)
        if not effects.n_shared:
            return solved
        reduced = right[effects.first_shared :] - self._eliminated.T @ local
        shared = linalg.cho_solve(self._cholesky, reduced, check_finite=False)
        return np.concatenate([solved - self._eliminated @ shared, shared])

    @cached_property
    def _inverse(self) -> list[FloatArray]:
        """The blocks of H⁻¹ for each of `group_pairs`."""
        storage = np.empty(self._effects.n_entries)
        local, cross_block, shared = self._split_storage(storage)
        local[:] = self._local_inverse
        if self._effects.n_shared:
            lower = np.tril(linalg.lapack.dpotri(self._cholesky[0], lower=True)[0])  # pyright: ignore
            shared[:] = lower + np.tril(lower, -1).T
            cross_block[:] = (self._eliminated @ -shared).reshape(cross_block.shape)
            local -= cross_block @ self._cross_block.mT @ self._local_inverse
        return [storage[pairs.entries] for pairs in self._effects.group_pairs]

    def compute_log_determinant_gradients(self) -> list[FloatArray]:
        """Return the gradient of log |H| in each factor, at fixed W: the diagonal blocks of 2 ZᵀWZΛH⁻¹."""
        gradients = [np.zeros_like(factor) for factor in self._factors]
        for pairs, product, inverse in zip(
            self._effects.group_pairs, self._products, self._inverse, strict=True
        ):
            joint = 2 * product.reshape(len(product), -1).T @ inverse.reshape(len(product), -1)
            joint = joint.reshape(product.shape[1:] * 2)
            gradients[pairs.first] += np.einsum("abcd,bd->ac", joint, self._factors[pairs.second])
            if pairs.first != pairs.second:
                gradients[pairs.second] += np.einsum("abcd,ac->bd", joint, self._factors[pairs.first])
        return gradients

    def compute_leverages(self) -> FloatArray:
        """Return the derivative of log |H| with respect to each row's weight: the diagonal of ZΛH⁻¹ΛᵀZᵀ."""
        total = np.zeros(self._effects.matrix.shape[0])  # pyright: ignore
        for pairs, inverse in zip(self._effects.group_pairs, self._inverse, strict=True):
            blocks = _multiply_blocks(self._factors[pairs.first], inverse, self._factors[pairs.second].T)
            first = self._effects.groupings[pairs.first].values
            second = self._effects.groupings[pairs.second].values
            part = np.einsum("na,nab,nb->n", first, blocks[pairs.pair_index], second)
            total += part if pairs.first == pairs.second else 2 * part
        return total
