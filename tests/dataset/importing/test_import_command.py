"""Tests of `yokelab import`, its options and its mapping file."""

import os

import pandas as pd
import pytest
from typer.testing import CliRunner

from yokelab.dataset import load
from yokelab.runner.cli import app
from yokelab.support.errors import InputError

TABLE = """\
Who,Timing,Before,After,Owned,Group,Phase
01,S,10,35,6,1,1
01,A,0,10,-1,1,1
02,S,5,35,7,2,1
02,A,5,99,2,2,1
02,A,5,0,2,2,9
"""
MAPPING = """\
version: 1
task: rhi
columns: {subject: Who, stimulation: Timing, pre: Before, post: After, ownership: Owned}
levels:
  stimulation: {S: sync}
  Group: {1: patient, 2: control}
factors: Group
missing: [99]
where:
length_unit: cm
"""


@pytest.fixture
def import_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_text(TABLE)

    def run_import(arguments, mapping=MAPPING):
        (tmp_path / "map.yaml").write_text(mapping)
        result = CliRunner().invoke(app, ["import", "table.csv", *arguments.split()], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return run_import


def test_import_tables_command_merges_options_with_equivalent_mapping_file(import_command):
    shared_options = "--level stimulation:A=async --missing -1 --where Phase=1 --length-unit mm"
    output = import_command(
        "--out options --task rhi --column subject=Who --column stimulation=Timing --column pre=Before "
        "--column post=After --column ownership=Owned --level stimulation:S=sync --level Group:1=patient "
        f"--level Group:2=control --factor Group --missing 99 {shared_options}"
    )
    for expected_text in (
        "2 participants with 4 trials",
        "read in mm",
        "within subjects: sync (2) and async (2)",
        "1 failing the test Phase=1",
    ):
        assert expected_text in output
    import_command(f"--out mapped --mapping map.yaml {shared_options}")
    trials = load("mapped").trials
    pd.testing.assert_frame_equal(trials, load("options").trials)
    assert trials["drift_cm"].dropna().tolist() == [2.5, 1, 3]
    assert trials["ownership"].dropna().tolist() == [6, 7, 2]
    assert (trials["subject"] + trials["group"]).unique().tolist() == ["01patient", "02control"]


@pytest.mark.parametrize(
    ("options", "mapping", "message"),
    [
        ("", "", "--task. Valid: rt, acce, rhi"),
        ("--task rt --column rt", "", "expected ROLE=NAME"),
        ("--task rt --column rt=Before --column rt=After", "", "given twice"),
        ("--task rt --level S=sync", "", "expected ROLE:VALUE=MEANING"),
        ("--mapping map.yaml", MAPPING + "colums: {}", "map.yaml, line 11: colums.*Did you mean 'columns'"),
        ("--mapping map.yaml", MAPPING.replace("version: 1", "version: 2"), "map.yaml, line 1: version"),
    ],
)
def test_import_tables_command_reports_invalid_settings(import_command, options, mapping, message):
    with pytest.raises(InputError, match=message):
        import_command(f"--out data {options}", mapping)


@pytest.mark.integration
def test_import_tables_command_avoids_heavy_imports_and_encoding_errors(cli_runner, tmp_path):
    (tmp_path / "table.csv").write_text("rt,condition\n400,左\n500,右\n", encoding="utf-8")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252", "PYTHONPROFILEIMPORTTIME": "1"}
    result = cli_runner("import", "table.csv", "--task", "rt", "--out", "data", cwd=tmp_path, env=environment)
    assert result.returncode == 0 and "Data set: data" in result.stdout
    imported_modules = {arguments.rpartition("|")[2].strip() for arguments in result.stderr.splitlines()}
    assert "pandas" in imported_modules and not imported_modules & {
        "torch",
        "psychopy",
        "numba",
        "matplotlib",
    }
