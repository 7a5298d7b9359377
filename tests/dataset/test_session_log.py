import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yokelab.dataset.session_log import SessionLog, find_session_logs
from yokelab.dataset.trial_tables import TrialTables, merge_session_tables
from yokelab.paradigms import InputError

VERSION_1 = Path(__file__).parents[1] / "stored/journal-1.jsonl"


def make_trial(number, value=0.5):
    return TrialTables(pd.DataFrame({"trial": [number], "attempt": 1, "value": value, "text": "a\nb\u2028é"}))


def test_session_log_reads_version_1():
    session_log = SessionLog.read(VERSION_1)
    assert (session_log.label, session_log.kind, session_log.participant_metadata["slot"]) == (
        "01",
        "demo",
        1,
    )
    tables = merge_session_tables(list(session_log.read_trial_tables().values()))
    assert tables.events["onset"].tolist() == [6.4]
    assert tables.traces["body"]["reach_cm"].tolist() == [0, 1.5]
    assert session_log.get_coded_scores((1, 1)) == {"response": "index", "correct": False}


@given(st.floats(allow_infinity=False), st.floats(0, 1, exclude_max=True))
def test_session_log_keeps_complete_trials_and_resumes_after_truncation(tmp_path_factory, value, fraction):
    dataset = tmp_path_factory.mktemp("journal") / "data"
    session_log = SessionLog.create(dataset, "a", "human", {}, 0)
    sizes = [session_log.path.stat().st_size]
    for number in (1, 2, 3):
        session_log.add_trial(make_trial(number, value), {})
        sizes.append(session_log.path.stat().st_size)
    truncated_size = sizes[0] + int(fraction * (sizes[-1] - sizes[0]))
    session_log.path.write_bytes(session_log.path.read_bytes()[:truncated_size])

    SessionLog.read(session_log.path).add_trial(make_trial(9, value), {})
    trial_tables = SessionLog.read(find_session_logs(dataset)["a"]).read_trial_tables()
    assert [number for number, _ in trial_tables] == [
        *(n for n in (1, 2, 3) if sizes[n] <= truncated_size),
        9,
    ]
    assert all(
        tables.trials.equals(make_trial(number, value).trials) for (number, _), tables in trial_tables.items()
    )
    assert not dataset.exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [('"format_version":1', '"format_version":2', "newer yokelab"), ('"events"', '"', "line 3 is corrupt")],
)
def test_session_log_rejects_newer_or_corrupt_file(tmp_path, old, new, message):
    (path := tmp_path / "journal.jsonl").write_text(VERSION_1.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        SessionLog.read(path)


def test_session_log_rejects_concurrent_writer(tmp_path):
    path = Path(shutil.copy(VERSION_1, tmp_path))
    first, second = SessionLog.read(path), SessionLog.read(path)
    first.add_word((1, 1), "thumb")
    with pytest.raises(InputError, match="another process"):
        second.add_word((1, 1), None)
    assert SessionLog.read(path).words == {(1, 1): "thumb"}
