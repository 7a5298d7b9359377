from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from ...support.errors import InputError
from .options import AssignmentsOption, ProtocolArgument, SeedOption

commands = Typer()


@commands.command("init")
def init_study(
    name: Annotated[str, Argument(help="A built-in protocol, such as rhi, reaching or acce.")],
    folder: Annotated[Path, Argument(metavar="[DIR]", help="The destination directory.")] = Path(),
) -> None:
    """Copy a built-in protocol and a rig file for editing."""
    from ..preparing import init

    for path in init(name, folder):
        print(f"Wrote {path}")


@commands.command("check")
def check_protocol(
    protocol: ProtocolArgument,
    assignments: AssignmentsOption = None,
    slot: Annotated[int, Option(min=1, help="The counterbalancing slot to show.")] = 1,
    seed: SeedOption = None,
    resolved: Annotated[
        bool, Option("--resolved", help="Print the protocol with every default filled in.")
    ] = False,
) -> None:
    """Validate a protocol, and show its cells, duration, a trial order and the plan hash."""
    from ...protocols.linting import emit_warnings
    from ...protocols.loading import parse_assignments
    from ..preparing import check

    overview = check(protocol, parse_assignments(assignments or ()), slot=slot, seed=seed)
    print(overview.protocol.to_yaml() if resolved else overview)
    if resolved:  # The summary includes its warnings, but the YAML does not.
        emit_warnings([overview.protocol])


@commands.command("preregister")
def preregister_protocol(
    protocol: ProtocolArgument,
    assignments: AssignmentsOption = None,
    subjects: Annotated[
        int | None, Option(help="The planned sample size. Defaults to the protocol's simulation.subjects.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="The .docx or .md document. Defaults to a Word file beside the protocol."
        ),
    ] = None,
    attach: Annotated[
        Path | None, Option(metavar="DATASET", help="Only store the existing plan in this data set.")
    ] = None,
) -> None:
    """Write the design, sample size, hypotheses and analysis as a document, with a plan and its hash."""
    from ...protocols.loading import parse_assignments
    from ..preregistering import attach_preregistration, preregister

    if attach is None:
        print(preregister(protocol, out, subjects, overrides=parse_assignments(assignments or ())))
    elif assignments or out or subjects is not None:
        raise InputError("--attach stores an existing plan, so leave out --set, --subjects and --out.")
    else:
        print(f"Wrote {attach_preregistration(protocol, attach)}")
