"""The default test's false positives and power, against afex's corrected ANOVA on the same data.

afex takes some 30 ms a study, so its test is computed here for all studies at once. R's afex then repeats the
first studies of each design, and the last measurement is the largest difference in p. With fewer subjects
than levels, afex omits its correction. It is applied here nevertheless, and R does not repeat those studies.
"""

import io
import itertools
import os
import subprocess
import time
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import linalg, special

from yokelab.analysis import default_tests
from yokelab.numerics.arrays import FloatArray
from yokelab.paradigms.declaration import Measure

from .harness import Measurement, measure_best_seconds, measure_command

SEED = 2027
R_CHECK_STUDY_COUNT = 2
OUTCOME_KINDS = ("response times", "accuracy", "ratings")
MEASURE = Measure(column="y", label="Outcome", factors=("level",))
AFEX_SCRIPT = """
d <- read.csv(file("stdin"))
for (s in split(d, d$study)) {
  roles <- if (s$between[1] == 1) list(between = "level") else list(within = "level")
  fit <- suppressWarnings(suppressMessages(do.call(afex::aov_ez, c(list("subject", "y", s), roles))))
  cat(suppressWarnings(anova(fit))[["Pr(>F)"]], "\\n")
}
"""


@dataclass(frozen=True)
class SimulatedDesign:
    """A one-factor design from which studies are simulated."""

    family: str
    kind: str
    subject_count: int
    """The total subject count, or the count in each group of a between-subjects design."""
    level_count: int

    @property
    def is_between_subjects(self) -> bool:
        """Whether the factor varies between subjects."""
        return "between" in self.family

    def simulate_studies(self, effect: float, study_count: int, rng: np.random.Generator) -> FloatArray:
        """Return simulated cell means as studies × subjects × levels, with NaN for missing cells."""
        shape = (study_count, self.subject_count, self.level_count)
        latent = rng.normal(size=shape)
        if not self.is_between_subjects:
            # Adjacent levels correlate more, which violates sphericity, but all levels have one distribution.
            lags = np.abs(np.subtract.outer(range(self.level_count), range(self.level_count)))
            latent = latent @ np.linalg.cholesky(0.4 + 0.6 * 0.6**lags).T
        if "unequal" in self.family:
            latent *= np.geomspace(1.6, 0.6, self.level_count)
        trend = np.linspace(-1, 1, self.level_count)
        effect_scale = (
            (2.9 if self.is_between_subjects else 2.0)
            * (1 + 0.08 * self.level_count)
            / np.sqrt(self.subject_count)
        )
        latent += effect * effect_scale * trend / np.linalg.norm(trend)
        if self.kind == "response times":
            times = 0.55 + 0.06 * latent[..., None] + rng.exponential(0.12, (*shape, 20))
            cells = times.mean(axis=-1)
        elif self.kind == "accuracy":
            cells = rng.binomial(24, special.expit(2.2 + 0.9 * latent)) / 24
        else:
            ratings = 1 + 1.6 * latent[..., None] + rng.normal(0, 0.7, (*shape, 2))
            cells = np.clip(ratings.round(), -3, 3).mean(axis=-1)
        if "gaps" in self.family:
            cells[:, 2:][rng.random(cells[:, 2:].shape) < 0.15] = np.nan
        if "sizes" in self.family:
            # The group with the largest variance is the smallest.
            cells[:, max(4, self.subject_count // 2) :, 0] = np.nan
        return cells

    def to_table(self, cells: FloatArray) -> pd.DataFrame:
        """Convert the `cells` of one study to a long table without missing values."""
        subject, level = np.nonzero(~np.isnan(cells))
        label = subject * self.level_count + level if self.is_between_subjects else subject
        return pd.DataFrame({"subject": label, "level": level, "y": cells[subject, level]})

    def compute_yokelab_p(self, studies: FloatArray) -> FloatArray:
        """Return the p value of `default_tests` for each of the `studies`."""
        return np.array(
            [default_tests(self.to_table(cells), MEASURE).table["p"].iloc[0] for cells in studies]
        )

    @np.errstate(all="ignore")
    def compute_afex_p(self, studies: FloatArray) -> FloatArray:
        """Return the p value of afex's corrected ANOVA for each of the `studies`, computed in NumPy."""
        q = self.level_count - 1
        if self.is_between_subjects:
            means = np.nanmean(studies, axis=1)
            counts = (~np.isnan(studies)).sum(axis=1)
            effect = (counts * (means - np.nanmean(studies, axis=(1, 2))[:, None]) ** 2).sum(axis=1)
            df = counts.sum(axis=1) - self.level_count
            error = np.nansum((studies - means[:, None]) ** 2, axis=(1, 2))
            return special.fdtrc(q, df, effect / q / (error / df))
        scores = studies @ linalg.helmert(self.level_count).T
        n = (~np.isnan(scores[..., 0])).sum(axis=1)
        mean = np.nanmean(scores, axis=1)
        deviations = np.nan_to_num(scores - mean[:, None])
        scatter_matrix = deviations.mT @ deviations
        error = np.trace(scatter_matrix, axis1=1, axis2=2)
        df = error**2 / (scatter_matrix**2).sum(axis=(1, 2))
        return special.fdtrc(df, df * (n - 1), n * (n - 1) * (mean**2).sum(axis=1) / error)


def iter_designs() -> Iterator[tuple[SimulatedDesign, int]]:
    """Yield each design with its count of null studies. A quarter as many are simulated with an effect."""
    for family in ("within", "between"):
        for kind, subject_count, level_count in itertools.product(OUTCOME_KINDS, (6, 12, 24), (2, 3, 7)):
            yield SimulatedDesign(family, kind, subject_count, level_count), 2000
    # Unequal variances leave the means equal only for response times.
    for family in (
        "within, unequal variances",
        "between, unequal variances",
        "between, unequal variances and sizes",
    ):
        for subject_count, level_count in itertools.product((6, 12, 24), (2, 7)):
            yield SimulatedDesign(family, OUTCOME_KINDS[0], subject_count, level_count), 2000
    for kind, subject_count, level_count in zip(
        OUTCOME_KINDS * 2, (6, 12, 24, 24, 6, 12), (7, 3, 2, 7, 3, 7), strict=True
    ):
        yield SimulatedDesign("within, with gaps", kind, subject_count, level_count), 1200


def _compute_rejection_rates(
    index: int, design: SimulatedDesign, study_count: int
) -> tuple[dict[str, object], list[pd.DataFrame]]:
    """Return the rejection rates of `design` in percent, and the studies to repeat in R."""
    rng = np.random.default_rng([SEED, index])
    row: dict[str, object] = {"family": design.family}
    null_studies = design.simulate_studies(0, study_count, rng)
    effect_studies = design.simulate_studies(1, study_count // 4, rng)
    for name, studies in (("level", null_studies), ("power", effect_studies)):
        row[name] = 100 * np.mean(design.compute_yokelab_p(studies) < 0.05)
        row[f"afex {name}"] = 100 * np.mean(design.compute_afex_p(studies) < 0.05)
    r_check_tables = [
        design.to_table(cells).assign(between=int(design.is_between_subjects), p=p)
        for cells, p in zip(
            effect_studies[:R_CHECK_STUDY_COUNT], design.compute_afex_p(effect_studies), strict=False
        )
        if design.is_between_subjects or np.isfinite(cells.sum(axis=1)).sum() >= design.level_count
    ]
    return row, r_check_tables


def _measure_cpu_seconds(function: Callable[[], object]) -> float:
    """Return the minimum CPU time of four calls of `function`, including that of its child processes."""
    return min(
        timeit.repeat(function, timer=lambda: time.process_time() + sum(os.times()[2:4]), repeat=4, number=1)
    )


def measure_missing_row_cost() -> Iterator[Measurement]:
    """Yield the CPU time for six two-level factors with 2% of rows missing, relative to complete data."""
    rng = np.random.default_rng(SEED)
    subject, *codes = np.indices((20, *[2] * 6)).reshape(7, -1)
    factors = {f"f{index}": np.array(["a", "b"])[code] for index, code in enumerate(codes)}
    drift = rng.normal(rng.normal(2, 1, 20)[subject] + codes[0]).round(2)
    complete = pd.DataFrame({"subject": subject, **factors, "drift": drift})
    measure = Measure(column="drift", label="Drift", factors=tuple(factors))
    options = [
        "--task=rhi",
        "--length-unit=cm",
        "--positive=towards",
        *(f"--factor={name}" for name in factors),
    ]
    seconds = []
    for table in (complete.sample(frac=0.98, random_state=rng).sort_index(), complete):
        with TemporaryDirectory() as directory:
            table.to_csv(source := Path(directory, "trials.csv"), index=False)
            measure_command("import", source, *options, "--out", dataset := Path(directory, "dataset"))
            calls = partial(default_tests, table, measure), partial(measure_command, "report", dataset)
            seconds.append([_measure_cpu_seconds(call) for call in calls])
    for job, missing_seconds, complete_seconds in zip(("Default tests", "`report`"), *seconds, strict=True):
        yield Measurement(
            f"{job}, six factors, 2% of rows missing",
            missing_seconds,
            "CPU s",
            "complete data",
            complete_seconds,
        )


def run_benchmarks() -> Iterator[Measurement]:
    """Yield the run time, false-positive rates and power of the default test."""
    typical_design = SimulatedDesign("within", OUTCOME_KINDS[0], 24, 3)
    study = typical_design.to_table(typical_design.simulate_studies(1, 1, np.random.default_rng(SEED))[0])
    yield Measurement(
        "Default test, 24 subjects × 3 levels", measure_best_seconds(lambda: default_tests(study, MEASURE))
    )
    yield from measure_missing_row_cost()
    tasks = (
        delayed(_compute_rejection_rates)(index, *design_and_count)
        for index, design_and_count in enumerate(iter_designs())
    )
    rows, samples = zip(*Parallel(2)(tasks), strict=True)
    r_check_tables = [table.assign(study=index) for index, table in enumerate(itertools.chain(*samples))]
    table = pd.DataFrame(rows).assign(lead=lambda rows: rows["power"] - rows["afex power"])
    for family, family_rows in table.groupby("family", sort=False):
        job = f"Default test, {family}, {len(family_rows)} designs"
        yield Measurement(
            f"{job}: most false positives",
            family_rows["level"].max(),
            "%",
            "afex",
            family_rows["afex level"].max(),
        )
        yield Measurement(
            f"{job}: mean power", family_rows["power"].mean(), "%", "afex", family_rows["afex power"].mean()
        )
        yield Measurement(f"{job}: least lead in power over afex", family_rows["lead"].min(), "points")
    sample = pd.concat(r_check_tables)
    r_result = subprocess.run(
        ["Rscript", "-e", AFEX_SCRIPT], input=sample.to_csv(), text=True, capture_output=True, check=True
    )
    difference = np.loadtxt(io.StringIO(r_result.stdout)) - sample.groupby("study")["p"].first()
    yield Measurement(
        f"The largest difference from afex's own p, in {len(r_check_tables)} studies",
        difference.abs().max(),
        "",
    )
