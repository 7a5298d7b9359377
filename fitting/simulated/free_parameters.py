"""The parameters that a fit by simulation estimates, each with its bounds and scale."""

import math
from collections.abc import Container, Sequence
from dataclasses import replace

from ...agent.likelihood import get_likelihood_class
from ...agent.population import get_field_bounds, get_field_scale
from ...models.free_parameter import FreeParameter
from ...numerics import BoolArray
from ...protocols.protocol import Protocol
from ...support.errors import InputError, format_suggestion
from ...support.prior import Prior
from ..diagnostics import ParameterDiagnostics

_MAX_DISTANCE = 7.0
"""The maximum distance from the starting value: a factor of about 1,000, or 7 times its magnitude."""
_PLAUSIBLE_HALF_WIDTH = 0.7
"""The range of true values in `recover`: a factor of 2 each way, or 70% of a value that may be negative."""
_PRIOR_SD = 0.7
"""The SD of an undeclared prior around the protocol's value. It is twice as large on the logit scale."""
_MIN_PRIOR_SPREAD = 0.5


def resolve_free_parameters(
    protocol: Protocol, names: Sequence[str] = (), measures: Container[str] | None = None
) -> list[FreeParameter]:
    """Return the free parameters for `names`, or by default for those that the agent lists for `measures`.

    A parameter that neither the agent nor its likelihood declares as a `FreeParameter` takes its bounds from
    its field, and a prior around the protocol's value. If the field has no bounds, a positive value is kept
    positive, because the model may divide by it.
    """
    float_values = {name: value for name, value in protocol.parameters if isinstance(value, float)}
    recorded = [
        entry for entry in protocol.declaration.measures if measures is None or entry.column in measures
    ]
    declaration = protocol.declaration.model_copy(update={"measures": tuple(recorded)})
    defaults = protocol.agent.list_free_parameters(protocol.situation, declaration)
    likelihood_parameters = getattr(get_likelihood_class(protocol.agent), "parameters", ())
    declared = {
        entry.name: entry
        for entry in (*likelihood_parameters, *protocol.agent.free, *defaults)
        if not isinstance(entry, str)
    }
    if not names and not defaults:
        raise InputError(
            f"Name the parameters to fit with --free NAME. {format_suggestion('', float_values)}"
        )
    parameters = []
    for name in dict.fromkeys(
        names or (entry if isinstance(entry, str) else entry.name for entry in defaults)
    ):
        if name not in float_values:
            raise InputError(
                f"--free {name}: the agent has no float parameter of this name. "
                f"{format_suggestion(name, float_values)}"
            )
        parameters.append(declared.get(name) or _infer_free_parameter(protocol, name, float_values[name]))
    return parameters


def _infer_free_parameter(protocol: Protocol, name: str, value: float) -> FreeParameter:
    field = type(protocol.parameters).model_fields[name]
    low, high = get_field_bounds(field)
    if get_field_scale(field) == "logit" and 0 < value < 1:
        widest = FreeParameter(name, min(1e-9, value), max(1 - 1e-9, value), "logit")
    elif value > 0 and (low >= 0 or math.isinf(low)):
        widest = FreeParameter(name, max(low * (1 + 1e-9), 1e-300), min(high * (1 - 1e-9), 1e300))
    else:
        unit = abs(value) or min(1.0, (high - low) / 4)
        margin = 1e-9 * unit  # the bound may be exclusive
        widest = FreeParameter(name, max(low + margin, -1e300), min(high - margin, 1e300), "linear", unit)

    def get_range(distance: float) -> tuple[float, float]:
        lower, upper = (
            float(widest.from_scale(widest.to_scale(value) + sign * distance)) for sign in (-1, 1)
        )
        return max(lower, widest.low), min(upper, widest.high)

    lower, upper = get_range(_MAX_DISTANCE)
    default_spread = protocol.agent.default_spread.get(name, 0.0)
    if widest.scale == "linear" and get_field_scale(field) == "linear":
        default_spread /= widest.unit
    prior = Prior(value, _PRIOR_SD * (1 + (widest.scale == "logit")), max(default_spread, _MIN_PRIOR_SPREAD))
    return replace(widest, low=lower, high=upper, prior=prior, plausible=get_range(_PLAUSIBLE_HALF_WIDTH))


def list_diagnostics(
    protocol: Protocol, parameters: Sequence[FreeParameter], at_bound: BoolArray, unidentified: BoolArray
) -> list[ParameterDiagnostics]:
    """Return the diagnostics of `parameters`, from masks with one element for each."""
    return [
        ParameterDiagnostics(
            parameter, at_bound[index], unidentified[index], _get_bound_advice(protocol, parameter)
        )
        for index, parameter in enumerate(parameters)
    ]


def _get_bound_advice(protocol: Protocol, parameter: FreeParameter) -> str:
    """Return advice for a `parameter` that is kept positive only because its field has no lower bound."""
    field = type(protocol.parameters).model_fields.get(parameter.name)
    if field and math.isinf(get_field_bounds(field)[0]) and parameter.scale == "log":
        return "If it may be 0 or less, give it a lower bound, as in Field(default=1.0, ge=-10)."
    return ""
