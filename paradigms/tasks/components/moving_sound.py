"""A noise whose source moves towards the hand or away from it."""

from dataclasses import dataclass, field, replace

import numpy as np

from ....numerics import FloatArray
from ...stimuli import HEAD_POSITION_CM, Sound
from ...stimulus import Stimulus


@dataclass(frozen=True)
class _FadingNoise(Sound):
    """White noise whose level changes linearly in dB, and whose power fraction changes linearly."""

    levels_db: tuple[float, ...] = field(default=(0.0, 0.0), kw_only=True)
    power_fractions: tuple[float, ...] = field(default=(1.0, 1.0), kw_only=True)

    def make_waveform(self, times_s: FloatArray) -> FloatArray:
        level_db, power_fraction = (
            np.interp(times_s, (0, self.duration_s or 0), ends)
            for ends in (self.levels_db, self.power_fractions)
        )
        return super().make_waveform(times_s) * 10 ** (level_db / 20) * np.sqrt(power_fraction)

    def __str__(self) -> str:
        return f"{'rising' if self.levels_db[0] < self.levels_db[1] else 'falling'} noise"


@dataclass(frozen=True)
class MovingSound(Stimulus):
    """White noise that moves at a constant speed ahead of the hand. Its level conveys the distance."""

    type_name = "moving_sound"
    modality = "heard"
    uses_files = False

    start_cm: float
    end_cm: float
    duration_s: float
    level: float
    """The peak amplitude at the nearer end of the path, as a fraction of full scale."""
    level_range_db: float
    """How much louder it is at the nearer end than at the farther one."""
    uses_loudspeakers: bool = False
    """Whether it also fades between the left output, at the nearer end, and the right one, at the farther."""

    def render_primitives(self) -> list[Sound]:
        step = 1 if self.start_cm > self.end_cm else -1  # The tuples below run from far to near.
        levels_db = (-self.level_range_db, 0.0)[::step]
        noise = _FadingNoise(None, self.duration_s, self.level, y_cm=self.start_cm, levels_db=levels_db)
        if not self.uses_loudspeakers:
            return [noise]
        _, y_cm, z_cm = HEAD_POSITION_CM  # A source beside the listener's ear reaches only one output.
        return [
            replace(noise, x_cm=x_cm, y_cm=y_cm, z_cm=z_cm, power_fractions=fractions[::step])
            for x_cm, fractions in ((-10.0, (0.0, 1.0)), (10.0, (1.0, 0.0)))
        ]
