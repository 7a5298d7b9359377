"""Tests of the findings, the hypotheses, and the division into a paper and a supplement."""

import copy
import itertools
import re
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import stats
from statsmodels.stats.weightstats import ttost_paired

from yokelab.analysis import measure_effects, report
from yokelab.analysis.effects.confirmatory import evaluate_task_hypotheses
from yokelab.analysis.effects.table_of_tests import run_test
from yokelab.analysis.reporting.apa_format import format_number
from yokelab.analysis.reporting.effect_figure import build_effect_figure
from yokelab.analysis.reporting.findings import iter_hypothesis_sentences
from yokelab.analysis.reporting.group_building import build_groups
from yokelab.analysis.reporting.models import select_trial_model
from yokelab.analysis.reporting.sections import measures
from yokelab.analysis.settings import AnalysisSettings
from yokelab.benchmarks.accuracy.report_cases.designs import generate_case
from yokelab.benchmarks.accuracy.report_cases.oracle import is_planted_effect_significant, iter_faults
from yokelab.dataset import import_tables
from yokelab.paradigms.conventions import select_control_ratings
from yokelab.paradigms.tasks.rhi import RubberHand
from yokelab.runner import run
from yokelab.support.errors import InputError, ProtocolWarning

FAULTS_DIRECTORY = Path(__file__).parent / "faults"


@pytest.fixture
def findings_only(monkeypatch, mock_figure_rendering):
    """Omit the other sections, and the trial-level models, on which no finding depends."""
    monkeypatch.setattr("yokelab.analysis.reporting.builder.load_sections", lambda: [measures])
    monkeypatch.setattr("yokelab.analysis.reporting.models.select_trial_model", lambda outcome: None)


@pytest.fixture(scope="module")
def classic_dataset(tmp_path_factory):
    return run(
        "rhi-classic",
        tmp_path_factory.mktemp("classic"),
        overrides={"rhi.duration_s": 8, "simulation.trace_hz": 0},
    )


def join_texts(results, key="findings"):
    return " ".join(entry["text"] for entry in results[key])


def report_case(seed, directory):
    case = generate_case(seed, max_subjects=12)
    return case, report(case.store(directory), analysis={"covariates": case.covariates}).results


def make_trials(subject_count=12, seed=0):
    """Simulate a drift that is 1 cm larger in sync, and ownership ratings with no effect."""
    rng = np.random.default_rng(seed)
    subjects = [f"{index:02}" for index in range(subject_count)]
    table = pd.DataFrame(itertools.product(subjects, ["sync", "async"]), columns=["subject", "stimulation"])
    noise = rng.normal(0, 0.7, (2, len(table)))
    return table.assign(drift_cm=noise[0] + (table["stimulation"] == "sync"), ownership=noise[1] / 3)


@pytest.mark.integration
def test_report_states_planted_effects_and_never_contradicts_its_tables(tmp_path, findings_only):
    detected_count = 0
    for seed in (*range(1000, 1012), 50_282):
        case, results = report_case(seed, tmp_path / str(seed))
        assert not list(iter_faults(case, results)), seed
        detected_count += is_planted_effect_significant(case, results)
    assert detected_count >= 7


@pytest.mark.parametrize(
    ("key", "pattern", "replacement"),
    [
        ("summary", r"(high|low)(e[rs])", lambda match: {"high": "low", "low": "high"}[match[1]] + match[2]),
        ("summary", r".+", ""),
        ("findings", r"p < \.001", "p = .512"),
        ("findings", r"M = ", "M = 77"),
    ],
)
def test_iter_faults_detects_altered_sentences(key, pattern, replacement, tmp_path, findings_only):
    case, results = report_case(1097, tmp_path)  # one factor with two levels
    altered = copy.deepcopy(results)
    for entry in altered[key]:
        entry["text"] = re.sub(pattern, replacement, entry["text"])
    assert list(iter_faults(case, altered)) and not list(iter_faults(case, results))


def test_report_leads_with_interaction_and_its_simple_effects(tmp_path, findings_only):
    files = [FAULTS_DIRECTORY / "crossover.csv"]
    results = report(import_tables(files, "rt", tmp_path, factors=["sound", "distance_cm"])).results
    assert join_texts(results).startswith(
        "The effect of sound on response time depended on distance, F(2.9, 56) = 110.69, p < .001"
    )
    assert join_texts(results).index("−56.3 ms at") < join_texts(results).index("did not differ")
    assert "ranged from −56.3 ms" in join_texts(results, "summary")
    assert "did not" not in join_texts(results, "summary")


def test_report_states_interaction_with_covariate(tmp_path, findings_only):
    data = import_tables([FAULTS_DIRECTORY / "moderator.csv"], "rhi", tmp_path, keep=["window_ms"])
    results = report(data, analysis={"covariates": ["window_ms"]}).results
    assert "depended on stimulation, F(1, 22) = 183.49" in join_texts(results)
    assert "An interaction with window qualified this result" in results["summary"][0]["text"]


@pytest.mark.parametrize(("name", "verdict"), [("above", "did not differ"), ("below", "was higher")])
def test_report_prints_p_values_near_alpha_with_enough_digits(name, verdict, tmp_path, findings_only):
    results = report(import_tables([FAULTS_DIRECTORY / f"p-edge-{name}.csv"], "rhi", tmp_path)).results
    text = results["findings"][0]["text"]
    assert verdict in text
    printed = float(re.search(r"p = (\.\d+)", text)[1])
    assert printed > 0.05 if name == "above" else printed < 0.05


def test_difference_has_one_test_in_unbalanced_groups_with_missing_sessions():
    rng = np.random.default_rng(3)
    trials = make_trials(22).query("not (subject < '05' and stimulation == 'async')")
    trials["group"] = np.where(trials["subject"] < "07", "patient", "control")
    trials["drift_cm"] += rng.normal(0, 1, 22)[trials["subject"].astype(int)]
    settings = AnalysisSettings(factors=["group"])
    effects = measure_effects(trials, "drift_cm", declaration=RubberHand.declaration, settings=settings)
    for difference in effects.contrasts:
        row = difference.overall
        assert row["p"] == pytest.approx(effects.terms.loc[difference.contrast.factor, "p"])
        assert row["mean"] == pytest.approx(row["first"] - row["second"])
        assert (
            (row["low"] * row["high"] > 0)
            == (row["effect_low"] * row["effect_high"] > 0)
            == (row["p"] < 0.05)
        )


def test_run_test_adjusts_simple_effects_for_other_groups():
    """Site raises the drift by 5 cm and is confounded with group, which has no effect."""
    trials = make_trials(40)
    index = trials["subject"].astype(int)
    trials = trials.assign(
        group=np.where(index < 20, "a", "b"),
        site=np.where(index.isin([*range(16), *range(20, 24)]), "x", "y"),
    )
    trials["drift_cm"] += 5 * (trials["site"] == "x")
    settings = AnalysisSettings(factors=["group", "site"])
    effects = measure_effects(trials, "drift_cm", declaration=RubberHand.declaration, settings=settings)
    assert abs(run_test(effects, ["group"], {"stimulation": "sync"}).row["mean"]) < 0.6


def test_cell_mean_has_the_interval_of_its_test_against_zero():
    effects = measure_effects(make_trials(), "drift_cm", declaration=RubberHand.declaration)
    columns = ["mean", "low", "high"]
    np.testing.assert_allclose(effects.cells.table[columns], effects.against_zero[columns])


def test_evaluate_task_hypotheses_matches_scipy_and_statsmodels():
    trials = make_trials()
    wide = trials.pivot(index="subject", columns="stimulation")
    settings = AnalysisSettings.model_validate(
        {
            "hypotheses": [
                {
                    "measure": "drift_cm",
                    "term": "stimulation",
                    "levels": ["async", "sync"],
                    "expect": "higher",
                },
                {"measure": "ownership", "term": "stimulation", "equivalence": 0.4},
                {"measure": "drift_cm", "where": {"stimulation": "async"}},
                {"measure": "drift_cm", "term": "stimulation:group"},
            ]
        }
    )
    effects = {
        name: measure_effects(trials, name, declaration=RubberHand.declaration)
        for name in ("drift_cm", "ownership")
    }
    results, failures = evaluate_task_hypotheses(settings.hypotheses, {"rhi": effects}, settings)
    expected = [
        stats.ttest_rel(wide["drift_cm", "async"], wide["drift_cm", "sync"]).pvalue,
        ttost_paired(wide["ownership", "sync"], wide["ownership", "async"], -0.4, 0.4)[0],
        stats.ttest_1samp(wide["drift_cm", "async"], 0).pvalue,
    ]
    assert [result.row["p"] for result in results] == pytest.approx(expected)
    assert min(result.row["p_adjusted"] for result in results) == pytest.approx(3 * min(expected))
    assert results[0].is_significant and not results[0].is_as_expected
    assert "'group' did not vary" in failures[4]


def test_report_puts_hypotheses_first_and_marks_the_rest(tmp_path, findings_only):
    make_trials().rename(columns={"drift_cm": "drift"}).drop(columns="ownership").to_csv(
        tmp_path / "t.csv", index=False
    )
    data = import_tables([tmp_path / "t.csv"], "rhi", tmp_path / "data")
    hypothesis = {
        "measure": "drift_cm",
        "term": "stimulation",
        "levels": ["async", "sync"],
        "expect": "higher",
    }
    equivalence = {"measure": "drift_cm", "where": {"stimulation": "async"}, "equivalence": 1}
    results = report(data, analysis={"hypotheses": [hypothesis, equivalence]}).results
    first, second, *others = results["findings"]
    assert re.match(r"H1: .* was lower with async.*opposite to the prediction", first["text"])
    assert re.match(r"H2: .*was equivalent to zero, within ±1.00 cm, 90% CI", second["text"])
    assert first["confirmatory"] and others and not any(entry["confirmatory"] for entry in others)
    assert "than" not in join_texts({"findings": others}), "a hypothesis must not be tested again"
    assert "Holm" in join_texts(results, "methods")
    with pytest.raises(InputError, match=r"analysis\.hypotheses, entry 1: .*Did you mean 'sync'"):
        report(data, analysis={"hypotheses": [hypothesis | {"levels": ["synk", "async"]}]})


def test_iter_hypothesis_sentences_says_when_correction_changes_the_verdict(tmp_path):
    data = import_tables([FAULTS_DIRECTORY / "p-edge-below.csv"], "rhi", tmp_path)
    hypotheses = [{"measure": "drift_cm", "term": "stimulation"}] * 2
    for correction, is_significant in (("holm", False), ("none", True)):
        (group,) = build_groups([data], {"hypotheses": hypotheses, "correction": correction})
        result = group.hypothesis_results[0][0]
        assert result.is_significant == is_significant
        assert (
            "not significant after" in " ".join(iter_hypothesis_sentences(result, False))
        ) != is_significant


@pytest.mark.integration
def test_report_word_file_of_classic_design_is_short(classic_dataset, tmp_path):
    result = report(classic_dataset, tmp_path)
    paper, supplement = (docx.Document(tmp_path / f"{name}.docx") for name in ("report", "supplement"))
    texts = [paragraph.text for paragraph in paper.paragraphs]
    cells = [cell.text for table in paper.tables for row in table.rows for cell in row.cells]
    assert len(paper.tables) <= 4 and len(paper.inline_shapes) <= 3
    assert len(" ".join([*texts, *cells]).split()) <= 1500
    assert [
        text for text in texts if text in ("Method", "Hypotheses", "Exploratory analyses", "References")
    ] == [*("Method", "Hypotheses", "Exploratory analyses", "References")]
    assert len(paper.inline_shapes) + len(supplement.inline_shapes) == len(result.results["figures"])
    captions = {paragraph.text for paragraph in supplement.paragraphs}
    assert all(
        f"Table {number}" in captions or f"Figure {number}" in captions
        for number in re.findall(r"\bS\d+\b", " ".join(texts))
    )


def test_rating_figure_spans_the_scale_and_subscale_has_no_ordinal_model(classic_dataset):
    (group,) = build_groups([classic_dataset], {})
    figure = Figure()
    build_effect_figure(group.outcomes["referral"]).draw(figure)
    assert figure.axes[0].get_ylim() == pytest.approx((-3.24, 3.24))
    assert select_trial_model(group.outcomes["referral"]) is None


@pytest.mark.parametrize(
    ("rating", "names", "expected"),
    [
        ("agency", ["ownership_control", "control_agency", "control"], ["control_agency"]),
        ("referral", ["ownership_control", "control_agency", "control"], ["control"]),
        ("referral", ["ownership_control", "control_agency"], []),
        ("ownership", ["control_1", "control_2"], ["control_1", "control_2"]),
        ("ownership_control", ["ownership_control", "control"], []),
    ],
)
def test_select_control_ratings_pairs_subscales_by_name(rating, names, expected):
    assert select_control_ratings(rating, ["ownership", "agency", "referral", *names]) == expected


def test_minus_control_uses_each_of_two_control_subscales(tmp_path):
    subscales = ["ownership", "referral", "ownership_control", "referral_control"]
    items = [
        {"name": f"q{index}", "about": about, "text": f"Item {index}."}
        for index, about in enumerate(subscales)
    ]
    data = run(
        "rhi-classic",
        tmp_path,
        subjects=4,
        overrides={"rhi.items": items, "rhi.duration_s": 4, "simulation.trace_hz": 0},
    )
    (group,) = build_groups([data], {})
    for name in subscales[:2]:
        index = group.outcomes[name].minus_control
        assert (
            index.rows[index.column].tolist() == (data.trials[name] - data.trials[f"{name}_control"]).tolist()
        )
    assert not any("control" in result.hypothesis.measure for result in group.hypothesis_results[0])


def test_report_states_misses_by_condition_and_rejects_margin_in_wrong_unit(tmp_path, mock_figure_rendering):
    trial = np.arange(120)
    is_miss = (trial % 2 == 0) & (trial % 5 == 0)
    times = np.where(is_miss, np.nan, np.random.default_rng(3).normal(500, 40, 120).round())
    table = pd.DataFrame({"subject": trial // 30, "congruent": trial % 2, "rt": times})
    data = import_tables(table.assign(sex="f", score=trial // 30), "rt", tmp_path, keep=["sex", "score"])
    written = report(data, analysis={"covariates": ["score"]})
    methods = " ".join(method["text"] for method in written.results["methods"])
    assert "20.0% on incongruent trials" in methods and "0.0% on congruent trials" in methods
    assert "Congruency (congruent or incongruent) varied within subjects" in methods
    assert {"sex", "score"} <= {*pd.read_csv(written.path.parent / "data/trials-wide.csv")}
    hypothesis = {"measure": "response_time", "term": "congruent", "equivalence": 20}
    with (
        pytest.warns(ProtocolWarning, match="rt_max_s"),
        pytest.raises(InputError, match="exceeds every value"),
    ):
        report(data, analysis={"hypotheses": [hypothesis], "exclusions": {"rt_max_s": 800}})


@given(st.permutations([-3, -2.7, -2.5, -2.3, -2.4, -1.9, -2.2, -2.4]))
def test_format_number_rounds_mean_independently_of_summation_order(values):
    assert (
        format_number(sum(values) / 8, 2) == format_number(sum(value / 8 for value in values), 2) == "−2.43"
    )
