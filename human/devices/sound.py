"""Audio streams: output for sounds, vibrators, cue tones and masking noise, and input for the microphone."""

import statistics
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from .. import clock
from ..errors import DeviceError
from ..pulse import Pulse
from ..rig import SAMPLE_RATE_HZ, MaskingNoise, Microphone, Speakers
from ..voice_key import HOP_SAMPLES, AudioSamples, VoiceRecorder
from ..waveforms import FADE_SAMPLES, compute_fade_gains, make_vibration

_CALLBACK_TIMEOUT_S = 2.0
_MAX_DRIVER_LATENCY_S = 3.0
"""The largest accepted distance between a block's timestamp and the driver's current time."""


@dataclass(frozen=True)
class _HostApi:
    """The capabilities of a PortAudio host API whose output timestamps are reliable."""

    has_input_timestamps: bool = True
    """Whether its input timestamps are also reliable."""
    converts_formats: bool = True
    """Whether it converts sample rates and channel counts by default."""
    reports_dropouts: bool = True
    """Whether it reports buffer underruns and overruns."""


_HOST_APIS = {
    "ALSA": _HostApi(),
    "JACK Audio Connection Kit": _HostApi(),
    "Core Audio": _HostApi(),
    "Windows WASAPI": _HostApi(has_input_timestamps=False, converts_formats=False, reports_dropouts=False),
}
"""From the source of PortAudio 19.7.

WASAPI adds the input backlog to the current time instead of subtracting it.

The other Windows host APIs are not used. MME has no input timestamp, DirectSound reports the current time as
the output timestamp, and WDM-KS has neither timestamp.
"""


def import_sounddevice() -> Any:
    """Import and return `sounddevice`. Raise a `DeviceError` if PortAudio is missing."""
    try:
        import sounddevice
    except OSError as error:
        raise DeviceError(f"Sound cannot be used: {error}. On Debian, install libportaudio2.") from None
    return sounddevice


def _find_card(name: str, direction: str) -> tuple[int, _HostApi]:
    """Return the device index and host API of `default`, or of the one card that matches `name`.

    A card matches if its name equals `name` or, failing that, contains all of its words.
    """
    library = import_sounddevice()
    cards = library.query_devices()
    usable: dict[int, _HostApi] = {}
    for host_api in library.query_hostapis():
        if host_api["name"] in _HOST_APIS:
            if name == "default" and (device_index := host_api[f"default_{direction}_device"]) >= 0:
                return device_index, _HOST_APIS[host_api["name"]]
            device_indices = [
                device_index
                for device_index in host_api["devices"]
                if cards[device_index][f"max_{direction}_channels"]
            ]
            usable |= dict.fromkeys(device_indices, _HOST_APIS[host_api["name"]])
    names = {device_index: cards[device_index]["name"] for device_index in usable}
    exact = [
        device_index for device_index, card_name in names.items() if card_name.casefold() == name.casefold()
    ]
    words = name.casefold().split()
    matches = exact or [
        device_index
        for device_index, card_name in names.items()
        if all(word in card_name.casefold() for word in words)
    ]
    if len(matches) == 1:
        return matches[0], usable[matches[0]]
    problem = "several cards match that name" if matches else "there is no such card"
    card_list = "; ".join(names[device_index] for device_index in matches or names) or "none"
    raise DeviceError(f"The sound {direction} '{name}' cannot be opened: {problem}. Found: {card_list}.")


class _AudioStream:
    """A running audio stream that passes each block to `_process_block`."""

    def __init__(self, name: str, direction: str, channels: int, buffer_s: float) -> None:
        library = import_sounddevice()
        self.name = name
        self.dropouts = 0
        device = f"the sound {direction} '{name}'"
        # PortAudio reads the current time once for all blocks of a host buffer.
        window_s = clock.CLOCK_WINDOW_S + buffer_s
        tolerance_s = clock.CLOCK_TOLERANCE_S + buffer_s
        lag_ranges_s = {
            "input": (-tolerance_s, _MAX_DRIVER_LATENCY_S),
            "output": (-_MAX_DRIVER_LATENCY_S, tolerance_s),
        }
        self._clock = clock.DeviceClock(device, window_s=window_s)
        self._timestamp_monitor = clock.ClockMonitor(device, lag_ranges_s[direction], window_s)
        self._last_callback_time = 0.0
        self._elapsed_s = 0.0
        # The stream's start time, as estimated from each recent block.
        self._start_estimates: deque[float] = deque(maxlen=SAMPLE_RATE_HZ // HOP_SAMPLES)
        device_index, self._host_api = _find_card(name, direction)
        stream_class = library.InputStream if direction == "input" else library.OutputStream
        settings = None if self._host_api.converts_formats else library.WasapiSettings(auto_convert=True)
        try:
            self._stream = stream_class(
                SAMPLE_RATE_HZ,
                HOP_SAMPLES,
                device_index,
                channels,
                "float32",
                buffer_s,
                settings,
                callback=self._handle_callback,
            )
            self._loss_detector = clock.SampleLossDetector(HOP_SAMPLES / SAMPLE_RATE_HZ, self._stream.latency)
            self._stream.start()
        except (library.PortAudioError, ValueError) as error:
            raise DeviceError(
                f"The sound {direction} '{name}' cannot be opened with {channels} channel(s): {error}."
            ) from None
        deadline = clock.now() + 2 * _CALLBACK_TIMEOUT_S
        while not self._last_callback_time and clock.now() < deadline:
            clock.sleep(0.01)

    def _handle_callback(self, block: AudioSamples, _: int, times: Any, status: Any) -> None:
        if status or (
            not self._host_api.reports_dropouts and self._loss_detector.detect_loss(self._elapsed_s)
        ):
            self.dropouts += 1
            self._start_estimates.clear()
        self._process_block(block, times)
        self._last_callback_time = clock.now()
        self._elapsed_s += HOP_SAMPLES / SAMPLE_RATE_HZ

    def _estimate_start_from_driver(self, driver_time: float, current_time: float) -> float:
        """Return the block's start time, median-filtered because driver timestamps have outliers.

        `driver_time` is the block's timestamp, and `current_time` is the driver's time of the callback.
        """
        self._clock.synchronize(current_time)
        self._timestamp_monitor.add_reading(driver_time, current_time - driver_time)
        self._start_estimates.append(self._clock.to_session_time(driver_time) - self._elapsed_s)
        return statistics.median(self._start_estimates) + self._elapsed_s

    def _estimate_start_from_arrival(self) -> float:
        """Return the input block's start time from the earliest arrival, as arrivals can only be late."""
        self._start_estimates.append(clock.now() - HOP_SAMPLES / SAMPLE_RATE_HZ - self._elapsed_s)
        return min(self._start_estimates) + self._elapsed_s

    def _process_block(self, block: AudioSamples, times: Any) -> None:
        raise NotImplementedError

    def check(self) -> None:
        """Raise a `DeviceError` if the stream is inactive or has timed out, or its clock has a fault."""
        if not self._stream.active or clock.now() - self._last_callback_time > _CALLBACK_TIMEOUT_S:
            raise DeviceError(f"The sound device '{self.name}' has stopped. Was it unplugged?")
        self._clock.check()
        self._timestamp_monitor.check()

    def close(self) -> None:
        """Abort and close the stream."""
        with suppress(import_sounddevice().PortAudioError):
            self._stream.abort()
            self._stream.close()


@dataclass
class _PlayingSound:
    """The stereo samples of a sound channel. `position` is the index of the next block's first sample."""

    channel: str
    samples: AudioSamples
    position: int
    end: int
    """The index at which the sound is silent. If it is before the last sample, the sound fades out."""

    def read_block(self) -> AudioSamples:
        """Return the next block, and advance `position`."""
        indices = np.arange(self.position, self.position + HOP_SAMPLES)
        self.position += HOP_SAMPLES
        gains = (indices >= 0) & (indices < self.end)
        if self.end < len(self.samples):
            gains = gains * compute_fade_gains(self.end - indices)
        return self.samples.take(indices, axis=0, mode="clip") * gains[:, None].astype(np.float32)


class AudioOutput(_AudioStream):
    """An output stream that starts each sound or sine-wave pulse at the exact sample of its due time."""

    def __init__(
        self,
        name: str,
        lines: Sequence[int],
        noise: MaskingNoise | None,
        buffer_s: float,
        speakers: Speakers | None = None,
    ) -> None:
        self.masking = False
        self._speaker_columns = [line - 1 for line in speakers.lines] if speakers else []
        self._sounds: list[_PlayingSound] = []
        self._incoming: deque[Pulse] = deque()
        self._scheduled: list[Pulse] = []
        # For each line, the pulse and its count of played samples.
        self._playing: dict[int, tuple[Pulse, int]] = {}
        self._lead_times = deque([buffer_s], maxlen=40)
        self._noise = noise
        self._noise_offset = 0
        self._noise_samples = _make_pink_noise(noise.level) if noise else np.zeros(0, np.float32)
        # An odd channel count would be upmixed to the card's channels, so one channel would drive both
        # vibrators.
        super().__init__(name, "output", max(lines) + max(lines) % 2, buffer_s)

    @property
    def lead_s(self) -> float:
        """The lead time that the stream needs to start a pulse on time."""
        return max(tuple(self._lead_times)) + 2 * HOP_SAMPLES / SAMPLE_RATE_HZ

    def send(self, pulse: Pulse) -> None:
        """Queue `pulse` for the audio callback."""
        self._incoming.append(pulse)

    def _process_block(self, block: AudioSamples, times: Any) -> None:
        start = self._estimate_start_from_driver(times.outputBufferDacTime, times.currentTime)
        self._lead_times.append(start - clock.now())
        block[:] = 0
        if self._noise and self.masking:
            self._noise_offset = (self._noise_offset + HOP_SAMPLES) % len(self._noise_samples)
            block[:, [line - 1 for line in self._noise.lines]] = self._noise_samples[self._noise_offset :][
                :HOP_SAMPLES, None
            ]
        while self._incoming:
            self._scheduled.append(self._incoming.popleft())
        for pulse in sorted(self._scheduled, key=lambda pulse: pulse.due_time):
            delay_samples = max(0, round((pulse.due_time - pulse.output.latency_s - start) * SAMPLE_RATE_HZ))
            if delay_samples < HOP_SAMPLES:
                self._scheduled.remove(pulse)
                if pulse.claim():
                    self._start_pulse(pulse, delay_samples)
                    pulse.time = start + delay_samples / SAMPLE_RATE_HZ + pulse.output.latency_s
        for line, (pulse, played_samples) in list(self._playing.items()):
            indices = np.arange(played_samples, played_samples + HOP_SAMPLES)
            block[:, line - 1] = make_vibration(pulse.output, indices, pulse.duration_s)
            self._playing[line] = pulse, played_samples + HOP_SAMPLES
            if played_samples + HOP_SAMPLES >= pulse.duration_s * SAMPLE_RATE_HZ:
                del self._playing[line]
        if self._sounds:
            mix = block[:, self._speaker_columns] + sum(sound.read_block() for sound in self._sounds)
            block[:, self._speaker_columns] = np.clip(mix, -1, 1)
            self._sounds = [sound for sound in self._sounds if sound.position < sound.end]

    def _start_pulse(self, pulse: Pulse, delay_samples: int) -> None:
        """Start `pulse` at the index `delay_samples` of the current block."""
        if pulse.sound_channel is None:
            self._playing[pulse.output.line] = pulse, -delay_samples
            return
        for sound in self._sounds:
            if sound.channel == pulse.sound_channel:
                sound.end = min(sound.end, sound.position + delay_samples + FADE_SAMPLES)
        if pulse.samples is not None:
            end = min(len(pulse.samples), round(pulse.duration_s * SAMPLE_RATE_HZ))
            self._sounds.append(_PlayingSound(pulse.sound_channel, pulse.samples, -delay_samples, end))


def _make_pink_noise(level: float) -> AudioSamples:
    """Return 10 s of seamlessly looping noise with equal power in each octave above 50 Hz."""
    frequencies = np.fft.rfftfreq(10 * SAMPLE_RATE_HZ, 1 / SAMPLE_RATE_HZ)
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(len(frequencies)))
    sound = np.fft.irfft(phases * (frequencies >= 50) / np.sqrt(np.maximum(frequencies, 50)))
    return np.clip(level * sound / sound.std(), -1, 1).astype(np.float32)


class AudioInput(_AudioStream, VoiceRecorder):
    """An input stream that records the microphone and detects speech onsets."""

    def __init__(self, microphone: Microphone, buffer_s: float) -> None:
        self._latency_s = microphone.latency_s
        VoiceRecorder.__init__(self, microphone.threshold or 1.0)
        _AudioStream.__init__(self, microphone.audio, "input", 1, 2 * buffer_s)

    def _process_block(self, block: AudioSamples, times: Any) -> None:
        if self._host_api.has_input_timestamps and times.currentTime:
            start = self._estimate_start_from_driver(times.inputBufferAdcTime, times.currentTime)
        else:
            start = self._estimate_start_from_arrival()
        self.add_block(block[:, 0].copy(), start - self._latency_s)


def play_wave(path: Path, start_s: float) -> None:
    """Start playing the file `path` from `start_s` seconds, normalized to near full scale."""
    library = import_sounddevice()
    sound, rate = soundfile.read(path, start=max(0, round(start_s * SAMPLE_RATE_HZ)))
    try:
        library.play(0.9 * sound / np.abs(sound).max(initial=1e-4), rate)
    except library.PortAudioError as error:
        raise DeviceError(f"{path} cannot be played: {error}.") from None
