"""Yoked simulation: agents (twins) that receive exactly the stimuli of a stored subject."""

import hashlib
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..dataset.reader import Dataset
from ..dataset.trial_tables import TRIAL_KEY_COLUMNS
from ..numerics import BoolArray
from ..paradigms.contract import Stage, Trial
from ..paradigms.declaration import Level
from ..paradigms.design.plan import Plan
from ..paradigms.design.settings import SESSION
from ..paradigms.messages import Request, Tick
from ..protocols.battery import Battery
from ..protocols.protocol import Protocol
from ..protocols.stored import describe_protocol_difference
from ..support.errors import InputError
from ..support.text_formatting import format_list

ChannelLags = Mapping[str, Sequence[float]]
"""For one trial, the delivery lag of each non-contingent stimulus, by channel."""


@dataclass(frozen=True)
class Yoke:
    """The trials and stimulus lags of one subject's session, including repeats and early termination.

    `hash_yokes` stores a hash of this class's `repr`, so renaming the class or its fields changes stored
    hashes.
    """

    label: str
    slot: int
    trials: Sequence[Trial]
    lags: Mapping[tuple[int, int], ChannelLags]
    """The lags of each trial, by trial number and attempt."""
    session: str | None = None
    group: Mapping[str, Level] = field(default_factory=dict, repr=False)
    """The subject's levels of the factors that only label participants, including any corrections."""


def get_stored_seed(dataset: Dataset) -> int | None:
    """Return the seed from which the plans of `dataset` were drawn, or None if it was imported."""
    return dataset.study.protocol["seed"] if dataset.study.protocol else None


def build_yokes(dataset: Dataset, protocol: Protocol) -> list[Yoke]:
    """Build one `Yoke` for each session of `dataset`.

    Raises:
        InputError: If `protocol` plans different trials from those that were stored.
    """
    events = dataset.events
    session_keys = dataset.keys[: -len(TRIAL_KEY_COLUMNS)]
    scheduled_events = events.loc[
        (events["event"] == "stimulus") & ~events["contingent"].astype(bool)
    ].sort_values("planned")
    scheduled_events = scheduled_events.assign(
        lag=(scheduled_events["delivered"] - scheduled_events["planned"]).fillna(0.0)
    )
    lags: dict[tuple[str, ...], dict[tuple[int, int], dict[str, list[float]]]] = defaultdict(dict)
    for *session_key, number, attempt, channel, lag in scheduled_events[
        [*dataset.keys, "trial_type", "lag"]
    ].to_numpy():
        lags[tuple(session_key)].setdefault((number, attempt), {}).setdefault(channel, []).append(lag)

    yokes = []
    trials_by_session = dataset.trials.groupby(session_keys)
    for session_metadata in dataset.sittings.to_dict("records"):
        label = session_metadata["subject"]
        slot = session_metadata["slot"]
        session = session_metadata.get(SESSION)
        plan = protocol.plan(slot, session)
        if plan.hash != session_metadata["plan_hash"]:
            sections = (protocol.paradigm.declaration.task, "design", "seed")
            difference = (
                describe_protocol_difference(protocol, dataset.study, sections)
                or "the paradigm's code has changed"
            )
            raise InputError(
                f"--yoke: {protocol.name} plans other trials than subject {label} of {dataset.path} "
                f"was given: {difference}."
            )
        session_key = tuple(session_metadata[name] for name in session_keys)
        rows = trials_by_session.get_group(session_key)[[*TRIAL_KEY_COLUMNS, *plan.layout.adapted]].to_dict(
            "records"
        )
        trials = [_reconstruct_trial(plan, row) for row in rows]
        group = {name: session_metadata[name] for name in plan.layout.label_factors}
        for name in (name for name, level in group.items() if pd.isna(level)):
            raise InputError(
                f"--yoke: subject {label} has no level of '{name}' in {dataset.path / 'participants.tsv'}, "
                "but a twin needs one."
            )
        trials = [replace(trial, cell={**trial.cell, **group}) for trial in trials]
        yokes.append(Yoke(label, slot, trials, lags[session_key], session, group))
    return yokes


def build_battery_yokes(dataset: Dataset, battery: Battery) -> list[dict[str, Yoke]]:
    """Build the yokes of each session of `dataset`, by task, for the tasks that the subject started."""
    if battery.has_tasks and [*battery.tasks] != dataset.tasks:
        raise InputError(
            f"--yoke: {battery.name} has the tasks {format_list(battery.tasks)}, but {dataset.path} has "
            f"{format_list(dataset.tasks)}."
        )
    sessions: dict[tuple[str, str | None], dict[str, Yoke]] = {
        key: {} for key in dataset.participant_record.session_metadata
    }
    for name, task in battery.tasks.items():
        task_dataset = dataset.select_task(name if dataset.study.tasks else None)
        for yoke in build_yokes(task_dataset, task) if task_dataset.subjects else ():
            sessions[yoke.label, yoke.session][name] = yoke
    return [yokes for yokes in sessions.values() if yokes]


def hash_yokes(yokes: Sequence[Yoke]) -> str:
    """Return a hash of `yokes`, which differs for other subjects with the same labels or a later session."""
    digest = hashlib.sha256()
    for yoke in yokes:
        digest.update(repr(yoke).encode())
    return digest.hexdigest()[:16]


def _reconstruct_trial(plan: Plan, row: Mapping[Any, Any]) -> Trial:
    """Return the trial stored in `row`, with the exact levels of the adaptive settings."""
    trial = replace(plan.trials[row["trial"] - 1], attempt=row["attempt"])
    if not plan.layout.adapted:
        return trial
    changes = {}
    for name in plan.layout.adapted:
        level = None if pd.isna(row[name]) else row[name]
        if plan.layout.declaration.factor(name).signed:  # Without a direction, the magnitude has no effect.
            level = abs(row[name]) or getattr(plan.paradigm_of(trial).settings, name)
        changes[name] = level
    return plan.adapted(trial, changes)


class YokedStage:
    """A stage that delays each stimulus by its recorded lag, and reports its planned time as `due`."""

    def __init__(self, stage: Stage, lags: Sequence[ChannelLags]) -> None:
        self._stage = stage
        self._lags = [{channel: deque(values) for channel, values in row.items()} for row in lags]
        self._planned_times: dict[tuple[str, int, float], float] = {}

    def step(self, requests: Sequence[Request], finished: BoolArray) -> Tick:
        """Advance the wrapped stage by one step, delaying non-contingent `requests`. See `Stage.step`."""
        delayed = []
        for request in requests:
            delayed += [request] if request.contingent else self._delay_request(request)
        tick = self._stage.step(delayed, finished)
        deliveries = []
        for delivery in tick.deliveries:
            times = zip(delivery.rows.tolist(), delivery.due, strict=True)
            planned = [self._planned_times.get((delivery.cue.channel, row, due), due) for row, due in times]
            deliveries.append(replace(delivery, due=np.array(planned)))
        return replace(tick, deliveries=deliveries)

    def _delay_request(self, request: Request) -> Iterator[Request]:
        """Yield one request per cue, since each cue has its own lag. None of them withdraws another."""
        if request.withdraws:
            yield replace(request, cues=())
        rows = request.rows.tolist()
        for cue in request.cues:
            queues = [self._lags[row].get(cue.channel) for row in rows]
            due = request.due + [queue.popleft() if queue else 0.0 for queue in queues]
            self._planned_times |= {
                (cue.channel, row, due[index]): request.due[index] for index, row in enumerate(rows)
            }
            yield replace(request, cues=(cue,), due=due, withdraws=False)
