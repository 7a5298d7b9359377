import numpy as np
import pandas as pd
import pytest

from yokelab.analysis import TermTests, default_tests
from yokelab.paradigms.declaration import Measure
from yokelab.support.errors import InputError

MEASURE = Measure(column="y", label="Outcome", factors=("a", "b", "group"))
SUBSETS = {
    "complete": "subject >= 0",
    "missing": "not (subject % 5 == 0 and a == 'x' and b == 10)",
    "empty within": "not (a == 'x' and b == 10)",
    "empty mixed": "not (group and b == 10)",
    "one subject": "subject == 0",
}


def simulate_study(seed=0):
    """Simulate effects of 3 for z minus x, and of 0.5 per year of age."""
    rng = np.random.default_rng(seed)
    subject, a, b, _ = np.indices((13, 2, 3, 3)).reshape(4, -1)
    age = rng.uniform(20, 40, 13)[subject]
    y = 0.1 * (rng.normal(size=len(a)) + rng.normal(size=13)[subject]) - 3 * a + 0.5 * age
    levels = pd.Categorical.from_codes(a, ["z", "x"])
    columns = {"subject": subject, "a": levels, "b": 10 * b, "group": subject < 5, "age": age, "y": y}
    return pd.DataFrame(columns).assign(time=rng.normal(size=len(y)))


@pytest.mark.parametrize("covariates", [["age"], ["age", "time"]])
@pytest.mark.parametrize("subset", SUBSETS)
def test_estimate_matches_f_and_marginal_means(subset, covariates):
    tests = default_tests(simulate_study().query(SUBSETS[subset]), MEASURE, covariates=covariates)
    rows = tests.table.query("df_effect == 1 and epsilon == 1")
    np.testing.assert_allclose((rows["estimate"] / rows["se"]) ** 2, rows["statistic"], rtol=1e-6)
    assert tests.table.drop(rows.index)["estimate"].isna().all()
    assert rows.loc["a", "estimate"] == pytest.approx(3, abs=0.2)
    if subset != "one subject":
        assert rows.loc["age", "estimate"] == pytest.approx(0.5, abs=0.03)
    assert tests.estimate_means(["a"])["a"].tolist() == ["z", "x"]
    for term in rows.index.intersection(["a", "group", "a:group"]):
        means = tests.estimate_means(tests.factors[term])["mean"]
        assert means @ np.array([1, -1, -1, 1])[: len(means)] == pytest.approx(rows.loc[term, "estimate"])


def test_estimate_means_rejects_other_scales_and_unknown_factors():
    table = simulate_study()
    tests = default_tests(table, MEASURE, formula="y ~ a + (1 | subject)")
    assert tests.table["estimate"].isna().all()
    with pytest.raises(InputError, match="scale='the formula'"):
        tests.estimate_means(["a"])
    with pytest.raises(InputError, match="age"):
        default_tests(table, MEASURE).estimate_means(["age"])


def test_estimates_survive_json_round_trip():
    tests = default_tests(simulate_study(), MEASURE)
    pd.testing.assert_frame_equal(TermTests.from_json(tests.to_json()).table, tests.table)
