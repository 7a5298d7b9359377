"""Loading of stored datasets."""

import hashlib
import html
import json
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..paradigms.declaration import Column, Declaration
from ..paradigms.design.settings import SESSION
from ..support.errors import InputError, format_suggestion
from ..support.output_directory import DESCRIPTION_FILE
from ..support.text_formatting import format_list, sort_naturally
from .bids import build_trial_columns, get_session_file, sort_sessions
from .codes import apply_codes, get_codes_file
from .import_record import read_private_details
from .participants.record import ParticipantRecord
from .study import EXHIBITS_FILE, Study, read_study
from .traces import read_trace
from .trial_tables import EVENT_COLUMNS, TRIAL_KEY_COLUMNS
from .tsv import cast_columns, encode_table, read_table
from .withdrawals import read_withdrawals

_READER_THREAD_COUNT = 2
"""Threads help because decompressing and parsing traces releases the GIL."""


@dataclass(frozen=True)
class Dataset:
    """A dataset on disk. Its tables are read on first use, and each has a `subject` column."""

    path: Path
    study: Study

    def __repr__(self) -> str:
        kinds = ", ".join(
            f"{count} {kind}" for kind, count in self.participants["kind"].value_counts().items()
        )
        return f"<Dataset {self.path}: {', '.join(self.tasks)}, {kinds}>"

    def _repr_html_(self) -> str:
        text = "\n".join([repr(self), *self.account])
        table = self.participants if self.study.tasks else self.trials
        return f'<pre style="white-space: pre-wrap">{html.escape(text)}</pre>{table.to_html(max_rows=10)}'

    @property
    def tasks(self) -> list[str]:
        """The names of the tasks. If there are several, `select_task` gives the trials of each."""
        return list(self.study.studies_by_task)

    def select_task(self, name: str | None) -> "Dataset":
        """Return the data of the subjects who started the task `name`. None selects the only task."""
        studies = self.study.studies_by_task
        if name is None and len(studies) == 1:
            (name,) = studies
        if name is None or name not in studies:
            problem = (
                f"no task '{name}'."
                if name
                else "several tasks, so name one with --task, or in Python with task=NAME."
            )
            raise InputError(f"{self.path} has {problem} {format_suggestion(name or '', studies)}")
        return Dataset(self.path, studies[name]) if self.study.tasks else self

    @property
    def _task_study(self) -> Study:
        """The study of the only task. Every read of a task's files uses it, so tasks are never pooled."""
        return self.select_task(None).study

    @property
    def account(self) -> list[str]:
        """The import summary: sentences on how the tables were read, followed by what to check."""
        details = read_private_details(self.path, self.study)
        lines = list(details.get("summary", ()))
        if details.get("unused_columns"):
            lines.append(f"Columns not used: {format_list(details['unused_columns'], 12)}.")
        return [*lines, *(f"Check: {note}" for note in details.get("notes", ()))]

    @cached_property
    def declaration(self) -> Declaration:
        """The task's declaration, with `session` added as a factor if the dataset has sessions."""
        declaration = self.study.declaration
        if not self.sessions:
            return declaration
        return declaration.with_factor(
            SESSION, list(dict.fromkeys([*declaration.factors.get(SESSION, ()), *self.sessions]))
        )

    @cached_property
    def sessions(self) -> list[str]:
        """The labels of the stored sessions. The list is empty in a single-session study."""
        stored_sessions = sort_naturally(
            {session for _, session in self._session_keys if session is not None}
        )
        return sort_sessions(stored_sessions, self.study.declaration.factors.get(SESSION, ()))

    @cached_property
    def participant_record(self) -> ParticipantRecord:
        """The source of `participants`, which also lists the corrections in `participants.tsv`."""
        return ParticipantRecord(self.path, self.study)

    @property
    def _session_keys(self) -> list[tuple[str, str | None]]:
        return list(self.participant_record.session_metadata)

    @cached_property
    def sittings(self) -> pd.DataFrame:
        """A table with one row per subject and session, with its `slot`, `plan_hash` and other metadata."""
        if not self.sessions:
            return self.participants.drop(columns=SESSION, errors="ignore")
        return self.participant_record.build_session_table()

    @cached_property
    def participants(self) -> pd.DataFrame:
        """A table with one row per stored subject, whose `kind` is agent, human or demo."""
        return self.participant_record.build_table()

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A table of all trials, including practice and invalid ones, with codes and corrections applied."""
        columns = build_trial_columns(self.declaration)
        tables = {}
        for label, session in self._session_keys:
            raw_trials = read_table(self.file(label, "beh.tsv", session), columns)
            codes_path = get_codes_file(self.path, label, self._task_study.task_label, session)
            tables[label, session] = apply_codes(raw_trials, codes_path, columns)
        return self.participant_record.apply_corrections(_concatenate_sessions(tables, columns))

    @property
    def keys(self) -> list[str]:
        """The columns that identify a trial in `trials`, `events` and `traces`."""
        return ["subject", SESSION, *TRIAL_KEY_COLUMNS] if self.sessions else ["subject", *TRIAL_KEY_COLUMNS]

    @cached_property
    def events(self) -> pd.DataFrame:
        """A table with one row per stimulus or response. It is empty for imported data."""
        paths = {
            (label, session): self.file(label, "events.tsv", session) for label, session in self._session_keys
        }
        return _concatenate_sessions(
            {key: read_table(path, EVENT_COLUMNS) for key, path in paths.items() if path.exists()},
            EVENT_COLUMNS,
        )

    @property
    def subjects(self) -> list[str]:
        """The labels of the stored subjects, in natural order."""
        return list(self.participant_record.recorded)

    @property
    def recordings(self) -> list[str]:
        """The names of the stored recordings, which `traces` accepts."""
        task = f"_task-{self._task_study.task}" if self._task_study.task else ""
        names = (path.name for path in self.path.glob(f"sub-*/**/*{task}_recording-*_physio.tsv.gz"))
        return sorted({name.split("_recording-")[1].split("_")[0] for name in names})

    def trace_columns(self, recording: str) -> set[str]:
        """Return the names of the columns that any subject's file of `recording` has."""
        return {name for _, _, names in self._iter_trace_files(recording, self.subjects) for name in names}

    def traces(
        self, recording: str, subjects: Iterable[str] | None = None, columns: Collection[str] | None = None
    ) -> pd.DataFrame:
        """Return a table with one row per sample of `recording`. Join it to `trials` on `keys`.

        Args:
            recording: One of `recordings`.
            subjects: The labels of the subjects to read. The default is all subjects.
            columns: The columns to read besides the keys, if the recording has them. The default is all.
        """
        files = self._iter_trace_files(recording, self.subjects if subjects is None else subjects)
        with ThreadPoolExecutor(_READER_THREAD_COUNT) as executor:
            futures = {
                session_key: executor.submit(read_trace, path, names, columns)
                for session_key, path, names in files
            }
        tables = {session_key: future.result() for session_key, future in futures.items()}
        if not tables and recording not in self.recordings:
            raise InputError(
                f"{self.path} has no recording '{recording}'. {format_suggestion(recording, self.recordings)}"
            )
        return _concatenate_sessions(tables, {})

    def _iter_trace_files(
        self, recording: str, subjects: Iterable[str]
    ) -> Iterator[tuple[tuple[str, str | None], Path, list[str]]]:
        """Yield the (label, session), path and column names of each session that has `recording`."""
        requested_subjects = set(subjects)
        for label, session in self._session_keys:
            if (
                label in requested_subjects
                and (path := self.file(label, f"recording-{recording}_physio.tsv.gz", session)).exists()
            ):
                sidecar = self.file(label, f"recording-{recording}_physio.json", session)
                try:
                    names = json.loads(sidecar.read_bytes())["Columns"]
                except (OSError, ValueError, KeyError) as error:
                    raise InputError(f"{path}: cannot be read: {error}") from None
                yield (label, session), path, names

    @cached_property
    def exhibits(self) -> dict[tuple[str, str, str], NDArray[Any]]:
        """The agent's images for the report, keyed by (figure, row label, column header)."""
        path = self.path / self._task_study.get_task_path(EXHIBITS_FILE)
        if not path.exists():
            return {}
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
                keys = map(tuple, archive["names"].tolist())
                return {key: archive[f"arr_{index}"] for index, key in enumerate(keys)}
        except (EOFError, ValueError, KeyError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"{path}: cannot be read: {error}") from None

    def get_source(self) -> "Dataset":
        """Return the dataset as it is stored, which differs from this one only for a shared view."""
        return self

    def file(self, label: str, suffix: str, session: str | None = None) -> Path:
        """Return the path of the subject's file that ends in `suffix`, such as `events.tsv`."""
        return get_session_file(self.path, label, self._task_study.task_label, suffix, session)


def hash_trials(trials: pd.DataFrame) -> str:
    """Return a hash of `trials`, which derived results store in order to detect stale data."""
    return hashlib.sha256(encode_table(trials)).hexdigest()[:16]


def _concatenate_sessions(
    tables: Mapping[tuple[str, str | None], pd.DataFrame], columns: Mapping[str, Column]
) -> pd.DataFrame:
    """Concatenate per-session `tables`, prepending `subject` and, if there are sessions, `session`."""
    if not tables:
        return pd.DataFrame(columns=["subject", *columns])
    table = pd.concat(tables.values(), ignore_index=True).drop(
        columns=SESSION if any(session for _, session in tables) else [], errors="ignore"
    )
    row_counts = [len(session_table) for session_table in tables.values()]
    labels, sessions = zip(*tables, strict=True)
    if any(sessions):
        table.insert(0, SESSION, pd.Index(sessions).repeat(row_counts))
    table.insert(0, "subject", pd.Index(labels).repeat(row_counts))
    return cast_columns(table, columns)


def load(path: str | Path, task: str | None = None) -> Dataset:
    """Open a dataset that `run`, `collect` or `import` wrote.

    Args:
        path: The dataset directory. No code that the dataset refers to is imported or executed.
        task: The task to select from a dataset of several. Without it, such a dataset has only its
            `participants` and `tasks`.

    Returns:
        The dataset, whose tables are read on first use.
    """
    path = Path(path)
    study = read_study(path)
    read_withdrawals(path).require_finished(path)
    if not (path / DESCRIPTION_FILE).exists():
        advice = "Repeat that command" + (" with --resume" if study.origin == "collect" else "")
        raise InputError(f"{path} is incomplete: `{study.origin}` was interrupted. {advice} to finish it.")
    dataset = Dataset(path, study)
    return dataset.select_task(task) if task or len(study.tasks) == 1 else dataset


def open_all_tasks(dataset: Dataset) -> Dataset:
    """Return the dataset from which the task of `dataset` was selected, or `dataset` if none was."""
    return Dataset(dataset.path, read_study(dataset.path)) if dataset.study.task else dataset


def open_task(dataset: str | Path | Dataset, task: str | None) -> Dataset:
    """Return one task of a dataset or its directory. `task` may be None if there is only one."""
    return (dataset if isinstance(dataset, Dataset) else load(dataset)).select_task(task)
