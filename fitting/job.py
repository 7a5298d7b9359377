"""Resumable jobs, whose chunks run locally or on workers and are checkpointed until the job ends."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ..analysis.reporting.content import Figure, Item, Table
from ..analysis.reporting.drawing import encode_figure
from ..analysis.reporting.tables import encode_csv
from ..analysis.result import to_jsonable
from ..dataset.study import get_installed_versions
from ..numerics import key_of
from ..protocols.battery import Battery
from ..protocols.protocol import Protocol
from ..support.files import write_atomically
from ..support.gc_tuning import defer_gc
from ..support.output_directory import ResultDirectory, open_result
from ..support.settings import Settings
from ..support.workers import Executor

ProgressCallback = Callable[[float], None]
"""A function that receives the completed fraction of a job."""


def ignore_progress(fraction: float) -> None:
    """Do nothing; this is the `ProgressCallback` of a job that shows no progress."""


def get_protocol_identity(protocol: Protocol | Battery) -> dict[str, Any]:
    """Return everything that determines a protocol's simulated data, including user-defined code."""
    return {
        "protocol": protocol.resolved(),
        "code": protocol.code_hash(),
        "versions": get_installed_versions(),
    }


@dataclass(frozen=True)
class Job:
    """Work that is divided into chunks. Chunks and their results are JSON values.

    Attributes:
        checkpoint_directory: The directory for the results of finished chunks, or None to store nothing.
        executor: The executor that runs the chunks.
    """

    checkpoint_directory: Path | None = None
    executor: Executor = field(default_factory=Executor)

    def iter_results(
        self, function: Callable[[Any], Any], chunks: Sequence[Any]
    ) -> Iterator[tuple[int, Any]]:
        """Yield each chunk's index and result in any order, reusing the checkpoints of an interrupted job."""
        pending = []
        for index, chunk in enumerate(chunks):
            try:
                yield index, self._read_checkpoint(_get_checkpoint_name(function, chunk))
            except (OSError, ValueError):  # the checkpoint is missing or corrupt
                pending.append((index, chunk))
        if not pending:
            return
        for index, text in self.executor.map_unordered(partial(_run_and_encode, function), pending):
            if self.checkpoint_directory:
                write_atomically(
                    self.checkpoint_directory / _get_checkpoint_name(function, chunks[index]), text.encode()
                )
            yield index, json.loads(text)

    def map_chunks(
        self,
        function: Callable[[Any], Any],
        chunks: Sequence[Any],
        progress_callback: ProgressCallback = ignore_progress,
    ) -> list[Any]:
        """Return the results of `iter_results` in the order of `chunks`."""
        results = {}
        for index, result in self.iter_results(function, chunks):
            results[index] = result
            progress_callback(len(results) / len(chunks))
        return [results[index] for index in range(len(chunks))]

    def _read_checkpoint(self, name: str) -> Any:
        if not self.checkpoint_directory:
            raise FileNotFoundError
        return json.loads((self.checkpoint_directory / name).read_bytes())


def _get_checkpoint_name(function: Callable[[Any], Any], chunk: Any) -> str:
    """Return the checkpoint file name of `chunk`, which also depends on `function.__name__`."""
    unwrapped = function.func if isinstance(function, partial) else function
    return f"{key_of(unwrapped.__name__, json.dumps(to_jsonable(chunk))):016x}.json"


def _run_and_encode(function: Callable[[Any], Any], indexed_chunk: tuple[int, Any]) -> tuple[int, str]:
    return indexed_chunk[0], json.dumps(to_jsonable(function(indexed_chunk[1])))


@contextmanager
def open_job(
    out: str | Path | None,
    default_directory: Path,
    identity: Mapping[str, Any],
    jobs: int | None,
    scheduler: str | None,
) -> Iterator[tuple[ResultDirectory, Job]]:
    """Lock the output directory, and yield it with a `Job` that stores its checkpoints there."""
    executor = Executor(jobs, scheduler)
    with open_result(out, default_directory, to_jsonable(identity)) as output_directory, defer_gc():
        yield output_directory, Job(output_directory.checkpoint_directory, executor)


def encode_result_files(
    name: str, record: Settings, items: Iterable[Item], watermark: str
) -> dict[str, bytes]:
    """Return the contents of a result's files by file name.

    Tables are encoded as CSV and figures as SVG with `watermark`. The last entry is `record` as JSON under
    `name`.
    """
    files = {}
    for item in items:
        if isinstance(item, Figure):
            files[f"{item.name}.svg"] = encode_figure(item, watermark)
        elif isinstance(item, Table):
            files[f"{item.name}.csv"] = encode_csv(item.rows)
    return files | {name: json.dumps(record.model_dump(mode="json"), indent=1, ensure_ascii=False).encode()}
