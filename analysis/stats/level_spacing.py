"""The spacing of a factor's numeric levels."""

import numpy as np
from numpy.typing import ArrayLike

_MIN_LEVEL_COUNT = 4
_MIN_GAP_VARIATION = 0.25
"""The coefficient of variation of the gaps between levels, below which a linear axis suits them."""
_MAX_LOG_GAP_RATIO = 0.6
"""The maximum ratio of that coefficient on a log axis to that on a linear axis, for log-spaced levels."""


def is_log_spaced(levels: ArrayLike) -> bool:
    """Return whether the distinct `levels` are positive, and far more evenly spaced as logarithms."""
    values = np.unique(np.asarray(levels, float))
    if len(values) < _MIN_LEVEL_COUNT or values[0] <= 0:
        return False
    linear, logarithmic = (
        np.std(gaps) / np.mean(gaps) for gaps in (np.diff(values), np.diff(np.log(values)))
    )
    return bool(linear > _MIN_GAP_VARIATION and logarithmic < _MAX_LOG_GAP_RATIO * linear)
