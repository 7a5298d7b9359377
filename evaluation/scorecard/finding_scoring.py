"""The evaluation of agents against findings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic_core import to_jsonable_python

from ...agent.contract import Agent
from ...protocols.finding import FindingFile, read_findings
from ...support.errors import InputError
from ...support.workers import Executor
from .agent_data import AgentData, FindingNotApplicableError
from .comparison import CellSummary, compare_cells
from .evaluation import MIN_SUBJECTS, evaluate_quantities, meets_criteria, summarize_observed_cells
from .result import Scorecard, ScoredFinding
from .runs import AgentRuns, describe_models, load_batteries, prepare_runs, simulate_runs
from .scored_agent import ScoredAgent
from .verdict import Verdict, read_first_outcomes


@dataclass(frozen=True)
class FindingsJob:
    """The findings to evaluate, and the runs of each agent, by label."""

    files: Sequence[FindingFile]
    runs: Mapping[str, AgentRuns]

    @classmethod
    def prepare(
        cls,
        agents: Sequence[ScoredAgent],
        findings: Sequence[str | int | Path],
        seed: int | None,
        subjects: int | None,
    ) -> Self:
        """Read and validate the findings and their protocols. `score` describes the arguments."""
        files = read_findings(findings)
        batteries = load_batteries(files, seed, subjects)
        return cls(files, {agent.label: prepare_runs(agent, batteries) for agent in agents})

    def get_identity(self) -> dict[str, Any]:
        """Return everything on which the scorecard depends."""
        agents = dict.fromkeys(
            agent
            for runs in self.runs.values()
            for file in self.files
            for agent in _list_agent_classes(file, runs)
        )
        return {
            "findings": {file.name: file.content.model_dump(mode="json") for file in self.files},
            "agents": {
                label: [run.get_identity() for run in runs.values()] for label, runs in self.runs.items()
            },
            "declarations": to_jsonable_python(
                [(agent.calibrated_on, agent.built_in, read_first_outcomes(agent)) for agent in agents]
            ),
            "order": [*self.runs, *(file.name for file in self.files)],
        }

    def run(
        self, scorecard: Scorecard, executor: Executor, progress: bool
    ) -> tuple[Scorecard, dict[str, dict[str, AgentData]]]:
        """Return `scorecard` with the results, and the data for the plots, by finding and agent."""
        simulate_runs([run for runs in self.runs.values() for run in runs.values()], executor, progress)
        rows = [_score_finding(file, self.runs) for file in self.files]
        models = {
            label: describe_models(run.battery.tasks[name] for run in runs.values() for name in run.trials)
            for label, runs in self.runs.items()
        }
        results = {"agents": models, "findings": tuple(scored for scored, _ in rows)}
        return scorecard.model_copy(update=results), {scored.name: data for scored, data in rows}


def _list_agent_classes(file: FindingFile, runs: AgentRuns) -> list[type[Agent[Any]]]:
    """Return the classes of the agents that `runs` has in the tasks of the finding."""
    keys = map(file.resolve_task, file.content.iter_selections())
    agents = (
        runs[source].battery.get_task(task).agent for source, task in keys if not runs[source].skip_reason
    )
    return list(dict.fromkeys(agents))


def _score_finding(
    file: FindingFile, runs: Mapping[str, AgentRuns]
) -> tuple[ScoredFinding, dict[str, AgentData]]:
    """Return one row of the scorecard, and the data of the agents that completed the finding."""
    keys = dict.fromkeys(
        (file.resolve_task(selection), selection.measure) for selection in file.content.iter_selections()
    )
    verdicts, first_outcomes, cells_by_agent, data_by_agent = {}, {}, {}, {}
    for label, agent_runs in runs.items():
        try:
            effects = {
                ((source, task), name): agent_runs[source].get_effects(task, name)
                for (source, task), name in keys
            }
            agent_data = AgentData(file, effects)
            subjects = agent_data.select_subjects()
            readings = evaluate_quantities(agent_data, subjects)
            if len(subjects) >= MIN_SUBJECTS:
                cells_by_agent[label] = summarize_observed_cells(agent_data, subjects)
                data_by_agent[label] = agent_data
        except FindingNotApplicableError as error:
            verdicts[label] = Verdict(outcome="cannot sit", reason=str(error))
            continue
        except InputError as error:
            raise InputError(f"{file.path}: {error}") from None
        agents = _list_agent_classes(file, agent_runs)
        is_calibrated = any(file.name in agent.calibrated_on for agent in agents)
        verdicts[label] = Verdict(
            outcome="pass" if meets_criteria(file.content.quantities, readings) else "fail",
            reason=""
            if label in data_by_agent
            else f"Only {len(subjects)} of its subjects count, and {MIN_SUBJECTS} must.",
            calibrated=is_calibrated,
            built_in=not is_calibrated and any(file.name in agent.built_in for agent in agents),
            subjects=len(subjects),
            readings=tuple(readings),
        )
        if first_outcome := read_first_outcomes(agents[0]).get(file.name):
            first_outcomes[label] = first_outcome
    comparison = None
    if observed := file.content.observed:
        cells = {
            name: CellSummary(mean=cell.mean, sd=cell.sd, subjects=cell.subjects)
            for name, cell in observed.cells.items()
        }
        comparison = compare_cells(observed.label, observed.across, cells, cells_by_agent)
    scored = ScoredFinding(
        name=file.name,
        number=file.number,
        finding=file.content,
        verdicts=verdicts,
        first_outcomes=first_outcomes,
        comparison=comparison,
    )
    return scored, data_by_agent
