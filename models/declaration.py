"""The declaration of a model: its parameters with their priors, its simulator and its likelihood."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..numerics import BoolArray, FloatArray, IntArray
from .free_parameter import FreeParameter

UnitValues = Mapping[str, FloatArray]
"""For each parameter name, an array with one value per unit. A unit is a set of trials with equal values."""
Pullback = Callable[[FloatArray], UnitValues]
"""Maps a weight for each trial to the gradient of the weighted sum of the trials' likelihoods."""


@dataclass(frozen=True, kw_only=True)
class Model:
    """The part of a declaration that does not depend on the kind of response.

    Attributes:
        label: The name of the model in tables.
        description: A description and citation, which follows "Each agent was" in a report's methods.
        parameters: All parameters. The `centre` of each one's prior is its default value.
        fixed: The names of the parameters that a fit holds at the protocol's values.
        null: Parameter values that remove the model's effects. They may lie outside the bounds of a fit.
    """

    label: str
    description: str
    parameters: tuple[FreeParameter, ...]
    fixed: tuple[str, ...] = ()
    null: Mapping[str, float] = field(default_factory=dict)

    @property
    def defaults(self) -> dict[str, float]:
        """The default value of each parameter, by name."""
        return {parameter.name: float(parameter.full_prior.centre) for parameter in self.parameters}

    @property
    def free_parameters(self) -> tuple[FreeParameter, ...]:
        """The parameters that are not `fixed`."""
        return tuple(parameter for parameter in self.parameters if parameter.name not in self.fixed)


@dataclass(frozen=True, kw_only=True)
class CurveModel(Model):
    """A model of a yes/no answer as a function of a numeric level. It is simulated by Bernoulli trials.

    Attributes:
        compute_probability: `compute_probability(values, level)` returns the probability of a yes, from the
            parameter values and the level of each trial.
        restrict_parameters: A function that returns the free parameters with bounds for the given levels.
    """

    compute_probability: Callable[[Mapping[str, Any], FloatArray], FloatArray]
    restrict_parameters: Callable[[FloatArray], tuple[FreeParameter, ...]]


@dataclass(frozen=True)
class ResponseSummary:
    """Statistics of the responses, from which a model derives starting points. Each has one value per unit.

    Attributes:
        log_odds: The log odds of a correct response, clipped so that they are positive and finite.
        get_quantile: A function that returns the response time quantile at a probability.
        effect_s: The median response time of incongruent trials minus that of congruent trials, or 0.
    """

    log_odds: Any
    get_quantile: Callable[[float], Any]
    effect_s: Any


@dataclass(frozen=True, kw_only=True)
class ChoiceModel(Model):
    """A model of a speeded choice between a correct and an incorrect response, with a distractor.

    Its functions take the `values` of each unit, and then arrays with one element per trial: its `unit`
    index, and its `congruency`, which is +1 if the distractor indicates the correct response, −1 if it
    indicates the other one, and 0 without a distractor. Times include the non-decision time. Contaminants and
    the response deadline are not part of the model.

    Attributes:
        simulate: `simulate(values, unit, congruency, uniforms)` returns each trial's response time, which is
            infinite if there is no response, and whether the response is correct. `uniforms` has the shape
            trials × `uniform_count`, and a trial's result may depend on no other trial.
        uniform_count: The number of uniform random numbers in (0, 1) that `simulate` uses for one trial.
        compute_likelihoods: `compute_likelihoods(values, unit, congruency, time, outcome)` returns the
            density of each response, or the probability of no response by `time`. The codes of `outcome` are
            those of `numerics.contaminants`, where `UPPER` is correct. Without this function, the model is
            fitted by simulation.
        differentiate_likelihoods: An optional function that takes the same arguments, and also returns the
            `Pullback` of the likelihoods. It makes Bayesian fits several times as fast.
        estimate_starts: A function that returns the optimizer's starting points. See `Likelihood.starts`.
        distractor_parameters: The names of the parameters that data without congruency do not identify.
    """

    simulate: Callable[[UnitValues, IntArray, FloatArray, FloatArray], tuple[FloatArray, BoolArray]]
    uniform_count: int
    compute_likelihoods: (
        Callable[[UnitValues, IntArray, FloatArray, FloatArray, IntArray], FloatArray] | None
    ) = None
    differentiate_likelihoods: (
        Callable[[UnitValues, IntArray, FloatArray, FloatArray, IntArray], tuple[FloatArray, Pullback]] | None
    ) = None
    estimate_starts: Callable[[ResponseSummary], Sequence[Mapping[str, Any]]] | None = None
    distractor_parameters: tuple[str, ...] = ()
