"""The voice key on synthetic sounds, and spoken responses through a real sound server."""

import math
import shutil
import subprocess
import sys
from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yokelab.human import clock
from yokelab.human.errors import DeviceError
from yokelab.human.session.config import Phrases
from yokelab.human.voice_key import HOP_SAMPLES, SAMPLE_RATE_HZ, VoiceKey, VoiceRecorder, estimate_threshold
from yokelab.paradigms import InputError
from yokelab.runner.collecting import code_words

sound = pytest.importorskip("yokelab.human.devices.sound", reason="needs the `human` extra")
soundfile = pytest.importorskip("soundfile")
PHRASES = Phrases()
CLICK = (0.9 * np.exp(-np.arange(2000) / 200) * np.sin(np.arange(2000) / 4)).astype(np.float32)


def mix_with_noise(*sounds, level=0.002):
    """Return 2 s of white noise with a DC offset, with each (time, samples) pair of `sounds` added."""
    mixed = np.random.default_rng(0).normal(0.05, level, 2 * SAMPLE_RATE_HZ).astype(np.float32)
    for time, samples in sounds:
        mixed[round(time * SAMPLE_RATE_HZ) :][: len(samples)] += samples
    return mixed


def detect_all_onsets(mixed, hops=1):
    voice_key, size = VoiceKey(0.01), hops * HOP_SAMPLES
    return [
        time
        for start in range(0, len(mixed), size)
        for time in voice_key.detect_onsets(mixed[start : start + size], start / SAMPLE_RATE_HZ)
    ]


@given(st.floats(0.2, 1.5), st.floats(0.4, 2), st.integers(1, 20))
def test_voice_key_detects_speech_onset(speech, time, gain, hops):
    assert detect_all_onsets(mix_with_noise((0.05, CLICK), (time, gain * speech)), hops) == pytest.approx(
        [time], abs=0.01
    )


def test_voice_key_ignores_silence_and_clicks_and_counts_word_once(speech):
    assert (
        detect_all_onsets(mix_with_noise())
        == detect_all_onsets(mix_with_noise((0.35, CLICK), (0.45, CLICK), (0.55, CLICK)))
        == []
    )
    assert detect_all_onsets(mix_with_noise((0.35, speech), (0.75, speech), (1.5, speech))) == pytest.approx(
        [0.35, 1.5], abs=0.01
    )


def test_estimate_threshold_lies_between_noise_and_speech(speech):
    noise = mix_with_noise(level=0.008)
    threshold = estimate_threshold(noise, mix_with_noise((0.3, speech), (1, speech), level=0.008))
    assert VoiceKey(threshold).detect_onsets(noise, 0) == []
    assert len(VoiceKey(threshold).detect_onsets(mix_with_noise((0.3, speech), level=0.008), 0)) == 1
    assert estimate_threshold(noise, mix_with_noise((0.3, 0.1 * speech), level=0.008)) is None


def test_collect_rejects_missing_microphone(lab):
    with pytest.raises(DeviceError, match="'no such card' cannot be opened"):
        lab.collect(rig=lab.write_rig(microphone={"audio": "no such card", "threshold": 0.01}))
    assert lab.output_driver.closed and not lab.pages


@pytest.fixture
def mock_microphone(lab, monkeypatch):
    """A mock audio input and its rig file. The participant says a word 0.35 s after each touch."""
    noop_methods = dict.fromkeys(("check", "close", "extend_history"), lambda: None)
    audio_input = SimpleNamespace(
        onsets=deque(), voice_key=VoiceKey(1), dropouts=0, encode_wave_since=lambda _: b"RIFF", **noop_methods
    )
    monkeypatch.setattr(sound, "AudioInput", lambda *_: audio_input)
    pending_onsets, lab.on_speech_onset = [], lambda display: None

    def emit_onsets(display):
        if PHRASES.voice in display.text:
            audio_input.onsets.append(clock.now())
        while pending_onsets and pending_onsets[0] + 0.06 < clock.now():
            audio_input.onsets.append(pending_onsets.pop(0))
            lab.on_speech_onset(display)

    lab.on_frame, lab.respond_to_touch = (
        emit_onsets,
        lambda display, pulse: pulse.duration_s == 0.2 and pending_onsets.append(pulse.time + 0.35),
    )
    return audio_input, lab.write_rig(microphone={"threshold": 0.01})


def test_code_words_updates_scores_without_changing_raw_trials(lab, mock_microphone, bids_errors):
    data = lab.collect(rig=mock_microphone[1])
    raw = data.file("01", "beh.tsv").read_bytes()
    assert (data.trials["status"] == "ok").all() and data.trials["correct"].isna().all()
    assert data.trials["response_time"].tolist() == pytest.approx([0.35] * 8)

    def code_utterance(utterance):
        utterances.append(utterance)
        if len(utterances) == 4:
            raise KeyboardInterrupt
        return None if utterance.trial == 2 else "index"

    utterances = []
    with pytest.raises(KeyboardInterrupt):
        code_words(lab.output_directory, ask=code_utterance)
    assert utterances[0].recording.read_bytes() == b"RIFF" and utterances[0].options == ["thumb", "index"]
    trials = code_words(lab.output_directory, ask=code_utterance).trials
    assert [utterance.trial for utterance in utterances] == [1, 2, 3, 4, 4, 5, 6, 7, 8]
    assert trials["status"][1] == "miss" and math.isnan(trials["response_time"][1])
    coded_trials = trials.drop(index=1)
    assert (coded_trials["response"] == "index").all() and (
        coded_trials["correct"] == (coded_trials["finger"] == "index")
    ).all()

    trials = code_words(lab.output_directory, "01", [2], ask=lambda _: "thumb").trials
    assert trials.loc[1, ["status", "response", "response_time"]].tolist() == [
        "ok",
        "thumb",
        pytest.approx(0.35),
    ]
    with pytest.raises(InputError, match="Did you mean 'thumb'"):
        code_words(lab.output_directory, "01", [2], ask=lambda _: "thum")
    assert data.file("01", "beh.tsv").read_bytes() == raw
    assert not list(lab.output_directory.rglob("*.wav"))
    assert bids_errors(lab.output_directory) is None


def test_session_codes_practice_words_immediately(lab, mock_microphone):
    lab.on_speech_onset = lambda display: display.press_chord("left")
    practice = {"design.practice": {"trials": 4, "accuracy": 0.5}}
    trials = lab.collect(rig=mock_microphone[1], overrides=practice).trials
    assert trials["response"].notna().tolist() == [True] * 4 + [False] * 8
    assert trials["correct"][:4].tolist() == (trials["finger"][:4] == "thumb").tolist()
    assert {PHRASES.right, PHRASES.wrong} <= set(lab.pages)


@pytest.mark.parametrize("fault", ["triggers the voice key", "detected no speech"])
def test_check_voice_key_rejects_false_triggers_and_silence(lab, mock_microphone, fault):
    lab.on_frame = lambda display: None
    lab.respond_to_touch = lambda display, pulse: (
        "triggers" in fault and mock_microphone[0].onsets.append(pulse.time)
    )
    with pytest.raises(DeviceError, match=fault):
        lab.collect(rig=mock_microphone[1])


@pytest.fixture
def loopback(tmp_path_factory, monkeypatch, wait_until):
    """A PulseAudio server whose input records the mean of its four output channels."""
    if sys.platform == "win32":  # `.ci/windows` has started it
        yield None
        return
    if not shutil.which("pulseaudio"):
        pytest.skip("needs pulseaudio and libasound2-plugins")
    directory = tmp_path_factory.mktemp("pa")
    for name in ("HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(directory))
    for name, value in {
        "SERVER": f"unix:{directory}/socket",
        "SINK": "loop",
        "SOURCE": "loop.monitor",
    }.items():
        monkeypatch.setenv(f"PULSE_{name}", value)
    modules = [
        "module-null-sink sink_name=loop rate=48000 format=float32le norewinds=1 channels=4 "
        "channel_map=front-left,front-right,rear-left,rear-right",
        f"module-native-protocol-unix socket={directory}/socket",
    ]
    command = ["pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={module}" for module in modules)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until((directory / "socket").exists, "the sound server")
            library = sound.import_sounddevice()
            library._terminate()  # PortAudio lists the devices only when it starts
            library._initialize()
            yield server
        finally:
            server.terminate()


@pytest.mark.integration
def test_collect_times_spoken_responses_through_sound_server(realtime_lab, loopback, speech, monkeypatch):
    """Speech is mixed into the output a known number of samples after each vibration begins.

    The microphone also records the vibrators and the masking noise, faintly.
    """
    sounds = deque([speech, CLICK, speech, 0 * speech, speech, speech, speech, speech])
    times = deque([0.35, 0.35, 0.2, 0.35, 0.25, 0.35, 0.3, 0.15])
    expected_times = np.array(times)

    class SpeechMixingOutput(sound.AudioOutput):
        pending_samples, was_silent, is_enabled = np.zeros(0), True, False
        lines = []  # noqa: RUF012

        def _process_block(self, block, timing):
            super()._process_block(block, timing)
            vibrating = np.flatnonzero(block[:, :2].any(axis=1))
            if len(vibrating) and SpeechMixingOutput.was_silent and SpeechMixingOutput.is_enabled:
                SpeechMixingOutput.lines.append(int(np.abs(block[:, :2]).max(axis=0).argmax()))
                SpeechMixingOutput.pending_samples = np.r_[
                    np.zeros(vibrating[0] + round(times.popleft() * SAMPLE_RATE_HZ)), sounds.popleft()
                ]
            SpeechMixingOutput.was_silent = not len(vibrating)
            block[:, 2] = (
                2
                * np.r_[SpeechMixingOutput.pending_samples[:HOP_SAMPLES], np.zeros(HOP_SAMPLES)][:HOP_SAMPLES]
            )
            SpeechMixingOutput.pending_samples = SpeechMixingOutput.pending_samples[HOP_SAMPLES:]

    def simulate_participant(display):
        if PHRASES.voice in display.text and not len(SpeechMixingOutput.pending_samples):
            SpeechMixingOutput.pending_samples = speech
        SpeechMixingOutput.is_enabled = SpeechMixingOutput.is_enabled or PHRASES.begin in display.text

    monkeypatch.setattr(sound, "AudioOutput", SpeechMixingOutput)
    realtime_lab.on_frame = simulate_participant
    rig = realtime_lab.write_rig(
        touch={
            site: {"audio": "default", "line": line, "level": 0.01}
            for line, site in enumerate(("thumb", "index"), 1)
        },
        noise={"lines": [4], "level": 0.003},
        microphone={"threshold": 0.005},
        sound_buffer_s=0.1,  # Other processes may delay the audio callback.
    )
    overrides = {
        "cce.foreperiod_s": [0.1, 0.1],
        "cce.timeout_s": 0.7,
        "cce.feedback_s": 0,
        "sitting.between_trials_s": 0,
    }
    data = realtime_lab.collect(rig=rig, overrides=overrides | {"design.repeat_void": 0})

    trials = data.trials
    intact_trials = trials[~trials["sound_dropout"].astype(bool)]
    errors = (trials["response_time"] - expected_times)[intact_trials.index.difference([1, 3])].fillna(np.inf)
    if len(errors) < 3:
        pytest.skip(
            f"the machine is too busy for audio: {len(trials) - len(intact_trials)} trials had a dropout"
        )
    assert SpeechMixingOutput.lines == (trials["finger"] == "index").tolist()
    assert (intact_trials["status"].filter([1, 3]) == "miss").all()
    # Wine's driver reports an output latency that is wrong by up to two of its periods of 10 ms, and by
    # another amount for each stream. As in a lab, this constant is measured and subtracted.
    round_trip_s = np.clip(errors.median(), -0.02, 0.02) if sys.platform == "win32" else 0
    errors = (errors - round_trip_s).abs()
    print(
        f"Speech onsets in {len(errors)} trials, less {1000 * round_trip_s:.2f} ms: "
        f"median error {1000 * errors.median():.2f} ms, largest {1000 * errors.max():.2f} ms"
    )
    assert errors.median() < 0.010
    best_index = int(errors.idxmin())
    recording, _ = soundfile.read(
        realtime_lab.session_log_path.with_name(f"trial-{best_index + 1:04d}_attempt-1.wav"), dtype="float32"
    )
    stored_onsets = data.events.query(f"trial == {best_index + 1} and event == 'response'")[
        "delivered"
    ].tolist()
    assert VoiceKey(0.005).detect_onsets(recording, 0) == pytest.approx(stored_onsets, abs=0.01)

    user_inputs = iter(["", "7", "2"])  # A replay, an invalid number, and the second word.
    monkeypatch.setattr("builtins.input", lambda prompt: next(user_inputs))
    assert (
        code_words(realtime_lab.output_directory, "01", [best_index + 1]).trials["response"][best_index]
        == "index"
    )
    sound.import_sounddevice().stop()


def test_audio_output_detects_terminated_sound_server(loopback, wait_until):
    def get_failure_message():
        try:
            audio_output.check()
        except DeviceError as error:
            return str(error)

    audio_output = sound.AudioOutput("default", [1], None, 0.1)
    audio_output.check()
    loopback.terminate()
    assert "has stopped" in wait_until(get_failure_message, "the failure")
    audio_output.close()


def test_encode_wave_since_keeps_start_of_trial_longer_than_idle_history():
    recorder, block = VoiceRecorder(1.0), np.full(HOP_SAMPLES, 0.5, np.float32)
    recorder.extend_history()
    for time in (0.0, 130.0):
        recorder.add_block(block, time)
    assert np.frombuffer(recorder.encode_wave_since(0.0), np.int16, 1, 44)[0] == 16384
    recorder.add_block(block, 131.0)
    assert len(recorder.get_samples_since(0.0)) == 2 * HOP_SAMPLES
