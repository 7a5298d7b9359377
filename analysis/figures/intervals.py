"""Forest plot of estimates with their confidence intervals."""

import pandas as pd
from matplotlib.axes import Axes

from .layers import draw_points, map_hue
from .style import NEUTRAL_COLOR, create_axes, escape_text


def plot_intervals(table: pd.DataFrame, label: str, reference: float | None, ax: Axes | None = None) -> Axes:
    """Plot each row's estimate as a point and its interval as a horizontal line.

    Args:
        table: A table with the columns `estimate`, `low` and `high`. Its index labels the rows.
        label: The label of the x-axis.
        reference: The x position of a vertical reference line, such as the null value.
        ax: The axes to draw on. The default is those of a new figure.

    Returns:
        The axes.
    """
    if ax is None:
        (ax,) = create_axes(1)
        ax.figure.set_size_inches(5.5, 1 + 0.3 * len(table))  # pyright: ignore
    positions = range(len(table))
    if reference is not None:
        ax.axvline(reference, color="0.75", linewidth=0.8)
    ax.hlines(positions, table["low"], table["high"], color=NEUTRAL_COLOR)
    draw_points(ax, table["estimate"], positions, map_hue(table, None), s=36, zorder=3)
    ax.set_yticks(positions, [escape_text(name) for name in table.index])
    ax.set(xlabel=f"{escape_text(label)}, with 95% CI", ylabel=escape_text(table.index.name or ""))
    ax.set_ylim(len(table) - 0.5, -0.5)
    return ax
