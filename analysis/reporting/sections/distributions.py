"""Response time distributions: densities, quantiles, delta plots and conditional accuracy."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from ....paradigms.conventions import CORRECT
from ....paradigms.declaration import Contrast
from ....support.errors import InputError
from ...effects.tables import remove_unused_levels
from ...figures import PALETTE, plot_curves, plot_distribution
from ...stats.distributions import conditional_accuracy, delta_plot, rt_quantiles
from ...stats.exclusions import find_correct_rejections
from ...stats.groups import GroupSummary
from ..apa_format import format_symbol
from ..content import Figure, Item, ReportWarning, Table, catch_omission
from ..groups import Group
from ..outcomes import RT, Outcome
from ..panels import (
    PAGE_WIDTH_INCHES,
    Panel,
    draw_panels,
)

TITLE = "Response time distributions"
ORDER = 30
_MIN_TRIALS = 5
_RT_AXIS_LABEL = "Response time (ms)"


def describe_group(group: Group) -> Iterator[Item]:
    """Yield densities, quantiles, delta plots and conditional accuracy, if there are response times."""
    if (outcome := group.outcomes.get(RT)) is None:
        return
    hue_candidates = [name for name in outcome.factors if outcome.rows[name].nunique() <= len(PALETTE)]
    hue = outcome.contrast or next(iter(hue_candidates), None)
    yield from catch_omission("Distribution of response times", _iter_quantile_items(outcome, hue))
    if outcome.headline and (outcome.is_single or outcome.headline.paired):
        yield from catch_omission(
            "Delta plot",
            _iter_delta_plot_items(
                outcome, outcome.headline.contrast, [name for name in hue_candidates if name != hue][:1]
            ),
        )
    if CORRECT in group.outcomes and not find_correct_rejections(group.trials).any():
        yield from catch_omission("Conditional accuracy", _iter_accuracy_items(group.outcomes[CORRECT], hue))


def _format_lines_note(outcome: Outcome) -> str:
    if outcome.is_single:
        return "There is one subject."
    return "Thin lines are subjects; thick lines are means, with 95% CIs."


def _require_trials(trials: pd.DataFrame, cells: list[str]) -> None:
    if (median_count := trials.groupby(["subject", *cells], observed=True).size().median()) < _MIN_TRIALS:
        raise InputError(
            f"At least {_MIN_TRIALS} trials are needed for each subject and cell, but the median count is "
            f"{median_count:g}."
        )


def _iter_table_items(
    name: str, title: str, summary: GroupSummary, note: str, mean_header: str
) -> Iterator[Item]:
    headers = {"probability": "Quantile", "rt": "RT (ms)", "mean": mean_header}
    decimals = dict.fromkeys(("rt", "mean", "sd", "low"), 1) | {"probability": 2}
    yield Table(name, title, summary.table.drop(columns="se"), note, headers, decimals)
    yield from (ReportWarning(f"{title}: {flag}") for flag in summary.flags)


def _iter_quantile_items(outcome: Outcome, hue: str | None) -> Iterator[Item]:
    _require_trials(outcome.rows, [hue] if hue else [])
    quantiles = rt_quantiles(outcome.rows, [hue] if hue else [])
    palette = outcome.get_palette(hue)
    trials = outcome.rows[[RT, *filter(None, [hue])]]
    panels = [
        Panel(partial(plot_distribution, trials, RT, hue, palette=palette), _RT_AXIS_LABEL, "Density"),
        Panel(partial(_plot_quantiles, quantiles, hue, palette), "Quantile", _RT_AXIS_LABEL),
    ]
    draw = partial(draw_panels, panels, legend_title=outcome.names.format_factor(hue))
    note = f"A: all analysed trials, up to the 99.5th percentile. B: quantiles. {_format_lines_note(outcome)}"
    yield Figure("rt-distributions", "Distributions of response time", draw, note, (PAGE_WIDTH_INCHES, 2.9))
    yield from _iter_table_items(
        "rt-quantiles",
        "Quantiles of response time (ms)",
        quantiles,
        "Means of the subjects’ quantiles.",
        format_symbol("M"),
    )


def _iter_delta_plot_items(outcome: Outcome, contrast: Contrast, by: list[str]) -> Iterator[Item]:
    _require_trials(outcome.rows, [contrast.factor, *by])
    deltas = delta_plot(outcome.rows, contrast.factor, (contrast.second, contrast.first), by)
    hue = by[0] if by else None
    effect = f"{outcome.names.format_contrast(contrast, '−')} (ms)"
    title = "Delta plot" + outcome.format_by_clause(by)
    note = "The difference of two quantiles, against their mean."
    draw = _build_curve_drawer(outcome, deltas, hue, effect, True)
    yield Figure("rt-delta", title, draw, f"{note} {_format_lines_note(outcome)}", (4.6, 3.0))
    yield from _iter_table_items("rt-delta", f"{title}: {effect}", deltas, note, "Difference")


def _iter_accuracy_items(outcome: Outcome, hue: str | None) -> Iterator[Item]:
    trials = outcome.screening.kept.loc[outcome.stored_rows.index]
    trials = remove_unused_levels(trials)
    if trials[CORRECT].all():
        raise InputError(f"Incorrect trials are required, but `correct` is True in all {len(trials):,} rows.")
    _require_trials(trials, [hue] if hue else [])
    proportions = conditional_accuracy(trials.assign(**{RT: 1000 * trials[RT]}), [hue] if hue else [])
    accuracy = replace(
        proportions,
        table=proportions.table.assign(
            **{name: 100 * proportions.table[name] for name in ("mean", "sd", "low", "high")}
        ),
        by_subject=proportions.by_subject.assign(value=100 * proportions.by_subject["value"]),
    )
    accuracy = accuracy.clipped(0, 100)
    note = "Each subject’s responses, right and wrong, in bins of equal size from fast to slow."
    draw = _build_curve_drawer(outcome, accuracy, hue, "Accuracy (%)", False)
    yield Figure(
        "conditional-accuracy",
        "Conditional accuracy",
        draw,
        f"{note} {_format_lines_note(outcome)}",
        (4.6, 3.0),
    )
    yield from _iter_table_items(
        "conditional-accuracy", "Conditional accuracy (%)", accuracy, note, format_symbol("M")
    )


def _plot_quantiles(quantiles: GroupSummary, hue: str | None, palette: list[str] | None, ax: Axes) -> None:
    plot_curves(quantiles, "probability", hue, ax=ax, palette=palette)
    ax.set_xticks(quantiles.table["probability"].unique())


def _build_curve_drawer(
    outcome: Outcome, summary: GroupSummary, hue: str | None, y_label: str, has_zero_line: bool
) -> partial[None]:
    plot = partial(plot_curves, summary, "rt", hue, palette=outcome.get_palette(hue))
    panel = Panel(plot, _RT_AXIS_LABEL, y_label, has_zero_line=has_zero_line)
    return partial(draw_panels, [panel], legend_title=outcome.names.format_factor(hue))
