"""Plot of KL divergences with their noise floor."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .layers import draw_bars, draw_points, map_hue
from .style import NEUTRAL_COLOR, abbreviate_level


def plot_divergences(table: pd.DataFrame, by: Sequence[str], *, ax: Axes) -> Axes:
    """Plot each row's KL divergence, confidence interval and noise floor.

    Args:
        table: A table whose columns `value`, `low`, `high` and `floor_high` hold the fields of the result of
            `estimate_kl`.
        by: The columns that label the rows.
        ax: The axes to draw on, which are returned.
    """
    positions = np.arange(len(table))
    floor_hue = map_hue(table, None, ["0.87"])
    draw_bars(ax, table["floor_high"], positions, floor_hue, orient="y", width=0.7, label="Noise floor")
    ax.hlines(positions, table["low"], table["high"], colors=NEUTRAL_COLOR, lw=1.4)
    draw_points(ax, table["value"], positions, map_hue(table, None), s=36, zorder=3, label="Estimate")
    ax.axvline(0, c="0.3", lw=0.7)
    names = [
        ", ".join(abbreviate_level(row[name]) for name in by) or "all" for row in table.to_dict("records")
    ]
    ax.set_yticks(positions, names)
    ax.use_sticky_edges = False
    ax.set(ylim=(len(table) - 0.5, -0.5), xlabel="KL divergence (nats)")
    ax.legend(frameon=False)
    return ax
