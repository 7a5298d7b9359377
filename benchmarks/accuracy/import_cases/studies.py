"""Simulated studies with known values, independent of any file format."""

import itertools
import re
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

SCREEN_KINDS = ("instructions", "fixation", "feedback", "pause")
RATING_SCALES = ((1, 7), (-3, 3), (1, 5), (0, 10), (0, 100))
ID_PATTERNS = ("{}", "{}", "1{:02}", "P{:02}", "S{}", "vp_{:03}")


@dataclass(eq=False)
class StudyFactor:
    """A factor that the user names. `levels` maps each level in the file to its expected stored value."""

    column: str
    levels: dict[str, Any]
    role: str = ""
    is_between: bool = False

    @property
    def stored_name(self) -> str:
        """The name of the factor's column in the imported trial table."""
        return self.role or re.sub(r"\W+", "_", self.column.lower()).strip("_")


@dataclass(eq=False)
class StudyEvent:
    """A trial or another screen.

    `kind` is "main", "practice", "second task" or one of `SCREEN_KINDS`, and `section` is the name of its
    loop, procedure or display. `values` holds the true `rt` (ms) and `correct`, or the lengths (cm) and
    ratings, and is empty for a timeout. `typed` overrides cells in the file, by factor, value name or
    "subject". `alternatives` lists other `values` that are right after a question; None omits the trial.
    """

    kind: str
    section: str
    block: int
    number: int
    levels: dict[StudyFactor, str] = field(default_factory=dict)
    values: dict[str, float] = field(default_factory=dict)
    columns: dict[str, Any] = field(default_factory=dict)
    key_index: int = 0
    typed: dict[Any, Any] = field(default_factory=dict)
    alternatives: list[dict[str, float] | None] = field(default_factory=list)

    @property
    def is_screen(self) -> bool:
        """Whether the event is no trial of any kind."""
        return self.kind in SCREEN_KINDS


@dataclass(eq=False)
class StudyParticipant:
    """One person's events.

    `id` is the ID in the file. An `is_optional` participant may be omitted after a question, and one who
    `is_marked_unfinished` by the tool also without a question.
    """

    id: str
    date: str
    levels: dict[StudyFactor, str]
    columns: dict[str, Any]
    events: list[StudyEvent] = field(default_factory=list)
    is_finished: bool = True
    is_optional: bool = False
    is_marked_unfinished: bool = False

    @property
    def main_trials(self) -> list[StudyEvent]:
        """The events that an analysis should use."""
        return [event for event in self.events if event.kind == "main"]


@dataclass
class TrueStudy:
    """A study, the `settings` that its user gives at first, and the `causes` that a question may name."""

    task: str
    factors: list[StudyFactor]
    participants: list[StudyParticipant]
    block_column: str = ""
    block_prefix: str = ""
    first_block: int = 1
    keys: tuple[str, str] = ("f", "j")
    is_scored: bool = False
    deadline_ms: int = 0
    length_unit: str = "cm"
    positive: str = "towards"
    has_stable_ids: bool = True
    settings: dict[str, Any] = field(default_factory=lambda: {"columns": {}})
    irregularities: dict[str, str] = field(default_factory=dict)
    causes: set[str] = field(default_factory=set)

    @property
    def events(self) -> list[StudyEvent]:
        """The events of all participants."""
        return [event for participant in self.participants for event in participant.events]

    def get_variables(self, event: StudyEvent) -> dict[str, Any]:
        """Return the experimenter's own variables for `event`, by column name."""
        has_block = self.block_column and not event.is_screen
        label = f"{self.block_prefix}{event.block - 1 + self.first_block}"
        block = {self.block_column: label} if has_block else {}
        return block | format_levels(event.levels, event.typed) | event.columns

    def get_response(self, event: StudyEvent, no_response: Any = None) -> Any:
        """Return the key that was pressed in `event`, or `no_response`."""
        if "rt" not in event.values:
            return no_response
        return "space" if event.is_screen else self.keys[event.key_index ^ (event.values.get("correct") == 0)]


def format_levels(levels: dict[StudyFactor, str], typed: dict[Any, Any] | None = None) -> dict[str, str]:
    """Return `levels` by column name, with the overrides in `typed`."""
    return {factor.column: (typed or {}).get(factor, level) for factor, level in levels.items()}


def make_factor(column: str, *levels: str, is_between: bool = False) -> StudyFactor:
    """Return a factor without a role, whose levels are stored as they are written."""
    return StudyFactor(column, {level: level for level in levels}, is_between=is_between)


def make_group_factor(rng: Random) -> StudyFactor:
    """Return a random between-subjects factor."""
    options = [("group", "control", "patient"), ("Group", "young", "older"), ("drug", "placebo", "caffeine")]
    return make_factor(*rng.choice(options), is_between=True)


def make_participants(rng: Random, factors: list[StudyFactor], count: int) -> list[StudyParticipant]:
    """Return `count` participants without events, with random demographic and counterbalancing columns."""
    id_pattern, order_column = rng.choice(ID_PATTERNS), rng.choice(["order", "counterbalance", "list", "cb"])
    column_names = [name for name in ("age", "sex", "handedness", "lab", order_column) if rng.random() < 0.4]
    between_factors = [factor for factor in factors if factor.is_between]
    cells = list(itertools.product(*(factor.levels for factor in between_factors)))
    assignments = [cells[index % len(cells)] for index in range(count)]
    rng.choice([rng.shuffle, list.sort])(assignments)
    participants = []
    for index, cell in enumerate(assignments):
        columns = {
            "age": 18 + int(rng.expovariate(1 / 7)) % 60,
            "sex": rng.choice("ffm"),
            "handedness": "left" if rng.random() < 0.1 else "right",
            "lab": rng.choice(["room A", "room B"]),
            order_column: "AB"[index % 2] if order_column == "order" else index % 2 + 1,
        }
        participants.append(
            StudyParticipant(
                id_pattern.format(index + 1),
                f"2026-03-{index // 3 + 2:02} {9 + index % 3 * 2:02}:{rng.randrange(60):02}:00",
                dict(zip(between_factors, cell, strict=True)),
                {name: columns[name] for name in column_names},
            )
        )
    return participants


def make_rt_factors(rng: Random, participant_count: int) -> list[StudyFactor]:
    """Return one or two within-subjects factors, and sometimes a between-subjects factor."""
    column, *words = rng.choice(
        [
            ("congruent", "1", "0"),
            ("congruency", "congruent", "incongruent"),
            ("Congruency", "comp", "incomp"),
        ]
    )
    congruency = StudyFactor(column, dict(zip(words, (True, False), strict=True)), "congruent")
    others = [
        make_factor("load", "low", "high"),
        make_factor("cue", "valid", "invalid", "neutral"),
        make_factor("soa", "100", "300", "700"),
        make_factor("set_size", "4", "8", "16"),
        make_factor("Emotion", "happy", "angry"),
    ]
    factors = rng.sample([congruency, *rng.sample(others, 2)], rng.choice([1, 1, 2]))
    return factors + [make_group_factor(rng)] * (participant_count >= 6 and rng.random() < 0.35)


def make_rt_study(
    rng: Random, decimals: int = 1, scored_probability: float = 1, single_factor: bool = False
) -> TrueStudy:
    """Return a response-time study, with ex-Gaussian times that have `decimals` decimal places in ms."""
    participant_count = round(3 * 10 ** rng.random())
    factors = make_rt_factors(rng, participant_count)[: 1 if single_factor else None]
    study = TrueStudy("rt", factors, make_participants(rng, factors, participant_count))
    study.is_scored = rng.random() < scored_probability
    study.keys = rng.choice([("f", "j"), ("left", "right"), ("z", "m"), ("y", "n")])
    block_count = rng.choice([1, 1, 2, 3, 4])
    if block_count > 1 and rng.random() < 0.8:
        study.block_column = rng.choice(["block", "Block", "block_nr"])
        study.block_prefix, study.first_block = rng.choice([("", 0), ("", 1), ("", 1), ("block", 1)])
    within_factors = [factor for factor in factors if not factor.is_between]
    cells = list(itertools.product(*(factor.levels for factor in within_factors)))
    effects = {cell: rng.uniform(0, 0.2) for cell in cells}
    if rng.random() < 0.15:  # One cell is frequent, as valid cues are.
        cells += cells[:1] * 2
    cells *= max(2, round(16 * 10 ** rng.random() / block_count / len(cells)))
    is_sampled, restarts_numbers = len(cells) >= 24 and rng.random() < 0.2, rng.random() < 0.5
    nuisance_levels = {
        "stimulus": [f"img/face_{index:02}.png" for index in range(rng.choice([4, 12, 60]))],
        "target_side": ["left", "right"],
        "color": ["red", "green", "blue"],
        "iti": range(500, 1000, rng.choice([1, 250])),
    }
    nuisance_levels = {name: levels for name, levels in nuisance_levels.items() if rng.random() < 0.4}
    section, base_ms = rng.choice(["trials", "main", "test", "experiment"]), rng.uniform(300, 700)
    lapse_probability = rng.choice([0, 0.01])
    for participant in study.participants:
        mean_ms, error_rate = base_ms * rng.lognormvariate(0, 0.17), rng.betavariate(2, 25)
        for block in range(1, block_count + 1):
            sequence = rng.choices(cells, k=len(cells)) if is_sampled else rng.sample(cells, len(cells))
            for index, cell in enumerate(sequence, 1):
                rt = mean_ms * (effects[cell] + rng.gauss(0.95 - 0.02 * block, 0.1) + rng.expovariate(4))
                if rng.random() < lapse_probability:  # An anticipation or a lapse of attention
                    rt *= rng.choice([0.3, 2, 3, 4])
                values = {"rt": round(rt, decimals or None)}
                if study.is_scored:
                    values["correct"] = int(rng.random() > error_rate)
                number = index if restarts_numbers else len(participant.events) + 1
                levels = dict(zip(within_factors, cell, strict=True))
                columns = {name: rng.choice(options) for name, options in nuisance_levels.items()}
                participant.events.append(
                    StudyEvent("main", section, block, number, levels, values, columns, rng.randrange(2))
                )
    return study


def make_rhi_factors(rng: Random, participant_count: int, is_wide: bool) -> list[StudyFactor]:
    """Return the stimulation, and sometimes a position or signed offset and a group."""
    words = rng.choice([("sync", "async"), ("Synchronous", "Asynchronous"), ("Sync", "Async")])
    column = rng.choice(["stimulation", "Stroking", "condition"])
    factors = [StudyFactor(column, dict(zip(words, ("sync", "async"), strict=True)), "stimulation")]
    if rng.random() < 0.25:
        factors.append(replace(make_factor("position", "left", "right"), role="position"))
    elif not is_wide and rng.random() < 0.2:
        factors.append(StudyFactor("offset_cm", {"-15": 15, "15": 15}))
    if participant_count >= 6 and rng.random() < 0.4:
        if is_wide or rng.random() < 0.6:
            factors.append(make_group_factor(rng))
        else:
            factors[0].is_between = True
    return factors


def make_rhi_study(rng: Random, is_wide: bool = False, ratings_only: bool = False) -> TrueStudy:
    """Return a rubber-hand study. `drift`, and `post` minus `pre`, are positive towards the rubber hand."""
    participant_count = rng.randint(3, 30)
    factors = make_rhi_factors(rng, participant_count, is_wide)
    study = TrueStudy("rhi", factors, make_participants(rng, factors, participant_count))
    length_names = [] if ratings_only else rng.choice([["drift"], ["drift"], ["pre", "post"], []])
    item_names = rng.choice([["ownership"], ["Q1", "Q2", "Q3"], *[[]] * bool(length_names)])
    low, high = rng.choice(RATING_SCALES)
    if item_names:
        study.settings["scale"] = f"{low}..{high}"
    if length_names and rng.random() < 0.2:
        study.length_unit = study.settings["length_unit"] = "mm"
    if length_names and any(factor.stored_name in ("position", "offset_cm") for factor in factors):
        study.positive = rng.choice(["right", "right", "towards"])
        if study.positive == "towards":
            study.settings["positive"] = "towards"
    within_factors = [factor for factor in factors if not factor.is_between]
    cells = list(itertools.product(*(factor.levels for factor in within_factors)))
    cells *= 1 if is_wide else rng.choice([1, 1, 2, 3, 5])
    effect_cm, steps_per_cm, is_shuffled = rng.uniform(1.5, 3.5), rng.choice([2, 10]), rng.random() < 0.5
    for participant in study.participants:
        susceptibility, bias_cm = rng.gammavariate(4, 0.25), rng.gauss(0, 1.5)
        for number, cell in enumerate(rng.sample(cells, len(cells)) if is_shuffled else cells, 1):
            levels = dict(zip(within_factors, cell, strict=True))
            is_sync = factors[0].levels[(participant.levels | levels)[factors[0]]] == "sync"
            illusion = susceptibility * (1 if is_sync else 0.25)
            drift, pre = rng.gauss(effect_cm * illusion, 0.9), rng.gauss(bias_cm, 0.7)
            lengths = {"drift": drift, "pre": pre, "post": pre + drift}
            values = {name: round(lengths[name] * steps_per_cm) / steps_per_cm for name in length_names}
            for name in item_names:
                fraction = min(max(rng.gauss(0.15 + 0.6 * illusion, 0.17), 0), 1)
                values[name] = low + round(fraction * (high - low))
            participant.events.append(StudyEvent("main", "main", 1, number, levels, values))
    return study
