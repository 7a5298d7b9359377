"""Sentences on a protocol's `web` section, for the report and the preregistration."""

from collections.abc import Iterator, Mapping
from typing import Any

from ...paradigms.declaration import Declaration
from ...support.text_formatting import format_list

DISPLAY_PHRASES = {
    "screen": "on a computer’s screen",
    "touch_screen": "on a touch screen",
    "headset": "in a VR headset",
}
_RESPONSE_PHRASES = {
    "screen": "by key",
    "touch_screen": "with buttons on the touch screen",
    "headset": "with the free hand, a controller or a key",
}
_MOVEMENT_PHRASES = {"screen": "with a mouse of unknown gain", "touch_screen": "with a finger on the screen"}
_TOUCH_PHRASES = {
    "audio": "by vibrators that the audio output drove at {frequency_hz:g} Hz",
    "phone": "by the phone’s vibration",
    "controller": "by a controller’s vibration",
}


def iter_display_sentences(web: Mapping[str, Any], is_demo: bool = False) -> Iterator[str]:
    """Yield the calibration, the latency and the treatment of interruptions, which all tasks share.

    Args:
        web: The protocol's `web` section, which is empty if it has only defaults.
        is_demo: Whether the sessions used no devices.
    """
    if "headset" in web.get("displays", ()):
        yield "The virtual table was aligned with the real one by tracking the hands that lay on it."
    elif is_demo:
        yield "The screen’s calibration could be skipped, and the stimuli were scaled down if necessary."
    else:
        yield "Participants calibrated the screen by matching a rectangle to a bank card twice."
    yield _describe_latency("display", web.get("screen_latency_s"))
    yield (
        "A trial started again if the page was reloaded or lost the focus, except for a brief absence while "
        "a question was open."
    )


def get_screen_scale(web: Mapping[str, Any], task: str) -> float | None:
    """Return the flat screen's centimetres for each centimetre of the task `task`, or None in a headset."""
    if "headset" in web.get("displays", ()):
        return None
    return scale.get(task, 1) if isinstance(scale := web.get("scale", 1), Mapping) else scale


def iter_screen_caveats(web: Mapping[str, Any], declaration: Declaration, task: str) -> Iterator[str]:
    """Yield the sentences that qualify the procedure of the task `task` on a flat screen."""
    if (scale := get_screen_scale(web, task)) is None:
        return
    if scale != 1:
        yield f"Sizes and distances on the screen were {scale:g} times their nominal values."
    if _is_moving(declaration):
        methods = format_list(map(_MOVEMENT_PHRASES.get, web.get("displays", ["screen"])), conjunction="or")
        yield f"Movements were made {methods}, and were measured only on the screen."
    if _is_moving(declaration) or declaration.has_camera_images:
        yield "The position of the real hand, and whether it was hidden, were not verified."


def _is_moving(declaration: Declaration) -> bool:
    return any(traits.follows_movement for traits in declaration.get_channel_traits().values())


def iter_device_sentences(
    web: Mapping[str, Any], declaration: Declaration, is_demo: bool = False
) -> Iterator[str]:
    """Yield how a task presented its stimuli and recorded the responses.

    `iter_display_sentences` describes the other arguments.
    """
    displays = web.get("displays", ["screen"])
    if is_demo and (declaration.touch_sites or declaration.has_sounds):
        yield "Any touch or sound was only shown as a label."
    if declaration.touch_sites and (device := web.get("touch")) and not is_demo:
        phrase = _TOUCH_PHRASES[device].format_map(web)
        yield f"Touches were delivered {phrase}, after a test in which participants counted them."
        yield _describe_latency("vibration", web["touch_latency_s"])
    if declaration.has_sounds and not is_demo:
        yield "Sounds were played in stereo, after a test in which participants counted tones in each ear."
    if "headset" in displays and _is_moving(declaration):
        yield "The headset tracked the hand."
    if any(declaration.actions.values()):
        if web.get("responses") == "voice" and not is_demo:
            yield "Responses were spoken, and timed by a voice key whose latency was not measured."
        else:
            methods = format_list(map(_RESPONSE_PHRASES.get, displays), conjunction="or")
            yield f"Responses were given {methods}, and the latency of this input was not measured."


def _describe_latency(device: str, latency_s: float | None) -> str:
    assumption = f" in the sessions, and was taken to be {1000 * latency_s:g} ms" if latency_s else ""
    return f"The physical latency of the {device} was not measured{assumption}."
