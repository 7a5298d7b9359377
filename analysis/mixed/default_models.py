"""The default mixed models of a design."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from math import prod

import numpy as np
import pandas as pd

from ...numerics.arrays import FloatArray
from ...numerics.threads import limit_blas_threads
from ...paradigms.declaration import Measure
from ...support.errors import InputError
from ...support.text_formatting import format_list
from ..inputs import require_columns, to_name_list
from ..stats.anova import TermRatio, compute_contrast_scores, compute_sphericity_epsilon
from ..stats.cell_means import average_by_cell
from .expression import Expression
from .f_tests import compute_model_ratios, compute_partial_eta_squared
from .fitting import MixedFit, fit_mixed, summarize_model
from .formula import Formula, RandomPart, Term, cross_terms, format_term, parse_formula
from .frame import ModelFrame, build_model_frame, find_first_rows
from .model import Family, MixedModel, fit_model

MAX_SLOPE_DF = 4
"""A term with more degrees of freedom, or with half as many as there are subjects, gets one variance."""
MAX_CORRELATED_EFFECTS = 8
"""With more random effects than this, correlations between terms are not estimated."""


def _build_factorial_terms(factors: Sequence[Expression]) -> tuple[Term, ...]:
    return tuple(reduce(cross_terms, ([(factor,)] for factor in factors), [()]))


def _infer_family(trials: pd.DataFrame, response: Expression) -> Family | None:
    require_columns(trials, response.columns)
    if response.name and pd.api.types.infer_dtype(trials[response.name]) == "boolean":
        return "binomial"
    return None


def _compute_residual_cell_means(
    model: MixedModel, subject: Expression, within: Sequence[Expression]
) -> FloatArray:
    """Return each subject's cell means minus the fixed effects. Empty cells get the subject's mean."""
    frame = model.frame
    residuals = frame.values[model.formula.response]
    residuals = residuals - model.fixed.matrix[:, model.estimates.estimable_mask] @ model.estimates.beta
    shape = [frame.count_groups(subject), *(len(frame.levels[factor]) for factor in within)]
    codes = [frame.compute_group_index([subject]), *(frame.values[factor] for factor in within)]
    cells = average_by_cell(residuals, codes, shape)
    return np.where(np.isnan(cells), np.nanmean(cells, axis=1, keepdims=True), cells)


def _compute_subject_level_ratios(
    model: MixedModel, subject: Expression, within: Sequence[Expression], slope_ranks: Mapping[Term, int]
) -> dict[Term, TermRatio]:
    """Return the model's F ratios, with degrees of freedom limited by the number of subjects.

    A term in `slope_ranks` has its own covariance matrix, and Hotelling's scaling corrects for the estimation
    of as many dimensions as its rank. With rank 0, the term's error is the residual, and the limit would make
    its test too conservative. A linear model assumes sphericity for any other term, which therefore gets
    Greenhouse and Geisser's ε.
    """
    frame = model.frame
    subject_df = model.estimates.compute_between_df(frame.compute_group_index([subject]))
    level_counts = {factor.label: len(frame.levels[factor]) for factor in within}
    ratios = {}
    for term, (statistic, df_effect, df, epsilon, *_) in compute_model_ratios(model).items():
        repeated = tuple(variable for variable in term if variable in within)
        within_df = min(df_effect, prod(level_counts[factor.label] - 1 for factor in repeated))
        rank = slope_ranks.get(repeated or term)
        if rank == 0:
            df = min(df, frame.size - len(model.estimates.beta))
        elif rank and within_df > 1:
            rank = min(rank, within_df)
            slope_df = min(df, subject_df) if rank > 1 else subject_df
            reduced_df = slope_df - rank + 1 if slope_df - rank + 1 > 0.5 else np.nan
            statistic *= reduced_df / slope_df
            max_df = df * df_effect / within_df if model.family == "gaussian" else np.inf
            df = min(reduced_df * df_effect / rank, max_df)
        elif model.family == "gaussian":
            df = min(df, subject_df * within_df)
            if within_df > 1:
                cells = _compute_residual_cell_means(model, subject, within)
                epsilon = compute_sphericity_epsilon(
                    compute_contrast_scores(cells, level_counts, [factor.label for factor in repeated])
                )
        else:
            df = subject_df * within_df
        partial_eta_squared = (
            compute_partial_eta_squared(statistic, df_effect, df) if model.family == "gaussian" else np.nan
        )
        ratios[term] = TermRatio(statistic, df_effect, df, epsilon, partial_eta_squared)
    return ratios


def _deduplicate_cells(frame: ModelFrame, response: Expression, design: Sequence[Expression]) -> ModelFrame:
    """Return one row per cell if `response` is constant within every cell, or else all rows."""
    cells = frame.compute_group_index(design)
    rows = find_first_rows(cells)
    values = frame.values[response]
    return frame.select_rows(rows) if np.array_equal(values, values[rows][cells]) else frame


def _select_random_effects(
    fixed: Formula,
    frame: ModelFrame,
    family: Family | None,
    subject: Expression,
    terms: Sequence[Term],
    steps: list[str],
) -> tuple[MixedModel, dict[Term, int]]:
    """Return the largest model that the data support, and the rank of each term's random slopes."""
    term_dfs = {
        term: prod(len(frame.levels[variable]) - 1 for variable in term if variable in frame.levels)
        for term in terms
    }
    max_slope_df = min(MAX_SLOPE_DF, max(1, (frame.count_groups(subject) - 1) // 2))
    slopes = [term for term in terms if term_dfs[term] <= max_slope_df]
    high_df_terms = [term for term in terms if term not in slopes]
    if high_df_terms:
        steps.append(
            f"With so many levels, {format_list(map(format_term, high_df_terms))} had one variance over "
            "subjects."
        )

    def fit_slopes(correlated: bool) -> MixedModel:
        random = [RandomPart(tuple(slopes), (subject,), correlated or len(slopes) == 1)] if slopes else []
        random += [RandomPart(((),), (subject, *term)) for term in high_df_terms]
        return fit_model(replace(fixed, random=tuple(random)), frame, family, True, "sum")

    model = fit_slopes(correlated=False)
    if len(slopes) > 1:
        # If a term is singular by itself, adding correlations with other terms cannot remove the singularity.
        should_try_maximal = (
            not model.estimates.singular and sum(map(term_dfs.__getitem__, slopes)) <= MAX_CORRELATED_EFFECTS
        )
        maximal = fit_slopes(correlated=True) if should_try_maximal else None
        if maximal and maximal.estimates.converged and not maximal.estimates.singular:
            model = maximal
        else:
            full = RandomPart(tuple(slopes), (subject,))
            steps.append(f"The data did not support {full}, so correlations between terms were left out.")
    slope_ranks = {term: term_dfs[term] for term in slopes}
    for block, rank in zip(model.estimates.blocks, model.estimates.ranks, strict=True):
        if rank < block.width and (term := block.columns.terms[0] or block.group[1:]):
            slope_ranks[term] = rank
    if zero_variance_terms := [term for term, rank in slope_ranks.items() if rank == 0]:
        steps.append(
            f"Slopes without variance were left out: {', '.join(map(format_term, zero_variance_terms))}. "
            "Their tests have the degrees of freedom of the reduced model."
        )
        slopes = [term for term in slopes if term not in zero_variance_terms]
        high_df_terms = [term for term in high_df_terms if term not in zero_variance_terms]
        model = fit_slopes(correlated=False)
    if multivariate := [term for term, rank in slope_ranks.items() if rank > 1]:
        steps.append(
            f"The F tests of {format_list(map(format_term, multivariate))} took Hotelling's small-sample "
            "scaling."
        )
    return model, slope_ranks


@limit_blas_threads()
def fit_measure(
    trials: pd.DataFrame,
    measure: Measure,
    *,
    covariates: Sequence[str] = (),
    formula: str | None = None,
    family: Family | None = None,
    subject: str = "subject",
) -> MixedFit:
    """Fit a measure's default mixed model to the trials. The model is logistic for a boolean column.

    The factors are crossed, and each subject has an intercept and every within-subject slope (Barr, Levy,
    Scheepers & Tily, 2013). If that model is singular or does not converge, the correlations between terms
    are removed, and then the slopes with zero variance.

    Args:
        trials: Screened trials.
        measure: The measure, whose column is modelled by its `factors`.
        covariates: Numeric columns to adjust for. They are centered.
        formula: A model to fit instead of the default. It must contain each of `covariates`, and is fitted as
            written.
        family: As for `fit_mixed`, such as `ordinal` for single ratings.
        subject: The column of subject labels.

    Returns:
        The fit, with sum-to-zero contrasts. Its `steps` describe how the model was selected.
    """
    if formula is not None:
        parsed = parse_formula(formula)
        if missing := [name for name in to_name_list(covariates) if name not in parsed.columns]:
            raise InputError(
                f"covariates has {format_list(missing)}, which formula={formula!r} does not contain. Add "
                "each covariate to the formula, or omit covariates."
            )
        family = family or _infer_family(trials, parsed.response)
        return fit_mixed(formula, trials, family=family, contrasts="sum")
    response = Expression(measure.column)
    group = Expression(subject)
    family = family or _infer_family(trials, response)
    require_columns(trials, measure.factors)
    declared = [
        Expression.from_call("factor", Expression(name))
        if trials[name].infer_objects().dtype.kind in "iuf"
        else Expression(name)
        for name in measure.factors
    ]
    centered_covariates = [
        Expression.from_call("centre", Expression(name)) for name in to_name_list(covariates)
    ]
    frame = build_model_frame(
        trials,
        [Formula(response, tuple((variable,) for variable in (*declared, *centered_covariates, group)))],
    )
    factors = [factor for factor in declared if len(frame.levels[factor]) > 1]
    steps = [
        f"{factor.label} had one level, so it was left out." for factor in declared if factor not in factors
    ]
    fixed = Formula(
        response,
        tuple(
            sorted(
                [*_build_factorial_terms(factors), *((covariate,) for covariate in centered_covariates)],
                key=len,
            )
        ),
    )
    if frame.count_groups(group) == 1:
        flag = "There is one subject: the tests are over trials, and say nothing about other subjects."
        return summarize_model(fit_model(fixed, frame, family, True, "sum"), True, steps, [flag])

    deduplicated = _deduplicate_cells(frame, response, [group, *factors, *centered_covariates])
    if family != "binomial" and deduplicated.size < frame.size:
        steps.append("The trials of a subject and cell were all the same, so each cell counted once.")
        frame = deduplicated
    varying = [
        variable
        for variable in (*factors, *centered_covariates)
        if frame.count_groups(group, variable) > frame.count_groups(group)
    ]
    steps += [
        f"{factor.label} varied only between subjects, so it had no slope."
        for factor in factors
        if factor not in varying
    ]
    within = [factor for factor in factors if factor in varying]
    terms = list(_build_factorial_terms(within))
    if frame.count_groups(group, *within) == frame.size:
        highest_term = format_term(terms.pop())
        steps.append(
            f"With one value for each subject and cell, the residual stood for {highest_term} by subject."
        )
    else:
        terms += [(covariate,) for covariate in centered_covariates if covariate in varying]
    model, slope_ranks = _select_random_effects(fixed, frame, family, group, sorted(terms, key=len), steps)
    return summarize_model(
        model, True, steps, ratios=_compute_subject_level_ratios(model, group, within, slope_ranks)
    )
