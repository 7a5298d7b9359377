"""The tables from which the findings are read: a measure's tests, the hypotheses, and the paper's means."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ...support.text_formatting import capitalize_first
from ..effects.confirmatory import HypothesisResult
from ..effects.correlations import CorrelationResult
from ..effects.table_of_tests import EffectTest
from ..effects.tables import ALL_LEVELS, average_by_subject
from .apa_format import (
    BAYES_FACTOR,
    MISSING,
    format_display_level,
    format_effect_size,
    format_interval,
    format_mean_cell,
    format_number,
    format_statistic,
    format_symbol,
    format_test_statistic,
)
from .content import Table
from .outcomes import Outcome
from .score_measures import list_score_labels
from .sentences import format_term_name, get_decimals, get_effect_symbol

_TEST_COLUMNS = (
    *("n", "first", "first_sd", "second", "second_sd", "mean", "sd", "low", "high", "t", "F", "df_effect"),
    *("df", "p", "p_adjusted", "effect_size", "effect_low", "effect_high", "partial_eta_squared"),
    "bayes_factor",
)
_MAX_MEAN_ROWS = 24
_MEAN_HEADER = f"{format_symbol('M')} ({format_symbol('SD')})"


def _format_test_name(outcome: Outcome, test: EffectTest) -> str:
    names = outcome.names
    name = format_term_name(outcome, test)
    if contrast := test.contrast:
        first, second = names.format_pair(contrast)
        name = (
            f"{name}: highest {first}, lowest {second}"
            if test.kind == "levels"
            else f"{first} minus {second}"
        )
    elif test.kind in ("slope", "trend"):
        name = f"{name}: slope {test.label * (test.kind == 'trend')}".rstrip()
    cell = ", ".join(names.format_level(factor, level) for factor, level in test.where.items())
    return (name or "against zero") + (f" ({cell})" if cell else "")


def _get_statistics(test: EffectTest) -> dict[str, Any]:
    """Return the columns of `test`. An interaction's estimate is omitted, as its sign is arbitrary."""
    omitted = ("mean", "low", "high") if test.kind in ("interaction", "term") else ()
    return {name: math.nan if name in omitted else test.row.get(name, math.nan) for name in _TEST_COLUMNS}


def format_correlation(result: CorrelationResult) -> str:
    """Format Pearson's correlation in `result` with its df, such as `partial r(18) = .42`."""
    symbol = "partial " * bool(len(result.groups.columns)) + format_symbol("r")
    return f"{symbol}({result.row['df']}) = {format_statistic('r', result.row['r'])}"


def _format_p_values(row: Mapping[str, Any]) -> dict[str, str]:
    return {
        format_symbol("p"): format_statistic("p", row["p"]),
        format_symbol("p", "Holm"): format_statistic("p", row["p_adjusted"]),
    }


def _format_statistics(outcome: Outcome, test: EffectTest, row: Mapping[str, Any]) -> dict[str, str]:
    decimals = get_decimals(outcome, test)
    return {
        "Estimate": format_mean_cell(row["mean"], row["sd"], decimals),
        "95% CI": format_interval(row, decimals),
        "Statistic": format_test_statistic(row),
        **_format_p_values(row),
        "Effect size": format_effect_size(row, get_effect_symbol(outcome, test)) or MISSING,
    }


def build_tests_table(outcome: Outcome, hypothesis_tests: Sequence[EffectTest]) -> Table:
    """Tabulate every test that the findings about `outcome` can state, each with its follow-up tests."""
    tests = {test.question: test for test in [*outcome.table_of_tests, *hypothesis_tests]}
    confirmatory_questions = {test.question for test in hypothesis_tests}
    rows = []
    texts = []
    for parent in tests.values():
        for test in (parent, *parent.follow_ups):
            name = _format_test_name(outcome, test)
            role = "confirmatory" if parent.question in confirmatory_questions else "exploratory"
            row = _get_statistics(test)
            identity = {"test": name, "term": ":".join(test.term), "kind": test.kind}
            rows.append(identity | {"role": role if test is parent else "follow-up"} | row)
            means = {
                f"{level.title()} {_MEAN_HEADER}": format_mean_cell(
                    row[level], row[f"{level}_sd"], outcome.decimals
                )
                for level in ("first", "second")
            }
            texts.append(
                {"Test": capitalize_first(name) if test is parent else f"– {name}"}
                | means
                | _format_statistics(outcome, test, row)
                | {BAYES_FACTOR: format_statistic("bayes_factor", row["bayes_factor"])}
            )
    note = f"The tests are over {outcome.sampling_unit}s."
    if any(test.follow_ups for test in tests.values()):
        note += " A dash marks a follow-up of the significant test above it."
    if any(math.isfinite(row["first"]) and math.isnan(row["first_sd"]) for row in rows):
        note += f" A mean without an {format_symbol('SD')} is the model’s estimate."
    title = f"{outcome.format_title(outcome.aligned_label)}: tests"
    return Table(f"{outcome.column}-tests", title, pd.DataFrame(rows), note, texts=pd.DataFrame(texts))


def build_hypothesis_table(
    results: Sequence[HypothesisResult[Outcome]],
    correlations: Mapping[int, CorrelationResult],
    has_tasks: bool,
    test_count: int,
) -> Table:
    """Tabulate the test of each hypothesis, with its corrected p value, and its task if `has_tasks`.

    `correlations` are by hypothesis number. `test_count` includes the tests that are reported elsewhere.
    """
    rows = []
    texts = []
    for result in results:
        outcome, test = result.effects, result.test
        name = _format_test_name(outcome, test)
        row = _get_statistics(test) | {"p_adjusted": math.nan}
        if "margin" in result.row:
            name += f", within ±{format_number(result.row['margin'], outcome.decimals)}"
            row = dict.fromkeys(row, math.nan) | {"n": row["n"], "mean": test.row["mean"]}
        row |= result.row
        task = {"task": result.hypothesis.task} if has_tasks else {}
        identity = {"hypothesis": f"H{result.number}", **task, "measure": outcome.column, "test": name}
        rows.append(identity | row | {"significant": result.is_significant})
        task_note = f" (“{result.hypothesis.task}”)" * has_tasks
        description = f"H{result.number}{task_note}: {outcome.format_title()}, {name}"
        texts.append({"Hypothesis": description} | _format_statistics(outcome, test, row))
    for number, correlation in correlations.items():
        row = {"p_adjusted": math.nan} | correlation.row
        name = f"correlation of {' with '.join(list_score_labels(correlation, has_tasks))}"
        statistics = {key: row[key] for key in ("n", "r", "r_low", "r_high", "df", "p", "p_adjusted")}
        rows.append(
            {
                "hypothesis": f"H{number}",
                "test": name,
                **statistics,
                "significant": correlation.is_significant,
            }
        )
        texts.append(
            {
                "Hypothesis": f"H{number}: {capitalize_first(name)}",
                "Estimate": format_statistic("r", row["r"]),
                "95% CI": format_interval(row, prefix="r_"),
                "Statistic": format_correlation(correlation),
                **_format_p_values(row),
                "Effect size": MISSING,
            }
        )
    note = ""
    if any("margin" in result.row for result in results):
        note = "An equivalence (±) has a 90% CI, and two one-sided tests."
    if test_count > len(rows) and "p_adjusted" in results[0].row:
        note = f"{note} The correction is over all {test_count} confirmatory tests, ".lstrip()
        note += "including those of any correlation or task that is reported elsewhere."
    title = "Tests of the hypotheses"
    return Table("hypotheses", title, pd.DataFrame(rows), note, in_paper=True, texts=pd.DataFrame(texts))


def build_means_table(outcomes: Sequence[Outcome]) -> Table:
    """Tabulate the mean and SD of each measure in each condition, averaged over sides.

    Factors are dropped from the end of the design until the table fits a page.
    """
    factors = list(dict.fromkeys(name for outcome in outcomes for name in outcome.factors))
    factors = [name for name in factors if name not in outcomes[0].prepared.direction_factors] or factors
    factors.sort(key=lambda name: all(name != outcome.contrast for outcome in outcomes))
    while True:
        summaries = {outcome: _summarize_means(outcome, factors) for outcome in outcomes}
        if not factors or max(map(len, summaries.values())) <= _MAX_MEAN_ROWS:
            break
        factors.pop()
    rows = pd.concat(summary.assign(measure=outcome.column) for outcome, summary in summaries.items())
    headers = {name: text for outcome in reversed(outcomes) for name, text in outcome.names.headers.items()}
    texts: dict[tuple[Any, ...], dict[str, str]] = {}
    for outcome, summary in summaries.items():
        for row in summary.to_dict("records"):
            levels = {headers[name]: format_display_level(row[name]) for name in factors}
            cell = texts.setdefault(tuple(levels.values()), levels)
            cell[outcome.format_title(outcome.aligned_label)] = format_mean_cell(
                row["mean"], row["sd"], outcome.decimals
            )
    counts = " to ".join(rows["n"].agg(["min", "max"]).drop_duplicates().map("{:,}".format))
    note = f"Values are {_MEAN_HEADER} over {outcomes[0].sampling_unit}s; {format_symbol('n')} = {counts}."
    title = f"Means and standard deviations{outcomes[0].format_by_clause(factors)}"
    rows = rows[["measure", *rows.columns[:-1]]]
    return Table(
        "means", title, rows, note, in_paper=True, texts=pd.DataFrame(texts.values()).fillna(MISSING)
    )


def _summarize_means(outcome: Outcome, factors: Sequence[str]) -> pd.DataFrame:
    by = [name for name in factors if name in outcome.factors]
    means = average_by_subject(outcome.subject_cells, ["value"], by)
    grouped = means.groupby(by or (lambda _: 0), observed=True)["value"]
    summary = grouped.agg(["count", "mean", "std"]).set_axis(["n", "mean", "sd"], axis=1).reset_index()
    return summary.assign(**{name: ALL_LEVELS for name in factors if name not in by})[
        [*factors, "n", "mean", "sd"]
    ]
