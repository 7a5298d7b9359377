"""Loading of the protocol that is stored in a data set, and resumption of its study."""

import copy
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from ..agent.registry import ENVIRONMENTS, FORMER_DEFAULT_AGENTS
from ..support.errors import InputError
from ..support.text_formatting import describe_first_difference
from .battery import Battery
from .battery_loading import address_overrides, apply_battery_overrides, load_battery
from .loading import ProtocolSource, apply_overrides, parse_protocol
from .protocol import Protocol

if TYPE_CHECKING:
    from ..dataset.reader import Dataset
    from ..dataset.study import Study


def load_stored_battery(dataset: "Dataset", overrides: Mapping[str, Any] | None = None) -> Battery:
    """Load the protocol stored in `dataset`, running no code or program that `overrides` does not name.

    If `dataset` is one of several tasks, all of them are loaded, and a key that names no task applies to that
    one. The stored settings of a built-in environment can name a program, so the default one replaces it.
    """
    from ..dataset.reader import open_all_tasks

    study = open_all_tasks(dataset).study
    if study.protocol is None:
        raise InputError(f"{dataset.path} was imported, so it contains no protocol.")
    content = copy.deepcopy(dict(study.protocol))
    overrides = address_overrides(overrides or {}, dataset.study.task if study.tasks else None)
    entries = {f"tasks.{entry['name']}.": entry for entry in content.get("tasks", ())} or {"": content}
    for prefix, entry in entries.items():
        for name in ENVIRONMENTS:
            entry["simulation"].pop(name, None)
        plugin_names = {"paradigm": entry["paradigm"], "agent.model": entry["agent"]["model"]}
        untrusted_names = {key: name for key, name in plugin_names.items() if ":" in str(name)}
        if environment := entry["simulation"].get("environment"):  # An installed one can start a program too.
            untrusted_names["simulation.environment"] = environment
        for key, name in untrusted_names.items():
            if prefix + key not in overrides:
                raise InputError(
                    f"{dataset.path} names the code '{name}', which is not run automatically. If you trust "
                    f"it, name it yourself: --set {prefix}{key}=FILE.py:CLASS"
                )
    return load_battery(content, overrides)


def resume_battery(
    source: ProtocolSource,
    overrides: Mapping[str, Any] | None,
    study: "Study | None",
    *,
    subjects: int | None = None,
    seed: int | None = None,
) -> Battery:
    """Load `source` with the defaults and the default agent that applied when `study` began.

    The result plans the trials of `study`. Values that `source` or `overrides` set explicitly are unchanged.
    If `study` is None, this equals `apply_battery_overrides`.
    """
    stored_agent = ((study and study.protocol) or {}).get("agent", {}).get("model")
    default_agent = stored_agent if stored_agent in FORMER_DEFAULT_AGENTS else None
    battery = apply_battery_overrides(source, overrides, default_agent, subjects=subjects, seed=seed)
    studies = study.studies_by_task if study else {}
    return replace(
        battery,
        tasks={name: _apply_stored_defaults(task, studies.get(name)) for name, task in battery.tasks.items()},
    )


def _apply_stored_defaults(protocol: Protocol, study: "Study | None") -> Protocol:
    stored = (study and study.protocol) or {}
    task = protocol.paradigm.declaration.task
    if study is None or task not in stored:
        return protocol
    changes = dict(
        _iter_stored_defaults(protocol.paradigm.settings, stored[task], study.hashed_settings or {}, task)
    )
    for section in ("design", "sitting", "analysis"):
        changes |= _iter_stored_defaults(
            getattr(protocol.sections, section), stored.get(section, {}), {}, section
        )
    if changes:
        protocol = apply_overrides(protocol, changes)
    if resolve_stored_protocol(protocol, study).get(task) == protocol.resolved()[task]:
        protocol = replace(protocol, hashed_settings=study.hashed_settings)
    return protocol


def resolve_stored_protocol(protocol: Protocol, study: "Study") -> dict[str, Any]:
    """Return the protocol of `study`, with defaults for newer keys and with the agent of `protocol`.

    It is parsed with the classes of `protocol`, so no code that the study names is run.
    """
    stored, current = dict(study.protocol or {}), protocol.resolved()
    content = stored | {key: current[key] for key in ("paradigm", "agent", "simulation")}
    try:
        return parse_protocol(content, protocol).resolved()
    except InputError:
        return stored


def describe_protocol_difference(protocol: Protocol, study: "Study", sections: tuple[str, ...]) -> str | None:
    """Describe the first key of `sections` in which `protocol` differs from `study`, or return None."""
    stored, current = (
        {key: content.get(key) for key in sections}
        for content in (resolve_stored_protocol(protocol, study), protocol.resolved())
    )
    return None if stored == current else describe_first_difference(stored, current)


def _iter_stored_defaults(
    settings: BaseModel, stored: Mapping[str, Any], stored_explicit: Mapping[str, Any], key: str
) -> Iterator[tuple[str, Any]]:
    """Yield the dotted key and stored value of each setting whose default differs from the stored one.

    Settings that are set explicitly, in `settings` or in `stored_explicit`, are skipped.
    """
    current_values = settings.model_dump(mode="json")
    for name, value in settings:
        if name not in stored or current_values[name] == stored[name] or isinstance(value, Mapping):
            continue
        if isinstance(value, BaseModel) and isinstance(stored[name], Mapping):
            yield from _iter_stored_defaults(
                value, stored[name], stored_explicit.get(name, {}), f"{key}.{name}"
            )
        elif name not in settings.model_fields_set and name not in stored_explicit:
            yield f"{key}.{name}", stored[name]
