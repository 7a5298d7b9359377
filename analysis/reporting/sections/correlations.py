"""The correlations of scores across tasks or within one, and the wide table of all tasks."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ....support.text_formatting import capitalize_first, format_list
from ...effects.correlations import MIN_RELIABILITY, CorrelationResult, correct_correlations
from ...effects.score_reliability import SPLIT_COUNT
from ...effects.tables import compute_difference_row
from ...figures.layers import draw_points, map_hue
from ...figures.style import LevelColors, get_levels
from ...mixed.r_code import format_r_string
from ...stats.rank_tests import build_group_design
from ..apa_format import (
    ALPHA,
    PAIRED_EFFECT_SYMBOL,
    choose_decimals,
    format_interval,
    format_mean,
    format_p_value,
    format_quantity,
    format_statistic,
    format_symbol,
    format_test,
)
from ..content import Figure, Finding, Item, Method, Omission, ReportWarning, RScript, Summary, Table
from ..groups import Group
from ..panels import Panel, draw_panels
from ..result_tables import format_correlation
from ..score_measures import get_score_unit, list_score_labels
from ..score_sentences import format_score_reference
from ..wide_table import build_wide_table

TITLE = "Correlations of scores"
ORDER = 29
_MAX_PANELS = 9
_MAX_LEGEND_ENTRIES = 6
_PARTIALLED_NAMES = {"group": "group", "sessions": "the sessions completed", "task_order": "task order"}
_HEADERS = {
    "first": "First score",
    "second": "Second score",
    "rho": "ρ",
    "first_reliability": format_symbol("r", "xx"),
    "second_reliability": format_symbol("r", "yy"),
    "disattenuated_r": format_symbol("r", "c"),
}
_R_CODE = """\
d <- trials[trials$pair == {pair}, ]
get_residuals <- function(values) resid(lm(values ~ {terms}, d))
r <- cor(get_residuals(d$x), get_residuals(d$y))
df <- df.residual(lm(x ~ {terms}, d)) - 1
limits <- tanh(atanh(r) + qnorm(c(low = 0.025, high = 0.975)) / sqrt(df - 1))
rho <- cor(get_residuals(rank(signif(d$x, 10))), get_residuals(rank(signif(d$y, 10))))
print(c(n = nrow(d), r = r, limits, df = df, p = 2 * pt(-abs(r) * sqrt(df / (1 - r^2)), df), rho = rho))
"""


def relate_tasks(groups: Sequence[Group]) -> Iterator[Item]:
    """Yield the correlations of the tasks in `groups`, which have one data set and kind of subject."""
    if len(groups) > 1:
        yield _build_combined_table(groups)
    sample = groups[0].sample
    confirmatory = sample.confirmatory_correlations
    exploratory = [
        result
        for planned, result in sample.correlations
        if not (isinstance(result, str) or planned.confirmatory)
    ]
    results = [*confirmatory.values(), *correct_correlations(exploratory)]
    numbers = {result: f"H{number}" for number, result in confirmatory.items()}
    for index, (planned, reason) in enumerate(sample.correlations):
        if isinstance(reason, str):
            scores = {group.task_label: [item.score for item in group.scores.values()] for group in groups}
            pair = (format_score_reference(item, scores) for item in planned.scores)
            description = f"The correlation of {' and '.join(pair)}"
            yield Omission(description, reason)
            if number := sample.correlation_numbers.get(index):
                text = (
                    f"H{number}: {description} could not be tested, for a reason that the supplement gives."
                )
                yield from (Summary(text, True), Finding(text, in_paper=True, is_confirmatory=True))
    if not results:
        return
    labels = [list_score_labels(result, len(groups) > 1) for result in results]
    table = _build_table(results, labels, [numbers.get(result) for result in results])
    panels = [
        _build_panel(result, pair, groups[0].level_colors, 24 if len(results) > 2 else 36)
        for result, pair in zip(results[:_MAX_PANELS], labels, strict=False)
    ]
    note = "Each mark is one subject. Lines have the least-squares slope, net of what was partialled out."
    size = (min(7.0, 3.6 * len(panels)), 0.3 + (3.0 if len(panels) < 3 else 2.4) * math.ceil(len(panels) / 3))
    draw = partial(draw_panels, panels, legend_title="group")
    figure = Figure("correlations", TITLE, draw, note, size, in_paper=True)
    yield from (table, figure)
    for result, pair in zip(results, labels, strict=True):
        is_confirmatory = result.planned.confirmatory
        prefix = f"{numbers[result]}: " if is_confirmatory else ""
        yield Summary(f"{prefix}{_state_result(result, pair)}.{_state_verdict(result)}", is_confirmatory)
        sources = [table, figure, *filter(None, [sample.hypothesis_table] * is_confirmatory)]
        yield Finding(prefix + _format_finding(result, pair), sources, True, is_confirmatory)
        yield from _iter_difference_items(result)
        for label, reliability in zip(pair, result.reliabilities, strict=True):
            if reliability.value < MIN_RELIABILITY:
                yield ReportWarning(
                    f"The reliability of {label} is only {format_statistic('r', reliability.value)}, which "
                    "limits how strongly it can correlate with anything."
                )
    yield Method(" ".join(_iter_method_sentences(results)), topic="analysis")
    yield from _iter_r_items(results, labels)


def _iter_difference_items(result: CorrelationResult) -> Iterator[Item]:
    """Yield the paired comparison of one curve score in two tasks, such as the widths of two windows."""
    first, second = result.scores
    is_same_score = (first.score.label, get_score_unit(first)[0]) == (
        second.score.label,
        get_score_unit(second)[0],
    )
    if first.score.curve and is_same_score and result.tasks[0] != result.tasks[1]:
        unit = get_score_unit(first)[0]
        values = (
            item.overall.loc[result.groups.index, "value"] * get_score_unit(item)[1] for item in result.scores
        )
        row = compute_difference_row(*values, paired=True)
        decimals = choose_decimals(row["first_sd"])
        means = [
            f"in “{task}” ({format_mean(row[name], row[f'{name}_sd'], decimals, unit)})"
            for task, name in zip(result.tasks, ("first", "second"), strict=True)
        ]
        relation = f"was {'larger' if row['mean'] > 0 else 'smaller'} {means[0]} than"
        relation = relation if row["p"] < ALPHA else f"{means[0]} did not differ significantly from that"
        difference = format_quantity(row["mean"], decimals, unit)
        test = format_test(row, decimals, PAIRED_EFFECT_SYMBOL)
        yield Finding(
            f"{first.score.label} {relation} {means[1]}, a difference of {difference}, {test}.", in_paper=True
        )


def _build_combined_table(groups: Sequence[Group]) -> Table:
    participants, tasks = [], []
    for group in groups:
        wide, key = build_wide_table(group)
        wide, names = wide.set_index("subject"), list(key.get("column", ()))
        participants.append(wide.drop(columns=names))
        tasks.append(wide[names].add_prefix(f"{group.task_label}."))
    table = pd.concat(participants).groupby("subject", sort=False).first().join(tasks)
    note = "Each task’s columns of its own wide table, after the task’s name and a full stop."
    return Table(
        "tasks-wide", "A row for each subject, with all tasks", table.reset_index(), note, part="files"
    )


def _build_table(
    results: Sequence[CorrelationResult], labels: Sequence[Sequence[str]], numbers: Sequence[str | None]
) -> Table:
    rows = [
        dict(zip(("first", "second"), map(capitalize_first, pair), strict=True))
        | {
            name: result.row.get(name, np.nan)
            for name in ("n", "r", "r_low", "r_high", "p", "p_adjusted", "rho")
        }
        | {
            "first_reliability": result.reliabilities[0].value,
            "second_reliability": result.reliabilities[1].value,
        }
        | {"disattenuated_r": result.disattenuated_r}
        for result, pair in zip(results, labels, strict=True)
    ]
    note = (
        f"ρ is Spearman’s correlation. {_HEADERS['first_reliability']} and {_HEADERS['second_reliability']} "
        f"are the scores’ reliabilities. {_HEADERS['disattenuated_r']} is corrected for attenuation, and is "
        f"given only across tasks, if both reliabilities reach {format_statistic('r', MIN_RELIABILITY)}, and "
        "if it does not exceed 1."
    )
    table = pd.DataFrame(rows)
    if any(numbers):
        table.insert(0, "hypothesis", list(numbers))
    return Table("correlations", TITLE, table, note, _HEADERS, in_paper=len(results) > 2)


def _state_result(result: CorrelationResult, labels: Sequence[str]) -> str:
    sign = "positively" if result.row["r"] > 0 else "negatively"
    verb = f"correlated {sign}" if result.row["p"] < ALPHA else "did not correlate significantly"
    return f"{capitalize_first(labels[0])} {verb} with {labels[1]}"


def _state_verdict(result: CorrelationResult) -> str:
    """Return a sentence, with a leading space, on the correction or the prediction. It may be empty."""
    if result.row["p"] < ALPHA and not result.is_significant:
        return " This was not significant after the correction for several tests."
    if result.is_significant and result.planned.expect:
        verdict = "the predicted direction" if result.is_as_expected else "opposite to the prediction"
        return f" This was {verdict}."
    return ""


def _format_finding(result: CorrelationResult, labels: Sequence[str]) -> str:
    row = result.row
    parts = [
        _state_result(result, labels),
        format_correlation(result),
        f"95% CI {format_interval(row, prefix='r_')}",
        format_p_value(row["p"]),
        *([format_p_value(row["p_adjusted"], "Holm")] if "p_adjusted" in row else []),
        f"{format_symbol('n')} = {row['n']:,}",
        f"Spearman’s ρ = {format_statistic('r', row['rho'])}",
    ]
    reliabilities = [
        f"{format_statistic('r', item.value)} ({item.method})" if item.method else "unknown"
        for item in result.reliabilities
    ]
    text = f"{', '.join(parts)}.{_state_verdict(result)}"
    if any(item.method for item in result.reliabilities):
        text += f" The scores’ reliabilities were {format_list(reliabilities)}"
        if not math.isnan(result.disattenuated_r):
            text += f", and the disattenuated correlation was {format_statistic('r', result.disattenuated_r)}"
        text += "."
    return text


def _iter_method_sentences(results: Sequence[CorrelationResult]) -> Iterator[str]:
    yield "Scores were correlated over subjects, each with one overall value, with Fisher’s interval."
    if names := dict.fromkeys(_PARTIALLED_NAMES[str(name)] for result in results for name in result.groups):
        yield f"Differences by {format_list(names)} were partialled out."
    if sum(not result.planned.confirmatory for result in results) > 1:
        yield "The exploratory correlations were corrected together by Holm’s (1979) method."
    methods = {item.method for result in results for item in result.reliabilities}
    if "split-half" in methods:
        yield (
            f"Split-half reliability was the mean correlation over {SPLIT_COUNT} random splits of each "
            "cell’s trials, with the Spearman–Brown correction."
        )
    if "α" in methods:
        yield "Without repeated trials, a subscale’s reliability was α (Cronbach, 1951) of its items’ scores."


def _tabulate_pairs(result: CorrelationResult) -> pd.DataFrame:
    x, y = (scores.overall["value"] for scores in result.scores)
    return result.groups.astype(object).fillna("none").astype(str).assign(x=x, y=y)


def _iter_r_items(results: Sequence[CorrelationResult], labels: Sequence[Sequence[str]]) -> Iterator[Item]:
    tables = {str(number): _tabulate_pairs(result) for number, result in enumerate(results, 1)}
    rows = pd.concat(tables, names=["pair", "subject"]).reset_index()
    note = "The pairs are numbered as the rows of the table of correlations. Values are in the stored units."
    yield (data := Table("analysed-correlations", "The correlated scores", rows, note, part="files"))
    for number, result, pair in zip(tables, results, labels, strict=True):
        code = _R_CODE.format(pair=format_r_string(number), terms=" + ".join(map(str, result.groups)) or "1")
        yield RScript(f"The correlation of {pair[0]} and {pair[1]}", code, data)


def _build_panel(
    result: CorrelationResult, labels: Sequence[str], level_colors: LevelColors, line_length: int
) -> Panel:
    rows = _tabulate_pairs(result)
    units, scales = zip(*map(get_score_unit, result.scores), strict=True)
    rows[["x", "y"]] *= list(scales)
    is_colored = "group" in rows and rows["group"].nunique() <= _MAX_LEGEND_ENTRIES
    palette = level_colors.get_colors("group", get_levels(rows, "group")) if is_colored else None
    predictors = np.column_stack([rows["x"], build_group_design(result.groups)])
    slope = np.linalg.lstsq(predictors, rows["y"].to_numpy(), rcond=None)[0][0]
    x_label, y_label = (
        textwrap.fill(label + f" ({unit})" * bool(unit), line_length)
        for label, unit in zip(labels, units, strict=True)
    )
    return Panel(partial(_plot_scores, rows, slope, palette), x_label, y_label)


def _plot_scores(rows: pd.DataFrame, slope: float, palette: list[str] | None, ax: Axes) -> None:
    hue = map_hue(rows, "group" if palette else None, palette)
    draw_points(ax, rows["x"], rows["y"], hue, s=18, alpha=0.8, legend=True)
    for color, (_, members) in zip(hue.colors, rows.groupby(hue.indices), strict=True):
        limits = members["x"].agg(["min", "max"])
        ax.plot(limits, members["y"].mean() + slope * (limits - members["x"].mean()), c=color, lw=1.2)
