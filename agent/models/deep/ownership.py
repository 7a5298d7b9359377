"""γ, the probability that the seen hand is one's own (Rood 2020, eq. 11 to 14)."""

import numpy as np

from ....numerics import FloatArray


def update_gamma(
    gamma: FloatArray, asynchrony: FloatArray, sd: FloatArray, density: FloatArray
) -> FloatArray:
    """Return `gamma` updated by Bayes' rule for one pair of a seen and a felt stroke.

    The asynchrony is Gaussian with SD `sd` under a common cause, and uniform with `density` otherwise.
    """
    common_cause = gamma * np.exp(-((asynchrony / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))
    return common_cause / np.maximum(common_cause + density * (1 - gamma), np.finfo(float).tiny)


def decay_gamma(gamma: FloatArray, since_touch_s: FloatArray, decay: FloatArray, step_s: float) -> FloatArray:
    """Return `gamma` after `step_s` seconds of decay, at a rate that grows with `since_touch_s`."""
    return gamma * np.exp(-(since_touch_s**2) * step_s * decay)
