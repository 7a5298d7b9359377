"""The calibration of `recover`'s ranking of designs, and its ranking of designs for the two observers."""

import tempfile
from collections.abc import Iterator

import numpy as np
import pandas as pd

from yokelab.evaluation.planning.design_ranking import rank_by_precision, rank_by_separation
from yokelab.runner import recover

from ..harness import Measurement

_DESIGNS = pd.DataFrame({"subjects": 10, "minutes": [5.0, 10.0, 20.0]}, ["short", "medium", "long"])
_RATE = 0.1
"""The true advantage and the true precision of each of `_DESIGNS`, per minute of each participant."""


def measure_calibration(
    run_count: int = 400, setting_count: int = 30, seed: int = 4001
) -> Iterator[Measurement]:
    """Yield the coverage of the intervals, and how often a design as good as the others is called worse."""
    rng = np.random.default_rng(seed)
    rows = _DESIGNS.rename_axis("design").reset_index()
    rows = rows.merge(pd.DataFrame({"setting": range(setting_count)}), "cross")
    rows = rows.assign(model="a", level="group", parameter="x", scale="linear", accuracy=1.0)
    information = (_RATE * rows["subjects"] * rows["minutes"]).to_numpy()
    tables: dict[str, list[pd.DataFrame]] = {"separation": [], "precision": []}
    for _ in range(run_count):
        # Settings differ in how easily the models are separated, equally in all designs.
        expected = information * rng.gamma(2, 0.5, setting_count)[rows["setting"]]
        advantages = rows.assign(advantage=rng.normal(expected, (2 * expected) ** 0.5))
        tables["separation"].append(rank_by_separation(advantages, _DESIGNS))
        truth = rng.uniform(-1, 1, setting_count)[rows["setting"]]
        pairs = rows.assign(truth=truth, estimate=rng.normal(truth, information**-0.5))
        tables["precision"].append(rank_by_precision(pairs, _DESIGNS))
    for name, runs in tables.items():
        table = pd.concat(runs)
        coverage = ((table["low"] <= _RATE) & (table["high"] >= _RATE)).mean()
        yield Measurement(f"95% intervals of the {name} that cover, {run_count} runs", 100 * coverage, "%")
        yield Measurement("Equally good designs that are called worse", 100 * table["is_worse"].mean(), "%")


def measure_observer_designs(setting_count: int = 30, seed: int = 4002) -> Iterator[Measurement]:
    """Yield the separation of the observers with and without visual noise, in short trials."""
    with tempfile.TemporaryDirectory() as directory:
        table = recover(
            "rhi-window",
            directory,
            models=["bayesian_observer", "fixed_criterion"],
            sweep={"design.factors.visual_noise": [[0], [0, 0.5], [0, 0.3, 0.5]]},
            overrides={"rhi.duration_s": 4},
            settings=setting_count,
            seed=seed,
        ).separation
    assert table is not None
    for row in table.to_dict("records"):
        yield Measurement(f"Held-out advantage with {row['design']}", row["per_minute"], "nats/min")
        yield Measurement("The true observer is selected", 100 * row["accuracy"], "%")


def run_benchmarks() -> Iterator[Measurement]:
    """Yield the calibration of the ranking, and the ranking of the observers' designs."""
    yield from measure_calibration()
    yield from measure_observer_designs()
