from decimal import Decimal

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from yokelab.dataset.number_formatting import encode_numbers


def format_cells(values, digits):
    text = encode_numbers(np.array([values], float), np.array([digits]), np.zeros(len(values), int))
    return bytes(text).decode().split()


def test_encode_numbers_matches_python_formatting_at_all_magnitudes():
    rng = np.random.default_rng(0)
    edge_cases = [float(f"{start}e{power}") for power in range(-323, 308) for start in (1, 9.999999999999)]
    values = [
        *np.frombuffer(rng.bytes(40_000)),
        *rng.normal(size=5000),
        *edge_cases,
        0.0,
        -0.0,
        np.inf,
        -np.inf,
    ]
    for digits in (1, 6, 8):
        assert format_cells(values, digits) == [
            f"{value:.{digits}g}".replace("nan", "n/a") for value in values
        ]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.floats(allow_nan=False, allow_infinity=False), st.integers(1, 9))
def test_encode_numbers_error_is_at_most_half_last_digit(value, digits):
    (cell,) = format_cells([value], digits)
    last_digit = Decimal(10) ** (Decimal(value).adjusted() - digits + 1)
    assert abs(Decimal(cell) - Decimal(value)) <= Decimal("0.500001") * last_digit


def test_encode_numbers_writes_gap_lines_and_per_column_digits():
    text = encode_numbers(np.array([[1 / 3, np.nan], [2 / 3, 20]]), np.array([2, 4]), np.array([0, 2]))
    assert text == b"0.33\t0.6667\nn/a\tn/a\nn/a\tn/a\nn/a\t20\n"
