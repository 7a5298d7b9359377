"""Tests that a command never overwrites or mixes with a result from other data, settings or code."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from yokelab.agent import FreeParameter, Prior, SimpleAgent
from yokelab.dataset.writer import DatasetWriter
from yokelab.paradigms import Cue, InputError, Request, Shape, Tick, Timetable, Touch
from yokelab.runner import load_protocol, run, run_sweep
from yokelab.simulation.yoking import YokedStage
from yokelab.support.fingerprint import compute_code_hash
from yokelab.support.output_directory import open_result
from yokelab.support.workers import map_unordered

SHORT_OVERRIDES = {"design.repetitions": 1, "design.blocks": 1, "design.practice.trials": 0}
AGENT_TEMPLATE = """
from yokelab.agent import SimpleAgent

class Mine(SimpleAgent):
    default_step_s = 0.05
    def act(self, moment):
        {}
"""


def test_run_resumes_in_default_directory_and_skips_finished_run(tmp_path, monkeypatch, directory_reader):
    monkeypatch.chdir(tmp_path)
    add = DatasetWriter.add_sessions

    def add_one_then_interrupt(writer, subject, *others):
        add(writer, subject)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(DatasetWriter, "add_sessions", add_one_then_interrupt)
        run("acce", subjects=3, overrides=SHORT_OVERRIDES)
    (tmp_path / "results/acce/.DS_Store").touch()
    assert run("acce", subjects=3, seed=1, overrides=SHORT_OVERRIDES).path == Path("results/acce-2")
    finished = run("acce", subjects=3, overrides=SHORT_OVERRIDES)
    assert (finished.path, finished.subjects) == (Path("results/acce"), ["001", "002", "003"])
    before = directory_reader(tmp_path)
    monkeypatch.setattr(DatasetWriter, "write_file", None)
    assert run("acce", subjects=3, overrides=SHORT_OVERRIDES).path == finished.path
    assert directory_reader(tmp_path) == before


def test_run_reuses_directory_after_failing_agent_is_fixed(tmp_path):
    settings = SHORT_OVERRIDES | {"agent.model": f"{tmp_path / 'mine.py'}:Mine"}
    (tmp_path / "mine.py").write_text(AGENT_TEMPLATE.format("1 / 0"))
    with pytest.raises(ZeroDivisionError):
        run("acce", tmp_path / "out", 1, overrides=settings)
    (tmp_path / "mine.py").write_text(AGENT_TEMPLATE.format("self.velocity = 0"))
    assert run("acce", tmp_path / "out", 1, overrides=settings).subjects == ["001"]


def test_code_hash_tracks_imports_and_closure_values(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "mine.py").write_text(AGENT_TEMPLATE.format("import own_constants"))
    hashes = []
    for gain in (1, 2, 1):
        (tmp_path / "own_constants.py").write_text(f"GAIN = {gain}")
        hashes.append(load_protocol("acce", {"agent.model": f"{tmp_path / 'mine.py'}:Mine"}).code_hash())
    assert hashes[0] == hashes[2] != hashes[1]

    def compute_hash(speed):
        class Moving(SimpleAgent):
            def act(self, moment):
                self.velocity = speed

        return load_protocol("acce", {"agent.model": Moving}).code_hash()

    assert compute_hash(1) == compute_hash(1) != compute_hash(2)


@pytest.mark.parametrize(
    "value",
    [
        "{}",
        "np.r_[np.zeros(999), {}, np.zeros(999)]",
        "pd.DataFrame(dict(a=['b', {}]))",
        "[lambda: {}]",
        "types.SimpleNamespace(gain={})",
        "FreeParameter('gain', 0.1, 5, prior=Prior({}, 1))",
        "pydantic.create_model('P', __module__='__main__', gain=(float, pydantic.Field(3, ge={})))",
        "(np.exp, np.tanh, np.cos)[{}]",
        "functools.partial(max, {})",
        "functools.cache(lambda: {})",
        "type('Child', (type('Base', (), dict(__call__=lambda self: {})),), dict())",
        "[threading.Lock(), pathlib.Path('{}.csv')]",
        "dataclasses.make_dataclass('Gains', ['gain'], namespace=dict(__module__='__main__'))({})",
    ],
)
def test_code_hash_tracks_notebook_global_used_in_comprehension(value):
    def compute_hash(gain):
        cell = "import dataclasses, functools, pathlib, pydantic, threading, types\n"
        cell += f"GAIN = {value.format(gain)}\n"
        cell += "class Mine:\n    def act(self): return [GAIN for _ in range(2)]"
        namespace = {
            "__name__": "__main__",
            "np": np,
            "pd": pd,
            "FreeParameter": FreeParameter,
            "Prior": Prior,
        }
        exec(cell, namespace)
        return compute_code_hash([namespace["Mine"]])

    assert compute_hash(1) == compute_hash(1) != compute_hash(2)


def test_code_hash_tracks_module_that_a_notebook_imports(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    namespace, hashes = {"__name__": "__main__"}, []
    for gain in (1, 2, 1):
        (tmp_path / "own_equations.py").write_text(f"def get_gain(): return {gain}")
        exec("from own_equations import get_gain\nclass Mine:\n    def act(self): get_gain()", namespace)
        hashes.append(compute_code_hash([namespace["Mine"]]))
    assert hashes[0] == hashes[2] != hashes[1]


def test_open_result_preserves_user_edits_and_marks_derivative(tmp_path):
    default = tmp_path / "derivatives/table"

    def write_result(identity, out=None, **options):
        with open_result(out, default, identity, **options) as directory:
            directory.finish({"table.csv": json.dumps(identity).encode()})
        return directory.path.name

    assert [write_result({"a": 1}), write_result({"a": 2}), write_result({"a": 1})] == [
        "table",
        "table-2",
        "table",
    ]
    with pytest.raises(InputError, match="a was 1, and is now 2"):
        write_result({"a": 2}, default)
    (default / "table.csv").write_text("mine")
    assert [write_result({"a": 1}), write_result({"a": 1}, regenerate=True)] == ["table", "table-3"]
    assert (default / "table.csv").read_text() == "mine"
    assert json.loads((default / "dataset_description.json").read_text())["DatasetType"] == "derivative"


def test_run_sweep_stores_one_dataset_per_value(tmp_path):
    datasets = run_sweep(
        "acce", {"acce.early_s": [0.1, 0.2]}, tmp_path, subjects=1, overrides=SHORT_OVERRIDES
    )
    assert [dataset.path.name for dataset in datasets] == ["early_s-0.1", "early_s-0.2"]
    early = [dataset.trials.query("soa == 'early'")["stimulation_time"].mean() for dataset in datasets]
    assert early == pytest.approx([0.1, 0.2])


def test_run_names_path_on_full_disk(tmp_path, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(OSError) as exc_info:
        run("acce", tmp_path, 1, overrides=SHORT_OVERRIDES)
    assert Path(exc_info.value.filename) == tmp_path / "code/study.json"


def test_map_unordered_reports_killed_process_as_input_error():
    with pytest.raises(InputError, match="A worker process was killed"):
        list(map_unordered(os._exit, [1, 1], jobs=2))


def test_make_jit_decorator_compiles_without_writable_cache(tmp_path):
    """Block each cache directory with a regular file, which also works for the root user."""
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    code = "from yokelab.numerics.compiling import compiled\nprint(compiled(lambda x: x + 1)(1))"
    (tmp_path / "kernel.py").write_text(code)
    cache_variables = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "home"))
    result = subprocess.run(
        [sys.executable, tmp_path / "kernel.py"], env=os.environ | cache_variables, capture_output=True
    )
    assert result.stdout.strip() == b"2", result.stderr


def test_yoked_stage_delivers_both_cues_of_withdrawing_request():
    class MockStage:
        timetable = Timetable(1)

        def step(self, requests, finished):
            self.timetable.add(requests)
            return Tick(0.1)

    row, finished, stage = np.zeros(1, int), np.zeros(1, bool), MockStage()
    earlier = Request((Cue("sign", Shape(0, 0, 1, 1)),), row, np.array([2.0]), contingent=True)
    two_cue_request = Request(
        (Cue("light", Shape(0, 0, 1, 1)), Cue("touch", Touch("a"))), row, np.ones(1), withdraws=True
    )
    YokedStage(stage, [{"touch": [0.02]}]).step([earlier, two_cue_request], finished)
    due_times = {
        cue.channel: request.due[0] for request in stage.timetable.take(9, finished) for cue in request.cues
    }
    assert due_times == {"light": 1.0, "touch": 1.02}


@pytest.mark.parametrize("trace_hz", [50, 30])
def test_run_trace_row_index_gives_session_time(tmp_path, trace_hz):
    """Derive sample times from the row index and the sidecar, as BIDS tools do."""
    data = run("acce", tmp_path, 1, overrides=SHORT_OVERRIDES | {"simulation.trace_hz": trace_hz})
    sidecar = json.loads(data.file("001", "recording-body_physio.json").read_text())
    rows = pd.read_csv(data.file("001", "recording-body_physio.tsv.gz"), sep="\t", names=sidecar["Columns"])
    rows["counted"] = sidecar["StartTime"] + rows.index / sidecar["SamplingFrequency"]
    samples = rows.dropna(subset="trial").merge(data.trials[["trial", "attempt", "start_time"]])
    assert len(samples) == len(data.traces("body")) > 500
    assert (samples["counted"] - samples["start_time"] - samples["time"]).abs().max() < 1 / trace_hz


def test_run_sweep_rejects_setting_that_design_overrides(tmp_path):
    with pytest.raises(InputError, match="would change nothing"):
        run_sweep("rhi-distance", {"rhi.offset_cm": [10, 40]}, tmp_path)
