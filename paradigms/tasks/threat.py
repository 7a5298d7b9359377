"""A threat to the rubber hand at the end of a trial, scored as a signal's peak minus its baseline."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from ...numerics import FloatArray
from ...support.settings import Interval, Settings
from ..declaration import Column
from ..spaces import Space
from .components.running_mean import RunningMean

THREAT_CHANNEL = "threat"
"""The channel on which the threat is presented."""
THREAT_ACTION = "threat_signal"
"""The action by which an agent outputs the threat signal."""
APPROACH_S = 0.5
"""The time for which participants see the knife approach before contact."""
CONTACT_S = 0.5


class Threat(Settings):
    """The timing of the knife threat and the scoring of the response (Armel and Ramachandran 2003)."""

    signal: str = Field(default="conductance_us", pattern=r"^[a-z][a-z0-9_]{0,39}$")
    units: str = Field(default="uS", min_length=1, max_length=20)
    after_s: float = Field(
        default=2.0, ge=1, le=60, description="The time from the end of the stroking to the knife's contact."
    )
    baseline_s: float = Field(
        default=1.0,
        gt=0,
        le=30,
        description="The duration of the baseline, which ends when the knife appears.",
    )
    window_s: Interval = Field(
        default=(1.0, 5.0), description="The window for the peak, relative to the knife's contact."
    )

    @model_validator(mode="after")
    def _validate_window(self) -> Self:
        if not 0 <= self.window_s[0] < self.window_s[1] <= 60:
            raise ValueError("window_s must be two different times between 0 and 60")
        return self

    @property
    def duration_s(self) -> float:
        """The time from the end of the stroking to the end of the scoring window."""
        return self.after_s + max(self.window_s[1], 2 * CONTACT_S)

    @property
    def space(self) -> Space:
        """The action by which an agent outputs `signal`."""
        return Space(THREAT_ACTION, units=self.units, signals=(self.signal,), optional=True)

    @property
    def column(self) -> Column:
        """The trial table column of the threat response."""
        return Column(
            description=f"The peak of {self.signal} after the threat, less its baseline.", units=self.units
        )


class PeakOverBaseline:
    """An accumulator of the baseline and the peak of the threat signal, for each row of a batch."""

    def __init__(self, threat: Threat, size: int) -> None:
        self._threat = threat
        self._baseline = RunningMean(size)
        self._peak = np.full(size, np.nan)

    def add_sample(self, values: FloatArray, elapsed_s: FloatArray) -> None:
        """Add one sample. `elapsed_s` is each row's time since the knife's contact, or NaN if unknown."""
        before_s = -elapsed_s - APPROACH_S
        self._baseline.add_values(values, (before_s > 0) & (before_s <= self._threat.baseline_s))
        window_start_s, window_end_s = self._threat.window_s
        in_window = (elapsed_s >= window_start_s) & (elapsed_s <= window_end_s)
        self._peak[in_window] = np.fmax(self._peak[in_window], values[in_window])

    @property
    def value(self) -> FloatArray:
        """Each row's peak minus its baseline mean, or NaN if the baseline or the window had no sample."""
        return self._peak - self._baseline.mean
