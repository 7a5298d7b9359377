"""The `collect` command, which runs one participant's session and adds it to a dataset."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...dataset.bids import format_file_stem
from ...dataset.participants.record import ParticipantRecord
from ...dataset.reader import Dataset, load
from ...dataset.session_log import SessionLog
from ...dataset.study import SubjectKind
from ...dataset.writer import DatasetWriter
from ...human.desktop.hardware import open_hardware, require_psychopy
from ...human.media import MediaLibrary
from ...human.rig import Rig, make_demo_rig
from ...human.session.dry_run import list_plan_stimuli
from ...human.session.flow import Session, SessionTask
from ...human.session.markers import assign_task_codes, build_marker_table
from ...human.session.scene_setup import collect_screen_cues, iter_strings, prepare_scene
from ...paradigms.primitives import render_stimulus
from ...protocols.battery import Battery
from ...protocols.linting import emit_warnings
from ...protocols.loading import ProtocolSource
from ...protocols.pictures import load_pictures
from ...support.errors import InputError
from ...support.text_formatting import format_list
from .autopilot import Autopilot
from .desktop_storage import DesktopStorage
from .enrollment import (
    SlotAssignment,
    build_participant_columns,
    check_participants_file,
    check_session,
    claim_slot,
    get_resumed_assignment,
    list_draft_responses,
    read_unfinished_log,
    restore_agendas,
    store_session,
)
from .rigs import load_rigs
from .session_storage import SessionStorage
from .study_directory import load_study_battery, open_study


def collect(
    protocol: ProtocolSource,
    participant: str,
    out: str | Path,
    rig: str | Path | None = None,
    *,
    demo: bool = False,
    session: str | None = None,
    levels: Mapping[str, Any] | None = None,
    slot: int | None = None,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    autopilot: bool = False,
    resume: bool = False,
    finish: bool = False,
) -> Dataset:
    """Run a protocol with a human participant, and add the session to a dataset.

    Args:
        protocol: A file, a built-in name such as "rhi", or a loaded protocol.
        participant: A pseudonym of letters and digits.
        out: The dataset directory. Session logs and recordings go into `<out>-private`, next to it.
        rig: The rig file, which configures the devices.
        demo: Use no devices, show touches and sounds on the screen, and mark the data `demo`. With
            `rig`, the session follows that rig, and each of its outputs is shown as a label.
        session: The label of this session, in a study that has several for each participant.
        levels: The participant's levels of between-subject factors, such as `{"group": "patient"}`.
        slot: The counterbalancing slot, by default the first free one. An occupied one is reassigned.
        seed: A seed that overrides the protocol's.
        overrides: Other protocol keys to set, as for `run`.
        autopilot: Let the protocol's agent respond, and mark the data `demo`.
        resume: Continue this participant's unfinished session.
        finish: Store the unfinished session as it is, without opening a window.

    Raises:
        InputError: If the input is invalid, the session is aborted or the participant does not consent.
    """
    out = Path(out)
    session = None if session is None else str(session)
    levels = levels or {}
    battery = load_study_battery(protocol, out, overrides, seed)
    emit_warnings([battery])
    format_file_stem(participant, battery.first_task.task_name, session)
    check_session(battery.first_task.sections.design, session)
    columns = build_participant_columns(battery)
    if slot is not None and slot < 1:
        raise InputError(f"--slot {slot}: the slot must be at least 1.")
    if resume and finish:
        raise InputError("Give either --resume or --finish.")
    rigs = None if finish else _select_rigs(battery, rig, demo, autopilot)
    with open_study(out, battery, None if finish else False) as writer:
        if (
            (resume or finish)
            and writer.has_session(participant, session)
            and not _is_listed(writer, participant)
        ):
            writer.finish(columns)
            return load(writer.path)
        if rigs is None:
            session_log = read_unfinished_log(writer, participant, session)
            plans = battery.make_plans(session_log.participant_metadata["slot"], session)
            store_session(writer, session_log, plans, restore_agendas(writer.study, plans, session_log))
        else:
            kind = "demo" if demo or autopilot else "human"
            session_log = read_unfinished_log(writer, participant, session) if resume else None
            if session_log is None:
                assignment = claim_slot(writer, battery, participant, kind, slot, session, levels)
            else:
                assignment = get_resumed_assignment(writer, session_log, battery, kind, slot, levels)
            check_participants_file(writer, participant, battery.get_group(assignment.slot))
            session_log = _run_session(
                writer,
                battery,
                participant,
                kind,
                assignment,
                session,
                session_log,
                *rigs,
                demo or rig is None,
                autopilot,
            )
        # Runs after the window closes, as it may print a notice and wait for Excel.
        try:
            writer.finish(columns)
        except (InputError, OSError) as error:
            raise _add_resume_hint(error, session_log) from None
    return load(writer.path)


def _select_rigs(
    battery: Battery, path: str | Path | None, demo: bool, autopilot: bool
) -> tuple[Rig, dict[str, Rig]]:
    """Return the rig with all devices to open, and the part of it that each task uses."""
    if path is None and not (demo or autopilot):
        raise InputError(
            "No rig was given, so there is no stimulator. Configure the devices with --rig FILE (`yokelab "
            "init` writes one), or try the task with --demo."
        )
    require_psychopy()
    if path is None:
        task_rigs = {name: make_demo_rig(task.declaration) for name, task in battery.tasks.items()}
        rig = next(iter(task_rigs.values()))
    else:
        rig, task_rigs = load_rigs(Path(path), battery, demo)
    for name, task in battery.tasks.items():
        observed_signals = task.paradigm.body.observed_signals
        if missing := [signal for signal in observed_signals if signal not in task_rigs[name].signals]:
            raise InputError(
                f"The task {name} needs a sensor for the body's {format_list(missing)}. Name one under "
                "`signals` in the file of --rig, or simulate the task with `yokelab run`."
            )
    return rig, task_rigs


def _is_listed(writer: DatasetWriter, label: str) -> bool:
    """Return whether `writer.finish` has added the row of `label`, which a crash may have prevented."""
    return writer.finished and label not in ParticipantRecord(writer.path, writer.study).unlisted_subjects


def _run_session(
    writer: DatasetWriter,
    battery: Battery,
    label: str,
    kind: SubjectKind,
    assignment: SlotAssignment,
    session: str | None,
    session_log: SessionLog | None,
    rig: Rig,
    task_rigs: Mapping[str, Rig],
    demo: bool,
    use_autopilot: bool,
) -> SessionLog:
    """Run a session from consent to debriefing. Its files are stored before the debriefing.

    Every task is checked and preloaded before consent, so that none can fail after another has run.
    """
    plans, studies = battery.make_plans(assignment.slot, session), writer.study.studies_by_task
    for name in plans:
        microphone = task_rigs[name].microphone
        if battery.needs_immediate_scores(name) and microphone and not microphone.code_live:
            raise InputError(
                "An adaptive design with spoken responses needs each word to be coded immediately. Set the "
                "rig's microphone.code_live."
            )
    agendas = restore_agendas(writer.study, plans, session_log)
    cues = {name: collect_screen_cues(plan, task_rigs[name]) for name, plan in plans.items()}
    history: list[Autopilot] = []
    autopilots = {
        name: Autopilot(task, plans[name], history) for name, task in battery.tasks.items() if use_autopilot
    }
    task_codes = assign_task_codes(plans if battery.has_tasks else ())
    markers = {
        name: build_marker_table(study.declaration, task_codes)
        for name, study in studies.items()
        if rig.markers
    }
    pictures = load_pictures(battery)
    texts, renderings = [*map(str, battery.instructions)], [*map(render_stimulus, pictures.values())]
    for name, plan in plans.items():
        session_config = battery.tasks[name].sections.sitting
        texts += [
            *session_config.texts,
            *map(str, session_config.get_instructions(studies[name].declaration)),
        ]
        texts += iter_strings(plan.paradigm.settings.model_dump())
        renderings += map(render_stimulus, list_plan_stimuli(plan, cues[name]))
    texts += iter_strings([vars(primitive) for rendered in renderings for primitive in rendered.primitives])
    font = battery.first_task.sections.sitting.font
    with open_hardware(rig, texts, font, use_autopilot, MediaLibrary(renderings), demo) as driver:
        driver.context.pictures = pictures
        tasks = {}
        for name, plan in plans.items():
            driver.context.rig = task_rigs[name]
            scene = driver.run_flow(
                prepare_scene(driver.context, plan, battery.tasks[name].sections.sitting, cues[name], demo)
            )
            task_log = session_log and session_log.read_task(studies[name].task)
            completed_scores = task_log.list_scores() if task_log else []
            tasks[name] = SessionTask(
                plan,
                studies[name].declaration,
                scene,
                task_rigs[name],
                agendas[name],
                completed_scores,
                autopilots.get(name),
                list_draft_responses(task_log),
                task_log.draft_answers if task_log else {},
            )
        if kind == "human" and not driver.frame_pacer.has_vsync:
            print(
                "The screen has no vsync, so visual onset times may be off by one frame.",
                flush=True,
            )
        participant_session = Session(
            driver.context,
            tasks,
            battery.get_schedule(assignment.slot),
            instructions=battery.instructions,
            asks_demographics=assignment.is_new,
            elapsed_s=time.time() - session_log.start_timestamp if session_log else None,
        )
        storage = SessionStorage(
            writer, battery, plans, agendas, label, kind, assignment.replaces, session_log
        )
        try:
            driver.run_flow(
                participant_session.run(), DesktopStorage(storage, driver, tasks, markers).execute_command
            )
        except (InputError, OSError) as error:
            if storage.session_log is None or storage.is_stored:
                raise
            raise _add_resume_hint(error, storage.session_log) from None
    return storage.get_log()


def _add_resume_hint(error: InputError | OSError, session_log: SessionLog) -> InputError:
    """Return `error` as an `InputError`, with the number of saved trials and the advice to resume."""
    if isinstance(error, OSError):
        error = InputError(f"{error.filename or 'The data'} cannot be written: {error.strerror or error}.")
    trial_count = session_log.count_trials()
    advice = "No trial was finished. Repeat the command with --resume to continue."
    if trial_count:
        advice = (
            f"{trial_count} trial{' is' if trial_count == 1 else 's are'} saved in {session_log.path}. "
            "Repeat the command with --resume to continue, or with --finish to store the session as it is."
        )
    if any(task_log.draft for task_log in session_log.read_tasks()):
        advice += " The completed pages of the questionnaire are kept."
    return type(error)(f"{error}\n{advice}")
