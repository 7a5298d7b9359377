"""The samples of sounds, their playback on a mock sound card, and the loading of files."""

import wave
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import PIL.Image
import pytest

from yokelab.human import clock
from yokelab.human.devices.manager import DeviceManager
from yokelab.human.media import MediaLibrary
from yokelab.human.pulse import Pulse
from yokelab.human.rig import MaskingNoise, Rig, Speakers
from yokelab.paradigms import Image, InputError, Sound
from yokelab.paradigms.primitives import RenderedStimulus, render_stimulus

RATE_HZ, BLOCK_SIZE = 48_000, 240
SPEAKERS = Speakers(latency_s=0.01)


def mix_sounds(*sounds):
    return MediaLibrary([RenderedStimulus(sounds)]).get_samples(sounds)


def write_wave(path, rate_hz, samples):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate_hz, 0, "NONE", ""))
        file.writeframes(np.rint(32767 * samples).astype("<i2").tobytes())


def test_media_library_returns_tone_with_raised_cosine_ramps():
    left, right = mix_sounds(Sound(1000, 0.1, 0.5)).T
    expected = 0.5 / np.sqrt(2) * np.sin(2 * np.pi * np.arange(4800) / 48)
    ramp = (1 - np.cos(np.pi * np.arange(240) / 240)) / 2
    assert left == pytest.approx(expected * np.r_[ramp, np.ones(4320), ramp[::-1]], abs=1e-6)
    assert right == pytest.approx(left)


@pytest.mark.parametrize(("x_cm", "expected_gains"), [(-20, (1, 0)), (20, (0, 1))])
def test_media_library_pans_sound_beside_head_to_one_ear(x_cm, expected_gains):
    samples = mix_sounds(Sound(1000, 0.1, 1, x_cm=x_cm, y_cm=-30, z_cm=30))
    assert samples.max(axis=0) == pytest.approx(expected_gains, abs=1e-6)


def test_media_library_returns_white_noise_after_delay():
    samples = mix_sounds(Sound(None, 1, 0.3, delay_s=0.5))[:, 0]
    assert len(samples) == 72_000 and not samples[:24_000].any()
    assert samples[24_000:].std() == pytest.approx(0.3 / np.sqrt(6), rel=0.02)
    assert abs(np.corrcoef(samples[24_000:-1], samples[24_001:])[0, 1]) < 0.02


def test_media_library_resamples_wave_file(tmp_path):
    write_wave(tmp_path / "a.wav", 44_100, 0.5 * np.sin(2 * np.pi * 440 * np.arange(4410) / 44_100))
    samples = mix_sounds(Sound(level=1, file=tmp_path / "a.wav"))
    assert samples == pytest.approx(mix_sounds(Sound(440, 0.1, 0.5)), abs=2e-3)


def test_media_library_rejects_mix_that_clips():
    with pytest.raises(InputError, match=r"reaches 1\.41 of full scale"):
        mix_sounds(Sound(1000, 0.1, 1), Sound(1000, 0.2, 1))


@pytest.mark.parametrize("kept_bytes", [None, 0, 6, 20, 30, 60, 400])
@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.wav"])
def test_media_library_rejects_missing_or_truncated_file(tmp_path, name, kept_bytes):
    file, noise = tmp_path / name, np.random.default_rng(0).random((40, 40))
    if name == "a.wav":
        write_wave(file, RATE_HZ, noise)
    else:
        PIL.Image.fromarray((255 * noise).astype(np.uint8)).save(file)
    stimuli = [render_stimulus(Sound(file=file) if name == "a.wav" else Image(file, 0, 0, 1, 1))]
    MediaLibrary(stimuli)
    if kept_bytes is None:
        file.unlink()
    else:
        file.write_bytes(file.read_bytes()[:kept_bytes])
    with pytest.raises(InputError, match=f"{name} cannot be read as a"):
        MediaLibrary(stimuli)


def test_get_image_scales_16_bit_gray_levels(tmp_path):
    image = Image(tmp_path / "a.png", 0, 0, 1, 1)
    PIL.Image.fromarray(np.full((2, 2), 0x4000, np.uint16)).save(image.file)
    assert MediaLibrary([render_stimulus(image)]).get_image(image).getpixel((0, 0)) == (64, 64, 64, 255)


def test_rig_shares_sound_lines_only_with_masking_noise():
    Rig(version=1, sound={}, noise={})
    with pytest.raises(ValueError, match=r"sound\.right and touch\.hand are both on line 2"):
        Rig(version=1, sound={}, touch={"hand": {"audio": "default", "line": 2}})


@pytest.fixture
def play_pulses(realtime_lab, monkeypatch):
    """A function that plays (channel, sound, onset, duration) tuples for 0.3 s on a mock sound card."""
    sound_module = pytest.importorskip("yokelab.human.devices.sound", reason="needs the `human` extra")
    callbacks, open_driver = [], DeviceManager._open_driver
    realtime_lab.install_mocks()
    monkeypatch.setattr(DeviceManager, "_open_driver", open_driver)

    def open_stream(*_, callback):
        callbacks.append(callback)
        return SimpleNamespace(start=list, latency=0.02)

    monkeypatch.setattr(sound_module, "_find_card", lambda *_: (0, sound_module._HostApi()))
    monkeypatch.setattr(sound_module, "import_sounddevice", lambda: SimpleNamespace(OutputStream=open_stream))

    def play(*specifications, noise=None):
        devices = DeviceManager(Rig(version=1, sound=SPEAKERS, noise=noise), ExitStack())
        devices.set_masking(True)
        start_time, pulses = clock.now() + 0.02, []
        for channel, sound, onset_s, duration_s in specifications:
            pulse = Pulse(SPEAKERS.outputs["left"], start_time + onset_s, duration_s, sound_channel=channel)
            pulse.samples = sound and mix_sounds(sound)
            pulses.append(pulse)
            devices.send_pulse(pulse)
        blocks = np.ones((60, BLOCK_SIZE, 2), np.float32)
        for block in blocks:
            times = SimpleNamespace(currentTime=clock.now(), outputBufferDacTime=clock.now() + 0.02)
            callbacks[-1](block, BLOCK_SIZE, times, None)
            clock.sleep(BLOCK_SIZE / RATE_HZ)
        return blocks.reshape(-1, 2), [pulse.time - start_time for pulse in pulses]

    return play


def test_audio_output_starts_sound_at_exact_sample_before_latency(play_pulses):
    tone = Sound(1000, 0.1, 0.5, x_cm=15)
    samples, times = play_pulses(("a", tone, 0.0625, 600))
    expected = np.zeros_like(samples)
    expected[2520 : 2520 + 4800] = mix_sounds(tone)
    assert np.array_equal(samples, expected)
    assert times == pytest.approx([0.0625], abs=1e-6)


def test_audio_output_mixes_channels_and_masking_noise(play_pulses):
    first, second, noise = (
        ("a", Sound(500, 0.2), 0.02, 600),
        ("b", Sound(800, 0.1), 0.05, 600),
        MaskingNoise(),
    )
    expected = play_pulses(first)[0] + play_pulses(second)[0] + play_pulses(noise=noise)[0]
    assert play_pulses(first, second, noise=noise)[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("ends_by_next_cue", [False, True])
def test_audio_output_fades_out_interrupted_sound(play_pulses, ends_by_next_cue):
    tone = Sound(100, 0.25, 1)
    if ends_by_next_cue:
        samples, _ = play_pulses(("a", tone, 0.01, 600), ("a", None, 0.1075, 0))
    else:
        samples, _ = play_pulses(("a", tone, 0.01, 0.1025))
    assert np.flatnonzero(samples[:, 0])[-1] == 4919  # At a peak of the tone.
    assert np.abs(np.diff(samples[:, 0])).max() < 1.1 * 2 * np.pi * 100 / RATE_HZ / np.sqrt(2)
