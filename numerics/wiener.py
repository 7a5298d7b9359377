"""The diffusion model: density, distribution function and an exact sampler.

The noise is 1 and `a` is the full separation. The drift `v` points to the upper boundary and is normal
with SD `sv`. The start is the fraction `w` of `a`, uniform over a width `sw`. The non-decision time is
uniform on [t0, t0 + st0]. Densities and probabilities are joint with the boundary. Arguments broadcast.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from .arrays import BoolArray, FloatArray
from .wiener_densities import PARAMETERS, compute_log_densities
from .wiener_distribution import compute_cdf
from .wiener_quantiles import invert_lower_cdf
from .wiener_trials import compute_likelihoods

_QUADRATURE_ORDER = 9
_DEFAULTS: dict[str, ArrayLike] = {"t0": 0, "w": 0.5, "sv": 0, "sw": 0, "st0": 0}


def _validate_parameters(*parameters: ArrayLike) -> FloatArray:
    """Validate the ranges of `parameters`, and return them broadcast and stacked along a last axis."""
    a, _, t0, w, sv, sw, st0 = values = np.array(np.broadcast_arrays(*parameters), float)
    if not np.isfinite(values).all():
        raise ValueError("In the diffusion model, every parameter must be finite.")
    if np.any(a <= 0):
        raise ValueError(f"In the diffusion model, a must be above 0, but its minimum is {np.min(a):g}.")
    if np.any(np.array([t0, sv, sw, st0]) < 0):
        raise ValueError("In the diffusion model, t0, sv, sw and st0 cannot be negative.")
    if np.any((w <= 0) | (w >= 1)):
        raise ValueError(
            f"In the diffusion model, w must lie between 0 and 1, but ranges from {np.min(w):g} to "
            f"{np.max(w):g}."
        )
    if np.any(sw > 2 * np.minimum(w, 1 - w)):
        raise ValueError("In the diffusion model, w ± sw / 2 must lie between 0 and 1.")
    return np.moveaxis(values, 0, -1)


def _flatten_trials(
    rt: ArrayLike, upper: ArrayLike, rows: FloatArray
) -> tuple[tuple[FloatArray, BoolArray, FloatArray], tuple[int, ...]]:
    """Return a time, a boundary and a row of parameters for each trial, and their broadcast shape."""
    if not np.isin(upper, (0, 1)).all():
        raise ValueError("upper must be true or false (1 or 0).")
    shape = np.broadcast_shapes(np.shape(rt), np.shape(upper), rows.shape[:-1])
    times = np.broadcast_to(rt, shape).astype(float).ravel()
    is_upper = np.broadcast_to(upper, shape).astype(bool).ravel()
    return (times, is_upper, np.broadcast_to(rows, (*shape, 7)).reshape(-1, 7)), shape


def wiener_log_pdf(
    rt: ArrayLike,
    upper: ArrayLike,
    a: ArrayLike,
    v: ArrayLike,
    t0: ArrayLike = 0,
    w: ArrayLike = 0.5,
    sv: ArrayLike = 0,
    sw: ArrayLike = 0,
    st0: ArrayLike = 0,
) -> FloatArray:
    """Return the log density, accurate even where the density underflows (Navarro and Fuss 2009).

    Args:
        rt: Response times in seconds.
        upper: Whether each response is at the upper boundary.
        a: The full separation of the boundaries.
        v: The mean drift rate, towards the upper boundary.
        t0: The minimum non-decision time.
        w: The mean starting point, as a fraction of `a` from the lower boundary.
        sv: The SD of the drift rate between trials.
        sw: The range of the starting point.
        st0: The range of the non-decision time.

    Returns:
        The log density of each time, joint with its boundary.
    """
    trials, shape = _flatten_trials(rt, upper, _validate_parameters(a, v, t0, w, sv, sw, st0))
    return compute_log_densities(*trials, _QUADRATURE_ORDER)[0].reshape(shape)


def wiener_pdf(
    rt: ArrayLike,
    upper: ArrayLike,
    a: ArrayLike,
    v: ArrayLike,
    t0: ArrayLike = 0,
    w: ArrayLike = 0.5,
    sv: ArrayLike = 0,
    sw: ArrayLike = 0,
    st0: ArrayLike = 0,
) -> FloatArray:
    """Return the density of a response at boundary `upper` at `rt`, with `wiener_log_pdf`'s arguments."""
    return np.exp(wiener_log_pdf(rt, upper, a, v, t0, w, sv, sw, st0))


def wiener_cdf(
    rt: ArrayLike,
    upper: ArrayLike,
    a: ArrayLike,
    v: ArrayLike,
    t0: ArrayLike = 0,
    w: ArrayLike = 0.5,
    sv: ArrayLike = 0,
    sw: ArrayLike = 0,
    st0: ArrayLike = 0,
) -> FloatArray:
    """Return the probability of a response at boundary `upper` by `rt`.

    It follows Blurton, Kesselmeier and Gondan (2017). At infinite `rt` it is the probability of the boundary.
    The arguments are those of `wiener_log_pdf`.
    """
    trials, shape = _flatten_trials(rt, upper, _validate_parameters(a, v, t0, w, sv, sw, st0))
    return compute_cdf(*trials, _QUADRATURE_ORDER).reshape(shape)


def wiener_likelihood(rt: ArrayLike, outcome: ArrayLike, **parameters: ArrayLike) -> FloatArray:
    """Return each trial's likelihood for any `outcome`. `Contaminants.mixed` adds the contaminants.

    Args:
        rt: The time of each response, or the time by which there was none.
        outcome: `LOWER`, `UPPER`, `UNCODED` or `UNDECIDED`, for each trial.
        parameters: As for `wiener_log_pdf`: one value, or one for each trial.

    Returns:
        The density of each response, or the probability of no response by that time.
    """
    rows = _validate_parameters(*((_DEFAULTS | parameters)[name] for name in PARAMETERS))
    shape = np.broadcast_shapes(np.shape(rt), np.shape(outcome), rows.shape[:-1])
    rows = np.broadcast_to(rows, (*shape, 7)).reshape(-1, 7)
    times, outcomes = (np.broadcast_to(values, shape).ravel() for values in (rt, outcome))
    return compute_likelihoods(times.astype(float), outcomes, rows, _QUADRATURE_ORDER).reshape(shape)


def _compute_lower_probability(v: FloatArray, w: FloatArray) -> FloatArray:
    """Return the probability of absorption at the lower boundary, for a = 1."""
    rate = -2 * np.abs(v)
    return np.exp(-2 * np.maximum(v, 0) * w) * (1 - w) * special.exprel(rate * (1 - w)) / special.exprel(rate)


def wiener_sample(
    uniforms: ArrayLike,
    a: ArrayLike,
    v: ArrayLike,
    t0: ArrayLike = 0,
    w: ArrayLike = 0.5,
    sv: ArrayLike = 0,
    sw: ArrayLike = 0,
    st0: ArrayLike = 0,
) -> tuple[FloatArray, BoolArray]:
    """Sample response times, and whether each is at the upper boundary, by inverting the CDF.

    `uniforms` has five numbers in (0, 1) for each trial: for its boundary, decision time, drift rate,
    starting point and non-decision time. A trial depends only on its own row. The parameters are as for
    `wiener_log_pdf`.
    """
    uniforms = np.asarray(uniforms, float)
    if uniforms.ndim != 2 or uniforms.shape[1] != 5 or not np.all((uniforms > 0) & (uniforms < 1)):
        raise ValueError("uniforms must have five columns of numbers between 0 and 1.")
    boundary_uniform, time_uniform, drift_uniform, start_uniform, non_decision_uniform = uniforms.T.copy()
    a, v, min_non_decision_s, w, sv, sw, st0 = _validate_parameters(a, v, t0, w, sv, sw, st0).T
    drift = a * (v + sv * special.ndtri(drift_uniform))
    start = w + sw * (start_uniform - 0.5)
    upper = boundary_uniform > _compute_lower_probability(drift, start)
    # Conditional on the boundary, the first-passage time does not depend on the sign of the drift rate. The
    # sign that makes the boundary more probable is numerically more precise.
    drift = -np.abs(drift)
    start = np.where(upper, 1 - start, start)
    times = invert_lower_cdf(time_uniform, drift, start, _compute_lower_probability(drift, start))
    return min_non_decision_s + st0 * non_decision_uniform + np.square(a) * times, upper
