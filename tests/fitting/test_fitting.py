"""Tests of likelihood fits of the two aCCE agents, and of the fits' output directories."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from yokelab.agent.models.free_energy.likelihood import FreeEnergyLikelihood
from yokelab.analysis.reporting.content import Figure, Omission, ReportWarning
from yokelab.analysis.reporting.drawing import encode_figure
from yokelab.analysis.reporting.group_building import build_groups
from yokelab.analysis.reporting.sections import fits
from yokelab.dataset import import_tables, load
from yokelab.fitting.cells import FitData
from yokelab.fitting.likelihood.candidates import make_candidates, screen_for_likelihood
from yokelab.fitting.likelihood.maximum import find_local_maximum
from yokelab.fitting.weigert import analysis, objective
from yokelab.numerics.contaminants import UNCODED, UNDECIDED
from yokelab.runner import compare, fit, load_protocol, run
from yokelab.support.errors import InputError
from yokelab.support.output_directory import has_files

TRUE_PARAMETERS = {
    "tactile_precision": 0.08,
    "visual_precision": 0.08,
    "threshold": 0.08,
    "non_decision_s": 0.35,
    "integration": 0.2,
    "mapping_curvature": 4.0,
    "planning_s": 0.4,
    "goal_precision": 0.35,
}
OVERRIDES = {
    "agent.parameters": TRUE_PARAMETERS,
    "agent.spread": {"non_decision_s": 0.15},
    "acce.foreperiod_s": [0, 0.02],
}


@pytest.fixture(scope="module")
def steep_dataset(tmp_path_factory):
    """A data set whose effect grows too steeply for the linear mapping."""
    return run("acce", tmp_path_factory.mktemp("steep"), subjects=8, overrides=OVERRIDES)


@pytest.fixture(scope="module")
def free_energy_fit(steep_dataset):
    return fit("free_energy", steep_dataset, protocol="acce")


@pytest.mark.usefixtures("no_held_out_scores")
def test_fit_names_and_counts_excluded_subjects(steep_dataset, tmp_path, no_figures):
    reasons = dict.fromkeys(steep_dataset.subjects[1:], "moved")
    result = fit("free_energy", steep_dataset, tmp_path, overrides={"analysis.exclusions.subjects": reasons})
    assert result.n_subjects == 1
    assert result.left_out["excluded_subject"] == (steep_dataset.trials["subject"] != "001").sum()
    assert "The fit leaves out subjects 002, 003, 004, 005, 006, 007, and 008 (moved)." in result.flags


def make_pooled_candidate(trials, traces=()):
    protocol = load_protocol("acce")
    rules = protocol.sections.analysis.exclusions
    data = FitData(trials.reset_index(drop=True), protocol.declaration, rules, lambda subject: traces)
    return make_candidates(screen_for_likelihood(data, FreeEnergyLikelihood), protocol, "all")[0]


def get_report_items(dataset):
    return list(fits.describe_group(build_groups([dataset], {})[0]))


def test_fit_recovers_true_model_mapping_and_parameters(free_energy_fit):
    comparison = free_energy_fit.comparison.set_index("model")
    assert comparison["converged"].all() and not free_energy_fit.misfit
    assert comparison["aic"].idxmin() == comparison["held_out"].idxmax() == "free energy, curved mapping"
    assert (comparison["held_out"] < comparison["log_likelihood"]).all()
    assert (free_energy_fit.n_trials, free_energy_fit.left_out) == (8 * 144, {"practice": 8 * 12})
    rows = free_energy_fit.parameters.set_index("parameter")
    for name, value in (TRUE_PARAMETERS | {"integration_near": 0.2 * np.expm1(2.8) / np.expm1(4)}).items():
        if name in rows.index:
            assert rows["low"][name] < value < rows["high"][name]
            assert rows["estimate"][name] == pytest.approx(value, rel=0.2)


def test_fit_writes_reach_parameters_and_subject_sds_to_protocol(free_energy_fit, steep_dataset):
    protocol = load_protocol(free_energy_fit.protocol)
    assert protocol.parameters.planning_s == pytest.approx(0.4, rel=0.03)
    assert protocol.parameters.goal_precision == pytest.approx(0.35, rel=0.03)
    non_decision_times = steep_dataset.participants["non_decision_s"].astype(float)
    assert protocol.spread["non_decision_s"] == pytest.approx(np.log(non_decision_times).std(), abs=0.03)
    assert free_energy_fit.tables["subjects"]["non_decision_s"].to_numpy() == pytest.approx(
        non_decision_times, abs=0.03
    )
    times = free_energy_fit.tables["predictions"].query("measure == 'response_time' and statistic == 'mean'")
    assert times["predicted"].to_numpy() == pytest.approx(times["observed"], abs=0.03)


def test_report_shows_fit_unless_stale_or_corrupt(free_energy_fit, steep_dataset, tmp_path):
    assert "fit1-predictions" in [
        item.name for item in get_report_items(steep_dataset) if isinstance(item, Figure)
    ]
    assert "Simulated data" in free_energy_fit.protocol.with_name("predictions.svg").read_text()
    copy = shutil.copytree(steep_dataset.path, tmp_path / "copy")
    table = next(copy.glob("sub-001/beh/*_beh.tsv"))
    header, *rows = (line.split("\t") for line in table.read_text().splitlines())
    rows[-1][header.index("response_time")] = "0.777"  # changes a value but not the trial count
    table.write_text("".join("\t".join(row) + "\n" for row in [header, *rows]))
    (item,) = get_report_items(load(copy))
    assert isinstance(item, Omission) and "stale" in item.reason
    with pytest.raises(InputError, match="other trials"):
        compare(copy, [free_energy_fit.protocol.parent, copy / "derivatives/fit-free_energy"])
    file = copy / "derivatives/fit-free_energy/fit.json"
    for text in (json.dumps(json.loads(file.read_text()) | {"tables": {}}), "{", "[]"):
        file.write_text(text)
        (item,) = get_report_items(load(copy))
        assert isinstance(item, Omission) and "is corrupt" in item.reason


def test_report_warns_that_version_1_fit_may_be_stale(tmp_path):
    copy = shutil.copytree(Path(__file__).parents[1] / "stored/fit-1", tmp_path / "copy")
    items = get_report_items(load(copy))
    assert any(isinstance(item, ReportWarning) and "cannot be known" in item.text for item in items)
    items_by_name = {item.name: item for item in items if hasattr(item, "name")}
    assert items_by_name["fit1-parameters"].rows["estimate"][2] == pytest.approx(0.35638, abs=1e-5)
    assert {"fit1-comparison", "fit1-distributions"} <= items_by_name.keys()
    for item in items:
        if isinstance(item, Figure):
            assert b"incongruent" in encode_figure(item, "")


@pytest.mark.usefixtures("no_figures")
def test_fit_keeps_existing_fit_and_sets_twin_parameters(tmp_path):
    copy = shutil.copytree(Path(__file__).parents[1] / "stored/fit-1", tmp_path / "copy")
    result = fit("free_energy", copy, mapping="linear")
    assert result.protocol.parent.name == "fit-free_energy-2"
    twins = run(result.protocol, tmp_path / "twins", yoke=copy).participants
    non_decision_times = result.tables["subjects"]["non_decision_s"].tolist()
    assert twins["non_decision_s"].astype(float).tolist() == pytest.approx(non_decision_times, abs=1e-4)
    with pytest.raises(InputError, match=r"fit-free_energy cannot be compared.*repeat the fit"):
        compare(copy, [result, copy / "derivatives/fit-free_energy"])
    assert compare(copy).flags[-1].startswith("fit-free_energy is left out")


def test_free_energy_likelihood_nearness_follows_recorded_reach(steep_dataset):
    trials = steep_dataset.trials.query("subject == '001'")
    trace = steep_dataset.traces("body", ["001"])
    likelihood = make_pooled_candidate(trials, [trace]).likelihood
    beliefs = steep_dataset.traces("agent", ["001"]).groupby("trial")
    believed_reach_cm = [
        np.interp(
            row.stimulation_time + 0.2,
            *beliefs.get_group(row.trial).dropna()[["bottle_time", "believed_reach_cm"]].T.to_numpy(),
        )
        for row in likelihood.data.trials.itertuples()
    ]
    errors = likelihood.proximity[likelihood.track, 20] - np.array(believed_reach_cm) / 30
    assert abs(errors.mean()) < 0.01 and errors.std() < 0.05
    halved = make_pooled_candidate(trials, [trace.assign(reach_cm=trace["reach_cm"] / 2)]).likelihood
    assert halved.proximity[:, -1].max() < 0.65 < likelihood.proximity[:, -1].min()


def test_find_local_maximum_is_robust_to_misses_and_outliers(steep_dataset):
    clean = steep_dataset.trials.query("not practice").reset_index(drop=True).astype({"correct": "boolean"})
    contaminated = clean.copy()
    contaminated.loc[::100, ["status", "response_time", "correct"]] = "miss", np.nan, None
    contaminated.loc[1::3, "correct"] = None
    contaminated.loc[2::144, "response_time"] = 0.16
    estimates = []
    for trials in (clean, contaminated):
        candidate = make_pooled_candidate(trials)
        start = candidate.to_point(candidate.likelihood.starts()[0])
        estimates.append(candidate.to_reported_values(find_local_maximum(candidate, start).point[0]))
    assert estimates[1] == pytest.approx(estimates[0], rel=0.1)
    assert len(candidate.likelihood.outcome) == len(clean)
    assert {UNCODED, UNDECIDED} <= set(candidate.likelihood.outcome)


@pytest.mark.usefixtures("no_figures", "no_held_out_scores")
def test_fit_estimates_imported_subjects_separately(steep_dataset, tmp_path):
    trials = steep_dataset.trials.query("not practice and subject < '003'")
    trials[["subject", "soa", "congruent", "correct", "response_time"]].to_csv(
        tmp_path / "rt.csv", index=False
    )
    import_tables(tmp_path / "rt.csv", "acce", tmp_path / "data", rt_unit="s")
    result = fit("diffusion", tmp_path / "data", share="none", mapping="linear")
    assert result.kind == "human"
    assert result.tables["subjects"]["midway_light"].nunique() == 2
    assert (result.tables["subjects"]["midway_light"] > 0.1).all()
    assert any("no movement times" in flag for flag in result.flags)
    assert load_protocol(result.protocol).sections.agent.model == "diffusion"


@pytest.mark.usefixtures("no_figures", "no_held_out_scores")
def test_fit_supports_diffusion_agent_on_plain_response_time_table(steep_dataset, tmp_path):
    trials = steep_dataset.trials.query("not practice and subject < '004' and soa == 'midway'")
    trials[["subject", "congruent", "correct", "response_time"]].to_csv(tmp_path / "rt.csv", index=False)
    import_tables(tmp_path / "rt.csv", "rt", tmp_path / "data", rt_unit="s")
    result = fit("diffusion", tmp_path / "data")
    estimates = result.parameters.set_index("parameter")
    assert list(estimates.index) == ["separation", "drift_rate", "non_decision_s", "light"]
    assert estimates["low"]["light"] > 0
    assert any("free_energy was not fitted" in flag and "'soa'" in flag for flag in result.flags)


@pytest.mark.integration
def test_replicate_analysis_reports_published_and_corrected_values(steep_dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(objective, "_MAX_EVALUATIONS", 200)
    monkeypatch.setattr(analysis, "make_candidate_families", lambda *args: ([make_candidates(*args)[:1]], []))
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    result = fit("acce-weigert2021", steep_dataset, tmp_path)
    assert (np.random.get_state()[1] == state).all()  # noqa: NPY002
    divergences, summary = result.tables["divergences"], result.tables["summary"].set_index("model")
    assert divergences.groupby("model").size().tolist() == [24, 24]
    assert (divergences["published"] - divergences["value"]).mean() == pytest.approx(1, abs=0.05)
    assert divergences["value"].mean() < 0.3
    assert summary["n_parameters"].tolist() == [96, 12]
    expected = 2 * 24 * summary["mean"] + summary["n_parameters"] * np.log(8 * 144)
    assert summary["published_bic"].to_numpy() == pytest.approx(expected)
    assert result.comparison["n_parameters"].max() == 96 + 1  # plus the contaminant rate
    assert "CMA-ES did not converge." in result.flags
    means = result.tables["checks"].query("kind == 'mean'")
    assert set(means["measure"]) == {"response_time", "correct"} and means["p"].notna().all()
    assert result.misfit and result.flags[0].startswith("Misfit")
    assert {"figure-2.svg", "figure-3.svg", "bic.svg", "steps.csv"} <= {
        path.name for path in tmp_path.iterdir()
    }
    assert load_protocol("acce-weigert2021").parameters.mapping_curvature == 0


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("free_enrgy", {}, "Did you mean 'free_energy'"),
        ("deep", {}, "does not support paradigm='acce'"),
        ("free_energy", {"share": "some"}, "Valid: effects, all, none"),
        ("free_energy", {"mapping": "linear", "free": ["threshold"]}, "only for"),
        ("free_energy", {"mapping": "curvy"}, "Did you mean 'curved'"),
        ("free_energy", {"draws": 50}, "require --bayes"),
        ("acce-weigert2021", {"share": "all"}, "takes no --share"),
        ("acce-weigert2021", {"draws": 0}, "takes no --draws"),
        ("free_energy", {"free": ["treshold"]}, "Did you mean 'threshold'"),
        ("free_energy", {"overrides": {"analysis.exclusions.rt_min_s": 2}}, "usable responses"),
    ],
)
def test_fit_rejects_invalid_options(steep_dataset, tmp_path, model, options, message):
    with pytest.raises(InputError, match=message):
        fit(model, steep_dataset, tmp_path, **options)
    assert not has_files(tmp_path)
