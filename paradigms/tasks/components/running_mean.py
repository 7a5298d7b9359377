"""The mean of a signal over a part of each trial."""

import numpy as np

from ....numerics import BoolArray, FloatArray


class RunningMean:
    """A running mean of each row's masked values, summed in time order."""

    def __init__(self, size: int) -> None:
        self._sum = np.zeros(size)
        self._count = np.zeros(size)

    def add_values(self, values: FloatArray, mask: BoolArray) -> None:
        """Add each of `values` that is in `mask` and is not NaN."""
        mask = mask & ~np.isnan(values)
        np.add(self._sum, values, out=self._sum, where=mask)
        self._count += mask

    @property
    def mean(self) -> FloatArray:
        """Each row's mean, or NaN if it has no value."""
        return self._sum / np.where(self._count > 0, self._count, np.nan)
