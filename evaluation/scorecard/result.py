"""The results of a scorecard, as stored in scorecard.json."""

import datetime
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import Field

from ...dataset.records import read_record
from ...dataset.study import SubjectKind
from ...protocols.finding import HumanFinding
from ...support.errors import InputError
from ...support.files import write_atomically
from ...support.settings import Settings
from ...support.text_formatting import format_count, format_list
from .comparison import CellComparison
from .verdict import CATEGORIES, Category, FirstOutcome, FirstOutcomes, Reading, Verdict

PAGE_FILE = "scorecard.html"
RESULTS_FILE = "scorecard.json"
TABLE_FILE = "scorecard.md"


class ScoredFinding(Settings):
    """One finding with each agent's outcome, which is one row of the scorecard."""

    name: str
    number: int | str | None
    finding: HumanFinding
    verdicts: Mapping[str, Verdict]
    """The outcome of each agent, by its label."""
    first_outcomes: Mapping[str, FirstOutcome] = {}
    """The first outcome of each agent that has stored one."""
    comparison: CellComparison | None = None
    """The agents' errors, if the finding has `observed` cells."""

    @property
    def categories(self) -> set[Category | None]:
        """The categories of the agents' results, or only None if no agent completed the finding."""
        return {verdict.category for verdict in self.verdicts.values() if verdict.category} or {None}

    @property
    def limits(self) -> dict[str, str]:
        """The limits of each quantity, as text."""
        return {name: quantity.limits_text for name, quantity in self.finding.quantities.items()}

    @property
    def display_title(self) -> str:
        """The finding's title, preceded by its number if it has one."""
        return f"{self.number}. {self.finding.title}" if self.number else self.finding.title

    def list_verdicts(self, agent: str) -> list[Verdict]:
        """Return the current verdict of `agent`, followed by that of its first run if there is one."""
        first = self.first_outcomes.get(agent)
        return [self.verdicts[agent], *([first.verdict] if first else [])]

    def list_failed_readings(self, agent: str) -> list[Reading]:
        """Return the readings that made `agent` fail, except those whose `any_of` group passed."""
        quantities = self.finding.quantities
        readings = self.verdicts[agent].readings
        satisfied_tags = {quantities[reading.name].any_of for reading in readings if reading.holds} - {None}
        return [
            reading
            for reading in readings
            if reading.holds is False and quantities[reading.name].any_of not in satisfied_tags
        ]

    def describe_failures(self, agent: str) -> list[str]:
        """Return why `agent` did not pass, such as `Ownership in sync: 2.76, but must be 0.5 to 2`."""
        if reason := self.verdicts[agent].reason:
            return [reason]
        descriptions = []
        for reading in self.list_failed_readings(agent):
            quantity = self.finding.quantities[reading.name]
            value_text = str(reading) if quantity.clearly else reading.value_text
            if quantity.unit and reading.value is not None:
                value_text = f"{value_text} {quantity.unit}"
            descriptions.append(f"{quantity.label}: {value_text}, but must be {quantity.limits_text}")
        return descriptions


class ScoredModel(Settings):
    """An agent's model and parameters, as used in the scored protocols."""

    model: str
    description: str
    parameters: Mapping[str, Any]
    spread: Mapping[str, float]
    step_s: float


class ScoredMeasure(Settings):
    """One measure of a user's data set."""

    name: str
    comparison: CellComparison


class ScoredDataset(Settings):
    """A user's data set, with the errors of the agents in its measures."""

    name: str
    kind: SubjectKind
    subjects: int
    copies: int
    """The number of simulated subjects for each subject of the data set."""
    measures: tuple[ScoredMeasure, ...]
    notes: tuple[str, ...]
    """Sentences on what was left out or assumed."""

    @property
    def observed_label(self) -> str:
        """The name of the data set's subjects in tables and plots."""
        return "People" if self.kind == "human" else f"Data set ({self.kind})"

    @property
    def description(self) -> str:
        """A sentence that states what was compared."""
        subjects = {"human": "people", "agent": "simulated subjects", "demo": "demo subjects"}[self.kind]
        return (
            f"The data set {self.name} has {self.subjects} {subjects}. The design of each was given to "
            f"{format_count(self.copies, 'simulated subject')}, whose parameters were not fitted here."
        )


class Scorecard(Settings):
    """The outcomes of agents on published findings from human participants, or their errors in a data set.

    It prints as text and renders as a table in a notebook. `table` contains all results as a data frame.
    """

    format_version: Literal[2] = 2
    simulated: Literal[True] = True
    versions: Mapping[str, str]
    seed: int | None
    """The seed of all protocols, or None if each protocol used its own."""
    overrides: Mapping[str, Any]
    agents: Mapping[str, tuple[ScoredModel, ...]]
    """The models of each agent, by label. The label "default" has one model for each paradigm."""
    findings: tuple[ScoredFinding, ...]
    dataset: ScoredDataset | None = None
    """The user's data set, if it was scored in place of findings."""
    page: Path | None = Field(default=None, exclude=True)
    """The path of scorecard.html."""

    @property
    def comparisons(self) -> dict[str, tuple[str, CellComparison]]:
        """The title and the comparison of each finding or measure in which an agent has errors, by name."""
        if self.dataset:
            return {item.name: (item.comparison.label, item.comparison) for item in self.dataset.measures}
        return {
            scored.name: (scored.display_title, scored.comparison)
            for scored in self.findings
            if scored.comparison and scored.comparison.simulated
        }

    @property
    def table(self) -> pd.DataFrame:
        """One row per finding, agent and quantity, with `outcome`, `value`, `low`, `high` and `holds`.

        The quantities `mean_error` and `sd_error` are an agent's RMSEs in people's cell means and
        between-subject SDs. Their rows have the references `grand_mean` and `sampling_noise`. For a data set,
        `finding` is the name of the measure.
        """
        rows = []
        for scored in self.findings:
            for agent, verdict in scored.verdicts.items():
                first = scored.first_outcomes.get(agent)
                labels = {"finding": scored.name, "agent": agent, **verdict.model_dump(exclude={"readings"})}
                labels |= {"category": verdict.category, "first_outcome": first and first.verdict.outcome}
                quantities = [
                    {"quantity": reading.name, **reading.model_dump(exclude={"name"})}
                    for reading in verdict.readings
                ]
                quantities += _list_error_rows(scored.comparison, agent)
                rows += [labels | quantity for quantity in quantities or [{}]]
        for measure in self.dataset.measures if self.dataset else ():
            for agent in self.agents:
                labels = {"finding": measure.name, "agent": agent}
                rows += [labels | quantity for quantity in _list_error_rows(measure.comparison, agent)]
        return pd.DataFrame(rows)

    def list_findings(self, category: Category | None) -> list[ScoredFinding]:
        """Return the findings that are in `category` for any agent. None gives those that none completed."""
        return [scored for scored in self.findings if category in scored.categories]

    def tally(self, agent: str, calibrated: bool, built_in: bool = False) -> str:
        """Return the pass count of `agent` as text, such as `4 of 5`.

        Only the findings that the agent completed are counted: the calibrated ones, the built-in ones, or
        the predicted ones if both arguments are False.
        """
        category = Verdict(outcome="pass", calibrated=calibrated, built_in=built_in).category
        verdicts = [scored.verdicts[agent] for scored in self.findings]
        outcomes = [verdict.outcome for verdict in verdicts if verdict.category == category]
        return f"{outcomes.count('pass')} of {len(outcomes)}"

    def tally_first_outcomes(self, agent: str) -> str:
        """Return the pass count of the first run of the predictions of `agent`, or an empty string."""
        firsts = [scored.first_outcomes.get(agent) for scored in self.findings]
        outcomes = [first.verdict.outcome for first in firsts if first]
        return f"{outcomes.count('pass')} of {len(outcomes)}" if outcomes else ""

    def summary(self, agent: str) -> str:
        """Return a sentence that states how many findings of each category `agent` passes."""
        tallies = [
            f"{self.tally(agent, category == 'calibrated', category == 'built in')} {category}"
            for category in CATEGORIES
            if any(scored.verdicts[agent].category == category for scored in self.findings)
        ]
        sentence = f"Passes {format_list(tallies)}." if tallies else "Completes no finding."
        first_tally = self.tally_first_outcomes(agent)
        return (
            f"{sentence} The first run of its predictions passed {first_tally}." if first_tally else sentence
        )

    def write_first_outcomes(self, path: str | Path, commit: str, findings: Collection[str] = ()) -> None:
        """Store the results of the agent's predictions in the file that its `first_outcomes` names.

        A finding that is already in the file keeps its first outcome. The date is that of scorecard.json.

        Args:
            path: The JSON file.
            commit: The version of the agent and of the criteria that were run, such as a Git commit.
            findings: The names of the predictions to store. Defaults to all predicted findings.

        Raises:
            InputError: If the scorecard is not that of one agent with its defaults, or if one of `findings`
                is not among its predictions.
        """
        if len(self.agents) != 1 or self.overrides or self.page is None:
            raise InputError(
                "First outcomes need a stored scorecard of one agent, without --set or --subjects."
            )
        predicted = {scored.name: scored for scored in self.list_findings("predicted")}
        if (unknown := set(findings) - set(predicted)) or not predicted:
            raise InputError(
                f"The scorecard has no predicted finding {format_list(sorted(unknown))}".strip() + "."
            )
        outcomes = {
            name: FirstOutcome(
                date=datetime.date.fromtimestamp(self.page.with_name(RESULTS_FILE).stat().st_mtime),
                commit=commit,
                seed=self.seed,
                limits=predicted[name].limits,
                verdict=next(iter(predicted[name].verdicts.values())),
            )
            for name in findings or predicted
        }
        if Path(path).exists():
            outcomes |= read_record(FirstOutcomes, Path(path)).findings
        write_atomically(
            Path(path), f"{FirstOutcomes(findings=outcomes).model_dump_json(indent=1)}\n".encode()
        )

    def __str__(self) -> str:
        lines = [self.dataset.description, *self.dataset.notes] if self.dataset else []
        for agent in self.agents:
            lines.append(f"{agent} (simulated)")
            for title, comparison in self.comparisons.values() if self.dataset else ():
                if errors := [
                    f"    {error.describe(agent)}" for error in comparison.errors if agent in error.agents
                ]:
                    lines += [f"  {title}", *errors]
            for scored in self.findings:
                verdict = scored.verdicts[agent]
                suffix = f" ({verdict.category})" if verdict.category not in ("predicted", None) else ""
                lines.append(f"  {verdict.outcome:<10}  {scored.display_title}{suffix}")
                lines += [f"{'':<18}{failure}" for failure in scored.describe_failures(agent)]
            lines += [f"  {self.summary(agent)}"] if self.findings else []
        return "\n".join(lines)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from .templates import get_plot_path, render_template

        plots = {}
        for name in [*(scored.name for scored in self.findings), *self.comparisons]:
            if self.page and (path := self.page.parent / get_plot_path(name)).is_file():
                plots[name] = path.read_bytes()
        return render_template("notebook", self, plots)


def _list_error_rows(comparison: CellComparison | None, agent: str) -> list[dict[str, Any]]:
    return [
        {
            "quantity": f"{error.statistic}_error",
            "value": error.agents[agent],
            **error.model_dump(include={"grand_mean", "sampling_noise"}),
        }
        for error in (comparison.errors if comparison else ())
        if agent in error.agents
    ]
