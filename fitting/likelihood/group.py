"""Group-level estimates from each subject's maximum, with their covariance and between-subject variance."""

from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy import optimize

from ...numerics import BoolArray, FloatArray, IntArray, second_derivatives
from ..diagnostics import clip_correction, is_unidentified
from .maximum import LikelihoodMaximum

_HESSIAN_STEP = 0.003
_RIDGE = 0.01
_MIN_JACKKNIFE_UNITS = 5
_OUTLIER_VARIANCE_RATIO = 10
_MAX_SHRINKAGE = 0.99
_MAX_UNBIASED_VARIANCE = 0.1


@dataclass(frozen=True)
class GroupEstimate:
    """A group-level estimate. All values are on the parameters' scales.

    Attributes:
        typical: The bias-corrected mean of the units' points, weighted as in a random-effects meta-analysis.
        covariance: The covariance of `typical`.
        df: The degrees of freedom. They are finite if `covariance` comes from a leave-one-unit-out
            jackknife, and so generalizes to new units.
        unit_covariance: The covariance of each unit's unshared estimates, units × parameters × parameters.
        is_biased: A mask of the parameters that have no interval. They are on a log scale and have no prior,
            and the units' estimates are so imprecise that their skew biases `typical` beyond its SE.
    """

    typical: FloatArray
    covariance: FloatArray
    df: float
    unit_covariance: FloatArray
    is_biased: BoolArray


def estimate_between_variance(estimates: FloatArray, variances: FloatArray) -> float:
    """Estimate the between-unit variance by the method of Paule and Mandel (1982).

    It is the variance at which the weighted sum of squares of `estimates` equals its expected value.
    """

    def compute_excess(between: float) -> float:
        weights = 1 / (variances + between)
        q_statistic = weights @ (estimates - np.average(estimates, weights=weights)) ** 2
        return float(q_statistic) - (len(estimates) - 1)

    if len(estimates) < 2 or not variances.any() or compute_excess(0) <= 0:
        return 0.0
    return cast(float, optimize.brentq(compute_excess, 0, estimates.var(ddof=1)))


def estimate_group(maximum: LikelihoodMaximum) -> GroupEstimate:
    """Estimate the group's typical point and its covariance from `maximum`.

    The covariance comes from a one-step jackknife over units, or from the Hessian if there are too few units.
    Each unit's unshared parameters have a bias of order 1 / trials, which does not shrink with more units
    (Neyman and Scott 1948). It is estimated from the fits without each fold and subtracted (Hahn and Newey
    2004).
    """
    point = maximum.point
    shared = maximum.candidate.shared
    unshared = ~shared
    unit_count, parameter_count = point.shape
    gradient, hessian = second_derivatives(maximum.candidate.compute_objective, point, _HESSIAN_STEP)
    information = _RIDGE * np.eye(parameter_count) - hessian.T

    block = np.ix_(np.ones(unit_count, bool), unshared, unshared)
    unit_covariance = np.zeros_like(information)
    # May be indefinite at a bound.
    unit_covariance[block] = np.linalg.inv(_make_positive_definite(information[block]))
    cross_information = information[:, unshared][:, :, shared]
    # Minus the derivative of unshared by shared parameters.
    sensitivity = unit_covariance[block] @ cross_information
    shared_information = information[:, shared][:, :, shared] - cross_information.mT @ sensitivity
    total_information = shared_information.sum(axis=0)

    unit_variance = np.diagonal(unit_covariance, axis1=1, axis2=2)
    between = np.array(
        [
            estimate_between_variance(point[:, index], unit_variance[:, index])
            for index in range(parameter_count)
        ]
    )
    weights = np.ones_like(point)
    trial_counts = np.bincount(maximum.candidate.likelihood.data.unit)[:, None]
    weights[:, unshared] = (
        1 / (_compute_weighting_variance(unit_variance, trial_counts) + between)[:, unshared]
    )
    weights /= weights.sum(axis=0)
    typical = (weights * point).sum(axis=0)

    jacobian = np.zeros((parameter_count, shared.sum()))  # derivative of `typical` by the shared parameters
    jacobian[shared] = np.eye(shared.sum())
    jacobian[unshared] = -(weights[:, unshared, None] * sensitivity).sum(axis=0)
    hessian_covariance = jacobian @ np.linalg.inv(_make_positive_definite(total_information)) @ jacobian.T
    if unit_count < _MIN_JACKKNIFE_UNITS:
        covariance = hessian_covariance + np.einsum("ui,uij,uj->ij", weights, unit_covariance, weights)
        covariance += np.diag(between * (weights**2).sum(axis=0))
        covariance += _compute_shrinkage_covariance(maximum, typical, covariance, unit_variance)
        return GroupEstimate(typical, covariance, np.inf, unit_covariance, np.zeros_like(shared))

    shared_steps = np.linalg.solve(
        _make_positive_definite(total_information - shared_information), gradient.T[:, shared, None]
    )[..., 0]
    jackknife_points = (typical - weights * point) / (1 - weights) - shared_steps @ jacobian.T
    covariance = np.atleast_2d(np.cov(jackknife_points.T, bias=True)) * (unit_count - 1)
    covariance += _get_positive_part(hessian_covariance - covariance, shared)
    # Unidentified estimates stay near their starting value, so their variance understates their error.
    unidentified = np.flatnonzero(is_unidentified(np.median(unit_variance, axis=0)))
    within_variance = (weights**2 * unit_variance).sum(axis=0)
    covariance[unidentified, unidentified] = np.maximum(
        covariance[unidentified, unidentified], within_variance[unidentified]
    )
    covariance += _compute_shrinkage_covariance(maximum, typical, covariance, unit_variance)
    fold_estimates = (weights * maximum.fold_points).sum(axis=1)
    bias = (len(fold_estimates) - 1) * (fold_estimates.mean(axis=0) - typical)
    corrected = typical - clip_correction(bias)
    is_log = np.array([parameter.scale == "log" for parameter in maximum.candidate.likelihood.parameters])
    is_biased = is_log & (np.minimum(unit_variance, 1).mean(axis=0) > _MAX_UNBIASED_VARIANCE)
    is_biased[list(maximum.candidate.penalty_priors)] = False
    return GroupEstimate(
        np.clip(corrected, *maximum.candidate.bounds), covariance, unit_count - 1, unit_covariance, is_biased
    )


def _compute_shrinkage_covariance(
    maximum: LikelihoodMaximum, typical: FloatArray, covariance: FloatArray, unit_variance: FloatArray
) -> FloatArray:
    """Return the squared error that the priors of unshared parameters add to `covariance`.

    A prior moves each unit's estimate towards its center by the fraction s of the precision that it supplies,
    so this error does not average out over units. It is s times the true distance from the center. That
    distance is estimated from `typical`, but is at most as uncertain as under the prior.
    """
    variances = np.zeros(len(typical))
    for index, prior in maximum.candidate.penalty_priors.items():
        if prior.spread is not None:
            shrinkage = min(unit_variance[:, index].mean() / (prior.sd**2 + prior.spread**2), _MAX_SHRINKAGE)
            variance = covariance[index, index]
            total = (variance + (shrinkage * (typical[index] - prior.centre)) ** 2) / (1 - shrinkage) ** 2
            variances[index] = min(total - variance, (shrinkage * prior.sd) ** 2)
    return np.diag(variances)


def _compute_weighting_variance(variance: FloatArray, trial_counts: IntArray) -> FloatArray:
    """Return the median-based variance for each unit's trial count, unless its own is much larger.

    A unit's own variance is correlated with its estimation error, so weighting by it would bias the mean.
    """
    return np.maximum(
        np.median(variance * trial_counts, axis=0) / trial_counts, variance / _OUTLIER_VARIANCE_RATIO
    )


def _get_positive_part(difference: FloatArray, shared: BoolArray) -> FloatArray:
    """Return the positive semidefinite part of `difference` over the `shared` parameters.

    This is the amount by which the jackknife covariance falls below the covariance from trial noise alone.
    """
    part = np.zeros_like(difference)
    eigenvalues, eigenvectors = np.linalg.eigh(difference[np.ix_(shared, shared)])
    part[np.ix_(shared, shared)] = (eigenvectors * np.maximum(eigenvalues, 0)) @ eigenvectors.T
    return part


def _make_positive_definite(matrices: FloatArray) -> FloatArray:
    eigenvalues, eigenvectors = np.linalg.eigh(matrices)
    return (eigenvectors * np.maximum(np.abs(eigenvalues), _RIDGE)[..., None, :]) @ eigenvectors.mT
