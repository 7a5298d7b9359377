"""Paths and encoders for the files of a BIDS behavioural dataset."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from pydantic_core import to_json

from ..paradigms.declaration import TRIAL_COLUMNS, Column, Declaration
from ..paradigms.design.settings import SESSION
from ..support.errors import InputError
from ..support.output_directory import BIDS_VERSION
from ..support.text_formatting import sort_naturally
from .cells import escape_cell
from .columns import SUBJECT_KEY
from .study import Study, SubjectKind
from .traces import encode_trace
from .trial_tables import EVENT_COLUMNS, Columns, TrialTables, select_rows, to_columns
from .tsv import cast_columns, compute_largest_magnitudes, encode_table

_LABEL_PATTERN = "[A-Za-z0-9]{1,64}"
TRACE_COLUMNS = {
    "trial": TRIAL_COLUMNS["trial"],
    "attempt": TRIAL_COLUMNS["attempt"],
    "time": Column(description="The exact time, from the start of the trial.", units="s"),
}


@dataclass(frozen=True)
class SubjectFiles:
    """The encoded files of one session's `beh` directory, keyed by file name."""

    label: str
    files: Mapping[str, bytes]
    session: str | None = None


def build_trial_columns(declaration: Declaration) -> dict[str, Column]:
    """Return every column that a trial table of `declaration` can have."""
    factors = {}
    for name, levels in declaration.factors.items():
        description = "A factor of the design."
        if levels and not any(isinstance(level, str) for level in levels):
            factors[name] = Column(description=description, units=declaration.factor(name).units)
        else:
            factors[name] = Column(description=description, kind="level", levels=tuple(map(str, levels)))
    return {**TRIAL_COLUMNS, "status": declaration.status_column, **factors, **declaration.columns}


def format_file_stem(label: str, task: str, session: str | None = None) -> str:
    """Return the prefix of a session's file names. BIDS allows only letters and digits in labels."""
    for entity, text in (("subject", label), ("session", session)):
        if text is not None and not re.fullmatch(_LABEL_PATTERN, text):
            raise InputError(f"The {entity} label '{text}' must be 1 to 64 letters (A to Z) and digits.")
    return "_".join([*_format_entities(label, session), f"task-{re.sub(r'[^A-Za-z0-9]', '', task)}"])


def get_session_directory(label: str, session: str | None = None) -> Path:
    """Return the relative path `sub-X`, or `sub-X/ses-Y` if `session` is given."""
    return Path(*_format_entities(label, session))


def _format_entities(label: str, session: str | None) -> list[str]:
    return [f"sub-{label}"] if session is None else [f"sub-{label}", f"ses-{session}"]


def list_labels(directory: Path, prefix: str) -> list[str]:
    """Return the label X of each entry named `<prefix>-X` in `directory`, in natural order.

    Names that are not valid BIDS entities, such as `sub-01.zip` or `sub-01 copy`, are ignored.
    """
    names = [path.name for path in directory.iterdir()] if directory.is_dir() else []
    return sort_naturally(
        match[1] for name in names if (match := re.fullmatch(f"{prefix}-({_LABEL_PATTERN})", name))
    )


_SessionT = TypeVar("_SessionT", bound=str | None)


def sort_sessions(sessions: Iterable[_SessionT], planned_sessions: Sequence[object]) -> list[_SessionT]:
    """Return `sessions` in the order of `planned_sessions`, with unplanned sessions last."""
    return sorted(
        sessions,
        key=lambda session: (
            planned_sessions.index(session) if session in planned_sessions else len(planned_sessions)
        ),
    )


def list_sessions(directory: Path, label: str) -> list[str | None]:
    """Return a subject's stored session labels, or `[None]` in a single-session study."""
    return [*list_labels(directory / f"sub-{label}", "ses")] or [None]


def get_session_file(directory: Path, label: str, task: str, suffix: str, session: str | None = None) -> Path:
    """Return the path of the session file that ends in `suffix`, such as `beh.tsv`."""
    return directory.joinpath(
        *_format_entities(label, session), "beh", f"{format_file_stem(label, task, session)}_{suffix}"
    )


def get_rig_file(study: Study, label: str, session: str | None = None) -> str:
    """Return the relative path of the record of the rig on which a subject did the task of `study`."""
    entities = [*_format_entities(label, session), *([f"task-{study.task}"] if study.task else [])]
    return f"code/rigs/{'_'.join(entities)}.json"


def encode_json(content: Mapping[str, Any]) -> bytes:
    """Encode `content` as a UTF-8 JSON file, such as a sidecar."""
    return to_json(content, indent=2) + b"\n"


def describe_columns(columns: Mapping[str, Column], names: Any) -> dict[str, Any]:
    """Return the sidecar entries of the columns in `names`."""
    entries = {}
    for name in (name for name in names if name in columns):
        column = columns[name]
        entries[name] = {"Description": column.description}
        if column.units:
            entries[name]["Units"] = column.units
        if column.scale:
            entries[name] |= {"Minimum": column.scale.low, "Maximum": column.scale.high}
        if column.levels:
            entries[name]["Levels"] = {escape_cell(level): level for level in column.levels}
    return entries


def encode_subject(
    study: Study,
    label: str,
    kind: SubjectKind,
    tables: TrialTables,
    participant_metadata: Mapping[str, Any],
    session: str | None = None,
) -> SubjectFiles:
    """Encode the files of one session.

    The `participant_metadata` of a subject's first session, such as `slot`, go into `participants.tsv`.
    """
    declaration = study.declaration
    file_stem = format_file_stem(label, study.task_label, session)
    task = {"TaskName": study.task_label, "TaskDescription": declaration.title}
    files = {}

    def add_table(suffix: str, table: Columns, columns: Mapping[str, Column], **entries: Any) -> None:
        files[f"{file_stem}_{suffix}.tsv"] = encode_table(table, columns)
        files[f"{file_stem}_{suffix}.json"] = encode_json(
            task | entries | describe_columns(columns, table) | compute_largest_magnitudes(table, columns)
        )

    subject = {SUBJECT_KEY: {"kind": kind, **participant_metadata}}
    add_table("beh", tables.trial_columns, build_trial_columns(declaration), **subject)
    if tables.event_columns is not None:
        add_table("events", tables.event_columns, EVENT_COLUMNS)
    for recording, trace in tables.trace_columns.items():
        content, timing = encode_trace(trace, tables.trial_columns)
        sidecar = {
            **timing,
            "Columns": list(trace),
            **describe_columns({**TRACE_COLUMNS, **declaration.signals}, trace),
        }
        files[f"{file_stem}_recording-{recording}_physio.tsv.gz"] = content
        files[f"{file_stem}_recording-{recording}_physio.json"] = encode_json(sidecar)
    return SubjectFiles(label, files, session)


def merge_task_files(encoded_tasks: Iterable[SubjectFiles]) -> list[SubjectFiles]:
    """Return one `SubjectFiles` for each session, so that all its tasks are stored at once."""
    sessions: dict[tuple[str, str | None], dict[str, bytes]] = {}
    for encoded in encoded_tasks:
        sessions.setdefault((encoded.label, encoded.session), {}).update(encoded.files)
    return [SubjectFiles(label, files, session) for (label, session), files in sessions.items()]


def get_between_levels(trials: pd.DataFrame, declaration: Declaration) -> dict[str, dict[str, Any]]:
    """Return each `subject`'s level of each between-subject factor in `trials`, or None for no level."""
    names = [name for name in declaration.between if name != SESSION and name in trials]
    if not names:
        return {}
    main_trials_first = trials[["subject", "practice", *names]].sort_values("practice", kind="stable")
    levels = main_trials_first.groupby("subject")[names].first().astype(object)
    return levels.where(levels.notna(), None).to_dict("index")  # pyright: ignore


def encode_participant_trials(
    study: Study, trials: pd.DataFrame, labels: Mapping[str, str], private_ids: Collection[str] = ()
) -> Iterator[SubjectFiles]:
    """Encode the sessions of many participants from one table of `trials`, without events or traces.

    `labels` maps each ID in the `subject` column to its BIDS label, which also replaces each of `private_ids`
    as the `original_id`.
    """
    table = to_columns(cast_columns(trials, build_trial_columns(study.declaration)))
    original_ids, levels = table.pop("subject"), get_between_levels(trials, study.declaration)
    for rows in trials.groupby(["subject", trials.get(SESSION, np.zeros(len(trials), int))]).indices.values():
        original_id = original_ids[rows[0]]
        label = labels[original_id]
        session = str(trials[SESSION].iat[rows[0]]) if SESSION in trials else None
        metadata = {"original_id": label if original_id in private_ids else original_id}
        metadata |= levels.get(original_id, {})
        tables = TrialTables(select_rows(table, np.asarray(rows)))
        yield encode_subject(study, label, "human", tables, metadata, session)


def encode_description(study: Study) -> bytes:
    """Encode `dataset_description.json` for `study`."""
    generator = {"Name": "yokelab", "Version": study.versions["yokelab"]}
    return encode_json(
        {"Name": study.name, "BIDSVersion": BIDS_VERSION, "DatasetType": "raw", "GeneratedBy": [generator]}
    )


def encode_readme(study: Study) -> bytes:
    """Encode the dataset's `README`, which marks simulated data as such."""
    origins = {
        "run": "SIMULATED DATA. Every subject is a computational agent; no person took part.",
        "collect": "Collected with yokelab. Subjects of kind `demo` are dry runs, not measurements.",
        "import": "Imported from tables that were made by other software.",
    }
    tasks = (
        f"\nThe tasks are {', '.join(study.studies_by_task)}; select one with task=NAME."
        if study.tasks
        else ""
    )
    return (
        f"{study.name}\n\n{study.declaration.title}. {origins[study.origin]}\n\n"
        "Each subject has a table of trials (_beh.tsv), and may have one of stimuli and responses\n"
        "(_events.tsv) and traces (_physio.tsv.gz). Times are in seconds; lateral quantities are\n"
        "positive to the subject's right. code/study.json holds the settings and the software\n"
        f"versions. Read it all in Python with yokelab.dataset.load.{tasks}\n"
    ).encode()
