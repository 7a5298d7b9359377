import pandas as pd
import pytest

from yokelab.dataset import Study, load
from yokelab.dataset.bids import encode_subject
from yokelab.dataset.codes import get_codes_file, write_codes
from yokelab.dataset.session_log import SessionLog
from yokelab.dataset.trial_tables import TrialTables
from yokelab.dataset.writer import open_writer
from yokelab.paradigms import Acce, InputError

STUDY = Study(name="spoken", origin="collect", declaration=Acce.declaration)
SCORES_BY_WORD = {word: {"response": word, "correct": word == "thumb"} for word in ("thumb", "index")}


@pytest.fixture
def coded_dataset(tmp_path):
    """A dataset of four spoken trials: coded, coded twice, coded as no word, and uncoded."""
    directory = tmp_path / "data"
    trials = pd.DataFrame(
        {"trial": [1, 1, 2, 3], "attempt": [1, 2, 1, 1], "status": "ok", "response_time": 0.5}
    )
    trials = trials.assign(response=None, correct=None)
    session_log = SessionLog.create(directory, "01", "human", {}, 0)
    for row in range(4):
        session_log.add_trial(TrialTables(trials[row : row + 1]), SCORES_BY_WORD)
    for key, word in [((1, 2), "thumb"), ((2, 1), None), ((1, 1), "thumb"), ((1, 2), "index")]:
        session_log.add_word(key, word)
    with open_writer(directory, STUDY) as writer:
        writer.add_sessions(encode_subject(STUDY, "01", "human", TrialTables(trials), {}))
        writer.finish()
    write_codes(directory, STUDY, session_log)
    return directory


def test_load_applies_latest_codes_and_keeps_uncoded_trials(coded_dataset):
    trials = load(coded_dataset).trials
    assert trials["status"].tolist() == ["ok", "ok", "miss", "ok"]
    assert trials["response"].fillna("").tolist() == ["thumb", "index", "", ""]
    assert trials["correct"].tolist() == [True, False, pd.NA, pd.NA]
    assert trials["response_time"].fillna(0).tolist() == [0.5, 0.5, 0, 0.5]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("\n2\t1", "\n7\t1", "line 4: the subject has no such trial"), ("\n", "\tnote\n", "its columns")],
)
def test_load_rejects_codes_that_do_not_match_trials(coded_dataset, old, new, message):
    path = get_codes_file(coded_dataset, "01", "acce")
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        _ = load(coded_dataset).trials
