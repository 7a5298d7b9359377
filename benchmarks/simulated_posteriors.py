"""The speed of `fit --bayes` for simulators.

sbi needs an environment of its own. To compare with it, name that environment's Python in SBI_PYTHON.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special, stats

from yokelab.dataset import import_tables
from yokelab.fitting.cells import FitData
from yokelab.fitting.hierarchy import HierarchyOptions
from yokelab.fitting.job import Job
from yokelab.fitting.simulated.bayes import make_unit_simulator
from yokelab.fitting.simulated.learned_likelihood import LearnedLikelihood
from yokelab.fitting.simulated.training import UnitSimulator
from yokelab.runner import load_protocol, run
from yokelab.simulation.studies import SimulatedStudy, simulate_study
from yokelab.support.prior import stack_priors

from .harness import Measurement, measure_command

FIRST_SEED = 73_000
SIX_TRIALS = {"design.repetitions": 1, "design.blocks": 1, "simulation.subjects": 58}
SBI_SCRIPT = """
import sys, time, numpy as np, torch
from sbi.inference import NPE
torch.set_num_threads(1)
torch.manual_seed(0)
arrays = {name: torch.tensor(value, dtype=torch.float32) for name, value in np.load(sys.argv[1]).items()}
started = time.process_time()
inference = NPE(torch.distributions.MultivariateNormal(arrays["mean"], torch.diag(arrays["sd"] ** 2)))
network = inference.append_simulations(arrays["points"], arrays["statistics"]).train()
spent = time.process_time() - started
print("", spent, network.log_prob(arrays["test_points"][None], arrays["test_statistics"]).mean().item())
"""


def make_rhi_simulator(
    study: SimulatedStudy, options: HierarchyOptions, has_acceleration: bool = False
) -> tuple[pd.DataFrame, UnitSimulator]:
    """Return the units and the default simulator of `study`. People's data have no attempted acceleration."""
    protocol = load_protocol("rhi", SIX_TRIALS, seed=study.protocol.sections.seed)
    trials = study.trials if has_acceleration else study.trials.drop(columns="attempted_acceleration")
    data = FitData(trials, protocol.declaration, protocol.sections.analysis.exclusions)
    return make_unit_simulator([(data, protocol)], Job(), options)


def compare_with_sbi(directory: Path) -> Iterator[Measurement]:
    """Yield the training time on 7,500 simulated subjects, and the log probability of 4,000 others."""
    study = simulate_study(load_protocol("rhi", SIX_TRIALS, seed=FIRST_SEED))
    simulator = make_rhi_simulator(study, HierarchyOptions())[1]
    priors = [parameter.scaled_prior for parameter in simulator.parameters]
    mean, sd = stack_priors(priors)
    sd = np.hypot(sd, [prior.spread for prior in priors])
    rng = np.random.default_rng(FIRST_SEED)
    all_points = rng.normal(mean, sd, (199, simulator.unit_count, len(priors)))
    all_statistics = simulator.summarize(simulator.simulate(all_points, "peer"))
    # sbi gets the statistics without the constant and the duplicated ones, which would only slow it.
    all_statistics = np.unique(all_statistics[:, all_statistics.std(axis=0) > 1e-9], axis=1)
    points, test_points = np.split(all_points.reshape(-1, len(priors))[:11_500], [7500])
    statistics, test_statistics = np.split(all_statistics[:11_500], [7500])
    start_time = time.process_time()
    likelihood = LearnedLikelihood.train(points, statistics, rng)
    seconds = time.process_time() - start_time
    particles = rng.normal(mean, sd, (10_000, len(priors)))
    evidence = special.logsumexp(likelihood.evaluate_pairs(test_statistics, particles), 1) - np.log(
        len(particles)
    )
    own = np.diag(likelihood.evaluate_pairs(test_statistics, test_points))
    log_probability = (own - evidence + stats.norm.logpdf(test_points, mean, sd).sum(axis=1)).mean()
    peer_values = [None, None]
    if python := os.environ.get("SBI_PYTHON"):
        arrays = {"points": points, "statistics": statistics, "mean": mean, "sd": sd}
        np.savez(directory / "peer.npz", test_points=test_points, test_statistics=test_statistics, **arrays)
        command = [python, "-I", "-c", SBI_SCRIPT, "peer.npz"]
        output = subprocess.run(command, cwd=directory, stdout=subprocess.PIPE, check=True).stdout
        peer_values = [float(word) for word in output.split()[-2:]]
    yield Measurement("Training on 7,500 simulated subjects", seconds, "CPU s", "sbi NPE", peer_values[0])
    yield Measurement("Minus the log probability of the truth", -log_probability, "nats")
    if peer_values[1] is not None:
        yield Measurement("The same for sbi NPE", -peer_values[1], "nats")


def measure_fit_command(directory: Path) -> Iterator[Measurement]:
    """Yield the wall time and the memory of the whole command, for 58 subjects of six trials.

    The agents' own data also have their attempted acceleration, which people's data lack.
    """
    agents = run("rhi", directory / "rhi", seed=FIRST_SEED, overrides=SIX_TRIALS)
    table = agents.trials[["subject", "position", "stimulation", "drift_cm", "ownership"]]
    imported = import_tables(table, "rhi", directory / "imported", scale="-3..3", positive="right")
    for label, data in (("ratings and drifts", imported), ("all recorded measures", agents)):
        seconds, megabytes = measure_command("fit", "embodied", data.path, "--bayes")
        yield Measurement(f"`fit embodied --bayes`, 58 subjects of six trials, {label}", seconds)
        yield Measurement("Its peak memory", megabytes, "MB")


def run_benchmarks() -> Iterator[Measurement]:
    """Yield the speed of training and of the whole command."""
    with tempfile.TemporaryDirectory() as name:
        yield from compare_with_sbi(Path(name))
        yield from measure_fit_command(Path(name))
