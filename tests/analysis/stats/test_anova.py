import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.anova import AnovaRM

from yokelab.analysis import repeated_anova
from yokelab.support.errors import InputError

TABLE = pd.DataFrame(np.indices((9, 2, 4, 3)).reshape(4, -1).T, columns=["subject", "a", "b", "repeat"])
TABLE["y"] = np.random.default_rng(0).normal(TABLE["a"], 1 + TABLE["b"])


def test_repeated_anova_matches_statsmodels():
    actual = repeated_anova(TABLE, "y", ["a", "b"]).table
    expected = AnovaRM(TABLE, "y", "subject", ["a", "b"], aggregate_func="mean").fit().anova_table
    np.testing.assert_allclose(actual[["statistic", "df_effect", "df", "p"]], expected)


def test_repeated_anova_epsilon_matches_double_centered_covariance():
    centering = np.eye(4) - 1 / 4
    eigenvalues = np.linalg.eigvalsh(
        centering @ TABLE.pivot_table("y", "subject", "b").cov().to_numpy() @ centering
    )
    epsilon = repeated_anova(TABLE, "y", ["a", "b"]).table["epsilon"]
    assert epsilon[["a", "b"]].tolist() == pytest.approx(
        [1, eigenvalues.sum() ** 2 / (3 * (eigenvalues**2).sum())]
    )


def test_repeated_anova_flags_incomplete_subjects():
    result = repeated_anova(TABLE[3:], "y", ["a", "b"])
    assert (result.n_subjects, result.flags) == (8, ("Left out for an empty cell: 0.",))
    with pytest.raises(InputError, match="two or more subjects"):
        repeated_anova(TABLE[:24], "y", ["a"])
