"""The ANOVA of cell means with empty cells, by generalized least squares (GLS).

The model has a mean for each group and cell, a slope for each covariate and cell, and one variance for each
error stratum of the repeated-measures ANOVA. These variances only weight the data. Each F ratio takes its
error variance and its ε from the residuals of its own contrasts, so that it needs neither sphericity nor
equal variances. On complete data, the result is that of `compute_term_ratios`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from ...numerics.arrays import BoolArray, FloatArray, IntArray
from ...numerics.threads import limit_blas_threads
from ...support.errors import InputError
from ...support.text_formatting import format_list
from .anova import UNTESTED, SubjectDesign, TermRatio
from .cell_hypotheses import CellEstimates, CellGrid
from .cell_means import MAX_CELLS, list_terms

REWEIGHTING_COUNT = 3
"""The number of REML updates of the stratum variances."""
PRIOR_DF = 2
"""The degrees of freedom with which each update shrinks a variance to the geometric mean of all."""
_MAX_PRECISION_ENTRIES = 30_000_000
_TOLERANCE = 1e-10


@dataclass(frozen=True)
class _WeightedFit:
    """The GLS fit for a given covariance of the cells. Coefficients are ordered by predictor, then cell."""

    precisions: FloatArray
    """Each subject's inverse covariance, with zeros for the empty cells."""
    coefficients: FloatArray
    coefficient_covariance: FloatArray
    weighted_residuals: FloatArray
    """Each subject's residuals times their precision."""
    residual_covariances: FloatArray
    """The covariance of each subject's `weighted_residuals` under the model."""


def _fit_weighted(
    cells: FloatArray, predictors: FloatArray, null_projector: FloatArray, covariance: FloatArray
) -> _WeightedFit:
    subject_count, cell_count = cells.shape
    predictor_count = predictors.shape[1]
    precisions = np.tile(np.linalg.inv(covariance).astype(float), (subject_count, 1, 1))
    for precision, is_empty in zip(precisions, np.isnan(cells), strict=True):
        if is_empty.any():
            rows = precision[is_empty]
            precision -= rows.T @ np.linalg.solve(rows[:, is_empty], rows)
    products = predictors[:, :, None] * predictors[:, None]
    information = np.tensordot(products, precisions, (0, 0)).transpose(0, 2, 1, 3)
    inverse = np.linalg.inv(information.reshape(null_projector.shape) + null_projector) - null_projector
    weighted = np.einsum("icd,id->ic", precisions, np.nan_to_num(cells))
    coefficients = (inverse @ (predictors.T @ weighted).ravel()).reshape(predictor_count, cell_count)
    fitted_covariances = np.tensordot(products, inverse.reshape(information.shape), ((1, 2), (0, 2)))
    return _WeightedFit(
        precisions,
        coefficients,
        inverse,
        weighted - np.einsum("icd,id->ic", precisions, predictors @ coefficients),
        np.asarray(precisions - precisions @ fitted_covariances @ precisions, float),
    )


class IncompleteAnova:
    """The type III tests and cell means of a subjects × cells matrix with NaN for the empty cells.

    Args:
        cells: The subjects' means in the cells of the within-subject factors.
        grid: The between-subject factors, followed by the within-subject factors.
        within: The within-subject factors.
        design: The subjects' groups and covariates.
        equal_variances: Whether the groups share their error variances.
    """

    @limit_blas_threads()
    def __init__(
        self,
        cells: FloatArray,
        grid: CellGrid,
        within: Sequence[str],
        design: SubjectDesign,
        equal_variances: bool,
    ) -> None:
        self._grid = grid
        self._within_grid = CellGrid({name: grid.levels[name] for name in within})
        self._covariate_ranges = design.covariate_ranges
        present_groups, groups = np.unique(design.groups, return_inverse=True)
        self._predictors = np.hstack([np.eye(len(present_groups))[groups], design.covariates])
        self._predictor_factor = np.linalg.qr(self._predictors)[1]
        self._variance_groups: IntArray = np.zeros_like(groups) if equal_variances else groups
        is_used = ~np.isnan(cells).all(axis=0)
        # The full table of coefficients has a row for each group of `grid`, then one for each covariate.
        self._group_count = prod(grid.shape) // cells.shape[1]
        self._table_shape = (self._group_count + len(self._covariate_ranges), cells.shape[1])
        if (
            max(prod(self._table_shape), len(cells) * is_used.sum() ** 2 * MAX_CELLS / _MAX_PRECISION_ENTRIES)
            > MAX_CELLS
        ):
            raise InputError(
                f"{format_list(grid.levels)} have {prod(grid.shape):,} cells, which are too many to test in "
                f"{len(cells):,} subjects when some are empty. Test fewer factors or levels."
            )
        rows = np.append(present_groups, np.arange(self._group_count, self._table_shape[0]))
        self._table_indices = (rows[:, None] * cells.shape[1] + np.flatnonzero(is_used)).ravel()
        self._center = np.nanmean(cells)
        self._scale = float(np.nanstd(cells)) or 1.0
        standardized = (cells[:, is_used] - self._center) / self._scale

        observed_predictors = ~np.isnan(standardized).T[:, :, None] * self._predictors
        null_projectors = np.eye(len(rows)) - np.linalg.pinv(observed_predictors, 1e-9) @ observed_predictors
        null_projector = np.einsum("cjk,cd->jckd", null_projectors, np.eye(is_used.sum()))
        null_projector = null_projector.reshape(len(self._table_indices), -1)
        self._is_estimable: BoolArray = np.zeros(self._table_shape, bool)
        self._is_estimable.flat[self._table_indices] = np.diag(null_projector) < 1e-9
        self._fit = self._fit_strata(standardized, null_projector, self._within_grid.basis[:, is_used])

    def _fit_strata(self, cells: FloatArray, null_projector: FloatArray, basis: FloatArray) -> _WeightedFit:
        """Fit the model, alternating GLS with Harville's (1977) update of each stratum's variance."""
        strata = self._within_grid.contrasted @ 2 ** np.arange(len(self._within_grid.levels))
        variances = np.ones(strata.max() + 1)
        fit = _fit_weighted(cells, self._predictors, null_projector, basis.T @ basis)
        for _ in range(REWEIGHTING_COUNT):
            sums = variances**2 * np.bincount(strata, np.sum((fit.weighted_residuals @ basis.T) ** 2, axis=0))
            expected = np.sum(basis @ fit.residual_covariances.sum(axis=0) * basis, axis=1)
            dfs = variances * np.bincount(strata, expected) + 1e-9
            prior = np.exp(np.average(np.log(sums / dfs + 1e-4), weights=dfs))
            variances = (sums + PRIOR_DF * prior) / (dfs + PRIOR_DF)
            fit = _fit_weighted(cells, self._predictors, null_projector, basis.T * variances[strata] @ basis)
        return fit

    def estimate_cells(self) -> CellEstimates:
        """Return the mean of each cell at the covariates' means."""
        table = np.full(self._table_shape, np.nan)
        table.flat[self._table_indices] = self._center + self._scale * self._fit.coefficients
        return CellEstimates(
            self._grid, np.where(self._is_estimable, table, np.nan)[: self._group_count].ravel()
        )

    @limit_blas_threads()
    def compute_ratios(self) -> dict[tuple[str, ...], TermRatio]:
        """Test each term of the factors, and each covariate crossed with each within-subject term."""
        ratios = {}
        parts: list[tuple[tuple[str, ...], CellGrid, slice, float]]
        parts = [((), self._grid, slice(self._group_count), 1.0)]
        for index, (name, divisor) in enumerate(self._covariate_ranges.items(), self._group_count):
            parts.append(((name,), self._within_grid, slice(index, index + 1), divisor))
        for covariate, grid, rows, divisor in parts:
            for term in list_terms(list(grid.levels))[0 if covariate else 1 :]:
                hypothesis = grid.build_hypothesis(term, self._is_estimable[rows].ravel())
                if not len(hypothesis):
                    ratios[covariate + term] = UNTESTED._replace(df_effect=0)
                    continue
                if len(hypothesis) == 1:
                    hypothesis = grid.scale_contrast(term, hypothesis) * self._scale / divisor
                weights = np.zeros((len(hypothesis), *self._table_shape))
                weights[:, rows] = hypothesis.reshape(len(hypothesis), -1, self._table_shape[1])
                ratios[covariate + term] = self._compute_ratio(
                    weights.reshape(len(weights), -1)[:, self._table_indices]
                )
        return ratios

    def _compute_ratio(self, weights: FloatArray) -> TermRatio:
        """Compute the Wald F of `weights`, rescaled by the groups' residual variance in its contrasts."""
        fit = self._fit
        groups = self._variance_groups
        cholesky = np.linalg.cholesky(weights @ fit.coefficient_covariance @ weights.T)
        whitened = np.linalg.solve(cholesky, weights)
        effects = whitened @ fit.coefficients.ravel()
        loadings = (whitened @ fit.coefficient_covariance).reshape(-1, *fit.coefficients.shape)
        # The effects are the sum over subjects of `influences` times the weighted cell means.
        influences = np.tensordot(self._predictors, loadings, (1, 1))
        _, singular_values, directions = np.linalg.svd(np.vstack([*self._predictor_factor @ loadings]), False)
        contrasts = (singular_values[:, None] * directions)[singular_values > 1e-9 * singular_values[0]]
        scores = fit.weighted_residuals @ contrasts.T
        expected = contrasts @ fit.residual_covariances @ contrasts.T
        unadjusted = contrasts @ fit.precisions @ contrasts.T
        residual_ss = np.bincount(groups, np.sum(scores**2, axis=1))
        expected_ss = np.bincount(groups, np.trace(expected, axis1=1, axis2=2))
        total_ss = np.trace(unadjusted, axis1=1, axis2=2).sum()
        if min(residual_ss.sum(), expected_ss.sum()) < _TOLERANCE * total_ss:
            return UNTESTED
        # Satterthwaite's degrees of freedom of each group's `residual_ss`, if the contrasts are spherical.
        has_df = expected_ss > _TOLERANCE * total_ss
        half_variances = np.bincount(groups, np.sum(expected * unadjusted, axis=(1, 2)))
        residual_ss, expected_ss, half_variances = (
            np.where(has_df, sums, sums.sum()) for sums in (residual_ss, expected_ss, half_variances)
        )
        dimension = _compute_dimension(expected.sum(axis=0))
        group_df = expected_ss**2 / half_variances * min(1, len(weights) / dimension)
        weighted = (residual_ss / expected_ss)[groups, None, None] * influences @ fit.precisions
        shares = np.bincount(groups, np.sum(weighted * influences, axis=(1, 2)))
        if shares.sum() < _TOLERANCE:
            return UNTESTED
        effect_covariance = np.tensordot(weighted, influences, ((0, 2), (0, 2))).astype(float)
        df_effect = round(_compute_dimension(effect_covariance), 9)
        error_ss = (residual_ss / expected_ss * group_df)[has_df].sum()
        unit = cholesky.item() if len(weights) == 1 else np.nan
        return TermRatio(
            statistic=effects @ effects / shares.sum(),
            df_effect=df_effect,
            df=round(shares.sum() ** 2 / np.sum(shares**2 / group_df), 9),
            epsilon=np.clip(_compute_dimension(scores.T @ scores) / dimension, 1 / df_effect, 1),
            partial_eta_squared=effects @ effects / (effects @ effects + error_ss),
            estimate=effects[0] * unit,
            se=np.sqrt(shares.sum()) * unit,
        )


def _compute_dimension(scatter: FloatArray) -> float:
    """Return Box's (1954) effective number of dimensions of the symmetric matrix `scatter`."""
    return float(np.trace(scatter) ** 2 / np.sum(scatter**2))
