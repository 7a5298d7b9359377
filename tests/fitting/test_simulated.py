"""Tests of simulation-based fits: design matching, rating scales, and group estimates."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from yokelab.analysis import measure_effects
from yokelab.dataset import import_tables
from yokelab.runner import compare, fit, load_protocol, run
from yokelab.support.errors import InputError

EXAMPLES = Path(__file__).parents[2] / "examples"
pytestmark = pytest.mark.usefixtures("no_figures")
AGENT_SOURCE = f"{Path(__file__).with_name('closed_form_agent.py')}:ClosedFormAgent"
DESIGN_OPTIONS = {"rename": {"distance": "offset_cm"}, "pool": "place"}
QUICK_OVERRIDES = {
    "rhi.duration_s": 2.1,
    "rhi.baseline_s": 0,
    "rhi.first_stroke_s": 0.1,
    "rhi.probes": 1,
    "rhi.sync_delay_s": [0.1, 0.1],
    "rhi.async_delay_s": [0.6, 0.6],
}


def import_rhi_table(directory, table, **options):
    table.to_csv(directory / "table.csv", index=False)
    import_tables(directory / "table.csv", "rhi", directory / "data", **options)
    return directory / "data"


def make_ratings(sync_mean, async_mean, subject_count=24):
    noise = np.resize([-1, 0, 1], subject_count)
    rows = [
        (subject, level, mean + noise[subject])
        for level, mean in (("sync", sync_mean), ("async", async_mean))
        for subject in range(subject_count)
    ]
    return pd.DataFrame(rows, columns=["subject", "stimulation", "ownership"]).assign(
        subject=lambda table: table["subject"] + 1
    )


@pytest.fixture(scope="module")
def distance_study(tmp_path_factory):
    """Twelve subjects whose proprioceptive drift is about a fifth of each of three distances."""
    rng = np.random.default_rng(1)
    drift_fractions = 0.2 * np.exp(0.5 * np.linspace(-1.55, 1.55, 12))
    rows = [
        (subject, "sync", offset, fraction * offset + rng.normal(0, 2**0.5), site)
        for subject, fraction in enumerate(drift_fractions, 1)
        for offset in (10, 20, 40)
        for site in ("home", "lab")
    ]
    table = pd.DataFrame(rows, columns=["subject", "stimulation", "distance", "drift_cm", "place"])
    options = {"factors": ["distance", "place"], "positive": "towards"}
    return import_rhi_table(tmp_path_factory.mktemp("distances"), table, **options)


@pytest.fixture(scope="module")
def group_fit(distance_study):
    return fit(AGENT_SOURCE, distance_study, free="share", overrides=QUICK_OVERRIDES, **DESIGN_OPTIONS)


def test_fit_rejects_factor_that_cannot_be_simulated(distance_study):
    with pytest.raises(InputError, match=r"factor 'place'.*--pool place"):
        fit(AGENT_SOURCE, distance_study, rename=DESIGN_OPTIONS["rename"], overrides=QUICK_OVERRIDES)


def test_fit_group_matches_cell_means_and_between_subject_sd(group_fit):
    estimates = group_fit.parameters.set_index("parameter")
    assert estimates["estimate"]["share"] == pytest.approx(0.2, abs=0.03)
    assert estimates[["low", "high"]].isna().all(axis=None) and "has no intervals" in " ".join(
        group_fit.flags
    )
    assert estimates["estimate"]["spread of share"] == pytest.approx(0.5, abs=0.12)
    means = group_fit.tables["predictions"].query("statistic == 'mean'")
    assert means["offset_cm"].tolist() == [10, 20, 40]
    assert means["observed"].between(means["low"], means["high"]).all()
    assert means["predicted"].iloc[2] == pytest.approx(4 * means["predicted"].iloc[0], rel=0.2)
    assert not group_fit.misfit


def test_fit_group_protocol_reproduces_predictions(group_fit, tmp_path):
    data = run(group_fit.protocol, tmp_path, subjects=32, overrides={"simulation.trace_hz": 0})
    means = measure_effects(data, "drift_cm").subject_cells.groupby("offset_cm", observed=True)["value"]
    predicted = group_fit.tables["predictions"].query("statistic == 'mean'")["predicted"].to_numpy()
    assert (np.abs(means.mean() - predicted) < 2.5 * means.sem()).all()


def test_fit_keeps_fits_separate_and_ranks_misspecified_one_last(distance_study, group_fit):
    data = distance_study
    edited = group_fit.protocol.read_text() + "# mine\n"
    group_fit.protocol.write_text(edited)
    misspecified_fit = fit(
        AGENT_SOURCE,
        data,
        free="window_s",
        overrides=QUICK_OVERRIDES | {"agent.parameters.share": 0.02},
        **DESIGN_OPTIONS,
    )
    assert (
        misspecified_fit.flags[0].startswith("Misfit")
        and "The data do not identify window_s." in misspecified_fit.flags
    )
    assert misspecified_fit.path.name == "fit-ClosedFormAgent-2"
    repeated_fit = fit(AGENT_SOURCE, data, free="share", overrides=QUICK_OVERRIDES, **DESIGN_OPTIONS)
    assert repeated_fit.to_dict() == group_fit.to_dict() and repeated_fit.protocol.read_text() == edited
    with pytest.raises(InputError, match="never replaced"):
        fit(AGENT_SOURCE, data, group_fit.protocol.parent, overrides=QUICK_OVERRIDES, **DESIGN_OPTIONS)

    last = compare(data).table.query("kind == 'fit'").iloc[-1]
    assert (
        last["fit"] == "fit-ClosedFormAgent-2" and last["misfit"] and last["shortfall"] > 2 * last["se"] > 0
    )


@pytest.mark.usefixtures("no_held_out_scores")
def test_fit_group_uses_rating_scale_of_data(tmp_path):
    """The rating 1 + 6 exp(−asynchrony / `window_s`) equals 6 and 3 at `window_s` = 0.55."""
    data = import_rhi_table(tmp_path, make_ratings(6, 3), scale="1..7")
    result = fit(
        AGENT_SOURCE,
        data,
        free="window_s",
        overrides=QUICK_OVERRIDES | {"agent.parameters.rating_noise": 0.8},
    )
    assert result.parameters["estimate"][0] == pytest.approx(0.55, abs=0.06)
    assert result.tables["predictions"]["predicted"][:2].tolist() == pytest.approx([6, 3], abs=0.25)
    assert "low: 1\n    high: 7" in result.protocol.read_text()


@pytest.mark.usefixtures("no_held_out_scores")
@pytest.mark.parametrize("subjects", [2, 300])
def test_fit_group_reports_misfit_first_for_any_simulated_sample_size(tmp_path, subjects):
    data = import_rhi_table(tmp_path, make_ratings(1, 1), scale="-3..3")
    overrides = QUICK_OVERRIDES | {"simulation.subjects": subjects, "agent.parameters.window_s": 0.05}
    result = fit(AGENT_SOURCE, data, free="share", overrides=overrides)
    assert (
        result.misfit
        and result.flags[0].startswith("Misfit")
        and "For ownership in the cell" in result.flags[0]
    )


@pytest.mark.usefixtures("no_held_out_scores")
def test_fit_group_keeps_unbounded_positive_parameter_above_zero(tmp_path):
    result = fit(
        AGENT_SOURCE,
        import_rhi_table(tmp_path, make_ratings(-2, -2)),
        free="window_s",
        overrides=QUICK_OVERRIDES,
    )
    assert 0 < result.parameters["estimate"][0] < 0.2


@pytest.mark.usefixtures("no_held_out_scores")
def test_fit_runs_user_agent_only_with_explicit_protocol(tmp_path):
    overrides = {
        "design.repetitions": 10,
        "simulation.subjects": 5,
        "simulation.step_s": 0.03,
        "agent.spread": {},
    }
    dataset = run(EXAMPLES / "cce.yaml", tmp_path, overrides=overrides | {"agent.parameters.light_rate": 1.5})
    agent = f"{EXAMPLES / 'accumulator.py'}:Accumulator"
    with pytest.raises(InputError, match="not run automatically"):
        fit(agent, dataset)
    result = fit(agent, dataset, free=["light_rate"], protocol=EXAMPLES / "cce.yaml", overrides=overrides)
    assert load_protocol(result.protocol).parameters.light_rate == pytest.approx(1.5, abs=0.4)
