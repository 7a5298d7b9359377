import errno
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yokelab.dataset import Study, load
from yokelab.dataset.bids import encode_subject
from yokelab.dataset.trial_tables import TrialTables
from yokelab.dataset.writer import open_writer
from yokelab.paradigms import Acce, InputError
from yokelab.runner import load_protocol, run

SHORT_OVERRIDES = {"design.repetitions": 1, "design.blocks": 1}
STUDY = Study(name="test", origin="collect", declaration=Acce.declaration)
VERSION_1 = Path(__file__).parents[1] / "stored/dataset-1"


def make_subject(label, **columns):
    return encode_subject(
        STUDY, label, "human", TrialTables(pd.DataFrame({"trial": [1]} | columns)), {"slot": 1}
    )


@given(
    st.lists(
        st.tuples(
            st.none() | st.floats(-1e6, 1e6, allow_subnormal=False),
            st.none() | st.booleans(),
            st.sampled_from([None, "thumb", "index"]),
        ),
        min_size=1,
        max_size=5,
    ),
    st.from_regex(r"[A-Za-z0-9]{1,6}", fullmatch=True) | st.sampled_from(["NA", "007", "1e5", "nan", "true"]),
)
def test_dataset_writer_round_trips_trials(tmp_path_factory, rows, label):
    times, correct, words = map(list, zip(*rows, strict=True))
    columns = {"trial": range(len(rows)), "response_time": np.array(times, float), "correct": correct}
    with open_writer(tmp_path_factory.mktemp("set"), STUDY) as writer:
        writer.add_sessions(make_subject(label, **columns, response=words))
        writer.finish()
    trials = load(writer.path).trials
    assert set(trials["subject"]) == {label}
    assert trials["response_time"].to_numpy() == pytest.approx(
        columns["response_time"], rel=1e-9, nan_ok=True
    )
    for column, values in (("correct", correct), ("response", words)):
        assert [None if pd.isna(value) else value for value in trials[column]] == values


def test_dataset_returns_simulated_traces_and_events(acce_dataset, subject_simulator):
    simulated = subject_simulator("acce", slots=[2])[0]
    stored = acce_dataset.traces("body", ["002"]).drop(columns="subject")
    pd.testing.assert_frame_equal(stored, simulated.traces["body"], rtol=1e-5)
    events = acce_dataset.events.query("subject == '002'")
    assert events["onset"].to_numpy() == pytest.approx(simulated.events["onset"].to_numpy())
    assert events["onset"].is_monotonic_increasing


def test_dataset_traces_reads_column_subset(acce_dataset):
    all_columns = acce_dataset.traces("body")
    assert acce_dataset.trace_columns("body") == set(all_columns) - {"subject"}
    selected_columns = acce_dataset.traces("body", columns=["reach_cm", "not_recorded"])
    pd.testing.assert_frame_equal(selected_columns, all_columns[[*acce_dataset.keys, "reach_cm"]])


def test_run_never_overwrites_existing_files(tmp_path, directory_reader):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes.txt").write_text("keep")
    run("acce", tmp_path / "data", 1, overrides=SHORT_OVERRIDES)
    before = directory_reader(tmp_path)
    for output_directory in ("mine", "mine/notes.txt", "."):
        with pytest.raises(InputError, match="--out"):
            run("acce", tmp_path / output_directory, 1, overrides=SHORT_OVERRIDES)
    assert directory_reader(tmp_path) == before


def test_dataset_writer_rejects_duplicate_label_and_concurrent_writer(tmp_path):
    with open_writer(tmp_path, STUDY) as writer:
        writer.add_sessions(make_subject("s1"))
        for labels in (["S1"], ["s1"], ["s2", "s2"], ["s2", "S2"]):
            with pytest.raises(InputError, match="already"):
                writer.add_sessions(*map(make_subject, labels))
        assert writer.labels == ["s1"]
        with pytest.raises(InputError, match="Another process"), open_writer(tmp_path, STUDY):
            pass
    with pytest.raises(InputError, match="letters"):
        make_subject("../up")


def test_dataset_writer_keeps_user_edits_in_participants_table(tmp_path):
    for label in ("a", "b"):
        with open_writer(tmp_path, STUDY, extend=True) as writer:
            writer.add_sessions(make_subject(label))
            writer.finish()
        if label == "a":
            (tmp_path / "participants.tsv").write_text(
                "participant_id\tkind\tslot\tnote\nsub-a\thuman\t1\ttired\n"
            )
    assert load(tmp_path).participants["note"].fillna("").tolist() == ["tired", ""]


@pytest.fixture(scope="module")
def complete_run_files(tmp_path_factory, directory_reader):
    return directory_reader(run("acce", tmp_path_factory.mktemp("whole"), 2, overrides=SHORT_OVERRIDES).path)


def test_run_resumes_after_disk_full_at_any_write(
    tmp_path, monkeypatch, directory_reader, complete_run_files
):
    for write_limit in range(0, len(complete_run_files) - 1, 3):
        output_directory, remaining_writes = tmp_path / str(write_limit), iter(range(write_limit))

        def failing_fsync(descriptor, remaining_writes=remaining_writes):
            if next(remaining_writes, None) is None:
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
            patch.setattr(os, "fsync", failing_fsync)
            run("acce", output_directory, 2, overrides=SHORT_OVERRIDES)
        with pytest.raises(InputError, match=r"interrupted|not a yokelab data set"):
            load(output_directory)
        assert (
            directory_reader(run("acce", output_directory, 2, overrides=SHORT_OVERRIDES).path)
            == complete_run_files
        )


@pytest.mark.integration
def test_run_resumes_after_kill_only_with_same_settings(tmp_path, directory_reader):
    settings, output_directory = (
        [f"--set={key}={value}" for key, value in SHORT_OVERRIDES.items()],
        tmp_path / "killed",
    )
    command = [
        sys.executable,
        "-P",
        "-m",
        "yokelab.runner",
        "run",
        "acce",
        "--subjects=30",
        *settings,
        "--out",
        output_directory,
    ]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        subject_count = random.Random(0).randint(2, 10)
        while len(list(output_directory.glob("sub-*"))) < subject_count and process.poll() is None:
            time.sleep(0.001)
        process.kill()
    with pytest.raises(InputError, match="interrupted"):
        load(output_directory)
    with pytest.raises(InputError, match="seed was 0, and is now 1"):
        run("acce", output_directory, 30, 1, overrides=SHORT_OVERRIDES)
    assert directory_reader(
        run("acce", output_directory, 30, overrides=SHORT_OVERRIDES).path
    ) == directory_reader(run("acce", tmp_path / "whole", 30, overrides=SHORT_OVERRIDES).path)


def test_load_names_file_of_corrupt_dataset(tmp_path):
    shutil.copytree(VERSION_1, tmp_path, dirs_exist_ok=True)
    next(tmp_path.glob("sub-002/beh/*_beh.tsv")).unlink()
    with pytest.raises(InputError, match=r"sub-002_task-rhi_beh\.tsv is missing"):
        _ = load(tmp_path).trials
    study = tmp_path / "code/study.json"
    study.write_bytes(study.read_bytes().replace(b'"format_version": 1', b'"format_version": 9'))
    with pytest.raises(InputError, match="needs a newer yokelab"):
        load(tmp_path)


def test_load_reads_format_version_2():
    """These fixture files must never be modified or regenerated."""
    dataset = load(VERSION_1.with_name("dataset-2"))
    assert dataset.sessions == ["pre", "post"]
    assert dataset.participants["group"].tolist() == ["patient", "control"]
    assert (len(dataset.trials), len(dataset.events), len(dataset.traces("agent"))) == (8, 112, 72)
    assert dataset.trials["drift_cm"].notna().all()
    protocol = load_protocol(dataset.path / "code/protocol.yaml")
    plan_hashes = [protocol.plan(slot, session).hash for slot in (1, 2) for session in dataset.sessions]
    assert dataset.sittings["plan_hash"].tolist() == plan_hashes


def test_load_reads_format_version_1_dataset_and_protocol():
    """These fixture files must never be modified or regenerated."""
    dataset = load(VERSION_1)
    assert dataset.trials.shape[0] == 4
    assert dataset.trials["drift_cm"].notna().all()
    assert (len(dataset.events), len(dataset.traces("agent"))) == (56, 64)
    protocol = load_protocol(VERSION_1 / "code/protocol.yaml")
    assert dataset.participants["plan_hash"].tolist() == [protocol.plan(slot).hash for slot in (1, 2)]


def test_dataset_writer_ignores_user_copies_of_subject_directory(tmp_path):
    with open_writer(tmp_path, STUDY) as writer:
        writer.add_sessions(make_subject("a"))
        shutil.copytree(tmp_path / "sub-a", tmp_path / "sub-a copy")
        (tmp_path / "sub-a.zip").touch()
        (tmp_path / "sub-a/ses-notes.txt").touch()
        writer.finish()
    assert load(tmp_path).trials["subject"].unique().tolist() == ["a"]


@pytest.mark.parametrize("pattern", ["exhibits.npz", "*_physio.tsv.gz"])
@pytest.mark.parametrize("suffix", [b"", b"\xff" * 500], ids=["cut", "garbled"])
def test_dataset_names_corrupt_compressed_file(tmp_path, pattern, suffix):
    dataset = load(shutil.copytree(VERSION_1.with_name("dataset-2"), tmp_path / "data"))
    path = min(dataset.path.rglob(pattern))
    path.write_bytes(path.read_bytes()[:10] + suffix)
    with pytest.raises(InputError, match=f"{path.name}: cannot be read"):
        _ = dataset.exhibits, dataset.traces("agent")
