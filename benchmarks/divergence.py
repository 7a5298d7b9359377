"""The KL estimator's bias over 500 draws of 122 observed and 1,000 model values, and its speed."""

from collections.abc import Iterator

import numpy as np

from yokelab.analysis import estimate_kl, kl_divergence

from .harness import Measurement, measure_best_seconds

DRAWS = 500


def run_benchmarks() -> Iterator[Measurement]:
    """Yield the bias, run time and false-positive rate of the KL estimator."""
    rng = np.random.default_rng(0)
    observed, model = rng.normal(size=(DRAWS, 122)), rng.normal(size=(DRAWS, 1000))
    rts = [0.6 * np.exp(0.25 * values) for values in (observed, model)]
    cases = {
        "one distribution": (*rts, 0),
        **{
            f"one distribution, rounded to {step * 1000:g} ms": (
                *(np.round(rt / step) * step for rt in rts),
                0,
            )
            for step in (0.001, 0.0167)
        },
        "normals 1 nat apart": (observed + 2**0.5, model, 1),
        "log-normals 1 nat apart": (np.exp(observed + 2**0.5), np.exp(model), 1),
        **{
            f"data {ratio} times as wide as the model": (
                ratio * observed,
                model,
                (ratio**2 - 1) / 2 - np.log(ratio),
            )
            for ratio in (1.5, 2, 3)
        },
    }
    for case, (observed_samples, model_samples, true_divergence) in cases.items():
        yield Measurement(
            f"KL bias, {case}",
            float(np.mean(list(map(kl_divergence, observed_samples, model_samples))) - true_divergence),
            "nats",
        )
    yield Measurement(
        "KL, 122 and 1,000 values", measure_best_seconds(lambda: kl_divergence(observed[0], model[0]))
    )
    yield Measurement(
        "The same with interval and noise floor",
        measure_best_seconds(lambda: estimate_kl(observed[0], model[0])),
    )
    yield from measure_group_false_positives()


def measure_group_false_positives(run_count: int = 400) -> Iterator[Measurement]:
    """Yield how often two groups of 20 heterogeneous subjects from one population exceed the noise floor."""
    rng = np.random.default_rng(2027)
    subject = np.repeat(range(20), 25)
    for name, subjects in (("subjects", (subject, subject)), ("single trials", None)):
        exceedance_count = 0
        for _ in range(run_count):
            first, second = rng.normal(0, 0.6, (2, 20))[:, subject] + rng.normal(0, 0.8, (2, 500))
            estimate = estimate_kl(first, second, subjects=subjects)
            exceedance_count += estimate.value > estimate.floor_high
        yield Measurement(
            f"KL of two like groups above its floor, resampling {name}",
            100 * exceedance_count / run_count,
            "%",
        )
