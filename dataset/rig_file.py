"""The file in `code/rigs`, with the rig and the timing of each start and resumption of a session."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .bids import encode_json
from .records import catch_corrupt_content, require_format_version

FORMAT_VERSION = 1


def encode_rig_records(records: Iterable[Mapping[str, Any]]) -> bytes:
    """Return the content of a file with `records`, as in `SessionLog.rigs`."""
    return encode_json({"format_version": FORMAT_VERSION, "rigs": [*records]})


def read_rig_records(path: Path) -> list[dict[str, Any]]:
    """Return the records in the file at `path`. Earlier releases wrote version 1 without its number."""
    with catch_corrupt_content(path.name):
        content = json.loads(path.read_bytes())
        require_format_version(path.name, content.get("format_version", 1), [FORMAT_VERSION])
        return content["rigs"]
