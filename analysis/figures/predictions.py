"""Plot of observed two-choice response times against a fitted model's predictions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..stats.t_tests import compute_mean_intervals
from .layers import draw_intervals, draw_lines, map_hue
from .style import create_axes


def _average_over_fits(rows: pd.DataFrame, x_column: str) -> pd.DataFrame:
    """Return each condition's means over fits, and the CI of observed minus predicted values.

    The limits `low` and `high` are centred on the observed mean.
    """
    rows = rows.dropna(subset="observed")
    grouped = rows.assign(gap=rows["observed"] - rows["predicted"]).groupby(["condition", x_column])
    margin = grouped["gap"].agg(lambda gaps: np.ptp(compute_mean_intervals(gaps.dropna().to_numpy())) / 2)
    means = grouped[["observed", "predicted"]].mean()
    return means.assign(low=means["observed"] - margin, high=means["observed"] + margin).reset_index()


def plot_predictions(
    quantile_tables: Sequence[pd.DataFrame],
    misfit_tables: Sequence[pd.DataFrame],
    axes: Sequence[Axes] | None = None,
    upper: str = "upper",
    palette: Sequence[str] | None = None,
    conditions: Sequence[str] | None = None,
) -> Sequence[Axes]:
    """Plot observed values as markers and predictions as lines, averaged over fits.

    An error bar that does not cross its line indicates misfit.

    Args:
        quantile_tables: Each fit's `quantiles`. With several fits, error bars are 95% CIs of observed minus
            predicted values.
        misfit_tables: Each fit's `misfit`.
        axes: Two axes, which are returned: one for response time quantiles at the upper boundary, and one for
            the percentage of such responses in each quintile. The default is those of a new figure.
        upper: The label of responses at the upper boundary.
        palette: One colour for each condition.
        conditions: The order of the conditions. The default is their order in the fits.
    """
    axes = create_axes(2) if axes is None else axes
    quantiles = pd.concat(quantile_tables).query("boundary == 'upper'")
    quantiles[["observed", "predicted"]] *= 1000
    percentages = pd.concat(misfit_tables).dropna(subset="fifth")
    percentages[["observed", "predicted"]] *= 100
    conditions = list(conditions or quantiles["condition"].unique())
    for ax, rows, x_column in zip(axes, (quantiles, percentages), ("probability", "fifth"), strict=True):
        means = _average_over_fits(rows.loc[rows["condition"].isin(conditions)], x_column)
        hue = map_hue(means, "condition" if len(conditions) > 1 else None, palette, conditions)
        x = means[x_column]
        draw_lines(ax, x, means["predicted"], hue, lw=1.3)
        draw_intervals(ax, x, means, hue, lw=1)
        draw_lines(ax, x, means["observed"], hue, markers=True, legend=ax is axes[0], ls="", ms=5, mew=0.5)
    axes[0].set(xlabel="Quantile", ylabel=f"Time of {upper} responses (ms)")
    axes[0].set_xticks(quantiles["probability"].unique())
    axes[1].set(
        xlabel="Fifth of the responses, from the fastest", ylabel=f"{upper.capitalize()} responses (%)"
    )
    axes[1].set_xticks(np.arange(1, 6))
    return axes
