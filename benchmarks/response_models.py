"""The hierarchical and conflict models and the psychometric curves: speed, coverage and peers.

HSSM needs an environment of its own. To time it too, name that environment's Python in HSSM_PYTHON.
"""

import os
import subprocess
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from yokelab.analysis import fit_conflict, fit_diffusion_hierarchical, fit_psychometric, sample_conflict
from yokelab.numerics import wiener_sample

from .harness import Measurement, get_reference_directory, measure_best_seconds

FIRST_SEED = 50_000
HSSM_SCRIPT = """
import sys, time, arviz, hssm, pandas as pd
data = pd.read_csv(sys.argv[1]).rename(columns={"response_time": "rt", "subject": "subj"})
data["response"] = 2 * data["response"] - 1
include = [
    {"name": name, "formula": f"{name} ~ 0 + (1|subj)", "link": "identity", "prior": {"1|subj": {
        "name": "Normal", "mu": {"name": "Normal", "mu": centre, "sigma": sd},
        "sigma": {"name": "HalfNormal", "sigma": spread}, "initval": [start] * 14}}}
    for name, centre, sd, spread, start in [("v", .5, 2, 1, .5), ("a", 1, 1, .5, 1.), ("t", .5, .5, .3, .3)]
]
model = hssm.HSSM(data[["rt", "response", "subj"]], z=0.5, include=include, noncentered=False)
import nutpie
compiled = nutpie.compile_pymc_model(model.pymc_model)
started = time.process_time()
trace = nutpie.sample(compiled, chains=2, cores=1, draws=500, tune=400, seed=1, progress_bar=False)
spent = time.process_time() - started
print(spent / min(float(arviz.ess(trace.posterior[f"{name}_1|subj_mu"].values)) for name in "vat"))
"""
CONFLICT_PARAMETERS = {
    "a": 0.9,
    "v": 4.5,
    "amplitude": 0.15,
    "shape": 2.0,
    "start_shape": 3.0,
    "non_decision_s": 0.32,
    "non_decision_sd_s": 0.03,
}


def compare_with_hssm(reference_directory: Path) -> Iterator[Measurement]:
    """Yield the CPU time per effective sample of the slowest-mixing group mean, and agreement with HSSM.

    Both use the same chains, draws and tuning, and compilation is excluded.
    """
    path = reference_directory / "hierarchical/cavanagh.csv"
    options = {
        "upper": "response",
        "fixed": {"w": 0.5},
        "priors": {"v": (0.5, 2, 1), "a": (2, 2, 1), "t0": (0.5, 0.5, 0.3)},
        "contaminant_rate": 0.1 / 1.05,
        "contaminant_window_s": 20,
        "chains": 2,
    }
    trials = pd.read_csv(path)
    fit_diffusion_hierarchical(trials, draws=20, tune=20, **options)
    start_time = time.process_time()
    fit = fit_diffusion_hierarchical(trials, draws=500, tune=400, **options)
    seconds = (time.process_time() - start_time) / fit.group["ess"].min()
    hssm_ms = None
    if python := os.environ.get("HSSM_PYTHON"):
        output = subprocess.run(
            [python, "-I", "-c", HSSM_SCRIPT, path], stdout=subprocess.PIPE, check=True
        ).stdout
        hssm_ms = 1000 * float(output.split()[-1])
    yield Measurement(
        "Hierarchical diffusion, CPU time for an effective sample", 1000 * seconds, "ms", "HSSM", hssm_ms
    )
    hssm_summary = pd.read_csv(reference_directory / "hierarchical/cavanagh_hssm.csv", index_col=0)
    group = fit_diffusion_hierarchical(trials, **options | {"chains": 4}).group
    for name, factor in {"v": 1, "a": 2, "t0": 1}.items():
        mean, sd = factor * hssm_summary.loc[f"{name[0]}_1|subj_mu", ["mean", "sd"]]
        yield Measurement(f"Its mean of {name}, from HSSM's", abs(group.loc[name, "mean"] - mean) / sd, "SD")


def measure_hierarchical_coverage(study_count: int = 200) -> Iterator[Measurement]:
    """Yield interval coverage for 12 subjects × 80 trials in two conditions, with contaminants.

    The priors are the defaults.
    """
    covered = Counter[str]()
    subject = np.repeat(np.arange(12), 80)
    easy = np.arange(960) % 2 == 1
    for seed in range(FIRST_SEED, FIRST_SEED + study_count):
        rng = np.random.default_rng(seed)
        means = rng.uniform([1.1, 0.8, 0.25, 0.2], [1.8, 2.0, 0.45, 0.8])
        sds = rng.uniform([0.1, 0.2, 0.02, 0.1], [0.25, 0.6, 0.06, 0.4])
        a, v, t0, effect = rng.normal(means, sds, (12, 4))[subject].T
        rt, upper = wiener_sample(rng.random((960, 5)), a, v + effect * (easy - 0.5), t0)
        is_contaminant = rng.random(960) < 0.02
        rt = np.where(is_contaminant, rng.uniform(0, rt.max(), 960), rt)
        upper = np.where(is_contaminant, rng.random(960) < 0.5, upper)
        trials = pd.DataFrame({"subject": subject, "easy": easy, "response_time": rt, "correct": upper})
        fit = fit_diffusion_hierarchical(
            trials, fixed={"w": 0.5}, by={"v": "easy"}, chains=2, draws=300, tune=150, seed=seed
        )
        rows = pd.concat([fit.group, fit.differences, fit.spread.rename(index="SD of {}".format)])
        drifts = means[1] + np.array([-0.5, 0.5]) * means[3]
        true_values = np.array([means[0], *drifts, means[2], means[3], *sds[[0, 1, 3, 2]]])
        covered.update(((rows["low"] < true_values) & (true_values < rows["high"])).to_dict())
        covered["(a study has a divergence)"] += fit.divergences > 0
    for name, count in covered.items():
        yield Measurement(
            f"Hierarchical diffusion, 95% intervals that cover: {name}", 100 * count / study_count, "%"
        )


def measure_conflict_recovery(subject_count: int = 100) -> Iterator[Measurement]:
    """Yield parameter recovery for subjects with 336 trials, as in the flanker study.

    The true parameters lie within 30% of the typical values.
    """
    for delta, tau_s in (("falling", 0.04), ("rising", 0.15)):
        true_parameter_sets = []
        estimates = []
        covered = []
        correlations = []
        for seed in range(FIRST_SEED, FIRST_SEED + subject_count):
            rng = np.random.default_rng(seed)
            typical_parameters = CONFLICT_PARAMETERS | {"tau_s": tau_s}
            true_parameters = {
                name: value * rng.uniform(0.7, 1.3) for name, value in typical_parameters.items()
            } | {"shape": 2.0}
            fit = fit_conflict(sample_conflict(336, seed, **true_parameters), contaminant_rate=0)
            true_parameter_sets.append(true_parameters)
            estimates.append({name: fit.parameters[name] for name in fit.free})
            covered.append(
                {name: low <= true_parameters[name] <= high for name, (low, high) in fit.intervals.items()}
            )
            correlations.append(fit.correlations.stack())
        for name, values in pd.DataFrame(estimates).items():
            job = f"Conflict model, {delta} delta plot, {name}"
            yield Measurement(
                f"{job}: rank r with the truth",
                values.corr(pd.DataFrame(true_parameter_sets)[name], "spearman"),
                "",
            )
            yield Measurement(f"{job}: covered", 100 * pd.DataFrame(covered)[name].mean(), "%")
        for (first, second), r in pd.DataFrame(correlations).median().items():
            if first < second and abs(r) > 0.65:
                yield Measurement(
                    f"Conflict model, {delta} delta plot: r of the errors of {first} and {second}", r, ""
                )
    free_shape_fit = fit_conflict(
        sample_conflict(5000, FIRST_SEED, **CONFLICT_PARAMETERS, tau_s=0.15), fixed={}, contaminant_rate=0
    )
    yield Measurement(
        "Conflict model, free shape: r of its error and tau_s's",
        free_shape_fit.correlations["shape"]["tau_s"],
        "",
    )


def measure_flanker_fit(reference_directory: Path) -> Iterator[Measurement]:
    """Yield the errors of the average subject's 19 quantiles and 5 accuracies, which DMCfun minimizes."""
    raw_trials = pd.read_csv(reference_directory / "human/flanker.csv").query("outlier == 0")
    trials = raw_trials.assign(subject=raw_trials["Subject"], congruent=raw_trials["Comp"] == "comp")
    trials = trials.assign(response_time=raw_trials["RT"] / 1000, correct=1 - raw_trials["Error"])
    yield Measurement(
        "Conflict model, group fit of 5,364 trials", measure_best_seconds(lambda: fit_conflict(trials))
    )
    times = pd.read_csv(reference_directory / "human/flanker_expected_delta.csv")[["meanIncomp", "meanComp"]]
    accuracy = pd.read_csv(reference_directory / "human/flanker_expected_caf.csv")[
        ["accPerIncomp", "accPerComp"]
    ]
    noise = 4 * np.sqrt(1000)
    dmcfun = {"a": 112.8 / noise, "v": 596 / noise, "amplitude": 19.16 / noise, "tau_s": 0.1224}
    dmcfun |= {"shape": 1.97, "start_shape": 2.88, "non_decision_s": 0.3226, "non_decision_sd_s": 0.0282}
    errors = []
    for parameters in (fit_conflict(trials).parameters, dmcfun):
        samples = sample_conflict(1_000_000, **parameters).sort_values("response_time")
        cells = [cell for _, cell in samples.groupby("congruent")]
        quantiles = [cell.query("correct")["response_time"].quantile(np.arange(1, 20) / 20) for cell in cells]
        quintile_accuracies = [cell["correct"].to_numpy().reshape(5, -1).mean(axis=1) for cell in cells]
        residuals = (
            1000 * np.transpose(quantiles) - times.to_numpy(),
            100 * (np.transpose(quintile_accuracies) - accuracy.to_numpy()),
        )
        errors.append([np.sqrt(np.mean(residual**2)) for residual in residuals])
    yield Measurement(
        "Its RMS error of the quantiles", errors[0][0], "ms", "DMCfun's parameters", errors[1][0]
    )
    yield Measurement("Its RMS error of accuracy by speed", errors[0][1], "points", "The same", errors[1][1])


def measure_rising_curves(dataset_count: int = 200, peer_dataset_count: int = 10) -> Iterator[Measurement]:
    """Yield coverage and run time for one subject with 7 levels of 40 trials.

    Every other data set is 2AFC.
    """
    levels = np.arange(1.0, 8)
    covered = Counter[str]()
    seconds = 0.0
    peer_seconds = 0.0
    within_peer_count = 0
    for index in range(dataset_count):
        rng = np.random.default_rng(FIRST_SEED + index)
        threshold, width, is_contaminant, lapse = rng.uniform([3, 2, 0, 0], [5, 5, 0.05, 0.05])
        is_contaminant = 0.5 if index % 2 else is_contaminant
        yes = rng.binomial(
            40,
            is_contaminant
            + (1 - is_contaminant - lapse) * stats.norm.cdf(3.29 * (levels - threshold) / width),
        )
        trials = pd.DataFrame({"x": np.repeat(levels, 40), "yes": (np.arange(40) < yes[:, None]).ravel()})
        start_time = time.process_time()
        fit = fit_psychometric(trials, "yes", "x", guess_rate=0.5 if index % 2 else None)
        fit_seconds = time.process_time() - start_time
        for name, true_value in {"threshold": threshold, "width": width}.items():
            covered[name] += fit.intervals[name][0] < true_value < fit.intervals[name][1]
        if index < peer_dataset_count and find_spec("psignifit"):
            import psignifit

            start_time = time.process_time()
            with warnings.catch_warnings(action="ignore"):
                counts = np.column_stack([levels, yes, np.full(7, 40)])
                peer = psignifit.psignifit(counts, experiment_type="2AFC" if index % 2 else "yes/no")
            peer_seconds += time.process_time() - start_time
            seconds += fit_seconds
            peer_intervals = {
                name: peer.confidence_intervals[name]["0.95"] for name in ("threshold", "width")
            }
            within_peer_count += all(
                low <= fit.parameters[name] <= high for name, (low, high) in peer_intervals.items()
            )
    for name, count in covered.items():
        yield Measurement(
            f"Rising curve of one subject, 95% intervals that cover: {name}", 100 * count / dataset_count, "%"
        )
    if peer_seconds:
        yield Measurement(
            "One rising curve",
            seconds / peer_dataset_count,
            "s",
            "psignifit",
            peer_seconds / peer_dataset_count,
        )
        yield Measurement(
            "Threshold and width within psignifit's 95% intervals",
            within_peer_count,
            f"of {peer_dataset_count}",
        )


def measure_window_differences(study_count: int = 200) -> Iterator[Measurement]:
    """Yield coverage and false positives for 12 subjects who differ in window centre and width.

    The two conditions have no true difference.
    """
    delays = np.repeat([-0.5, -0.3, -0.15, 0, 0.15, 0.3, 0.5], 12)
    subject, condition, x = (grid.ravel() for grid in np.meshgrid(range(12), [0, 1], delays))
    counts = Counter[str]()
    for seed in range(FIRST_SEED, FIRST_SEED + study_count):
        rng = np.random.default_rng(seed)
        center = rng.normal(0.03, 0.05, 12)[subject]
        width = rng.lognormal(-0.7, 0.25, 12)[subject] * rng.lognormal(0, 0.1, (12, 2))[subject, condition]
        yes = rng.random(len(x)) < 0.05 + 0.85 * 0.5 ** ((2 * (x - center) / width) ** 2)
        trials = pd.DataFrame({"subject": subject, "condition": condition, "x": x, "yes": yes})
        fit = fit_psychometric(trials, "yes", "x", "window", by="condition")
        counts["covered centres"] += fit.intervals["centre[0]"][0] < 0.03 < fit.intervals["centre[0]"][1]
        counts["false differences in width"] += fit.differences["p"][1] < 0.05
    for name, count in counts.items():
        yield Measurement(f"Windows of 12 subjects: {name}", 100 * count / study_count, "%")


def run_benchmarks() -> Iterator[Measurement]:
    """Yield the speed, coverage and peer comparisons of the response models."""
    if reference_directory := get_reference_directory():
        yield from compare_with_hssm(reference_directory)
        yield from measure_flanker_fit(reference_directory)
    yield from measure_hierarchical_coverage()
    yield from measure_conflict_recovery()
    yield from measure_rising_curves()
    yield from measure_window_differences()
