"""Dataset-level metadata, stored in `code/study.json`."""

import platform
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from .. import __version__
from ..paradigms.declaration import Declaration
from ..paradigms.design.settings import SESSION
from ..paradigms.design.task_context import TaskName
from ..support.errors import InputError
from ..support.settings import Settings
from .records import read_record
from .version_1 import upgrade_study

STUDY_FILE = "code/study.json"
PROTOCOL_FILE = "code/protocol.yaml"
EXHIBITS_FILE = "code/exhibits.npz"
BROWSER_DETAILS = {"platform": "browser"}
"""The `details` of a study whose sessions ran in browsers."""
SubjectKind = Literal["agent", "human", "demo"]


def get_installed_versions() -> dict[str, str]:
    """Return the versions of Python, yokelab and the installed numerical libraries."""
    versions = {"python": platform.python_version(), "yokelab": __version__}
    for name in ("numpy", "scipy", "pandas", "numba", "torch"):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


class Study(Settings):
    """The provenance of a dataset and the meaning of its columns."""

    format_version: Literal[3] = 3
    name: str
    has_title: bool = Field(default=False, exclude_if=lambda has_title: not has_title)
    """Whether the author wrote `name` as a title, so that reports and exports may show it."""
    origin: Literal["run", "collect", "import"]
    declaration: Declaration
    """The paradigm's declaration, extended by the agent's columns and signals."""
    protocol: Mapping[str, Any] | None = None
    """The protocol with all defaults filled in. It is only data: no code that it names is imported."""
    hashed_settings: Mapping[str, Any] | None = None
    """The paradigm settings in the plan hashes: those that differed from their defaults at that time."""
    label_factors: tuple[str, ...] | None = None
    """The between-subject factors of a collected study that do not affect the trials, if they were stored."""
    agent_description: str | None = None
    """A description of the simulated subjects' model, for the methods section."""
    agent_revision: int = Field(default=1, ge=1, exclude_if=lambda revision: revision == 1)
    """The `Agent.revision` of the equations that produced simulated data."""
    details: Mapping[str, Any] = {}
    """Any other inputs that determined the data, such as the import settings."""
    versions: Mapping[str, str] = Field(default_factory=get_installed_versions)
    task: TaskName | None = Field(default=None, exclude_if=lambda name: name is None)
    """The task's name in a protocol or an import of several tasks."""
    tasks: tuple["Study", ...] = Field(default=(), exclude_if=lambda studies: not studies)
    """The study of each of several tasks. `declaration` then has only the factors that describe a session."""

    @classmethod
    def combine_tasks(cls, tasks: Sequence["Study"], **fields: Any) -> "Study":
        """Return the study of several `tasks`, with the first one's name and origin, and with `fields`."""
        declarations = [study.declaration for study in tasks]
        owners = {
            name: declaration
            for declaration in reversed(declarations)
            for name in declaration.factors
            if name in (*declaration.between, SESSION)
        }
        declaration = Declaration(
            task="tasks",
            title="; ".join(dict.fromkeys(declaration.title for declaration in declarations)),
            factors={name: owner.factors[name] for name, owner in owners.items()},
            factor_details={name: owner.factor(name) for name, owner in owners.items()},
            columns={},
            measures=(),
        )
        defaults = {
            "name": tasks[0].name,
            "origin": tasks[0].origin,
            "label_factors": None
            if tasks[0].label_factors is None
            else tuple(dict.fromkeys(name for study in tasks for name in study.label_factors or ())),
        }
        return cls(**defaults | fields, declaration=declaration, tasks=tuple(tasks))

    @property
    def is_in_browser(self) -> bool:
        """Whether the sessions ran in browsers, and not at a rig."""
        return BROWSER_DETAILS.items() <= self.details.items()

    @property
    def task_label(self) -> str:
        """The task's name in file names."""
        return self.task or self.declaration.task

    @property
    def studies_by_task(self) -> dict[str, "Study"]:
        """The study of each task by its `task_label`. A study of one task lists itself."""
        return {study.task_label: study for study in self.tasks or (self,)}

    @property
    def protocols_by_task(self) -> dict[str, Mapping[str, Any] | None]:
        """The `protocol` of each of `studies_by_task`."""
        return {name: study.protocol for name, study in self.studies_by_task.items()}

    def get_task_path(self, path: str) -> str:
        """Return the relative `path` of a file of which each of several tasks has its own."""
        directory, _, name = path.rpartition("/")
        return f"{directory}/task-{self.task}_{name}" if self.task else path


def read_study(directory: Path) -> Study:
    """Read the `study.json` in `directory`, upgrading it to the current format version."""
    path = directory / STUDY_FILE
    if not path.is_file():
        problem = f"it has no {STUDY_FILE}" if directory.is_dir() else "there is no such directory"
        raise InputError(
            f"{directory} is not a yokelab data set: {problem}. `yokelab import` reads plain tables."
        )
    return read_record(Study, path, migrations={1: upgrade_study, 2: _upgrade_version_2})


def _upgrade_version_2(stored: dict[str, Any]) -> dict[str, Any]:
    """Return `stored` as version 3, which only adds optional keys."""
    return stored | {"format_version": 3}
