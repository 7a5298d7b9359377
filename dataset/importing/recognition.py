"""Recognition of a file's column roles, export format and header row."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

from ...paradigms.declaration import Declaration
from ...support.errors import InputError, format_suggestion
from ...support.settings import Settings
from ...support.yaml_file import read_document
from ..tables.text_matching import (
    BOOLEAN_LEVELS,
    clean_text,
    match_columns,
    normalize_column_name,
    normalize_text,
    tokenize_column_name,
)
from .settings import CoercedTexts, ImportSettings

_PACKAGE_DIRECTORY = Path(__file__).parent


class Role(Settings):
    """The function of a column in a task. `tasks/common.yaml` explains the fields."""

    kind: Literal["label", "factor", "answer", "score", "number", "rating", "yes_no"] = "label"
    headings: CoercedTexts = ()
    last_resort: CoercedTexts = ()
    by_name: bool = True
    needed: bool = False
    unless: str | None = None
    levels: Mapping[str, CoercedTexts] = {}
    boolean: bool = False
    wide: bool = False
    timed: bool = False
    signs: tuple[str, str, str] | None = None
    column: str | None = None
    yes_no_column: str | None = None

    @property
    def is_measure(self) -> bool:
        """Whether a value in this role shows that a trial gave a result."""
        return self.kind in ("number", "rating", "yes_no")

    @cached_property
    def vocabulary(self) -> dict[str, str]:
        """The level for each known spelling. It is empty if the levels are user-defined."""
        spellings = {
            normalize_text(word): level for level, words in self.levels.items() for word in (level, *words)
        }
        return BOOLEAN_LEVELS | spellings if self.boolean else spellings


@dataclass(frozen=True)
class TaskReader:
    """The task-specific roles and hooks for importing a table."""

    declaration: Declaration
    roles: Mapping[str, Role]
    check_roles: Callable[..., None]
    """Takes the table, and raises if a role that the task requires is missing."""
    finalize_trials: Callable[..., Declaration]
    """Takes the table, trials and declaration; adds `status` and derived columns; returns the declaration."""
    measure_readers: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    """For each measure with units, a function from (table, role, column name) to the stored values."""

    def infer_role(self, column_name: str) -> tuple[str, int] | None:
        """Return the role that `column_name` suggests and its rank. A lower rank is a better match."""
        for name, role in self.roles.items():
            for rank, names in enumerate([(normalize_column_name(name),), role.headings, role.last_resort]):
                if role.by_name and normalize_column_name(column_name) in names:
                    return name, rank
        cell = self.infer_cell_role(column_name)
        return (cell, 0) if cell else None

    def infer_cell_role(self, column_name: str) -> str | None:
        """Return a role such as `force:left` if `column_name` joins a measure to wide-factor levels."""
        words = tokenize_column_name(column_name)
        levels = []
        for role in self.roles.values():
            if role.wide and len(level_words := [word for word in words if word in role.vocabulary]) == 1:
                levels.append(role.vocabulary[level_words[0]])
                words.remove(level_words[0])
        match = self.infer_role(" ".join(words)) if levels else None
        return ":".join([match[0], *levels]) if match and self.get_role(match[0]).is_measure else None

    def get_role(self, name: str) -> Role:
        """Return the role `name` without its cell levels, or the default for a user-defined factor."""
        return self.roles.get(get_measure_name(name)) or Role()


def get_measure_name(role: str) -> str:
    """Return the name of `role` without its cell levels."""
    return role.partition(":")[0]


def read_roles(*names: str) -> dict[str, Role]:
    """Read the roles from the files `names` in the `tasks` directory, followed by the common roles."""
    documents = [read_document(_PACKAGE_DIRECTORY / "tasks" / f"{name}.yaml") for name in (*names, "common")]
    roles: dict[str, Role] = {}
    for document in documents:
        for name, content in document.content.items():
            roles.setdefault(name, document.validate(Role, content, (name,)))
    return roles


def read_mapping(path: Path) -> ImportSettings:
    """Read the settings of the mapping file at `path`."""
    document = read_document(path)
    if str(document.content.get("format")).endswith((".yaml", ".yml")):
        document.content["format"] = str(path.parent.absolute() / document.content["format"])
    return document.validate(ImportSettings, document.content).merge_onto({})


@cache
def load_builtin_formats() -> dict[str, ImportSettings]:
    """Load the built-in export formats, keyed by name."""
    return {path.stem: read_mapping(path) for path in sorted(_PACKAGE_DIRECTORY.glob("formats/*.yaml"))}


class FormatRecognizer:
    """A detector of a file's header row and its export format, either user-specified or built-in."""

    def __init__(self, settings: ImportSettings, task: TaskReader) -> None:
        self.settings = settings
        self._task = task
        self._formats = load_builtin_formats()
        if settings.format and Path(settings.format).suffix in (".yaml", ".yml"):
            self._formats = {settings.format: read_mapping(Path(settings.format))}
        elif settings.format and settings.format not in self._formats:
            raise InputError(
                f"--format {settings.format}: {format_suggestion(settings.format, self._formats)}"
            )
        self._signatures = ",".join(
            signature for export_format in self._formats.values() for signature in export_format.identified_by
        )
        self._classify_cell_cached = cache(self._classify_cell)
        self._match_signatures_cached = cache(self._match_signatures)

    def detect_format(self, path: Path, column_names: Sequence[str]) -> ImportSettings:
        """Return the format of the file at `path` that has `column_names`. The longest match wins."""
        if self.settings.format:
            return self._formats[self.settings.format]
        for export_format in self._formats.values():
            if export_format.file_name and re.fullmatch(export_format.file_name, path.name):
                return export_format
        return self._match_signatures_cached(tuple(column_names))

    def _match_signatures(self, header: tuple[str, ...]) -> ImportSettings:
        column_names = [clean_text(name[:200]) for name in header]
        best_format, best_length = self._formats["plain"], 0
        for export_format in self._formats.values():
            for names in (signature.split(",") for signature in export_format.identified_by):
                if len(names) > best_length and all(match_columns([name], column_names) for name in names):
                    best_format, best_length = export_format, len(names)
        return best_format

    def score_header(self, cells: Iterable[str]) -> int:
        """Count the roles that `cells` name. A measure counts three times."""
        meanings = {self._classify_cell_cached(cell) for cell in cells if not cell[:1].isdigit()} - {""}
        has_measure = any(self._task.get_role(meaning).is_measure for meaning in meanings)
        return len(meanings) + (2 if has_measure else 0)

    def _classify_cell(self, cell: str) -> str:
        assigned_roles = [
            role
            for role, name in self.settings.columns.items()
            if name and normalize_text(cell) in map(normalize_text, [name, *name.split(",")])
        ]
        matches = (
            assigned_roles
            or self._task.infer_role(cell)
            or match_columns(self._signatures.split(","), [clean_text(cell[:200])])
        )
        return matches[0] if matches else ""
