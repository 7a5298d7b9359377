"""The bias of the response-time models under a deadline, relative to a fit of the same trials without one."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from yokelab.analysis import fit_conflict, fit_diffusion, fit_ex_gaussian, sample_conflict
from yokelab.numerics import wiener_sample

from ..harness import Measurement
from ..response_models import CONFLICT_PARAMETERS

FIRST_SEED = 73_000
TRIAL_COUNT = 400


def simulate_diffusion(seed: int) -> pd.DataFrame:
    """Return trials of a diffusion process with 84% accuracy."""
    rt, upper = wiener_sample(np.random.default_rng(seed).random((TRIAL_COUNT, 5)), 1.5, 1.1, 0.3)
    return pd.DataFrame({"response_time": rt, "correct": upper})


def simulate_conflict(seed: int) -> pd.DataFrame:
    """Return trials of the conflict model."""
    return sample_conflict(TRIAL_COUNT, seed, tau_s=0.12, **CONFLICT_PARAMETERS)


def simulate_ex_gaussian(seed: int) -> pd.DataFrame:
    """Return ex-Gaussian response times."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {"response_time": rng.normal(0.4, 0.05, TRIAL_COUNT) + rng.exponential(0.15, TRIAL_COUNT)}
    )


def apply_deadline(trials: pd.DataFrame, deadline_s: float) -> pd.DataFrame:
    """Return `trials` without the results of those that are slower than `deadline_s`."""
    results = trials.filter(["response_time", "correct"]).astype(float)
    return trials.drop(columns=results.columns).join(results.mask(trials["response_time"] > deadline_s))


def estimate_diffusion(trials: pd.DataFrame, deadline_s: float | None) -> Mapping[str, float]:
    """Return the estimates of `a` and `v`."""
    fit = fit_diffusion(trials["response_time"], trials["correct"], fixed={"w": 0.5}, deadline_s=deadline_s)
    return {name: fit.parameters[name] for name in ("a", "v")}


def estimate_conflict(trials: pd.DataFrame, deadline_s: float | None) -> Mapping[str, float]:
    """Return the estimates of `a` and `v`."""
    parameters = fit_conflict(trials, deadline_s=deadline_s).parameters
    return {name: parameters[name] for name in ("a", "v")}


def estimate_ex_gaussian(trials: pd.DataFrame, deadline_s: float | None) -> Mapping[str, float]:
    """Return the estimate of `tau`."""
    return {"tau": fit_ex_gaussian(trials["response_time"], deadline=deadline_s).tau}


MODELS: dict[str, tuple[Callable[[int], pd.DataFrame], Callable[..., Any], int]] = {
    "Diffusion model": (simulate_diffusion, estimate_diffusion, 60),
    "Conflict model": (simulate_conflict, estimate_conflict, 30),
    "Ex-Gaussian": (simulate_ex_gaussian, estimate_ex_gaussian, 60),
}


def run_benchmarks() -> Iterator[Measurement]:
    """Yield each estimate's median bias with an inferred deadline, and with the timeouts dropped."""
    for model, (simulate, estimate, sample_count) in MODELS.items():
        samples = [simulate(FIRST_SEED + index) for index in range(sample_count)]
        uncut = pd.DataFrame([estimate(trials, None) for trials in samples])
        for fraction in (0.05, 0.15, 0.3):
            deadline_s = pd.concat(samples)["response_time"].quantile(1 - fraction)
            cut_samples = [apply_deadline(trials, deadline_s) for trials in samples]
            censored, dropped = (
                100
                * (pd.DataFrame([estimate(trials, option) for trials in cut_samples]) / uncut - 1).median()
                for option in (None, math.inf)
            )
            for name in uncut:
                job = f"{model}, {fraction:.0%} timeouts: bias of {name}"
                yield Measurement(job, censored[name], "%", "timeouts dropped", dropped[name])
