"""In-memory simulation of subjects' trial plans."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ..agent.contract import Agent, Exhibit, Situation
from ..agent.environments.world import World
from ..agent.readouts import compute_readouts, declare_readouts
from ..agent.stage import AGENT_RECORDING, SimulatedStage
from ..dataset.recorder import TrialRecorder
from ..dataset.trial_tables import TrialTables, merge_session_tables, slice_tables
from ..numerics import FloatArray, IntArray, Noise
from ..paradigms.contract import Body, Stage, Trial
from ..paradigms.conventions import CORRECT
from ..paradigms.declaration import Column, Declaration, format_level
from ..paradigms.design.agenda import Agenda, FixedAgenda, get_trial_sort_key
from ..paradigms.design.plan import Plan
from ..paradigms.design.settings import SESSION
from ..paradigms.messages import Tick
from ..protocols.protocol import Protocol
from ..protocols.validation import check_agent_spaces, check_environment_spaces
from ..support.errors import InputError
from ..support.settings import Settings
from .loop import run_trial_loop
from .yoking import Yoke, YokedStage

_MAX_BATCH_ROW_STEPS = 2_500_000
"""The maximum size of a batch in trials × steps, which bounds memory use."""
_MAX_MOVING_ARMS = 160
"""The maximum batch size with moving arms, each of which needs its own images."""
_MAX_EXHIBITED_CELLS = 6
WorldFactory = Callable[[Situation, int], World]
"""A function that creates the world for a situation and a batch size."""


class TableChunk(NamedTuple):
    """One subject's consecutive rows in the tables of a batch, which are sliced only on demand."""

    batch: TrialTables
    start: int
    stop: int

    @property
    def tables(self) -> TrialTables:
        """The trials, events and traces of these rows."""
        return slice_tables(self.batch, self.start, self.stop)


@dataclass(eq=False)
class SimulatedSubject:
    """A simulated subject in one session, with the data that it has produced so far."""

    plan: Plan
    parameters: Settings
    yoke: Yoke | None = None
    table_chunks: list[TableChunk] = field(default_factory=list)
    exhibits: list[Exhibit] = field(default_factory=list)
    earlier_scores: Mapping[tuple[str, str], float] | None = None
    """The scores of earlier tasks that `design.from_tasks` uses."""
    initial_state: Mapping[str, float] = field(default_factory=dict)
    """The agent's state that the directly preceding task left."""
    final_state: Mapping[str, float] = field(default_factory=dict)
    """The agent's state after the latest trial in presentation order."""
    block_starts_s: dict[int, float] = field(default_factory=dict)
    """The session time at which each block starts that follows another task."""

    @property
    def tables(self) -> TrialTables:
        """The subject's trials, events and traces, in presentation order."""
        return merge_session_tables([chunk.tables for chunk in self.table_chunks], self.block_starts_s)


def build_declaration(protocol: Protocol, unmodeled: Mapping[str, str] | None = None) -> Declaration:
    """Return the paradigm's declaration, with the body's signals, the agent's outputs and `unmodeled`."""
    body = protocol.paradigm.body
    declaration = declare_readouts(protocol.declaration, body)
    columns = {**declaration.columns, **protocol.agent.columns}
    signals = {**declaration.signals, **protocol.agent.signals}
    for space in (*body.observations, *body.actions):
        for name in space.signals:
            signals.setdefault(name, Column(description=space.description or space.name, units=space.units))
    return declaration.model_copy(
        update={"columns": columns, "signals": signals, "unmodeled": unmodeled or {}}
    )


def make_subject(
    protocol: Protocol, slot: int, yoke: Yoke | None = None, session: str | None = None
) -> SimulatedSubject:
    """Create the subject of `slot` for `session`, which defaults to the first session."""
    session = yoke.session if yoke else session
    twin_of, group = (yoke.label, yoke.group) if yoke else (None, None)
    parameters = protocol.parameters_of(slot, session, twin_of, group)
    return SimulatedSubject(protocol.plan(slot, session), parameters, yoke)


def make_subject_sessions(protocol: Protocol, slots: Iterable[int]) -> list[SimulatedSubject]:
    """Create one `SimulatedSubject` for each combination of `slots` and the protocol's sessions."""
    return [make_subject(protocol, slot, session=session) for slot in slots for session in protocol.sessions]


def compute_batch_size(protocol: Protocol, scale: int = 1) -> int:
    """Return the maximum number of trials in one batch, for `scale` times the default memory limit."""
    paradigm = protocol.paradigm
    batch_size = max(1, int(_MAX_BATCH_ROW_STEPS * protocol.step_s / protocol.layout.max_trial_s))
    if paradigm.declaration.has_camera_images and paradigm.body.joints and not paradigm.body.held:
        batch_size = min(batch_size, _MAX_MOVING_ARMS)
    return _limit_batch_size(protocol, scale * batch_size)


def _limit_batch_size(protocol: Protocol, batch_size: int) -> int:
    limit = protocol.environment.get_max_batch_size(protocol.environment_settings, protocol.paradigm)
    return min(batch_size, limit or batch_size)


@contextmanager
def open_worlds(protocol: Protocol) -> Iterator[WorldFactory]:
    """Open the protocol's environment, yield its world factory, and close it on exit."""
    situation = protocol.situation
    check_environment_spaces(protocol.environment, situation.body)
    with closing(protocol.environment(protocol.environment_settings)) as environment:
        environment.check_agent(protocol.agent, protocol.parameters, situation)
        yield environment.make_world


def simulate(
    protocol: Protocol,
    subjects: Sequence[SimulatedSubject],
    *,
    trials_only: bool = False,
    exhibit: bool = False,
    on_progress: Callable[[float], None] = lambda fraction: None,
    worlds: WorldFactory | None = None,
    batch_rows: int | None = None,
) -> None:
    """Simulate the plans of `subjects` in as few batches as possible. Batching does not affect the data.

    Args:
        protocol: The protocol to run.
        subjects: The subjects. Each receives its data in `table_chunks`.
        trials_only: Whether to discard events and traces.
        exhibit: Whether the first subject also receives the agent's images of its first trial in each cell.
        on_progress: A callback that receives the completed fraction.
        worlds: A world factory that overrides the protocol's.
        batch_rows: The maximum number of trials in a batch, which overrides `compute_batch_size` up to the
            environment's limit.
    """
    total_trials = sum(len(subject.plan.trials) for subject in subjects)
    with nullcontext(worlds) if worlds else open_worlds(protocol) as make_world:
        simulation = TaskSimulation(
            protocol, subjects, make_world, trials_only=trials_only, exhibit=exhibit, batch_rows=batch_rows
        )
        simulation.run(
            subjects,
            math.inf,
            lambda running: on_progress(min(1, (simulation.completed_trials + running) / total_trials)),
        )


class TaskSimulation:
    """The agents and the pending trials of `subjects` in one task. `simulate` describes the arguments."""

    def __init__(
        self,
        protocol: Protocol,
        subjects: Sequence[SimulatedSubject],
        make_world: WorldFactory,
        *,
        trials_only: bool,
        exhibit: bool,
        batch_rows: int | None,
    ) -> None:
        self._protocol = protocol
        self._make_world = make_world
        self._trials_only = trials_only
        self._exhibited_subject = subjects[0] if exhibit else None
        self._batch_size = (
            _limit_batch_size(protocol, batch_rows) if batch_rows else compute_batch_size(protocol)
        )
        self._agendas = {
            subject: FixedAgenda(subject.yoke.trials) if subject.yoke else Agenda(subject.plan)
            for subject in subjects
        }
        self._latest_keys: dict[SimulatedSubject, tuple[int, ...]] = {}
        self.completed_trials = 0
        subjects_by_body: dict[Body, list[SimulatedSubject]] = {}
        for subject in subjects:
            subjects_by_body.setdefault(protocol.situation_of(subject.plan.slot).body, []).append(subject)
        self._agents: list[tuple[Agent[Any], list[SimulatedSubject]]] = []
        for body, body_subjects in subjects_by_body.items():
            check_agent_spaces(protocol.agent, body)
            situation = protocol.situation_of(body_subjects[0].plan.slot)
            self._agents.append(
                (protocol.agent([subject.parameters for subject in body_subjects], situation), body_subjects)
            )

    def run(
        self, subjects: Sequence[SimulatedSubject], last_block: float, on_progress: Callable[[float], None]
    ) -> None:
        """Simulate the pending trials of `subjects` up to the end of `last_block`.

        `on_progress` receives the progress of the running batch, in trials.
        """
        selected = {*subjects}
        for subject in subjects:
            if isinstance(agenda := self._agendas[subject], Agenda) and subject.plan.design.from_tasks:
                if subject.earlier_scores is None:
                    raise InputError(
                        "design.from_tasks takes settings from earlier tasks, so this task can only be "
                        "simulated with the whole protocol, or with --yoke."
                    )
                agenda.earlier_scores = subject.earlier_scores
        for agent, body_subjects in self._agents:
            indexed = [(index, subject) for index, subject in enumerate(body_subjects) if subject in selected]
            while rows := list(
                itertools.islice(
                    self._iter_ready_trials(indexed, last_block, agent.has_memory), self._batch_size
                )
            ):
                subject_trials = [(body_subjects[index], trial) for index, trial in rows]
                noise = Noise(subject.plan.noise_key(trial) for subject, trial in subject_trials)
                begin_batch(
                    agent,
                    np.array([index for index, _ in rows]),
                    noise,
                    [subject.initial_state for subject, _ in subject_trials],
                )
                tables = _run_batch(
                    self._protocol,
                    agent,
                    self._make_world,
                    noise,
                    subject_trials,
                    self._trials_only,
                    on_progress,
                )
                self.completed_trials += len(rows)
                self._distribute_results(tables, subject_trials)
                if self._protocol.sections.design.task:
                    self._store_final_states(agent.get_state(), subject_trials)
                if (first := subject_trials[0][0]) is self._exhibited_subject and not first.exhibits:
                    first.exhibits = _collect_exhibits(
                        self._protocol,
                        agent,
                        [trial for subject, trial in subject_trials if subject is first],
                    )

    def _iter_ready_trials(
        self, subjects: Sequence[tuple[int, SimulatedSubject]], last_block: float, one_at_a_time: bool
    ) -> Iterator[tuple[int, Trial]]:
        """Yield the subject index and trial of each pending trial that can share a batch with the first."""
        batch_changes = None
        for index, subject in subjects:
            agenda = self._agendas[subject]
            for trial in agenda.pending[: 1 if one_at_a_time or agenda.is_adaptive else None]:
                if trial.block <= last_block:
                    changes = subject.plan.batch_changes(trial)
                    batch_changes = changes if batch_changes is None else batch_changes
                    if changes == batch_changes:
                        yield index, trial

    def _distribute_results(
        self, tables: TrialTables, subject_trials: Sequence[tuple[SimulatedSubject, Trial]]
    ) -> None:
        """Append each subject's rows of `tables` to that subject, and pass the scores to its agenda."""
        is_adaptive = any(agenda.is_adaptive for agenda in self._agendas.values())
        scores = {
            name: values.tolist()
            for name, values in tables.trial_columns.items()
            if is_adaptive or name in ("status", CORRECT)
        }
        for (subject, trial), *values in zip(subject_trials, *scores.values(), strict=True):
            self._agendas[subject].record_result(trial, dict(zip(scores, values, strict=True)))
        start = 0
        for subject, subject_rows in itertools.groupby(subject for subject, _ in subject_trials):
            stop = start + len(list(subject_rows))
            subject.table_chunks.append(TableChunk(tables, start, stop))
            start = stop

    def _store_final_states(
        self, state: Mapping[str, FloatArray], subject_trials: Sequence[tuple[SimulatedSubject, Trial]]
    ) -> None:
        """Keep the state of each subject's last trial in presentation order, in whichever batch it ran."""
        for row, (subject, trial) in enumerate(subject_trials if state else ()):
            if (key := get_trial_sort_key(trial)) > self._latest_keys.get(subject, ()):
                self._latest_keys[subject] = key
                subject.final_state = {name: float(values[row]) for name, values in state.items()}


def begin_batch(
    agent: Agent[Any], subject_of_row: IntArray, noise: Noise, states: Sequence[Mapping[str, float]]
) -> None:
    """Start a batch of `agent`, in which each row takes over its entry of `states`."""
    agent.begin(subject_of_row, noise)
    if agent.state_names:
        agent.set_state(
            {name: np.array([state.get(name, np.nan) for state in states]) for name in agent.state_names}
        )


def _run_batch(
    protocol: Protocol,
    agent: Agent[Any],
    make_world: WorldFactory,
    noise: Noise,
    subject_trials: Sequence[tuple[SimulatedSubject, Trial]],
    trials_only: bool,
    on_progress: Callable[[float], None],
) -> TrialTables:
    plan = subject_trials[0][0].plan
    trials = [trial for _, trial in subject_trials]
    paradigm = plan.paradigm_of(trials[0])
    trace_hz = protocol.sections.simulation.trace_hz
    trial_s = paradigm.trial_s
    interval_s = None if trials_only or not trace_hz else 1 / trace_hz
    body = paradigm.body
    record = TrialRecorder(
        plan.start(trials), build_declaration(protocol), interval_s, events=not trials_only
    )
    world = make_world(replace(agent.situation, body=body), len(trials))
    stage: Stage = SimulatedStage(agent, world, noise)
    if any(subject.yoke for subject, _ in subject_trials):
        lags = [
            subject.yoke.lags.get((trial.number, trial.attempt), {}) if subject.yoke else {}
            for subject, trial in subject_trials
        ]
        stage = YokedStage(stage, lags)
    tick_counter = itertools.count()

    def on_tick(tick: Tick) -> None:
        if next(tick_counter) % 20 == 0:
            on_progress(len(subject_trials) * min(tick.time / trial_s, 0.95))

    run_trial_loop(record, stage, on_tick)
    tables = record.build_tables(agent.summary())
    if trace := tables.trace_columns.get(AGENT_RECORDING):
        trace |= compute_readouts(body, trace)
    return tables


def _collect_exhibits(protocol: Protocol, agent: Agent[Any], trials: Sequence[Trial]) -> list[Exhibit]:
    """Return the agent's images of the first trial in up to `_MAX_EXHIBITED_CELLS` evenly spaced cells."""
    factors = {name: levels for name, levels in protocol.declaration.factors.items() if name != SESSION}
    first_rows = {
        tuple(trial.cell[name] for name in factors): row for row, trial in reversed(list(enumerate(trials)))
    }
    cells = sorted(
        first_rows,
        key=lambda cell: [levels.index(level) for levels, level in zip(factors.values(), cell, strict=True)],
    )
    sampled_cells = cells[:: math.ceil(len(cells) / _MAX_EXHIBITED_CELLS)]
    is_varying = [len(set(levels)) > 1 or len(cells) == 1 for levels in zip(*cells, strict=True)]
    titles = {
        first_rows[cell]: ", ".join(map(format_level, itertools.compress(cell, is_varying)))
        for cell in sampled_cells
    }
    return [
        exhibit if exhibit.row is None else replace(exhibit, heading=titles[exhibit.row])
        for exhibit in agent.exhibits(list(titles))
    ]
