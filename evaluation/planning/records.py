"""The typed content of `power.json` and `recover.json`. The field names are the stored keys."""

from typing import Literal

from pydantic import Field, JsonValue

from ...dataset.record_fields import SparseRecord, StoredRows
from ...dataset.records import Migration


class SweepRecord(SparseRecord):
    """The header of a stored result of simulated studies."""

    format_version: int
    simulated: Literal[True]
    agent_revisions: dict[str, int] = Field(default_factory=dict)
    """The `Agent.revision` of each simulated agent, by its name. That of an absent agent is 1."""


class PowerRecord(SweepRecord):
    """The content of `power.json`. `Power` documents its results."""

    format_version: Literal[2] = 2  # pyright: ignore[reportIncompatibleVariableOverride]
    studies: int
    alpha: float
    null: dict[str, JsonValue]
    needed: StoredRows
    power: StoredRows
    false_positives: StoredRows
    flags: tuple[str, ...]
    protocol: dict[str, JsonValue]


class RecoveryRecord(SweepRecord):
    """The content of `recover.json`. `Recovery` documents its results."""

    format_version: Literal[3] = 3  # pyright: ignore[reportIncompatibleVariableOverride]
    settings: int
    true_values: StoredRows = ()
    parameters: StoredRows
    estimates: StoredRows
    confusion: StoredRows = ()
    scores: StoredRows = ()
    held_out_score: str | None = None
    effects: StoredRows = ()
    separation: StoredRows = ()
    precision: StoredRows = ()
    conclusions: tuple[str, ...] = ()
    flags: tuple[str, ...]
    protocol: dict[str, JsonValue]
    designs: dict[str, JsonValue] = Field(default_factory=dict)
    """The protocol of each further candidate design, by its name."""


RECOVERY_MIGRATIONS: dict[int, Migration] = {2: lambda content: content | {"format_version": 3}}
"""Version 3 only added optional fields."""
