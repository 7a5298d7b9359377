"""The chunks of sessions that `run` simulates, encodes and stores together."""

import io
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..agent.contract import Exhibit
from ..dataset.bids import SubjectFiles, encode_subject, merge_task_files
from ..dataset.study import EXHIBITS_FILE, Study
from ..dataset.writer import DatasetWriter
from ..protocols.battery import Battery
from ..protocols.protocol import Protocol
from ..simulation.battery import simulate_battery
from ..simulation.simulate import (
    SimulatedSubject,
    WorldFactory,
    compute_batch_size,
    make_subject,
)
from ..simulation.yoking import Yoke

_MAX_CHUNK_SESSIONS = 200
_MAX_CHUNK_DURATION_S = 45_000
"""The limits on a chunk's number of sessions and total trial duration, which bound a process's memory."""


class SessionSpec(NamedTuple):
    """The identity of one session to simulate."""

    label: str
    slot: int
    session: str | None
    yokes: Mapping[str, Yoke] | None = None
    """The yoke of each task that the source subject started."""


class SessionChunk(NamedTuple):
    """The files of simulated sessions."""

    session_count: int
    task_files: Iterable[SubjectFiles]
    """The files of each task of each session. They may be encoded only when they are iterated."""
    exhibit_files: Mapping[str, bytes]

    def encode_files(self) -> "SessionChunk":
        """Return the chunk with all its files encoded, so that it can be sent to another process."""
        return self._replace(task_files=list(self.task_files))

    def write_files(self, writer: DatasetWriter) -> None:
        """Add the sessions to the data set of `writer`."""
        for name, content in self.exhibit_files.items():
            writer.write_file(name, content)
        writer.add_sessions(*merge_task_files(self.task_files))


def compute_chunk_size(tasks: Collection[Protocol], session_count: int, worker_count: int) -> int:
    """Return the number of sessions that are simulated and stored together."""
    trial_counts = [len(task.plan(1).trials) for task in tasks]  # also verifies that they can be planned
    if any(task.environment.single_process for task in tasks):  # The simulator may quit at any session.
        return 1
    duration_s = sum(count * task.layout.max_trial_s for task, count in zip(tasks, trial_counts, strict=True))
    max_size = min(_MAX_CHUNK_SESSIONS, int(_MAX_CHUNK_DURATION_S / duration_s))
    # Sequential simulation holds one trial per session, so it needs less memory. A chunk is large enough to
    # fill a batch of every task.
    size = max(
        min(2 * max_size, compute_batch_size(task))
        if task.goes_in_turn
        else min(max_size, compute_batch_size(task) // count)
        for task, count in zip(tasks, trial_counts, strict=True)
    )
    return max(1, min(size, math.ceil(session_count / worker_count)))


def simulate_chunk(
    battery: Battery,
    study: Study,
    exhibit_session: tuple[str, str | None],
    session_specs: Sequence[SessionSpec],
    worlds: Mapping[str, WorldFactory] | None = None,
    on_progress: Callable[[float], None] = lambda subjects_done: None,
) -> SessionChunk:
    """Simulate `session_specs`. If the first is `exhibit_session`, the chunk includes the agent's images."""
    sessions = [
        {
            name: make_subject(task, spec.slot, spec.yokes[name] if spec.yokes else None, spec.session)
            for name, task in battery.tasks.items()
            if not spec.yokes or name in spec.yokes
        }
        for spec in session_specs
    ]
    simulate_battery(
        battery,
        sessions,
        exhibit=(session_specs[0].label, session_specs[0].session) == exhibit_session,
        on_progress=lambda fraction: on_progress(fraction * len(session_specs)),
        worlds=worlds,
    )
    studies = study.studies_by_task
    task_files = (
        _encode_task(battery, studies[name], spec, subject)
        for spec, session in zip(session_specs, sessions, strict=True)
        for name, subject in session.items()
    )
    exhibit_files = {
        studies[name].get_task_path(EXHIBITS_FILE): _encode_exhibits(subject.exhibits)
        for name, subject in sessions[0].items()
        if subject.exhibits
    }
    return SessionChunk(len(sessions), task_files, exhibit_files)


def _encode_task(
    battery: Battery, study: Study, spec: SessionSpec, subject: SimulatedSubject
) -> SubjectFiles:
    metadata = {"slot": spec.slot, "plan_hash": subject.plan.hash, **subject.plan.group}
    metadata |= battery.get_order_metadata(spec.slot)
    if subject.yoke:
        metadata |= {**subject.yoke.group, "twin_of": subject.yoke.label}
    varying_parameters = battery.tasks[study.task_label].varying_parameters
    metadata |= {name: getattr(subject.parameters, name) for name in varying_parameters}
    return encode_subject(study, spec.label, "agent", subject.tables, metadata, spec.session)


def _encode_exhibits(exhibits: Sequence[Exhibit]) -> bytes:
    buffer, names = (
        io.BytesIO(),
        np.array([(exhibit.figure, exhibit.label, exhibit.heading) for exhibit in exhibits]),
    )
    images = (
        exhibit.image if exhibit.image.dtype == np.uint8 else exhibit.image.astype(np.float16)
        for exhibit in exhibits
    )
    np.savez_compressed(buffer, *images, names=names)
    return buffer.getvalue()
