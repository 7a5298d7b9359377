"""Fitted psychometric curves."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from ....numerics.arrays import FloatArray
from ...inputs import require_choice
from ...result import Result
from .curves import MIN_LEVELS, WIDTH_FACTORS, ResponseCounts, Shape, evaluate_curve

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes

_MAX_TICKS = 11


@dataclass(frozen=True)
class StimulusAxis:
    """The tested stimulus range, which is the unit of a curve's optimizer coordinates."""

    midpoint: float
    extent: float
    shape: Shape
    is_log: bool
    """Whether `midpoint`, `extent` and widths refer to the base-10 logarithm of the level."""

    @classmethod
    def from_levels(cls, levels: ArrayLike, shape: Shape, is_log: bool) -> "StimulusAxis":
        """Return the axis that spans `levels`."""
        values = np.log10(levels) if is_log else np.asarray(levels)
        return cls(float(values.min() + values.max()) / 2, float(np.ptp(values)), shape, is_log)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of a curve's four parameters."""
        return "centre" if self.shape == "window" else "threshold", "width", "guess_rate", "lapse_rate"

    def normalize_levels(self, x: ArrayLike) -> FloatArray:
        """Convert the stimulus levels `x` to fractions of the tested range, relative to its midpoint."""
        return (np.asarray(np.log10(x) if self.is_log else x, float) - self.midpoint) / self.extent

    def to_levels(self, fractions: ArrayLike) -> FloatArray:
        """Convert `fractions` of the tested range to stimulus levels. This inverts `normalize_levels`."""
        values = self.midpoint + self.extent * np.asarray(fractions, float)
        return np.power(10.0, values) if self.is_log else values

    def to_parameters(self, point: FloatArray) -> FloatArray:
        """Convert `point` to its four parameters: a level, a distance on the axis, and two probabilities."""
        width = self.extent * WIDTH_FACTORS[self.shape] * np.exp(point[1])
        return np.array([self.to_levels(point[0]), width, *special.expit(point[2:])])


@dataclass(frozen=True)
class FittedCurve:
    """The fitted curve of one condition."""

    counts: ResponseCounts
    point: FloatArray
    converged: bool
    subject_counts: dict[Any, ResponseCounts]


class PsychometricFit(Result):
    """One psychometric curve for each condition, fitted to the pooled responses of all subjects."""

    shape: Shape
    log_axis: bool = False
    """Whether the curve is a function of log10 of the level. Widths and all differences are then in log10."""
    table: pd.DataFrame
    """Each condition's parameters, with 95% intervals."""
    differences: pd.DataFrame
    """The differences in location and width between each pair of conditions.

    `p_adjusted` is Holm-corrected within each parameter.
    """
    intervals_over: str
    """`subjects` if the intervals generalize to new subjects, or `trials` if only to new trials."""
    cells: pd.DataFrame = field(repr=False)
    """The observed and predicted proportion of yes responses at each level, with the interval of the observed
    one.
    """
    log_likelihood: float
    n: int
    n_dropped: int
    without_curve: tuple[Any, ...] = field(repr=False)
    """The conditions whose responses do not follow a curve of this `shape`."""
    flags: tuple[str, ...]
    response: str
    stimulus: str
    by: str | None
    axis: StimulusAxis = field(repr=False)
    curves: dict[Any, FittedCurve] = field(repr=False)

    @property
    def _names(self) -> list[str]:
        pairs = zip(self.table["parameter"], self.table["condition"], strict=True)
        return [f"{name}[{condition}]" if self.by else name for name, condition in pairs]

    @property
    def parameters(self) -> dict[str, float]:
        """The estimates, by names such as `width`, or `width[low]` with conditions."""
        return dict(zip(self._names, self.table["estimate"].tolist(), strict=True))

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The 95% confidence intervals, with the same keys as `parameters`."""
        interval_bounds = zip(self.table["low"].tolist(), self.table["high"].tolist(), strict=True)
        return dict(zip(self._names, interval_bounds, strict=True))

    @cached_property
    def subjects(self) -> pd.DataFrame:
        """The parameters fitted to each subject in each condition, omitting those with under three levels."""
        rows = []
        for condition, curve in self.curves.items():
            for subject, counts in curve.subject_counts.items():
                if len(counts.x) >= MIN_LEVELS:
                    values = dict(
                        zip(
                            self.axis.names,
                            self.axis.to_parameters(counts.find_best_maximum().point),
                            strict=True,
                        )
                    )
                    rows.append(
                        {"subject": subject, "condition": condition, "n": int(counts.n.sum()), **values}
                    )
        return pd.DataFrame(rows)

    def predict(self, x: ArrayLike, condition: Any = "") -> FloatArray:
        """Return the probability of a yes response at the levels `x`, in `condition` if there are several."""
        require_choice("condition", condition, self.curves)
        return evaluate_curve(self.shape, self.curves[condition].point, self.axis.normalize_levels(x))[0]

    def plot(self, ax: "Axes | None" = None, palette: "Sequence[str] | None" = None) -> "Axes":
        """Plot the curves over the observed proportions and their 95% intervals.

        Args:
            ax: The axes to draw on, which are returned. By default those of a new figure.
            palette: A colour for each condition.
        """
        from ...figures.layers import draw_intervals, draw_lines, map_hue
        from ...figures.style import create_axes, escape_text

        ax = ax or create_axes(1)[0]
        conditions = list(self.curves)
        grid = self.axis.to_levels(np.linspace(-0.53, 0.53, 150))
        hue = map_hue(self.cells["condition"].to_frame(self.by), self.by, palette, conditions)
        curve_hue = replace(hue, indices=np.arange(len(conditions)).repeat(len(grid)))
        probabilities = np.concatenate([self.predict(grid, condition) for condition in conditions])
        draw_lines(ax, np.tile(grid, len(conditions)), probabilities, curve_hue, lw=1.4)
        x = self.axis.to_levels(self.axis.normalize_levels(self.cells["x"]) + hue.compute_offsets(0.008))
        draw_intervals(ax, x, self.cells, hue, lw=0.9, alpha=0.6)
        draw_lines(ax, x, self.cells["observed"], hue, markers=True, legend=True, ls="", ms=4.5, mew=0.5)
        if self.log_axis:
            levels = np.unique(self.cells["x"].round(12))
            ticks = levels[:: len(levels) // _MAX_TICKS + 1]
            ax.set_xscale("log")
            ax.set_xticks(ticks, [f"{level:.4g}" for level in ticks])
            ax.minorticks_off()
        ax.set(
            xlabel=escape_text(self.stimulus),
            ylabel=escape_text(f"Share {self.response}"),
            ylim=(-0.02, 1.02),
        )
        return ax
