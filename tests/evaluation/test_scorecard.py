import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from yokelab.agent.registry import AGENTS
from yokelab.analysis import measure_effects
from yokelab.evaluation.scorecard.agent_data import AgentData
from yokelab.evaluation.scorecard.evaluation import evaluate_quantities, meets_criteria
from yokelab.evaluation.scorecard.verdict import read_first_outcomes
from yokelab.paradigms import Column, Declaration, InputError, Measure
from yokelab.protocols.finding import FindingFile, HumanFinding
from yokelab.runner import score

TASK = Declaration(
    task="toy",
    title="Toy",
    factors={"dose": (10, 20, 40)},
    columns={"y": Column(description="")},
    measures=(Measure(column="y", label="Y", factors=("dose",)),),
)
LOW, MIDDLE, HIGH = ({"measure": "y", "where": {"dose": dose}} for dose in (10, 20, 40))
FINDING_METADATA = {
    "version": 1,
    "title": "",
    "people": "",
    "sources": [{"cite": ""}],
    "criterion": "",
    "protocol": "toy",
}


def evaluate_table(values, among=None, observed=None, **quantities):
    """Return the readings and the outcome for `values`, a table of subjects × three doses."""
    quantities = {name: {"label": name, **definition} for name, definition in quantities.items()}
    plot = {"label": "", "series": {"low": LOW}}
    content = HumanFinding.model_validate(
        {**FINDING_METADATA, "quantities": quantities, "plot": plot, "among": among, "observed": observed}
    )
    rows = [
        (str(subject), dose, y)
        for subject, subject_values in enumerate(values)
        for dose, y in zip((10, 20, 40), subject_values, strict=True)
    ]
    effects = measure_effects(pd.DataFrame(rows, columns=["subject", "dose", "y"]), "y", declaration=TASK)
    file = FindingFile(path=Path("nowhere/toy.yaml"), name="toy", number=None, content=content)
    agent_data = AgentData(file, {(("toy", None), "y"): effects})
    readings = evaluate_quantities(agent_data, agent_data.select_subjects())
    return {reading.name: reading for reading in readings}, meets_criteria(content.quantities, readings)


def test_evaluate_quantities_matches_numpy_and_scipy():
    rng = np.random.default_rng(1)
    values = rng.normal([1, 2, 4], 1, (80, 3)) + rng.normal(0, 2, (80, 1))
    low, _, high = values.T
    cells = {"low": {**LOW, "mean": 0, "sd": 1, "subjects": 9}, "high": {**HIGH, "sd": 9, "subjects": 9}}
    readings, _ = evaluate_table(
        values,
        observed={"label": "", "cells": cells},
        means={"error": "means"},
        sds={"error": "sds"},
        factor={"error": "sd_factor"},
        skewness={"skewness": LOW},
        quantile={"quantile": {**HIGH, "probability": 0.9}},
        trial_sd={"mean": {"measure": "y", "per_subject": "sd"}},
        slope={"sd": {"measure": "y", "per_subject": "slope", "along": "dose"}},
        low={"mean": LOW, "above": 0},
        high={"mean": HIGH},
        both={"mean": {"measure": "y", "where": {"dose": [10, 40]}, "times": 10}},
        sd={"sd": LOW},
        d={"d": HIGH},
        share={"share": {**LOW, "reaches": 1}},
        r={"correlation": [LOW, HIGH]},
        rise={"difference": ["high", "low"]},
        paired={"mean": {**HIGH, "minus": {"dose": 10}}},
        ratio={"ratio": ["low", "high"]},
        gap={"gap": ["ratio", 1]},
    )
    expected = {
        "means": abs(low.mean()),
        "sds": np.hypot(low.std(ddof=1) - 1, high.std(ddof=1) - 9) / 2**0.5,
        "factor": 9 / high.std(ddof=1),
        "skewness": stats.skew(low),
        "quantile": np.quantile(high, 0.9),
        "trial_sd": values.std(axis=1, ddof=1).mean(),
        "slope": np.std([stats.linregress([10, 20, 40], row).slope for row in values], ddof=1),
        "both": 5 * (low + high).mean(),
        "sd": low.std(ddof=1),
        "d": high.mean() / high.std(ddof=1),
        "share": (low >= 1).mean(),
        "r": stats.pearsonr(low, high).statistic,
        "rise": (high - low).mean(),
        "paired": (high - low).mean(),
        "gap": 1 - low.mean() / high.mean(),
    }
    assert {name: readings[name].value for name in expected} == pytest.approx(expected)
    paired = stats.ttest_rel(high, low).confidence_interval()
    assert (readings["rise"].low, readings["rise"].high) == pytest.approx(paired, abs=0.04)
    assert (readings["r"].low, readings["r"].high) == pytest.approx(
        stats.pearsonr(low, high).confidence_interval(), abs=0.04
    )


@settings(max_examples=10)
@given(st.floats(0.05, 0.45), st.floats(0.55, 1))
def test_evaluate_quantities_interpolates_halfway_level(early, late):
    values = np.outer(np.arange(1, 9), [early, late, 1])
    readings, _ = evaluate_table(values, half={"halfway": {"measure": "y", "along": "dose"}, "above": 0})
    assert readings["half"].value == pytest.approx(np.interp(0.5, [early, late], [10, 20]))


def test_meets_criteria_rejects_effect_within_sampling_error():
    noise = np.random.default_rng(2).normal(size=(50, 3))
    values = noise - noise.mean(axis=0) + [0.05, 0.1, 0.1]
    assert evaluate_table(values, low={"mean": LOW, "above": 0})[1]
    readings, passed = evaluate_table(values, low={"mean": LOW, "above": 0, "clearly": True})
    assert not passed and readings["low"].close
    readings, passed = evaluate_table(
        values, low={"mean": LOW}, high={"mean": HIGH}, ratio={"ratio": ["low", "high"], "below": 1}
    )
    assert not passed and readings["ratio"].value is None


def test_evaluate_quantities_leaves_d_and_r_undefined_without_variance():
    readings, passed = evaluate_table(
        np.full((7, 3), 0.1), d={"d": LOW, "below": 2}, r={"correlation": [LOW, HIGH], "below": 2}
    )
    assert not passed and readings["d"].value is None and readings["r"].value is None


def test_meets_criteria_handles_any_of_and_inclusive_limits():
    values = np.tile([0.85, 2, 3], (7, 1))
    failing_quantity = {"mean": MIDDLE, "at_most": 1, "any_of": "x"}
    assert evaluate_table(
        values, hit={"mean": LOW, "at_least": 0.85, "at_most": 0.85, "any_of": "x"}, miss=failing_quantity
    )[1]
    assert not evaluate_table(values, hit={"mean": LOW, "above": 0.85, "any_of": "x"}, miss=failing_quantity)[
        1
    ]
    assert not evaluate_table(values, hit={"mean": LOW, "at_least": 0.85}, miss=failing_quantity)[1]


def test_evaluate_quantities_compares_between_subject_groups():
    values = np.random.default_rng(3).normal([1, 2, 4], 1, (120, 3))
    values[:60, 0] = values[60:, 2] = np.nan
    low, high = values[60:, 0], values[:60, 2]
    readings, _ = evaluate_table(
        values,
        low={"mean": LOW},
        high={"mean": HIGH},
        rise={"difference": ["high", "low"], "above": 0},
        share={"share": {**LOW, "reaches": 1}},
        r={"correlation": [LOW, MIDDLE]},
    )
    assert readings["share"].value == pytest.approx((low >= 1).mean())
    assert readings["r"].value == pytest.approx(stats.pearsonr(low, values[60:, 1]).statistic)
    welch = stats.ttest_ind(high, low, equal_var=False).confidence_interval()
    assert (readings["rise"].low, readings["rise"].high) == pytest.approx(welch, abs=0.04)


def test_agent_data_selects_subjects_by_among_threshold():
    values = np.outer(np.arange(20), [1, 2, 3])
    readings, _ = evaluate_table(values, {**LOW, "reaches": 10}, high={"mean": HIGH, "above": 0})
    assert readings["high"].value == 3 * 14.5
    assert not evaluate_table(values, {**LOW, "reaches": 19}, high={"mean": HIGH, "above": 0})[1]


AGENT = Path(__file__).with_name("fixed_gain_agent.py").read_text()
PROTOCOL = """
version: 1
paradigm: rhi
rhi: {duration_s: 2, probes: 1}
design: {factors: {position: [left, right]}}
simulation: {subjects: 6}
"""
FINDING = """
version: 1
title: A <script> pull | $x$
people: 1 to 2 cm
sources: [{cite: A survey, second_hand: true}]
criterion: 1 to 2 cm
protocol: short.yaml
quantities:
  left:
    label: Drift
    mean: {measure: drift_cm, where: {position: left}}
    at_least: 1
    at_most: 2
plot: {label: Drift, along: position, series: {all: {measure: drift_cm}}}
"""


@pytest.fixture
def mock_plots(monkeypatch):
    monkeypatch.setattr("yokelab.evaluation.scorecard.plots.encode_figure", lambda *_: b"<svg/>")


@pytest.fixture
def user_directory(tmp_path, monkeypatch):
    """A working directory with a user-defined agent, a finding and its protocol."""
    monkeypatch.chdir(tmp_path)
    for name, text in {"mine.py": AGENT, "short.yaml": PROTOCOL, "pull.yaml": FINDING}.items():
        Path(name).write_text(text)
    Path("strong.yaml").write_text(
        PROTOCOL + "agent: {model: 'mine.py:FixedGainAgent', parameters: {gain: 0.2}}"
    )
    return tmp_path


def test_score_evaluates_user_agents_on_user_finding(user_directory, directory_reader):
    agents = ["mine.py:FixedGainAgent", "strong.yaml", "free_energy"]
    scorecard = score(agents, findings="pull.yaml")
    table = scorecard.table.set_index("agent")
    assert table["outcome"].tolist() == ["pass", "fail", "cannot sit"]
    assert table["value"].tolist()[:2] == pytest.approx([1.5, 3.0])  # gain × 15 cm, sign-aligned to the left
    assert table["calibrated"].tolist() == [True, True, False]
    page = scorecard.page.read_text()
    assert "Simulated data" in page and "A survey†" in page and "data:image/svg+xml" in page
    assert "<script" not in page and "http" not in page
    assert "<script" not in scorecard._repr_html_() and "data:image/svg+xml" in scorecard._repr_html_()
    assert (
        r"| A \<script> pull \| $x$ | **pass** (C) | fail (C). Drift: 3.00, but must be 1 to 2 | cannot sit |"
        in (scorecard.page.with_suffix(".md").read_text())
    )
    assert json.loads(scorecard.page.with_suffix(".json").read_bytes())["simulated"] is True

    before = directory_reader(user_directory / "results")
    assert score(agents, findings="pull.yaml") == scorecard
    with pytest.raises(InputError, match="never replaced"):
        score(agents, scorecard.page.parent, findings="pull.yaml", seed=5)
    assert directory_reader(user_directory / "results") == before


def test_score_selects_task_of_battery_and_compares_cells(user_directory, mock_plots):
    tasks = [
        {"name": name, "paradigm": "rhi", "rhi": {"duration_s": 2, "probes": 1, "offset_cm": offset_cm}}
        for name, offset_cm in (("near", 10), ("far", 20))
    ]
    Path("short.yaml").write_text(json.dumps({"version": 1, "tasks": tasks, "simulation": {"subjects": 5}}))
    cells = {
        task: {"task": task, "measure": "drift_cm", "mean": mean, "sd": 2, "subjects": 16}
        for task, mean in (("near", 1), ("far", 5))
    }
    finding = FINDING_METADATA | {"protocol": "short.yaml", "observed": {"label": "", "cells": cells}}
    quantities = {"rmse": {"label": "", "error": "means", "at_most": 2}}
    Path("pull.yaml").write_text(json.dumps(finding | {"quantities": quantities}))
    scorecard = score("mine.py:FixedGainAgent", findings="pull.yaml")
    table = scorecard.table.set_index("quantity")
    assert table["value"].to_dict() == pytest.approx(
        {"rmse": 4.5**0.5, "mean_error": 4.5**0.5, "sd_error": 2}
    )
    assert table.loc["mean_error", ["outcome", "grand_mean", "sampling_noise"]].tolist() == ["fail", 2, 0.5]
    assert "| Error in means | 2.12 | 2.00 | 0.50 |" in scorecard.page.with_suffix(".md").read_text()


def test_score_separates_categories_and_keeps_first_outcome(user_directory, mock_plots):
    names = ["pull.yaml", "design.yaml", "guess.yaml"]
    for name in names[1:]:
        Path(name).write_text(FINDING)
    Path("first.py").write_text(AGENT.replace("calibrated_on =", 'built_in = ("design",); calibrated_on ='))
    first = score("first.py:FixedGainAgent", findings=names, seed=3)
    assert first.table["category"].tolist() == ["calibrated", "built in", "predicted"]
    first.write_first_outcomes("first.json", "abc123")

    Path("guess.yaml").write_text(FINDING.replace("at_least: 1", "at_least: 1.9"))
    Path("later.py").write_text(
        AGENT.replace("calibrated_on =", 'first_outcomes = "first.json"; calibrated_on =')
    )
    later = score("later.py:FixedGainAgent", findings=names[::2])
    assert later.table[["outcome", "first_outcome"]].fillna("").to_numpy().tolist() == [
        ["pass", ""],
        ["fail", "pass"],
    ]
    assert "1 of 1 calibrated and 0 of 1 predicted. The first run of its predictions passed 1 of 1" in str(
        later
    )
    page = later.page.read_text()
    assert page.index('id="calibrated"') < page.index('id="predicted"') < page.index("first run:")
    assert "abc123" in page and "seed 3" in page and "left 1.50 [1.50, 1.50] (1 to 2)" in page

    stored = Path("first.json").read_bytes()
    later.write_first_outcomes("first.json", "def456")
    assert Path("first.json").read_bytes() == stored
    with pytest.raises(InputError, match="no predicted finding pull"):
        later.write_first_outcomes("first.json", "def456", ["pull"])


def test_score_skips_finding_whose_measure_agent_lacks(user_directory):
    Path("pull.yaml").write_text(FINDING.replace("drift_cm", "attempted_acceleration"))
    verdict = score("mine.py:FixedGainAgent", findings="pull.yaml").findings[0].verdicts["FixedGainAgent"]
    assert verdict.outcome == "cannot sit" and "has no model of attempted_acceleration" in verdict.reason


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("at_least", "at_lest", "line 12.*Did you mean 'at_least'"),
        ("mean: {measure: drift_cm", "mean: {measure: drift", "no measure 'drift'"),
        ("position: left", "position: lft", "no level 'lft' of position"),
        ("position: left", "place: left", "no factor 'place'"),
        ("along: position", "along: place", "plot: .*no factor 'place'"),
        ("    at_least: 1\n    at_most: 2\n", "", "no agent could fail"),
        ("mean: {measure: drift_cm, where: {position: left}}", "ratio: ['exit()', 1]", "no quantity 'exit"),
        ("    at_least: 1\n", "    sd: {measure: drift_cm}\n", "exactly one of"),
        ("mean: {measure: drift_cm", "mean: {task: other, measure: drift_cm", "`task` must be a task of"),
        ("mean: {measure: drift_cm", "mean: {per_subject: slope, measure: drift_cm", "specify along"),
        ("mean: {measure: drift_cm, where: {position: left}}", "error: sds", "cell of observed with a sd"),
        ("short.yaml", "gone.yaml", "neither a file nor"),
    ],
)
def test_score_reports_file_and_cause_of_invalid_finding(user_directory, old, new, message):
    Path("pull.yaml").write_text(FINDING.replace(old, new))
    with pytest.raises(InputError, match=f"(?s)pull.yaml.*{message}"):
        score("mine.py:FixedGainAgent", findings="pull.yaml")


def test_score_rejects_invalid_options(user_directory):
    Path("other.yaml").write_text(FINDING.replace("short.yaml", "strong.yaml"))
    for options, message in [
        ({"findings": "synchrnoy"}, "Did you mean 'synchrony'"),
        ({"findings": 99}, "number or letter of a finding"),
        ({"agents": ["deep", "deep"]}, "Two agents"),
        (
            {"agents": None, "findings": [1, "other.yaml"], "overrides": {"agent.parameters.x": 1}},
            "Name the one",
        ),
        ({"subjects": 2}, "at least 5"),
        ({"overrides": {"agent.parameters.gian": 1}}, "Did you mean 'gain'"),
    ]:
        with pytest.raises(InputError, match=message):
            score(**{"agents": "mine.py:FixedGainAgent", "findings": "pull.yaml", **options})
    assert not Path("results").exists()


@pytest.mark.integration
def test_score_evaluates_every_builtin_finding(user_directory, mock_plots, monkeypatch):
    monkeypatch.setattr("yokelab.evaluation.scorecard.runs.find_unmodeled_measures", lambda protocol: {})
    scorecard = score(["mine.py:FixedGainAgent", "free_energy"], subjects=5, jobs=1)
    outcomes = {
        agent: {scored.number: scored.verdicts[agent].outcome for scored in scorecard.findings}
        for agent in scorecard.agents
    }
    assert set(outcomes["free_energy"]) >= {*range(1, 18), *"ABCDEFGHI"}
    completed = [number for number, outcome in outcomes["free_energy"].items() if outcome != "cannot sit"]
    assert completed == [16, 17]
    passed = [number for number in range(1, 18) if outcomes["FixedGainAgent"][number] == "pass"]
    assert passed == [8, 12, 13]  # its drift grows with distance, and its ownership is constant
    assert {outcomes["FixedGainAgent"][number] for number in (14, 15, 16, 17, "B", "H")} == {"cannot sit"}
    for agent in AGENTS.values():
        declared = {*agent.calibrated_on, *agent.built_in, *read_first_outcomes(agent)}
        assert declared <= {scored.name for scored in scorecard.findings}
