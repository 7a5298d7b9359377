from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

commands = Typer()


@commands.command("report")
def write_report(
    datasets: Annotated[
        list[Path], Argument(metavar="DATASET...", help="Directories that run, collect or import wrote.")
    ],
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="The output directory. Defaults to derivatives/report in the first data set."
        ),
    ] = None,
    assignments: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="KEY=VALUE",
            help="Change a key of the analysis, such as analysis.exclusions.rt_sd=3. "
            "After tasks.NAME., it changes only that task.",
        ),
    ] = None,
    task: Annotated[str | None, Option(metavar="NAME", help="Report only this one of several tasks.")] = None,
    figures: Annotated[
        list[str] | None,
        Option(
            metavar="FORMAT", help="Also write each figure as pdf, or as png at 300 dpi. Repeat for both."
        ),
    ] = None,
) -> None:
    """Write the statistical report of a data set, or compare several."""
    from ...analysis import report

    overrides = _parse_overrides(assignments) if assignments else {}
    task_analysis = {name: entry["analysis"] for name, entry in overrides.get("tasks", {}).items()}
    formats = [name.strip() for option_value in figures or () for name in option_value.split(",")]
    options = {"analysis": overrides.get("analysis"), "task_analysis": task_analysis}
    print(report(datasets, out, **options, task=task, figures=formats, progress=True))


def _parse_overrides(assignments: list[str]) -> dict[str, Any]:
    from ...analysis.settings import AnalysisSettings
    from ...protocols.loading import parse_assignments
    from ...support.settings import Settings
    from ...support.yaml_file import SettingsFile

    class TaskOverrides(Settings):
        analysis: AnalysisSettings

    class Overrides(Settings):
        analysis: AnalysisSettings = AnalysisSettings()
        tasks: dict[str, TaskOverrides] = {}  # noqa: RUF012

    document = SettingsFile("--set", {})
    for key, value in parse_assignments(assignments).items():
        document.set_value(key, value)
    return document.validate(Overrides, document.content).model_dump(exclude_unset=True)
