"""Simultaneity and temporal-order judgments of two brief stimuli: a flash, a tone or a touch."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, get_args

from numpy.typing import NDArray
from pydantic import Field

from ...support.plausible_range import PlausibleRange
from ..contract import Batch, Trial
from ..declaration import Column, Curve, Declaration, Factor, Level, Measure
from ..messages import Cue
from ..stimuli import MAX_FREQUENCY_HZ, Shape, Sound, Touch
from .components import (
    MISTIMED,
    PairParadigm,
    PairPhase,
    PairSettings,
    PhasedBatch,
    StimulusPair,
    make_fixation_cue,
)

_STIMULUS_TYPES = {"flash": "shape", "tone": "sound", "touch": "touch"}
_STIMULUS_PHRASES = {
    "flash": "a flash (a white disc of {flash_cm} cm at the fixation cross)",
    "tone": "a tone of {tone_hz} Hz",
    "touch": "a touch on the {hand} hand",
}
_VERBS = {"flash": "see", "tone": "hear", "touch": "feel"}
_STIMULUS_SETTINGS = {"flash": ("flash_cm",), "tone": ("tone_hz", "tone_level"), "touch": ("hand",)}
_Pair = Literal["flash_touch", "flash_tone", "tone_touch"]


class TimingSettings(PairSettings):
    """The `simultaneity` or `temporal_order` section of a protocol."""

    pair: _Pair = "flash_touch"
    delay_s: Annotated[float, PlausibleRange(high=2)] = Field(
        default=0.0, ge=-10, le=10, description="The onset of the pair's second stimulus minus its first's."
    )
    stimulus_s: Annotated[float, PlausibleRange(high=0.5)] = Field(
        default=0.05, ge=0.01, le=5, description="The duration of each stimulus."
    )
    flash_cm: Annotated[float, PlausibleRange(low=0.5)] = Field(
        default=3.0, gt=0, le=30, description="The diameter of the flash."
    )
    tone_hz: Annotated[float, PlausibleRange(low=100)] = Field(default=1000.0, gt=0, le=MAX_FREQUENCY_HZ)
    tone_level: float = Field(default=0.1, gt=0, le=1, description="The amplitude, relative to full scale.")
    anticipation_s: float = Field(
        default=0.0, ge=0, le=1, description="A response time below this value has the status `early`."
    )
    response_timeout_s: Annotated[float, PlausibleRange(low=0.3)] = Field(default=5.0, gt=0, le=60)

    @property
    def stimulus_names(self) -> Sequence[str]:
        """The names of the two stimuli, which are also their channels."""
        return self.pair.split("_")

    def make_pair(self, delay_s: float) -> StimulusPair:
        """Return the stimuli of a trial with the asynchrony `delay_s`."""
        stimuli = {
            "flash": Shape(0, 0, self.flash_cm, self.flash_cm),
            "tone": Sound(self.tone_hz, self.stimulus_s, self.tone_level),
            "touch": Touch("hand"),
        }
        first, second = (Cue(name, stimuli[name], self.stimulus_s) for name in self.stimulus_names)
        return StimulusPair(first, second, delay_s, (make_fixation_cue(),))


class TimingBatch(PhasedBatch):
    """Running judgments. The boolean `column` is true where the second of the two options is chosen."""

    def __init__(self, settings: TimingSettings, trials: Sequence[Trial], column: str) -> None:
        super().__init__(trials)
        self._column = column
        delays_s = [trial.changes.get("delay_s", settings.delay_s) for trial in trials]
        self._phase = PairPhase(trials, settings, delays_s, settings.make_pair)
        self.phases = [self._phase]

    def score(self) -> Mapping[str, NDArray[Any]]:
        window = self._phase.window
        return {
            "status": window.status,
            self._column: window.mask_uncoded(window.choice == 1),
            "response_time": window.response_time,
            "delivered_delay_s": self._phase.delivered_delay_s,
        }


def _make_declaration(
    settings: TimingSettings,
    task: str,
    title: str,
    question: str,
    answer: str,
    shape: Literal["window", "falling"],
    actions: Mapping[str, tuple[str, str]],
) -> Declaration:
    """Return the declaration of a task that asks `question`, and whose measure is the rate of `answer`."""
    first, second = names = settings.stimulus_names
    column, curve = answer.replace(" ", "_"), Curve(shape=shape, factor="delay_s")
    return Declaration(
        task=task,
        title=title,
        factors={},
        factor_details={
            "delay_s": Factor(label="asynchrony"),
            "pair": Factor(
                label="stimulus pair",
                level_labels={pair: pair.replace("_", " and ") for pair in get_args(_Pair)},
            ),
        },
        columns={
            column: Column(description=f"Whether the answer was “{answer}”.", kind="boolean"),
            "response_time": Column(description="From the later delivered onset to the response.", units="s"),
            "delivered_delay_s": Column(description="The asynchrony of the delivered onsets.", units="s"),
        },
        measures=(
            Measure(column=column, label=f"Rate of “{answer}” responses", factors=(), curve=curve),
            Measure(column="response_time", label="Response time", factors=()),
        ),
        senses={"fixation": "shape", **{name: _STIMULUS_TYPES[name] for name in names}, "feedback": "text"},
        touch_sites=("hand",) if "touch" in names else (),
        actions=actions,
        statuses=MISTIMED,
        instructions=(
            f"Keep looking at the cross. In each round you will {_VERBS[first]} a {first} and "
            f"{_VERBS[second]} a {second}.",
            f"Wait for both, and then report {question}. Accuracy matters more than speed. If you are not "
            "sure, make your best guess.",
        ),
        procedure=(
            f"In a {title.lower()} task, {_STIMULUS_PHRASES[first]} and {_STIMULUS_PHRASES[second]} were "
            "presented for {stimulus_s} s each, the earlier one {foreperiod_s} s after a fixation cross had "
            f"appeared. Their asynchrony (positive if the {second} came later) was {{delay_s}} s. The task "
            f"was to report, within {{response_timeout_s}} s of the later onset, {question}. A trial was "
            "invalid if its delivered asynchrony was off by more than {timing_tolerance_s} s."
        ),
    )


def _declare_simultaneity(settings: TimingSettings) -> Declaration:
    question, actions = "whether they began at the same time", {"simultaneity": ("apart", "together")}
    declaration = _make_declaration(
        settings, "simultaneity", "Simultaneity judgment", question, "simultaneous", "window", actions
    )
    instruction = "Answer “together” if they began at the same time, and “apart” if they did not."
    return declaration.model_copy(update={"instructions": (*declaration.instructions, instruction)})


def _declare_temporal_order(settings: TimingSettings) -> Declaration:
    first, second = settings.stimulus_names
    question, actions = "which of them began first", {"order": (first, second)}
    return _make_declaration(
        settings, "temporal_order", "Temporal-order judgment", question, f"{second} first", "falling", actions
    )


class _TimingJudgment(PairParadigm[TimingSettings]):
    Settings = TimingSettings
    by_row = ("delay_s",)

    def __init__(self, settings: TimingSettings) -> None:
        super().__init__(settings)
        self.declaration = self._declare_task(settings)

    @staticmethod
    @abstractmethod
    def _declare_task(settings: TimingSettings) -> Declaration: ...

    def get_unused_settings(self, cell: Mapping[str, Level]) -> Mapping[str, str]:
        (unused_name,) = _STIMULUS_SETTINGS.keys() - self.settings.stimulus_names
        return dict.fromkeys(_STIMULUS_SETTINGS[unused_name], "pair")

    def procedure(self, levels: Mapping[str, Sequence[Level]]) -> str:
        pairs = levels.get("pair", [self.settings.pair])
        declarations = (self._declare_task(self.settings.model_copy(update={"pair": pair})) for pair in pairs)
        return " ".join(declaration.procedure for declaration in declarations).format_map(
            self.in_words(levels)
        )

    def start(self, trials: Sequence[Trial]) -> Batch:
        return TimingBatch(self.settings, trials, self.declaration.measures[0].column)


class Simultaneity(_TimingJudgment):
    """The simultaneity judgment task, which measures the temporal binding window."""

    _declare_task = staticmethod(_declare_simultaneity)
    declaration = _declare_simultaneity(TimingSettings())


class TemporalOrder(_TimingJudgment):
    """The temporal-order judgment task, which measures the point of subjective simultaneity and the JND."""

    _declare_task = staticmethod(_declare_temporal_order)
    declaration = _declare_temporal_order(TimingSettings())
