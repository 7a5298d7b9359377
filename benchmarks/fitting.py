"""The speed of fitting, and the parameter recovery of the default fit."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from yokelab.agent.models.free_energy.likelihood import FreeEnergyLikelihood
from yokelab.agent.motor.parameters import PERCEPTION_RATE, REFERENCE_STEP_S
from yokelab.evaluation.planning.ground_truth import (
    compute_true_values,
    make_generating_models,
    simulate_fit_data,
)
from yokelab.evaluation.planning.sweeps import Sweep
from yokelab.fitting.job import Job
from yokelab.fitting.likelihood.candidates import make_candidates, screen_for_likelihood
from yokelab.fitting.likelihood.estimates import summarize_maximum
from yokelab.fitting.likelihood.maximum import maximize_all
from yokelab.fitting.weigert import objective as weigert
from yokelab.numerics import FloatArray
from yokelab.runner import fit, load_protocol, run
from yokelab.support.workers import map_unordered

from .harness import Measurement, measure_best_seconds, measure_command


def compute_numpy_objective(simulator: weigert.ResponseTimeSimulator, values: FloatArray) -> float:
    """Compute `simulator`'s objective in NumPy, vectorized over the trials that are still undecided."""
    tactile_precision, visual_precision, integration, threshold, non_decision_s = values
    gains = -np.expm1(-PERCEPTION_RATE * np.array([tactile_precision, visual_precision]))
    sds = np.sqrt(PERCEPTION_RATE / 2 * gains * (2 - gains))
    tactile_weight = tactile_precision / (tactile_precision + visual_precision)
    trial_count, step_count = simulator.mapping.shape
    rows, estimates, start, times = (
        np.arange(trial_count),
        np.zeros((trial_count, 2)),
        np.zeros(trial_count),
        np.full(trial_count, np.inf),
    )
    variance = (tactile_weight * sds[0]) ** 2
    for step in range(step_count):
        estimates += gains * (1 - estimates) + sds * simulator.normal[rows, step]
        visual_evidence = (
            (1 - tactile_weight) * integration * np.sign(estimates[:, 1]) * simulator.mapping[rows, step]
        )
        end = tactile_weight * estimates[:, 0] + visual_evidence
        side = np.sign(start + end)
        start_distance, end_distance = threshold - side * start, threshold - side * end
        has_crossed = simulator.uniform[rows, step] < np.exp(
            -np.maximum(2 * start_distance * end_distance / variance, 0)
        )
        path_length = (start_distance + np.abs(end_distance))[has_crossed]
        step_fraction = (
            2 * start_distance[has_crossed] / (path_length + np.sqrt(path_length**2 + 8 / np.pi * variance))
        )
        times[rows[has_crossed]] = (step + step_fraction) * REFERENCE_STEP_S + non_decision_s
        rows, estimates, start = rows[~has_crossed], estimates[~has_crossed], end[~has_crossed]
        if not len(rows):
            break
    conditions = simulator.conditions
    times[times > conditions.likelihood.limit_s] = np.inf
    return float(
        (
            weigert.compute_published_divergences(conditions, times.reshape(len(conditions.rows), -1)) ** 2
        ).sum()
    )


def measure_fit_speed(directory: Path) -> Iterator[Measurement]:
    """Yield the run times of the Weigert objective and of `fit`, writing data to `directory`."""
    dataset, protocol = run("acce", directory / "data"), load_protocol("acce")
    observations = screen_for_likelihood(simulate_fit_data(protocol), FreeEnergyLikelihood).make_observations(
        protocol
    )
    conditions = weigert.ConditionTable(FreeEnergyLikelihood(observations), 0)
    simulator = weigert.ResponseTimeSimulator(conditions, weigert.FIT_TRIAL_COUNT)
    values = np.array([getattr(protocol.parameters, name) for name in weigert.PARAMETERS])
    if not np.isclose(simulator.compute_objective(values), compute_numpy_objective(simulator, values)):
        raise RuntimeError(f"The NumPy baseline does not match the compiled objective at values={values}.")
    compiled_ms, numpy_ms = (
        1000 * measure_best_seconds(function, 30)
        for function in (
            lambda: simulator.compute_objective(values),
            lambda: compute_numpy_objective(simulator, values),
        )
    )
    yield Measurement("Weigert et al.'s objective, once", compiled_ms, "ms", "vectorised NumPy", numpy_ms)
    start_time = time.perf_counter()
    weigert.fit_free_energy(conditions)
    yield Measurement("Its whole CMA-ES fit", time.perf_counter() - start_time)
    for index in range(2):  # the first call compiles
        start_time = time.process_time()
        fit("free_energy", dataset, directory / f"fit-{index}")
    yield Measurement("`fit free_energy`, 21 × 144 trials, warm", time.process_time() - start_time, "CPU s")


def measure_commands(directory: Path) -> Iterator[Measurement]:
    """Yield each command's time, including start-up, and memory on the 21 subjects of `measure_fit_speed`."""
    data = directory / "data"
    for name, *arguments in (
        ("fit free_energy", data),
        ("fit diffusion", data),
        ("compare", data),
        ("watch", data),
        ("score", "--out", directory / "score"),
    ):
        seconds, megabytes = measure_command(*name.split(), *arguments)
        yield Measurement(f"The command `{name}`", seconds)
        yield Measurement("Its memory", megabytes, "MB")


def estimate_study_intervals(seed: int, index: int) -> pd.DataFrame:
    """Return the default fit's estimates and true values for one study of `recover acce`.

    No competing model is fitted.
    """
    source = make_generating_models(Sweep.load(load_protocol("acce", seed=seed)), (), {})[0]
    start, true_protocol = source.draw_ground_truth(index)
    screened = screen_for_likelihood(simulate_fit_data(true_protocol, traces=True), FreeEnergyLikelihood)
    maxima = maximize_all([make_candidates(screened, start, "effects")[-1:]], start.sections.seed, Job())
    result = summarize_maximum(screened, maxima[-1], start, Job())
    true_values = result.parameters["parameter"].map(compute_true_values(result, true_protocol))
    return result.parameters.assign(truth=true_values, study=index)


def measure_coverage(study_count: int = 150, seed: int = 2001) -> Iterator[Measurement]:
    """Yield the interval coverage and recovery correlation over `study_count` studies."""
    rows = pd.concat(map_unordered(partial(estimate_study_intervals, seed), range(study_count), jobs=2))
    for name, parameter_rows in rows.groupby("parameter", sort=False):
        covered = parameter_rows["truth"].between(parameter_rows["low"], parameter_rows["high"]).mean()
        yield Measurement(
            f"95% intervals that hold the truth, {study_count} studies: {name}", 100 * covered, "%"
        )
        yield Measurement(
            "Its correlation with the truth", parameter_rows["estimate"].corr(parameter_rows["truth"]), "r"
        )


def run_benchmarks() -> Iterator[Measurement]:
    """Yield the speed, memory and coverage measurements of fitting."""
    with tempfile.TemporaryDirectory() as directory:
        yield from measure_fit_speed(Path(directory))
        yield from measure_commands(Path(directory))
    yield from measure_coverage()
