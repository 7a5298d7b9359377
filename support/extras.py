"""Checks that an optional dependency is installed, with install instructions that can succeed."""

import importlib.util
import platform
import sys
from importlib import metadata

from .errors import InputError

_OLDEST_PYTHON = "3.11"
"""The Python version on which every extra can be installed."""


def require_extra(extra: str, module: str, feature: str) -> None:
    """Raise an `InputError` with install instructions if `module` of the optional `extra` is missing."""
    if importlib.util.find_spec(module) is None:
        raise InputError(f"{feature} needs yokelab's `{extra}` extra. {format_install_instructions(extra)}")


def format_install_instructions(extra: str) -> str:
    """Return the command that installs `extra` for this interpreter, or the reason why none can.

    The command names the extra's requirements, so it needs no checkout of yokelab. The environment markers
    in `pyproject.toml` say on which platforms and Python versions each requirement exists.
    """
    from packaging.requirements import Requirement

    markers = {
        text.partition(";")[0].strip(): marker
        for text in metadata.requires("yokelab") or ()
        if (marker := Requirement(text).marker) and f'extra == "{extra}"' in str(marker)
    }
    for requirement, marker in markers.items():
        if not marker.evaluate({"extra": extra, "python_version": _OLDEST_PYTHON}):
            return f"It cannot be installed here: {requirement} has no build for {platform.platform()}."
        if not marker.evaluate({"extra": extra}):
            launcher, pip = (
                (f"py -{_OLDEST_PYTHON}", r".venv-lab\Scripts\pip")
                if sys.platform == "win32"
                else (f"python{_OLDEST_PYTHON}", ".venv-lab/bin/pip")
            )
            return (
                f"{requirement} does not support Python {platform.python_version()}. Install Python "
                f"{_OLDEST_PYTHON}, and in yokelab's source directory run:\n"
                f"  {launcher} -m venv .venv-lab\n"
                f'  {pip} install -c constraints.txt ".[{extra}]"'
            )
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"Install it with:\n  {python} -m pip install " + " ".join(f'"{text}"' for text in markers)
