"""The stored data of one trial, with times relative to the trial's start."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ....dataset.reader import Dataset
from ....dataset.stimuli import decode_primitives
from ....numerics import FloatArray
from ....paradigms.declaration import Declaration
from ....paradigms.primitives import RenderedStimulus
from ....paradigms.stimuli import Question
from ....support.errors import InputError, format_suggestion


@dataclass(frozen=True)
class StimulusInterval:
    """A stimulus with its onset and offset times."""

    channel: str
    start: float
    end: float
    value_text: str
    rendered: RenderedStimulus
    is_text_only: bool
    """Whether the data set stored only the description of the stimulus, so that it has no primitives."""


@dataclass(frozen=True)
class ResponseEvent:
    """A discrete response."""

    action: str
    time: float
    value_text: str
    question: Question | None
    """The question that the response answered, if any."""


@dataclass(frozen=True)
class Trace:
    """A recorded signal."""

    times: FloatArray
    values: FloatArray

    @property
    def is_varying(self) -> bool:
        """Whether the signal takes more than one value."""
        return bool(np.nanmax(self.values) > np.nanmin(self.values))

    def sample_at(self, times: Any) -> Any:
        """Return the last sample at or before each of `times`, or the first sample if there is none."""
        return self.values[np.maximum(np.searchsorted(self.times, times, side="right") - 1, 0)]


@dataclass(frozen=True)
class StoredTrial:
    """One trial of one subject."""

    declaration: Declaration
    row: Mapping[str, Any]
    """The trial's row of the trial table."""
    kind: str
    """The kind of subject: agent, human or demo."""
    duration_s: float
    stimulus_intervals: tuple[StimulusInterval, ...]
    responses: tuple[ResponseEvent, ...]
    traces: Mapping[str, Trace]
    """The traces of all recordings, by signal name."""

    def get_stimuli_between(self, start: float, end: float) -> list[StimulusInterval]:
        """Return the last stimulus on each channel between `start` and `end`.

        Using a time range keeps a brief stimulus from being skipped between two frames.
        """
        latest = {
            interval.channel: interval
            for interval in self.stimulus_intervals
            if interval.start <= end and interval.end > start
        }
        return list(latest.values())

    def get_signal_value(self, signal: str, time: float, default: float = 0.0) -> float:
        """Return the value of `signal` at `time`, or `default` if it was not recorded."""
        value = float(self.traces[signal].sample_at(time)) if signal in self.traces else math.nan
        return default if math.isnan(value) else value


def read_stored_trial(
    dataset: Dataset, subject: str | None, trial: int | None, session: str | None
) -> StoredTrial:
    """Read one trial. If the trial was repeated, read its last attempt.

    Args:
        dataset: A simulated or collected data set.
        subject: The subject label. The default is the first subject.
        trial: The trial number. The default is the subject's first trial after the practice.
        session: The session label. The default is the subject's first session.
    """
    if dataset.study.origin == "import":
        raise InputError(f"{dataset.path} was imported, and has no stimuli or traces to watch.")
    row = _find_trial_row(dataset, subject, trial, session)
    keys = {key: row[key] for key in dataset.keys}
    events = _select_trial_rows(dataset.events, keys)
    events = events.assign(time=events["delivered"].fillna(events["planned"])).sort_values(
        "time", kind="stable"
    )
    duration_s = float(row["trial_duration"])
    try:
        stimulus_intervals, responses = _parse_events(events, duration_s)
    except ValueError as error:
        raise InputError(
            f"{dataset.path}: the events of subject {row['subject']} contain a corrupt stimulus: "
            f"{error!s:.200}"
        ) from None
    traces = {}
    for recording in dataset.recordings:
        table = dataset.traces(recording, [row["subject"]])
        if table.empty:
            continue
        table = _select_trial_rows(table, keys)
        for name in table.columns.drop([*keys, "time"]):
            if name not in traces and table[name].notna().any():
                traces[name] = Trace(table["time"].to_numpy(float), table[name].to_numpy(float))
    kind = dataset.participants.set_index("subject")["kind"][row["subject"]]
    return StoredTrial(dataset.declaration, row, str(kind), duration_s, stimulus_intervals, responses, traces)


def _select_trial_rows(table: pd.DataFrame, keys: Mapping[str, Any]) -> pd.DataFrame:
    return table.loc[np.all([table[key] == value for key, value in keys.items()], axis=0)]


def _find_trial_row(
    dataset: Dataset, subject: str | None, trial: int | None, session: str | None
) -> dict[str, Any]:
    trials = dataset.trials
    if trials.empty:
        raise InputError(f"{dataset.path} has no trials yet.")
    if session is not None and "session" not in dataset.keys:
        raise InputError(f"{dataset.path} has no sessions, but --session is '{session}'. Omit --session.")
    for column, prefix, requested in (("subject", "sub-", subject), ("session", "ses-", session)):
        if column in dataset.keys:
            labels = trials[column].astype(str)
            label = _match_label(
                column, labels.unique().tolist(), requested and str(requested).removeprefix(prefix)
            )
            trials = trials.loc[labels == label]
    if trial is None:
        trial = int(trials.sort_values("practice", kind="stable")["trial"].iloc[0])
    attempts = trials.loc[trials["trial"] == trial].sort_values("attempt")
    if attempts.empty:
        trial_range = f"{trials['trial'].min()} to {trials['trial'].max()}"
        raise InputError(
            f"Subject {trials['subject'].iloc[0]} has no trial {trial}. Its trials are {trial_range}."
        )
    return {str(name): value for name, value in attempts.to_dict("records")[-1].items()}


def _match_label(column: str, labels: list[str], requested: str | None) -> str:
    """Return the label that matches `requested` apart from leading zeros, or the first if it is None."""
    if requested is None or requested in labels:
        return requested or labels[0]
    matches = [label for label in labels if label.lstrip("0") == requested.lstrip("0")]
    if len(matches) != 1:
        raise InputError(
            f"There is no {column} '{requested}' with trials. {format_suggestion(requested, labels[:50])}"
        )
    return matches[0]


def _parse_events(
    events: pd.DataFrame, duration_s: float
) -> tuple[tuple[StimulusInterval, ...], tuple[ResponseEvent, ...]]:
    """Parse `events` into stimulus intervals and responses.

    A stimulus ends after its duration or at the next event on its channel. A question also ends at its
    response.
    """
    rows = events.to_dict("records")
    response_times = [row["time"] for row in rows if row["event"] == "response"]
    stimulus_intervals: list[StimulusInterval] = []
    responses: list[ResponseEvent] = []
    for index, row in enumerate(rows):
        time = row["time"]
        channel = row["trial_type"]
        if row["event"] == "response":
            active_stimuli = [
                interval.rendered for interval in stimulus_intervals if interval.start < time <= interval.end
            ]
            question = next(
                (rendered.question for rendered in reversed(active_stimuli) if rendered.question), None
            )
            responses.append(
                ResponseEvent(channel, time, "" if pd.isna(row["value"]) else row["value"], question)
            )
            continue
        is_text_only = not isinstance(row.get("stimulus"), str)
        if is_text_only and row["value"] == "off":
            continue
        rendered = RenderedStimulus() if is_text_only else decode_primitives(row["stimulus"])
        end_times = [
            duration_s,
            *(later_row["time"] for later_row in rows[index + 1 :] if later_row["trial_type"] == channel),
        ]
        cue_duration_s = rendered.limit_duration(None if pd.isna(row["duration"]) else row["duration"])
        if cue_duration_s is not None:
            end_times.append(time + cue_duration_s)
        if rendered.question:
            end_times += [response_time for response_time in response_times if response_time > time]
        stimulus_intervals.append(
            StimulusInterval(channel, time, min(end_times), str(row["value"]), rendered, is_text_only)
        )
    return tuple(stimulus_intervals), tuple(responses)
