import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yokelab.analysis.mixed.expression import Expression
from yokelab.analysis.mixed.expression_parser import parse_expression
from yokelab.analysis.mixed.formula import Formula, parse_formula
from yokelab.support.errors import InputError


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("y~a*b+b:a", "y ~ a + b + a:b"),
        ("y~(a+b+c)^2-a:c", "y ~ a + b + c + a:b + b:c"),
        ("y~a*(b+c)-1", "y ~ 0 + a + b + c + a:b + a:c"),
        ("y~a/b+(1|g/h)", "y ~ a + a:b + (1 | g) + (1 | g:h)"),
        ("−1000/y~log(x+1)*poly(z,degree=2)", "-1000/y ~ log(x + 1) + poly(z, 2) + log(x + 1):poly(z, 2)"),
        ("cbind(k,n-k)~scale(log(x),scale=F)", "cbind(k, n - k) ~ scale(log(x), scale = FALSE)"),
        ("y~(0+a||g:h)", "y ~ 1 + (0 + a || g:h)"),
        ("log(y)~I(x^2)+factor(`a b`)+время.1", "log(y) ~ I(x^2) + factor(`a b`) + время.1"),
    ],
)
def test_parse_formula_expands_operators_like_r(text, expanded):
    assert str(parse_formula(text)) == expanded


@pytest.mark.parametrize(
    "text",
    [
        "y",
        "y ~ a +",
        "y ~ a b",
        "y ~ 0",
        "y ~ y",
        "1 ~ a",
        "y ~ cbind(a, b)",
        "y ~ log(factor(a))",
        "y ~ I(" + "a + " * 1000 + "a)",
        "-" * 2000 + "y ~ a",
        "y ~ (1 | g",
        "y ~ a * (1 | g)",
        "y ~ a - (1 | g)",
        "y ~ (a - 1) + (1 | g)",
        "y ~ __import__('os').getcwd()",
        "y ~ " + "(" * 2000 + "a" + ")" * 2000,
        "y ~ " + "*".join(f"x{index}" for index in range(40)),
        "y ~ " + "a + " * 5000 + "a",
    ],
    ids=lambda text: text[:30],
)
def test_parse_formula_rejects_invalid_syntax(text):
    with pytest.raises(InputError, match="formula"):
        parse_formula(text)


@given(st.text(min_size=1))
def test_parse_formula_round_trips_any_column_name(name):
    formula = Formula(Expression("response"), ((), (Expression(name),)))
    assert parse_formula(str(formula)) == formula


@given(st.text("ab01+-*/:^|()` ", max_size=12))
def test_parse_formula_round_trips_or_raises_input_error(text):
    with contextlib.suppress(InputError):
        formula = parse_formula(f"y ~ {text}")
        assert parse_formula(str(formula)) == formula


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-a^2 + 2^-1", [-0.5, -8.5, np.nan]),
        ("(a - `b b`) / 2 / 2", [-0.25, 0.25, np.nan]),
        ("a - mean(a) - (1 - 2)", [0, 2, np.nan]),
        ("log2(2^a^2) * scale(`b b`)^2", [1 / 3, 3, np.nan]),
    ],
)
def test_expression_evaluate_matches_r(text, expected):
    table = pd.DataFrame({"a": [1, 3, None], "b b": [2, 2, 5]})
    np.testing.assert_allclose(parse_expression(text).evaluate(table), expected)


def test_expression_evaluate_names_inputs_of_undefined_result():
    with pytest.raises(InputError, match="where a is 2 and b is 0"):
        parse_expression("a / b").evaluate(pd.DataFrame({"a": [1, 2], "b": [1, 0]}))


@given(
    st.recursive(
        st.sampled_from(["a", "b", "2.5"]),
        lambda inner: st.tuples(inner, st.sampled_from(["+", "-", "*", "/", "^", "^-", "*-"]), inner).map(
            lambda parts: f"({''.join(parts)})"
        ),
        max_leaves=8,
    )
)
def test_parse_expression_round_trips_through_str(text):
    expression = parse_expression(f"a * {text}")
    assert parse_expression(str(expression)) == expression
