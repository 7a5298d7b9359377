"""The distribution function of a Wiener process's first passage."""

import numpy as np
from scipy import special

from .arrays import BoolArray, FloatArray
from .wiener_densities import DELAY_MOMENT, LOG_SCALE, sum_densities
from .wiener_panels import iter_panel_blocks, reflect_to_lower_boundary

MAX_DECISION_TIME = 7.0
"""The decision time, in units of a², after which less than 1e-14 of the mass is left."""
_LOG_CUTOFF = 30.0
"""Image terms whose logarithm is more than this below that of the first term are omitted."""


def _compute_lower_cdf(u: FloatArray, v: FloatArray, w: FloatArray, sv: FloatArray) -> FloatArray:
    """Return the lower boundary's CDF at time `u` for a = 1 (Blurton, Kesselmeier and Gondan 2017)."""
    variance_factor = 1 + sv * sv * u
    total_sd = np.sqrt(u * variance_factor)
    base = (sv * sv * w * w - 2 * v * w - v * v * u) / (2 * variance_factor)
    drift_term = (v - sv * sv * w) * u / total_sd
    counts = np.sqrt(w * w + 2 * _LOG_CUTOFF * u).astype(np.int64) + 1
    trial_indices = np.arange(len(u)).repeat(counts)
    image = np.arange(len(trial_indices)) - (counts.cumsum() - counts)[trial_indices]
    odd = image & 1
    distance = image + np.abs(odd - w[trial_indices])
    x = distance * (variance_factor / total_sd)[trial_indices] + np.array([drift_term, -drift_term]).take(
        trial_indices, axis=1
    )
    terms = np.exp(
        base[trial_indices] - distance**2 / (2 * u[trial_indices]) + x * x / 2 + special.log_ndtr(-x)
    )
    return np.asarray(np.bincount(trial_indices, (terms[0] + terms[1]) * (1 - 2 * odd), len(u)), float)


def compute_cdf(rt: FloatArray, upper: BoolArray, rows: FloatArray, order: int) -> FloatArray:
    """Return the probability of each trial's boundary by `rt`, with `compute_log_densities`'s arguments."""
    trials = reflect_to_lower_boundary(rt, upper, rows)
    np.minimum(trials[2], MAX_DECISION_TIME * trials[0] ** 2 + trials[6], out=trials[2])
    probabilities = np.where(np.isnan(rt), np.nan, 0.0)
    if np.count_nonzero(st0 := trials[6]):
        # Integration by parts gives the CDF at the longest non-decision time, plus a moment of the density.
        sums = sum_densities(trials, (trials[2] > 0) & (st0 > 0), order)
        probabilities += st0 * sums[DELAY_MOMENT] * np.exp(sums[LOG_SCALE])
        trials[2] -= st0
        trials[6] = 0.0
    for panels in iter_panel_blocks(trials, trials[2] > 0, order):
        trial, shift, weight = panels.table[:, 0].astype(np.int64), *panels.table.T[1:3]
        a, v, decision_s, w, sv, sw, _ = trials.take(trial, axis=1)
        cdf = _compute_lower_cdf(decision_s / (a * a), a * v, w + sw * shift, a * sv)
        probabilities += np.bincount(trial, weight * cdf, len(rt))
    return probabilities
