"""Ordinary irregularities. A function alters a study and returns a description, or "" if it cannot apply.

An irregularity is planted only where the file shows it. These are left out as undetectable: practice or a
second task that no column marks; a swapped within-subjects level among many response-time trials; a swapped
group of a participant who has one row; a wrong ID on all of a participant's rows that nobody else has; a
response time that is only ten times too long, as a lapse can be; a wrong value within the range of the data;
and a timeout that is stored as the time limit with nothing else to mark it. Conversely, no clean study has an
unnamed factor that is constant within blocks, since its structure is that of two tasks.
"""

import math
import statistics
from collections.abc import Callable
from dataclasses import replace
from random import Random

from .studies import SCREEN_KINDS, StudyEvent, StudyParticipant, TrueStudy

PRACTICE_NAMES = (
    *("practice", "Practice", "prac", "MixedPrac", "training", "warmup", "uebung", "oefenen", "entrainement"),
    *("intro", "demo", "familiarization", "part0"),
)
PRACTICE_FLAGS = (
    ("practice", "yes", "no"),
    ("practice", 1, 0),
    ("prac", 1, 0),
    ("is_training", "TRUE", "FALSE"),
    ("Uebung", "ja", "nein"),
    ("is_main", 0, 1),
    ("warmup", "x", ""),
)


def copy_trials(
    study: TrueStudy, rng: Random, templates: list[StudyEvent], kind: str, slowdown: float
) -> list[StudyEvent]:
    """Return trials of `kind` with the levels of `templates`, and values from a random participant."""
    donors = rng.choice(study.participants).main_trials
    trials = []
    for template in templates:
        values = dict(rng.choice(donors).values)
        if "rt" in values:
            rt = values["rt"] * slowdown * rng.uniform(0.9, 1.1)
            values["rt"] = round(rt, None if isinstance(values["rt"], int) else 1)
        columns = dict(template.columns)
        trials.append(replace(template, kind=kind, values=values, columns=columns, typed={}, alternatives=[]))
    return trials


def add_practice(study: TrueStudy, rng: Random, styles: tuple[str, ...]) -> str:
    """Prepend a few slower trials, marked by a "flag", a "phase" column, "block 0" or their own "section"."""
    style, name = rng.choice(styles), rng.choice(PRACTICE_NAMES)
    first_trials = study.participants[0].main_trials
    block_length = sum(trial.block == 1 for trial in first_trials)
    count = max(1, min(rng.choice([4, 8, 12, 16]), block_length // 2))
    column, practice_value, main_value = rng.choice(PRACTICE_FLAGS)
    if style == "phase":
        column = rng.choice(["phase", "block_type", "blockname", "part", "Teil"])
        practice_value, main_value = name, rng.choice(["main", "test", "experimental"])
    if style == "block 0":
        study.block_column, study.first_block = study.block_column or "block", 1
    block = 0 if style == "block 0" or (study.first_block == 1 and rng.random() < 0.5) else 1
    for participant in study.participants:
        trials = copy_trials(study, rng, rng.sample(participant.main_trials, count), "practice", 1.3)
        for number, trial in enumerate(trials, 1):
            trial.block, trial.number = block, number
            trial.section = name if style == "section" else trial.section
        participant.events[:0] = trials
    if style in ("flag", "phase"):
        for event in study.events:
            event.columns[column] = practice_value if event.kind == "practice" else main_value
    causes = {"section": [name], "block 0": [], "flag": [column], "phase": [column, name]}[style]
    study.causes |= {*causes, *[study.block_column] * (block == 0)}
    return " ".join([style, *causes])


def add_second_task(study: TrueStudy, rng: Random, styles: tuple[str, ...]) -> str:
    """Add the trials of a task that is not analyzed, marked by a "column" or their own "section"."""
    style, column = rng.choice(styles), rng.choice(["task", "Task", "paradigm", "exp_part", "Aufgabe"])
    main_name, second_name = rng.sample(["flanker", "simon", "stroop", "search", "lexical"], 2)
    slowdown, is_counterbalanced = rng.uniform(0.8, 1.5), rng.random() < 0.5
    has_factors = "column" not in styles or rng.random() < 0.7
    for index, participant in enumerate(study.participants):
        trials = copy_trials(study, rng, participant.main_trials, "second task", slowdown)
        for trial in trials:
            trial.levels = trial.levels if has_factors else {}
        position = 0 if is_counterbalanced and index % 2 else len(participant.events)
        participant.events[position:position] = trials
    main_section = study.participants[0].main_trials[0].section
    for event in study.events:
        name = second_name if event.kind == "second task" else main_name
        if style == "column":
            event.columns[column] = name
        elif event.section == main_section:
            event.section = name
    study.causes |= {main_name, second_name, *[column] * (style == "column")}
    if not has_factors:
        study.causes |= {factor.column for factor in study.factors if not factor.is_between}
    return f"{style} {second_name}" + " without factors" * (not has_factors)


def add_timeouts(study: TrueStudy, rng: Random) -> str:
    """Set a time limit, and remove the values of slower trials and of a few others."""
    trials = [event for event in study.events if not event.is_screen]
    limit = statistics.quantiles([trial.values["rt"] for trial in trials], n=100)[rng.randint(92, 98)]
    study.deadline_ms = 500 * math.ceil(limit / 500)
    certain_timeout = rng.choice(rng.choice(study.participants).main_trials)
    for trial in trials:
        if trial is certain_timeout or trial.values["rt"] >= study.deadline_ms or rng.random() < 0.015:
            trial.values = {}
    return f"{study.deadline_ms} ms"


def add_empty_cells(study: TrueStudy, rng: Random) -> str:
    """Remove one value from each of two trials."""
    for participant in rng.sample(study.participants, 2):
        values = rng.choice(participant.main_trials).values
        del values[rng.choice(list(values))]
        study.causes.add(participant.id)
    return "2"


def add_screens(study: TrueStudy, rng: Random) -> str:
    """Add instructions and pauses, which end with a key press, and fixation and feedback screens."""
    kinds = rng.sample(SCREEN_KINDS, rng.randint(1, 4))
    for participant in study.participants:
        trials, participant.events = participant.events, []
        for previous, trial, following in zip([None, *trials], trials, [*trials[1:], None], strict=False):
            starts_section = not previous or (previous.kind, previous.section) != (trial.kind, trial.section)
            ends_block = following and following.kind == trial.kind and following.block != trial.block
            sequence = ["instructions"] * starts_section + ["fixation", "trial", "feedback"]
            for kind in sequence + ["pause"] * bool(ends_block):
                if kind == "trial":
                    participant.events.append(trial)
                elif kind in kinds:
                    is_timed = kind in ("instructions", "pause")
                    values: dict[str, float] = {"rt": round(rng.lognormvariate(8.5, 0.8))} if is_timed else {}
                    screen = StudyEvent(kind, trial.section, trial.block, trial.number, values=values)
                    participant.events.append(screen)
    kinds = sorted({event.kind for event in study.events if event.is_screen})
    # These screens have no levels, so a question about a factor's empty cells names their rows.
    study.causes |= {*kinds, *(factor.column for factor in study.factors if not factor.is_between)}
    return " ".join(kinds)


def add_dropout(study: TrueStudy, rng: Random) -> str:
    """Truncate one participant's events, before at least one main trial."""
    participant = rng.choice(study.participants)
    last_index = participant.events.index(participant.main_trials[-1])
    if last_index == 0:
        return ""
    del participant.events[rng.randint(1, last_index) :]
    participant.is_finished, participant.is_optional = False, True
    study.causes.add(participant.id)
    return f"participant number {study.participants.index(participant) + 1}"


def omit_setting(study: TrueStudy, rng: Random) -> str:
    """Let the user forget a unit or sign convention, if the default would make the data implausible."""
    stimulation = study.factors[0]
    drifts = [
        trial.values.get("drift", trial.values.get("post", 0) - trial.values.get("pre", 0))
        for participant in study.participants
        for trial in participant.main_trials
        if stimulation.levels[(participant.levels | trial.levels)[stimulation]] == "sync"
    ]
    names = [name for name in ("length_unit", "positive") if name in study.settings]
    if not names or len(drifts) < 10 or statistics.median(drifts) < 2.1:
        return ""
    del study.settings[name := rng.choice(names)]
    study.causes |= {"unit", "mm"} if name == "length_unit" else {"positive", "direction", "sign"}
    return name


def select_finished_participants(study: TrueStudy, rng: Random) -> list[StudyParticipant]:
    """Return two different participants who finished."""
    return rng.sample([participant for participant in study.participants if participant.is_finished], 2)


def reuse_id(study: TrueStudy, rng: Random) -> str:
    """Give all of one participant's rows the ID of another participant."""
    participant, owner = select_finished_participants(study, rng)
    participant.id, study.has_stable_ids = owner.id, False
    participant.is_optional = owner.is_optional = True  # The file does not say whose ID it is.
    study.causes.add(owner.id)
    return f"reused ID {owner.id}"


def mistype_id(study: TrueStudy, rng: Random) -> str:
    """Change the ID in one row to that of another participant, or to a new ID."""
    participant, other = select_finished_participants(study, rng)
    trials = participant.main_trials
    if len(trials) < 2:
        return ""
    trial = rng.choice(trials[1:-1] or trials)
    new_ids = {participant.id + participant.id[-1], participant.id.swapcase(), participant.id + "00"}
    new_id = rng.choice(sorted(new_ids - {person.id for person in study.participants}))
    trial.typed["subject"] = typed_id = rng.choice([other.id, new_id])
    trial.alternatives.append(None)
    study.causes |= {participant.id, typed_id}
    return f"ID {participant.id} as {typed_id}"


def respell_level(study: TrueStudy, rng: Random) -> str:
    """Misspell one level in one row."""
    participant, _ = select_finished_participants(study, rng)
    trial = rng.choice(participant.main_trials)
    factor, level = rng.choice(list((participant.levels | trial.levels).items()))
    if not level.isalpha():
        return ""
    spellings = {level.swapcase(), level.capitalize(), level[:-2] + level[-1] + level[-2], level + level[-1]}
    trial.typed[factor] = spelling = rng.choice(sorted(spellings - {level}))
    study.causes.add(spelling)
    return f"level {level} as {spelling}"


def swap_level(study: TrueStudy, rng: Random) -> str:
    """Change one row's level, so that a participant is in two groups, or has unequal rubber-hand cells."""
    participant, _ = select_finished_participants(study, rng)
    factors = [factor for factor in study.factors if factor.is_between or study.task == "rhi"]
    if not factors or len(participant.main_trials) < 2 or len(study.participants) < 6:
        return ""
    trial, factor = rng.choice(participant.main_trials), rng.choice(factors)
    level = (participant.levels | trial.levels)[factor]
    trial.typed[factor] = rng.choice([other for other in factor.levels if other != level])
    trial.alternatives.append(None)
    participant.is_optional = len(participant.main_trials) == 2  # Either row can be the wrong one.
    study.causes |= {participant.id, factor.column}
    return f"level {level} of {participant.id} as {trial.typed[factor]}"


def mistype_value(study: TrueStudy, rng: Random) -> str:
    """Replace one value with a missing-value code, or shift its digits to far outside the data."""
    participant, _ = select_finished_participants(study, rng)
    trial = rng.choice(participant.main_trials)
    if not (names := [name for name in trial.values if name != "correct"]):
        return ""
    name = rng.choice(names)
    value, largest = trial.values[name], max(abs(event.values.get(name, 0)) for event in study.events)
    remaining = {other: trial.values[other] for other in trial.values if other != name}
    remaining |= {name: math.nan} if name == "rt" else {}  # The response stays, so it is no timeout.
    if rng.random() < 0.4:
        codes = [
            code for code in (-999, -99, 99, 999, 9999) if abs(code) > 30 * largest or code < -2 * largest
        ]
        if name == "rt":
            codes = [-1, -99, -999, 99999]
        trial.typed[name], trial.values = str(rng.choice(codes)), remaining
    else:
        is_rating = name == "ownership" or name.startswith("Q")
        typed_value = value * (1000 if name == "rt" else 11 if is_rating else 10)
        if abs(typed_value) < 5 * largest:
            return ""
        trial.typed[name] = typed_value
    trial.alternatives += [remaining, None, *[{}] * (name == "rt")]
    return f"{name} {value} as {trial.typed[name]}"


def add_typing_error(study: TrueStudy, rng: Random, errors: tuple[Callable[..., str], ...]) -> str:
    """Apply the first of `errors`, in random order, that is applicable to `study`."""
    return next(filter(None, (error(study, rng) for error in rng.sample(errors, len(errors)))), "")
