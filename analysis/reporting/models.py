"""Tables for a measure's term tests and its trial-level mixed model."""

import math
import re
from collections.abc import Iterator

import pandas as pd

from ...support.text_formatting import format_count, format_list, format_subjects, lowercase_first
from ..mixed.fitting import MixedFit
from ..mixed.model import MAX_CATEGORIES
from .apa_format import format_symbol
from .content import Item, Method, ReportWarning, RScript, Table
from .outcomes import Outcome

_MAX_MODEL_CELLS = 24
"""Above this cell count the coefficient table is too long to be useful, so only term tests are reported."""
_MAX_PAPER_TERMS = 15
_MIN_MODEL_SUBJECTS = 5
"""With fewer subjects, the between-subject variances cannot be estimated reliably."""


def _to_term_rows(tests: pd.DataFrame) -> pd.DataFrame:
    """Return `tests` as F tests, or as Wald χ² tests if the error degrees of freedom are infinite."""
    rows = tests.reset_index()
    if (rows["df"] == math.inf).all():
        return rows.assign(chi2=rows["statistic"] * rows["df_effect"])[["term", "chi2", "df_effect", "p"]]
    if "epsilon" in rows and not (rows["epsilon"] < 1 - 1e-9).any():
        rows = rows.drop(columns="epsilon")
    columns = ["term", "F", "df_effect", "df", "epsilon", "p", "partial_eta_squared"]
    return rows.rename(columns={"statistic": "F"}).filter(columns)


def _format_values_note(outcome: Outcome) -> str:
    if outcome.formula:
        return f" Model: {outcome.formula}.{outcome.sign_note}"
    if outcome.term_tests.scale == "proportions":
        return " Values are proportions."
    return f" Values are {outcome.direction.towards}." if outcome.direction else ""


def build_term_tests_table(outcome: Outcome, in_paper: bool) -> Table | None:
    """Tabulate the tests of main effects and interactions, or return None if there are no terms."""
    tests = outcome.term_tests
    if tests.table.empty:
        return None
    rows = _to_term_rows(tests.table)
    rows["term"] = rows["term"].map(outcome.names.format_term)
    return Table(
        f"{outcome.column}-model-tests",
        f"{outcome.label}: main effects and interactions",
        rows,
        " ".join([tests.method + _format_values_note(outcome), *tests.flags]),
        {"df": format_symbol("df", "error")},
        part="results" if len(rows) > 1 else "exported",
        in_paper=in_paper and 2 < len(rows) <= _MAX_PAPER_TERMS,
    )


def iter_term_items(outcome: Outcome, table: Table) -> Iterator[Item]:
    """Yield the term tests' `table` with its method, warnings and R code."""
    tests = outcome.term_tests
    label = lowercase_first(outcome.label)
    # The only term of a complete paired design is stated as a t test.
    is_paired_test = tests.table["df_effect"].tolist() == [1] and not (
        outcome.between or tests.fit or tests.incomplete
    )
    topic = "details" if is_paired_test and not outcome.is_single else "analysis"
    yield from (Method(text, label, topic) for text in re.split(r"(?<=\.) (?=The tests)", tests.method))
    if tests.fit and not tests.fit.converged:
        yield ReportWarning(" ".join([f"Model of {label}.", *tests.fit.flags]))
    elif outcome.formula and tests.flags:
        yield ReportWarning(" ".join([f"Model of {label}.", *tests.flags]))
    if tests.left_out:
        excluded_text = f"{format_subjects(tests.left_out)}, for lack of a covariate or a factor’s level"
        yield ReportWarning(
            f"The main effects and interactions are tested without {excluded_text}.", measure_label=label
        )
    yield table
    yield outcome.analyzed_table
    yield RScript(table.title, tests.r_code(), outcome.analyzed_table)


def select_trial_model(outcome: Outcome) -> MixedFit | None:
    """Return the trial-level mixed model, or None if it adds nothing to the tests of cell means."""
    if outcome.formula or outcome.is_single:
        return outcome.term_tests.fit
    rows = outcome.rows
    if len(outcome.cells.table) > _MAX_MODEL_CELLS or rows["subject"].nunique() < _MIN_MODEL_SUBJECTS:
        return None
    if outcome.measure.kind == "rating" and len(outcome.measure.items) < 2:  # a mean of items is not ordinal
        is_discrete = outcome.rating_scale is None or outcome.rating_scale.step is not None
        if is_discrete and rows[outcome.column].nunique() <= min(MAX_CATEGORIES, len(rows) / 2):
            return outcome.ordinal_model
    return outcome.model if len(rows) > len(outcome.subject_cells) else None


def _build_ordinal_tests_table(outcome: Outcome, model: MixedFit) -> Table:
    rows = _to_term_rows(model.tests)
    rows["term"] = rows["term"].map(outcome.names.format_term)
    title = f"{outcome.label}: robustness check by the {model.kind}"
    note = "Type III Wald tests, in log odds. The model uses only the order of the ratings."
    return Table(f"{outcome.column}-ordinal-tests", title, rows, note, {"df": format_symbol("df", "error")})


def iter_model_items(outcome: Outcome, model: MixedFit) -> Iterator[Item]:
    """Yield the report items for the fixed and random effects of a converged `model`."""
    kind = model.kind
    label = lowercase_first(outcome.label if outcome.formula else outcome.aligned_label)
    yield Method(f"The {kind} of {label} was {model.formula}.")
    decimals = None
    unit = "log odds"
    if model.family == "gaussian":
        decimals = None if outcome.formula else outcome.decimals
        unit = "the formula’s unit" if outcome.formula else outcome.unit
    unit_suffix = f" ({unit})" if unit else ""
    sizes = [format_count(model.n_observations, "observation")]
    sizes += [f"{format_count(count, 'level')} of {group}" for group, count in model.groups.items()]
    note = f"From {format_list(sizes)}, with factors coded to sum to zero."
    if not outcome.formula:
        note += f" Model: {model.formula}."
    rows = model.coefficients.reset_index()
    if (rows["df"] < math.inf).any():
        rows = rows.rename(columns={"statistic": "t"})
    else:
        rows = rows.rename(columns={"statistic": "z"}).drop(columns="df")
    columns = ["term", "estimate", "se"]
    if model is outcome.term_tests.fit:  # a second model's tests could contradict the term tests
        columns += ["low", "high", "t", "z", "df", "p"]
    rows = rows.filter(columns)
    name = f"{outcome.column}-model"
    if model.family == "ordinal":
        yield _build_ordinal_tests_table(outcome, model)
    title = f"{outcome.label}: fixed effects of the {kind}{unit_suffix}"
    yield Table(f"{name}-fixed", title, rows, note + _format_values_note(outcome), decimals=decimals)
    if model is not outcome.term_tests.fit:
        yield outcome.analyzed_table
        yield RScript(
            f"{outcome.label}: the {kind}", model.r_code(), outcome.analyzed_table, model.family != "gaussian"
        )
    if model.groups:
        title = f"{outcome.label}: random effects{unit_suffix}"
        note = " ".join([*model.steps, *model.flags])
        yield Table(f"{name}-random", title, model.variances, note, decimals=decimals)
