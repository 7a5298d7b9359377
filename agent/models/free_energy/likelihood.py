"""The likelihood of the free-energy agent. `first_passage` computes its decision time distribution."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from ....models.diffusion import NON_DECISION, list_start_times
from ....models.free_parameter import FreeParameter, Prior
from ....numerics import FloatArray, IntArray
from ....support.errors import InputError
from ...decision.parameters import DECISION_PARAMETERS
from ...likelihood import Observations, ParameterValues, Population
from ...motor.parameters import PERCEPTION_RATE, REFERENCE_STEP_S
from ...motor.response_likelihood import ResponseLikelihood
from ...response_time_likelihood import CONTAMINANTS
from .parameters import compute_mapping_strength

FAR_PROXIMITY = 0.35
"""The approximate mean proximity during a decision that starts at movement onset."""
NEAR_PROXIMITY = 0.7
"""The approximate mean proximity during a decision that starts midway through the reach."""
_TRACK_BIN_WIDTH = 0.15
"""Trials share a track if their mean proximity over `_TRACK_STEPS` lies in one bin of this width."""
_TRACK_STEPS = 40
_INTEGRATION_UNIT = 0.05
_ABSORPTION_CACHE_SIZE = 3
"""Enough entries for a numerical gradient to reuse its base point when it varies the non-decision time."""


def _compute_precision_ratio(fixed_parameters: Any) -> float:
    return fixed_parameters.visual_precision / fixed_parameters.tactile_precision


class FreeEnergyLikelihood(ResponseLikelihood):
    """The joint likelihood of responses and response times under the free-energy model.

    Π_v is fixed in proportion to Π_t, because its weight in r trades off with k_i and θ. k_i and κ also trade
    off, so the fit uses and reports the product of k_i and the mapping at `FAR_PROXIMITY` and
    `NEAR_PROXIMITY`. The declared bounds are for Π_v = Π_t.

    Attributes:
        proximity: The believed proximity to the target, tracks × reference steps from stimulation onset.
    """

    label = "free energy, curved mapping"
    form = "curved"
    conditions = (
        *ResponseLikelihood.conditions,
        "distance_cm",
        "early_s",
        "cursor_offset_cm",
        "cursor_turn_deg",
    )
    parameters = (
        CONTAMINANTS,
        FreeParameter("tactile_precision", 0.005, 1.0, prior=Prior(0.1, 0.8, 0.3), plausible=(0.07, 0.13)),
        FreeParameter("threshold", 0.015, 0.225, prior=Prior(0.09, 0.5, 0.3), plausible=(0.07, 0.115)),
        NON_DECISION,
        FreeParameter(
            "integration_near", -0.5, 0.5, "linear", _INTEGRATION_UNIT, "effect", Prior(0, 2), (0.005, 0.06)
        ),
        FreeParameter("mapping_curvature", -6.0, 10.0, "linear", 4.0, "shape", Prior(0, 1), (-2.0, 4.0)),
    )

    def __init__(self, data: Observations) -> None:
        from ...motor.recorded_reaches import compute_believed_proximity

        for name in ResponseLikelihood.conditions:
            if name not in data.trials:
                raise InputError(
                    f"The free-energy model needs the column '{name}'. "
                    f"Import the data with --column {name}=NAME."
                )
        super().__init__(data)
        ratio = _compute_precision_ratio(data.held)
        tactile_fraction = 1 / (1 + ratio)
        # With Π_v fixed, Π_t also increases the tactile weight.
        self.time_slopes = (2 - tactile_fraction, 1.0)
        *leading_parameters, threshold, non_decision, integration, curvature = self.parameters
        threshold = replace(
            threshold, low=2 * tactile_fraction * threshold.low, high=2 * tactile_fraction * threshold.high
        )
        integration = replace(integration, low=integration.low / ratio, high=integration.high / ratio)
        self.parameters = (*leading_parameters, threshold, non_decision, integration, curvature)

        proximity, has_traces = compute_believed_proximity(data, self.reaches)
        offset = data.column("cursor_offset_cm", 0.0) / data.held.offset_tolerance_cm
        turn = data.column("cursor_turn_deg", 0.0) / data.held.turn_tolerance_deg
        conflict = offset**2 + turn**2
        if data.held.replanning_s and conflict.any():
            raise InputError(
                f"agent.parameters.replanning_s={data.held.replanning_s:g}: the likelihood has no "
                "replanning. Set it to 0."
            )
        self.assign_tracks(self.soa, conflict, proximity[:, :_TRACK_STEPS].mean(axis=1) // _TRACK_BIN_WIDTH)
        self._conflict = conflict[self.first_trial, None]
        self.proximity = np.zeros((len(self.first_trial), proximity.shape[1]))
        np.add.at(self.proximity, self.track, proximity / np.bincount(self.track)[self.track, None])
        self._cached_mapping = (b"", self.proximity)
        self._absorption_cache: dict[bytes, FloatArray] = {}
        if has_traces:
            self.note = "the reaches are recorded"
        elif self.reach_values:
            self.note = "the reaches are the agent's own, at the recorded times"
        else:
            self.note = "the reaches are the agent's own"

    @classmethod
    def forms(cls, data: Observations) -> Sequence[Self]:
        """Return the paper's linear mapping, and the curved mapping if `data` has more than one SOA."""
        curved = cls(data)
        linear = copy.copy(curved)
        linear.label = "free energy, linear mapping"
        linear.form = "linear"
        linear.parameters = curved.parameters[:-1]
        return [linear, curved] if len(np.unique(curved.soa)) > 1 else [linear]

    @classmethod
    def agent_parameters(cls, values: ParameterValues, held: Any) -> ParameterValues:
        curvature = values.get("mapping_curvature", 0 * values["threshold"])
        return {
            "tactile_precision": values["tactile_precision"],
            "visual_precision": _compute_precision_ratio(held) * values["tactile_precision"],
            "integration": values["integration_near"]
            / compute_mapping_strength(np.array(NEAR_PROXIMITY), curvature),
            "threshold": values["threshold"],
            "non_decision_s": values["non_decision_s"],
            "mapping_curvature": curvature,
        }

    def reported(self, parameters: ParameterValues) -> ParameterValues:
        integration = parameters["integration"]
        curvature = parameters["mapping_curvature"]
        return {
            **{name: parameters[name] for name in ("tactile_precision", "threshold", "non_decision_s")},
            "integration_far": integration * compute_mapping_strength(np.array(FAR_PROXIMITY), curvature),
            "integration_near": integration * compute_mapping_strength(np.array(NEAR_PROXIMITY), curvature),
        }

    def _compute_absorption(
        self, values: ParameterValues, track: IntArray, time: FloatArray
    ) -> tuple[tuple[FloatArray, FloatArray, IntArray], FloatArray]:
        """Return the lattice solution that covers each `time` of a `track`, and the decision times."""
        from .first_passage import compute_absorption_parallel, compute_lattice_steps

        track_values = {name: value[self.first_trial] for name, value in values.items()}
        decision_s = time - track_values["non_decision_s"][track]
        agent_values = self.agent_parameters(track_values, self.data.held)
        parameters = np.column_stack([agent_values[name] for name in DECISION_PARAMETERS])
        curvature = agent_values["mapping_curvature"]
        step_lengths_s, step_counts = compute_lattice_steps(parameters, track, decision_s)
        key = parameters.tobytes() + curvature.tobytes() + step_counts.tobytes()
        cache = self._absorption_cache
        if key not in cache:
            absorption = compute_absorption_parallel(
                parameters, self._compute_mapping(curvature), step_lengths_s, step_counts
            )
            cache = self._absorption_cache = dict(
                [*cache.items(), (key, absorption)][-_ABSORPTION_CACHE_SIZE:]
            )
        return (cache[key], step_lengths_s, step_counts), decision_s

    def compute_model_likelihoods(
        self, values: ParameterValues, track: IntArray, time: FloatArray, outcome: IntArray
    ) -> FloatArray:
        from .first_passage import compute_decision_likelihood

        lattice, decision_s = self._compute_absorption(values, track, time)
        return compute_decision_likelihood(*lattice, track, decision_s, outcome)

    def sample(self, values: ParameterValues, rng: np.random.Generator) -> Mapping[str, FloatArray]:
        from .first_passage import sample_decisions

        tracks = np.arange(len(self.first_trial))
        lattice, _ = self._compute_absorption(values, tracks, np.full(len(tracks), self.limit_s))
        decision_s, is_correct = sample_decisions(*lattice, self.track, rng)
        return self.contaminate(values, decision_s + values["non_decision_s"], is_correct, rng)

    def _compute_mapping(self, curvature: FloatArray) -> FloatArray:
        """Return the mapping (tracks × steps), positive if congruent.

        It is cached, since κ rarely changes.
        """
        key, mapping = self._cached_mapping
        if key != curvature.tobytes():
            mapping = self.congruency_sign[self.first_trial, None] * compute_mapping_strength(
                self.proximity, curvature[:, None], self._conflict
            )
            self._cached_mapping = (curvature.tobytes(), mapping)
        return mapping

    def starts(self) -> Sequence[ParameterValues]:
        summary = self.summarize_responses()
        threshold_level = summary.log_odds * PERCEPTION_RATE / 2  # The value of ŝ_t at the threshold.
        return [
            {
                "tactile_precision": threshold_level / decision_s * REFERENCE_STEP_S / PERCEPTION_RATE,
                "threshold": threshold_level / (1 + _compute_precision_ratio(self.data.held)),
                "non_decision_s": non_decision_s,
            }
            for non_decision_s, decision_s in list_start_times(summary)
        ]

    def population(
        self, values: ParameterValues, variance: Callable[[Mapping[str, float]], float]
    ) -> Population:
        """Return the population, with a non-negative, log-normal `integration` of the fitted mean and SD."""
        population = super().population(values, variance)
        sd = math.sqrt(variance({"integration_near": 1})) * _INTEGRATION_UNIT
        if population.parameters["integration"] <= 0:
            population.parameters["integration"] = 0.0
            population.flags.append(
                "The effect is reversed, which the agent cannot show: its protocol has no integration."
            )
        elif sd:
            log_variance = math.log1p(min(sd / values["integration_near"], 2) ** 2)
            population.parameters["integration"] *= math.exp(-log_variance / 2)
            population.spread["integration"] = math.sqrt(log_variance)
        return population
