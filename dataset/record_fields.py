"""The field types of records that store results: numbers that may be missing, and tables."""

import math
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import pandas as pd
from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    JsonValue,
    PlainSerializer,
    SerializerFunctionWrapHandler,
    model_serializer,
)

from ..support.settings import Settings


def _decode_missing(value: Any) -> Any:
    return math.nan if value is None else value


def _encode_missing(number: float) -> float | None:
    return number if math.isfinite(number) else None


StoredFloat = Annotated[
    float, Field(allow_inf_nan=True), BeforeValidator(_decode_missing), PlainSerializer(_encode_missing)
]
"""A number that is stored as null if it is not finite, and is then read as NaN."""
StoredRows = tuple[dict[str, JsonValue], ...]
"""The rows of a table whose columns depend on the design or the model."""


class SparseRecord(Settings):
    """A record that stores only the fields that were passed to it, so an optional field has no key."""

    @model_serializer(mode="wrap")
    def _omit_unset_fields(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {name: value for name, value in serialize(self).items() if name in self.model_fields_set}


def to_dataframe(rows: Iterable[Mapping[str, Any] | BaseModel]) -> pd.DataFrame:
    """Convert stored `rows` to a DataFrame, with NaN for null."""
    mappings = (row.model_dump() if isinstance(row, BaseModel) else row for row in rows)
    return pd.DataFrame([{name: _decode_missing(value) for name, value in row.items()} for row in mappings])
