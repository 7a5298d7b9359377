"""Preregistration of a protocol, and the checks of later commands against it."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..analysis.hypotheses import list_measures
from ..analysis.study_plan import StudyPlan, build_plan, dump_web_settings
from ..analysis.task_plans import TaskMeasures, combine_plans, describe_planned_tasks, list_plan_deviations
from ..dataset.preregistration import (
    PREREGISTRATION_FILE,
    Preregistration,
    hash_plan,
    read_preregistration,
    read_stored_preregistration,
    store_preregistration,
)
from ..dataset.records import catch_corrupt_content
from ..protocols.battery import Battery
from ..protocols.battery_loading import load_battery
from ..protocols.linting import emit_warnings
from ..protocols.loading import (
    PREREGISTRATION_SUFFIX,
    ProtocolSource,
    get_preregistration_path,
)
from ..support.errors import InputError, ProtocolWarning
from ..support.files import write_files_atomically
from ..support.text_formatting import describe_first_difference, format_list


@dataclass(frozen=True)
class PreregistrationFiles:
    """The files that `preregister` wrote."""

    document_path: Path
    """The document to upload to a registry."""
    plan_path: Path
    """The JSON plan, which `run` and `collect` store in their data set."""
    sha256: str

    def __str__(self) -> str:
        return (
            f"Upload both files to a registry before you collect data.\nDocument: {self.document_path}\n"
            f"Plan: {self.plan_path}\nSHA-256: {self.sha256}"
        )


def preregister(
    protocol: ProtocolSource,
    out: str | Path | None = None,
    subjects: int | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
) -> PreregistrationFiles:
    """Write a protocol's design, sample size, exclusion rules, analysis and hypotheses, with their hash.

    The plan of `NAME.yaml` is written to `NAME.preregistration.json` beside it, where `run` and `collect`
    find it. No file is ever overwritten.

    Args:
        protocol: A file path, the name of a built-in protocol, or a protocol that was loaded from either.
        out: The path of the document, ending in `.docx` or `.md`. The default is a Word file beside the plan.
        subjects: The planned sample size. The default is the protocol's `simulation.subjects`.
        overrides: Other keys to set, by their dotted names.

    Returns:
        The paths of the document and the plan, and the plan's hash.
    """
    from ..analysis.reporting.preregistration_document import ENCODERS, PlannedTask, build_chapters

    battery = load_battery(protocol, overrides, subjects=subjects)
    emit_warnings([battery])
    battery.make_plans(1)  # verifies that the design can be planned
    sections, plan_path = battery.first_task.sections, _require_plan_path(battery)
    document_path = plan_path.with_suffix(".docx") if out is None else Path(out)
    if document_path.suffix.lower() not in ENCODERS:
        raise InputError(f"--out {out}: the document’s name must end in {' or '.join(ENCODERS)}.")
    if sections.analysis.exclusions.subjects:
        raise InputError(
            "analysis.exclusions.subjects: a preregistration is public, so it cannot name subjects."
        )
    plan = build_battery_plan(battery) | {"subjects": sections.simulation.subjects}
    preregistration = Preregistration(
        format_version=2 if battery.has_tasks else 1, sha256=hash_plan(plan), plan=plan
    )
    files = {plan_path: preregistration.encode_json()}
    if plan_path.exists():
        existing = _read_intact_file(plan_path)
        if existing.sha256 != preregistration.sha256:
            raise InputError(
                f"{plan_path} has another plan ({describe_first_difference(dict(existing.plan), plan)}), and "
                "is never overwritten. If that plan was not registered, delete it and its document."
            )
        files = {}
    if document_path.exists():
        raise InputError(
            f"{document_path} exists, and is never overwritten. Delete it, or choose another --out."
        )
    tasks = {
        name: PlannedTask(
            task.browser_declaration if "web" in task.resolved() else task.declaration,
            task.sections.design,
            task.sections.analysis,
        )
        for name, task in battery.tasks.items()
    }
    task_titles = dict.fromkeys(task.declaration.title for task in tasks.values())
    title = battery.name if battery.has_title else "; ".join(task_titles)
    encode = ENCODERS[document_path.suffix.lower()]
    content = encode(f"Preregistration: {title}", build_chapters(preregistration, tasks))
    write_files_atomically(files | {document_path: content})
    return PreregistrationFiles(document_path, plan_path, preregistration.sha256)


def build_battery_plan(battery: Battery) -> StudyPlan:
    """Return the plan of a protocol with one or several tasks, without a sample size."""
    plans = {name: build_plan(task.resolved(), task.declaration) for name, task in battery.tasks.items()}
    plan = (
        combine_plans(plans, battery.context, battery.hypotheses)
        if battery.has_tasks
        else plans[battery.first_task.task_name]
    )
    web = dump_web_settings(battery.first_task.resolved())
    return plan | ({"web": web} if web else {})


def attach_preregistration(protocol: ProtocolSource, dataset: str | Path) -> Path:
    """Store an existing preregistration in a data set that was imported or completed without it.

    Args:
        protocol: The protocol that was preregistered, or the path of its JSON plan.
        dataset: The data set's directory. A different preregistration in it is never replaced.

    Returns:
        The path of the plan in the data set.
    """
    from ..dataset.reader import load, open_all_tasks

    is_plan = isinstance(protocol, str | Path) and Path(protocol).suffix == ".json"
    path = Path(str(protocol)) if is_plan else _require_plan_path(protocol)
    if not path.exists():
        raise InputError(
            f"{path} does not exist. Only a plan that `yokelab preregister` wrote can be attached."
        )
    preregistration, loaded = _read_intact_file(path), open_all_tasks(load(dataset))
    plan, study = preregistration.plan, loaded.study
    with catch_corrupt_content(path):
        if "tasks" in plan or study.tasks:
            is_matching = bool(study.tasks) and not {*plan.get("tasks", ())}.isdisjoint(loaded.tasks)
        else:
            has_measure = any(item["measure"] in loaded.trials for item in plan["analysis"]["hypotheses"])
            is_matching = plan["task"] == study.declaration.task or has_measure
        planned_tasks = describe_planned_tasks(plan)
    if not is_matching:
        names = format_list(f"'{name}'" for name in loaded.tasks)
        reason = "" if "tasks" in plan or study.tasks else ", with no measure of its hypotheses"
        raise InputError(f"{path} plans {planned_tasks}, but {loaded.path} has data of {names}{reason}.")
    stored = read_stored_preregistration(loaded.path)
    if stored and stored.plan != preregistration.plan:
        raise InputError(f"{loaded.path / PREREGISTRATION_FILE} has another plan, and is never overwritten.")
    store_preregistration(loaded.path, preregistration, len(loaded.subjects))
    return loaded.path / PREREGISTRATION_FILE


def find_preregistration(battery: Battery, dataset: Path | None = None) -> Preregistration | None:
    """Return the preregistration that is stored in `dataset`, or else that of `battery`, if there is one."""
    stored = read_stored_preregistration(dataset) if dataset else None
    path = battery.preregistration_path
    return stored or (_read_intact_file(path) if path and path.exists() else None)


def list_plan_warnings(battery: Battery, preregistration: Preregistration | None) -> list[str]:
    """Return a warning for each deviation of `battery` from `preregistration`, or for an edited plan."""
    if preregistration is None:
        return []
    if not preregistration.is_intact:
        return [
            f"The plan in {PREREGISTRATION_FILE} no longer matches its hash. Restore the registered file."
        ]
    tasks = {
        name: TaskMeasures(
            task.declaration, list_measures(task.declaration, task.sections.design, task.sections.analysis)
        )
        for name, task in battery.tasks.items()
    }
    actual = {"web": {}} | build_battery_plan(battery)
    with catch_corrupt_content("The preregistration"):
        deviations = list_plan_deviations(preregistration.plan, actual, tasks)
    return [
        f"{key} deviates from the preregistration, as the report will state. Planned: {planned}. Now: {now}."
        for key, planned, now in deviations
    ]


def emit_plan_warnings(battery: Battery, preregistration: Preregistration | None) -> None:
    """Issue each of `list_plan_warnings` as a `ProtocolWarning`."""
    for message in list_plan_warnings(battery, preregistration):
        warnings.warn(message, ProtocolWarning, stacklevel=3)


def _require_plan_path(source: ProtocolSource) -> Path:
    if path := get_preregistration_path(source):
        return path
    raise InputError(f"Save the protocol as NAME.yaml, so that its plan can be NAME{PREREGISTRATION_SUFFIX}.")


def _read_intact_file(path: Path) -> Preregistration:
    preregistration = read_preregistration(path)
    if not preregistration.is_intact:
        raise InputError(
            f"{path}: the plan no longer matches its hash. Restore the file that was registered."
        )
    return preregistration
