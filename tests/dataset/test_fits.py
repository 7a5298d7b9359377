"""Tests of the typed record of `fit.json`, on copies of the fits that earlier versions stored."""

import json
import math
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from yokelab.dataset.fit_record import ComparedModel, FitTables, ParameterEstimate, rank_models
from yokelab.dataset.fits import read_fit_record
from yokelab.support.errors import InputError

STORED_DIRECTORY = Path(__file__).parents[1] / "stored"
VERSION_1_DIRECTORY = STORED_DIRECTORY / "fit-1/derivatives/fit-free_energy"
VERSION_2_DIRECTORIES = sorted(STORED_DIRECTORY.glob("fit-2/derivatives/fit-*"))


@pytest.fixture
def fit_path(tmp_path):
    return shutil.copytree(VERSION_2_DIRECTORIES[0], tmp_path / "fit-copy") / "fit.json"


@pytest.mark.parametrize("directory", VERSION_2_DIRECTORIES, ids=lambda directory: directory.name)
def test_read_fit_record_changes_only_held_out_of_version_2(directory):
    expected = json.loads((directory / "fit.json").read_bytes()) | {"format_version": 3}
    del expected["held_out"]["cells"]
    expected["held_out"] |= {"cases": [], "spreads": {}, "scores": [], "calibration_sources": []}
    assert json.dumps(read_fit_record(directory).model_dump(mode="json")) == json.dumps(expected)


def test_fit_record_serializes_version_3_unchanged():
    directory = STORED_DIRECTORY / "fit-3/fit-bayesian_observer"
    expected = json.loads((directory / "fit.json").read_bytes())
    assert json.dumps(read_fit_record(directory).model_dump(mode="json")) == json.dumps(expected)


def test_read_fit_record_migrates_version_1():
    record = read_fit_record(VERSION_1_DIRECTORY)
    assert (record.trials_hash, record.dataset_trials, record.misfit) == (None, 48, None)
    assert record.parameters[2].estimate == pytest.approx(0.35638, abs=1e-5)
    assert record.comparison[0].agent == "free energy"
    assert record.tables.predictions[0]["congruent"] == "congruent"
    assert not record.held_out.scores and record.held_out.log_likelihoods is None


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format_version": 0}, "there is no format version 0"),
        ({"format_version": "3"}, "there is no format version '3'"),
        ({"format_version": True}, "there is no format version True"),
        ({"format_version": 1, "tables": {}}, "the key 'predictions' is missing"),
        ({"kind": "robot"}, "kind: unknown value 'robot'"),
        ({"n_trials": "many"}, "n_trials: should be a valid integer"),
        ({"trials_hash": None}, "trials_hash needs a value"),
        ({"parameters": [{"parameter": "a"}]}, "parameters.0.estimate: a value is needed"),
        ({"tables": {"predictions": [{"measure": "a"}]}}, "tables.predictions: each row needs the key 'stat"),
        ({"held_out": None}, "held_out: keys with values are needed"),
        ({"held_out": {"scored": "0"}}, "held_out: log_likelihoods and scored must both"),
        (
            {
                "held_out": {
                    "scores": [{"predictor": "fitted", "unit": "trials", "measure": "a", "values": [0]}]
                }
            },
            "held_out: each of scores needs one value for each of cases",
        ),
    ],
)
def test_read_fit_record_names_file_and_invalid_value(fit_path, changes, cause):
    fit_path.write_text(json.dumps(json.loads(fit_path.read_bytes()) | changes))
    with pytest.raises(InputError, match=rf"^fit-copy/fit\.json is corrupt: {cause}.*`yokelab fit` again\.$"):
        read_fit_record(fit_path.parent)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"{", " is corrupt: .*line 1 column 2"),
        (b"\xff", " is corrupt: 'utf-8' codec"),
        (b"[]", " is corrupt: it contains no JSON object"),
        (b"{}", " is corrupt: the key 'format_version' is missing"),
        (b'{"format_version": 4}', ": format version 4 needs a newer yokelab"),
    ],
)
def test_read_fit_record_rejects_unreadable_or_newer_file(fit_path, content, message):
    fit_path.write_bytes(content)
    with pytest.raises(InputError, match=rf"^fit-copy/fit\.json{message}"):
        read_fit_record(fit_path.parent)


@given(st.floats())
def test_parameter_estimate_stores_non_finite_number_as_null(number):
    stored = ParameterEstimate(parameter="a", estimate=number).model_dump(mode="json")
    assert stored == {"parameter": "a", "estimate": number if math.isfinite(number) else None}
    assert math.isnan(ParameterEstimate.model_validate(stored).estimate) == (not math.isfinite(number))


def test_fit_tables_keeps_tables_of_published_analysis():
    predictions = [{"measure": "a", "statistic": "mean", "observed": 1, "predicted": None}]
    stored = {"predictions": predictions, "summary": [{"r": 0.5}]}
    tables = FitTables.model_validate(stored)
    assert tables.model_dump(mode="json") == stored
    assert list(tables.to_dataframes()) == ["predictions", "summary"]
    assert tables.to_dataframes()["predictions"]["predicted"].isna().all()


def test_rank_models_orders_by_criterion_with_nan_last():
    scores = {"a": math.nan, "b": 2.0, "c": 1.0, "d": 2.0}
    common = {"agent": "x", "n_parameters": 1, "log_likelihood": 0, "held_out_se": 0, "converged": True}
    models = [
        ComparedModel(model=name, aic=score, bic=-score, held_out=score, **common)
        for name, score in scores.items()
    ]
    for criterion, expected in {"aic": "cbda", "bic": "bdca", "held_out": "bdca"}.items():
        assert "".join(model.model for model in rank_models(models, criterion)) == expected
