"""The report's boundaries and correlations, on simulated and on outside data."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import special

from yokelab import report
from yokelab.analysis.reporting.apa_format import strip_markup
from yokelab.analysis.reporting.content import Finding
from yokelab.analysis.reporting.group_building import build_groups
from yokelab.analysis.reporting.sections import boundaries, correlations, psychometric
from yokelab.dataset import import_tables


def list_findings(items):
    return [item for item in items if isinstance(item, Finding)]


def test_relate_tasks_corrects_confirmatory_correlation_with_other_hypotheses(tmp_path):
    counts = np.array([[2, 3, 5, 6, 8, 9], [1, 4, 4, 7, 9, 8]])
    table = pd.DataFrame(
        {"task": np.repeat(["a", "b"], 6), "subject": [*range(6)] * 2, "yes": counts.ravel()}
    )
    data = import_tables(table, "yesno", tmp_path / "data", task_column="task", out_of=10)
    analysis = {
        "hypotheses": [{"task": "a", "measure": "yes"}],
        "correlations": [{"scores": ["a.yes", "b.yes"], "confirmatory": True, "expect": "negative"}],
    }
    groups = build_groups([data], analysis)
    (finding,) = list_findings(correlations.relate_tasks(groups))
    (hypothesis,), (correlation,) = (
        groups[0].hypothesis_results[0],
        groups[0].sample.confirmatory_correlations.values(),
    )
    assert correlation.row["r"] == pytest.approx(np.corrcoef(counts)[0, 1])
    assert hypothesis.row["p_adjusted"] == pytest.approx(2 * hypothesis.row["p"])
    assert finding.is_confirmatory and finding.text.startswith("H2: ") and "opposite to the" in finding.text
    table = groups[0].sample.hypothesis_table
    assert table in finding.sources and table.rows["hypothesis"].tolist() == ["H1", "H2"]
    assert table.rows["p_adjusted"][1] == pytest.approx(max(correlation.row["p"], 2 * hypothesis.row["p"]))
    assert strip_markup(table.texts["Statistic"][1]) == "r(4) = .93"
    (group, _) = build_groups([data], analysis | {"hypotheses": []})
    assert group.sample.hypothesis_table.rows["hypothesis"].tolist() == ["H1"]


def test_psychometric_finding_marks_corrected_p_values(tmp_path):
    table = pd.DataFrame(itertools.product(range(3), range(-3, 4)), columns=["shift", "level"])
    table["yes"] = (60 * special.expit(2 * (table["level"] - table["shift"] + 1))).round()
    table = table.assign(subject=1, shift=table["shift"].map("abc".__getitem__))
    data = import_tables(table, "yesno", tmp_path / "data", factors=["shift", "level"], out_of=60)
    (finding,) = list_findings(psychometric.describe_group(*build_groups([data], {})))
    assert "between c and a (p_Holm < .001)" in strip_markup(finding.text)


@pytest.mark.report_sections("measures", "psychometric")
def test_report_shows_pooled_curve_in_place_of_means_without_scores(tmp_path, mock_figure_rendering):
    table = pd.DataFrame(itertools.product(range(6), range(-2, 3)), columns=["subject", "level"])
    table["yes"] = 2 - table["level"].abs()
    written = report(import_tables(table, "yesno", tmp_path / "data", factors=["level"], out_of=2))
    page = written.path.read_text()
    assert "Figure 1</b>\n<i>The curve" in page and "Figure 2</b>" not in page
    assert "yes" in written.results["figures"]


def test_scores_of_dangelo_counts_agree_with_paper(reference_directory, tmp_path):
    options = {"task_column": "task", "out_of": "n_trials", "factors": ["asynchrony_ms"]}
    data = import_tables(reference_directory / "human/dangelo2026.csv", "yesno", tmp_path / "data", **options)
    ((_, result),) = build_groups([data], {})[0].sample.correlations
    sds_ms = [scores.overall["value"].mean() / 2.355 for scores in result.scores]
    assert result.tasks == ("ownership", "simultaneity") and sds_ms == pytest.approx([156, 132], rel=0.05)
    assert (result.row["n"], result.row["r"]) == (46, pytest.approx(0.56, abs=0.07))


@pytest.mark.parametrize(
    ("planted_ms", "expected"), [(0, "no evidence of an overall"), (150, "a boundary at distance 4")]
)
def test_describe_group_finds_only_planted_boundary_in_fejer(
    reference_directory, tmp_path, planted_ms, expected
):
    table = pd.read_csv(
        reference_directory / "human/fejer2026.csv", usecols=["subject", "distance_cm", "rt_ms"]
    )
    table["rt_ms"] += planted_ms * special.expit((table["distance_cm"] - 45) / 5)
    (group,) = build_groups([import_tables(table, "rt", tmp_path / "data", factors=["distance_cm"])], {})
    assert expected in list_findings(boundaries.describe_group(group))[0].text
    values = group.scores["boundary"].overall["value"]
    # One subject's estimate is drawn towards the middle of the gap between 27 and 50 cm.
    assert values.count() >= 12 and 38.5 < values.median() < 48 if planted_ms else values.count() <= 1
