import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

from yokelab.agent import Act, Agent
from yokelab.analysis import measure_effects
from yokelab.evaluation.planning import power_analysis
from yokelab.evaluation.planning.sample_size import estimate_sample_size
from yokelab.evaluation.planning.scenario import PowerScenario
from yokelab.paradigms import Settings
from yokelab.protocols.battery_loading import load_battery
from yokelab.runner import load_protocol, power, recover, run
from yokelab.runner.cli import app
from yokelab.support.errors import InputError

from .fixed_gain_agent import FixedGainAgent

EXAMPLE = Path(__file__).parents[2] / "examples" / "cce.yaml"
QUICK_RHI = {
    "agent.model": "bayesian_observer",
    "rhi.duration_s": 4,
    "rhi.probes": 1,
    "design.repetitions": 2,
    "design.blocks": 1,
}
BATCH_LIMIT = "yokelab.evaluation.planning.scenario._MAX_STUDIES_PER_BATCH"
SMALL_ACCE = {"simulation.subjects": 6, "acce.foreperiod_s": [0, 0.02], "simulation.step_s": 0.02}


@pytest.mark.integration
def test_power_increases_with_size_and_effect_and_is_low_under_null(tmp_path):
    sweep = {"agent.parameters.integration": [0.005, 0.085]}
    result = power(
        "acce", tmp_path, studies=8, subjects=[3, 6], repetitions=[1, 6], sweep=sweep, overrides=SMALL_ACCE
    )
    rates = result.power.query("term == 'congruent'").set_index([*sweep, "subjects", "trials"])["rate"]
    assert rates[0.085, 6, 144] >= 0.75
    assert max(rates[0.085, 3, 24], rates[0.005, 6, 144]) <= 0.375
    assert result.false_positives["term"].tolist() == [
        "congruent: incongruent minus congruent",
        "congruent",
        "soa",
        "congruent:soa",
        "H1 after correction",
    ]
    assert result.false_positives["rate"].mean() < 0.15
    for row in result.power.itertuples():
        interval = stats.binomtest(round(8 * row.rate), 8).proportion_ci()
        assert (row.low, row.high) == pytest.approx(interval)
    assert {"power.json", "power.svg", "false-positives.csv"} <= {path.name for path in tmp_path.iterdir()}
    primary_effects = result.needed.query("trials == 144").groupby([*sweep]).first()
    assert (
        primary_effects["unit"].tolist() == ["ms", "ms"]
        and primary_effects["effect"][0.085] > 30 > primary_effects["effect"][0.005]
    )
    printed = [
        line.split()[0] for line in str(result).splitlines() if line.startswith("  ") and "%" in line[-1]
    ]
    assert printed == 2 * ["congruent:", "soa", "congruent:soa", "H1"]


@pytest.mark.usefixtures("no_figures")
def test_power_counts_t_tests_of_true_subject_values(tmp_path, monkeypatch):
    """Each subject's drift is 15 cm times its gain, so SciPy gives each study's verdict at each size."""
    monkeypatch.setattr(BATCH_LIMIT, 4)
    overrides = QUICK_RHI | {"agent.model": FixedGainAgent, "agent.spread": {"gain": 0.12}}
    overrides |= {"design.factors": {"position": ["left"], "stimulation": ["sync"]}}
    protocol = load_protocol("rhi", overrides)
    result = power(protocol, tmp_path, studies=7, subjects=[4, 8], alpha=0.1)
    gains = np.reshape([protocol.parameters_of(slot).gain for slot in range(1, 57)], (7, 8))
    expected = [np.mean(stats.ttest_1samp(gains[:, :count], 0, axis=1).pvalue < 0.1) for count in (4, 8)]
    assert result.power["rate"].tolist() == pytest.approx(expected) and 0 < expected[0] < expected[1]
    assert result.needed["effect"][0] == pytest.approx(15 * gains.mean(), abs=0.01)


def test_power_scenario_limits_batch_by_trials_of_all_tasks():
    """The short task alone would allow many studies, each of which has 144,000 trials of the long task."""
    tasks = [{"name": "short", "paradigm": "questionnaire"}, {"name": "long", "paradigm": "acce"}]
    tasks[0]["questionnaire"] = {"items": [{"about": "mood", "text": "I feel well."}]}
    tasks[1]["design"] = {"repetitions": 6}
    battery = load_battery({"version": 1, "tasks": tasks})
    scenarios = [PowerScenario.from_battery(battery, None, [count], [], [], {}, 0.05) for count in (4, 1000)]
    assert [scenario.studies_per_batch for scenario in scenarios] == [20, 1]


@pytest.mark.parametrize(("d", "expected"), [(0.8, 52), (0.5, 128)])
def test_estimate_sample_size_matches_cohen_table(d, expected):
    """Cohen (1992, Table 2) gives 26 and 64 in each of two groups."""

    def estimate_subjects(*sizes):
        rates = {n: stats.nct.sf(stats.t.ppf(0.975, n - 2), n - 2, d * n**0.5 / 2) for n in sizes}
        return estimate_sample_size(rates, 200, 0.05, 2)

    assert estimate_subjects(40, 140) == (pytest.approx(expected, abs=2), "interpolated")
    assert estimate_subjects(20, 40) == (pytest.approx(expected, rel=0.05), "extrapolated")
    assert (estimate_subjects(140, 200), estimate_subjects(4, 6)) == ((140, "at most"), (6, "over"))


@pytest.mark.usefixtures("no_figures")
def test_power_resumes_after_interruption_with_user_agent(tmp_path, monkeypatch):
    monkeypatch.setattr(BATCH_LIMIT, 2)
    options = {
        "studies": 4,
        "subjects": [4],
        "overrides": {"design.repetitions": 4, "simulation.step_s": 0.05, "agent.parameters.light_rate": 1.5},
    }
    uninterrupted, analyze, started = (
        power(EXAMPLE, tmp_path / "whole", **options),
        power_analysis._analyze_studies,
        [],
    )

    def interrupt_second_call(scenarios, chunk):
        started.append(chunk[1])
        if len(started) == 2:
            raise KeyboardInterrupt
        return analyze(scenarios, chunk)

    monkeypatch.setattr(power_analysis, "_analyze_studies", interrupt_second_call)
    with pytest.raises(KeyboardInterrupt):
        power(EXAMPLE, tmp_path / "broken", **options)
    (tmp_path / "broken" / ".DS_Store").write_text("")
    resumed = power(EXAMPLE, tmp_path / "broken", **options)
    assert started == [0, 2, 2]
    assert resumed.to_dict() == uninterrupted.to_dict()
    assert uninterrupted.power["rate"][0] > uninterrupted.false_positives["rate"][0]


@pytest.mark.usefixtures("no_figures")
def test_power_matches_report_tests_and_reuses_stored_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"studies": 3, "subjects": [12], "overrides": QUICK_RHI}
    first = power("rhi", **options)
    data = run("rhi", subjects=12, overrides=QUICK_RHI)  # identical to the first study of `power`
    tests = measure_effects(data, "drift_cm").tests
    assert first.power["term"].tolist() == [*tests["test"], "H1 after correction"]
    assert first.power["term"][0] == "stimulation: sync minus async"
    assert first.power.set_index("term")["rate"]["stimulation"] == 1
    second = power("rhi", **options | {"studies": 1})
    assert second.path != first.path
    assert second.power["rate"][:-1].tolist() == (tests["p"] < 0.05).tolist()
    monkeypatch.setattr(power_analysis, "_count_significant_tests", None)
    assert power("rhi", **options).to_dict() == first.to_dict()
    with pytest.raises(InputError, match="studies was 3, and is now 2"):
        power("rhi", first.path, **options | {"studies": 2})


def test_power_discards_checkpoints_of_edited_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "gain_of_light", raising=False)
    Path("gain_of_light.py").write_text("GAIN = 1\n")
    Path("mine.py").write_text("import gain_of_light\n" + EXAMPLE.with_name("accumulator.py").read_text())
    overrides = {"design.repetitions": 2, "simulation.step_s": 0.05, "agent.model": "mine.py:Accumulator"}
    options = {"studies": 21, "subjects": [2], "overrides": overrides}
    started = []

    def interrupt_after_first_chunk(scenarios, chunk):
        started.append(chunk[1])
        if chunk[1]:
            raise KeyboardInterrupt
        return []

    monkeypatch.setattr(power_analysis, "_analyze_studies", interrupt_after_first_chunk)
    with pytest.raises(KeyboardInterrupt):
        power(EXAMPLE, **options)
    Path("gain_of_light.py").write_text("GAIN = 0\n")
    with pytest.raises(InputError, match="other data, settings or code"):
        power(EXAMPLE, "results/cce-power", **options)
    with pytest.raises(KeyboardInterrupt):
        power(EXAMPLE, **options)
    assert started == [0, 20, 0, 20]


@pytest.mark.usefixtures("no_figures")
def test_power_uses_group_and_session_parameters(tmp_path):
    overrides = QUICK_RHI | {
        "design.factors": {"group": ["patient", "control"], "position": ["left"], "stimulation": ["sync"]},
        "design.given": ["group"],
        "design.sessions": ["a", "b"],
        "agent.spread": {},
        "agent.groups": {"group": {"patient": {"visual_weight": 0.9}}},
        "analysis.covariates": ["age"],
    }
    result = power("rhi", tmp_path, studies=2, subjects=[2, 8], overrides=overrides)
    rates = result.power.set_index(["term", "subjects"])["rate"]
    assert (rates["group", 8], rates["group: patient minus control", 2]) == (1, 0)
    assert {"session", "group:session"} & set(result.power["term"]) and set(result.power["trials"]) == {4}
    assert result.false_positives.set_index("term")["rate"]["group"] < 1
    assert any("'age'" in flag for flag in result.flags)
    label_warnings = [flag for flag in result.flags if "do not differ" in flag]
    assert len(label_warnings) == 1 and "agent.groups.session" in label_warnings[0]


@pytest.mark.usefixtures("no_figures")
def test_power_tests_thresholds_of_staircase_design(tmp_path):
    protocol = EXAMPLE.parent / "studies" / "staircase.yaml"
    overrides = {
        "agent.model": "fixed_criterion",
        "rhi.duration_s": 2,
        "rhi.baseline_s": 0,
        "design.repetitions": 25,
    }
    result = power(protocol, tmp_path, studies=1, subjects=[8], overrides=overrides)
    assert result.power.iloc[0][["measure", "kind", "rate"]].tolist() == ["delay_s_threshold", "contrast", 1]


@pytest.mark.integration
def test_recover_finds_true_parameters_and_model(tmp_path):
    overrides = SMALL_ACCE | {"simulation.subjects": 2, "simulation.step_s": 0.01, "agent.spread": {}}
    result = recover("acce", tmp_path, settings=3, ranges={"non_decision_s": [0.2, 0.6]}, overrides=overrides)
    accuracy = result.parameters.set_index(["model", "parameter"]).loc["free_energy", "non_decision_s"]
    assert accuracy["r"] > 0.9 and accuracy["rmse"] < 0.02
    wins = result.confusion.query("criterion == 'aic'").set_index("model")
    assert wins["free_energy_wins"]["free_energy"] > wins["free_energy_wins"]["diffusion"]
    assert result.effects["error"].abs().max() < 50
    assert len(pd.read_csv(tmp_path / "estimates.csv")) == 3 * (5 + 8)


@pytest.mark.integration
@pytest.mark.usefixtures("no_figures")
def test_recover_command_fits_any_agent_by_simulation(tmp_path):
    settings = ("design.repetitions=8", "simulation.subjects=4", "simulation.step_s=0.05", "agent.spread={}")
    arguments = ["recover", str(EXAMPLE), "--out", str(tmp_path), "--settings=3", "--free=delay_s"]
    result = CliRunner().invoke(app, [*arguments, *(f"--set={setting}" for setting in settings)])
    assert result.exit_code == 0, result.exception
    rows = pd.read_csv(tmp_path / "estimates.csv")
    assert np.ptp(rows["truth"]) > 0.1
    assert rows["estimate"].to_numpy() == pytest.approx(rows["truth"], abs=0.06)


class UnresponsiveAgent(Agent):
    Parameters = Settings

    def begin(self, subject_of_row, noise): ...

    def step(self, senses):
        return Act()


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (power, {"studies": 0}, "--studies must be from 1"),
        (power, {"subjects": [1]}, "--subjects must be from 2"),
        (power, {"measures": ["corect"]}, "Did you mean 'correct'"),
        (power, {"null": {"integraton": 0}}, "Did you mean 'integration'"),
        (power, {"sweep": {"seed": 3}}, "one key and a list"),
        (
            power,
            {"studies": 1, "overrides": SMALL_ACCE | {"agent.model": UnresponsiveAgent}},
            "No study could be analysed",
        ),
        (recover, {"ranges": {"threshold": [2, 1]}}, r"expected \[LOW,HIGH\]"),
        (recover, {"overrides": {"agent.model": UnresponsiveAgent}}, "Name the parameters"),
    ],
)
def test_power_and_recover_reject_invalid_options(tmp_path, function, options, message):
    with pytest.raises(InputError, match=message):
        function("acce", tmp_path, **options)


def test_power_rejects_score_without_factors_after_first_batch(tmp_path, monkeypatch):
    monkeypatch.setattr(BATCH_LIMIT, 1)
    overrides = {"rhi_2afc.taps": 1, "simulation.step_s": 0.05, "design.repetitions": 8}
    message = r"^No study could be analysed\. pse has no test, .* or choose another --measure\."
    with pytest.raises(InputError, match=message):
        power("rhi-2afc", tmp_path, studies=2, subjects=[3], measures=["pse"], overrides=overrides, jobs=1)
    assert len(list(tmp_path.glob(".pieces/*"))) == 1
