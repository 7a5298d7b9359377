"""Questionnaires: their items and subscales, for any paradigm that asks them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field

from ...numerics import FloatArray
from ...support.errors import InputError, format_suggestion
from ...support.settings import ColumnName, Settings
from ...support.text_formatting import format_count, format_list
from ..declaration import Column
from ..prose import format_value
from ..stimuli import Question
from .answer_scale import AnswerScale

MAX_ITEMS = 100
ScoreKind = Literal["mean", "sum"]


class Item(Settings):
    """One statement to rate."""

    about: ColumnName = Field(
        description="The construct that the item measures, for agents. It is also the default subscale."
    )
    text: str
    name: ColumnName | None = Field(
        default=None, description="The name of the column that stores the answers."
    )
    subscale: ColumnName | None = None
    reversed: bool = Field(default=False, description="Whether the item is reverse-scored in its subscale.")
    scale: AnswerScale | None = Field(default=None, description="A scale that overrides the questionnaire's.")


class Subscale(Settings):
    """A score of any items, which may also belong to other subscales."""

    items: tuple[ColumnName, ...] = Field(
        default=(), description="By default, the items whose `subscale` or `about` is this subscale."
    )
    reversed: tuple[ColumnName, ...] | None = Field(
        default=None, description="All of its reverse-scored items. By default, those that set `reversed`."
    )
    score: ScoreKind | None = Field(default=None, description="By default, the questionnaire's `score`.")


class Questionnaire:
    """A list of items with their response scales.

    An item belongs to the subscale that its `subscale` or `about` names, and to each of `subscales` that
    lists it. A named yes/no item belongs to no subscale by its `about`.

    Raises:
        ValueError: If two columns would share a name, anchors do not fit a scale, or a subscale mixes scales
            or names an unknown item.
    """

    def __init__(
        self,
        items: Sequence[Item],
        scale: AnswerScale,
        anchors: tuple[str, ...] | None,
        subscales: Mapping[str, Subscale] | None = None,
        score: ScoreKind = "mean",
    ) -> None:
        self.items = items
        self.scales = [item.scale or scale for item in items]
        self._anchors = [item_scale.select_anchors(anchors) for item_scale in self.scales]
        self.subscales: dict[str, dict[int, bool]] = {}
        """The index of each item of each subscale, with whether it is reverse-scored there."""
        for index, item in enumerate(items):
            is_named_yes_no = item.name and self.scales[index].kind == "yes_no"
            if name := item.subscale or ("" if is_named_yes_no else item.about):
                self.subscales.setdefault(name, {})[index] = item.reversed
        self._score_kinds = dict.fromkeys(self.subscales, score)
        for name, subscale in (subscales or {}).items():
            self.subscales[name] = self._resolve_subscale(name, subscale)
            self._score_kinds[name] = subscale.score or score
        names = [*self.subscales, *(item.name for item in items if item.name)]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"items: two items or subscales are named '{name}'")
        for name, indices in self.subscales.items():
            if len({str(self.scales[index]) for index in indices}) > 1:
                raise ValueError(
                    f"items: the items of the subscale '{name}' are averaged, so they need one scale"
                )

    def _resolve_subscale(self, name: str, subscale: Subscale) -> dict[int, bool]:
        def find_items(key: str, names: Sequence[str], candidates: Sequence[int]) -> list[int]:
            indices = {self.items[index].name or "": index for index in candidates}
            for item_name in names:
                if item_name not in indices or names.count(item_name) > 1:
                    raise ValueError(
                        f"subscales.{name}.{key}: '{item_name}' is listed twice, or is not among the "
                        f"possible items. {format_suggestion(item_name, indices).rstrip('.')}"
                    )
            return [indices[item_name] for item_name in names]

        members = find_items("items", subscale.items, range(len(self.items))) or [
            index for index, item in enumerate(self.items) if name == (item.subscale or item.about)
        ]
        if not members:
            raise ValueError(f"subscales.{name} needs `items`, because no item names this subscale")
        if subscale.reversed is None:
            return {index: self.items[index].reversed for index in members}
        reversed_members = find_items("reversed", subscale.reversed, members)
        return {index: index in reversed_members for index in members}

    def _get_summed_count(self, subscale: str) -> int:
        return len(self.subscales[subscale]) if self._score_kinds[subscale] == "sum" else 1

    def _list_memberships(self, index: int) -> list[tuple[str, bool]]:
        """Return each subscale of the item at `index`, with whether the item is reverse-scored there."""
        return [(name, members[index]) for name, members in self.subscales.items() if index in members]

    def make_columns(self) -> dict[str, Column]:
        """Return a column for each subscale, followed by one for each named item."""
        columns = {
            name: self.scales[min(indices)].make_column(
                f"{'Sum' if self._score_kinds[name] == 'sum' else 'Mean rating'} of the {name} items.",
                len(indices) == 1,
                self._get_summed_count(name),
            )
            for name, indices in self.subscales.items()
        }
        for item, scale in zip(self.items, self.scales, strict=True):
            if item.name:
                note = " Stored as answered; its subscale reverses it." if item.reversed else ""
                columns[item.name] = scale.make_column(f"“{item.text}”{note}", single=True)
        return columns

    def check_column_names(self, reserved_names: Collection[str]) -> None:
        """Raise a `ValueError` if a column of `make_columns` has one of `reserved_names`."""
        for name in self.make_columns():
            if name in reserved_names:
                raise ValueError(f"items: the trial table has a column '{name}' already")

    def list_subscale_items(self) -> set[str]:
        """Return the `get_item_columns` of all subscales."""
        return {item for name in self.subscales for item in self.get_item_columns(name)}

    def get_unused_settings(self) -> dict[str, str]:
        """Return `scale` and `anchors` if no item uses them, as for `Paradigm.get_unused_settings`."""
        causes = {"scale": "items"} if all(item.scale for item in self.items) else {}
        if all(scale.anchors or scale.kind == "yes_no" for scale in self.scales):
            causes["anchors"] = causes.get("scale", "scale")
        return causes

    def get_item_columns(self, subscale: str) -> tuple[str, ...]:
        """Return the column names of the named items of `subscale`."""
        items = (self.items[index] for index in self.subscales.get(subscale, ()))
        return tuple(item.name for item in items if item.name)

    def make_question(self, index: int) -> Question:
        """Return the stimulus of the item at `index`. Its construct is `about`, or its first subscale."""
        item, scale = self.items[index], self.scales[index]
        constructs = [(item.about, item.reversed), *self._list_memberships(index), (item.name, item.reversed)]
        about, is_reversed = next((name, is_reversed) for name, is_reversed in constructs if name)
        low, high, step = scale.model_dump(include={"low", "high", "step"}).values()
        return Question(
            scale.kind, about, item.text, low, high, 0.0, self._anchors[index], is_reversed, step=step
        )

    def describe_scales(self) -> str:
        """Return a phrase with each response scale, such as `on a scale from 1 (“No”) to 7 (“Yes”)`."""
        return " or ".join(dict.fromkeys(map(AnswerScale.describe, self.scales, self._anchors)))

    def describe_subscales(self) -> str:
        """Return sentences with the size of each subscale, or an empty string if none has several items."""
        if all(len(indices) == 1 for indices in self.subscales.values()):
            return ""
        phrases_by_verb: dict[str, list[str]] = {}
        for name, members in self.subscales.items():
            note = f", {reversed_count} reverse-scored" if (reversed_count := sum(members.values())) else ""
            phrases_by_verb.setdefault(
                "summed" if self._score_kinds[name] == "sum" else "averaged", []
            ).append(f"{name.replace('_', ' ')} ({format_count(len(members), 'item')}{note})")
        return " ".join(
            f"Ratings were {verb} into {'scores' if phrases[1:] else 'a score'} for {format_list(phrases)}."
            for verb, phrases in phrases_by_verb.items()
        )

    def describe_items(self) -> str:
        """Return a sentence that quotes each item with its subscales, or an empty string without items."""
        quotations = []
        for index, item in enumerate(self.items):
            notes = "; ".join(
                name.replace("_", " ") + (", reverse-scored" if is_reversed else "")
                for name, is_reversed in self._list_memberships(index) or [(item.about or "", item.reversed)]
                if name
            )
            quotations.append(f"“{item.text}”" + (f" ({notes})" if notes else ""))
        return (
            f"The item{'s were' if quotations[1:] else ' was'} {format_list(quotations)}."
            if quotations
            else ""
        )

    def compute_scores(self, answers: FloatArray, min_answered: float | FloatArray = 0) -> dict[str, Any]:
        """Return the values of the `make_columns` columns from `answers` (trials × items, NaN if missing).

        A subscale is the mean of its answered items, and a sum is that mean times its number of items. It is
        missing in a trial in which the fraction of its answered items is below `min_answered`.
        """
        for item_answers, scale in zip(answers.T, self.scales, strict=True):
            out_of_range = (item_answers < scale.low) | (item_answers > scale.high)
            allowed = f"the scale runs from {format_value((scale.low, scale.high))}"
            if scale.kind == "yes_no":
                out_of_range |= (item_answers > 0) & (item_answers < 1)
                allowed = "the answer must be 0 or 1"
            if out_of_range.any():
                raise InputError(f"A subject rated an item {item_answers[out_of_range][0]:g}, but {allowed}.")
        scores: dict[str, Any] = {}
        for name, members in self.subscales.items():
            scale, given = self.scales[min(members)], answers[:, [*members]]
            score = compute_row_means(np.where([*members.values()], scale.low + scale.high - given, given))
            if (count := self._get_summed_count(name)) > 1:
                score = np.round(count * score, 9)
            scores[name] = np.where((~np.isnan(given)).mean(axis=1) >= min_answered, score, np.nan)
        scores |= {item.name: answers[:, index] for index, item in enumerate(self.items) if item.name}
        for name, column in self.make_columns().items():
            if column.kind == "boolean":
                scores[name] = np.where(np.isnan(scores[name]), np.array(None), scores[name] == 1)
        return scores


def compute_row_means(answers: FloatArray) -> FloatArray:
    """Return the mean of each row of `answers`, ignoring NaN.

    Columns are summed sequentially, so that the result does not depend on the batch size.
    """
    total = np.zeros(len(answers))
    for column in answers.T:
        total += np.nan_to_num(column)
    count = (~np.isnan(answers)).sum(axis=1)
    return total / np.where(count > 0, count, np.nan)
