"""The commands that fit models, compare fits and plan studies."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from .options import (
    AssignmentsOption,
    JobsOption,
    ProtocolArgument,
    SchedulerOption,
    SeedOption,
    SweepOption,
    TaskOption,
)

commands = Typer()

FreeOption = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="A parameter to fit by simulation, instead of those the agent declares."),
]
OutputDirectoryOption = Annotated[
    Path | None, Option(metavar="DIR", help="The output directory. Defaults to a new one under results/.")
]


def _parse_name_assignments(assignments: list[str] | None, option: str) -> dict[str, str]:
    from ...protocols.loading import parse_assignments

    return {key: str(name) for key, name in parse_assignments(assignments or (), option).items()}


@commands.command("fit")
def fit_model(
    model: Annotated[str, Argument(help="A built-in agent, FILE.py:CLASS, or a published analysis.")],
    dataset: Path,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="The output directory. Defaults to one in the data set, where the report finds it.",
        ),
    ] = None,
    task: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="The task to fit. With --bayes, repeat it to fit several tasks together."
        ),
    ] = None,
    share: Annotated[
        Literal["effects", "all", "none"] | None,
        Option(
            help=(
                "The parameters that subjects share: effects (the default), all (pooled), or none "
                "(each subject's own)."
            )
        ),
    ] = None,
    mapping: Annotated[
        str | None,
        Option(metavar="FORM", help="The form of the model, such as linear. Defaults to the most general."),
    ] = None,
    free: FreeOption = None,
    pool: Annotated[
        list[str] | None,
        Option(metavar="FACTOR", help="A factor of the data whose levels are pooled."),
    ] = None,
    rename: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=NAME", help="Map an imported column to a setting, factor or measure."),
    ] = None,
    bayes: Annotated[bool, Option("--bayes", help="Sample the hierarchical posterior.")] = False,
    by: Annotated[
        list[str] | None,
        Option(metavar="PARAMETER=FACTOR", help="With --bayes: a parameter that differs by condition."),
    ] = None,
    covariate: Annotated[
        list[str] | None,
        Option(
            metavar="PARAMETER=COLUMN", help="With --bayes: a number about participants that predicts it."
        ),
    ] = None,
    simulations: Annotated[
        int | None, Option(help="With --bayes: the number of simulated subjects, if there is no likelihood.")
    ] = None,
    draws: Annotated[
        int | None, Option(help="With --bayes: the number of draws in each chain. Defaults to 1,000.")
    ] = None,
    protocol: Annotated[
        str | None, Option(metavar="FILE", help="The protocol to use instead of the data set's own.")
    ] = None,
    assignments: AssignmentsOption = None,
    seed: SeedOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Fit an agent to a data set, and write a protocol with the fitted parameters."""
    from ...protocols.loading import parse_assignments
    from ..fitting import fit

    covariates: dict[str, list[str]] = {}
    for assignment in covariate or ():
        for name, column in _parse_name_assignments([assignment], "--covariate").items():
            covariates.setdefault(name, []).append(column)
    result = fit(
        model,
        dataset,
        out,
        task=task,
        share=share,
        mapping=mapping,
        free=free or (),
        pool=pool or (),
        rename=_parse_name_assignments(rename, "--rename"),
        bayes=bayes,
        by=_parse_name_assignments(by, "--by"),
        covariates=covariates,
        draws=draws,
        simulations=simulations,
        protocol=protocol,
        overrides=parse_assignments(assignments or ()),
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
        progress=True,
    )
    print(f"{result}\nFitted protocol (tables and figures are in the same directory): {result.protocol}")


@commands.command("compare")
def compare_fits(
    dataset: Path,
    fits: Annotated[
        list[Path] | None,
        Option("--fit", metavar="DIR", help="The directory of a fit. Defaults to all fits in the data set."),
    ] = None,
    task: TaskOption = None,
) -> None:
    """Rank the fits of a data set and simple baselines by held-out prediction."""
    from ...fitting.comparison import compare

    print(compare(dataset, fits or (), task=task))


@commands.command("recover")
def run_recovery(
    protocol: ProtocolArgument,
    out: OutputDirectoryOption = None,
    task: TaskOption = None,
    models: Annotated[
        list[str] | None,
        Option(
            "--model",
            metavar="AGENT",
            help=(
                "An agent to simulate and fit, or the directory of a fit, whose estimates are then the true "
                "values. Repeatable. Defaults to the protocol's agent and its rivals."
            ),
        ),
    ] = None,
    designs: Annotated[
        list[str] | None,
        Option("--design", metavar="PROTOCOL", help="A further candidate design to rank. Repeatable."),
    ] = None,
    setup_minutes: Annotated[
        float, Option(help="A participant's time in each session beside the trials and breaks.")
    ] = 0,
    settings: Annotated[int, Option(help="The number of true parameter settings for each model.")] = 30,
    free: FreeOption = None,
    ranges: Annotated[
        list[str] | None,
        Option("--range", metavar="NAME=[LOW,HIGH]", help="The range of a parameter's true values."),
    ] = None,
    sweep: SweepOption = None,
    assignments: AssignmentsOption = None,
    seed: SeedOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Test parameter recovery and model recovery on simulated studies, and rank candidate designs."""
    from ...protocols.loading import parse_assignments
    from ..fitting import recover

    result = recover(
        protocol,
        out,
        task=task,
        models=models or (),
        designs=designs or (),
        setup_minutes=setup_minutes,
        settings=settings,
        free=free or (),
        ranges=parse_assignments(ranges or (), "--range"),
        sweep=parse_assignments([sweep] if sweep else (), "--sweep"),
        overrides=parse_assignments(assignments or ()),
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
        progress=True,
    )
    print(f"{result}\nTables and figures of these simulated studies: {result.path}")


@commands.command("power")
def estimate_power(
    protocol: ProtocolArgument,
    out: OutputDirectoryOption = None,
    task: TaskOption = None,
    studies: Annotated[int, Option(help="The number of simulated studies.")] = 200,
    subjects: Annotated[
        list[int] | None, Option(metavar="N", help="A subject count to evaluate. Repeatable.")
    ] = None,
    repetitions: Annotated[
        list[int] | None, Option(metavar="N", help="A trial count per cell to evaluate. Repeatable.")
    ] = None,
    measures: Annotated[
        list[str] | None,
        Option("--measure", metavar="COLUMN", help="A measure to test. Defaults to the paradigm's first."),
    ] = None,
    alpha: Annotated[float, Option(help="The significance level of each test.")] = 0.05,
    null: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=VALUE", help="A parameter of the null agent, instead of those the agent declares."
        ),
    ] = None,
    sweep: SweepOption = None,
    assignments: AssignmentsOption = None,
    seed: SeedOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Estimate how many subjects a study needs, by simulating it and its analysis."""
    from ...protocols.loading import parse_assignments
    from ..fitting import power

    result = power(
        protocol,
        out,
        task=task,
        studies=studies,
        subjects=subjects or (),
        repetitions=repetitions or (),
        measures=measures or (),
        alpha=alpha,
        null=parse_assignments(null or (), "--null"),
        sweep=parse_assignments([sweep] if sweep else (), "--sweep"),
        overrides=parse_assignments(assignments or ()),
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
        progress=True,
    )
    print(f"{result}\nEvery test, with intervals and figures: {result.path}")
