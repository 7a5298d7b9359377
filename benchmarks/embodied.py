"""Checks of the embodied agent beside its scorecard: reaching, the time step, and its speed."""

import time
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from yokelab.runner import load_protocol
from yokelab.simulation.simulate import make_subject, simulate

from .harness import Measurement

SEED = 2718


def simulate_trials(name: str, subject_count: int, overrides: Mapping[str, Any]) -> pd.DataFrame:
    """Return the trials of `subject_count` embodied agents in the protocol `name`."""
    protocol = load_protocol(name, {"agent.model": "embodied", **overrides}, seed=SEED)
    subjects = [make_subject(protocol, slot + 1) for slot in range(subject_count)]
    simulate(protocol, subjects, trials_only=True)
    return pd.concat([subject.tables.trials for subject in subjects])


def measure_cpu_seconds(model: str) -> float:
    """Return the CPU time of simulating 200 subjects of `rhi` with the agent `model`."""
    start_time = time.process_time()
    simulate_trials("rhi", 200, {"agent.model": model})
    return time.process_time() - start_time


def run_benchmarks() -> Iterator[Measurement]:
    """Yield the embodied agent's sensitivity to the time step, its reaching accuracy and its run time."""
    drift = []
    for step_s in (0.05, 0.025):
        trials = simulate_trials("rhi", 40, {"simulation.step_s": step_s}).query("position != 'center'")
        signed_drift_cm = trials["drift_cm"] * np.sign(trials["offset_cm"])
        drift.append(signed_drift_cm.groupby(trials["stimulation"]).mean())
    for stimulation, change in (100 * (drift[1] / drift[0] - 1)).items():
        yield Measurement(f"Change in {stimulation} drift at half the step", change, "%")
    for model in ("decoder", "vae"):
        trials = simulate_trials(
            "reaching", 20, {"agent.parameters.visual_model": model, "design.repetitions": 20}
        )
        yield Measurement(
            f"{model}: reaches that end within 1 cm", trials["reached"].sum(), f"of {len(trials)}"
        )
        yield Measurement(f"{model}: furthest end", trials["final_distance_cm"].max(), "cm")
        yield Measurement(f"{model}: median settling time", trials["settle_time"].fillna(np.inf).median())
    simulate_trials("rhi", 1, {"agent.model": "deep"})  # loads torch
    yield Measurement(
        "200 subjects of `rhi`, in memory",
        measure_cpu_seconds("embodied"),
        "CPU s",
        "deep",
        measure_cpu_seconds("deep"),
    )
