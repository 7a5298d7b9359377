"""Fits of a model to each of many subjects, which the report's two processes share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from ...numerics.threads import limit_blas_threads
from ...support.errors import InputError
from .worker import Worker, collect_results

if TYPE_CHECKING:
    from ..models.conflict.fitting import ConflictFits
    from ..models.diffusion.fitting import DiffusionFits

FitsT = TypeVar("FitsT", "DiffusionFits", "ConflictFits")
_CHUNK_SUBJECTS = 30


def fit_in_chunks(fit: Callable[[pd.DataFrame], FitsT], trials: pd.DataFrame, worker: Worker | None) -> FitsT:
    """Return the table and the fits of `fit(trials)`, without the flags. `fit` must be picklable."""
    chunks = trials.groupby(trials.groupby("subject").ngroup() // _CHUNK_SUBJECTS)
    results = _run_functions([partial(_try_fit, fit, rows) for _, rows in chunks], worker)
    if not (parts := [result for result in results if not isinstance(result, InputError)]):
        raise results[0]
    table = pd.concat([part.table for part in parts], ignore_index=True)
    fits = {subject: result for part in parts for subject, result in part.fits.items()}
    return replace(parts[0], table=table, flags=(), fits=fits)


def compute_quantile_tables(fits: Sequence[Any], worker: Worker | None) -> list[pd.DataFrame]:
    """Return the `quantiles` of each of `fits`."""
    starts = range(0, len(fits), _CHUNK_SUBJECTS)
    functions = [partial(_list_quantile_tables, fits[start : start + _CHUNK_SUBJECTS]) for start in starts]
    return [table for tables in _run_functions(functions, worker) for table in tables]


def _run_functions(functions: Sequence[Callable[[], Any]], worker: Worker | None) -> list[Any]:
    if worker is None or len(functions) < 2:  # One chunk would not repay the worker's import of Numba.
        return [function() for function in functions]
    results = collect_results(dict(enumerate(map(worker.submit_task, functions))))
    return [results[index] for index in range(len(functions))]


def _list_quantile_tables(fits: Sequence[Any]) -> list[pd.DataFrame]:
    return [fit.quantiles for fit in fits]


@limit_blas_threads()
def _try_fit(fit: Callable[[pd.DataFrame], FitsT], trials: pd.DataFrame) -> FitsT | InputError:
    try:
        return fit(trials)
    except InputError as error:  # No subject of this chunk could be fitted.
        return error
