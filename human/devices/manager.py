"""Management of the ports, sound cards and streams that a rig configures."""

from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, TypeVar

from ...support.extras import require_extra
from ..pulse import Pulse
from ..rig import Markers, Microphone, Rig
from .interfaces import Device, OutputDriver, SignalSource
from .simulated import SimulatedOutputs

if TYPE_CHECKING:
    from .lsl import MarkerOutlet
    from .ports import TriggerPort
    from .sound import AudioInput, AudioOutput

DeviceT = TypeVar("DeviceT", bound=Device)
_MODULES = {"audio": ("sounddevice", "soundfile"), "serial": ("serial",), "parallel": (), "lsl": ("pylsl",)}


class DeviceManager:
    """The devices of a rig. Each is opened once, and closed when `stack` exits."""

    def __init__(self, rig: Rig, stack: ExitStack, simulated_outputs: SimulatedOutputs | None = None) -> None:
        self.simulated_outputs = simulated_outputs
        """The driver that replaces those of all outputs, if any."""
        self._rig = rig
        self._stack = stack
        self._devices_by_name: dict[str, Device] = {}
        self._drivers: dict[tuple[str, str], OutputDriver] = {}
        self._audio_outputs: list[AudioOutput] = []
        self._trigger_ports: list[TriggerPort] = []
        self.sources: dict[tuple[str, str], SignalSource] = {}
        """The devices that send readings, keyed by kind and name."""
        self.audio_input: AudioInput | None = None
        self.outlet: MarkerOutlet | None = None
        devices = [connection.device for connection in (*rig.outputs.values(), *rig.signals.values())]
        if rig.noise:
            devices.append(("audio", rig.noise.audio))
        for kind, name in dict.fromkeys(devices):
            if kind == "lsl":
                self.sources[kind, name] = self._register_device(f"{kind} {name}", self._open_inlet(name))
            elif kind != "key":
                driver = simulated_outputs or self._open_driver(kind, name)
                title = "simulated outputs" if simulated_outputs else f"{kind} {name}"
                self._drivers[kind, name] = self._register_device(title, driver)
        if microphone := rig.voice_key:
            self.audio_input = self._register_device("microphone", self.open_audio_input(microphone))
        if rig.markers:
            self._open_markers(rig.markers)

    def _register_device(self, name: str, device: DeviceT) -> DeviceT:
        self._devices_by_name[name] = device
        return self._stack.enter_context(closing(device))

    def _count_fields(self, kind: str, name: str) -> int:
        """Return the number of values that each reading of the device must contain."""
        sensors = self._rig.signals.values()
        return max((sensor.field for sensor in sensors if sensor.device == (kind, name)), default=0)

    def _open_driver(self, kind: str, name: str) -> OutputDriver:
        _require_modules(kind)
        rig = self._rig
        lines = [output.line for output in rig.outputs.values() if output.device == (kind, name)]
        if kind == "audio":
            from . import sound

            noise = rig.noise if rig.noise and rig.noise.audio == name else None
            if noise:
                lines += noise.lines
            speakers = rig.sound if rig.sound and rig.sound.audio == name else None
            self._audio_outputs.append(sound.AudioOutput(name, lines, noise, rig.sound_buffer_s, speakers))
            return self._audio_outputs[-1]
        from . import ports

        if kind == "parallel":
            return ports.ParallelPort(name)
        port = ports.SerialPort(name, rig.get_baud_rate(name), bool(lines), self._count_fields(kind, name))
        self.sources[kind, name] = port
        return port

    def _open_inlet(self, name: str) -> SignalSource:
        _require_modules("lsl")
        from .lsl import SignalInlet

        sensor = next(sensor for sensor in self._rig.signals.values() if sensor.device == ("lsl", name))
        return SignalInlet(sensor, self._count_fields("lsl", name))

    def _open_markers(self, markers: Markers) -> None:
        for kind, name in markers.devices:
            _require_modules(kind)
            if kind == "lsl":
                from .lsl import MarkerOutlet

                self.outlet = self._register_device(f"markers {name}", MarkerOutlet(name))
            else:
                from .ports import TriggerPort

                port = TriggerPort(kind, name, self._rig.get_baud_rate(name), markers.pulse_s)
                self._trigger_ports.append(self._register_device(f"markers {name}", port))

    def open_audio_input(self, microphone: Microphone) -> "AudioInput":
        """Open `microphone` and start recording. The caller must close the stream."""
        _require_modules("audio")
        from . import sound

        return sound.AudioInput(microphone, self._rig.sound_buffer_s)

    def check(self) -> None:
        """Raise a `DeviceError` if any device has failed."""
        for device in self._devices_by_name.values():
            device.check()

    def get_statuses(self) -> dict[str, str]:
        """Return a short status text for each device. Raise a `DeviceError` if one has failed."""
        self.check()
        statuses = {}
        for name, device in self._devices_by_name.items():
            statuses[name] = "ok"
            if dropouts := getattr(device, "dropouts", 0):
                statuses[name] = f"dropouts: {dropouts}"
            elif self.outlet and device is self.outlet and not self.outlet.has_consumers:
                statuses[name] = "NO RECORDER"
        return statuses

    def get_lead_times_s(self) -> dict[tuple[str, str], float]:
        """Return the lead time of each output device, keyed by kind and name."""
        return {device: driver.lead_s for device, driver in self._drivers.items()}

    def pop_voice_onsets(self) -> list[float]:
        """Remove and return the speech onsets that the voice key has detected since the last call."""
        if not self.audio_input:
            return []
        onsets = self.audio_input.onsets
        return [onsets.popleft() for _ in range(len(onsets))]

    def send_pulse(self, pulse: Pulse) -> None:
        """Schedule `pulse` on the device of its output."""
        self._drivers[pulse.output.device].send(pulse)

    def send_trigger(self, code: int, time: float, pulse: Pulse | None = None) -> None:
        """Send `code` on each trigger port at `time`, unless `pulse` is canceled by then."""
        for port in self._trigger_ports:
            port.send_trigger(code, time, pulse)

    def set_masking(self, enabled: bool) -> None:
        """Switch the masking noise on or off."""
        for audio_output in self._audio_outputs:
            audio_output.masking = enabled

    @property
    def dropouts(self) -> int:
        """The total number of buffer underruns and overruns of the audio streams."""
        return sum(stream.dropouts for stream in (*self._audio_outputs, self.audio_input) if stream)


def _require_modules(kind: str) -> None:
    for module in _MODULES[kind]:
        require_extra("human", module, f"The rig's {kind} device lacks the module '{module}', and therefore")
