"""The series of Navarro and Fuss (2009) for the first-passage density, for a = 1 and v = 0.

Only compiled loops call these functions. They call no library, so that those loops can be vectorized.
"""

import math

import numpy as np

from .compiling import compile_internal

_LONG_TIME_THRESHOLD = 0.4
"""The decision time, in units of a², at which both truncated series are accurate to 1e-12."""
_DECAY_RATE = -(math.pi**2) / 2
_EXP_COEFFICIENTS = np.array([1 / math.factorial(power) for power in range(11, -1, -1)])


@compile_internal
def compute_exp(x: float) -> float:
    """Return exp(x) to 1e-14 for |x| < 700, as 2ᵏ times a Taylor series. `math.exp` cannot be vectorized."""
    k = np.floor(x * (1 / math.log(2)) + 0.5)
    r = x - k * 0.693147180369123816490 - k * 1.90821492927058770002e-10  # ln 2, in two parts
    series = 0.0
    for index in range(12):
        series = series * r + _EXP_COEFFICIENTS[index]
    return series * np.int64((np.int64(np.int32(k)) + 1023) << 52).view(np.float64)


@compile_internal
def evaluate_series(u: float, w: float, sine: float, cosine: float) -> tuple[float, float, float, float]:
    """Evaluate the density at time `u` from the starting point `w`, given the `sine` and `cosine` of πw.

    Returns:
        The density as factor * exp(exponent), and the derivatives of its logarithm by `u` and `w`.
    """
    inverse, is_short = 1 / u, u < _LONG_TIME_THRESHOLD
    # The limits keep every product above the subnormal numbers, which are slow.
    near = compute_exp(max(2 * (w - 1) * inverse if is_short else 3 * _DECAY_RATE * u, -80.0))
    far = compute_exp(max(-2 * (w + 1) * inverse if is_short else 8 * _DECAY_RATE * u, -80.0))
    # The short-time series sums the start and its four nearest images.
    sum0, sum1, sum2, sum3 = 1.0, w, w * w, w * w * w
    for x, weight in ((w - 2, near), (w + 2, far), (w - 4, near**3 * far), (w + 4, near * far**3)):
        sum0 += weight
        sum1 += x * weight
        sum2 += x * x * weight
        sum3 += x * x * x * weight
    # The long-time series sums the three slowest modes.
    second, third = 2 * cosine * near, (4 * cosine * cosine - 1) * far
    total = sum1 if is_short else sine * (1 + 2 * second + 3 * third)
    if is_short:
        factor, exponent = inverse * math.sqrt(inverse / (2 * math.pi)), -w * w * inverse / 2
        d_u, d_w = (sum3 * inverse / 2 - 1.5 * sum1) * inverse, sum0 - sum2 * inverse
    else:
        factor, exponent = math.pi, _DECAY_RATE * u
        d_u = _DECAY_RATE * sine * (1 + 8 * second + 27 * third)
        d_w = math.pi * (cosine + 4 * (cosine * second - near) + 9 * cosine * (third - 2 * far))
    return factor * total, exponent, d_u / total, d_w / total
