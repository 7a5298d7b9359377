"""Loading of a protocol with `tasks`, whose top-level sections are the defaults of each entry."""

import copy
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field

from ..agent.contract import Agent
from ..analysis.settings import AnalysisSettings, Hypothesis
from ..human.session.config import SessionConfig
from ..paradigms.contract import Paradigm
from ..paradigms.declaration import format_level
from ..paradigms.design.schedule import TaskOrder, group_interleaved_tasks
from ..paradigms.design.task_context import TASK_NAME_PATTERN, TaskContext, TaskName
from ..support.errors import InputError, format_suggestion
from ..support.settings import Settings, merge_settings
from ..support.yaml_file import SettingsFile
from . import battery_checks, loading
from .battery import SHARED_KEYS, Battery, get_value, pop_value
from .hypothesis_checks import assign_hypotheses
from .linting import check_battery_overrides
from .protocol import Protocol, Sections

MAX_TASKS = 30
_AGENT_VALUE_DEPTHS = {"parameters": 0, "spread": 0, "twins": 1, "groups": 2}
"""The keys of `agent` that name parameters, with the number of mappings above those names."""


class _Entry(Settings):
    model_config = ConfigDict(extra="allow")

    name: TaskName
    paradigm: Any
    keep_position: bool = False


class _Outline(Settings):
    model_config = ConfigDict(extra="allow")

    name: str | None = None
    tasks: tuple[_Entry, ...] = Field(min_length=1, max_length=MAX_TASKS)
    task_order: TaskOrder = "fixed"


def load_battery(
    source: loading.ProtocolSource,
    overrides: Mapping[str, Any] | None = None,
    *,
    subjects: int | None = None,
    seed: int | None = None,
) -> Battery:
    """Read and validate a protocol with one or several tasks. `load_protocol` describes the arguments."""
    battery = apply_battery_overrides(source, overrides, subjects=subjects, seed=seed)
    check_battery_overrides(overrides or (), [battery])
    return battery


def address_overrides(overrides: Mapping[str, Any], task: str | None) -> dict[str, Any]:
    """Return `overrides` with each key that an entry of `tasks` can have addressed to `task`, if given."""
    session_keys = (*SHARED_KEYS, ("tasks",), ("task_order",), ("name",), ("analysis", "hypotheses"))
    return {
        key
        if not task or any(f"{key}.".startswith(".".join(parts) + ".") for parts in session_keys)
        else f"tasks.{task}.{key}": value
        for key, value in overrides.items()
    }


def select_task(battery: Battery, name: str | None) -> Protocol:
    """Return the task `name` of `battery`, with the other tasks as its `siblings`."""
    task = battery.get_task(name)
    if not battery.has_tasks:
        return task
    return replace(task, siblings=tuple(other for other in battery.tasks.values() if other is not task))


def apply_battery_overrides(
    source: loading.ProtocolSource,
    overrides: Mapping[str, Any] | None,
    default_agent: str | None = None,
    *,
    subjects: int | None = None,
    seed: int | None = None,
) -> Battery:
    """Load `source` as `load_battery` does, but allow overrides with no effect."""
    if isinstance(source, Battery) and not source.has_tasks:
        source = source.first_task
    document, overrides = loading.open_document(source), dict(overrides or {})
    if "tasks" in overrides:
        document.set_value("tasks", overrides.pop("tasks"))
    if "tasks" not in document.content:
        protocol = loading.apply_overrides(source, overrides, default_agent, subjects=subjects, seed=seed)
        return Battery.from_protocol(protocol)
    for key in ("name", "task_order"):
        if key in overrides:
            document.set_value(key, overrides.pop(key))
    outline = _read_outline(document)
    for key, value in loading.add_shortcut_overrides(overrides, subjects, seed).items():
        _set_value(document, key, value)
    battery = _validate_tasks(document, outline, loading.get_plugin_classes(source))
    return replace(battery, preregistration_path=loading.get_preregistration_path(source))


def _read_outline(document: SettingsFile) -> _Outline:
    """Validate the list of tasks, and replace it in `document` by a mapping from their names."""
    loading.check_version(document)
    if "paradigm" in document.content:
        raise document.make_error(("paradigm",), "a protocol with `tasks` names a paradigm in each entry.")
    entries = document.content["tasks"]
    for index, entry in enumerate(entries if isinstance(entries, list) else ()):
        name = entry.get("name") if isinstance(entry, dict) else None
        if name is not None and not re.fullmatch(TASK_NAME_PATTERN, str(name)):
            problem = "it is the BIDS task label, so it has up to 32 letters and digits, with a letter first."
            raise document.make_error(("tasks", index, "name"), problem)
    outline = document.validate(
        _Outline, {key: value for key, value in document.content.items() if value is not None}
    )
    names = [entry.name for entry in outline.tasks]
    for index, name in enumerate(names):
        if name.casefold() in map(str.casefold, names[:index]):
            problem = f"an earlier task is also named '{name}', if letter case is ignored."
            raise document.make_error(("tasks", index, "name"), problem)
    document.content["tasks"] = {
        entry.name: {"paradigm": entry.paradigm, **(entry.model_extra or {})} for entry in outline.tasks
    }
    document.locations = {
        ("tasks", names[int(key[1])], *key[2:]) if key[0] == "tasks" and key[1:] else key: location
        for key, location in document.locations.items()
    }
    return outline


def _set_value(document: SettingsFile, dotted_key: str, value: Any) -> None:
    """Apply an override. One that names no task also replaces the value of each entry."""
    key, entries = tuple(dotted_key.split(".")), document.content["tasks"]
    if key[0] != "tasks":
        sections = [document.content, *entries.values()]
    elif key[1] in entries and key[2:] and key[2] not in _Entry.model_fields.keys() - {"paradigm"}:
        sections, key = [entries[key[1]]], key[2:]
    else:
        raise InputError(
            f"--set {dotted_key}: expected tasks.NAME.KEY, with a key of a protocol. "
            f"{format_suggestion(key[1], entries)}"
        )
    for section in sections:
        if key == ("agent", "model"):
            loading.remove_other_agent(section, value)
        pop_value(section, key)
    document.set_value(dotted_key, value)


def _validate_tasks(document: SettingsFile, outline: _Outline, known_classes: Mapping[Any, type]) -> Battery:
    name = outline.name or Path(document.name).stem
    names = tuple(entry.name for entry in outline.tasks)
    pinned_names = tuple(entry.name for entry in outline.tasks if entry.keep_position)
    context = TaskContext(name=names[0], names=names, order=outline.task_order, pinned_names=pinned_names)
    instructions = {"instructions": pop_value(document.content, ("sitting", "instructions")) or ()}
    instructions = document.validate(SessionConfig, instructions, ("sitting",)).instructions
    hypotheses = {None: _pop_hypotheses(document)}
    documents, paradigms = _split_document(document, name, known_classes)
    hypotheses |= {
        task_name: _pop_hypotheses(task_document) for task_name, task_document in documents.items()
    }

    tasks: dict[str, Protocol] = {}
    for run in group_interleaved_tasks(names, pinned_names if context.order == "interleaved" else names):
        # The task whose blocks define the rounds is validated first, because the others take its factor.
        leader = next((task for task in run if _get_own_block_factor(documents[task], paradigms[task])), None)
        for task in sorted(run, key=lambda task: task != leader):
            round_factor = (
                leader
                and task != leader
                and _add_round_factor(documents[task], paradigms[task], tasks[leader])
            )
            task_context = context.model_copy(update={"name": task, "round_factor": round_factor or None})
            _get_design(documents[task])["task"] = task_context.model_dump()
            tasks[task] = loading.validate_document(documents[task], known_classes)
        battery_checks.check_interleaved_blocks(documents, [tasks[task] for task in run])
    battery = Battery(name, {task: tasks[task] for task in names}, instructions or ())
    battery_checks.check_battery(document, documents, battery)
    battery = replace(
        battery, hypotheses=assign_hypotheses({None: document, **documents}, hypotheses, battery)
    )
    return replace(battery, tasks={task: _complete_task(battery, task) for task in names})


def _pop_hypotheses(document: SettingsFile) -> tuple[Hypothesis, ...] | None:
    content = {"hypotheses": pop_value(document.content, ("analysis", "hypotheses"))}
    return document.validate(AnalysisSettings, content, ("analysis",)).hypotheses


def _split_document(
    document: SettingsFile, name: str, known_classes: Mapping[Any, type]
) -> tuple[dict[str, SettingsFile], dict[str, type[Paradigm[Any]]]]:
    """Return each task's own document, with the top-level values that apply to it, and its paradigm."""
    shared = {
        key: value
        for key, value in document.content.items()
        if key not in ("tasks", "task_order") and value is not None
    }
    documents, paradigms, agents = {}, {}, []
    for task, entry in document.content["tasks"].items():
        for key in SHARED_KEYS:
            if get_value(entry, key) is not None:
                raise document.make_error(
                    ("tasks", task, *key), "holds for the whole session, so move it out of `tasks`."
                )
        own_locations = {
            key[2:]: location
            for key, location in document.locations.items()
            if key[:2] == ("tasks", task) and key[2:]
        }
        entry = {key: value for key, value in entry.items() if value is not None}
        task_document = documents[task] = SettingsFile(
            f"{document.name}, task {task}",
            merge_settings(shared, entry),
            document.locations | own_locations,
            document.directory,
        )
        _, paradigms[task] = loading.resolve_paradigm(task_document, known_classes)
        defaults = {
            key: value
            for key, value in shared.items()
            if key in (*Sections.model_fields, paradigms[task].declaration.task)
        }
        if isinstance(shared.get("agent"), dict) and isinstance(
            section := task_document.content["agent"], dict
        ):
            _, agent = loading.choose_agent(
                task_document, section.get("model"), paradigms[task], known_classes, None
            )
            agents.append(agent)
            defaults["agent"] = _select_agent_values(shared["agent"], agent)
        task_document.content = copy.deepcopy(merge_settings(defaults, entry)) | {"name": name}
    valid_keys = [
        *_Outline.model_fields,
        *Sections.model_fields,
        *(paradigm.declaration.task for paradigm in paradigms.values()),
    ]
    for key in shared.keys() - {*valid_keys}:
        raise document.make_error((key,), f"unknown key. {format_suggestion(key, valid_keys)}")
    parameters = [name for agent in agents for name in agent.Parameters.model_fields]
    for key, depth in _AGENT_VALUE_DEPTHS.items() if agents else ():
        for path in _iter_key_paths(shared["agent"].get(key), depth):
            if path[-1] not in parameters:
                problem = f"no task's agent has this parameter. {format_suggestion(path[-1], parameters)}"
                raise document.make_error(("agent", key, *path), problem)
    return documents, paradigms


def _iter_key_paths(values: Any, depth: int) -> Iterator[tuple[Any, ...]]:
    """Yield the path of each key that lies `depth` mappings below the top of `values`."""
    for key, value in values.items() if isinstance(values, dict) else ():
        yield from ((key, *path) for path in _iter_key_paths(value, depth - 1)) if depth else [(key,)]


def _select_agent_values(section: dict[str, Any], agent: type[Agent[Any]]) -> dict[str, Any]:
    """Return a copy of the `agent` section without the values of parameters that `agent` does not have."""
    selected = copy.deepcopy(section)
    for key, depth in _AGENT_VALUE_DEPTHS.items():
        for path in _iter_key_paths(section.get(key), depth):
            if path[-1] not in agent.Parameters.model_fields:
                pop_value(selected, (key, *path))
    return selected


def _get_design(document: SettingsFile) -> dict[str, Any]:
    """Return the task's `design` section for editing, or a dummy if validation will reject it."""
    design = document.content.setdefault("design", {})
    return design if isinstance(design, dict) else {}


def _defines_factor(document: SettingsFile, paradigm: type[Paradigm[Any]], name: str) -> bool:
    """Return whether `name` has a meaning of its own in a task that is not validated yet."""
    declaration = paradigm.declaration
    own_names = (*declaration.factors, *declaration.columns, *paradigm.Settings.model_fields)
    return name in own_names or bool(_get_design(document).get(f"{name}s"))


def _get_own_block_factor(document: SettingsFile, paradigm: type[Paradigm[Any]]) -> str | None:
    factor = _get_design(document).get("block_by")
    return factor if isinstance(factor, str) and _defines_factor(document, paradigm, factor) else None


def _add_round_factor(document: SettingsFile, paradigm: type[Paradigm[Any]], leader: Protocol) -> str | None:
    """Label a task's blocks with the level that `leader` has in the same round, and return the factor's name.

    Both tasks then take the order of the levels from the same row of a Latin square.
    """
    design, factor = _get_design(document), str(leader.sections.design.block_by)
    if design.get("block_by") not in (None, factor) or _get_own_block_factor(document, paradigm):
        return None
    name = f"{leader.task_name}_{factor}" if _defines_factor(document, paradigm, factor) else factor
    levels = [format_level(level) for level in leader.layout.within[factor]]
    design |= {"block_by": name, "factors": merge_settings({name: levels}, design.get("factors") or {})}
    return name


def _complete_task(battery: Battery, name: str) -> Protocol:
    """Return the task `name` with what depends on the other tasks: its slots' factors and its hypotheses."""
    task = battery.tasks[name]
    design, analysis = task.sections.design, task.sections.analysis
    assert design.task
    slot_factors = {factor: len(levels) for factor, levels in battery.levels.items()}
    design = design.model_copy(update={"task": design.task.model_copy(update={"slot_factors": slot_factors})})
    if battery.hypotheses is not None:
        hypotheses = tuple(hypothesis for hypothesis in battery.hypotheses if hypothesis.task == name)
        analysis = analysis.model_copy(update={"hypotheses": hypotheses})
    return replace(task, sections=task.sections.model_copy(update={"design": design, "analysis": analysis}))
