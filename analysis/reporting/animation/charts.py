"""Time-series charts of a trial's events and signals."""

import textwrap
from collections.abc import Sequence

from matplotlib.axes import Axes

from ....paradigms.declaration import Column
from ....support.errors import InputError, format_suggestion
from ....support.text_formatting import capitalize_first
from ...figures.style import PALETTE, abbreviate_level, escape_text
from .trial import StoredTrial

MAX_SIGNALS = 12


def select_signals(trial: StoredTrial, requested: Sequence[str]) -> dict[str, str]:
    """Return the label of each signal to plot, by signal name.

    If `requested` is empty, the signals that vary are selected, starting with those of the declared time
    courses.
    """
    declaration = trial.declaration
    for name in requested:
        if name not in trial.traces:
            raise InputError(f"This trial has no signal '{name}'. {format_suggestion(name, trial.traces)}")
    if len(set(requested)) > MAX_SIGNALS:
        raise InputError(
            f"{len(set(requested))} signals were requested, but at most {MAX_SIGNALS} can be plotted."
        )
    declared_labels = {
        name: label for course in declaration.time_courses for name, label in course.signals.items()
    }
    varying_signals = [
        name
        for name in dict.fromkeys([*declared_labels, *trial.traces])
        if name in trial.traces and name not in declaration.clocks and trial.traces[name].is_varying
    ]
    return {
        name: _format_signal_label(name, declared_labels.get(name, ""), declaration.signals.get(name))
        for name in requested or varying_signals[:MAX_SIGNALS]
    }


def _format_signal_label(name: str, declared_label: str, column: Column | None) -> str:
    """Return `declared_label`, or the formatted `name` if it starts with that label, plus the unit."""
    units = column.units if column else None
    name_label = capitalize_first(name.removesuffix(f"_{units}".lower()).replace("_", " "))
    label = name_label if name_label.startswith(declared_label) else " ".join(declared_label.split())
    return f"{label} ({units.replace('^2', '²')})" if units else label


def list_lanes(trial: StoredTrial) -> list[str]:
    """Return the channels with a stimulus, in declaration order, and then the actions with a response."""
    used_channels = [interval.channel for interval in trial.stimulus_intervals]
    channels = [
        channel
        for channel in dict.fromkeys([*trial.declaration.senses, *used_channels])
        if channel in used_channels
    ]
    return list(dict.fromkeys([*channels, *(response.action for response in trial.responses)]))


def draw_events(ax: Axes, trial: StoredTrial) -> None:
    """Draw one lane of stimulus bars for each channel, and one lane of responses for each action."""
    lanes = list_lanes(trial)
    for index, lane in enumerate(lanes):
        spans = [
            (interval.start, interval.end - interval.start)
            for interval in trial.stimulus_intervals
            if interval.channel == lane
        ]
        ax.broken_barh(spans, (index - 0.32, 0.64), color=PALETTE[0], lw=0.5)
        times = [response.time for response in trial.responses if response.action == lane]
        ax.plot(times, [index] * len(times), "D", ms=4, color=PALETTE[1], clip_on=False)
    ax.set_yticks(range(len(lanes)), [abbreviate_level(lane) for lane in lanes])
    ax.set(xlim=(0, trial.duration_s), ylim=(max(len(lanes), 1) - 0.5, -0.5))
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


def draw_signal(ax: Axes, trial: StoredTrial, name: str, label: str) -> None:
    """Draw the signal `name` over the whole trial."""
    trace = trial.traces[name]
    ax.plot(trace.times, trace.values, color=PALETTE[0], lw=1.1)
    ax.set_title(escape_text(textwrap.shorten(label, 42)), loc="left", pad=3, size=8.5)
    ax.set_xlim(0, trial.duration_s)
    ax.locator_params(axis="y", nbins=3)
    ax.yaxis.set_major_formatter(lambda value, _: f"{value:.3g}".replace("-", "−"))
