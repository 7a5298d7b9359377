"""Comparison of two groups: each shared measure, and standardized patterns of measures in other units."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from ....support.errors import InputError
from ....support.text_formatting import format_count, format_list, lowercase_first
from ...effects.tables import ALL_LEVELS, build_adjusted_table, compute_difference_row
from ...figures import plot_cells
from ...stats.groups import GroupSummary, pattern_agreement, standardize_cells, summarize_cells
from ..apa_format import (
    ALPHA,
    format_interval,
    format_number,
    format_quantity,
    format_statistic,
    format_symbol,
    format_test,
)
from ..content import Figure, Finding, Item, Method, ReportWarning, Table, catch_omission
from ..effect_tables import make_difference_headers
from ..groups import Group
from ..pairs import OutcomePair, match_twin_pairs, split_by_cell
from ..panels import (
    PAGE_WIDTH_INCHES,
    Panel,
    draw_panels,
)

TITLE = "Differences"
ORDER = 20
_MAX_PLOTTED_CELLS = 24


def compare_groups(first: Group, second: Group) -> Iterator[Item]:
    """Yield the group differences in each measure that both groups have."""
    shared = [name for name in first.outcomes if name in second.outcomes]
    counterparts = [
        (outcome, second.outcomes[other])
        for name, outcome in first.outcomes.items()
        if (other := outcome.measure.counterpart) in second.outcomes and not {name, other} & {*shared}
    ]
    if not shared and not counterparts:
        raise InputError(f"The groups '{first.label}' and '{second.label}' have no measure in common.")
    pairs = [OutcomePair((first, second), (first.outcomes[name], second.outcomes[name])) for name in shared]
    for pair in pairs:
        yield from catch_omission(
            f"Comparison of {lowercase_first(pair.outcomes[0].label)}", _iter_measure_items(pair)
        )
    for outcomes in counterparts:
        description = f"{outcomes[0].label} against {lowercase_first(outcomes[1].label)}"
        yield from catch_omission(description, _iter_pattern_items(OutcomePair((first, second), outcomes)))
    yield from (Method(text, topic="analysis") for text in dict.fromkeys(map(_format_method, pairs)))


def _format_method(pair: OutcomePair) -> str:
    if not pair.is_paired:
        return f"The groups were compared with Welch’s {format_symbol('t')} tests, and never pooled."
    pair_description = (
        "yoked twins" if match_twin_pairs(*pair.groups) else "agents with the same slot and seed"
    )
    return (
        f"The {format_count(len(pair.twins), 'pair')} of {pair_description} were compared with paired "
        f"{format_symbol('t')} tests."
    )


def _iter_measure_items(pair: OutcomePair) -> Iterator[Item]:
    outcome, other = pair.outcomes
    if outcome.unit != other.unit:
        raise InputError(
            f"The units of '{outcome.column}' differ between the groups: {outcome.unit or 'none'} and "
            f"{other.unit or 'none'}."
        )
    names = outcome.names
    if unshared_factors := sorted({*outcome.stored_factors} ^ {*other.stored_factors}):
        factors = format_list(map(names.get_label, unshared_factors))
        yield ReportWarning(f"{outcome.label} is averaged over {factors}, which only one group varied.")
    scales = [member.rating_scale for member in pair.outcomes]
    if outcome.measure.kind == "rating" and (None in scales or scales[0] != scales[1]):
        if None not in scales:
            raise InputError(f"The two groups rated '{outcome.column}' on different scales.")
        yield ReportWarning("Imported ratings keep their own scale. Check that the two scales are the same.")

    direction_text = f" {pair.direction.towards}" if pair.direction else ""
    title = outcome.format_title(outcome.label + direction_text)
    tables = [
        _build_difference_table(pair, "means", title, pair.compute_cell_means(aligned=True), pair.factors)
    ]
    sentences = [
        _format_difference_sentence(
            pair, tables[0], f"Mean {lowercase_first(outcome.label)}{direction_text}", outcome.unit
        )
    ]
    by = [name for name in pair.factors if name != pair.contrast][:1]
    means = _summarize_values(pair, pair.compute_cell_means(), pair.factors)
    label = title if pair.is_always_aligned else outcome.format_title()
    panel = _build_panel(pair, means, pair.factors, label)
    panels = [panel._replace(has_zero_line=outcome.measure.against_zero, y_limits=outcome.axis_limits)]
    if pair.contrast and outcome.headline and not any(values.empty for values in pair.compute_effects()):
        effects, contrast = pair.compute_effects(), outcome.headline.contrast
        levels = names.format_contrast(contrast)
        tables.append(_build_difference_table(pair, "effects", f"{title}, {levels}", effects, by))
        name = f"The {names.get_label(pair.contrast)} effect ({levels})"
        sentences.append(_format_difference_sentence(pair, tables[-1], name, outcome.difference_unit))
        label = outcome.format_title(names.format_contrast(contrast, "−"))
        panels.append(_build_panel(pair, _summarize_values(pair, effects, by), by, label))
    yield from tables
    figures = []
    if len(means.table) <= 2 * _MAX_PLOTTED_CELLS:
        sampling_units = "trials" if pair.by_trial else "subjects"
        note = f"Small marks are {sampling_units}; large marks are means, with 95% CIs."
        if pair.is_paired:
            note += " Lines join twins."
        if len(panels) > 1 and outcome.headline:
            note += f" Panel B shows each subject’s {outcome.headline.contrast.name}{direction_text}."
        draw = partial(draw_panels, panels, width_ratios=(2.3, 1)[: len(panels)])
        title = f"{outcome.label}, cell by cell"
        figures.append(Figure(outcome.column, title, draw, note, (PAGE_WIDTH_INCHES, 3.1), True))
    yield from figures
    yield Finding(" ".join(sentences), [*figures, *tables], in_paper=True)


def _build_difference_table(
    pair: OutcomePair, name: str, title: str, values: Sequence[pd.Series], by: list[str]
) -> Table:
    rows = []
    for keys in [[], by] if by else [[]]:
        for levels, cell_values in split_by_cell(values, keys):
            rows.append(
                dict.fromkeys(by, ALL_LEVELS)
                | levels
                | compute_difference_row(cell_values[0], cell_values[1], pair.is_paired)
            )
    note = "The difference is the first group minus the second. "
    if pair.is_paired:
        note += (
            f"Paired {format_symbol('t')} tests of "
            f"{'twins' if match_twin_pairs(*pair.groups) else 'agents by slot'}."
        )
    else:
        sampling_units = "trials" if pair.by_trial else "subject means"
        note += (
            f"Welch’s {format_symbol('t')} tests of {sampling_units}. {format_symbol('n')} counts both "
            "groups."
        )
    return Table(
        f"{pair.outcomes[0].column}-{name}",
        title,
        build_adjusted_table(rows[:1], [rows[1:]]),
        note,
        make_difference_headers(pair.labels[0], pair.labels[1], pair.is_paired),
        pair.outcomes[0].decimals,
    )


def _format_difference_sentence(pair: OutcomePair, table: Table, description: str, unit: str) -> str:
    outcome = pair.outcomes[0]
    row = table.rows.to_dict("records")[0]
    first, second = (
        f"{format_quantity(row[key], outcome.decimals, unit)} "
        f"({format_symbol('SD')} = {format_number(row[f'{key}_sd'], outcome.decimals)}) "
        f"for {lowercase_first(label)}"
        for key, label in zip(("first", "second"), pair.labels, strict=True)
    )
    kind = "non-significant difference" if row["p"] >= ALPHA else "difference"
    difference_text = format_quantity(row["mean"], outcome.decimals, outcome.difference_unit)
    result = format_test(row, outcome.decimals, table.headers["effect_size"])
    return f"{description} was {first} and {second}, a {kind} of {difference_text}, {result}."


def _summarize_values(pair: OutcomePair, values: Sequence[pd.Series], by: list[str]) -> GroupSummary:
    tables = [series.rename("_value").reset_index() for series in values]
    return pair.merge_summaries([summarize_cells(table, "_value", by, seed=None) for table in tables], by)


def _build_panel(pair: OutcomePair, summary: GroupSummary, by: list[str], label: str) -> Panel:
    plot = partial(plot_cells, summary, "_cell", "_group", palette=pair.colors)
    return Panel(plot, format_list(map(pair.outcomes[0].names.format_factor, by)), label, has_zero_line=True)


def _iter_pattern_items(pair: OutcomePair) -> Iterator[Item]:
    if not pair.factors or pair.by_trial:
        raise InputError(
            "A pattern comparison needs at least one factor that both groups varied, and more than one "
            "subject."
        )
    patterns = [
        standardize_cells(rows.rename(columns={"value": "_value"}), "_value", pair.factors)
        for rows in pair.select_rows()
    ]
    yield from (ReportWarning(flag) for pattern in patterns for flag in pattern.flags)
    description = format_list(
        f"{lowercase_first(outcome.label)} of {lowercase_first(label)}"
        for outcome, label in zip(pair.outcomes, pair.labels, strict=True)
    )
    merged = pair.merge_summaries(patterns, pair.factors)
    note = (
        f"The {description} have different units, so each subject’s cell means are shown as "
        f"{format_symbol('z')} scores."
    )
    draw = partial(draw_panels, [_build_panel(pair, merged, pair.factors, "Cell mean (z)")])
    title = f"{pair.outcomes[0].label} and {lowercase_first(pair.outcomes[1].label)} as standardised patterns"
    yield (figure := Figure("patterns", title, draw, note, (PAGE_WIDTH_INCHES, 3.1)))
    rows = merged.table[[*pair.factors, "_group", "n_subjects", "mean", "sd", "low", "high"]]
    yield Table("patterns", title, rows.rename(columns={"_group": "data"}), note, decimals=2)
    agreement = pattern_agreement(*patterns)
    row = {"cells": agreement.n_cells, "r": agreement.r, "r_low": agreement.low, "r_high": agreement.high}
    note = (
        "The correlation of the two groups’ standardised cell means, with a bootstrap interval over subjects."
    )
    yield (table := Table("pattern-agreement", "Agreement of the two patterns", pd.DataFrame([row]), note))
    interval_text = f", 95% CI {format_interval(row, prefix='r_')}" if pd.notna(agreement.low) else ""
    yield Finding(
        f"As standardised patterns over {agreement.n_cells} cells, the {description} correlated at "
        f"{format_symbol('r')} = {format_statistic('r', agreement.r)}{interval_text}.",
        [figure, table],
        in_paper=True,
    )
