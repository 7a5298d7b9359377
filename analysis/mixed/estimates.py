"""The base class for the estimates of every family of mixed model.

The optimization is over θ, the entries of the random effects' Cholesky factors, with no bounds, so that a
variance of zero is an ordinary smooth minimum. All columns are whitened first, which makes the fit
independent of their units.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import linalg

from ...numerics.arrays import FloatArray, IntArray
from ...numerics.optimizer import Minimum, Objective, minimise
from ...support.errors import InputError
from .design import RandomBlock, compute_whitening_matrix, find_independent_columns
from .random_effects import Grouping, RandomEffects

SINGULARITY_TOLERANCE = 1e-3
"""A random effect's SD, relative to the residual SD or in logits, below which it counts as zero."""
_INITIAL_SD = 0.4
_TOLERANCE = 1e-10


class MixedEstimates(ABC):
    """The maximum-likelihood estimates. `beta` and `covariance` cover the columns in `estimable_mask`."""

    beta: FloatArray
    theta: FloatArray
    log_likelihood: float
    converged: bool
    sigma = 1.0
    """The residual SD at the mean weight, which is the unit of θ."""
    separated = False
    """Whether the data are separated, so that some effect is infinite."""
    _max_step = np.inf

    def __init__(self, fixed: FloatArray, blocks: Sequence[RandomBlock], rows: IntArray) -> None:
        self.blocks = blocks
        self._rows = rows
        self.estimable_mask = find_independent_columns(fixed)
        if not self.estimable_mask.any():
            raise InputError("The model's fixed effects are zero in every row.")
        self._whitener = compute_whitening_matrix(fixed[:, self.estimable_mask])
        self._fixed = fixed[rows][:, self.estimable_mask] @ self._whitener
        self._whiteners = [compute_whitening_matrix(block.columns.matrix) for block in blocks]
        by_grouping: dict[bytes, list[int]] = {}
        for block_index, block in enumerate(blocks):
            by_grouping.setdefault(block.index.tobytes(), []).append(block_index)
        self.grouping_blocks = list(by_grouping.values())
        """The indices of the blocks of each grouping."""
        groupings = []
        self._free_masks = []
        for block_indices in self.grouping_blocks:
            values = [
                blocks[block_index].columns.matrix[rows] @ self._whiteners[block_index]
                for block_index in block_indices
            ]
            groupings.append(Grouping(blocks[block_indices[0]].index[rows], np.hstack(values)))
            self._free_masks.append(
                linalg.block_diag(*(np.tri(blocks[block_index].width) for block_index in block_indices)) > 0
            )
        self._effects = RandomEffects(groupings, len(rows))
        self._start = self._pack_factors(
            [_INITIAL_SD * np.eye(len(free_mask)) for free_mask in self._free_masks]
        )

    def _unpack_factors(self, theta: FloatArray) -> list[FloatArray]:
        """Unpack `theta` into each grouping's factor of Λ."""
        factors = []
        for free_mask in self._free_masks:
            factor = np.zeros(free_mask.shape)
            count = np.count_nonzero(free_mask)
            factor[free_mask] = theta[:count]
            theta = theta[count:]
            factors.append(factor)
        return factors

    def _pack_factors(self, factors: Sequence[FloatArray]) -> FloatArray:
        """Pack `factors` into a vector like θ. This is the inverse of `_unpack_factors`."""
        return np.concatenate(
            [[], *(factor[free_mask] for factor, free_mask in zip(factors, self._free_masks, strict=True))]
        )

    def _guess_hessian_diagonal(self, information: float) -> FloatArray:
        """Approximate the deviance's second derivative in each θ, assuming equal information per group."""
        diagonals = []
        for grouping, free_mask in zip(self._effects.groupings, self._free_masks, strict=True):
            variance = _INITIAL_SD**2 + grouping.n_groups / information
            diagonals.append(np.full(free_mask.shape, 2 * grouping.n_groups * _INITIAL_SD**2 / variance**2))
        return self._pack_factors(diagonals)

    def _minimize_deviance(
        self, deviance: Objective, start: FloatArray, initial_hessian: FloatArray, row_count: int
    ) -> Minimum:
        """Minimize `deviance` with a tolerance that grows with `row_count`, as its rounding error does."""
        tolerance = _TOLERANCE * max(1, row_count / 1000)
        return minimise(
            deviance, start, curvature=initial_hessian, tolerance=tolerance, longest_step=self._max_step
        )

    @cached_property
    def _block_factors(self) -> list[FloatArray]:
        factors_by_block = {}
        for block_indices, factor in zip(self.grouping_blocks, self._unpack_factors(self.theta), strict=True):
            for block_index in block_indices:
                width = self.blocks[block_index].width
                factors_by_block[block_index] = factor[:width, :width]
                factor = factor[width:, width:]
        return [factors_by_block[block_index] for block_index in range(len(self.blocks))]

    @cached_property
    def ranks(self) -> list[int]:
        """The rank of each block's covariance matrix."""
        return [int(np.linalg.matrix_rank(factor, SINGULARITY_TOLERANCE)) for factor in self._block_factors]

    @property
    def singular(self) -> bool:
        """Whether some combination of random effects has no variance."""
        return self.ranks != [block.width for block in self.blocks]

    @property
    def random_covariances(self) -> list[FloatArray]:
        """Each block's covariance matrix, in the units of the data."""
        covariances = []
        for whitening_matrix, factor, rank in zip(
            self._whiteners, self._block_factors, self.ranks, strict=True
        ):
            scaled_factor = self.sigma * whitening_matrix @ factor if rank else np.zeros_like(factor)
            covariances.append(scaled_factor @ scaled_factor.T)
        return covariances

    def _find_absorbed_directions(self, index: IntArray, values: FloatArray) -> FloatArray:
        """Return the directions of whitened β in the span of the random effects with `index` and `values`."""
        products = np.zeros((index.max() + 1, values.shape[1], values.shape[1] + self._fixed.shape[1]))
        for column_index, column in enumerate(values.T):
            for other_index, other_column in enumerate(np.hstack([values, self._fixed]).T):
                products[:, column_index, other_index] = np.bincount(index, column * other_column)
        random_products, cross_products = np.split(products, [values.shape[1]], axis=2)
        explained = np.tensordot(
            cross_products, np.linalg.pinv(random_products, 1e-10, True) @ cross_products, ((0, 1), (0, 1))
        )
        eigenvalues, directions = np.linalg.eigh(self._fixed.T @ self._fixed - explained)
        return directions[:, eigenvalues < 1e-9 * len(index)]

    def compute_between_df(self, index: IntArray) -> int:
        """Return the number of groups in `index` minus the number of between-group fixed effects."""
        between = self._find_absorbed_directions(index[self._rows], np.ones((len(self._rows), 1)))
        return int(index.max()) + 1 - between.shape[1]

    @cached_property
    def group_dfs(self) -> list[int]:
        """The result of `compute_between_df` for each grouping."""
        return [
            self.compute_between_df(self.blocks[block_indices[0]].index)
            for block_indices in self.grouping_blocks
        ]

    @property
    @abstractmethod
    def n_parameters(self) -> int:
        """The total number of fitted parameters."""

    @property
    @abstractmethod
    def covariance(self) -> FloatArray:
        """The covariance matrix of `beta`."""

    @abstractmethod
    def compute_df(self, contrasts: FloatArray) -> FloatArray:
        """Return the degrees of freedom for each row of `contrasts`, which are weights on `beta`."""
