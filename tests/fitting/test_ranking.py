"""Tests of the ranking of fits with baselines, on known truths and on a stored fit."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from yokelab.analysis.ranking import rank_fits
from yokelab.analysis.reporting.content import Figure, Finding, Table
from yokelab.analysis.reporting.group_building import build_groups
from yokelab.analysis.reporting.sections import fits
from yokelab.dataset import load
from yokelab.dataset.fit_record import HeldOutScores
from yokelab.dataset.fits import read_fit_record
from yokelab.fitting.held_out import add_held_out_scores
from yokelab.fitting.job import Job
from yokelab.fitting.likelihood.estimates import fit_by_likelihood
from yokelab.runner import compare, export
from yokelab.support.errors import InputError

from .test_estimates import LEVEL, simulate_linear_study
from .test_likelihood_predictor import SampledLinearAgent

STORED_DIRECTORY = Path(__file__).parents[1] / "stored"
FIT_DIRECTORY = STORED_DIRECTORY / "fit-3/fit-bayesian_observer"


class NoSlopeAgent(SampledLinearAgent):
    class Likelihood(SampledLinearAgent.Likelihood):
        parameters = (LEVEL,)


@pytest.fixture(scope="module")
def records():
    """A true and a false model of the same data, in copies of a stored record."""
    records = {}
    for name, agent in {"true": SampledLinearAgent, "false": NoSlopeAgent}.items():
        data, protocol, *_ = simulate_linear_study(12, agent, seed=3)
        result = add_held_out_scores(fit_by_likelihood(data, protocol, Job()), data, protocol, Job())
        changes = {"model": name, "held_out": result.held_out}
        records[name] = read_fit_record(FIT_DIRECTORY).model_copy(update=changes)
    return records


def change_held_out(record, **changes):
    return record.model_copy(update={"held_out": record.held_out.model_copy(update=changes)})


def test_rank_fits_flags_winner_that_only_ties_cell_means(records):
    ranking = rank_fits(records)
    table = ranking.table.set_index("fit")
    assert table["held_out"]["true"] - table["held_out"]["false"] > 2 * table["se"]["false"]
    assert table["log_likelihood"]["true"] > table["log_likelihood"]["false"] + 41
    assert table["held_out"]["true (defaults)"] < table["held_out"]["grand_mean"] == 0
    (flag,) = (flag for flag in ranking.flags if flag.startswith("On held-out subjects"))
    assert "the best fit, true, does not beat every baseline: it only ties" in flag and "cell_means" in flag
    assert "grand_mean" not in flag


def test_rank_fits_separates_defaults_of_edited_model_and_pairs_fits(records):
    parts = tuple(
        part.model_copy(update={"values": tuple(2 * np.array(part.values))})
        if part.predictor == "defaults"
        else part
        for part in records["false"].held_out.scores
    )
    edited = change_held_out(records["false"], scores=parts).model_copy(update={"model": "true"})
    ranking = rank_fits({"old": records["true"], "copy": records["true"], "edited": edited})
    scores = ranking.table.set_index("fit")["held_out"]
    alone = rank_fits({"edited": edited}).table.set_index("fit")["held_out"]
    assert (
        scores["true (defaults of edited)"]
        == alone["true (defaults)"]
        != scores["true (defaults of old, copy)"]
    )
    differences = ranking.differences.set_index(["fit", "other"])
    assert differences.loc["old", "copy"].tolist() == [0, 0]
    difference, se = differences.loc["old", "edited"]
    assert difference == pytest.approx(scores["old"] - scores["edited"]) and 0 < 2 * se < difference


def test_rank_fits_ranks_one_fit_and_labels_calibration(records):
    ranking = rank_fits({"false": change_held_out(records["false"], calibration_sources=("Source, 2020",))})
    assert ranking.table.query("in_sample")["fit"].tolist() == ["false", "false (defaults)"]
    assert "is worse than" in " ".join(ranking.flags) and "in-sample for false" in ranking.flags[-1]


def test_rank_fits_gives_no_advantage_for_omitted_measure_or_subject(records):
    scores = records["false"].held_out.scores
    extra = [part.model_copy(update={"measure": "other"}) for part in records["true"].held_out.scores]
    wider = change_held_out(records["true"], scores=(*records["true"].held_out.scores, *extra))
    ranking = rank_fits(records | {"true": wider})
    pd.testing.assert_frame_equal(ranking.table, rank_fits(records).table)
    assert "does not cover other" in ranking.flags[-1] and "CRPS of drift_cm in" in ranking.criterion

    def set_first_case(score):
        changed = [
            HeldOutScores(**dict(part) | {"values": (score, *part.values[1:])})
            if part.predictor == "fitted"
            else part
            for part in scores
        ]
        return change_held_out(records["false"], scores=tuple(changed))

    ranking = rank_fits(records | {"false": set_first_case(np.nan), "twin": set_first_case(-1e6)})
    assert ranking.table.query("model == 'false'")["held_out"].nunique() == 1
    assert "leaves out data of subject 0" in ranking.flags[-1]
    with pytest.raises(InputError, match="no measure in common"):
        rank_fits(records | {"true": change_held_out(records["true"], spreads={"drift_cm": 100.0})})


def test_ranking_of_version_3_fit_appears_in_report_and_survives_export(tmp_path):
    path = shutil.copytree(STORED_DIRECTORY / "fit-2", tmp_path / "data")
    shutil.copytree(FIT_DIRECTORY, path / "derivatives" / FIT_DIRECTORY.name, dirs_exist_ok=True)
    ranking = compare(path)
    assert len(ranking.table) == 5 and "fit-fixed_criterion is left out" in " ".join(ranking.flags)
    items = list(fits.describe_group(build_groups([load(path)], {})[0]))
    table, figure = (item for item in items if getattr(item, "name", "") == "ranking")
    assert isinstance(table, Table) and isinstance(figure, Figure)
    assert table.rows["held_out"].tolist() == ranking.table["held_out"].tolist()
    assert any(isinstance(item, Finding) and "predicted best by" in item.text for item in items)
    export(path, tmp_path / "shared", authors="First Author", license="CC0-1.0")
    pd.testing.assert_frame_equal(compare(tmp_path / "shared").table, ranking.table)
