"""JSON serialization of results: plain values, and a layout with the types that JSON cannot express."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from pydantic import BaseModel

FORMAT_VERSION = 1


@runtime_checkable
class ExportableResult(Protocol):
    """The protocol of a result whose fields can be exported."""

    def shown(self) -> dict[str, Any]:
        """Return the fields that are displayed and exported, by name."""
        ...


def _reset_named_index(table: pd.DataFrame) -> pd.DataFrame:
    return table.reset_index() if table.index.name else table


def to_jsonable(value: Any) -> Any:
    """Convert `value` to lists, dictionaries and scalars. Missing and infinite numbers become None."""
    match value:
        case np.ndarray() | np.generic() | pd.Series():
            return to_jsonable(value.tolist())
        case float():
            return value if math.isfinite(value) else None
        case str() | int():
            return value
        case BaseModel():
            return value.model_dump(mode="json")
        case pd.DataFrame():
            return to_jsonable(_reset_named_index(value).to_dict("records"))
        case Mapping():
            return {str(key): to_jsonable(item) for key, item in value.items()}
        case list() | tuple():
            return [to_jsonable(item) for item in value]
        case ExportableResult():
            return to_jsonable(value.shown())
    return None if pd.isna(value) else str(value)


def _describe_item_layouts(items: Any) -> dict[str, Any]:
    return {str(key): layout for key, item in items if (layout := describe_layout(item))}


def _describe_column_layout(column: pd.Series) -> dict[str, Any]:
    layout: dict[str, Any] = {"type": str(column.dtype)}
    if isinstance(column.dtype, pd.CategoricalDtype):
        layout |= {"levels": to_jsonable(list(column.cat.categories)), "ordered": bool(column.cat.ordered)}
    if column.dtype.kind == "f":
        numbers = column.to_numpy(float, na_value=np.nan)
        if infinite := _describe_item_layouts(
            (row, numbers[row]) for row in np.flatnonzero(np.isinf(numbers))
        ):
            layout["parts"] = infinite
    return layout


def describe_layout(value: Any) -> dict[str, Any]:
    """Return the metadata that `to_jsonable` discards: kinds, column dtypes and non-finite numbers."""
    match value:
        case float() if not math.isfinite(value):
            return {"kind": "number", "value": str(value)}
        case str() | int() | float():
            return {}
        case pd.DataFrame():
            columns = {
                str(name): _describe_column_layout(column)
                for name, column in _reset_named_index(value).items()
            }
            return {"kind": "table", "index": value.index.name, "columns": columns}
        case np.ndarray() | pd.Series():
            return {"kind": "array", "parts": _describe_item_layouts(enumerate(value.tolist()))}
        case Mapping():
            return {"kind": "mapping", "parts": _describe_item_layouts(value.items())}
        case list() | tuple():
            return {
                "kind": "list" if isinstance(value, list) else "tuple",
                "parts": _describe_item_layouts(enumerate(value)),
            }
        case ExportableResult():
            return {
                "kind": "result",
                "name": type(value).__name__,
                "parts": _describe_item_layouts(value.shown().items()),
            }
    return {}


def restore_value(
    value: Any, layout: Mapping[str, Any], make_result: Callable[[str, dict[str, Any]], Any]
) -> Any:
    """Invert `to_jsonable`. `make_result` creates a result from its class name and exported fields."""

    def restore_items(items: Any, layout: Mapping[str, Any]) -> dict[Any, Any]:
        return {
            key: restore_value(item, layout.get("parts", {}).get(str(key), {}), make_result)
            for key, item in items
        }

    match layout.get("kind"):
        case "number":
            return float(layout["value"])
        case "table":
            columns = {}
            for name, column_layout in layout["columns"].items():
                kind = (
                    pd.CategoricalDtype(column_layout["levels"], column_layout["ordered"])
                    if "levels" in column_layout
                    else column_layout["type"]
                )
                columns[name] = pd.Series(
                    list(restore_items(enumerate(row[name] for row in value), column_layout).values()),
                    dtype=kind,
                )
            table = pd.DataFrame(columns)
            return table.set_index(layout["index"]) if layout["index"] else table
        case "array" | "list" | "tuple" as kind:
            return {"array": np.array, "list": list, "tuple": tuple}[kind](
                list(restore_items(enumerate(value), layout).values())
            )
        case "mapping":
            return restore_items(value.items(), layout)
        case "result":
            return make_result(layout["name"], restore_items(value.items(), layout))
    return value
