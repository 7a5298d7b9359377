"""Dataset writing that never overwrites data and never marks a partial dataset as complete."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from ..paradigms.declaration import Column
from ..support.errors import InputError
from ..support.files import write_atomically, write_directories
from ..support.output_directory import (
    DESCRIPTION_FILE,
    NOT_EMPTY_REASON,
    claim_directory,
    get_default_directory,
    has_files,
)
from ..support.text_formatting import describe_first_difference
from .bids import (
    SubjectFiles,
    describe_columns,
    encode_description,
    encode_json,
    encode_readme,
    get_session_directory,
    list_labels,
    list_sessions,
)
from .columns import ID_COLUMN, PARTICIPANT_COLUMNS
from .participants.record import ParticipantRecord
from .participants.writing import encode_completed_file
from .recruitment import read_recruitment_records
from .session_log import list_session_logs
from .study import PROTOCOL_FILE, STUDY_FILE, Study, read_study
from .withdrawals import read_withdrawals, remove_subject_settings

_STAGING_DIRECTORY = ".partial"
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")
"""The files of the pictures of the stored protocol's pages."""


class DatasetWriter:
    """A writer that stores each session atomically. `finish` makes the dataset loadable."""

    def __init__(self, path: Path, study: Study) -> None:
        self.path = path
        self.study = study
        self._labels_by_casefold = {label.casefold(): label for label in self.labels}

    @property
    def labels(self) -> list[str]:
        """The labels of the subjects that have a stored session."""
        return list_labels(self.path, "sub")

    @property
    def finished(self) -> bool:
        """Whether the dataset can be loaded. Its description file is written last."""
        return (self.path / DESCRIPTION_FILE).exists()

    def write_file(self, name: str, content: bytes) -> None:
        """Write `content` atomically to the file `name` in the dataset."""
        write_atomically(self.path / name, content)

    def has_session(self, label: str, session: str | None = None) -> bool:
        """Return whether `session` of the subject `label` is stored."""
        return self._labels_by_casefold.get(label.casefold()) == label and session in list_sessions(
            self.path, label
        )

    def add_sessions(self, *encoded_sessions: SubjectFiles) -> None:
        """Store `encoded_sessions`. Passing many in one call batches the disk synchronization."""
        labels_by_casefold = dict(self._labels_by_casefold)
        sessions: dict[str, set[str]] = {}  # case-folded; "" is the session of a single-session subject
        directories: dict[Path, dict[str, bytes]] = {}
        for encoded_session in encoded_sessions:
            label = encoded_session.label
            session = (encoded_session.session or "").casefold()
            is_new = label.casefold() not in self._labels_by_casefold
            if label not in sessions:
                stored_sessions = [] if is_new else list_sessions(self.path, label)
                sessions[label] = {(stored_session or "").casefold() for stored_session in stored_sessions}
            conflicts = sessions[label] & {"", session} if session else sessions[label]
            if labels_by_casefold.setdefault(label.casefold(), label) != label or conflicts:
                raise InputError(f"{self.path} has a subject '{label}' already; labels are case-insensitive.")
            sessions[label].add(session)
            directory = get_session_directory(label, encoded_session.session)
            new_directory = get_session_directory(label) if is_new else directory
            relative_path = "/".join([*directory.parts[len(new_directory.parts) :], "beh"])
            files = directories.setdefault(self.path / new_directory, {})
            files |= {f"{relative_path}/{name}": content for name, content in encoded_session.files.items()}
        shutil.rmtree(self.path / _STAGING_DIRECTORY, ignore_errors=True)  # A failed call leaves files there.
        write_directories(directories, self.path / _STAGING_DIRECTORY)
        self._labels_by_casefold = labels_by_casefold

    def finish(
        self, metadata_columns: Mapping[str, Column] | None = None, added_columns: pd.DataFrame | None = None
    ) -> None:
        """Append new subjects to `participants.tsv`, and mark the dataset as complete.

        Args:
            metadata_columns: The descriptions of the subjects' metadata, for `participants.json`.
            added_columns: Text to write into the new rows as if a user had added it, indexed by label.
                A column that the sidecars record, such as a between-subject factor, is skipped.
        """
        record = ParticipantRecord(self.path, self.study)
        if added_columns is not None or record.unlisted_subjects or not record.file.path.exists():
            write_atomically(record.file.path, encode_completed_file(record, added_columns))
        factor_column = Column(description="The subject's level of this factor.")
        columns = PARTICIPANT_COLUMNS | dict.fromkeys(self.study.declaration.between, factor_column)
        write_once_files = {
            "participants.json": encode_json(
                describe_columns(
                    columns | dict(metadata_columns or {}), [ID_COLUMN, *record.recorded_columns]
                )
            ),
            "README": encode_readme(self.study),
            DESCRIPTION_FILE: encode_description(self.study),
        }
        for name, content in write_once_files.items():
            if not (self.path / name).exists():
                self.write_file(name, content)


@contextmanager
def open_writer(
    output_directory: str | Path | None, study: Study, extend: bool = False
) -> Iterator[DatasetWriter]:
    """Create a dataset, or resume one with an identical `study`.

    Args:
        output_directory: The dataset directory. The default is named after the study, under `results`.
        study: The metadata of the dataset.
        extend: Whether to accept a dataset that was started with other software versions.
    """
    ignored_fields = {"has_title", "versions"} if extend else {"has_title"}

    def get_conflict_reason(directory: Path) -> str | None:
        if not (directory / STUDY_FILE).exists():
            return NOT_EMPTY_REASON
        try:
            stored_study = read_study(directory).model_dump(mode="json", exclude=ignored_fields)
        except InputError as error:
            return f"holds a data set that cannot be read ({error})"
        requested_study = study.model_dump(mode="json", exclude=ignored_fields)
        withdrawals = read_withdrawals(directory)
        if (
            withdrawals.counts
            and not extend
            and _omit_mentions(stored_study) == _omit_mentions(requested_study)
        ):
            raise InputError(
                f"A participant was erased from {directory}, and repeating `{study.origin}` could restore "
                "their data. Use that data set as it is. To start again, remove the participant from the "
                "input, and choose another --out."
            )
        if stored_study == requested_study:
            return None
        difference = describe_first_difference(stored_study, requested_study)
        return f"was created with other settings ({difference}), and data are never replaced"

    with claim_directory(
        output_directory, get_default_directory(study.name), get_conflict_reason, is_blank
    ) as path:
        read_withdrawals(path).require_finished(path)
        shutil.rmtree(path / _STAGING_DIRECTORY, ignore_errors=True)
        writer = DatasetWriter(path, study)
        try:
            if is_blank(path):
                writer.write_file(STUDY_FILE, study.model_dump_json(indent=2).encode())
                (path / PROTOCOL_FILE).unlink(missing_ok=True)
            yield writer
        finally:
            shutil.rmtree(path / _STAGING_DIRECTORY, ignore_errors=True)


def _omit_mentions(study: dict[str, Any]) -> dict[str, Any]:
    """Return the part of `study` that identifies a repeated command, and that no erasure changes."""
    return remove_subject_settings(study["protocol"] or {}) | {
        key: study[key] for key in ("origin", "declaration")
    }


def is_blank(directory: Path) -> bool:
    """Return whether `directory` holds at most the settings of a dataset with no started session."""
    if not (directory / STUDY_FILE).exists():
        return not has_files(directory)
    pictures = (path for path in directory.glob("code/**/*") if path.suffix.lower() in _PICTURE_SUFFIXES)
    picture_names = (path.relative_to(directory).as_posix() for path in pictures)
    return not (
        has_files(directory, (STUDY_FILE, PROTOCOL_FILE, *picture_names))
        or list_session_logs(directory)
        or read_recruitment_records(directory)
    )
