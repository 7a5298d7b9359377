import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from yokelab.numerics import Noise, key_of


def test_noise_has_expected_distribution_and_uncorrelated_draws():
    noise = Noise(range(50_000))
    draws = np.hstack([noise.normal("a", 0, 2), noise.normal("a", 1), noise.normal("b", 0)])
    assert stats.kstest(draws.ravel(), "norm").pvalue > 0.01
    assert stats.kstest(noise.uniform("a", 0, 3).ravel(), "uniform").pvalue > 0.01
    correlations = np.corrcoef(np.hstack([draws[1:], draws[:-1, :1]]).T)
    assert np.abs(correlations - np.eye(5)).max() < 0.02


@given(st.lists(st.integers(0, 2**64 - 1), min_size=2, max_size=8), st.integers(0, 10**6))
def test_noise_row_is_independent_of_batch(keys, counter):
    batch_draws = Noise(keys).normal("stream", counter, 3)
    assert (Noise(keys[-1:]).normal("stream", counter, 3) == batch_draws[-1]).all()


def test_key_of_distinguishes_names():
    assert len({key_of(1, 23), key_of(12, 3), key_of(0, 1), key_of(1, 0)}) == 4
