"""The error rates of the predictive check, over simulated studies that are fitted by the real estimators."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from yokelab.agent import Act, Agent, FreeParameter, Likelihood
from yokelab.agent.likelihood import get_likelihood_class
from yokelab.dataset.fit_record import PLANNED, CheckedStatistic
from yokelab.evaluation.planning.ground_truth import simulate_fit_data
from yokelab.fitting.cells import FitData
from yokelab.fitting.job import Job
from yokelab.fitting.likelihood.candidates import make_candidates, screen_for_likelihood
from yokelab.fitting.likelihood.estimates import summarize_maximum
from yokelab.fitting.likelihood.maximum import maximize_all
from yokelab.fitting.predictive_check import add_predictive_check
from yokelab.fitting.result import EstimationResult
from yokelab.fitting.simulated.group import fit_group
from yokelab.numerics import key_of
from yokelab.paradigms import Settings
from yokelab.protocols.protocol import Protocol
from yokelab.runner import load_protocol

from ..harness import Measurement

_LEVEL = FreeParameter("level", -20, 20, "linear")
_SLOPE = FreeParameter("slope", -20, 20, "linear", role="effect")


class _LinearLikelihood(Likelihood):
    """Proprioceptive drift is normal with SD 1, and with the mean `level` ± `slope`."""

    measure, conditions, parameters = "drift_cm", ("stimulation",), (_LEVEL, _SLOPE)

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.sign = np.where(data.trials["stimulation"] == "sync", 1, -1)
        self.drift_cm = data.column("drift_cm")

    def _compute_means(self, values: Any) -> Any:
        return values["level"] + values.get("slope", 0) * self.sign

    def sample(self, values: Any, rng: np.random.Generator) -> Any:
        return {self.measure: rng.normal(self._compute_means(values))}

    def log_likelihoods(self, values: Any) -> Any:
        return -((self.drift_cm - self._compute_means(values)) ** 2 + np.log(2 * np.pi)) / 2


class _LinearAgent(Agent[Any]):
    Likelihood = _LinearLikelihood

    class Parameters(Settings):
        level: float = 0.0
        slope: float = 0.0

    def begin(self, subject_of_row: Any, noise: Any) -> None: ...

    def step(self, senses: Any) -> Act:
        return Act()


class _InterceptLikelihood(_LinearLikelihood):
    parameters = (_LEVEL,)


class _InterceptAgent(_LinearAgent):
    Likelihood = _InterceptLikelihood


def _draw_linear_data(protocol: Protocol, slope: float = 0.5, is_between: bool = False) -> FitData:
    """Return 24 trials of each subject. Subjects differ in level and slope unless `is_between`."""
    rng = np.random.default_rng(protocol.sections.seed)
    subject_count = protocol.sections.simulation.subjects
    subject = np.repeat(np.arange(subject_count), 24)
    sign = 1 - 2 * ((subject if is_between else np.arange(len(subject))) % 2)
    levels, slopes = rng.normal(0, [[0.7], [0.2]], (2, subject_count))[:, subject] * (not is_between)
    trials = pd.DataFrame(
        {
            "subject": subject.astype(str),
            "stimulation": np.where(sign > 0, "sync", "async"),
            "drift_cm": rng.normal(1 + levels + (slope + slopes) * sign),
        }
    )
    return FitData(trials, protocol.declaration, protocol.sections.analysis.exclusions)


def _simulate_shifted_data(protocol: Protocol) -> FitData:
    """Return the agent's data with a drift after synchronous stroking that is 3 cm too low."""
    data = simulate_fit_data(protocol)
    shifts = 3 * (data.trials["stimulation"] == "sync")
    return replace(data, trials=data.trials.assign(drift_cm=data.trials["drift_cm"] - shifts))


def _fit_likelihood(data: FitData, protocol: Protocol, share: Any = "none") -> EstimationResult:
    """Return the fit of `fit_by_likelihood`, without its competing models."""
    screened = screen_for_likelihood(data, get_likelihood_class(protocol.agent))  # pyright: ignore[reportArgumentType]
    maxima = maximize_all([make_candidates(screened, protocol, share)[-1:]], protocol.sections.seed, Job())
    return summarize_maximum(screened, maxima[-1], protocol, Job())


@dataclass(frozen=True)
class Scenario:
    """A design, the source of its data and the estimator that fits them."""

    source: str
    subject_count: int
    overrides: Mapping[str, Any] = field(default_factory=dict)
    make_data: Callable[[Protocol], FitData] = simulate_fit_data
    estimate: Callable[[FitData, Protocol], EstimationResult] = _fit_likelihood

    def run_study(self, seed: int) -> tuple[FitData, tuple[CheckedStatistic, ...]]:
        """Simulate, fit and check one study. The fit has other random numbers than the data."""
        truth = load_protocol(self.source, self.overrides, subjects=self.subject_count, seed=seed)
        data, start = self.make_data(truth), load_protocol(truth, seed=seed ^ 1)
        return data, add_predictive_check(self.estimate(data, start), data, start).checks


_LINEAR = {"agent.model": _LinearAgent}
_BRIEF_STROKING = {"rhi.duration_s": 4, "rhi.baseline_s": 0, "simulation.step_s": 0.05}
_OBSERVER = _BRIEF_STROKING | {"agent.model": "bayesian_observer", "design.blocks": 1}
_STAIRCASE = {
    "setting": "delay_s",
    "response": "owned",
    "down_after": False,
    "start": 0.3,
    "steps": [0.08],
    "limits": [0, 0.9],
    "reversals": 14,
}
_SIMULATOR = _BRIEF_STROKING | {
    "agent.model": "causal_inference",
    "design.factors.position": ["right"],
    "design.repetitions": 2,
    "design.blocks": 1,
    "rhi.probes": 1,
}
_fit_simulator = partial(fit_group, job=Job(), free=["proprioceptive_sd_cm"])
TRUE_MODELS = {
    **{
        f"linear model by likelihood, {count} subjects": Scenario("rhi", count, _LINEAR, _draw_linear_data)
        for count in (1, 2, 6, 20)
    },
    "linear model, pooled, two groups of 6": Scenario(
        "rhi", 12, _LINEAR, partial(_draw_linear_data, is_between=True), partial(_fit_likelihood, share="all")
    ),
    "`bayesian_observer` by likelihood, 10 subjects": Scenario(
        "rhi-window", 10, _OBSERVER | {"design.repetitions": 5}
    ),
    "`bayesian_observer` by likelihood, 10 subjects with a staircase": Scenario(
        "rhi-window",
        10,
        _OBSERVER
        | {
            "design": {
                "factors": {"position": ["right"], "visual_noise": [0, 0.5]},
                "staircases": {"late": _STAIRCASE},
                "repetitions": 40,
            }
        },
    ),
    "`diffusion` by likelihood, 8 subjects": Scenario(
        "acce",
        8,
        {"agent.model": "diffusion", "acce.foreperiod_s": [0, 0.02]},
        partial(simulate_fit_data, traces=True),
        partial(_fit_likelihood, share="effects"),
    ),
    "`causal_inference` by simulation, 16 subjects": Scenario("rhi", 16, _SIMULATOR, estimate=_fit_simulator),
}
WRONG_MODELS = {
    **{
        f"no effect by likelihood, {count} subjects": Scenario(
            "rhi", count, {"agent.model": _InterceptAgent}, partial(_draw_linear_data, slope=slope)
        )
        for count, slope in ((6, 0.45), (20, 0.2))
    },
    "`causal_inference` by simulation with a shifted drift, 16 subjects": Scenario(
        "rhi", 16, _SIMULATOR, _simulate_shifted_data, _fit_simulator
    ),
}


def _compute_primary_p(data: FitData, checks: tuple[CheckedStatistic, ...]) -> float:
    """Return the p value of SciPy's t test of the subjects' primary contrasts against the model's."""
    contrast = next(check for check in checks if check.kind == PLANNED)
    headline = data.effects[contrast.measure].headline
    assert headline
    result: Any = stats.ttest_1samp(headline.compute_subject_means()["value"], contrast.predicted)
    return float(result.pvalue)


def measure_rejection_rate(name: str, study_count: int, seed: int) -> Measurement:
    """Return the percentage of flagged studies. Of a wrong model, only those with a primary p < .01 count."""
    scenario = (TRUE_MODELS | WRONG_MODELS)[name]
    studies = [scenario.run_study(key_of(seed, name, index) >> 1) for index in range(study_count)]
    if name in WRONG_MODELS:
        studies = [study for study in studies if _compute_primary_p(*study) < 0.01]
    count = sum(any(check.status == "failed" for check in checks) for _, checks in studies)
    label = "True models flagged" if name in TRUE_MODELS else "Missed primary contrasts flagged"
    return Measurement(
        f"{label}: {name} ({count} of {len(studies)})", 100 * count / max(len(studies), 1), "%"
    )


def run_benchmarks(study_count: int = 200, seed: int = 2901) -> Iterator[Measurement]:
    """Yield the rejection rate of each true and each wrong model over `study_count` studies."""
    for name in TRUE_MODELS | WRONG_MODELS:
        yield measure_rejection_rate(name, study_count, seed)
