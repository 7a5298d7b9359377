"""Diffusion fits after a new install, against the baseline, and to the reference sets, against PyDDM."""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from yokelab.analysis import fit_diffusion
from yokelab.analysis.models.diffusion.maximum_likelihood import find_local_maximum
from yokelab.analysis.models.diffusion.starts import make_initial_point
from yokelab.numerics import wiener_sample

from .harness import (
    BASELINE_COMMIT,
    BASELINE_LABEL,
    Measurement,
    get_reference_directory,
    install_commit,
    measure_best_seconds,
)

Datasets = list[tuple[np.ndarray, np.ndarray]]
ALL_PARAMETERS = ("a", "v", "t0", "w", "sv", "sw", "st0")
FIRST_CALL_SCRIPT = """
import time
import numpy as np
from yokelab.analysis import fit_diffusion
random = np.random.default_rng(0)
datasets = [(0.3 + random.wald(0.3, 1, 122), random.random(122) < 0.8) for _ in range(1001)]
start_s = time.process_time()
str(fit_diffusion(*datasets[0]))
end_s = time.process_time()
for dataset in datasets[1:]:
    fit_diffusion(*dataset)
print(end_s - start_s, end_s, time.process_time() - end_s)
"""
FIRST_CALL_JOBS = (
    "First diffusion fit on a new install, compiled and printed",
    "First diffusion fit on a new install, with its imports",
    "The next 1,000 diffusion fits of 122 trials",
)


def _fit_all(datasets: Datasets, **options: Any) -> None:
    for rt, upper in datasets:
        fit_diffusion(rt, upper, **options)


def _time_pyddm(datasets: Datasets) -> float | None:
    """Return PyDDM's fit time in seconds with its default grid and optimizer, or None if not installed."""
    if not find_spec("pyddm"):
        return None
    import pyddm

    logging.getLogger("pyddm").setLevel(logging.ERROR)
    start_time = time.perf_counter()
    for rt, upper in datasets:
        model = pyddm.gddm(
            drift="v",
            bound="b",
            nondecision="t0",
            starting_position="start",
            mixture_coef=0,
            T_dur=float(np.ceil(rt.max() * 10) / 10 + 0.1),
            parameters={"v": (-5, 5), "b": (0.25, 2), "t0": (0.05, rt.min()), "start": (-0.8, 0.8)},
        )
        sample = pyddm.Sample.from_numpy_array(np.column_stack([rt, upper]))
        with np.errstate(all="ignore"):
            model.fit(sample, verbose=False, fitparams={"seed": 0})
    return time.perf_counter() - start_time


def _time_first_call(commit: str) -> list[float]:
    """Return the CPU seconds of each of `FIRST_CALL_JOBS` in a new install of `commit`."""
    with install_commit(commit) as directory:
        environment = os.environ | {"PYTHONPATH": directory, "NUMBA_CACHE_DIR": f"{directory}/cache"}
        output = subprocess.check_output([sys.executable, "-P", "-c", FIRST_CALL_SCRIPT], env=environment)
        return list(map(float, output.split()))


def simulate_contaminated_trials(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return the response times and choices of one data set with random parameters and up to 5% guesses."""
    trial_count = rng.choice([40, 122, 122, 400])
    true_parameters = rng.uniform([0.7, -1, 0.2, 0.35], [2.5, 4, 0.5, 0.65])
    rt, upper = wiener_sample(rng.random((trial_count, 5)), *true_parameters, st0=rng.choice([0, 0, 0.15]))
    is_contaminant = rng.random(trial_count) < rng.choice([0, 0.02, 0.05])
    rt = np.where(is_contaminant, rng.uniform(0.01, 1.5 * rt.max(), trial_count), rt)
    return rt, np.where(is_contaminant, rng.random(trial_count) < 0.5, upper)


def count_suboptimal_fits(seeds: Iterable[int] = range(700_000, 701_000)) -> int:
    """Count the simulated data sets for which up to 45 starting points find a higher maximum than the fit.

    The search was tuned on the seeds from 50,000 to 57,999 and from 900,000 to 900,999.
    """
    count = 0
    for seed in seeds:
        rng = np.random.default_rng(seed)
        rt, upper = simulate_contaminated_trials(rng)
        fit = fit_diffusion(rt, upper)
        starts = [
            make_initial_point(fit.problem, leading_edge, np.median(rt))
            for leading_edge in np.sort(rt)[: min(30, len(rt) // 4)]
        ]
        for index in rng.integers(len(starts), size=15):
            factors = [*rng.lognormal(0, 0.4, 2), 1, rng.uniform(0.4, 1.6), 1, 1, 1]
            starts.append(starts[index] * factors)
        count += find_local_maximum(fit.problem, starts).cost < -fit.log_likelihood - 0.01
    return count


def _measure_false_misfit_rate(trial_count: int, dataset_count: int = 500) -> float:
    """Return the percentage of true-model fits flagged for misfit, with responses sampled at 60 Hz."""
    count = 0
    for seed in range(50_000, 50_000 + dataset_count):
        rng = np.random.default_rng(seed)
        rt, upper = wiener_sample(rng.random((trial_count, 5)), 1.1, 2.5, 0.27)
        count += (
            fit_diffusion(np.round(rt * 60) / 60 + rng.normal(0, 1e-4, trial_count), upper).misfit_p < 0.05
        )
    return 100 * count / dataset_count


def run_benchmarks() -> Iterator[Measurement]:
    """Yield the run time, optimizer failure count and false misfit rate of `fit_diffusion`."""
    seconds, baseline_seconds = map(_time_first_call, ("HEAD", BASELINE_COMMIT))
    for job, current, baseline in zip(FIRST_CALL_JOBS, seconds, baseline_seconds, strict=True):
        yield Measurement(job, current, "CPU s", BASELINE_LABEL, baseline)
    yield Measurement("Diffusion fits that stop at a lower maximum", count_suboptimal_fits(), "of 1,000")
    for trial_count in (60, 336):
        yield Measurement(
            f"True diffusion models of {trial_count} trials that are flagged for misfit",
            _measure_false_misfit_rate(trial_count),
            "%",
        )
    if not (reference_directory := get_reference_directory()):
        return
    small, large = (
        [(rows["rt"].to_numpy(), rows["upper"].to_numpy()) for _, rows in pd.read_csv(path).groupby("set")]
        for path in (
            reference_directory / "diffusion/ddm_A_data.csv",
            reference_directory / "diffusion/ddm_B_data.csv",
        )
    )
    pyddm_seconds = _time_pyddm(small)
    for rate, mixture in ((0, "no contaminants"), (0.02, "2% contaminants")):
        seconds = measure_best_seconds(partial(_fit_all, small, contaminant_rate=rate), 10)
        yield Measurement(
            f"Diffusion ML, 24 × 122 trials, 4 parameters, {mixture}",
            seconds,
            peer="PyDDM",
            peer_value=pyddm_seconds,
        )
        seconds = measure_best_seconds(partial(_fit_all, small, method="ks", contaminant_rate=rate))
        yield Measurement(f"Diffusion KS, 24 × 122 trials, 4 parameters, {mixture}", seconds)
        seconds = measure_best_seconds(
            partial(_fit_all, large, free=ALL_PARAMETERS, contaminant_rate=rate)
        ) / len(large)
        yield Measurement(f"Diffusion ML, 1,000 trials, 7 parameters, {mixture}", seconds)
