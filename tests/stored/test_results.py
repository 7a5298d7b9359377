"""Tests of fits and a scorecard that earlier versions stored.

All fixture data are simulated. Never regenerate these files.
"""

import shutil
from pathlib import Path

import pytest

from yokelab.analysis.reporting.content import Figure, Omission
from yokelab.analysis.reporting.drawing import encode_figure
from yokelab.analysis.reporting.group_building import build_groups
from yokelab.analysis.reporting.sections import fits
from yokelab.dataset import load
from yokelab.evaluation.scorecard.scoring import read_scorecard
from yokelab.fitting.result import read_fit
from yokelab.runner import compare, load_protocol

FIXTURE_DIRECTORY = Path(__file__).parent


@pytest.fixture
def version_2_dataset(tmp_path):
    return load(shutil.copytree(FIXTURE_DIRECTORY / "fit-2", tmp_path / "copy"))


def test_read_fit_opens_version_2_fits_for_comparison(version_2_dataset):
    true_fit, competing_fit = (
        read_fit(version_2_dataset.path / f"derivatives/fit-{name}")
        for name in ("bayesian_observer", "fixed_criterion")
    )
    assert true_fit.parameters["estimate"].tolist() == pytest.approx([0.11665, 0.77744, 0.059179], abs=1e-5)
    assert len(true_fit.tables["subjects"]) == len(load_protocol(true_fit.protocol).sections.agent.twins) == 3
    assert compare(version_2_dataset, [competing_fit, true_fit]).table["held_out"].tolist() == pytest.approx(
        [-27.02, -27.228], abs=1e-3
    )
    ranking = compare(version_2_dataset)
    assert ranking.table["held_out"].tolist() == pytest.approx([-27.02, -27.228], abs=1e-3)
    assert "without baselines" in ranking.flags[-2] and "is left out" in ranking.flags[-1]


def test_report_includes_version_2_fits(version_2_dataset):
    items = list(fits.describe_group(build_groups([version_2_dataset], {})[0]))
    assert not any(isinstance(item, Omission) for item in items)
    items_by_name = {item.name: item for item in items if hasattr(item, "name")}
    assert items_by_name["fit1-parameters"].rows["estimate"][0] == pytest.approx(0.11665, abs=1e-5)
    figures = [item for item in items if isinstance(item, Figure)]
    assert len(figures) == 3 and b"<svg" in encode_figure(figures[-1], "")


def test_fit_repr_html_includes_figures_and_directory(version_2_dataset):
    result = read_fit(version_2_dataset.path / "derivatives/fit-bayesian_observer")
    (result.folder / "predictions.svg").write_text("<svg/>")
    assert "base64,PHN2Zy8+" in result._repr_html_() and "fit-bayesian_observer" in result._repr_html_()
    assert "timing_sd_s" in type(result).from_json(result.to_json())._repr_html_()


def test_read_scorecard_opens_version_1():
    scorecard = read_scorecard(FIXTURE_DIRECTORY / "scorecard-1")
    assert scorecard.table["outcome"].tolist() == ["fail", "fail", "cannot sit"]
    for rendered in (str(scorecard), scorecard._repr_html_()):
        assert "Ownership in sync: 2.20, but must be 0.5 to 2" in rendered
