"""Tests of reports for common laboratory designs, and of the exported files."""

import io
import itertools
import re
import zipfile
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats
from statsmodels.formula.api import ols

from yokelab.analysis import report
from yokelab.analysis.reporting.content import Figure, Method
from yokelab.analysis.reporting.group_building import build_groups
from yokelab.analysis.reporting.sections import measures
from yokelab.analysis.reporting.tables import FormattedColumn
from yokelab.analysis.reporting.word import compute_column_widths
from yokelab.analysis.settings import AnalysisSettings
from yokelab.dataset import import_tables
from yokelab.fitting.cells import FitData
from yokelab.paradigms import thresholds
from yokelab.runner import run
from yokelab.support.errors import InputError

pytestmark = pytest.mark.integration
STUDIES_DIRECTORY = Path(__file__).parents[3] / "examples/studies"
FAST_OVERRIDES = {"agent.model": "embodied", "rhi.duration_s": 4, "simulation.trace_hz": 0}


def get_table(result, name):
    return pd.DataFrame(result.results["tables"][name]["rows"])


def join_texts(result, key="findings"):
    return " ".join(
        entry.get("text") or f"{entry['what']}: {entry['reason']}" for entry in result.results[key]
    )


def assert_differences_equal_first_minus_second(result):
    tables = [get_table(result, table_name) for table_name in result.results["tables"]]
    differences = pd.concat(table for table in tables if {"first", "second", "mean"} <= {*table})
    differences = differences[differences["kind"].fillna("difference") == "difference"]
    assert len(differences) > 2
    differences = differences[["first", "second", "mean"]].astype(float)
    np.testing.assert_allclose(differences["mean"], differences["first"] - differences["second"], atol=1e-12)


def import_soa_dataset(directory, levels, subject_count=6, repetitions=3, **options):
    """Import response times that increase by 20 ms with each level of `soa`."""
    table = pd.DataFrame(
        itertools.product(range(subject_count), levels, range(repetitions)), columns=["subject", "soa", "i"]
    )
    noise = np.random.default_rng(0).integers(0, 60, len(table))
    table["rt"] = 400 + 20 * table["soa"].map(levels.index) + noise
    table.drop(columns="i").to_csv(directory / "table.csv", index=False)
    return import_tables(
        [directory / "table.csv"], "rt", directory / "data", rt_unit="ms", factors=["soa"], **options
    )


@pytest.fixture(scope="module")
def questionnaire_dataset(tmp_path_factory):
    return run(
        STUDIES_DIRECTORY / "questionnaire.yaml",
        tmp_path_factory.mktemp("data"),
        subjects=8,
        overrides=FAST_OVERRIDES,
    )


@pytest.mark.parametrize(("name", "subjects"), [("distances", 2), ("objects", 3), ("window", 3)])
@pytest.mark.report_sections("measures", "ratings")
def test_report_differences_equal_first_minus_second(name, subjects, tmp_path, mock_figure_rendering):
    overrides = FAST_OVERRIDES | {"design.repetitions": 1}
    result = report(run(STUDIES_DIRECTORY / f"{name}.yaml", tmp_path, subjects=subjects, overrides=overrides))
    assert_differences_equal_first_minus_second(result)
    assert not re.search(
        r"\bnan\b|\bNone\b", " ".join(join_texts(result, key) for key in ("summary", "findings"))
    )
    for name, table in result.results["tables"].items():
        if name.endswith("-cells"):
            assert (
                table["title"].split(" by ")[0].split(" (")[0].lower()
                in join_texts(result, "summary").lower()
            )


@pytest.mark.report_sections("design", "measures", "ratings", "trial_tables")
def test_report_pairs_sessions_but_not_groups(tmp_path, mock_figure_rendering):
    overrides = FAST_OVERRIDES | {"design.repetitions": 1, "agent.parameters.build_up_s": 0.1, "seed": 3}
    data = run(STUDIES_DIRECTORY / "patients.yaml", tmp_path, subjects=8, overrides=overrides)
    result = report(data)
    trials = data.trials
    aligned_drift = trials["drift_cm"] * trials["position"].map({"left": -1, "right": 1})
    sessions = aligned_drift.groupby([trials["subject"], trials["session"]]).mean().unstack()
    groups = aligned_drift.groupby([trials["group"], trials["subject"]]).mean()
    subjects = data.participants.set_index("subject").assign(
        change=sessions["pre"] - sessions["post"], drift=sessions.mean(axis=1)
    )
    for name, column, term in (
        ("session-pre-post", "change", "Intercept"),
        ("group-patient-control", "drift", "C(group, Sum)[S.control]"),
    ):
        expected = ols(f"{column} ~ C(group, Sum) * C(hand, Sum)", subjects).fit().pvalues[term]
        assert get_table(result, f"drift_cm-effect-{name}").loc[0, "p"] == pytest.approx(expected)
    assert_differences_equal_first_minus_second(result)
    patients = f"{groups['patient'].mean():.2f}".replace("-", "−")
    assert f"the “patient” group ({patients} cm)" in join_texts(result, "summary")
    assert "patient, n = 4; control, n = 4" in join_texts(result, "methods")
    assert re.search(r"\d of \d in the “patient” group and for the left hand", join_texts(result))
    wide = pd.read_csv(result.path.parent / "data/trials-wide.csv")
    assert len(wide) == 8
    assert {"group", "hand", "control_left_sync_pre"} <= {*wide}
    assert wide.filter(like="drift_cm_turned").mean(axis=1).tolist() == pytest.approx(sessions.mean(axis=1))


@pytest.mark.report_sections("staircases", "measures")
def test_report_shows_staircase_thresholds_and_tracks(tmp_path):
    overrides = FAST_OVERRIDES | {
        "agent.model": "bayesian_observer",
        "rhi.duration_s": 12,
        "design.repetitions": 25,
    }
    data = run(STUDIES_DIRECTORY / "staircase.yaml", tmp_path, subjects=3, overrides=overrides)
    result = report(data)
    tracks = thresholds(data.trials, data.study.protocol["design"])
    means = tracks.groupby("staircase")["threshold"].mean()[["touch_late", "touch_early"]]
    assert get_table(result, "delay_s_threshold-cells")["mean"].tolist() == pytest.approx(means.tolist())
    assert "Delay (s)" in (result.path.parent / "figures/staircases.svg").read_text("utf-8")


@pytest.mark.report_sections("ratings")
def test_report_rating_analyses_match_scipy(questionnaire_dataset, tmp_path, mock_figure_rendering):
    result = report(questionnaire_dataset, tmp_path)
    wide = questionnaire_dataset.trials.pivot(index="subject", columns="stimulation")
    items = get_table(result, "items").set_index("item")
    assert items.index.tolist() == [
        *("ownership", "q1", "q2", "q3", "q4", "referral", "q5", "q6", "q7", "control", "q8", "q9", "q10")
    ]
    assert items["first"].tolist() == pytest.approx([wide[name, "sync"].median() for name in items.index])
    differences = wide["ownership", "sync"] - wide["ownership", "async"]
    expected = stats.wilcoxon(differences, alternative="greater").statistic
    assert get_table(result, "ownership-ranks").loc[0, "statistic"] == expected
    index = wide["ownership"] - wide["control"]
    expected = stats.ttest_rel(index["sync"], index["async"]).statistic
    assert get_table(result, "ownership_minus_control-effect").loc[0, "t"] == pytest.approx(expected)
    assert get_table(result, "responders").loc[0, "responders"] == (wide["ownership", "sync"] >= 5).sum()
    expected = stats.spearmanr(wide["drift_cm", "sync"], wide["ownership", "sync"]).statistic
    assert get_table(result, "drift_cm-with-ownership").loc[0, "r"] == pytest.approx(expected)


@pytest.mark.report_sections("measures")
def test_report_r_script_reads_analyzed_rows(questionnaire_dataset, tmp_path, mock_figure_rendering):
    result = report(questionnaire_dataset, tmp_path)
    script = (tmp_path / "analysis.R").read_text("utf-8")
    names = re.findall(r'read.csv\("data/analysed-(\w+).csv"', script)
    assert {"drift_cm", "ownership", "referral"} <= {*names}
    for name in ("drift_cm", "ownership"):
        cells = pd.read_csv(tmp_path / f"data/analysed-{name}.csv").pivot(
            index="subject", columns="stimulation"
        )
        t = stats.ttest_rel(cells[name, "sync"], cells[name, "async"]).statistic
        assert get_table(result, f"{name}-model-tests").loc[0, "F"] == pytest.approx(t**2)


@pytest.mark.report_sections("exclusions", "measures", "ratings")
def test_report_excludes_and_counts_non_responders(questionnaire_dataset, tmp_path, mock_figure_rendering):
    sync = questionnaire_dataset.trials.query("stimulation == 'sync'")
    threshold = sync["ownership"].median()
    responder_trials = sync[sync["ownership"] >= threshold]
    analysis = {"exclusions": {"non_responders": True}, "responders": {"at_least": threshold}}
    result = report(questionnaire_dataset, tmp_path / "report", analysis=analysis)
    assert 1 < len(responder_trials) < 8
    assert get_table(result, "drift_cm-effect").loc[0, "first"] == pytest.approx(
        responder_trials["drift_cm"].mean()
    )
    counts = get_table(result, "exclusions").set_index("trials")["drift_cm"]
    assert counts["Subject is a non-responder"] == 2 * (8 - len(responder_trials))
    settings = AnalysisSettings.model_validate(analysis)
    fitted = FitData(questionnaire_dataset.trials, questionnaire_dataset.declaration, settings.exclusions)
    assert fitted.drop_excluded_subjects(settings).subjects == responder_trials["subject"].tolist()
    assert "inflates its own effects" in join_texts(result, "warnings")
    with pytest.raises(InputError, match=r"analysis\.responders: .*Did you mean 'sync'"):
        report(
            questionnaire_dataset,
            tmp_path / "other",
            analysis={"responders": {"where": {"stimulation": "synk"}}},
        )


@pytest.mark.report_sections("measures")
def test_report_computes_means_and_difference_from_same_cells(tmp_path, mock_figure_rendering):
    table = pd.DataFrame(
        itertools.product(range(1, 7), ["sync", "async"], ["near", "far"]),
        columns=["subject", "stimulation", "distance"],
    )
    table["drift"] = 1 + (table["stimulation"] == "sync") + 4 * (table["distance"] == "near")
    table["drift"] += table["subject"] / 10
    table.query("subject > 3 or stimulation != 'sync' or distance != 'near'").to_csv(
        tmp_path / "t.csv", index=False
    )
    result = report(import_tables([tmp_path / "t.csv"], "rhi", tmp_path / "data", factors=["distance"]))
    assert get_table(result, "drift_cm-pull")["mean"][:2].tolist() == pytest.approx([3.35, 2.35])
    assert get_table(result, "drift_cm-effect").loc[0, "mean"] == pytest.approx(1, abs=0.005)  # as printed
    assert re.search(r"is missing for subjects 0*1, 0*2, and 0*3", join_texts(result, "warnings"))


@pytest.mark.parametrize("is_complete", [True, False])
def test_measures_section_names_model_of_incomplete_pairs(is_complete, tmp_path):
    table = pd.DataFrame({"subject": [*"11223344"], "stimulation": ["async", "sync"] * 4})
    table = table.assign(drift=[0, 3, -1, 2, -2, 3, 1, 3]).head(8 if is_complete else 7)
    items = [*measures.describe_group(*build_groups([import_tables(table, "rhi", tmp_path / "data")], {}))]
    methods = " ".join(item.text for item in items if isinstance(item, Method) and item.topic == "analysis")
    (figure,) = (item for item in items if isinstance(item, Figure))
    assert (
        ("generalised least squares" in methods) == ("model’s estimate" in figure.note) == (not is_complete)
    )


@pytest.mark.report_sections("design", "measures", "ratings")
def test_report_of_numeric_factor_has_responders_and_no_repeated_summary(tmp_path, mock_figure_rendering):
    protocol = {"version": 1, "paradigm": "moving_hand", "moving_hand": {"probes": 0, "movements": 8}}
    protocol["design"] = {"factors": {"movement": ["active"], "delay_s": [0.5, 0, 0.2]}}
    protocol["analysis"] = {"hypotheses": [{"measure": "agency", "term": "delay_s", "levels": [0, 0.5]}]}
    dataset = run(protocol, tmp_path / "data", 12)
    result = report(dataset)
    expected = (dataset.trials.query("delay_s == 0")["ownership"] >= 1).sum()
    assert get_table(result, "responders").loc[0, ["delay_s", "responders"]].tolist() == [0, expected]
    assert "Agency varied" in join_texts(result, "findings")
    assert "H1: Agency was higher" in join_texts(result, "summary")
    assert "Agency varied" not in join_texts(result, "summary")


def test_compute_column_widths_wraps_text_before_numeric_columns():
    text, number = (
        FormattedColumn("Test", ["long text " * 6], False),
        FormattedColumn("Estimate", ["3"], True),
    )
    widths = compute_column_widths([text, *[number] * 6], 9000)
    assert sum(widths) <= 9000 and min(widths) >= 216 + 90 * len("Estimate")
    assert compute_column_widths([number], 9000) == [1120]


@pytest.mark.parametrize(
    ("levels", "columns", "summary_pattern"),
    [
        (["-100", "+100"], r"soa_minus100 response_time_soa_(plus)?100 response_time$", "at soa −?-?100"),
        ([1, 2], "response_time_soa_1 response_time_soa_2 response_time$", "at soa 1"),
    ],
)
@pytest.mark.report_sections("measures", "trial_tables")
def test_report_labels_numeric_levels_unambiguously(
    levels, columns, summary_pattern, tmp_path, mock_figure_rendering
):
    result = report(import_soa_dataset(tmp_path, levels))
    key = pd.read_csv(result.path.parent / "data/wide-columns.csv")
    assert re.search(columns, " ".join(key["column"]))
    assert re.search(summary_pattern, join_texts(result, "summary").replace("SOA", "soa"))


@pytest.mark.report_sections("measures")
def test_report_handles_fifty_levels_and_single_subject(tmp_path, mock_figure_rendering):
    result = report(import_soa_dataset(tmp_path, [f"level {number}" for number in range(50)], repetitions=2))
    assert get_table(result, "response_time-model-tests").loc[0, "p"] < 0.001
    (tmp_path / "one").mkdir()
    cells = get_table(
        report(import_soa_dataset(tmp_path / "one", ["a", "b"], subject_count=1, repetitions=20)),
        "response_time-cells",
    )
    assert cells["n_trials"].tolist() == [20, 20]
    assert "n_subjects" not in cells


@pytest.mark.report_sections("measures")
def test_report_uses_participant_column_as_covariate(tmp_path, mock_figure_rendering):
    data = import_soa_dataset(tmp_path, ["a", "b"], subject_count=8)
    participants = pd.read_csv(data.path / "participants.tsv", sep="\t", dtype=str, keep_default_na=False)
    ages = [21, 35, 28, 44, 19, 52, 30, 26]
    participants.assign(age=ages).to_csv(data.path / "participants.tsv", sep="\t", index=False)
    result = report(data.path, analysis={"covariates": ["age"]})
    expected = stats.linregress(ages, data.trials.groupby("subject")["response_time"].mean()).pvalue
    assert get_table(result, "response_time-model-tests").set_index("term").loc["age", "p"] == pytest.approx(
        expected
    )
    assert "the covariate age" in join_texts(result)


def test_report_word_file_contains_findings_tables_and_figures(tmp_path):
    data = import_soa_dataset(tmp_path, ["<w:b/> & a", "b"])
    result = report(data, figures=["pdf", "png"])
    directory = result.path.parent
    word = docx.Document(directory / "report.docx")
    text = "\n".join(paragraph.text for paragraph in word.paragraphs).replace("\u00a0", " ")
    assert result.results["findings"][0]["text"].replace("_", "").removesuffix(".") in text
    assert "<w:b/> & a" in text
    supplement = docx.Document(directory / "supplement.docx")
    assert len(word.inline_shapes) == 1
    assert len(supplement.inline_shapes) == len(result.results["figures"]) - 1
    cells = get_table(result, "response_time-cells")
    assert [row.cells[1].text for row in word.tables[0].rows[1:]] == [
        f"{mean:.1f} ({sd:.1f})" for mean, sd in zip(cells["mean"], cells["sd"], strict=True)
    ]
    assert {member.date_time[0] for member in zipfile.ZipFile(directory / "report.docx").infolist()} == {1980}
    png = Image.open(io.BytesIO((directory / "figures/response_time.png").read_bytes()))
    assert (png.width, round(png.info["dpi"][0])) == (2100, 300)
    assert (directory / "figures/response_time.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(InputError, match="Did you mean 'png'"):
        report(data, figures=["pngs"])


@pytest.mark.report_sections("exclusions", "measures")
def test_report_omits_human_only_columns_for_agents(tmp_path, mock_figure_rendering):
    overrides = FAST_OVERRIDES | {"analysis.covariates": ["age"], "analysis.measures.scr.units": "µS"}
    data = run(STUDIES_DIRECTORY / "objects.yaml", tmp_path, subjects=3, overrides=overrides)
    result = report(data)
    assert "no column 'age'" in join_texts(result, "left_out")
    assert "no column 'scr'" in join_texts(result, "left_out")
    assert get_table(result, "drift_cm-model-tests")["p"].notna().all()
    with pytest.raises(InputError, match=r"analysis\.factors: .*no column 'sex'"):
        report(data, analysis={"factors": ["sex"]})


@pytest.mark.report_sections("exclusions", "measures")
def test_report_joins_source_covariates_to_twins_without_storing(tmp_path, mock_figure_rendering):
    overrides = FAST_OVERRIDES | {"design.repetitions": 1}
    people = run("rhi-classic", tmp_path / "people", subjects=6, overrides=overrides)
    twins = run("rhi-classic", tmp_path / "twins", overrides=overrides, yoke=people)
    participants_path = people.path / "participants.tsv"
    ages = [23, 61, 35, 29, 48, 52]
    pd.read_csv(participants_path, sep="\t", dtype=str).assign(age=ages).to_csv(
        participants_path, sep="\t", index=False
    )
    result = report([people.path, twins], analysis={"covariates": ["age"]})
    assert "age" not in join_texts(result, "left_out").split("'")
    analysed = pd.read_csv(result.path.parent / "data/agents-twins-analysed-ownership.csv")
    assert analysed.groupby("subject")["age"].first().tolist() == ages
    assert "age" not in twins.participants


@pytest.mark.report_sections("plan_comparison")
def test_report_matches_twin_plans_by_session(tmp_path, mock_figure_rendering):
    first = run(STUDIES_DIRECTORY / "patients.yaml", tmp_path / "first", subjects=4, overrides=FAST_OVERRIDES)
    earliest = first.sittings.drop_duplicates("subject")
    assert first.participants["plan_hash"].tolist() == earliest["plan_hash"].tolist()
    twins = run(STUDIES_DIRECTORY / "patients.yaml", tmp_path / "twins", overrides=FAST_OVERRIDES, yoke=first)
    assert "the same for 4 of 4 pairs of twins" in join_texts(report([first, twins]))


@pytest.mark.report_sections("comparison", "plan_comparison")
def test_report_pairs_runs_with_same_seed(tmp_path, mock_figure_rendering):
    overrides = {"design.repetitions": 2, "design.blocks": 1, "design.practice.trials": 0}
    first, second, other = (
        run(
            "acce",
            tmp_path / str(index),
            3,
            seed,
            overrides=overrides | {"agent.parameters.integration": value},
        )
        for index, (seed, value) in enumerate([(1, 0.02), (1, 0.08), (2, 0.08)])
    )
    paired = report([first, second]).results
    assert "tests of agents by slot" in str(paired["tables"])
    assert "3 pairs of agents" in str(paired["methods"]) and "Welch" not in str(paired["methods"])
    assert "tests of agents by slot" not in str(report([first, other]).results["tables"])
