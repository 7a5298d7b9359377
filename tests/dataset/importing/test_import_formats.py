"""Tests of importing other tools' exports and ambiguous tables. All values are synthetic."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from scipy import stats

from yokelab.dataset import import_tables
from yokelab.dataset.importing import recognition
from yokelab.dataset.importing.tasks import TASKS
from yokelab.support.errors import InputError

FIXTURE_DIRECTORY = Path(__file__).with_name("imports")


@pytest.fixture
def file_importer(tmp_path):
    """A function that imports a file, selecting the first answer to each ambiguity in the draft."""

    def import_file(name, task="rt", questions=0, **options):
        if not questions:
            return import_tables(FIXTURE_DIRECTORY / name, task, tmp_path / "data", **options)
        with pytest.raises(InputError) as caught:
            import_tables(FIXTURE_DIRECTORY / name, task, tmp_path / "data", **options)
        assert len(re.findall(r"(?m)^\d+\. ", str(caught.value))) == questions
        draft = tmp_path / "data-mapping.yaml"
        draft.write_text(re.sub(r"(  ## .*\n)  # -", r"\1  -", draft.read_text()))
        return import_tables(FIXTURE_DIRECTORY / name, None, tmp_path / "data", draft)

    return import_file


def count_outcomes(dataset):
    """Return the numbers of subjects, trials, errors and misses."""
    trials = dataset.trials
    answered = trials[trials["status"] == "ok"]
    errors = int((~answered["correct"]).sum()) if "correct" in trials else 0
    return len(dataset.subjects), len(trials), errors, len(trials) - len(answered)


def compute_mean_times(dataset):
    """Return the mean correct response times in ms: congruent and incongruent, or overall."""
    trials = dataset.trials
    if "correct" in trials:
        trials = trials[trials["correct"].fillna(False).astype(bool)]
    times = 1000 * trials["response_time"]
    return times.groupby(~trials["congruent"]).mean().tolist() if "congruent" in trials else [times.mean()]


def get_summary_text(dataset):
    return " ".join(dataset.account)


PSYTOOLKIT = {"format": "psytoolkit", "columns": {"rt": "D", "correct": 3}}


@pytest.mark.parametrize(
    ("name", "options", "format_name", "expected", "expected_times"),
    [
        ("gorilla.csv", {}, "Gorilla", (2, 8, 2, 0), [510, 600]),
        ("jspsych.csv", {}, "jsPsych", (1, 4, 0, 0), [460]),
        ("jspsych.json", {}, "jsPsych", (2, 4, 0, 0), [400, 500]),
        ("jatos.txt", {}, "jsPsych", (2, 4, 0, 0), [400, 500]),
        ("eprime.txt", {}, "E-Prime", (2, 8, 2, 0), [410, 500]),
        ("opensesame.csv", {"questions": 1}, "OpenSesame", (2, 8, 0, 0), [510, 610]),
        ("key-lists.csv", {}, "PsychoPy", (2, 4, 0, 0), [650]),
        ("quit-early/*", {}, "PsychoPy", (2, 4, 0, 0), [650]),
        ("signed-rt.csv", {}, "HDDM", (2, 6, 2, 0), [650]),
        ("psytoolkit.txt", PSYTOOLKIT, "PsyToolkit", (1, 4, 1, 1), [575]),
        ("timeout-code.csv", {"questions": 1}, "a plain table", (2, 8, 2, 2), [550]),
        ("no-headings.csv", {"questions": 2}, "a plain table", (1, 4, 0, 0), [600]),
        ("same-heading.csv", {"questions": 1}, "a plain table", (2, 4, 0, 0), [410, 510]),
        ("noted-ids.csv", {"questions": 3}, "a plain table", (8, 13, 0, 0), [560]),
        ("spaces.txt", {}, "a plain table", (2, 4, 0, 0), [400, 500]),
        ("yes-no.tsv", {}, "a plain table", (2, 4, 1, 0), [2000 / 3]),
    ],
)
def test_import_tables_reads_known_response_times(
    file_importer, name, options, format_name, expected, expected_times
):
    dataset = file_importer(name, **options)
    assert count_outcomes(dataset) == expected
    assert compute_mean_times(dataset) == pytest.approx(expected_times)
    assert f"Format: {format_name}" in get_summary_text(dataset)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("qualtrics.csv", {"ownership": [6, 2]}),
        ("two-heading-rows.xlsx", {"drift_cm": [3, 1], "ownership": [2, -1]}),
        ("drift-pre-post.csv", {"drift_cm": [2.5, 0.5]}),
        ("likert.csv", {"ownership": [1, -1], "control": [-1, -1.8]}),
    ],
)
def test_import_tables_reads_known_rhi_values_without_warnings(file_importer, name, expected):
    dataset = file_importer(name, "rhi")
    means = dataset.trials.groupby("stimulation")[list(expected)].mean().loc[["sync", "async"]]
    assert means.to_dict("list") == expected
    assert not dataset.study.details["notes"]


@pytest.mark.parametrize("name", ["bids/*", "bids"])
def test_import_tables_merges_bids_runs_of_one_subject(file_importer, name):
    trials = file_importer(name, levels={"subject": {"03": "third"}}, keep_ids=True).trials
    means = trials.pivot_table("response_time", "subject", "congruent")
    t_test = stats.ttest_rel(means[False], means[True])
    assert means.index.tolist() == ["01", "02", "third"] and set(trials["block"]) == {1, 2}
    assert (t_test.statistic, t_test.pvalue) == pytest.approx((4.76, 0.041), abs=0.005)


def test_import_tables_keeps_bids_sessions_and_separates_tasks(tmp_path):
    for source in (FIXTURE_DIRECTORY / "bids").iterdir():
        subject, run = re.findall(r"-(\d+)", source.name)
        for root in ("raw", "raw/derivatives/clean"):
            (directory := tmp_path / root / f"sub-{subject}/ses-{run}/func").mkdir(parents=True)
            shutil.copy(source, directory / f"sub-{subject}_ses-{run}_task-arrows_events.tsv")
    (tmp_path / "raw/participants.tsv").write_text("participant_id\trt\nsub-01\t3\n")
    (tmp_path / "raw/sub-01/sub-01_ses-1_task-other_events.tsv").write_text(
        "congruency\tresponse_time\nc\t0.9\n"
    )
    with pytest.raises(InputError, match="--where task=arrows"):
        import_tables(tmp_path / "raw", "rt", tmp_path / "raw/data")
    for _ in range(2):  # the second import finds its own output in the input directory
        dataset = import_tables(tmp_path / "raw", "rt", tmp_path / "raw/data", where="task=arrows")
    assert dataset.trials.groupby(["subject", "session"]).size().tolist() == [4] * 6
    assert (dataset.path / "sub-03/ses-2/beh/sub-03_ses-2_task-rt_beh.tsv").exists()


def test_import_tables_separates_ids_that_restart_in_each_group(file_importer, importer):
    dataset = file_importer("ids-per-group.csv", questions=1, factors="group")
    means = dataset.trials.groupby(["group", "subject"])["response_time"].mean()
    t_test = stats.ttest_ind(means["old"], means["young"])
    assert (t_test.df, t_test.statistic) == pytest.approx((6, 1.74), abs=0.005)
    assert dataset.declaration.factor("group").between
    assert len(importer((FIXTURE_DIRECTORY / "ids-per-group.csv").read_text(), within="group").subjects) == 4


def test_import_tables_names_subjects_with_empty_cells(file_importer):
    assert "by distance: 1, 2, 3, and 4" in get_summary_text(
        file_importer("missing-cell.csv", "rhi", factors="distance")
    )


def test_import_tables_gives_advice_for_eprime_log_and_missing_header(file_importer):
    with pytest.raises(InputError, match=r"log that E-Prime writes.*E-DataAid"):
        file_importer("eprime-log.txt")
    with pytest.raises(InputError, match=r"(?s)no header.*--format psytoolkit.*--column rt=4"):
        file_importer("psytoolkit.txt")


def test_import_tables_skips_and_names_files_without_trials(tmp_path):
    directory = shutil.copytree(FIXTURE_DIRECTORY / "quit-early", tmp_path / "raw")
    (directory / "~$a.xlsx").write_bytes(b"\x05owner")
    (directory / "d.csv").write_text("")
    dataset = import_tables(directory / "*", "rt", tmp_path / "data")
    assert dataset.subjects == ["a", "b"] and "left out: c.csv and d.csv" in get_summary_text(dataset)


EXPORTS = {
    "lab.js": """\
sender,sender_type,sender_id,duration,ended_on,response,correct
Fixation,canvas.Screen,0_0,500,timeout,,
Practice,canvas.Screen,0_1,900,response,f,true
Stimulus,canvas.Screen,1_1,400,response,f,true
Trial,flow.Sequence,1,900,completion,,
Stimulus,canvas.Screen,2_1,600,response,j,false
Stimulus,canvas.Screen,3_1,2000,timeout,,
""",
    "E-Prime": """\
C:\\data\\arrows.edat2
ExperimentName,Subject,Session,Running[Trial],Target.ACC,Target.RESP,Target.RT
Arrows,1,1,PracList,1,f,900
Arrows,1,1,Main,1,f,400
Arrows,1,1,Rest,NULL,NULL,NULL
Arrows,1,1,Main,0,j,600
Arrows,1,1,Main,0,,0
""",
    "Inquisit": """\
subject,blockcode,trialcode,response,correct,latency
1,practice,target,18,1,900
1,test,fixation,0,1,500
1,test,target,18,1,400
1,test,target,23,0,600
1,test,target,0,0,2000
""",
    "Gorilla (Task Builder 1)": """\
Participant Private ID,Trial Number,Screen Name,Zone Type,Reaction Time,Attempt,Correct,Timed Out,display
1,1,Target,response_keyboard,900,1,1,,Practice
1,1,Cue,timelimit_screen,200,,0,,Task
1,1,Target,response_keyboard,400,1,1,,Task
1,2,Target,response_keyboard,600,1,0,,Task
1,3,Target,response_keyboard,2000,,0,1,Task
""",
    "Gorilla (Task Builder 2)": """\
Participant Private ID,Trial Number,Display,Screen,Response Type,Response,Reaction Time,Correct
1,1,Welcome,Text,continue,,5000,1
1,1,Practice,Target,response,f,900,1
1,1,Task,Cue,timedOut,,200,0
1,1,Task,Target,response,f,400,1
1,2,Task,Target,response,j,600,0
1,2,Task,Target,response,f,1100,1
1,3,Task,Target,timedOut,,2000,0
""",
    "OpenSesame": """\
"subject_nr","practice","text","response","response_time","correct"
"1","yes","Press \\"f\\", or \\"j\\"","f","900","1"
"1","no","C:\\data\\","f","400","1"
"1","no","","j","600","0"
"1","no","","None","2000","0"
""",
    "PsychoPy": """\
participant,prac.thisN,trials.thisN,key.keys,key.corr,key.rt,trials.key.corr,trials.key.rt
1,0,,f,1,0.9,,
1,,0,f,1,0.4,1,0.4
1,,1,j,0,0.6,0,0.6
1,,2,None,0,,0,
""",
    "jsPsych": f"""\
trial_type,trial_index,time_elapsed,task,stimulus,rt,response,correct
html-keyboard-response,0,1,,{"x" * 140_000},5000,x,
html-keyboard-response,1,2,practice,>,900,f,true
html-keyboard-response,2,3,test,>,400,f,true
html-keyboard-response,3,4,test,>,600,j,false
html-keyboard-response,4,5,test,>,null,null,false
""",
}


@pytest.mark.parametrize("format_name", EXPORTS)
def test_import_tables_classifies_practice_errors_and_misses_per_format(importer, format_name):
    dataset = importer(EXPORTS[format_name])
    trials = dataset.trials
    assert trials["response_time"].fillna(0).tolist() == [0.9, 0.4, 0.6, 0]
    assert trials["practice"].tolist() == [True, False, False, False]
    assert trials["status"].tolist() == ["ok", "ok", "ok", "miss"]
    assert trials["correct"][:3].tolist() == [True, True, False]
    assert f"Format: {format_name}." in get_summary_text(dataset)


def test_import_tables_accepts_user_defined_format(importer, tmp_path):
    builtin_format = Path(recognition.__file__).with_name("formats") / "inquisit.yaml"
    custom_format = tmp_path / "tool.yaml"
    custom_format.write_text(
        builtin_format.read_text().replace("latency", "lag").replace("Inquisit", "Our tool")
    )
    (tmp_path / "lab.yaml").write_text("format: tool.yaml")
    for options in (
        {"format": str(custom_format)},
        {"mapping": custom_format},
        {"mapping": tmp_path / "lab.yaml"},
    ):
        dataset = importer(EXPORTS["Inquisit"].replace("latency", "lag"), **options)
        assert count_outcomes(dataset) == (1, 4, 1, 1) and "Format: Our tool" in get_summary_text(dataset)
    assert count_outcomes(importer(EXPORTS["Inquisit"], format="plain", columns="practice=")) == (1, 5, 2, 0)


def test_import_tables_does_not_pool_jatos_results_without_id(importer):
    results = [[{"trial_type": "a", "trial_index": 0, "time_elapsed": 0, "rt": time}] for time in (400, 500)]
    text = "".join(map(json.dumps, results))
    with pytest.raises(InputError, match="--column subject=result"):
        importer(text)
    assert importer(text, columns={"subject": "result"}).subjects == ["1", "2"]


def test_import_tables_uses_spss_labels_for_levels_but_not_ratings(tmp_path):
    table = pd.DataFrame({"id": [1, 1, 2, 2], "stimulation": [1, 2, 1, 2], "ownership": [7, 1, 99, 2]})
    labels = {"stimulation": {1: "Synchronous", 2: "Asynchronous"}, "ownership": {1: "No", 7: "Fully"}}
    path = tmp_path / "study.sav"
    pyreadstat.write_sav(table, path, variable_value_labels=labels, missing_ranges={"ownership": [99]})
    trials = import_tables(path, "rhi", tmp_path / "data").trials
    assert trials["stimulation"].tolist() == ["sync", "async"] * 2
    assert trials["ownership"].fillna(0).tolist() == [7, 1, 0, 2]


def test_import_tables_uses_spss_labels_of_each_file(tmp_path):
    for subject, labels in enumerate([{1: "sync", 2: "async"}, {1: "async", 2: "sync"}], 1):
        table = pd.DataFrame({"id": subject, "stimulation": [1, 2], "drift": [2, 1.5]})
        pyreadstat.write_sav(
            table, tmp_path / f"{subject}.sav", variable_value_labels={"stimulation": labels}
        )
    trials = import_tables(tmp_path, "rhi", tmp_path / "data").trials
    assert trials["stimulation"].tolist() == ["sync", "async", "async", "sync"]


def test_import_tables_matches_multiline_header_and_reports_cell_errors(tmp_path):
    workbook = Workbook()
    for row in (["Who", "Time\nto press"], ["a", 400], ["a", "#DIV/0!"]):
        workbook.active.append(row)
    workbook.save(path := tmp_path / "study.xlsx")
    with pytest.raises(InputError, match="'#DIV/0!' is not a number"):
        import_tables(path, "rt", tmp_path / "data", columns={"subject": "A", "rt": "Time to press"})


def test_import_tables_ignores_misaligned_group_headers(importer):
    with pytest.raises(InputError, match="several columns"):
        importer(",Async,,Sync,\nDrift,Ownership,Drift,Ownership,ID\n1,-1,3,2,a\n0,-2,2,3,b\n", task="rhi")


@pytest.mark.parametrize(
    "option",
    [
        {"join_files": True},
        {"levels": {"subject": {"c": "a"}}},
        {"missing": 99},
        {"genuine": 99},
        {"misses": "rt>9000"},
        {"practice": "subject=c"},
        {"fill_down": "subject"},
        {"scale": "1..7"},
        {"length_unit": "cm"},
        {"positive": "left"},
        {"hand": "left"},
        {"sheet": "Data"},
    ],
    ids=lambda option: next(iter(option)),
)
def test_import_tables_rejects_unused_option_but_warns_for_mapping_file(importer, tmp_path, option):
    table = "subject,rt\na,400\nb,500\n"
    with pytest.raises(InputError, match="have no effect"):
        importer(table, **option)
    (tmp_path / "lab.yaml").write_text(json.dumps(option))
    assert "lab.yaml change nothing" in get_summary_text(importer(table, mapping=tmp_path / "lab.yaml"))


def test_import_tables_reports_all_ambiguities_and_keeps_edited_draft(file_importer, tmp_path):
    table = "Who,congruent,Time\na,A,400\na,i,-999\nb,A,450\nb (late),i,500\nc,A,410\nc,i,slow\n"
    (source := tmp_path / "table.csv").write_text(table)
    assert count_outcomes(file_importer(source, questions=6)) == (3, 6, 0, 2)
    edited_draft = (tmp_path / "data-mapping.yaml").read_text()
    with pytest.raises(InputError, match=r"data-mapping-2\.yaml"):
        import_tables(source, "rt", tmp_path / "data")
    assert (tmp_path / "data-mapping.yaml").read_text() == edited_draft


@settings(max_examples=15)
@given(st.text("a1:=#'\"\\{$ é左", min_size=1, max_size=6))
def test_import_tables_round_trips_any_text_through_draft(tmp_path_factory, text):
    directory = tmp_path_factory.mktemp("draft")
    table = pd.DataFrame({"rt": [400, f"x{text}x", 500], "congruent": ["c", "c", f"x{text}x"]})
    table.to_csv(directory / "table.csv", index=False)
    with pytest.raises(InputError):
        import_tables(directory / "table.csv", "rt", directory / "data")
    draft = directory / "data-mapping.yaml"
    draft.write_bytes(re.sub(rb"(  ## .*\n)  # -", rb"\1  -", draft.read_bytes()))
    trials = import_tables(directory / "table.csv", None, directory / "data", draft).trials
    assert (trials["status"].tolist(), trials["congruent"].tolist()) == (
        ["ok", "miss", "ok"],
        [True, True, False],
    )


def test_import_tables_generic_modules_name_no_task_or_factor():
    names = [*TASKS.keys() - {"rt"}, "stimulation", "congruent", "soa", "drift", "ownership"]
    for path in Path(recognition.__file__).parent.glob("*.py"):
        assert not re.findall(rf"\b({'|'.join(names)})(\b|_)", path.read_text(encoding="utf-8")), path
