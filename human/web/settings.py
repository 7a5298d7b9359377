"""The `web` section of a protocol, which selects the displays and devices of a session in a browser."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ...paradigms.contract import Body
from ...paradigms.declaration import Declaration
from ...support.errors import InputError
from ...support.settings import Settings, Side
from ...support.text_formatting import format_list
from ..rig import (
    SIDES,
    Latency,
    Microphone,
    Output,
    Rig,
    Screen,
    Sensor,
    Speakers,
    list_response_options,
    make_demo_rig,
)

DisplayKind = Literal["screen", "touch_screen", "headset"]
TouchDevice = Literal["audio", "phone", "controller"]
KeyName = Annotated[
    str, Field(pattern=r"^([a-oq-z0-9]|space|return|left|right|up|down)$", coerce_numbers_to_str=True)
]
"""The keys that every keyboard has, and that neither a browser nor a rig reserves."""
_Scale = Annotated[float, Field(ge=0.05, le=10)]
HAND_TRACKER = ("lsl", "headset")
"""The device from which a headset's rig reads the joints of the tracked hand."""
_SMALLEST_SCREEN_CM = 5.0
MAX_TOUCH_SITES = {"audio": 30, "phone": 1, "controller": 2}


class WebSettings(Settings):
    """The `web` section of a protocol."""

    displays: tuple[DisplayKind, ...] = Field(
        default=("screen",), description="The kinds of display that participants may use."
    )
    touch: TouchDevice | None = Field(default=None, description="The device that delivers the touches.")
    responses: Literal["keys", "voice"] = "keys"
    keys: Mapping[str, KeyName] = Field(default={}, description="By option of an action.")
    scale: _Scale | Mapping[str, _Scale] = Field(
        default=1.0, description="Screen cm for each cm of the paradigm, for all tasks or by task."
    )
    hand_cm: tuple[float, float] | None = Field(
        default=None, description="The resting hand, to the right of and above the screen's middle."
    )
    skin: str = Field(default=Screen.model_fields["skin"].default, pattern=r"^#[0-9a-fA-F]{6}$")
    frequency_hz: float = Field(default=200.0, ge=10, le=8000, description="Of an audio vibrator.")
    level: float = Field(default=0.5, gt=0, le=1, description="Of an audio vibrator or a controller.")
    screen_latency_s: Latency = 0.0
    touch_latency_s: Latency = 0.0

    @property
    def is_headset(self) -> bool:
        """Whether the session runs in a headset."""
        return "headset" in self.displays

    def get_scale(self, task: str) -> float:
        """Return the scale of the task `task`."""
        return self.scale.get(task, 1.0) if isinstance(self.scale, Mapping) else self.scale

    @model_validator(mode="after")
    def _check_devices(self) -> Self:
        if not self.displays:
            raise ValueError("displays needs at least one kind of display")
        if self.is_headset and len(set(self.displays)) > 1:
            raise ValueError("displays cannot combine headset with a flat display")
        if self.touch == "controller" and not self.is_headset:
            raise ValueError("touch: controller needs displays: [headset]")
        if self.touch == "phone" and set(self.displays) != {"touch_screen"}:
            raise ValueError("touch: phone needs displays: [touch_screen]")
        if self.is_headset and (self.scale != 1 or self.hand_cm):
            raise ValueError("a headset shows everything at life size, so leave out scale and hand_cm")
        return self


class TouchSite(Settings):
    """A touch site, as the participant reads it, with the output line of its stimulator."""

    label: str
    line: int


class Requirements(Settings):
    """What a participant's device must offer. The page checks it before consent."""

    displays: tuple[DisplayKind, ...]
    min_size_cm: tuple[float, float] | None
    touch: TouchDevice | None
    touch_sites: tuple[TouchSite, ...]
    sound_lines: tuple[int, ...]
    audio_line_count: int
    microphone: bool
    hand: Side
    frequency_hz: float
    level: float

    def __str__(self) -> str:
        needs = [f"a {' or '.join(display.replace('_', ' ') for display in self.displays)}"]
        if self.min_size_cm and max(self.min_size_cm) > _SMALLEST_SCREEN_CM:
            needs[0] += " of at least {:g} by {:g} cm".format(*self.min_size_cm)
        if self.sound_lines:
            needs.append("stereo sound")
        for site in self.touch_sites:
            devices = {"audio": f"a vibrator on audio line {site.line}", "phone": "the phone's vibration"}
            device = devices.get(str(self.touch)) or f"the {SIDES[site.line - 1]} controller"
            needs.append(f"{device} ({site.label})")
        return format_list([*needs, *["a microphone"] * self.microphone])


def make_web_rig(
    settings: WebSettings, declaration: Declaration, body: Body, lines: Mapping[str, int], demo: bool
) -> Rig:
    """Return the rig of one task in a browser, with the screen's default position and scale.

    Args:
        settings: The protocol's `web` section.
        declaration: The task's declaration.
        body: The body that the task uses.
        lines: The output line of each touch site, which all tasks of the session share.
        demo: Whether to use no devices, apart from a headset's hand tracking.
    """
    options = list_response_options(declaration)
    default_keys = dict.fromkeys(options, "space") if len(options) == 1 else make_demo_rig(declaration).keys
    tracked_joints = body.joints if settings.is_headset and not body.held else ()
    keys = {option: settings.keys.get(option, default_keys[option]) for option in options}
    if len(set(keys.values())) < len(keys):
        raise InputError(f"web.keys gives two response options the same key: {keys}.")
    rig = Rig(
        version=1,
        screen=Screen(latency_s=settings.screen_latency_s, skin=settings.skin),
        keys=keys,
        signals={
            joint.name: Sensor(lsl=HAND_TRACKER[1], field=field)
            for field, joint in enumerate(tracked_joints, 1)
        },
    )
    if demo:
        return rig
    touch = {
        site: Output(
            audio="default" if settings.touch == "audio" else settings.touch,
            line=lines[site],
            latency_s=settings.touch_latency_s,
            frequency_hz=settings.frequency_hz,
            level=settings.level,
        )
        for site in declaration.touch_sites
        if settings.touch
    }
    return rig.model_copy(
        update={
            "touch": touch,
            "sound": Speakers() if declaration.has_sounds else None,
            "microphone": Microphone() if settings.responses == "voice" and options else None,
        }
    )


def assign_touch_lines(
    settings: WebSettings, sites: tuple[str, ...], has_sounds: bool, hand: Side
) -> dict[str, int]:
    """Return the line of each of the touch `sites`. Audio vibrators follow the lines of any sounds."""
    if settings.touch == "controller" and len(sites) == 1:
        return {sites[0]: SIDES.index(hand) + 1}
    first_line = 3 if settings.touch == "audio" and has_sounds else 1
    return {site: line for line, site in enumerate(sites, first_line)}
