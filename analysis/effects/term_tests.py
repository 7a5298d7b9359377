"""The default tests of a measure's main effects and interactions."""

from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from math import prod
from typing import Any, Literal

import numpy as np
import pandas as pd

from ...paradigms.declaration import Measure
from ...support.errors import InputError
from ...support.text_formatting import format_count, format_list, format_subjects
from ..inputs import to_name_list
from ..mixed.default_models import fit_measure
from ..mixed.f_tests import build_ratio_table
from ..mixed.fitting import MixedFit
from ..result import Result
from ..stats.anova import (
    adjust_group_means,
    build_subject_design,
    compute_term_ratios,
    debias_epsilon,
    flag_untestable_terms,
    sort_terms,
)
from ..stats.cell_hypotheses import CellEstimates, CellGrid, flag_empty_cells
from ..stats.cell_means import CodedTrials, encode_trials, list_terms
from ..stats.incomplete_anova import IncompleteAnova
from .term_tests_in_r import generate_cell_test_code
from .term_tests_method import (
    GREENHOUSE_GEISSER,
    HUYNH_FELDT,
    CellDesign,
    describe_anova,
    describe_model_tests,
)

Scale = Literal["cell means", "proportions", "trials", "log odds", "the formula"]


class TermTests(Result):
    """The result of `default_tests`."""

    table: pd.DataFrame
    """One row per term: F as `statistic`, both degrees of freedom corrected by `epsilon`, and p.

    A term with one degree of freedom on the measure's own scale also has an `estimate` and its `se`: the
    first level minus the second, a difference of such differences, or their slope per unit of a covariate.
    """
    factors: dict[str, tuple[str, ...]]
    """The columns in each term."""
    scale: Scale
    """The quantity that was tested."""
    method: str
    """A description of the method, for a paper's methods section."""
    n_subjects: int
    incomplete: tuple[str, ...] = ()
    """The subjects with an empty cell that others of their group have. They are included in the tests."""
    left_out: tuple[str, ...] = ()
    """The subjects excluded from the tests for a missing covariate or factor level."""
    flags: tuple[str, ...]
    fit: MixedFit | None = None
    """The model that gave the tests, or None for an ANOVA."""
    design: CellDesign | None = field(repr=False)
    cell_estimates: CellEstimates | None = field(repr=False)

    def _get_nonempty_fields(self) -> dict[str, Any]:
        return {name: value for name, value in super()._get_nonempty_fields().items() if name != "factors"}

    def estimate_means(self, factors: Sequence[str]) -> pd.DataFrame:
        """Estimate the marginal means of the tested model, whose difference is a term's `estimate`.

        Args:
            factors: The factors that define the rows. The other factors' levels are weighted equally, and
                covariates are held at their means. If cells are empty, all rows average the same cells:
                those that the term's test uses for every level that it compares.

        Returns:
            The columns `factors` and `mean`, which is NaN if a row lacks one of those cells.
        """
        if self.cell_estimates is None:
            raise InputError(
                f"Marginal means need tests on the measure's own scale, but scale={self.scale!r}. "
                "Use fit.means instead."
            )
        return self.cell_estimates.compute_marginal_means(to_name_list(factors))

    def r_code(self, data: str = "trials") -> str:
        """Return R code that reproduces and prints these tests.

        Args:
            data: The name of the R variable that holds the same trials.

        Returns:
            Code that requires afex and gives the same F values. It is empty if no term was tested.
        """
        if self.table["statistic"].isna().all():
            return ""
        if self.design is not None:
            return generate_cell_test_code(self.design, data)
        return self.fit.r_code(data) if self.fit else ""


def default_tests(
    trials: pd.DataFrame,
    measure: Measure,
    *,
    covariates: Sequence[str] = (),
    formula: str | None = None,
    subject: str = "subject",
) -> TermTests:
    """Test each main effect and interaction of a measure's factors, by the method that suits the data.

    If every subject has every cell, the method is an ANOVA of the subjects' cell means with Greenhouse and
    Geisser's (1959) correction. If cells are missing, it is the same ANOVA by generalized least squares.
    For one subject, or a covariate that varies between trials, it is a trial-level model.

    Args:
        trials: Screened trials. Between-subject factors are inferred from the data. Numeric factors are
            treated as categorical.
        measure: The measure, whose column is tested by its `factors` without any transformation.
        covariates: Numeric columns to adjust for. They are centered.
        formula: A trial-level mixed model to use instead of the default. It must contain each of
            `covariates`, and is fitted as written.
        subject: The column of subject labels.

    Returns:
        The tests, with their scale and method. An untestable term has NaN and a warning in `flags`.
    """
    covariates = to_name_list(covariates)
    if formula is not None:
        fit = fit_measure(trials, measure, covariates=covariates, formula=formula)
        return _build_trial_level_tests(
            fit, trials[subject].nunique() if subject in trials else 1, "the formula", None
        )
    coded = encode_trials(trials, measure.column, subject, measure.factors, covariates)
    if len(coded.subjects) == 1 or not all(map(coded.is_between, coded.covariates.values())):
        fit = fit_measure(trials, measure, covariates=covariates, subject=subject)
        tests = _build_trial_level_tests(fit, len(coded.subjects), "trials", [*measure.factors, *covariates])
    else:
        tests = _run_anova(coded, measure)
    if len(coded.values) == len(trials):
        return tests
    is_measured = trials[measure.column].notna() & trials[subject].notna()
    dropped_trials = trials.loc[is_measured & ~trials[subject].isin(coded.subjects)]
    if dropped_trials.empty:
        return tests
    labels = tuple(map(str, dropped_trials[subject].unique()))
    incomplete_columns = [
        name for name in (*covariates, *measure.factors) if dropped_trials[name].isna().any()
    ]
    columns = " or ".join(incomplete_columns)
    return replace(
        tests,
        left_out=labels,
        method=f"{tests.method[:-1]}; {format_count(len(labels), 'subject')} without a value of {columns} "
        "could not be included.",
        flags=(
            *tests.flags,
            f"The tests leave out {format_subjects(labels)}, for lack of a value of {columns}.",
        ),
    )


def _run_anova(coded: CodedTrials, measure: Measure) -> TermTests:
    covariates = list(coded.covariates)
    factors = [name for name in measure.factors if len(coded.levels[name]) > 1]
    between = [name for name in factors if coded.is_between(coded.codes[name])]
    within = [name for name in factors if name not in between]
    level_counts = {name: len(coded.levels[name]) for name in within}
    grid = CellGrid({name: coded.levels[name] for name in [*between, *within]})
    cells = coded.compute_cell_means(within)
    design = build_subject_design(coded, between, np.ones(len(cells), bool))
    is_present = ~np.isnan(cells)
    _, groups, group_sizes = np.unique(design.groups, return_inverse=True, return_counts=True)
    cell_sizes = np.eye(len(group_sizes))[groups].T @ is_present
    # Unequal variances bias the standard F test mainly if the groups differ in size (Box, 1954).
    pooled = bool((cell_sizes == cell_sizes[0]).all() or group_sizes.min() == 1)
    is_complete = bool(is_present.all()) and design.is_testable
    flags = []
    if is_complete:
        ratios = compute_term_ratios(cells, level_counts, design, pooled)
        cell_estimates = CellEstimates(grid, adjust_group_means(cells, design).ravel())
    else:
        anova = IncompleteAnova(cells, grid, within, design, pooled)
        ratios = anova.compute_ratios()
        cell_estimates = anova.estimate_cells()
        if np.count_nonzero(cell_sizes) < len(cell_estimates.means):
            flags += flag_empty_cells(list_terms(factors), coded.levels, coded.codes)
    corrections = set()
    for term, ratio in ratios.items():
        if ratio.epsilon < 1 - 1e-9:
            contrast_count = min(ratio.df_effect, prod(level_counts.get(name, 2) - 1 for name in term))
            epsilon = debias_epsilon(ratio.epsilon, contrast_count, design.error_df)
            corrections.add(GREENHOUSE_GEISSER if epsilon == ratio.epsilon else HUYNH_FELDT)
            ratios[term] = ratio._replace(epsilon=epsilon)
    ordered = sort_terms(list(ratios), [*factors, *covariates])
    ratios = {":".join(columns): ratios[term] for term, columns in ordered.items()}
    table = build_ratio_table(ratios)
    if inseparable := [label for label, ratio in ratios.items() if ratio.df_effect == 0]:
        causes = ["cells are empty"] * bool(flags) + ["the covariates do not vary enough"] * bool(covariates)
        flags.append(
            f"There is no test of {format_list(inseparable)}, which cannot be separated from the other "
            f"terms because {' or '.join(causes)}."
        )
    untested = table.index[np.isnan(table["statistic"].to_numpy())]
    flags += flag_untestable_terms([label for label in untested if label not in inseparable])
    is_incomplete = np.asarray((~is_present & (cell_sizes[groups] > 0)).any(axis=1))
    if incomplete := coded.get_subject_labels(is_incomplete):
        flags.append(
            f"Some cells are empty for {format_subjects(incomplete)}, whose other cells are in the tests."
        )
    is_yes_no = bool(((coded.values == 0) | (coded.values == 1)).all())
    scale = "proportions" if measure.kind == "yes_no" or is_yes_no else "cell means"
    roles = CellDesign(
        measure.column, coded.subject, between, within, covariates, pooled, is_complete, is_yes_no
    )
    has_empty_cells = not is_present.all() or cell_sizes.size < len(cell_estimates.means)
    return TermTests(
        table=table,
        factors=dict(zip(ratios, ordered.values(), strict=True)),
        scale=scale,
        method=describe_anova(roles, has_empty_cells, corrections),
        n_subjects=len(cells),
        incomplete=incomplete,
        flags=tuple(flags),
        design=roles,
        cell_estimates=cell_estimates,
    )


def _extract_model_tests(
    fit: MixedFit, names: Sequence[str] | None
) -> tuple[pd.DataFrame, dict[str, tuple[str, ...]]]:
    """Return the tests of `fit` and each term's columns. With `names`, terms get ANOVA-style labels."""
    terms = [
        tuple(column for variable in term for column in variable.columns) for term in fit.model.tested_terms
    ]
    table = fit.tests.assign(estimate=np.nan, se=np.nan)
    if not fit.converged:
        table[:] = np.nan
    if names is not None:
        ordered = sort_terms(terms, names)
        table = table.iloc[[terms.index(term) for term in ordered]]
        terms = list(ordered.values())
        table.index = pd.Index([":".join(term) for term in terms], name="term")
    return table, dict(zip(table.index, terms, strict=True))


def _add_model_estimates(
    table: pd.DataFrame, terms: Mapping[str, tuple[str, ...]], fit: MixedFit
) -> CellEstimates:
    """Fill in `estimate` and `se` in the `table` of a default linear model, and return its cell means."""
    model = fit.model
    variables = [term[0] for term in model.tested_terms if len(term) == 1]
    factors = [variable for variable in variables if variable in model.frame.levels]
    grid = CellGrid({factor.columns[0]: model.frame.levels[factor] for factor in factors})
    labels = [factor.label for factor in factors]
    cell_rows = model.build_reference_grid(labels)[1]
    means = model.estimate_contrasts(cell_rows)["estimate"]
    for label in table.index[table["epsilon"].eq(1) & table["df_effect"].eq(1)]:
        term = [name for name in terms[label] if name in grid.levels]
        rows = cell_rows
        for variable in variables:
            if variable not in factors and variable.columns[0] in terms[label]:
                at_means = {**model.frame.at_means, variable: model.frame.at_means[variable] + 1}
                shifted = replace(model, frame=replace(model.frame, at_means=at_means))
                rows = shifted.build_reference_grid(labels)[1] - cell_rows
        hypothesis = grid.build_hypothesis(term, ~np.isnan(means))
        if len(hypothesis) == 1:
            test = model.estimate_contrasts(grid.scale_contrast(term, hypothesis) @ rows)
            table.loc[label, ["estimate", "se"]] = test["estimate"][0], test["se"][0]
    return CellEstimates(grid, means)


def _build_trial_level_tests(
    fit: MixedFit, n_subjects: int, scale: Scale, names: Sequence[str] | None
) -> TermTests:
    table, terms = _extract_model_tests(fit, names)
    is_own_scale = scale == "trials" and fit.family == "gaussian"
    return TermTests(
        table=table,
        factors=terms,
        scale=scale if fit.family == "gaussian" else "log odds",
        method=describe_model_tests(fit, table),
        n_subjects=n_subjects,
        flags=fit.flags,
        fit=fit,
        design=None,
        cell_estimates=_add_model_estimates(table, terms, fit) if is_own_scale else None,
    )
