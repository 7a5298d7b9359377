"""A questionnaire as a task of its own. One trial presents all of its pages."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from ...support.settings import ColumnName, Settings
from ...support.text_formatting import capitalize_first, format_count, format_list
from ..contract import Batch, Draws, Paradigm, Trial, grouped
from ..declaration import TRIAL_COLUMNS, Declaration, Level, Measure
from ..design.ordering import shuffle_items
from ..messages import Cue, Request, Tick
from ..stimuli import Question
from .answer_scale import Anchors, AnswerScale
from .questionnaire import Item, Questionnaire, ScoreKind, Subscale

_MAX_ITEMS = 500
_RESERVED_NAMES = {
    *TRIAL_COLUMNS,
    *("subject", "session", "row", "condition", "correct", "response_time", "answer", "note", "correction"),
    *("dropped_frames", "sound_dropout"),
}


class PageItem(Item):
    """An item of the `questionnaire` paradigm. Without a `name`, the third item is named `item_3`."""

    about: ColumnName | None = Field(  # pyright: ignore[reportIncompatibleVariableOverride]
        default=None, description="The construct that the item measures. It is also the default subscale."
    )
    optional: bool = Field(default=False, description="Whether the item may be left unanswered.")
    free_text: bool = Field(default=False, description="Whether the answer is typed, and stored privately.")

    @model_validator(mode="after")
    def _check_free_text(self) -> Self:
        if self.free_text and (self.about or self.subscale or self.reversed or self.scale):
            raise ValueError(
                "a free_text item is not scored, so it has no about, subscale, reversed or scale"
            )
        return self


class QuestionnaireSettings(Settings):
    """The `questionnaire` section of a protocol."""

    items: tuple[PageItem, ...] = Field(min_length=1, max_length=_MAX_ITEMS)
    heading: str = Field(default="", description="A text at the top of every page.")
    scale: AnswerScale = AnswerScale()
    anchors: Anchors | None = Field(
        default=None, description="The evenly spaced labels of the scale. The default depends on the scale."
    )
    subscales: Mapping[ColumnName, Subscale] = {}
    score: ScoreKind = "mean"
    min_answered: float = Field(
        default=0.5, gt=0, le=1, description="The fraction of its items that a subscale's score needs."
    )
    items_per_page: int = Field(default=5, ge=1, le=12)
    shuffle_items: bool = Field(default=False, description="Free-text items keep their positions.")
    go_back: bool = Field(default=True, description="Whether answers on earlier pages can be changed.")
    page_timeout_s: float = Field(
        default=1800.0, gt=0, le=86_400, description="The time on one page that ends the trial as a miss."
    )

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        names = [*self.questionnaire.subscales, *(item.name for item in self.named_items)]
        for name in names:
            if name in _RESERVED_NAMES or names.count(name) > 1:
                raise ValueError(f"items: the name '{name}' is reserved, or is used twice")
        return self

    @property
    def named_items(self) -> list[PageItem]:
        """The items, each with a name."""
        return [
            item.model_copy(update={"name": item.name or f"item_{number}"})
            for number, item in enumerate(self.items, 1)
        ]

    @property
    def questionnaire(self) -> Questionnaire:
        """The items that are scored, with their scales and subscales."""
        items = [item for item in self.named_items if not item.free_text]
        return Questionnaire(items, self.scale, self.anchors, self.subscales, self.score)


class QuestionnaireBatch(Batch):
    """Running questionnaires. A page's answers replace its earlier ones when the subject leaves it."""

    def __init__(self, settings: QuestionnaireSettings, trials: Sequence[Trial]) -> None:
        super().__init__(trials)
        self._settings = settings
        self._questionnaire = settings.questionnaire
        items = settings.named_items
        self._is_scored = np.array([not item.free_text for item in items])
        self._is_required = self._is_scored & [not item.optional for item in items]
        scored_questions = map(self._questionnaire.make_question, range(len(self._questionnaire.items)))
        self._questions = [
            replace(
                Question("text", str(item.name), item.text) if item.free_text else next(scored_questions),
                name=str(item.name),
                optional=item.optional,
            )
            for item in items
        ]
        self._indices = {question.name: index for index, question in enumerate(self._questions)}
        self._orders = np.array([trial.draws.get("item_order", range(len(items))) for trial in trials], int)
        self._item_pages = self._orders.argsort(axis=1) // settings.items_per_page
        self._page_count = int(self._item_pages.max()) + 1
        self._page = np.zeros(len(trials), int)
        self._is_page_requested = np.zeros(len(trials), bool)
        self._deadline = np.full(len(trials), np.inf)
        self._new_answers = self.unknown(len(items))
        self._answers = self.unknown(len(items))

    def advance(self, tick: Tick) -> Sequence[Request]:
        for response in tick.responses:
            is_running = ~self.finished[response.rows]
            rows, values = response.rows[is_running], response.value[is_running]
            if response.action != "answer":
                self._new_answers[rows, self._indices[response.action]] = values
                continue
            is_on_page = self._item_pages[rows] == self._page[rows, None]
            self._answers[rows] = np.where(is_on_page, self._new_answers[rows], self._answers[rows])
            self._new_answers[rows] = np.nan
            self._page[rows] = np.maximum(self._page[rows] + np.where(values < 0, -1, 1), 0)
            self._is_page_requested[rows] = False
            self.finished[rows] = self._page[rows] == self._page_count
        self.finished |= self._is_page_requested & (tick.time >= self._deadline)
        # The first page waits for one tick, which carries the stored responses of a resumed trial.
        rows = np.flatnonzero(~self._is_page_requested & ~self.finished & (tick.time > 0))
        self._is_page_requested[rows] = True
        self._deadline[rows] = tick.time + self._settings.page_timeout_s
        pages = {row: self._make_page(row) for row in rows.tolist()}
        return [
            Request((Cue("question", page),), group, np.full(len(group), tick.time), contingent=True)
            for page, group in grouped(rows, pages)
        ]

    def _make_page(self, row: int) -> Question:
        settings, page = self._settings, self._page.item(row)
        indices = self._orders[row, page * settings.items_per_page :][: settings.items_per_page]
        items = tuple(self._questions[index] for index in indices)
        low = -1 if page and settings.go_back else 1
        progress = (page + 1, self._page_count)
        return Question("page", "page", settings.heading, low, 1, 1, items=items, progress=progress)

    def score(self) -> Mapping[str, NDArray[Any]]:
        missed = np.isnan(self._answers[:, self._is_required]).any(axis=1) | (self._page < self._page_count)
        min_answered = np.where(missed, 1, self._settings.min_answered)
        scores = self._questionnaire.compute_scores(self._answers[:, self._is_scored], min_answered)
        return {"status": np.where(missed, "miss", "ok"), **scores}


class QuestionnaireTask(Paradigm[QuestionnaireSettings]):
    """A questionnaire. Its measures are its subscales and its items."""

    Settings = QuestionnaireSettings
    declaration = Declaration(
        task="questionnaire",
        title="Questionnaire",
        factors={},
        columns={},
        measures=(),
        senses={"question": "question"},
        instructions=("Please answer the following questions. No answer is right or wrong.",),
        actions={"answer": ()},
    )

    def __init__(self, settings: QuestionnaireSettings) -> None:
        super().__init__(settings)
        questionnaire = settings.questionnaire
        columns = questionnaire.make_columns()
        measures = tuple(
            Measure(
                column=name,
                label=capitalize_first(name.replace("_", " ")),
                factors=(),
                kind="yes_no" if column.kind == "boolean" else "rating",
                items=questionnaire.get_item_columns(name),
                item_signs=tuple(
                    -1 if flag else 1 for flag in questionnaire.subscales.get(name, {}).values()
                ),
            )
            for name, column in columns.items()
        )
        changes = {
            "columns": columns,
            "measures": measures,
            "materials": questionnaire.describe_items(),
            "actions": dict.fromkeys(["answer", *(item.name for item in questionnaire.items)], ()),
        }
        self.declaration = self.declaration.model_copy(update=changes)

    @property
    def trial_s(self) -> float:
        return sum(45 if item.free_text else 6 for item in self.settings.items)

    def get_unused_settings(self, cell: Mapping[str, Level]) -> Mapping[str, str]:
        return self.settings.questionnaire.get_unused_settings()

    def procedure(self, levels: Mapping[str, Sequence[Level]]) -> str:
        variants = [
            self.settings.model_copy(update={"items": items})
            for items in levels.get("items", [self.settings.items])
        ]
        sentences = [
            text for variant in variants for text in _describe_questionnaire(variant, self.in_words(levels))
        ]
        return " ".join(dict.fromkeys(filter(None, sentences)))

    def draw(self, cell: Mapping[str, Level], rng: random.Random) -> Draws:
        if not self.settings.shuffle_items:
            return {}
        items = list(enumerate(self.settings.items))
        shuffled = iter(shuffle_items([index for index, item in items if not item.free_text], rng))
        return {"item_order": [index if item.free_text else next(shuffled) for index, item in items]}

    def start(self, trials: Sequence[Trial]) -> Batch:
        return QuestionnaireBatch(self.settings, trials)


def _describe_questionnaire(settings: QuestionnaireSettings, texts: Mapping[str, str]) -> list[str]:
    """Return the sentences for the methods. `texts` has each setting's values in words."""
    questionnaire = settings.questionnaire
    text_count = len(settings.items) - len(questionnaire.items)
    order = " in random order" if settings.shuffle_items else ""
    counts = {"item": len(questionnaire.items), "free-text question": text_count}
    parts = [format_count(count, noun) for noun, count in counts.items() if count]
    sentences = [f"A questionnaire had {format_list(parts)}."]
    if questionnaire.items:
        sentences.append(f"Items were answered{order} {questionnaire.describe_scales()}.")
    if len(settings.items) > settings.items_per_page:
        sentences.append(
            f"A page had up to {texts['items_per_page']} items, and answers on earlier pages could "
            f"{'' if settings.go_back else 'not '}be changed."
        )
    sentences.append(subscale_text := questionnaire.describe_subscales())
    if subscale_text and any(item.optional and not item.free_text for item in settings.items):
        sentences.append(
            "A skipped optional item was replaced by the mean of its subscale’s other items, if at least "
            f"{settings.min_answered:.0%} of the subscale was answered. Otherwise the score was missing."
        )
    return sentences
