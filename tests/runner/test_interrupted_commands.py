"""Regression tests from `python -m benchmarks kills`: killed commands, interrupts and full disks."""

import errno
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path
from types import SimpleNamespace

import pytest

from yokelab.dataset.session_log import SessionLog
from yokelab.paradigms import InputError
from yokelab.runner import init, train
from yokelab.support.output_directory import open_result


def inject_failure(monkeypatch, owner, name, failing_call, error):
    original = getattr(owner, name)
    calls = []

    def call_or_fail(*args, **options):
        calls.append(args)
        if len(calls) == failing_call:
            raise error
        return original(*args, **options)

    monkeypatch.setattr(owner, name, call_or_fail)


def read_visible_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if not path.name.startswith(".")}


def write_report(directory, text):
    with open_result(directory, directory, {}, regenerate=True) as result:
        result.finish({"table.csv": text, f"{text.decode()}.csv": text, "page.html": text})


@pytest.mark.parametrize(
    ("call_number", "name"), list(enumerate([".yokelab.json", "table.csv", "new.csv", "page.html"], 1))
)
def test_open_result_keeps_previous_report_on_full_disk(tmp_path, monkeypatch, call_number, name):
    write_report(tmp_path, b"old")
    previous_files = read_visible_files(tmp_path)
    inject_failure(
        monkeypatch, Path, "write_bytes", call_number, OSError(errno.ENOSPC, "No space left on device")
    )
    with pytest.raises(OSError) as exc_info:
        write_report(tmp_path, b"new")
    assert Path(exc_info.value.filename) == tmp_path / name
    assert read_visible_files(tmp_path) == previous_files
    assert not list(tmp_path.glob("*.partial"))


@pytest.mark.parametrize("call_number", [2, 3, 4])
def test_open_result_recovers_from_interrupted_replacement(tmp_path, monkeypatch, call_number):
    write_report(tmp_path, b"old")
    inject_failure(monkeypatch, Path, "replace", call_number, KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        write_report(tmp_path, b"new")
    assert "page.html" not in read_visible_files(tmp_path)
    assert not list(tmp_path.glob("*.partial"))
    write_report(tmp_path, b"new")
    assert read_visible_files(tmp_path) == dict.fromkeys(["table.csv", "new.csv", "page.html"], b"new")


def test_open_result_removes_leftover_chunks_of_finished_job(tmp_path, monkeypatch):
    inject_failure(monkeypatch, shutil, "rmtree", 1, KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt), open_result(tmp_path, tmp_path, {}) as result:
        result.checkpoint_directory.mkdir()
        result.finish({"result.json": b"{}"})
    with open_result(tmp_path, tmp_path, {}) as result:
        assert result.finished
        assert not result.checkpoint_directory.exists()


def test_init_can_be_retried_after_interruption(tmp_path, monkeypatch):
    inject_failure(monkeypatch, Path, "replace", 2, KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        init("acce", tmp_path)
    init("acce", tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["acce-rig.yaml", "acce.yaml"]


def test_train_can_be_retried_after_interrupted_cleanup(tmp_path, monkeypatch):
    out = tmp_path / "arm.safetensors"
    inject_failure(monkeypatch, Path, "unlink", 1, KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        train(out, epochs=1, poses=10)
    weights = out.read_bytes()
    train(out, epochs=1, poses=10)
    assert read_visible_files(tmp_path) == {out.name: weights}
    with pytest.raises(InputError, match="suffix of a checkpoint"):
        train(tmp_path / "arm.checkpoint", epochs=1, poses=10)


def test_session_log_names_its_path_on_full_disk(tmp_path, monkeypatch):
    journal = SessionLog.create(tmp_path / "data", "1", "human", {}, 0)
    inject_failure(monkeypatch, os, "fsync", 1, OSError(errno.ENOSPC, "No space left on device"))
    with pytest.raises(OSError) as exc_info:
        journal.add_rig({}, {})
    assert Path(exc_info.value.filename) == journal.path


def run_entry_point(command_body):
    """Run the entry point in a subprocess, with `command_body` in place of the command line."""
    code = f"""
import signal, sys, time, types
from yokelab.runner import __main__ as entry_point

def main():
{textwrap.indent(command_body, "    ")}

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.modules["yokelab.runner.cli"] = types.SimpleNamespace(main=main)
entry_point._CLEANUP_TIMEOUT_S = 0.2
entry_point.run_command_line()
"""
    return subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True, timeout=20)


@pytest.mark.parametrize(
    "command_body",
    [
        "signal.raise_signal(signal.SIGINT)",
        "try: signal.raise_signal(signal.SIGINT)\nfinally: raise SystemError('from compiled code')",
        "class Finalized:\n  def __del__(self): signal.raise_signal(2)\nFinalized()\ntime.sleep(60)",
    ],
    ids=["propagated", "converted", "discarded"],
)
def test_run_command_line_exits_without_traceback_on_interrupt(command_body):
    result = run_entry_point(command_body)
    assert (result.returncode, result.stderr) == (130, "")


def test_run_command_line_shows_traceback_without_interrupt():
    assert "SystemError: a defect" in run_entry_point("raise SystemError('a defect')").stderr


def test_encode_posterior_needs_no_temporary_directory(tmp_path, monkeypatch):
    arviz = pytest.importorskip("arviz")
    from yokelab.fitting.hierarchy import encode_posterior

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "no room"))
    posterior = SimpleNamespace(inference_data=arviz.from_dict(posterior={"a": [[1.0, 2.0, 3.0]]}))
    (tmp_path / "posterior.nc").write_bytes(encode_posterior(posterior)["posterior.nc"])
    assert arviz.from_netcdf(tmp_path / "posterior.nc").posterior["a"].to_numpy().tolist() == [[1, 2, 3]]
