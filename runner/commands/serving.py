from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from .options import AssignmentsOption, ProtocolArgument, SeedOption

commands = Typer()
DemoOption = Annotated[bool, Option("--demo", help="Use no devices, and mark the data as a demonstration.")]
ProlificOption = Annotated[
    str | None, Option(metavar="CODE", help="Recruit on Prolific, with this completion code.")
]
SonaOption = Annotated[
    str | None,
    Option(metavar="URL", envvar="YOKELAB_SONA_URL", help="Recruit on SONA, with this completion URL."),
]
IdParameterOption = Annotated[
    str | None, Option(metavar="NAME", help="The URL parameter with your own participant IDs.")
]
IdleMinutesOption = Annotated[
    float, Option(metavar="N", help="The idle time after which a slot is assigned again.")
]


@commands.command("serve")
def serve_study(
    protocol: ProtocolArgument,
    out: Annotated[Path, Option(metavar="DIR", help="The data set directory, shared by all participants.")],
    demo: DemoOption = False,
    autopilot: Annotated[
        int | None, Option(metavar="N", help="Let N agents take part in a demonstration, and then stop.")
    ] = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="The port to listen on, or 0 for any free one.")] = 8000,
    url: Annotated[str | None, Option(help="The https:// URL at which participants reach the study.")] = None,
    behind_proxy: Annotated[bool, Option("--behind-proxy", help="A reverse proxy provides HTTPS.")] = False,
    certificate: Annotated[
        Path | None, Option(metavar="FILE", help="The TLS certificate chain, as PEM.")
    ] = None,
    key: Annotated[Path | None, Option(metavar="FILE", help="The certificate's private key, as PEM.")] = None,
    prolific: ProlificOption = None,
    sona: SonaOption = None,
    id_parameter: IdParameterOption = None,
    participants: Annotated[
        int | None, Option(metavar="N", help="The size of the sample. Defaults to no limit.")
    ] = None,
    idle_minutes: IdleMinutesOption = 30,
    sessions_per_address: Annotated[
        int, Option(metavar="N", help="The most sessions at one network address within that time.")
    ] = 10,
    session: Annotated[str | None, Option(metavar="LABEL", help="The label of the session to run.")] = None,
    seed: SeedOption = None,
    assignments: AssignmentsOption = None,
) -> None:
    """Run a protocol in participants' browsers, online or in the lab. Ctrl-C stops the server."""
    from ...protocols.loading import parse_assignments
    from ..serving.server import serve

    serve(
        protocol,
        out,
        demo=demo,
        autopilot=autopilot,
        host=host,
        port=port,
        url=url,
        behind_proxy=behind_proxy,
        certificate=certificate,
        key=key,
        prolific=prolific,
        sona=sona,
        id_parameter=id_parameter,
        participants=participants,
        idle_minutes=idle_minutes,
        sessions_per_address=sessions_per_address,
        session=session,
        seed=seed,
        overrides=parse_assignments(assignments or ()),
    )
