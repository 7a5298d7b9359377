"""The plan of one participant, as it is sent to a browser without the rest of the design."""

import importlib
from collections.abc import Mapping
from dataclasses import replace
from operator import attrgetter
from pathlib import PurePath
from typing import Any

from pydantic_core import to_jsonable_python

from ...paradigms.contract import Paradigm, Trial
from ...paradigms.design.layout import DesignLayout
from ...paradigms.design.plan import Plan
from ...paradigms.design.settings import Design
from ...paradigms.design.staircase import STAIRCASE
from ..rig import Rig
from ..session.columns import BROWSER_TRIAL_COLUMNS, add_session_columns
from ..session.config import SessionConfig
from .messages import SessionSetup, TaskSetup


def _dump_settings(paradigm: Paradigm[Any], names: set[str] | None = None) -> Any:
    """Return the settings `names` as JSON content, in which an absolute path keeps only its file name."""

    def strip_paths(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: strip_paths(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [*map(strip_paths, value)]
        if isinstance(value, PurePath):
            return f"/files/{value.name}" if value.anchor else value.as_posix()
        return value

    return to_jsonable_python(strip_paths(paradigm.settings.model_dump(include=names)))


def make_task_setup(plan: Plan, rig: Rig, texts: SessionConfig) -> TaskSetup:
    """Return the trials of `plan` with the rules that adapt and repeat them, and no other group's levels."""
    design, cells = plan.design, [trial.cell for trial in plan.trials]
    own_design = Design(
        **{name: getattr(design, name) for name in ("blocks", "break_s", "practice", "repeat_void")},
        staircases={
            name: rule
            for name, rule in design.staircases.items()
            if any(cell[STAIRCASE] == name for cell in cells)
        },
        from_tasks=tuple(rule for rule in design.from_tasks if any(map(rule.applies_to, cells))),
        task=design.task and design.task.model_copy(update={"slot_factors": {}}),
    )
    declaration = plan.layout.declaration
    own_declaration = declaration.model_copy(
        update={
            "factors": {
                name: tuple(dict.fromkeys(cell[name] for cell in cells)) for name in declaration.factors
            },
            **{"factor_details": {}, "measures": (), "time_courses": (), "procedure": "", "materials": ""},
        }
    )

    def strip_changes(trial: Trial) -> Trial:
        return replace(trial, changes=_dump_settings(plan.paradigm_of(trial), set(trial.changes)))

    paradigm_class = type(plan.layout.paradigm)
    return TaskSetup(
        paradigm=f"{paradigm_class.__module__}:{paradigm_class.__qualname__}",
        settings=_dump_settings(plan.layout.paradigm),
        design=own_design,
        declaration=add_session_columns(own_declaration, BROWSER_TRIAL_COLUMNS),
        adapted=plan.layout.adapted,
        seed=plan.seed,
        trials=tuple(map(strip_changes, plan.trials)),
        rig=rig,
        texts=texts.model_copy(update={"consent": (), "debrief": ()}),
    )


class _OwnLayout(DesignLayout):
    """The part of a layout that a running plan uses. The server has validated the whole design."""

    def __init__(self, paradigm: Paradigm[Any], task: TaskSetup) -> None:
        self.paradigm, self.design, self.declaration = paradigm, task.design, task.declaration
        self._variants = {"{}": paradigm}
        self._adapted = task.adapted

    @property
    def adapted(self) -> tuple[str, ...]:
        return self._adapted


def restore_plan(setup: SessionSetup, name: str) -> Plan:
    """Return the plan of the task `name`, which runs as the one that `make_task_setup` was given."""
    task = setup.tasks[name]
    module_name, _, class_name = task.paradigm.partition(":")
    paradigm_class = attrgetter(class_name)(importlib.import_module(module_name))
    layout = _OwnLayout(paradigm_class(paradigm_class.Settings.model_validate(task.settings)), task)
    return Plan(layout, task.seed, setup.slot, setup.session, task.trials, {})
