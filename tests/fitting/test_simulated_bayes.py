"""Tests of `fit --bayes` for a simulator, on subjects whose parameters are known."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from yokelab.dataset import import_tables
from yokelab.fitting.hierarchy import HierarchyOptions
from yokelab.fitting.simulated.learned_likelihood import LearnedLikelihood
from yokelab.fitting.simulated.self_checks import check_calibration, find_outliers, list_range_warnings
from yokelab.fitting.simulated.training import TrainingSet, UnitSimulator
from yokelab.fitting.simulated.trial_simulator import TrialSimulator, _find_partners
from yokelab.runner import compare, fit, load_protocol, run
from yokelab.support.errors import InputError

from .test_scoring import make_two_cell_data

pytest.importorskip("nutpie")
pytestmark = pytest.mark.usefixtures("no_figures")
AGENT_SOURCE = f"{Path(__file__).with_name('closed_form_agent.py')}:ClosedFormAgent"
RHI_SETTINGS = {"duration_s": 0.3, "baseline_s": 0, "first_stroke_s": 0.1, "probes": 1, "items": []}
OVERRIDES = {f"rhi.{key}": value for key, value in RHI_SETTINGS.items()} | {"rhi.sync_delay_s": [0, 0]}
AGES = np.linspace(20, 64, 12)
SHARES = 0.25 * np.exp(0.03 * (AGES - AGES.mean()))
OFFSETS_CM = {"near": 15, "far": 30}
NOISE_CM = 2**0.5


@pytest.fixture(scope="module")
def two_tasks(tmp_path_factory):
    """Twelve subjects whose drift is `SHARES` of the distance. The last one skipped the task `far`."""
    directory = tmp_path_factory.mktemp("tasks")
    rng = np.random.default_rng(21)
    rows = [
        (subject, task, "sync", offset_cm, share * offset_cm + rng.normal(0, NOISE_CM))
        for subject, share in enumerate(SHARES, 1)
        for task, offset_cm in OFFSETS_CM.items()
        for _ in range(2 * ((subject, task) != (12, "far")))
    ]
    table = pd.DataFrame(rows, columns=["subject", "task", "stimulation", "distance", "drift_cm"])
    table.to_csv(directory / "table.csv", index=False)
    options = {"factors": ["distance"], "positive": "towards", "task_column": "task"}
    import_tables(directory / "table.csv", "rhi", directory / "data", **options)
    path = directory / "data" / "participants.tsv"
    participants = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    participants.assign(years=AGES, gap=[*AGES[:-1], "n/a"]).to_csv(path, sep="\t", index=False)
    return directory / "data", table


def fit_tasks(data, **options):
    defaults = {"task": list(OFFSETS_CM), "free": "share", "bayes": True, "rename": {"distance": "offset_cm"}}
    return fit(AGENT_SOURCE, data, overrides=OVERRIDES, **defaults | options)


@pytest.fixture(scope="module")
def joint_fit(two_tasks):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("yokelab.fitting.job.encode_figure", lambda figure, watermark: b"")
        patch.setattr("yokelab.fitting.simulated.predictor._MAX_COPIES", 20)
        return fit_tasks(two_tasks[0], covariates={"share": "years"}, simulations=1500, draws=100, jobs=1)


def test_fit_by_simulated_bayes_matches_exact_likelihood(two_tasks, joint_fit):
    """The drift is normal around share · distance, so the same hierarchy has an exact posterior."""
    from yokelab.analysis import sample_hierarchy
    from yokelab.fitting.simulated.free_parameters import resolve_free_parameters

    table = two_tasks[1]
    subject, distance, drift = table["subject"] - 1, table["distance"], table["drift_cm"]

    def compute_log_likelihoods(point):
        means = np.exp(point[subject.to_numpy(), 0]) * distance.to_numpy()
        return -np.bincount(subject.to_numpy(), (drift.to_numpy() - means) ** 2) / (2 * NOISE_CM**2)

    parameters = resolve_free_parameters(load_protocol("rhi", {"agent.model": AGENT_SOURCE}), ["share"])
    exact = sample_hierarchy(
        compute_log_likelihoods,
        pd.DataFrame({"subject": range(12), "years": AGES}),
        HierarchyOptions().make_group_parameters(parameters),
        covariates={"share": ["years"]},
        chains=2,
        draws=200,
        tune=100,
    )
    learned = joint_fit.tables["subjects"]
    assert learned["subject"].astype(int).is_monotonic_increasing
    assert "between_subject_sds" in joint_fit._repr_html_()
    distances = np.abs(learned["mean"].to_numpy() - exact.subjects["mean"]) / exact.subjects["sd"]
    assert distances.mean() < 0.25
    assert np.median(learned["sd"].to_numpy() / exact.subjects["sd"]) == pytest.approx(1, abs=0.2)
    slope = joint_fit.tables["differences"].iloc[0]
    assert slope["parameter"] == "slope of share on years" and 0 < slope["low"] < 0.03 < slope["high"]
    assert slope["mean"] == pytest.approx(exact.differences["mean"].iloc[0], abs=0.5 * slope["sd"])


def test_fit_by_simulated_bayes_reports_calibration_and_contraction(joint_fit):
    estimate = joint_fit.parameters.iloc[0]
    assert estimate["low"] < 0.25 < estimate["high"] and 0.95 < estimate["contraction"] < 1
    assert joint_fit.tables["calibration"]["coverage"].between(0.92, 0.99).all()
    assert not any("too narrow" in flag or "lie outside" in flag for flag in joint_fit.flags)
    assert "The tasks near and far were fitted together" in joint_fit.description


def test_fit_of_several_tasks_is_stored_and_ranked_for_each(two_tasks, joint_fit):
    table = compare(two_tasks[0]).table.set_index(["task", "fit"])
    for task in OFFSETS_CM:
        scores = table.loc[task]
        assert (
            scores["held_out_trials"][f"fit-{task}-ClosedFormAgent"] > scores["held_out_trials"]["cell_means"]
        )
        assert (
            scores["held_out"][f"fit-{task}-ClosedFormAgent"]
            > scores["held_out"]["ClosedFormAgent (defaults)"]
        )
    twins = load_protocol(joint_fit.protocol).sections.agent.twins
    assert np.corrcoef([twins[label]["share"] for label in sorted(twins, key=int)], SHARES)[0, 1] > 0.95
    repeated = fit_tasks(two_tasks[0], covariates={"share": "years"}, simulations=1500, draws=100)
    assert repeated.path == joint_fit.path


@pytest.mark.usefixtures("no_held_out_scores")
def test_fit_by_simulated_bayes_separates_levels_of_within_subject_label(tmp_path):
    """One subject's drift is 20% of the distance before a drug and 40% after it. Agents receive no drug."""
    table = pd.DataFrame({"subject": 1, "stimulation": "sync", "drug": ["pre", "post"] * 2})
    table["drift_cm"] = [2.9, 6.2, 3.1, 5.8]
    data = import_tables(table, "rhi", tmp_path / "data", factors=["drug"], positive="towards")
    overrides = OVERRIDES | {"agent.parameters.share": 0.3, "agent.parameters.location_noise_cm": 0.3}
    options = {"free": "share", "share": "none", "by": {"share": "drug"}, "simulations": 1000, "draws": 50}
    estimates = fit(AGENT_SOURCE, data, overrides=overrides, **options).parameters.set_index("parameter")
    assert estimates["estimate"][["share[pre]", "share[post]"]].tolist() == pytest.approx(
        [0.2, 0.4], abs=0.02
    )


@pytest.mark.integration
@pytest.mark.usefixtures("no_held_out_scores")
def test_fit_by_simulated_bayes_covers_true_values_of_embodied_subjects_with_six_trials(tmp_path):
    truths = {"ownership_prior": 0.6, "touch_weight": 2.26, "visual_variance": 6.0}
    overrides = {"design.repetitions": 1, "design.blocks": 1, "simulation.trace_hz": 0}
    overrides |= {f"agent.parameters.{name}": value for name, value in truths.items()}
    data = run("rhi", tmp_path / "data", subjects=58, seed=7401, overrides=overrides)
    result = fit("embodied", data, share="none", draws=400)
    intervals = result.tables["subjects"].set_index(["subject", "parameter"])
    truth = data.participants.set_index("subject")[list(truths)].stack().loc[intervals.index].to_numpy(float)
    assert 0.9 <= np.mean((intervals["low"] < truth) & (truth < intervals["high"])) <= 0.98
    draws = np.log(result.inference_data.posterior["touch_weight"].to_numpy())
    assert abs(draws.mean() - np.log(truths["touch_weight"])) < 3 * draws.std() < 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bayes": False}, "several tasks requires --bayes"),
        ({"simulations": 10}, "--simulations must be from 1,000"),
        ({"covariates": {"share": "gap"}}, r"'gap' needs one number for each subject.* 0*12"),
        ({"covariates": {"window_s": "years"}}, "--covariate window_s: not a fitted parameter"),
        ({"by": {"share": "mood"}}, "no column 'mood'"),
    ],
)
def test_fit_by_simulated_bayes_rejects_options_before_simulating(two_tasks, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        fit_tasks(two_tasks[0], out=tmp_path / "fit", **options)


def test_check_calibration_flags_overconfident_likelihood():
    class GaussianSet:
        """A mock of a `TrainingSet`, with one statistic: the parameter plus noise of SD 0.5."""

        rng = np.random.default_rng(22)
        points, particles = rng.normal(size=(2, 2000, 1))
        statistics = points + 0.5 * rng.normal(size=points.shape)
        training_count = 1500
        simulator = type("Simulator", (), {"parameters": [type("Parameter", (), {"name": "gain"})]})

    rng = np.random.default_rng(23)
    likelihood = LearnedLikelihood.train(GaussianSet.points[:1500], GaussianSet.statistics[:1500], rng, 1)
    table, flags = check_calibration(GaussianSet, likelihood, rng)
    assert table["coverage"][0] == pytest.approx(0.95, abs=0.025) and not flags
    networks = likelihood.network.statistic_networks
    doubled = replace(networks, weights=[*networks.weights[:-1], 2 * networks.weights[-1]])
    overconfident = replace(likelihood, network=replace(likelihood.network, statistic_networks=doubled))
    assert "intervals of gain (8" in check_calibration(GaussianSet, overconfident, rng)[1][0]


def test_find_outliers_detects_impossible_combination_of_ordinary_values():
    rng = np.random.default_rng(24)
    rows = rng.normal(size=(3040, 1)) + 0.1 * rng.normal(size=(3040, 4))
    simulated, observed = rows[:3000], rows[3000:]
    assert not find_outliers(observed, simulated).any()
    observed[7] = [1, -1, 1, -1]
    assert np.flatnonzero(find_outliers(observed, simulated)).tolist() == [7]


def test_list_range_warnings_names_subject_and_statistic():
    """The mean of subject 2 is ordinary, but its stimulations differ by 10 SDs of a trial."""
    rng = np.random.default_rng(25)
    data = make_two_cell_data(
        "rhi", "drift_cm", lambda i, sign: rng.normal(size=len(i)) + 5 * sign * (i == 2), 4, 40
    )
    simulator = UnitSimulator([TrialSimulator(load_protocol("rhi"), data)], [np.arange(4)], [])
    samples = rng.normal(size=(200, 160)) * rng.uniform(0.5, 5, (200, 1))
    training_set = TrainingSet(simulator, None, [{"drift_cm": samples}], None)
    (flag,) = list_range_warnings(training_set, data.subjects)
    assert "of subject 2 lie outside" in flag and flag.endswith("the mean of drift_cm by stimulation.")


@settings(max_examples=40, derandomize=True, deadline=None)
@given(*[st.lists(st.integers(0, 3), min_size=1, max_size=12)] * 2)
def test_find_partners_uses_each_candidate_of_key_before_repeating_one(keys, candidates):
    partners = _find_partners(np.array(keys), np.array(candidates))
    for key in set(keys):
        own = [index for index, candidate in enumerate(candidates) if candidate == key] or [-1]
        assert partners[np.equal(keys, key)].tolist() == np.resize(own, keys.count(key)).tolist()
