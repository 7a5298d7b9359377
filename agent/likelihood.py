"""The interface of a model's likelihood, which allows trial-level fitting instead of simulation."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from ..models.free_parameter import FreeParameter as FreeParameter
from ..models.free_parameter import Prior as Prior
from ..numerics import BoolArray, FloatArray, IntArray
from ..support.errors import InputError
from ..support.settings import Settings
from .population import convert_spread

if TYPE_CHECKING:
    import pandas as pd

ParameterValues = Mapping[str, Any]
"""A number or an array for each parameter name."""
GradientFunction = Callable[[FloatArray], tuple[FloatArray, FloatArray]]
"""Maps values of shape units × parameters to each unit's log-likelihood, and its derivatives by them."""
_EPSILON = 1e-12
_MAX_DELAY_S = 10


@dataclass(frozen=True)
class Observations:
    """The trials that a likelihood is evaluated on, without practice, invalid and excluded trials.

    Attributes:
        trials: The trial table, with a zero-based index.
        unit: The zero-based index of each trial's parameter set. A unit is a subject, or a subject in one
            condition. All trials of a unit get the same parameter values.
        settings: The settings of the paradigm.
        held: The agent's parameters in the protocol. Parameters that are not fitted keep these values.
        unanswered: Whether each trial had no response in time. Only response time likelihoods get such
            trials.
        rt_max_s: The protocol's maximum response time. A slower response counts as unanswered.
        recordings: A function that returns a subject's recorded traces as tables.
        keys: The columns that identify a trial within a subject, in `trials` and in traces.
    """

    trials: "pd.DataFrame"
    unit: IntArray
    settings: Any
    held: Any
    unanswered: BoolArray
    rt_max_s: float | None = None
    recordings: Callable[[str], Iterable["pd.DataFrame"]] = lambda subject: ()
    keys: Sequence[str] = ("trial", "attempt")

    def column(self, name: str, default: Any = None) -> FloatArray:
        """Return the numeric value of `name` for each trial.

        Args:
            name: A column of `trials` or a setting of the paradigm. A setting that varied is both.
            default: The value for trials that have none. It defaults to the setting, if that is numeric.

        Raises:
            InputError: If the column contains text, or a trial has no value and there is no default.
        """
        values = np.full(len(self.trials), np.nan)
        if name in self.trials:
            try:
                values = self.trials[name].to_numpy(float, na_value=np.nan)
            except ValueError:
                raise InputError(
                    f"The model needs numbers in '{name}', but that column contains text. A likelihood "
                    f"reads text from self.data.trials['{name}']."
                ) from None
        if default is None and isinstance(getattr(self.settings, name, None), int | float):
            default = getattr(self.settings, name)
        if default is None and np.isnan(values).any():
            raise InputError(
                f"The model needs '{name}' on each trial. Import the data with --column {name}=NAME."
            )
        return np.where(np.isnan(values), np.nan if default is None else default, values)

    def get_delays(self, name: str) -> FloatArray:
        """Return the `column` `name` of asynchronies in seconds, and reject values in another unit."""
        delays_s = self.column(name)
        if (largest := np.abs(delays_s).max()) > _MAX_DELAY_S:
            raise InputError(
                f"'{name}' must be in seconds, up to {_MAX_DELAY_S}, but reaches {largest:g}. If it is in "
                "ms, divide it by 1000."
            )
        return delays_s


@dataclass(frozen=True)
class Population:
    """The distribution of agent parameters in a fitted protocol.

    Attributes:
        parameters: The parameters of the typical agent.
        spread: The between-subject SDs, in the format of `agent.spread`.
        flags: Warnings about aspects of the fit that the agents cannot reproduce.
    """

    parameters: dict[str, float]
    spread: dict[str, float]
    flags: list[str] = field(default_factory=list)


class Likelihood(ABC):
    """The probability of observed trials under a model. An agent declares its subclass as `Likelihood`.

    Declare `measure` and `parameters`, and define `log_likelihoods`. The rest is optional.
    Precompute whatever does not depend on the parameters in `__init__`, and raise an `InputError` there for
    data that the model cannot describe.
    """

    measure: str
    """The column whose probability is modeled.

    For `response_time`, this includes `correct` and misses. For data without this column, the agent is fitted
    by simulation.
    """
    other_measures: ClassVar[tuple[str, ...]] = ()
    """The columns that are modeled in data without `measure`. An instance has its own as `measure`."""
    conditions: ClassVar[tuple[str, ...]] = ()
    """The columns by which the model distinguishes trials.

    A trial with a missing value in one of them is excluded, and a fit reports when it pools over any other
    factor.
    """
    parameters: tuple[FreeParameter, ...]
    """The fitted parameters. `__init__` may remove those that its data do not identify."""
    label = ""
    """The name of the model in tables. It defaults to the agent's name."""
    form = ""
    """The name of this variant among `forms`, as selected by `--mapping`."""
    note = ""
    """A clause for the methods section, such as the source of an input."""
    flags: Sequence[str] = ()
    """Warnings about the data, which are included in the result of each fit."""

    def __init__(self, data: Observations) -> None:
        self.data = data
        self.measure = self.select_measure(data.trials.columns)

    @classmethod
    def select_measure(cls, columns: Container[str]) -> str:
        """Return the first of `measure` and `other_measures` that is in `columns`, or else `measure`."""
        return next((name for name in (cls.measure, *cls.other_measures) if name in columns), cls.measure)

    @classmethod
    def forms(cls, data: Observations) -> Sequence[Self]:
        """Return the model variants that `data` can distinguish, by increasing number of parameters.

        All variants are compared, and the last one is reported.
        """
        return [cls(data)]

    @abstractmethod
    def log_likelihoods(self, values: ParameterValues) -> FloatArray:
        """Return the log probability, or log density, of each trial's observation.

        Args:
            values: For each of `parameters`, an array with its value on each trial. All trials of a unit
                have the same value.

        Returns:
            One number per trial, finite for all values within the bounds. A lapse rate can ensure this.
        """

    def sample(self, values: ParameterValues, rng: np.random.Generator) -> Mapping[str, FloatArray] | None:
        """Draw one value of each predicted measure for each trial, with NaN for a miss.

        `values` is as for `log_likelihoods`. If this returns None, the agent is simulated instead, which is
        slower.
        """
        return None

    def make_gradient_function(self, trial_mask: BoolArray) -> GradientFunction | None:
        """Return a function for the log-likelihood of the trials in `trial_mask`, with its gradient.

        If this returns None, fits differentiate `log_likelihoods` by finite differences, which is slower.
        """
        return None

    def densities(self, values: ParameterValues, times: FloatArray) -> FloatArray | None:
        """Return the density of a correct response, trials × `times`, for plotting; None if unavailable."""
        return None

    def starts(self) -> Sequence[ParameterValues]:
        """Return the optimizer's starting points. Each value is a number or an array with one per unit.

        The defaults are the protocol's values and both ends of the plausible ranges. A parameter that is
        missing from a starting point starts at its prior's `centre`.
        """
        protocol_values = {
            parameter.name: getattr(self.data.held, parameter.name, parameter.full_prior.centre)
            for parameter in self.parameters
        }
        return [
            protocol_values,
            *(
                {parameter.name: parameter.plausible_range[bound_index] for parameter in self.parameters}
                for bound_index in (0, 1)
            ),
        ]

    @classmethod
    def agent_parameters(cls, values: ParameterValues, held: Settings) -> ParameterValues:
        """Convert fitted `values`, numbers or arrays, to fields of the agent's `Parameters`."""
        nuisance_names = [parameter.name for parameter in cls.parameters if parameter.role == "nuisance"]
        return {name: value for name, value in values.items() if name not in nuisance_names}

    def reported(self, parameters: ParameterValues) -> ParameterValues:
        """Return the quantities that a fit reports, given the result of `agent_parameters`."""
        return {
            parameter.name: parameters[parameter.name]
            for parameter in self.parameters
            if parameter.role != "nuisance"
        }

    def population(
        self, values: ParameterValues, variance: Callable[[Mapping[str, float]], float]
    ) -> Population:
        """Return the distribution of agent parameters for the fitted protocol.

        Args:
            values: The fitted values of the typical subject.
            variance: A function that returns the between-subject variance of a weighted sum of parameters,
                each on its own scale. It returns 0 for a parameter that all subjects share.
        """
        fixed_parameters = self.data.held
        parameters = {
            name: float(value) for name, value in self.agent_parameters(values, fixed_parameters).items()
        }
        between_subject_sds = {}
        for parameter in self.parameters:
            sd = variance({parameter.name: 1.0}) ** 0.5
            if sd and parameter.name in parameters:
                between_subject_sds[parameter.name] = convert_spread(
                    fixed_parameters, parameter, values[parameter.name], sd
                )
        return Population(parameters, between_subject_sds)


class YesNoLikelihood(Likelihood):
    """The likelihood of yes/no answers. Declare `measure` and `parameters`, and define `chance_of_yes`."""

    def __init__(self, data: Observations) -> None:
        super().__init__(data)
        self._is_yes = data.column(self.measure) > 0

    @abstractmethod
    def chance_of_yes(self, values: ParameterValues) -> FloatArray:
        """Return the probability of a yes on each trial, including lapses.

        `values` is as for `log_likelihoods`.
        """

    def log_likelihoods(self, values: ParameterValues) -> FloatArray:
        probability = self.chance_of_yes(values)
        if not -_EPSILON < np.min(probability) <= np.max(probability) < 1 + _EPSILON:
            raise InputError(
                f"{type(self).__qualname__}.chance_of_yes gave {np.min(probability):.3g} to "
                f"{np.max(probability):.3g}. "
                "It must lie from 0 to 1 for all values within the parameters' bounds."
            )
        return np.log(np.where(self._is_yes, probability, 1 - probability) + _EPSILON)

    def sample(self, values: ParameterValues, rng: np.random.Generator) -> Mapping[str, FloatArray]:
        return {self.measure: (rng.random(len(self._is_yes)) < self.chance_of_yes(values)).astype(float)}


def get_likelihood_class(agent: type) -> type[Likelihood] | None:
    """Return the `Likelihood` that the class `agent` itself defines, or None.

    An inherited likelihood is ignored, because it may not describe the subclass.
    """
    return vars(agent).get("Likelihood")
