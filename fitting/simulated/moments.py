"""Target and simulated statistics for the method of simulated moments (McFadden 1989)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...models.free_parameter import FreeParameter
from ...numerics import BoolArray, FloatArray
from ...protocols.protocol import Protocol
from ...simulation.studies import override_parameters
from ...support.errors import InputError
from ...support.text_formatting import format_list
from ..cells import (
    Cell,
    FitData,
    add_between_subject_sds,
    compute_column_means,
    to_matrix,
)
from ..job import Job, ProgressCallback, ignore_progress
from .trial_simulator import SPREAD_PREFIX, TrialSimulator


@dataclass(eq=False)
class SimulationCache:
    """The statistics of a simulated sample at any point, simulated once for each point.

    Attributes:
        simulator: The simulator of the subjects' copies. It runs in the process that simulates a point.
        stream: The name of the random stream, so that each point has the same trials and noise.
        copy_count: The number of copies of each subject.
        parameters: The elements of a point.
        cells: The statistics to compute.
        job: The job that runs and checkpoints the simulations.
        progress_callback: Receives a heuristic estimate of the completed fraction.
        spread: The between-subject SDs of the parameters whose SD is not fitted.
    """

    simulator: TrialSimulator
    stream: str
    copy_count: int
    parameters: Sequence[FreeParameter]
    cells: Sequence[Cell]
    job: Job
    progress_callback: ProgressCallback
    spread: dict[str, float]
    _results: dict[bytes, FloatArray] = field(default_factory=dict, init=False)

    def simulate_points(self, points: Sequence[FloatArray] | FloatArray) -> FloatArray:
        """Return the statistics at `points`, as points × simulated subjects × cells."""
        new_points = {point.tobytes(): point for point in points if point.tobytes() not in self._results}
        chunks = [(self.stream, point) for point in new_points.values()]
        for index, matrix in self.job.iter_results(self._simulate_point, chunks):
            self._results[list(new_points)[index]] = np.array(matrix, float)
            self.progress_callback(1 - 0.8 ** (len(self._results) / len(self.parameters)))
        return np.array([self._results[point.tobytes()] for point in points])

    def to_agent_settings(self, point: FloatArray) -> tuple[dict[str, float], dict[str, float]]:
        """Return the agent's parameters and between-subject SDs at `point`."""
        values = {}
        spread = dict(self.spread)
        for parameter, scaled in zip(self.parameters, point, strict=True):
            value = float(np.clip(parameter.from_scale(scaled), parameter.low, parameter.high))
            if isinstance(parameter, SpreadParameter):
                spread[parameter.parameter_name] = value
            else:
                values[parameter.name] = value
        return values, spread

    def to_simulator_values(self, point: FloatArray) -> dict[str, float]:
        """Return the `values` of `TrialSimulator.simulate` at `point`."""
        values, sds = self.to_agent_settings(point)
        return values | {SPREAD_PREFIX + name: sd for name, sd in sds.items()}

    def _simulate_point(self, chunk: tuple[str, FloatArray]) -> FloatArray:
        data = self.simulator.data
        samples = self.simulator.simulate(self.to_simulator_values(chunk[1]), self.stream, self.copy_count)
        statistics = add_between_subject_sds(data.compute_copy_statistics(samples))
        return to_matrix(statistics, self.cells, self.copy_count * len(data.subjects))

    def __getstate__(self) -> dict[str, Any]:
        """Return the state without the progress callback and cached results, which workers do not need."""
        return vars(self) | {"progress_callback": ignore_progress, "_results": {}}


@dataclass(frozen=True)
class SpreadParameter(FreeParameter):
    """The between-subject SD of the parameter `parameter_name`, as a free parameter."""

    parameter_name: str = ""


@dataclass(frozen=True, eq=False)
class TargetStatistics:
    """The statistics of the data that the agent also produces at its starting values.

    Attributes:
        cells: The cells of those statistics.
        observed: Their observed values, cases × cells.
        mask: For each statistic of the data, whether it is in `cells`.
    """

    cells: list[Cell]
    observed: FloatArray
    mask: BoolArray

    @classmethod
    def from_statistics(
        cls, statistics: dict[Cell, pd.Series], case_count: int, simulated: FloatArray
    ) -> "TargetStatistics":
        """Select the observed `statistics` for which at least one `simulated` subject has a value."""
        mask = np.asarray(np.isfinite(simulated).any(axis=0))
        if not mask.any():
            raise make_no_measure_error(cell.measure for cell in statistics)
        cells = [cell for cell, is_simulated in zip(statistics, mask, strict=True) if is_simulated]
        return cls(cells, to_matrix(statistics, cells, case_count), mask)

    @cached_property
    def means(self) -> FloatArray:
        """The observed mean of each cell over the cases."""
        return compute_column_means(self.observed)


def prepare_start(protocol: Protocol, parameters: Sequence[FreeParameter]) -> tuple[Protocol, FloatArray]:
    """Return a protocol in which all groups share `parameters`, and their scaled starting values."""
    values = {parameter.name: getattr(protocol.parameters, parameter.name) for parameter in parameters}
    start = [
        parameter.to_scale(np.clip(values[parameter.name], parameter.low, parameter.high))
        for parameter in parameters
    ]
    return override_parameters(protocol, values), np.array(start)


def count_fitted_trials(data: FitData, measures: Iterable[str]) -> dict[str, Any]:
    """Return the `subjects`, `n_trials` and `left_out` fields of an `EstimationResult`."""
    screening = max((data.effects[name].screening for name in measures), key=lambda entry: len(entry.kept))
    return {"subjects": data.subjects, "n_trials": len(screening.kept), "left_out": screening.counts}


def make_no_measure_error(measures: Iterable[str]) -> InputError:
    """Return the error for an agent that produces none of the data's `measures`."""
    return InputError(
        f"The agent produces none of the data's measures ({format_list(dict.fromkeys(measures))}), so it "
        "cannot be fitted. Check that the agent responds and that the protocol records these measures."
    )


def list_unproduced_warnings(measures: Iterable[str]) -> list[str]:
    """Return a warning for each of `measures`, which the agent does not produce in every cell."""
    return [
        f"The agent gives no {name} in some or all cells, which the fit leaves out."
        for name in dict.fromkeys(measures)
    ]
