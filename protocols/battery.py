"""Batteries: the tasks of one session, each an ordinary protocol, with their order."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from ..analysis.settings import Hypothesis
from ..human.session.config import Page
from ..paradigms.declaration import Level
from ..paradigms.design.cell_layout import get_slot_indices
from ..paradigms.design.plan import Plan
from ..paradigms.design.schedule import (
    TASK_ORDER,
    Segment,
    TaskOrder,
    group_interleaved_tasks,
    list_task_orders,
    make_schedule,
)
from ..paradigms.design.task_context import TaskContext
from ..support.errors import InputError, format_suggestion
from .protocol import Protocol, format_yaml

SHARED_KEYS = (
    *(("version",), ("seed",), ("web",), ("design", "sessions"), ("simulation", "subjects")),
    *(("sitting", key) for key in ("consent", "questions", "debrief", "font", "language")),
    *(("analysis", key) for key in ("correction", "correlations")),
    ("analysis", "exclusions", "subjects"),
)
"""The keys that hold for the whole session, and that an entry of `tasks` therefore cannot set."""


def get_value(content: Any, key: tuple[str, ...]) -> Any:
    """Return the value at `key` in the nested mappings of `content`, or None."""
    for part in key:
        content = content.get(part) if isinstance(content, Mapping) else None
    return content


def pop_value(content: Any, key: tuple[str, ...]) -> Any:
    """Remove the value at `key` from the nested dictionaries of `content`, and return it or None."""
    section = get_value(content, key[:-1])
    return section.pop(key[-1], None) if isinstance(section, dict) else None


@dataclass(frozen=True)
class Battery:
    """A validated protocol with `tasks`. A protocol with one `paradigm` is a battery of that task alone."""

    name: str
    tasks: Mapping[str, Protocol]
    """The protocol of each task, by name, in the order of the file."""
    instructions: tuple[Page, ...] = ()
    """The pages that precede the first task's own instructions."""
    hypotheses: tuple[Hypothesis, ...] | None = None
    """The hypotheses of all tasks, in the order of their numbers."""
    has_tasks: bool = True
    """Whether the protocol lists `tasks`, in place of one `paradigm`."""
    preregistration_path: Path | None = field(default=None, compare=False)
    is_sweep_run: bool = False
    """Whether a sweep appended its value to `name`, which is then no title."""

    @classmethod
    def from_protocol(cls, protocol: Protocol) -> "Battery":
        """Return the battery whose only task is `protocol`."""
        tasks = {protocol.task_name: protocol}
        return cls(protocol.name, tasks, has_tasks=False, preregistration_path=protocol.preregistration_path)

    @property
    def has_title(self) -> bool:
        """Whether `name` has several words, and is not a file's name, which may name a person.

        The protocol that is stored with a data set or a fit does not record where its `name` came from.
        """
        path = self.preregistration_path
        is_stored = path and any(path.with_name(name).exists() for name in ("study.json", "fit.json"))
        is_file_name = is_stored or (path and path.name.startswith(f"{self.name}."))
        return " " in self.name and not (is_file_name or self.is_sweep_run)

    @property
    def context(self) -> TaskContext | None:
        """The names and order of the tasks, or None if the protocol has no `tasks`."""
        return self.first_task.sections.design.task if self.has_tasks else None

    @property
    def task_order(self) -> TaskOrder | None:
        """The protocol's `task_order`, or None if it has no `tasks`."""
        return self.context and self.context.order

    @property
    def pinned_names(self) -> tuple[str, ...]:
        """The tasks that are neither counterbalanced nor interleaved."""
        return self.context.pinned_names if self.context else ()

    @property
    def first_task(self) -> Protocol:
        """The first task. All tasks have its values of `SHARED_KEYS`."""
        return next(iter(self.tasks.values()))

    def get_task(self, name: str | None) -> Protocol:
        """Return the task `name`. It may be None if there is only one."""
        if name is None and len(self.tasks) == 1:
            return self.first_task
        if name is None or name not in self.tasks:
            problem = "several tasks, so name one with --task." if name is None else f"no task '{name}'."
            raise InputError(f"{self.name} has {problem} {format_suggestion(name or '', self.tasks)}")
        return self.tasks[name]

    @cached_property
    def levels(self) -> dict[str, tuple[Level, ...]]:
        """The levels of each between-subject factor of any task, and of a counterbalanced order."""
        levels: dict[str, tuple[Level, ...]] = {}
        for layout in (task.layout for task in self.tasks.values()):
            levels |= {name: layout.levels[name] for name in layout.between if name not in levels}
        if self.task_order == "counterbalanced":
            levels[TASK_ORDER] = tuple(map("-".join, list_task_orders([*self.tasks], self.pinned_names)))
        return levels

    @cached_property
    def label_factors(self) -> tuple[str, ...]:
        """The between-subject factors that affect the trials of no task."""
        layouts = [task.layout for task in self.tasks.values()]
        return tuple(
            name
            for name in self.levels
            if name != TASK_ORDER
            and all(layout.is_label(name) for layout in layouts if name in layout.between)
        )

    @property
    def given_factors(self) -> list[str]:
        """The between-subject factors that are attributes of the participant and are not assigned."""
        given = [name for task in self.tasks.values() for name in task.sections.design.given]
        return [name for name in self.levels if name in (*given, *self.label_factors)]

    @property
    def slot_count(self) -> int:
        """The number of slots after which the levels of the between-subject factors repeat."""
        return math.prod(map(len, self.levels.values()))

    def needs_immediate_scores(self, name: str) -> bool:
        """Return whether a later trial of the session depends on the responses in the task `name`."""
        sources = [rule.task for task in self.tasks.values() for rule in task.sections.design.from_tasks]
        return bool(self.tasks[name].layout.adapted) or name in sources

    def get_group(self, slot: int) -> dict[str, Level]:
        """Return the level of each of `levels` in the counterbalancing `slot`."""
        if not self.has_tasks:
            return self.first_task.layout.get_group(slot)
        indices = get_slot_indices({name: len(levels) for name, levels in self.levels.items()}, slot)
        return {name: levels[indices[name]] for name, levels in self.levels.items()}

    def get_order_metadata(self, slot: int) -> dict[str, Level]:
        """Return the `task_order` of `slot` as a subject's metadata. It is empty unless orders differ."""
        return {name: level for name, level in self.get_group(slot).items() if name == TASK_ORDER}

    def make_plans(self, slot: int, session: str | None = None) -> dict[str, Plan]:
        """Return the plan of each task in the counterbalancing `slot`."""
        return {name: task.plan(slot, session) for name, task in self.tasks.items()}

    def get_schedule(self, slot: int) -> list[Segment]:
        """Return the parts of a session in the counterbalancing `slot`, in presentation order."""
        order = self.get_order_metadata(slot)
        names = str(order[TASK_ORDER]).split("-") if order else [*self.tasks]
        runs = group_interleaved_tasks(
            names, self.pinned_names if self.task_order == "interleaved" else names
        )
        return make_schedule(runs, {name: task.sections.design.blocks for name, task in self.tasks.items()})

    def estimate_duration_s(self, plans: Mapping[str, Plan]) -> float:
        """Return the approximate duration of the trials and breaks in `plans`, one slot's plans by task."""
        breaks_s = sum(
            plans[segment.task].design.break_s
            * (segment.starts_round if segment.is_interleaved else segment.last_block - 1)
            for segment in self.get_schedule(next(iter(plans.values())).slot)
            if segment.task in plans
        )
        return breaks_s + sum(
            plan.paradigm_of(trial).trial_s for plan in plans.values() for trial in plan.trials
        )

    def resolved(self) -> dict[str, Any]:
        """Return the content of a protocol file with every default written out."""
        if not self.has_tasks:
            return self.first_task.resolved()
        content: dict[str, Any] = {"version": None, "name": self.name, "seed": None}
        entries = []
        for name, task in self.tasks.items():
            entry = task.resolved()
            for key in SHARED_KEYS:
                if (value := pop_value(entry, key)) is not None:
                    section = content
                    for part in key[:-1]:
                        section = section.setdefault(part, {})
                    section[key[-1]] = value
            del entry["analysis"]["hypotheses"]
            if round_factor := entry["design"].pop("task")["round_factor"]:
                del entry["design"]["factors"][round_factor], entry["design"]["block_by"]
            entries.append({**entry, "name": name, "keep_position": name in self.pinned_names})
        content["sitting"]["instructions"] = to_jsonable_python(self.instructions)
        content["analysis"]["hypotheses"] = to_jsonable_python(self.hypotheses)
        return content | {"task_order": self.task_order, "tasks": entries}

    def code_hash(self) -> str:
        """Return the hashes of the code of all tasks, as `Protocol.code_hash` does."""
        return "+".join(task.code_hash() for task in self.tasks.values())

    def to_yaml(self) -> str:
        """Return the YAML text of a protocol file with every default written out."""
        return format_yaml(self.resolved())
