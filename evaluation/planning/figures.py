"""The figures of a model recovery and of a design ranking. Each function draws one stored table."""

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...analysis.figures.layers import draw_points, map_hue
from ...analysis.figures.style import NEUTRAL_COLOR, PALETTE, escape_text
from ...analysis.reporting.panels import create_grid, merge_legends

_VERDICTS = ("May be the best", "Worse than the best")
_LABEL_WIDTH = 26


def _wrap_label(text: str) -> str:
    return escape_text(textwrap.fill(text, _LABEL_WIDTH, max_lines=3, placeholder="…"))


def _draw_rates(ax: Axes, rows: pd.DataFrame, designs: Sequence[str]) -> None:
    """Draw each design's rate and its interval, with `designs` from top to bottom."""
    y = pd.Index(designs).get_indexer(pd.Index(rows["design"]))
    verdicts = pd.DataFrame({"verdict": np.take(_VERDICTS, rows["is_worse"].astype(int))})
    hue = map_hue(verdicts, "verdict", [PALETTE[0], NEUTRAL_COLOR], _VERDICTS)
    ax.hlines(y, rows["low"], rows["high"], colors=hue.colors[hue.indices].tolist(), lw=1.4)
    draw_points(ax, rows["per_minute"], y, hue, s=36, zorder=3, legend=True)
    ax.axvline(0, c="0.4", lw=0.6, ls="--", zorder=0)
    ax.set_yticks(range(len(designs)), list(map(_wrap_label, designs)))
    ax.set_ylim(len(designs) - 0.5, -0.5)
    ax.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter("{x:g}")


def draw_separation(table: pd.DataFrame, figure: Figure) -> None:
    """Draw each design's held-out advantage per minute, beside its rate of correct selections."""
    rate_ax, accuracy_ax = figure.subplots(1, 2, sharey=True, width_ratios=[2, 1])
    _draw_rates(rate_ax, table, table["design"].tolist())
    rate_ax.set_xlabel("Held-out advantage of the true model\nfor each minute of each participant")
    for index, row in enumerate(table.to_dict("records")):
        text = f"{row['accuracy']:.0%} with {row['subjects']} × {row['minutes']:.3g} min"
        accuracy_ax.text(0.05, index, text, va="center")
    accuracy_ax.set_title("True model selected", loc="left", x=0.05)
    accuracy_ax.set_axis_off()
    merge_legends(figure)


def draw_precision(table: pd.DataFrame, designs: Sequence[str], figure: Figure) -> None:
    """Draw each design's precision per minute, one panel for each level and parameter of one model."""
    panels = table.groupby(["level", "parameter", "scale"], sort=False)
    axes = create_grid(figure, len(panels), sharey=True)
    for ax, ((level, parameter, scale), rows) in zip(axes, panels, strict=True):
        _draw_rates(ax, rows, designs)
        ax.set_title(escape_text(f"{parameter}\n{level}, {scale} scale"))
    figure.supxlabel("Precision for each minute of each participant")
    merge_legends(figure)
