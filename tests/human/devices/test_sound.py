"""Audio on Windows, with the timestamps of each PortAudio host API, and the round-trip measurement."""

from types import SimpleNamespace

import numpy as np
import pytest

from yokelab.human import clock
from yokelab.human.devices.manager import DeviceManager
from yokelab.human.errors import DeviceError
from yokelab.human.rig import Microphone
from yokelab.human.voice_key import HOP_SAMPLES, SAMPLE_RATE_HZ, VoiceKey
from yokelab.paradigms import InputError
from yokelab.protocols.battery import Battery
from yokelab.runner import calibrate_rig, load_protocol
from yokelab.runner.collecting.rigs import load_rigs

sound = pytest.importorskip("yokelab.human.devices.sound", reason="needs the `human` extra")
CARDS = ("Speakers (Realtek Audio)", "Speakers (USB Audio Device)", "Microphone (USB Audio Device)")


class MockWindowsSoundDevice:
    """A mock of `sounddevice`. Each card is listed once for each host API, and MME is the default."""

    PortAudioError = OSError
    WasapiSettings = SimpleNamespace

    def __init__(self, hosts=("MME", "Windows DirectSound", "Windows WASAPI")):
        self.hosts, self.opened = hosts, []

    def query_devices(self):
        return [
            {
                "name": name,
                "max_input_channels": 2 * ("Mic" in name),
                "max_output_channels": 2 * ("Spe" in name),
            }
            for _ in self.hosts
            for name in CARDS
        ]

    def query_hostapis(self):
        return [
            {
                "name": name,
                "devices": [first_index, first_index + 1, first_index + 2],
                "default_output_device": first_index,
                "default_input_device": first_index + 2,
            }
            for first_index, name in zip(range(0, 9, 3), self.hosts, strict=False)
        ]

    def InputStream(self, rate, size, device, channels, dtype, latency, extra_settings=None, *, callback):
        host = self.hosts[(device or 0) // 3]
        if host == "Windows WASAPI" and not (extra_settings and extra_settings.auto_convert):
            raise OSError("Invalid number of channels")
        self.opened.append((host, CARDS[(device or 0) % 3]))
        self.callback = callback
        return SimpleNamespace(start=list, abort=list, close=list, active=True, latency=latency)

    OutputStream = InputStream


@pytest.fixture
def mock_sounddevice(lab, monkeypatch):
    library = MockWindowsSoundDevice()
    monkeypatch.setattr(sound, "import_sounddevice", lambda: library)
    return library


@pytest.mark.parametrize("timestamp_style", ["MME", "WASAPI"])
@pytest.mark.parametrize("blocks_per_burst", [2, 8])
def test_audio_input_times_speech_within_10_ms_despite_bad_timestamps(
    mock_sounddevice, speech, timestamp_style, blocks_per_burst
):
    """The card delivers several blocks at once, up to 8 ms late. MME's times are 0, 0.005, 0, 0.005."""
    audio_input = sound.AudioInput(Microphone(threshold=0.01), 0.02)
    input_blocks = np.r_[np.zeros(2 * SAMPLE_RATE_HZ, np.float32), speech].reshape(-1, HOP_SAMPLES, 1)
    start_time, rng = clock.now(), np.random.default_rng(0)
    for index, block in enumerate(input_blocks):
        burst_offset_s = index % blocks_per_burst * HOP_SAMPLES / SAMPLE_RATE_HZ
        if not burst_offset_s:
            clock.sleep_until(
                start_time + (index + blocks_per_burst) * HOP_SAMPLES / SAMPLE_RATE_HZ + rng.uniform(0, 0.008)
            )
        now = 0 if timestamp_style == "MME" else clock.now()
        adc = (
            burst_offset_s
            if timestamp_style == "MME"
            else now + blocks_per_burst * HOP_SAMPLES / SAMPLE_RATE_HZ + burst_offset_s
        )
        mock_sounddevice.callback(
            block, HOP_SAMPLES, SimpleNamespace(currentTime=now, inputBufferAdcTime=adc), None
        )
    assert list(audio_input.onsets) == pytest.approx([start_time + 2], abs=0.01)


def deliver_periods(library, lost_s=(), late_s=(), drift=0.0):
    """Call back for 300 periods of 10 ms, up to 4 ms late, and return the end time of the last one.

    From period 150 on, `lost_s` are the samples lost before each period, and `late_s` are its further delays.
    The first 20 ms come at once, as when an output buffer is filled.
    """
    losses_s, delays_s = np.zeros((2, 300))
    losses_s[150:][: len(lost_s)], delays_s[150:][: len(late_s)] = lost_s, late_s
    end_times = clock.now() + np.cumsum(losses_s + 0.01 * (1 + drift))
    end_times[:2] = clock.now()
    for callback_time in end_times + delays_s + np.random.default_rng(0).uniform(0, 0.004, 300):
        clock.sleep_until(callback_time)
        for _ in range(2):
            times = SimpleNamespace(currentTime=clock.now(), outputBufferDacTime=clock.now() + 0.04)
            library.callback(np.zeros((HOP_SAMPLES, 2), np.float32), HOP_SAMPLES, times, None)
    return end_times[-1]


@pytest.mark.parametrize("direction", ["input", "output"])
@pytest.mark.parametrize(
    ("faults", "expected_counts"),
    [
        ({}, [0]),
        ({"drift": 0.003}, [0]),
        ({"late_s": [0.035, 0, 0, 0, 0] * 20}, [0]),
        ({"lost_s": [0.01]}, [1]),
        ({"lost_s": [0.03]}, [1]),
        ({"lost_s": [0.2]}, [1]),
        ({"lost_s": [0.002] * 100}, range(5, 10)),
    ],
)
def test_audio_stream_counts_losses_unreported_by_wasapi(
    mock_sounddevice, direction, faults, expected_counts
):
    """Both buffers hold 40 ms. A loss counts even if no single callback is that late."""
    is_input = direction == "input"
    stream = (
        sound.AudioInput(Microphone(), 0.02) if is_input else sound.AudioOutput("default", [1], None, 0.04)
    )
    deliver_periods(mock_sounddevice, **faults)
    assert stream.dropouts in expected_counts


def test_audio_input_restores_its_times_soon_after_loss(mock_sounddevice):
    audio_input = sound.AudioInput(Microphone(), 0.02)
    end_time = deliver_periods(mock_sounddevice, lost_s=[0] * 120 + [0.03])
    assert len(audio_input.get_samples_since(end_time - 0.1)) / SAMPLE_RATE_HZ == pytest.approx(
        0.1, abs=0.005
    )


def collect_with_audio_clock(lab, library, monkeypatch, read_times, skip_pages=True):
    """Run a session whose audio callback gets the current time and the DAC time from `read_times`."""

    def sleep_with_callbacks(duration_s):
        end_time = clock.now() + duration_s
        while next_block_time[0] <= end_time:
            advance_clock(next_block_time[0] - clock.now())
            next_block_time[0] += HOP_SAMPLES / SAMPLE_RATE_HZ
            current_time, dac_time = read_times(clock.now())
            times = SimpleNamespace(currentTime=current_time, outputBufferDacTime=dac_time)
            library.callback(np.zeros((HOP_SAMPLES, 2), np.float32), HOP_SAMPLES, times, None)
        advance_clock(end_time - clock.now())

    advance_clock, next_block_time = clock.sleep, [clock.now()]
    monkeypatch.setattr(clock, "sleep", sleep_with_callbacks)
    monkeypatch.setattr(DeviceManager, "_open_driver", lambda *_: sound.AudioOutput("usb", [1], None, 0.02))
    lab.collect(overrides={"cce.foreperiod_s": [0.1, 0.1], "cce.timeout_s": 0.2}, skip_pages=skip_pages)


@pytest.mark.parametrize(
    ("read_times", "cause"),
    [
        (lambda time: (0, 0.02), "reads 0"),
        (lambda time: (time, 0), "reads 0"),
        (lambda time: (7, 7.02), "stands still"),
        (lambda time: (time, time - 0.5), r"is 0\.500 s behind"),
    ],
)
def test_collect_rejects_faulty_audio_clock_before_consent(
    lab, mock_sounddevice, monkeypatch, read_times, cause
):
    with pytest.raises(DeviceError, match=f"The clock of the sound output 'usb' {cause}"):
        collect_with_audio_clock(lab, mock_sounddevice, monkeypatch, read_times, skip_pages=False)
    assert not lab.session_log_path.exists()


def test_collect_keeps_finished_trial_when_audio_clock_fails(lab, mock_sounddevice, monkeypatch, capsys):
    def read_times(time):
        printed.append(printed.pop() + capsys.readouterr().out)
        return (0, 0.02) if "Trial 2 " in printed[0] else (time, time + 0.02)

    printed = [""]
    with pytest.raises(DeviceError, match=r"reads 0.*\n1 trial is saved"):
        collect_with_audio_clock(lab, mock_sounddevice, monkeypatch, read_times)


def test_audio_input_detects_frozen_clock(mock_sounddevice):
    mock_sounddevice.hosts = ("ALSA",)
    audio_input = sound.AudioInput(Microphone(), 0.02)
    for _ in range(120):
        clock.sleep(0.005)
        times = SimpleNamespace(currentTime=7, inputBufferAdcTime=6.99)
        mock_sounddevice.callback(np.zeros((HOP_SAMPLES, 1), np.float32), HOP_SAMPLES, times, None)
    with pytest.raises(DeviceError, match="sound input 'default' stands still"):
        audio_input.check()


def test_find_card_matches_name_on_host_api_with_output_timestamps(mock_sounddevice):
    sound.AudioOutput("usb", [1], None, 0.02)
    sound.AudioOutput("default", [1], None, 0.02)
    sound.AudioInput(Microphone(audio="USB"), 0.02)
    assert mock_sounddevice.opened == [("Windows WASAPI", CARDS[index]) for index in (1, 0, 2)]
    with pytest.raises(
        DeviceError, match=r"several cards .* Found: Speakers \(Realtek Audio\); Speakers \(USB"
    ):
        sound.AudioOutput("Speakers", [1], None, 0.02)
    mock_sounddevice.hosts = mock_sounddevice.hosts[:2]
    with pytest.raises(DeviceError, match="no such card"):
        sound.AudioOutput("default", [1], None, 0.02)


@pytest.fixture
def loopback_input(lab, monkeypatch):
    """An input that records each pulse `delay_s()` late, and an experimenter who confirms every test."""
    loopback_input = SimpleNamespace(delay_s=lambda: 0.031, level=0.3, check=list, close=list)
    loopback_input.onsets, loopback_input.voice_key, loopback_input.dropouts = [], VoiceKey(1), 0
    rng = np.random.default_rng(0)

    def get_samples_since(time):
        elapsed_s = (
            time
            + np.arange(SAMPLE_RATE_HZ // 2) / SAMPLE_RATE_HZ
            - lab.output_driver.sent[-1].time
            - loopback_input.delay_s()
        )
        return loopback_input.level * np.sin(2 * np.pi * 200 * elapsed_s) * (elapsed_s > 0) + rng.normal(
            0, 0.002, len(elapsed_s)
        )

    def answer_prompts(display):
        keys = (
            ["return"]
            if "ruler" in display.text
            else ["left", "left", "space"]
            if "come on" in display.text
            else []
        )
        keys += [key for key in ("left", "right", "tab") if f"calls it '{key}'" in display.text]
        if not display.events:
            for index, key in enumerate(keys):
                display.press_key(key, clock.now() + 0.4 + 0.02 * index)

    loopback_input.get_samples_since, loopback_input.rng, lab.on_frame, lab.respond_to_touch = (
        get_samples_since,
        rng,
        answer_prompts,
        lambda *_: None,
    )
    monkeypatch.setattr(sound, "AudioInput", lambda *_: loopback_input)
    return loopback_input


def test_calibrate_rig_stores_applies_and_rechecks_round_trip(lab, loopback_input):
    touch = {
        site: {"audio": "a", "line": line, "latency_s": 0.01}
        for line, site in enumerate(("thumb", "index"), 1)
    }
    path, protocol = lab.write_rig(touch=touch, round_trip={"audio": "default"}), load_protocol("acce")
    with pytest.raises(InputError, match=r"round_trip\.latency_s: not measured yet"):
        load_rigs(path, Battery.from_protocol(protocol))
    loopback_input.delay_s = lambda: loopback_input.rng.normal(0.031, 0.001)
    assert "12 of 12 pulses detected" in str(calibrate_rig(path))
    path.write_text(path.read_text() + "microphone: {threshold: 0.1}\n")
    rig = load_rigs(path, Battery.from_protocol(protocol))[0]
    assert rig.round_trip.latency_s == pytest.approx(0.031, abs=0.001)
    assert rig.round_trip.jitter_s == pytest.approx(0.001, abs=0.0005)
    assert rig.voice_key.latency_s == pytest.approx(0.021, abs=0.001)
    loopback_input.delay_s = lambda: 0.04
    with pytest.raises(InputError, match=r"differs from the 3\d\.\d ms"):
        calibrate_rig(path, attended=False)


@pytest.mark.parametrize("fault", ["detected only", "jitter of", "far from"])
def test_calibrate_rig_rejects_bad_round_trip(lab, loopback_input, fault):
    loopback_input.level = 0 if fault == "detected only" else 0.3
    loopback_input.delay_s = lambda: 0.2 if fault == "far from" else loopback_input.rng.uniform(0.01, 0.04)
    with pytest.raises(InputError, match=fault):
        calibrate_rig(lab.write_rig(round_trip={}), attended=False)
