"""The base class of the agents that are built from a model declaration."""

from typing import Any, ClassVar

from pydantic import Field, create_model

from ..models.declaration import Model
from ..models.free_parameter import FreeParameter
from ..support.settings import Settings
from .contract import Agent
from .likelihood import Likelihood

_DEFAULT_SPREAD_FRACTION = 1 / 3
"""The default between-subject SD, as a fraction of the scale of its half-normal prior."""


class DeclaredAgent(Agent[Any]):
    """An agent whose `Parameters`, `Likelihood` and other class attributes are derived from its `model`.

    A subclass that sets `model` may still define any of these attributes itself.
    """

    model: ClassVar[Model]

    @classmethod
    def get_likelihood_base(cls) -> type[Likelihood] | None:
        """Return the generic likelihood class for `model`, or None if the model has no likelihood."""
        return None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "model" not in vars(cls):
            return
        model = cls.model
        attributes: dict[str, Any] = {
            "Parameters": _make_schema(model, cls),
            "description": model.description,
            "free": model.free_parameters,
            "null": model.null,
            "default_spread": {
                parameter.name: round(_DEFAULT_SPREAD_FRACTION * spread * _get_spread_unit(parameter), 4)
                for parameter in model.free_parameters
                if parameter.role == "baseline" and (spread := parameter.full_prior.spread)
            },
        }
        if base := cls.get_likelihood_base():
            # The qualified name lets worker processes unpickle instances.
            names = {"__module__": cls.__module__, "__qualname__": f"{cls.__qualname__}.Likelihood"}
            attributes["Likelihood"] = type(f"{cls.__name__}Likelihood", (base,), {"model": model, **names})
        for name in attributes.keys() - vars(cls).keys():
            setattr(cls, name, attributes[name])


def _get_spread_unit(parameter: FreeParameter) -> float:
    """Return the size of one unit of `parameter` in `agent.spread`, which is relative if it is positive."""
    if parameter.scale != "linear":
        return 1.0
    return parameter.unit / (parameter.full_prior.centre if parameter.low >= 0 else 1)


def _make_schema(model: Model, agent: type) -> type[Settings]:
    """Return the settings class `agent.Parameters`, with one bounded field for each parameter of `model`."""
    fields: dict[str, Any] = {}
    for parameter in model.parameters:
        default = model.defaults[parameter.name]
        bounds = (0, 1) if parameter.scale == "logit" else (parameter.low, parameter.high)
        values = (*bounds, model.null.get(parameter.name, default))
        fields[parameter.name] = (
            float,
            Field(default=default, ge=min(values), le=max(values), description=parameter.description),
        )
    schema = create_model(
        f"{agent.__name__}Parameters", __base__=Settings, __module__=agent.__module__, **fields
    )
    schema.__qualname__ = f"{agent.__qualname__}.Parameters"
    return schema
