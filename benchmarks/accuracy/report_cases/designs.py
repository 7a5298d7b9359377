"""Random designs, and simulated trials with one large effect or with none."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from yokelab.dataset import Dataset, load
from yokelab.dataset.bids import encode_participant_trials
from yokelab.dataset.study import Study
from yokelab.dataset.writer import open_writer
from yokelab.paradigms.declaration import Column, Contrast, Declaration, Factor, Measure

NAMED_LEVELS = {
    "colour": ("red", "green", "blue", "violet"),
    "posture": ("prone", "supine", "upright", "tilted"),
    "texture": ("silk", "wool", "linen", "felt"),
    "tempo": ("largo", "adagio", "vivace", "presto"),
}
COVARIATES = ("acuity", "anxiety")
_EFFECT_SIZE = 6.0
"""The planted effect, in SDs of the trial noise."""


@dataclass(frozen=True)
class Case:
    """A design with its trials. The measure is `score`."""

    seed: int
    levels: dict[str, list[Any]]
    """No level occurs in two factors, so that a level identifies its factor in a sentence."""
    between: list[str]
    covariates: list[str]
    planned: tuple[Contrast, ...]
    term: tuple[str, ...]
    """The factors and the covariate of the planted effect."""
    weights: dict[Any, float]
    """By level, and by covariate name, the weights whose product over `term` is the planted effect."""
    null_trials: pd.DataFrame

    @property
    def declaration(self) -> Declaration:
        """The declaration of a task with these factors."""
        return Declaration(
            task="generated",
            title="Generated design",
            factors={name: tuple(levels) for name, levels in self.levels.items()},
            factor_details={name: Factor(between=True) for name in self.between},
            columns={name: Column(description=name) for name in ("score", *self.covariates)},
            measures=(
                Measure(column="score", label="Score", factors=tuple(self.levels), contrasts=self.planned),
            ),
        )

    @property
    def trials(self) -> pd.DataFrame:
        """`null_trials` with the planted effect added."""
        trials = self.null_trials
        weights = [
            trials[name].map(self.weights) if name in self.levels else trials[name] * self.weights[name]
            for name in self.term
        ]
        return trials.assign(score=trials["score"] + _EFFECT_SIZE * np.prod(weights, axis=0))

    def store(self, directory: Path) -> Dataset:
        """Write `trials` as a data set."""
        study = Study(name="generated", origin="import", declaration=self.declaration)
        trials = self.trials
        with open_writer(directory, study) as writer:
            labels = {label: label for label in trials["subject"].unique()}
            writer.add_sessions(*encode_participant_trials(study, trials, labels))
            writer.finish()
        return load(directory)


def generate_case(seed: int, max_subjects: int = 40) -> Case:
    """Draw one to four factors, covariates, missing cells, and from three to `max_subjects` subjects."""
    rng = np.random.default_rng(seed)
    names = list(NAMED_LEVELS)[: rng.integers(1, 5)]
    levels = {}
    for index, name in enumerate(names):
        count = rng.choice([2, 2, 3, 4] if len(names) < 4 else [2, 2, 2, 3])
        is_numeric = rng.random() < 0.3
        levels[name] = (
            [1001 * (index + 1) + 7 * step for step in range(count)]
            if is_numeric
            else [*NAMED_LEVELS[name][:count]]
        )
    between = [name for name in names if rng.random() < 0.3]
    covariates = list(COVARIATES[: rng.choice([0, 0, 1, 2])])
    subject_count = int(np.exp(rng.uniform(np.log(3), np.log(max_subjects + 1))))
    trials = _simulate_null_trials(levels, between, covariates, subject_count, rng)

    within = [name for name in names if name not in between]
    terms = [[(name,) for name in names], list(itertools.combinations(names, 2))]
    terms += [[(name,), *((factor, name) for factor in within)] for name in covariates[:1]]
    candidates = [group for group in terms if group]
    group = candidates[rng.integers(len(candidates))]
    weights: dict[Any, float] = {name: rng.choice([-1.0, 1.0]) for name in covariates}
    for factor_levels in levels.values():
        weights |= dict(zip(factor_levels, rng.permutation([1, -1, 0, 0][: len(factor_levels)]), strict=True))
    first, second, *_ = levels[names[0]]
    planned = (Contrast(factor=names[0], first=first, second=second),) if rng.random() < 0.4 else ()
    return Case(seed, levels, between, covariates, planned, group[rng.integers(len(group))], weights, trials)


def _simulate_null_trials(
    levels: dict[str, list[Any]],
    between: list[str],
    covariates: list[str],
    subject_count: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Return trials in which subjects have their own intercept and slopes, but no term has an effect."""
    within = [name for name in levels if name not in between]
    groups = list(itertools.product(*(levels[name] for name in between)))
    assigned = rng.permutation(len(groups))[np.arange(subject_count) % len(groups)]
    if rng.random() < 0.5:
        assigned[2 * len(groups) :] = rng.integers(len(groups), size=len(assigned[2 * len(groups) :]))
    subjects = pd.DataFrame([groups[index] for index in assigned], range(subject_count), between)
    subjects = subjects.assign(
        subject=[f"{index + 1:02}" for index in range(subject_count)],
        **{name: rng.normal(size=subject_count).round(3) for name in covariates},
    )
    cells = pd.DataFrame(itertools.product(*(levels[name] for name in within)), columns=within)
    if len(within) > 1 and rng.random() < 0.2:
        cells = cells.drop(index=rng.integers(len(cells)))
    table = subjects.merge(cells, "cross") if within else subjects
    table = table.loc[rng.random(len(table)) >= rng.choice([0, 0, 0.05, 0.15]) * bool(within)]
    table = table.loc[table.index.repeat(rng.choice([1, 1, 3]))].reset_index(drop=True)
    score = rng.normal(size=len(table))
    for keys, sd in [(["subject"], 1.0), *((["subject", name], rng.uniform(0, 0.7)) for name in within)]:
        indices = table.groupby(keys).ngroup().to_numpy()
        score += sd * rng.normal(size=indices.max() + 1)[indices]
    return table.assign(practice=False, score=score.round(4))
