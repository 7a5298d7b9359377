"""The run time of `yokelab report` on the built-in protocols and on a large imported data set."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from .harness import BASELINE_COMMIT, Measurement, install_commit, measure_best_seconds, measure_command

SUBJECT_COUNT, TRIAL_COUNT = 700, 250_000


def write_large_table(path: Path) -> None:
    """Write simulated trials of a congruency task with three SOAs and heterogeneous subjects to `path`."""
    rng = np.random.default_rng(0)
    subject, congruent, soa = (
        np.arange(TRIAL_COUNT) % SUBJECT_COUNT,
        rng.integers(2, size=TRIAL_COUNT),
        rng.integers(3, size=TRIAL_COUNT),
    )
    baseline_ms, effect = rng.normal(400, 50, SUBJECT_COUNT), rng.normal(20, 10, SUBJECT_COUNT)
    rt = baseline_ms[subject] + effect[subject] * (1 - congruent) * (1 + soa) + rng.gamma(3, 50, TRIAL_COUNT)
    columns = {
        "subject": subject,
        "congruent": congruent,
        "condition": np.array(["early", "onset", "midway"])[soa],
        "rt": rt.round(),
        "correct": (rng.random(TRIAL_COUNT) < 0.9 + 0.05 * congruent).astype(int),
    }
    pd.DataFrame(columns).to_csv(path, index=False)


def _time_library_imports() -> float:
    """Return the wall time of a new process that only imports the libraries that such a report needs."""
    command = [sys.executable, "-c", "import pandas, seaborn, scipy.stats, numba"]
    return measure_best_seconds(lambda: subprocess.run(command, check=True))


def _time_first_report(dataset: Path) -> float:
    """Return the wall time of `report` on `dataset` with empty numba and font caches."""
    with TemporaryDirectory() as empty_cache:
        return measure_command("report", dataset, NUMBA_CACHE_DIR=empty_cache, MPLCONFIGDIR=empty_cache)[0]


def _measure_import_and_report(table: Path, dataset: Path, **environment: str) -> tuple[float, float]:
    """Return the wall time in seconds and the peak memory in MB of importing and reporting `table`."""
    import_seconds, import_megabytes = measure_command(
        "import", table, "--task", "rt", "--rt-unit", "ms", "--out", dataset, **environment
    )
    report_seconds, report_megabytes = measure_command("report", dataset, **environment)
    return import_seconds + report_seconds, max(import_megabytes, report_megabytes)


def run_benchmarks() -> Iterator[Measurement]:
    """Yield the run time and peak memory of `report`."""
    import_seconds = _time_library_imports()
    with TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        for protocol, subject_count in (("rhi", 20), ("acce", 21)):
            measure_command(
                "run", protocol, "--subjects", subject_count, "--out", directory / protocol, "--no-report"
            )
            warm_seconds = measure_best_seconds(partial(measure_command, "report", directory / protocol))
            job = f"`report`, {subject_count} subjects of `{protocol}`"
            yield Measurement(
                job,
                warm_seconds,
                peer="importing pandas, seaborn, scipy.stats and numba",
                peer_value=import_seconds,
            )
            cold_seconds = min(_time_first_report(directory / protocol) for _ in range(2))
            yield Measurement(
                f"{job}, first run after installing", cold_seconds, peer="a warm run", peer_value=warm_seconds
            )

        write_large_table(directory / "large.csv")
        seconds, megabytes = _measure_import_and_report(directory / "large.csv", directory / "large")
        # A small report compiles the baseline's kernels, as those above did for the checkout.
        pd.read_csv(directory / "large.csv").query("subject < 5").to_csv(directory / "small.csv", index=False)
        with install_commit() as baseline:
            _, (baseline_seconds, baseline_megabytes) = (
                _measure_import_and_report(
                    directory / f"{name}.csv", directory / f"old-{name}", PYTHONPATH=baseline
                )
                for name in ("small", "large")
            )
        job = f"`import` and `report`, {TRIAL_COUNT:,} trials of {SUBJECT_COUNT} people"
        yield Measurement(job, seconds, peer=BASELINE_COMMIT, peer_value=baseline_seconds)
        yield Measurement(f"{job}: peak memory", megabytes, "MB", BASELINE_COMMIT, baseline_megabytes)
