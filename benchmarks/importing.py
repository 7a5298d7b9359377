"""Import and loading of a large table, compared with a pandas script without validation or metadata."""

import gc
import itertools
import tempfile
import time
import timeit
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from yokelab.dataset import import_tables, load

from .harness import Measurement, measure_best_seconds, measure_command

TIMEIT_OPTIONS = {"repeat": 3, "number": 1, "setup": "gc.enable()", "globals": {"gc": gc}}


def make_flanker_table(subject_count: int, trial_count: int) -> pd.DataFrame:
    """Return `trial_count` simulated flanker trials, divided among `subject_count` subjects."""
    rng = np.random.default_rng(0)
    congruent = rng.random(trial_count) < 0.5
    return pd.DataFrame(
        {
            "subject": np.arange(trial_count) * subject_count // trial_count + 1,
            "congruent": np.where(congruent, "comp", "incomp"),
            "rt": (200 + 30 * ~congruent + rng.lognormal(5.5, 0.4, trial_count)).round(3),
            "correct": (rng.random(trial_count) < 0.95).astype(int),
        }
    )


def split_with_pandas(source: Path, output_directory: Path) -> None:
    """Split the CSV file `source` into one TSV file for each subject in `output_directory`."""
    for subject, rows in pd.read_csv(source).groupby("subject"):
        (directory := output_directory / f"sub-{subject}" / "beh").mkdir(parents=True)
        rows.assign(rt=rows["rt"] / 1000).to_csv(directory / "beh.tsv", sep="\t", index=False)


def run_benchmarks() -> Iterator[Measurement]:
    """Yield the run time and peak memory of importing and loading tables."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        output_directories = (directory / f"out{index}" for index in itertools.count())
        small, large = make_flanker_table(16, 5_400), make_flanker_table(700, 250_000)
        small.to_csv(directory / "small.csv", index=False)
        large.to_csv(source := directory / "large.csv", index=False)
        large[:25_000].to_excel(directory / "medium.xlsx", index=False)
        for subject, rows in large.groupby("subject"):
            rows.to_csv(directory / f"person{subject}.csv", index=False)
        for job, name in (
            ("5,400 trials of 16 people", "small.csv"),
            ("25,000 trials in a workbook", "medium.xlsx"),
            ("250,000 trials in 700 files", "person*.csv"),
            ("250,000 trials of 700 people", "large.csv"),
        ):
            seconds, megabytes = measure_command(
                "import", directory / name, "--task", "rt", "--out", next(output_directories)
            )
            yield Measurement(f"import {job}, whole command", seconds)
            yield Measurement(f"import {job}, peak memory", megabytes, "MB")
        for clock, unit in ((time.process_time, "CPU s"), (time.perf_counter, "s")):
            yield Measurement(
                "import_tables, 250,000 trials",
                min(
                    timeit.repeat(
                        lambda: import_tables(source, "rt", next(output_directories)),
                        timer=clock,
                        **TIMEIT_OPTIONS,
                    )
                ),
                unit,
                "pandas, only splitting the table",
                min(
                    timeit.repeat(
                        lambda: split_with_pandas(source, next(output_directories)),
                        timer=clock,
                        **TIMEIT_OPTIONS,
                    )
                ),
            )
        dataset_path = import_tables(source, "rt", next(output_directories)).path
        yield Measurement(
            "load 250,000 trials",
            measure_best_seconds(lambda: load(dataset_path).trials),
            peer="pandas.read_csv of each file",
            peer_value=measure_best_seconds(
                lambda: pd.concat([pd.read_csv(path, sep="\t") for path in dataset_path.rglob("*_beh.tsv")])
            ),
        )
