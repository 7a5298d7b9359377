"""Tests of hypotheses in a protocol, of `preregister`, and of the deviations that a report lists."""

import hashlib
import json
import shutil
from pathlib import Path

import docx
import pandas as pd
import pytest
from typer.testing import CliRunner

from yokelab import attach_preregistration, check, import_tables, load, load_protocol, preregister, run
from yokelab.analysis.reporting.content import Method, ReportWarning, Table
from yokelab.analysis.reporting.group_building import build_groups
from yokelab.analysis.reporting.sections import preregistration
from yokelab.analysis.study_plan import KEYS_FILE, build_plan
from yokelab.dataset.preregistration import PREREGISTRATION_FILE, hash_plan
from yokelab.paradigms import InputError, ProtocolWarning
from yokelab.paradigms.registry import PARADIGMS
from yokelab.paradigms.tasks.rhi import RhiSettings, RubberHand
from yokelab.runner.cli import app
from yokelab.support.yaml_file import read_document

PROTOCOL = """\
version: 1
paradigm: rhi
rhi: {duration_s: 4, probes: 1}
design: {factors: {position: [right]}}
agent: {model: causal_inference}
simulation: {subjects: 3}
"""
HYPOTHESIS = {"measure": "drift_cm", "term": "stimulation", "levels": ["sync", "async"], "expect": "higher"}
STAIRCASE_PROTOCOL = Path(__file__).parents[2] / "examples" / "studies" / "staircase.yaml"


@pytest.fixture
def protocol_path(tmp_path):
    (path := tmp_path / "study.yaml").write_text(PROTOCOL)
    return path


@pytest.fixture(scope="module")
def registered(tmp_path_factory):
    """The files of a preregistration, and a data set that follows it."""
    (path := tmp_path_factory.mktemp("registered") / "study.yaml").write_text(PROTOCOL)
    return preregister(path), run(path, path.with_name("data"))


@pytest.fixture
def unregistered(registered, tmp_path):
    directory = shutil.copytree(registered[1].path, tmp_path / "data")
    (directory / PREREGISTRATION_FILE).unlink()
    return load(directory)


def compute_hash(source, overrides=None):
    protocol = load_protocol(source, overrides)
    return hash_plan(build_plan(protocol.resolved(), protocol.declaration))


def describe_deviations(dataset, **analysis):
    """Return the paper's text with any warnings, and the planned and actual value of each deviation."""
    items = list(preregistration.describe_sample(build_groups([dataset], analysis)[0].sample))
    texts = [
        item.text
        for item in items
        if isinstance(item, ReportWarning) or (isinstance(item, Method) and item.topic == "analysis")
    ]
    return " ".join(texts), [
        tuple(row) for item in items if isinstance(item, Table) for row in item.rows.to_numpy()
    ]


@pytest.mark.parametrize(
    ("hypothesis", "expected"),
    [
        ("task: rih, measure: drift_cm", "task: unknown task 'rih'. Did you mean 'rhi'"),
        ("measure: drift", "measure: unknown measure 'drift'. Did you mean 'drift_cm'"),
        ("measure: drift_cm, term: 'age:stimulatoin'", "term: unknown factor .* Did you mean 'stimulation'"),
        ("measure: drift_cm, term: position", "term: the design has only one level of position"),
        ("measure: drift_cm, term: age, levels: [1, 2]", "term: unknown factor 'age'"),
        ("measure: drift_cm, term: stimulation, levels: [sync, asnyc]", "levels.1: .* Did you mean 'async'"),
        ("measure: drift_cm, where: {position: left}", "where.position: the design has no level 'left'"),
    ],
)
def test_load_protocol_rejects_unknown_name_in_hypothesis(protocol_path, hypothesis, expected):
    protocol_path.write_text(
        f"{PROTOCOL}analysis:\n  covariates: [age]\n  hypotheses:\n    - {{{hypothesis}}}\n"
    )
    with pytest.raises(InputError, match=f"study.yaml, line 10: analysis.hypotheses.0.{expected}"):
        load_protocol(protocol_path)


@pytest.mark.parametrize(
    ("source", "analysis", "hypothesis"),
    [
        ("rhi", {"covariates": ["age"]}, {"measure": "drift_cm", "term": "stimulation:age"}),
        ("rhi", {"factors": ["sex"]}, {"measure": "ownership", "term": "sex", "levels": ["f", "m"]}),
        ("rhi", {"measures": {"scr": {}}}, {"measure": "scr", "term": "stimulation", "task": "rhi"}),
        ("rhi-window", {}, {"measure": "owned", "term": "delay_s", "levels": [0, 0.3]}),
        ("acce", {}, {"measure": "correct", "term": "soa", "where": {"congruent": "incongruent"}}),
        (STAIRCASE_PROTOCOL, {}, {"measure": "delay_s_threshold", "term": "staircase"}),
    ],
)
def test_load_protocol_accepts_hypothesis_on_added_columns(source, analysis, hypothesis):
    protocol = load_protocol(source, {"analysis": {**analysis, "hypotheses": [hypothesis]}})
    assert protocol.sections.analysis.hypotheses[0].measure == hypothesis["measure"]


def test_preregister_writes_document_and_verifiable_plan(registered):
    files, dataset = registered
    content = json.loads(files.plan_path.read_bytes())
    canonical = json.dumps(content["plan"], sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    assert content["sha256"] == files.sha256 == hashlib.sha256(canonical.encode()).hexdigest()
    assert (content["plan"]["subjects"], content["plan"]["settings"]["offset_cm"]) == (3, 15)
    text = "\n".join(paragraph.text for paragraph in docx.Document(files.document_path).paragraphs)
    for expected in (files.sha256, "Ownership is different", "3 subjects", "for 4 s", "Holm, S. (1979)"):
        assert expected in text
    assert "generalised least squares" in text and "camera" not in text and "rubber or virtual" not in text
    assert (dataset.path / PREREGISTRATION_FILE).read_bytes() == files.plan_path.read_bytes()


def test_preregister_command_writes_markdown_and_never_overwrites(protocol_path, directory_reader):
    out = protocol_path.with_name("plan.md")
    arguments = ["preregister", str(protocol_path), "--subjects", "40", "--out", str(out), "--set"]
    assert (
        CliRunner().invoke(app, [*arguments, "rhi.items=[{about: ownership, text: <b>*a*}]"]).exit_code == 0
    )
    assert "40 subjects" in out.read_text(encoding="utf-8") and r"\<b\>\*a\*" in out.read_text(
        encoding="utf-8"
    )
    before = directory_reader(out.parent)
    with pytest.raises(InputError, match=r"has another plan .* never overwritten"):
        preregister(protocol_path)
    assert directory_reader(out.parent) == before
    out.with_name("study.preregistration.json").unlink()
    with pytest.raises(InputError, match=r"plan\.md exists"):
        preregister(protocol_path, out)
    with pytest.raises(InputError, match="cannot name subjects"):
        preregister(protocol_path, overrides={"analysis.exclusions.subjects": {"07": "ill"}})


@pytest.mark.parametrize(
    ("name", "title"), [("A wide window", "A wide window"), (None, "Simultaneity judgment")]
)
def test_preregister_defines_scores_warns_about_few_trials_and_shows_no_file_name(name, title, tmp_path):
    correlation = {"scores": ["window_width", "response_time"], "confirmatory": True}
    protocol = {"version": 1, "name": name, "paradigm": "simultaneity"}
    protocol["design"] = {"factors": {"delay_s": [-0.4, -0.2, 0, 0.2, 0.4]}, "repetitions": 2}
    (path := tmp_path / "Quilla Zorn.yaml").write_text(
        json.dumps(protocol | {"analysis": {"correlations": [correlation]}})
    )
    with pytest.warns(ProtocolWarning, match="window_width, but each curve has only 10 trials"):
        text = preregister(path, tmp_path / "plan.md").document_path.read_text("utf-8")
    assert text.startswith(f"# Preregistration: {title}\n") and "Zorn" not in text
    for expected in ("Window width correlates with response time", "half maximum", "mean response time"):
        assert expected in text


def test_hash_plan_depends_only_on_content(protocol_path):
    expected = compute_hash(protocol_path)
    same = {"name": "other", "seed": 5, "agent.model": "embodied", "rhi.offset_cm": 15.0, "design.blocks": 1}
    assert compute_hash(protocol_path, same | {"design.factors.stimulation": ["sync", "async"]}) == expected
    changes = ({"rhi.offset_cm": 16}, {"design.order": "fixed"}, {"analysis.hypotheses": [HYPOTHESIS]})
    assert len({expected, *(compute_hash(protocol_path, change) for change in changes)}) == 4


def test_hash_plan_ignores_later_key_at_its_default(protocol_path, monkeypatch):
    class LaterSettings(RhiSettings):
        brush_cm: float = 1.0

    expected = compute_hash(protocol_path)
    monkeypatch.setattr(RubberHand, "Settings", LaterSettings)
    assert compute_hash(protocol_path) == expected != compute_hash(protocol_path, {"rhi.brush_cm": 2})


def test_hash_plan_is_stable_across_releases(registered):
    assert registered[0].sha256 == "c9ca1fe3b166a9cbb7fb93da70cd35b9fa7b63590d0aa9490c7e77b371b777b7"
    assert PARADIGMS.keys() <= read_document(KEYS_FILE).content.keys()


def test_report_states_that_there_were_no_deviations(registered):
    files, dataset = registered
    text, rows = describe_deviations(dataset)
    assert f"preregistered (SHA-256 {files.sha256}). There were no deviations." in text and not rows


@pytest.mark.parametrize(
    ("analysis", "part", "expected"),
    [
        ({"exclusions": {"trial_sd": 3}}, "exclusions", ("analysis.exclusions.trial_sd", "none", "3")),
        (
            {"exclusions": {"subjects": {"002": "Ada"}}},
            "exclusions",
            ("analysis.exclusions.subjects", "none", "002"),
        ),
        ({"covariates": ["slot"]}, "covariates", ("analysis.covariates", "none", "slot")),
        ({"correction": "none"}, "correction", ("analysis.correction", "holm", "none")),
        (
            {"models": {"drift_cm": "drift_cm ~ 1"}},
            "statistical models",
            ("analysis.models.drift_cm", "none", "drift_cm~1"),
        ),
    ],
)
def test_report_lists_changed_analysis_with_or_without_preregistration(
    registered, unregistered, analysis, part, expected
):
    for dataset in (registered[1], unregistered):
        text, rows = describe_deviations(dataset, **analysis)
        assert rows == [expected] and f"in the {part}" in text
        assert ("preregistered" in text) == (dataset is not unregistered)
    assert "deviated from the plan that was stored" in text


def test_report_lists_changed_hypotheses(unregistered):
    assert describe_deviations(unregistered) == ("", [])
    text, rows = describe_deviations(unregistered, hypotheses=[HYPOTHESIS])
    assert "in the hypotheses" in text and [row[2] for row in rows[:-1]] == ["not tested"] * 2
    assert "is higher with synchronous stroking than with asynchronous stroking" in rows[-1][2]


def test_run_warns_and_report_lists_changed_study(registered, protocol_path):
    shutil.copy(registered[0].plan_path, protocol_path.parent)
    protocol = load_protocol(protocol_path, {"rhi.offset_cm": 20, "design.repetitions": 2})
    assert len(check(protocol).warnings) == 2
    with pytest.warns(ProtocolWarning, match="deviates from the preregistration"):
        dataset = run(protocol, protocol_path.with_name("data"), subjects=2)
    text, rows = describe_deviations(dataset)
    assert rows == [
        ("settings.offset_cm", "15", "20"),
        ("design.repetitions", "1", "2"),
        ("subjects", "3", "2"),
    ]
    assert "the task’s settings, the design, and the sample size" in text


@pytest.mark.parametrize("replacement", ['"subjects": 4', "subjects"])
def test_report_does_not_call_edited_plan_preregistered(registered, unregistered, replacement):
    content = registered[0].plan_path.read_text(encoding="utf-8").replace('"subjects": 3', replacement)
    (path := unregistered.path / PREREGISTRATION_FILE).write_text(content, encoding="utf-8")
    text, _ = describe_deviations(unregistered)
    assert "could not be verified" in text and "preregistered" not in text and str(path.parent) not in text
    with pytest.raises(InputError, match=r"no longer matches its hash|is corrupt"):
        attach_preregistration(path, registered[1].path)


def test_attach_preregistration_compares_imported_data(registered, protocol_path, tmp_path):
    table = pd.DataFrame(
        {"id": [*"aabbcc"], "stimulation": ["sync", "async"] * 3, "drift": [3, 1, 4, 1, 2, 0]}
    )
    table.to_csv(tmp_path / "table.csv", index=False)
    dataset = import_tables(tmp_path / "table.csv", "rhi", tmp_path / "data")
    assert describe_deviations(dataset, exclusions={"trial_sd": 3}) == ("", [])
    with pytest.raises(InputError, match="does not exist"):
        attach_preregistration(protocol_path, dataset.path)
    times = import_tables(pd.DataFrame({"subject": 1, "rt": [400, 500]}), "rt", tmp_path / "times")
    with pytest.raises(InputError, match="plans the task 'rhi'"):
        attach_preregistration(registered[0].plan_path, times.path)
    attach_preregistration(registered[0].plan_path, dataset.path)
    text, (row,) = describe_deviations(dataset)
    assert "preregistered" in text and row[1].startswith("Ownership") and row[2] == "not tested"
    assert len(build_groups([dataset], {})[0].settings.hypotheses) == 2
    preregister(protocol_path, tmp_path / "plan.md", subjects=9)
    with pytest.raises(InputError, match="has another plan"):
        attach_preregistration(protocol_path, dataset.path)
