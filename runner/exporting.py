"""The `export` function, which writes a pseudonymized copy of a data set."""

import secrets
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..analysis.inputs import to_name_list
from ..dataset.pseudonyms import assign_pseudonyms, get_key_path, read_key, write_key
from ..dataset.reader import Dataset, load, open_all_tasks
from ..dataset.session_log import get_private_directory
from ..dataset.sharing.columns import list_analysis_columns
from ..dataset.sharing.exporter import Exporter
from ..dataset.sharing.redaction import redact_text
from ..dataset.sharing.settings import list_private_keys
from ..dataset.sharing.view import share_dataset
from ..dataset.tsv import read_sidecar
from ..support.errors import InputError, format_suggestion
from ..support.files import write_files_atomically
from ..support.output_directory import DESCRIPTION_FILE, NOT_EMPTY_REASON, claim_directory, lock_directory


@dataclass(frozen=True)
class Export:
    """A copy of a data set that has been written for sharing."""

    path: Path
    key_path: Path | None
    """The private file that links the pseudonyms to the stored labels, or None if no person took part."""
    left_out: Sequence[str]
    """A description of each kind of file, column and setting that the copy lacks."""

    def __str__(self) -> str:
        lines = ["Left out:", *(f"  {text}" for text in self.left_out)] if self.left_out else []
        lines += [f"Key to the pseudonyms, which must stay private: {self.key_path}"] if self.key_path else []
        return "\n".join([*lines, f"Data set to share: {self.path}"])


def export(
    dataset: str | Path | Dataset,
    out: str | Path,
    *,
    authors: str | Iterable[str] = (),
    license: str | None = None,
    name: str | None = None,
    keep: str | Iterable[str] = (),
    yoked_to: str | Path | None = None,
) -> Export:
    """Write a BIDS copy of a data set that has pseudonyms, and only content that is known to be safe.

    Args:
        dataset: The data set, or its directory. It is not changed.
        out: A new or empty directory.
        authors: The authors' names. The default is `Authors` in the data set's dataset_description.json.
        license: The licence, such as `CC0-1.0`. The default is `License` in that file.
        name: The title of the copy. The default is the name that a report shows.
        keep: Other columns, and keys such as `sitting.instructions`, that you have checked and want to share.
        yoked_to: For twins, the directory of their participants' data set, whose pseudonyms they get.

    Returns:
        The directory of the copy, the path of the key, and what was left out.

    Raises:
        InputError: If the authors or the licence are unknown, or if a factor level is a date or a path.
    """
    selected = dataset if isinstance(dataset, Dataset) else load(dataset)
    source = open_all_tasks(selected)
    if source.tasks != selected.tasks:
        raise InputError(f"An export has all tasks of {source.path}, so pass it without selecting a task.")
    keep = to_name_list(keep)
    description = _build_description(source, to_name_list(authors), license, name)
    _check_request(source, Path(out), keep)
    key_owner = _find_key_owner(source, yoked_to)
    has_people = key_owner.study.origin != "run" or "yoked_to" in key_owner.study.details
    for protocol in source.study.protocols_by_task.values():
        keep += list_analysis_columns((protocol or {}).get("analysis", {}))
    with claim_directory(out, Path(out), lambda directory: NOT_EMPTY_REASON) as directory:
        labels = _assign_labels(key_owner) if has_people else {label: label for label in key_owner.subjects}
        exporter = Exporter(share_dataset(source, labels, keep, is_export=True, yoke_source=key_owner.study))
        _write_files(directory, exporter.iter_files(description))
    return Export(directory, get_key_path(key_owner.path) if has_people else None, exporter.list_omissions())


def _build_description(
    source: Dataset, authors: list[str], license: str | None, name: str | None
) -> dict[str, Any]:
    stored = read_sidecar(source.path / DESCRIPTION_FILE)
    authors = [text for text in authors or to_name_list(stored.get("Authors") or ()) if str(text).strip()]
    description = {"Authors": authors, "License": str(license or stored.get("License") or "").strip()}
    for key, option in (("Authors", "--author NAME"), ("License", "--license NAME, such as CC0-1.0")):
        if not description[key]:
            raise InputError(
                f"{source.path / DESCRIPTION_FILE} has no `{key}`. Add it there, or give {option}."
            )
    citation_keys = (
        "Acknowledgements",
        "HowToAcknowledge",
        "Funding",
        "EthicsApprovals",
        "ReferencesAndLinks",
    )
    description |= {key: stored[key] for key in citation_keys if key in stored}
    return description | ({"Name": name} if name else {})


def _check_request(source: Dataset, out: Path, keep: Sequence[str]) -> None:
    for directory in (source.path.resolve(), get_private_directory(source.path)):
        if out.resolve().is_relative_to(directory):
            raise InputError(f"--out {out} is inside {directory}. Choose a directory outside it.")
    tasks = [source.select_task(name) for name in source.tasks]
    if all(task.trials.empty for task in tasks):
        raise InputError(f"{source.path} has no trials yet.")
    names = [name for task in tasks for name in (*task.participants, *task.trials)] + list_private_keys(
        source.study
    )
    for name in keep:
        if name not in names:
            raise InputError(
                f"--keep {name}: there is no such column or key. {format_suggestion(name, names)}"
            )
    for name, levels in (item for task in tasks for item in task.declaration.factors.items()):
        for level in levels:
            if isinstance(level, str) and redact_text(level) != level and name not in keep:
                raise InputError(
                    f"The level '{level}' of the factor '{name}' looks like a date, an address or a path. "
                    f"Import the data again with --level to rename it, or share it with --keep {name}."
                )


def _find_key_owner(source: Dataset, yoked_to: str | Path | None) -> Dataset:
    """Return the data set whose key has the pseudonyms of `source`: for twins, that of their participants."""
    if yoke := source.study.details.get("yoked_to"):
        if yoked_to is None:
            raise InputError(
                f"{source.path} holds twins, which need their participants' pseudonyms. Add --yoked-to with "
                f"the directory of the data set '{yoke['name']}'."
            )
        owner = open_all_tasks(load(yoked_to))
        if owner.study.name != yoke["name"] or not {*source.subjects} <= {*owner.subjects}:
            raise InputError(
                f"--yoked-to {yoked_to}: it is not the data set '{yoke['name']}', or it lacks the "
                "participant of a twin. Erase the twin of each participant who withdrew."
            )
        return owner
    if yoked_to is not None:
        raise InputError(f"--yoked-to has no effect, because {source.path} holds no twins.")
    return source


def _assign_labels(dataset: Dataset) -> dict[str, str]:
    """Return the pseudonym of each stored label, after storing a random one for each new label."""
    get_private_directory(dataset.path).mkdir(exist_ok=True)
    with lock_directory(get_private_directory(dataset.path)):
        key = read_key(dataset.path)
        labels = assign_pseudonyms({label: secrets.token_bytes() for label in dataset.subjects}, key.exported)
        write_key(dataset.path, key.model_copy(update={"exported": labels}))
    return {label: labels[label] for label in dataset.subjects}


def _write_files(directory: Path, batches: Iterable[dict[str, bytes]]) -> None:
    """Write all `batches` into a hidden directory, and move the files out of it with the description last."""
    staging_directory = directory / ".partial"
    shutil.rmtree(staging_directory, ignore_errors=True)
    try:
        for files in batches:
            write_files_atomically({staging_directory / name: content for name, content in files.items()})
        for path in sorted(staging_directory.iterdir(), key=lambda path: path.name == DESCRIPTION_FILE):
            path.rename(directory / path.name)
    finally:
        shutil.rmtree(staging_directory, ignore_errors=True)
