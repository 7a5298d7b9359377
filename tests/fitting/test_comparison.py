"""Tests of the two observer models of yes/no responses, fitted to each subject and ranked."""

import pandas as pd
import pytest

from yokelab.agent import FreeParameter, SimpleAgent, YesNoLikelihood
from yokelab.analysis import report
from yokelab.dataset import import_tables
from yokelab.paradigms import Settings
from yokelab.runner import compare, fit, load_protocol, run
from yokelab.support.errors import InputError


@pytest.mark.usefixtures("no_figures")
@pytest.mark.report_sections("fits")
def test_compare_ranks_true_observer_first_with_scores_of_fit(tmp_path, mock_figure_rendering):
    overrides = {"agent.model": "bayesian_observer", "rhi.duration_s": 2, "simulation.trace_hz": 0}
    data = run("rhi-window", tmp_path, subjects=6, overrides=overrides)
    wrong_fit, true_fit = (fit(name, data, share="none") for name in ("fixed_criterion", "bayesian_observer"))
    assert not true_fit.misfit and len(wrong_fit.tables["subjects"]) == 6
    ranking = compare(data)
    fits = ranking.table.query("kind == 'fit'")
    assert fits["model"].tolist() == ["bayesian_observer", "fixed_criterion"]
    assert fits["log_likelihood"].tolist() == pytest.approx(true_fit.comparison["held_out"].tolist())
    assert set(ranking.table["model"]) - set(fits["model"]) == {
        *("grand_mean", "cell_means", "mixed_model"),
        *("bayesian_observer (defaults)", "fixed_criterion (defaults)"),
    }
    assert sum("lowest AIC" in finding["text"] for finding in report(data).results["findings"]) == 1


@pytest.fixture
def yes_no_dataset(tmp_path):
    rows = [(1, delay, (trial % 6 > 0) == (delay == 0)) for delay in (0, 0.4) for trial in range(12)]
    pd.DataFrame(rows, columns=["subject", "delay_s", "owned"]).to_csv(tmp_path / "table.csv", index=False)
    return import_tables(tmp_path / "table.csv", "rhi", tmp_path / "data", factors=["delay_s"])


@pytest.mark.usefixtures("no_figures")
def test_fit_selects_yes_no_protocol_with_only_imported_factors(yes_no_dataset):
    protocol = load_protocol(fit("fixed_criterion", yes_no_dataset).protocol)
    assert [measure.column for measure in protocol.declaration.measures if measure.kind == "yes_no"] == [
        "owned"
    ]
    assert {name: levels for name, levels in protocol.layout.levels.items() if len(levels) > 1} == {
        "delay_s": (0, 0.4)
    }


def test_fit_rejects_probability_above_one(yes_no_dataset):
    class InvalidProbabilityAgent(SimpleAgent):
        class Parameters(Settings):
            chance: float = 0.5

        class Likelihood(YesNoLikelihood):
            measure, parameters = "owned", (FreeParameter("chance", 0.4, 4),)

            def chance_of_yes(self, values):
                return values["chance"]

        def act(self, moment): ...

    with pytest.raises(InputError, match="must lie from 0 to 1"):
        fit(InvalidProbabilityAgent, yes_no_dataset)
    assert [path.name for path in (yes_no_dataset.path / "derivatives").iterdir()] == [
        "fit-InvalidProbabilityAgent"
    ]


@pytest.mark.usefixtures("no_figures")
def test_compare_ranks_each_task_that_has_fits(tmp_path):
    rows = [
        (1, task, delay, (trial % 6 > 0) == (delay == 0))
        for task in ("first", "second", "third")
        for delay in (0, 0.4)
        for trial in range(12)
    ]
    table = pd.DataFrame(rows, columns=["subject", "task", "delay_s", "owned"])
    data = import_tables(table, "rhi", tmp_path / "data", factors=["delay_s"], task_column="task")
    with pytest.raises(InputError, match="has no fit to compare"):
        compare(data)
    results = [fit("fixed_criterion", data, task=task) for task in ("first", "third")]
    ranking = compare(data)
    assert ranking.table["task"].tolist() == ["first"] * 5 + ["third"] * 5
    assert compare(data, results[1:]).table["task"].tolist() == ["third"] * 5
    assert ranking.differences.empty and "variant" not in ranking.table
    assert compare(data, task="first").table["fit"].tolist() == ranking.table["fit"][:5].tolist()
    pooled = fit("fixed_criterion", data, task="first", share="all")
    ranking = compare(data)
    rows = ranking.table.set_index("fit").loc[[results[0].path.name, pooled.path.name]]
    assert rows["variant"].tolist() == ["", "share=all"] and set(rows["method"]) == {"maximum likelihood"}
    assert ranking.differences["task"].tolist() == ["first"]
