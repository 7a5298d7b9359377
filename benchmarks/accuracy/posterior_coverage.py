"""The coverage of `fit --bayes` for simulators, and its agreement with a likelihood."""

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

from yokelab.fitting.hierarchy import HierarchyOptions
from yokelab.fitting.job import Job
from yokelab.fitting.simulated.bayes import SimulatedBayes
from yokelab.fitting.simulated.free_parameters import resolve_free_parameters
from yokelab.fitting.simulated.self_checks import check_calibration, list_range_warnings
from yokelab.runner import fit, load_protocol, run
from yokelab.simulation.studies import override_parameters, simulate_study

from ..harness import Measurement
from ..simulated_posteriors import FIRST_SEED, SIX_TRIALS, make_rhi_simulator

PEOPLE_PER_STUDY = 5
"""The number of each study's subjects whose intervals are counted, so that they are nearly independent."""


def list_intervals(seed: int, has_acceleration: bool = False) -> pd.DataFrame:
    """Draw a group from the priors, simulate 58 subjects of six trials, and return their fit's intervals.

    All steps of the fit are repeated with its defaults, except that each chain has 250 draws.
    """
    rng = np.random.default_rng(seed)
    protocol = load_protocol("rhi", SIX_TRIALS, seed=seed)
    means, sds = {}, {}
    for parameter in resolve_free_parameters(protocol):
        prior = parameter.scaled_prior
        means[parameter.name] = float(parameter.from_scale(rng.normal(prior.centre, prior.sd)))
        sds[parameter.name] = abs(rng.normal(0, prior.spread))
    truth = load_protocol(override_parameters(protocol, means), {"agent.spread": {**protocol.spread, **sds}})
    study = simulate_study(truth)
    options = HierarchyOptions(draws=250)
    units, simulator = make_rhi_simulator(study, options, has_acceleration)
    estimator = SimulatedBayes.train(simulator, units, options)
    posterior = estimator.sample_posterior(Job().executor)
    people = study.participants.set_index("subject")[list(means)][:PEOPLE_PER_STUDY].stack()
    subjects = posterior.subjects.set_index(["subject", "parameter"]).loc[people.index]
    tables = [
        posterior.group.assign(level="group mean", truth=pd.Series(means)),
        posterior.spread.assign(level="SD between subjects", truth=pd.Series(sds)),
        subjects.assign(level="subject", truth=people).droplevel(0),
    ]
    warnings = {
        "is_miscalibrated": bool(check_calibration(estimator.training_set, estimator.likelihood, rng)[1]),
        "is_out_of_range": bool(list_range_warnings(estimator.training_set, units["subject"].tolist())),
    }
    return pd.concat(tables).rename_axis("parameter").reset_index().assign(**warnings)


def summarize_coverage(intervals: pd.DataFrame) -> Iterator[Measurement]:
    """Yield each parameter's coverage and contraction, the pooled coverages, and the rates of warnings."""
    covered = intervals["truth"].between(intervals["low"], intervals["high"])
    p_values = []
    for (level, name), rows in intervals.assign(covered=covered).groupby(["level", "parameter"]):
        p_values.append(stats.binomtest(int(rows["covered"].sum()), len(rows), 0.95).pvalue)
        yield Measurement(f"Coverage of {name}, {level} (n = {len(rows)})", 100 * rows["covered"].mean(), "%")
        yield Measurement("Its mean contraction", rows["contraction"].mean(), "")
    is_subject = intervals["level"] == "subject"
    yield Measurement("Pooled coverage for subjects", 100 * covered[is_subject].mean(), "%")
    yield Measurement("Pooled coverage for groups", 100 * covered[~is_subject].mean(), "%")
    yield Measurement(
        "Smallest Holm-corrected binomial p", multipletests(p_values, method="holm")[1].min(), ""
    )
    yield Measurement(
        "Fits with a warning about calibration", 100 * intervals["is_miscalibrated"].mean(), "%"
    )
    yield Measurement(
        "Fits with a warning about the data's range", 100 * intervals["is_out_of_range"].mean(), "%"
    )


def compare_with_likelihood(directory: Path, seed: int) -> Iterator[pd.DataFrame]:
    """Yield the distances of the simulation-based posterior means from the likelihood's, in posterior SDs."""
    overrides = {
        "agent.model": "fixed_criterion",
        "design.factors.visual_noise": [0],
        "simulation.trace_hz": 0,
    }
    data = run("rhi-window", directory / f"window-{seed}", seed=seed, overrides=overrides)
    exact = fit("fixed_criterion", data, bayes=True)
    learned = fit("fixed_criterion", data, bayes=True, free=exact.parameters["parameter"].tolist(), jobs=1)
    for name in ("parameters", "spread", "subjects"):
        first, second = (
            (result.tables | {"parameters": result.parameters})[name].rename(columns={"estimate": "mean"})
            for result in (exact, learned)
        )
        distances = (second["mean"] - first["mean"]).abs() / first["sd"]
        yield pd.DataFrame({"table": name, "distance": distances, "sd_ratio": second["sd"] / first["sd"]})


def measure_agreement(directory: Path, study_count: int = 6) -> Iterator[Measurement]:
    """Yield the summary of `compare_with_likelihood` over `study_count` studies."""
    seeds = range(FIRST_SEED, FIRST_SEED + study_count)
    tables = pd.concat(table for seed in seeds for table in compare_with_likelihood(directory, seed))
    for name, rows in tables.groupby("table"):
        yield Measurement(
            f"Distance from the likelihood's posterior, {name}, mean", rows["distance"].mean(), "SD"
        )
        yield Measurement("The largest", rows["distance"].max(), "SD")
        yield Measurement("Distances below a quarter", 100 * (rows["distance"] < 0.25).mean(), "%")
        yield Measurement("The ratio of the posterior SDs, median", rows["sd_ratio"].median(), "")


def run_benchmarks(study_count: int = 100) -> Iterator[Measurement]:
    """Yield the agreement and the coverage of simulation-based posteriors."""
    with tempfile.TemporaryDirectory() as name:
        yield from measure_agreement(Path(name))
    seeds = itertools.count(FIRST_SEED)
    for count, has_acceleration in ((study_count, False), (study_count // 4, True)):
        yield Measurement(f"Studies {'with' if has_acceleration else 'without'} acceleration", count, "")
        yield from summarize_coverage(
            pd.concat(list_intervals(next(seeds), has_acceleration) for _ in range(count))
        )
