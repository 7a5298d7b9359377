"""The base class and shared field types of protocol settings."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo, field_validator

Side = Literal["left", "right"]


def _validate_interval(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError("the lower end must come first")
    return bounds


Interval = Annotated[tuple[float, float], AfterValidator(_validate_interval)]


def _validate_column_name(name: str) -> str:
    if not (name.isascii() and name.isidentifier() and len(name) <= 64):
        raise ValueError("a name is up to 64 letters, digits and underscores, and starts with a letter")
    return name


ColumnName = Annotated[str, AfterValidator(_validate_column_name)]
"""A user-defined column name."""


def merge_settings(base: Any, overrides: Any, *, join_lists: bool = False) -> Any:
    """Merge nested `overrides` onto `base`. Mappings are merged by key, and other values are replaced.

    Args:
        base: The settings that apply where `overrides` has no value.
        overrides: The settings that take precedence.
        join_lists: Whether a list in `overrides` extends the list in `base`.
    """
    if isinstance(base, Mapping) and isinstance(overrides, Mapping):
        merged_values = {
            name: merge_settings(base.get(name), value, join_lists=join_lists)
            for name, value in overrides.items()
        }
        return {**base, **merged_values}
    if join_lists and isinstance(base, list):
        return list(dict.fromkeys(base + overrides))
    return overrides


class Settings(BaseModel):
    """The base class of settings. It is immutable, and rejects unknown keys and non-finite numbers."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @field_validator("*", mode="before")
    @classmethod
    def _reject_boolean_as_number(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, bool) and cls.model_fields[str(info.field_name)].annotation in (int, float):
            raise ValueError("a number is needed")
        return value
