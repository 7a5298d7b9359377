"""Tests that every name in the API reference has a docstring."""

import ast
import importlib
import inspect
from functools import cached_property
from pathlib import Path

import pytest

PACKAGES = [
    f"yokelab.{stub.parent.name}" for stub in sorted(Path(__file__).parents[1].glob("*/__init__.pyi"))
]


def is_defined_in_yokelab(value):
    return getattr(value, "__module__", "").startswith("yokelab.")


def iter_undocumented(name, value):
    """Yield the public names without a docstring. A method may inherit one, but a class may not."""
    if inspect.ismodule(value):
        for member_name in value.__all__:
            yield from iter_undocumented(f"{name}.{member_name}", getattr(value, member_name))
    elif inspect.isclass(value) and is_defined_in_yokelab(value):
        if not ast.get_docstring(
            ast.parse(inspect.getsource(value)).body[0]
        ):  # a dataclass generates a __doc__
            yield name
        owners = [base for base in value.__mro__ if is_defined_in_yokelab(base)]
        fields = getattr(value, "__dataclass_fields__", {})
        for member in sorted({key for owner in owners for key in vars(owner) if not key.startswith("_")}):
            definitions = [vars(owner)[member] for owner in owners if member in vars(owner)]
            is_method = inspect.isroutine(definitions[0]) or isinstance(
                definitions[0], property | cached_property
            )
            if (
                is_method
                and member not in fields
                and not any(definition.__doc__ for definition in definitions)
            ):
                yield f"{name}.{member}"
    elif callable(value) and is_defined_in_yokelab(value) and not value.__doc__:
        yield name


@pytest.mark.parametrize("package", PACKAGES)
def test_public_api_has_docstrings(package):
    assert list(iter_undocumented(package, importlib.import_module(package))) == []
