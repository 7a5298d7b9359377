"""In-memory simulation of complete studies."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..analysis.result import to_jsonable
from ..dataset.bids import build_trial_columns
from ..dataset.trial_tables import TRIAL_KEY_COLUMNS
from ..dataset.tsv import cast_columns
from ..paradigms.design.settings import SESSION
from ..protocols.loading import load_protocol
from ..protocols.protocol import Protocol
from .battery import simulate_with_siblings
from .simulate import SimulatedSubject, build_declaration, compute_batch_size, make_subject_sessions


@dataclass(frozen=True)
class SimulatedStudy:
    """The tables of a simulated study that is not written to disk.

    Attributes:
        protocol: The protocol that was run.
        trials: The trial table, with the slot number as `subject`.
        sessions: The simulated subject in each of its sessions, by `subject` label.
    """

    protocol: Protocol
    trials: pd.DataFrame
    sessions: Mapping[str, Sequence[SimulatedSubject]]

    @property
    def keys(self) -> list[str]:
        """The columns that identify a trial within a subject."""
        return (
            [SESSION, *TRIAL_KEY_COLUMNS]
            if self.protocol.sections.design.sessions
            else list(TRIAL_KEY_COLUMNS)
        )

    @cached_property
    def participants(self) -> pd.DataFrame:
        """A table with one row per `subject` and the parameters that vary between subjects."""
        names = self.protocol.varying_parameters
        return pd.DataFrame(
            {"subject": label, **{name: getattr(subject_sessions[0].parameters, name) for name in names}}
            for label, subject_sessions in self.sessions.items()
        )

    def iter_recordings(self, subject: str) -> Iterator[pd.DataFrame]:
        """Yield the body traces of `subject`, if any were recorded."""
        sessions = [
            session
            for session in self.sessions[subject]
            if any(chunk.batch.trace_columns for chunk in session.table_chunks)
        ]
        traces = [(session.plan.session, session.tables.traces.get("body")) for session in sessions]
        if body_traces := [trace.assign(**{SESSION: label}) for label, trace in traces if trace is not None]:
            yield pd.concat(body_traces, ignore_index=True)


def override_parameters(protocol: Protocol, values: Mapping[str, float]) -> Protocol:
    """Return `protocol` with `values` as the typical parameters, in every agent group too."""
    groups = {
        factor: {
            level: {name: level_parameters[name] for name in level_parameters if name not in values}
            for level, level_parameters in levels.items()
        }
        for factor, levels in protocol.sections.agent.groups.items()
    }
    overrides = {f"agent.parameters.{name}": value for name, value in values.items()}
    return load_protocol(protocol, to_jsonable(overrides | {"agent.groups": groups}))


def compute_traceless_batch_size(protocol: Protocol) -> int:
    """Return the batch size without traces, which need about half of a batch's memory."""
    return compute_batch_size(protocol, scale=2)


def simulate_study(
    protocol: Protocol, subjects: Sequence[SimulatedSubject] = (), traces: bool = False
) -> SimulatedStudy:
    """Simulate `protocol` in memory and return the study.

    Args:
        protocol: The protocol to run.
        subjects: One subject for each slot and session. The default is the protocol's subjects.
        traces: Whether to keep events and traces in addition to the trials.
    """
    subjects = subjects or make_subject_sessions(
        protocol, range(1, protocol.sections.simulation.subjects + 1)
    )
    simulate_with_siblings(
        protocol,
        subjects,
        trials_only=not traces,
        batch_rows=None if traces else compute_traceless_batch_size(protocol),
    )
    return tabulate_study(protocol, subjects)


def tabulate_study(protocol: Protocol, subjects: Sequence[SimulatedSubject]) -> SimulatedStudy:
    """Return the study of `subjects`, who have been simulated."""
    sessions: dict[str, list[SimulatedSubject]] = {}
    for subject in subjects:
        sessions.setdefault(str(subject.plan.slot), []).append(subject)
    chunks = [chunk for subject in subjects for chunk in subject.table_chunks]
    batches = {id(chunk.batch): chunk.batch.trials for chunk in chunks}
    offsets = dict(zip(batches, itertools.accumulate(map(len, batches.values()), initial=0), strict=False))
    rows = [offsets[id(chunk.batch)] + np.arange(chunk.start, chunk.stop) for chunk in chunks]
    trials = pd.concat(batches.values()).take(np.concatenate(rows)).reset_index(drop=True)
    labels = pd.Series([str(subject.plan.slot) for subject in subjects for _ in subject.table_chunks])
    trials["subject"] = labels.repeat([len(chunk_rows) for chunk_rows in rows]).array
    return SimulatedStudy(
        protocol, cast_columns(trials, build_trial_columns(build_declaration(protocol))), sessions
    )
