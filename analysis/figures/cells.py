"""Plot of cell means with individual subjects."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties

from ...numerics.arrays import FloatArray
from ..stats.groups import GroupSummary
from ..stats.level_spacing import is_log_spaced
from .layers import draw_intervals, draw_lines, draw_unit_lines, get_level_indices, map_hue
from .style import abbreviate_level, compute_opacity, escape_text, get_levels, select_summary_rows

_MAX_CHARACTERS_PER_INCH = 21
"""Denser tick labels are rotated."""
_FULL_SIZE_CHARACTERS_PER_INCH = 18
"""Denser horizontal tick labels are set in a smaller font."""
_MAX_TICK_GAPS = 12
"""Numeric levels get one tick each only if their range is at most this multiple of the smallest gap."""
MAX_CONNECTED_SUBJECTS = 50
"""The points of a larger sample are spread by their density, and have no lines."""
_DENSITY_BIN_COUNT = 30
_GOLDEN_RATIO = 0.618034
"""Multiples of this value jitter the subjects evenly without random numbers."""


def plot_cells(
    summary: GroupSummary,
    x: str,
    hue: str | None = None,
    *,
    ax: Axes,
    where: Mapping[str, Any] | None = None,
    palette: Sequence[str] | None = None,
) -> Axes:
    """Plot each cell's mean and confidence interval, with one point for each subject.

    Lines connect the points of the same subject. With more than 50 subjects there are no lines, and the
    points are spread sideways in proportion to their density.

    Args:
        summary: The result of `summarize_cells`.
        x: The factor on the x-axis. Three or more numeric levels are positioned at their values, on a
            logarithmic axis if they are log-spaced.
        hue: The factor mapped to colour, which may equal `x`.
        ax: The axes to draw on, which are returned.
        where: The level to select for each remaining factor.
        palette: One colour for each level of `hue`.
    """
    table, subject_rows = select_summary_rows(summary, x, hue, where)
    levels = get_levels(summary.table, x)
    hues = get_levels(summary.table, hue)
    is_numeric_axis = len(levels) > 2 and pd.Index(levels).dtype.kind in "iuf"
    positions = np.array(levels, float) if is_numeric_axis else np.arange(len(levels), dtype=float)
    is_log_axis = is_numeric_axis and is_log_spaced(positions)
    # Offsets are added on the scale of the axis, and then converted to data coordinates.
    positions, to_data = (np.log(positions), np.exp) if is_log_axis else (positions, np.asarray)
    gap = np.diff(np.sort(positions)).min() if is_numeric_axis else 1.0
    is_dodged = hue is not None and hue != x
    step = (0.72 / len(hues) if is_dodged else 0.4) * (gap / 2 if is_numeric_axis else 1)
    spacing = step if is_dodged else 0

    subject_index, subjects = pd.factorize(subject_rows["subject"])
    subject_hue = map_hue(subject_rows, hue, palette, hues)
    level_index = get_level_indices(subject_rows[x], levels)
    is_large_sample = len(subjects) > MAX_CONNECTED_SUBJECTS
    if is_large_sample:
        cell_index = level_index * len(hues) + subject_hue.indices
        jitter = _spread_by_density(subject_rows["value"], cell_index) * 0.8 * (spacing or gap)
    else:
        jitter = ((subject_index * _GOLDEN_RATIO + 0.5) % 1 - 0.5) * step * 0.3
    subject_x = to_data(positions[level_index] + subject_hue.compute_offsets(spacing) + jitter)
    if not is_large_sample:
        paths = np.full((len(subjects), len(levels), len(hues) if is_dodged else 1, 2), np.nan)
        points = np.column_stack([subject_x, subject_rows["value"].to_numpy(float)])
        paths[subject_index, level_index, subject_hue.indices if is_dodged else 0] = points
        if is_numeric_axis or not is_dodged:  # connect a subject's points across `x`, not across `hue`
            paths = paths.swapaxes(1, 2)
        line_opacity = compute_opacity(len(subjects), 0.15 if is_numeric_axis else 0.35)
        _draw_subject_lines(ax, paths.reshape(-1, *paths.shape[2:]), line_opacity)
    # Unconnected line markers look like a scatter plot, but a vector file stores each marker shape only once.
    point_style = {"ms": 2.4 if is_large_sample else 3.3, "alpha": compute_opacity(len(subjects), 0.55)}
    point_style |= {"ls": "", "mew": 0, "zorder": 2}
    draw_lines(ax, subject_x, subject_rows["value"], subject_hue, markers=True, **point_style)

    mean_hue = map_hue(table, hue, palette, hues)
    mean_x = to_data(positions[get_level_indices(table[x], levels)] + mean_hue.compute_offsets(spacing))
    if not (is_numeric_axis or is_large_sample):  # Each mean is beside its subjects, outside a pair's lines.
        mean_x += step * 0.36 * np.where(is_dodged and len(hues) == 2, 2 * mean_hue.indices - 1, 1)
    draw_intervals(ax, mean_x, table, mean_hue, lw=1.6, zorder=3)
    mean_style = {"ls": "-" if is_numeric_axis else "", "lw": 1.5, "ms": 5.5, "mew": 0.6, "zorder": 4}
    draw_lines(ax, mean_x, table["mean"], mean_hue, markers=True, legend=is_dodged, **mean_style)

    if is_log_axis:
        ax.set_xscale("log")
        ax.set_xticks([], minor=True)
    if not is_numeric_axis or np.ptp(positions) <= _MAX_TICK_GAPS * gap:
        _set_level_ticks(ax, to_data(positions), levels)
    margin = max(0.55 * gap, 0.04 * np.ptp(positions))
    ax.set(xlim=to_data([positions.min() - margin, positions.max() + margin]), xlabel=escape_text(x))
    return ax


def _spread_by_density(values: pd.Series, cell_index: np.ndarray) -> FloatArray:
    """Return x offsets within ±0.5 that put the similar `values` of a cell in one evenly spaced row."""
    bin_width = (values.max() - values.min()) / _DENSITY_BIN_COUNT or 1
    rows = values.groupby([cell_index, (values / bin_width).round()], dropna=False)
    counts = rows.transform("size").to_numpy()
    return (rows.cumcount().to_numpy() - (counts - 1) / 2) / max(counts.max(), _DENSITY_BIN_COUNT / 2)


def _draw_subject_lines(ax: Axes, paths: FloatArray, opacity: float) -> None:
    """Draw each of `paths` that has at least two points. Its shape is paths × points × (x, y)."""
    paths = paths[np.isfinite(paths[..., 1]).sum(axis=1) > 1]
    rows = pd.DataFrame(paths.reshape(-1, 2), columns=["x", "y"])
    units = np.arange(len(paths)).repeat(paths.shape[1])
    hue = map_hue(rows, None, ["0.45"])
    draw_unit_lines(ax, rows["x"], rows["y"], hue, units, lw=0.5, alpha=opacity, zorder=1)


def _set_level_ticks(ax: Axes, positions: np.ndarray, levels: list[Any]) -> None:
    """Label each level on the x-axis, and shrink or rotate the labels if they would overlap."""
    names = [abbreviate_level(level) for level in levels]
    ax.set_xticks(positions, names)
    max_line_length = max(len(line) for name in names for line in name.split("\n"))
    characters_per_inch = (max_line_length + 1) * len(names) * ax.figure.dpi / ax.bbox.width
    if characters_per_inch > _MAX_CHARACTERS_PER_INCH:
        ax.tick_params(axis="x", labelrotation=90)
    elif characters_per_inch > _FULL_SIZE_CHARACTERS_PER_INCH:
        font_size = FontProperties(size=rcParams["xtick.labelsize"]).get_size_in_points()
        ax.tick_params(axis="x", labelsize=font_size * _FULL_SIZE_CHARACTERS_PER_INCH / characters_per_inch)
