"""The diffusion model's likelihood of any outcome, with contaminants and timeouts, for every kind of fit."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import FloatArray, IntArray
from .contaminants import UNCODED, UNDECIDED, UPPER, Contaminants
from .differences import forward_derivatives
from .wiener_densities import compute_log_densities
from .wiener_distribution import compute_cdf

BOUNDARY_MARGIN = 0.005
"""The minimum distance between the starting-point range and a boundary, as a fraction of a."""
QUADRATURE_ORDER = 5
"""The order of the quadrature over sw and st0 in a fit."""
_W, _SW = 3, 5
_MIN_SURVIVAL = 1e-12


def compute_max_sw(w: FloatArray) -> FloatArray:
    """Return the largest sw that keeps the starting points around `w` away from both boundaries."""
    return 1 - 2 * BOUNDARY_MARGIN - np.abs(2 * w - 1)


def _compute_survival(time: FloatArray, rows: FloatArray, order: int) -> FloatArray:
    """Return the probability of no response by `time`, for each row of parameters."""
    upper = np.arange(2 * len(time)) < len(time)
    cdf = compute_cdf(np.tile(time, 2), upper, np.tile(rows, (2, 1)), order)
    return np.maximum(1 - cdf.reshape(2, -1).sum(axis=0), _MIN_SURVIVAL)


def _compute_response_terms(
    time: FloatArray, outcome: IntArray, rows: FloatArray, order: int
) -> tuple[FloatArray, FloatArray]:
    """Return `compute_log_densities`, with the density of an uncoded response summed over both boundaries."""
    values, scores = compute_log_densities(time, outcome == UPPER, rows, order)
    if len(uncoded := ((outcome == UNCODED) & (values > -np.inf)).nonzero()[0]):
        upper_values, upper_scores = compute_log_densities(time[uncoded], uncoded >= 0, rows[uncoded], order)
        values[uncoded] = np.logaddexp(values[uncoded], upper_values)
        scores[uncoded] += np.exp(upper_values - values[uncoded])[:, None] * (upper_scores - scores[uncoded])
    return values, scores


def compute_likelihoods(
    time: FloatArray, outcome: IntArray, rows: FloatArray, order: int = QUADRATURE_ORDER
) -> FloatArray:
    """Return the density of each response, or the probability of none by `time`, without contaminants."""
    likelihoods = np.exp(_compute_response_terms(time, outcome, rows, order)[0])
    if (is_timeout := outcome == UNDECIDED).any():
        likelihoods[is_timeout] = _compute_survival(time[is_timeout], rows[is_timeout], order)
    return likelihoods


class WienerTrials:
    """Observed trials, whose log-likelihoods are evaluated repeatedly with their derivatives."""

    def __init__(
        self,
        time: FloatArray,
        outcome: IntArray,
        keys: ArrayLike,
        free_indices: ArrayLike,
        contaminants: Contaminants,
    ) -> None:
        """Precompute what does not depend on the parameters.

        Args:
            time: The time of each response, or the time by which there was none.
            outcome: The code from `contaminants` of each trial.
            keys: One or more columns. Trials with equal keys must have equal parameters.
            free_indices: The indices of the parameters by which a timeout's likelihood is differentiated.
            contaminants: The contaminant process. Its `rate` is ignored.
        """
        self._time, self._outcome = time, outcome
        self._contaminant_likelihoods = Contaminants(contaminants.window_s, 1.0, contaminants.misses).mixed(
            0.0, time, outcome
        )
        self._timeouts = (outcome == UNDECIDED).nonzero()[0]
        if len(self._timeouts):
            self._basis = np.eye(7)[np.unique(free_indices)]
            _, first_indices, self._timeout_groups = np.unique(
                np.column_stack([time, keys])[self._timeouts], axis=0, return_index=True, return_inverse=True
            )
            self._distinct_timeouts = self._timeouts[first_indices]

    def _compute_timeout_terms(self, rows: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return each timeout's log probability of no response, and its derivatives by its row of `rows`."""

        def compute_log_survivals(steps: FloatArray) -> FloatArray:
            shifted_rows = (rows[self._distinct_timeouts] + (steps @ self._basis)[:, None]).reshape(-1, 7)
            deadlines = np.tile(self._time[self._distinct_timeouts], len(steps))
            return np.log(_compute_survival(deadlines, shifted_rows, QUADRATURE_ORDER)).reshape(
                len(steps), -1
            )

        origin = np.zeros(len(self._basis))
        values, scores = forward_derivatives(compute_log_survivals, origin, 1e-6, batched=True)
        return values[self._timeout_groups], (scores.T @ self._basis)[self._timeout_groups]

    def compute_log_likelihoods(
        self, rows: FloatArray, contaminant_rate: float, sw_penalty: float = 0.0
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Evaluate each trial at its row of seven parameters.

        An sw above its maximum is clipped in place, at a cost of `sw_penalty` times the squared excess.

        Returns:
            The log-likelihoods, their derivatives by `rows`, and each trial's posterior probability of not
            being a contaminant.
        """
        excess = np.abs(rows[:, _SW]) - compute_max_sw(rows[:, _W])
        if len(clipped := (excess > 0).nonzero()[0]):
            rows[clipped, _SW] -= np.copysign(excess[clipped], rows[clipped, _SW])
        values, scores = _compute_response_terms(self._time, self._outcome, rows, QUADRATURE_ORDER)
        if len(self._timeouts):
            values[self._timeouts], scores[self._timeouts] = self._compute_timeout_terms(rows)
        model_probabilities = np.ones(len(rows))
        if contaminant_rate:
            model_likelihoods = (1 - contaminant_rate) * np.exp(values)
            likelihoods = model_likelihoods + contaminant_rate * self._contaminant_likelihoods
            values, model_probabilities = np.log(likelihoods), model_likelihoods / likelihoods
            scores *= model_probabilities[:, None]
        if len(clipped):
            sign, penalty_slope = np.copysign(1.0, rows[clipped, _SW]), 2 * sw_penalty * excess[clipped]
            values[clipped] -= sw_penalty * excess[clipped] ** 2
            scores[clipped, _W] += np.copysign(2.0, 0.5 - rows[clipped, _W]) * (
                sign * scores[clipped, _SW] + penalty_slope
            )
            scores[clipped, _SW] = -sign * penalty_slope
        return values, scores, model_probabilities
