"""Selection and locking of output directories.

A command never replaces, or mixes its output with, a result from other data, settings or code. Repeating a
command resumes it or does nothing. A different command gets a new directory, or is rejected if `--out` names
this one.
"""

import hashlib
import itertools
import json
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .. import __version__
from .errors import InputError
from .files import write_atomically, write_files_atomically
from .text_formatting import describe_first_difference

MANIFEST_FILE = ".yokelab.json"
"""Records the inputs of the result in a directory, and a hash of each of its files."""
DESCRIPTION_FILE = "dataset_description.json"
BIDS_VERSION = "1.10.0"
_MANIFEST_VERSION = 1
_HASH_PREFIX = "sha256:"
_PRIVATE_KEYS = ("subjects", "genuine")
"""The keys of the mappings in an identity that quote subjects' IDs or typed cells."""
_LOCK_FILE = ".lock"
_CHECKPOINT_DIRECTORY = ".pieces"
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")
NOT_EMPTY_REASON = "is not empty, and existing files are never replaced"

ConflictCheck = Callable[[Path], str | None]
"""Returns why a command cannot write to a non-blank directory, or None if it can.

The reason follows the directory's name in an error message.
"""


def get_default_directory(name: str, parent: Path = Path("results")) -> Path:
    """Return a directory under `parent` for the user-chosen `name`, such as that of a protocol."""
    return parent / (re.sub(r"\W+", "-", name).strip("-")[:80] or "unnamed")


def encode_derivative_description(directory: Path) -> bytes:
    """Encode the description file with which BIDS tools index `directory` under `derivatives`."""
    generator = {"Name": f"yokelab-{directory.name}", "Version": __version__}
    content = {
        "Name": directory.name,
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": "derivative",
        "GeneratedBy": [generator],
    }
    return json.dumps(content, indent=2).encode()


def has_files(directory: Path, ignored_files: tuple[str, ...] = ()) -> bool:
    """Return whether `directory` has files other than hidden files, system files and `ignored_files`."""
    for path in directory.rglob("*"):
        relative_path = path.relative_to(directory)
        is_hidden = (
            any(part.startswith(".") for part in relative_path.parts)
            or relative_path.name.lower() in _SYSTEM_FILES
        )
        if not is_hidden and not path.is_dir() and relative_path.as_posix() not in ignored_files:
            return True
    return False


@contextmanager
def claim_directory(
    output_directory: str | Path | None,
    default_directory: Path,
    get_conflict_reason: ConflictCheck,
    is_blank: Callable[[Path], bool] = lambda directory: not has_files(directory),
) -> Iterator[Path]:
    """Choose and create a command's output directory, and lock it against other processes.

    Args:
        output_directory: The directory that the user specified, if any.
        default_directory: The fallback, to which `-2`, `-3` and so on is appended until it is usable.
            A directory that the same command has used is preferred to a blank one.
        get_conflict_reason: Returns None for a directory of the same command, and otherwise the reason.
        is_blank: Returns whether a directory has no content to preserve, so that any command may use it.
    """

    def require_usable(directory: Path) -> None:
        if directory.exists() and not directory.is_dir():
            raise InputError(f"{directory} is a file. --out must name a new or empty directory.")
        if not is_blank(directory) and (reason := get_conflict_reason(directory)):
            raise InputError(f"{directory} {reason}. Choose another --out.")

    directory = (
        _choose_directory(default_directory, get_conflict_reason, is_blank)
        if output_directory is None
        else Path(output_directory)
    )
    require_usable(directory)
    directory.mkdir(parents=True, exist_ok=True)
    with lock_directory(directory):
        require_usable(directory)
        yield directory


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Lock the existing `directory`, or raise `InputError` if another process has locked it."""
    from filelock import FileLock, Timeout

    try:
        lock = FileLock(directory / _LOCK_FILE, timeout=0).acquire()
    except Timeout:
        raise InputError(
            f"Another process is writing to {directory}. If that is `yokelab serve`, stop it or use its "
            "experimenter's page."
        ) from None
    with lock:
        yield


def _choose_directory(
    default_directory: Path, get_conflict_reason: ConflictCheck, is_blank: Callable[[Path], bool]
) -> Path:
    pattern = re.compile(re.escape(default_directory.name) + r"(-\d+)?")
    for directory in sorted(default_directory.parent.glob("*/")):
        if (
            pattern.fullmatch(directory.name)
            and not is_blank(directory)
            and get_conflict_reason(directory) is None
        ):
            return directory
    numbered_directories = (
        default_directory.with_name(f"{default_directory.name}-{number}") for number in itertools.count(2)
    )
    return next(
        candidate
        for candidate in itertools.chain([default_directory], numbered_directories)
        if not candidate.is_file() and is_blank(candidate)
    )


class ResultDirectory:
    """The directory of a derived result, such as a fit, a power analysis or a report."""

    def __init__(self, path: Path, identity: Mapping[str, Any]) -> None:
        self.path = path
        self.checkpoint_directory = path / _CHECKPOINT_DIRECTORY
        """The directory for an unfinished job's partial results. It is deleted once the result is written."""
        manifest = read_manifest(path)
        if manifest is None or manifest["identity"] != identity:
            manifest = {
                "format_version": _MANIFEST_VERSION,
                "identity": identity,
                "finished": False,
                "files": {},
            }
            write_atomically(path / MANIFEST_FILE, json.dumps(manifest).encode())
        self._manifest = manifest
        if self.finished:  # the command may have been killed before its cleanup
            shutil.rmtree(self.checkpoint_directory, ignore_errors=True)

    @property
    def finished(self) -> bool:
        """Whether the same command has written its complete result here, and all its files still exist."""
        return self._manifest["finished"] and all(
            (self.path / name).exists() for name in self._manifest["files"]
        )

    def finish(self, files: Mapping[str, bytes]) -> None:
        """Write the result's `files`, preserving any file that the user has created or edited.

        The last of `files` exists only while the others are consistent with it. A full disk leaves an earlier
        result intact.
        """
        if self.path.resolve().parent.name == "derivatives":
            files = {DESCRIPTION_FILE: encode_derivative_description(self.path.resolve()), **files}
        previous_hashes: dict[str, list[str]] = self._manifest["files"]
        edited_files = _list_edited_files(self.path, previous_hashes)
        for name in files:
            if name not in previous_hashes and (
                (self.path / name).exists() or (self.path / name).is_symlink()
            ):
                raise InputError(
                    f"{self.path / name} was not written by yokelab, and is never replaced. Choose another "
                    "--out."
                )
        hashes = {name: [_hash_content(content)] for name, content in files.items()}
        accepted_hashes = {
            name: [*previous_hashes.get(name, ()), *hashes.get(name, ())]
            for name in {**previous_hashes, **hashes}
        }
        self._update_manifest(False, accepted_hashes)
        obsolete_files = [*list(files)[-1:], *(name for name in previous_hashes if name not in files)]
        write_files_atomically(
            {self.path / name: content for name, content in files.items() if name not in edited_files},
            [self.path / name for name in obsolete_files if name not in edited_files],
        )
        self._update_manifest(True, hashes)
        shutil.rmtree(self.checkpoint_directory, ignore_errors=True)

    def _update_manifest(self, finished: bool, files: Mapping[str, list[str]]) -> None:
        self._manifest = {**self._manifest, "finished": finished, "files": files}
        write_atomically(self.path / MANIFEST_FILE, json.dumps(self._manifest).encode())


@contextmanager
def open_result(
    output_directory: str | Path | None,
    default_directory: Path,
    identity: Mapping[str, Any],
    *,
    regenerate: bool = False,
) -> Iterator[ResultDirectory]:
    """Claim the directory of a derived result.

    Args:
        output_directory: See `claim_directory`.
        default_directory: See `claim_directory`.
        identity: All inputs that determine the result, as JSON values: the command, its options, and
            hashes of the trials and the code.
        regenerate: Whether the result is rewritten on each call, as a report is. Its directory is then
            reused only if none of its files has been edited.
    """
    identity = _hash_private_values(json.loads(json.dumps(identity)))

    def get_conflict_reason(directory: Path) -> str | None:
        manifest = read_manifest(directory)
        if manifest is None:
            return NOT_EMPTY_REASON
        if manifest["identity"] != identity:
            difference = describe_first_difference(manifest["identity"], identity)
            return f"holds a result of other data, settings or code ({difference}), which is never replaced"
        if regenerate and (edited_files := _list_edited_files(directory, manifest["files"])):
            return f"holds {edited_files[0]}, which has been edited and is never replaced"
        return None

    def is_blank(directory: Path) -> bool:
        return not has_files(directory) and not has_files(directory / _CHECKPOINT_DIRECTORY)

    with claim_directory(output_directory, default_directory, get_conflict_reason, is_blank) as directory:
        yield ResultDirectory(directory, identity)


def read_manifest(directory: Path) -> dict[str, Any] | None:
    """Return the manifest of `directory`, or None if it is missing, invalid or names outside files."""
    try:
        manifest = json.loads((directory / MANIFEST_FILE).read_bytes())
        manifest["identity"] = _hash_private_values(manifest["identity"])  # Earlier releases stored them.
        is_contained = all(
            (directory / name).resolve().is_relative_to(directory.resolve())
            for name in dict(manifest["files"])
        )
        is_complete = manifest["format_version"] == _MANIFEST_VERSION and "finished" in manifest
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
    return manifest if is_contained and is_complete else None


def hash_private_value(value: Any) -> str:
    """Return the hash that a manifest has in place of the JSON `value`. A hash is returned unchanged."""
    if isinstance(value, str) and value.startswith(_HASH_PREFIX):
        return value
    return _HASH_PREFIX + _hash_content(json.dumps(value, sort_keys=True).encode())


def _hash_private_values(identity: Mapping[str, Any]) -> dict[str, Any]:
    """Return `identity` without paths and text about subjects, because users share a result's directory."""

    def hash_value(key: str, value: Any) -> Any:
        if key == "datasets":
            return list(map(hash_private_value, value))
        if isinstance(value, Mapping):
            return hash_private_value(value) if key in _PRIVATE_KEYS else _hash_private_values(value)
        return value

    return {key: hash_value(key, value) for key, value in identity.items()}


def _list_edited_files(directory: Path, hashes: Mapping[str, list[str]]) -> list[str]:
    existing_files = [name for name in hashes if (directory / name).is_file()]
    return [
        name for name in existing_files if _hash_content((directory / name).read_bytes()) not in hashes[name]
    ]


def _hash_content(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
