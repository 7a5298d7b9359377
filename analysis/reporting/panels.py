"""Layout of the panels of a figure."""

import math
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ...support.errors import InputError
from ...support.text_formatting import capitalize_first
from ..effects.tables import iter_cells
from ..figures.style import escape_text

PAGE_WIDTH_INCHES = 7.0
_MAX_PANELS = 24
_GRID_COLUMNS = 3
_MAX_AXIS_LABEL_LENGTH = 36
_LEGEND_COLUMNS = 5


class Panel(NamedTuple):
    """A plot with its labels."""

    plot: Callable[..., object]
    """Draws on the axes that it receives as `ax`."""
    x_label: str = ""
    y_label: str = ""
    title: str = ""
    has_zero_line: bool = False
    y_limits: tuple[float, float] | None = None
    shares_y: bool = False
    """Whether the y-axis is that of the first panel."""


def draw_panels(
    panels: Sequence[Panel], figure: Figure, legend_title: str = "", **subplot_kwargs: Any
) -> None:
    """Draw `panels` in the grid of `create_grid`, with their letters and one legend."""
    axes = create_grid(figure, len(panels), **subplot_kwargs)
    for ax, panel in zip(axes, panels, strict=True):
        if panel.shares_y:
            ax.sharey(axes[0])
        panel.plot(ax=ax)
        label_panel(ax, panel.x_label, panel.y_label, panel.title)
        if panel.has_zero_line:
            draw_zero_line(ax)
        if panel.y_limits:
            ax.set_ylim(panel.y_limits)
    add_panel_letters(figure)
    merge_legends(figure, legend_title)


def list_panels(table: pd.DataFrame, factors: Sequence[str]) -> list[dict[str, Any]]:
    """Return each combination of levels of `factors` that occurs in `table`."""
    panels = [levels for levels, _ in iter_cells(table, factors)]
    if len(panels) > _MAX_PANELS:
        raise InputError(f"The figure would need {len(panels)} panels, but the maximum is {_MAX_PANELS}.")
    return panels


def compute_grid_size(panel_count: int, row_inches: float = 2.5) -> tuple[float, float]:
    """Return the width and height in inches of a figure with `panel_count` panels."""
    return PAGE_WIDTH_INCHES if panel_count > 1 else 4.2, 0.3 + row_inches * math.ceil(
        panel_count / _GRID_COLUMNS
    )


def create_grid(figure: Figure, panel_count: int, **subplot_kwargs: Any) -> list[Axes]:
    """Create `panel_count` axes, three in each row. `subplot_kwargs` go to `Figure.subplots`."""
    axes = list(
        figure.subplots(
            math.ceil(panel_count / _GRID_COLUMNS),
            min(panel_count, _GRID_COLUMNS),
            squeeze=False,
            **subplot_kwargs,
        ).flat
    )
    for unused_ax in axes[panel_count:]:
        unused_ax.remove()
    return axes[:panel_count]


def label_panel(ax: Axes, x: str = "", y: str = "", title: str = "") -> None:
    """Set the axis labels and the title of `ax`, escaped so that they render literally."""
    if "\n" not in y:
        y = textwrap.fill(y, _MAX_AXIS_LABEL_LENGTH)
    ax.set(
        xlabel=escape_text(capitalize_first(x)),
        ylabel=escape_text(capitalize_first(y)),
        title=escape_text(capitalize_first(title)),
    )


def add_panel_letters(figure: Figure) -> None:
    """Label the panels A, B and so on, if `figure` has more than one."""
    if len(figure.axes) > 1:
        for index, ax in enumerate(figure.axes):
            ax.set_title(chr(ord("A") + index), loc="left", weight="bold")


def draw_zero_line(ax: Axes) -> None:
    """Draw a dashed line at zero."""
    ax.axhline(0, c="0.4", lw=0.6, ls=(0, (4, 3)), zorder=0)


def merge_legends(figure: Figure, title: str = "") -> None:
    """Replace the panels' legends with one legend above them."""
    legends = [legend for ax in figure.axes if (legend := ax.get_legend())]
    if legends:
        texts = [text.get_text() for text in legends[0].get_texts()]
        handles = [key for key in legends[0].legend_handles if key]
        legend_title = escape_text(capitalize_first(title))
        if title and len(texts) < _LEGEND_COLUMNS:  # add the title as an entry, to keep it on the same line
            texts.insert(0, f"{legend_title}:")
            handles.insert(0, Line2D([], [], linestyle=""))
            legend_title = ""
        column_count = math.ceil(len(texts) / math.ceil(len(texts) / _LEGEND_COLUMNS))
        figure.legend(
            handles,
            texts,
            title=legend_title or None,
            loc="outside upper center",
            ncols=column_count,
            markerscale=1.3,
        )
    for legend in legends:
        legend.remove()
