"""Hashing of the code behind a result, so that results of different code are never mixed."""

import ast
import copyreg
import dis
import hashlib
import importlib.util
import inspect
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

_PACKAGE_ROOT = Path(__file__).resolve().parent.parent
_LIBRARY_DIRECTORIES = [Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "purelib", "platlib")]
_PRIMITIVE_TYPES = (bool, int, float, str, bytes, type(None))


def compute_code_hash(classes: Iterable[type], files: Iterable[Path] = (), revision: int = 1) -> str:
    """Return a hash of yokelab's source, `classes`, the user modules they import, `files` and `revision`."""
    digest = hashlib.sha256(_hash_package_source() + str(revision).encode())
    sources: dict[Path, None] = {}
    for base_class in (base for user_class in classes for base in user_class.__mro__):
        package = base_class.__module__.partition(".")[0]
        if package == "yokelab" or package in sys.stdlib_module_names:
            continue
        with suppress(OSError, TypeError):  # a class defined interactively has no file
            _collect_sources(Path(inspect.getfile(base_class)).resolve(), sources)
        if _is_defined_at_runtime(base_class):
            digest.update(repr(list(_iter_runtime_state(base_class, sources))).encode())
    for path in (*sources, *files):
        if path.is_file():
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


@cache
def _hash_package_source() -> bytes:
    packages = (path.parent for path in _PACKAGE_ROOT.glob("*/__init__.py"))
    paths = sorted(path for package in packages for path in package.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).digest()


def _collect_sources(path: Path, sources: dict[Path, None]) -> None:
    """Add the file or package `path` to `sources`, with all that it imports except installed libraries."""
    for file in sorted(path.rglob("*.py")) if path.is_dir() else ():
        _collect_sources(file.resolve(), sources)
    if path in sources or path.suffix != ".py":
        return
    sources[path] = None
    with suppress(OSError, SyntaxError, ValueError):
        for node in ast.walk(ast.parse(path.read_bytes())):
            for imported_path in _iter_imported_paths(node, path):
                _collect_sources(imported_path, sources)


def _iter_imported_paths(node: ast.AST, importer: Path) -> Iterator[Path]:
    """Yield the file or package directory that the import `node` refers to, without executing it."""
    if isinstance(node, ast.Import):
        names = [alias.name for alias in node.names]
    elif isinstance(node, ast.ImportFrom) and node.level:
        yield importer.parents[node.level - 1]
        return
    elif isinstance(node, ast.ImportFrom):
        names = [str(node.module)]
    else:
        return
    for name in names:
        yield from _iter_module_paths(name)


def _iter_module_paths(module_name: str) -> Iterator[Path]:
    """Yield the paths of a module's top-level package, unless it is an installed library."""
    package = module_name.partition(".")[0]
    spec = None if package in ("yokelab", "__main__") else importlib.util.find_spec(package)
    if spec is not None:
        locations = spec.submodule_search_locations or ([str(spec.origin)] if spec.has_location else [])
        for path in (Path(location).resolve() for location in locations):
            if "site-packages" not in path.parts and not any(map(path.is_relative_to, _LIBRARY_DIRECTORIES)):
                yield path


def _iter_runtime_state(root: type, sources: dict[Path, None]) -> Iterator[object]:
    """Yield the current code of a class from a script or notebook, and all values that it refers to.

    An imported module, class or function is identified by its name. A user's module is added to `sources`.
    """
    pending: list[Any] = [root]
    seen: dict[int, tuple[int, object]] = {}  # The reference prevents an id from being reused.
    while pending:
        if isinstance(value := pending.pop(), _PRIMITIVE_TYPES):
            yield value
        elif id(value) in seen:
            yield seen[id(value)][0]
        elif isinstance(value, ModuleType | type | FunctionType) and not _is_defined_at_runtime(value):
            module_name = value.__name__ if isinstance(value, ModuleType) else str(value.__module__)
            with suppress(ValueError):  # The module has no spec.
                for path in _iter_module_paths(module_name):
                    _collect_sources(path, sources)
            yield module_name, value.__name__
        else:
            seen[id(value)] = len(seen), value
            pending += _get_components(value)


def _get_components(value: Any) -> Iterable[object]:
    if isinstance(value, tuple | list):
        return [len(value), *value]
    if isinstance(value, Mapping):
        return value.items()
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, CodeType):
        return [value.co_code, value.co_names, *value.co_consts]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, type):
        return value.__bases__ + tuple(
            (name, member)
            for name, member in vars(value).items()
            if not name.startswith("__") or name == "__pydantic_fields__" or isinstance(member, FunctionType)
        )
    if isinstance(value, FunctionType):
        global_values = [value.__globals__.get(name) for name in _iter_global_names(value.__code__)]
        closure_values = inspect.getclosurevars(value).nonlocals
        return [value.__code__, value.__defaults__, value.__kwdefaults__, global_values, closure_values]
    if hasattr(type(value), "to_csv"):  # The pickled state of a table or an array depends on its layout.
        return [value.to_csv()]
    if hasattr(type(value), "tolist"):
        return [repr(value.tolist())]
    if inspect.getattr_static(value, "__wrapped__", None):  # a class method, or a cached or compiled function
        return [value.__wrapped__]
    try:  # Any other object consists of what pickle would store.
        reduce = copyreg.dispatch_table.get(type(value), lambda value: value.__reduce_ex__(2))
        state = reduce(value)
    except Exception:  # It is a resource, such as a lock. The exception type depends on the object.
        return [type(value)]
    return (
        [state]
        if isinstance(state, str)
        else [[*part] if isinstance(part, Iterator) else part for part in state]
    )


def _is_defined_at_runtime(definition: ModuleType | type | FunctionType) -> bool:
    """Return whether `definition` is local or in `__main__`, so that no source file determines it."""
    if isinstance(definition, ModuleType):
        return False
    return definition.__module__ == "__main__" or "<locals>" in definition.__qualname__


def _iter_global_names(code: CodeType) -> Iterator[str]:
    """Yield the global names that `code` loads, including in comprehensions and nested functions."""
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _iter_global_names(instruction.argval)
