"""Experimenter codes for spoken responses, stored separately so that raw trials never change."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from ..paradigms.declaration import Column
from ..support.errors import InputError
from ..support.files import write_files_atomically
from ..support.output_directory import DESCRIPTION_FILE, encode_derivative_description
from .bids import build_trial_columns, describe_columns, encode_json, format_file_stem
from .records import require_format_version
from .session_log import SessionLog
from .study import Study
from .trial_tables import TRIAL_KEY_COLUMNS
from .tsv import encode_table, read_sidecar, read_table

FORMAT_VERSION = 1
_WORD_COLUMN = {
    "word": Column(description="The word that was heard; n/a for a sound that was none.", kind="text")
}


def get_codes_file(dataset: Path, label: str, task: str, session: str | None = None) -> Path:
    """Return the path of the table that holds a session's response codes."""
    return dataset / "derivatives" / "codes" / f"{format_file_stem(label, task, session)}_codes.tsv"


def write_codes(dataset: Path, study: Study, session_log: SessionLog) -> None:
    """Write one row per coded trial, with its word and the column values that the code changes."""
    scores = {key: session_log.get_coded_scores(key) for key in sorted(session_log.words)}
    if not scores:
        return
    names = [
        *TRIAL_KEY_COLUMNS,
        *dict.fromkeys(name for changed_scores in scores.values() for name in changed_scores),
    ]
    rows = [
        {
            **{name: session_log.trial_rows[key][name] for name in names},
            "word": session_log.words[key],
            **changed_scores,
        }
        for key, changed_scores in scores.items()
    ]
    columns = {**build_trial_columns(study.declaration), **_WORD_COLUMN}
    table = pd.DataFrame(rows)
    path = get_codes_file(dataset, session_log.label, study.task_label, session_log.session)
    sidecar = encode_json({"FormatVersion": FORMAT_VERSION, **describe_columns(columns, table)})
    write_files_atomically(
        {
            path.with_name(DESCRIPTION_FILE): encode_derivative_description(path.parent),
            path.with_suffix(".json"): sidecar,
            path: encode_table(table, columns),
        }
    )


def apply_codes(trials: pd.DataFrame, path: Path, columns: Mapping[str, Column]) -> pd.DataFrame:
    """Overwrite values in one subject's `trials` with the codes in `path`, if that file exists."""
    if not path.exists():
        return trials
    version = read_sidecar(path).get("FormatVersion", FORMAT_VERSION)
    require_format_version(path.with_suffix(".json"), version, [FORMAT_VERSION])
    codes = read_table(path, {**columns, **_WORD_COLUMN}).drop(columns=list(_WORD_COLUMN), errors="ignore")
    if not set(TRIAL_KEY_COLUMNS) <= set(codes) <= set(trials):
        raise InputError(
            f"{path}: its columns do not match those of the trial table. Run `yokelab code` to regenerate it."
        )
    row_indices = pd.MultiIndex.from_frame(trials[TRIAL_KEY_COLUMNS]).get_indexer(
        pd.MultiIndex.from_frame(codes[TRIAL_KEY_COLUMNS])
    )
    if (row_indices < 0).any():
        raise InputError(f"{path}, line {row_indices.argmin() + 2}: the subject has no such trial.")
    for name in codes.columns.difference(TRIAL_KEY_COLUMNS):
        trials.loc[row_indices, name] = codes[name].array
    return trials
