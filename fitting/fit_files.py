"""The files of a fit: its record with the check and the scores, its protocol, tables and figures."""

from dataclasses import replace

from ..analysis.reporting.fits.report_items import iter_fit_items
from ..analysis.reporting.watermarks import WATERMARKS
from ..analysis.result import to_jsonable
from ..analysis.stats.exclusions import EXCLUDED_SUBJECT
from ..dataset.fit_record import MISFIT_BY_STATUS, FitRecord, ScreeningRules, get_check_status
from ..dataset.fits import FIT_FILE
from ..dataset.reader import hash_trials
from ..protocols.battery import Battery
from ..protocols.battery_loading import apply_battery_overrides
from ..protocols.protocol import Protocol
from ..protocols.revisions import list_revision_notices
from ..support.text_formatting import format_subjects
from .fit_task import FitTask
from .held_out import add_held_out_scores
from .job import Job, encode_result_files
from .predictive_check import add_predictive_check
from .result import PROTOCOL_FILE, EstimationResult


def encode_fit(result: EstimationResult, task: FitTask, model: str, job: Job) -> dict[str, bytes]:
    """Check and score `result`, and return the content of each of its files by name."""
    protocol = task.protocol
    flags = [*list_revision_notices([protocol]), *result.flags, *task.omissions.values()]
    result = add_predictive_check(replace(result, flags=flags), task.data, protocol, list(task.omissions))
    result = add_held_out_scores(result, task.data, protocol, job)
    result = _add_excluded_subjects(result, task)
    record = _build_record(result, task, model)
    header = "".join(
        f"# {' '.join(line.split())}\n" for line in (f"Fitted to {record.kind} data.", *record.flags)
    )
    fitted = _apply_fit(result.apply_to_protocol(protocol), task.battery)
    items = iter_fit_items(record, task.dataset.declaration, model)
    return {
        PROTOCOL_FILE: (header + fitted.to_yaml()).encode(),
        **result.files,
        **encode_result_files(FIT_FILE, record, items, WATERMARKS.get(record.kind, "")),
    }


def _add_excluded_subjects(result: EstimationResult, task: FitTask) -> EstimationResult:
    """Return `result` with the trial counts and the labels of the subjects that were not fitted."""
    trials, data, reasons = task.trials, task.data, task.protocol.sections.analysis.exclusions.subjects
    named_count = int(trials["subject"].isin(reasons).sum())
    counts = {EXCLUDED_SUBJECT: named_count, "non_responder": len(trials) - len(data.trials) - named_count}
    labels_by_reason: dict[str, list[str]] = {}
    for label in trials["subject"].unique():
        if label not in result.subjects:
            default_reason = (
                "too few trials remain after the exclusions" if label in data.subjects else "non-responder"
            )
            labels_by_reason.setdefault(reasons.get(label, default_reason), []).append(label)
    flags = [
        f"The fit leaves out {format_subjects(labels, len(labels))} ({reason})."
        for reason, labels in labels_by_reason.items()
    ]
    left_out = {reason: count for reason, count in counts.items() if count} | result.left_out
    return replace(result, left_out=left_out, flags=[*result.flags, *flags])


def _apply_fit(fitted: Protocol, battery: Battery) -> Protocol | Battery:
    """Return `fitted`, or all tasks of `battery` with the agent of `fitted` in its task."""
    if not battery.has_tasks:
        return fitted
    agent = fitted.resolved()["agent"]
    return apply_battery_overrides(battery, {"name": fitted.name, f"tasks.{fitted.task_name}.agent": agent})


def _build_record(result: EstimationResult, task: FitTask, model: str) -> FitRecord:
    analysis = task.protocol.sections.analysis
    return FitRecord(
        model=model,
        task=task.dataset.study.task,
        agent_revision=task.protocol.agent.revision,
        kind=task.kind,
        trials_hash=hash_trials(task.trials),
        description=result.description,
        n_subjects=len(result.subjects),
        n_trials=result.n_trials,
        left_out=result.left_out,
        exclusions=ScreeningRules(
            exclusions=to_jsonable(analysis.exclusions), responders=to_jsonable(analysis.responders)
        ),
        parameters=to_jsonable(result.parameters),
        comparison=result.comparison,
        misfit=MISFIT_BY_STATUS.get(get_check_status(result.checks)),
        flags=tuple(result.flags),
        tables=to_jsonable(result.tables) | {"checks": result.checks},
        held_out=result.held_out,
    )
