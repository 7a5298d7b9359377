import numpy as np
import pytest
from scipy import optimize

from yokelab.numerics import derivatives, forward_derivatives, minimise, minimise_by_unit, second_derivatives


def evaluate_rosenbrock(point):
    return optimize.rosen(point), optimize.rosen_der(point)


def test_minimise_converges_on_rosenbrock():
    result = minimise(evaluate_rosenbrock, [-1.2, 1, 0.5], tolerance=1e-12)
    assert result.converged
    assert result.point == pytest.approx(np.ones(3), abs=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_minimise_matches_scipy_on_bounded_least_squares(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(12, 6)) * rng.lognormal(size=6)
    target = 3 * rng.normal(size=12)

    def compute_cost(point):
        residuals = matrix @ point - target
        return residuals @ residuals / 2, residuals @ matrix

    result = minimise(compute_cost, np.zeros(6), -0.3, 0.5, tolerance=1e-12)
    assert result.converged
    assert result.point == pytest.approx(optimize.lsq_linear(matrix, target, (-0.3, 0.5), "bvls").x, abs=1e-4)


def test_minimise_avoids_infinite_cost_and_reports_non_convergence():
    def evaluate_barrier(point):
        return (100 * point[0] - np.log(point[0]), 100 - 1 / point) if point[0] > 0 else (np.inf, point)

    assert minimise(evaluate_barrier, [0.5]).point == pytest.approx([0.01], rel=1e-3)
    assert not minimise(evaluate_barrier, [-1]).converged
    assert not minimise(lambda point: (point[0], np.ones(1)), [0], longest_step=1).converged


@pytest.mark.parametrize("max_slope", [np.inf, 0.2])
def test_minimise_by_unit_fits_unit_intercepts_and_shared_slope(max_slope):
    unit = np.repeat(np.arange(6), 40)
    x = np.tile([-1.0, 1.0], 120)
    y = unit / 3 + 0.7 * x + np.random.default_rng(0).normal(size=240)
    result = minimise_by_unit(
        lambda point: (y - point[unit, 0] - point[unit, 1] * x) ** 2 / 2,
        unit,
        np.zeros((6, 2)),
        -np.inf,
        [np.inf, max_slope],
        np.array([False, True]),
        tolerance=1e-8,
    )
    assert result.converged
    assert result.point[:, 0] == pytest.approx(np.bincount(unit, y) / 40, abs=1e-3)
    assert result.point[:, 1] == pytest.approx(min(max_slope, np.mean(x * y)), abs=1e-3)


def test_derivatives_match_analytic_rosenbrock_derivatives():
    point = np.array([0.3, -1.5, 2.0])
    gradient = optimize.rosen_der(point)
    assert derivatives(optimize.rosen, point) == pytest.approx(gradient)
    value, numeric_gradient = forward_derivatives(
        lambda points: optimize.rosen(points.T), point, [1e-7, -1e-7, 1e-7], batched=True
    )
    assert value == optimize.rosen(point)
    assert numeric_gradient == pytest.approx(gradient, rel=1e-5)
    numeric_gradient, hessians = second_derivatives(
        lambda points: optimize.rosen(points.T), np.array([point, -point]), 1e-3
    )
    assert numeric_gradient[:, 0] == pytest.approx(gradient, rel=1e-4)
    assert hessians[..., 1] == pytest.approx(optimize.rosen_hess(-point), abs=1e-2)
