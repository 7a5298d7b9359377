"""Likelihood-ratio tests between models fitted by maximum likelihood to the same rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from ...numerics.arrays import FloatArray
from ...support.errors import InputError
from ..inputs import to_name_list
from ..result import Result, compute_information_criteria
from .design import find_independent_columns
from .diagnostics import iter_convergence_flags, iter_design_flags, iter_variance_flags
from .fitting import MixedFit, summarize_model
from .formula import format_term, parse_formula
from .frame import build_model_frame
from .model import Family, MixedModel, fit_model

_UNTESTED = {"chi2": np.nan, "df": np.nan, "p": np.nan}


class ModelComparison(Result):
    """The result of `compare_mixed`."""

    n_observations: int
    n_dropped: int
    table: pd.DataFrame
    """One row per model, by ascending parameter count, each tested against the previous model."""
    flags: tuple[str, ...]


class Stepwise(Result):
    """The result of `step_mixed`."""

    table: pd.DataFrame
    """One row for each test of each step."""
    final: MixedFit
    flags: tuple[str, ...]


def _spans_columns(outer: FloatArray, inner: FloatArray) -> bool:
    return not find_independent_columns(np.hstack([outer, inner]))[outer.shape[1] :].any()


def _contains_model(larger: MixedModel, smaller: MixedModel) -> bool:
    return _spans_columns(larger.fixed.matrix, smaller.fixed.matrix) and all(
        any(
            np.array_equal(outer.index, inner.index)
            and _spans_columns(outer.columns.matrix, inner.columns.matrix)
            for outer in larger.estimates.blocks
        )
        for inner in smaller.estimates.blocks
    )


def _run_likelihood_ratio_test(larger: MixedModel, smaller: MixedModel) -> dict[str, float]:
    df = larger.estimates.n_parameters - smaller.estimates.n_parameters
    chi2 = max(0.0, 2 * (larger.log_likelihood - smaller.log_likelihood))
    return {"chi2": chi2, "df": df, "p": special.chdtrc(df, chi2)} if df else _UNTESTED


def _collect_model_flags(models: Sequence[MixedModel]) -> list[str]:
    checks = (iter_convergence_flags, iter_variance_flags, iter_design_flags)
    return [f"{model.formula}: {flag}" for model in models for check in checks for flag in check(model)]


def compare_mixed(
    formulas: Sequence[str], table: pd.DataFrame, *, family: Family | None = None, weights: str | None = None
) -> ModelComparison:
    """Compare models of one response by AIC and BIC, and nested models by their likelihood ratio.

    Args:
        formulas: Two or more formulas. All are fitted by maximum likelihood to the rows that are
            complete for every formula.
        table: One row per trial.
        family: As for `fit_mixed`.
        weights: As for `fit_mixed`.

    Returns:
        One row per model, tested against the next smaller model if that is nested in it.
    """
    parsed = [parse_formula(formula) for formula in to_name_list(formulas)]
    if len(parsed) < 2 or len({formula.response for formula in parsed}) > 1:
        raise InputError(
            f"A comparison needs two or more formulas with the same response, but formulas={formulas!r}."
        )
    frame = build_model_frame(table, parsed, weights)
    models = [fit_model(formula, frame, family, False, "treatment") for formula in parsed]
    models.sort(key=lambda model: model.estimates.n_parameters)
    rows = []
    flags = _collect_model_flags(models)
    for smaller, model in zip([None, *models], models, strict=False):
        nested = smaller is not None and _contains_model(model, smaller)
        if smaller and not nested:
            flags.append(f"{model.formula} does not contain {smaller.formula}: compare them by AIC or BIC.")
        rows.append(
            {
                "formula": str(model.formula),
                "n_parameters": model.estimates.n_parameters,
                "log_likelihood": model.log_likelihood,
                **compute_information_criteria(
                    model.log_likelihood, model.estimates.n_parameters, frame.size
                ),
                **(_run_likelihood_ratio_test(model, smaller) if smaller and nested else _UNTESTED),
                "singular": model.estimates.singular,
                "converged": model.estimates.converged,
            }
        )
    return ModelComparison(
        n_observations=frame.size, n_dropped=frame.n_dropped, table=pd.DataFrame(rows), flags=tuple(flags)
    )


def step_mixed(
    formula: str,
    table: pd.DataFrame,
    *,
    family: Family | None = None,
    weights: str | None = None,
    alpha: float = 0.05,
) -> Stepwise:
    """Eliminate fixed terms stepwise, highest p first, until all removable terms have p < `alpha`.

    A term is removable if no interaction contains it. The random effects are unchanged.

    Args:
        formula: The formula of the full model.
        table: One row per trial.
        family: As for `fit_mixed`.
        weights: As for `fit_mixed`.
        alpha: The significance level of the likelihood-ratio tests.

    Returns:
        Every test of every step, and the final model.
    """
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, but is {alpha}.")
    parsed = parse_formula(formula)
    frame = build_model_frame(table, [parsed], weights)
    model = fit_model(parsed, frame, family, False, "treatment")
    rows = []
    fitted_models = [model]
    for step in range(1, len(parsed.fixed)):
        fixed = model.formula.fixed
        reduced = {
            term: fit_model(
                replace(parsed, fixed=tuple(other for other in fixed if other != term)),
                frame,
                family,
                False,
                "treatment",
            )
            for term in fixed
            if term and not any(set(term) < set(other) for other in fixed)
        }
        fitted_models += reduced.values()
        tests = {term: _run_likelihood_ratio_test(model, smaller) for term, smaller in reduced.items()}
        least_significant = list(tests)[np.argmax([test["p"] for test in tests.values()])]
        should_drop = not tests[least_significant]["p"] < alpha
        rows += [
            {
                "step": step,
                "term": format_term(term),
                **test,
                "dropped": should_drop and term == least_significant,
            }
            for term, test in tests.items()
        ]
        if not should_drop:
            break
        model = reduced[least_significant]
    return Stepwise(
        table=pd.DataFrame(rows),
        final=summarize_model(fit_model(model.formula, frame, family, True, "treatment"), True),
        flags=(
            "The data chose the final model, so its p values are too small.",
            *_collect_model_flags([model for model in fitted_models if not model.estimates.converged]),
        ),
    )
