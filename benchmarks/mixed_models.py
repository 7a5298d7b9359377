"""Mixed models against lme4 and statsmodels, and the default model's false positives. Needs R and afex."""

import io
import subprocess
import time
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy import special

from yokelab.analysis import MixedFit, fit_measure, fit_mixed
from yokelab.analysis.mixed.model import Family
from yokelab.paradigms.declaration import Measure

from .harness import Measurement, get_reference_directory, measure_best_seconds

SEED = 8128
RUN_COUNT = 500
R_COMPARISONS = {
    "Linear, afex's fhch2010, crossed with slopes": (
        "subset(afex::fhch2010, correct)",
        "log_rt ~ task * stimulus * density * frequency + (stimulus + frequency | id) + (task | item)",
        "anova(model <- lmerTest::lmer(formula, d))",
    ),
    "Logistic, lme4's VerbAgg, crossed intercepts": (
        "lme4::VerbAgg",
        "r2 ~ Anger + Gender + btype + situ + (1 | id) + (1 | item)",
        "model <- lme4::glmer(formula, d, binomial, lme4::glmerControl('bobyqa'))",
    ),
    "Logistic, lme4's VerbAgg, crossed with slopes": (
        "lme4::VerbAgg",
        "r2 ~ Anger + Gender + btype + situ + (situ | id) + (Gender | item)",
        "model <- lme4::glmer(formula, d, binomial, lme4::glmerControl('bobyqa'))",
    ),
}
FAMILIES: dict[str, Family] = {"rt": "gaussian", "correct": "binomial", "rating": "ordinal"}
NULL_DESIGNS = [("rt", 8, 24), ("correct", 8, 24), ("rt", 20, 5), ("correct", 20, 5), ("rating", 20, 5)]
"""The column, the subject count and the trial count per cell."""


def _simulate_null_study(
    seed: int | list[int], subject_count: int, repeats: int, slope_scale: float
) -> pd.DataFrame:
    """Simulate a study whose effects have mean zero. `slope_scale` multiplies their between-subject SDs."""
    rng = np.random.default_rng(seed)
    subject, congruent, soa, _ = np.indices((subject_count, 2, 3, repeats)).reshape(4, -1)
    sign, is_second_soa, is_third_soa = congruent - 0.5, soa == 1, soa == 2
    design = np.column_stack(
        [np.ones(len(soa)), sign, is_second_soa, is_third_soa, sign * is_second_soa, sign * is_third_soa]
    )
    sds = [60, *(slope_scale * np.array([40, 40, 30, 20, 30]))]
    effects = (design * rng.normal(0, sds, (subject_count, 6))[subject]).sum(axis=1)
    rt = 700 + effects + rng.normal(0, 100, len(soa))
    correct = rng.random(len(soa)) < special.expit(2 + effects / 75)
    outcomes = {"rt": rt, "correct": correct, "rating": np.clip(((rt - 650) / 70).round(), -3, 3)}
    return pd.DataFrame({"subject": subject, "congruent": congruent == 1, "soa": soa, **outcomes})


def _fit_default_model(table: pd.DataFrame, column: str) -> MixedFit:
    measure = Measure(column=column, label=column, factors=("congruent", "soa"))
    return fit_measure(table, measure, family=FAMILIES[column])


def measure_false_positives() -> Iterator[Measurement]:
    """Yield the default model's false-positive rate for each term, with and without slope variance."""
    for index, ((column, subject_count, repeats), slope_scale) in enumerate(product(NULL_DESIGNS, (0, 1))):
        studies = (
            _simulate_null_study([SEED, index, run], subject_count, repeats, slope_scale)
            for run in range(RUN_COUNT)
        )
        p = pd.DataFrame([_fit_default_model(study, column).tests["p"] for study in studies])
        job = (
            f"Default {FAMILIES[column]} model, {subject_count} × {6 * repeats} trials, "
            f"{'with' if slope_scale else 'no'} slope variance"
        )
        for term, rate in ((p < 0.05).sum() / p.count()).items():
            yield Measurement(f"{job}: false positives for {term} in {p[term].count()} runs", 100 * rate, "%")


def _fit_statsmodels(table: pd.DataFrame) -> None:
    from statsmodels.formula.api import mixedlm

    with warnings.catch_warnings(action="ignore"):
        mixedlm("rt ~ cong * soa", table, groups="participant", re_formula="~ cong + soa").fit()


def _time_fit(formula: str, table: pd.DataFrame) -> tuple[float, float]:
    """Return the CPU seconds of a fit including its tests, and its log-likelihood."""
    start_time = time.process_time()
    fit = fit_mixed(formula, table)
    return time.process_time() - start_time, fit.log_likelihood


def compare_with_r() -> Iterator[Measurement]:
    """Yield the CPU time and log-likelihood of each model in `R_COMPARISONS`, relative to lme4."""
    for job, (data, formula, call) in R_COMPARISONS.items():
        script = (
            f"library(lmerTest); d <- {data}; formula <- {formula}; spent <- system.time({call});"
            "cat(spent[1] + spent[2], format(c(logLik(model)), digits = 12), '\\n'); write.csv(d)"
        )
        output = subprocess.run(["Rscript", "-e", script], capture_output=True, text=True, check=True).stdout
        summary_line, csv_text = output.split("\n", 1)
        lme4_seconds, lme4_log_likelihood = map(float, summary_line.split())
        seconds, log_likelihood = _time_fit(formula, pd.read_csv(io.StringIO(csv_text)))
        yield Measurement(job, seconds, "CPU s", "lme4", lme4_seconds)
        yield Measurement("Its log-likelihood, less lme4's", log_likelihood - lme4_log_likelihood, "")


def measure_scaling() -> Iterator[Measurement]:
    """Yield the CPU time of a crossed logistic model with 1,000 and 10,000 items."""
    seconds = []
    for item_count in (1000, 10_000):
        rng = np.random.default_rng(item_count)
        subject, item = np.indices((40, item_count)).reshape(2, -1)
        primed = (subject + item) % 2
        logits = 0.5 * primed + rng.normal(size=40)[subject] + rng.normal(size=item_count)[item]
        responses = np.where(rng.logistic(logits) > 0, "yes", "no")
        table = pd.DataFrame({"subject": subject, "item": item, "primed": primed, "said": responses})
        seconds.append(_time_fit("said ~ primed + (1 | subject) + (1 | item)", table)[0])
    yield Measurement(
        "Logistic, 40 subjects crossed with 1,000 items", seconds[0], "CPU s", "10,000", seconds[1]
    )


def run_benchmarks() -> Iterator[Measurement]:
    """Yield the run times of mixed models, and the default model's false-positive rates."""
    yield from compare_with_r()
    yield from measure_scaling()
    if reference_directory := get_reference_directory():
        for name, sample_size in (("rt21_regular", 21), ("rt210", 210)):
            table = pd.read_csv(reference_directory / "mixed" / f"{name}.csv")
            yield Measurement(
                f"Mixed model with Satterthwaite df, {sample_size} × 144 trials",
                measure_best_seconds(
                    partial(fit_mixed, "rt ~ cong * soa + (1 + cong + soa | participant)", table)
                ),
                peer="statsmodels MixedLM, no df",
                peer_value=measure_best_seconds(partial(_fit_statsmodels, table)),
            )
    for column, subject_count in product(("rt", "correct"), (21, 210)):
        yield Measurement(
            f"Default {FAMILIES[column]} model, {subject_count} × 144 trials",
            measure_best_seconds(
                partial(_fit_default_model, _simulate_null_study(0, subject_count, 24, 1), column)
            ),
        )
    yield from measure_false_positives()
