"""A fitted conflict model."""

import itertools
import math
from dataclasses import field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from ....models.conflict import CONFLICT
from ....numerics.arrays import FloatArray
from ....numerics.conflict import PARAMETERS, integrate_densities
from ....paradigms.conventions import CONGRUENT
from ....support.errors import InputError
from ...result import Result, compute_information_criteria
from ..goodness_of_fit import (
    TrialPredictions,
    compute_misfit_table,
    compute_quantile_table,
    format_misfit_warnings,
)
from .problem import ConflictProblem, to_point, validate_parameters

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes

CONDITIONS = {True: CONGRUENT, False: "incongruent"}
CONFOUNDED_R = 0.9
_PAPER_NOISE = 4 * math.sqrt(1000)
"""The paper's noise of σ = 4 for times in ms, converted for times in seconds."""


class ConflictFit(Result):
    """A fitted conflict model. Noise is 1, `a` is the full separation, and times are in seconds."""

    parameters: dict[str, float]
    free: tuple[str, ...]
    intervals: dict[str, tuple[float, float]]
    """The 95% confidence intervals, truncated at the bounds of each parameter."""
    intervals_over: str
    """`subjects` if the intervals generalize to new subjects, or `trials` if only to new trials."""
    correlations: pd.DataFrame = field(repr=False)
    """The correlations between the estimation errors, over trials."""
    log_likelihood: float
    n: int
    n_dropped: int
    n_timeouts: int = 0
    """The number of the `n` trials that had no response by the deadline."""
    n_subjects: int
    converged: bool
    estimate_flags: tuple[str, ...] = field(repr=False)
    """Warnings about the estimates that apply even if the model is correct."""
    problem: ConflictProblem = field(repr=False)
    trial_scores: FloatArray = field(repr=False)
    """The derivatives of each trial's log density by the free parameters."""

    def shown(self) -> dict[str, Any]:
        """Return the fields that are printed and exported, by name."""
        derived = ("paper_units", "confounded", "aic", "misfit_p", "flags")
        return super().shown() | {name: getattr(self, name) for name in derived}

    @property
    def _values(self) -> FloatArray:
        return np.array([[self.parameters[name] for name in PARAMETERS]])

    @property
    def paper_units(self) -> dict[str, float]:
        """The parameters in the units of Ulrich et al. (2015) and DMCfun: ms, with a noise of 4."""
        parameters = self.parameters
        return {
            "bound": parameters["a"] / 2 * _PAPER_NOISE,
            "drift": parameters["v"] * _PAPER_NOISE / 1000,
            "amplitude": parameters["amplitude"] * _PAPER_NOISE,
            "tau_ms": parameters["tau_s"] * 1000,
            "shape": parameters["shape"],
            "start_shape": parameters["start_shape"],
            "non_decision_ms": parameters["non_decision_s"] * 1000,
            "non_decision_sd_ms": parameters["non_decision_sd_s"] * 1000,
        }

    @property
    def aic(self) -> float:
        """Akaike's information criterion."""
        return compute_information_criteria(self.log_likelihood, len(self.free), self.n)["aic"]

    @property
    def confounded(self) -> tuple[tuple[str, str], ...]:
        """The pairs of parameters whose estimation errors have an absolute correlation above 0.9."""
        matrix = self.correlations.to_numpy()
        return tuple(
            (self.free[first], self.free[second])
            for first, second in itertools.combinations(range(len(self.free)), 2)
            if abs(matrix[first, second]) > CONFOUNDED_R
        )

    @cached_property
    def _curves(self) -> tuple[FloatArray, FloatArray]:
        """The densities and CDFs within the contaminant window, with shape congruent × correct × times."""
        problem = self.problem
        densities = problem.compute_densities(to_point(self._values))[0, :, :2]
        cdf = integrate_densities(densities)
        if problem.has_timeouts:
            return densities, cdf * problem.step_s
        # The contaminant window can extend past the end of the grid.
        tail_mass = (
            2 * problem.contaminants.density * max(0, problem.contaminants.window_s - problem.times[-1])
        )
        return densities, cdf / (cdf[..., -1:].sum(axis=1, keepdims=True) + tail_mass / problem.step_s)

    @cached_property
    def misfit(self) -> pd.DataFrame:
        """Goodness-of-fit tests of each condition's response times, and of its accuracy by RT quintile."""
        problem = self.problem
        densities, cdf = self._curves

        def interpolate_by_trial(curves: FloatArray, times: FloatArray) -> FloatArray:
            incongruent, congruent = (np.interp(times, problem.times, curve) for curve in curves)
            return np.where(problem.congruent, congruent, incongruent)

        predictions = TrialPredictions(
            problem.rt,
            problem.correct,
            problem.is_timeout,
            partial(interpolate_by_trial, cdf.sum(axis=1)),
            interpolate_by_trial(densities[:, 1] / densities.sum(axis=1), problem.rt),
            self.trial_scores,
        )
        cells = {name: np.flatnonzero(problem.congruent == level) for level, name in CONDITIONS.items()}
        return compute_misfit_table(predictions, cells)

    @cached_property
    def misfit_p(self) -> float:
        """The smallest p value in `misfit`, corrected for multiple tests. A value below .05 raises a flag."""
        return float(self.misfit["p"].to_numpy().min())

    @cached_property
    def flags(self) -> tuple[str, ...]:
        """All warnings about the fit, with goodness-of-fit warnings first."""
        return (*format_misfit_warnings(self.misfit, "correct"), *self.estimate_flags)

    @cached_property
    def quantiles(self) -> pd.DataFrame:
        """Observed and predicted RT quantiles and response proportions. The upper boundary is `correct`."""
        problem = self.problem
        cells = {}
        for level, name in CONDITIONS.items():
            cell = problem.congruent == level
            cells[name] = (
                problem.rt[cell],
                problem.correct[cell],
                problem.is_timeout[cell],
                self._curves[1][int(level)],
            )
        return compute_quantile_table(problem.times, cells)

    def plot(self, axes: "Sequence[Axes] | None" = None) -> "Sequence[Axes]":
        """Plot observed and predicted RT quantiles and conditional accuracy on two `axes` or a new figure."""
        from ...figures.predictions import plot_predictions

        return plot_predictions([self.quantiles], [self.misfit], axes, "correct")

    def sample(self, n: int, seed: int = 0) -> pd.DataFrame:
        """Draw `n` trials of the fitted process, without contaminants. Congruency alternates.

        Returns:
            A table with the columns `congruent`, `correct` and `response_time`.
        """
        return sample_conflict(n, seed, **self.parameters)


def sample_conflict(n: int, seed: int = 0, **parameters: float) -> pd.DataFrame:
    """Draw trials from the conflict model.

    Args:
        n: The number of trials. Congruent and incongruent trials alternate.
        seed: The random seed. The same seed gives the same trials.
        parameters: The values of all eight parameters, named as in `ConflictFit.parameters`.

    Returns:
        A table with the columns `congruent`, `correct` and `response_time`.
    """
    if set(parameters) != set(PARAMETERS):
        raise InputError(
            f"The conflict model needs a value for each of {', '.join(PARAMETERS)}, but got "
            f"{list(parameters)}."
        )
    if not isinstance(n, int | np.integer) or n < 0:
        raise InputError(f"n must be a non-negative integer number of trials, but is {n}.")
    validate_parameters(parameters)
    values = {name: np.array([value], float) for name, value in parameters.items()}
    uniforms = np.column_stack(
        [
            np.random.default_rng([seed, 0]).random((n, 2)),
            special.ndtr(np.random.default_rng([seed, 1]).normal(size=n)),
        ]
    )
    congruent = np.arange(n) % 2 == 0
    times, correct = CONFLICT.simulate(values, np.zeros(n, int), 2.0 * congruent - 1, uniforms)
    return pd.DataFrame({CONGRUENT: congruent, "correct": correct, "response_time": times})
