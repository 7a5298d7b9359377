import numpy as np
import pandas as pd
import pytest

PARAMETERS = {
    "separation": 1.2,
    "drift_rate": 2.0,
    "non_decision_s": 0.3,
    "onset_gain": 1.5,
    "midway_gain": 0.9,
    "early_light": -0.2,
    "onset_light": 0.0,
    "midway_light": 0.4,
}
DRIFT_RATES = {"early": (2.4, 1.6), "onset": (3.0, 3.0), "midway": (1.08, 2.52)}
"""The incongruent and the congruent drift rate for each SOA."""


@pytest.mark.parametrize("hand", ["right", "left"])
def test_diffusion_agent_matches_analytic_accuracy_and_mean_time(subject_simulator, hand):
    agent = {"agent.model": "diffusion", "agent.parameters": PARAMETERS, "agent.spread": {}}
    task = {"acce.hand": hand, "acce.foreperiod_s": [0, 0.02], "design.practice.trials": 0}
    trials = pd.concat(
        subject_tables.trials
        for subject_tables in subject_simulator("acce", agent | task, range(1, 41), trials_only=True)
    )
    for (soa, congruent), cell in trials.query("status == 'ok'").groupby(["soa", "congruent"]):
        drift_rate, times = DRIFT_RATES[soa][int(congruent)], cell["response_time"]
        accuracy = 1 / (1 + np.exp(-1.2 * drift_rate))
        assert cell["correct"].mean() == pytest.approx(
            accuracy, abs=3.5 * np.sqrt((1 - accuracy) / len(cell))
        )
        assert times.mean() == pytest.approx(
            0.3 + 0.6 / drift_rate * np.tanh(0.6 * drift_rate), abs=3.5 * times.sem()
        )


def test_diffusion_agent_with_resting_hand_uses_early_light(subject_simulator):
    agent = {"agent.model": "diffusion", "agent.parameters": PARAMETERS, "agent.spread": {}}
    trials = pd.concat(
        tables.trials for tables in subject_simulator("cce", agent, range(1, 9), trials_only=True)
    )
    for congruent, cell in trials.query("status == 'ok'").groupby("congruent"):
        drift_rate, times = DRIFT_RATES["early"][int(congruent)], cell["response_time"]
        assert times.mean() == pytest.approx(
            0.3 + 0.6 / drift_rate * np.tanh(0.6 * drift_rate), abs=3.5 * times.sem()
        )
