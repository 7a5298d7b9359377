import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from .options import AssignmentsOption, JobsOption, ProtocolArgument, SchedulerOption, SeedOption, SweepOption

commands = Typer()


@commands.command("run")
def run_protocol(
    protocol: ProtocolArgument,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new output directory. Defaults to one under results/.")
    ] = None,
    subjects: Annotated[
        int | None, Option(help="The number of subjects. Defaults to the protocol's.")
    ] = None,
    seed: SeedOption = None,
    assignments: AssignmentsOption = None,
    yoke: Annotated[
        Path | None, Option(metavar="DATASET", help="Simulate a twin of each subject in this data set.")
    ] = None,
    sweep: SweepOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    no_report: Annotated[bool, Option("--no-report", help="Only store the data.")] = False,
) -> None:
    """Run a protocol on simulated subjects, and report on their data."""
    from ...protocols.loading import parse_assignments
    from ..running import run, run_sweep

    options: dict[str, Any] = {
        "subjects": subjects,
        "seed": seed,
        "overrides": parse_assignments(assignments or ()),
    }
    options |= {"yoke": yoke, "jobs": jobs, "scheduler": scheduler, "progress": True}
    try:
        if sweep:
            datasets = run_sweep(protocol, parse_assignments([sweep], "--sweep"), out, **options)
        else:
            datasets = [run(protocol, out, **options)]
    except KeyboardInterrupt:
        print("Interrupted. To resume, repeat the command.", file=sys.stderr)
        raise
    for dataset in datasets:
        print(f"Simulated data: {dataset.path}")
    if not no_report:
        from ...analysis import report

        print(report(datasets, progress=True))
