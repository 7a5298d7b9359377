"""The Fokker-Planck equation of a batch of processes between two absorbing boundaries, and its adjoint.

A grid is nodes × processes, flattened, with the boundaries as its first and last node. `rates` has the
fraction of a node's mass that moves down and up in a step, as 2 × processes × steps.
"""

import numpy as np

from .arrays import FloatArray
from .compiling import LOOP_OPTIONS, compile_internal, make_jit_decorator

GRID_INTERVALS = 48
"""The number of grid intervals between the boundaries."""
PROCESS_COUNT = 16
"""The number of processes that are solved together. A constant lets the compiler vectorize the loops."""
_MIN_NODE_MASS = 1e-8 / GRID_INTERVALS
_LAST_NODE = GRID_INTERVALS * PROCESS_COUNT
GRID_SIZE = _LAST_NODE + PROCESS_COUNT
_compile = make_jit_decorator(**LOOP_OPTIONS)


@compile_internal
def _solve_implicit_step(
    mass: FloatArray, down_rates: FloatArray, up_rates: FloatArray, ratios: FloatArray, result: FloatArray
) -> None:
    """Solve the tridiagonal system by Thomas's algorithm. The rates are given at the first node only."""
    for process in range(PROCESS_COUNT):
        result[process] = result[_LAST_NODE + process] = 0.0
    for index in range(PROCESS_COUNT, _LAST_NODE):
        lower_index = index - PROCESS_COUNT
        up_rates[index] = up_rates[lower_index]
        down_rates[index] = down_rates[lower_index]
        pivot = 1 + up_rates[index] + down_rates[index] - up_rates[index] * ratios[lower_index]
        ratios[index] = down_rates[index] / pivot
        result[index] = (mass[index] + up_rates[index] * result[lower_index]) / pivot
    for index in range(_LAST_NODE - 1, PROCESS_COUNT - 1, -1):
        result[index] += ratios[index] * result[index + PROCESS_COUNT]


@_compile
def solve_forward(mass: FloatArray, rates: FloatArray, edge_mass: FloatArray, history: FloatArray) -> int:
    """Advance the grid `mass` by the Crank-Nicolson method, and return the number of steps until it is empty.

    Each step is an implicit half step, which is then extrapolated. The first two steps are fully implicit,
    which damps oscillations (Rannacher 1984). The half steps' grids are written to the rows of `history`,
    cyclically. `edge_mass` has the shape of `rates`, and receives their mass next to each boundary.
    """
    down_rates, up_rates, ratios = np.zeros(GRID_SIZE), np.zeros(GRID_SIZE), np.zeros(GRID_SIZE)
    for step in range(rates.shape[2]):
        implicit_weight = 1.0 if step < 2 else 0.5
        midpoint_mass = history[step % len(history)]
        for process in range(PROCESS_COUNT):
            down_rates[process] = implicit_weight * rates[0, process, step]
            up_rates[process] = implicit_weight * rates[1, process, step]
        _solve_implicit_step(mass, down_rates, up_rates, ratios, midpoint_mass)
        has_mass = False
        for index in range(PROCESS_COUNT, _LAST_NODE):
            mass[index] += (midpoint_mass[index] - mass[index]) / implicit_weight
            has_mass |= mass[index] > _MIN_NODE_MASS
        for process in range(PROCESS_COUNT):
            edge_mass[0, process, step] = midpoint_mass[PROCESS_COUNT + process]
            edge_mass[1, process, step] = midpoint_mass[_LAST_NODE - PROCESS_COUNT + process]
        if not has_mass:
            return step + 1
    return rates.shape[2]


@_compile
def solve_adjoint(
    by_edge_mass: FloatArray, rates: FloatArray, history: FloatArray, by_rates: FloatArray
) -> FloatArray:
    """Return the derivatives by the initial mass of a function whose derivatives are `by_edge_mass`.

    `history` has a row for each step of `solve_forward`. The derivatives by `rates` are added to `by_rates`.
    """
    down_rates, up_rates, ratios = np.zeros(GRID_SIZE), np.zeros(GRID_SIZE), np.zeros(GRID_SIZE)
    by_mass, by_midpoint, adjoint = np.zeros(GRID_SIZE), np.zeros(GRID_SIZE), np.zeros(GRID_SIZE)
    sums = np.zeros(GRID_SIZE)
    for step in range(len(history) - 1, -1, -1):
        implicit_weight = 1.0 if step < 2 else 0.5
        midpoint_mass = history[step]
        for index in range(PROCESS_COUNT, _LAST_NODE):
            by_midpoint[index] = by_mass[index] / implicit_weight
            by_mass[index] -= by_midpoint[index]
        for process in range(PROCESS_COUNT):
            down_rates[process] = implicit_weight * rates[0, process, step]
            up_rates[process] = implicit_weight * rates[1, process, step]
            by_midpoint[PROCESS_COUNT + process] += by_edge_mass[0, process, step]
            by_midpoint[_LAST_NODE - PROCESS_COUNT + process] += by_edge_mass[1, process, step]
        _solve_implicit_step(by_midpoint, up_rates, down_rates, ratios, adjoint)  # The transposed system.
        for index in range(PROCESS_COUNT, _LAST_NODE):
            by_mass[index] += adjoint[index]
        for direction, offset in enumerate((PROCESS_COUNT, -PROCESS_COUNT)):
            neighbor_mass = midpoint_mass[PROCESS_COUNT + offset :]
            for index in range(_LAST_NODE - PROCESS_COUNT):
                node = index + PROCESS_COUNT
                sums[node] = sums[index] + adjoint[node] * (neighbor_mass[index] - midpoint_mass[node])
            for process in range(PROCESS_COUNT):
                by_rates[direction, process, step] += (
                    implicit_weight * sums[_LAST_NODE - PROCESS_COUNT + process]
                )
    return by_mass
