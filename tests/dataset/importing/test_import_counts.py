"""Tables of counts, and tables whose column names the task."""

import pandas as pd
import pytest

from yokelab.analysis import prepare_trials
from yokelab.analysis.settings import AnalysisSettings
from yokelab.dataset import import_tables
from yokelab.dataset.importing.ambiguities import UnresolvedImportError
from yokelab.dataset.importing.importer import interpret_tasks
from yokelab.support.errors import InputError

COUNTS = pd.DataFrame({"subject": [1, 1, 1, 2, 2, 2], "soa": [0, 1, 2] * 2, "yes": [9, 5, 0, 7, 4, 1]})
FREQUENCIES = pd.concat(
    [COUNTS.assign(yes="yes", count=COUNTS["yes"]), COUNTS.assign(yes="no", count=10 - COUNTS["yes"])]
).sort_values(["subject", "soa"])
AS_OWNERSHIP = {"task": "rhi", "columns": {"ownership": "ja"}, "scale": ["0..10"]}


@pytest.mark.parametrize(
    ("table", "settings", "answer"),
    [
        (COUNTS.assign(n_trials=10), {}, "--out-of n_trials"),
        (COUNTS.assign(no=10 - COUNTS["yes"]), {}, "--out-of yes+no"),
        (
            COUNTS.assign(anzahl=10, anteil=COUNTS["yes"] * 10).rename(columns={"yes": "ja"}),
            AS_OWNERSHIP,
            "--out-of anzahl",
        ),
        (FREQUENCIES, {}, "--frequency count"),
    ],
)
def test_interpret_tasks_queries_and_expands_counts(table, settings, answer):
    settings = {"task": "yesno", "factors": ["soa"]} | settings
    with pytest.raises(UnresolvedImportError) as error:
        interpret_tasks(table, **settings)
    assert next(iter(error.value.questions.values()))[0] == answer
    option, value = answer.split()
    settings.pop("scale", None)
    (imported,) = interpret_tasks(table, **settings, **{option[2:].replace("-", "_"): value})
    cells = imported.trials.groupby(["subject", "soa"])[imported.declaration.measures[0].column]
    assert cells.sum().tolist() == COUNTS["yes"].tolist() and {*cells.size()} == {10}


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (COUNTS.assign(yes=[1, 1, 0, 1, 0, 0], n_trials=10), {"factors": ["soa"]}, "--out-of n_trials"),
        (COUNTS, {"factors": ["soa"]}, "seems to stand for several trials"),
        (FREQUENCIES, {}, "--frequency count"),
        (COUNTS, {"out_of": 10}, "--factor soa"),
        (COUNTS, {"out_of": 8, "factors": ["soa"]}, "row 2, column 'yes': '9' is not a count from 0 to 8"),
        (COUNTS.assign(yes=0.5), {"out_of": 10, "factors": ["soa"]}, "'0.5' is not a count"),
        (COUNTS.assign(correct=3), {"out_of": 10, "factors": ["soa"]}, "exactly one"),
    ],
)
def test_interpret_tasks_rejects_unclear_counts(table, settings, message):
    with pytest.raises(InputError, match=message):
        interpret_tasks(table, "yesno", **settings)


def test_interpret_tasks_offers_yes_column_as_ownership_judgments():
    with pytest.raises(InputError, match="--column owned=yes"):
        interpret_tasks(COUNTS, "rhi", out_of=10)
    (imported,) = interpret_tasks(COUNTS, "rhi", out_of=10, factors=["soa"], columns={"owned": "yes"})
    assert imported.trials["owned"].sum() == COUNTS["yes"].sum()


def test_import_tables_stores_tasks_of_same_participants_without_trial_order(tmp_path):
    second = COUNTS.assign(task="2nd task", soa=None, yes=3).iloc[[0]]
    table = pd.concat([COUNTS.assign(task="own"), second]).replace(
        {"subject": {1: "Some Name", 2: "Other Name"}}
    )
    data = import_tables(table, "yesno", tmp_path / "data", task_column="task", out_of=10, factors=["soa"])
    own, other = (data.select_task(name) for name in ("own", "task2ndtask"))
    assert (len(own.trials), own.trials["yes"].sum(), len(other.trials), other.trials["yes"].sum()) == (
        60,
        26,
        10,
        3,
    )
    assert own.trials.query("subject == @other.subjects[0]")["yes"].sum() == 14
    assert "soa" not in other.trials and "Name" not in (data.path / "code/study.json").read_text()
    with pytest.raises(InputError, match="no column 'trial'"):
        prepare_trials(own.trials, own.declaration, AnalysisSettings(covariates=["trial"]))


def test_import_tables_rejects_group_that_differs_between_tasks(tmp_path):
    table = pd.DataFrame(
        {"subject": [1, 2] * 2, "task": list("aabb"), "arm": list("xyyx"), "yes": [4, 5, 6, 7]}
    )
    with pytest.raises(InputError, match=r"'1' has two levels .* 'x' in a and 'y' in b"):
        import_tables(table, "yesno", tmp_path / "data", task_column="task", out_of=10, factors=["arm"])
