"""Tests of the prior that agents and analyses share."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from yokelab import agent
from yokelab.analysis import GroupParameter
from yokelab.support.errors import InputError
from yokelab.support.prior import Prior


def test_prior_is_exported_by_agent_and_held_by_group_parameter():
    assert agent.Prior is Prior
    parameter = GroupParameter("height", centre=0, sd=2)
    assert parameter.prior == Prior(0, 2, None)
    assert replace(parameter, spread=1).prior == Prior(0, 2, 1)
    assert GroupParameter.from_prior("height", parameter.prior) == parameter


@pytest.mark.parametrize(
    "values", [(math.nan, 1, 1), (0, 0, 1), (0, math.inf, 1), (0, 1, -1), (0, None, 1), ("a", 1, None)]
)
def test_prior_rejects_invalid_values(values):
    with pytest.raises(InputError, match="centre={}, sd={} and spread={}".format(*values)):
        Prior(*values)
    with pytest.raises(InputError, match="GroupParameter height: A prior needs"):
        GroupParameter("height", *values)


@given(st.floats(-5, 5), st.floats(0.1, 5), st.floats(0.1, 5), st.floats(-5, 5))
def test_compute_penalties_matches_normal_log_density(centre, sd, spread, value):
    def compute_expected(total_sd):
        return stats.norm.logpdf(centre, centre, total_sd) - stats.norm.logpdf(value, centre, total_sd)

    values = np.full(3, value)
    assert Prior(centre, sd, None).compute_penalties(values).sum() == pytest.approx(compute_expected(sd))
    assert Prior(centre, sd, spread).compute_penalties(values) == pytest.approx(
        compute_expected(math.hypot(sd, spread))
    )


def test_to_effect_prior_centres_on_zero_and_divides_scales():
    assert Prior(3, 2, 1).to_effect_prior(4) == Prior(0, 0.5, 0.25)
    assert Prior(3, 2, None).to_effect_prior() == Prior(0, 2, None)


def test_scaled_prior_transforms_centre_within_domain():
    parameter = agent.FreeParameter("gain", 0.1, 10, prior=Prior(math.e, 2))
    assert parameter.scaled_prior == Prior(1, 2)
    with pytest.raises(InputError, match=r"FreeParameter gain: .* 0 < centre < inf, not 0"):
        _ = replace(parameter, prior=Prior(0, 2)).scaled_prior
