import numpy as np
import pandas as pd
import pytest

from yokelab.analysis.models.goodness_of_fit import describe_group_misfit


def make_misfit_table(observed=0.5, p=1.0, condition=""):
    rows = [(condition, np.nan, np.nan, np.nan, p), (condition, 1, observed, 0.5, 1.0)]
    return pd.DataFrame(rows, columns=["condition", "fifth", "observed", "predicted", "p"])


@pytest.mark.parametrize(("subject_count", "is_misfit"), [(7, True), (8, False)])
def test_describe_group_misfit_applies_binomial_test_to_failed_fits(subject_count, is_misfit):
    # At a rate of 5%, two or more failures have probability .044 in 7 fits, and .057 in 8.
    tables = [make_misfit_table(p=0.01 if index < 2 else 1.0) for index in range(subject_count)]
    assert bool(describe_group_misfit(tables, "correct")) == is_misfit


@pytest.mark.parametrize(
    ("observed", "is_misfit"), [((0.62, 0.64), True), ((0.61, 0.63), False), ((0.75, 0.75), True)]
)
def test_describe_group_misfit_applies_t_test_to_choice_proportions(observed, is_misfit):
    # The t values are 13, 12 and infinity. With one degree of freedom, the critical value is 12.7.
    tables = [make_misfit_table(proportion) for proportion in observed]
    assert bool(describe_group_misfit(tables, "correct")) == is_misfit


def test_describe_group_misfit_ignores_conditions_with_one_subject():
    tables = [make_misfit_table(0.9, condition=condition) for condition in "ab"]
    assert describe_group_misfit(tables, "correct") == []
