"""The rig file schema, which maps a paradigm's stimuli, actions and signals to devices."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, field_serializer, model_validator

from ..paradigms.contract import Body
from ..paradigms.declaration import Declaration
from ..support.errors import format_suggestion
from ..support.settings import Settings, Side

SAMPLE_RATE_HZ = 48_000
"""The sample rate of all audio streams."""
STOP_KEY = "escape"
PAUSE_KEY = "p"
CONTINUE_KEY = "return"
"""The key that ends an experimenter's wait, in a chord with the rig's `experimenter_key`."""
NO_WORD_KEY = "backspace"
CONFIRM_KEYS = ("space", "return", "num_enter")
ARROW_DIRECTIONS = {"left": -1, "right": 1}
NUMBER_CHARACTERS = {
    **{f"{prefix}{digit}": digit for prefix in ("", "num_") for digit in "0123456789"},
    **dict.fromkeys(("period", "comma", "num_decimal"), "."),
}
"""The character that each key adds to a typed number."""
_FORM_KEYS = (*CONFIRM_KEYS, *ARROW_DIRECTIONS, *NUMBER_CHARACTERS, "backspace", "lshift", "rshift")
"""The keys with which a participant answers on-screen forms. An AZERTY typist holds Shift for digits."""
SIDES = ("left", "right")
Latency = Annotated[float, Field(ge=0, le=0.5)]
AudioLine = Annotated[int, Field(ge=1, le=32)]
BaudRate = Annotated[int, Field(ge=300, le=12_000_000)]
StreamName = Annotated[str, Field(pattern=r"^[^'\"]{1,200}$", description="The name of an LSL stream.")]


class _DeviceConnection(Settings):
    """Base class of the settings that name one device, under exactly one of the keys in `kinds`."""

    kinds: ClassVar[tuple[str, ...]]

    @model_validator(mode="after")
    def _check_single_device(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in self.kinds) != 1:
            raise ValueError(f"exactly one of {', '.join(self.kinds)} is needed")
        return self

    @property
    def device(self) -> tuple[str, str]:
        """The kind and the name of the device."""
        return next((kind, str(name)) for kind in self.kinds if (name := getattr(self, kind)) is not None)


class Output(_DeviceConnection):
    """A vibrator, a lamp, or a tone that tells the experimenter to act."""

    kinds = ("audio", "serial", "parallel")
    audio: str | None = Field(default=None, description="Part of a sound device's name, or `default`.")
    serial: str | None = None
    parallel: str | int | None = Field(default=None, description="A device file, or a Windows address.")
    line: AudioLine = Field(description="The audio channel, serial line or data bit, from 1.")
    latency_s: Latency = 0.0
    frequency_hz: float = Field(default=200.0, ge=10, le=8000)
    level: float = Field(default=0.5, gt=0, le=1)
    experimenter: bool = False

    @model_validator(mode="after")
    def _check_parallel_line(self) -> Self:
        if self.parallel is not None and self.line > 8:
            raise ValueError(f"a parallel port has lines 1 to 8, but line={self.line}")
        return self


class Sensor(_DeviceConnection):
    """A signal read from one field of a serial device or an LSL stream, or 1 while a key is held."""

    kinds = ("serial", "lsl", "key")
    serial: str | None = None
    lsl: StreamName | None = None
    # These two are not serialized, because the rig is shared with the data and they may name a person.
    host: str | None = Field(default=None, exclude=True, description="The computer that sends the stream.")
    source_id: str | int | None = Field(default=None, exclude=True, description="The stream's source ID.")
    key: str | int | None = None
    field: int = Field(default=1, ge=1, le=1024, description="Which number or channel, from 1.")
    zero: float = Field(default=0.0, description="The signal is (number − zero) × scale.")
    scale: float = 1.0
    latency_s: Latency = 0.0

    @model_validator(mode="after")
    def _check_stream_selectors(self) -> Self:
        if self.stream_selectors and self.lsl is None:
            raise ValueError("host and source_id select an LSL stream, so they need the key lsl")
        return self

    @property
    def stream_selectors(self) -> dict[str, str]:
        """Those of `host` and `source_id` that are set."""
        selectors = {"host": self.host, "source_id": self.source_id}
        return {name: str(value) for name, value in selectors.items() if value is not None}

    @property
    def device(self) -> tuple[str, str]:
        """The kind and the name of the device. The name of a stream includes its selectors."""
        kind, name = super().device
        return kind, ", ".join([name, *(f"{key}={value}" for key, value in self.stream_selectors.items())])

    def scale_reading(self, values: Sequence[float]) -> float:
        """Return the signal value for the raw `values` of one device reading."""
        return (values[self.field - 1 if self.key is None else 0] - self.zero) * self.scale


class Photograph(Settings):
    """A top-view photograph of a hand and forearm, on a transparent or black background."""

    file: Path = Field(description="A PNG or JPEG file, relative to the rig file.")
    side: Side = Field(description="Which hand it shows. It is mirrored for the other.")
    knuckle_px: tuple[float, float] = Field(description="The middle knuckle, from the top left corner.")
    fingertip_px: tuple[float, float] = Field(description="The tip of the middle finger.")
    finger_cm: float = Field(default=10.0, ge=3, le=20, description="The true distance between the two.")

    @model_validator(mode="after")
    def _check_finger_length(self) -> Self:
        if math.dist(self.knuckle_px, self.fingertip_px) < 10:
            raise ValueError("knuckle_px and fingertip_px are in pixels, and must be at least 10 apart")
        return self

    @field_serializer("file")
    def _serialize_file_name(self, file: Path) -> str:
        """Return only the file name, because the rig is shared with the data and a path may name a person."""
        return file.name


class Screen(Settings):
    """The screen that the participant sees."""

    number: int = Field(default=0, ge=0, le=16)
    width_cm: float | None = Field(default=None, ge=10, le=500)
    hand_cm: tuple[float, float] = Field(
        default=(0.0, 0.0), description="The resting hand, to the right of and above the screen's middle."
    )
    scale: float = Field(default=1.0, ge=0.05, le=10, description="Screen cm for each cm of the paradigm.")
    latency_s: Latency = 0.0
    photodiode: Literal["top_left", "top_right", "bottom_left", "bottom_right"] | None = None
    skin: str = Field(default="#d9a585", pattern=r"^#[0-9a-fA-F]{6}$")
    photograph: Photograph | None = None
    touch: bool = Field(default=False, description="Whether the person points with a finger, not a mouse.")


class Microphone(Settings):
    """The voice key, for spoken responses."""

    audio: str = "default"
    threshold: float | None = Field(default=None, gt=0, lt=1, description="RMS, of full scale.")
    latency_s: Latency = 0.0
    code_live: bool = Field(default=False, description="Code each word at once, and not only in practice.")


class MaskingNoise(Settings):
    """Pink noise that is played over headphones during the trials."""

    audio: str = "default"
    lines: tuple[AudioLine, ...] = Field(default=(1, 2), min_length=1)
    level: float = Field(default=0.05, gt=0, le=0.3, description="RMS, of full scale.")


class Speakers(Settings):
    """The headphones or the pair of loudspeakers that play a paradigm's sounds."""

    audio: str = Field(default="default", description="Part of a sound device's name, or `default`.")
    lines: tuple[AudioLine, AudioLine] = Field(default=(1, 2), description="The left and the right channel.")
    latency_s: Latency = 0.0

    @property
    def outputs(self) -> dict[str, Output]:
        """The left and the right line, each with the quiet tone by which `yokelab rig` tests it."""
        return {
            side: Output(audio=self.audio, line=line, latency_s=self.latency_s, frequency_hz=500, level=0.05)
            for side, line in zip(SIDES, self.lines, strict=True)
        }


class Markers(Settings):
    """The devices that send event markers to a recorder of EEG or other physiological signals."""

    serial: str | None = Field(default=None, description="A trigger box that takes each code as one byte.")
    parallel: str | int | None = Field(default=None, description="A device file, or a Windows address.")
    lsl: StreamName | None = None
    pulse_s: float = Field(default=0.005, ge=0.001, le=0.05, description="How long a code stays on a port.")

    @model_validator(mode="after")
    def _check_has_device(self) -> Self:
        if not self.devices:
            raise ValueError("one of serial, parallel, lsl is needed")
        return self

    @property
    def devices(self) -> list[tuple[str, str]]:
        """The kind and the name of each configured marker device."""
        names_by_kind = {"serial": self.serial, "parallel": self.parallel, "lsl": self.lsl}
        return [(kind, str(name)) for kind, name in names_by_kind.items() if name is not None]


class RoundTrip(Settings):
    """An audio input that records a vibrator, by cable or microphone.

    `yokelab rig` measures `latency_s` and `jitter_s`.
    """

    audio: str = "default"
    touch: str | None = Field(default=None, description="The recorded touch site; by default the first.")
    latency_s: float | None = Field(
        default=None, ge=-0.1, le=0.5, description="The round-trip latency that the drivers do not report."
    )
    jitter_s: float | None = Field(default=None, ge=0, le=0.5, description="The SD of latency_s.")


def _validate_touch_entry(entry: Any) -> str | Output:
    """Validate `entry` as only one of its two forms, so that an error does not list both."""
    return entry if isinstance(entry, str) else Output.model_validate(entry)


class TaskRig(Settings):
    """What differs for one task of a protocol with `tasks`."""

    keys: Mapping[str, str | int] = Field(default={}, description="Keys that another task may use too.")
    touch: Mapping[str, Annotated[str | Output, BeforeValidator(_validate_touch_entry)]] = Field(
        default={}, description="By touch site, its own output or the name of an entry of the rig's `touch`."
    )
    off_screen: Mapping[str, Output | None] = Field(default={}, description="In addition to the rig's.")
    prepare: tuple[str, ...] = Field(default=(), description="In addition to the rig's.")
    without: tuple[Literal["microphone", "off_screen", "prepare", "signals"], ...] = Field(
        default=(), description="The rig's sections that do not apply to the task."
    )


class Rig(Settings):
    """The content of a rig file."""

    version: Literal[1]
    screen: Screen = Screen()
    touch: Mapping[str, Output] = Field(default={}, description="By touch site.")
    off_screen: Mapping[str, Output | None] = Field(
        default={},
        description="By channel, or channel.left and channel.right. With null, it is just not drawn.",
    )
    prepare: tuple[str, ...] = Field(default=(), description="Factors that the experimenter sets up by hand.")
    keys: Mapping[str, str | int] = Field(default={}, description="By option of an action.")
    experimenter_key: str | int = Field(
        default="tab", description="The key that the experimenter holds to end a wait or to code a word."
    )
    key_latency_s: Latency = 0.0
    microphone: Microphone | None = None
    signals: Mapping[str, Sensor] = {}
    noise: MaskingNoise | None = None
    sound: Speakers | None = None
    markers: Markers | None = None
    round_trip: RoundTrip | None = None
    sound_buffer_s: float = Field(default=0.02, ge=0.005, le=0.5)
    baud: BaudRate = 115_200
    port_baud: Mapping[str, BaudRate] = Field(default={}, description="By serial port, in place of baud.")
    tasks: Mapping[str, TaskRig] = Field(default={}, description="By the name of a task.")

    @model_validator(mode="after")
    def _check_shared_sites(self) -> Self:
        for site in (site for task in self.tasks.values() for site in task.touch.values()):
            if isinstance(site, str) and site not in self.touch:
                raise ValueError(f"tasks: touch has no site '{site}'. {format_suggestion(site, self.touch)}")
        return self

    @model_validator(mode="after")
    def _check_conflicts(self) -> Self:
        line_owners: dict[tuple[tuple[str, str], int], str] = {}
        if self.noise:  # Sounds are mixed with the noise, so they may share its lines.
            shared_lines = self.sound.lines if self.sound and self.sound.audio == self.noise.audio else ()
            line_owners = {
                (("audio", self.noise.audio), line): "noise"
                for line in self.noise.lines
                if line not in shared_lines
            }
        for name, output in self.outputs.items():
            owner = "the experimenter's cues" if output.experimenter else name
            if (other_owner := line_owners.setdefault((output.device, output.line), owner)) != owner:
                raise ValueError(
                    f"{name} and {other_owner} are both on line {output.line} of {output.device[1]}. Give "
                    "one of them another line or another device"
                )
        key_owners = {STOP_KEY: "stopping", PAUSE_KEY: "pausing", NO_WORD_KEY: "coding no word"}
        for name, key in self.named_keys.items():
            if (other_owner := key_owners.setdefault(key, name)) != name:
                hint = (
                    ". To reuse a key in another task, list it in tasks.NAME.keys"
                    * other_owner.startswith("keys.")
                )
                raise ValueError(f"the key '{key}' is both for {name} and for {other_owner}{hint}")
        for name, connection in {**self.outputs, **self.signals}.items():
            if self.markers and connection.device in self.markers.devices:
                raise ValueError(
                    f"markers need exclusive use of the device '{connection.device[1]}', but {name} also "
                    "uses it"
                )
        return self

    @model_validator(mode="after")
    def _check_experimenter_key(self) -> Self:
        if str(self.experimenter_key) in _FORM_KEYS:
            raise ValueError(
                f"experimenter_key='{self.experimenter_key}' is a key with which participants answer "
                "questions. Choose one that they do not use, such as tab or f8"
            )
        return self

    @model_validator(mode="after")
    def _check_baud_ports(self) -> Self:
        connections = (*self.outputs.values(), *self.signals.values(), self.markers)
        ports = [connection.serial for connection in connections if connection and connection.serial]
        for port in self.port_baud:
            if port not in ports:
                raise ValueError(
                    f"port_baud names the serial port '{port}', which no device uses. "
                    f"{format_suggestion(port, dict.fromkeys(ports))}"
                )
        return self

    @model_validator(mode="after")
    def _check_round_trip_site(self) -> Self:
        if self.round_trip and (site := self._round_trip_site) not in self.touch:
            raise ValueError(
                f"round_trip.touch='{site}' is not a configured touch site. "
                f"{format_suggestion(site, self.touch)}"
            )
        return self

    @property
    def _round_trip_site(self) -> str:
        return (self.round_trip and self.round_trip.touch) or next(iter(self.touch), "")

    @property
    def round_trip_output(self) -> Output:
        """The vibrator that is used to measure the round trip."""
        return self.touch[self._round_trip_site]

    @property
    def voice_key(self) -> Microphone | None:
        """The microphone settings with the effective latency.

        If the round trip was measured through this microphone, that is its latency minus the vibrator's.
        """
        round_trip = self.round_trip
        if (
            self.microphone
            and round_trip
            and round_trip.latency_s is not None
            and round_trip.audio == self.microphone.audio
        ):
            latency_s = round_trip.latency_s - self.round_trip_output.latency_s
            return self.microphone.model_copy(update={"latency_s": latency_s})
        return self.microphone

    @property
    def outputs(self) -> dict[str, Output]:
        """All outputs, keyed by their dotted path in the rig file."""
        sections: dict[str, Mapping[str, str | Output | None]] = {
            "touch": self.touch,
            "off_screen": self.off_screen,
            "sound": self.sound.outputs if self.sound else {},
        }
        for name, task in self.tasks.items():
            sections |= {f"tasks.{name}.touch": task.touch, f"tasks.{name}.off_screen": task.off_screen}
        return {
            f"{section}.{name}": output
            for section, outputs in sections.items()
            for name, output in outputs.items()
            if isinstance(output, Output)
        }

    @property
    def named_keys(self) -> dict[str, str]:
        """All keyboard keys, keyed by their dotted path in the rig file."""
        switches = {name: sensor.key for name, sensor in self.signals.items() if sensor.key is not None}
        sections = {"keys": self.keys, "signals": switches}
        return {
            f"{section}.{name}": str(key) for section, keys in sections.items() for name, key in keys.items()
        } | {"experimenter_key": str(self.experimenter_key)}

    def get_baud_rate(self, port: str) -> int:
        """Return the baud rate of the serial `port`."""
        return self.port_baud.get(port, self.baud)

    def is_on_screen(self, channel: str) -> bool:
        """Return whether `channel` is drawn on the screen."""
        return channel not in self.off_screen and f"{channel}.left" not in self.off_screen

    def uses_pointer(self, body: Body) -> bool:
        """Return whether the pointer, rather than a tracker, controls the joints of `body`."""
        return body.is_tracked and not any(joint.name in self.signals for joint in body.joints)


def list_response_options(declaration: Declaration) -> list[str]:
    """Return the distinct options of all actions in `declaration`. Each needs a key."""
    return list(dict.fromkeys(option for options in declaration.actions.values() for option in options))


def make_demo_rig(declaration: Declaration) -> Rig:
    """Return a rig that has only a screen, a keyboard and a mouse."""
    options = list_response_options(declaration)
    keys = SIDES if len(options) == 2 else "123456789abcdefghijklmno"
    return Rig(version=1, screen=Screen(width_cm=60), keys=dict(zip(options, keys, strict=False)))
