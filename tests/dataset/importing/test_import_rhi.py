"""Tests of the content and declaration of imported RHI tables. All values are synthetic."""

import pytest

from yokelab.analysis import measure_effects, report
from yokelab.paradigms.declaration import Scale
from yokelab.paradigms.tasks.rhi import RubberHand
from yokelab.support.errors import InputError

ITEM_TABLE = """\
id,stimulation,Q1,Q2,Q3,Q4,Onset (s),startled
a,sync,5,4,3,4,12.5,yes
a,async,2,1,2,2,40,no
b,sync,4,4,5,4,20,yes
b,async,2,3,1,2,31,yes
"""


def get_measures(dataset):
    return {measure.column: measure for measure in dataset.declaration.measures}


def test_import_tables_declares_items_subscales_and_extra_measures(importer):
    extra_measures = ["agency=Q3,Q4", "Onset (s)", "startled"]
    dataset = importer(
        ITEM_TABLE, task="rhi", columns={"ownership": "Q1,Q2"}, measures=extra_measures, scale="1..5"
    )
    declared_measures = get_measures(dataset)
    expected_kinds = {"ownership": "rating", "agency": "rating", "onset_s": "number", "startled": "yes_no"}
    assert {name: measure.kind for name, measure in declared_measures.items()} == expected_kinds
    assert (
        declared_measures["agency"].items == ("agency_1", "agency_2")
        and declared_measures["ownership"].control is None
    )
    assert dataset.declaration.columns["agency"].scale == Scale(low=1, high=5)
    assert dataset.declaration.columns["onset_s"].units == "s"
    assert dataset.trials["ownership_2"].tolist() == [4, 1, 4, 3]
    for name, difference in {"ownership": 2.25, "agency": 2.25, "onset_s": -19.25}.items():
        assert measure_effects(dataset, name).headline.overall["mean"] == pytest.approx(difference)


@pytest.mark.parametrize(
    ("ratings", "options", "scale"),
    [
        ("7 2", {}, Scale(low=1, high=7)),
        ("3 -1", {}, Scale(low=-3, high=3)),
        ("99 20.5", {"scale": "0..100"}, Scale(low=0, high=100, step=None)),
        ("80 99", {}, Scale(low=0, high=100)),
        ("4 2", {"scale": "ownership=0..4"}, Scale(low=0, high=4)),
    ],
)
def test_import_tables_stores_and_reports_rating_scale(importer, ratings, options, scale):
    dataset = importer(f"id ownership_sync ownership_async\na {ratings}\n", task="rhi", **options)
    assert dataset.declaration.columns["ownership"].scale == scale
    assert f"from {scale.low:g} to {scale.high:g}" in " ".join(dataset.study.details["summary"])


def test_import_tables_reads_numbered_items_and_order_only_sessions(importer):
    table = "id,1,2\na,5,3\nb,2,4\n"
    dataset = importer(table, task="rhi", columns={"ownership": "1,2"}, scale="1..5")
    assert dataset.trials["ownership"].tolist() == [4, 3]
    table = "id,session,stimulation,ownership\na,1,sync,Agree\na,2,async,Disagree\n"
    dataset = importer(table, task="rhi", levels={"ownership": {"Agree": 2, "Disagree": -2}}, scale="-2..2")
    assert dataset.trials["ownership"].tolist() == [2, -2] and not dataset.sessions


def test_import_tables_flips_force_sign_and_keeps_empty_yes_no_column(importer):
    assert importer("id,force\na,0.5\n", task="rhi", positive="away").trials["force_n"].tolist() == [-0.5]
    trials = importer("id,ownership_sync,ownership_async\na,yes,\nb,no,\n", task="rhi").trials
    assert trials["owned"].dropna().tolist() == [True, False]


def test_import_tables_queries_rating_outside_explicit_scale(importer):
    with pytest.raises(InputError, match="--missing ownership=8"):
        importer("id,ownership\na,8\nb,3\n", task="rhi", scale="1..7")


@pytest.mark.parametrize(
    ("column_name", "yes", "no", "options"),
    [("ownership", "Yes", "no", {}), ("owned", 1, 0, {}), ("owned", "Y", "N", {"measures": "owned"})],
)
def test_import_tables_reads_yes_no_measure_without_stimulation(importer, column_name, yes, no, options):
    table = f"id,delay_s,{column_name}\na,0.5,{no}\na,-0.1,{yes}\na,0,{yes}\na,0,n/a\n"
    dataset = importer(table, task="rhi", factors="delay_s", **options)
    assert dataset.trials["owned"][:3].tolist() == [False, True, True]
    assert dataset.trials["status"].tolist() == ["ok", "ok", "ok", "miss"]
    assert dataset.declaration.factors == {"delay_s": (-0.1, 0, 0.5)}
    assert (get_measures(dataset)["owned"].kind, get_measures(dataset)["owned"].factors) == (
        "yes_no",
        ("delay_s",),
    )


def test_import_tables_reads_sessions_visual_only_level_and_setting_factor(importer, bids_errors):
    header = "id,Session,Timing,offset_cm,drift\n"
    rows = "a,{0},sync,15,{1}\na,{0},none,15,1\na,{0},sync,30,2\na,{0},none,30,0\n"
    files = header + rows.format("day 1", 3), header + rows.format("day 2", 4)
    dataset = importer(*files, task="rhi", factors="offset_cm")
    assert dataset.sessions == ["day1", "day2"] and dataset.subjects == ["a"]
    assert dataset.declaration.factors["stimulation"] == ("sync", "none")
    assert dataset.declaration.factors["offset_cm"] == (15, 30)
    assert dataset.trials.groupby("session")["drift_cm"].max().tolist() == [3, 4]
    assert bids_errors(dataset.path) is None


def test_import_tables_reports_drift_without_position_as_towards_hand(importer):
    table = "id,drift_sync,drift_async\na,3,1\nb,2.5,1\nc,2,0.2\n"
    dataset = importer(table, task="rhi")
    assert get_measures(dataset)["drift_cm"] == RubberHand.declaration.measures[0].model_copy(
        update={"factors": ("stimulation",)}
    )
    assert dataset.declaration.factor("stimulation") == RubberHand.declaration.factor("stimulation")
    page = report(dataset).path.read_text(encoding="utf-8")
    assert (
        "Proprioceptive drift towards the rubber hand" in page
        and "Positive values are to the subject" not in page
    )
    assert get_measures(importer(table, task="rhi", positive="right"))["drift_cm"].direction is None
