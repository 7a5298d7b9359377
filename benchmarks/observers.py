"""Rubber-hand models fitted to human data, compared with BCI Toolbox, and their model recovery."""

import tempfile
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from yokelab.analysis import measure_effects
from yokelab.dataset import import_tables
from yokelab.dataset.fit_record import rank_models
from yokelab.evaluation.planning.ground_truth import make_generating_models, simulate_fit_data
from yokelab.evaluation.planning.sweeps import Sweep
from yokelab.fitting.job import Job
from yokelab.fitting.likelihood.estimates import fit_by_likelihood
from yokelab.runner import compare, fit, load_protocol, run

from .harness import Measurement, get_reference_directory

_OBSERVERS = ("bayesian_observer", "fixed_criterion")
_OWNERSHIP = {"sync": (0.98, 1.69), "async": (-1.33, 1.62)}
"""The mean and SD of 49 people, computed from the data of Motyka and Litwin (2019)."""


def _time_bci_toolbox(trials: pd.DataFrame, path: Path) -> float | None:
    """Return BCI Toolbox's CPU seconds to fit one subject's Bayesian observer with lapses.

    It uses four starting points, as in the toolbox's guide. Its model has one σ, so each noise level is
    fitted separately. The result is None if the toolbox is not installed.
    """
    if not find_spec("bcitoolbox"):
        return None
    import bcitoolbox

    seconds = 0.0
    for _, noise_rows in trials.groupby("visual_noise"):
        noise_rows.assign(seen=0.0, felt=1000 * noise_rows["delay_s"]).to_csv(path, index=False)
        data = bcitoolbox.read_data(
            str(path),
            stimulus={"visual": {"time": "seen"}, "tactile": {"time": "felt"}},
            response={"visual": {"ownership": "owned"}},
            dimensions=["time", "ownership"],
        )
        model = bcitoolbox.Model.from_data(data)
        model.set_prior(mu=0.0, sigma=800.0, dimension="time")
        model.tie("sigma_tactile_time", "sigma_visual_time")
        model.free("lapse")
        start_time = time.process_time()
        model.fit(data, n_start=4)
        seconds += time.process_time() - start_time
    return seconds


def measure_unity_fits(directory: Path, reference_directory: Path) -> Iterator[Measurement]:
    """Yield the fit time and held-out scores on the heading judgements of Acerbi et al. (2018).

    A disparity of 1° is mapped to an asynchrony of 10 ms.
    """
    source = pd.read_csv(reference_directory / "human" / "acerbi_unity.csv")
    columns = {
        "subject": source["subject"],
        "delay_s": source["gap_deg"] / 100,
        "visual_noise": source["noise"].map({1: 0.0, 2: 0.3, 3: 0.5}),
        "owned": source["same"],
    }
    trials = pd.DataFrame(columns)
    trials.to_csv(directory / "unity.csv", index=False)
    factors = ["delay_s", "visual_noise"]
    for name in ("warm", "unity"):
        import_tables(directory / "unity.csv", "rhi", directory / name, measures="owned", factors=factors)
        start_time = time.process_time()
        result = fit(_OBSERVERS[0], directory / name, share="none", protocol="rhi-window")
    seconds_per_subject = (time.process_time() - start_time) / result.n_subjects
    toolbox_seconds = _time_bci_toolbox(trials.loc[trials["subject"] == 1], directory / "one.csv")
    yield Measurement(
        "`fit` of both observers with all its files, for each person",
        seconds_per_subject,
        "CPU s",
        "BCI Toolbox",
        toolbox_seconds,
    )
    fit(_OBSERVERS[1], directory / "unity", share="none", protocol="rhi-window")
    for row in compare(directory / "unity").table.to_dict("records"):
        yield Measurement(
            f"Held-out shortfall of {row['model']} (SE {row['se']:.1f})", row["shortfall"], "points"
        )


def measure_model_recovery(study_count: int = 50, seed: int = 3001) -> Iterator[Measurement]:
    """Yield how often the generating model has the best held-out log-likelihood.

    An observer takes one measurement per trial, so the trials can be short.
    """
    protocol = load_protocol("rhi-window", {"agent.model": _OBSERVERS[0], "rhi.duration_s": 2}, seed=seed)
    for source in make_generating_models(Sweep.load(protocol), (), {}):
        recovered_count = 0
        for index in range(study_count):
            start, true_protocol = source.draw_ground_truth(index)
            models = fit_by_likelihood(simulate_fit_data(true_protocol), start, Job()).comparison
            assert models
            recovered_count += rank_models(models, "held_out")[0].agent == source.name
        yield Measurement(
            f"The true {source.name} is ranked first, of {study_count} studies",
            100 * recovered_count / study_count,
            "%",
        )


def _simulate_ratings(seed: int) -> pd.DataFrame:
    """Simulate 49 subjects' means of three ratings, choosing the draw closest to the published statistics."""
    means, sds = np.transpose(list(_OWNERSHIP.values()))
    normal = np.random.default_rng(seed).multivariate_normal([0, 0], [[1, 0.4], [0.4, 1]], (100_000, 49))
    samples = np.clip(np.round(3 * (2 * normal + 1.2 * means)) / 3, -3, 3)
    errors = np.abs(samples.mean(axis=1) - means) + np.abs(samples.std(axis=1, ddof=1) - sds)
    table = pd.DataFrame(
        samples[errors.sum(axis=1).argmin()], pd.RangeIndex(1, 50, name="subject"), list(_OWNERSHIP)
    )
    return table.reset_index().melt("subject", var_name="stimulation", value_name="ownership")


def measure_ownership_fits(directory: Path, seed: int = 4001) -> Iterator[Measurement]:
    """Yield the time and error of fitting `embodied` to simulated ownership ratings.

    It starts once from its defaults, which were calibrated to these statistics, and once from poor values.
    """
    _simulate_ratings(seed).to_csv(directory / "ratings.csv", index=False)
    import_tables(directory / "ratings.csv", "rhi", directory / "ratings")
    poor_start = {"agent.parameters.ownership_prior": 0.1, "agent.parameters.touch_weight": 3.0}
    for start, overrides in (
        ("its defaults", {}),
        ("a poor start", poor_start | {"agent.spread.ownership_prior": 0.5}),
    ):
        start_time = time.process_time()
        result = fit("embodied", directory / "ratings", overrides=overrides, seed=seed)
        yield Measurement(
            f"`fit embodied` to 49 people, from {start}", time.process_time() - start_time, "CPU s"
        )
        rows = result.tables["predictions"]
        errors = (rows["predicted"] - rows["observed"]).abs() / rows["se"]
        yield Measurement("Its largest error in a mean or an SD", errors.max(), "SE")
        simulated = run(
            result.protocol, directory / start, subjects=200, overrides={"simulation.trace_hz": 0}
        )
        cells = measure_effects(simulated, "ownership").subject_cells.groupby("stimulation", observed=True)[
            "value"
        ]
        errors = (np.concatenate([cells.mean(), cells.std()]) - rows["observed"]).abs() / rows["se"]
        yield Measurement("The same for 200 subjects of its fitted protocol", errors.max(), "SE")


def run_benchmarks() -> Iterator[Measurement]:
    """Yield the fit times, fit errors and model recovery of the rubber-hand models."""
    with tempfile.TemporaryDirectory() as directory:
        if reference_directory := get_reference_directory():
            yield from measure_unity_fits(Path(directory), reference_directory)
        yield from measure_ownership_fits(Path(directory))
    yield from measure_model_recovery()
