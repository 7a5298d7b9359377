"""Tests of the erasure of imported participants. `tests/human` has those of collected ones."""

import contextlib
import shutil
from pathlib import Path

import pytest

from yokelab import erase, import_tables, load
from yokelab.dataset.session_log import get_private_directory
from yokelab.dataset.writer import open_writer
from yokelab.support.errors import InputError

ORIGINAL_ID = "Zq_7x"
LABEL = "Zq7x"


@pytest.fixture(scope="module")
def source_dataset(tmp_path_factory):
    directory = tmp_path_factory.mktemp("erasure")
    for subject, times in (("P1", range(500, 508)), ("P2", range(600, 608)), (ORIGINAL_ID, [731.9, 732])):
        rows = "".join(f"{subject},{index % 2},{time}\n" for index, time in enumerate(times))
        (directory / f"{subject}.csv").write_text(f"subject,congruent,rt\n{rows}")
    dataset = import_tables(directory / "*.csv", "rt", directory / "data", rt_unit="ms", keep_ids=True)
    for name in ("derivatives/report/report.html", "mine/.yokelab.json", "mine/table.csv", ".partial/0/a"):
        (dataset.path / name).parent.mkdir(parents=True, exist_ok=True)
        (dataset.path / name).write_text(LABEL)
    return dataset


@pytest.fixture
def directory(source_dataset, tmp_path):
    return shutil.copytree(source_dataset.path, tmp_path / "data")


def test_erase_leaves_no_trace_even_after_interruption_at_any_step(
    source_dataset, tmp_path, monkeypatch, directory_reader
):
    def raise_after(function, remaining_calls):
        def call_or_raise(*arguments, **options):
            if next(remaining_calls, None) is None:
                raise KeyboardInterrupt
            return function(*arguments, **options)

        return call_or_raise

    assert ORIGINAL_ID in str(source_dataset.account)
    for call_limit in range(100):
        directory = shutil.copytree(source_dataset.path, tmp_path / str(call_limit))
        private_directory = shutil.copytree(*map(get_private_directory, (source_dataset.path, directory)))
        erasure, remaining_calls = None, iter(range(call_limit))
        with monkeypatch.context() as patch, contextlib.suppress(KeyboardInterrupt):
            for name in ("replace", "rmdir"):
                patch.setattr(Path, name, raise_after(getattr(Path, name), remaining_calls))
            erasure = erase(directory, ORIGINAL_ID, yes=True)
        if erasure is None:
            with pytest.raises(InputError, match="interrupted") if call_limit else contextlib.nullcontext():
                load(directory)
            erase(directory, ORIGINAL_ID, yes=True)
        files = directory_reader(directory) | directory_reader(private_directory)
        assert not [text for text in ("Zq", "0.7319") if text in str([files, *directory.rglob("*")])]
        assert b'"human": 1\n' in files[str(Path("code/withdrawals.json"))]
        if erasure:
            break
    assert call_limit > 5
    assert load(directory).trials["subject"].tolist() == ["P1"] * 8 + ["P2"] * 8
    assert f"The imported files ({ORIGINAL_ID}.csv)" in str(erasure)
    with pytest.raises(InputError, match="A participant was erased"):
        import_tables(source_dataset.path.with_name("*.csv"), "rt", directory, rt_unit="ms")


def test_erase_changes_nothing_without_confirmation_or_lock(directory, monkeypatch, directory_reader, capsys):
    files = directory_reader(directory, "[!.]*/**/*")
    with pytest.raises(InputError, match="no terminal"):
        erase(directory, LABEL)
    assert f"sub-{LABEL}" in capsys.readouterr().out
    with pytest.raises(InputError, match="no participant 'P3'"):
        erase(directory, ["P1", "P3"], yes=True)
    with open_writer(directory, load(directory).study), pytest.raises(InputError, match="Another process"):
        erase(directory, LABEL, yes=True)
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda prompt: "P1")
    with pytest.raises(InputError, match="the answer was not"):
        erase(directory, LABEL)
    assert directory_reader(directory, "[!.]*/**/*") == files
    erase(directory, "P1")
    assert load(directory).subjects == ["P2", LABEL]
