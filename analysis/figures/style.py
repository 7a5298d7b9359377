"""The style of all figures, and helpers shared by the plotting functions."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from ...support.errors import InputError, format_suggestion
from ..stats.groups import GroupSummary

PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#222222")
"""Okabe and Ito's colour-blind-safe palette, without yellow."""
NEUTRAL_COLOR = "#333333"
"""The colour of values that belong to no factor level, such as a difference."""
GROUP_COLORS = ("#332288", "#999933", "#882255", "#44AA99")
"""The colours of compared groups, such as people and agents. Factor levels never use them."""
_LEVEL_COLORS = (*PALETTE[:-1], "#117733", "#AA4499", "#661100", "#6699CC", "#CC6677", "#8C6D31")
MARKERS = ("o", "s", "^", "D", "v", "P")
"""Marker shapes, which keep levels distinguishable in greyscale print."""
_MAX_LABEL_LENGTH = 24
STYLE: dict[str, Any] = {
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"],
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.labelsize": 9,
    "axes.titley": 1.0,
    "figure.labelsize": 9,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.7,
    "xtick.major.width": 0.7,
    "ytick.major.width": 0.7,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "legend.title_fontsize": 9,
    "legend.columnspacing": 1.4,
    "legend.handletextpad": 0.5,
}
"""The matplotlib settings that the report adds to seaborn's theme, for use with `matplotlib.rc_context`."""


class LevelColors:
    """Assignment of one colour to each factor level, consistent across figures."""

    def __init__(self) -> None:
        self._assigned: dict[tuple[str, Any], str] = {}
        self._color_cycle = itertools.cycle(_LEVEL_COLORS)

    def get_colors(self, factor: str, levels: Sequence[Any]) -> list[str]:
        """Return the colour of each of `levels` of `factor`, assigning colours to new levels."""
        for level in levels:
            if (factor, level) not in self._assigned:
                self._assigned[factor, level] = next(self._color_cycle)
        return [self._assigned[factor, level] for level in levels]


def build_theme() -> dict[str, Any]:
    """Return the matplotlib settings of seaborn's `ticks` style and `paper` context, updated with `STYLE`."""
    import seaborn

    return {**seaborn.axes_style("ticks"), **seaborn.plotting_context("paper"), **STYLE}


def escape_text(text: object) -> str:
    """Escape matplotlib's mathtext, and replace characters that an SVG file cannot hold."""
    return "".join(
        character if character.isprintable() or character == "\n" else " " for character in str(text)
    ).replace("$", r"\$")


def abbreviate_level(level: object) -> str:
    """Format `level` as a tick or legend label, truncated to leave space for the plot."""
    is_number = isinstance(level, int | float) and not isinstance(level, bool)
    lines = (f"{level:.10g}".replace("-", "−") if is_number else str(level)).split("\n")[:4]
    return escape_text(
        "\n".join(line if len(line) <= _MAX_LABEL_LENGTH else f"{line[:14]}…{line[-9:]}" for line in lines)
    )


def compute_opacity(subject_count: int, max_opacity: float) -> float:
    """Return the opacity of one subject's marks, which decreases with `subject_count`."""
    return max_opacity * min(1, (20 / max(subject_count, 1)) ** 0.55)


def get_levels(table: pd.DataFrame, column: str | None) -> list[Any]:
    """Return the ordered levels of `column`, or `[None]` if `column` is None."""
    if column is None:
        return [None]
    if column not in table:
        raise InputError(f"There is no column '{column}' to plot. {format_suggestion(column, table.columns)}")
    return list(table[column].astype("category").cat.categories)


def filter_rows(table: pd.DataFrame, levels: Mapping[Any, Any]) -> pd.DataFrame:
    """Return the rows of `table` that match `levels`, a mapping from column to level."""
    for column in filter(None, levels):
        if levels[column] not in (valid_levels := get_levels(table, column)):
            raise InputError(
                f"'{column}' has no level '{levels[column]}'. "
                f"{format_suggestion(levels[column], valid_levels)}"
            )
    for column in filter(None, levels):
        table = table.loc[table[column] == levels[column]]
    return table


def select_summary_rows(
    summary: GroupSummary, x: str, hue: str | None, where: Mapping[str, Any] | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the group-level and subject-level rows of `summary` that match `where`."""
    table, by_subject = (filter_rows(rows, where or {}) for rows in (summary.table, summary.by_subject))
    for column in (x, hue):
        get_levels(table, column)
    key_columns = [name for name in (x, "probability", "bin") if name in table and name != "rt"]
    if table.duplicated(list(dict.fromkeys([*key_columns, hue])) if hue else key_columns).any():
        raise InputError("The summary has more factors than `x` and `hue`. Choose their levels with `where`.")
    return table, by_subject


def create_axes(count: int) -> list[Axes]:
    """Create a pyplot figure with `count` axes in one row, for a result's `plot` method."""
    from matplotlib import pyplot

    with pyplot.style.context(build_theme()):
        figure = pyplot.figure(figsize=(0.8 + 3.6 * count, 3.2), layout="constrained")
        return list(figure.subplots(1, count, squeeze=False).flat)
