"""A likelihood's analytic gradient, converted to the scales on which its parameters are estimated."""

import numpy as np

from ...agent.likelihood import GradientFunction
from ...numerics import BoolArray, FloatArray, forward_derivatives
from .candidates import CandidateModel

_PENALTY_STEP = 1e-6


def make_scaled_gradient(
    candidate: CandidateModel, trial_mask: BoolArray | bool = True
) -> GradientFunction | None:
    """Return a function from a point to each unit's log-likelihood of `trial_mask`, and its gradient.

    Return None if the likelihood has no analytic gradient.
    """
    likelihood = candidate.likelihood
    evaluate = likelihood.make_gradient_function(np.broadcast_to(trial_mask, likelihood.data.unit.shape))
    if evaluate is None:
        return None
    scales = np.array([parameter.scale for parameter in likelihood.parameters])
    is_linear, is_logit = scales == "linear", scales == "logit"
    units = np.array([parameter.unit for parameter in likelihood.parameters], float)
    exponent_factors, logit_factors, linear_factors = 1.0 - is_linear, 1.0 * is_logit, is_linear * units

    def evaluate_point(point: FloatArray) -> tuple[FloatArray, FloatArray]:
        exponentials = np.exp(point * exponent_factors) * exponent_factors
        denominators = 1 + exponentials * logit_factors
        values = exponentials / denominators
        log_likelihoods, gradient = evaluate(values + point * linear_factors)
        return log_likelihoods, gradient * (values / denominators + linear_factors)

    return evaluate_point


def make_penalized_cost(candidate: CandidateModel, trial_mask: BoolArray | bool) -> GradientFunction | None:
    """Return the negative of `make_scaled_gradient` plus the candidate's penalties, or None."""
    evaluate_point = make_scaled_gradient(candidate, trial_mask)
    if evaluate_point is None:
        return None

    def compute_costs(point: FloatArray) -> tuple[FloatArray, FloatArray]:
        log_likelihoods, gradient = evaluate_point(point)
        penalties, penalty_gradient = forward_derivatives(candidate.compute_penalties, point, _PENALTY_STEP)
        return penalties - log_likelihoods, penalty_gradient.T - gradient

    return compute_costs
