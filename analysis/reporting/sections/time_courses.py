"""Time courses of the recorded signals within a trial."""

from collections.abc import Iterator, Sequence
from functools import partial

import matplotlib.figure
import numpy as np
import pandas as pd

from ....paradigms.declaration import TimeCourse
from ....support.text_formatting import capitalize_first
from ...figures import PALETTE, plot_curves
from ...stats.groups import GroupSummary, summarize_cells
from ..apa_format import format_column_name, format_unit
from ..content import Figure, Item, Table
from ..groups import Group
from ..panels import PAGE_WIDTH_INCHES, Panel, add_panel_letters, label_panel, list_panels, merge_legends

TITLE = "Time courses"
ORDER = 50
_TARGET_BIN_COUNT = 150
_SUBJECT_BATCH_SIZE = 25
_MAX_COLUMNS = 4
_DEFAULT_CLOCK = {"time": "Time in the trial (s)"}
Curves = dict[str, tuple[GroupSummary, str]]
"""By signal name, the summary of its means over time and the label of its clock."""


def describe_group(group: Group) -> Iterator[Item]:
    """Yield a figure for each declared time course, or for each signal if none is declared."""
    if not group.dataset.recordings or group.included_trials.empty:
        return
    courses = _list_time_courses(group)
    course_factors = [_select_factors(group, course) for course in courses]
    curves: dict[tuple[str, ...], Curves] = {}
    for factors in dict.fromkeys(course_factors):
        matching_courses = [
            course
            for course, other_factors in zip(courses, course_factors, strict=True)
            if other_factors == factors
        ]
        curves[factors] = _compute_curves(
            group, [name for course in matching_courses for name in course.signals], list(factors)
        )
    for course, factors in zip(courses, course_factors, strict=True):
        if any(name in curves[factors] for name in course.signals):
            yield _build_figure(group, course, curves[factors], list(factors))
    tables = {
        name: summary.table
        for signal_curves in curves.values()
        for name, (summary, _) in signal_curves.items()
    }
    if tables:
        rows = pd.concat(tables, names=["signal"]).reset_index(0)
        if group.included_trials["subject"].nunique() == 1:
            rows = rows.rename(columns={"n_subjects": "n_trials"})
        yield Table("time-courses", "The mean time courses that the figures show", rows, part="files")


def _list_time_courses(group: Group) -> Sequence[TimeCourse]:
    declaration = group.declaration
    return declaration.time_courses or [
        TimeCourse(
            name=name,
            title=f"{capitalize_first(format_column_name(name))} over time",
            signals={name: format_column_name(name)},
            note=column.description,
        )
        for name, column in declaration.signals.items()
        if name not in {**declaration.clocks, **_DEFAULT_CLOCK}
    ]


def _select_factors(group: Group, course: TimeCourse) -> tuple[str, ...]:
    """Select at most two factors: the first for panel columns, and the last for colour.

    A factor that defines a measure's direction has priority, because a signal may cancel over its levels. The
    factor of a primary contrast is mapped to colour.
    """
    level_counts = {name: group.included_trials[name].nunique() for name in group.factors}
    usable = [name for name, count in level_counts.items() if 1 < count <= len(PALETTE)]
    if course.factors is not None:
        usable = [name for name in course.factors if name in usable]
    contrast_factors = {
        outcome.contrast for outcome in group.outcomes.values() if not outcome.screening.kept.empty
    }
    usable.sort(key=lambda name: (name not in group.prepared.direction_factors, name not in contrast_factors))
    usable = sorted(
        usable[:2], key=lambda name: name in contrast_factors and name not in group.prepared.direction_factors
    )
    if len(usable) > 1 and level_counts[usable[0]] > _MAX_COLUMNS:
        return (usable[0],)
    return tuple(usable)


def _compute_curves(group: Group, signals: Sequence[str], factors: list[str]) -> Curves:
    curves: Curves = {}
    for recording in group.dataset.recordings:
        stored_columns = group.dataset.trace_columns(recording)
        pending_signals = [
            name for name in dict.fromkeys(signals) if name in stored_columns and name not in curves
        ]
        if not pending_signals:
            continue
        means, clock = _bin_signals(group, recording, pending_signals, factors)
        for name in pending_signals:
            if name in means and means[name].notna().any():
                curves[name] = (summarize_cells(means.dropna(subset=name), name, [*factors, "time"]), clock)
    return curves


def _build_figure(group: Group, course: TimeCourse, curves: Curves, factors: list[str]) -> Figure:
    lines = []
    for name, label in course.signals.items():
        if name in curves:
            unit = format_unit(getattr(group.declaration.signals.get(name), "units", None))
            lines.append((*curves[name], f"{label} ({unit})" if unit else label))
    columns = list_panels(lines[0][0].table, factors[:-1])
    size = (
        (PAGE_WIDTH_INCHES, 0.8 + 1.6 * len(lines))
        if len(columns) > 1
        else (PAGE_WIDTH_INCHES if len(lines) > 1 else 4.6, 2.8)
    )
    sampling_unit = "subject" if group.included_trials["subject"].nunique() > 1 else "trial"
    note = f"Thin lines are {sampling_unit}s; thick lines are means, with 95% CIs. {course.note}".strip()
    hue = factors[-1] if factors else None
    palette = group.level_colors.get_colors(hue, group.factors[hue]) if hue else None
    rows = [
        [
            Panel(
                partial(plot_curves, summary, "time", hue, where=where, palette=palette),
                clock,
                label,
                "" if index else group.names.format_cell(where),
            )
            for where in columns
        ]
        for index, (summary, clock, label) in enumerate(lines)
    ]
    draw = partial(_draw_time_courses, rows, group.names.format_factor(hue))
    return Figure(f"{course.name}-over-time", course.title, draw, note, size)


def _bin_signals(
    group: Group, recording: str, signals: Sequence[str], factors: list[str]
) -> tuple[pd.DataFrame, str]:
    """Return each subject's mean in each cell and time bin, and the label of the clock."""
    keys = group.dataset.keys
    trials = group.included_trials[list(dict.fromkeys([*keys, *factors]))]
    trial_keys = trials.assign(**{key: group.trials[key] for key in keys})[keys].assign(_row=trials.index)
    subjects = trials["subject"].unique().tolist()
    clocks = {**group.declaration.clocks, **_DEFAULT_CLOCK}
    clock = "time"
    bin_width = 0.0
    parts = []
    for start in range(0, len(subjects), _SUBJECT_BATCH_SIZE):
        traces = group.dataset.traces(
            recording, subjects[start : start + _SUBJECT_BATCH_SIZE], [*signals, *clocks]
        )
        available_signals = [name for name in signals if name in traces]
        if not available_signals:
            continue
        clock = next(name for name in clocks if name in traces)
        samples = traces.loc[traces[clock] >= 0].merge(trial_keys, on=keys)
        if samples.empty:
            continue
        for name in factors:
            samples[name] = trials[name].loc[samples["_row"]].array
        if len(subjects) == 1:
            samples["subject"] = samples["_row"]
        bin_width = bin_width or _choose_bin_width(samples, clock)
        samples["time"] = (np.floor(samples[clock] / bin_width + 1e-6) + 0.5) * bin_width
        by_bin = samples.groupby(["subject", *factors, "time"], observed=True)
        parts.append(by_bin[available_signals].mean().assign(_samples=by_bin.size()).reset_index())
    if not parts:
        return pd.DataFrame(), clocks[clock]
    means = pd.concat(parts, ignore_index=True)
    # Drop late bins that only the longest trials reach, because they do not represent the cell.
    sample_counts = means.groupby("time")["_samples"].sum()
    return means.loc[
        means["time"] <= sample_counts.index[sample_counts >= sample_counts.max() / 2].max()
    ], clocks[clock]


def _choose_bin_width(samples: pd.DataFrame, clock: str) -> float:
    """Return a bin width that is an integer multiple of the sampling interval."""
    gaps = samples["time"].diff()
    interval = float(gaps[gaps > 0].median()) if (gaps > 0).any() else 1.0
    return interval * max(1, round(samples[clock].quantile(0.95) / _TARGET_BIN_COUNT / interval))


def _draw_time_courses(
    rows: Sequence[Sequence[Panel]], legend_title: str, figure: matplotlib.figure.Figure
) -> None:
    """Draw one of `rows` for each signal, or all signals side by side if each has only one panel."""
    if is_stacked := len(rows[0]) > 1:
        axes = figure.subplots(len(rows), len(rows[0]), sharex=True, sharey="row", squeeze=False)
    else:
        axes = figure.subplots(1, len(rows), squeeze=False).T
    for row_axes, row in zip(axes, rows, strict=True):
        for ax, panel in zip(row_axes, row, strict=True):
            panel.plot(ax=ax)
            label_panel(ax, panel.x_label, panel.y_label, panel.title)
            ax.margins(x=0)
            ax.set_xlim(left=0)
            if is_stacked:
                ax.label_outer()
    if not is_stacked:
        add_panel_letters(figure)
    merge_legends(figure, legend_title)
