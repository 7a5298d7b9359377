"""The checks of estimates and their warnings, which all estimators share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..models.free_parameter import FreeParameter
from ..numerics import BoolArray, FloatArray
from ..support.text_formatting import format_subjects

_BOUND_TOLERANCE = 1e-6
_MAX_IDENTIFIED_VARIANCE = 1.0
_MAX_CORRECTION = 0.5
"""These three limits are on the parameters' scales."""


def is_at_bound(point: FloatArray, low: FloatArray, high: FloatArray) -> BoolArray:
    """Return a mask of the elements of `point` that are at the bound `low` or `high`."""
    return (point <= low + _BOUND_TOLERANCE) | (point >= high - _BOUND_TOLERANCE)


def is_unidentified(variances: FloatArray) -> BoolArray:
    """Return a mask of the estimates whose `variances` show that the data do not identify them."""
    return variances > _MAX_IDENTIFIED_VARIANCE


def clip_correction(correction: FloatArray) -> FloatArray:
    """Limit a linear `correction` of estimates, which is accurate only near the optimum."""
    return np.clip(correction, -_MAX_CORRECTION, _MAX_CORRECTION)


@dataclass(frozen=True)
class ParameterDiagnostics:
    """The outcome of the checks of one parameter. Each is one boolean for the group, or one per subject.

    Attributes:
        parameter: The checked parameter.
        at_bound: The result of `is_at_bound`.
        unidentified: The result of `is_unidentified`.
        bound_advice: A sentence to append to the warning about a bound.
    """

    parameter: FreeParameter
    at_bound: np.bool_ | BoolArray
    unidentified: np.bool_ | BoolArray
    bound_advice: str = ""


def list_fit_warnings(
    diagnostics: Iterable[ParameterDiagnostics],
    subjects: Sequence[str],
    *,
    converged: bool,
    has_few_subjects: bool = False,
) -> list[str]:
    """Return the warnings about a fit and each of its parameters.

    A bound distorts the variance of the group estimate, so the group's `unidentified` is reported only if no
    estimate of the parameter is at a bound.
    """

    def format_subject_suffix(mask: Any) -> str:
        return f" for {format_subjects(np.array(subjects)[mask].tolist())}" if mask.ndim else ""

    flags = [] if converged else ["The fit did not converge."]
    if has_few_subjects:
        flags.append("With so few subjects, the intervals hold for these subjects alone.")
    for result in diagnostics:
        parameter = result.parameter
        if result.at_bound.any():
            bounds = f"{parameter.low:.4g} to {parameter.high:.4g}"
            flag = f"{parameter.name} is at a bound ({bounds}){format_subject_suffix(result.at_bound)}."
            flags.append(f"{flag} {result.bound_advice}".rstrip())
        if result.unidentified.any() and (result.unidentified.ndim or not result.at_bound.any()):
            flags.append(
                f"The data do not identify {parameter.name}{format_subject_suffix(result.unidentified)}."
            )
    return flags
