"""The choice of a psychometric curve's shape, and of its floor in a forced-choice task."""

from collections.abc import Callable

from scipy import special

from .curves import Shape
from .result import PsychometricFit

_WINDOW_MARGIN = 3.0
"""The log-likelihood margin that a window needs to be selected, since half a window resembles a slope."""
_LOG_PRIORS = {2: 1.0, 3: 0.0, 4: 0.0}
"""The usual numbers of alternatives, each with the amount that is added to its log-likelihood."""
_RECORDED_LOG_PRIOR = 6.0
"""That amount for the number of recorded responses, which is wrong if they also code confidence."""
_FLOOR_ALPHA = 0.001
CurveFitter = Callable[..., PsychometricFit]
"""`fit_psychometric` with its trials and columns bound, so that it takes the shape and `guess_rate`."""


def select_shape(fit: CurveFitter, guess_rate: float | None = None) -> PsychometricFit:
    """Return the best of a rising, a falling and a window-shaped curve."""
    margins: dict[Shape, float] = {"rising": 0, "falling": 0, "window": _WINDOW_MARGIN}
    fits = [fit(shape, guess_rate=guess_rate) for shape in margins]
    return max(fits, key=lambda candidate: candidate.log_likelihood - margins[candidate.shape])


def infer_alternative_count(fit: CurveFitter, response_count: int | None) -> int | None:
    """Return the most probable number of alternatives of an accuracy curve, whose floor is its reciprocal.

    Args:
        fit: Fits the accuracy.
        response_count: The number of different responses that a subject gave, if they were recorded.

    Returns:
        None if the accuracy falls significantly below that floor, as the hit rate of a yes/no task does.
    """
    free = select_shape(fit)
    log_priors = _LOG_PRIORS | ({response_count: _RECORDED_LOG_PRIOR} if response_count else {})
    log_likelihoods = {count: fit(free.shape, guess_rate=1 / count).log_likelihood for count in log_priors}
    count = max(log_priors, key=lambda count: log_likelihoods[count] + log_priors[count])
    p = special.chdtrc(len(free.curves), max(0, 2 * (free.log_likelihood - log_likelihoods[count])))
    return None if p < _FLOOR_ALPHA and free.cells["observed"].min() < 1 / count else count
