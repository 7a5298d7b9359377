"""The vibrators, loudspeakers and microphone of a browser session. `static/devices.js` accesses them."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

from ...paradigms.primitives import RenderedStimulus
from ..pulse import Pulse
from ..rig import SAMPLE_RATE_HZ
from .audio_clock import OutputClock
from .messages import DisplayInfo, SessionSetup
from .microphone import BrowserMicrophone
from .pulse_commands import HAPTIC_DEVICES, Command, CommandQueue

_HAPTIC_LEAD_S = 0.005
_CLAIM_FRAME_COUNT = 3
"""A pulse is claimed this many frames before its lead time, so that a dropped frame does not delay it."""
_MAX_START_ERROR_S = 0.01
_MAX_STALL_S = 0.2
_TIMEOUT_S = 2.0
_MAX_UPDATE_INTERVAL_S = 0.5
"""A longer interval between two updates, as after a loss of focus, does not count towards the timeout."""


class BrowserDevices:
    """Schedules pulses, confirms their times and detects speech. All times are on the session clock."""

    def __init__(self, setup: SessionSetup, display: DisplayInfo) -> None:
        self.failure: str | None = None
        """The reason if a device is lost."""
        self._claim_margin_s = _CLAIM_FRAME_COUNT / display.refresh_hz
        self._has_audio = "sample_rate_hz" in display.devices
        self._clock = OutputClock()
        self._queue = CommandQueue(display.devices.get("sample_rate_hz", SAMPLE_RATE_HZ), setup.waves)
        self._pulse_ids = itertools.count()
        self._unclaimed: list[Pulse] = []
        self._unconfirmed: dict[int, Pulse] = {}
        self._starts: dict[int, float] = {}
        """The reported start of unconfirmed pulses: a context time, or a session time if it is haptic."""
        threshold = display.devices.get("voice_threshold")
        self._microphone = BrowserMicrophone(threshold) if threshold else None
        self._now = 0.0
        self._stalls_s: dict[str, float] = {}
        self._fault_count = 0

    @property
    def lead_times_s(self) -> dict[tuple[str, str], float]:
        """The time that each device needs to start a pulse on time, by `Output.device`."""
        haptic_lead_times_s = {("audio", name): _HAPTIC_LEAD_S for name in HAPTIC_DEVICES}
        return {("audio", "default"): self._clock.lead_s, **haptic_lead_times_s}

    @property
    def dropout_count(self) -> int:
        """The total of steps and stalls of the audio clock, mistimed pulses and gaps in the recording."""
        input_step_count = self._microphone.offset.step_count if self._microphone else 0
        return self._clock.offset.step_count + input_step_count + self._fault_count

    @property
    def is_speaking(self) -> bool:
        """Whether a word is currently being spoken."""
        return self._microphone is not None and self._microphone.voice_key.is_speaking

    def update(self, device_input: Mapping[str, Any] | None, now: float) -> None:
        """Process one frame's result of `readInput`, which is None if the session has no devices."""
        interval_s, self._now = min(now - self._now, _MAX_UPDATE_INTERVAL_S), now
        if device_input is None:
            return
        self.failure = self.failure or device_input["failure"]
        self._fault_count += device_input["fault_count"]
        if reading := device_input["clock"]:
            self._check_progress("audio output", self._clock.add_reading(reading), interval_s)
        self._starts.update(device_input["starts"])
        self._confirm_pulses()
        if self._microphone:
            self._check_progress("microphone", bool(device_input["chunks"]), interval_s)
            for chunk in device_input["chunks"]:
                self._microphone.add_chunk(chunk)

    def _check_progress(self, device: str, has_advanced: bool, interval_s: float) -> None:
        """Count a dropout if `device` has stalled, and set `failure` if the stall reaches the timeout."""
        stall_s = self._stalls_s[device] = 0.0 if has_advanced else self._stalls_s.get(device, 0) + interval_s
        self._fault_count += stall_s - interval_s > _MAX_STALL_S
        if stall_s > _TIMEOUT_S:
            self.failure = f"The {device} has stalled for {_TIMEOUT_S:g} s."

    def _confirm_pulses(self) -> None:
        for pulse_id, start in list(self._starts.items()):
            pulse = self._unconfirmed[pulse_id]
            is_haptic = pulse.output.audio in HAPTIC_DEVICES
            if is_haptic or self._clock.offset.is_steady:
                del self._starts[pulse_id], self._unconfirmed[pulse_id]
                time = start + (0 if is_haptic else self._clock.offset.median_s) + pulse.output.latency_s
                self._fault_count += pulse.duration_s > 0 and abs(time - pulse.due_time) > _MAX_START_ERROR_S
                pulse.time = time

    def preload_sounds(self, renderings: Iterable[RenderedStimulus]) -> None:
        """Send the sounds of `renderings` to the audio thread, so that no trial waits for their mixing."""
        for rendered in renderings:
            if self._has_audio and rendered.sounds and not self._queue.is_full:
                self._queue.load_sounds(rendered.sounds)

    def send_pulse(self, pulse: Pulse, now: float) -> None:
        """Schedule `pulse`. It can be canceled until `pop_commands` claims it."""
        self._now = now
        self._unclaimed.append(pulse)

    def pop_commands(self) -> list[Command]:
        """Claim the pulses that are nearly due, and return the commands since the last call."""
        for pulse in sorted(self._unclaimed, key=lambda pulse: pulse.due_time):
            output = pulse.output
            lead_s = self.lead_times_s[output.device] + output.latency_s + self._claim_margin_s
            is_haptic = output.audio in HAPTIC_DEVICES
            if (is_haptic or self._clock.offset.is_steady) and pulse.due_time <= self._now + lead_s:
                self._unclaimed.remove(pulse)
                if pulse.claim():
                    self._unconfirmed[pulse_id := next(self._pulse_ids)] = pulse
                    time = pulse.due_time - output.latency_s
                    self._queue.add_pulse(
                        pulse_id, pulse, time - (0 if is_haptic else self._clock.offset.median_s)
                    )
        return self._queue.pop_commands()

    def pop_voice_onsets(self) -> list[float]:
        """Remove and return the speech onsets that were detected since the last call."""
        microphone = self._microphone
        return [microphone.onsets.popleft() for _ in range(len(microphone.onsets))] if microphone else []

    def start_recording(self) -> None:
        """Keep the audio of the trial that starts now, for `encode_recording`."""
        if self._microphone:
            self._microphone.extend_history()

    def encode_recording(self, since: float) -> bytes | None:
        """Return the audio from the time `since` until now as a WAV file, or None without a microphone."""
        return self._microphone.encode_wave_since(since) if self._microphone else None
