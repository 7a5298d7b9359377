"""Key names in other layouts. The characters are those that Psychtoolbox reports on X11."""

import subprocess
import sys
from shutil import which

import pytest

from yokelab.human.desktop.key_layout import get_layout_key_name


@pytest.mark.parametrize(
    ("position_name", "character", "expected"),
    [
        ("z", "y", "y"),
        ("z", "Y", "y"),
        ("z", "\x19", "y"),
        ("slash", "-", "minus"),
        ("semicolon", "ö", "semicolon"),
        ("semicolon", "m", "m"),
        ("m", ",", "comma"),
        ("4", "'", "4"),
        ("y", "н", "y"),
        ("num_decimal", ",", "num_decimal"),
        ("return", "\r", "return"),
        ("q", "\0", "q"),
    ],
)
def test_get_layout_key_name_follows_label(position_name, character, expected):
    assert get_layout_key_name(position_name, ord(character)) == expected


READ_KEYS_PROGRAM = """
import subprocess, time
from yokelab.human.desktop.window import _Keyboards

keyboards = _Keyboards()
try:
    for layout, key_codes in (("de", ["52", "29", "87"]), ("fr", ["24", "47", "13"])):
        subprocess.run(["setxkbmap", layout], check=True)
        subprocess.run(["xdotool", "key", *key_codes], check=True)
        events = []
        while len(events) < 2 * len(key_codes):
            time.sleep(0.01)
            events += keyboards.poll_events()
        print(*(event.name for event in events))
finally:
    subprocess.run(["setxkbmap", "us"], check=True)
    keyboards.close()
"""


@pytest.mark.integration
@pytest.mark.skipif(not which("setxkbmap"), reason="needs setxkbmap")
def test_keyboards_name_presses_and_releases_by_x11_layout(x_environment):
    command = [sys.executable, "-P", "-c", READ_KEYS_PROGRAM]
    output = subprocess.check_output(command, env=x_environment, text=True, timeout=60)
    assert "y y z z num_1 num_1\na a m m 4 4\n" in output
