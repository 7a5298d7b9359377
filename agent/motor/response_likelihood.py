"""The base class of the likelihoods of the aCCE agents, which adds the SOA and the reach."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ...numerics import IntArray
from ...numerics.contaminants import LOWER, UPPER
from ...support.errors import InputError, format_suggestion
from ..likelihood import Observations, ParameterValues, Population
from ..response_time_likelihood import ResponseTimeLikelihood

if TYPE_CHECKING:
    import pandas as pd

SOAS = ("early", "onset", "midway")
ERROR = LOWER
CORRECT = UPPER


class ResponseLikelihood(ResponseTimeLikelihood):
    """The likelihood of responses during a reach.

    `parameters` starts with `CONTAMINANTS`, a rate parameter and a threshold parameter.

    Attributes:
        soa: For each trial, an index into `SOAS`. It is 0 in data without SOAs.
    """

    conditions = (*ResponseTimeLikelihood.conditions, "soa")
    time_slopes = (1.0, 1.0)
    """The log-log slopes of the decision time on the rate and on the threshold, each varied alone."""

    def __init__(self, data: Observations) -> None:
        from .recorded_reaches import estimate_reach_parameters

        super().__init__(data)
        self.soa = _encode_soas(data)
        has_movement_times = "movement_onset_time" in data.trials
        self.reach_values, self.reach_sds = (
            estimate_reach_parameters(self.reaches) if has_movement_times else ({}, {})
        )
        self.flags = [*self.flags, *self._collect_warnings()]
        self.assign_tracks(self.soa)

    @cached_property
    def reaches(self) -> "pd.DataFrame":
        """The timing of each trial's reach, from `infer_reach_timing`."""
        from .recorded_reaches import infer_reach_timing

        return infer_reach_timing(self.data, self.soa)

    def _collect_warnings(self) -> list[str]:
        warnings = []
        if self.reach_values and self.reaches["too_fast"].mean() > 0.25:
            warnings.append(
                "Many reaches are faster than the agent's can be: in the fitted protocol it is slower."
            )
        if "soa" in self.data.trials and not self.reach_values:
            warnings.append(
                "The data have no movement times, so the agent's own reach stands in. "
                "What depends on the reach holds only if the subjects moved like it."
            )
        return warnings

    def population(
        self, values: ParameterValues, variance: Callable[[Mapping[str, float]], float]
    ) -> Population:
        """Return the population, with the recorded reach timing and the observed decision time variance.

        A protocol draws parameters independently, but the rate and the threshold are correlated, and their
        ratio determines the decision time. Their between-subject SDs are therefore reduced, so that the
        decision time varies no more than it does between the subjects.
        """
        population = super().population(values, variance)
        between_subject_sds = population.spread | self.reach_sds
        rate_name, threshold_name = (parameter.name for parameter in self.parameters[1:3])
        independent_variance = np.square(self.time_slopes) @ [
            variance({rate_name: 1}),
            variance({threshold_name: 1}),
        ]
        for name in {rate_name, threshold_name} & between_subject_sds.keys():
            between_subject_sds[name] *= (
                float(min(1, variance({rate_name: 1, threshold_name: -1}) / independent_variance)) ** 0.5
            )
        return Population(population.parameters | self.reach_values, between_subject_sds)


def _encode_soas(data: Observations) -> IntArray:
    if "soa" not in data.trials:
        return np.zeros(len(data.trials), int)
    unknown_levels = [level for level in data.trials["soa"].unique() if level not in SOAS]
    if unknown_levels:
        raise InputError(
            f"The aCCE agents do not support soa='{unknown_levels[0]}'. Rename the levels on import. "
            f"{format_suggestion(unknown_levels[0], SOAS)}"
        )
    return data.trials["soa"].map(SOAS.index).to_numpy().astype(np.int64)
