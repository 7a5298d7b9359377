"""The agents whose tactile decision is a Wiener diffusion process (Ratcliff 1978).

`DiffusionAgent` is the descriptive competitor of the free-energy agent. It reaches in the same way, but does
not explain the effect: its drift rate is free for each phase of the reach and each side of the light.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import Field

from ...models.declaration import UnitValues
from ...models.diffusion import DIFFUSION, FULL_DIFFUSION, LIGHT, PARAMETERS
from ...models.free_parameter import FreeParameter, Prior
from ...numerics import BoolArray, FloatArray, IntArray
from ..choice_agent import ChoiceAgent
from ..contract import Act, Senses
from ..likelihood import GradientFunction, Observations, ParameterValues
from ..motor.parameters import ReachParameters
from ..motor.reacher import MOVEMENT_THRESHOLD_CM, Reacher
from ..motor.response_likelihood import SOAS, ResponseLikelihood
from ..response_time_likelihood import CONTAMINANTS, ChoiceLikelihood, ResponseTimeLikelihood

if TYPE_CHECKING:
    from ...numerics import Noise

_MIDWAY_PROXIMITY = 1 / 3
"""The believed proximity to the target at which the onset phase of the reach ends."""


class DiffusionParameters(ReachParameters):
    """Parameters of `DiffusionAgent`. The noise SD is 1, and the starting point is unbiased."""

    separation: float = Field(default=1.15, gt=0, le=20, description="a, the boundary separation.")
    drift_rate: float = Field(default=3.1, gt=0, le=50, description="v, before the reach and with no light.")
    onset_gain: float = Field(default=1.0, gt=0, le=10, description="The factor on v as the reach starts.")
    midway_gain: float = Field(default=1.0, gt=0, le=10, description="The factor on v later in the reach.")
    early_light: float = Field(
        default=0.08,
        ge=-2,
        le=2,
        description="The fraction of v that the light adds or subtracts, before the reach.",
    )
    onset_light: float = Field(default=0.19, ge=-2, le=2, description="That fraction at movement onset.")
    midway_light: float = Field(default=0.36, ge=-2, le=2, description="That fraction later in the reach.")


_GAINS = tuple(
    FreeParameter(f"{soa}_gain", 0.1, 10.0, role="effect", prior=Prior(1, 0.4, 0.2), plausible=(0.8, 1.2))
    for soa in SOAS
)
_LIGHTS = tuple(replace(LIGHT, name=f"{soa}_light", prior=LIGHT.full_prior.to_effect_prior()) for soa in SOAS)
_BASELINE = (CONTAMINANTS, PARAMETERS["a"], PARAMETERS["v"], PARAMETERS["t0"])


def _select_phase_values(values: ParameterValues, rows: IntArray, phase: IntArray) -> UnitValues:
    """Return the parameters of `DIFFUSION` for `rows` of the agent's `values`, each in its reach `phase`."""
    gain = np.choose(phase, [1.0, *(values[parameter.name][rows] for parameter in _GAINS[1:])])
    return {
        "separation": values["separation"][rows],
        "drift_rate": values["drift_rate"][rows] * gain,
        LIGHT.name: np.choose(phase, [values[parameter.name][rows] for parameter in _LIGHTS]),
    }


def _make_gradient_function(
    likelihood: ResponseTimeLikelihood, trial_mask: BoolArray, gains: Sequence[str], lights: Sequence[str]
) -> GradientFunction:
    """Return the function for `likelihood`, given the name of each track's gain and light parameter."""
    from ...models.diffusion_gradient import DiffusionGradient

    names = [parameter.name for parameter in likelihood.parameters]
    assert names[0] == CONTAMINANTS.name
    tracks = likelihood.first_trial
    return DiffusionGradient(
        names,
        list(zip(gains, lights, strict=True)),
        likelihood.data.unit[tracks],
        likelihood.congruency_sign[tracks],
        likelihood.track[trial_mask],
        likelihood.time[trial_mask],
        likelihood.outcome[trial_mask],
        likelihood.limit_s,
    )


class DiffusionLikelihood(ResponseLikelihood):
    """A diffusion likelihood with a free drift rate for each congruency and SOA in the data.

    For data without SOAs, one parameter `light` replaces all three. Data without congruency have no light
    parameter.
    """

    label = "diffusion, by congruency and SOA"
    parameters = (*_BASELINE, *_GAINS[1:], *_LIGHTS)

    def __init__(self, data: Observations) -> None:
        super().__init__(data)
        soas = np.unique(self.soa)
        gains = [_GAINS[soa] for soa in soas[1:]]
        lights = [_LIGHTS[soa] for soa in soas]
        if "congruent" not in data.trials:
            self.label = "diffusion"
            lights = []
        elif "soa" not in data.trials:
            self.label = "diffusion, by congruency"
            lights = [replace(lights[0], name=LIGHT.name)]
        self.parameters = (*_BASELINE, *gains, *lights)

    @classmethod
    def agent_parameters(cls, values: ParameterValues, held: Any) -> ParameterValues:
        zero = 0 * values["separation"]
        gains = {parameter.name: zero + 1 for parameter in _GAINS[1:]}
        lights = {parameter.name: values.get(LIGHT.name, zero) for parameter in _LIGHTS}
        return (
            gains
            | lights
            | {name: value for name, value in values.items() if name in DiffusionParameters.model_fields}
        )

    def reported(self, parameters: ParameterValues) -> ParameterValues:
        return super().reported({**parameters, LIGHT.name: parameters["early_light"]})

    def _get_track_values(self, values: ParameterValues) -> UnitValues:
        trials = self.first_trial
        phase_values = _select_phase_values(
            self.agent_parameters(values, self.data.held), trials, self.soa[trials]
        )
        return {**{name: value[trials] for name, value in values.items()}, **phase_values}

    def compute_model_likelihoods(
        self, values: ParameterValues, track: IntArray, time: FloatArray, outcome: IntArray
    ) -> FloatArray:
        assert DIFFUSION.compute_likelihoods
        congruency = self.congruency_sign[self.first_trial[track]]
        return DIFFUSION.compute_likelihoods(self._get_track_values(values), track, congruency, time, outcome)

    def make_gradient_function(self, trial_mask: BoolArray) -> GradientFunction:
        soas = self.soa[self.first_trial]
        lights = [_LIGHTS[soa].name if "soa" in self.data.trials else LIGHT.name for soa in soas]
        return _make_gradient_function(self, trial_mask, [_GAINS[soa].name for soa in soas], lights)

    def sample(self, values: ParameterValues, rng: np.random.Generator) -> Mapping[str, FloatArray]:
        uniforms = rng.uniform(np.finfo(float).tiny, 1, (len(self.time), DIFFUSION.uniform_count))
        responses = DIFFUSION.simulate(
            self._get_track_values(values), self.track, self.congruency_sign, uniforms
        )
        return self.contaminate(values, *responses, rng)

    def starts(self) -> Sequence[ParameterValues]:
        assert DIFFUSION.estimate_starts
        return DIFFUSION.estimate_starts(self.summarize_responses())


class _RestingDiffusionAgent(ChoiceAgent):
    """The `DiffusionAgent` of a task without a reach."""

    model = DIFFUSION


class DiffusionAgent(Reacher[DiffusionParameters]):
    """An agent that reaches like the free-energy agent and samples each decision at touch onset.

    With a resting hand, it decides as it does before a reach.
    """

    Parameters = DiffusionParameters
    Likelihood = DiffusionLikelihood
    paradigms = ChoiceAgent.paradigms
    rivals = ("free_energy",)
    description = "a diffusion model (after Ratcliff, 1978) with a drift rate for each congruency and SOA"
    default_spread: ClassVar = {"separation": 0.1, "drift_rate": 0.1, **Reacher.default_spread}
    null: ClassVar = {
        "onset_gain": 1,
        "midway_gain": 1,
        "early_light": 0,
        "onset_light": 0,
        "midway_light": 0,
    }

    def begin(self, subject_of_row: IntArray, noise: "Noise") -> None:
        self._resting_agent = None
        if self.situation.body.joints:
            super().begin(subject_of_row, noise)
            self._values = self.each_number(subject_of_row)
            return
        schema = _RestingDiffusionAgent.Parameters
        subjects = [
            schema.model_construct(**dict(subject), light=subject.early_light) for subject in self.subjects
        ]
        self._resting_agent = _RestingDiffusionAgent(subjects, self.situation)
        self._resting_agent.begin(subject_of_row, noise)

    def step(self, senses: Senses) -> Act:
        return self._resting_agent.step(senses) if self._resting_agent else super().step(senses)

    def decide(self, senses: Senses, open_rows: BoolArray) -> Mapping[str, FloatArray]:
        if len(rows := np.flatnonzero(open_rows)):
            touch, light = self.stimuli[rows].T
            is_moving = senses.posture[rows, 0] > MOVEMENT_THRESHOLD_CM
            phase = is_moving * (1 + (self.nearness(rows) > _MIDWAY_PROXIMITY))
            decision_s, correct = DIFFUSION.simulate(
                _select_phase_values(self._values, rows, phase),
                np.arange(len(rows)),
                touch * light * self.index_side(rows),
                self.noise[rows].uniform("decision", width=DIFFUSION.uniform_count),
            )
            self.choose(rows, np.where(correct, touch, -touch), decision_s)
        return {}


class FullDiffusionLikelihood(ChoiceLikelihood):
    """The likelihood of the full diffusion model, with its gradient."""

    model = FULL_DIFFUSION

    def make_gradient_function(self, trial_mask: BoolArray) -> GradientFunction:
        track_count = len(self.first_trial)
        return _make_gradient_function(self, trial_mask, [""] * track_count, [LIGHT.name] * track_count)


class FullDiffusionAgent(ChoiceAgent):
    """An agent whose drift rate, starting point and non-decision time vary between trials."""

    model = FULL_DIFFUSION
    Likelihood = FullDiffusionLikelihood
