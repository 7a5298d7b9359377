import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from .options import AssignmentsOption, ProtocolArgument, SeedOption, TaskOption

commands = Typer()


@commands.command("collect")
def collect_session(
    protocol: ProtocolArgument,
    participant: Annotated[str, Option(metavar="ID", help="A pseudonym of letters and digits.")],
    out: Annotated[Path, Option(metavar="DIR", help="The data set directory, shared by all participants.")],
    rig: Annotated[
        Path | None, Option(metavar="FILE", help="The rig file that configures the devices.")
    ] = None,
    demo: Annotated[
        bool, Option("--demo", help="Use no devices, even with --rig, and mark the data as a demonstration.")
    ] = False,
    session: Annotated[
        str | None, Option(metavar="LABEL", help="The label of this session of the participant.")
    ] = None,
    levels: Annotated[
        list[str] | None,
        Option("--level", metavar="FACTOR=LEVEL", help="A participant's known level, such as group=patient."),
    ] = None,
    slot: Annotated[
        int | None, Option(help="The counterbalancing slot to use instead of the next one.")
    ] = None,
    seed: SeedOption = None,
    assignments: AssignmentsOption = None,
    autopilot: Annotated[bool, Option("--autopilot", help="Let an agent respond, as a dry run.")] = False,
    resume: Annotated[bool, Option("--resume", help="Resume an unfinished session.")] = False,
    finish: Annotated[bool, Option("--finish", help="Store an unfinished session as it is.")] = False,
) -> None:
    """Run a protocol on a participant. P pauses after the trial; Escape stops and keeps finished trials."""
    from ...dataset.tsv import read_table
    from ...paradigms.declaration import format_level
    from ...paradigms.design.schedule import TASK_ORDER
    from ...protocols.loading import parse_assignments
    from ..collecting import collect

    dataset = collect(
        protocol,
        participant,
        out,
        rig,
        demo=demo,
        session=session,
        levels=parse_assignments(levels or (), "--level"),
        slot=slot,
        seed=seed,
        overrides=parse_assignments(assignments or ()),
        autopilot=autopilot,
        resume=resume,
        finish=finish,
    )
    row = dataset.participants.set_index("subject").loc[participant]
    paths = [dataset.select_task(task).file(participant, "beh.tsv", session) for task in dataset.tasks]
    tables = [read_table(path, {}) for path in paths if path.exists()]
    between = dataset.study.declaration.between
    participant_metadata = ", ".join(
        [
            str(row["kind"]),
            *(f"{name} {format_level(row[name])}" for name in ("slot", *between, TASK_ORDER) if name in row),
        ]
    )
    print(
        f"Stored {participant} ({participant_metadata}) in {dataset.path}: {sum(map(len, tables))} trials, "
        f"{sum(table['dropped_frames'].sum() for table in tables)} dropped frames."
    )


@commands.command("participants")
def print_participants(
    dataset: Annotated[Path, Argument(help="The directory that `collect` writes to.")],
) -> None:
    """List a study's participants, with their slots and any unfinished sessions."""
    from ...dataset.study import read_study
    from ..collecting import list_participants

    table = list_participants(dataset)
    print(table.to_string(index=False, na_rep="") if len(table) else f"{dataset} has no participants yet.")
    if (table["state"] == "unfinished").any():
        method = (
            "in the participant's browser" if read_study(dataset).is_in_browser else "with `collect --resume`"
        )
        print(f"\nResume an unfinished session {method}, or store it with `collect --finish`.")


@commands.command("texts")
def print_texts(dataset: Annotated[Path, Argument(help="The directory that `collect` writes to.")]) -> None:
    """Print the participants' free text and the experimenter's notes, from the private directory."""
    from ..collecting import list_texts

    rows = list_texts(dataset).drop(columns="attempt").to_dict("records")
    for row in rows:
        text, name = row.pop("text"), row.pop("name")
        text = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: ascii(match[0])[1:-1], text)
        print(f"{', '.join(f'{key} {value}' for key, value in row.items())}, {name}:\n  {text}")
    if not rows:
        print(f"{dataset} has no free text and no notes.")


@commands.command("erase")
def erase_participants(
    dataset: Annotated[Path, Argument(help="A directory that run, collect or import wrote.")],
    participants: Annotated[
        list[str], Argument(metavar="ID...", help="Labels, recruitment IDs or imported IDs.")
    ],
    yes: Annotated[bool, Option("--yes", help="Do not ask for confirmation, as in a script.")] = False,
) -> None:
    """Permanently delete all data of participants who withdraw, after a confirmation."""
    from ..collecting import erase

    print(erase(dataset, participants, yes=yes))


@commands.command("rig")
def check_rig(
    file: Annotated[Path, Argument(help="A rig file, such as `yokelab init` writes.")],
    unattended: Annotated[
        bool,
        Option(
            "--unattended", help="Only pulse the devices and time the frames, without prompts or changes."
        ),
    ] = False,
) -> None:
    """Test the screen and devices, and calibrate the screen, voice threshold and round-trip latency."""
    from ..collecting import calibrate_rig

    print(calibrate_rig(file, attended=not unattended))
    if unattended:
        print(f"All checks passed. {file} is unchanged.")
    else:
        print(
            f"The rig passed, and its measurements are stored in {file}. Next, do a dry run with `collect "
            "--autopilot`."
        )


@commands.command("code")
def code_responses(
    dataset: Annotated[Path, Argument(help="A data set with spoken responses.")],
    participant: Annotated[
        str | None, Option(metavar="ID", help="The participant to code. Defaults to all.")
    ] = None,
    trials: Annotated[list[int] | None, Option("--trial", help="Code this trial again.")] = None,
    task: TaskOption = None,
) -> None:
    """Play each uncoded spoken response, and record which word it was."""
    from ..collecting import code_words

    print(f"The codes are stored in {code_words(dataset, participant, trials or (), task=task).path}.")
