"""The plots of a scorecard: every subject of each agent, or the cells of people and agents."""

import math
from collections.abc import Mapping
from functools import partial

import matplotlib.figure
import pandas as pd
from matplotlib.axes import Axes
from scipy import special

from ...analysis.figures import PALETTE, plot_cells, plot_curves
from ...analysis.figures.layers import draw_intervals, draw_points, map_hue
from ...analysis.figures.style import NEUTRAL_COLOR, escape_text
from ...analysis.reporting.content import Figure
from ...analysis.reporting.drawing import encode_figure
from ...analysis.reporting.panels import PAGE_WIDTH_INCHES, compute_grid_size, create_grid, merge_legends
from ...analysis.reporting.watermarks import WATERMARKS
from ...analysis.result import TAIL_PROBABILITY
from ...analysis.stats.groups import summarize_cells
from ...protocols.finding import FindingPlot
from ...support.errors import InputError
from .agent_data import AgentData, FindingNotApplicableError
from .comparison import CellComparison

_MAX_TICK_CHARACTERS = 40
"""The number of characters of tick labels that fit under a panel of half the page's width."""


def make_finding_figure(plot: FindingPlot, agents: Mapping[str, AgentData]) -> Figure | None:
    """Return the figure of a finding's `plot`, or None if no agent provides the plotted measures."""
    tables = {}
    for label, agent_data in agents.items():
        try:
            tables[label] = _build_point_table(plot, agent_data)
        except FindingNotApplicableError:
            continue
        except InputError as error:
            raise InputError(f"{agent_data.finding.path}: plot: {error}") from None
    if not tables:
        return None
    return Figure("", "", partial(_draw_panels, plot, tables), size=compute_grid_size(len(tables), 2.3))


def make_comparison_figure(comparison: CellComparison, observed_label: str) -> Figure:
    """Return the figure of the means and the between-subject SDs of people and agents in each cell."""
    draw = partial(_draw_comparison, comparison, observed_label)
    return Figure("", "", draw, size=(PAGE_WIDTH_INCHES, 5.5 if _needs_full_width(comparison) else 2.8))


def encode_plot(named_figure: tuple[str, Figure]) -> tuple[str, bytes]:
    """Return the name with the figure as SVG."""
    name, figure = named_figure
    return name, encode_figure(figure, WATERMARKS["agent"])


def _needs_full_width(comparison: CellComparison) -> bool:
    return len(comparison.observed) * max(map(len, comparison.observed)) > _MAX_TICK_CHARACTERS


def _draw_comparison(
    comparison: CellComparison, observed_label: str, figure: matplotlib.figure.Figure
) -> None:
    labels, is_wide = [*comparison.observed], _needs_full_width(comparison)
    sources = [(observed_label, comparison.observed.values()), *comparison.simulated.items()]
    rows = pd.DataFrame(
        {"source": source, "index": index, **cell.model_dump()}
        for source, cells in sources
        for index, cell in enumerate(cells)
    ).astype({"mean": float, "sd": float})
    hue = map_hue(rows, "source", [NEUTRAL_COLOR, *PALETTE], [source for source, _ in sources])
    x, sd, counts = rows["index"] + hue.compute_offsets(0.5 / len(sources)), rows["sd"], rows["subjects"]
    margin = sd * special.stdtrit(counts - 1, 1 - TAIL_PROBABILITY) / counts**0.5
    intervals = {
        "mean": (rows["mean"] - margin, rows["mean"] + margin),
        "sd": [
            sd * ((counts - 1) / special.chdtri(counts - 1, tail)) ** 0.5
            for tail in (TAIL_PROBABILITY, 1 - TAIL_PROBABILITY)
        ],
    }
    axes = figure.subplots(*((2, 1) if is_wide else (1, 2)))
    for ax, (statistic, (low, high)) in zip(axes, intervals.items(), strict=True):
        draw_intervals(ax, x, pd.DataFrame({"low": low, "high": high}), hue, lw=1)
        draw_points(ax, x, rows[statistic], hue, s=22, legend=True)
        ax.set_xticks(range(len(labels)), [escape_text(label.replace("-", "−")) for label in labels], size=7)
        ax.set_xlim(-0.6, len(labels) - 0.4)
        if len(labels) * max(map(len, labels)) > 3 * _MAX_TICK_CHARACTERS:
            ax.tick_params("x", labelrotation=90)
        title = "Mean" if statistic == "mean" else "SD between subjects"
        ax.set(title=title, xlabel=escape_text(comparison.across), ylabel=escape_text(comparison.label))
    axes[1].set_ylim(bottom=0)
    merge_legends(figure)


def _build_point_table(plot: FindingPlot, agent_data: AgentData) -> pd.DataFrame:
    """Return the columns `subject`, `series`, `x` and `y`."""
    subjects = agent_data.select_subjects()
    parts = []
    for name, selection in plot.series.items():
        if plot.along:
            wide = agent_data.compute_values_by_level(selection, plot.along).reindex(subjects)
            wide.columns = pd.Index(wide.columns.tolist())
            part = wide.melt(var_name="x", value_name="y", ignore_index=False)
        else:
            part = agent_data.compute_values(selection).reindex(subjects).to_frame("y")
            part["x"] = agent_data.compute_values(plot.against) if plot.against else name
        parts.append(part.assign(series=name).rename_axis("subject").reset_index())
    points = pd.concat(parts, ignore_index=True)
    for column in ("series", "x"):
        if not pd.api.types.is_numeric_dtype(points[column]):
            points[column] = pd.Categorical(points[column], points[column].unique().tolist())
    return points


def _draw_panels(
    plot: FindingPlot, tables: Mapping[str, pd.DataFrame], figure: matplotlib.figure.Figure
) -> None:
    for ax, (label, points) in zip(create_grid(figure, len(tables)), tables.items(), strict=True):
        if plot.against:
            _draw_scatter(points, ax)
        else:
            hue = "series" if plot.along and len(plot.series) > 1 else None
            summary = summarize_cells(points, "y", ["x", hue] if hue else ["x"])
            draw = plot_curves if pd.api.types.is_numeric_dtype(points["x"]) else plot_cells
            draw(summary, "x", hue, ax=ax)
        ax.set(title=escape_text(label), xlabel=escape_text(plot.across), ylabel=escape_text(plot.label))
    merge_legends(figure)


def _draw_scatter(points: pd.DataFrame, ax: Axes) -> None:
    point_counts = points["series"].value_counts()
    hue = map_hue(points, "series" if len(point_counts) > 1 else None, PALETTE)
    opacity = min(1, 6 / math.sqrt(point_counts.max()))
    draw_points(ax, points["x"], points["y"], hue, s=11, alpha=opacity, legend=True)
