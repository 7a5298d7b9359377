"""The interfaces of the devices."""

from typing import Protocol

from ..pulse import Pulse


class Device(Protocol):
    """The interface that all devices implement."""

    def check(self) -> None:
        """Raise a `DeviceError` if the device has failed."""
        ...

    def close(self) -> None:
        """Switch all outputs off and release the device. This method never raises."""
        ...


class OutputDriver(Device, Protocol):
    """A device with outputs. Its methods do not block."""

    @property
    def lead_s(self) -> float:
        """The lead time that the device needs to send a pulse on time, excluding the output's latency."""
        ...

    def send(self, pulse: Pulse) -> None:
        """Deliver `pulse` at its due time, and then set `pulse.time`."""
        ...


class SignalSource(Device, Protocol):
    """A device that sends readings, each a list of numbers."""

    latest: list[float]

    def pop_readings(self) -> list[tuple[float, list[float]]]:
        """Remove and return the readings since the last call, each with its session-clock time."""
        ...
