"""The compiled likelihood of the simple diffusion model (no inter-trial variability), with its gradient."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .arrays import BoolArray, FloatArray, IntArray
from .compiling import compile_in_place
from .contaminants import Contaminants
from .wiener_series import compute_exp, evaluate_series

SIMD_LANES = 8
"""The number of trials that the processor's vector instructions handle at once."""
NO_LIMITS = np.array([[-np.inf] * 7, [np.inf] * 7])
_PADDING_INDICES = np.zeros(SIMD_LANES, np.int64)
"""The indices that pad the arrays of `TrialRuns` with copies of the first trial."""


class TrialRuns(NamedTuple):
    """Trials grouped into runs with the same parameters and boundary, sorted by time within each run."""

    rt: FloatArray
    """The response times, padded with `SIMD_LANES` elements, as is `trial_terms`."""
    order: IntArray
    """The original index of each trial."""
    starts: IntArray
    """The start index of each run, followed by the trial count."""
    upper: BoolArray
    """The boundary of each run. `entry_indices` and `weights` also have one row for each run."""
    entry_indices: IntArray
    """The entry index of each term, runs × terms. Each of a, v, t0 and w is a weighted sum of entries."""
    weights: FloatArray
    term_parameter_indices: IntArray
    limits: FloatArray
    """The lower and upper limits of a trial's seven parameters, in two rows."""
    model_fraction: float
    """The fraction of trials that are not contaminants."""
    contaminant_density: float
    """The density that contaminants add at each boundary."""
    costs: FloatArray
    """Each run's contribution to the most recently evaluated cost."""
    model_counts: FloatArray
    """Each run's expected number of trials that are not contaminants, at the most recent evaluation."""
    trial_terms: FloatArray
    """Seven rows from the most recent evaluation: each trial's derivatives of its log-likelihood by a, v, t0
    and w, its probability of not being a contaminant, and its likelihood as factor * exp(exponent).
    """
    sums: FloatArray
    """A work buffer for a run's a, v, t0 and w, and then for its derivatives by them."""


def make_trial_runs(
    rt: FloatArray,
    upper: BoolArray,
    keys: Sequence[Any],
    entry_indices: IntArray,
    weights: FloatArray,
    term_parameter_indices: IntArray,
    limits: FloatArray,
    contaminants: Contaminants,
) -> TrialRuns:
    """Group the trials that are equal in all `keys`, which must determine their terms and `upper`.

    `entry_indices` and `weights` have the shape trials × terms. Terms of sv, sw and st0 are dropped.
    """
    order = np.lexsort([rt, *keys])
    is_start = np.zeros(len(order) + 1, bool)
    is_start[0] = is_start[-1] = True
    for key in (column[order] for column in keys):
        is_start[1:-1] |= key[1:] != key[:-1]
    starts = is_start.nonzero()[0]
    first_trials = order[starts[:-1]]
    terms = (term_parameter_indices < 4).nonzero()[0]
    return TrialRuns(
        rt.take(np.concatenate([order, _PADDING_INDICES])),
        order,
        starts,
        upper[first_trials],
        entry_indices.take(first_trials, axis=0).take(terms, axis=1),
        weights.take(first_trials, axis=0).take(terms, axis=1),
        term_parameter_indices[terms],
        limits,
        1 - contaminants.rate,
        contaminants.density,
        np.empty(len(first_trials)),
        np.empty(len(first_trials)),
        np.zeros((7, len(order) + SIMD_LANES)),
        np.empty(4),
    )


@compile_in_place
def evaluate_cost(runs: TrialRuns, point: FloatArray, gradient: FloatArray, information: FloatArray) -> float:
    """Return the negative log-likelihood at the entries `point`, and write its gradient to `gradient`.

    If `information` is not empty, the outer products of the trial scores are added to it.
    """
    rt, terms, sums, limits = runs.rt, runs.trial_terms, runs.sums, runs.limits
    parameter_indices, floor = runs.term_parameter_indices, runs.contaminant_density
    for entry in range(len(gradient)):
        gradient[entry] = 0.0
    total_cost = 0.0
    for run in range(len(runs.costs)):
        entry_indices, weights = runs.entry_indices[run], runs.weights[run]
        sums[0] = sums[1] = sums[2] = sums[3] = 0.0
        for term in range(len(weights)):
            sums[parameter_indices[term]] += point[entry_indices[term]] * weights[term]
        cost = 0.0
        for index in range(4):
            if not limits[0, index] <= sums[index] <= limits[1, index]:
                cost = math.inf
        sign = -1.0 if runs.upper[run] else 1.0
        a, v, t0, w = sums[0], sign * sums[1], sums[2], 0.5 + sign * (sums[3] - 0.5)
        sine, cosine = math.sin(math.pi * w), math.cos(math.pi * w)
        start, stop = runs.starts[run], runs.starts[run + 1]
        trials = range(np.uint64(start), np.uint64(stop))  # Unsigned indices need no check of their sign.
        for trial in range(np.uint64(start), np.uint64(stop + (start - stop) % SIMD_LANES)):
            t = max(rt[trial] - t0, 1e-30)
            factor, exponent, d_u, d_w = evaluate_series(t / (a * a), w, sine, cosine)
            factor *= (rt[trial] > t0) / (a * a)
            exponent -= v * a * w + v * v * t / 2
            density = runs.model_fraction * factor * compute_exp(max(exponent, -200.0))
            probability = density / (density + floor) if floor else 1.0
            d_t = d_u / (a * a)
            terms[0, trial] = probability * (-2 * (t * d_t + 1) / a - v * w)
            terms[1, trial] = probability * -sign * (a * w + v * t)
            terms[2, trial] = probability * (v * v / 2 - d_t)
            terms[3, trial] = probability * sign * (d_w - v * a)
            terms[4, trial] = probability
            terms[5, trial] = density + floor if floor else factor
            terms[6, trial] = 0.0 if floor else exponent
        product = 1.0  # Multiplying the factors is faster than adding their logarithms.
        sum_a = sum_v = sum_t0 = sum_w = model_count = 0.0
        for trial in trials:
            sum_a += terms[0, trial]
            sum_v += terms[1, trial]
            sum_t0 += terms[2, trial]
            sum_w += terms[3, trial]
            model_count += terms[4, trial]
            product *= terms[5, trial]
            cost -= terms[6, trial]
            if not 1e-100 < product < 1e100:
                cost, product = cost - math.log(product), 1.0
        cost -= math.log(product)
        runs.costs[run] = cost = cost if cost < math.inf else math.inf  # It is NaN far outside the limits.
        runs.model_counts[run] = model_count
        total_cost += cost
        sums[0], sums[1], sums[2], sums[3] = sum_a, sum_v, sum_t0, sum_w
        for term in range(len(weights)):
            gradient[entry_indices[term]] -= weights[term] * sums[parameter_indices[term]]
            for other in range(term + 1 if len(information) else 0):
                product = 0.0
                for trial in trials:
                    product += terms[parameter_indices[term], trial] * terms[parameter_indices[other], trial]
                row, column = entry_indices[term], entry_indices[other]
                information[row, column] += weights[term] * weights[other] * product
                information[column, row] = information[row, column]
    return total_cost


def compute_trial_terms(runs: TrialRuns, point: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return each trial's log-likelihood and its derivatives by the seven parameters, in input order."""
    evaluate_cost(runs, point, np.empty(len(point)), np.empty((0, 0)))
    terms = runs.trial_terms[:, runs.order.argsort()]
    with np.errstate(divide="ignore"):
        values = np.log(terms[5]) + terms[6]
    terms[4:] = 0.0
    return values, np.where(values > -np.inf, terms, 0.0).T
