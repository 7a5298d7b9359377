"""The import of a packaged study's results, which replays their uploads as `serve` does."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

from ....dataset.pseudonyms import make_web_label
from ....dataset.records import read_record
from ....dataset.recruitment import RecruitmentRecord, read_recruitment_records, write_recruitment_record
from ....dataset.session_log import get_private_directory
from ....dataset.writer import DatasetWriter
from ....protocols.loading import ProtocolSource
from ....support.errors import InputError
from ....support.files import write_atomically
from ....support.settings import Settings
from ...collecting.enrollment import SlotAssignment, build_participant_columns
from ...collecting.study_directory import load_study_battery, open_study
from ..admission import hash_token
from ..faults import describe_error
from ..receiver import SessionReceiver
from ..web_study import WebStudy
from .fingerprint import compute_fingerprint
from .results import JatosResults, Run


class _ImportedRuns(Settings):
    """The content of `jatos_runs.json`, by which a later export cannot restore an erased participant."""

    format_version: Literal[1] = 1
    hashes: tuple[str, ...] = ()
    """The hash of each imported run's random ID."""


@dataclass
class JatosImport:
    """The outcome of `import_jatos`."""

    path: Path
    """The dataset directory."""
    stored: list[str] = field(default_factory=list)
    """The label of each participant whose session this import has added to the dataset."""
    notes: list[str] = field(default_factory=list)
    """A sentence for each result that is unfinished, invalid or left out."""


def import_jatos(
    files: str | Path | Sequence[str | Path],
    protocol: ProtocolSource,
    out: str | Path,
    *,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> JatosImport:
    """Add the results of a study that `package` made to a dataset. Repeat it with each later export.

    Args:
        files: JATOS's results archives, their unpacked directories, or its plain text exports.
        protocol: The protocol that was packaged. The results name no code, and cause none to run.
        out: The dataset directory. Logs, recordings and recruitment IDs go into `<out>-private`.
        seed: The seed that `package` was given.
        overrides: The other protocol keys that `package` was given.

    Raises:
        InputError: If a file cannot be read, or no result is of `protocol`.
    """
    paths = [*map(Path, [files] if isinstance(files, str | Path) else files)]
    outcome, battery = JatosImport(Path(out)), load_study_battery(protocol, Path(out), overrides, seed)
    get_study = cache(lambda demo: WebStudy(battery, demo))
    with tempfile.TemporaryFile() as spool:
        results = JatosResults(paths, spool)
        outcome.notes += results.problems
        is_own = {run: run.fingerprint == compute_fingerprint(battery, run.slot) for run in results.runs}
        runs = [run for run in is_own if is_own[run]]
        if not runs:
            raise InputError(
                " ".join(results.problems[:3] if not results.runs else ())
                or f"No result has the trials, texts and devices of {battery.name}. Give the protocol, "
                "--seed and --set that `yokelab package` was given, and use the same version of yokelab."
            )
        outcome.notes += [
            f"Result {run.result_id} was left out: it ran another protocol."
            for run in is_own
            if not is_own[run]
        ]
        with open_study(outcome.path, battery, in_browser=True) as writer:
            importer = _RunImporter(writer, results, outcome)
            try:
                for run in runs:
                    if note := importer.import_run(run, get_study(run.demo)):
                        outcome.notes.append(f"Result {run.result_id} {note}")
            finally:
                if writer.labels:
                    writer.finish(build_participant_columns(battery))
    return outcome


class _RunImporter:
    def __init__(self, writer: DatasetWriter, results: JatosResults, outcome: JatosImport) -> None:
        self._writer, self._results, self._outcome = writer, results, outcome
        self._records = {
            label: record for (label, _), record in read_recruitment_records(writer.path).items()
        }
        self._runs_path = get_private_directory(writer.path) / "jatos_runs.json"
        self._hashes = read_record(_ImportedRuns, self._runs_path).hashes if self._runs_path.exists() else ()

    def import_run(self, run: Run, study: WebStudy) -> str | None:
        """Replay `run`. Return the end of a sentence about it, unless its session is stored completely."""
        run_hash = hash_token(run.id)
        # The label depends only on the run, so that an exclusion applies to any import of it.
        label = make_web_label(run_hash)
        record = RecruitmentRecord(
            recruitment_id=run.recruitment_id,
            token_hash=run_hash,
            kind=study.kind,
            slot=run.slot,
            join_timestamp=run.timestamp,
        )
        if reason := self._find_exclusion_reason(run, label, record):
            return f"was left out: {reason}."
        write_recruitment_record(self._writer.path, (label, None), record)
        self._records[label] = record
        if run_hash not in self._hashes:
            self._hashes += (run_hash,)
            write_atomically(self._runs_path, _ImportedRuns(hashes=self._hashes).model_dump_json().encode())
        if self._writer.has_session(label, None):
            return None
        predecessors = sorted(
            (other.join_timestamp, other_label)
            for other_label, other in self._records.items()
            if (other.kind, other.slot) == (record.kind, run.slot) and other.join_timestamp < run.timestamp
        )
        assignment = SlotAssignment(run.slot, predecessors[-1][1] if predecessors else None)
        receiver = SessionReceiver(self._writer, study, label, assignment, start_timestamp=run.timestamp)
        problem = ""
        try:
            for upload in self._results.iter_uploads(run):
                receiver.receive(upload)
        except OSError:
            raise
        except Exception as error:  # A user's paradigm may raise anything.
            problem = f" {describe_error(error)}"
        if receiver.is_stored:
            self._outcome.stored.append(label)
            return None
        counts = f"{receiver.trial_count} of {receiver.planned_count}"
        return f"({label}) is unfinished, with {counts} trials.{problem}"

    def _find_exclusion_reason(self, run: Run, label: str, record: RecruitmentRecord) -> str | None:
        if label in self._records:
            return None if self._records[label] == record else "it conflicts with another result of its run"
        if record.token_hash in self._hashes:
            return "its participant was erased. Delete it in JATOS too"
        if run.is_preview and not run.demo:
            return "it was started from JATOS's own pages, and not by a study link"
        for other_label, other in self._records.items():
            is_same_id = (other.recruitment_id or "").casefold() == (run.recruitment_id or "?").casefold()
            if is_same_id and other.kind == record.kind:
                return f"its recruitment ID has already taken part, as {other_label}"
