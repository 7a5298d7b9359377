"""The fits stored in a data set: reading, migration and the staleness check of `fit.json`."""

from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

import pandas as pd

from ..paradigms.conventions import FACTOR_DETAILS, RESPONSE_TIME
from ..support.errors import InputError
from .fit_record import MEAN, WITHIN_SUBJECTS, FitRecord
from .reader import Dataset, hash_trials
from .records import catch_corrupt_content, read_record

FIT_FILE = "fit.json"
_REFIT_ADVICE = "Delete that file, and run `yokelab fit` again."


def list_fit_directories(dataset: Dataset) -> list[Path]:
    """Return the sorted directories under `derivatives` with a `fit.json` of the task of `dataset`.

    A file that cannot be read is listed for each task, so that its reader reports it.
    """
    directories = sorted(path.parent for path in dataset.path.glob(f"derivatives/*/{FIT_FILE}"))
    return [directory for directory in directories if not _is_of_other_task(directory, dataset.study.task)]


def _is_of_other_task(directory: Path, task: str | None) -> bool:
    with suppress(InputError):
        return task is not None and read_fit_record(directory).task != task
    return False


def select_trials_by_kind(dataset: Dataset, kind: str) -> pd.DataFrame:
    """Return the trials of all subjects of `kind` (human, agent or demo), indexed from 0."""
    subjects = dataset.participants.loc[dataset.participants["kind"] == kind, "subject"]
    return dataset.trials.loc[dataset.trials["subject"].isin(subjects)].reset_index(drop=True)


def _format_source(directory: Path) -> str:
    """Return the file's name in error messages. It has no absolute path, because reports quote them."""
    return f"{directory.name}/{FIT_FILE}"


def read_fit_record(directory: Path) -> FitRecord:
    """Read `fit.json` in `directory`, and migrate it to the current format version.

    Raises:
        InputError: If the file is missing, is corrupt or has a newer format version.
    """
    path = directory / FIT_FILE
    if not path.is_file():
        raise InputError(f"The directory {directory} contains no {FIT_FILE}.")
    return read_record(
        FitRecord,
        path,
        migrations={1: _migrate_version_1, 2: _migrate_version_2},
        source=_format_source(directory),
        advice=_REFIT_ADVICE,
    )


def catch_corrupt_tables(directory: Path) -> AbstractContextManager[None]:
    """Attribute an exception to the fit in `directory`, whose tables' columns the record cannot validate."""
    return catch_corrupt_content(_format_source(directory), _REFIT_ADVICE)


def is_stale(record: FitRecord, dataset: Dataset) -> bool:
    """Return whether the trials changed since the fit. Format 1 detects only a changed trial count."""
    dataset = dataset.get_source()
    trials = select_trials_by_kind(dataset, record.kind)
    if record.trials_hash is None:
        return record.dataset_trials != len(trials)
    if record.trials_hash == hash_trials(trials):
        return False
    # Earlier releases ordered the subjects by their rows in participants.tsv.
    row_numbers = trials["subject"].map(dataset.participant_record.file.row_numbers)
    return record.trials_hash != hash_trials(trials.loc[row_numbers.sort_values(kind="stable").index])


def _migrate_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """Migrate a fit from format 1 to the current format.

    Format 1 had no trial hash, predictive check or held-out predictions. It stored the levels of a boolean
    factor as booleans, and a copy of the data set's declaration.
    """
    for rows in content["tables"].values():
        for name, details in FACTOR_DETAILS.items():
            rows.sort(key=lambda row: row.get(name) is False)
            for row in rows:
                if isinstance(row.get(name), bool):
                    row[name] = details["words"][not row[name]]
    for row in content["tables"]["predictions"]:
        row["statistic"] = MEAN
        if row["measure"] == f"{RESPONSE_TIME}_sd":
            row.update(measure=RESPONSE_TIME, statistic=WITHIN_SUBJECTS)
    for row in content["comparison"] or ():
        row["agent"] = row["model"].partition(",")[0]
    content.pop("declaration", None)
    return content | {
        "format_version": 3,
        "trials_hash": None,
        "exclusions": None,
        "misfit": None,
        "held_out": {},
    }


def _migrate_version_2(content: dict[str, Any]) -> dict[str, Any]:
    """Migrate a fit from format 2, which had held-out cell means in place of scores."""
    if isinstance(content["held_out"], dict):
        content["held_out"].pop("cells", None)
    return content | {"format_version": 3}
