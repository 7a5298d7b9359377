"""The log-likelihood of each unit under a diffusion model, with its analytic gradient."""

from collections.abc import Sequence

import numpy as np

from ..numerics import FloatArray, IntArray
from ..numerics.compiling import LOOP_OPTIONS, make_jit_decorator
from ..numerics.contaminants import UPPER, Contaminants
from ..numerics.wiener_runs import NO_LIMITS, evaluate_cost, make_trial_runs
from ..numerics.wiener_trials import WienerTrials
from .diffusion import OMITTED_VALUES

_V, _GAIN, _LIGHT = 1, 7, 8
_CONSTANTS = np.array([*OMITTED_VALUES.values(), 1.0, 0.0])
"""The values of the seven parameters, the gain and the light, for a model that omits them."""
_NO_INFORMATION = np.empty((0, 0))


@make_jit_decorator(**LOOP_OPTIONS)
def _gather_terms(
    values: FloatArray, columns: IntArray, unit: IntArray, congruency: FloatArray, terms: FloatArray
) -> None:
    """Write each track's `terms`, and in place of v the track's drift rate."""
    for track in range(len(unit)):
        for term in range(len(_CONSTANTS)):
            column = columns[term, track]
            terms[term, track] = _CONSTANTS[term] if column < 0 else values[unit[track], column]
        terms[_V, track] *= terms[_GAIN, track] * (1 + congruency[track] * terms[_LIGHT, track])


@make_jit_decorator(**LOOP_OPTIONS)
def _scatter_gradients(
    values: FloatArray,
    columns: IntArray,
    unit: IntArray,
    congruency: FloatArray,
    terms: FloatArray,
    cost_gradients: FloatArray,
    gradient: FloatArray,
) -> None:
    """Backpropagate `cost_gradients` by the `terms` to `values`, and subtract the result from `gradient`."""
    for track in range(len(unit)):
        gain, light_factor = terms[_GAIN, track], 1 + congruency[track] * terms[_LIGHT, track]
        scaled_gradient = cost_gradients[_V, track] * values[unit[track], columns[_V, track]]
        cost_gradients[_GAIN, track] = scaled_gradient * light_factor
        cost_gradients[_LIGHT, track] = scaled_gradient * gain * congruency[track]
        cost_gradients[_V, track] *= gain * light_factor
        for term in range(len(_CONSTANTS)):
            if columns[term, track] >= 0:
                gradient[unit[track], columns[term, track]] -= cost_gradients[term, track]


class DiffusionGradient:
    """A function from values of shape units × parameters to each unit's log-likelihood and its gradient.

    A track is a set of one unit's trials with the same drift rate, which is v · gain · (1 ± light).
    """

    def __init__(
        self,
        names: Sequence[str],
        drift_names: Sequence[tuple[str, str]],
        unit: IntArray,
        congruency: FloatArray,
        track: IntArray,
        time: FloatArray,
        outcome: IntArray,
        limit_s: float,
    ) -> None:
        """Group the trials for the kernels.

        Args:
            names: The name of each column of the values. The first column is the shared contaminant rate.
            drift_names: For each track, the names of its gain and its light. `names` may lack them.
            unit: The unit index of each track.
            congruency: The congruency sign of each track.
            track: The track index of each trial.
            time: The response time of each trial, or `limit_s`.
            outcome: The outcome code of each trial.
            limit_s: The maximum response time.
        """
        self._unit, self._congruency, self._limit_s = unit, congruency, limit_s
        self._trial_counts = np.bincount(unit[track], minlength=unit.max() + 1)
        column_by_name = {name: index for index, name in enumerate(names)}
        self._columns = columns = np.array(
            [[column_by_name.get(name, -1) for name in (*OMITTED_VALUES, *pair)] for pair in drift_names]
        ).T.copy()
        """The column of each of the nine terms of each track, or −1 for a term that is omitted."""
        free_indices = np.flatnonzero(columns[:7, 0] >= 0)
        contaminants = Contaminants(limit_s, misses=True)
        is_simple = (outcome <= UPPER) & (free_indices.max() < 4)
        self._runs = None
        if is_simple.any():
            upper = outcome[is_simple] == UPPER
            entry_indices = track[is_simple, None] + len(unit) * np.arange(4)
            terms = entry_indices, np.ones(entry_indices.shape), np.arange(4)
            keys = [upper, track[is_simple]]
            self._runs = make_trial_runs(time[is_simple], upper, keys, *terms, NO_LIMITS, contaminants)
            self._run_units = unit[self._runs.entry_indices[:, 0]]
        self._other_tracks = track[~is_simple]
        self._other_trials = WienerTrials(
            time[~is_simple], outcome[~is_simple], self._other_tracks, free_indices, contaminants
        )

    def __call__(self, values: FloatArray) -> tuple[FloatArray, FloatArray]:
        unit_count, rate = len(values), values.item(0)
        terms, cost_gradients = np.empty(self._columns.shape), np.zeros(self._columns.shape)
        arguments = values, self._columns, self._unit, self._congruency, terms
        _gather_terms(*arguments)
        costs = model_counts = 0.0
        if self._runs:
            density = Contaminants(self._limit_s, rate, misses=True).density
            runs = self._runs._replace(model_fraction=1 - rate, contaminant_density=density)
            evaluate_cost(runs, terms.ravel(), cost_gradients.ravel(), _NO_INFORMATION)
            costs = np.bincount(self._run_units, runs.costs, unit_count)
            model_counts = np.bincount(self._run_units, runs.model_counts, unit_count)
        if len(tracks := self._other_tracks):
            trial_values, scores, probabilities = self._other_trials.compute_log_likelihoods(
                terms[:7].T[tracks], rate
            )
            costs = costs - np.bincount(self._unit[tracks], trial_values, unit_count)
            model_counts = model_counts + np.bincount(self._unit[tracks], probabilities, unit_count)
            cost_gradients[:7] -= [np.bincount(tracks, column, len(self._unit)) for column in scores.T]
        gradient = np.zeros(values.shape)
        _scatter_gradients(*arguments, cost_gradients, gradient)
        gradient[:, 0] = (self._trial_counts - model_counts / (1 - rate)) / rate
        return -np.asarray(costs, float), gradient
