"""The diffusion model for conflict tasks (Ulrich, Schröter, Leuthold and Birngruber 2015), solved on a grid.

Times are in seconds and the noise is 1. The evidence starts between the boundaries with a symmetric beta
distribution, and drifts to the correct one at the rate v + dE/dt. E is the distractor's pulse,

    E(t) = ± amplitude · exp(−t / τ) · (t e / ((shape − 1) τ))^(shape − 1),

which is positive on congruent trials. The non-decision time is normal.
"""

import math
from collections.abc import Callable
from typing import cast

import numpy as np
from scipy import fft

from .arrays import BoolArray, FloatArray, IntArray
from .fokker_planck import GRID_INTERVALS, GRID_SIZE, PROCESS_COUNT, solve_adjoint, solve_forward

PARAMETERS = ("a", "v", "amplitude", "tau_s", "shape", "start_shape", "non_decision_s", "non_decision_sd_s")
_BATCH_SIZE = PROCESS_COUNT // 2
"""The number of parameter sets that are solved together, each in both congruencies."""
_PROCESS_SHAPE = 2, PROCESS_COUNT, -1
_STEPS_TO_MEAN = 100
_SAMPLING_STEP_COUNT = 5000
_INNER_NODES = np.arange(1, GRID_INTERVALS) / GRID_INTERVALS
_SIGNS = np.array([-1.0, 1.0])[:, None, None]
_LOG_START_KERNEL = np.log(4 * _INNER_NODES * (1 - _INNER_NODES))
_ArrayPullback = Callable[[FloatArray], FloatArray]
"""Maps the derivatives of a function by a result to its derivatives by `rows`."""


def _solve_batch(
    rows: FloatArray, step_s: float, step_count: int, keep_history: bool
) -> tuple[FloatArray, _ArrayPullback]:
    """Return `compute_decision_probabilities` for one batch, and its pullback, which needs `keep_history`."""
    batch = np.arange(_BATCH_SIZE) % len(rows)
    a, v, amplitude, tau_s, shape, start_shape = rows[batch, :6].T[:, :, None]
    start_mass = np.exp(_LOG_START_KERNEL * (start_shape - 1))
    start_mass /= start_mass.sum(axis=1, keepdims=True)
    mass = np.zeros((GRID_INTERVALS + 1, 2, _BATCH_SIZE))
    mass[1:-1] = start_mass.T[:, None]
    times, peak_s = np.maximum(step_s * np.arange(step_count + 1), 1e-300), (shape - 1) * tau_s
    relative_time, log_time = times / peak_s, np.log(times) - np.log(peak_s)
    pulse = np.exp((shape - 1) * (1 + log_time - relative_time))  # E(t) for an amplitude of 1.
    spacing = a / GRID_INTERVALS
    drift = (pulse[:, 1:] - pulse[:, :-1]) * (_SIGNS * amplitude / (2 * spacing)) + v * step_s / (2 * spacing)
    diffusion = step_s / (2 * spacing**2)
    rates = diffusion + _SIGNS[..., None] * drift  # (down, up) × congruency × parameter sets × steps
    edge_mass, history = np.zeros(rates.shape), np.empty((step_count if keep_history else 1, GRID_SIZE))
    process_rates = rates.reshape(_PROCESS_SHAPE)
    history = history[
        : solve_forward(mass.ravel(), process_rates, edge_mass.reshape(_PROCESS_SHAPE), history)
    ]

    def pull_back(by_probabilities: FloatArray) -> FloatArray:
        by_flux = np.ascontiguousarray(by_probabilities[batch].transpose(2, 1, 0, 3))
        by_rates = by_flux * edge_mass
        by_edge_mass = (by_flux * rates).reshape(_PROCESS_SHAPE)
        by_mass = solve_adjoint(by_edge_mass, process_rates, history, by_rates.reshape(_PROCESS_SHAPE))
        by_drift = by_rates[1] - by_rates[0]
        incongruent, congruent = by_drift / (2 * spacing)
        by_pulse = -np.diff(congruent - incongruent, prepend=0, append=0) * pulse
        by_start = by_mass.reshape(mass.shape)[1:-1].sum(axis=1).T * start_mass
        terms = [
            -(2 * diffusion * by_rates.sum(axis=0) + drift * by_drift).sum(axis=0) / a,
            step_s * (congruent + incongruent),
            by_pulse,
            amplitude * (shape - 1) / tau_s * by_pulse * (relative_time - 1),
            amplitude * by_pulse * log_time,
            by_start * (_LOG_START_KERNEL - (start_mass @ _LOG_START_KERNEL)[:, None]),
        ]
        return np.column_stack([term.sum(axis=1) for term in terms])[: len(rows)]

    return (rates * edge_mass).transpose(2, 1, 0, 3)[: len(rows)], pull_back


def _split_batches(array: FloatArray) -> list[FloatArray]:
    return [array[start : start + _BATCH_SIZE] for start in range(0, len(array), _BATCH_SIZE)]


def compute_decision_probabilities(rows: FloatArray, step_s: float, step_count: int) -> FloatArray:
    """Return the probability of each decision within each time step.

    Args:
        rows: The parameter values, with shape parameter sets × `PARAMETERS`.
        step_s: The length of a time step, in seconds.
        step_count: The number of time steps, from time 0.

    Returns:
        An array of shape parameter sets × (incongruent, congruent) × (error, correct) × steps.
    """
    return np.concatenate(
        [_solve_batch(batch, step_s, step_count, False)[0] for batch in _split_batches(rows)]
    )


def sample_decisions(
    rows: FloatArray, row_of_trial: IntArray, is_congruent: BoolArray, uniforms: FloatArray
) -> tuple[FloatArray, BoolArray]:
    """Return each trial's decision time and whether it is correct, by inverting the distribution function.

    Args:
        rows: The parameter values, with shape parameter sets × `PARAMETERS`.
        row_of_trial: The index of each trial's parameter set.
        is_congruent: Whether each trial is congruent.
        uniforms: Two uniform numbers for each trial: for its time step, and for its time within that step.
    """
    a, v = rows.T[:2]
    step_s = a * np.tanh(a * v / 2) / (2 * v) / _STEPS_TO_MEAN  # From the mean decision time without a pulse.
    scaled_rows = rows.copy()  # In these units, the time step of each parameter set is 1.
    scaled_rows[:, :4] *= step_s[:, None] ** np.array([-0.5, 0.5, -0.5, -1])
    cell = 2 * row_of_trial + is_congruent
    trials_by_cell = np.split(np.argsort(cell), np.bincount(cell, minlength=2 * len(rows)).cumsum())
    grid_index = np.empty(len(cell), int)
    for start in range(0, len(rows), _BATCH_SIZE):
        batch = scaled_rows[start : start + _BATCH_SIZE]
        probabilities = np.maximum(compute_decision_probabilities(batch, 1.0, _SAMPLING_STEP_COUNT), 0)
        for cell_index, cdf in enumerate(probabilities.reshape(2 * len(batch), -1).cumsum(axis=1), 2 * start):
            trials = trials_by_cell[cell_index]
            grid_index[trials] = np.searchsorted(cdf, uniforms[trials, 0] * cdf[-1])
    correct, step = np.divmod(grid_index, _SAMPLING_STEP_COUNT)
    return (step + uniforms[:, 1]) * step_s[row_of_trial], correct == 1


def integrate_densities(densities: FloatArray) -> FloatArray:
    """Return the cumulative integral along the last axis by the trapezoidal rule, in time steps."""
    return densities.cumsum(axis=-1) - (densities + densities[..., :1]) / 2


def pull_back_integral(by_integral: FloatArray) -> FloatArray:
    """Convert derivatives by the result of `integrate_densities` to those by densities that start at 0."""
    return by_integral[..., ::-1].cumsum(axis=-1)[..., ::-1] - by_integral / 2


def compute_conflict_densities(rows: FloatArray, step_s: float, step_count: int) -> FloatArray:
    """Return the joint density of response time and correctness at the multiples of `step_s`.

    The arguments and the axes of the result are those of `compute_decision_probabilities`. The non-decision
    time is added through its characteristic function, so its SD should be at least `step_s`.
    """
    return add_non_decision_time(rows, compute_decision_probabilities(rows, step_s, step_count), step_s)[0]


def differentiate_conflict_densities(
    rows: FloatArray, step_s: float, step_count: int
) -> tuple[FloatArray, _ArrayPullback]:
    """Return `compute_conflict_densities` and its pullback, which costs about as much as the densities."""
    solutions = [_solve_batch(batch, step_s, step_count, True) for batch in _split_batches(rows)]
    probabilities = np.concatenate([solution for solution, _ in solutions])
    densities, pull_back_convolution = add_non_decision_time(rows, probabilities, step_s)

    def pull_back(by_densities: FloatArray) -> FloatArray:
        by_probabilities, by_non_decision = pull_back_convolution(by_densities)
        batches = zip(solutions, _split_batches(by_probabilities), strict=True)
        return np.hstack([np.vstack([function(batch) for (_, function), batch in batches]), by_non_decision])

    return densities, pull_back


def add_non_decision_time(
    rows: FloatArray, probabilities: FloatArray, step_s: float
) -> tuple[FloatArray, Callable[[FloatArray], tuple[FloatArray, FloatArray]]]:
    """Return the densities, and their pullback to `probabilities` and to the two non-decision parameters."""
    step_count = probabilities.shape[-1]
    mean, sd = rows.T[6:, :, None]
    padding = math.ceil(float((mean + 6 * sd).max()) / step_s)
    fft_size = cast(int, fft.next_fast_len(step_count + padding, real=True))
    frequencies = 2 * np.pi * fft.rfftfreq(fft_size, step_s)
    phase_step = np.exp(-1j * frequencies[1] * (mean + step_s / 2))  # Its powers are the phases of the mean.
    phases = np.vander(phase_step[:, 0], len(frequencies), increasing=True)
    kernel = (phases * np.exp(np.maximum(-((frequencies * sd) ** 2) / 2, -100)))[:, None, None]
    spectrum = np.asarray(fft.rfft(probabilities, fft_size)) * kernel

    def pull_back(by_densities: FloatArray) -> tuple[FloatArray, FloatArray]:
        by_spectrum = np.asarray(fft.rfft(by_densities / step_s, fft_size))
        products = 2 / fft_size * (by_spectrum.conj() * spectrum).sum(axis=(1, 2))  # Parseval's theorem.
        by_non_decision = [products.imag @ frequencies, -sd[:, 0] * (products.real @ frequencies**2)]
        by_probabilities = np.asarray(fft.irfft(by_spectrum * kernel.conj(), fft_size))[..., :step_count]
        return by_probabilities, np.column_stack(by_non_decision)

    return np.maximum(np.asarray(fft.irfft(spectrum, fft_size))[..., :step_count], 0) / step_s, pull_back
