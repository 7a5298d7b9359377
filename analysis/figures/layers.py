"""Plot layers, nearly all drawn by one seaborn call, from values that the analysis has already computed.

seaborn receives plain numbers and generated level keys. It therefore neither aggregates nor resamples, and it
never interprets a user's column names or levels. Each function imports it on first use, because commands
import this module long before they draw.

`seaborn.stripplot` is not used: it advances NumPy's global random state even without jitter.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike, NDArray

from ...numerics.arrays import FloatArray
from .style import MARKERS, NEUTRAL_COLOR, PALETTE, abbreviate_level, escape_text, get_levels

_DENSITY_POINTS = 120


@dataclass(frozen=True, eq=False)
class HueMapping:
    """The mapping from the rows of a layer to colours, markers and legend entries."""

    column: str | None
    """The legend title. If None, all rows have one colour and there is no legend."""
    levels: Sequence[Any]
    colors: FloatArray
    """The RGB colour of each level."""
    indices: NDArray[np.intp]
    """The index in `levels` of each row, or -1 for a row that is not drawn."""

    def compute_offsets(self, spacing: float) -> NDArray[np.floating]:
        """Return each row's x offset, which places the levels `spacing` apart and centres them on zero."""
        return (self.indices - (len(self.levels) - 1) / 2) * spacing


def map_hue(
    rows: pd.DataFrame,
    column: str | None,
    palette: Sequence[str] | None = None,
    levels: Sequence[Any] | None = None,
) -> HueMapping:
    """Map `rows` to colours by their level of `column`.

    Args:
        rows: The rows of a layer.
        column: The column that determines the colour, or None for one colour.
        palette: The colours, which repeat if necessary. The default is `PALETTE`, or a neutral colour if
            `column` is None.
        levels: The ordered levels. The default is those in `rows`.
    """
    import seaborn

    if column is None:
        levels, indices = [None], np.zeros(len(rows), np.intp)
    else:
        levels = get_levels(rows, column) if levels is None else levels
        indices = get_level_indices(rows[column], levels)
    colors = seaborn.color_palette(palette or (PALETTE if column else [NEUTRAL_COLOR]), len(levels))
    return HueMapping(column, levels, np.reshape(colors, (-1, 3)), indices)


def get_level_indices(values: pd.Series, levels: Sequence[Any]) -> NDArray[np.intp]:
    """Return the index in `levels` of each of `values`, or -1 where it has none."""
    return pd.Index(levels, dtype=object, tupleize_cols=False).get_indexer(pd.Index(values, dtype=object))


def draw_lines(
    ax: Axes,
    x: ArrayLike,
    y: ArrayLike,
    hue: HueMapping,
    *,
    markers: bool = False,
    **style: Any,
) -> None:
    """Connect the rows of each level of `hue` in their order, leaving a gap where `y` is missing.

    Args:
        ax: The axes to draw on.
        x: The x value of each row.
        y: The y value of each row.
        hue: The colour of each row.
        markers: Whether to draw each level's marker at its rows.
        **style: Properties of the lines, and `legend=True` to add the legend of `hue`.
    """
    import seaborn

    units = None
    if (is_missing := ~np.isfinite(np.asarray(y, float))).any():  # seaborn would connect across the gap
        units = pd.Series(is_missing).groupby(hue.indices).cumsum().to_numpy()
    options = {"units": units, "estimator": None, "sort": False, "dashes": False}
    _draw_layer(seaborn.lineplot, ax, {"x": x, "y": y}, hue, markers=markers, **options, **style)


def draw_unit_lines(
    ax: Axes, x: ArrayLike, y: ArrayLike, hue: HueMapping, units: ArrayLike, **style: Any
) -> None:
    """Draw a separate line for each of `units`, such as subjects, within each level of `hue`.

    This layer is one matplotlib collection. seaborn creates an artist for each line, which makes a figure of
    500 subjects several times slower.
    """
    points = np.column_stack([np.asarray(x, float), np.asarray(y, float)])
    is_drawn = hue.indices >= 0
    rows = pd.DataFrame({"level": hue.indices, "unit": np.asarray(units)}).loc[is_drawn]
    lines = [indices.to_numpy() for indices in rows.groupby(["level", "unit"]).groups.values()]
    colors = [hue.colors[hue.indices[indices[0]]] for indices in lines]
    ax.add_collection(LineCollection([points[indices] for indices in lines], colors=colors, **style))
    ax.autoscale_view()


def draw_points(ax: Axes, x: ArrayLike, y: ArrayLike, hue: HueMapping, **style: Any) -> None:
    """Draw a scatter plot in which each level of `hue` has its own marker."""
    import seaborn

    _draw_layer(seaborn.scatterplot, ax, {"x": x, "y": y}, hue, markers=True, linewidth=0, **style)


def draw_bars(
    ax: Axes, x: ArrayLike, y: ArrayLike, hue: HueMapping, *, orient: Literal["x", "y"], **style: Any
) -> None:
    """Draw one bar for each row, at its position on the axis `orient`, with the levels of `hue` dodged."""
    import seaborn

    options = {"native_scale": True, "dodge": True, "errorbar": None, "saturation": 1, "linewidth": 0}
    _draw_layer(seaborn.barplot, ax, {"x": x, "y": y}, hue, orient=orient, **options, **style)


def draw_histogram(ax: Axes, centers: ArrayLike, heights: ArrayLike, hue: HueMapping, **style: Any) -> None:
    """Draw filled steps of `heights`, for values that were already counted in equal bins at `centers`."""
    import seaborn

    grid = np.unique(np.asarray(centers, float))
    half_width = np.diff(grid).min(initial=np.ptp(grid) or 1) / 2
    options = {"bins": [*(grid - half_width), grid[-1] + half_width], "element": "step", "linewidth": 0}
    _draw_layer(seaborn.histplot, ax, {"x": centers, "weights": heights}, hue, **options, **style)


def draw_density(
    ax: Axes, values: pd.Series, hue: HueMapping, clip: tuple[float, float], **style: Any
) -> None:
    """Draw the Gaussian kernel density of each level within `clip`, with the bandwidth of Scott (1992).

    Each density integrates to 1 without `clip`. A level with fewer than two distinct values has none.
    """
    import seaborn

    finite_values = values.where(np.isfinite(values))
    varying_values = finite_values.where(finite_values.groupby(hue.indices).transform("nunique") > 1)
    options = {"clip": clip, "gridsize": _DENSITY_POINTS, "common_norm": False, "fill": True}
    _draw_layer(seaborn.kdeplot, ax, {"x": varying_values}, hue, **options, **style)


def draw_intervals(ax: Axes, x: ArrayLike, rows: pd.DataFrame, hue: HueMapping, **style: Any) -> None:
    """Draw a vertical line from `low` to `high` of each of `rows`.

    This layer uses matplotlib, because seaborn draws only the intervals that it estimates itself.
    """
    is_drawn = hue.indices >= 0
    limits = rows[["low", "high"]].to_numpy(float)[is_drawn]
    colors = hue.colors[hue.indices[is_drawn]].tolist()
    ax.vlines(np.asarray(x, float)[is_drawn], *limits.T, colors=colors, **style)


def _draw_layer(
    plot_function: Callable[..., object],
    ax: Axes,
    variables: dict[str, ArrayLike],
    hue: HueMapping,
    *,
    markers: bool = False,
    legend: bool = False,
    **options: Any,
) -> None:
    """Call the seaborn `plot_function` with `variables` and `hue`, and keep the axis labels of `ax`."""
    vectors = {name: np.asarray(values, float) for name, values in variables.items()}
    if not (np.isfinite(list(vectors.values())).all(axis=0) & (hue.indices >= 0)).any():
        return
    labels = {f"level {index}": abbreviate_level(level) for index, level in enumerate(hue.levels)}
    if hue.column is None:
        options |= {"color": tuple(hue.colors[0])} | ({"marker": MARKERS[0]} if markers else {})
    else:
        keys = pd.Categorical.from_codes(hue.indices, pd.Index(list(labels)))
        options |= {"hue": keys, "palette": dict(zip(labels, map(tuple, hue.colors), strict=True))}
        if markers:
            options |= {"style": keys, "markers": dict(zip(labels, itertools.cycle(MARKERS)))}
    legend = legend and hue.column is not None

    # On an axis without a label, seaborn computes all ticks, and hides the label if the axis is shared.
    axis_labels = ax.get_xlabel(), ax.get_ylabel()
    ax.xaxis.label.set_text("x")
    ax.yaxis.label.set_text("y")
    plot_function(**vectors, ax=ax, legend=legend, **options)
    ax.xaxis.label.set_text(axis_labels[0])
    ax.yaxis.label.set_text(axis_labels[1])
    if legend:
        _relabel_legend(ax, escape_text(hue.column), labels)


def _relabel_legend(ax: Axes, title: str, labels: dict[str, str]) -> None:
    """Replace each level key with its label, in the legend and on the artists that `ax.legend` reads."""
    legend = ax.get_legend()
    assert legend is not None
    # With an explicit `loc`, matplotlib does not warn if many subjects' lines make the placement slow.
    legend.set(title=title, frame_on=False, loc=rcParams["legend.loc"])
    for text in legend.get_texts():
        text.set_text(labels.get(text.get_text(), text.get_text()))
    for handle, key in zip(*ax.get_legend_handles_labels(), strict=True):
        handle.set_label(labels.get(key, key))
