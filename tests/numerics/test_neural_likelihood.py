"""Tests of the learned likelihood against a Gaussian model, whose likelihood is known."""

import numpy as np
import pytest
from scipy import special

from yokelab.numerics.neural_likelihood import NeuralLikelihood, normalize_weights

NOISE_SD = 0.5


@pytest.fixture(scope="module")
def likelihood():
    """The statistics are the first parameter plus noise, and pure noise. The second has no effect."""
    rng = np.random.default_rng(11)
    points = rng.normal(size=(3000, 2))
    statistics = points * [1, 0] + NOISE_SD * rng.normal(size=points.shape)
    return NeuralLikelihood.train(points, statistics, rng)


def test_neural_likelihood_gives_conjugate_posterior_under_another_prior(likelihood):
    rng = np.random.default_rng(12)
    particles = rng.normal(0.5, 0.5, (20_000, 2))
    statistics = np.column_stack([np.linspace(-0.5, 1.5, 9), rng.normal(0, NOISE_SD, 9)])
    weights = normalize_weights(likelihood.evaluate_pairs(statistics, particles))
    means = weights @ particles
    sds = np.sqrt(weights @ particles**2 - means**2)
    assert means[:, 0] == pytest.approx((0.5 + statistics[:, 0]) / 2, abs=0.25 * 0.5**1.5)
    assert sds[:, 0] == pytest.approx(0.5**1.5, rel=0.1)
    assert means[:, 1] == pytest.approx(0.5, abs=0.25 * 0.5) and sds[:, 1] == pytest.approx(0.5, rel=0.1)


def test_neural_likelihood_gradient_matches_finite_differences(likelihood):
    points, statistics = np.random.default_rng(13).normal(size=(2, 30, 2))
    embeddings = likelihood.embed(statistics)
    values, gradients = likelihood.evaluate(embeddings, points)
    assert values == pytest.approx(np.diag(likelihood.evaluate_pairs(statistics, points)), abs=1e-4)
    for gradient, step in zip(gradients.T, 0.01 * np.eye(2), strict=True):
        upper, lower = (likelihood.evaluate(embeddings, points + sign * step)[0] for sign in (1, -1))
        assert gradient == pytest.approx((upper - lower) / 0.02, abs=0.01)


def test_neural_likelihood_of_large_sample_is_flat_in_parameter_without_effect(likelihood):
    """An error that depends only on the parameter would be multiplied by the number of subjects."""
    rng = np.random.default_rng(14)
    statistics = rng.normal(size=(2000, 2)) * [np.hypot(1, NOISE_SD), NOISE_SD]
    first = special.ndtri(np.linspace(0.005, 0.995, 100))
    means = [
        special.logsumexp(
            likelihood.evaluate_pairs(statistics, np.column_stack([first, 0 * first + x])), 1
        ).mean()
        for x in np.linspace(-2, 2, 9)
    ]
    assert 58 * np.ptp(means) < 1
