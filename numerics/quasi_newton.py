"""A bounded quasi-Newton search (Nocedal and Wright 2006, ch. 6 and 7.4).

The cost is a sum over units, such as subjects. Each unit has unit-specific and shared parameters and its own
Hessian estimate, so the work is linear in the number of units. An ordinary problem has one unit. Points are
units × parameters, and constant within a shared column.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .arrays import BoolArray, FloatArray

MAX_DAMPING = 1e8
"""A search has stalled once its steps are damped by more than this factor."""
_MAX_ITERATIONS = 1000
_STALL_TOLERANCE_FACTOR = 1e4
"""A search that stalls from rounding error has converged if its predicted decrease is below this multiple of
the tolerance.
"""


@dataclass
class Search:
    """The state of a search, which `run` advances."""

    low: FloatArray
    high: FloatArray
    shared: BoolArray
    """For each parameter, whether all units have one value."""
    max_step: float
    point: FloatArray
    costs: FloatArray
    gradient: FloatArray
    hessian: FloatArray
    """The Hessian estimate B, with shape units × parameters × parameters."""

    def run(
        self,
        compute_costs: Callable[[FloatArray], FloatArray],
        compute_gradient: Callable[[FloatArray], FloatArray],
        tolerance: float,
    ) -> bool:
        """Iterate to a minimum, and return whether the predicted decrease fell below `tolerance`.

        `compute_gradient` is called only at the point of the latest `compute_costs` call.
        """
        damping = np.ones(len(self.point))  # The factor by which each unit's steps are divided.
        for _ in range(_MAX_ITERATIONS):
            try:
                predicted_decrease, proposal = self._propose_step(damping)
            except np.linalg.LinAlgError:  # The Hessian is singular where a parameter diverges.
                return False
            if not tolerance <= predicted_decrease < np.inf:
                return -np.inf < predicted_decrease < tolerance
            if damping.min() > MAX_DAMPING:
                return predicted_decrease < min(_STALL_TOLERANCE_FACTOR * tolerance, 0.01 * len(damping))
            step = proposal - self.point
            costs = compute_costs(proposal.copy())
            with np.errstate(all="ignore"):
                product = np.vecdot(self.hessian, step[:, None])  # B s
                curvature, changes = np.vecdot(step, product), costs - self.costs
                is_accurate = changes - np.vecdot(step, self.gradient) <= damping * curvature + 1e-9
                is_improved = changes.sum() < 0
            if is_improved:
                damping = np.where(is_accurate, np.maximum(1.0, damping / 9), 3 * damping)
                gradient = np.array(compute_gradient(proposal), float)
                self._update_hessian(step, product, curvature, gradient - self.gradient)
                self.point, self.costs, self.gradient = proposal, costs, gradient
            else:
                damping[~is_accurate | is_accurate.all()] *= 3
        return False

    @np.errstate(all="ignore")
    def _propose_step(self, damping: FloatArray) -> tuple[float, FloatArray]:
        """Return the predicted decrease of an undamped Newton step, and the point after the damped step."""
        gradient, shared = self.gradient, self.shared
        slopes = np.where(shared, gradient.sum(axis=0), gradient)
        is_free = np.where(slopes > 0, self.point > self.low, self.point < self.high)
        is_local = (is_free & ~shared)[:, :, None]
        hessian = damping[:, None, None] * self.hessian
        common = (is_free[0] & shared).nonzero()[0]
        columns = np.concatenate([-gradient[:, :, None], hessian.take(common, axis=2)], axis=2)
        solved = np.linalg.solve(
            np.where(is_local & is_local.mT, hessian, np.eye(len(shared))), columns * is_local
        )
        step, max_shared_step = solved[:, :, 0], self.max_step
        if len(common):  # The Schur complement eliminates the unit-specific parameters.
            reduced = (columns[:, common] - hessian[:, common] @ solved).sum(axis=0)
            shared_step = np.linalg.solve(reduced[:, 1:], reduced[:, 0])
            step = step - solved[:, :, 1:] @ shared_step
            step[:, common] = shared_step
            max_shared_step = np.abs(shared_step).max(initial=self.max_step)
        predicted_decrease = damping @ np.vecdot(step, np.vecdot(hessian, step[:, None])) / 2
        if self.max_step < np.inf:
            max_unit_steps = np.abs(step).max(axis=1, keepdims=True, initial=max_shared_step)
            step *= self.max_step / np.where(shared, max_shared_step, max_unit_steps)
        return float(predicted_decrease), np.minimum(self.high, np.maximum(self.low, self.point + step))

    @np.errstate(all="ignore")
    def _update_hessian(
        self, step: FloatArray, product: FloatArray, curvature: FloatArray, gradient_change: FloatArray
    ) -> None:
        """Update each B by BFGS, with Powell's (1978) damping to keep it positive definite."""
        excess = curvature - np.vecdot(step, gradient_change)
        weight = np.where(excess > 0.8 * curvature, 0.8 * curvature / excess, 1.0)
        change = gradient_change + (1 - weight[:, None]) * (product - gradient_change)
        update = change[:, :, None] * (change / np.vecdot(step, change)[:, None])[:, None]
        update -= product[:, :, None] * (product / curvature[:, None])[:, None]
        self.hessian += np.where(((curvature > 1e-100) & (curvature < np.inf))[:, None, None], update, 0.0)
