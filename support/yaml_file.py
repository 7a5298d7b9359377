"""Size-limited reading of users' YAML files, with validation errors that name the file, line and key."""

import copy
import typing
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, YAMLError, events, nodes
from ruamel.yaml.error import MarkedYAMLError

from .errors import InputError, format_suggestion

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 50_000
ModelT = TypeVar("ModelT", bound=BaseModel)
KeyPath = tuple[str | int, ...]
_SYNTAX_ADVICE = {
    "'\\t'": "Indent with spaces, not tabs.",
    "expected <block end>": "Indent this line exactly as far as the other keys or entries of its section.",
    "expected ':'": "Write `key: value`, with a space after the colon.",
    "mapping values are not allowed": (
        "Put a text with a colon in quotes. If there is none, check the indentation of this line, and that "
        "the line above has a space after its colon."
    ),
    "expected ',' or": "A bracket in or above this line is not closed, or a text in it needs quotes.",
}
"""The advice for each of the parser's messages that contains the key."""


@dataclass
class SettingsFile:
    """The content of a settings file, with the source location of each key."""

    name: str
    content: dict[str, Any]
    locations: dict[KeyPath, str] = field(default_factory=dict)
    directory: Path = Path()

    def get_base_directory(self, key: KeyPath) -> Path:
        """Return the base of a relative path at `key`: the working directory for --set, else the file's."""
        return Path() if self._get_location(key) == "--set" else self.directory

    def _get_location(self, key: KeyPath) -> str:
        return next(
            (self.locations[key[:end]] for end in range(len(key), 0, -1) if key[:end] in self.locations),
            self.name,
        )

    def _resolve_paths(self, model: ModelT, key: KeyPath) -> ModelT:
        """Return `model` with its paths made absolute."""
        changes: dict[str, Any] = {}
        for name, value in model:
            if isinstance(value, Path):
                changes[name] = (self.get_base_directory((*key, name)) / value.expanduser()).absolute()
            elif (
                isinstance(value, BaseModel)
                and (resolved_model := self._resolve_paths(value, (*key, name))) is not value
            ):
                changes[name] = resolved_model
        return model.model_copy(update=changes) if changes else model

    def set_value(self, dotted_key: str, value: Any) -> None:
        """Set `dotted_key` to `value`, as `--set` does."""
        *parents, last = key = tuple(dotted_key.split("."))
        section = self.content
        for parent in parents:
            subsection = section.get(parent)
            if not isinstance(subsection, dict | None):
                raise InputError(f"--set {dotted_key}: '{parent}' is a single value, and has no keys.")
            section[parent] = section = dict(subsection or {})  # a copy, in case an alias shares it
        section[last] = value
        self.locations = {
            known_key: location
            for known_key, location in self.locations.items()
            if known_key[: len(key)] != key
        }
        self.locations |= {
            key[:end]: "--set" for end in range(1, len(key) + 1) if key[:end] not in self.locations
        }

    def make_error(self, key: KeyPath, problem: str) -> InputError:
        """Return an error that reports `problem` with the file, line and `key`."""
        location = self._get_location(key)
        return InputError(
            f"{location}: {'.'.join(map(str, key))}: {problem}" if key else f"{location}: {problem}"
        )

    def validate(
        self, model: type[ModelT], content: Any, key: KeyPath = (), extra_keys: Sequence[str] = ()
    ) -> ModelT:
        """Validate `content`, located at `key`. `extra_keys` are valid there, but are read elsewhere."""
        try:
            return self._resolve_paths(model.model_validate({} if content is None else content), key)
        except ValidationError as error:
            # A misspelt key also causes a missing-key error, so report the misspelling first.
            details = sorted(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")[:5]
            lines = [
                str(self.make_error(key + detail["loc"], _format_validation_error(model, detail, extra_keys)))
                for detail in details
            ]
            raise InputError("\n".join(lines)) from None


def validate_settings(model: type[ModelT], content: Any, source: str, key: KeyPath = ()) -> ModelT:
    """Validate settings that are not from a YAML file. An error names `source`, the key and the cause."""
    return SettingsFile(source, {}).validate(model, content, key)


def _iter_annotations(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in typing.get_args(annotation):
        yield from _iter_annotations(argument)


def _get_annotations(model: type[BaseModel], key: KeyPath) -> list[Any]:
    annotations: list[Any] = [model]
    for part in key:
        fields = [
            annotation.model_fields[part]
            for annotation in annotations
            if part in getattr(annotation, "model_fields", {})
        ]
        annotations = list(_iter_annotations(fields[0].annotation)) if fields else annotations
    return annotations


def _format_validation_error(model: type[BaseModel], detail: ErrorDetails, extra_keys: Sequence[str]) -> str:
    key, value = detail["loc"], detail["input"]
    if detail["type"] == "extra_forbidden" and value is None and isinstance(key[-2:][0], int):
        return "unknown key. If it is part of a text with a comma, put that text in quotes."
    if detail["type"] == "extra_forbidden":
        choices = [
            name
            for annotation in _get_annotations(model, key[:-1])
            for name in getattr(annotation, "model_fields", ())
        ]
        return (
            f"unknown key. {format_suggestion(key[-1], [*choices, *(extra_keys if len(key) == 1 else ())])}"
        )
    if detail["type"] == "literal_error":
        literals = [
            annotation
            for annotation in _get_annotations(model, key)
            if typing.get_origin(annotation) is typing.Literal
        ]
        choices = [choice for literal in literals for choice in typing.get_args(literal)]
        return f"unknown value {value!r:.60}. {format_suggestion(value, choices)}"
    if detail["type"] == "missing":
        return "a value is needed here."
    if detail["type"] in ("model_type", "dict_type", "mapping_type"):
        return f"keys with values are needed here, not {value!r:.60}."
    if detail["type"] == "tuple_type":
        return f"a list such as [a, b] is needed here, not {value!r:.60}."
    message = detail["msg"].removeprefix("Value error, ").replace("Input should", "should")
    return f"{message}." if isinstance(value, Mapping) else f"{message} (found {value!r:.60})."


def _check_size(text: str | bytes, name: str) -> None:
    """Reject deep nesting and excessive alias expansion before any object is constructed."""
    value_count, anchor_sizes, open_collections = 0, {}, []
    for event in YAML(typ="safe", pure=True).parse(text):
        if isinstance(event, events.AliasEvent):
            value_count += anchor_sizes.get(event.anchor, MAX_VALUES)
        elif isinstance(event, events.ScalarEvent):
            value_count, anchor_sizes[event.anchor] = value_count + 1, 1
        elif isinstance(event, events.CollectionStartEvent):
            open_collections.append((event.anchor, value_count))
            value_count += 1
        elif isinstance(event, events.CollectionEndEvent):
            anchor, start_count = open_collections.pop()
            anchor_sizes[anchor] = value_count - start_count
        if len(open_collections) > MAX_DEPTH:
            raise InputError(f"{name}: nested more than {MAX_DEPTH} levels deep.")
        if value_count > MAX_VALUES:
            raise InputError(f"{name}: holds more than {MAX_VALUES:,} values once its aliases are expanded.")


def _has_decimal_commas(entries: Sequence[nodes.Node]) -> bool:
    """Return whether a list of integers is typed like `[7,5, 15]`, with only some commas before a space."""
    is_joined = [right.start_mark.index - left.end_mark.index == 1 for left, right in pairwise(entries)]
    return (
        all(str(entry.tag).endswith(":int") for entry in entries)
        and any(is_joined)
        and not all(is_joined)
        and not any(map(all, pairwise(is_joined)))
    )


def _iter_key_locations(
    node: nodes.Node | None, name: str, key: KeyPath = ()
) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(node, nodes.MappingNode):
        children = [(str(key_node.value), key_node, child) for key_node, child in node.value]
    else:
        children = (
            [(index, child, child) for index, child in enumerate(node.value)]
            if isinstance(node, nodes.SequenceNode)
            else []
        )
    if isinstance(node, nodes.SequenceNode) and _has_decimal_commas(node.value):
        raise InputError(
            f"{name}, line {node.start_mark.line + 1}: this list seems to have decimal commas. Write decimal "
            "points, as in [7.5, 15], or put a space after every comma."
        )
    for part, marked_node, child in children:
        yield (*key, part), f"{name}, line {marked_node.start_mark.line + 1}"
        yield from _iter_key_locations(child, name, (*key, part))


def parse_yaml(text: str | bytes, name: str) -> tuple[Any, dict[KeyPath, str]]:
    """Return the value of the YAML `text`, and the source location of each of its keys."""
    return copy.deepcopy(_parse_cached_yaml(text, name))  # Callers modify the result.


@lru_cache(maxsize=32)
def _parse_cached_yaml(text: str | bytes, name: str) -> tuple[Any, dict[KeyPath, str]]:
    try:
        _check_size(text, name)
        yaml = YAML(typ="safe", pure=True)
        root = yaml.compose(text)
        locations = dict(_iter_key_locations(root, name))
        return (None if root is None else yaml.constructor.construct_document(root)), locations
    except MarkedYAMLError as error:
        # A missing colon is noticed only on a later line.
        mark = error.context_mark if "expected ':'" in str(error.problem) else error.problem_mark
        line = f", line {mark.line + 1}" if mark else ""
        advice = next((advice for text, advice in _SYNTAX_ADVICE.items() if text in str(error.problem)), "")
        raise InputError(f"{name}{line}: not valid YAML: {error.problem!s:.200}. {advice}".strip()) from None
    except InputError:
        raise
    except (YAMLError, ValueError, TypeError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{name}: not valid YAML in UTF-8: {cause:.200}") from None


def read_document(path: Path) -> SettingsFile:
    """Read a YAML file of keys and values, within the limits on size and nesting."""
    try:
        with path.open("rb") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    if len(text) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes.")
    content, locations = parse_yaml(text, str(path))
    if not isinstance(content, dict):
        raise InputError(f"{path}: expected lines of the form `key: value`.")
    return SettingsFile(str(path), content, locations, path.parent)
