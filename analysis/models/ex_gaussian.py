"""The ex-Gaussian distribution: a normal (μ, σ) plus an exponential (τ)."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ...numerics.arrays import BoolArray, FloatArray
from ...numerics.differences import derivatives, inverse_where_curved
from ...numerics.optimizer import minimise
from ...support.errors import InputError
from ..inputs import to_numbers
from ..result import Result
from .deadlines import censor_times, resolve_deadlines

MIN_DISTINCT_VALUES = 10
MIN_SCALE = 0.01
"""The lower bound of σ and τ, in SDs of the data."""


class ExGaussianFit(Result):
    """The normal's mean and SD and the exponential's mean. A fit with `flags` has no standard errors."""

    mu: float
    sigma: float
    tau: float
    standard_errors: dict[str, float]
    log_likelihood: float
    n: int
    n_dropped: int
    n_timeouts: int = 0
    """The number of the `n` trials that had no response by the deadline."""
    converged: bool
    flags: tuple[str, ...]


def _compute_cost(point: FloatArray, values: FloatArray, is_timeout: BoolArray) -> tuple[float, FloatArray]:
    """Return the mean negative log-likelihood of `values` and its gradient at `point` = (μ, σ, τ)."""
    mu, sigma, tau = point
    centered = values - mu
    ratio = sigma / tau
    z = centered / sigma - ratio
    log_cdf = special.log_ndtr(z)
    hazard = np.exp(-(z**2) / 2 - log_cdf) / np.sqrt(2 * np.pi)
    log_likelihoods = log_cdf + ratio**2 / 2 - centered / tau - np.log(tau)
    scores = np.array(
        [
            1 / tau - hazard / sigma,
            ratio / tau - hazard * (centered / sigma**2 + 1 / tau),
            (centered / tau - 1 - ratio**2 + ratio * hazard) / tau,
        ]
    )
    # The probability of no response is that of the normal part, plus τ times the density.
    u = centered[is_timeout] / sigma
    log_tail = np.log(tau) + log_likelihoods[is_timeout]
    log_likelihoods[is_timeout] = log_survival = np.logaddexp(special.log_ndtr(-u), log_tail)
    normal_weight = np.exp(-(u**2) / 2 - log_survival) / (sigma * np.sqrt(2 * np.pi))
    tail_scores = np.exp(log_tail - log_survival) * (scores[:, is_timeout] + [[0], [0], [1 / tau]])
    scores[:, is_timeout] = tail_scores + normal_weight * [np.ones_like(u), u, np.zeros_like(u)]
    return -log_likelihoods.mean(), -scores.mean(axis=1)


def fit_ex_gaussian(rt: ArrayLike, *, deadline: ArrayLike | None = None) -> ExGaussianFit:
    """Fit the ex-Gaussian distribution by maximum likelihood (Heathcote, Popiel and Mewhort 1991).

    Args:
        rt: Response times. Missing values, except timeouts, are dropped.
        deadline: The response deadline in the unit of `rt`, as `deadline_s` for `fit_diffusion`.

    Returns:
        The parameters and their standard errors, in the unit of `rt`.
    """
    all_values = to_numbers(rt, "rt")
    all_values, is_timeout = censor_times(all_values, resolve_deadlines(all_values, deadline))
    is_present = ~np.isnan(all_values)
    values, is_timeout = all_values[is_present], is_timeout[is_present]
    if (distinct_count := len(np.unique(values))) < MIN_DISTINCT_VALUES:
        raise InputError(
            f"An ex-Gaussian fit needs {MIN_DISTINCT_VALUES} distinct values, but rt has {distinct_count}."
        )
    sample_mean = values.mean()
    sample_sd = values.std()
    standardized = (values - sample_mean) / sample_sd
    objective = partial(_compute_cost, values=standardized, is_timeout=is_timeout)
    lower_bounds = [-10, MIN_SCALE, MIN_SCALE]
    starts = [[-tau, np.sqrt(1 - tau**2), tau] for tau in (0.5, 0.9)]
    fits = [
        minimise(objective, start, lower_bounds, 10, tolerance=1e-12, longest_step=0.3) for start in starts
    ]
    best = min(fits, key=lambda fit: fit.cost)
    flags = []
    if best.point[1] <= MIN_SCALE:
        flags.append("sigma is at or near its lower bound.")
    # Where the data are not skewed to the right, the likelihood flattens out as τ vanishes.
    if best.point[2] <= MIN_SCALE or (np.mean(standardized**3) <= 0 and not is_timeout.any()):
        flags.append("tau is at or near its lower bound.")
    if not best.converged:
        flags.append("The fit did not converge.")
    hessian = len(values) * derivatives(lambda point: objective(point)[1], best.point)
    standard_errors = (
        np.full(3, np.nan) if flags else sample_sd * np.sqrt(np.diag(inverse_where_curved(hessian)))
    )
    mu, sigma, tau = (sample_sd * best.point).tolist()
    return ExGaussianFit(
        mu=float(sample_mean + mu),
        sigma=sigma,
        tau=tau,
        standard_errors=dict(zip(("mu", "sigma", "tau"), standard_errors.tolist(), strict=True)),
        log_likelihood=float(-len(values) * best.cost - (~is_timeout).sum() * np.log(sample_sd)),
        n=len(values),
        n_dropped=len(all_values) - len(values),
        n_timeouts=int(is_timeout.sum()),
        converged=best.converged,
        flags=tuple(flags),
    )
