import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from yokelab import analysis
from yokelab.paradigms.declaration import Measure
from yokelab.support.errors import InputError

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(np.indices((6, 2, 20)).reshape(3, -1).T, columns=["subject", "<b>", "trial"])
TABLE["response_time"] = 0.3 + RNG.gamma(3, 0.1, 240)
TABLE["correct"] = RNG.random(240) < 0.8
TABLE["<b>"] = pd.Categorical(np.array(["z", "$a$"])[TABLE["<b>"]], ["z", "$a$"])
RT_MEASURE = Measure(column="response_time", label="RT", factors=("<b>",))
RESULT_FACTORIES = {
    "logistic": lambda: analysis.fit_mixed("correct ~ `<b>` + (1 | subject)", TABLE, family="binomial"),
    "gaps": lambda: analysis.default_tests(TABLE[20:], RT_MEASURE),
    "steps": lambda: analysis.step_mixed("response_time ~ trial", TABLE),
    "no test": lambda: analysis.t_test([1, 1]),
    "ranks": lambda: analysis.wilcoxon_test([1, 2, -3]),
    "cells": lambda: analysis.summarize_cells(TABLE, "response_time", ["<b>"]),
    "diffusion": lambda: analysis.fit_diffusion(TABLE["response_time"], TABLE["correct"]),
}


@pytest.mark.parametrize("name", RESULT_FACTORIES)
def test_result_renders_as_html_and_round_trips_through_json(name):
    result = RESULT_FACTORIES[name]()
    loaded = type(result).from_json(result.to_json())
    assert repr(loaded) == repr(result)
    assert loaded.to_json() == result.to_json()
    for key, value in result.shown().items():
        if isinstance(value, pd.DataFrame):
            pd.testing.assert_frame_equal(getattr(loaded, key), value, check_index_type=False)
    assert "<table" in result._repr_html_()
    assert "<b>" not in result._repr_html_()


def test_result_from_json_reports_invalid_input_and_missing_data():
    text = RESULT_FACTORIES["logistic"]().to_json()
    with pytest.raises(InputError, match="run the analysis again"):
        analysis.MixedFit.from_json(text).means("<b>")
    newer_format_text = json.dumps({"_layout": {"format": 2}})
    for invalid_text, message in (
        (text, "holds a MixedFit"),
        ("[1", "to_json"),
        ("{}", "to_json"),
        (newer_format_text, "newer"),
    ):
        with pytest.raises(InputError, match=message):
            analysis.TTest.from_json(invalid_text)


def test_mixed_fit_plot_draws_coefficients_and_means():
    fit = RESULT_FACTORIES["logistic"]()
    left, right = Figure().subplots(1, 2)
    coefficients = fit.plot(ax=left).collections[-1].get_offsets()[:, 0]
    assert coefficients.tolist() == [fit.coefficients["estimate"].iloc[1]]
    means = fit.plot("<b>", ax=right).collections[-1].get_offsets()[:, 0]
    assert means.tolist() == fit.means("<b>")["estimate"].tolist()


def test_r_code_escapes_user_supplied_names():
    name = 'a"); system("x\\\n`'
    table = TABLE.rename(columns={"<b>": name})
    measure = RT_MEASURE.model_copy(update={"factors": (name,)})
    for result in (analysis.default_tests(table, measure), analysis.fit_measure(table, measure)):
        code = result.r_code()
        assert r'"a\U{22}); system(\U{22}x\U{5c}\U{a}`"' in code
        assert code.count("system(") == 1
