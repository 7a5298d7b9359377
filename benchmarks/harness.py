"""Shared benchmark utilities. A benchmark is a module that defines `run_benchmarks`."""

import compileall
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

BASELINE_COMMIT = "be24141"
BASELINE_LABEL = f"Commit {BASELINE_COMMIT}"


@dataclass(frozen=True)
class Measurement:
    """One measurement, with that of a peer package or baseline from the same run."""

    job: str
    value: float
    unit: str = "s"
    peer: str = ""
    peer_value: float | None = None


def measure_best_seconds(function: Callable[[], object], repeats: int = 3) -> float:
    """Return the minimum wall time of `repeats` calls of `function`, after one warm-up call."""
    durations = []
    for _ in range(repeats + 1):
        start_time = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start_time)
    return min(durations[1:])


def measure_command(*arguments: object, **environment: str) -> tuple[float, float]:
    """Run a `yokelab` command, and return its wall time in seconds and peak memory in MB with workers."""
    command = [sys.executable, "-P", "-m", "yokelab.runner", *map(str, arguments)]
    start_time = time.perf_counter()
    null_streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, env=os.environ | environment, **null_streams)
    finished = threading.Event()
    with ThreadPoolExecutor(1) as executor:
        peak_future = executor.submit(poll_peak_bytes, psutil.Process(process.pid), finished)
        status = process.wait()
        seconds = time.perf_counter() - start_time
        finished.set()
    if status:
        raise RuntimeError(f"The command exited with status {status}: {' '.join(command)}")
    return seconds, peak_future.result() / 2**20


@contextmanager
def install_commit(commit: str = BASELINE_COMMIT) -> Iterator[str]:
    """Yield a temporary directory for `PYTHONPATH` that holds yokelab at `commit`, not yet compiled."""
    with tempfile.TemporaryDirectory() as directory:
        command = ["git", "archive", "--prefix=yokelab/", commit]
        archive = subprocess.check_output(command, cwd=Path(__file__).parents[1])
        subprocess.run(["tar", "-x"], input=archive, cwd=directory, check=True)
        compileall.compile_dir(directory, quiet=1)  # as pip does
        yield directory


def poll_peak_bytes(process: psutil.Process, finished: threading.Event) -> int:
    """Return the peak total resident memory of `process` and its children, polled at 10 Hz."""
    peak = 0
    while not finished.wait(0.1):
        with suppress(psutil.NoSuchProcess):
            process_tree = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in process_tree))
    return peak


def get_reference_directory() -> Path | None:
    """Return the directory of the external reference data, or None if YOKELAB_REFERENCE is not set."""
    return Path(directory) if (directory := os.environ.get("YOKELAB_REFERENCE")) else None
