"""Tests of a user-defined likelihood, on a linear model with closed-form estimates."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from yokelab.agent import Act, Agent, FreeParameter, Likelihood, Prior
from yokelab.agent.likelihood import get_likelihood_class
from yokelab.fitting.cells import FitData
from yokelab.fitting.hierarchy import HierarchyOptions
from yokelab.fitting.job import Job
from yokelab.fitting.likelihood.bayes import fit_by_bayes
from yokelab.fitting.likelihood.estimates import fit_by_likelihood
from yokelab.fitting.predictive_check import add_predictive_check
from yokelab.paradigms import Settings
from yokelab.runner import load_protocol
from yokelab.support.errors import InputError

TRIAL_COUNT = 40
LEVEL = FreeParameter("level", -20, 20, "linear", prior=Prior(0, 5, 1))
SLOPE = FreeParameter("slope", -20, 20, "linear", role="effect", prior=Prior(0, 5, 1))


class LinearLikelihood(Likelihood):
    """A likelihood in which drift is normal with SD 1 and mean `level` ± `slope`."""

    measure, conditions, parameters = "drift_cm", ("stimulation",), (LEVEL, SLOPE)

    def __init__(self, data):
        super().__init__(data)
        self.sign = np.where(data.trials["stimulation"].to_numpy() == "sync", 1, -1)
        self.drift_cm = data.column("drift_cm")

    def compute_means(self, values):
        return values["level"] + values.get("slope", 0) * self.sign

    def sample(self, values, rng):
        return {"drift_cm": rng.normal(self.compute_means(values))}

    def log_likelihoods(self, values):
        return -((self.drift_cm - self.compute_means(values)) ** 2 + np.log(2 * np.pi)) / 2


class LinearAgent(Agent):
    Likelihood = LinearLikelihood

    class Parameters(Settings):
        level: float = 0.0
        slope: float = 0.0

    def begin(self, subject_of_row, noise): ...

    def step(self, senses):
        return Act()


class InterceptAgent(LinearAgent):
    class Likelihood(LinearLikelihood):
        parameters = (LEVEL,)

    rivals = (LinearAgent,)


def simulate_linear_study(subject_count, agent=LinearAgent, seed=0, trial_count=TRIAL_COUNT):
    """Simulate a study in which each subject has an individual level and slope."""
    rng = np.random.default_rng(seed)
    unit, x = (
        np.repeat(np.arange(subject_count), trial_count),
        np.tile([-1.0, 1.0], subject_count * trial_count // 2),
    )
    y = rng.normal(1, 0.5, subject_count)[unit] + rng.normal(0.7, 0.3, subject_count)[unit] * x
    y += rng.normal(size=len(x))
    table = pd.DataFrame(
        {"subject": unit.astype(str), "stimulation": np.where(x > 0, "sync", "async"), "drift_cm": y}
    )
    protocol = load_protocol("rhi", {"agent.model": agent})
    data = FitData(table, protocol.declaration, protocol.sections.analysis.exclusions)
    return data, protocol, np.bincount(unit, y) / trial_count, np.bincount(unit, x * y) / trial_count


def test_fit_by_likelihood_matches_t_tests_over_subjects():
    data, protocol, means, slopes = simulate_linear_study(12)
    result = fit_by_likelihood(data, protocol, Job())
    assert result.tables["subjects"]["level"].to_numpy() == pytest.approx(means, abs=0.01)
    for row, values in zip(result.parameters.itertuples(), (means, slopes), strict=True):
        interval = stats.ttest_1samp(values, 0).confidence_interval()
        assert (row.low, row.estimate, row.high) == pytest.approx(
            (interval.low, values.mean(), interval.high), abs=0.015
        )
    assert result.spread == pytest.approx({"level": (means.var(ddof=1) - 1 / TRIAL_COUNT) ** 0.5}, rel=0.02)
    checks = add_predictive_check(result, data, protocol).checks
    assert {check.status for check in checks if check.kind in ("planned contrast", "mean")} == {"passed"}


def test_fit_by_likelihood_uses_trial_variance_with_few_subjects():
    data, protocol, means, _ = simulate_linear_study(2)
    rows = fit_by_likelihood(data, protocol, Job()).parameters
    expected = max(means.var(ddof=1), 1 / TRIAL_COUNT) / 2, 1 / (2 * TRIAL_COUNT)
    assert ((rows["high"] - rows["estimate"]) / 1.96).to_numpy() ** 2 == pytest.approx(expected, rel=0.02)


def test_fit_by_likelihood_corrects_incidental_parameter_bias():
    """In Neyman and Scott's example, a mean for each subject biases the variance by 1 / trials."""

    class FreeSdAgent(LinearAgent):
        class Parameters(LinearAgent.Parameters):
            sd: float = 1.0

        class Likelihood(LinearLikelihood):
            parameters = (LEVEL, FreeParameter("sd", 0.1, 10, role="shape"))

            def log_likelihoods(self, values):
                z = (self.data.column("drift_cm") - values["level"]) / values["sd"]
                return -(z**2 + np.log(2 * np.pi)) / 2 - np.log(values["sd"])

    data, protocol, *_ = simulate_linear_study(60, FreeSdAgent, trial_count=20)
    unbiased = data.trials.groupby("subject")["drift_cm"].var().mean() ** 0.5
    result = fit_by_likelihood(data, protocol, Job())
    assert result.tables["subjects"]["sd"][0] == pytest.approx(unbiased * 0.95**0.5, rel=0.004)
    assert result.values["sd"] == pytest.approx(unbiased, rel=0.012)


def test_fit_by_likelihood_reports_misfit_and_prefers_true_model():
    data, protocol, *_ = simulate_linear_study(12, InterceptAgent)
    result = fit_by_likelihood(data, protocol, Job())
    assert (
        "For drift_cm, the contrast 'stimulation: sync minus async' is"
        in add_predictive_check(result, data, protocol).flags[0]
    )
    flat, linear = result.comparison
    assert (flat.agent, linear.agent) == ("InterceptAgent", "LinearAgent")
    assert linear.held_out - flat.held_out > 2 * flat.held_out_se


def test_fit_by_bayes_matches_subject_means_and_held_out_scores():
    pytest.importorskip("nutpie")
    data, protocol, means, slopes = simulate_linear_study(12)
    data.trials["group"] = np.where(data.trials["subject"].astype(int) < 6, "a", "b")
    data.trials.loc[data.trials["group"] == "b", "drift_cm"] += 2
    result = fit_by_bayes(data, protocol, Job(), options=HierarchyOptions(by={"level": "group"}, draws=100))
    rows = result.parameters.set_index("parameter")
    expected = [means[:6].mean(), means[6:].mean() + 2, slopes.mean()]
    assert rows["estimate"][["level[a]", "level[b]", "slope"]].tolist() == pytest.approx(expected, abs=0.08)
    assert rows["sd"]["slope"] == pytest.approx(stats.sem(slopes), rel=0.35)
    assert result.tables["differences"]["above_zero"][0] == 1
    assert [result.twins[str(subject_index)]["slope"] for subject_index in range(12)] == pytest.approx(
        slopes, abs=0.25
    )
    unshared_held_out = fit_by_likelihood(data, protocol, Job(), share="none").held_out
    assert result.held_out.scored == unshared_held_out.scored
    gains = np.subtract(result.held_out.log_likelihoods, unshared_held_out.log_likelihoods)
    assert abs(gains.mean()) < 0.5  # in-sample scores would gain about 2 per subject, 1 per parameter


def test_fit_by_likelihood_warns_of_unidentified_parameter():
    class UnusedSlopeAgent(LinearAgent):
        class Likelihood(LinearLikelihood):
            parameters = (
                FreeParameter("level", -20, 20, "linear"),
                FreeParameter("slope", -20, 20, "linear"),
            )

            def compute_means(self, values):
                return super().compute_means({"level": values["level"]})

    result = fit_by_likelihood(*simulate_linear_study(6, UnusedSlopeAgent)[:2], Job())
    widths = result.parameters["high"] - result.parameters["low"]
    assert widths[0] < 2 and widths[1] > 10 and "The data do not identify slope." in result.flags


def test_fit_by_likelihood_shares_parameter_whose_prior_has_no_spread():
    class SharedLevelAgent(LinearAgent):
        class Likelihood(LinearLikelihood):
            parameters = (FreeParameter("level", -20, 20, "linear", prior=Prior(0, 5, None)), SLOPE)

    data, protocol, *_ = simulate_linear_study(6, SharedLevelAgent)
    result = fit_by_likelihood(data, protocol, Job(), share="none")
    assert result.tables["subjects"][["level", "slope"]].nunique().tolist() == [1, 6]


def test_get_likelihood_class_ignores_inherited_likelihood():
    assert get_likelihood_class(type("Changed", (LinearAgent,), {})) is None


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"log_likelihoods": lambda self, values: 0.0}, "a finite number for each trial"),
        ({"parameters": (LEVEL, FreeParameter("slop", 1, 2))}, "Did you mean 'slope'"),
        (
            {"log_likelihoods": lambda self, values: np.where(values["level"] < 1, 0, np.nan)},
            "a finite number",
        ),
        (
            {"log_likelihoods": lambda self, values: self.data.column("stimulation")},
            "that column contains text",
        ),
        (
            {
                "sample": lambda self, values, rng: {"drift": self.drift_cm},
                "log_likelihoods": lambda self, values: stats.norm.logpdf(self.drift_cm, values["level"]),
            },
            "none of the data's measures",
        ),
    ],
)
def test_fit_by_likelihood_rejects_invalid_likelihood(changes, message):
    data, protocol, *_ = simulate_linear_study(
        2, type("Faulty", (LinearAgent,), {"Likelihood": type("Wrong", (LinearLikelihood,), changes)})
    )
    with pytest.raises(InputError, match=message):
        fit_by_likelihood(data, protocol, Job())


@given(st.sampled_from(["log", "logit", "linear"]), st.floats(0.001, 0.4), st.floats(0.5, 0.999))
def test_free_parameter_defaults_lie_within_bounds(scale, low, high):
    parameter = FreeParameter("x", low, high, scale, unit=0.3)
    plausible_low, plausible_high = parameter.plausible_range
    assert low < plausible_low < parameter.full_prior.centre < plausible_high < high
    assert parameter.from_scale(parameter.to_scale(low)) == pytest.approx(low)
    with pytest.raises(InputError, match="low < high"):
        FreeParameter("x", high, low, scale)


def test_job_resumes_from_checkpoints(tmp_path):
    completed = []

    def compute_square(chunk):
        completed.append(chunk)
        return chunk**2

    job = Job(tmp_path)
    interrupted = job.iter_results(compute_square, range(5))
    next(interrupted), next(interrupted), next(interrupted)
    min(tmp_path.iterdir()).write_text("")
    assert job.map_chunks(compute_square, range(5)) == [chunk**2 for chunk in range(5)]
    assert len(completed) == 6
    assert job.map_chunks(str, range(2)) == ["0", "1"]
