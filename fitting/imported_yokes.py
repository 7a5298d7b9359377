"""Twins for an imported data set, which has its subjects' cells but no plans or stimulus times."""

import warnings
from dataclasses import replace

from ..dataset.reader import Dataset
from ..protocols.battery import Battery
from ..protocols.protocol import Protocol
from ..simulation.yoking import Yoke
from ..support.errors import InputError, ProtocolWarning
from ..support.text_formatting import format_list
from .cells import FitData
from .design import (
    add_setting_factors,
    get_trial_levels,
    make_matched_plans,
    match_protocol_to_data,
    rename_columns,
)


def build_imported_yokes(dataset: Dataset, battery: Battery) -> tuple[Battery, list[dict[str, Yoke]]]:
    """Return `battery` with the design of `dataset`, and yokes with each subject's trial count in each cell.

    Raises:
        InputError: If the protocol cannot give a twin the cells of its subject.
    """
    tasks = dict(battery.tasks)
    sessions: dict[tuple[str, str | None], dict[str, Yoke]] = {}
    for name in dataset.tasks:
        protocol = battery.get_task(name if battery.has_tasks else None)
        task_dataset = dataset.select_task(name if battery.has_tasks else None)
        tasks[protocol.task_name], yokes = _build_task_yokes(task_dataset, protocol, dataset.subjects)
        for yoke in yokes:
            sessions.setdefault((yoke.label, yoke.session), {})[protocol.task_name] = yoke
    for (label, _), session in sessions.items():
        if len({yoke.slot for yoke in session.values()}) > 1:
            raise InputError(
                f"--yoke: subject {label} is in different between-subject groups in the tasks of "
                f"{dataset.path}. Select one task, as in load(DATASET, task=NAME)."
            )
    return replace(battery, tasks=tasks), list(sessions.values())


def _build_task_yokes(
    dataset: Dataset, protocol: Protocol, subjects: list[str]
) -> tuple[Protocol, list[Yoke]]:
    """Return the matched protocol and the yokes of one task. The order of `subjects` determines the slots."""
    if protocol.layout.adapted:
        raise InputError(
            f"--yoke: {protocol.name} adapts {format_list(protocol.layout.adapted)} to each subject, but "
            f"{dataset.path} was imported, so it has no plans that a twin could repeat."
        )
    data = _match_factors(
        FitData(dataset.trials, dataset.declaration, protocol.sections.analysis.exclusions), protocol
    )
    protocol = match_protocol_to_data(protocol, data, imported=True)
    vars(data).update(subjects=subjects)
    trial_counts = get_trial_levels(data)["subject"].value_counts()
    yokes = []
    for label, plans in zip(data.subjects, make_matched_plans(protocol, data, 1), strict=True):
        trial_count = sum(not trial.practice for plan in plans for trial in plan.trials)
        if trial_count != trial_counts.get(label, 0):
            raise InputError(
                f"--yoke: {protocol.name} plans only {trial_count} of the {trial_counts[label]} trials of "
                f"subject {label} in {dataset.path}. Use the protocol that `yokelab fit` wrote for them."
            )
        yokes += [Yoke(label, plan.slot, plan.trials, {}, plan.session) for plan in plans if trial_count]
    return protocol, yokes


def _match_factors(data: FitData, protocol: Protocol) -> FitData:
    """Return `data` with the factor names of `protocol`, and without within-subject factors that it lacks.

    A fit with --rename gives a factor of the protocol exactly the levels of the renamed column.
    """
    cells = get_trial_levels(data)
    known = {*protocol.declaration.factors, *type(protocol.paradigm.settings).model_fields}
    renamed, pooled = {}, []
    for name in (name for name in cells.columns[1:] if name not in known):
        levels = set(cells[name].dropna())
        matches = [
            factor
            for factor, planned in protocol.layout.levels.items()
            if factor not in cells and {*planned} == levels
        ]
        if len(matches) > 1:
            raise InputError(
                f"--yoke: the data's factor '{name}' has the levels of {format_list(matches)} in "
                f"{protocol.name}. Give the column the name of one of them, and import the data again."
            )
        if matches:
            renamed[name] = matches[0]
        elif cells.groupby("subject")[name].nunique().max() > 1:
            pooled.append(name)
    if pooled:
        message = (
            f"{protocol.name} has no factor {format_list(pooled)}, so the twins' trials pool its levels."
        )
        warnings.warn(message, ProtocolWarning, stacklevel=5)
    return add_setting_factors(rename_columns(data, renamed), protocol, pooled)
