"""Formatting of settings and factor levels for the sentences of a methods section."""

import re
from collections.abc import Iterable
from typing import Any

from ..support.text_formatting import format_list
from .declaration import Factor, format_level

ADAPTED_VALUE = "an adaptively chosen number of"
"""The text that replaces the value of a setting that a staircase or the paradigm adapts."""
_UNIT_NAMES = {"s": "seconds", "ms": "milliseconds", "cm": "centimetres", "mm": "millimetres", "°": "degrees"}


def format_value(value: Any) -> str:
    """Format a setting's `value`. A tuple is a range, such as `0 to 0.1`, unless its ends are equal."""
    if isinstance(value, tuple | list):
        return " to ".join(dict.fromkeys(map(format_value, value)))
    return format_level(value).replace("-", "−") if isinstance(value, int | float) else str(value)


def format_alternatives(values: Iterable[Any]) -> str:
    """Join the distinct `values` as in `10, 20, or 30`."""
    return format_list(dict.fromkeys(map(format_value, values)), conjunction="or")


def format_levels(factor: Factor, levels: Iterable[Any]) -> str:
    """Format `levels` with their labels and unit, such as `10 or 20 cm`."""
    text = format_alternatives(
        factor.level_labels.get(level, level.replace("_", " ")) if isinstance(level, str) else level
        for level in levels
    )
    if not factor.units or not text[-1:].isdigit():
        return text
    return f"{text}°" if factor.units == "deg" else f"{text} {factor.units}"


def format_names(names: Iterable[str]) -> str:
    """List user-defined `names` in quotation marks, with spaces in place of underscores."""
    return format_list(f"“{name.replace('_', ' ')}”" for name in names)


def spell_adapted_units(text: str) -> str:
    """Spell out the unit after each `ADAPTED_VALUE` in `text`, or reword that phrase if no unit follows."""
    return re.sub(
        rf"{ADAPTED_VALUE}(?: ?(°|(?:s|ms|[cm]m|Hz|trials|times)\b))?",
        lambda match: (
            f"{ADAPTED_VALUE} {_UNIT_NAMES.get(match[1], match[1])}"
            if match[1]
            else "an adaptively chosen value"
        ),
        text,
    )
