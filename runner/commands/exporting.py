"""The `export` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

commands = Typer()


@commands.command("export")
def export_dataset(
    dataset: Annotated[Path, Argument(help="A directory that run, collect or import wrote.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new directory for the copy.")],
    authors: Annotated[
        list[str] | None,
        Option("--author", metavar="NAME", help="An author. Defaults to those in dataset_description.json."),
    ] = None,
    license: Annotated[
        str | None,
        Option(metavar="NAME", help="The licence, such as CC0-1.0. Defaults to that in the same file."),
    ] = None,
    name: Annotated[str | None, Option(metavar="TITLE", help="The title of the copy.")] = None,
    keep: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A column or protocol key to share, which you have checked."),
    ] = None,
    yoked_to: Annotated[
        Path | None, Option(metavar="DIR", help="For twins, the data set of their participants.")
    ] = None,
) -> None:
    """Write a pseudonymized BIDS copy of a data set to share, and list what it leaves out."""
    from ..exporting import export

    print(
        export(
            dataset,
            out,
            authors=authors or (),
            license=license,
            name=name,
            keep=keep or (),
            yoked_to=yoked_to,
        )
    )
