"""Trial ordering: shuffles and balanced Latin squares."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from ...support.errors import InputError
from ..declaration import Level

T = TypeVar("T")
Levels = tuple[Level, ...]
"""A cell, as a tuple with the level of each factor."""
_MAX_ATTEMPTS = 300


def shuffle_items(items: Sequence[T], rng: random.Random) -> list[T]:
    """Return `items` in a random order that is reproducible across Python versions."""
    return sorted(items, key=lambda _: rng.random())


def count_latin_square_rows(size: int) -> int:
    """Return the number of distinct rows that `make_latin_square_row` gives for `size` items."""
    return 2 * size if size % 2 and size > 1 else size


def make_latin_square_row(items: Sequence[T], row: int) -> list[T]:
    """Return one row of a balanced Latin square of `items` (Williams 1949).

    Over n rows (2n if n is odd), each item occupies each position and follows each other item equally often.
    """
    size = len(items)
    offsets = [(index + 1) // 2 if index % 2 else -(index // 2) for index in range(size)]
    order = [items[(row + offset) % size] for offset in offsets]
    return order[::-1] if size % 2 and row // size % 2 else order


def shuffle_with_max_run(cells: Sequence[Levels], max_run: int, rng: random.Random) -> list[Levels]:
    """Shuffle `cells` so that no varying factor keeps its level for more than `max_run` trials."""
    varying_factors = [
        factor for factor, levels in enumerate(zip(*cells, strict=True)) if len(set(levels)) > 1
    ]
    for _ in range(max(3, min(_MAX_ATTEMPTS, 100_000 // len(cells)))):
        if order := _try_order(shuffle_items(cells, rng), varying_factors, max_run, rng):
            return order
    raise InputError(
        f"design.max_run: found no order with at most {max_run} consecutive trials of a level. Increase "
        "max_run."
    )


def _try_order(
    pool: list[Levels], factors: list[int], max_run: int, rng: random.Random
) -> list[Levels] | None:
    remaining_counts = {factor: Counter(cell[factor] for cell in pool) for factor in factors}
    run_lengths = dict.fromkeys(factors, 0)
    order: list[Levels] = []

    def get_run_length(cell: Levels, factor: int) -> int:
        return run_lengths[factor] + 1 if order and order[-1][factor] == cell[factor] else 1

    def is_feasible(cell: Levels) -> bool:
        """Return whether `cell` respects `max_run` and leaves enough trials to separate later runs."""
        for factor in factors:
            run_length = get_run_length(cell, factor)
            if run_length > max_run:
                return False
            for level, count in remaining_counts[factor].items():
                is_same_level = level == cell[factor]
                remaining_count, other_count = count - is_same_level, len(pool) - count - (not is_same_level)
                if remaining_count + run_length * is_same_level > max_run * (other_count + 1):
                    return False
        return True

    while pool:
        start_index = int(rng.random() * len(pool))
        index = next(
            (
                candidate
                for candidate in range(start_index - len(pool), start_index)
                if is_feasible(pool[candidate])
            ),
            None,
        )
        if index is None:
            return None
        pool[index], pool[-1] = pool[-1], pool[index]
        cell = pool.pop()
        for factor in factors:
            run_lengths[factor] = get_run_length(cell, factor)
            remaining_counts[factor][cell[factor]] -= 1
        order.append(cell)
    return order
