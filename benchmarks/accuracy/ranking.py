"""How often the score of `compare` prefers the true observer to its competitor and the baselines."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from yokelab.dataset.fit_record import BASELINES, FITTED
from yokelab.evaluation.planning.ground_truth import simulate_fit_data
from yokelab.fitting.held_out import add_held_out_scores
from yokelab.fitting.job import Job
from yokelab.fitting.likelihood.estimates import fit_by_likelihood
from yokelab.runner import load_protocol

from ..harness import Measurement

_OBSERVERS = ("bayesian_observer", "fixed_criterion")


def measure_true_model_wins(study_count: int = 20, seed: int = 7001) -> Iterator[Measurement]:
    """Yield how often the generating observer beats its competitor and each baseline, over both observers."""
    wins: Counter[str] = Counter()
    for index in range(study_count):
        models = _OBSERVERS[:: (-1) ** index]
        protocols = [
            load_protocol("rhi-window", {"agent.model": model, "rhi.duration_s": 2}, seed=seed + index)
            for model in models
        ]
        data = simulate_fit_data(protocols[0])
        true, false = (
            add_held_out_scores(fit_by_likelihood(data, protocol, Job()), data, protocol, Job()).held_out
            for protocol in protocols
        )
        totals: Counter[str] = Counter()
        for scores in true.scores:
            totals[scores.predictor] += np.sum(scores.values)
        totals["its competitor"] = sum(
            np.sum(part.values) for part in false.scores if part.predictor == FITTED
        )
        for name in ("its competitor", *BASELINES):
            wins[name] += int(totals[FITTED] > totals[name])
        wins["its competitor in log-likelihood"] += sum(true.log_likelihoods or ()) > sum(
            false.log_likelihoods or ()
        )
    for name, count in wins.items():
        yield Measurement(
            f"The true observer beats {name}, of {study_count} studies", 100 * count / study_count, "%"
        )


def run_benchmarks() -> Iterator[Measurement]:
    """Yield the rates at which the true model wins."""
    yield from measure_true_model_wins()
