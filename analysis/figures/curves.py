"""Time courses, quantiles, delta plots and densities."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..stats.groups import GroupSummary
from .layers import draw_density, draw_lines, draw_unit_lines, map_hue
from .style import compute_opacity, escape_text, get_levels, select_summary_rows

_MAX_MARKERS = 20
_MAX_VECTOR_POINTS = 10_000


def plot_curves(
    summary: GroupSummary,
    x: str,
    hue: str | None = None,
    *,
    ax: Axes,
    where: Mapping[str, Any] | None = None,
    palette: Sequence[str] | None = None,
) -> Axes:
    """Plot the mean curve with its confidence band, and a thin line for each subject.

    Args:
        summary: The result of `summarize_cells` by a time column, `rt_quantiles`, `delta_plot` or
            `conditional_accuracy`.
        x: The numeric column of `summary` on the x-axis, such as "time", "probability" or "rt".
        hue: The factor mapped to colour.
        ax: The axes to draw on, which are returned.
        where: The level to select for each remaining factor.
        palette: One colour for each level of `hue`.
    """
    table, subject_rows = (rows.sort_values(x) for rows in select_summary_rows(summary, x, hue, where))
    hues = get_levels(summary.table, hue)

    subject_hue = map_hue(subject_rows, hue, palette, hues)
    subject_index = pd.factorize(subject_rows["subject"])[0]
    line_count = max(pd.Series(subject_index).groupby(subject_hue.indices).nunique(), default=0)
    subject_style = {
        "lw": 0.5,
        "alpha": compute_opacity(line_count, 0.22),
        "rasterized": len(subject_rows) > _MAX_VECTOR_POINTS,
        "zorder": 1,
    }
    draw_unit_lines(ax, subject_rows[x], subject_rows["value"], subject_hue, subject_index, **subject_style)

    mean_hue = map_hue(table, hue, palette, hues)
    for index, color in enumerate(mean_hue.colors):
        x_values, low, high = table.loc[mean_hue.indices == index, [x, "low", "high"]].to_numpy(float).T
        ax.fill_between(x_values, low, high, color=color, alpha=min(0.25, 0.5 / len(hues)), lw=0, zorder=2)
    show_markers = len(table) <= _MAX_MARKERS * len(hues)
    mean_style = {"lw": 1.4, "ms": 4.5, "mew": 0.6, "zorder": 3}
    draw_lines(ax, table[x], table["mean"], mean_hue, markers=show_markers, legend=True, **mean_style)
    ax.set_xlabel(escape_text(x))
    return ax


def plot_distribution(
    trials: pd.DataFrame,
    measure: str,
    hue: str | None = None,
    *,
    ax: Axes,
    palette: Sequence[str] | None = None,
) -> Axes:
    """Plot the kernel density of `measure` over all rows, up to its 99.5th percentile.

    Args:
        trials: A table with one row for each trial.
        measure: The name of the column to plot.
        hue: The name of a column. Each of its levels gets a separate density.
        ax: The axes to draw on, which are returned.
        palette: One colour for each level of `hue`.
    """
    get_levels(trials.iloc[:0], measure)
    values = trials[measure].astype(float)
    clip = (0 if values.min() >= 0 else -np.inf, float(values.quantile(0.995)))
    draw_density(ax, values, map_hue(trials, hue, palette), clip, alpha=0.15, lw=1.3, legend=True)
    ax.set(xlabel=escape_text(measure), ylabel="Density")
    return ax
