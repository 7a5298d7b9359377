"""The reader of typed JSON records, and the errors for a corrupt or newer stored file."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from ..support.errors import InputError
from ..support.settings import Settings
from ..support.yaml_file import validate_settings

RecordT = TypeVar("RecordT", bound=Settings)
Migration = Callable[[dict[str, Any]], dict[str, Any]]
"""A function that converts the content of a file from an earlier format version to the current one."""
REPEAT_ADVICE = "Delete that file, and repeat the command."


def _make_corrupt_file_error(source: Path | str, cause: str, advice: str) -> InputError:
    return InputError(f"{source} is corrupt: {cause.rstrip('.')}. {advice}".rstrip())


@contextmanager
def catch_corrupt_content(source: Path | str, advice: str = "") -> Iterator[None]:
    """Convert an exception from processing the content of `source` to an `InputError` with the cause."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise _make_corrupt_file_error(source, f"the key {error!s:.200} is missing", advice) from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise _make_corrupt_file_error(source, f"{error!s:.200}", advice) from None


def require_format_version(
    source: Path | str, version: Any, known_versions: Collection[int], advice: str = ""
) -> None:
    """Raise `InputError` unless `version` is one of `known_versions`.

    Only an integer above all of them is attributed to a newer yokelab. Any other value means that `source`
    is corrupt, and its message ends with `advice`.
    """
    is_integer = type(version) is int
    if is_integer and version > max(known_versions):
        raise InputError(f"{source}: format version {version} needs a newer yokelab.")
    if not is_integer or version not in known_versions:
        raise _make_corrupt_file_error(source, f"there is no format version {version!r:.60}", advice)


def read_record(
    record_class: type[RecordT],
    path: Path,
    *,
    migrations: Mapping[int, Migration] | None = None,
    source: str | None = None,
    advice: str = "",
) -> RecordT:
    """Read the JSON file at `path`, migrate it to the current format version, and validate it.

    Args:
        record_class: The file's type. The default of its field `format_version` is the current version.
        path: The file to read. It is never modified.
        migrations: The migration from each earlier format version.
        source: The name of the file in error messages. Defaults to `path`.
        advice: The last sentence of the message for a corrupt file.

    Raises:
        InputError: If the file is corrupt or has a newer format version.
    """
    source = source or str(path)
    migrations = migrations or {}
    with catch_corrupt_content(source, advice):
        content = json.loads(path.read_bytes())
        if not isinstance(content, dict):
            raise TypeError("it contains no JSON object")
        version = content["format_version"]
        current_version = record_class.model_fields["format_version"].default
        require_format_version(source, version, [*migrations, current_version], advice)
        if version in migrations:
            content = migrations[version](content)
    try:
        return validate_settings(record_class, content, f"{source} is corrupt")
    except InputError as error:
        raise InputError(f"{error} {advice}".rstrip()) from None
