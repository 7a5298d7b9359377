"""Inference of the agent's believed proximity to the target from recorded reaches."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ...numerics import FloatArray
from ..likelihood import Observations
from .parameters import REFERENCE_STEP_S, ReachParameters
from .reach import simulate_reach

HORIZON_STEPS = 200
"""The number of steps after stimulation for which proximity is computed. It is constant afterwards."""
_GOAL_PRECISIONS = np.geomspace(4.9, 0.02, 50)
_MAX_REACH_STEPS = 500
_MIN_PLANNING_S = 0.01


def infer_reach_timing(data: Observations, soa: Any) -> pd.DataFrame:
    """Return the `planning_s` and `goal_precision` that reproduce each trial's recorded times.

    If a time was not recorded, the protocol's agent parameters are used.

    Args:
        data: The trials.
        soa: For each trial, 0 for early stimulation, 1 for movement onset and 2 for midway.

    Returns:
        A table with `subject`, `planning_s`, `goal_precision`, the stimulation time `stimulated`, and
        `too_fast` (whether no agent can reach that fast). `has_planning_s` and `has_goal_precision` indicate
        whether each parameter is based on recorded times.
    """
    fixed_parameters: ReachParameters = data.held
    recorded_onset = data.column("movement_onset_time", np.nan)
    recorded_duration = data.column("midway_time", np.nan) - recorded_onset
    duration, lag, precision, too_fast = np.empty((4, len(recorded_onset)))
    for rows, lags, durations in _iter_reach_times(data):
        default_duration = np.interp(
            -np.log(fixed_parameters.goal_precision), -np.log(_GOAL_PRECISIONS), durations
        )
        duration[rows] = np.where(
            np.isnan(recorded_duration[rows]), default_duration, recorded_duration[rows]
        )
        lag[rows] = np.interp(duration[rows], durations, lags)
        precision[rows] = np.exp(np.interp(duration[rows], durations, np.log(_GOAL_PRECISIONS)))
        too_fast[rows] = duration[rows] < durations[0]
    onset = np.where(np.isnan(recorded_onset), fixed_parameters.planning_s + lag, recorded_onset)
    scheduled_time = np.choose(soa, [data.column("early_s"), onset, onset + duration])
    columns = {
        "subject": data.trials["subject"],
        "planning_s": np.maximum(onset - lag, _MIN_PLANNING_S),
        "goal_precision": precision,
        "stimulated": data.column("stimulation_time", scheduled_time),
        "too_fast": too_fast,
        "has_planning_s": ~np.isnan(recorded_onset),
        "has_goal_precision": ~np.isnan(recorded_duration),
    }
    return pd.DataFrame(columns)


def _iter_reach_times(data: Observations) -> Iterator[tuple[Any, FloatArray, FloatArray]]:
    """Yield each distance's rows, and its plan-to-onset and onset-to-midway times by goal precision."""
    precision_count = len(_GOAL_PRECISIONS)
    precisions = np.array([np.full(precision_count, data.held.position_precision), _GOAL_PRECISIONS])
    times = REFERENCE_STEP_S * np.arange(1, _MAX_REACH_STEPS + 1)
    distances = np.column_stack([data.column("distance_cm"), data.column("onset_cm")])
    for distance_cm, onset_cm in np.unique(distances, axis=0):
        trajectories, _ = simulate_reach(
            np.full(precision_count, distance_cm), np.zeros(precision_count), precisions, _MAX_REACH_STEPS
        )
        trajectories = np.maximum.accumulate(trajectories, axis=1)
        onsets = np.array([np.interp(onset_cm, trajectory, times) for trajectory in trajectories])
        midway_times = np.array(
            [np.interp(distance_cm / 2, trajectory, times) for trajectory in trajectories]
        )
        rows = (distances == (distance_cm, onset_cm)).all(axis=1)
        yield rows, onsets, np.maximum.accumulate(midway_times - onsets)


def estimate_reach_parameters(reaches: pd.DataFrame) -> tuple[dict[str, float], dict[str, float]]:
    """Return the typical values and between-subject SDs of the reach parameters that have recorded times."""
    values = {}
    between_subject_sds = {}
    for name in ("planning_s", "goal_precision"):
        recorded_reaches = reaches.loc[reaches[f"has_{name}"]]
        if recorded_reaches.empty:
            continue
        log_values = recorded_reaches[name].transform("log").groupby(recorded_reaches["subject"])
        values[name] = float(np.exp(log_values.mean().mean()))
        between_subject_sds[name] = float(np.nan_to_num(log_values.mean().std()))
        if name == "planning_s":
            values["planning_variability"] = float(np.nan_to_num(log_values.std().mean()))
    return values, between_subject_sds


def compute_believed_proximity(data: Observations, reaches: pd.DataFrame) -> tuple[FloatArray, bool]:
    """Return the agent's believed proximity along each recorded reach, or else along its own reach.

    Args:
        data: The trials.
        reaches: The result of `infer_reach_timing` for those trials.

    Returns:
        The proximity, trials × reference steps from stimulation onset, and whether any trace was found.
    """
    proximity = np.empty((len(reaches), HORIZON_STEPS + 1))
    time_offsets = REFERENCE_STEP_S * np.arange(HORIZON_STEPS + 1)
    distance_cm = data.column("distance_cm") - data.column("cursor_offset_cm", 0.0)
    has_traces = False
    for subject, subject_reaches in reaches.groupby("subject", sort=False):
        rows = subject_reaches.index.to_numpy()
        step_count = int(subject_reaches["stimulated"].max() / REFERENCE_STEP_S) + HORIZON_STEPS + 1
        times = REFERENCE_STEP_S * np.arange(1, step_count + 1)
        recorded = _interpolate_recorded_positions(data, str(subject), data.trials.iloc[rows], times)
        has_traces |= not np.isnan(recorded).all()
        precisions = np.array(
            [np.full(len(subject_reaches), data.held.position_precision), subject_reaches["goal_precision"]]
        )
        _, believed = simulate_reach(
            distance_cm[rows], np.array(subject_reaches["planning_s"]), precisions, step_count, recorded
        )
        for row, start, trajectory in zip(rows, subject_reaches["stimulated"], believed, strict=True):
            proximity[row] = np.interp(
                start + time_offsets, times, np.clip(trajectory / distance_cm[row], 0, 1)
            )
    return proximity, has_traces


def _interpolate_recorded_positions(
    data: Observations, subject: str, trials: pd.DataFrame, times: Any
) -> FloatArray:
    """Return positions at `times` after target onset, trials × times; NaN for a trial without a trace."""
    recorded = np.full((len(trials), len(times)), np.nan)
    trace = next(
        (
            recording
            for recording in data.recordings(subject)
            if {"reach_cm", "bottle_time"} <= set(recording)
        ),
        None,
    )
    if trace is None:
        return recorded
    trace = trace.dropna(subset=["bottle_time", "reach_cm"])
    samples = trace.groupby(list(data.keys)).indices
    sample_times = trace["bottle_time"].to_numpy()
    reach_cm = trace["reach_cm"].to_numpy()
    for row, key in enumerate(trials[list(data.keys)].itertuples(index=False, name=None)):
        if (sample_indices := samples.get(key)) is not None:
            recorded[row] = np.interp(times, sample_times[sample_indices], reach_cm[sample_indices])
    return recorded
