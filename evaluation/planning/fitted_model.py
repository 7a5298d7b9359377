"""A stored fit as a model of `recover`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ...dataset.fits import FIT_FILE, read_fit_record
from ...fitting.result import PROTOCOL_FILE, Fit
from ...models.free_parameter import FreeParameter
from ...protocols.battery_loading import load_battery
from ...protocols.loading import apply_overrides
from ...protocols.protocol import Protocol
from ...protocols.revisions import list_revision_notices
from ...support.errors import InputError
from ...support.output_directory import read_manifest


@dataclass(frozen=True)
class FittedModel:
    """An agent with the estimates of a fit.

    Attributes:
        name: The name of the fit's directory.
        protocol: The fitted protocol.
        intervals: The 95% interval of each reported parameter, with zero width if the fit gives none.
        flags: Warnings that the estimates may be for other equations than the agent has now.
    """

    name: str
    protocol: Protocol
    intervals: Mapping[str, tuple[float, float]]
    flags: tuple[str, ...]

    @classmethod
    def load(cls, source: object) -> Self | None:
        """Load the fit that `source` is or whose directory it is. Return None if it denotes an agent."""
        if isinstance(source, Fit):
            source = source.path
        if not (isinstance(source, Path) or (isinstance(source, str) and Path(source, FIT_FILE).is_file())):
            return None
        directory = Path(source).resolve()
        record = read_fit_record(directory)
        battery = load_battery(directory / PROTOCOL_FILE)
        protocol = battery.get_task(record.task if battery.has_tasks else None)
        intervals = {
            row.parameter: (row.low, row.high) if row.low <= row.high else (row.estimate, row.estimate)
            for row in record.parameters
        }
        flags = list_revision_notices([protocol])
        manifest = read_manifest(directory)
        if manifest and manifest["identity"].get("code") != protocol.code_hash():
            flags.append(
                f"The code of {protocol.agent_name} or of yokelab has changed since {directory.name} was "
                "fitted. Its estimates are used with the current code, so repeat the fit if an equation "
                "changed."
            )
        return cls(directory.name, protocol, intervals, tuple(flags))

    def replace_agent(self, protocol: Protocol, overrides: Mapping[str, Any]) -> Protocol:
        """Return `protocol` with `overrides`, and with the fitted `agent` section without its twins."""
        try:
            return apply_overrides(
                protocol, {**overrides, "agent": self.protocol.resolved()["agent"] | {"twins": {}}}
            )
        except InputError as error:
            raise InputError(f"--model {self.name}: {str(error).removeprefix('--set: ')}") from None

    def get_ranges(self, parameters: Sequence[FreeParameter]) -> dict[str, tuple[float, float]]:
        """Return the range of each of `parameters` that the fit determines, and of each estimated field."""
        values = dict(self.protocol.parameters)
        ranges = {}
        for parameter in parameters:
            low, high = self.intervals.get(parameter.name) or [values.get(parameter.name)] * 2
            if low is not None and high is not None:
                # Earlier releases stored intervals that exceed the bounds.
                clipped = max(low, parameter.low), min(high, parameter.high)
                ranges[parameter.name] = clipped if clipped[0] < clipped[1] else (low, high)
        return {name: bounds for name, bounds in self.intervals.items() if name in values} | ranges
