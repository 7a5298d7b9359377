"""Tests that need Windows. `.ci/windows` runs them under Wine, with a loopback sound card."""

import ctypes
import queue
import sys
import threading
from contextlib import closing

import numpy as np
import pytest

from yokelab.human import clock
from yokelab.human.desktop import hardware
from yokelab.human.devices.manager import DeviceManager
from yokelab.human.rig import Microphone
from yokelab.support.files import write_atomically

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
KEYS = {"space": (0x20, 0x39), "f": (0x46, 0x21), "j": (0x4A, 0x24)}
KEY_UP = 2


def press_key(name):
    """Inject a keystroke at the driver level, and return the time of the press."""
    press_time = clock.now()
    ctypes.windll.user32.keybd_event(*KEYS[name], 0, 0)
    clock.sleep(0.03)
    ctypes.windll.user32.keybd_event(*KEYS[name], KEY_UP, 0)
    return press_time


def test_write_atomically_waits_for_locked_file(tmp_path, capsys):
    path = tmp_path / "participants.tsv"
    path.write_bytes(b"old")
    threading.Timer(3, path.open().close).start()
    write_atomically(path, b"new")
    assert path.read_bytes() == b"new"
    assert "open in another program" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore")  # PsychoPy emits warnings on import.
def test_collect_runs_with_real_window_keys_and_sound_card(realtime_lab, monkeypatch):
    from yokelab.human.devices.sound import AudioInput

    monkeypatch.undo()
    pulses, expected_times, peak_levels, stop_event = queue.Queue(), [], [], threading.Event()
    send = DeviceManager.send_pulse

    def send_and_record(devices, pulse):
        send(devices, pulse)
        if pulse.duration_s:
            pulses.put(pulse)

    def simulate_participant():
        while not stop_event.is_set():
            try:
                pulse = pulses.get(timeout=0.3)
            except queue.Empty:
                press_key("space")
                continue
            clock.sleep_until(pulse.due_time + 0.3)
            expected_times.append(press_key("fj"[pulse.output.line - 1]) - pulse.time)
            peak_levels.append(np.abs(audio_input.get_samples_since(pulse.time - 0.1)).max())

    monkeypatch.setattr(hardware.DeviceManager, "send_pulse", send_and_record)
    touch = {site: {"audio": "default", "line": line} for line, site in enumerate(("thumb", "index"), 1)}
    rig = realtime_lab.write_rig(touch=touch, keys={"thumb": "f", "index": "j"}, sound_buffer_s=0.1)
    thread = threading.Thread(target=simulate_participant)
    with closing(AudioInput(Microphone(), 0.1)) as audio_input:
        thread.start()
        try:
            trials = realtime_lab.collect(rig=rig, overrides={"cce.foreperiod_s": [0.2, 0.2]}).trials
        finally:
            stop_event.set()
            thread.join()

    assert trials["status"].tolist() == ["ok"] * 8 and trials["correct"].all()
    assert min(peak_levels) > 0.05
    errors = np.abs(trials["response_time"] - expected_times)
    print(f"Keys: median error {1000 * errors.median():.2f} ms, largest {1000 * errors.max():.2f} ms")
    assert errors.median() < 0.01
