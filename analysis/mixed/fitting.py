"""The public function `fit_mixed` and its result."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from itertools import combinations
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from ...numerics.threads import limit_blas_threads
from ..inputs import require_choice, to_name_list
from ..result import Result, compute_information_criteria
from ..stats.anova import TermRatio
from .diagnostics import iter_convergence_flags, iter_design_flags, iter_variance_flags
from .f_tests import build_term_table, compute_model_ratios
from .formula import Term, format_term, parse_formula
from .frame import build_model_frame
from .model import Family, MixedModel, fit_model
from .r_code import generate_model_code

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_KINDS = {"gaussian": "linear", "binomial": "logistic", "ordinal": "ordinal"}


class MixedFit(Result):
    """The result of `fit_mixed` or `fit_measure`."""

    formula: str
    family: Family
    reml: bool
    coding: str
    n_observations: int
    n_dropped: int
    """The number of rows dropped for a missing value."""
    groups: dict[str, int]
    n_parameters: int
    log_likelihood: float
    aic: float
    bic: float
    converged: bool
    singular: bool
    coefficients: pd.DataFrame
    tests: pd.DataFrame
    """The type III F tests, with one row per term."""
    variances: pd.DataFrame
    correlations: pd.DataFrame
    steps: tuple[str, ...]
    """Descriptions of the automatic modelling decisions, such as how a default model was selected."""
    flags: tuple[str, ...]
    model: MixedModel = field(repr=False)

    @property
    def kind(self) -> str:
        """The name of the model type, such as `logistic mixed model`."""
        return f"{_KINDS[self.family]} {'mixed model' if self.groups else 'model'}"

    def means(self, *factors: str) -> pd.DataFrame:
        """Compute estimated marginal means, as R's emmeans does.

        Args:
            *factors: The factors that define the cells. The levels of other factors are weighted equally,
                and covariates are held at their means.

        Returns:
            One row per cell, with its interval. A logistic model gives the probabilities of a subject with
            zero random effects, and an ordinal model gives log odds relative to the mean threshold.
        """
        return self.model.compute_means(factors)

    def contrasts(self, factor: str, by: Sequence[str] = ()) -> pd.DataFrame:
        """Compute all pairwise differences between the marginal means of `factor`.

        Args:
            factor: The factor whose levels are compared.
            by: The factors within whose cells the levels are compared.

        Returns:
            One row per pair, first minus second, with Holm's correction over all rows.
        """
        return self.model.compute_contrasts(factor, to_name_list(by))

    def r_code(self, data: str = "trials") -> str:
        """Return R code that fits this model and prints its tests.

        Args:
            data: The name of the R variable that holds the same table.

        Returns:
            Code for lmerTest, lme4 or ordinal, with sum-to-zero contrasts.
        """
        return generate_model_code(self.model, self.reml, data)

    def plot(self, *factors: str, ax: "Axes | None" = None) -> "Axes":
        """Plot the coefficients, or the marginal means of `factors`, with their 95% intervals.

        Args:
            *factors: As for `means`. If empty, all coefficients except the intercept are plotted.
            ax: The axes to draw on. By default, a new figure is created.

        Returns:
            The axes.
        """
        from ..figures.intervals import plot_intervals

        response = self.model.formula.response.label
        if not factors:
            plotted_coefficients = self.coefficients.drop(format_term(()), errors="ignore")
            unit = response if self.family == "gaussian" else f"the log odds of {response}"
            return plot_intervals(
                plotted_coefficients if len(plotted_coefficients) else self.coefficients,
                f"Effect on {unit}",
                0,
                ax,
            )
        means = self.means(*factors)
        means.index = [", ".join(map(str, cell)) for cell in means[list(factors)].itertuples(index=False)]
        unit = {"gaussian": "Mean", "binomial": "Probability", "ordinal": "Log odds"}[self.family]
        return plot_intervals(means.rename_axis(", ".join(factors)), f"{unit} of {response}", None, ax)


@limit_blas_threads()
def summarize_model(
    model: MixedModel,
    reml: bool,
    steps: Sequence[str] = (),
    flags: Sequence[str] = (),
    ratios: Mapping[Term, TermRatio] | None = None,
) -> MixedFit:
    """Build the `MixedFit` of `model`. If given, `ratios` replace the model's default F tests."""
    estimates = model.estimates
    variances = []
    correlations = []
    for block, covariance in zip(estimates.blocks, estimates.random_covariances, strict=True):
        group = format_term(block.group)
        names = block.columns.names
        sds = np.sqrt(np.diag(covariance))
        variances += [(group, name, sd) for name, sd in zip(names, sds, strict=True)]
        correlations += [
            (group, names[i], names[j], covariance[i, j] / (sds[i] * sds[j] or np.nan))
            for i, j in combinations(range(block.width), 2)
        ]
    if model.family == "gaussian":
        variances.append(("Residual", "", estimates.sigma * np.sqrt(model.frame.weights.mean())))
    response = model.formula.response
    if model.family == "binomial" and response in model.frame.levels:
        steps = [*steps, f"The model is of the chance that {response.label} is {model.categories[1]}."]
    return MixedFit(
        formula=str(model.formula),
        family=model.family,
        reml=reml and model.family == "gaussian",
        coding=model.coding,
        n_observations=model.frame.size,
        n_dropped=model.frame.n_dropped,
        groups={format_term(block.group): block.n_groups for block in estimates.blocks},
        n_parameters=estimates.n_parameters,
        log_likelihood=model.log_likelihood,
        **compute_information_criteria(model.log_likelihood, estimates.n_parameters, model.frame.size),
        converged=estimates.converged and not estimates.separated,
        singular=estimates.singular,
        coefficients=model.build_coefficient_table(),
        tests=build_term_table(compute_model_ratios(model) if ratios is None else ratios),
        variances=pd.DataFrame(variances, columns=["group", "term", "sd"]),
        correlations=pd.DataFrame(correlations, columns=["group", "first", "second", "correlation"]),
        steps=tuple(steps),
        flags=(
            *flags,
            *iter_convergence_flags(model),
            *iter_variance_flags(model),
            *iter_design_flags(model),
        ),
        model=model,
    )


def fit_mixed(
    formula: str,
    table: pd.DataFrame,
    reml: bool = True,
    *,
    family: Family | None = None,
    contrasts: Literal["treatment", "sum"] = "treatment",
    weights: str | None = None,
) -> MixedFit:
    """Fit a mixed model, as lme4 does (Bates, Mächler, Bolker & Walker, 2015).

    Args:
        formula: An lme4 formula, such as `rt ~ congruent * soa + (1 + congruent | subject)`.
        table: One row per trial. Rows with a missing value are dropped and counted.
        reml: Whether to fit a linear model by REML. All other fits use maximum likelihood.
        family: `gaussian` for a linear model, `binomial` for a logistic one, or `ordinal` for cumulative
            logits. By default `binomial` for `cbind(hits, misses)` and two-level text, else `gaussian`.
        contrasts: The coding of the coefficients. No test of a term depends on it.
        weights: A column with each row's precision in a linear model, or else its number of trials.

    Returns:
        The estimates, with type III tests. A linear model's degrees of freedom are Satterthwaite's.
    """
    require_choice("contrasts", contrasts, ("treatment", "sum"))
    parsed = parse_formula(formula)
    return summarize_model(
        fit_model(parsed, build_model_frame(table, [parsed], weights), family, reml, contrasts), reml
    )
