"""Protocols: files that define an experiment for agents and participants, and its analysis."""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import ConfigDict, Field
from ruamel.yaml import YAML

from ..agent.contract import Agent, NoAgent, Situation
from ..agent.environments.environment import BuiltInEnvironment, Environment
from ..agent.population import draw_subject
from ..analysis.scores import Score, list_scores
from ..analysis.settings import AnalysisSettings
from ..human.session.config import SessionConfig
from ..human.web.settings import WebSettings
from ..paradigms.contract import Paradigm
from ..paradigms.declaration import Declaration, Level
from ..paradigms.design.declaration import describe_procedure
from ..paradigms.design.layout import DesignLayout
from ..paradigms.design.plan import Plan, make_plan_from_layout
from ..paradigms.design.settings import SESSION, Design
from ..support.errors import InputError
from ..support.fingerprint import compute_code_hash
from ..support.settings import Settings
from ..support.workers import get_worker_count
from . import validation

MAX_SUBJECTS = 100_000


ParameterValues = Mapping[str, Any]
"""The values of a subset of an agent's parameters."""
Label = Annotated[str, Field(coerce_numbers_to_str=True)]


class AgentSection(Settings):
    """The `agent` section of a protocol: the model and its between-subject variation."""

    model: Any = Field(
        default=None, description="The default is the first built-in agent that supports the paradigm."
    )
    revision: int | None = Field(
        default=None,
        ge=1,
        exclude_if=lambda revision: revision in (None, 1),
        description="The revision of the agent's equations for which the values were chosen.",
    )
    parameters: Mapping[str, Any] | None = None
    spread: Mapping[str, Annotated[float, Field(ge=0, le=10)]] | None = Field(
        default=None,
        description=(
            "The between-subject SDs. The default is the agent's; an empty mapping makes all subjects "
            "identical."
        ),
    )
    groups: Mapping[str, Mapping[Label, ParameterValues]] = Field(
        default={},
        description="Typical parameter values for each level of a between-subject factor or of the session.",
    )
    twins: Mapping[Label, ParameterValues] = Field(
        default={}, description="The exact parameter values of a yoked twin, by the label of its participant."
    )


class Simulation(Settings):
    """The `simulation` section. The settings of its environment are under the environment's `name`."""

    model_config = ConfigDict(extra="allow")

    subjects: int = Field(default=20, ge=1, le=MAX_SUBJECTS)
    step_s: float | None = Field(
        default=None, ge=0.0005, description="The time step. The default is the agent's."
    )
    trace_hz: float = Field(
        default=10.0, ge=0, le=2000, description="The sampling rate of stored traces; 0 stores none."
    )
    environment: Any = Field(
        default=None,
        description="The default is the built-in environment whose settings are given, or else `built-in`.",
    )


class Sections(Settings):
    """All sections of a protocol file, except the one that is named after its paradigm."""

    version: int = Field(ge=1, le=1)
    name: str | None = Field(default=None, max_length=200)
    paradigm: str
    seed: int = Field(default=0, ge=0, lt=2**63)
    design: Design = Design()
    agent: AgentSection = AgentSection()
    simulation: Simulation = Simulation()
    sitting: SessionConfig = SessionConfig()
    web: WebSettings = Field(default=WebSettings(), exclude_if=lambda section: section == WebSettings())
    analysis: AnalysisSettings = AnalysisSettings()


@dataclass(frozen=True)
class Protocol:
    """A validated protocol, with every default filled in."""

    name: str
    sections: Sections
    paradigm: Paradigm[Any]
    agent: type[Agent[Any]]
    parameters: Settings
    """The parameters of the typical subject."""
    spread: Mapping[str, float]
    step_s: float
    hashed_settings: Mapping[str, Any] | None = None
    """The hashed settings of the stored study that this protocol resumes, which reproduce its plan hashes."""
    environment: type[Environment[Any]] = BuiltInEnvironment
    preregistration_path: Path | None = field(default=None, compare=False)
    """The file to which `preregister` writes the plan, and from which `run` and `collect` read it."""
    siblings: tuple["Protocol", ...] = field(default=(), compare=False, repr=False)
    """The other tasks of the battery from which this one was selected, for a simulation that needs them."""

    @property
    def task_name(self) -> str:
        """The task's name in its battery, or else the name of its paradigm's task."""
        context = self.sections.design.task
        return context.name if context else self.paradigm.declaration.task

    @property
    def agent_name(self) -> str:
        """The name of the agent, without its file, module or enclosing function."""
        return re.split("[:.]", str(self.sections.agent.model))[-1]

    @property
    def environment_settings(self) -> Settings:
        """The validated settings of `environment`."""
        sections = self.sections.simulation.model_extra or {}
        return sections.get(self.environment.name) or self.environment.Settings()

    @cached_property
    def layout(self) -> DesignLayout:
        """The design, resolved against the paradigm."""
        return DesignLayout(self.paradigm, self.sections.design)

    @property
    def situation(self) -> Situation:
        """The information that the subject in slot 1 has before the first trial."""
        return self.situation_of(1)

    def situation_of(self, slot: int) -> Situation:
        """Return the information that the subject in `slot` has before the first trial.

        The body may differ between subjects.
        """
        paradigm = self.layout.get_variant(self.layout.get_changes(self.layout.get_group(slot)))
        return Situation(paradigm.body, paradigm.declaration.actions, self.step_s)

    @property
    def declaration(self) -> Declaration:
        """The paradigm's declaration with this design's factors and procedure text."""
        return self.layout.declaration

    @property
    def browser_declaration(self) -> Declaration:
        """`declaration`, with the procedure text for the display of the `web` section."""
        web = self.sections.web
        scale = None if web.is_headset else web.get_scale(self.task_name)
        procedure = describe_procedure(self.layout, self.declaration, scale)
        return self.declaration.model_copy(update={"procedure": procedure})

    @property
    def scores(self) -> list[Score]:
        """The scores that the analysis derives for each subject. The first is the primary one."""
        return list_scores(self.declaration, self.sections.design, self.sections.analysis)

    @property
    def sessions(self) -> tuple[str | None, ...]:
        """The labels of a subject's sessions, or `(None,)` if the design defines no sessions."""
        return self.sections.design.sessions or (None,)

    @property
    def goes_in_turn(self) -> bool:
        """Whether trials must be simulated sequentially, because of agent memory or adapted settings."""
        return bool(self.agent.has_memory or self.layout.adapted)

    def plan(self, slot: int, session: str | None = None) -> Plan:
        """Return the trial plan of a counterbalancing `slot`, counted from 1.

        `session` defaults to the first session.
        """
        plan = make_plan_from_layout(self.layout, self.sections.seed, slot, session or self.sessions[0])
        return plan if self.hashed_settings is None else replace(plan, hashed_settings=self.hashed_settings)

    def parameters_of(
        self,
        slot: int,
        session: str | None = None,
        twin_of: str | None = None,
        group: Mapping[str, Level] | None = None,
    ) -> Settings:
        """Return the parameters of the simulated subject in `slot`.

        They are drawn around the typical values of its group and `session`. The values in `agent.twins` for
        the participant `twin_of` are used exactly. `group` overrides the between-subject levels of the slot.
        """
        drawn = self.draw_parameters(slot, session, {}, self.spread, group)
        return drawn if twin_of is None else drawn.model_copy(update=self.sections.agent.twins.get(twin_of))

    def draw_parameters(
        self,
        slot: int,
        session: str | None,
        values: Mapping[str, float],
        spread: Mapping[str, float],
        group: Mapping[str, Level] | None = None,
    ) -> Settings:
        """Draw the subject in `slot` as `parameters_of` does, around `values` and with the SDs `spread`."""
        changes: dict[str, Any] = {}
        for factor, by_level in self.sections.agent.groups.items():
            levels = {**self.layout.get_group(slot), **(group or {}), SESSION: session or self.sessions[0]}
            for level, level_values in by_level.items():
                if validation.matches_level(level, levels[factor]):
                    changes |= level_values
        typical = self.parameters.model_copy(update={**changes, **values})
        return draw_subject(self.agent, typical, spread, self.sections.seed, slot)

    @property
    def varying_parameters(self) -> list[str]:
        """The names of the parameters that differ between simulated subjects."""
        agent = self.sections.agent
        changes = [
            *(values for by_level in agent.groups.values() for values in by_level.values()),
            *agent.twins.values(),
        ]
        return list(dict.fromkeys([*self.spread, *(name for values in changes for name in values)]))

    def check_agent(self) -> None:
        """Raise an `InputError` if a group's body or typical parameters cannot be simulated.

        The agent and the environment must both implement the observations and actions of the body.
        """
        without_spread = replace(self, spread={})
        for slot in range(1, len(self.layout.groups) + 1):
            situation = self.situation_of(slot)
            if self.agent is not NoAgent:
                validation.check_environment_spaces(self.environment, situation.body)
                validation.check_agent_spaces(self.agent, situation.body)
            for session in self.sessions:
                self.agent.check(without_spread.parameters_of(slot, session), situation)

    def resolve_jobs(self, jobs: int | None, scheduler: str | None = None) -> int | None:
        """Return `jobs`, or 1 if the environment supports only one process.

        Raises:
            InputError: If `jobs` or `scheduler` requests several processes for such an environment.
        """
        if not self.environment.single_process:
            return jobs
        if get_worker_count(1 if jobs is None else jobs, scheduler) > 1:
            raise InputError(
                f"The environment '{self.environment.name}' supports only one process, so leave out --jobs "
                "and --scheduler."
            )
        return 1

    def resolved(self) -> dict[str, Any]:
        """Return the content of a protocol file with every default written out."""
        content: dict[str, Any] = self.sections.model_dump(mode="json") | {"name": self.name}
        content["agent"] |= {
            "parameters": self.parameters.model_dump(mode="json"),
            "spread": dict(self.spread),
        }
        content["simulation"]["step_s"] = self.step_s
        leading_keys = {key: content.pop(key) for key in ("version", "name", "paradigm", "seed")}
        return {
            **leading_keys,
            self.paradigm.declaration.task: self.paradigm.settings.model_dump(mode="json"),
            **content,
        }

    def code_hash(self) -> str:
        """Return a hash of the code of the agent, the paradigm and the environment.

        It includes the agent's revision, and any file that a parameter or an environment's setting names.
        """
        paths = [
            value for _, value in (*self.parameters, *self.environment_settings) if isinstance(value, Path)
        ]
        return compute_code_hash(
            (self.agent, type(self.paradigm), self.environment), paths, self.agent.revision
        )

    def to_yaml(self) -> str:
        """Return the YAML text of a protocol file with every default written out."""
        return format_yaml(self.resolved())


def format_yaml(content: Mapping[str, Any]) -> str:
    """Return `content` as the text of a YAML file."""
    text = io.StringIO()
    YAML().dump(content, text)
    return text.getvalue()
