"""The pulse of a vibrator, lamp or loudspeaker, which a flow schedules and a device confirms."""

import threading
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..paradigms.stimuli import Sound
from .rig import Output

MAX_PULSE_DURATION_S = 600.0


@dataclass(eq=False)
class Pulse:
    """A request to switch `output` on at `due_time`. It replaces the output's current pulse.

    A `duration_s` of 0 switches the output off. A pulse with a `sound_channel` plays `sounds` on both of the
    rig's speakers instead, and replaces only the pulse of that channel.
    """

    output: Output
    due_time: float
    duration_s: float
    time: float | None = None
    """The time at which the pulse reaches the participant, or None until the device confirms it."""
    is_canceled: bool = False
    sound_channel: str | None = None
    sounds: tuple[Sound, ...] = ()
    samples: NDArray[np.float32] | None = None
    """The stereo mix of `sounds`, which the driver adds."""
    _claim_lock: threading.Lock = field(default_factory=threading.Lock)

    def claim(self) -> bool:
        """Reserve the pulse for the device thread, and return False if it was already canceled.

        A claimed pulse can no longer be canceled.
        """
        return self._claim_lock.acquire(blocking=False)

    def cancel(self) -> bool:
        """Cancel the pulse unless the device has claimed it, and return whether it is canceled."""
        self.is_canceled = self.is_canceled or self.claim()
        return self.is_canceled
