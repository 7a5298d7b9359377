"""The session clock, and the conversion and validation of device timestamps."""

import math
import statistics
import time
from collections import deque

from .errors import DeviceError

now = time.perf_counter
sleep = time.sleep
CLOCK_TOLERANCE_S = 0.05
"""The largest accepted departure of a device clock from the session clock. NTP steps are 128 ms or more."""
CLOCK_WINDOW_S = 0.25
"""The time over which the readings of a device clock are evaluated together."""


def sleep_until(target_time: float) -> None:
    """Sleep until `target_time`, or return immediately if it has passed."""
    sleep(max(target_time - now(), 0))


class ClockMonitor:
    """Detects a device clock that reads 0, stands still, runs backwards or departs from the session clock.

    Readings are evaluated in windows, so that neither an outlier nor a delayed reading is a fault.
    """

    _MIN_READING_COUNT = 10
    _REFERENCE_WINDOW_COUNT = 20
    _MIN_ADVANCE_S = 0.001

    def __init__(
        self, device: str, lag_range_s: tuple[float, float] | None = None, window_s: float = CLOCK_WINDOW_S
    ) -> None:
        """Create a monitor that has no readings.

        Args:
            device: The description of the device in the error message.
            lag_range_s: The accepted lags. None is for a clock with an arbitrary origin, whose lag must stay
                within `CLOCK_TOLERANCE_S` of its median in recent windows. That permits a crystal's drift.
            window_s: The duration of a window. With 0, each reading is evaluated alone.
        """
        self._device = device
        self._lag_range_s = lag_range_s
        self._window_s = window_s
        self._readings: list[tuple[float, float]] = []
        self._observed_s = 0.0
        self._last_arrival_time = now()
        self._previous_median_time = -math.inf
        self._reference_lags_s: deque[float] = deque(maxlen=self._REFERENCE_WINDOW_COUNT)
        self._fault = ""

    def add_reading(self, device_time: float, lag_s: float) -> None:
        """Record that the device reported `device_time`, which was `lag_s` behind the current time."""
        arrival_time = now()
        # The cap keeps a stall of this process, after which the readings are stale, from filling a window.
        self._observed_s += min(
            arrival_time - self._last_arrival_time, self._window_s / self._MIN_READING_COUNT
        )
        self._last_arrival_time = arrival_time
        self._readings.append((device_time, lag_s))
        if self._observed_s >= self._window_s:
            self._fault = self._fault or self._evaluate_window()
            self._readings = []
            self._observed_s = 0.0

    def _evaluate_window(self) -> str:
        """Return the description of the fault in the current window, or an empty string."""
        times, lags_s = zip(*self._readings, strict=True)
        median_time = statistics.median(times)
        if median_time == 0:
            return "reads 0"
        if len(times) > 1 and max(times) - min(times) < self._MIN_ADVANCE_S:
            return "stands still"
        if median_time < self._previous_median_time - CLOCK_TOLERANCE_S:
            return "ran backwards"
        self._previous_median_time = median_time
        reference_s = 0.0 if self._lag_range_s else statistics.median(self._reference_lags_s or [min(lags_s)])
        self._reference_lags_s.append(min(lags_s))
        min_lag_s, max_lag_s = self._lag_range_s or (-CLOCK_TOLERANCE_S, CLOCK_TOLERANCE_S)
        # Transmission only adds to a lag, so the smallest one is the best estimate.
        if (lag_s := min(lags_s) - reference_s) > max_lag_s:
            return f"is {lag_s:.3f} s behind the session clock, and the tolerance is {max_lag_s:g} s"
        if (lag_s := statistics.median(lags_s) - reference_s) < min_lag_s:
            return f"is {-lag_s:.3f} s ahead of the session clock, and the tolerance is {-min_lag_s:g} s"
        return ""

    def check(self) -> None:
        """Raise a `DeviceError` if any window has had a fault."""
        if self._fault:
            raise DeviceError(f"The clock of {self._device} {self._fault}, so its times cannot be trusted.")


class DeviceClock:
    """A monitored device clock that has an arbitrary offset from the session clock, and may drift.

    Transmission can only delay a clock reading, so the smallest recent offset is the best estimate.
    """

    def __init__(self, device: str, offset_count: int = 100, window_s: float = CLOCK_WINDOW_S) -> None:
        """Keep the latest `offset_count` offsets. `device` and `window_s` are as for `ClockMonitor`."""
        self._offsets: deque[float] = deque(maxlen=offset_count)
        self._monitor = ClockMonitor(device, window_s=window_s)

    def synchronize(self, device_time: float) -> None:
        """Record the offset between the session clock and `device_time`, the device's current time."""
        self._offsets.append(now() - device_time)
        self._monitor.add_reading(device_time, self._offsets[-1])

    def to_session_time(self, device_time: float) -> float:
        """Convert `device_time` to the session clock."""
        return device_time + min(self._offsets)

    def to_device_time(self, session_time: float) -> float:
        """Convert `session_time` to the device clock."""
        return session_time - min(self._offsets)

    def check(self) -> None:
        """Raise a `DeviceError` if the clock has had a fault."""
        self._monitor.check()


class SampleLossDetector:
    """Detects that a stream of equal blocks has lost samples, from the times of its callbacks.

    A block's offset is the time of its callback minus the duration of all earlier blocks. A late callback
    raises the offset only until the stream has caught up, whereas lost samples raise it permanently.
    """

    _CATCH_UP_S = 0.1
    _TOLERANCE_S = 0.0075
    """The accepted rise of the smallest offset within a second. WASAPI loses whole periods of 10 ms."""

    def __init__(self, block_s: float, buffer_s: float) -> None:
        """Create a detector for blocks of `block_s` seconds, which pass through a buffer of `buffer_s`."""
        self._max_delay_s = buffer_s + 2 * block_s
        self._window_s = buffer_s + self._CATCH_UP_S
        self._offsets: deque[float] = deque(maxlen=round(self._window_s / block_s))
        self._min_offsets: deque[float] = deque(maxlen=round(1 / block_s))

    def detect_loss(self, elapsed_s: float) -> bool:
        """Record the callback of the block that starts at `elapsed_s`, and return whether it shows a loss."""
        self._offsets.append(offset := now() - elapsed_s)
        min_offset = min(self._offsets)
        if elapsed_s > 2 * self._window_s:  # The first blocks are early, because they fill an empty buffer.
            self._min_offsets.append(min_offset)
        has_loss = (
            offset - min_offset > self._max_delay_s
            or min_offset - min(self._min_offsets, default=min_offset) > self._TOLERANCE_S
        )
        if has_loss:
            self._offsets.clear()
            self._min_offsets.clear()
        return has_loss


class BurstTimestamper:
    """Timestamps for evenly sampled readings that arrive in bursts, as over USB every 16 ms."""

    _MAX_BURST_GAP_S = 0.002
    _PERIOD_MARGIN = 1.02
    """The factor by which timestamp intervals may exceed the estimated period, so that no lag accumulates."""

    def __init__(self) -> None:
        self._arrival_times: deque[float] = deque(maxlen=400)
        self._last_timestamp = -math.inf
        self._previous_burst_time = -math.inf

    def assign_timestamps(self, count: int, arrival_time: float) -> list[float]:
        """Return the timestamps of `count` readings that arrived together at `arrival_time`.

        If most readings arrive in bursts, each timestamp is one period after the previous one. It is no later
        than `arrival_time` allows, and no earlier than the previous burst, which would have included the
        reading.
        """
        if self._arrival_times and arrival_time - self._arrival_times[-1] > self._MAX_BURST_GAP_S:
            self._previous_burst_time = self._arrival_times[-1]
        self._arrival_times += [arrival_time] * count
        period = (arrival_time - self._arrival_times[0]) / len(self._arrival_times)
        is_bursty = (
            len(set(self._arrival_times)) < 0.8 * len(self._arrival_times)
            and self._previous_burst_time > -math.inf
        )
        timestamps = []
        for later_count in reversed(range(count)):
            timestamp = arrival_time - later_count * period
            if is_bursty:
                timestamp = min(
                    timestamp,
                    max(self._last_timestamp + self._PERIOD_MARGIN * period, self._previous_burst_time),
                )
            self._last_timestamp = max(timestamp, self._last_timestamp + 1e-6)
            timestamps.append(self._last_timestamp)
        return timestamps
