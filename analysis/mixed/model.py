"""A formula fitted to a frame, with the tests of its coefficients and its marginal means."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy import linalg, special

from ...numerics.arrays import FloatArray
from ...numerics.threads import limit_blas_threads
from ...support.errors import InputError
from ...support.text_formatting import format_list
from ..inputs import require_choice, to_binary
from ..stats.t_tests import compute_t_tests, holm
from .design import Coding, DesignMatrix, build_design_matrix, build_random_blocks
from .estimates import MixedEstimates
from .expression import Expression
from .formula import Formula, Term, format_term
from .frame import ModelFrame
from .linear import LinearEstimates
from .logistic import LogisticEstimates, build_category_counts

Family = Literal["gaussian", "binomial", "ordinal"]
MAX_CATEGORIES = 30


def solve_least_squares(basis: FloatArray, columns: FloatArray) -> FloatArray:
    """Solve least squares without a singular-value cutoff, which would depend on the predictors' units."""
    q_factor, r_factor = np.linalg.qr(basis)
    return linalg.solve_triangular(r_factor, q_factor.T @ columns)


@dataclass(frozen=True)
class MixedModel:
    """A fitted model: its formula, data, design matrix and estimates."""

    formula: Formula
    frame: ModelFrame
    family: Family
    coding: Coding
    fixed: DesignMatrix
    estimates: MixedEstimates
    log_likelihood: float

    @property
    def tested_terms(self) -> list[Term]:
        """The fixed terms except the intercept."""
        return [term for term in self.formula.fixed if term]

    @property
    def categories(self) -> list[str]:
        """The response categories of a binomial or ordinal model, in ascending order."""
        response = self.formula.response
        if response in self.frame.levels:
            return [str(level) for level in self.frame.levels[response]]
        return [f"{value:g}" for value in np.unique(self.frame.values[response])]

    def compute_contrast_tests(self, weights: FloatArray) -> dict[str, FloatArray]:
        """Return t tests and intervals for each row of `weights` on the coefficients."""
        estimates = self.estimates
        variance = (weights @ estimates.covariance * weights).sum(axis=1)
        if estimates.separated:
            variance[:] = np.nan
        return compute_t_tests(weights @ estimates.beta, variance, estimates.compute_df(weights))

    def build_coefficient_table(self) -> pd.DataFrame:
        """Return one row per coefficient. As in R's `clmm`, ordinal thresholds replace the intercept."""
        estimates = self.estimates
        names = np.array(self.fixed.names)[estimates.estimable_mask]
        table = pd.DataFrame(self.compute_contrast_tests(np.eye(len(names))), names)
        if self.family == "ordinal" and isinstance(estimates, LogisticEstimates):
            weights = np.eye(len(names) + len(estimates.thresholds))[len(names) :]
            weights[:, 0] = -1
            variance = np.diag(weights @ estimates.joint_covariance @ weights.T)
            thresholds = compute_t_tests(
                estimates.thresholds - estimates.beta[0],
                np.full_like(variance, np.nan) if estimates.separated else variance,
                np.full_like(variance, table["df"].iloc[0]),
            )
            labels = ["|".join(pair) for pair in itertools.pairwise(self.categories)]
            table = pd.concat([pd.DataFrame(thresholds, labels), table[1:]])
        return table.rename_axis("term")

    @cached_property
    def _aliases(self) -> FloatArray:
        """Each design column as a linear combination of the independent columns."""
        return solve_least_squares(self.fixed.matrix[:, self.estimates.estimable_mask], self.fixed.matrix)

    def estimate_contrasts(self, weights: FloatArray) -> dict[str, FloatArray]:
        """Run `compute_contrast_tests` for `weights` on all design columns, with NaN if not estimable."""
        estimable_weights = weights[:, self.estimates.estimable_mask]
        is_estimable = np.asarray(estimable_weights.any(axis=1))
        if not self.estimates.estimable_mask.all():
            is_estimable &= np.isclose(estimable_weights @ self._aliases, weights, atol=1e-7).all(axis=1)
        return self.compute_contrast_tests(np.where(is_estimable[:, None], estimable_weights, np.nan))

    def build_reference_grid(self, names: Sequence[str]) -> tuple[pd.DataFrame, FloatArray]:
        """Return the level combinations of the factors `names`, and each marginal mean's design row."""
        levels = self.frame.levels
        variables = dict.fromkeys(variable for term in self.formula.fixed for variable in term)
        factors = {variable.label: variable for variable in variables if variable in levels}
        for name in names:
            require_choice("The factor", name, factors)
        if len(set(names)) < len(names):
            raise InputError(f"A factor is named twice in {', '.join(names)}.")
        selected_factors = [factors[name] for name in names]
        cells = list(itertools.product(*(levels[variable] for variable in selected_factors)))
        codes = np.array(list(np.ndindex(*(len(levels[variable]) for variable in selected_factors))), int)
        values: dict[Expression, np.ndarray] = {}
        for variable in variables:
            if variable in selected_factors:
                values[variable] = np.eye(len(levels[variable]))[codes[:, selected_factors.index(variable)]]
            elif variable in levels:
                values[variable] = np.full((len(cells), len(levels[variable])), 1 / len(levels[variable]))
            else:
                values[variable] = np.repeat(self.frame.at_means[variable], len(cells), axis=0)
        grid = build_design_matrix(ModelFrame(len(cells), values, levels), self.formula.fixed, self.coding)
        return pd.DataFrame(cells, columns=list(names)), grid.matrix

    def compute_means(self, factors: Sequence[str]) -> pd.DataFrame:
        """Compute the marginal means of `factors`, as described in `MixedFit.means`."""
        cells, weights = self.build_reference_grid(factors)
        table = pd.DataFrame(self.estimate_contrasts(weights)).drop(columns=["statistic", "p"])
        if self.family == "binomial":
            table[["estimate", "low", "high"]] = special.expit(table[["estimate", "low", "high"]])
            table["se"] *= table["estimate"] * (1 - table["estimate"])
        return pd.concat([cells, table], axis=1)

    def compute_contrasts(self, factor: str, by: Sequence[str]) -> pd.DataFrame:
        """Compute the pairwise differences of `factor`, as described in `MixedFit.contrasts`."""
        cells, weights = self.build_reference_grid([*by, factor])
        level_count = cells[factor].nunique()
        pairs = np.array(list(itertools.combinations(range(level_count), 2)))
        first, second = (np.arange(0, len(cells), level_count)[:, None, None] + pairs).reshape(-1, 2).T
        levels = cells[factor].to_numpy()
        differences = self.estimate_contrasts(weights[first] - weights[second])
        table = pd.DataFrame({"first": levels[first], "second": levels[second]} | differences)
        table.insert(len(table.columns) - 2, "p_adjusted", holm(table["p"]))
        return pd.concat([cells[list(by)].iloc[first].reset_index(drop=True), table], axis=1)


def _compute_binomial_counts(response: Expression, frame: ModelFrame) -> tuple[FloatArray, float]:
    """Return each row's failures and successes, and the log binomial coefficients, which R includes."""
    values = frame.values[response]
    if len(frame.levels.get(response, ())) > 2:
        level_list = format_list(frame.levels[response], 5)
        raise InputError(
            f"'{response.label}' must have two values for a logistic model, but has {level_list}."
        )
    if values.ndim == 2:
        counts = values[:, ::-1]
        repeats = frame.weights
    else:
        proportions = values if frame.weighted_by else to_binary(values, response.label)
        counts = np.column_stack([1 - proportions, proportions]) * frame.weights[:, None]
        repeats = np.ones(frame.size)
    if (is_invalid := ((counts < 0) | (np.abs(counts - counts.round()) > 0.05)).any(axis=1)).any():
        failures, successes = counts[is_invalid][0]
        raise InputError(
            f"{response.label} must give integer counts, but gives {successes:g} successes and "
            f"{failures:g} failures. A proportion needs its number of trials as `weights`."
        )
    counts = counts.round()
    log_binomial_coefficients = special.gammaln(counts.sum(axis=1) + 1) - special.gammaln(counts + 1).sum(
        axis=1
    )
    return counts * repeats[:, None], float(repeats @ log_binomial_coefficients)


def _compute_ordinal_counts(formula: Formula, frame: ModelFrame) -> FloatArray:
    response = formula.response
    if () not in formula.fixed or response.function == "cbind":
        raise InputError("An ordinal model needs an intercept, and one rating in each row.")
    if response in frame.unordered:
        raise InputError(
            f"The order of '{response.label}' is unknown. Give numbers, or an ordered Categorical."
        )
    categories, codes = np.unique(frame.values[response], return_inverse=True)
    if len(categories) > MAX_CATEGORIES:
        raise InputError(
            f"An ordinal model takes up to {MAX_CATEGORIES} categories, but {response.label} has "
            f"{len(categories)}. Fit single ratings, or a linear model."
        )
    return build_category_counts(codes, frame.weights)


@limit_blas_threads()
def fit_model(
    formula: Formula, frame: ModelFrame, family: Family | None, reml: bool, coding: Coding
) -> MixedModel:
    """Fit `formula` to `frame` by maximizing the likelihood.

    If `family` is None, it is binomial for counts and two-level text, and gaussian otherwise.
    """
    response = formula.response
    if family is None:
        is_binary = response.function == "cbind" or len(frame.levels.get(response, ())) == 2
        family = "binomial" if is_binary else "gaussian"
    require_choice("family", family, get_args(Family))
    fixed = build_design_matrix(frame, formula.fixed, coding)
    blocks = build_random_blocks(frame, formula, coding)
    cell = frame.compute_group_index(formula.predictors)
    if family != "gaussian":
        counts, constant = (
            _compute_binomial_counts(response, frame)
            if family == "binomial"
            else (_compute_ordinal_counts(formula, frame), 0)
        )
        if np.count_nonzero(counts.sum(axis=0)) < 2:
            raise InputError(f"The response {response.label} is constant, so nothing can be tested.")
        estimates = LogisticEstimates(counts, cell, fixed.matrix, blocks)
        return MixedModel(
            formula, frame, family, coding, fixed, estimates, estimates.log_likelihood + constant
        )
    if response.function == "cbind" or response in frame.levels:
        raise InputError(f"'{response.label}' must hold numbers, one in each row, for a linear model.")
    for block in blocks:
        if np.bincount(block.index).max() <= block.width:
            raise InputError(
                f"No level of '{format_term(block.group)}' has more rows than its {block.width} random "
                "effects, so these are confounded with the residual. Remove the highest-order slope."
            )
    estimates = LinearEstimates(frame.values[response], frame.weights, cell, fixed.matrix, blocks, reml)
    return MixedModel(formula, frame, family, coding, fixed, estimates, estimates.log_likelihood)
