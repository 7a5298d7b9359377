"""ANOVA of the subjects' cell means, with factors within and between subjects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from math import prod, sqrt
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg, special

from ...numerics.arrays import BoolArray, FloatArray, IntArray
from ...support.errors import InputError
from ...support.text_formatting import format_list
from ..inputs import to_name_list
from ..result import Result
from .cell_means import CodedTrials, encode_trials, list_terms

MIN_HUYNH_FELDT_DF = 5
"""With fewer error degrees of freedom, Huynh and Feldt's ε gives up to 9% false positives."""


class Anova(Result):
    """The result of `repeated_anova`."""

    n_subjects: int
    table: pd.DataFrame
    """One row per term. `epsilon` and `p_corrected` are the Greenhouse-Geisser correction."""
    flags: tuple[str, ...]


class TermRatio(NamedTuple):
    """The F ratio of one term. Its degrees of freedom are not yet multiplied by `epsilon`."""

    statistic: float
    df_effect: float
    df: float
    epsilon: float
    partial_eta_squared: float
    estimate: float = np.nan
    """The contrast of a term with one degree of freedom, in the unit of the measure."""
    se: float = np.nan


UNTESTED = TermRatio(np.nan, np.nan, np.nan, np.nan, np.nan)


@dataclass(frozen=True)
class SubjectDesign:
    """The between-subject design matrix, with one row per subject."""

    matrix: FloatArray
    terms: list[tuple[str, ...]]
    """The term of each column."""
    groups: IntArray
    """Each subject's cell of the between-subject factors. The last factor varies fastest."""
    covariate_ranges: dict[str, float]
    """The divisor of each centered covariate. The covariates are the last columns of `matrix`."""

    @property
    def covariates(self) -> FloatArray:
        """The columns of the covariates."""
        return self.matrix[:, self.matrix.shape[1] - len(self.covariate_ranges) :]

    @property
    def error_df(self) -> int:
        """The error degrees of freedom: the number of subjects minus the number of design columns."""
        return self.matrix.shape[0] - self.matrix.shape[1]

    @property
    def is_testable(self) -> bool:
        """Whether `matrix` has full column rank and `error_df` is positive."""
        return self.error_df > 0 and np.linalg.matrix_rank(self.matrix) == self.matrix.shape[1]


@cache
def build_helmert_basis(level_count: int) -> FloatArray:
    """Return orthonormal rows: the mean of the levels, then Helmert contrasts. Do not modify the result."""
    return linalg.helmert(level_count, full=True)


def build_subject_design(
    trials: CodedTrials, between: Sequence[str], subject_mask: BoolArray
) -> SubjectDesign:
    """Build the between-subject design of the subjects in `subject_mask`.

    The `between` factors are crossed and coded with sum-to-zero contrasts. Covariates are centered.
    """
    subject_count = int(subject_mask.sum())
    codes = {name: trials.get_subject_values(trials.codes[name])[subject_mask] for name in between}
    blocks = {}
    for term in list_terms(between):
        block = np.ones((subject_count, 1))
        for name in term:
            contrasts = build_helmert_basis(len(trials.levels[name]))[1:].T[codes[name]]
            block = (block[:, :, None] * contrasts[:, None, :]).reshape(subject_count, -1)
        blocks[term] = block
    ranges = {}
    for name, column in trials.covariates.items():
        values = trials.get_subject_values(column)[subject_mask]
        ranges[name] = np.ptp(values) or np.inf
        blocks[(name,)] = (values[:, None] - values.mean()) / ranges[name]
    groups = np.zeros(subject_count, np.int64)
    for name in between:
        groups = groups * len(trials.levels[name]) + codes[name]
    terms = [term for term, block in blocks.items() for _ in block.T]
    return SubjectDesign(np.hstack(list(blocks.values())), terms, groups, ranges)


def compute_contrast_scores(
    cells: FloatArray, level_counts: Mapping[str, int], term: Sequence[str]
) -> FloatArray:
    """Return each subject's orthonormal contrast scores for `term`.

    `level_counts` maps each within-subject factor to its number of levels.
    """
    bases = {name: build_helmert_basis(level_count) for name, level_count in level_counts.items()}
    factor_bases = [basis[1:] if name in term else basis[:1] for name, basis in bases.items()]
    return cells @ reduce(np.kron, factor_bases, np.ones((1, 1))).T


def compute_sphericity_epsilon(residuals: FloatArray) -> float:
    """Return Greenhouse and Geisser's (1959) ε = tr(S)² / (q tr(S²)).

    S is the scatter matrix of the q contrasts in `residuals`.
    """
    scatter = residuals.T @ residuals
    if len(scatter) == 1 or not scatter.any():
        return 1.0
    return float(np.trace(scatter) ** 2 / (len(scatter) * np.sum(scatter**2)))


def debias_epsilon(epsilon: float, contrast_count: float, error_df: int) -> float:
    """Replace Greenhouse and Geisser's `epsilon` by Huynh and Feldt's (1976) if `error_df` limits it.

    The former cannot exceed `error_df / contrast_count`, even under sphericity, so that its test almost
    never rejects. The formula has Lecoutre's (1991) correction for groups.
    """
    if not MIN_HUYNH_FELDT_DF <= error_df < contrast_count:
        return epsilon
    dimension = epsilon * contrast_count
    return min(((error_df + 1) * dimension - 2) / max(error_df - dimension, 1e-9) / contrast_count, 1.0)


def compute_term_ratios(
    cells: FloatArray, level_counts: Mapping[str, int], design: SubjectDesign, equal_variances: bool
) -> dict[tuple[str, ...], TermRatio]:
    """Compute the type III F ratio of every term, from a complete table of cell means.

    With H the projection on a term's hypothesis and σ²ᵢ the variance of subject i's group, the sum of
    squares is divided by Σ Hᵢᵢσ²ᵢ (Brown & Forsythe, 1974), and its degrees of freedom are Box's (1954).
    With a pooled variance, this is the standard F. With two groups, it is Welch's t, squared.
    """
    pseudoinverse = np.linalg.pinv(design.matrix)
    groups = np.zeros_like(design.groups) if equal_variances else design.groups
    group_indicators = np.eye(groups.max() + 1)[groups]
    group_df = (1 - np.sum(design.matrix * pseudoinverse.T, axis=1)) @ group_indicators
    hypotheses = {
        term: np.linalg.qr(pseudoinverse[[column_term == term for column_term in design.terms]].T)[0]
        for term in dict.fromkeys(design.terms)
    }
    ratios = {}
    for within in list_terms(list(level_counts)):
        scores = compute_contrast_scores(cells, level_counts, within)
        residuals = scores - design.matrix @ (pseudoinverse @ scores)
        residual_ss = np.sum(residuals**2, axis=1) @ group_indicators
        if residual_ss.sum() <= 1e-24 * np.sum(cells**2):
            residual_ss = np.full_like(residual_ss, np.nan)
        variances = residual_ss / group_df
        epsilon = compute_sphericity_epsilon(residuals) if np.isfinite(residual_ss).all() else np.nan
        for between, basis in hypotheses.items():
            effect_ss = np.sum((basis.T @ scores) ** 2)
            expected_ss_by_group = np.sum(basis**2, axis=1) @ group_indicators * variances
            expected_ss = expected_ss_by_group.sum() if expected_ss_by_group.sum() > 0 else np.nan
            df_effect = expected_ss**2 / np.sum((basis.T * variances[groups] @ basis) ** 2)
            df = expected_ss**2 / np.sum(expected_ss_by_group**2 / group_df)
            estimate = se = np.nan
            if basis.shape[1] == scores.shape[1] == 1:
                # Convert the coefficient of orthonormal contrasts to a difference, or a slope per unit.
                unit = 1 / prod(design.covariate_ranges.get(name, sqrt(0.5)) for name in between)
                weights = pseudoinverse[design.terms.index(between)] * unit
                weights *= 2 ** len(within) / np.sqrt(cells.shape[1])
                estimate, se = weights @ scores[:, 0], np.sqrt(weights @ weights * expected_ss)
            ratios[between + within] = TermRatio(
                statistic=effect_ss / expected_ss,
                df_effect=round(df_effect * scores.shape[1], 9),
                df=round(df * scores.shape[1], 9),
                epsilon=epsilon,
                partial_eta_squared=effect_ss / (effect_ss + residual_ss.sum()),
                estimate=estimate,
                se=se,
            )
    del ratios[()]
    return ratios


def adjust_group_means(cells: FloatArray, design: SubjectDesign) -> FloatArray:
    """Return the groups × cells means of complete `cells` at the covariates' means."""
    indicators = np.eye(design.groups.max() + 1)[design.groups]
    coefficients = np.linalg.lstsq(np.hstack([indicators, design.covariates]), cells)[0]
    return np.asarray(coefficients[: indicators.shape[1]], float)


def sort_terms(
    terms: Sequence[tuple[str, ...]], names: Sequence[str]
) -> dict[tuple[str, ...], tuple[str, ...]]:
    """Map each term to its columns in the order of `names`, with lower-order terms first."""
    name_indices = {term: sorted(map(names.index, term)) for term in terms}
    ordered = sorted(terms, key=lambda term: (len(term), name_indices[term]))
    return {term: tuple(names[index] for index in name_indices[term]) for term in ordered}


def flag_untestable_terms(terms: Sequence[str]) -> list[str]:
    """Return a warning for the `terms` that have no error variance, if there are any."""
    if not terms:
        return []
    return [f"There is no test of {format_list(terms)}, for lack of subjects who differ in it."]


def repeated_anova(
    table: pd.DataFrame,
    measure: str,
    within: Sequence[str] = (),
    *,
    between: Sequence[str] = (),
    covariates: Sequence[str] = (),
    subject: str = "subject",
) -> Anova:
    """Test every term of crossed factors on the subjects' cell means, as afex's `aov_ez` does.

    Args:
        table: One row per trial, or per subject and cell.
        measure: The column to analyse.
        within: The within-subject factors. Subjects with an empty cell are excluded.
        between: The between-subject factors. The groups share a pooled variance.
        covariates: Numeric columns with one value per subject. They are centered and crossed with `within`.
        subject: The column of subject labels.

    Returns:
        Type III tests with partial η², with and without Greenhouse and Geisser's (1959) correction.
    """
    within = to_name_list(within)
    between = to_name_list(between)
    covariates = to_name_list(covariates)
    if not (within or between or covariates):
        raise InputError(
            "The ANOVA needs at least one factor, but within, between and covariates are all empty."
        )
    trials = encode_trials(table, measure, subject, [*between, *within], covariates)
    for name in (*between, *within):
        if len(trials.levels[name]) < 2:
            raise InputError(
                f"The factor '{name}' needs two or more levels with values, but has "
                f"{len(trials.levels[name])}."
            )
    for name, column in {**{name: trials.codes[name] for name in between}, **trials.covariates}.items():
        if not trials.is_between(column):
            raise InputError(f"'{name}' must have one value for each subject, but varies within some.")
    cells = trials.compute_cell_means(within)
    complete = np.isfinite(cells.sum(axis=1))
    if (subject_count := int(complete.sum())) < 2:
        raise InputError(
            f"The ANOVA needs two or more subjects with a value in every cell, but has {subject_count}."
        )
    design = build_subject_design(trials, between, complete)
    if not design.is_testable:
        raise InputError(
            f"The effects of {format_list([*between, *covariates])} are not identifiable from "
            f"{subject_count} subjects. Each group needs a subject, one group needs two, and each covariate "
            "must vary within groups."
        )
    level_counts = {name: len(trials.levels[name]) for name in within}
    ratios = compute_term_ratios(cells[complete], level_counts, design, equal_variances=True)
    terms = sort_terms(list(ratios), [*between, *covariates, *within])
    rows = pd.DataFrame(
        [ratios[term] for term in terms], pd.Index(map(":".join, terms.values()), name="term")
    ).drop(columns=["estimate", "se"])
    rows.insert(3, "p", special.fdtrc(rows["df_effect"], rows["df"], rows["statistic"]))
    corrected = rows[["df_effect", "df"]].mul(rows["epsilon"], axis=0)
    rows.insert(5, "p_corrected", special.fdtrc(corrected["df_effect"], corrected["df"], rows["statistic"]))
    flags = flag_untestable_terms(rows.index[rows["statistic"].isna()].tolist())
    if not complete.all():
        flags.append(f"Left out for an empty cell: {', '.join(trials.get_subject_labels(~complete))}.")
    return Anova(n_subjects=subject_count, table=rows, flags=tuple(flags))
