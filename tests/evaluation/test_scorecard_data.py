"""Tests of the errors in means and SDs, for the built-in findings and for users' data sets."""

from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from yokelab.dataset import import_tables
from yokelab.evaluation.scorecard.agent_data import estimate_slope, estimate_width
from yokelab.evaluation.scorecard.comparison import CellSummary, compare_cells
from yokelab.evaluation.scorecard.dataset_scoring import DatasetJob
from yokelab.evaluation.scorecard.scored_agent import resolve_scored_agent
from yokelab.paradigms import InputError
from yokelab.protocols.finding import read_findings
from yokelab.runner import score

from .fixed_gain_agent import FixedGainAgent

SHORT_TRIALS = {"rhi.duration_s": 2, "rhi.probes": 1, "rhi.baseline_s": 0}


class DriftAgent(FixedGainAgent):
    """An agent whose gain varies between subjects, and which models no rating."""

    default_spread: ClassVar = {"gain": 0.03}

    @classmethod
    def models_construct(cls, parameters, situation, about):
        return about not in ("ownership", "control")


@settings(max_examples=15)
@given(st.floats(0.3, 1), st.floats(-0.08, 0.08), st.floats(0.08, 0.4))
def test_estimate_width_recovers_gaussian_sd(height, center, sd):
    levels = np.linspace(-0.4, 0.4, 9)
    means = height * np.exp(-(((levels - center) / sd) ** 2) / 2)
    assert estimate_width(levels, means) == pytest.approx(sd, rel=1e-3)
    assert np.isnan(estimate_width(levels, 0 * means))


def test_compare_cells_sampling_noise_matches_error_of_true_model():
    means, sds = np.array([0.0, 3, 6]), np.array([1.0, 2, 3])
    truth = [CellSummary(mean=mean, sd=sd, subjects=20) for mean, sd in zip(means, sds, strict=True)]
    squares = []
    for sample in np.random.default_rng(4).normal(means, sds, (500, 20, 3)):
        cells = zip("abc", sample.mean(axis=0), sample.std(axis=0, ddof=1), strict=True)
        observed = {label: CellSummary(mean=mean, sd=sd, subjects=20) for label, mean, sd in cells}
        errors = compare_cells("", "", observed, {"truth": truth}).errors
        squares.append([[error.agents["truth"] ** 2, error.sampling_noise**2] for error in errors])
    actual, expected = np.sqrt(np.mean(squares, axis=0)).T
    assert actual == pytest.approx(expected, rel=0.06)


def test_builtin_findings_match_reference_data(reference_directory):
    def read_table(name):
        return pd.read_csv(reference_directory / "human" / f"{name}.csv")

    def assert_cells_match(letter, table, tolerance):
        cells = [[cell.mean, cell.sd, cell.subjects] for cell in findings[letter].cells.values()]
        assert np.array(cells) == pytest.approx(
            table.agg(["mean", "std", "count"]).T.to_numpy(), abs=tolerance
        )

    def assert_people_match(letter, tolerance, **values):
        stated = {name: float(findings[letter].quantities[name].people) for name in values}
        assert stated == pytest.approx(values, abs=tolerance)

    def estimate_by_subject(estimate, table):
        return table.apply(lambda row: estimate(table.columns.to_numpy(float), row.to_numpy(float)), axis=1)

    findings = {file.number: file.content for file in read_findings(list("ABCEHI"))}
    answers, widths = read_table("dangelo2026").eval("delay_ms = -asynchrony_ms"), pd.DataFrame()
    for letter, task in (("A", "ownership"), ("B", "simultaneity")):
        table = answers[answers["task"] == task].pivot(index="subject", columns="delay_ms", values="p_yes")
        assert_cells_match(letter, table, 6e-4)
        assert [1000 * cell.where["delay_s"] for cell in findings[letter].cells.values()] == list(table)
        widths[task] = estimate_by_subject(estimate_width, table)
    assert_cells_match("C", widths, 0.06)
    assert_people_match("C", 0.5, **widths.median())
    assert_people_match("C", 0.005, r=widths.corr().iloc[0, 1])

    reports = read_table("rana2020").query("task != 'spacing'")
    sds = reports.groupby(["subject", "task", "delay_s", "time"])[["value"]].std()
    assert_cells_match("E", sds.groupby("subject").mean(), 0.005)

    for letter, name, measure in (
        ("H", "debats2023", "integration"),
        ("I", "ruttle_rotation", "localization"),
    ):
        rows = read_table(name)
        table = rows[rows["measure"] == measure].pivot_table("value", "subject", "rotation_deg")
        assert_cells_match(letter, table.sub(table.mean(axis=1), axis=0), 0.006)
        slopes = estimate_by_subject(estimate_slope, table)
        assert_people_match(letter, 0.005, slope=slopes.mean(), sd=slopes.std())


@pytest.fixture(scope="module")
def drift_table():
    """Six people, whose mean drifts are 2 and 3 cm at distances of 10 and 20 cm."""
    deviations = np.array([-0.5, -0.3, -0.1, 0.1, 0.3, 0.5])
    return pd.DataFrame(
        {
            "subject": np.tile(np.arange(1, 7), 2),
            "offset_cm": np.repeat([10, 20], 6),
            "drift": [*(2 + deviations), *(3 + 2 * deviations)],
            "ownership": [3, 2, 1, 1, 2, -3] * 2,
        }
    )


@pytest.fixture(scope="module")
def drift_dataset(drift_table, tmp_path_factory):
    return import_tables(drift_table, "rhi", tmp_path_factory.mktemp("data") / "study", factors=["offset_cm"])


def test_score_compares_unfitted_agent_with_dataset(drift_dataset, tmp_path):
    card = score(DriftAgent, tmp_path / "card", data=drift_dataset.path, overrides=SHORT_TRIALS, subjects=66)
    (measure,) = card.dataset.measures
    near, far = measure.comparison.simulated["DriftAgent"]
    assert (measure.name, card.dataset.copies, near.subjects) == ("drift_cm", 11, 66)
    assert [near.mean, near.sd, far.mean] == pytest.approx([1, 0.3, 2], rel=0.2)
    sd = 0.14**0.5
    expected = [
        [np.hypot(near.mean - 2, far.mean - 3) / 2**0.5, 0.5, sd * (2.5 / 6) ** 0.5],
        [np.hypot(near.sd - sd, far.sd - 2 * sd) / 2**0.5, sd / 2, sd * (2.5 / 10) ** 0.5],
    ]
    assert card.table["quantity"].tolist() == ["mean_error", "sd_error"]
    assert card.table[["value", "grand_mean", "sampling_noise"]].to_numpy() == pytest.approx(
        np.array(expected)
    )
    outputs = [card.page.read_text(), card.page.with_suffix(".md").read_text(), card._repr_html_(), str(card)]
    assert all("ownership is left out" in text and "0.24" in text for text in outputs)
    assert "data:image/svg+xml" in outputs[0] and str(drift_dataset.path) not in outputs[0]


def test_dataset_job_selects_protocol_that_records_renamed_measure(tmp_path):
    rows = [(subject, delay, delay == 0) for subject in range(1, 6) for delay in (0, 0.4)]
    table = pd.DataFrame(rows, columns=["subject", "delay_s", "yes"])
    dataset = import_tables(table, "yesno", tmp_path / "data", factors=["delay_s"])
    agent = resolve_scored_agent("fixed_criterion", {})
    job = DatasetJob.prepare([agent], dataset, None, {"yes": "owned"}, (), None, None)
    assert job.runs["fixed_criterion"].protocol.name == "rhi-window"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"agents": None}, "needs the agent"),
        ({"agents": "free_energy"}, "does not support"),
        ({"findings": "A"}, "not both"),
        ({"data": None, "pool": "offset_cm"}, "need --data"),
        ({"rename": {"drift_cm": "shift"}}, "No measure.*does not record it.*no model of ownership"),
        ({"overrides": {"analysis.exclusions.subjects": {"1": "ill", "2": "ill"}}}, "has 4 subjects"),
    ],
)
def test_score_rejects_unscorable_dataset_before_writing(drift_dataset, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        score(**{"agents": DriftAgent, "out": tmp_path / "card", "data": drift_dataset.path, **options})
    assert not (tmp_path / "card").exists()
