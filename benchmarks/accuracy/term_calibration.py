"""The false-positive rates of the default tests in randomly drawn designs, by stratum."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from math import prod

import numpy as np
import pandas as pd
from scipy import special

from yokelab.analysis import default_tests
from yokelab.numerics.arrays import FloatArray
from yokelab.paradigms.declaration import Measure
from yokelab.support.errors import InputError

from ..harness import Measurement

SEED = 5150
STUDY_COUNT = 12_000
OFFSET_STUDY_COUNT = 1000
MAX_CELLS = 120
MAX_TRIAL_COVARIATE_CELLS = 12
"""A covariate that varies between trials needs a mixed model, which is slow in larger designs."""


@dataclass(frozen=True)
class Study:
    """A simulated study, in which every term is null except `planted`."""

    trials: pd.DataFrame
    measure: Measure
    covariates: list[str]
    planted: set[str]
    strata: dict[str, object]


def _draw_subject_effects(
    shape: list[int], subject_count: int, spherical: bool, rng: np.random.Generator
) -> FloatArray:
    """Draw subjects × cells effects with a random variance for each term of the within-subject factors."""
    effects = np.zeros((subject_count, *shape))
    for in_term in np.ndindex(*[2] * len(shape)):
        sizes = [size if flag else 1 for size, flag in zip(shape, in_term, strict=True)]
        effect = rng.normal(size=(subject_count, *sizes)) * rng.lognormal(0.5 - 0.7 * sum(in_term), 0.6)
        for axis in np.flatnonzero(in_term) if not spherical else ():
            effect = effect.cumsum(axis + 1)
        effects += effect
    return effects.reshape(subject_count, -1)


def simulate_study(seed: int | list[int]) -> Study:
    """Draw a design of one to four factors, and simulate its trials."""
    rng = np.random.default_rng(seed)
    subject_count = round(np.exp(rng.uniform(np.log(3), np.log(40))))
    while True:
        shape = rng.choice([2, 3, 4, 5], rng.integers(1, 5), p=[0.45, 0.25, 0.15, 0.15]).tolist()
        between_count = rng.binomial(len(shape), 0.3)
        group_count = prod(shape[:between_count])
        if prod(shape) <= MAX_CELLS and 2 * group_count <= subject_count:
            break
    names = list("abcd"[: len(shape)])
    kind = rng.choice(["continuous", "rating", "yes/no"], p=[0.6, 0.2, 0.2])
    missingness = rng.choice(["none", "random", "structural", "both"], p=[0.4, 0.3, 0.2, 0.1])
    has_equal_sizes, has_equal_variances, is_spherical, has_effect = rng.random(4) < 0.5
    groups = np.arange(subject_count) % group_count
    if not has_equal_sizes:
        extra = groups[2 * group_count :]
        extra[:] = rng.choice(group_count, len(extra), p=rng.dirichlet([2] * group_count))
    effects = _draw_subject_effects(shape[between_count:], subject_count, is_spherical, rng)
    trial_count = rng.choice([1, 6])
    subject, cell, _ = np.indices((*effects.shape, trial_count)).reshape(3, -1)
    grid_cell = groups[subject] * effects.shape[1] + cell
    codes = dict(zip(names, np.unravel_index(grid_cell, shape), strict=True))
    y = effects[subject, cell] + rng.normal(size=len(cell))
    if not has_equal_variances:
        y *= rng.permutation(np.geomspace(0.7, 1.4, group_count))[groups[subject]]
    covariates = {
        f"x{index}": rng.normal(size=subject_count)[subject] for index in range(rng.choice([0, 0, 1, 2]))
    }
    has_trial_covariate = prod(shape) <= MAX_TRIAL_COVARIATE_CELLS and rng.random() < 0.15
    if has_trial_covariate:
        covariates["time"] = rng.normal(size=len(y))
    planted = []
    if has_effect and kind == "continuous":
        planted = rng.choice(names, rng.integers(1, min(2, len(names)) + 1), replace=False).tolist()
        trends = (np.linspace(-1, 1, shape[names.index(name)])[codes[name]] for name in planted)
        y += 5 * reduce(np.multiply, trends)
    if kind != "continuous":
        y = np.clip(y.round(), -3, 3) if kind == "rating" else rng.random(len(y)) < special.expit(y)
    is_kept = np.ones(len(y), bool)
    if missingness in ("random", "both"):
        is_kept &= (rng.random(effects.shape) > rng.uniform(0.02, 0.25))[subject, cell]
    if missingness in ("structural", "both") and len(shape) > 1:
        first, second = rng.choice(names, 2, replace=False)
        is_empty = (codes[first] == 0) & (codes[second] == 1)
        is_kept &= ~is_empty if rng.random() < 0.5 else grid_cell != rng.integers(prod(shape))
    sizes = "unequal" if np.ptp(np.bincount(groups)) else "equal"
    variances = "equal" if has_equal_variances else "unequal"
    strata = {
        "subjects": "3 to 5" if subject_count < 6 else "6 to 12" if subject_count < 13 else "13 to 40",
        "factors": len(shape),
        "measure": kind,
        "trials in a cell": trial_count,
        "empty cells": missingness,
        "covariates": len(covariates) - has_trial_covariate,
        "trial-level model": has_trial_covariate,
        "spherical": is_spherical,
        "planted effect": bool(planted),
        "groups": "none" if group_count == 1 else f"{sizes} sizes, {variances} variances",
    }
    trials = pd.DataFrame({"subject": subject, **codes, **covariates, "y": y})[is_kept]
    measure = Measure(column="y", label="Outcome", factors=tuple(names))
    return Study(trials, measure, list(covariates), set(planted), strata)


def simulate_offset_study(seed: list[int]) -> Study:
    """Simulate the cells of `rhi` with two offsets, whose center position has an offset of zero."""
    rng = np.random.default_rng(seed)
    effects = _draw_subject_effects([3, 2, 3], 20, False, rng)
    subject, position, stimulation, offset = np.indices((20, 3, 2, 3)).reshape(4, -1)
    factors = {"position": position, "stimulation": stimulation, "offset": offset}
    trials = pd.DataFrame({"subject": subject, **factors, "y": rng.normal(effects.ravel())})
    measure = Measure(column="y", label="Outcome", factors=tuple(factors))
    return Study(trials[(position == 1) == (offset == 0)], measure, [], set(), {})


def list_null_tests(study: Study) -> list[dict[str, object]]:
    """Return the strata, numerator df and p value of each null term of `study`. Untested terms have NaN."""
    tests = default_tests(study.trials, study.measure, covariates=study.covariates)
    # With empty cells, a part of the planted interaction is a real effect in the cells that remain.
    return [
        study.strata | {"p": tests.table.at[label, "p"], "df_effect": tests.table.at[label, "df_effect"]}
        for label, term in tests.factors.items()
        if not set(term) <= study.planted
    ]


def _summarize_tests(job: str, tests: pd.DataFrame) -> Measurement:
    p = tests["p"].dropna()
    return Measurement(f"{job}: false positives in {len(p):,} tests", 100 * (p < 0.05).mean(), "%")


def run_benchmarks() -> Iterator[Measurement]:
    """Yield the false-positive rate overall and in each stratum, and the smallest numerator df."""
    rows = []
    rejected_count = 0
    for index in range(STUDY_COUNT):
        try:
            rows += list_null_tests(simulate_study([SEED, index]))
        except InputError:
            rejected_count += 1
    tests = pd.DataFrame(rows)
    yield Measurement(f"Of {STUDY_COUNT:,} random designs, those rejected as untestable", rejected_count, "")
    yield Measurement("Null terms without a test", 100 * tests["p"].isna().mean(), "%")
    yield Measurement("Smallest numerator df", tests["df_effect"].min(), "")
    yield _summarize_tests("All designs", tests)
    tests["one numerator df"] = tests["df_effect"] == 1
    for name in tests.columns.drop(["p", "df_effect"]):
        for level, stratum in tests.groupby(name):
            yield _summarize_tests(f"{name}: {level}", stratum)
    offset_studies = (simulate_offset_study([SEED, index]) for index in range(OFFSET_STUDY_COUNT))
    offset_tests = pd.DataFrame([row for study in offset_studies for row in list_null_tests(study)])
    yield _summarize_tests("`rhi` with two offsets", offset_tests)
