"""Between-subject variability of simulated subjects."""

import math
from collections.abc import Mapping
from functools import lru_cache
from statistics import NormalDist
from typing import Any, Literal, TypeVar

from pydantic.fields import FieldInfo

from ..models.free_parameter import FreeParameter
from ..numerics import stream_of
from ..support.settings import Settings

SettingsT = TypeVar("SettingsT", bound=Settings)
_STANDARD_NORMAL = NormalDist()


def get_field_bounds(field: FieldInfo) -> tuple[float, float]:
    """Return the lower and upper bound of a parameter's `field`. Either may be infinite."""
    limits = {
        name: getattr(constraint, name)
        for constraint in field.metadata
        for name in ("ge", "gt", "le", "lt")
        if hasattr(constraint, name)
    }
    return limits.get("ge", limits.get("gt", -math.inf)), limits.get("le", limits.get("lt", math.inf))


def get_field_scale(field: FieldInfo) -> Literal["logit", "log", "linear"]:
    """Return the scale on which subjects differ in a parameter, derived from the bounds of `field`."""
    low, high = get_field_bounds(field)
    if (low, high) == (0, 1):
        return "logit"
    return "log" if low >= 0 else "linear"


def convert_spread(typical: Settings, parameter: FreeParameter, value: float, sd: float) -> float:
    """Convert a between-subject `sd` at `value` from the scale of `parameter` to that of `agent.spread`."""
    slope = (
        parameter.unit if parameter.scale == "linear" else _compute_scale_derivative(parameter.scale, value)
    )
    sampling_scale = _get_domain(type(typical), parameter.name)[0]
    return min(float(sd * slope / _compute_scale_derivative(sampling_scale, value)), 10.0)


def _compute_scale_derivative(scale: str, value: float) -> float:
    """Return the derivative of `value` with respect to its transform on `scale`."""
    derivatives = {"linear": 1.0, "log": value, "logit": value * (1 - value)}
    return max(derivatives[scale], 1e-12)


@lru_cache(maxsize=1024)
def _get_domain(schema: type[Settings], name: str) -> tuple[str, float, float]:
    field = schema.model_fields[name]
    return get_field_scale(field), *get_field_bounds(field)


@lru_cache(maxsize=64)
def _get_search_bounds(agent: Any) -> dict[str, tuple[float, float]]:
    """Return the bounds of each `FreeParameter` that the class `agent` or its likelihood declares."""
    entries = (*agent.free, *getattr(agent.Likelihood, "parameters", ()))
    return {entry.name: (entry.low, entry.high) for entry in entries if isinstance(entry, FreeParameter)}


def draw_subject(
    agent: Any,
    typical: SettingsT,
    between_subject_sds: Mapping[str, float],
    seed: int,
    slot: int,
) -> SettingsT:
    """Draw one subject's parameters from a normal distribution around `typical`.

    An SD in `between_subject_sds` is on the logit scale for a probability, on the log scale for a
    non-negative parameter (so 0.2 is about 20%), and otherwise in the parameter's natural unit. A value
    is clipped to the bounds of its field or, if that has none, to those of its `FreeParameter`.
    """
    values = {}
    for name, sd in between_subject_sds.items():
        quantile = min(max(stream_of(seed, slot, "subject", name).random(), 1e-9), 1 - 1e-9)
        shift = sd * _STANDARD_NORMAL.inv_cdf(quantile)
        value = getattr(typical, name)
        scale, low, high = _get_domain(type(typical), name)
        if (low, high) == (-math.inf, math.inf):
            low, high = _get_search_bounds(agent).get(name, (low, high))
            low, high = min(low, value), max(high, value)
        if scale == "logit":
            value = value * math.exp(shift) / (1 - value + value * math.exp(shift))
        else:
            value = value * math.exp(shift) if scale == "log" else value + shift
        values[name] = min(max(value, low), high)
    return typical.model_copy(update=values)
