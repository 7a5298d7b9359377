"""The voice key, which detects speech onsets in an audio stream, and the recording of that stream."""

import io
import wave
from collections import deque

import numpy as np
from numpy.typing import NDArray

from .rig import SAMPLE_RATE_HZ

HOP_SAMPLES = SAMPLE_RATE_HZ // 200
"""The number of samples over which the RMS level is computed (5 ms)."""
_MIN_SPEECH_HOPS = 12
_MAX_GAP_HOPS = 6
_MIN_PAUSE_HOPS = 50
_HISTORY_S = 120
_MAX_TRIAL_S = 600
AudioSamples = NDArray[np.float32]


def compute_hop_rms(sound: AudioSamples) -> AudioSamples:
    """Return the RMS of each complete hop about its mean, which suppresses DC offset and rumble."""
    return sound[: len(sound) // HOP_SAMPLES * HOP_SAMPLES].reshape(-1, HOP_SAMPLES).std(axis=1)


class VoiceKey:
    """Detects speech as 60 ms above the threshold with no gap over 30 ms, which excludes clicks.

    The onset is where the level rose above half the threshold. The next word can start after 250 ms of
    silence.
    """

    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        self._onset = 0.0
        self._loud_hop_count = 0
        self._quiet_hop_count = 0
        self._onset_candidates: deque[float] = deque(maxlen=_MIN_SPEECH_HOPS)

    @property
    def is_speaking(self) -> bool:
        """Whether a word is currently being spoken."""
        return self._loud_hop_count >= _MIN_SPEECH_HOPS

    def detect_onsets(self, sound: AudioSamples, time: float) -> list[float]:
        """Process `sound`, whole hops that start at `time`, and return the onsets that it confirms.

        An onset may precede `time`.
        """
        onsets = []
        for index, level in enumerate(compute_hop_rms(sound).tolist()):
            if level < self._threshold / 2:
                self._onset_candidates.clear()
            elif not self._loud_hop_count:
                hop = sound[index * HOP_SAMPLES : (index + 1) * HOP_SAMPLES]
                first_sample = int(np.argmax(np.abs(hop - np.median(hop)) >= self._threshold / 2))
                self._onset_candidates.append(time + (index * HOP_SAMPLES + first_sample) / SAMPLE_RATE_HZ)
            if level < self._threshold:
                self._quiet_hop_count += 1
                if self._quiet_hop_count > (_MIN_PAUSE_HOPS if self.is_speaking else _MAX_GAP_HOPS):
                    self._loud_hop_count = 0
                continue
            if not self._loud_hop_count:
                self._onset = self._onset_candidates[0]
                self._onset_candidates.clear()
            self._loud_hop_count += 1
            self._quiet_hop_count = 0
            if self._loud_hop_count == _MIN_SPEECH_HOPS:
                onsets.append(self._onset)
        return onsets


class VoiceRecorder:
    """Buffers a microphone's recent audio, and detects its speech onsets."""

    def __init__(self, threshold: float) -> None:
        self.onsets: deque[float] = deque()
        self.voice_key = VoiceKey(threshold)
        self._blocks: deque[tuple[float, AudioSamples]] = deque()
        self._history_s = _HISTORY_S

    def extend_history(self) -> None:
        """Keep the audio of a trial of up to `_MAX_TRIAL_S`, until `encode_wave_since` is called."""
        self._history_s = _MAX_TRIAL_S

    def add_block(self, block: AudioSamples, start_time: float) -> None:
        """Append `block`, whole hops that start at `start_time`."""
        self._blocks.append((start_time, block))
        while self._blocks[0][0] < start_time - self._history_s:
            self._blocks.popleft()
        self.onsets += self.voice_key.detect_onsets(block, start_time)

    def _list_blocks_since(self, time: float) -> list[tuple[int, AudioSamples]]:
        """Return each block's samples from `time` on, with the index of the first, counted from `time`."""
        blocks = [
            (round((start_time - time) * SAMPLE_RATE_HZ), block)
            for start_time, block in tuple(self._blocks)
            if start_time + len(block) / SAMPLE_RATE_HZ > time
        ]
        return [(max(0, index), block[max(0, -index) :]) for index, block in blocks]

    def get_samples_since(self, time: float) -> AudioSamples:
        """Return the samples that were recorded from `time` until now."""
        blocks = (block for _, block in self._list_blocks_since(time))
        return np.concatenate([np.zeros(0, np.float32), *blocks])

    def encode_wave_since(self, time: float) -> bytes:
        """Return the audio from `time` until now as the bytes of a 16-bit WAV file.

        Gaps are filled with silence and overlaps are cut, so that a position in the file is the time since
        `time`, to within one hop.
        """
        parts, sample_count = [np.zeros(0, np.float32)], 0
        for index, block in self._list_blocks_since(time):
            gap_count = index - sample_count if abs(index - sample_count) > HOP_SAMPLES else 0
            parts += [np.zeros(max(0, gap_count), np.float32), block[max(0, -gap_count) :]]
            sample_count += len(parts[-2]) + len(parts[-1])
        self._history_s, content = _HISTORY_S, io.BytesIO()
        with wave.open(content, "wb") as file:
            file.setparams((1, 2, SAMPLE_RATE_HZ, 0, "NONE", ""))
            file.writeframes(np.rint(32767 * np.concatenate(parts).clip(-1, 1)).astype(np.int16).tobytes())
        return content.getvalue()


def estimate_threshold(background: AudioSamples, speech: AudioSamples) -> float | None:
    """Return a threshold well above `background`, ignoring clicks, or None if `speech` is too quiet."""
    noise_floor = max(float(np.quantile(compute_hop_rms(background), 0.98)), 1e-4)
    speech_level = float(np.quantile(compute_hop_rms(speech), 0.95))
    threshold = max(2 * noise_floor, speech_level / 20)
    return float(f"{threshold:.2g}") if speech_level > 2 * threshold else None
