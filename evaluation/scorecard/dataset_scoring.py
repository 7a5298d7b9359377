"""The comparison of unfitted agents with a user's data set, in that data set's design."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

from ...dataset.fit_record import MEAN
from ...dataset.reader import Dataset, hash_trials
from ...dataset.study import SubjectKind
from ...fitting.cells import Cell, CellValues, FitData, require_known_scales
from ...fitting.design import make_matched_plans, match_protocol_to_data
from ...fitting.fit_task import load_fit_task
from ...fitting.job import get_protocol_identity
from ...fitting.study_protocol import resolve_battery
from ...numerics import key_of
from ...protocols.finding import MAX_CELLS
from ...protocols.loading import ProtocolSource, load_protocol
from ...protocols.protocol import Protocol
from ...simulation.simulate import SimulatedSubject
from ...simulation.studies import simulate_study
from ...simulation.unmodeled import find_unmodeled_measures
from ...support.errors import InputError
from ...support.progress import show_progress_bar
from ...support.text_formatting import format_count
from ...support.workers import Executor
from .comparison import CellSummary, compare_cells
from .evaluation import MIN_SUBJECTS
from .result import Scorecard, ScoredDataset, ScoredMeasure
from .runs import describe_models
from .scored_agent import ScoredAgent

_MIN_COPY_COUNT = 5
_MIN_SIMULATED_SUBJECTS = 200
_CHUNK_SUBJECTS = 60


@dataclass(frozen=True, eq=False)
class DatasetRun:
    """One agent in the design of a data set."""

    protocol: Protocol
    data: FitData
    kind: SubjectKind
    copy_count: int
    """The number of simulated subjects for each subject of `data`."""

    def get_identity(self) -> object:
        """Return everything on which the comparison depends."""
        data_identity = {"trials": hash_trials(self.data.trials), "copies": self.copy_count}
        return get_protocol_identity(self.protocol) | data_identity

    def make_chunks(self) -> list[tuple[Protocol, list[SimulatedSubject]]]:
        """Return the simulated subjects in chunks. Their noise is not that of a simulated data set."""
        protocol = load_protocol(self.protocol, seed=key_of(self.protocol.sections.seed, "score") >> 1)
        plans = make_matched_plans(protocol, self.data, self.copy_count)
        subjects = [
            [SimulatedSubject(plan, protocol.parameters_of(plan.slot, plan.session)) for plan in sessions]
            for sessions in plans
        ]
        return [
            (
                protocol,
                [session for subject in subjects[start : start + _CHUNK_SUBJECTS] for session in subject],
            )
            for start in range(0, len(subjects), _CHUNK_SUBJECTS)
        ]

    def compute_statistics(self, trials: pd.DataFrame) -> CellValues:
        """Return each simulated subject's cell means, with the exclusions and responder rule of the data."""
        analysis = self.protocol.sections.analysis.restrict_to_subjects()
        simulated = FitData(trials, self.protocol.declaration, analysis.exclusions).drop_excluded_subjects(
            analysis
        )
        if len(simulated.subjects) < MIN_SUBJECTS:
            return {}
        return simulated.compute_statistics(reference=self.data)

    @cached_property
    def skip_reasons(self) -> dict[str, str]:
        """A sentence on each measure of the data that the protocol lacks or the agent does not model."""
        recorded = [measure.column for measure in self.protocol.declaration.measures]
        reasons = find_unmodeled_measures(self.protocol) | {
            name: f"The protocol '{self.protocol.name}' does not record it. Pass one that does with "
            f"--protocol, or use --rename {name}=MEASURE."
            for name in self.data.effects
            if name not in recorded
        }
        return {name: reasons[name] for name in self.data.effects if name in reasons}


@dataclass(frozen=True)
class DatasetJob:
    """The data set to score, and the run of each agent, by label."""

    dataset: Dataset
    runs: Mapping[str, DatasetRun]
    notes: Sequence[str]

    @classmethod
    def prepare(
        cls,
        agents: Sequence[ScoredAgent],
        dataset: Dataset,
        protocol: ProtocolSource | None,
        rename: Mapping[str, str],
        pool: Sequence[str],
        seed: int | None,
        subjects: int | None,
    ) -> Self:
        """Match each agent's protocol to the data set. `score` describes the arguments."""
        runs = {
            agent.label: _prepare_run(agent, dataset, protocol, rename, pool, seed, subjects)
            for agent in agents
        }
        notes = [
            f"The measure {name} is left out for {label}. {reason}"
            for label, run in runs.items()
            for name, reason in run.skip_reasons.items()
        ]
        if all(run.skip_reasons.keys() == run.data.effects.keys() for run in runs.values()):
            raise _make_unscorable_error(dataset, notes)
        if dataset.study.protocol is None and protocol is None:
            notes.append(
                "The data were imported, so everything except their factors and trial counts comes from the "
                f"protocol '{runs[agents[0].label].protocol.name}'. Where the study differed, use --protocol "
                "or --set."
            )
        return cls(dataset, runs, notes)

    def get_identity(self) -> dict[str, Any]:
        """Return everything on which the scorecard depends."""
        agents = {label: run.get_identity() for label, run in self.runs.items()}
        return {"dataset": self.dataset.path.resolve().name, "agents": agents, "order": [*self.runs]}

    def run(
        self, scorecard: Scorecard, executor: Executor, progress: bool
    ) -> tuple[Scorecard, dict[str, Any]]:
        """Return `scorecard` with the results, and the data of the plots of findings, which are none."""
        results = {
            "agents": {label: describe_models([run.protocol]) for label, run in self.runs.items()},
            "dataset": _score_dataset(self.dataset, self.runs, self.notes, executor, progress),
        }
        return scorecard.model_copy(update=results), {}


def _prepare_run(
    scored_agent: ScoredAgent,
    dataset: Dataset,
    source: ProtocolSource | None,
    rename: Mapping[str, str],
    pool: Sequence[str],
    seed: int | None,
    subjects: int | None,
) -> DatasetRun:
    """Match the protocol of `dataset`, or `source`, to its trials."""
    if scored_agent.agent is None:
        raise InputError("--data needs the agent to score, as in `yokelab score AGENT --data DATASET`.")
    overrides = {**scored_agent.overrides, **({} if seed is None else {"seed": seed})}
    agent_overrides = {key: overrides.pop(key) for key in [*overrides] if key.startswith("agent.")}
    battery = resolve_battery(scored_agent.agent, dataset, source, overrides, rename)
    protocol = battery.get_task(dataset.study.task if battery.has_tasks else None)
    protocol = replace(scored_agent, overrides=agent_overrides).apply_to_protocol(protocol)
    task = load_fit_task(
        dataset, replace(battery, tasks={**battery.tasks, protocol.task_name: protocol}), rename, pool
    )
    data = task.data
    if (subject_count := len(data.subjects)) < MIN_SUBJECTS:
        raise InputError(
            f"{dataset.path} has {format_count(subject_count, 'subject')} after the exclusions, but "
            f"between-subject SDs need at least {MIN_SUBJECTS}."
        )
    protocol = match_protocol_to_data(task.protocol, data, imported=task.is_imported)
    require_known_scales(data, protocol.declaration)
    subjects = subjects or max(_MIN_SIMULATED_SUBJECTS, _MIN_COPY_COUNT * subject_count)
    return DatasetRun(protocol, data, task.kind, math.ceil(subjects / subject_count))


def _score_dataset(
    dataset: Dataset, runs: Mapping[str, DatasetRun], notes: Sequence[str], executor: Executor, progress: bool
) -> ScoredDataset:
    """Simulate `runs`, and compare them with each measure of the data.

    Raises:
        InputError: If no agent can be compared in any measure. The message has the reasons.
    """
    first_run = next(iter(runs.values()))
    statistics = _simulate_statistics(runs, executor, progress)
    observed = {
        cell: values for cell, values in first_run.data.compute_statistics().items() if cell.statistic == MEAN
    }
    measures, notes = [], list(notes)
    for name, effects in first_run.data.effects.items():
        all_cells = [cell for cell in observed if cell.measure == name]
        cells = [cell for cell in all_cells if len(observed[cell]) >= MIN_SUBJECTS]
        if len(cells) > MAX_CELLS:
            notes.append(
                f"The measure {name} is left out, because it has over {MAX_CELLS} cells. Use --pool."
            )
            continue
        if len(cells) < len(all_cells):
            notes.append(
                f"{len(all_cells) - len(cells)} of the {len(all_cells)} cells of {name} are left out, "
                f"because they have fewer than {MIN_SUBJECTS} subjects."
            )
        simulated = {}
        for label, run in runs.items() if cells else ():
            if name in run.skip_reasons:
                continue
            if any(len(statistics[label].get(cell, ())) < MIN_SUBJECTS for cell in cells):
                notes.append(
                    f"The measure {name} is left out for {label}, because in some or all cells fewer than "
                    f"{MIN_SUBJECTS} simulated subjects give it."
                )
            else:
                simulated[label] = [CellSummary.from_values(statistics[label][cell]) for cell in cells]
        if simulated:
            units = getattr(first_run.data.declaration.columns.get(name), "units", None)
            comparison = compare_cells(
                f"{effects.measure.label} ({units})" if units else effects.measure.label,
                ", ".join(effects.stored_factors),
                {_format_levels(cell): CellSummary.from_values(observed[cell]) for cell in cells},
                simulated,
            )
            measures.append(ScoredMeasure(name=name, comparison=comparison))
    if not measures:
        raise _make_unscorable_error(dataset, notes)
    return ScoredDataset(
        name=dataset.path.resolve().name,
        kind=first_run.kind,
        subjects=len(first_run.data.subjects),
        copies=first_run.copy_count,
        measures=tuple(measures),
        notes=tuple(notes),
    )


def _make_unscorable_error(dataset: Dataset, notes: Sequence[str]) -> InputError:
    return InputError(" ".join([f"No measure of {dataset.path} can be scored.", *notes]))


def _format_levels(cell: Cell) -> str:
    return (
        ", ".join(f"{level:.10g}" if isinstance(level, float) else str(level) for _, level in cell.levels)
        or "all"
    )


def _simulate_statistics(
    runs: Mapping[str, DatasetRun], executor: Executor, progress: bool
) -> dict[str, CellValues]:
    chunks = [
        (label, index, *chunk) for label, run in runs.items() for index, chunk in enumerate(run.make_chunks())
    ]
    tables: dict[str, dict[int, pd.DataFrame]] = {label: {} for label in runs}
    with show_progress_bar("Scoring", len(chunks), progress) as progress_callback:
        for label, index, trials in executor.map_unordered(_simulate_chunk, chunks):
            tables[label][index] = trials
            progress_callback(sum(map(len, tables.values())))
    return {
        label: run.compute_statistics(pd.concat(dict(sorted(tables[label].items())), ignore_index=True))
        for label, run in runs.items()
    }


def _simulate_chunk(
    chunk: tuple[str, int, Protocol, list[SimulatedSubject]],
) -> tuple[str, int, pd.DataFrame]:
    label, index, protocol, subjects = chunk
    return label, index, simulate_study(protocol, subjects).trials
