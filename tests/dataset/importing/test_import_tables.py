"""Tests of importing hand-typed tables. Each rejection is retried with the option that it suggests."""

import itertools
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from yokelab.dataset import import_tables
from yokelab.dataset.importing import files
from yokelab.dataset.importing.subjects import make_bids_labels
from yokelab.dataset.tables.text_matching import parse_number
from yokelab.support.errors import InputError

RT_TABLE = "subject,congruent,rt,correct\nP1,comp,512,1\nP1,incomp,634,0\nP2,comp,450,1\nP2,incomp,1204,1\n"
RHI_TABLE = "id,stimulation,drift\nP1,sync,2.5\nP1,async,1\nP2,sync,3\nP2,async,0.5\n"


def expect_input_error(*phrases):
    return pytest.raises(InputError, match="(?s)" + ".*".join(map(re.escape, phrases)))


def get_summary_text(dataset):
    return " ".join(dataset.account)


def test_import_tables_reads_plain_table_without_options(importer):
    dataset = importer(RT_TABLE)
    assert dataset.trials.to_dict("list") == {
        "subject": ["P1", "P1", "P2", "P2"],
        "trial": [1, 2, 1, 2],
        "attempt": [1] * 4,
        "block": [1] * 4,
        "practice": [False] * 4,
        "status": ["ok"] * 4,
        "congruent": [True, False, True, False],
        "correct": [True, False, True, True],
        "response_time": [0.512, 0.634, 0.45, 1.204],
    }
    assert set(dataset.participants["kind"]) == {"human"}
    assert [(measure.column, measure.factors) for measure in dataset.declaration.measures] == [
        ("response_time", ("congruent",)),
        ("correct", ("congruent",)),
    ]
    assert "2 participants with 4 trials" in get_summary_text(dataset) and "read in ms" in get_summary_text(
        dataset
    )


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + RT_TABLE.replace(",", ";").replace("\n", "\r\n") + ";;;\r\n",
        RT_TABLE.replace(",", "\t").replace("\n", "\r"),
        "sep=,\nFlanker study, March\nparticipant,all\n\n" + RT_TABLE.replace(",", " , ").upper(),
        RT_TABLE.replace("\n", ",\n").replace("P2,comp", "subject,congruent,rt,correct,\n\nP2,comp"),
        RT_TABLE.replace("1204", '"1,204.0"').replace(",1\n", ",WAHR\n").replace(",0\n", ",FALSCH\n"),
        RT_TABLE.replace("1204", "1\u202f204").replace("512", "５１２").replace("P1,", "P1\u200b\u00a0,", 1),
        RT_TABLE.replace(",", ";").replace("1204", "1.204").replace("512", "512,0"),
    ],
)
def test_import_tables_gives_same_trials_for_any_csv_dialect(importer, content):
    pd.testing.assert_frame_equal(importer(content).trials, importer(RT_TABLE).trials)


def test_import_tables_reads_decimal_comma_and_byte_order_mark(importer):
    trials = importer("\ufeffrt;response\r\n0,512;thumb\r\n1,204;index\r\n").trials
    assert trials["response_time"].tolist() == [0.512, 1.204]
    assert trials["response"].tolist() == ["thumb", "index"]


def test_import_tables_never_confuses_milliseconds_with_seconds(importer):
    with expect_input_error("cannot be a response time in s", "--rt-unit ms"):
        importer(RT_TABLE, rt_unit="s")
    with expect_input_error("--rt-unit s"):
        importer("rt\n0.5\n0.6\n", rt_unit="ms")
    with expect_input_error("does not determine the unit"):
        importer("rt\n61\n72\n")
    with expect_input_error("one unit"):
        importer("rt\n512\n634\n701\n", "rt\n0.512\n0.634\n")
    with expect_input_error("row 4", "--genuine 512"):
        importer("rt\n0.4\n0.5\n512\n0.6\n")
    with expect_input_error("row 3", "0.634 may be in seconds"):
        importer("rt\n512\n0.634\n701\n")


@pytest.mark.parametrize(("number_text", "decimal"), [("1,204", "point"), ("1.204", "comma")])
def test_import_tables_queries_ambiguous_thousands_separator(importer, number_text, decimal):
    table = RT_TABLE.replace(",", "\t").replace("1204", number_text)
    with expect_input_error("row 5", "1204 with a", f"--decimal {decimal}"):
        importer(table)
    assert importer(table, decimal=decimal).trials["response_time"].max() == 1.204


@given(st.integers(-(10**9), 10**9), st.sampled_from([",.", ".,", " ,", "'."]))
def test_parse_number_reads_each_locale(hundredths, marks):
    text = f"{hundredths / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert parse_number(text, marks[1]) == hundredths / 100


@pytest.mark.parametrize("code", ["99", "-1", "0", "9999", "-999.0"])
def test_import_tables_never_reads_missing_code_as_time(importer, code):
    table = RT_TABLE.replace("450", code)
    with expect_input_error("row 4, column 'rt'", f"--missing rt={code}", f"--genuine {code}"):
        importer(table)
    for missing in (f"rt={code}", code):
        trials = importer(table, missing=[missing]).trials
        assert trials["status"].tolist() == ["ok", "ok", "miss", "ok"]
        assert trials["correct"].tolist() == [True, False, True, True]


def test_import_tables_rejects_frequent_in_range_code_and_warns_if_rare(importer):
    times = "rt\n" + "".join(f"{time}\n" for time in range(400, 1400, 10))
    with expect_input_error("--missing rt=999"):
        importer(times + "999\n" * 8)
    assert "--missing rt=999" in get_summary_text(importer(times + "999\n"))
    assert "999" not in get_summary_text(importer(times + "999\n" * 8, genuine=[999]))
    with expect_input_error("as a time limit would", "--missing rt=2000"):
        importer(times + "2000\n" * 8)


@pytest.mark.parametrize("word", ["null", "NA", "None", "n/a", "#N/A", ""])
def test_import_tables_reads_missing_token_as_miss_and_never_as_id(importer, word):
    dataset = importer(RT_TABLE.replace("450", word))
    assert dataset.trials["status"].tolist() == ["ok", "ok", "miss", "ok"]
    assert "1 for response_time" in get_summary_text(dataset)
    with expect_input_error("row 4", "no ID"):
        importer(RT_TABLE.replace("P2,comp", f"{word},comp"))


@pytest.mark.parametrize("note", ["P2 (moved)", "P2?", "see P2", "p2", "P02", "fell asleep", "Total"])
def test_import_tables_never_reads_annotated_id_as_new_participant(importer, note):
    table = RT_TABLE + f"{note},comp,500,1\n"
    with expect_input_error("row 6", note):
        importer(table)
    assert importer(table, levels={"subject": {note: "P2"}}).subjects == ["P1", "P2"]


def test_import_tables_accepts_atypical_ids_with_all_trials(importer):
    ids = ["5f3a9c", "ab12cd", "Mary Jo", "1.0", "1.5", "15"]
    dataset = importer(
        "subject,rt\n" + "".join(f"{name},{time}\n" for name in ids for time in (400, 500)), keep_ids=True
    )
    labels = dict(zip(dataset.participants["original_id"], dataset.subjects, strict=True))
    assert [labels[name] for name in ids] == ["5f3a9c", "ab12cd", "MaryJo", "1", "1x5", "15"]


@given(st.lists(st.text("aA1 ./é参", min_size=1, max_size=3) | st.text(min_size=1), unique=True))
def test_make_bids_labels_returns_valid_case_insensitively_unique_labels(ids):
    labels = make_bids_labels(ids).values()
    assert all(re.fullmatch("[A-Za-z0-9]{1,64}", label) for label in labels)
    assert len({label.casefold() for label in labels}) == len(ids)


def test_import_tables_preserves_and_escapes_user_text(importer, bids_errors, tmp_path):
    texts = ["<script>alert(1)</script>", "=1+1", "$x$", "../up", "参加者", "007", 'a "b"', "@x"]
    rows = [
        {"subject": name, "rt": 400 + index, "Größe ~ x": level, "../": level}
        for name in texts
        for index, level in enumerate(texts)
    ]
    dataset = importer(
        pd.DataFrame(rows).to_csv(index=False),
        factors=["Größe ~ x"],
        keep=["../"],
        name="=1+1",
        keep_ids=True,
    )
    assert sorted(dataset.participants["original_id"]) == sorted(texts)
    assert dataset.trials["grosse_x"].tolist() == dataset.trials["column"].tolist() == texts * len(texts)
    for path in dataset.path.rglob("*.tsv"):
        assert not re.search(r"(?m)(^|\t)[=@]", path.read_text(encoding="utf-8"))
    assert [path.name for path in tmp_path.iterdir()] == ["0"]
    assert bids_errors(dataset.path) is None


def test_import_tables_does_not_read_error_column_as_accuracy(importer):
    table = "rt,Error\n400,0\n500,1\n600,0\n"
    assert importer(table).trials["correct"].tolist() == [True, False, True]
    with expect_input_error("--column error=Error"):
        importer(table, columns={"correct": "Error"})


def test_import_tables_queries_unknown_levels(importer):
    table = RT_TABLE.replace("incomp", "B").replace("comp,", "A,")
    with expect_input_error(
        "--level congruent:A=true", "--column condition=congruent", "--level congruent:B=false"
    ):
        importer(table)
    recoded_dataset = importer(table, levels={"congruent": {"a": True, "B": "incongruent"}})
    assert recoded_dataset.trials["congruent"].tolist() == [True, False] * 2
    assert importer(table, columns={"condition": "congruent"}).declaration.factors == {
        "condition": ("A", "B")
    }


def test_import_tables_applies_filters_and_extra_factors(importer):
    rows = itertools.product(["s1", "s2"], ["c", "i"], [1000, 250], ["FALSE", "TRUE"])
    table = "subject,congruency,SOA (ms),outlier,rt,group,age\n" + "".join(
        f"{name},{kind},{soa},{outlier},{400 + soa},g{name},3{name[1]}\n" for name, kind, soa, outlier in rows
    )
    dataset = importer(table, where="outlier!=1", factors=["soa (ms)", "group"], keep="age")
    assert dataset.declaration.factors == {"soa_ms": (250, 1000), "group": ("gs1", "gs2")}
    assert dataset.declaration.measures[0].factors == ("congruent", "soa_ms", "group")
    assert [dataset.declaration.factor(name).between for name in ("soa_ms", "group")] == [False, True]
    assert "soa_ms, within subjects" in get_summary_text(
        dataset
    ) and "group, between subjects" in get_summary_text(dataset)
    assert dataset.trials["age"].tolist() == [31] * 4 + [32] * 4
    assert dataset.study.details["skipped"] == {"failing the test outlier!=1": 8}
    assert len(importer(table, where=["rt<1000", "subject=s1,s3"]).trials) == 4
    assert "no row has 'maybe'" in get_summary_text(importer(table, where="outlier!=maybe"))


def test_import_tables_excludes_confounded_factor_from_model(importer):
    table = "rt,congruent,condition\n400,1,left\n410,1,right\n500,0,conflict\n"
    dataset = importer(table)
    assert dataset.declaration.measures[0].factors == ("congruent",) and "not modelled" in get_summary_text(
        dataset
    )


def test_import_tables_marks_or_queries_practice_trials(importer):
    table = "subject,{},rt\n1,{},900\n1,7,400\n1,7,410\n1,9,420\n"
    trials = importer(table.format("block", "Practice")).trials
    assert (trials["practice"].tolist(), trials["block"].tolist()) == ([True] + [False] * 3, [0, 1, 1, 2])
    with expect_input_error("--practice word=practice", "--column practice="):
        importer(table.format("word", "practice"))
    assert importer(table.format("word", "practice"), practice="word=practice").trials["practice"].sum() == 1
    assert not importer(table.format("word", "practice"), columns={"practice": ""}).trials["practice"].any()


def test_import_tables_reads_psychopy_instructions_practice_and_miss(importer):
    table = """\
congruent,practice_loop.thisN,blocks.thisN,trials.thisN,go.keys,go.rt,key.keys,key.corr,key.rt,participant,
,,,,space,12.5,,,,7,
1,0,,,,,left,1,0.9,7,
1,,0,0,,,left,1,[0.41],7,
0,,0,1,,,None,0,,7,
0,,0,,space,3.1,,,,7,
0,,1,0,,,right,0,0.52,7,
"""
    with expect_input_error("--column rt=key.rt", "--column rt=go.rt"):
        importer(table)
    dataset = importer(table, columns={"rt": "key.rt"})
    assert dataset.trials["practice"].tolist() == [True, False, False, False]
    assert dataset.trials["status"].tolist() == ["ok", "ok", "miss", "ok"]
    np.testing.assert_equal(dataset.trials["response_time"].to_numpy(), [0.9, 0.41, np.nan, 0.52])
    assert dataset.study.details["skipped"] == {"holding no trial": 2}


def test_import_tables_filters_jspsych_instructions_and_fixations(importer):
    table = """\
trial_type,trial_index,time_elapsed,task,rt,response
html-keyboard-response,0,5000,,4800,x
html-keyboard-response,1,5500,fixation,null,null
html-keyboard-response,2,6000,response,420,f
html-keyboard-response,3,8000,response,null,null
html-keyboard-response,4,8500,response,380,j
"""
    with expect_input_error("--where task=response"):
        importer(table)
    assert importer(table, where="task=response").trials["status"].tolist() == ["ok", "miss", "ok"]


def test_import_tables_drops_opensesame_timeout_as_response_time(importer):
    trials = importer("subject_nr,response,response_time\n1,z,512.5\n1,None,2000.3\n1,m,480.1\n").trials
    assert trials["status"].tolist() == ["ok", "miss", "ok"] and trials["response_time"].count() == 2


def test_import_tables_never_silently_pools_or_duplicates_participants(importer):
    assert importer("rt,note\n400,a\n", "RT,note\n500,b\n").subjects == ["file0", "file1"]
    with expect_input_error("--column subject=NAME"):
        importer(RT_TABLE.replace("subject", "who"))
    sessions = "subject,rt\n0,400\n0,410\n", "subject,rt\n0,500\n0,510\n"
    with expect_input_error("--join-files", "--column subject="):
        importer(*sessions)
    assert importer(*sessions, join_files=True).trials["trial"].tolist() == [1, 2, 3, 4]
    assert importer(*sessions, columns={"subject": ""}).subjects == ["file0", "file1"]
    with expect_input_error("has the same content"):
        importer(RT_TABLE, RT_TABLE)


def test_import_tables_fills_down_empty_cells_on_request(importer):
    table = "id,stimulation,drift\nP1,sync,2\n,,3\n,async,1\nP2,sync,2.5\n"
    with expect_input_error("row 3", "--fill-down stimulation"):
        importer(table, task="rhi")
    with expect_input_error("row 3", "--fill-down id"):
        importer(table, task="rhi", fill_down="stimulation")
    trials = importer(table, task="rhi", fill_down=["id", "stimulation"]).trials
    assert (trials["subject"] + trials["stimulation"]).tolist() == ["P1sync", "P1sync", "P1async", "P2sync"]


def test_import_tables_derives_acce_congruency_and_accuracy(importer, acce_dataset):
    simulated = acce_dataset.trials.query("subject == '001' and status == 'ok'").reset_index()
    input_columns = [
        "subject",
        "practice",
        "orientation",
        "distractor",
        "finger",
        "soa",
        "response",
        "response_time",
    ]
    table, compared_columns = (
        simulated[input_columns].to_csv(index=False),
        [*input_columns, "congruent", "correct"],
    )
    dataset = importer(table, task="acce")
    pd.testing.assert_frame_equal(
        dataset.trials[compared_columns], simulated[compared_columns], check_dtype=False
    )
    assert dataset.declaration.factors == acce_dataset.declaration.factors
    assert dataset.declaration.measures == acce_dataset.declaration.measures
    assert (importer(table, task="acce", hand="left").trials["congruent"] != simulated["congruent"]).all()
    assert "differs" in get_summary_text(
        importer(simulated[compared_columns].to_csv(index=False), task="acce", hand="left")
    )
    with expect_input_error("nor as finger", "--column congruent=NAME"):
        importer(table.replace("finger", "digit"), task="acce")


def test_import_tables_reshapes_wide_rhi_table_with_shared_baseline(importer):
    table = "ID;Pre;Post left sync;Post left async;postRightSync;Q1;Q2\nA;1;-2;0,5;4;5;6\nB;0;-3;0;2;7;\n"
    trials = importer(table, task="rhi", columns={"ownership_right_sync": "Q1,Q2"}).trials
    cells = (trials["position"] + " " + trials["stimulation"]).tolist()
    assert cells == ["left sync", "left async", "right sync"] * 2
    assert trials["drift_cm"].tolist() == [-3, -0.5, 3, -3, 0, 2]
    assert trials["ownership"].dropna().tolist() == [5.5, 7]


def test_import_tables_does_not_guess_drift_direction(importer):
    table = "id,position,condition,drift\nA,left,sync,2\nA,center,sync,0.5\nA,right,sync,3\n"
    with expect_input_error("on the left", "--positive towards"):
        importer(table, task="rhi")
    drifts = {
        direction: importer(table, task="rhi", positive=direction).trials["drift_cm"]
        for direction in ("towards", "left")
    }
    assert (drifts["towards"].tolist(), drifts["left"].tolist()) == ([-2, 0.5, 3], [-2, -0.5, -3])
    with expect_input_error("--positive away"):
        importer(RHI_TABLE.replace(",sync,", ",sync,-"), task="rhi")


def test_import_tables_does_not_guess_drift_unit(importer):
    table = "id,stimulation,drift\nP1,sync,25\nP1,async,10\nP2,sync,30\nP2,async,5\n"
    with expect_input_error("--length-unit"):
        importer(table, task="rhi")
    expected = importer(RHI_TABLE, task="rhi").trials
    pd.testing.assert_frame_equal(importer(table, task="rhi", length_unit="mm").trials, expected)
    pd.testing.assert_frame_equal(importer(table.replace("drift", "Drift (mm)"), task="rhi").trials, expected)


def test_import_tables_accepts_minus_one_as_drift_but_not_position_or_rating(importer):
    dataset = importer(RHI_TABLE.replace("0.5", "-1"), task="rhi")
    assert dataset.trials["drift_cm"].min() == -1 and "--missing drift=-1" in get_summary_text(dataset)
    with expect_input_error("--missing pre=-1"):
        importer("id,stimulation,pre,post\nA,sync,31,34\nA,async,-1,32\n", task="rhi")
    with expect_input_error("--missing ownership=-1"):
        importer("id,stimulation,ownership\nA,sync,6\nA,async,1\nB,sync,-1\n", task="rhi")


def test_import_tables_gives_same_trials_for_workbook(importer, tmp_path):
    workbook = Workbook()
    workbook.active.append(["Notes on the study"])
    sheet = workbook.create_sheet("Data")
    sheet.append(["Flanker"])
    sheet.append(["subject", "congruent", "rt", "correct"])
    for name, kind, time, correct in (
        importer(RT_TABLE).trials[["subject", "congruent", "response_time", "correct"]].values
    ):
        sheet.append([name, kind, "0,634" if time == 0.634 else time, correct])
    workbook.save(path := tmp_path / "study.XLSX")
    pd.testing.assert_frame_equal(
        import_tables(path, "rt", tmp_path / "one").trials, importer(RT_TABLE).trials
    )
    workbook.copy_worksheet(sheet)
    workbook.save(path)
    with expect_input_error("--sheet"):
        import_tables(path, "rt", tmp_path / "two")
    assert len(import_tables(tmp_path / "*.XLSX", "rt", tmp_path / "two", sheet="Data").trials) == 4


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8", "utf-8-sig"])
def test_import_tables_detects_excel_encodings(importer, encoding):
    dataset = importer(RT_TABLE.replace("P1", "Jürgen").replace(",", "\t").encode(encoding), keep_ids=True)
    assert "Jürgen" in dataset.participants["original_id"].tolist()


def test_import_tables_prefers_utf_8_and_accepts_explicit_encoding(importer):
    table = "participant,stimulation,pre,post\nP01,sync,0.5,3\nP01,async,0,1\nP02,sync,−1,1.5\n"
    assert importer(table, task="rhi").trials["pre_cm"].tolist() == [0.5, 0, -1]
    content = "rt,condition\n400,左\n500,右\n".encode("shift_jis")
    with expect_input_error("--encoding"):
        importer(content)
    assert importer(content, encoding="shift_jis").trials["condition"].tolist() == ["左", "右"]


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("", {}, "is empty"),
        ("subject,rt\n", {}, "no rows below the header"),
        ("subject,time\n1,400\n", {}, "--column rt=NAME"),
        ("subject,rt\n1,0,512\n", {}, "row 2: the row has 3 cells, but the header has 2"),
        ('subject,rt\n1,400\n",410\n1,420\n', {}, "stray double quote"),
        ('subject,rt\n1,400\n",410\n",420\n', {}, "stray double quote"),
        ("rt,rt\n400,410\n", {}, "rt=rt #2"),
        ("rt\n400\nabout 500\n", {}, "row 3, column 'rt': 'about 500' is not a number"),
        ("rt\n400\n1e999\n", {}, "is not a number"),
        ("rt\nNA\n", {}, "no row has a measurement"),
        ("id,rt\n1,400\n2,500\n", {}, "every row has a different value"),
        (RT_TABLE, {"columns": {"rt": "rts"}}, "Did you mean 'rt'"),
        (RT_TABLE, {"columns": {"congruant": "rt"}}, "Did you mean 'congruent'"),
        (RT_TABLE, {"levels": {"corect": {1: True}}}, "have no effect: --level corect:1"),
        (RT_TABLE, {"missing": "rts=99"}, "have no effect: --missing rts=99"),
        (RT_TABLE, {"rt_units": "ms"}, "Did you mean 'rt_unit'"),
        (RT_TABLE, {"where": "rt"}, "expected a test"),
        (RT_TABLE, {"where": "subject=P3"}, "The values are P1 and P2"),
        (RT_TABLE, {"practice": "rt>0"}, "every trial is marked as practice"),
        (RT_TABLE, {"encoding": "no-such"}, "no such encoding"),
        ("id,pre,stimulation\nA,1,sync\n", {"task": "rhi"}, "--column post=NAME"),
        ("id,sync,async\nA,2,1\n", {"task": "rhi"}, "--column drift_sync=sync --column drift_async=async"),
        ("id,drift,drift_async\nA,2,1\n", {"task": "rhi"}, "'drift' needs a design cell"),
        (RHI_TABLE, {"task": "rhi", "measures": "agency"}, "--column agency=NAME"),
        (RHI_TABLE, {"task": "rhi", "scale": "1-7"}, "expected LOW..HIGH"),
        (RT_TABLE, {"task": "rts"}, "Did you mean 'rt'"),
        (RT_TABLE, {"format": "gorila"}, "Did you mean 'gorilla'"),
        (RT_TABLE, {"heading_row": 9}, "only 5 rows"),
        (RT_TABLE, {"file_name": "("}, "file_name"),
        ('[{"rt": 400},', {}, "1 row of unfinished results"),
        ('[{"rt": 400}, {"rt": oops},\n{"rt": 500}]', {}, "not a JSON list of trials"),
        (RT_TABLE, {"cells": "2=x"}, "expected [FILE:]ROW:COLUMN=VALUE"),
        (RT_TABLE, {"format": "presentation"}, "no row names the column 'Event Type'"),
        (RT_TABLE, {"pool": "blok"}, "has no column 'blok'"),
        (RT_TABLE, {"skip_rows": "9"}, "no data in that row"),
        (RT_TABLE, {"skip_rows": "other.csv:2"}, "name exactly one of the imported files"),
        ('{"data": 3}', {}, "not a JSON list of trials"),
        ('{"rt": [400, 500]}', {}, "no rows"),
    ],
)
def test_import_tables_rejects_invalid_input_with_cause(importer, content, settings, message):
    with expect_input_error(message):
        importer(content, **settings)


def test_import_tables_rejects_input_over_size_limits(importer, tmp_path, monkeypatch):
    with expect_input_error("5,000 columns"):
        importer("rt" + "," * 6000 + "\n400\n")
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", " " * 100_000)
    with expect_input_error("cannot be read as a workbook"):
        import_tables(tmp_path / "packed.xlsx", "rt", tmp_path / "out")
    monkeypatch.setattr(files, "MAX_BYTES", 10_000)
    with expect_input_error("limit of 10,000 bytes"):
        import_tables(tmp_path / "packed.xlsx", "rt", tmp_path / "out")


def test_import_tables_resumes_partial_and_never_replaces_complete_dataset(importer):
    dataset = importer(RT_TABLE)
    source, expected = dataset.path.with_name("file0.csv"), dataset.trials
    modification_times = {path: path.stat().st_mtime_ns for path in dataset.path.rglob("[!.]*.*")}
    import_tables(source, "rt", dataset.path)
    source.with_name("other.csv").write_text(RT_TABLE.replace("512", "513"))
    with expect_input_error("other settings"):
        import_tables(source.with_name("other.csv"), "rt", dataset.path)
    with expect_input_error("other settings"):
        import_tables(source, "rt", dataset.path, where="rt<1000")
    assert modification_times == {path: path.stat().st_mtime_ns for path in dataset.path.rglob("[!.]*.*")}
    (dataset.path / "dataset_description.json").unlink()
    (dataset.path / "participants.tsv").unlink()
    (dataset.path / "sub-P2").rename(dataset.path.with_name("lost"))
    pd.testing.assert_frame_equal(import_tables(source, "rt", dataset.path).trials, expected)


def test_import_tables_queries_outlying_rating(tmp_path):
    def import_ratings(ratings, out, **settings):
        rows = [
            f"p{index // 2},{('sync', 'async')[index % 2]},{rating}" for index, rating in enumerate(ratings)
        ]
        (tmp_path / "ratings.csv").write_text("\n".join(["subject,stimulation,ownership", *rows]))
        return import_tables(tmp_path / "ratings.csv", "rhi", tmp_path / out, **settings).trials["ownership"]

    with pytest.raises(InputError, match="66 is far off the scale"):
        import_ratings([6, 2, 7, 3, 66, 1], "slip")
    assert import_ratings([6, 2, 7, 3, 66, 1], "meant", genuine=["66"]).max() == 66
    assert import_ratings([80, 5, 95, 15, 66, 0], "percent").max() == 95


def test_import_tables_accepts_data_frame_and_renders_html_summary(tmp_path):
    table = pd.DataFrame({"subject": ["a", "a", "b"], "rt": [1.204, None, 0.5], "correct": True, "<b>": 1})
    dataset = import_tables(table.set_index("subject"), "rt", tmp_path)
    assert dataset.subjects == ["a", "b"]
    assert dataset.trials["response_time"].fillna(0).tolist() == [1.204, 0, 0.5]
    assert "Columns not used: &lt;b&gt;." in dataset._repr_html_()


def test_import_tables_derives_congruency_from_hand_of_each_row(importer):
    table = "subject,hand,orientation,distractor,finger,rt\n1,R,up,l,thumb,500\n2,{},up,l,thumb,520\n"
    assert importer(table.format("L"), task="acce").trials["congruent"].tolist() == [True, False]
    with pytest.raises(InputError, match="row 3, column 'hand': the hand is not given"):
        importer(table.format(""), task="acce")


def test_import_tables_distinguishes_same_file_names_by_directory(tmp_path):
    for subject, time in (("ann", 500), ("bob", 600)):
        (tmp_path / "raw" / subject).mkdir(parents=True)
        (tmp_path / "raw" / subject / "data.csv").write_text(f"rt\n{time}\n")
    dataset = import_tables(tmp_path / "raw", "rt", tmp_path / "out", keep_ids=True)
    assert dataset.subjects == ["anndata", "bobdata"]


def test_import_tables_warns_if_drift_is_not_post_minus_pre(importer):
    dataset = importer("subject,pre,post,drift\n1,1,3,2\n2,1,4,1\n", task="rhi")
    assert dataset.trials["drift_cm"].tolist() == [2, 1]
    assert re.search(r"not post minus pre, first in .*row 3", dataset.account[-1])
