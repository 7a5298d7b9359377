"""Data sets of several tasks: their report, preregistration, export and erasure."""

import json
import shutil

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from yokelab import attach_preregistration, erase, export, load, preregister, report, run
from yokelab.analysis import measure_effects
from yokelab.analysis.reporting.group_building import build_groups
from yokelab.analysis.reporting.scopes import list_scopes
from yokelab.analysis.reporting.sections import preregistration, subjects, tasks
from yokelab.paradigms import InputError
from yokelab.protocols.battery_loading import load_battery
from yokelab.runner import run_sweep
from yokelab.runner.preregistering import find_preregistration, list_plan_warnings

RULE = {"setting": "light_lead_s", "task": "pre", "score": "congruency_effect"}
RULE |= {"limits": [0.0, 0.06], "fallback": 0.03}
PROTOCOL = {
    "version": 1,
    "name": "Tactile attention before and after",
    "task_order": "counterbalanced",
    "design": {"factors": {"shown": ["rubber"]}, "repetitions": 2},
    "cce": {"foreperiod_s": [0.7, 0.7]},
    "sitting": {"instructions": ["Ask Quillon."]},
    "simulation": {"subjects": 6},
    "tasks": [
        {"name": "pre", "paradigm": "cce", "keep_position": True},
        {"name": "mid", "paradigm": "cce", "sitting": {"instructions": ["Ask Zornik."]}},
        {"name": "post", "paradigm": "cce", "design": {"from_tasks": [RULE]}},
    ],
    "analysis": {
        "hypotheses": [
            {"task": task, "measure": "response_time", "term": "congruent"} for task in ("post", "pre", "mid")
        ]
    },
}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("tasks")
    (directory / "study.yaml").write_text(json.dumps(PROTOCOL))
    preregister(directory / "study.yaml", directory / "plan.md")
    run(directory / "study.yaml", directory / "data")
    return directory


@pytest.fixture
def data(directory, tmp_path):
    """A copy of the data, in which subject 002 did not reach `post`."""
    path = shutil.copytree(directory / "data", tmp_path / "data")
    delete_task_files(path, "sub-002", "post")
    return path


def delete_task_files(path, subject, task):
    for file in path.glob(f"{subject}/beh/*_task-{task}_*"):
        file.unlink()


def join_texts(items):
    return " ".join(item.text for item in items if hasattr(item, "text"))


def read_all_text(path):
    return "".join(file.read_text(errors="ignore") for file in path.rglob("*") if file.is_file())


@pytest.mark.report_sections("design", "tasks", "subjects", "measures", "software", "preregistration")
def test_report_corrects_hypotheses_over_tasks_and_states_shared_methods_once(data, mock_figure_rendering):
    written = report(data)
    rows = written.results["tables"]["hypotheses"]["rows"]
    expected = []
    for task in ("post", "pre", "mid"):
        means = measure_effects(load(data, task), "response_time").rows.pivot_table(
            "response_time", "subject", "congruent", observed=True
        )
        expected.append(stats.ttest_rel(*means.to_numpy().T).pvalue)
    assert [(row["hypothesis"], row["task"]) for row in rows] == [
        ("H1", "post"),
        ("H2", "pre"),
        ("H3", "mid"),
    ]
    np.testing.assert_allclose([row["p_adjusted"] for row in rows], multipletests(expected, method="holm")[1])
    page = written.path.read_text()
    for text in (
        "The sample comprised 6",
        "analysed with yokelab",
        "two-sided",
        "In a crossmodal congruency",
    ):
        assert page.count(text) == 1 + (text == "In a crossmodal congruency"), "post has another procedure"
    assert (
        "The design and procedure were as described for the task “pre”" in page
        and "There were no deviations" in page
    )
    assert "pre–mid–post (<i>n</i>\u00a0=\u00a03)" in page and "subject 002 did not reach it" in page
    assert all(
        f"Figure {n}</b>\n<i>Task “{task}”" in page for n, task in enumerate(("pre", "mid", "post"), 1)
    )
    assert f"<h1>{PROTOCOL['name']}</h1>" in page
    results = page[page.index('id="results"') :]
    assert (
        results.index("H1:") < results.index("H2:") < results.index("H3:") < results.index("Exploratory an")
    )
    assert "participants.tsv" not in str(written.results["warnings"])
    alone = report(load(data, "mid"))
    assert (
        alone.path.parent.name == "report-mid" and alone.results["tables"]["hypotheses"]["rows"] == rows[2:]
    )
    assert {task for entry in alone.results["findings"] for task in entry["tasks"]} == {"mid"}


def test_run_marks_no_file_name_or_sweep_name_as_title(tmp_path):
    protocol = {"version": 1, "paradigm": "questionnaire", "simulation": {"subjects": 1}}
    protocol["questionnaire"] = {"items": [{"about": "mood", "text": "I feel well."}]}
    (path := tmp_path / "Quilla Zorn.yaml").write_text(json.dumps(protocol))
    datasets = [run(path, tmp_path / "data"), *run_sweep(path, {"seed": [1, 2]}, tmp_path / "sweep")]
    datasets.append(run(tmp_path / "data/code/protocol.yaml", tmp_path / "again"))
    assert [build_groups([item], {})[0].dataset.study.name for item in datasets] == ["Questionnaire"] * 4


def test_build_groups_applies_overrides_to_the_tasks_that_they_name(data):
    overrides = {"factors": ["task_order"], "exclusions": {"rt_sd": 3, "subjects": {"002": "asleep"}}}
    own = {"exclusions": {"rt_sd": 2}, "hypotheses": [{"measure": "correct", "term": "task_order"}]}
    groups = build_groups([load(data)], overrides, {"post": own})
    assert [group.settings.exclusions.rt_sd for group in groups] == [3, 3, 2]
    assert all("task_order" in group.outcomes["correct"].between for group in groups)
    sample = groups[0].sample
    assert [item.task for item in sample.hypotheses] == ["pre", "mid", "post"]
    assert "no such label" not in join_texts(subjects.describe_sample(sample))
    text = join_texts(preregistration.describe_sample(sample))
    assert "the hypotheses of “post”" in text and "the exclusions of “pre”, “mid”, and “post”" in text
    for arguments, message in (
        (({"hypotheses": [{"measure": "correct"}]},), "so name one with `task`"),
        (({"models": {"drift": "drift ~ 1"}},), "unknown measure"),
        (({}, {"pots": {}}), "no task 'pots'. Did you mean 'post'"),
        (({}, {"post": {"correction": "none"}}), "holds for the whole session"),
    ):
        with pytest.raises(InputError, match=message):
            build_groups([load(data)], *arguments)


def test_tasks_section_states_limits_and_a_task_without_data(data):
    *_, post = build_groups([load(data)], {})
    values = load(data, "post").trials.groupby("subject")["light_lead_s"].first()
    method, warning = tasks.describe_group(post)
    assert "subject’s congruency effect in “pre”" in method.text
    assert f"{(values == 0.06).sum()} had the upper limit (0.06 s" in warning.text
    delete_task_files(data, "sub-*", "post")
    sample = build_groups([load(data)], {})[0].sample
    assert "No subject has data in the task “post”" in join_texts(tasks.describe_sample(sample))
    assert "deviations in the tasks" in join_texts(preregistration.describe_sample(sample))
    assert [*sample.hypothesis_results[1]] == [1]


def test_list_scopes_compares_only_groups_of_the_same_task(directory, data, tmp_path):
    others = [run({"version": 1, "paradigm": name}, tmp_path / name, 1) for name in ("cce", "simultaneity")]
    groups = build_groups([load(data), load(directory / "data"), *others], {})
    pairs = [
        tuple(group.task_label for group in scope.groups)
        for scope in list_scopes(groups)
        if scope.is_comparison
    ]
    assert pairs == [(name, other) for name in ("pre", "mid", "post") for other in (name, "cce")]


def test_list_plan_warnings_names_the_task_or_the_order_that_deviates(directory, tmp_path):
    def list_keys(overrides):
        battery = load_battery(directory / "study.yaml", overrides)
        return [text.split()[0] for text in list_plan_warnings(battery, find_preregistration(battery))]

    assert list_keys({"seed": 5}) == []
    assert list_keys({"tasks.mid.design.repetitions": 3}) == ["tasks.mid.design.repetitions"]
    assert "task_order" in list_keys({"task_order": "fixed"})
    assert "H1: In “post”, response time depends on congruency." in (directory / "plan.md").read_text()
    single = run({"version": 1, "paradigm": "cce"}, tmp_path, 1)
    with pytest.raises(InputError, match=r"plans the tasks pre, mid, and post, but .* has data of 'cce'"):
        attach_preregistration(directory / "study.yaml", single.path)


@pytest.mark.integration
def test_export_redacts_each_task_and_keeps_its_trials(data, tmp_path, bids_errors):
    study = json.loads((data / "code/study.json").read_text())
    for protocol in (*study["protocol"]["tasks"], *(task["protocol"] for task in study["tasks"])):
        protocol["agent"] |= {"model": "/home/yarrow/agents.py:Mine", "twins": {"Xanthe": {}}}
    (data / "code/study.json").write_text(json.dumps(study))
    copy = export(data, tmp_path / "copy", authors="A", license="CC0-1.0")
    for word in ("Quillon", "Zornik", "yarrow", "Xanthe"):
        assert word in read_all_text(data) and word not in read_all_text(copy.path)
    assert all(load(copy.path, task).trials.equals(load(data, task).trials) for task in load(data).tasks)
    assert bids_errors(copy.path) is None
    with pytest.raises(InputError, match="An export has all tasks"):
        export(load(data, "pre"), tmp_path / "other", authors="A", license="CC0-1.0")


def test_erase_removes_a_subject_from_each_task_and_nested_study(data):
    study = json.loads((data / "code/study.json").read_text())
    for protocol in (*study["protocol"]["tasks"], *(task["protocol"] for task in study["tasks"])):
        protocol["agent"]["twins"] = {"001": {}, "003": {}}
    (data / "code/study.json").write_text(json.dumps(study))
    results = [data / "code/task-mid_exhibits.npz", data / "derivatives/report-mid/report.html"]
    results[1].parent.mkdir(parents=True)
    for path in results:
        path.touch()
    erase(data, "001", yes=True)
    text = (data / "code/study.json").read_text()
    assert '"001"' not in text and text.count('"003"') == 6
    assert not any(path.exists() for path in results) and not list(data.rglob("*sub-001*"))
    assert load(data, "post").subjects == ["003", "004", "005", "006"]
