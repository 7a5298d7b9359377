"""Numba compilation decorators with an on-disk cache."""

import gc
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])
_NUMERICS = Path(__file__).parent


class _GarbageCollectionPause(event.Listener):
    """Pauses garbage collection while numba compiles or loads code, where it takes a tenth of the time."""

    def __init__(self) -> None:
        self._was_enabled: list[bool] = []

    def on_start(self, event: event.Event) -> None:
        self._was_enabled.append(gc.isenabled())
        gc.disable()

    def on_end(self, event: event.Event) -> None:
        if self._was_enabled and self._was_enabled.pop():
            gc.enable()


event.register("numba:compiler_lock", _GarbageCollectionPause())


def make_jit_decorator(**options: Any) -> Callable[[FunctionT], FunctionT]:
    """Return a `numba.njit` decorator with `options` that caches on disk if a directory is writable.

    The cache is invalidated by a change to any source file in the function's top-level package or in
    `numerics`. These contain everything that the function may call.
    """

    def compile_function(function: FunctionT) -> FunctionT:
        # Numba names its cache after the function, and checks only the function's own file for changes.
        name = function.__qualname__
        source = Path(function.__code__.co_filename)
        package = next((path for path in source.parents if path.parent == _NUMERICS.parent), source.parent)
        modification_time = max(map(_get_latest_mtime, (package, _NUMERICS)))
        function.__qualname__ = f"{name}_{modification_time}"
        try:
            return cast(FunctionT, njit(cache=True, **options)(function))
        except RuntimeError:  # Neither the installation nor the home directory is writable.
            return cast(FunctionT, njit(**options)(function))
        finally:
            function.__qualname__ = name

    return compile_function


@cache
def _get_latest_mtime(directory: Path) -> int:
    return int(max((path.stat().st_mtime for path in directory.rglob("*.py")), default=0))


compiled = make_jit_decorator()
"""The compilation decorator with default options."""

LOOP_OPTIONS: Any = {"error_model": "numpy", "no_cfunc_wrapper": True, "fastmath": {"arcp", "contract"}}
"""Options for numerical loops. They change only the rounding: infinities and NaN keep their meaning."""
_IN_PLACE_OPTIONS: Any = LOOP_OPTIONS | {"_nrt": False}
compile_in_place = make_jit_decorator(**_IN_PLACE_OPTIONS)
"""For a loop that neither creates nor returns an array. Without reference counts, it compiles faster."""


def compile_internal(function: FunctionT) -> FunctionT:
    """Compile a `function` that only compiled code calls. It is inlined, with no wrapper and no cache."""
    options = _IN_PLACE_OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}
    return cast(FunctionT, njit(**options)(function))
