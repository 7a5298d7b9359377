"""Counter-based noise: each number is a hash of its row's key, a stream name and a counter."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from .arrays import FloatArray, IntArray
from .compiling import compiled
from .keys import key_of

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


@compiled
def _mix_bits(state: np.uint64) -> np.uint64:
    """Apply the output function of SplitMix64 (Steele, Lea and Flood 2014) to `state`."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@compiled
def _fill_random(
    keys: NDArray[np.uint64], stream: np.uint64, counters: IntArray, normal: bool, out: FloatArray
) -> None:
    width = out.shape[1]
    for row in range(len(keys)):
        state = _mix_bits(_mix_bits(keys[row] ^ stream) + np.uint64(counters[row]) * _GOLDEN_GAMMA)
        for column in range(0, width, 2):
            first = ((_mix_bits(state + _GOLDEN_GAMMA) >> np.uint64(12)) + 0.5) / 2.0**52
            state += _GOLDEN_GAMMA + _GOLDEN_GAMMA
            second = ((_mix_bits(state) >> np.uint64(12)) + 0.5) / 2.0**52
            if normal:  # Box-Muller
                radius = math.sqrt(-2 * math.log(first))
                angle = 2 * math.pi * second
                first = radius * math.cos(angle)
                second = radius * math.sin(angle)
            out[row, column] = first
            if column + 1 < width:
                out[row, column + 1] = second


class Noise:
    """Random numbers for a batch of trials. A row's numbers do not depend on the other rows."""

    def __init__(self, keys: Iterable[int]) -> None:
        self.keys = keys if isinstance(keys, np.ndarray) else np.fromiter(keys, np.uint64)

    def __getitem__(self, rows: IntArray) -> "Noise":
        return Noise(self.keys[rows])

    def normal(self, stream: str, counter: int | IntArray = 0, width: int = 1) -> FloatArray:
        """Return standard normal numbers, rows × `width`, determined by the keys, `stream` and `counter`."""
        return self._draw_numbers(stream, counter, width, normal=True)

    def uniform(self, stream: str, counter: int | IntArray = 0, width: int = 1) -> FloatArray:
        """Return uniform numbers in (0, 1), with shape rows × `width`."""
        return self._draw_numbers(stream, counter, width, normal=False)

    def _draw_numbers(self, stream: str, counter: int | IntArray, width: int, normal: bool) -> FloatArray:
        out = np.empty((len(self.keys), width))
        counters = np.full(len(self.keys), counter, np.int64)
        _fill_random(self.keys, np.uint64(key_of(stream, normal)), counters, normal, out)
        return out
