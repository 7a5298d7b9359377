import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yokelab.analysis import estimate_kl, kl_divergence
from yokelab.support.errors import InputError

OBSERVED, MODEL = np.split(np.random.default_rng(0).normal(size=(500, 1122)), [122], axis=1)
parametrize_methods = pytest.mark.parametrize("method", ["perez-cruz", "knn"])


def compute_mean_kl(observed, model, **options):
    return np.mean([kl_divergence(*pair, **options) for pair in zip(observed, model, strict=True)])


def to_rts(values, step=0):
    rts = 0.6 * np.exp(0.25 * values)
    return np.round(rts / step) * step if step else rts


@parametrize_methods
@pytest.mark.parametrize("steps", [(0, 0), (0.001, 0.001), (0.0167, 0.0167), (0.0167, 0), (0.001, 0.0167)])
def test_kl_divergence_is_zero_for_same_distribution_at_any_rounding(method, steps):
    assert abs(compute_mean_kl(*map(to_rts, (OBSERVED, MODEL), steps), method=method)) < 0.05


@parametrize_methods
@pytest.mark.parametrize("transform", [np.asarray, np.exp])
@pytest.mark.parametrize("shift", [1, 2**0.5, -(2**0.5)])
def test_kl_divergence_matches_shifted_normals_and_log_normals(method, transform, shift):
    value = compute_mean_kl(transform(OBSERVED + shift), transform(MODEL), method=method)
    assert value == pytest.approx(shift**2 / 2, abs=0.08)


def test_kl_divergence_needs_resolution_for_noisy_frame_times():
    noisy = to_rts(OBSERVED, 1 / 60) + np.random.default_rng(1).normal(0, 1e-4, OBSERVED.shape)
    assert compute_mean_kl(noisy, to_rts(MODEL)) > 1
    assert abs(compute_mean_kl(noisy, to_rts(MODEL), resolution=1 / 60)) < 0.05


@parametrize_methods
def test_kl_divergence_is_zero_for_identical_samples(method):
    assert abs(kl_divergence(MODEL[0], MODEL[0], method=method)) < 0.05


@given(st.floats(1e-3, 1e3), st.floats(-100, 100))
def test_kl_divergence_is_invariant_to_units_and_order(scale, offset):
    observed, model = np.round(OBSERVED[0], 1), np.round(MODEL[0], 1)
    transformed = kl_divergence(scale * observed[::-1] + offset, scale * model + offset)
    assert transformed == pytest.approx(kl_divergence(observed, model), abs=1e-4)


def test_kl_divergence_weigert2021_method_adds_one():
    assert compute_mean_kl(OBSERVED, MODEL, method="weigert2021") == pytest.approx(1, abs=0.05)


def test_estimate_kl_interval_and_noise_floor_are_calibrated():
    estimates = [estimate_kl(*pair) for pair in zip(OBSERVED[:60], MODEL[:60], strict=True)]
    values = np.array(list(map(kl_divergence, OBSERVED, MODEL)))
    assert [estimate.value for estimate in estimates] == values[:60].tolist()
    assert np.mean([estimate.high - estimate.low for estimate in estimates]) == pytest.approx(
        3.92 * values.std(), rel=0.15
    )
    assert np.mean([estimate.floor_high for estimate in estimates]) == pytest.approx(
        np.quantile(values, 0.95), abs=0.03
    )
    assert not any(estimate.flags for estimate in estimates)


def test_estimate_kl_flags_low_bias_for_narrow_model():
    estimate = estimate_kl(3 * OBSERVED[0], MODEL[0])
    assert estimate.value < 4 - np.log(3) - 0.5
    assert "too low" in estimate.flags[0]


@pytest.mark.parametrize(
    "invalid_sample", [[1, 2], np.ones(50), ["a"] * 20, np.r_[OBSERVED[0], np.inf], OBSERVED]
)
def test_kl_divergence_rejects_invalid_samples(invalid_sample):
    with pytest.raises(InputError, match="observed"):
        kl_divergence(invalid_sample, MODEL[0])


def test_estimate_kl_subject_resampling_calibrates_noise_floor():
    rng = np.random.default_rng(0)
    subject = np.repeat(range(8), 50)
    outcomes = []
    for _ in range(30):
        groups = [(rng.normal(size=8)[subject] + rng.normal(0, 0.5, 400)).round(2) for _ in range(2)]
        estimates = estimate_kl(*groups, subjects=(subject, subject)), estimate_kl(*groups)
        outcomes.append(
            [(estimate.value > estimate.floor_high, estimate.high - estimate.low) for estimate in estimates]
        )
    (subject_exceedance_rate, subject_interval_width), (trial_exceedance_rate, trial_interval_width) = (
        np.mean(outcomes, axis=0)
    )
    assert subject_exceedance_rate < 0.15 < 0.5 < trial_exceedance_rate
    assert subject_interval_width > 2 * trial_interval_width
    assert "few subjects" in estimate_kl(*groups, subjects=(subject, 0 * subject)).flags[0]


@pytest.mark.parametrize("model", [MODEL[0], MODEL[1, :10] + 5, np.append(MODEL[2], OBSERVED[0, :40])])
def test_kl_divergence_knn_matches_brute_force_search(model):
    def compute_third_neighbor_distances(sample):
        distances = np.abs(OBSERVED[0, :, None] - sample)
        return np.sort(np.where(distances > 0, distances, np.inf))[:, 2]

    expected = np.log(
        compute_third_neighbor_distances(model) / compute_third_neighbor_distances(OBSERVED[0])
    ).mean() + np.log(len(model) / 121)
    assert kl_divergence(OBSERVED[0], model, method="knn") == pytest.approx(expected)
