"""Opening of the dataset to which participants' sessions are added."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...dataset.preregistration import store_preregistration
from ...dataset.study import BROWSER_DETAILS, PROTOCOL_FILE, STUDY_FILE, Study, read_study
from ...dataset.writer import DatasetWriter, is_blank, open_writer
from ...human.session.columns import BROWSER_TRIAL_COLUMNS, add_session_columns
from ...protocols.battery import Battery
from ...protocols.linting import check_battery_overrides
from ...protocols.loading import ProtocolSource
from ...protocols.pictures import load_pictures
from ...protocols.stored import resolve_stored_protocol, resume_battery
from ...support.errors import InputError
from ...support.text_formatting import describe_first_difference
from ..preregistering import emit_plan_warnings, find_preregistration
from .text_versions import EDITABLE_TEXT_KEYS


def load_study_battery(
    protocol: ProtocolSource, out: Path, overrides: Mapping[str, Any] | None, seed: int | None
) -> Battery:
    """Load `protocol`, with the defaults that applied when any study in `out` started."""
    study = _read_existing_study(out)
    battery = resume_battery(protocol, overrides, study, seed=seed)
    check_battery_overrides(overrides or (), [battery], study and study.protocols_by_task)
    return battery


def _read_existing_study(out: Path) -> Study | None:
    """Return the study in `out`, or None if no session has started there."""
    return None if is_blank(out) or not (out / STUDY_FILE).exists() else read_study(out)


@contextmanager
def open_study(out: Path, battery: Battery, in_browser: bool | None) -> Iterator[DatasetWriter]:
    """Yield the writer for `out`. If no session starts, remove the study files to free the directory.

    `in_browser` is where the new sessions run, or None if only an unfinished one is stored.
    """
    study = _resolve_study(battery, out, in_browser)
    preregistration = find_preregistration(battery, out)
    emit_plan_warnings(battery, preregistration)
    pictures = {} if in_browser is None else _read_new_pictures(battery, out)
    with open_writer(out, study, extend=True) as writer:
        subject_count = len(writer.labels)
        try:
            for name, content in pictures.items():
                writer.write_file(name, content)
            if not (out / PROTOCOL_FILE).exists():
                writer.write_file(PROTOCOL_FILE, battery.to_yaml().encode())
            yield writer
        finally:
            if is_blank(out):
                for name in (*pictures, PROTOCOL_FILE, STUDY_FILE):
                    (out / name).unlink(missing_ok=True)
            else:
                store_preregistration(out, preregistration, subject_count)


def _read_new_pictures(battery: Battery, out: Path) -> dict[str, bytes]:
    """Return each page's picture that `out` lacks, by the path at which the stored protocol finds it."""
    pictures, has_started = {}, not is_blank(out)
    for name, image in load_pictures(battery).items():
        path, content = Path(PROTOCOL_FILE).parent / name, Path(image.file).read_bytes()
        if not (has_started and (out / path).exists()):
            pictures[path.as_posix()] = content
        elif (out / path).read_bytes() != content:
            raise InputError(
                f"{image.file} differs from {out / path}, which earlier participants saw. Give the changed "
                "picture a new file name, so that it is recorded as a new version of the pages."
            )
    return pictures


def _resolve_study(battery: Battery, out: Path, in_browser: bool | None) -> Study:
    """Return a new `Study`, or the one in `out` if the protocol differs only in its texts or agent."""
    existing_study = _read_existing_study(out)
    if (
        existing_study is None
        or existing_study.origin != "collect"
        or [*existing_study.studies_by_task] != [*battery.tasks]
    ):
        details = BROWSER_DETAILS if in_browser else {}
        studies = [
            Study(
                name=task.name,
                origin="collect",
                declaration=add_session_columns(task.browser_declaration, BROWSER_TRIAL_COLUMNS)
                if in_browser
                else add_session_columns(task.declaration),
                protocol=task.resolved(),
                hashed_settings=task.plan(1).hashed_settings,
                label_factors=tuple(name for name in task.layout.between if name in battery.label_factors),
                details=details,
                task=name if task.sections.design.task else None,
            )
            for name, task in battery.tasks.items()
        ]
        study = studies[0]
        if battery.has_tasks:
            study = Study.combine_tasks(studies, protocol=battery.resolved(), details=details)
        return study.model_copy(update={"has_title": battery.has_title})
    if in_browser not in (None, existing_study.is_in_browser):
        setting, command = (
            ("in a browser", "serve") if existing_study.is_in_browser else ("at a rig", "collect")
        )
        raise InputError(
            f"The sessions in {out} ran {setting}, and other displays have other latencies. Continue that "
            f"study with `yokelab {command}`, or choose another --out."
        )
    for name, task in battery.tasks.items():
        resolved = task.resolved()
        stored_settings = resolve_stored_protocol(task, existing_study.studies_by_task[name])
        resolved["sitting"] |= {
            key: value
            for key, value in stored_settings.get("sitting", {}).items()
            if key in EDITABLE_TEXT_KEYS
        }
        if resolved != stored_settings:
            scope = f" of the task {name}" if battery.has_tasks else ""
            raise InputError(
                f"{out} was started with different settings{scope}: "
                f"{describe_first_difference(stored_settings, resolved)}. To continue that "
                f"study, undo the change, or give {out / PROTOCOL_FILE} as the protocol. Its analysis can be "
                "changed later, by `report --set`. For a new study, choose another --out."
            )
    return existing_study
