"""The `init` and `check` functions, which copy a built-in protocol and validate a protocol."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..agent.contract import NoAgent
from ..paradigms.declaration import Level, format_level
from ..paradigms.design.plan import Plan
from ..protocols.battery import Battery
from ..protocols.battery_loading import load_battery
from ..protocols.linting import list_battery_warnings
from ..protocols.loading import BUILTIN_DIRECTORY, ProtocolSource, list_builtin_protocols
from ..protocols.protocol import Protocol
from ..protocols.revisions import list_revision_notices
from ..support.errors import InputError, format_suggestion
from ..support.files import write_atomically
from ..support.text_formatting import format_count, format_list
from .preregistering import find_preregistration, list_plan_warnings

__all__ = ["Battery", "Protocol", "ProtocolOverview", "check", "init", "load_protocol"]


def init(name: str, folder: str | Path = ".") -> list[Path]:
    """Copy a built-in protocol, and its paradigm's rig file if there is one, into a directory.

    Args:
        name: The name of the built-in protocol.
        folder: The output directory. Existing files are never overwritten.

    Returns:
        The paths of the files that were written.
    """
    builtin_paths = list_builtin_protocols()
    if name not in builtin_paths:
        raise InputError(f"No built-in protocol is named '{name}'. {format_suggestion(name, builtin_paths)}")
    protocol = Path(folder, f"{name}.yaml")
    if protocol.exists():
        raise InputError(f"{protocol} exists already and was not overwritten. Choose another directory.")
    task = load_battery(builtin_paths[name]).first_task.paradigm.declaration.task
    copies = {
        protocol: builtin_paths[name],
        Path(folder, f"{task}-rig.yaml"): BUILTIN_DIRECTORY / "rigs" / f"{task}.yaml",
    }
    copies = {target: source for target, source in copies.items() if source.exists() and not target.exists()}
    for target, source in reversed(copies.items()):  # protocol last: its existence blocks a retry
        write_atomically(target, source.read_bytes())
    return list(copies)


def load_protocol(
    source: ProtocolSource,
    overrides: Mapping[str, Any] | None = None,
    *,
    subjects: int | None = None,
    seed: int | None = None,
) -> Protocol | Battery:
    """Read and validate a protocol.

    Args:
        source: A file path, the name of a built-in protocol, the content of a file, or a loaded protocol.
        overrides: Keys to set, by their dotted names, such as `{"design.repetitions": 10}`. `paradigm`,
            `agent.model` and `simulation.environment` may be classes.
        subjects: A value that overrides `simulation.subjects`.
        seed: A value that overrides the protocol's `seed`.

    Returns:
        The protocol, with every default filled in. It is a `Battery` if it has `tasks`.

    Raises:
        InputError: If the protocol is invalid, or an override would have no effect. The message names the
            file, the line, the key and the cause.
    """
    battery = load_battery(source, overrides, subjects=subjects, seed=seed)
    return battery if battery.has_tasks else battery.first_task


@dataclass(frozen=True)
class ProtocolOverview:
    """A validated protocol with the plans of one slot. Its string form is a summary of both."""

    battery: Battery
    plans: Mapping[str, Plan]
    """The plan of each task, by name."""
    browser_requirements: str | None = None
    """What a participant's device must offer, if the protocol has a `web` section."""

    @property
    def protocol(self) -> Protocol | Battery:
        """The protocol, as `load_protocol` returns it."""
        return self.battery if self.battery.has_tasks else self.battery.first_task

    @property
    def plan(self) -> Plan:
        """The plan of a protocol with one task."""
        return self.plans[self.battery.get_task(None).task_name]

    @property
    def duration_s(self) -> float:
        """The approximate duration of a participant's trials and breaks, in seconds."""
        return self.battery.estimate_duration_s(self.plans)

    @property
    def _slot(self) -> int:
        return next(iter(self.plans.values())).slot

    @property
    def warnings(self) -> list[str]:
        """The warnings about probable mistakes, deviations from a preregistration, and a missing agent."""
        messages = list_battery_warnings([self.battery])
        messages += list_revision_notices(self.battery.tasks.values())
        messages += list_plan_warnings(self.battery, find_preregistration(self.battery))
        if any(task.agent is NoAgent for task in self.battery.tasks.values()):
            messages.append(
                "agent.model is 'none', which is the default if no built-in agent supports the paradigm. "
                "`collect` needs no agent, but for `run` and `power`, set agent.model to FILE.py:CLASS."
            )
        return messages

    def __str__(self) -> str:
        battery = self.battery
        is_bounded = any(plan.design.staircases for plan in self.plans.values())
        minutes = max(1, round(self.duration_s / 60))
        duration = {"Duration": f"{'at most' if is_bounded else 'about'} {minutes} min for a person"}
        if self.browser_requirements:
            duration["Browser"] = self.browser_requirements
        lines = [f"{battery.name} is valid."]
        if battery.has_tasks:
            lines += _format_fields(self._describe_session() | duration)
        for name, plan in self.plans.items():
            lines += ["", f"Task {name}"] if battery.has_tasks else []
            lines += self._describe_task(battery.tasks[name], plan, {} if battery.has_tasks else duration)
        return "\n".join([*lines, *(f"Check: {message}" for message in self.warnings)])

    def _describe_session(self) -> dict[str, str]:
        battery = self.battery
        parts = [
            f"{segment.task} {segment.last_block or 'practice'}" if segment.is_interleaved else segment.task
            for segment in battery.get_schedule(self._slot)
            if segment.last_block or self.plans[segment.task].design.practice.trials
        ]
        fields = {"Tasks": f"{', '.join(parts)} ({battery.task_order}, slot {self._slot})"}
        if battery.levels:
            fields["Slots"] = f"{battery.slot_count} in a cycle: {_format_crossed_factors(battery.levels)}"
        return fields

    def _describe_task(self, protocol: Protocol, plan: Plan, duration: Mapping[str, str]) -> list[str]:
        design, layout = plan.design, protocol.layout
        main_trials = [trial for trial in plan.trials if not trial.practice]
        fields = {"Paradigm": protocol.paradigm.declaration.title}
        if layout.within:
            cell_count = math.prod(map(len, layout.within.values()))
            fields["Cells"] = f"{cell_count}: {_format_crossed_factors(layout.within)}"
        if layout.between:
            fields["Between"] = _format_crossed_factors(
                {name: layout.levels[name] for name in layout.between}
            )
        if given_factors := [name for name in layout.between if name in self.battery.given_factors]:
            fields["Between"] += f"; `collect` needs --level for {format_list(given_factors)}"
        if design.sessions:
            fields["Sessions"] = ", ".join(design.sessions)
        fields["Trials"] = (
            f"{'at most ' if design.staircases else ''}{len(main_trials)} ({design.repetitions} per cell) in "
            f"{format_count(design.blocks, 'block')}"
        )
        if design.practice.trials:
            fields["Trials"] += f", after {design.practice.trials} of practice"
        fields |= duration
        fields["Agent"] = f"{protocol.sections.agent.model}, {protocol.sections.simulation.subjects} subjects"
        fields["Plan hash"] = f"{plan.hash} (seed {protocol.sections.seed}, slot {plan.slot})"
        order_lines = [
            f"  {trial.number:>4}  {', '.join(map(format_level, trial.cell.values()))}"
            for trial in main_trials[:10]
        ]
        if len(main_trials) > 10:
            order_lines.append(f"        and {len(main_trials) - 10} more")
        return [
            *_format_fields(fields),
            *([f"Order in slot {plan.slot}", *order_lines] if layout.levels else []),
        ]


def _format_fields(fields: Mapping[str, str]) -> list[str]:
    return [f"{name:<10} {text}" for name, text in fields.items()]


def _format_crossed_factors(factors: Mapping[str, Sequence[Level]]) -> str:
    return " x ".join(f"{name} ({', '.join(map(format_level, levels))})" for name, levels in factors.items())


def check(
    protocol: ProtocolSource,
    overrides: Mapping[str, Any] | None = None,
    *,
    slot: int = 1,
    seed: int | None = None,
) -> ProtocolOverview:
    """Validate a protocol, and plan one slot's trials.

    Args:
        protocol: A file path, the name of a built-in protocol, or a loaded protocol.
        overrides: Other keys to set, by their dotted names.
        slot: The counterbalancing slot, counted from 1.
        seed: A value that overrides the protocol's `seed`.

    Returns:
        The protocol and the plan, which print as a summary.
    """
    battery = load_battery(protocol, overrides, seed=seed)
    for task in battery.tasks.values():
        task.check_agent()
    if "web" not in battery.first_task.sections.model_fields_set:
        return ProtocolOverview(battery, battery.make_plans(slot))
    from .serving.web_study import WebStudy

    return ProtocolOverview(
        battery, battery.make_plans(slot), WebStudy(battery, demo=False).describe_requirements()
    )
