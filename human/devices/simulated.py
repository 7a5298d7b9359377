"""The substitute for a rig's devices in a demonstration, which shows each output as a label."""

from .. import clock
from ..display import Label
from ..pulse import Pulse
from ..rig import Output, Rig

_MIN_LABEL_DURATION_S = 0.3


def remove_unsimulated_devices(rig: Rig) -> Rig:
    """Return `rig` with only its screen, its keys and the outputs that `SimulatedOutputs` replaces."""
    switches = {name: sensor for name, sensor in rig.signals.items() if sensor.key is not None}
    removed = dict.fromkeys(("microphone", "noise", "sound", "markers", "round_trip"))
    return rig.model_copy(update={**removed, "signals": switches, "port_baud": {}})


class SimulatedOutputs:
    """An `OutputDriver` for any number of devices, which confirms each pulse at its due time."""

    lead_s = 0.0

    def __init__(self) -> None:
        self._pending: list[Pulse] = []
        self._end_times: dict[Output, float] = {}

    def send(self, pulse: Pulse) -> None:
        """Schedule `pulse`."""
        self._pending.append(pulse)

    def check(self) -> None:
        """Deliver the pulses that are due."""
        for pulse in sorted(self._pending, key=lambda pulse: pulse.due_time):
            if pulse.due_time <= clock.now():
                self._pending.remove(pulse)
                if pulse.claim():
                    pulse.time = pulse.due_time
                    duration_s = pulse.duration_s and max(pulse.duration_s, _MIN_LABEL_DURATION_S)
                    self._end_times[pulse.output] = pulse.time + duration_s

    def close(self) -> None:
        """Do nothing, because no device is open."""

    def make_labels(self, rig: Rig, size_cm: tuple[float, float]) -> list[Label]:
        """Return a label for each output of `rig` that is on. Each has its own row, at the top right."""
        width, height = size_cm
        return [
            Label(
                f"{name}: {output.frequency_hz:g} Hz tone" if output.experimenter and output.audio else name,
                *(0.3 * width, (0.45 - 0.07 * index) * height, 0.36 * width, 0.07 * height, height / 27),
                color="black",
                background_color="lightgreen" if output.experimenter else "gold",
            )
            for index, (name, output) in enumerate(rig.outputs.items())
            if self._end_times.get(output, 0.0) > clock.now()
        ]
