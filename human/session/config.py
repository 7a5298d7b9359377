"""The `sitting` section of a protocol: the texts and questions presented outside the trials."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, TypeAdapter, field_validator, model_validator

from ...paradigms.declaration import Declaration
from ...paradigms.stimuli import Question
from ...support.settings import Settings
from .languages import CATALOGS, Language

PageText = Annotated[str, Field(min_length=1, max_length=2000)]
ShortText = Annotated[str, Field(min_length=1, max_length=300)]
EntryKind = Literal["location", "rating", "analogue", "yes_no", "confirm", "note"]
GENERAL_INSTRUCTIONS = ("Follow your instructions and the prompts on the screen.",)


class PicturePage(Settings):
    """A page with a picture above its text."""

    picture: ShortText = Field(description="A PNG or JPEG file, relative to the protocol file.")
    text: str = Field(default="", max_length=2000)

    @field_validator("picture")
    @classmethod
    def _check_relative(cls, picture: str) -> str:
        path = PureWindowsPath(picture)  # It parses either system's paths.
        if path.anchor or picture.startswith("~") or ".." in path.parts:
            raise ValueError(
                "must be relative to the protocol file, without '..', as it is stored with the data"
            )
        return picture

    def __str__(self) -> str:
        return self.text


_get_adapter = cache(TypeAdapter)


def _validate_page(page: Any) -> str | PicturePage:
    """Validate `page` as only one of its two forms, so that an error does not list both."""
    is_picture_page = isinstance(page, Mapping | PicturePage)
    return _get_adapter(PicturePage if is_picture_page else PageText).validate_python(page)


Page = Annotated[str | PicturePage, BeforeValidator(_validate_page)]


class DemographicQuestion(Settings):
    """A question about the participant. Free text is not accepted, because it could identify them."""

    text: ShortText
    options: Mapping[Annotated[str, Field(pattern=r"^\w{1,40}$")], ShortText] = Field(
        default={}, max_length=8, description="Each stored value with its label; none for a whole number."
    )
    low: int = Field(default=0, ge=0)
    high: int = Field(default=999, le=999_999)
    optional: bool = True

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.low > self.high:
            raise ValueError(f"low={self.low} must not be above high={self.high}")
        return self


class Phrases(Settings):
    """All short on-screen texts, so that a session can be translated into any language."""

    proceed: ShortText = "Press the space bar or click to go on."
    consent: ShortText = "Do you agree to take part?"
    agree: ShortText = "I agree"
    decline: ShortText = "I do not agree"
    declined: ShortText = "Nothing about you has been stored. Thank you for your interest."
    recording: ShortText = (
        "You will give some answers aloud, and your voice will be recorded. The recordings are kept apart "
        "from the other data."
    )
    skip: ShortText = "I prefer not to say"
    choose: ShortText = "Click your answer, or choose it with the arrow keys and press the space bar."
    number: ShortText = "Type the number and press Enter."
    number_skip: ShortText = "If you prefer not to say, only press Enter."
    locate: ShortText = "Move the line with the mouse or the arrow keys. Then click, or press the space bar."
    locate_keys: ShortText = (
        "Keep your hand still. Move the line with the arrow keys, and press the space bar."
    )
    slide: ShortText = "Click on the line, or move the mark with the arrow keys and press the space bar."
    answer_no: ShortText = "No"
    answer_yes: ShortText = "Yes"
    keys: ShortText = "Answer with these keys:"
    speak: ShortText = "Answer aloud, with one of these words:"
    pointer: ShortText = (
        "The hand follows the pointer. Move back to start, forward to reach, and sideways to turn it."
    )
    left_hand: ShortText = "This task uses your left hand."
    right_hand: ShortText = "This task uses your right hand."
    planar_pointer: ShortText = "Hold the mouse in your hidden hand. Use your other hand for the keys."
    silence: ShortText = "Please be silent for a moment."
    voice: ShortText = "Please say any word, to test the microphone."
    practice: ShortText = "First, some practice."
    practice_again: ShortText = "Let us practise once more."
    practice_failed: ShortText = "Please call the experimenter."
    begin: ShortText = "The experiment begins here."
    next_task: ShortText = "The next part begins here."
    begin_task: ShortText = "The task begins here."
    rest: ShortText = "Take a break."
    paused: ShortText = "Paused."
    wait: ShortText = "Please wait for the experimenter."
    right: ShortText = "Correct"
    wrong: ShortText = "Wrong"
    touch: ShortText = "Touch"
    say: ShortText = "Say your answer aloud."
    page: ShortText = "Click your answers, or use the arrow keys and Enter."
    missing: ShortText = "Please answer the highlighted questions."
    optional: ShortText = "(optional)"
    back: ShortText = "Back"
    next: ShortText = "Next"
    finish: ShortText = "Finish"


class SessionConfig(Settings):
    """The `sitting` section of a protocol, which configures a participant's session."""

    language: Language = Field(
        default="en", description="The language of the built-in texts. All but `en` are machine-translated."
    )
    translations: Mapping[str, PageText] = Field(
        default={}, description="Your own translation of a task's text, by its English wording."
    )
    experimenter_enters: tuple[EntryKind, ...] = Field(
        default=(), description="The kinds of question that the experimenter answers, and `note` for notes."
    )
    consent: tuple[Page, ...] = Field(
        default=(
            "You are invited to take part in a study of how people perceive their own body.\n\n"
            "Taking part is your choice. You may take a break or stop at any time, without giving a reason. "
            "Your answers are stored under a code, not under your name.\n\n"
            "If anything is unclear, please ask the researchers before you agree.",
        ),
        description="Pages before the question whether the person agrees; none if consent is on paper.",
    )
    questions: Mapping[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")], DemographicQuestion] = Field(
        default={
            "handedness": DemographicQuestion(
                text="Which hand do you mostly use?",
                options={"left": "Left", "right": "Right", "ambidextrous": "Both alike"},
                optional=False,
            ),
            "age": DemographicQuestion(text="How old are you, in years?", low=1, high=120),
            "sex": DemographicQuestion(
                text="What is your sex?", options={"female": "Female", "male": "Male", "other": "Other"}
            ),
        },
        description="Each becomes a column of participants.tsv.",
    )
    instructions: tuple[Page, ...] | None = Field(default=None, description="By default, the paradigm's own.")
    debrief: tuple[Page, ...] = (
        "That was all. Thank you for taking part.\n\n"
        "The study asks how the brain joins sight and touch into a sense of the body. "
        "The researchers will gladly answer your questions.",
    )
    words: Mapping[str, ShortText] = Field(default={}, description="What to call each option and touch site.")
    phrases: Phrases = Phrases()
    font: ShortText | None = Field(default=None, description="By default, one that has all the letters.")
    between_trials_s: float = Field(default=0.5, ge=0, le=60)

    @model_validator(mode="wrap")
    @classmethod
    def _translate_builtin_texts(cls, content: Any, validate: Callable[[Any], Self]) -> Self:
        """Replace each text that has a built-in wording, so that the stored protocol has what was shown."""
        config = validate(content)
        if not (catalog := CATALOGS.get(config.language)):
            return config

        def translate(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: translate(item) for key, item in value.items()}
            if isinstance(value, tuple):
                return tuple(map(translate, value))
            return catalog.TEXTS.get(value, value) if isinstance(value, str) else value

        texts = translate(
            config.model_dump(include={"consent", "questions", "instructions", "debrief", "phrases", "words"})
        )
        return validate(config.model_dump() | texts | {"words": catalog.WORDS | texts["words"]})

    def get_consent_pages(self, records_voice: bool) -> tuple[str | PicturePage, ...]:
        """Return `consent`. If it is the built-in text, a page on any voice recording follows it."""
        is_builtin = self.consent == SessionConfig(language=self.language).consent
        return (*self.consent, self.phrases.recording) if records_voice and is_builtin else self.consent

    def get_instructions(self, declaration: Declaration) -> tuple[str | PicturePage, ...]:
        """Return the protocol's instruction pages, or the paradigm's if the protocol sets none."""
        if self.instructions is None:
            return tuple(map(self.translate_text, declaration.instructions or GENERAL_INSTRUCTIONS))
        return self.instructions

    def translate_text(self, text: str) -> str:
        """Return a task's `text` in the session's language, or unchanged if it has no translation."""
        catalog = CATALOGS.get(self.language)
        return self.translations.get(text) or (catalog.TEXTS.get(text, text) if catalog else text)

    def translate_word(self, name: str) -> str:
        """Return the display text for the option, key or touch site `name`."""
        return self.words.get(name, name)

    def is_entered(self, question: Question | None) -> bool:
        """Return whether the experimenter enters the answer to `question`, as always for a ruler."""
        return question is not None and (bool(question.ruler) or question.kind in self.experimenter_enters)

    @property
    def pages(self) -> list[str | PicturePage]:
        """The protocol's pages of consent, instructions and debriefing."""
        return [*self.consent, *(self.instructions or ()), *self.debrief]

    @property
    def texts(self) -> list[str]:
        """All texts of this section that may be displayed."""
        question_texts = (
            text
            for question in self.questions.values()
            for text in (question.text, *question.options.values())
        )
        phrases = (text for _, text in self.phrases)
        words = [*self.words.values(), *self.translations.values()]
        return [*map(str, self.pages), *GENERAL_INSTRUCTIONS, *question_texts, *words, *phrases]
