import json
import math
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from yokelab.agent.models.observers import BayesianObserver, FixedCriterionLikelihood, FixedCriterionObserver
from yokelab.evaluation.planning import Recovery, recovery
from yokelab.evaluation.planning.candidate_designs import add_designs, tabulate_designs
from yokelab.evaluation.planning.confusion import compute_selections
from yokelab.evaluation.planning.design_ranking import list_conclusions, rank_by_precision, rank_by_separation
from yokelab.evaluation.planning.ground_truth import (
    iter_source_flags,
    make_generating_models,
    tabulate_true_values,
)
from yokelab.evaluation.planning.recovery_study import run_study
from yokelab.evaluation.planning.sweeps import Sweep
from yokelab.fitting.result import read_fit
from yokelab.runner import check, load_protocol, recover
from yokelab.support.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::yokelab.paradigms.ProtocolWarning")
FIT_DIRECTORY = Path(__file__).parents[1] / "stored/fit-2/derivatives/fit-bayesian_observer"
OBSERVERS = ["bayesian_observer", "fixed_criterion"]
DESIGNS = pd.DataFrame({"subjects": [10, 10, 20], "minutes": [5.0, 20.0, 5.0]}, ["short", "long", "poor"])


def make_design(name, noise_levels, repetitions):
    item = {"name": "owned", "about": "ownership", "text": "Was it yours?", "scale": "yes_no"}
    factors = {"position": ["right"], "delay_s": [0, 0.2, 0.4, 0.6], "visual_noise": noise_levels}
    return {
        "version": 1,
        "name": name,
        "paradigm": "rhi",
        "rhi": {"duration_s": 2, "first_stroke_s": 0.7, "stroke_interval_s": 2, "probes": 0, "items": [item]},
        "design": {"factors": factors, "repetitions": repetitions, "blocks": 1},
        "agent": {"model": "bayesian_observer"},
        "simulation": {"subjects": 1},
    }


class ChainedObserver(FixedCriterionObserver):
    """An observer whose competitor has a competitor of its own."""

    Likelihood = FixedCriterionLikelihood
    rivals = (BayesianObserver,)


@pytest.mark.usefixtures("no_figures")
def test_recover_ranks_noisy_design_first_and_confusion_sums_to_one_with_chained_rivals(
    tmp_path, monkeypatch
):
    studies = {}

    def repeat_first_setting(models, chunk):
        if chunk[0] not in studies:
            studies[chunk[0]] = run_study(models, (chunk[0], 0))
        return studies[chunk[0]]

    monkeypatch.setattr(recovery, "run_study", repeat_first_setting)
    ranges = {"timing_sd_s": [0.12, 0.13], "noise_exponent": [1, 1.1], "common_prior": [0.85, 0.9]}
    designs = make_design("clear", [0], 40), make_design("noisy", [0, 0.6], 20)
    options = {
        "overrides": {"agent.model": ChainedObserver, "simulation.subjects": 2},
        "ranges": ranges,
        "jobs": 1,
    }
    result = recover(designs[0], tmp_path, designs=designs[1], settings=3, **options)
    wins = result.confusion.filter(like="_wins")
    assert wins.columns.tolist() == ["ChainedObserver_wins", "bayesian_observer_wins"]
    assert wins.sum(axis=1).tolist() == pytest.approx([1] * 12)
    noisy, clear = result.separation.to_dict("records")
    assert noisy["design"] == "noisy" and noisy["accuracy"] > 0.8
    assert abs(clear["per_minute"]) < noisy["per_minute"] / 5
    assert noisy["minutes"] == pytest.approx(check(designs[1]).duration_s / 60)
    truths = result.estimates.groupby(["model", "setting", "parameter"])["truth"]
    assert (truths.nunique().max(), truths.size().max()) == (1, 2)
    precision = result.precision.query("parameter == 'timing_sd_s'")
    assert set(precision["level"]) == {"person"} and len(precision) == 4
    assert Recovery.from_json(result.to_json()).to_dict() == result.to_dict()
    (tmp_path / "separation.svg").write_text("<svg/>")
    page = result._repr_html_()
    assert page.index("held-out advantage") < page.index("base64,PHN2Zy8+") < page.index("<table")
    assert "<img" not in Recovery.from_json(result.to_json())._repr_html_()


class SimulatedObserver(BayesianObserver):
    """An observer without a likelihood."""

    free = ("lapse_rate",)


class FailingObserver(FixedCriterionObserver):
    class Likelihood(FixedCriterionLikelihood):
        def starts(self):
            raise InputError("No starting point.")


def test_run_study_scores_models_with_and_without_likelihood_and_records_failure(monkeypatch):
    monkeypatch.setattr("yokelab.fitting.simulated.predictor._TRIAL_BUDGET", 1)
    monkeypatch.setattr("yokelab.fitting.simulated.search._MAX_EVALUATIONS", 1)
    sweep = Sweep.load(make_design("mixed", [0], 5), {"simulation.subjects": 3})
    sources = ["fixed_criterion", SimulatedObserver, FailingObserver]
    tables = run_study(make_generating_models(sweep, (), {"criterion_s": [0.7, 0.7]}, sources), (0, 0))
    true_score, other_score, failed_score = (row["held_out"] for row in tables["scores"])
    assert true_score > other_score and failed_score is None
    assert tables["failures"] == [{"fitted": "FailingObserver", "reason": "No starting point."}]


def test_compute_selections_splits_ties_and_never_prefers_failed_fit():
    scores = np.array([[1, 3, 2], [3, 3, 2], [np.nan, -9, np.inf], [np.nan] * 3])
    assert compute_selections(scores).tolist() == [[0, 1, 0], [0.5, 0.5, 0], [0, 1, 0], [1 / 3] * 3]


def test_compute_selections_sums_to_one_and_ignores_model_order():
    scores = np.random.default_rng(0).choice([np.nan, -np.inf, 0, 1, 1 + 1e-9, 2], (500, 4))
    assert compute_selections(scores).sum(axis=1) == pytest.approx(1)
    assert (compute_selections(scores[:, ::-1]) == compute_selections(scores)[:, ::-1]).all()


def test_rank_by_separation_matches_t_interval_and_reports_ties():
    rates = np.random.default_rng(1).normal([1, 1, 0.2], 0.3, (20, 3))
    advantages = pd.DataFrame(rates * DESIGNS.prod(axis=1).to_numpy(), columns=DESIGNS.index)
    rows = advantages.rename_axis(index="setting", columns="design").stack().reset_index(name="advantage")
    table = rank_by_separation(rows.assign(accuracy=0.9), DESIGNS)
    ranked = table.set_index("design")
    interval = stats.ttest_1samp(rates[:, 1], 0).confidence_interval()
    assert ranked.loc["long", ["low", "high"]].tolist() == pytest.approx(interval)
    assert ranked["is_worse"].to_dict() == {"short": False, "long": False, "poor": True}
    sentence, advice = list_conclusions({"separation": table}, ["a", "b"], list(DESIGNS.index))
    assert "cannot be told apart" in sentence and "exceeds poor" in sentence and "--settings" in advice
    table = table.assign(design=table["design"] * 10)
    sentence, legend, _ = list_conclusions({"separation": table}, ["a", "b"], list(DESIGNS.index * 10))
    assert "exceeds design 3" in sentence and "poor" not in sentence and "design 3 is poorpoor" in legend


def test_rank_by_precision_counts_no_information_from_prior():
    rng = np.random.default_rng(2)
    truth = rng.normal(size=400)
    estimates = {
        "short": truth + rng.normal(0, 0.5, 400),
        "long": 0.8 * (truth + rng.normal(0, 0.25, 400)),  # shrunk towards the prior's mean
        "poor": rng.normal(0, 0.01, 400),  # stays at the prior's mean, where 1 / MSE is 1
    }
    labels = {"model": "a", "level": "group", "parameter": "x", "scale": "linear", "truth": truth}
    pairs = pd.concat(
        pd.DataFrame(labels | {"setting": range(400), "design": name, "estimate": values})
        for name, values in estimates.items()
    )
    table = rank_by_precision(pairs, DESIGNS).set_index("design")
    for name, expected in {"short": 4 / 50, "long": 16 / 200, "poor": 0}.items():
        assert table["low"][name] <= expected <= table["high"][name] < table["low"][name] + 0.04
    assert table["is_worse"].to_dict() == {"short": False, "long": False, "poor": True}
    assert rank_by_precision(pairs.assign(truth=0.1), DESIGNS).empty


def test_add_designs_shares_true_parameters_and_counts_all_sessions():
    first = make_design("same", [0], 8) | {"agent": {"model": OBSERVERS[0], "spread": {"lapse_rate": 0.1}}}
    second = make_design("same", [0], 8) | {"seed": 5, "agent": {"model": "embodied"}}
    second["design"]["sessions"] = ["a", "b"]
    sweep = add_designs(Sweep.load(first), [second], {})
    models = make_generating_models(sweep, (), {"fixed_criterion.lapse_rate": [0.3, 0.3]})
    truths = [model.draw_ground_truth(4)[1] for model in models]
    assert [truth.agent_name for truth in truths] == OBSERVERS * 2
    assert truths[0].parameters_of(2) == truths[2].parameters_of(2) != truths[2].parameters_of(1)
    assert truths[0].parameters.lapse_rate < truths[3].parameters.lapse_rate == 0.3
    minutes = tabulate_designs(sweep, 10)["minutes"]
    assert (
        minutes["same (2)"] == 2 * minutes["same"] == pytest.approx(2 * (10 + check(first).duration_s / 60))
    )


def test_make_generating_models_draws_from_intervals_of_fit(tmp_path):
    fit = read_fit(shutil.copytree(FIT_DIRECTORY, tmp_path / "pilot"))
    (fit.path / ".yokelab.json").write_text(
        json.dumps({"format_version": 1, "identity": {"code": "0"}, "finished": True, "files": {}})
    )
    fitted = load_protocol(fit.protocol)
    intervals = fit.parameters.set_index("parameter")
    sweep = Sweep.load(make_design("next", [0], 8) | {"agent": {"model": OBSERVERS[1]}})
    for source in (fit, fit.path, str(fit.path)):
        models = make_generating_models(sweep, (), {"lapse_rate": [0.3, 0.3]}, [source, OBSERVERS[1]])
        assert models[0].ranges["timing_sd_s"] == tuple(intervals.loc["timing_sd_s", ["low", "high"]])
    truths = [models[0].draw_ground_truth(index)[1] for index in range(5)]
    values = pd.Series([truth.parameters.timing_sd_s for truth in truths])
    assert values.between(*models[0].ranges["timing_sd_s"]).all() and values.is_unique
    assert truths[0].spread == fitted.spread != fitted.agent.default_spread
    sources = tabulate_true_values(models).set_index(["model", "parameter"])["source"]
    assert sources["bayesian_observer", "timing_sd_s"] == "95% interval of pilot"
    assert sources["bayesian_observer", "lapse_rate"] == "--range"
    assert sources["fixed_criterion", "criterion_s"] == "plausible range"
    (flag,) = iter_source_flags(sweep.variants[0], models)
    assert "has changed since pilot was fitted" in flag


def test_make_generating_models_clips_intervals_and_keeps_fit_of_other_parameters(tmp_path):
    path = shutil.copytree(FIT_DIRECTORY.parents[2] / "fit-1/derivatives/fit-free_energy", tmp_path / "fit")
    (model,) = make_generating_models(Sweep.load("acce"), (), {}, [path])
    assert read_fit(path).parameters["low"][0] < 0 < model.ranges["tactile_precision"][0]
    content = json.loads((path / "fit.json").read_text())
    del content["parameters"][-1]  # integration_near, from which the likelihood computes integration
    (path / "fit.json").write_text(json.dumps(content))
    (model,) = make_generating_models(Sweep.load("acce"), (), {}, [path])
    expected = load_protocol(path / "protocol.yaml").parameters.integration
    assert model.draw_ground_truth(0)[1].parameters.integration == expected


def test_iter_source_flags_names_ignored_parameters_of_protocol():
    sweep = Sweep.load(FIT_DIRECTORY / "protocol.yaml")
    (flag,) = iter_source_flags(sweep.variants[0], make_generating_models(sweep, (), {}))
    assert "timing_sd_s" in flag and "rating_noise" not in flag
    flags = iter_source_flags(sweep.variants[0], make_generating_models(sweep, (), {}, [FIT_DIRECTORY]))
    assert "agent.parameters" not in " ".join(flags)


def test_compute_accuracy_leaves_coverage_missing_without_intervals():
    rows = pd.DataFrame({"truth": [1.0, 2.0], "estimate": [1.1, 2.1], "low": math.nan, "high": math.nan})
    assert math.isnan(recovery._compute_accuracy(rows)["coverage"])
    assert recovery._compute_accuracy(rows.assign(low=[0, math.nan], high=[2, math.nan]))["coverage"] == 1


def test_read_recovery_opens_format_version_2(tmp_path):
    rows = [{"model": "a", "parameter": "x", "r": 0.9}]
    content = {"format_version": 2, "simulated": True, "settings": 3, "flags": [], "protocol": {}}
    (tmp_path / "recover.json").write_text(json.dumps(content | {"parameters": rows, "estimates": rows}))
    stored = json.loads(recovery.read_recovery(tmp_path).to_json())
    for name in ("precision", "separation", "conclusions"):
        del stored[name]
    result = Recovery.from_json(json.dumps(stored))
    assert result.separation is None and "0.9" in repr(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": ["fixed_criterion", FixedCriterionObserver]}, "two models have this name"),
        ({"models": ["fixed_criteron"]}, "--model fixed_criteron: .*Did you mean 'fixed_criterion'"),
        ({"models": "fixed_criterion", "overrides": {"agent.spread": {}}}, "which no --model names"),
        ({"models": FIT_DIRECTORY, "overrides": {"agent.spread": {}}}, "A fit keeps its own values"),
        ({"models": FIT_DIRECTORY.parent}, "contains no fit.json"),
        ({"designs": ["rhi"], "sweep": {"seed": [1, 2]}}, "must be equal in all designs"),
        ({"ranges": {"criterion": [0.1, 0.2]}}, "Did you mean 'criterion_s'"),
        ({"models": "bayesian_observer", "jobs": 1}, "its own data in few. No subject has the 20 usable"),
    ],
)
def test_recover_rejects_invalid_models_and_designs(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        recover(make_design("few", [0], 1), tmp_path, **options)
