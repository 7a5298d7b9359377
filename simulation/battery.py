"""Simulation of subjects who complete several tasks in one session."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from ..protocols.battery import Battery
from ..protocols.protocol import Protocol
from .earlier_scores import compute_earlier_scores
from .simulate import (
    SimulatedSubject,
    TaskSimulation,
    WorldFactory,
    compute_batch_size,
    make_subject,
    open_worlds,
    simulate,
)

SessionSubjects = Mapping[str, SimulatedSubject]
"""One subject in one session, by task. A yoked twin lacks the tasks that its source did not start."""


def simulate_battery(
    battery: Battery,
    sessions: Sequence[SessionSubjects],
    *,
    trials_only: bool = False,
    exhibit: bool = False,
    on_progress: Callable[[float], None] = lambda fraction: None,
    worlds: Mapping[str, WorldFactory] | None = None,
) -> None:
    """Simulate each of `sessions` in the order of its slot. `simulate` describes the other arguments."""
    subjects = {name: [session[name] for session in sessions if name in session] for name in battery.tasks}
    total_trials = sum(len(subject.plan.trials) for session in sessions for subject in session.values())
    schedules = [battery.get_schedule(next(iter(session.values())).plan.slot) for session in sessions]
    previous_subjects: list[SimulatedSubject | None] = [None] * len(sessions)
    elapsed_s = [0.0] * len(sessions)
    with ExitStack() as stack:
        simulations = {
            name: TaskSimulation(
                task,
                subjects[name],
                worlds[name] if worlds else stack.enter_context(open_worlds(task)),
                trials_only=trials_only,
                exhibit=exhibit and name in sessions[0],
                batch_rows=compute_batch_size(task, scale=2) if trials_only else None,
            )
            for name, task in battery.tasks.items()
        }

        def report_progress(running_trials: float) -> None:
            completed_trials = sum(simulation.completed_trials for simulation in simulations.values())
            on_progress(min(1, (completed_trials + running_trials) / total_trials))

        for segments in zip(*schedules, strict=True):
            for segment in dict.fromkeys(segments):
                name = segment.task
                indices = [
                    index
                    for index, other in enumerate(segments)
                    if other == segment and name in sessions[index]
                ]
                _set_earlier_scores(battery, name, [sessions[index] for index in indices])
                for index in indices:
                    previous = previous_subjects[index]
                    if previous is not sessions[index][name]:
                        sessions[index][name].initial_state = previous.final_state if previous else {}
                chunk_counts = [len(sessions[index][name].table_chunks) for index in indices]
                simulations[name].run(
                    [sessions[index][name] for index in indices], segment.last_block, report_progress
                )
                for index, chunk_count in zip(indices, chunk_counts, strict=True):
                    subject = sessions[index][name]
                    if chunks := subject.table_chunks[chunk_count:]:
                        previous_subjects[index] = subject
                    if chunks and battery.has_tasks and not trials_only:
                        parts = [chunk.tables.trial_columns for chunk in chunks]
                        subject.block_starts_s[min(part["block"].min() for part in parts)] = elapsed_s[index]
                        elapsed_s[index] += math.fsum(
                            np.concatenate([part["trial_duration"] for part in parts])
                        )


def _set_earlier_scores(battery: Battery, name: str, sessions: Sequence[SessionSubjects]) -> None:
    """Give each unyoked subject of the task `name` the scores that its `design.from_tasks` uses."""
    for session in sessions:
        subject = session[name]
        if (
            battery.has_tasks
            and subject.plan.design.from_tasks
            and not (subject.yoke or subject.table_chunks)
        ):
            subject.earlier_scores = compute_earlier_scores(
                battery, name, lambda task, session=session: session[task].tables.trials
            )


def simulate_with_siblings(
    protocol: Protocol, subjects: Sequence[SimulatedSubject], *, trials_only: bool, batch_rows: int | None
) -> None:
    """Simulate `subjects` in one task, together with the other tasks on which their trials depend."""
    context = protocol.sections.design.task
    if not (
        context and protocol.siblings and (protocol.sections.design.from_tasks or protocol.agent.state_names)
    ):
        simulate(protocol, subjects, trials_only=trials_only, batch_rows=batch_rows)
        return
    shared = {"seed": protocol.sections.seed}
    tasks = {
        task.task_name: replace(task, sections=task.sections.model_copy(update=shared))
        for task in protocol.siblings
    }
    battery = Battery(protocol.name, {name: tasks.get(name, protocol) for name in context.names})
    required = _list_required_tasks(battery, context.name)
    sessions = []
    for subject in subjects:
        session = {context.name: subject}
        for name in required - {context.name}:
            session[name] = make_subject(tasks[name], subject.plan.slot, session=subject.plan.session)
            if tasks[name].agent is protocol.agent:
                session[name].parameters = subject.parameters
        sessions.append(session)
    simulate_battery(battery, sessions, trials_only=trials_only)


def _list_required_tasks(battery: Battery, name: str) -> set[str]:
    """Return `name` and each task whose scores or final state reach it, directly or through other tasks."""
    required, pending = set(), {name}
    while pending:
        required.add(current := pending.pop())
        task = battery.tasks[current]
        pending |= {rule.task for rule in task.sections.design.from_tasks}
        for slot in range(1, battery.slot_count + 1) if task.agent.state_names else ():
            names = [segment.task for segment in battery.get_schedule(slot)]
            pending |= {first for first, second in itertools.pairwise(names) if second == current}
        pending -= required
    return required
