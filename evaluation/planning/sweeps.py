"""Protocol sweeps and output directories, shared by `power` and `recover`."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ...analysis.reporting.content import Item
from ...analysis.reporting.watermarks import WATERMARKS
from ...analysis.result import to_jsonable
from ...fitting.job import Job, encode_result_files, get_protocol_identity, open_job
from ...protocols.battery import Battery
from ...protocols.battery_loading import address_overrides, apply_battery_overrides, select_task
from ...protocols.linting import check_battery_overrides, emit_warnings
from ...protocols.loading import ProtocolSource
from ...protocols.protocol import Protocol
from ...protocols.revisions import emit_revision_notices, list_revision_notices
from ...support.errors import InputError
from ...support.output_directory import ResultDirectory, get_default_directory
from .records import SweepRecord

_MAX_VALUES = 100


def parse_sweep(sweep: Mapping[str, Sequence[Any]]) -> tuple[str, list[Any]]:
    """Return the only dotted key of `sweep`, and its values."""
    (key, values), *other_items = sweep.items()
    values = to_jsonable(list(values) if isinstance(values, range) else values)
    if other_items or not isinstance(values, list) or not 0 < len(values) <= _MAX_VALUES:
        raise InputError(
            f"--sweep takes one key and a list of up to {_MAX_VALUES} values, such as {key}=[1,2]."
        )
    return key, values


@dataclass(frozen=True)
class Sweep:
    """A protocol at each value of a swept key. Without a key, the only battery is `base`."""

    base: Battery
    key: str | None
    values: Sequence[Any]
    batteries: Sequence[Battery]
    task: str | None = None
    """The task to which keys that name no task apply, if one was selected."""
    design_names: Sequence[str] = ()
    """The name of each battery's candidate design, if there are several designs."""

    @classmethod
    def load(
        cls,
        source: ProtocolSource,
        overrides: Mapping[str, Any] | None = None,
        sweep: Mapping[str, Sequence[Any]] | None = None,
        seed: int | None = None,
        task: str | None = None,
    ) -> Self:
        """Load a sweep from the arguments of a public function, and check them for probable mistakes."""
        addressee = None
        if task is not None:
            battery = apply_battery_overrides(source, None)
            addressee = battery.get_task(task).task_name if battery.has_tasks else None
        overrides = address_overrides(overrides or {}, addressee)
        base = apply_battery_overrides(source, overrides, seed=seed)
        key, values = parse_sweep(sweep) if sweep else (None, [None])
        changes = [address_overrides({key: value}, addressee) for value in values] if key else []
        batteries = [apply_battery_overrides(base, change) for change in changes] or [base]
        check_battery_overrides([*overrides, *(changes[0] if changes else ())], batteries)
        emit_warnings(batteries, stacklevel=3)
        loaded = cls(base, key, values, batteries, task)
        emit_revision_notices(loaded.all_tasks)
        return loaded

    @property
    def all_tasks(self) -> list[Protocol]:
        """Each task at each value."""
        return [task for battery in self.batteries for task in battery.tasks.values()]

    @property
    def variants(self) -> list[Protocol]:
        """The selected task, or the only one, at each value."""
        return [select_task(battery, self.task) for battery in self.batteries]

    def get_label(self, index: int) -> dict[str, Any]:
        """Return the column names and values that identify the rows of the variant at `index`."""
        value = self.values[index]
        label = {self.key: str(value) if isinstance(value, list | dict) else value} if self.key else {}
        return {"design": self.design_names[index], **label} if self.design_names else label

    def open_job(
        self,
        command: str,
        out: str | Path | None,
        options: Mapping[str, Any],
        jobs: int | None,
        scheduler: str | None,
    ) -> AbstractContextManager[tuple[ResultDirectory, Job]]:
        """Open the job of `command` with these `options`, by default in `results/NAME-COMMAND`."""
        for variant in self.all_tasks:
            variant.check_agent()
            jobs = variant.resolve_jobs(jobs, scheduler)
        sweep = {
            "key": self.key,
            "values": self.values,
            "code": [variant.code_hash() for variant in self.all_tasks],
        }
        identity = {"command": command, **options, **get_protocol_identity(self.base), "sweep": sweep}
        return open_job(
            out, get_default_directory(f"{self.base.name[:60]}-{command}"), identity, jobs, scheduler
        )

    def encode_files(
        self, name: str, record_class: type[SweepRecord], results: Mapping[str, Any], items: Iterable[Item]
    ) -> dict[str, bytes]:
        """Encode `results` as the JSON file `name`, with the tables and figures, all marked as simulated."""
        flags = [*list_revision_notices(self.all_tasks), *results["flags"]]
        values = to_jsonable({**results, "flags": flags, "protocol": self.base.resolved()})
        revisions = {task.agent_name: task.agent.revision for task in self.all_tasks}
        version = record_class.model_fields["format_version"].default
        record = record_class(format_version=version, simulated=True, agent_revisions=revisions, **values)
        return encode_result_files(name, record, items, WATERMARKS["agent"])


def require_between(option: str, values: Iterable[Any], low: float, high: float) -> None:
    """Raise `InputError` unless all `values` of `option` lie between `low` and `high`, inclusive."""
    if outside := [value for value in values if not low <= value <= high]:
        raise InputError(f"--{option} must be from {low:,} to {high:,}, not {outside[0]}.")
