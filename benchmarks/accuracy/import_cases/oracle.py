"""Import of a generated case as its user would do it, and comparison of the result with the true values."""

import itertools
import math
import re
import statistics
import tempfile
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

import pandas as pd

from yokelab.dataset import import_tables, load
from yokelab.dataset.importing.ambiguities import UnresolvedImportError, parse_answer
from yokelab.dataset.importing.importer import interpret_tasks
from yokelab.dataset.pseudonyms import read_key
from yokelab.support.errors import InputError

from .cases import ImportCase, generate_case
from .studies import StudyParticipant, TrueStudy

MAX_ANSWERS = 6
MAX_IMPORTS = 200
MEASURES = ("response_time", "correct", "drift_cm", "ownership")
# A statistic, by the levels of its cell and its name
CellStatistics = dict[tuple[tuple[str, ...], str], float]
Importer = Callable[[ImportCase, list[str]], pd.DataFrame]


class ImportOutcome(StrEnum):
    """The result of one case. Only `TRUE` and `QUESTION` are right."""

    TRUE = "true"
    QUESTION = "question"
    SILENT_ERROR = "silent error"
    UNRELATED_QUESTION = "unrelated question"
    NO_RIGHT_OPTION = "no right option"
    REFUSAL = "refusal without options"
    CRASH = "crash"


@dataclass(frozen=True)
class CaseVerdict:
    """The outcome of a case, with the difference, question or error that caused it."""

    seed: int
    format_name: str
    irregularities: dict[str, str]
    outcome: ImportOutcome
    cause: str

    @property
    def is_right(self) -> bool:
        """Whether the import gave the true values, at once or after a question about an irregularity."""
        return self.outcome in (ImportOutcome.TRUE, ImportOutcome.QUESTION)

    def __str__(self) -> str:
        case = f"seed {self.seed}, {self.format_name}, {self.irregularities or 'clean'}"
        return f"{case}: {self.outcome}: {self.cause}"


def get_settings(case: ImportCase, answers: list[str]) -> dict[str, Any]:
    """Return the user's initial settings, with the options in `answers`."""
    return case.study.settings | {"answers": [parse_answer(answer).dump_explicit() for answer in answers]}


def import_in_memory(case: ImportCase, answers: list[str]) -> pd.DataFrame:
    """Return the trial table of `case` without storing it."""
    return interpret_tasks(case.files, case.study.task, **get_settings(case, answers))[0].trials


def import_and_load(case: ImportCase, answers: list[str]) -> pd.DataFrame:
    """Store `case` with the public functions, and return the loaded trial table."""
    import_in_memory(case, answers)  # Only this raises the questions as data.
    with tempfile.TemporaryDirectory() as directory:
        import_tables(case.files, case.study.task, Path(directory, "out"), **get_settings(case, answers))
        trials, key = load(Path(directory, "out")).trials, read_key(Path(directory, "out"))
        return trials.replace({"subject": {label: text for text, label in key.imported.items()}})


def normalize_level(level: object) -> str:
    """Return `level` as text, so that 300, 300.0 and "300" are equal."""
    return str(level).removesuffix(".0")


def summarize_cells(trials: Iterable[tuple[Iterable[object], dict[str, float]]]) -> CellStatistics:
    """Return the count and mean of each measure in each cell, from each trial's levels and measures."""
    samples = defaultdict(list)
    for levels, measures in trials:
        cell = tuple(map(normalize_level, levels))
        for name, value in measures.items():
            samples[cell, name].append(value)
    counts = {(cell, f"count of {name}"): len(values) for (cell, name), values in samples.items()}
    return counts | {
        (cell, f"mean {name}"): statistics.fmean(values) for (cell, name), values in samples.items()
    }


def compute_measures(task: str, values: dict[str, float]) -> dict[str, float]:
    """Return the measures that the manual derives from a trial's `values`."""
    if task == "rt":
        measures = {
            "response_time": values.get("rt", math.nan) / 1000,
            "correct": values.get("correct", math.nan),
        }
        measures["ok" if values else "miss"] = 1
    else:
        ratings = [values[name] for name in ("ownership", "Q1", "Q2", "Q3") if name in values]
        drift = values.get("drift", values.get("post", math.nan) - values.get("pre", math.nan))
        measures = {"drift_cm": drift, "ownership": statistics.fmean(ratings or [math.nan])}
    return {name: value for name, value in measures.items() if not math.isnan(value)}


def list_expected(study: TrueStudy, participant: StudyParticipant, was_asked: bool) -> list[CellStatistics]:
    """Return each right result for `participant`, starting with the true one. An empty result omits them."""
    trials = participant.main_trials
    variants = [{}] + [{trial: values} for trial in trials for values in trial.alternatives if was_asked]
    results = [
        summarize_cells(
            (
                [factor.levels[(participant.levels | trial.levels)[factor]] for factor in study.factors],
                compute_measures(study.task, values),
            )
            for trial in trials
            if (values := variant.get(trial, trial.values)) is not None
        )
        for variant in variants
    ]
    return results + [{}] * (participant.is_marked_unfinished or (participant.is_optional and was_asked))


def summarize_import(study: TrueStudy, trials: pd.DataFrame) -> dict[str, CellStatistics]:
    """Return the statistics of each participant's main trials, with drift towards the rubber hand.

    A rubber-hand trial without values is ignored, since a wide table cannot tell it from an absent trial.
    """
    subject_trials = defaultdict(list)
    for row in trials[~trials["practice"]].to_dict("records"):
        measures = {name: float(row[name]) for name in MEASURES if pd.notna(row.get(name))}
        if row["status"] != "ok":
            measures = {}
        if study.task == "rt":
            measures[row["status"]] = 1
        if "drift_cm" in measures and row.get("position") == "left":
            measures["drift_cm"] *= -1
        if "offset_cm" in row:  # The side is either its sign or a position.
            row["offset_cm"] = abs(float(row["offset_cm"]))
        subject_trials[row["subject"]].append(
            ([row.get(factor.stored_name) for factor in study.factors], measures)
        )
    return {subject: cells for subject, rows in subject_trials.items() if (cells := summarize_cells(rows))}


def list_differences(expected: CellStatistics, actual: CellStatistics) -> list[str]:
    """Return a description of each statistic that differs."""
    return [
        f"{key[1]} in {'/'.join(key[0])} is {actual.get(key)}, expected {expected.get(key)}"
        for key in expected | actual
        if not math.isclose(expected.get(key, math.nan), actual.get(key, math.nan), abs_tol=1e-6)
    ]


def find_difference(study: TrueStudy, trials: pd.DataFrame, was_asked: bool = False) -> str:
    """Return the first difference between `trials` and the true values, or "" if there is none.

    Participants are matched by the letters and digits of their IDs, or by their values if the file does not
    determine the IDs.
    """
    unmatched = summarize_import(study, trials)
    counts = f"{len(unmatched)} IDs for {len(study.participants)} participants"
    for participant in study.participants:
        results = list_expected(study, participant, was_asked)
        candidates = [
            subject
            for subject in unmatched
            if not study.has_stable_ids or subject.replace("_", "") == participant.id.replace("_", "")
        ]
        matches = (
            subject
            for subject in candidates
            if any(not list_differences(result, unmatched[subject]) for result in results)
        )
        if (subject := next(matches, None)) is not None:
            del unmatched[subject]
        elif {} not in results:
            differences = [list_differences(results[0], unmatched[subject]) for subject in candidates]
            difference = min(differences, key=len, default=["absent"])[0]
            return f"participant {participant.id}: {difference} ({counts})"
    return f"participants {list(unmatched)} match no true participant" if unmatched else ""


def search_answers(
    case: ImportCase, importer: Importer, answers: list[str], questions: dict[str, Any]
) -> Iterator[bool]:
    """Try the options of the first of `questions`, depth first, and yield whether each import is right."""
    for option in next(iter(questions.values())):
        try:
            yield not find_difference(case.study, importer(case, [*answers, option]), was_asked=True)
        except UnresolvedImportError as error:
            yield False
            if len(answers) + 1 < MAX_ANSWERS and error.questions.keys() != questions.keys():
                yield from search_answers(case, importer, [*answers, option], error.questions)
        except InputError:
            yield False


def mentions_cause(study: TrueStudy, question: str) -> bool:
    """Return whether `question` contains one of the study's causes. A number must be a whole token."""
    text = re.sub(r"\S*[/\\]", "", question)
    patterns = (
        rf"(?<![\d.,])(?<!row ){re.escape(cause)}(?![.,]?\d)"
        if re.fullmatch(r"[-\d.,]+", cause)
        else rf"(?<![a-z]){re.escape(cause)}(?!\d)"
        for cause in study.causes
    )
    return any(re.search(pattern, text, re.IGNORECASE) for pattern in patterns)


def classify_import(case: ImportCase, importer: Importer) -> tuple[ImportOutcome, str]:
    """Return the outcome of importing `case` with `importer`, and its cause."""
    try:
        difference = find_difference(case.study, importer(case, []))
    except UnresolvedImportError as error:
        questions = error.questions
    except InputError as error:
        return ImportOutcome.REFUSAL, str(error)
    else:
        return ImportOutcome.SILENT_ERROR if difference else ImportOutcome.TRUE, difference
    texts = [" ".join([question, *options]) for question, options in questions.items()]
    cause = " | ".join(texts[:3])
    search = search_answers(case, importer, [], questions)
    if not any(itertools.islice(search, MAX_IMPORTS)):
        limit_note = "" if next(search, None) is None else f"(stopped after {MAX_IMPORTS} imports) "
        return ImportOutcome.NO_RIGHT_OPTION, limit_note + cause
    is_related = bool(case.study.irregularities) and any(mentions_cause(case.study, text) for text in texts)
    return ImportOutcome.QUESTION if is_related else ImportOutcome.UNRELATED_QUESTION, cause


def evaluate_seed(seed: int) -> CaseVerdict:
    """Generate and import the case `seed`. Every tenth case goes through `import_tables` and `load`."""
    with tempfile.TemporaryDirectory() as directory:
        case = generate_case(seed, Path(directory))
        try:
            outcome, cause = classify_import(case, import_in_memory if seed % 10 else import_and_load)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            outcome, cause = ImportOutcome.CRASH, f"{error!r} at {frame.filename}:{frame.lineno}"
    cause = cause.replace(f"{directory}/", "")
    return CaseVerdict(seed, case.format_name, case.study.irregularities, outcome, cause)
