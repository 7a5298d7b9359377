"""Generated studies with known values: each import gives those values, or a question about the cause.

`python -m benchmarks.accuracy.import_accuracy SEED SEED+1 --keep DIRECTORY` writes the files of a case.
"""

import pandas as pd
import pytest

from yokelab.benchmarks.accuracy.import_cases.cases import FORMATS, generate_case
from yokelab.benchmarks.accuracy.import_cases.oracle import (
    ImportOutcome,
    classify_import,
    evaluate_seed,
    get_settings,
    import_in_memory,
)
from yokelab.dataset.import_record import select_shared_details
from yokelab.dataset.importing.ambiguities import UnresolvedImportError
from yokelab.dataset.importing.importer import interpret_tasks
from yokelab.dataset.importing.settings import ImportSettings
from yokelab.dataset.importing.summary import summarize_import
from yokelab.support.errors import InputError

CLEAN_SEED = 43
# Small studies that together have every format and irregularity
SEEDS = (
    *(21, 25, 28, 36, CLEAN_SEED, 79, 80, 90, 100, 117, 127, 146, 164, 176, 180, 183),
    *(187, 239, 269, 274, 293, 305, 306, 372, 412, 574, 597, 669, 819, 846, 876),
)
CORRUPTIONS = {
    "lost trial": lambda trials: trials[1:],
    "repeated trial": lambda trials: pd.concat([trials, trials[:1]]),
    "lost participant": lambda trials: trials[trials["subject"] != trials["subject"][0]],
    "extra participant": lambda trials: pd.concat([trials, trials[:1].assign(subject="extra")]),
    "merged participants": lambda trials: trials.assign(subject=trials["subject"][0]),
    "wrong IDs": lambda trials: trials.assign(subject="x" + trials["subject"].astype(str)),
    "false practice": lambda trials: trials.assign(practice=trials.index == 0),
    "false miss": lambda trials: trials.assign(status=trials["status"].mask(trials.index == 0, "miss")),
    "one wrong time": lambda trials: trials.assign(
        response_time=trials["response_time"] + 0.001 * (trials.index == 0)
    ),
    "one wrong score": lambda trials: trials.assign(correct=trials["correct"] ^ (trials.index == 0)),
    "shifted levels": lambda trials: trials.assign(set_size=trials["set_size"].shift(fill_value=4)),
}


@pytest.fixture(scope="module")
def clean_import(tmp_path_factory):
    """A clean response-time case, and its trial table."""
    case = generate_case(CLEAN_SEED, tmp_path_factory.mktemp("clean"))
    return case, import_in_memory(case, []).reset_index(drop=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_interpret_tasks_gives_true_values_or_related_question(seed):
    verdict = evaluate_seed(seed)
    assert verdict.is_right, str(verdict)


def test_generate_case_covers_every_format_and_irregularity(tmp_path_factory):
    cases = [generate_case(seed, tmp_path_factory.mktemp("case")) for seed in SEEDS]
    assert {case.format_name for case in cases if case.study.irregularities} == FORMATS.keys()
    assert {name for case in cases for name in case.study.irregularities} == {
        name for case_format in FORMATS.values() for name in case_format.irregularities
    }


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_classify_import_reports_corrupted_result_as_silent_error(clean_import, corruption):
    case, trials = clean_import
    assert classify_import(case, lambda *_: trials) == (ImportOutcome.TRUE, "")
    outcome, _ = classify_import(case, lambda *_: CORRUPTIONS[corruption](trials))
    assert outcome == ImportOutcome.SILENT_ERROR


@pytest.mark.parametrize(
    ("question", "options", "expected"),
    [
        ("What does 'warmup' mean?", ["wrong", "refused", "right"], ImportOutcome.QUESTION),
        ("What does 'warmup' mean?", ["wrong", "ask again"], ImportOutcome.QUESTION),
        ("What does 'warmup' mean?", ["wrong", "refused"], ImportOutcome.NO_RIGHT_OPTION),
        ("Who is '7'?", ["right"], ImportOutcome.QUESTION),
        ("What is 0.7 in row 7 or 17?", ["right"], ImportOutcome.UNRELATED_QUESTION),
    ],
)
def test_classify_import_searches_options_and_matches_cause(
    clean_import, tmp_path, question, options, expected
):
    _, trials = clean_import
    case = generate_case(CLEAN_SEED, tmp_path)
    case.study.irregularities, case.study.causes = {"practice": "flag warmup"}, {"warmup", "7"}

    def import_mock(_, answers):
        if not answers or answers == ["ask again"]:
            questions = {"Which one?": ["wrong", "right"]} if answers else {question: options}
            raise UnresolvedImportError(questions, ImportSettings())
        if answers[-1] == "refused":
            raise InputError("The option is invalid.")
        return trials if answers[-1] == "right" else trials[1:]

    assert classify_import(case, import_mock)[0] == expected


@pytest.mark.parametrize("seed", [1, 3, 16, 24, CLEAN_SEED])
def test_select_shared_details_drops_only_sentences_that_quote_cells(seed, tmp_path):
    case = generate_case(seed, tmp_path)
    (imported,) = interpret_tasks(case.files, case.study.task, **get_settings(case, []))
    for text in summarize_import(imported, {"1": "1"}, ()):
        shared = select_shared_details({"files": [], "summary": [text]})["summary"]
        assert bool(shared) != text.startswith(("Rows skipped:", "Trials by response:"))
