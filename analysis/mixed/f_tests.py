"""Type III tests of a model's terms."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import linalg, special

from ...numerics.arrays import BoolArray, FloatArray
from ..stats.anova import UNTESTED, TermRatio
from .design import build_design_matrix, find_independent_columns
from .formula import Term, format_term
from .model import MixedModel, solve_least_squares

_MIN_DF = 0.5
"""Satterthwaite's df fall below this value if the data have no information on a term's error."""


def _find_estimable_weights(aliases: FloatArray, columns: BoolArray) -> FloatArray:
    """Return orthonormal weights on `columns` that are orthogonal to the null vectors `aliases`."""
    directions = np.eye(len(columns))[:, columns]
    if not len(aliases) or not columns.any():
        return directions
    _, singular_values, right_vectors = np.linalg.svd(aliases[:, columns])
    return directions @ right_vectors[np.count_nonzero(singular_values > 1e-9) :].T


def build_hypotheses(model: MixedModel) -> dict[Term, FloatArray]:
    """Return each term's hypothesis matrix, whose product with β is zero under the null hypothesis.

    A term's hypothesis is averaged over the other factors' levels. If a cell is empty, it is the estimable
    part of the term and the terms that contain it, minus the part that belongs only to the latter, as in SAS
    and lmerTest. The weights are orthonormal over the cells, so that no test depends on the order of the
    levels.
    """
    design = build_design_matrix(model.frame, model.formula.fixed, "orthogonal")
    independent_mask = find_independent_columns(design.matrix)
    from_beta = solve_least_squares(
        design.matrix[:, independent_mask], model.fixed.matrix[:, model.estimates.estimable_mask]
    )
    # A term that is fully aliased with earlier terms is not part of the model.
    present = np.array([independent_mask[design.get_term_mask(term)].any() for term in design.terms])
    aliases = np.eye(len(independent_mask))[present & ~independent_mask]
    if len(aliases):
        aliases[:, independent_mask] = -solve_least_squares(
            design.matrix[:, independent_mask], design.matrix[:, present & ~independent_mask]
        ).T
    weights_by_term = {}
    for term in model.tested_terms:
        term_mask = design.get_term_mask(term) & present
        containing_mask = present & [
            set(term) < set(other) and set(other) - set(term) <= model.frame.levels.keys()
            for other in design.terms
        ]
        weights = _find_estimable_weights(aliases, term_mask)
        if len(aliases) and term_mask.any():
            weights = _find_estimable_weights(aliases, term_mask | containing_mask)
            weights = weights @ linalg.null_space(
                _find_estimable_weights(aliases, containing_mask).T @ weights
            )
        weights_by_term[term] = weights[independent_mask].T @ from_beta
    return weights_by_term


def compute_partial_eta_squared(statistic: float, df_effect: float, df: float) -> float:
    """Return the partial η² that an F `statistic` implies."""
    return statistic * df_effect / (statistic * df_effect + df)


def compute_f_ratio(model: MixedModel, weights: FloatArray) -> TermRatio:
    """Compute F as the mean of independent squared t statistics, with Fai and Cornelius's (1996) df.

    Partial η² is derived from F and the df only if the df count groups, not trials. Otherwise it is NaN.
    """
    estimates = model.estimates
    if estimates.separated or not (df_effect := len(weights)):
        return UNTESTED
    directions = np.linalg.eigh(weights @ estimates.covariance @ weights.T)[1]
    t_tests = model.compute_contrast_tests(directions.T @ weights)
    statistic = float(np.mean(t_tests["statistic"] ** 2))
    df = float(t_tests["df"].min())
    if model.family != "gaussian":
        return TermRatio(statistic, df_effect, df, 1.0, np.nan)
    if df > 2:
        df = 2 + df_effect / float(np.sum(1 / (t_tests["df"] - 2)))
    min_group_count = min((block.n_groups for block in estimates.blocks), default=np.inf)
    partial_eta_squared = (
        compute_partial_eta_squared(statistic, df_effect, df) if df <= df_effect * min_group_count else np.nan
    )
    return TermRatio(statistic, df_effect, df, 1.0, partial_eta_squared)


def compute_model_ratios(model: MixedModel) -> dict[Term, TermRatio]:
    """Return the F ratio of each fixed term of `model`."""
    return {term: compute_f_ratio(model, weights) for term, weights in build_hypotheses(model).items()}


def build_ratio_table(ratios: Mapping[str, TermRatio]) -> pd.DataFrame:
    """Return one row per term, with both degrees of freedom multiplied by `epsilon`.

    `epsilon` is raised to its lower bound, so that the numerator has at least one degree of freedom.
    """
    tested = [ratio if ratio.df >= _MIN_DF else UNTESTED for ratio in ratios.values()]
    statistic, df_effect, df, epsilon, partial_eta_squared, estimate, se = np.reshape(tested, (-1, 7)).T
    epsilon = np.maximum(epsilon, 1 / df_effect)
    df_effect = np.maximum(df_effect * epsilon, 1)  # The product can be below 1 by a rounding error.
    columns = {
        "statistic": statistic,
        "df_effect": df_effect,
        "df": df * epsilon,
        "p": special.fdtrc(df_effect, np.minimum(df * epsilon, 1e9), statistic),
        "epsilon": epsilon,
        "partial_eta_squared": partial_eta_squared,
        "estimate": estimate,
        "se": se,
    }
    return pd.DataFrame(columns, pd.Index(list(ratios), name="term"))


def build_term_table(ratios: Mapping[Term, TermRatio]) -> pd.DataFrame:
    """Return the tests of `build_ratio_table`, indexed by the labels of the model's terms."""
    table = build_ratio_table({format_term(term): ratio for term, ratio in ratios.items()})
    return table.drop(columns=["estimate", "se"])
