"""Tests that each stored format stays readable. Never regenerate the files here or in `released`.

The fixtures of datasets and session logs are in `dataset`, those of fits in `fitting`, and those of protocols
in `released`.
"""

import hashlib
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from yokelab import analysis
from yokelab.agent.vision.weights_file import find_builtin_weights, read_weights_metadata
from yokelab.dataset import Study, import_tables, load
from yokelab.dataset.writer import open_writer
from yokelab.human.session.config import SessionConfig
from yokelab.paradigms import Acce, Camera, InputError
from yokelab.protocols.battery import Battery
from yokelab.protocols.finding import read_findings
from yokelab.runner import load_protocol
from yokelab.runner.collecting.rigs import load_rigs
from yokelab.runner.collecting.text_versions import record_text_version
from yokelab.support.output_directory import open_result

TEST_DIRECTORY = Path(__file__).parent
RELEASED_DIRECTORY = TEST_DIRECTORY / "d2eb1ba"


@pytest.mark.parametrize(
    ("task", "expected_lines"), [("rhi", {"hand": 1}), ("acce", {"thumb": 1, "index": 2})]
)
def test_load_rigs_reads_version_1(task, expected_lines):
    rig = load_rigs(RELEASED_DIRECTORY / f"rigs/{task}.yaml", Battery.from_protocol(load_protocol(task)))[0]
    assert {site: output.line for site, output in rig.touch.items()} == expected_lines


def test_import_tables_reproduces_trials_of_version_1_mapping(tmp_path):
    directory = RELEASED_DIRECTORY / "import"
    trials = import_tables(directory / "table.csv", None, tmp_path, directory / "mapping.yaml").trials
    expected = pd.read_csv(directory / "trials.csv")
    pd.testing.assert_frame_equal(trials[expected.columns], expected, check_dtype=False)


def test_load_reads_version_1_codes(tmp_path):
    trials = load(RELEASED_DIRECTORY / "spoken").trials
    assert trials["status"].tolist() == ["ok", "miss", "ok"]
    assert trials.loc[0, ["response", "correct"]].tolist() == ["index", False]
    (sidecar,) = shutil.copytree(RELEASED_DIRECTORY / "spoken", tmp_path / "newer").rglob("*_codes.json")
    sidecar.write_text(sidecar.read_text().replace('"FormatVersion": 1', '"FormatVersion": 2'))
    with pytest.raises(InputError, match="version 2 needs a newer yokelab"):
        _ = load(tmp_path / "newer").trials


def test_find_builtin_weights_match_released_version_1():
    """The built-in weights are still the released file. Move it to `released` before retraining."""
    path = find_builtin_weights("decoder", Camera())
    assert hashlib.sha256(path.read_bytes()).hexdigest().startswith("e8a3899b92d33e5f")
    assert read_weights_metadata(path).recipe.version == 1


def test_open_result_reads_version_1_manifest(tmp_path):
    directory = shutil.copytree(TEST_DIRECTORY / "stamp-1", tmp_path / "power")
    with open_result(None, directory, {"command": "power", "studies": 10}, regenerate=True) as result:
        assert (result.path, result.finished) == (directory, True)


def test_record_text_version_reads_version_1(tmp_path):
    study = Study(name="worded", origin="collect", declaration=Acce.declaration)
    stored = (TEST_DIRECTORY / "wording-1.json").read_bytes()
    with open_writer(tmp_path, study) as writer:
        writer.write_file("code/wording/2.json", stored)
        assert (
            record_text_version(writer, study, SessionConfig.model_validate(json.loads(stored)["sitting"]))
            == 2
        )


def test_read_findings_reads_version_1():
    (finding,) = read_findings([TEST_DIRECTORY / "finding-1.yaml"])
    assert finding.content.quantities["sync"].limits == {"at_least": 0.5, "at_most": 2}


def test_group_summary_from_json_reads_version_1():
    table = analysis.GroupSummary.from_json((TEST_DIRECTORY / "result-1.json").read_text()).table
    assert table.set_index("side")["mean"].to_dict() == pytest.approx({"left": 2, "right": 13 / 3})


def test_open_result_hashes_private_values_in_manifest_of_earlier_report(tmp_path):
    reasons = {"exclusions": {"subjects": {"Zorn": "ill"}, "rt_sd": 3}}
    identity = {"command": "report", "datasets": ["/home/zorn/data"], "analysis": reasons}
    files = {"report.html": [hashlib.sha256(b"old").hexdigest()[:16]]}
    manifest = {"format_version": 1, "identity": identity, "finished": True, "files": files}
    (tmp_path / "report.html").write_bytes(b"old")
    (tmp_path / ".yokelab.json").write_text(json.dumps(manifest))
    for content in (b"new", b"newer"):
        with open_result(tmp_path, tmp_path, identity, regenerate=True) as result:
            result.finish({"report.html": content})
        assert (tmp_path / "report.html").read_bytes() == content
    assert "zorn" not in (tmp_path / ".yokelab.json").read_text().lower()
    other = identity | {"datasets": ["/home/zorn/other"]}
    with pytest.raises(InputError, match="other data"), open_result(tmp_path, tmp_path, other):
        pass
