"""The effective samples per CPU second of `fit diffusion --bayes`, against an earlier release."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from yokelab.analysis.models.hierarchical.sampling import DRAWS

from .harness import BASELINE_COMMIT, BASELINE_LABEL, Measurement, get_reference_directory, install_commit


def measure_cpu_seconds_per_sample(commit: str, table_path: Path, draws: int) -> float:
    """Return the command's CPU time at `commit`, divided by the lowest bulk ESS of a group mean or SD."""
    with install_commit(commit) as directory:

        def run_command(*arguments: object) -> float:
            command = [sys.executable, "-P", "-m", "yokelab.runner", *map(str, arguments)]
            start_s = sum(os.times()[2:4])
            environment = os.environ | {"PYTHONPATH": directory}
            subprocess.run(command, cwd=directory, env=environment, capture_output=True, check=True)
            return sum(os.times()[2:4]) - start_s

        run_command("import", table_path, "--task", "rt", "--out", "data", "--where", "outlier=0")
        fit_arguments = ("fit", "diffusion", "data", "--bayes", "--jobs", 1)
        run_command(*fit_arguments, "--draws", 20, "--out", "warm-up")  # This compiles the kernels.
        cpu_s = run_command(*fit_arguments, "--draws", draws, "--out", "fit")
        tables = [pd.read_csv(Path(directory, "fit", name)) for name in ("parameters.csv", "spread.csv")]
        return cpu_s / min(table["ess"].min() for table in tables)


def run_benchmarks(draws: int = 250) -> Iterator[Measurement]:
    """Yield the CPU time per 1,000 effective samples on the flanker data, against the baseline at `draws`."""
    if reference_directory := get_reference_directory():
        table_path = reference_directory.resolve() / "human/flanker.csv"
        baseline = 1000 * measure_cpu_seconds_per_sample(BASELINE_COMMIT, table_path, draws)
        for count in (draws, DRAWS):
            job = (
                f"`fit diffusion --bayes --draws {count}` of the flanker trials, per 1,000 effective samples"
            )
            current = 1000 * measure_cpu_seconds_per_sample("HEAD", table_path, count)
            yield Measurement(job, current, "CPU s", f"{BASELINE_LABEL}, {draws} draws", baseline)
