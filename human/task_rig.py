"""The part of a rig that one of a session's several tasks uses."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..paradigms.contract import Body
from ..paradigms.declaration import Declaration
from ..support.errors import format_suggestion
from .rig import Rig, TaskRig
from .rig_validation import RigProblem, list_rig_names


def select_task_devices(rig: Rig, name: str, declaration: Declaration, body: Body) -> dict[str, Any]:
    """Return the fields of `rig` for the task `name`: the entries that it defines, with its own changes."""
    changes = rig.tasks.get(name, TaskRig())
    omitted = ["tasks", "round_trip", "port_baud", *changes.without]
    if not any(declaration.actions.values()):
        omitted.append("microphone")
    content = dict(iter(rig)) | {key: Rig.model_fields[key].default for key in omitted}
    content["touch"] = dict(rig.touch) | {
        site: rig.touch[entry] if isinstance(entry, str) else entry for site, entry in changes.touch.items()
    }
    content["off_screen"] = {**content["off_screen"], **changes.off_screen}
    content["prepare"] = [*dict.fromkeys([*content["prepare"], *changes.prepare])]
    content["keys"] = {**rig.keys, **changes.keys}
    for section, names in list_rig_names(declaration, body).items():
        kept_names = [key for key in content[section] if key in names]
        content[section] = (
            {key: content[section][key] for key in kept_names}
            if isinstance(content[section], Mapping)
            else kept_names
        )
    return content


def iter_unused_entries(rig: Rig, tasks: Mapping[str, tuple[Declaration, Body]]) -> Iterator[RigProblem]:
    """Yield each entry of `rig` that refers to no task of `tasks`, or to nothing that one of them defines."""
    names_by_task = {name: list_rig_names(*task) for name, task in tasks.items()}
    sections: dict[tuple[str, ...], tuple[Any, list[str]]] = {
        (section,): (
            getattr(rig, section),
            [name for names in names_by_task.values() for name in names[section]],
        )
        for section in next(iter(names_by_task.values()))
    }
    sections["tasks",] = rig.tasks, [*tasks]
    for task, changes in rig.tasks.items():
        sections["touch",][1].extend(entry for entry in changes.touch.values() if isinstance(entry, str))
        for section in ("keys", "touch", "off_screen", "prepare") if task in tasks else ():
            sections["tasks", task, section] = getattr(changes, section), names_by_task[task][section]
    for key, (entries, valid_names) in sections.items():
        for name in entries:
            if name not in valid_names:
                yield (
                    (*key, name),
                    f"the protocol does not define '{name}'. {format_suggestion(name, valid_names)}",
                )
