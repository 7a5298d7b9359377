"""The files of an export, which are all written anew from a `SharedDataset`."""

import gzip
import io
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from ...support.output_directory import DESCRIPTION_FILE, encode_derivative_description
from ...support.text_formatting import format_list
from ..bids import (
    TRACE_COLUMNS,
    describe_columns,
    encode_description,
    encode_json,
    encode_readme,
    encode_subject,
    get_rig_file,
    get_session_directory,
)
from ..codes import get_codes_file
from ..columns import ID_COLUMN, PARTICIPANT_COLUMNS, SESSION_METADATA_COLUMNS
from ..fits import FIT_FILE, is_stale, list_fit_directories, read_fit_record
from ..participants.file import PARTICIPANTS_FILE, encode_participants_file
from ..participants.values import format_value
from ..preregistration import PREREGISTRATION_FILE
from ..records import catch_corrupt_content
from ..rig_file import encode_rig_records, read_rig_records
from ..study import EXHIBITS_FILE, PROTOCOL_FILE, STUDY_FILE
from ..trial_tables import TrialTables
from ..tsv import read_sidecar
from ..withdrawals import WITHDRAWALS_FILE, read_withdrawals
from .fits import has_default_name, share_fit
from .rigs import share_rig_record
from .settings import list_private_keys
from .view import SharedDataset

_BATCH_BYTES = 10_000_000
"""The size of a batch of files. Syncing each session to disk on its own is slow."""
_GZIP_METADATA = slice(3, 8)
"""The bytes of a gzip header that flag a file name and hold a time stamp."""


class Exporter:
    """An encoder of the export of `dataset`, which tracks the stored files that it has carried over."""

    def __init__(self, dataset: SharedDataset) -> None:
        self.dataset = dataset
        self._tasks = [dataset.select_task(name) for name in dataset.tasks]
        self._carried_paths: set[Path] = set()

    def iter_files(self, description: Mapping[str, Any]) -> Iterator[dict[str, bytes]]:
        """Yield the files by relative path, in batches. `description` extends dataset_description.json."""
        batch, byte_count = {}, 0
        for files in (files for task in self._tasks for files in self._iter_session_files(task)):
            batch |= files
            if (byte_count := byte_count + sum(map(len, files.values()))) > _BATCH_BYTES:
                yield batch
                batch, byte_count = {}, 0
        yield batch | dict(self._iter_fit_files())
        files = self._encode_participants() | self._encode_study()
        files[DESCRIPTION_FILE] = encode_json(
            json.loads(encode_description(self.dataset.study)) | {**description}
        )
        self._carried_paths.update(self.dataset.path / name for name in files)
        yield files

    def _iter_session_files(self, dataset: SharedDataset) -> Iterator[dict[str, bytes]]:
        """Yield the files of each session in the task `dataset`."""
        recordings = dataset.recordings  # This scans every subject's directory.
        session_keys = dataset.keys[:-2]
        trial_rows, event_rows = (
            {key if isinstance(key, tuple) else (key, None): rows for key, rows in indices.items()}
            for indices in (
                table.groupby(session_keys).indices if len(table) else {}
                for table in (dataset.trials, dataset.events)
            )
        )
        trials, events = (
            table.drop(columns=session_keys, errors="ignore") for table in (dataset.trials, dataset.events)
        )
        for key in dataset.participant_record.session_metadata:
            session_events = events.iloc[event_rows[key]] if key in event_rows else None
            tables = TrialTables(trials.iloc[trial_rows.get(key, [])], session_events)
            yield self._encode_session(dataset, *key, tables, recordings)

    def _encode_session(
        self,
        dataset: SharedDataset,
        label: str,
        session: str | None,
        tables: TrialTables,
        recordings: list[str],
    ) -> dict[str, bytes]:
        stored_label = dataset.stored_labels[label]
        record = dataset.participant_record
        metadata = record.original_values[label] | record.session_metadata[label, session]
        files = dict(encode_subject(dataset.study, label, metadata["kind"], tables, metadata, session).files)
        stem = next(iter(files)).removesuffix("beh.tsv")
        for recording in recordings:
            if (path := dataset.file(label, f"recording-{recording}_physio.tsv.gz", session)).exists():
                files |= self._encode_trace(dataset, path, f"{stem}recording-{recording}_physio")
        self._carried_paths.update(dataset.file(label, name.removeprefix(stem), session) for name in files)
        codes_path = get_codes_file(dataset.path, stored_label, dataset.study.task_label, session)
        self._carried_paths |= {
            codes_path,
            codes_path.with_suffix(".json"),
            codes_path.with_name(DESCRIPTION_FILE),
        }
        directory = get_session_directory(label, session)
        files = {f"{directory.as_posix()}/beh/{name}": content for name, content in files.items()}
        if (path := dataset.path / get_rig_file(dataset.study, stored_label, session)).exists():
            with catch_corrupt_content(path):
                rigs = [*map(share_rig_record, read_rig_records(path))]
            files[get_rig_file(dataset.study, label, session)] = encode_rig_records(rigs)
            self._carried_paths.add(path)
        return files

    def _encode_trace(self, dataset: SharedDataset, path: Path, stem: str) -> dict[str, bytes]:
        """Return the files of a trace, or none if it has a column that the task does not declare."""
        columns = {**TRACE_COLUMNS, **dataset.declaration.signals}
        stored = read_sidecar(path.with_suffix(""))
        if not {"trial", "attempt"} <= {*stored.get("Columns", ())} <= {*columns}:
            return {}
        if any((content := path.read_bytes())[_GZIP_METADATA]):
            content = gzip.compress(gzip.decompress(content), compresslevel=1, mtime=0)
        sidecar = {key: stored[key] for key in ("SamplingFrequency", "StartTime", "Columns") if key in stored}
        sidecar |= describe_columns(columns, stored["Columns"])
        return {f"{stem}.tsv.gz": content, f"{stem}.json": encode_json(sidecar)}

    def _iter_fit_files(self) -> Iterator[tuple[str, bytes]]:
        fits = [(task, directory) for task in self._tasks for directory in list_fit_directories(task)]
        for number, (task, directory) in enumerate(fits, 1):
            if not is_stale(record := read_fit_record(directory), task):
                record = share_fit(record, task)
                name = directory.name if has_default_name(directory, record) else f"fit-{number}"
                self._carried_paths |= {directory / FIT_FILE, directory / DESCRIPTION_FILE}
                yield f"derivatives/{name}/{FIT_FILE}", record.model_dump_json(indent=2).encode()
                yield f"derivatives/{name}/{DESCRIPTION_FILE}", encode_derivative_description(Path(name))

    def _encode_participants(self) -> dict[str, bytes]:
        record = self.dataset.participant_record
        names = list(dict.fromkeys([*record.file.columns, *record.recorded_columns]))
        rows = [
            record.file.get_row(label)
            | {name: format_value(value) for name, value in metadata.items()}
            | {ID_COLUMN: f"sub-{label}"}
            for label, metadata in record.corrected.items()
        ]
        sidecar = {name: {"Description": f"The participant's {name}."} for name in names}
        return {
            PARTICIPANTS_FILE: encode_participants_file(
                names, rows, {ID_COLUMN, "replaces", *record.factors}
            ),
            "participants.json": encode_json(
                sidecar | describe_columns(PARTICIPANT_COLUMNS | SESSION_METADATA_COLUMNS, names)
            ),
        }

    def _encode_study(self) -> dict[str, bytes]:
        directory, study = self.dataset.path, self.dataset.study
        files = {STUDY_FILE: study.model_dump_json(indent=2).encode(), "README": encode_readme(study)}
        if study.protocol is not None:
            YAML().dump(json.loads(files[STUDY_FILE])["protocol"], buffer := io.BytesIO())
            files[PROTOCOL_FILE] = buffer.getvalue()
        if (withdrawals := read_withdrawals(directory)).counts:
            files[WITHDRAWALS_FILE] = withdrawals.model_dump_json(indent=2).encode()
        for name in (
            *(task.study.get_task_path(EXHIBITS_FILE) for task in self._tasks),
            PREREGISTRATION_FILE,
        ):
            if (directory / name).exists():
                files[name] = (directory / name).read_bytes()
        return files

    def list_omissions(self) -> list[str]:
        """Describe what the export lacks or has changed. Call it after `iter_files`."""
        dataset = self.dataset
        carried_parents = {parent for path in self._carried_paths for parent in path.parents}
        paths = [
            path.relative_to(dataset.path).as_posix()
            for parent in sorted(carried_parents)
            if parent.is_relative_to(dataset.path)
            for path in sorted(parent.glob("[!.]*"))
            if path not in self._carried_paths and path not in carried_parents
        ]
        tables = {
            name: [(getattr(task, name), getattr(task.source, name)) for task in self._tasks]
            for name in ("trials", "events")
        } | {"participants": [(dataset.participants, dataset.source.participants)]}

        def list_omitted_columns(table: str) -> list[str]:
            return [str(name) for shared, stored in tables[table] for name in stored if name not in shared]

        omitted = {
            "Files": paths,
            "Columns of participants.tsv": list_omitted_columns("participants"),
            "Columns of the trials": list_omitted_columns("trials"),
            "Columns of the events": list_omitted_columns("events"),
            "Keys of the protocol": list_private_keys(dataset.source.study, dataset.keep),
            "Some or all values of the columns": [
                name
                for shared, stored in (*tables["participants"], *tables["trials"])
                for name in shared
                if name not in ("subject", "original_id", "replaces", "twin_of")
                and {*map(str, shared[name].dropna().unique())} != {*map(str, stored[name].dropna().unique())}
            ],
        }
        return [
            f"{title}: {format_list(dict.fromkeys(names), 20)}" for title, names in omitted.items() if names
        ]
