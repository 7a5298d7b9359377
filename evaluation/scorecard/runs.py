"""The simulation of agents in the findings' protocols."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from ...analysis.effects import Effects, PreparedTrials, measure_effects, prepare_trials
from ...fitting.job import get_protocol_identity
from ...paradigms.declaration import Declaration, Measure
from ...protocols.battery import Battery
from ...protocols.battery_loading import load_battery
from ...protocols.finding import FindingFile
from ...protocols.protocol import Protocol
from ...simulation.battery import simulate_battery
from ...simulation.simulate import build_declaration, make_subject
from ...simulation.studies import tabulate_study
from ...simulation.unmodeled import find_unmodeled_measures
from ...support.errors import InputError, format_suggestion
from ...support.progress import show_progress_bar
from ...support.text_formatting import format_list
from ...support.workers import Executor
from .agent_data import FindingNotApplicableError
from .evaluation import MIN_SUBJECTS
from .result import ScoredModel
from .scored_agent import ScoredAgent

_MIN_CHUNK_COST = 3e6
"""The number of simulated steps, summed over trials, up to which a protocol's subjects stay in one chunk."""
_PARALLEL_COST = 2e7
"""The number of such steps from which a job starts in worker processes by default."""
_ChunkKey = tuple[int, range]
"""The index of a run, and the slots of some of its subjects."""
_ChunkResult = Mapping[str, pd.DataFrame] | str
"""The trials of each task, or the reason why the agent cannot run the protocol."""


@dataclass
class AgentRun:
    """The simulation of one agent in one protocol, which several findings may share."""

    battery: Battery
    skip_reason: str = ""
    """The reason why the agent cannot run the protocol, or an empty string."""
    trials: dict[str, PreparedTrials] = field(default_factory=dict)
    """The simulated trials, by task."""
    unmodeled: dict[str, Mapping[str, str]] = field(default_factory=dict)
    """For each task, a sentence on each column of which the agent has no model."""
    _effects: dict[tuple[str, str], Effects] = field(default_factory=dict)

    def set_results(self, results: Sequence[_ChunkResult]) -> None:
        """Set `trials` and `unmodeled`, or else `skip_reason`, from the chunks in slot order."""
        self.skip_reason = next((result for result in results if isinstance(result, str)), "")
        tables = [result for result in results if not isinstance(result, str)]
        for name, task in () if self.skip_reason else self.battery.tasks.items():
            trials = pd.concat([chunk[name] for chunk in tables], ignore_index=True)
            settings = task.sections.analysis.restrict_to_subjects()
            self.trials[name] = prepare_trials(trials, build_declaration(task), settings)
            self.unmodeled[name] = find_unmodeled_measures(task)

    def get_effects(self, task: str | None, column: str) -> Effects:
        """Return the effects of `column`, or raise `FindingNotApplicableError` if there are no trials."""
        if self.skip_reason:
            raise FindingNotApplicableError(self.skip_reason)
        task = self.battery.get_task(task).task_name
        if reason := self.unmodeled[task].get(column):
            raise FindingNotApplicableError(reason)
        if (task, column) not in self._effects:
            trials = self.trials[task]
            self._effects[task, column] = measure_effects(trials, _list_measures(trials.declaration)[column])
        return self._effects[task, column]

    def get_identity(self) -> object:
        """Return everything on which the simulated trials depend."""
        return self.skip_reason or get_protocol_identity(self.battery)


AgentRuns = Mapping[str, AgentRun]
"""The runs of one agent, by protocol source."""


def _list_measures(declaration: Declaration) -> dict[str, Measure]:
    """Return the declared measures, and a measure without a direction for each other numeric column."""
    factors = tuple(dict.fromkeys(name for measure in declaration.measures for name in measure.factors))
    columns = {
        name: Measure(column=name, label=name, factors=factors)
        for name, column in declaration.columns.items()
        if column.kind == "number" and name not in factors
    }
    return columns | {measure.column: measure for measure in declaration.measures}


def load_batteries(
    files: Sequence[FindingFile], seed: int | None, subjects: int | None
) -> dict[str, Battery]:
    """Load and validate each protocol that `files` name, keyed by its source."""
    batteries: dict[str, Battery] = {}
    for file in files:
        for selection in file.content.iter_selections():
            source, task = file.resolve_task(selection)
            if source not in batteries:
                try:
                    batteries[source] = load_battery(source, seed=seed, subjects=subjects)
                except InputError as error:
                    raise InputError(f"{file.path}: protocol: {error}") from None
            tasks = batteries[source].tasks
            if task not in tasks and (task or len(tasks) > 1):
                hint = format_suggestion(task or "", tasks)
                raise InputError(f"{file.path}: each selection's `task` must be a task of {source}. {hint}")
            protocol = batteries[source].get_task(task)
            if protocol.sections.simulation.subjects < MIN_SUBJECTS:
                raise InputError(f"{file.path}: its protocol needs at least {MIN_SUBJECTS} subjects.")
            if selection.measure not in (measures := _list_measures(protocol.declaration)):
                hint = format_suggestion(selection.measure, measures)
                raise InputError(f"{file.path}: its protocol has no measure '{selection.measure}'. {hint}")
    return batteries


def prepare_runs(scored_agent: ScoredAgent, batteries: Mapping[str, Battery]) -> AgentRuns:
    """Return a run of `scored_agent` for each of `batteries`, which has no trials yet."""
    models = dict.fromkeys(
        task.sections.agent.model for battery in batteries.values() for task in battery.tasks.values()
    )
    sets_parameters = any(key.startswith("agent.parameters") for key in scored_agent.overrides)
    if scored_agent.agent is None and sets_parameters and len(models) > 1:
        raise InputError(
            f"These findings use several agents: {format_list(models)}. Name the one whose parameters you "
            "set: yokelab score AGENT --set ..."
        )
    runs = {}
    for source, battery in batteries.items():
        if paradigms := scored_agent.list_unsupported_paradigms(battery):
            runs[source] = AgentRun(battery, f"It is not made for the {paradigms[0]} paradigm.")
        else:
            runs[source] = AgentRun(scored_agent.apply_to_battery(battery))
    return runs


def _estimate_cost(battery: Battery) -> float:
    return sum(
        task.sections.simulation.subjects * len(task.plan(1).trials) * task.paradigm.trial_s / task.step_s
        for task in battery.tasks.values()
    )


def simulate_runs(runs: Sequence[AgentRun], executor: Executor, progress: bool) -> None:
    """Set the `trials` of each of `runs`, or else its `skip_reason`."""
    costs = {index: _estimate_cost(run.battery) for index, run in enumerate(runs) if not run.skip_reason}
    total_cost, chunk_costs = sum(costs.values()), {}
    for index, cost in costs.items():
        slots = range(1, runs[index].battery.first_task.sections.simulation.subjects + 1)
        size = math.ceil(len(slots) / math.ceil(cost / max(total_cost / 6, _MIN_CHUNK_COST)))
        for chunk_slots in (slots[start : start + size] for start in range(0, len(slots), size)):
            chunk_costs[index, chunk_slots] = cost * len(chunk_slots) / len(slots)
    chunks = [(key, runs[key[0]].battery) for key in sorted(chunk_costs, key=chunk_costs.__getitem__)]
    executor.is_long = total_cost > _PARALLEL_COST
    results = {}
    with show_progress_bar("Scoring", total_cost, progress) as progress_callback:
        for key, result in executor.map_unordered(_simulate_chunk, chunks):
            results[key] = result
            progress_callback(sum(map(chunk_costs.__getitem__, results)))
    for index in costs:
        runs[index].set_results([results[key] for key in chunk_costs if key[0] == index])


def _simulate_chunk(chunk: tuple[_ChunkKey, Battery]) -> tuple[_ChunkKey, _ChunkResult]:
    key, battery = chunk
    try:
        for task in battery.tasks.values():
            task.check_agent()
        sessions = [
            {name: make_subject(task, slot, session=session) for name, task in battery.tasks.items()}
            for slot in key[1]
            for session in battery.first_task.sessions
        ]
        simulate_battery(battery, sessions, trials_only=True)
    except InputError as error:
        return key, str(error)
    return key, {
        name: tabulate_study(task, [session[name] for session in sessions]).trials
        for name, task in battery.tasks.items()
    }


def describe_models(protocols: Iterable[Protocol]) -> tuple[ScoredModel, ...]:
    """Return each distinct model of `protocols`."""
    models = []
    for protocol in protocols:
        model = ScoredModel(
            model=protocol.sections.agent.model.rpartition(":")[2],
            description=protocol.agent.description,
            parameters=protocol.parameters.model_dump(mode="json"),
            spread=protocol.spread,
            step_s=protocol.step_s,
        )
        if model not in models:
            models.append(model)
    return tuple(models)
