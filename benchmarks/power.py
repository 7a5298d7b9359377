"""`power` for each built-in task, against the same number of simulated studies in R. Needs lmerTest.

Both sides get the same subjects, cells and trials, at one study size. Each figure is the CPU time of 200
studies with the effect and, if the agent has a null, 200 without it.

- yokelab simulates its agents step by step, applies the exclusions, and runs every test of the primary
  measure. Its time is that of a whole call with one study, including the figures but not the imports, plus
  that of one batch of studies times the number of batches.
- R first fits a mixed model to the included trials of one of yokelab's studies, which is not timed. For each
  study, it samples responses from that model, fits the model again, and tests one term. Its time is the mean
  of the studies that start within `R_DURATION_S`, times the number of studies. The lmerTest loop uses
  Satterthwaite's t test, or Wald's z test for yes/no responses. If simr is installed, `powerSim` is timed
  too, with its default: Kenward and Roger's F test, or the same z test.

The models have all random slopes that the design identifies, with two exceptions that make R faster. Numeric
factors are continuous, and `pps` has only the slopes of its main effects.
"""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import stats

from yokelab.evaluation.planning.ground_truth import simulate_fit_data
from yokelab.evaluation.planning.scenario import PowerScenario, select_null_values
from yokelab.protocols.battery import Battery
from yokelab.protocols.protocol import Protocol
from yokelab.runner import load_protocol, power
from yokelab.support.gc_tuning import defer_gc

from .harness import Measurement

STUDY_COUNT = 200
R_DURATION_S = 2
MODELS = {
    "rhi": ("stimulation", "position * stimulation + (position * stimulation | subject)"),
    "acce": ("congruent", "congruent * (soa1 + soa2) + (congruent * (soa1 + soa2) | subject)"),
    "cce": ("congruent", "congruent * shown + (congruent * shown | subject)"),
    "pps": (
        "stimulation",
        "stimulation * direction * distance_cm + (stimulation + direction + distance_cm | subject)",
    ),
    "simultaneity": ("I(delay_s^2)", "delay_s + I(delay_s^2) + (delay_s + I(delay_s^2) | subject)"),
    "temporal-order": ("delay_s", "delay_s + (delay_s | subject)"),
    "rhi-2afc": ("lag_s", "lag_s + (lag_s | subject)"),
    "moving-hand": ("delay_s", "movement * delay_s + (movement + delay_s | subject)"),
    "questionnaire": ("group", "group + (1 | subject) + (1 | item)"),
    "reaching": ("range", "range + (range | subject)"),
}
"""The tested term and the right-hand side of R's formula, by protocol."""
OVERRIDES: dict[str, dict[str, Any]] = {
    "questionnaire": {"design.factors": {"group": ["a", "b"]}, "design.given": ["group"]},
    "reaching": {"simulation.subjects": 5, "design.repetitions": 4},
}
"""The changes without which a protocol has no test: it has no factor, or only one subject."""
MAX_TIMED_STUDIES = {"reaching": 1}
R_SCRIPT = """
arguments <- commandArgs(TRUE)
model_formula <- as.formula(paste("y ~", arguments[3]))
term <- arguments[2]
set.seed(1)
trials <- read.csv(arguments[1], stringsAsFactors = TRUE)
# With centered numeric predictors, the test of a coefficient is that of a main effect.
for (name in setdiff(names(trials), c("subject", "item", "y"))) {
  count <- nlevels(values <- trials[[name]])
  if (count > 2) trials[paste0(name, 1:(count - 1))] <- unname(contr.sum(count))[values, ]
  else trials[[name]] <- c(scale(as.numeric(values)))
}
is_binary <- all(trials$y %in% 0:1)
model <- if (is_binary) lme4::glmer(model_formula, trials, binomial) else lme4::lmer(model_formula, trials)
time_studies <- function(peer, compute_p) {
  start <- sum(proc.time()[1:2])
  p <- c()
  while ((elapsed <- sum(proc.time()[1:2]) - start) < as.numeric(arguments[4])) p <- c(p, compute_p())
  stopifnot(length(p) > 0, is.finite(p))
  cat(peer, elapsed / length(p), "\\n")
}
suppressMessages(library(lmerTest))
time_studies("lmerTest", function() {
  study <- transform(trials, y = simulate(model)[[1]])
  fit <- if (is_binary) glmer(model_formula, study, binomial) else lmer(model_formula, study)
  tail(coef(summary(fit))[term, ], 1)
})
if (requireNamespace("simr", quietly = TRUE))
  time_studies("simr", function() simr::powerSim(model, simr::fixed(term), nsim = 1, progress = FALSE)$pval)
"""


def simulate_pilot_trials(protocol: Protocol) -> pd.DataFrame:
    """Return one study's included trials, or the items of its only trial, with the primary measure as `y`."""
    measure = protocol.declaration.measures[0]
    effects = simulate_fit_data(protocol).effects[measure.column]
    rows = effects.rows.set_index(["subject", *effects.factors])
    if rows.index.get_level_values("subject").is_unique:
        answers = rows[list(measure.items)] * measure.item_signs
        return answers.melt(var_name="item", value_name="y", ignore_index=False).reset_index()
    return rows[measure.column].rename("y").reset_index()


def time_power(protocol: Protocol, directory: Path) -> float:
    """Return the extrapolated CPU seconds of `power` with `STUDY_COUNT` studies."""
    subjects, battery = [protocol.sections.simulation.subjects], Battery.from_protocol(protocol)
    start_time = time.process_time()
    power(protocol, directory, studies=1, subjects=subjects, jobs=1)
    call_s = time.process_time() - start_time
    null = select_null_values(battery, None)
    scenario = PowerScenario.from_battery(battery, None, subjects, (), (), null, 0.05)
    study_count = MAX_TIMED_STUDIES.get(protocol.name, scenario.studies_per_batch)
    start_time = time.process_time()
    with defer_gc():  # as in `power`
        scenario.analyze_studies(0, study_count)
    return call_s + (time.process_time() - start_time) * STUDY_COUNT / study_count


def compare_with_r(name: str, directory: Path) -> Iterator[Measurement]:
    """Yield the CPU time of `power` for the built-in protocol `name`, with that of each peer."""
    protocol = load_protocol(name, OVERRIDES.get(name))
    simulate_pilot_trials(protocol).to_csv(directory / "pilot.csv", index=False)
    seconds = time_power(protocol, directory / name)
    study_count = STUDY_COUNT * (1 + bool(protocol.agent.null))
    (directory / "power.R").write_text(R_SCRIPT)
    command = ["Rscript", "power.R", "pilot.csv", *MODELS[name], str(R_DURATION_S)]
    output = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=True).stdout
    for peer, study_s in map(str.split, output.splitlines()):
        job = f"`power {name}`, {study_count} studies"
        yield Measurement(job, seconds, "CPU s", peer, float(study_s) * study_count)


def measure_accuracy(directory: Path, study_count: int = 400, subject_count: int = 8) -> Measurement:
    """Return the estimated and the exact power of a t test of normal drifts, with an effect size of 0.8."""
    agent_path = Path(__file__).parents[1] / "tests/evaluation/fixed_gain_agent.py"
    overrides = {
        "agent.model": f"{agent_path}:FixedGainAgent",
        "agent.spread": {"gain": 0.1 / 0.8},
        "rhi": {"duration_s": 4, "probes": 1},
        "design": {"factors": {"position": ["left"], "stimulation": ["sync"]}, "repetitions": 1},
    }
    result = power(
        "rhi", directory, studies=study_count, subjects=[subject_count], overrides=overrides, jobs=1
    )
    df, noncentrality = subject_count - 1, 0.8 * subject_count**0.5
    exact = stats.ncf.sf(stats.f.isf(0.05, 1, df), 1, df, noncentrality**2)
    job = f"The estimated power of a t test, {study_count} studies (SE {50 / study_count**0.5:.1f})"
    return Measurement(job, 100 * result.power["rate"][0], "%", "noncentral F distribution", 100 * exact)


def run_benchmarks() -> Iterator[Measurement]:
    """Yield the CPU time of `power` for each built-in task, and the accuracy of its estimate."""
    with tempfile.TemporaryDirectory() as directory:
        for name in MODELS:
            yield from compare_with_r(name, Path(directory))
        yield measure_accuracy(Path(directory, "accuracy"))
