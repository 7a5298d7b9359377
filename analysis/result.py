"""The base class of immutable results, which display as text or HTML and serialize to and from JSON."""

import html
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Self, dataclass_transform

import pandas as pd

from ..support.errors import InputError
from .result_json import FORMAT_VERSION, describe_layout, restore_value, to_jsonable

TAIL_PROBABILITY = 0.025
"""The probability beyond each end of an interval."""
_MAX_DISPLAY_ROWS = 60


def compute_information_criteria(
    log_likelihood: float, n_parameters: int, n_observations: int
) -> dict[str, float]:
    """Return Akaike's and Schwarz's criteria under the keys `aic` and `bic`."""
    return {
        "aic": 2 * n_parameters - 2 * log_likelihood,
        "bic": math.log(n_observations) * n_parameters - 2 * log_likelihood,
    }


def _is_string_tuple(value: Any) -> bool:
    return isinstance(value, tuple) and all(isinstance(item, str) for item in value)


def _format_inline(value: Any) -> str:
    match value:
        case Mapping():
            return ", ".join(f"{key} = {_format_inline(item)}" for key, item in value.items())
        case tuple():
            return f"({', '.join(map(_format_inline, value))})"
        case float():
            return f"{value:.2f}" if 1000 <= abs(value) < 1e9 else f"{value:.5g}"
    return str(value)


def _format_text(value: Any) -> str:
    if isinstance(value, pd.DataFrame):
        return "\n" + value.to_string(index=bool(value.index.name), float_format=_format_inline)
    if _is_string_tuple(value):
        return "".join(f"\n- {item}" for item in value)
    return _format_inline(value)


def _format_html(value: Any) -> str:
    if isinstance(value, Result):
        return value._repr_html_()
    if isinstance(value, pd.DataFrame):
        shows_index = bool(value.index.name)
        return value.to_html(
            index=shows_index, float_format=_format_inline, na_rep="", max_rows=_MAX_DISPLAY_ROWS, border=0
        )
    if _is_string_tuple(value):
        return "<br>".join(map(html.escape, value))
    if isinstance(value, Mapping):
        rows = (
            f'<tr><th style="vertical-align: top">{html.escape(str(name))}</th>'
            f'<td style="text-align: left">{_format_html(item)}</td></tr>'
            for name, item in value.items()
        )
        return f"<table>{''.join(rows)}</table>"
    return html.escape(_format_inline(value))


class NotStoredError(InputError, AttributeError):
    """An attribute needs the source data, which a result loaded from JSON does not have."""


@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(field,))
class Result:
    """The base class of results. Each subclass is a frozen dataclass.

    Fields with `repr=False` are neither displayed nor exported.
    """

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False, repr=False, kw_only=True)(cls)

    def shown(self) -> dict[str, Any]:
        """Return the fields that are displayed and exported, by name."""
        return {item.name: getattr(self, item.name) for item in fields(self) if item.repr}  # pyright: ignore

    def to_dict(self) -> dict[str, Any]:
        """Return the result as lists, dictionaries and scalars. Missing and infinite numbers become None."""
        return to_jsonable(self)

    def to_json(self) -> str:
        """Return `to_dict` as JSON, with the type metadata for `from_json` under the key `_layout`."""
        layout = {"format": FORMAT_VERSION, **describe_layout(self)}
        return json.dumps(self.to_dict() | {"_layout": layout}, indent=2, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Load a result from JSON.

        Args:
            text: The output of `to_json`.

        Returns:
            The result with all exported fields. It has no source data, so it cannot compute new values.
        """
        try:
            stored = json.loads(text)
            layout = stored.pop("_layout")
            if layout["format"] > FORMAT_VERSION:
                raise InputError("This result was stored by a newer yokelab. Upgrade to load it.")
            result = restore_value(stored, layout, Result._restore_instance)
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(f"text is not the output of a result's to_json(): {error!r}.") from None
        if not isinstance(result, cls):
            raise InputError(f"This JSON holds a {type(result).__name__}, not a {cls.__name__}.")
        return result

    @staticmethod
    def _restore_instance(name: str, values: dict[str, Any]) -> "Result":
        """Create the result class `name` with `values`.

        Only a subclass that is already defined can be named, so that loading a file cannot execute code.
        """
        subclasses = Result.__subclasses__()
        for subclass in subclasses:
            if subclass.__name__ == name:
                result = object.__new__(subclass)
                field_names = {item.name for item in fields(subclass)}  # pyright: ignore
                vars(result).update(
                    {key: value for key, value in values.items() if key in field_names}, _stored=values
                )
                return result
            subclasses += subclass.__subclasses__()
        raise InputError(f"This JSON holds a {name}. Load it with {name}.from_json.")

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """Return the stored value of a property that a loaded result can no longer compute."""
            stored = vars(self).get("_stored")
            if stored is None or name.startswith("__"):
                return object.__getattribute__(self, name)
            if name in stored:
                return stored[name]
            raise NotStoredError(f"A result from JSON has no '{name}'. For that, run the analysis again.")

    def _get_nonempty_fields(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in self.shown().items()
            if value is not None and (not hasattr(value, "__len__") or len(value))
        }

    def __repr__(self) -> str:
        lines = [
            f"{name}: {_format_text(value)}".replace(": \n", ":\n", 1).replace("\n", "\n    ")
            for name, value in self._get_nonempty_fields().items()
        ]
        return "\n  ".join([type(self).__name__, *lines])

    def _repr_html_(self) -> str:
        return f"<div><strong>{type(self).__name__}</strong>{_format_html(self._get_nonempty_fields())}</div>"
