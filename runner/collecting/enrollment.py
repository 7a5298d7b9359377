"""Assignment of participants to slots, and storage of a session log as a subject of the dataset."""

import itertools
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ...dataset.bids import encode_subject, get_rig_file, merge_task_files
from ...dataset.codes import write_codes
from ...dataset.columns import SESSION_METADATA_COLUMNS
from ...dataset.participants.record import ParticipantRecord
from ...dataset.rig_file import encode_rig_records
from ...dataset.session_log import SessionLog, find_session_logs, list_unfinished_session_logs
from ...dataset.study import Study, SubjectKind
from ...dataset.trial_tables import merge_session_tables
from ...dataset.writer import DatasetWriter
from ...paradigms.declaration import Column, format_level
from ...paradigms.design.agenda import Agenda
from ...paradigms.design.plan import Plan
from ...paradigms.design.settings import SESSION, Design
from ...protocols.battery import Battery
from ...protocols.validation import matches_level
from ...support.errors import InputError, format_suggestion
from ...support.text_formatting import format_list


def build_participant_columns(battery: Battery) -> dict[str, Column]:
    """Return the additional columns of `participants.tsv` in a human dataset."""
    session_config = battery.first_task.sections.sitting
    if name := min(session_config.questions.keys() & {*battery.levels}, default=None):
        raise InputError(
            f"sitting.questions.{name}: participants.tsv has such a column already. Use another name."
        )
    question_columns = {
        name: Column(description=question.text, levels=tuple(question.options))
        for name, question in session_config.questions.items()
    }
    return {**SESSION_METADATA_COLUMNS, **question_columns}


def _iter_sessions(writer: DatasetWriter) -> Iterator[tuple[str, str | None, Mapping[str, Any]]]:
    """Yield the participant label, session label and corrected metadata of every session that has started."""
    record = ParticipantRecord(writer.path, writer.study)
    for label, session in record.session_metadata:
        yield label, session, record.corrected[label]
    for path in list_unfinished_session_logs(writer.path):
        session_log = SessionLog.read(path)
        yield (
            session_log.label,
            session_log.session,
            {"kind": session_log.kind, **session_log.participant_metadata},
        )


def check_participants_file(writer: DatasetWriter, label: str, group: Mapping[str, Any]) -> None:
    """Raise `InputError` if `participants.tsv` could not be read or updated after a session of `label`."""
    record = ParticipantRecord(writer.path, writer.study)
    record.build_table()
    record.check_planned_row(label, group)
    if record.file.path.exists() and not os.access(record.file.path, os.W_OK):
        raise InputError(f"{record.file.path} is read-only, so the session could not be added to it.")


def check_session(design: Design, session: str | None) -> None:
    """Raise an `InputError` if `design.sessions` is set and does not contain `session`."""
    if design.sessions and session not in design.sessions:
        problem = (
            "The protocol has sessions, so --session is required."
            if session is None
            else f"--session {session}: unknown session."
        )
        raise InputError(f"{problem} {format_suggestion(session or '', design.sessions)}")


def make_group_filter(battery: Battery, levels: Mapping[str, Any]) -> Callable[[Mapping[str, Any]], bool]:
    """Return a predicate that is True for a mapping that has the between-subject `levels`."""
    for factor, requested_level in levels.items():
        if factor not in battery.levels:
            raise InputError(
                f"--level {factor}: not a between-subject factor. {format_suggestion(factor, battery.levels)}"
            )
        if not any(matches_level(str(requested_level), level) for level in battery.levels[factor]):
            raise InputError(
                f"--level {factor}={requested_level}: unknown level. "
                f"{format_suggestion(requested_level, battery.levels[factor])}"
            )
    return lambda group: all(
        matches_level(str(requested_level), group[factor]) for factor, requested_level in levels.items()
    )


@dataclass(frozen=True)
class SlotAssignment:
    """A participant's counterbalancing slot in a study."""

    slot: int
    replaces: str | None = None
    """The label of the participant who previously held the slot."""
    is_new: bool = True
    """False if the participant has an earlier session."""


def claim_slot(
    writer: DatasetWriter,
    battery: Battery,
    label: str,
    kind: SubjectKind,
    slot: int | None,
    session: str | None,
    levels: Mapping[str, Any],
) -> SlotAssignment:
    """Return the slot of the participant's earlier sessions, or `slot`, or the first free match."""
    matches_levels = make_group_filter(battery, levels)
    metadata_by_label = {}
    for other_label, other_session, metadata in _iter_sessions(writer):
        metadata_by_label.setdefault(other_label, metadata)
        if (other_session is None) != (session is None):
            advice = (
                "has no sessions, so leave out --session"
                if other_session is None
                else "has sessions, so give --session"
            )
            raise InputError(
                f"{writer.path} {advice}. List a study's sessions in design.sessions from its start."
            )
        is_same_session = (other_session or "").casefold() == (session or "").casefold()
        if other_label.casefold() != label.casefold() or (other_label == label and not is_same_session):
            continue
        if writer.has_session(other_label, other_session):
            session_text = f" in session {other_session}" if other_session else ""
            raise InputError(
                f"{writer.path} has a participant '{other_label}'{session_text} already, and data are never "
                "replaced. "
                "Labels are case-insensitive."
            )
        raise InputError(
            f"'{other_label}' has an unfinished session in "
            f"{find_session_logs(writer.path, other_session)[other_label].parent}. "
            "Continue it with --resume, store it with --finish, or delete that directory to discard it."
        )
    if earlier_metadata := metadata_by_label.get(label):
        assigned_slot = int(earlier_metadata["slot"])
        earlier_metadata = {**battery.get_group(assigned_slot), **earlier_metadata}
        is_same_slot = (kind, slot or assigned_slot) == (earlier_metadata["kind"], assigned_slot)
        if not (is_same_slot and matches_levels(earlier_metadata)):
            names = ("kind", "slot", *battery.levels)
            description = format_list(f"{name} {earlier_metadata[name]}" for name in names)
            raise InputError(f"'{label}' started with {description}, and must continue with the same values.")
        return SlotAssignment(assigned_slot, earlier_metadata.get("replaces"), is_new=False)
    for factor in battery.given_factors:
        if factor not in levels:
            choices = " or ".join(
                f"--level {factor}={format_level(level)}" for level in battery.levels[factor]
            )
            raise InputError(f"The {factor} of '{label}' is not randomly assigned. Specify it: {choices}.")
    if slot is not None and not matches_levels(battery.get_group(slot)):
        raise InputError(f"--slot {slot} has other levels than --level gives: {battery.get_group(slot)}.")
    same_kind_metadata = {
        other_label: metadata
        for other_label, metadata in metadata_by_label.items()
        if metadata["kind"] == kind
    }
    replaced = {metadata.get("replaces") for metadata in same_kind_metadata.values()}
    labels_by_slot = {
        metadata["slot"]: other_label
        for other_label, metadata in same_kind_metadata.items()
        if other_label not in replaced
    }
    slot = slot or next(
        candidate_slot
        for candidate_slot in itertools.count(1)
        if candidate_slot not in labels_by_slot and matches_levels(battery.get_group(candidate_slot))
    )
    return SlotAssignment(slot, labels_by_slot.get(slot))


def get_resumed_assignment(
    writer: DatasetWriter,
    session_log: SessionLog,
    battery: Battery,
    kind: SubjectKind,
    slot: int | None,
    levels: Mapping[str, Any],
) -> SlotAssignment:
    """Return the slot of a resumed session. Raise an `InputError` if the options contradict it."""
    assigned_slot = int(session_log.participant_metadata["slot"])
    corrected_levels = ParticipantRecord(writer.path, writer.study).get_corrected_levels(session_log.label)
    if (
        kind != session_log.kind
        or slot not in (None, assigned_slot)
        or not make_group_filter(battery, levels)(battery.get_group(assigned_slot) | corrected_levels)
    ):
        raise InputError(
            f"'{session_log.label}' started as kind {session_log.kind} in slot {assigned_slot}, and must "
            "continue with the same kind, slot and levels."
        )
    return SlotAssignment(assigned_slot)


def read_unfinished_log(writer: DatasetWriter, label: str, session: str | None = None) -> SessionLog:
    """Return the log of a session that was aborted and is not yet stored."""
    if writer.has_session(label, session):
        raise InputError(f"The session of '{label}' is stored already, so there is nothing to resume.")
    log_paths = {
        other_label: path
        for other_label, path in find_session_logs(writer.path, session).items()
        if not writer.has_session(other_label, session)
    }
    if label not in log_paths:
        raise InputError(
            f"{writer.path} has no unfinished session of '{label}'. {format_suggestion(label, log_paths)}"
        )
    return SessionLog.read(log_paths[label])


def hash_plans(plans: Mapping[str, Plan]) -> str:
    """Return the `plan_hash` of a session's log, which for several tasks joins theirs."""
    return "+".join(plan.hash for plan in plans.values())


def restore_agendas(
    study: Study, plans: Mapping[str, Plan], session_log: SessionLog | None
) -> dict[str, Agenda]:
    """Return the remaining trials of each task. Raise an `InputError` if a plan's hash has changed."""
    agendas = {name: Agenda(plan) for name, plan in plans.items()}
    if session_log is None:
        return agendas
    if hash_plans(plans) != session_log.participant_metadata["plan_hash"]:
        raise InputError(
            f"'{session_log.label}' started with different trials or settings (plan "
            f"{session_log.participant_metadata['plan_hash']}, not {hash_plans(plans)}). "
            "Use the protocol, seed and version of yokelab that the session started with."
        )
    for name, agenda in agendas.items():
        task_log = session_log.read_task(study.studies_by_task[name].task)
        while (
            task_log
            and agenda.pending
            and (key := (agenda.pending[0].number, agenda.pending[0].attempt)) in task_log.trial_rows
        ):
            agenda.record_result(agenda.pending[0], task_log.get_scores(key))
    return agendas


def list_draft_responses(task_log: SessionLog | None) -> list[tuple[str, float]]:
    """Return the action and the value of each response on the completed pages of an interrupted trial."""
    if not (task_log and task_log.draft) or (events := task_log.draft.events) is None:
        return []
    responses = events.loc[events["event"] == "response", ["trial_type", "value"]].to_numpy()
    return [(action, float(value)) for action, value in responses]


def store_session(
    writer: DatasetWriter, session_log: SessionLog, plans: Mapping[str, Plan], agendas: Mapping[str, Agenda]
) -> None:
    """Write the files of each task with a trial into the dataset. `writer.finish` must then add a row."""
    label, session, encoded_tasks = session_log.label, session_log.session, []
    for name, study in writer.study.studies_by_task.items():
        if not ((task_log := session_log.read_task(study.task)) and (task_log.trial_rows or task_log.draft)):
            continue
        omitted_keys = {SESSION, *writer.study.declaration.between} - {*plans[name].group}
        metadata = {
            **{
                key: value
                for key, value in session_log.participant_metadata.items()
                if key not in omitted_keys
            },
            "plan_hash": plans[name].hash,
            "complete": not agendas[name].pending,
            "practice_passed": agendas[name].practice_passed,
            "resumptions": len(task_log.rigs) - 1,
            **task_log.rigs[-1]["timing"],
        }
        tables = merge_session_tables(
            [*task_log.read_trial_tables().values(), *filter(None, [task_log.draft])]
        )
        writer.write_file(get_rig_file(study, label, session), encode_rig_records(task_log.rigs))
        write_codes(writer.path, study, task_log)
        encoded_tasks.append(encode_subject(study, label, session_log.kind, tables, metadata, session))
    if not encoded_tasks:
        raise InputError(
            f"'{label}' has no trial to store. To free the slot, delete {session_log.path.parent}."
        )
    writer.add_sessions(*merge_task_files(encoded_tasks))
