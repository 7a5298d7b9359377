"""The location and width of one subject's psychometric curve."""

import math
from collections.abc import Iterable

import numpy as np
from scipy import special

from ....numerics.arrays import BoolArray, FloatArray
from ....numerics.optimizer import Minimum
from ....paradigms.declaration import Curve
from ...scores import MIN_CURVE_TRIALS
from ..estimate import Estimate
from .curves import WIDTH_FACTORS, ResponseCounts
from .fitting import make_fixed_point
from .result import StimulusAxis

_JND_FACTOR = float(special.ndtri(0.75))
"""The JND in SDs of a cumulative normal: half the distance between its 25% and 75% points."""
_SIGMOID_RATE_PRIOR = (0.1, 3.0)
"""Its mode is a lapse rate of 3%. The pooled curves' higher mode would make one subject's JND too small."""


def is_one_sided(curve: Curve, levels: FloatArray) -> bool:
    """Return whether `curve` is a window around 0 with `levels` on one side. Its centre is then fixed."""
    low, high = levels.min(), levels.max()
    is_asynchrony = curve.location == "pss" and not curve.log_axis
    return curve.shape == "window" and (0 in (low, high) or (is_asynchrony and low * high > 0))


def estimate_curve_scores(
    x: FloatArray, yes: FloatArray, curve: Curve, subsets: Iterable[BoolArray] = ()
) -> list[dict[str, Estimate]]:
    """Fit `curve` to the responses `yes` at the levels `x`.

    Returns:
        The `location` and `width` for all trials, and then for each of the masks `subsets`. The width is the
        full width at half maximum of a window, and the JND of a sigmoid.
    """
    assert curve.shape != "boundary"
    masks = [np.ones(len(x), bool), *subsets]
    levels, level_indices = np.unique(x, return_inverse=True)
    if len(levels) < curve.min_level_count:
        cause = f"fewer than {curve.min_level_count} levels have responses"
        return [dict.fromkeys(("location", "width"), Estimate(cause=cause))] * len(masks)
    axis = StimulusAxis.from_levels(levels, curve.shape, curve.log_axis)
    fixed = make_fixed_point(curve.guess_rate, None)
    if is_one_sided(curve, levels):
        fixed[0] = axis.normalize_levels(0)
    is_sigmoid = curve.shape != "window"
    counts, *subset_counts = (
        ResponseCounts(
            axis.normalize_levels(levels),
            np.bincount(level_indices, 1.0 * mask).astype(float),
            np.bincount(level_indices, yes * mask).astype(float),
            curve.shape,
            fixed,
            _SIGMOID_RATE_PRIOR if is_sigmoid else ResponseCounts.rate_prior,
        )
        for mask in masks
    )
    optimum = counts.find_best_maximum()
    optimum = counts.reduce_bias(optimum.point) if is_sigmoid else optimum
    subset_fits = [(item, item.find_local_maximum(optimum.point)) for item in subset_counts]
    return [_to_estimates(axis, *fit) for fit in [(counts, optimum), *subset_fits]]


def _to_estimates(axis: StimulusAxis, counts: ResponseCounts, optimum: Minimum) -> dict[str, Estimate]:
    is_window, has_free_location = axis.shape == "window", counts.free[0]
    location = optimum.point[0]
    width = math.exp(optimum.point[1]) * (WIDTH_FACTORS["window"] if is_window else _JND_FACTOR)
    flat_cause = f"the responses follow no {axis.shape} curve"
    if counts.n.sum() < MIN_CURVE_TRIALS:
        flat_cause = f"the trials are too few (under {MIN_CURVE_TRIALS}) to tell a curve from a constant"
    causes = {
        flat_cause: not counts.n.any() or counts.is_flat(optimum.point),
        "the fit did not converge": not optimum.converged,
        "the curve is centred outside the tested levels": has_free_location and abs(location) > 0.5,
        "the curve is wider than the tested levels": (width / 2 if is_window else width)
        > 0.5 + abs(location),
    }
    cause = next((text for text, applies in causes.items() if applies), None)
    location_cause = cause if has_free_location else "the levels lie on one side of 0"
    return {
        "location": Estimate(float(axis.to_levels(location)), location_cause),
        "width": Estimate(axis.extent * width, cause),
    }
