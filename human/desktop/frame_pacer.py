"""The interface of a desktop display, and the pacing of its frames."""

import math
import statistics
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Protocol

from .. import clock
from ..display import Drawable, InputEvent

FALLBACK_REFRESH_HZ = 60


class Display(Protocol):
    """A screen with its keyboards and pointer. Times are on the session clock, `clock.now`."""

    size_cm: tuple[float, float]
    key_names: Collection[str]

    def preload_drawables(self, drawables: Sequence[Drawable]) -> None:
        """Create the resources for `drawables` in advance, so that their first draw is fast."""
        ...

    def draw(self, drawables: Sequence[Drawable]) -> None:
        """Draw `drawables` for the next frame, with later ones on top of earlier ones."""
        ...

    def flip_buffers(self) -> float:
        """Swap the buffers and return the time of the flip."""
        ...

    def poll_events(self) -> list[InputEvent]:
        """Return the events since the last call. Raise `SessionAbortedError` if the window was closed."""
        ...

    def set_pointer(self, x_cm: float, y_cm: float) -> None:
        """Move the pointer to (`x_cm`, `y_cm`)."""
        ...

    def close(self) -> None:
        """Close the window and release the keyboards."""
        ...


class FramePacer:
    """Presents frames at the screen's refresh rate, or paces them by the clock if vsync is off."""

    def __init__(self, display: Display) -> None:
        self._display = display
        baseline_intervals = self._measure_flip_intervals(0)
        interval = statistics.median(baseline_intervals)
        # Only with vsync does the flip interval stay constant when part of each frame is spent idle.
        all_intervals = baseline_intervals + self._measure_flip_intervals(0.4 * interval)
        is_steady = sum(
            abs(measured_interval - interval) < 0.1 * interval for measured_interval in all_intervals
        ) > 0.75 * len(all_intervals)
        self.has_vsync = is_steady and interval > 1 / 600
        self.period_s = statistics.median(all_intervals) if self.has_vsync else 1 / FALLBACK_REFRESH_HZ
        self._flip_s = 0.0 if self.has_vsync else min(*baseline_intervals, self.period_s / 2)
        self._last_flip_time = clock.now()
        self.dropped_count = 0

    def _measure_flip_intervals(self, idle_s: float) -> list[float]:
        times = []
        for _ in range(22):
            clock.sleep(idle_s)
            times.append(self._display.flip_buffers())
        return [later - earlier for earlier, later in pairwise(times[1:])]

    def predict_next_flip(self) -> float:
        """Return the time at which a frame that is drawn now will be flipped."""
        return self._last_flip_time + self.period_s * max(
            1, math.ceil((clock.now() - self._last_flip_time) / self.period_s)
        )

    def present_frame(self, drawables: Sequence[Drawable]) -> float:
        """Draw and flip one frame, and return the time of the flip."""
        self._display.draw(drawables)
        if not self.has_vsync:
            clock.sleep_until(self.predict_next_flip() - self._flip_s)
        time = self._display.flip_buffers()
        frame_count = max(1, round((time - self._last_flip_time) / self.period_s))
        self.dropped_count += frame_count - 1
        self._last_flip_time = time if self.has_vsync else self._last_flip_time + frame_count * self.period_s
        return time
