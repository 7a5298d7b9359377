"""The protocol with which a data set is fitted: its own, the user's, or a built-in one."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..agent.contract import Agent
from ..dataset.reader import Dataset
from ..protocols import plugins
from ..protocols.battery import Battery
from ..protocols.battery_loading import address_overrides, load_battery
from ..protocols.loading import ProtocolSource, list_builtin_protocols, load_protocol
from ..protocols.stored import load_stored_battery
from ..support.errors import InputError
from ..support.yaml_file import read_document


def resolve_battery(
    model: str | type[Agent[Any]],
    dataset: Dataset,
    source: ProtocolSource | None,
    overrides: Mapping[str, Any],
    rename: Mapping[str, str] | None = None,
) -> Battery:
    """Return the study's protocol with `model` as the agent of the data's task.

    Imported data that belong to no built-in task use a built-in protocol of one of the agent's tasks: the
    first that records one of their measures, under its name in `rename`.
    """
    agent = model
    if isinstance(model, str):  # the full name keeps the protocol's parameters for this agent
        model, agent = plugins.AGENT_REGISTRY.resolve_class(model, Path())
    overrides = {**overrides, "agent.model": model}
    task = dataset.declaration.task
    imported = dataset.study.protocol is None
    if source is None and not imported:
        return load_stored_battery(dataset, overrides)
    is_plain_table = imported and task not in plugins.PARADIGM_REGISTRY.builtin_names
    if source is None:
        tasks = getattr(agent, "tasks", ()) if is_plain_table else [task]
        source = _find_builtin_protocol(dataset, tasks, rename or {})
    if source is None:
        raise InputError(f"{dataset.path} does not record its task. Specify a protocol with --protocol.")
    battery = load_battery(source)
    task_name = (dataset.study.task or task) if battery.has_tasks else None
    battery = load_battery(battery, address_overrides(overrides, task_name))
    protocol = battery.get_task(task_name)
    if not is_plain_table and task != protocol.declaration.task:
        raise InputError(
            f"--protocol is for the task '{protocol.declaration.task}', but the data are from the task "
            f"'{task}'."
        )
    return battery


def _find_builtin_protocol(
    dataset: Dataset, tasks: Sequence[str], rename: Mapping[str, str]
) -> ProtocolSource | None:
    """Return the first built-in protocol of `tasks` that records one of the data's measures, or else any.

    The protocol named after a task is tried first. Settings are removed from its factors, because the data
    determine which settings varied.
    """
    measure_columns = {
        rename.get(measure.column, measure.column)
        for measure in dataset.declaration.measures
        if measure.column in dataset.trials
    }
    paths = list_builtin_protocols()
    names = {task: task.replace("_", "-") for task in tasks}
    for task, name in names.items():
        for path in sorted(paths.values(), key=lambda path: path.stem != name):
            content = read_document(path).content
            if content.get("paradigm") != task:
                continue
            protocol = load_protocol(path)
            declaration = protocol.declaration
            if any(measure.column in measure_columns for measure in declaration.measures):
                for setting in declaration.factors.keys() - protocol.paradigm.declaration.factors.keys():
                    del content["design"]["factors"][setting]
                return content
    return next((name for name in names.values() if name in paths), None)
