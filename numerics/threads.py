"""Restriction of BLAS to one thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401 (it loads a BLAS of its own, which the controller must find)
from threadpoolctl import ThreadpoolController

_get_controller = cache(ThreadpoolController)


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread, so that rounding does not depend on the number of cores.

    Use it as a context manager or a decorator. It is also up to ten times as fast for many small products,
    because NumPy and SciPy each have busy-waiting threads that compete for the cores.
    """
    with _get_controller().limit(limits=1, user_api="blas"):
        yield
