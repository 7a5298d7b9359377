"""Validation of the user's trials and options, and construction of a `DiffusionProblem` from them."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ....models.diffusion import SIMPLE_VALUES, get_linear_bounds
from ....numerics.contaminants import Contaminants
from ....numerics.wiener_densities import PARAMETERS
from ....numerics.wiener_runs import NO_LIMITS
from ....numerics.wiener_trials import BOUNDARY_MARGIN
from ....support.errors import InputError
from ...inputs import require_choice, validate_rts_and_choices
from ..deadlines import censor_times, resolve_deadlines
from .layout import Predictors, build_layout, parse_condition_labels, parse_predictors
from .problem import DiffusionProblem

BOUNDS = {symbol: get_linear_bounds(symbol) for symbol in PARAMETERS}
VALID_RANGES = dict.fromkeys(PARAMETERS, (0.0, 1e3)) | {
    "a": (1e-3, 1e3),
    "v": (-1e3, 1e3),
    "w": (BOUNDARY_MARGIN, 1 - BOUNDARY_MARGIN),
    "sw": (0.0, 1 - 2 * BOUNDARY_MARGIN),
}
MAX_ENTRIES = 200
Bounds = Mapping[str, tuple[float, float]]


def resolve_ranges(free: Iterable[str], fixed: Mapping[str, float], bounds: Bounds) -> Bounds:
    """Return the lower and upper bound of all seven parameters. A fixed parameter has equal bounds."""
    free = list(free)
    for parameter_name in (*free, *fixed, *bounds):
        require_choice("A parameter", parameter_name, PARAMETERS)
    ranges = {}
    for parameter_name in PARAMETERS:
        if parameter_name in free and parameter_name not in fixed:
            low, high = bounds.get(parameter_name, BOUNDS[parameter_name])
        elif parameter_name in fixed or parameter_name in SIMPLE_VALUES:
            low = high = fixed[parameter_name] if parameter_name in fixed else SIMPLE_VALUES[parameter_name]
        else:
            raise InputError(f"'{parameter_name}' must be free, or have a value in `fixed`.")
        minimum, maximum = VALID_RANGES[parameter_name]
        if not minimum <= low <= high <= maximum:
            range_text = f"{low:g}" if low == high else f"from {low:g} to {high:g}"
            raise InputError(
                f"'{parameter_name}' must lie between {minimum:g} and {maximum:g}, but is {range_text}."
            )
        ranges[parameter_name] = (low, high)
    margin = ranges["sw"][0] / 2 + BOUNDARY_MARGIN
    ranges["w"] = max(ranges["w"][0], margin), min(ranges["w"][1], 1 - margin)
    if ranges["w"][0] > ranges["w"][1]:
        raise InputError(
            "w ± sw / 2 must lie between 0 and 1, but no allowed w satisfies that with "
            f"sw={ranges['sw'][0]:g}."
        )
    return ranges


def _set_predictor_bounds(problem: DiffusionProblem) -> None:
    """Bound the per-trial value of each parameter with predictors, instead of its entries.

    If the predictors sum to a constant, they act as the intercept, and the intercept entry is fixed at 0.
    """
    layout = problem.layout
    for parameter_index in sorted(set(layout.term_parameter_indices[7:])):
        name = PARAMETERS[parameter_index]
        intercept_indices = np.unique(problem.entry_indices[:, parameter_index])
        terms = 7 + np.flatnonzero(layout.term_parameter_indices[7:] == parameter_index)
        columns = problem.weights[:, terms]
        columns = columns / np.maximum(np.abs(columns).max(axis=0), 1e-300)
        if np.linalg.matrix_rank(columns) < len(terms):
            raise InputError(
                f"A predictor of '{name}' is always 0, or is a linear combination of the others. Remove it."
            )
        unbounded_indices = problem.entry_indices[0, terms]
        if problem.low[intercept_indices[0]] < problem.high[intercept_indices[0]]:
            problem.limits[:, parameter_index] = (
                problem.low[intercept_indices[0]],
                problem.high[intercept_indices[0]],
            )
            design = np.column_stack(
                [problem.entry_indices[:, parameter_index, None] == intercept_indices, columns]
            )
            if np.linalg.matrix_rank(design) == design.shape[1]:
                unbounded_indices = np.r_[intercept_indices, unbounded_indices]
            elif len(intercept_indices) == 1:
                problem.low[intercept_indices] = problem.high[intercept_indices] = 0.0
            else:
                raise InputError(
                    f"A predictor of '{name}' is collinear with its conditions in `by`. Remove it."
                )
        else:
            problem.limits[:, parameter_index] = VALID_RANGES[name]
        problem.low[unbounded_indices] = -np.inf
        problem.high[unbounded_indices] = np.inf


def build_problem(
    rt: ArrayLike,
    upper: ArrayLike,
    by: Mapping[str, ArrayLike] | None,
    predictors: Predictors | None,
    ranges: Bounds,
    contaminant_rate: float,
    deadline_s: ArrayLike | None,
) -> DiffusionProblem:
    """Build a problem from the complete trials, with an entry per parameter, condition and predictor."""
    times, is_upper = validate_rts_and_choices(rt, upper)
    labels = parse_condition_labels(by, len(times))
    columns = parse_predictors(predictors, len(times))
    times, is_timeout = censor_times(times, resolve_deadlines(times, deadline_s, [*labels.values()]))
    is_upper[is_timeout] = 0
    complete = ~np.isnan(times + is_upper)
    for values in (*labels.values(), *columns.values()):
        complete &= pd.notna(values)
    times, is_timeout = times[complete], is_timeout[complete]
    labels = {parameter_name: values[complete] for parameter_name, values in labels.items()}
    columns = {key: values[complete] for key, values in columns.items()}
    if (parameter_count := sum(len(set(values)) for values in labels.values()) + len(columns)) > MAX_ENTRIES:
        raise InputError(
            f"`by` and `predictors` define {parameter_count} parameters; at most {MAX_ENTRIES} can be fitted."
        )
    layout = build_layout(labels, columns)
    low, high = np.array([ranges[entry.parameter_name] for entry in layout.entries], float).T.copy()
    sorted_rt = np.sort(times)
    distinct_count = np.count_nonzero(sorted_rt[1:] > sorted_rt[:-1]) + min(1, len(times))
    if distinct_count <= (parameter_count := np.count_nonzero(low < high)):
        raise InputError(
            f"{distinct_count} distinct response times are too few to fit {parameter_count} free parameters."
        )
    varying = [parameter_name for parameter_name in PARAMETERS if ranges[parameter_name][1] > 0] + [
        parameter_name for parameter_name, _ in columns
    ]
    problem = DiffusionProblem(
        times,
        is_upper[complete] == 1,
        is_timeout,
        layout,
        *layout.build_terms(len(times), labels, columns),
        low,
        high,
        NO_LIMITS.copy(),
        Contaminants(float(sorted_rt[-1]), float(contaminant_rate), misses=bool(is_timeout.any())),
        compiled={"sv", "sw", "st0"}.isdisjoint(varying),
    )
    if columns:
        _set_predictor_bounds(problem)
    return problem
