"""The command line. Each command is a thin wrapper that lazily imports a public function."""

import io
import sys
import warnings
from typing import Annotated, Any, cast

import typer

from .. import __version__
from ..support.errors import InputError, ProtocolWarning
from ..support.gc_tuning import raise_gc_threshold
from .commands import (
    collecting,
    exporting,
    fitting,
    importing,
    packaging,
    preparing,
    replicating,
    reporting,
    running,
    scoring,
    serving,
    training,
    watching,
)

_format_python_warning = warnings.formatwarning
app = typer.Typer(
    help="Body-perception experiments that run identically on active-inference agents and on people.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (
    preparing,
    running,
    collecting,
    serving,
    packaging,
    importing,
    reporting,
    exporting,
    watching,
    fitting,
    scoring,
    replicating,
    training,
):
    app.add_typer(module.commands)


def _print_version(requested: bool) -> None:
    if requested:
        print(f"yokelab {__version__}")
        raise typer.Exit


@app.callback()
def _parse_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Parse the global options, which precede the command."""


def _format_warning(message: Warning | str, *details: Any, **options: Any) -> str:
    if isinstance(message, ProtocolWarning):
        return f"Check: {message}\n"
    return _format_python_warning(message, *details, **options)


def main() -> None:
    """Run the command line, and report user errors as a message with no traceback."""
    # The console's encoding may not cover all characters in the user's text.
    cast(io.TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    warnings.formatwarning = _format_warning
    raise_gc_threshold()
    try:
        app(prog_name="yokelab")
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename or 'a file'}: {error.strerror or error}.")
