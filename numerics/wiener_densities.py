"""The density of a Wiener process's first passage, with noise 1.

The first report after installation must compile this loop, so it contains only what NumPy does slowly.
"""

import math

import numpy as np

from .arrays import BoolArray, FloatArray
from .compiling import compile_in_place
from .wiener_panels import iter_panel_blocks, reflect_to_lower_boundary
from .wiener_series import compute_exp, evaluate_series

PARAMETERS = ("a", "v", "t0", "w", "sv", "sw", "st0")
"""The parameter names, in the column order of a parameter row."""
_DENSITY, DELAY_MOMENT, LOG_SCALE = 7, 8, 9
"""The rows of `sum_densities` after the derivatives by the seven parameters."""
_LANES = 64
"""The number of panels that are evaluated together. A constant lets the compiler vectorize the loop."""
_A, _V, _SV, _START, _SINE, _COSINE, _DECISION_S, _ST0, _BEGIN, _WIDTH, _BUFFER_SIZE = range(
    10 * _LANES, 21 * _LANES, _LANES
)
"""The offsets of the panels' values in the buffer, which begins with their ten sums."""


@compile_in_place
def _add_densities(
    trials: FloatArray, table: FloatArray, rule: FloatArray, buffer: FloatArray, sums: FloatArray
) -> None:
    """Accumulate each trial's density over its `QuadraturePanels` in its row of `sums`."""
    previous_start = sine = cosine = 0.0
    for offset in range(0, len(table), _LANES):
        count = min(_LANES, len(table) - offset)
        for lane in range(count):
            panel = offset + lane
            trial = int(table[panel, 0])
            start = trials[3, trial] + trials[5, trial] * table[panel, 1]
            if start != previous_start:
                previous_start, sine, cosine = start, math.sin(math.pi * start), math.cos(math.pi * start)
            buffer[_A + lane], buffer[_V + lane] = trials[0, trial], trials[1, trial]
            buffer[_DECISION_S + lane], buffer[_SV + lane] = trials[2, trial], trials[4, trial]
            buffer[_START + lane], buffer[_SINE + lane], buffer[_COSINE + lane] = start, sine, cosine
            buffer[_ST0 + lane], buffer[_BEGIN + lane] = trials[6, trial], table[panel, 3]
            buffer[_WIDTH + lane] = table[panel, 4] - table[panel, 3]
            for row in range(LOG_SCALE + 1):
                buffer[row * _LANES + lane] = 0.0 if row < LOG_SCALE else -1e300
        for point in range(rule.shape[1]):
            node, node_weight = rule[0, point], rule[1, point]
            for lane in range(count):
                a, v, sv, start = (
                    buffer[_A + lane],
                    buffer[_V + lane],
                    buffer[_SV + lane],
                    buffer[_START + lane],
                )
                delay = buffer[_BEGIN + lane] + buffer[_WIDTH + lane] * node
                t, z = buffer[_DECISION_S + lane] - buffer[_ST0 + lane] * delay, a * start
                u = t / (a * a)
                factor, exponent, d_u, d_start = evaluate_series(
                    u, start, buffer[_SINE + lane], buffer[_COSINE + lane]
                )
                shrinkage = 1 / (1 + sv * sv * t)
                exponent += (sv * sv * z * z - 2 * v * z - v * v * t) * shrinkage / 2
                # The sums are relative to the largest exponent so far.
                log_scale = buffer[LOG_SCALE * _LANES + lane]
                ratio = compute_exp(max(-abs(exponent - log_scale), -200.0))
                decay, density = (ratio, 1.0) if exponent > log_scale else (1.0, ratio)
                density *= node_weight * factor * math.sqrt(shrinkage) / (a * a)
                drift, distance = (v - sv * sv * z) * shrinkage, (z + v * t) * shrinkage
                d_t = d_u / (a * a) - (sv * sv * shrinkage + drift * drift) / 2
                d_a, d_sv = -2 * (u * d_u + 1) / a - drift * start, sv * (distance * distance - t * shrinkage)
                d_start -= drift * a
                terms = d_a, -distance, -d_t, d_start, d_sv, d_start, -d_t * delay, 1.0, delay
                for row in range(LOG_SCALE):
                    buffer[row * _LANES + lane] = decay * buffer[row * _LANES + lane] + density * terms[row]
                buffer[LOG_SCALE * _LANES + lane] = max(exponent, log_scale)
        for lane in range(count):
            trial, exponent = int(table[offset + lane, 0]), buffer[LOG_SCALE * _LANES + lane]
            log_scale, weight = sums[trial, LOG_SCALE], table[offset + lane, 2] * buffer[_WIDTH + lane]
            ratio = math.exp(-abs(exponent - log_scale)) if log_scale > -math.inf else 0.0
            decay, weight = (ratio, weight) if exponent > log_scale else (1.0, ratio * weight)
            buffer[5 * _LANES + lane] *= table[offset + lane, 1]
            for row in range(LOG_SCALE):
                sums[trial, row] = decay * sums[trial, row] + weight * buffer[row * _LANES + lane]
            sums[trial, LOG_SCALE] = max(exponent, log_scale)


def sum_densities(trials: FloatArray, included: BoolArray, order: int) -> FloatArray:
    """Average the density of each of the `included` trials over sw and st0, with a quadrature of `order`.

    The rows of the result are the density's derivatives by the seven parameters, the density, its product
    with the non-decision time as a fraction of st0, and the logarithm of the factor that all of them omit.
    """
    sums, buffer = np.zeros((len(included), LOG_SCALE + 1)), np.zeros(_BUFFER_SIZE)
    sums[:, LOG_SCALE] = -np.inf
    for panels in iter_panel_blocks(trials, included, order):
        _add_densities(trials, *panels, buffer, sums)
    return sums.T


def compute_log_densities(
    rt: FloatArray, upper: BoolArray, rows: FloatArray, order: int
) -> tuple[FloatArray, FloatArray]:
    """Return the log density of each trial, and its derivatives by the trial's row of parameters.

    `order` is the order of the quadrature over sw and st0. The derivatives are 0 where the density is 0.
    """
    trials = reflect_to_lower_boundary(rt, upper, rows)
    sums = sum_densities(trials, (trials[2] > 0) & (rt < np.inf), order)
    density = np.maximum(sums[_DENSITY], 1e-300)
    scores = np.divide(sums[:7], density, order="C")
    scores[1:4:2] *= np.where(upper, -1.0, 1.0)
    return np.where(np.isnan(rt), np.nan, sums[LOG_SCALE] + np.log(density)), scores.T
