"""The checks of a learned likelihood: its calibration, and whether the simulations resemble the data."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from ...analysis.result import TAIL_PROBABILITY
from ...numerics import BoolArray, FloatArray
from ...numerics.neural_likelihood import normalize_weights
from ...support.text_formatting import format_list, format_subjects
from .learned_likelihood import LearnedLikelihood
from .training import TrainingSet

_ALPHA = 0.01
"""The significance level of each check."""
_UNUSUAL_FRACTION = 0.01
_MAX_REFERENCE_COUNT = 10_000
_DISTANCE_BLOCK_ROWS = 500


def check_calibration(
    training_set: TrainingSet, likelihood: LearnedLikelihood, rng: np.random.Generator
) -> tuple[pd.DataFrame, list[str]]:
    """Return how often the 95% intervals of held-out simulations contain their true values, and any warning.

    Each true value is ranked among weighted particles that include it. With ties broken at random, this rank
    is uniform under a correct likelihood for any number of particles.
    """
    truths = training_set.points[training_set.training_count :]
    statistics = training_set.statistics[training_set.training_count :]
    own_values = likelihood.condition(statistics)(truths)[0]
    log_weights = np.column_stack([own_values, likelihood.evaluate_pairs(statistics, training_set.particles)])
    own_weights, weights = np.split(normalize_weights(log_weights), [1], axis=1)
    names = [parameter.name for parameter in training_set.simulator.parameters]
    miss_counts = []
    for truth, particles in zip(truths.T, training_set.particles.T, strict=True):
        tied = own_weights[:, 0] + weights.sum(axis=1, where=particles == truth[:, None])
        ranks = weights.sum(axis=1, where=particles < truth[:, None]) + tied * rng.random(len(truth))
        miss_counts.append(int((np.abs(ranks - 0.5) > 0.5 - TAIL_PROBABILITY).sum()))
    table = pd.DataFrame(
        {
            "parameter": names,
            "simulations": len(truths),
            "coverage": 1 - np.array(miss_counts) / len(truths),
            "p": special.bdtrc(np.array(miss_counts) - 1, len(truths), 2 * TAIL_PROBABILITY),
        }
    )
    failures = [
        f"{name} ({coverage:.0%})"
        for name, coverage, p in table[["parameter", "coverage", "p"]].to_numpy()
        if p * len(names) < _ALPHA
    ]
    flag = (
        f"In held-out simulations, the 95% intervals of {format_list(failures)} contain the true value too "
        "rarely, so they are too narrow. Repeat the fit with more --simulations or fewer free parameters."
    )
    return table, [flag] * bool(failures)


def list_range_warnings(training_set: TrainingSet, subjects: Sequence[str]) -> list[str]:
    """Return a warning that names the `subjects`, one for each unit, whose data resemble no simulation."""
    simulated = training_set.statistics[:_MAX_REFERENCE_COUNT]
    observed = training_set.simulator.summarize(training_set.observed)
    if not (is_outside := find_outliers(observed, simulated)).any():
        return []
    labels = list(dict.fromkeys(np.array(subjects)[is_outside].tolist()))
    deviations = np.abs(_standardize_statistics(observed, simulated)[len(simulated) :][is_outside])
    descriptions = training_set.simulator.describe_statistics(training_set.observed)
    return [
        f"The data of {format_subjects(labels)} lie outside what the model produces under its priors, so "
        "their posteriors are extrapolations, which also affect the group's. Their most extreme statistic is "
        f"{descriptions[deviations.mean(axis=0).argmax()]}."
    ]


def _standardize_statistics(observed: FloatArray, simulated: FloatArray) -> FloatArray:
    """Return the rows of `simulated` and then of `observed` as z scores with logarithmic tails."""
    scale = simulated.std(axis=0) + 1e-6 * np.abs(observed).max(axis=0) + 1e-12
    return np.arcsinh((np.vstack([simulated, observed]) - simulated.mean(axis=0)) / scale)


def find_outliers(observed: FloatArray, simulated: FloatArray) -> BoolArray:
    """Return a mask of the rows of `observed` that are too far from their nearest row of `simulated`.

    A row is too far if no simulated row is as far from its own nearest neighbor, or if it is one of
    significantly many rows that are further than all but `_UNUSUAL_FRACTION` of them.
    """
    rows = _standardize_statistics(observed, simulated).astype("f4")
    squares = (rows**2).sum(axis=1)
    distances = np.empty(len(rows))
    for block in np.array_split(np.arange(len(rows)), len(rows) // _DISTANCE_BLOCK_ROWS + 1):
        partial_distances = squares[: len(simulated)] - 2 * rows[block] @ rows[: len(simulated)].T
        is_simulated = block < len(simulated)
        partial_distances[is_simulated, block[is_simulated]] = np.inf
        distances[block] = np.round(partial_distances.min(axis=1) + squares[block], 2)
    reference, distances = np.split(distances, [len(simulated)])
    is_unusual = distances > np.quantile(reference, 1 - _UNUSUAL_FRACTION)
    is_frequent = special.bdtrc(is_unusual.sum() - 1, len(observed), _UNUSUAL_FRACTION) < _ALPHA
    return is_unusual if is_frequent else distances > reference.max()
