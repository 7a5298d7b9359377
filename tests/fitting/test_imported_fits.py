"""Tests of the predictive check and the twins of imported data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from yokelab.dataset import import_tables
from yokelab.fitting.cells import FitData
from yokelab.fitting.design import match_protocol_to_data
from yokelab.fitting.imported_yokes import build_imported_yokes
from yokelab.fitting.predictive_check import check_replicates
from yokelab.fitting.simulated.predictor import count_copies
from yokelab.fitting.simulated.trial_simulator import TrialSimulator
from yokelab.protocols.battery_loading import load_battery
from yokelab.runner import load_protocol, run
from yokelab.support.errors import InputError, ProtocolWarning

QUICK_OVERRIDES = {"rhi.duration_s": 3.1, "rhi.baseline_s": 0, "rhi.probes": 1, "simulation.step_s": 0.05}
AGENT_SOURCE = f"{Path(__file__).with_name('closed_form_agent.py')}:ClosedFormAgent"
REVERSED_DRIFTS = np.ravel(
    [
        [0.5, 4.2, 0.0, 0.9, -1.3, -1.2, 4.5, 4.7, 0.1, 0.4, 1.1, 1.1],
        [1.8, 2.7, 3.1, 2.7, 1.4, 3.5, 0.5, 2.4, -0.2, 1.7, 1.7, 3.0],
    ]
)


@pytest.fixture(scope="module")
def unbalanced_dataset(tmp_path_factory):
    """Two subjects in different groups, of whom the first lacks one cell and one trial of another."""
    rows = [
        (subject, group, stimulation, distance, 0.1 * distance + repetition, 1, -2)
        for subject, group in (("A", "patient"), ("B", "healthy"))
        for stimulation in ("sync", "async")
        for distance in (10, 20)
        for repetition in range(2)
    ]
    columns = ["subject", "group", "stimulation", "distance", "drift_cm", "ownership", "control"]
    table = pd.DataFrame(rows[3:], columns=columns)
    options = {"factors": ["group", "distance"], "positive": "towards", "scale": "-3..3"}
    return import_tables(table, "rhi", tmp_path_factory.mktemp("unbalanced") / "data", **options)


def test_check_replicates_flags_reversed_effect_and_control_ratings(tmp_path):
    """`touch_weight` has the value that `fit embodied` finds for these drifts."""
    table = pd.DataFrame({"subject": np.repeat(range(1, 13), 2), "stimulation": ["sync", "async"] * 12})
    table = table.assign(drift_cm=REVERSED_DRIFTS, ownership=-2, control=np.resize([3, 2, 1], 24))
    dataset = import_tables(table, "rhi", tmp_path / "data", positive="towards", scale="-3..3")
    protocol = load_protocol("rhi", QUICK_OVERRIDES)
    data = FitData(dataset.trials, dataset.declaration, protocol.sections.analysis.exclusions)
    simulator = TrialSimulator(match_protocol_to_data(protocol, data, imported=True), data)
    copy_count = count_copies(data, is_held_out=False)
    checks, _ = check_replicates(data, simulator.simulate({"touch_weight": 0.04}, "replicates", copy_count))
    failed = {(check.measure, check.kind) for check in checks if check.status == "failed"}
    assert {("drift_cm", "planned contrast"), ("control", "mean")} <= failed


def test_match_protocol_to_data_adds_control_items(unbalanced_dataset):
    protocol = load_protocol("rhi", {"rhi.items": [{"about": "ownership", "text": "It was mine."}]})
    trials = unbalanced_dataset.trials.drop(columns="distance")
    data = FitData(trials, unbalanced_dataset.declaration, protocol.sections.analysis.exclusions)
    items = match_protocol_to_data(protocol, data, imported=True).paradigm.settings.items
    assert [item.about for item in items] == ["ownership", "control"]


def test_run_gives_twins_of_imported_subjects_their_cells_and_parameters(unbalanced_dataset, tmp_path):
    overrides = QUICK_OVERRIDES | {
        "agent.model": AGENT_SOURCE,
        "agent.twins": {"A": {"share": 0.05}, "B": {"share": 0.4}},
        "design.factors.offset_cm": [10, 20],
    }
    twins = run("rhi", tmp_path, overrides=overrides, yoke=unbalanced_dataset.path)
    assert twins.participants[["twin_of", "group", "share"]].to_numpy().tolist() == [
        ["A", "patient", 0.05],
        ["B", "healthy", 0.4],
    ]
    keys = ["subject", "stimulation", "distance"]
    simulated = twins.trials.assign(distance=twins.trials["offset_cm"].abs())
    assert simulated.value_counts(keys).to_dict() == unbalanced_dataset.trials.value_counts(keys).to_dict()


def test_build_imported_yokes_reports_factor_without_unique_match(unbalanced_dataset):
    with pytest.warns(ProtocolWarning, match="no factor distance"):
        build_imported_yokes(unbalanced_dataset, load_battery("rhi"))
    ambiguous = load_battery(
        "rhi", {"design.factors.offset_cm": [10, 20], "design.factors.turn_deg": [10, 20]}
    )
    with pytest.raises(InputError, match="has the levels of offset_cm and turn_deg"):
        build_imported_yokes(unbalanced_dataset, ambiguous)
