"""The session log, to which each trial is written as one line of JSON as soon as it ends.

Session logs and voice recordings are private, so they are stored next to the dataset, not in it.
"""

import json
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ..paradigms.design.settings import SESSION
from ..paradigms.trial_loop import Scores, select_coded_scores
from ..support.errors import InputError
from ..support.files import attach_path_to_errors, write_atomically
from .bids import get_session_directory
from .records import catch_corrupt_content, require_format_version
from .study import SubjectKind
from .trial_tables import Columns, TrialTables

FORMAT_VERSION = 1
TrialKey = tuple[int, int]
"""A (trial number, attempt number) pair."""
_FILE_NAME = "journal.jsonl"
_TASK_FILE_NAME = "trials.jsonl"
_UNMODIFIED_NOTE = "The file was not modified."


def get_private_directory(dataset: Path) -> Path:
    """Return the directory that holds the session logs and voice recordings of `dataset`."""
    dataset = dataset.resolve()
    return dataset.with_name(f"{dataset.name}-private")


def get_log_path(dataset: Path, label: str, session: str | None = None) -> Path:
    """Return the path of the log of one session of the subject `label`."""
    return get_private_directory(dataset) / get_session_directory(label, session) / _FILE_NAME


@dataclass
class SessionLog:
    """The append-only log of one session. A truncated last line is ignored.

    Each of several tasks has a log of its own, in a subdirectory. The session's log then has only its header.
    """

    path: Path
    label: str
    kind: SubjectKind
    participant_metadata: dict[str, Any]
    """The subject's row of `participants.tsv`: `slot`, `plan_hash`, and the participant's answers."""
    start_timestamp: float
    """The start of the session, in seconds since the Unix epoch."""
    trial_rows: dict[TrialKey, Scores] = field(default_factory=dict)
    """The row of each finished trial, in presentation order, without any response code."""
    rigs: list[Mapping[str, Any]] = field(default_factory=list)
    """The rig and its timing, recorded each time that the session was started or resumed."""
    scores_by_word: dict[TrialKey, Mapping[str, Scores]] = field(default_factory=dict)
    """For each trial with a spoken response, the scores that each word would give."""
    words: dict[TrialKey, str | None] = field(default_factory=dict)
    """The latest code of each spoken trial. None means that the sound was not a word."""
    texts: list[Mapping[str, Any]] = field(default_factory=list)
    """Each version of each free text, and each note, with its `trial`, `attempt` and `name`."""
    draft: TrialTables | None = None
    """The completed pages of a trial that is unfinished."""
    draft_answers: Mapping[str, Any] = field(default_factory=dict)
    """The answer to each item of those pages."""
    _size: int = 0

    def read_trial_tables(self) -> dict[TrialKey, TrialTables]:
        """Read the tables of each finished trial. A server holds too many logs to keep them in memory."""
        entries = (json.loads(line) for line in self.path.read_bytes()[: self._size].splitlines()[1:])
        with catch_corrupt_content(str(self.path), _UNMODIFIED_NOTE):
            return {
                _get_trial_key(entry): _decode_tables(entry)
                for entry in entries
                if "trials" in entry and not entry.get("draft")
            }

    @property
    def session(self) -> str | None:
        """The session label, or None in a single-session study."""
        return self.participant_metadata.get(SESSION)

    @classmethod
    def create(
        cls,
        dataset: Path,
        label: str,
        kind: SubjectKind,
        participant_metadata: Mapping[str, Any],
        start_timestamp: float,
    ) -> Self:
        """Create a session log by writing its header line."""
        path = get_log_path(dataset, label, participant_metadata.get(SESSION))
        return cls._create_file(path, label, kind, participant_metadata, start_timestamp)

    def open_task(self, task: str | None) -> Self:
        """Return the log of `task`, and create it if necessary. For None, this is the session's own log."""
        if log := self.read_task(task):
            return log
        metadata = {SESSION: self.session} if self.session else {}
        return self._create_file(
            self._get_task_path(task), self.label, self.kind, metadata, self.start_timestamp
        )

    def read_task(self, task: str | None) -> Self | None:
        """Return the log of `task` as `open_task` does, or None if the task has not started."""
        if task is None:
            return self
        return self.read(path) if (path := self._get_task_path(task)).exists() else None

    def read_tasks(self) -> list[Self]:
        """Return the log of each task that has started."""
        return [*map(self.read, sorted(self.path.parent.glob(f"task-*/{_TASK_FILE_NAME}")))] or [self]

    def _get_task_path(self, task: str | None) -> Path:
        return self.path.parent / f"task-{task}" / _TASK_FILE_NAME

    def count_trials(self) -> int:
        """Return the number of finished trials in all tasks."""
        return sum(len(log.trial_rows) for log in self.read_tasks())

    @classmethod
    def _create_file(
        cls,
        path: Path,
        label: str,
        kind: SubjectKind,
        participant_metadata: Mapping[str, Any],
        start_timestamp: float,
    ) -> Self:
        header = {
            "format_version": FORMAT_VERSION,
            "label": label,
            "kind": kind,
            "facts": participant_metadata,
            "began": start_timestamp,
        }
        write_atomically(path, _encode_line(header))
        return cls.read(path)

    @classmethod
    def read_header(cls, path: Path) -> Self:
        """Read only the first line of the session log at `path`, so that the result has no entries."""
        with path.open("rb") as file, catch_corrupt_content(f"{path}, line 1", _UNMODIFIED_NOTE):
            header = json.loads(file.readline())
            require_format_version(path, header.pop("format_version"), [FORMAT_VERSION], _UNMODIFIED_NOTE)
            header_values = [header.pop(key) for key in ("label", "kind", "facts", "began")]
            return cls(path, *header_values, **header)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read all complete entries of the session log at `path`."""
        session_log = cls.read_header(path)
        *lines, _ = path.read_bytes().split(b"\n")
        session_log._size = sum(len(line) + 1 for line in lines)
        for line_number, line in enumerate(lines[1:], 2):
            with catch_corrupt_content(f"{path}, line {line_number}", _UNMODIFIED_NOTE):
                session_log._apply_entry(json.loads(line))
        return session_log

    def encode_with_metadata(self, changes: Mapping[str, Any]) -> bytes:
        """Return the content of the log's file, with `changes` applied to `participant_metadata`."""
        header_line, _, entries = self.path.read_bytes().partition(b"\n")
        header = json.loads(header_line)
        return _encode_line(header | {"facts": header["facts"] | dict(changes)}) + entries

    def _apply_entry(self, entry: Mapping[str, Any]) -> None:
        if "rig" in entry:
            self.rigs.append(entry)
        elif "word" in entry:
            self.words[entry["trial"], entry["attempt"]] = entry["word"]
        elif "text" in entry:
            self.texts.append(entry)
        else:
            key = _get_trial_key(entry)
            self.draft_answers = entry.get("draft", {})
            self.draft = _decode_tables(entry) if self.draft_answers else None
            if not self.draft:
                self.trial_rows[key] = {sys.intern(name): value for name, (value,) in entry["trials"].items()}
            if entry["if_said"]:
                self.scores_by_word[key] = entry["if_said"]

    def _append_entry(self, entry: Mapping[str, Any]) -> None:
        line = _encode_line(entry)
        with attach_path_to_errors(self.path), self.path.open("r+b", buffering=0) as file:
            file.seek(self._size - 1)
            if file.read().rfind(b"\n") != 0:
                raise InputError(f"{self.path} was changed by another process.")
            file.truncate(file.seek(self._size))
            written_bytes = 0
            while written_bytes < len(line):
                written_bytes += file.write(line[written_bytes:])
            os.fsync(file.fileno())
        self._size += len(line)
        self._apply_entry(json.loads(line))

    def add_rig(
        self, rig: Mapping[str, Any], timing: Mapping[str, Any], browser: Mapping[str, Any] | None = None
    ) -> None:
        """Record the `rig`, the `timing` and any `browser` with which the session starts or resumes."""
        entry = {"rig": rig, "timing": timing, "trials_before": len(self.trial_rows)}
        self._append_entry(entry | ({"browser": browser} if browser else {}))

    def add_trial(
        self, tables: TrialTables, scores_by_word: Mapping[str, Scores], wav_data: bytes | None = None
    ) -> None:
        """Store a finished trial, with the scores for each possible spoken word and its recording.

        It replaces an earlier version of the trial, which stays in the file.
        """
        entry = _encode_tables(tables)
        if wav_data is not None:
            write_atomically(self.get_recording_path(_get_trial_key(entry)), wav_data)
        self._append_entry(entry | {"if_said": scores_by_word})

    def add_draft(self, tables: TrialTables, answers: Mapping[str, Any]) -> None:
        """Store an unfinished trial, with the `answers` on its completed pages."""
        self._append_entry(_encode_tables(tables) | {"if_said": {}, "draft": answers})

    def add_text(self, key: TrialKey, name: str, text: str) -> None:
        """Store the free text of the item `name` in the trial `key`, or a `note` or a `correction`."""
        self._append_entry({"trial": key[0], "attempt": key[1], "name": name, "text": text})

    def add_word(self, key: TrialKey, word: str | None) -> None:
        """Store the `word` that the experimenter coded for the trial `key`."""
        self._append_entry({"trial": key[0], "attempt": key[1], "word": word})

    def get_recording_path(self, key: TrialKey) -> Path:
        """Return the path of the voice recording of the trial `key`."""
        return self.path.with_name("trial-{:04d}_attempt-{}.wav".format(*key))

    def get_scores(self, key: TrialKey) -> Scores:
        """Return the row of the trial `key`, updated by its response code if it has one."""
        return {**self.trial_rows[key], **self.get_coded_scores(key)}

    def list_scores(self) -> list[Scores]:
        """Return `get_scores` of each trial, in presentation order."""
        return list(map(self.get_scores, self.trial_rows))

    def get_coded_scores(self, key: TrialKey) -> Scores:
        """Return the values that the response code of the trial `key` changes; empty if it is uncoded."""
        if key not in self.words:
            return {}
        return select_coded_scores(self.words[key], self.scores_by_word[key], self.trial_rows[key])


def find_session_logs(dataset: Path, session: str | None = None) -> dict[str, Path]:
    """Return the log paths of `session`, keyed by subject label."""
    private_directory = get_private_directory(dataset)
    paths = sorted(private_directory.glob(f"{get_session_directory('*', session).as_posix()}/{_FILE_NAME}"))
    return {path.relative_to(private_directory).parts[0].removeprefix("sub-"): path for path in paths}


def list_session_logs(dataset: Path) -> list[Path]:
    """Return the log paths of all sessions, whether or not they are stored in `dataset`."""
    return sorted(get_private_directory(dataset).glob(f"sub-*/**/{_FILE_NAME}"))


def list_unfinished_session_logs(dataset: Path) -> list[Path]:
    """Return the log paths of sessions that were started but are not stored in `dataset`."""
    private_directory = get_private_directory(dataset)
    return [
        path
        for path in list_session_logs(dataset)
        if not (dataset / path.parent.relative_to(private_directory)).exists()
    ]


def _get_trial_key(entry: Mapping[str, Any]) -> TrialKey:
    return entry["trials"]["trial"][0], entry["trials"]["attempt"][0]


def _decode_tables(entry: Mapping[str, Any]) -> TrialTables:
    return TrialTables(entry["trials"], entry["events"], entry["traces"])


def _encode_tables(tables: TrialTables) -> dict[str, Any]:
    def to_lists(columns: Columns) -> dict[str, list[Any]]:
        return {name: values.tolist() for name, values in columns.items()}

    return {
        "trials": to_lists(tables.trial_columns),
        "events": tables.event_columns and to_lists(tables.event_columns),
        "traces": {name: to_lists(trace) for name, trace in tables.trace_columns.items()},
    }


def _encode_line(entry: Mapping[str, Any]) -> bytes:
    return json.dumps(entry, separators=(",", ":"), default=lambda number: number.item()).encode() + b"\n"
