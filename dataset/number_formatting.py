"""Formatting of numeric tables as text, several times faster than Python's formatting."""

import math

import numpy as np
from numpy.typing import NDArray

from ..numerics import FloatArray, IntArray
from ..numerics.compiling import compiled, make_jit_decorator
from .cells import MISSING

ByteBuffer = NDArray[np.uint8]
_POWERS_OF_TEN = np.array([float(f"1e{power}") for power in (*range(309), *range(-324, 0))])
"""The powers of ten by their exponent, which may be negative."""
_MISSING = np.frombuffer(MISSING.encode(), np.uint8)
_INFINITY = np.frombuffer(b"inf", np.uint8)
_ZERO, _POINT, _PLUS, _MINUS, _E, _TAB, _NEWLINE = b"0.+-e\t\n"
_MAX_NON_DIGIT_CHARS = 8
"""The maximum number of characters in a cell besides its significant digits, as in `-1.5e-300` and a tab."""


def encode_numbers(values: FloatArray, digits: IntArray, gap_counts: IntArray) -> memoryview:
    """Encode `values` as tab-separated lines in `%g` format, with `n/a` for NaN.

    A value halfway between two representable numbers may be rounded to either.

    Args:
        values: An array of shape (columns, rows).
        digits: The significant digits of each column, from 1 to 9.
        gap_counts: The number of `n/a` lines before each row.
    """
    buffer = np.empty((gap_counts + 1).sum() * (digits + _MAX_NON_DIGIT_CHARS).sum(), np.uint8)
    return buffer[: _write_lines(buffer, np.ascontiguousarray(values, float), digits, gap_counts)].data


# Each `_write_*` function writes into `buffer` from `offset`, and returns the end offset.
_inlined = make_jit_decorator(inline="always")


@make_jit_decorator(nogil=True)
def _write_lines(buffer: ByteBuffer, values: FloatArray, digits: IntArray, gap_counts: IntArray) -> int:
    offset, bits = 0, values.view(np.int64)
    # A value that repeats the last one in its column is copied from there, which is faster than formatting.
    last_starts, last_ends = np.zeros(len(digits), np.uint64), np.zeros(len(digits), np.uint64)
    for row in range(len(gap_counts)):
        for line in range(gap_counts[row] + 1):
            for column in range(len(digits)):
                if line < gap_counts[row]:
                    offset = _write_bytes(buffer, offset, _MISSING)
                elif row and bits[column, row] == bits[column, row - 1]:
                    for index in range(last_starts[column], last_ends[column]):
                        buffer[offset] = buffer[index]
                        offset += 1
                else:
                    last_starts[column] = offset
                    offset = _write_number(buffer, offset, values[column, row], digits[column])
                    last_ends[column] = offset
                buffer[offset] = _TAB
                offset += 1
            buffer[offset - 1] = _NEWLINE
    return offset


@_inlined
def _write_number(buffer: ByteBuffer, offset: int, value: float, digits: int) -> int:
    if math.isnan(value):
        return _write_bytes(buffer, offset, _MISSING)
    if math.copysign(1, value) < 0:
        buffer[offset] = _MINUS
        offset += 1
    if math.isinf(value):
        return _write_bytes(buffer, offset, _INFINITY)
    if value == 0:
        return _write_digits(buffer, offset, 0, 1)
    significand, exponent = _round_significand(abs(value), digits)
    is_scientific = exponent < -4 or exponent >= digits
    integer_digits = 1 if is_scientific else max(exponent + 1, 1)
    decimals = digits - 1 if is_scientific else digits - 1 - exponent
    while decimals and significand % 10 == 0:
        significand //= 10
        decimals -= 1
    offset = _write_digits(buffer, offset, significand, integer_digits + decimals, decimals)
    if is_scientific:
        buffer[offset] = _E
        buffer[offset + 1] = _MINUS if exponent < 0 else _PLUS
        offset = _write_digits(buffer, offset + 2, abs(exponent), 3 if abs(exponent) > 99 else 2)
    return offset


@compiled
def _round_significand(magnitude: float, digits: int) -> tuple[int, int]:
    """Return the significant digits of a positive `magnitude` as an integer, and its decimal exponent."""
    exponent = math.floor((math.frexp(magnitude)[1] - 1) * math.log10(2))  # This is faster than a logarithm.
    exponent += magnitude > _POWERS_OF_TEN[exponent + 1]
    shift = digits - 1 - exponent
    if shift > 300:  # the power itself would overflow
        magnitude *= 1e100
        shift -= 100
    power = float(_POWERS_OF_TEN[abs(shift)])
    significand = round(magnitude * power if shift >= 0 else magnitude / power)
    if significand >= _POWERS_OF_TEN[digits]:
        return significand // 10, exponent + 1
    return significand, exponent


@_inlined
def _write_digits(
    buffer: ByteBuffer, offset: int, significand: int, digit_count: int, decimals: int = 0
) -> int:
    """Write the last `digit_count` digits of `significand`, with a point before the last `decimals`."""
    end = offset + digit_count + (decimals > 0)
    # Unsigned operands need no sign correction in a division, and no wraparound check in an index.
    index, remaining, ten = np.uint64(end), np.uint32(significand), np.uint32(10)
    for digit_index in range(digit_count):
        index -= np.uint64(1)
        if decimals and digit_index == decimals:
            buffer[index] = _POINT
            index -= np.uint64(1)
        buffer[index] = _ZERO + remaining % ten
        remaining = np.uint32(remaining // ten)
    return end


@_inlined
def _write_bytes(buffer: ByteBuffer, offset: int, content: ByteBuffer) -> int:
    for index in range(len(content)):
        buffer[offset + index] = content[index]
    return offset + len(content)
