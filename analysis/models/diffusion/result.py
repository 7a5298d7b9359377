"""A fitted diffusion model. Derived statistics are computed lazily, on first access."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from ....numerics.arrays import BoolArray, FloatArray, IntArray
from ....numerics.wiener import wiener_log_pdf, wiener_sample
from ....support.errors import InputError
from ...inputs import to_binary, to_seconds
from ...result import TAIL_PROBABILITY, Result, compute_information_criteria
from ..goodness_of_fit import compute_misfit_table, compute_quantile_table, format_misfit_warnings
from . import uncertainty
from .ks_distance import KsDistance
from .layout import Predictors, parse_condition_labels, parse_predictors
from .problem import DiffusionProblem

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Method = Literal["ml", "ks"]
ConditionLabels = Mapping[str, ArrayLike] | None
MIN_TRIALS_PER_PARAMETER = 10
_MAX_AVERAGED_TRIALS = 50
"""With predictors, a cell's predicted distribution is averaged over this number of its trials."""


class DiffusionFit(Result):
    """A fitted diffusion model.

    Noise is 1, `a` is the full separation, `t0` the minimum non-decision time.
    """

    method: Method
    parameters: dict[str, float]
    """The free and fixed parameters, by names such as `a`, `v[easy]` and `v[coherence]`."""
    free: tuple[str, ...]
    contaminant_rate: float
    log_likelihood: float
    n: int
    n_dropped: int
    """The number of trials with a missing response time, response, condition or predictor."""
    n_timeouts: int = 0
    """The number of the `n` trials that had no response by the deadline."""
    converged: bool
    problem: DiffusionProblem = field(repr=False)
    resamples: FloatArray = field(repr=False)
    """The free parameters of each bootstrap fit, or NaN where it did not converge."""

    def shown(self) -> dict[str, Any]:
        """Return the fields that are printed and exported, by name."""
        derived = (
            *("standard_errors", "intervals", "aic", "bic", "ks", "misfit_p"),
            *("at_bound", "unidentified", "quantiles", "flags"),
        )
        convention = "noise 1; a is the full separation; non-decision time runs from t0 to t0 + st0"
        return {"convention": convention} | super().shown() | {name: getattr(self, name) for name in derived}

    @cached_property
    def _point(self) -> FloatArray:
        return np.array(list(self.parameters.values()))

    @cached_property
    def _trial_parameters(self) -> FloatArray:
        return self.problem.compute_trial_parameters(
            self._point, self.problem.entry_indices, self.problem.weights
        )

    @property
    def aic(self) -> float:
        """Akaike's information criterion."""
        return compute_information_criteria(self.log_likelihood, len(self.free), self.n)["aic"]

    @property
    def bic(self) -> float:
        """The Bayesian information criterion."""
        return compute_information_criteria(self.log_likelihood, len(self.free), self.n)["bic"]

    @cached_property
    def misfit(self) -> pd.DataFrame:
        """Goodness-of-fit tests of each condition's response times, and of its choices by RT quintile."""
        problem = self.problem
        predictions = problem.predict_trials(self._point, problem.compute_scores(self._point))
        return compute_misfit_table(
            predictions, {problem.format_cell_name(cell): cell for cell in problem.cells}
        )

    @cached_property
    def ks(self) -> float:
        """The largest Kolmogorov-Smirnov distance of any cell. With predictors it is NaN."""
        return (
            np.nan
            if self.problem.layout.slopes
            else float(KsDistance(self.problem).compute_residuals(self._point).max())
        )

    @cached_property
    def misfit_p(self) -> float:
        """The smallest p value in `misfit`, corrected for multiple tests. A value below .05 raises a flag."""
        return float(self.misfit["p"].to_numpy().min())

    def _get_free_names(self, entry_mask: BoolArray) -> tuple[str, ...]:
        return tuple(
            self.problem.layout.names[entry] for entry in np.flatnonzero(entry_mask & self.problem.free)
        )

    @cached_property
    def _is_at_bound(self) -> BoolArray:
        return uncertainty.is_at_bound(self.problem, self._point)

    @cached_property
    def _is_unbounded(self) -> BoolArray:
        return uncertainty.find_unbounded_entries(self.problem, self._point)

    @cached_property
    def _hessian_errors(self) -> FloatArray:
        is_interior = self.problem.free & ~self._is_at_bound & (self.method == "ml")
        return uncertainty.compute_hessian_errors(self.problem, self._point, is_interior)

    @property
    def at_bound(self) -> tuple[str, ...]:
        """The free parameters that lie at a bound."""
        return self._get_free_names(self._is_at_bound)

    @property
    def unidentified(self) -> tuple[str, ...]:
        """The free parameters that the trials do not identify."""
        return self._get_free_names(self._is_unbounded | np.isinf(self._hessian_errors))

    @cached_property
    def _uncertainty(self) -> FloatArray:
        """The standard error and the lower and upper confidence limit of each free parameter."""
        free = self.problem.free
        draws = self.resamples[~np.isnan(self.resamples).any(axis=1)]
        if len(draws) > 1:
            table = np.vstack(
                [
                    draws.std(axis=0, ddof=1),
                    np.quantile(draws, [TAIL_PROBABILITY, 1 - TAIL_PROBABILITY], axis=0),
                ]
            )
        else:
            errors = self._hessian_errors[free]
            interval_bounds = (
                self._point[free] + special.ndtri([[TAIL_PROBABILITY], [1 - TAIL_PROBABILITY]]) * errors
            )
            table = np.vstack(
                [errors, np.clip(interval_bounds, self.problem.low[free], self.problem.high[free])]
            )
        return np.where(np.isin(self.free, self.unidentified), np.nan, table)

    @property
    def standard_errors(self) -> dict[str, float]:
        """The standard errors, from the bootstrap if one was run, else from the observed information."""
        return dict(zip(self.free, self._uncertainty[0].tolist(), strict=True))

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The 95% confidence intervals, computed by the same method as `standard_errors`."""
        interval_bounds = self._uncertainty[1:].T.tolist()
        return {name: (low, high) for name, (low, high) in zip(self.free, interval_bounds, strict=True)}

    @cached_property
    def estimate_flags(self) -> tuple[str, ...]:
        """Warnings about the estimates that apply even if the model is correct."""
        flags = []
        if not self.converged:
            flags.append("The fit did not converge.")
        if self.at_bound:
            flags.append(f"At a bound: {', '.join(self.at_bound)}.")
        if unbounded_names := self._get_free_names(self._is_unbounded):
            flags.append(
                f"Unidentified, as one boundary is all but never reached: {', '.join(unbounded_names)}."
            )
        if flat_names := [name for name in self.unidentified if name not in unbounded_names]:
            flags.append(f"Unidentified, as the likelihood is flat: {', '.join(flat_names)}.")
        if self.n < MIN_TRIALS_PER_PARAMETER * len(self.free):
            flags.append(f"{self.n} trials are few for {len(self.free)} parameters.")
        if failed_count := np.isnan(self.resamples).any(axis=1).sum():
            flags.append(
                f"{failed_count} of {len(self.resamples)} bootstrap fits did not converge and are left out."
            )
        return tuple(flags)

    @cached_property
    def flags(self) -> tuple[str, ...]:
        """All warnings about the fit, with goodness-of-fit warnings first."""
        return (*format_misfit_warnings(self.misfit), *self.estimate_flags)

    def _compute_cell_cdf(self, cell: IntArray, times: FloatArray, upper: bool) -> FloatArray:
        """Return the probability that a trial of `cell` ends at boundary `upper` by each of `times`."""
        rows = self._trial_parameters[cell[:1]]
        if self.problem.layout.slopes:
            sorted_parameters = self._trial_parameters[cell][np.lexsort(self._trial_parameters[cell].T)]
            rows = sorted_parameters[
                ((np.arange(_MAX_AVERAGED_TRIALS) + 0.5) / _MAX_AVERAGED_TRIALS * len(cell)).astype(int)
            ]
        is_upper = np.full(len(rows) * len(times), upper)
        probabilities = self.problem.compute_cdf(
            np.repeat(rows, len(times), axis=0), np.tile(times, len(rows)), is_upper
        )
        return probabilities.reshape(len(rows), -1).mean(axis=0)

    @cached_property
    def quantiles(self) -> pd.DataFrame:
        """Observed and predicted RT quantiles and response proportions, for each cell and boundary."""
        problem = self.problem
        times = np.geomspace(problem.rt.min() / 2, 10 * problem.rt.max(), 300)
        cells = {}
        for cell in problem.cells:
            cdf = np.array([self._compute_cell_cdf(cell, times, is_upper) for is_upper in (False, True)])
            cells[problem.format_cell_name(cell)] = (
                problem.rt[cell],
                problem.upper[cell],
                problem.is_timeout[cell],
                cdf,
            )
        return compute_quantile_table(times, cells)

    def plot(self, axes: "Sequence[Axes] | None" = None) -> "Sequence[Axes]":
        """Plot observed and predicted RT quantiles, and choices by RT, on two `axes` or a new figure."""
        from ...figures.predictions import plot_predictions

        return plot_predictions([self.quantiles], [self.misfit], axes)

    def _compute_parameter_columns(
        self, trial_count: int, by: ConditionLabels, predictors: Predictors | None
    ) -> FloatArray:
        terms = self.problem.layout.build_terms(
            trial_count, parse_condition_labels(by, trial_count), parse_predictors(predictors, trial_count)
        )
        rows = self.problem.compute_trial_parameters(self._point, *terms)
        if not (is_within_limits := self.problem.is_within_limits(rows)).all():
            raise InputError(
                f"The predictors of row {is_within_limits.argmin() + 1} are missing, or put a parameter out "
                "of bounds."
            )
        return rows.T

    def log_density(
        self,
        rt: ArrayLike,
        upper: ArrayLike,
        by: ConditionLabels = None,
        predictors: Predictors | None = None,
    ) -> FloatArray:
        """Evaluate trials, such as held-out data. The arguments are as for `fit_diffusion`.

        Returns:
            The log density of each trial, contaminants included.
        """
        times = to_seconds(rt, "rt")
        is_upper = to_binary(upper, "upper")
        model_log_density = wiener_log_pdf(
            times, is_upper, *self._compute_parameter_columns(len(times), by, predictors)
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            contaminant_log_density = np.log(self.problem.contaminants.mixed(0.0, times, is_upper))
            return np.logaddexp(model_log_density + np.log1p(-self.contaminant_rate), contaminant_log_density)

    def sample(
        self, n: int, seed: int = 0, by: ConditionLabels = None, predictors: Predictors | None = None
    ) -> tuple[FloatArray, BoolArray]:
        """Draw `n` trials from the fitted model for `by` and `predictors`, without contaminants.

        Returns:
            The response times, and whether each response is at the upper boundary.
        """
        return wiener_sample(
            np.random.default_rng(seed).random((n, 5)), *self._compute_parameter_columns(n, by, predictors)
        )
