"""The declaration of a free parameter: its bounds, scale and prior."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np

from ..support.errors import InputError
from ..support.prior import Prior as Prior

ParameterRole = Literal["baseline", "effect", "shape", "nuisance"]
SharingMode = Literal["effects", "all", "none"]
"""Which parameters the subjects share."""
_UNSHARED_ROLES = {"effects": ("baseline",), "all": (), "none": ("baseline", "effect")}
_DOMAINS = {"log": (0, math.inf), "logit": (0, 1), "linear": (-math.inf, math.inf)}


@dataclass(frozen=True)
class FreeParameter:
    """A parameter that a fit estimates.

    Attributes:
        name: The field of the agent's `Parameters`, unless the likelihood's `agent_parameters` translates it.
        low: The lower bound of the search.
        high: The upper bound of the search.
        scale: The scale on which the parameter is optimized and varies between subjects: `log` for a positive
            quantity, `logit` for a probability (whose prior then applies in every fit), or `linear`.
        unit: The size of a large change on a linear scale. A prior's `sd` and `spread` are multiples of it.
        role: By default, a `baseline` is estimated per subject and an `effect` is shared by all subjects. A
            `shape` is too weakly identified for one subject: it is always shared, and its prior applies in
            every fit. The same holds for a `nuisance`, which exists only in the likelihood and is not
            reported.
        prior: The prior. By default, the bounds lie two SDs on either side of its `centre`.
        plausible: The range from which `recover` draws true values. The default is the prior's `centre` ± ½
            SD.
        description: The meaning of the parameter, for an agent that is built from a declaration.
    """

    name: str
    low: float
    high: float
    scale: Literal["log", "logit", "linear"] = "log"
    unit: float = 1.0
    role: ParameterRole = "baseline"
    prior: Prior | None = None
    plausible: tuple[float, float] | None = None
    description: str = ""

    def __post_init__(self) -> None:
        if self.scale not in _DOMAINS or self.role not in get_args(ParameterRole):
            raise InputError(
                f"FreeParameter {self.name}: the scale must be log, logit or linear, and the role baseline, "
                f"effect, shape or nuisance; got scale={self.scale!r} and role={self.role!r}."
            )
        domain_low, domain_high = _DOMAINS[self.scale]
        if not domain_low < self.low < self.high < domain_high:
            raise InputError(
                f"FreeParameter {self.name}: on a {self.scale} scale it needs "
                f"{domain_low:g} < low < high < {domain_high:g}, not {self.low:g} and {self.high:g}."
            )

    def to_scale(self, value: Any) -> Any:
        """Transform `value`, a number or an array, from the natural unit to the parameter's scale."""
        if self.scale == "linear":
            return value / self.unit
        if self.scale == "logit":
            return np.log(value / (1 - value))
        return np.log(value)

    def from_scale(self, scaled: Any) -> Any:
        """Transform `scaled` back to the natural unit. This is the inverse of `to_scale`."""
        if self.scale == "linear":
            return scaled * self.unit
        if self.scale == "logit":
            return (1 + np.tanh(scaled / 2)) / 2
        return np.exp(scaled)

    @property
    def full_prior(self) -> Prior:
        """The declared prior, or else the default one."""
        if self.prior:
            return self.prior
        low = self.to_scale(self.low)
        high = self.to_scale(self.high)
        return Prior(centre=float(self.from_scale((low + high) / 2)), sd=float(high - low) / 4)

    @property
    def scaled_prior(self) -> Prior:
        """`full_prior` with its `centre` on the parameter's scale."""
        prior = self.full_prior
        domain_low, domain_high = _DOMAINS[self.scale]
        if not domain_low < prior.centre < domain_high:
            raise InputError(
                f"FreeParameter {self.name}: the prior's centre is in the natural unit, so on a {self.scale} "
                f"scale it needs {domain_low:g} < centre < {domain_high:g}, not {prior.centre:g}."
            )
        return replace(prior, centre=float(self.to_scale(prior.centre)))

    def get_prior(self, share: SharingMode) -> Prior:
        """Return `scaled_prior`, with no `spread` if all subjects have one value under `share`."""
        prior = self.scaled_prior
        return prior if self.role in _UNSHARED_ROLES[share] else replace(prior, spread=None)

    @property
    def scaled_bounds(self) -> tuple[float, float]:
        """`low` and `high` on the parameter's scale."""
        return float(self.to_scale(self.low)), float(self.to_scale(self.high))

    @property
    def plausible_range(self) -> tuple[float, float]:
        """The declared range of true values, or else the default one."""
        if self.plausible:
            return self.plausible
        prior = self.full_prior
        bounds = self.from_scale(self.to_scale(prior.centre) + np.array([-0.5, 0.5]) * prior.sd)
        return max(float(bounds[0]), self.low), min(float(bounds[1]), self.high)
