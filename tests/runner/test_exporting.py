"""Tests that reports and exports have no planted name, date or path, and that exports keep the numbers."""

import gzip
import io
import json
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from yokelab import erase, export, import_tables, load, report, run
from yokelab.dataset.fits import is_stale, list_fit_directories, read_fit_record
from yokelab.dataset.pseudonyms import read_key
from yokelab.support.errors import InputError

STORED_DIRECTORY = Path(__file__).parents[1] / "stored"
CREDITS = {"authors": ["First Author", "Second Author"], "license": "CC0-1.0"}
DATE = "2031-03-05"
LABELS = ["QuillaZorn", "ZornXavo", "20310305"]
PLANTED_PATTERN = re.compile(rb"(?i)quilla|zorn\b|xavo|2031-03-05|20310305|/home/|pytest-of")
OWN_AGENT = """
from yokelab.agent.registry import AGENTS

class Mine(AGENTS["causal_inference"]):
    description = ""
"""


def find_planted_text(directory):
    """Return each planted text in the names and the unpacked content of the files, with its context."""
    contents = []
    for path in (path for path in directory.rglob("*") if path.is_file()):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        if path.suffix == ".docx" and content:
            archive = zipfile.ZipFile(io.BytesIO(content))
            content = b" ".join(map(archive.read, archive.namelist()))
        content = re.sub(rb"base64,[\w+/=\s]+", b"", content)
        contents.append(path.relative_to(directory).as_posix().encode() + b" " + content)
    assert len(contents) > 5
    return [
        content[:40] + b" ... " + content[max(match.start() - 60, 0) : match.end() + 30]
        for content in contents
        if (match := PLANTED_PATTERN.search(content))
    ]


def edit_json(path, edit):
    edit(content := json.loads(path.read_bytes()))
    path.write_text(json.dumps(content))


def assert_same_tables(source_report, export_report, pseudonyms):
    """Assert that every table of results has the same values, whatever the order of its subjects."""
    tables = source_report.results["tables"]
    names = [name for name in tables if not name.endswith(("settings", "import"))]
    assert len(names) > 3 and tables.keys() == export_report.results["tables"].keys()
    for name in names:
        expected, actual = (
            pd.DataFrame(written.results["tables"][name]["rows"])
            for written in (source_report, export_report)
        )
        if "subject" in expected:
            expected = expected.replace(
                {rf"\b{label}\b": pseudonyms[label] for label in pseudonyms}, regex=True
            )
            expected, actual = (
                table.sort_values("subject", kind="stable", ignore_index=True) for table in (expected, actual)
            )
        pd.testing.assert_frame_equal(actual, expected, rtol=1e-4, atol=1e-6, obj=name)


@pytest.fixture(scope="module")
def collected_study(tmp_path_factory):
    """A data set of release be24141 with names as labels, and its twins by a user's own agent."""
    root = tmp_path_factory.mktemp("study") / f"Quilla Zorn {DATE}"
    directory = shutil.copytree(STORED_DIRECTORY / "be24141/people", root / f"Zorn {DATE}")
    header, row = (directory / "participants.tsv").read_text().splitlines()
    rows = [f"{header}\tnote\ttested\tborn\tscore"]
    for index, label in enumerate(LABELS):
        for path in [*directory.glob("sub-01/beh/*"), directory / "code/rigs/sub-01.json"]:
            text = path.read_text().replace('"demo"', '"human"').replace("\t-0.91\t", f"\t{index}.5\t")
            text = text.replace('"version": 1,', '"version": 1, "noise": {"audio": "Quilla\'s headset"},')
            text = text.replace('"age": 1,', f'"age": {88 + index},')
            copy = directory / path.relative_to(directory).as_posix().replace("sub-01", f"sub-{label}")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(text)
        cells = row.replace("sub-01\tdemo", f"sub-{label}\thuman").replace(
            "\t1\tfemale", f"\t{88 + index}\tfemale"
        )
        rows.append(f"{cells}\tXavo's sister\t{DATE}\t20310305\t{index}")
    (directory / "participants.tsv").write_text("\n".join([*rows, "Xavo Quilla"]))
    shutil.rmtree(directory / "sub-01")
    (directory / "code/rigs/sub-01.json").unlink()
    (directory / f"sub-{LABELS[0]}/beh/Zorn.wav").write_text("Quilla")
    (directory / "code/preregistration.json").write_text("{}")

    def plant_text(study):
        study["name"] = study["protocol"]["name"] = directory.name
        study["protocol"]["sitting"]["consent"] = ["Write to Quilla Zorn."]
        reason = f"came with {LABELS[1]} on {DATE}, see /home/quilla/notes.txt"
        study["protocol"]["analysis"]["exclusions"]["subjects"] = {LABELS[2]: reason}

    edit_json(directory / "code/study.json", plant_text)
    (root / "zorn agent.py").write_text(OWN_AGENT)
    protocol = shutil.copy(STORED_DIRECTORY / "be24141/people.yaml", root / "Xavo.yaml")
    overrides = {"name": "Xavo", "agent.model": f"{root / 'zorn agent.py'}:Mine"}
    return load(directory), run(protocol, root / "Xavo", overrides=overrides, yoke=directory)


@pytest.fixture(scope="module")
def imported_study(tmp_path_factory):
    """An import of files that are named after people, whose study.json is as release be24141 wrote it."""
    root, rng = tmp_path_factory.mktemp("import"), np.random.default_rng(11)
    for name in ("Quilla", "Xavo", "Zorn", "P7", "P8"):
        congruent = np.arange(4 if name == "Zorn" else 12) % 2
        times = rng.normal(500 - 40 * congruent, 20).round()
        table = pd.DataFrame({"rt": times, "congruent": congruent, "note": "Xavo", "day": DATE, "key": "f"})
        table.assign(subject=name, stamp=20310305).to_csv(root / f"{name}_{DATE}.csv", index=False)
    (root / "Quilla quit.csv").write_text("subject,rt\n")
    options = {"keep": ["note", "day", "stamp"], "where": "subject!=Xavo", "keep_ids": True}
    options |= {"cells": f"Quilla_{DATE}.csv:2:note=Zorn", "genuine": "Zorn", "columns": {"response": "key"}}
    directory = import_tables(root / "*.csv", "rt", root / "data", **options).path
    details = json.loads((root / "data-private/import.json").read_bytes())["details"]
    edit_json(directory / "code/study.json", lambda study: study.update(name="Zorn.csv", details=details))
    shutil.rmtree(root / "data-private")
    return load(directory)


def test_report_of_import_has_no_planted_text(imported_study, tmp_path):
    assert find_planted_text(imported_study.path)
    written = report(imported_study, tmp_path, analysis={"exclusions": {"subjects": {"Zorn": "left early"}}})
    assert find_planted_text(tmp_path) == []
    assert written.results["groups"][0]["analysed_subjects"] == 3
    assert "Some files have no trials" in json.dumps(written.results["warnings"])


@pytest.mark.integration
def test_export_and_report_of_people_and_twins_agree_and_have_no_planted_text(
    collected_study, tmp_path, mock_figure_rendering, bids_errors
):
    people, twins = collected_study
    result = export(people, tmp_path / "shared/people", **CREDITS)
    with pytest.raises(InputError, match="--yoked-to"):
        export(twins, tmp_path / "shared/twins", **CREDITS)
    export(twins, tmp_path / "shared/twins", yoked_to=people.path, **CREDITS)
    assert find_planted_text(tmp_path / "shared") == []
    assert all(
        text in str(result) for text in ("Zorn.wav", "note, tested, born, and score", "sitting.consent")
    )
    assert (result.path / "code/preregistration.json").exists()
    pseudonyms = read_key(people.path).exported
    participants = load(result.path).participants.set_index("subject").loc[[*map(pseudonyms.get, LABELS)]]
    assert participants["age"].tolist() == [88, 89, 89] and participants["slot"].isna().all()
    written = report(collected_study, tmp_path / "expected")
    assert find_planted_text(written.path.parent) == [] and "yoked twins" in json.dumps(written.results)
    reasons = written.results["groups"][0]["analysis"]["exclusions"]["subjects"]
    assert reasons == {"row4": "came with row3 on [redacted], see [redacted]"}
    assert "score" in pd.read_csv(tmp_path / "expected/data/people-trials-wide.csv")
    assert_same_tables(
        written,
        report([result.path, tmp_path / "shared/twins"], tmp_path / "actual"),
        {f"row{number}": pseudonyms[label] for number, label in enumerate(LABELS, 2)},
    )
    assert bids_errors(result.path) is None


def test_export_of_import_keeps_report_and_pseudonyms(imported_study, tmp_path, mock_figure_rendering):
    source = shutil.copytree(imported_study.path, tmp_path / "data")
    first = export(source, tmp_path / "first", **CREDITS).path
    assert find_planted_text(first) == []
    pseudonyms = dict(read_key(source).exported)
    assert_same_tables(report(source), report(first), pseudonyms)
    assert pseudonyms["Zorn"] in str(erase(source, "Zorn", yes=True))
    del pseudonyms["Zorn"]
    assert read_key(source).exported == pseudonyms
    edit_json(
        source / "dataset_description.json", lambda content: content.update(Authors=["A"], License="PD")
    )
    second = load(export(source, tmp_path / "second", keep="note").path)
    assert {*second.subjects} == {*pseudonyms.values()} and "Xavo" in {*second.trials["note"]}


@pytest.mark.parametrize(
    "name", ["dataset-1", "dataset-2", "fit-1", "fit-2", "d2eb1ba/people", "d2eb1ba/spoken"]
)
def test_export_keeps_tables_and_fits_of_stored_dataset(name, tmp_path):
    source = load(shutil.copytree(STORED_DIRECTORY / name, tmp_path / "source"))
    copy = load(export(source, tmp_path / "copy", **CREDITS).path)
    pseudonyms = {"subject": dict(read_key(source.path).exported)}
    table_pairs = [(copy.traces(name), source.traces(name)) for name in source.recordings]
    for actual, expected in [(copy.trials, source.trials), (copy.events, source.events), *table_pairs]:
        pd.testing.assert_frame_equal(actual, expected.replace(pseudonyms))
    fits = [[*map(read_fit_record, list_fit_directories(dataset))] for dataset in (source, copy)]
    assert sorted(str(fit.parameters) for fit in fits[0]) == sorted(str(fit.parameters) for fit in fits[1])
    assert not any(is_stale(fit, copy) for fit in fits[1])


def test_export_rejects_invalid_request_and_writes_nothing(imported_study, tmp_path):
    table = pd.DataFrame({"subject": 1, "rt": [400, 500], "day": [DATE, "2031-03-06"]})
    dated = import_tables(table, "rt", tmp_path / "dated", factors="day")
    for dataset, out, options, message in (
        (imported_study, tmp_path / "out", {"license": "CC0-1.0"}, "--author"),
        (imported_study, tmp_path / "out", {"authors": "First Author"}, "--license"),
        (imported_study, tmp_path / "out", {"keep": "notes", **CREDITS}, "no such column"),
        (imported_study, imported_study.path / "out", CREDITS, "is inside"),
        (imported_study, tmp_path, CREDITS, "is not empty"),
        (dated, tmp_path / "out", CREDITS, "looks like a date"),
    ):
        with pytest.raises(InputError, match=message):
            export(dataset, out, **options)
    assert not (tmp_path / "out").exists()
