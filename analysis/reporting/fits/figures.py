"""Figures of fits and study plans. Each function draws one stored table on an empty figure."""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ....dataset.fit_record import PREDICTED_COLUMNS
from ...figures.layers import (
    HueMapping,
    draw_bars,
    draw_histogram,
    draw_intervals,
    draw_lines,
    draw_points,
    map_hue,
)
from ...figures.style import PALETTE, abbreviate_level, escape_text
from ..panels import create_grid, label_panel, merge_legends

_NON_FACTOR_COLUMNS = ("measure", "statistic", "missed", "time", *PREDICTED_COLUMNS)
_MAX_TICKS = 7


def list_factors(rows: pd.DataFrame) -> list[str]:
    """Return the factors in rows of `predictions` or `distributions`, by ascending level count."""
    names = [str(name) for name in rows if name not in _NON_FACTOR_COLUMNS and rows[name].notna().all()]
    return sorted(names, key=lambda name: rows[name].nunique())


def _join_level_labels(rows: pd.DataFrame, factors: Sequence[str]) -> pd.Series:
    """Return one label for each row, which joins its levels of `factors`."""
    labels = [
        ", ".join(
            level if isinstance(level, str) else f"{name} {abbreviate_level(level)}"
            for name, level in row.items()
        )
        for row in rows[list(factors)].to_dict("records")
    ]
    return pd.Series(labels or "", rows.index)


def _map_labels(labels: pd.Series, names: Sequence[str]) -> HueMapping:
    """Map each row to the colour of its label in `names`. A single empty name gets no legend."""
    return map_hue(labels.to_frame("label"), "label" if any(names) else None, PALETTE, names)


def compute_time_limit(table: pd.DataFrame) -> float:
    """Return the time axis limit in ms: 100 ms past the 99.5th percentile of observed responses."""
    totals = table.groupby("time")["observed"].sum().cumsum()
    return totals.loc[totals >= 0.995 * totals.iloc[-1]].index.min() + 100


def draw_predictions(table: pd.DataFrame, axis_labels: Mapping[str, str], figure: Figure) -> None:
    """Draw observed points over predicted lines and intervals, one panel per measure and statistic."""
    panels = table.groupby(["measure", "statistic"], sort=False)
    labels = {key: _join_level_labels(rows, list_factors(rows)[:-1]) for key, rows in panels}
    names = list(dict.fromkeys(name for panel_labels in labels.values() for name in panel_labels))
    if len(names) > len(PALETTE):
        _draw_observed_vs_predicted(table, figure)
        return
    for ax, (key, rows) in zip(create_grid(figure, len(panels)), panels, strict=True):
        x_column = (list_factors(rows) or ["statistic"])[-1]
        positions = _compute_x_positions(rows[x_column])
        step = np.diff(np.unique(positions)).min(initial=np.ptp(positions) or 1)
        line_index, line_names = pd.factorize(labels[key])
        x = positions + 0.5 * step * (line_index - (len(line_names) - 1) / 2) / (len(line_names) + 1)
        hue = _map_labels(labels[key], names)
        if "low" in rows:
            draw_intervals(ax, x, rows, hue, alpha=0.25, lw=6)
        draw_lines(ax, x, rows["predicted"], hue, lw=1, marker="_", ms=6, mew=1, mec="auto")
        draw_points(ax, x, rows["observed"], hue, s=25, zorder=3, legend=len(names) > 1)
        _mark_failures(ax, x, rows)
        if rows[x_column].nunique() <= _MAX_TICKS or not pd.api.types.is_numeric_dtype(rows[x_column]):
            ax.set_xticks(
                positions.unique(), [abbreviate_level(level) for level in rows[x_column].unique().tolist()]
            )
        ax.set_xlim(positions.min() - step / 2, positions.max() + step / 2)
        label_panel(ax, axis_labels.get(x_column, ""), str(key[0]), str(key[1]))
    merge_legends(figure)


def _mark_failures(ax: Axes, x: pd.Series, rows: pd.DataFrame) -> None:
    """Draw a ring around each observed value that failed the predictive check."""
    if "missed" in rows:
        has_failed = rows["missed"].eq(True)
        ax.plot(x[has_failed], rows["observed"][has_failed], "o", ms=9, mfc="none", mec="k", mew=0.8)


def _draw_observed_vs_predicted(table: pd.DataFrame, figure: Figure) -> None:
    """Draw observed against predicted values, for designs with more lines than palette colours."""
    panels = table.groupby(["measure", "statistic"], sort=False)
    for ax, ((measure, statistic), rows) in zip(create_grid(figure, len(panels)), panels, strict=True):
        hue = map_hue(rows, None, PALETTE)
        if "low" in rows:
            draw_intervals(ax, rows["predicted"], rows, hue, alpha=0.2, lw=2)
        draw_points(ax, rows["predicted"], rows["observed"], hue, s=16, zorder=2)
        _mark_failures(ax, rows["predicted"], rows)
        ax.axline((rows["predicted"].mean(), rows["predicted"].mean()), slope=1, c="0.4", lw=0.8)
        label_panel(ax, "Predicted", "Observed", f"{measure}\n{statistic}")


def _compute_x_positions(levels: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(levels):
        return levels.astype(float)
    return pd.Series(pd.factorize(levels)[0], levels.index, float)


def label_distribution_rows(table: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Return the curve label and the panel label of each row."""
    factors = list_factors(table)
    return _join_level_labels(table, factors[:1]), _join_level_labels(table, factors[1:])


def draw_distributions(table: pd.DataFrame, figure: Figure) -> None:
    """Draw observed densities as steps and predicted densities as curves. `time` is in ms."""
    curves, panels = label_distribution_rows(table)
    names = curves.unique().tolist()
    axes = create_grid(figure, panels.nunique(), sharex=True, sharey=True)
    for ax, title in zip(axes, panels.unique(), strict=True):
        rows = table.loc[panels == title]
        hue = _map_labels(curves.loc[panels == title], names)
        draw_histogram(ax, rows["time"], rows["observed"], hue, alpha=0.25)
        draw_lines(ax, rows["time"], rows["predicted"], hue, lw=1.5, legend=len(names) > 1)
        ax.set(title=escape_text(title), xlim=(0, compute_time_limit(table)), xlabel="Response time (ms)")
    axes[0].set(ylabel="Density (1/s)", ylim=(0, None))
    merge_legends(figure)


def draw_criteria(table: pd.DataFrame, titles: Mapping[str, str], figure: Figure) -> None:
    """Draw one panel for each column in `titles`, with one bar for each model."""
    for ax, (name, title) in zip(create_grid(figure, len(titles)), titles.items(), strict=True):
        positions = np.arange(len(table))
        draw_bars(ax, table[name], positions, map_hue(table, None, PALETTE), orient="y", width=0.6)
        for bars in ax.containers:
            ax.bar_label(cast(BarContainer, bars), fmt="{:,.0f}", padding=2, size=8)
        ax.set_yticks(positions, [escape_text(model) for model in table["model"]])
        ax.set_title(title)
        ax.margins(x=0.25)
        ax.invert_yaxis()
        ax.label_outer()


def draw_rates(
    table: pd.DataFrame, x_column: str, line_columns: Sequence[str], reference_rate: float, figure: Figure
) -> None:
    """Draw each test's rate of significant studies with its interval, and a line at `reference_rate`."""
    labels = table.apply(lambda row: ", ".join(f"{row[name]} {name}" for name in line_columns), axis=1)
    names = labels.unique().tolist()
    panels = table.groupby(["measure", "term"], sort=False)
    axes = create_grid(figure, len(panels), sharey=True)
    for ax, ((measure, term), rows) in zip(axes, panels, strict=True):
        hue = _map_labels(labels[rows.index], names)
        x = _compute_x_positions(table[x_column])[rows.index]
        draw_intervals(ax, x, rows, hue, lw=1.2)
        draw_lines(ax, x, rows["rate"], hue, markers=True, legend=True, lw=1.2, ms=5, mew=0.5)
        ax.axhline(reference_rate, c="0.4", lw=0.8, ls="--")
        ax.set(title=escape_text(f"{measure}\n{term}".replace(": ", ":\n")), xlabel=escape_text(x_column))
        if not pd.api.types.is_numeric_dtype(table[x_column]):
            levels = table[x_column].unique().tolist()
            ax.set_xticks(range(len(levels)), [abbreviate_level(level) for level in levels])
        elif x_column == "subjects":
            ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    axes[0].set_ylim(0, min(1.03, 2 * max(reference_rate, table["high"].max())))
    figure.supylabel("Share of significant studies")
    merge_legends(figure)


def draw_recovery(table: pd.DataFrame, sweep: str | None, figure: Figure) -> None:
    """Draw estimates and their intervals against true values, one panel for each parameter."""
    labels = table[sweep].astype(str) if sweep else pd.Series("", table.index)
    names = labels.unique().tolist()
    panels = table.groupby("parameter", sort=False)
    for ax, (parameter, rows) in zip(create_grid(figure, len(panels)), panels, strict=True):
        hue = _map_labels(labels[rows.index], names)
        draw_intervals(ax, rows["truth"], rows, hue, lw=0.6, alpha=0.5)
        draw_points(ax, rows["truth"], rows["estimate"], hue, s=20, zorder=2, legend=True)
        ax.axline((rows["truth"].mean(), rows["truth"].mean()), slope=1, c="0.4", lw=0.8)
        ax.xaxis.set_major_locator(MaxNLocator(4))
        ax.set_title(escape_text(parameter))
    figure.supxlabel("True value")
    figure.supylabel("Estimate")
    merge_legends(figure)
