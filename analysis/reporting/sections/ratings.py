"""Analyses of ratings: rank tests, single items, control items, responders and correlations."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from ....support.errors import InputError
from ....support.text_formatting import format_count, format_list, format_subjects, lowercase_first
from ...effects.responders import Responders, find_responders
from ...effects.tables import ALL_LEVELS, average_by_subject, iter_cells
from ...figures import plot_cells
from ...stats.groups import summarize_cells
from .. import effect_tables, findings, rank_tables, result_tables
from ..apa_format import (
    ALPHA,
    format_display_level,
    format_interval,
    format_number,
    format_p_value,
    format_statistic,
    format_symbol,
)
from ..content import (
    Figure,
    Finding,
    Item,
    Method,
    Omission,
    ReportWarning,
    Table,
    catch_omission,
    try_build_item,
)
from ..groups import Group
from ..outcomes import Outcome
from ..panels import PAGE_WIDTH_INCHES, Panel, draw_panels
from ..sentences import SentenceWriter, format_where
from ..subscale_items import build_item_descriptives, omit_subscale_items

TITLE = "Ratings"
ORDER = 25
RUN_ORDER = 1
_RHO = format_symbol("r", "s")
_MIN_CORRELATION_SUBJECTS = 6


def describe_group(group: Group) -> Iterator[Item]:
    """Yield the analyses of ratings, if the task has ratings and there is more than one subject."""
    ratings = [
        outcome
        for outcome in omit_subscale_items(group, group.outcomes.values())
        if outcome.measure.kind == "rating" and not outcome.screening.kept.empty and not outcome.is_single
    ]
    for outcome in ratings:
        label = lowercase_first(outcome.label)
        yield from catch_omission(f"Ranks of {label}", _iter_rank_items(outcome))
        if outcome.minus_control:
            yield from catch_omission(
                outcome.minus_control.label, _iter_control_items(outcome, outcome.minus_control)
            )
    if ratings:
        yield Method(
            "As a robustness check, ratings were also compared by tests of the ranks of subject means, which "
            "were exact below 50 values if there were no ties."
        )
        yield from catch_omission("Single items", _iter_single_item_results(ratings))
    # The default criterion is for a rating of an illusion, which a task compares between conditions.
    has_illusion_rating = any(outcome.measure.contrasts for outcome in ratings)
    is_requested = group.settings.responders.measure or group.settings.exclusions.non_responders
    if has_illusion_rating or is_requested or not group.protocol:
        try:
            responders = find_responders(group.prepared)
        except InputError as error:  # The section `exclusions` reports a requested rule that does not apply.
            if has_illusion_rating and not is_requested:
                yield Omission("The proportion of responders", f"analysis.responders: {error}")
        else:
            yield from _iter_responder_items(group, responders)
    implicit_measures = [outcome for outcome in group.outcomes.values() if outcome.measure.against_zero]
    if ratings and implicit_measures:
        description = f"Correlation with {lowercase_first(implicit_measures[0].label)}"
        yield from catch_omission(description, _iter_correlation_items(ratings[0], implicit_measures[0]))


def _iter_rank_items(outcome: Outcome) -> Iterator[Item]:
    yield rank_tables.build_median_table(outcome)
    table = rank_tables.build_rank_table(outcome)
    if table is None:
        return
    yield table
    for difference in outcome.contrasts:
        name = outcome.names.format_contrast(difference.contrast)
        for rank_p in table.rows.loc[table.rows["comparison"] == name, "p"].dropna():
            if (rank_p < ALPHA) != (difference.overall["p"] < ALPHA):
                yield ReportWarning(
                    f"The result for {name} depends on the test: the rank test, which is only a robustness "
                    f"check, gave {format_p_value(rank_p)}.",
                    lowercase_first(outcome.label),
                )


def _iter_control_items(outcome: Outcome, illusion_index: Outcome) -> Iterator[Item]:
    """Yield the tests of the rating minus its control. The paper states those against zero."""
    yield replace(
        effect_tables.build_zero_test_table(illusion_index),
        name=f"{outcome.column}-control",
        note=f"Also called the illusion index. One-sample {format_symbol('t')} tests of subject means.",
    )
    if illusion_index.headline:
        yield effect_tables.build_difference_table(illusion_index, illusion_index.headline, "effect")
    yield (table := result_tables.build_tests_table(illusion_index, []))
    zero_tests = [test for test in illusion_index.table_of_tests if test.kind == "zero"]
    writer = SentenceWriter(illusion_index, has_statistics=True)
    yield Finding(
        findings.join_sentences(outcome, [writer.format_zero_tests(zero_tests)]), [table], in_paper=True
    )
    if sentences := [*findings.iter_exploratory_sentences(illusion_index, zero_tests, has_statistics=True)]:
        yield Finding(findings.join_sentences(outcome, sentences), [table])


def _iter_single_item_results(ratings: list[Outcome]) -> Iterator[Item]:
    """Yield the table and figure of the subscales and their items, including the control items."""
    template = ratings[0]
    trials = template.prepared.trials
    subscales = {}
    for outcome in ratings:
        subscales |= dict.fromkeys([outcome.column, *outcome.measure.items], outcome.column)
    for outcome in ratings:
        if control := outcome.measure.control:
            subscales |= dict.fromkeys([control, *outcome.measure.control_items], control)
    items = {
        column: replace(template, measure=template.measure.model_copy(update={"column": column}))
        for column in subscales
        if column in trials and trials[column].notna().any()
    }
    if len(items) < 2:
        return
    yield from try_build_item("Single items", partial(rank_tables.build_item_table, items, subscales))
    if not template.factors:
        yield build_item_descriptives(items.values())
    single_items = {column: item for column, item in items.items() if subscales[column] != column}
    if single_items and all(item.rating_scale == template.rating_scale for item in single_items.values()):
        yield _build_item_figure(template, single_items)


def _build_item_figure(template: Outcome, items: dict[str, Outcome]) -> Figure:
    hue = template.contrast if all(template.contrast in item.factors for item in items.values()) else None
    by = [hue] if hue else []
    means = {column: average_by_subject(item.subject_cells, ["value"], by) for column, item in items.items()}
    table = pd.concat(means, names=["item"]).reset_index(0).astype({"item": pd.CategoricalDtype(list(items))})
    summary = summarize_cells(table.rename(columns={"value": "rating"}), "rating", ["item", *by], seed=None)
    plot = partial(plot_cells, summary, "item", hue, palette=template.get_palette(hue))
    panel = Panel(plot, "Item", "Rating", y_limits=next(iter(items.values())).axis_limits)
    draw = partial(draw_panels, [panel], legend_title=template.names.format_factor(hue))
    note = "Small marks are subjects; large marks are means, with 95% CIs. Reversed items are as answered."
    return Figure("items", f"Each item{template.format_by_clause(by)}", draw, note, (PAGE_WIDTH_INCHES, 3.2))


def _iter_responder_items(group: Group, responders: Responders) -> Iterator[Item]:
    effects = responders.effects
    names = group.names
    label = lowercase_first(effects.measure.label)
    criterion_text = f"a mean {label} of {format_display_level(round(responders.at_least, 2))} or more"
    condition_text = f" {format_where(names, responders.where)}".rstrip()
    between = effects.between
    by = [*between, *(name for name in responders.where if name not in between)]
    responds = responders.is_responder
    rows = [dict.fromkeys(by, ALL_LEVELS) | dict(responders.where) | _count_responders(responds)]
    group_counts = []
    for levels, cell_rows in iter_cells(effects.subject_cells, by) if by else ():
        if levels != responders.where:
            rows.append(row := levels | _count_responders(responders.meets_threshold(cell_rows)))
            if responders.where.items() <= levels.items():
                phrase = format_where(names, {name: levels[name] for name in between})
                group_counts.append(f"{row['responders']:,} of {row['n']:,} {phrase}")
    table = Table(
        "responders",
        f"Subjects with {criterion_text}",
        pd.DataFrame(rows).assign(limit=responders.at_least),
        f"The first row counts the responders: those who reached it{condition_text}.",
        {"responders": "Reached it", "share": "Share (%)"},
        {"share": 0, "limit": 2},
    )
    count = (
        f"{rows[0]['responders']:,} of {group.format_subject_count(len(responds))} "
        f"({format_number(rows[0]['share'], 0)}%)"
    )
    if group_counts:
        count += f": {format_list(group_counts, 6)}"
    text = f"The criterion for a responder, {criterion_text}{condition_text}, was met by {count}."
    yield from (table, Finding(text, [table], in_paper=True))
    if group.settings.exclusions.non_responders:
        yield Method(
            f"Non-responders, who did not have {criterion_text}{condition_text}, were excluded from every "
            "analysis.",
            topic="exclusions",
        )
        if excluded_subjects := responders.non_responders:
            yield ReportWarning(
                f"The analyses leave out {format_count(len(excluded_subjects), 'non-responder')} "
                f"({format_subjects(excluded_subjects)}). Choosing "
                f"subjects by {label} inflates its own effects."
            )


def _count_responders(meets_criterion: pd.Series) -> dict[str, float]:
    return {
        "n": len(meets_criterion),
        "responders": int(meets_criterion.sum()),
        "share": 100 * meets_criterion.mean(),
    }


def _iter_correlation_items(rating: Outcome, other: Outcome) -> Iterator[Item]:
    """Yield the correlations of `rating` and `other` over subjects.

    With a shared paired contrast, these are of the values at its first level and of the differences.
    """
    from ...stats.rank_tests import correlation_test

    if other.screening.kept.empty:
        return
    if rating.headline and other.headline and rating.headline.name == other.headline.name:
        if not rating.headline.paired:
            return
        contrast = rating.headline.contrast
        merged = other.headline.compute_subject_means().merge(
            rating.headline.compute_subject_means(), on="subject"
        )
        first = rating.names.format_phrase(contrast.factor, contrast.first)
        pairs = {first: "first", f"for {rating.names.format_contrast(contrast)}": "value"}
    else:
        means = [average_by_subject(outcome.subject_cells, ["value"]) for outcome in (other, rating)]
        merged = means[0].merge(means[1], on="subject")
        pairs = {"over all trials": "value"}
    if len(merged) < _MIN_CORRELATION_SUBJECTS:
        return
    rows = []
    for comparison, column in pairs.items():
        test = correlation_test(merged[f"{column}_x"], merged[f"{column}_y"], "spearman")
        statistics = {"r": test.r, "r_low": test.low, "r_high": test.high, "p": test.p}
        if pd.notna(test.r):
            rows.append({"comparison": comparison, "n": test.n, **statistics})
    if not rows:
        return
    title = f"{other.aligned_label} and {lowercase_first(rating.label)}"
    name = f"{other.column}-with-{rating.column}"
    note = "Spearman’s correlation of subject means."
    if rating.between:
        note += f" It includes any difference by {format_list(map(rating.names.get_label, rating.between))}."
    table = Table(
        name, f"{title}: correlations", pd.DataFrame(rows), note, {"r": _RHO, "comparison": "Values"}
    )
    yield table
    results = [
        f"{_RHO} = {format_statistic('r', row['r'])} {format_interval(row, prefix='r_')}, "
        f"{format_p_value(row['p'])}, {row['comparison']}"
        for row in rows
    ]
    yield Finding(f"The correlation of {lowercase_first(title)} was {'; and '.join(results)}.", [table])
