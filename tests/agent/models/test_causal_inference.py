import numpy as np
import pandas as pd
import pytest
from scipy import stats

from yokelab.agent.models.causal_inference import compute_common_cause_log_evidence


def test_compute_common_cause_log_evidence_matches_gaussian_densities():
    observations, sds, prior_sd = np.array([3.0, -1.0]), np.array([0.7, 2.0]), 5.0
    common_log_density = stats.multivariate_normal(cov=np.diag(sds**2) + prior_sd**2).logpdf(observations)
    separate_log_density = stats.multivariate_normal(cov=np.diag(sds**2 + prior_sd**2)).logpdf(observations)
    assert compute_common_cause_log_evidence(*observations, *sds, prior_sd) == pytest.approx(
        common_log_density - separate_log_density
    )


def simulate_mean_drift(simulate_slots, offset_cm, **parameters):
    settings = {
        "agent": {"model": "causal_inference", "parameters": parameters, "spread": {}},
        "design.factors.position": ["right"],
        "rhi": {"offset_cm": offset_cm, "duration_s": 6, "sync_delay_s": [0, 0], "async_delay_s": [0.5, 1]},
    }
    tables = simulate_slots("rhi", settings, range(1, 5), trials_only=True)
    return (
        pd.concat([subject_tables.trials for subject_tables in tables])
        .groupby("stimulation")["drift_cm"]
        .mean()
    )


def test_causal_inference_agent_drifts_only_with_synchronous_strokes(subject_simulator):
    means = simulate_mean_drift(subject_simulator, 15)
    assert means["sync"] == pytest.approx(15, abs=1)
    assert abs(means["async"]) < 0.5


def test_causal_inference_agent_prior_width_limits_illusion_range(subject_simulator):
    narrow_priors = {"position_prior_sd_cm": 100, "time_prior_sd_s": 10}
    assert simulate_mean_drift(subject_simulator, 3, **narrow_priors)["sync"] > 2
    assert abs(simulate_mean_drift(subject_simulator, 12, **narrow_priors)["sync"]) < 0.5
