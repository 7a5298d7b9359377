"""A stored declaration with the texts that a report should show."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...dataset.bids import get_rig_file
from ...dataset.reader import Dataset
from ...dataset.rig_file import read_rig_records
from ...dataset.sharing.rigs import share_rig_record
from ...dataset.sharing.view import SharedDataset
from ...paradigms.conventions import RUBBER_HAND
from ...paradigms.declaration import Declaration
from ...paradigms.design.declaration import describe_procedure
from ...paradigms.design.layout import DesignLayout
from ...paradigms.design.settings import Design
from ...paradigms.registry import PARADIGMS
from ...support.errors import InputError
from ...support.yaml_file import validate_settings
from .browser_sentences import get_screen_scale

VIRTUAL_HAND = "virtual hand"


@dataclass(frozen=True)
class SessionStart:
    """The rig, instruction version and refresh rate when a session was started or resumed."""

    rig: Mapping[str, Any]
    text_version: int
    refresh_hz: float | None
    browser: Mapping[str, Any]
    """The shared description of the browser and its display. It is empty at a rig."""


def read_session_starts(dataset: SharedDataset, label: str) -> list[SessionStart]:
    """Return each start and resumption of the sessions of the subject with the shared `label`."""
    stored_label = dataset.stored_labels[label]
    names = {get_rig_file(dataset.study, stored_label, session) for session in dataset.sessions or [None]}
    starts = []
    for path in filter(Path.exists, (dataset.path / name for name in sorted(names))):
        try:
            for record in read_rig_records(path):
                timing, browser = record.get("timing", {}), share_rig_record(record).get("browser", {})
                starts.append(
                    SessionStart(record["rig"], timing.get("wording", 1), timing.get("refresh_hz"), browser)
                )
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(f"A file of subject {label} in code/rigs is corrupt.") from None
    return starts


def update_task_texts(dataset: SharedDataset, subjects: Iterable[str]) -> Declaration:
    """Return the declaration with a built-in task's current texts, and with the hand that `subjects` saw."""
    declaration = _copy_current_texts(dataset)
    if not declaration.has_camera_images:  # An import does not record the apparatus.
        return declaration
    channels = {name for name, traits in declaration.get_channel_traits().items() if traits.is_camera_image}
    terms = {
        RUBBER_HAND
        if channels & {key.partition(".")[0] for key in start.rig.get("off_screen", {})}
        else "photographed hand"
        if start.rig.get("screen", {}).get("photograph")
        else VIRTUAL_HAND
        for label in subjects
        for start in read_session_starts(dataset, label)
    }
    return replace_hand_term(declaration, " or ".join(sorted(terms)) or VIRTUAL_HAND)


def replace_hand_term(declaration: Declaration, term: str) -> Declaration:
    """Return `declaration` with `term` for `RUBBER_HAND`, except in quotations and in the illusion's name."""

    def replace_term(text: str) -> str:
        return re.sub(rf"(“.*?”)|{RUBBER_HAND}(?! illusion)", lambda match: match[1] or term, text)

    content = declaration.model_dump()
    content["procedure"] = replace_term(declaration.procedure)
    for direction in filter(None, (measure["direction"] for measure in content["measures"])):
        direction["towards"] = replace_term(direction["towards"])
    for phrases in (factor["phrases"] for factor in content["factor_details"].values()):
        phrases.update({level: replace_term(phrase) for level, phrase in phrases.items()})
    for time_course in content["time_courses"]:
        time_course["title"] = replace_term(time_course["title"])
    return Declaration.model_validate(content)


def _copy_current_texts(dataset: Dataset) -> Declaration:
    """Return the stored declaration with the labels and sentences that its built-in task has now."""
    stored, protocol = dataset.declaration, dataset.study.protocol
    paradigm = PARADIGMS.get(protocol["paradigm"] if protocol else stored.task)
    if paradigm is None:
        return stored
    current, changes = paradigm.declaration, {}
    if protocol:
        source = "The stored protocol"
        settings = validate_settings(paradigm.Settings, protocol[stored.task], source)
        layout = DesignLayout(paradigm(settings), validate_settings(Design, protocol["design"], source))
        current = layout.declaration
        changes = {name: getattr(current, name) for name in ("procedure", "materials")}
        if dataset.study.is_in_browser:
            scale = get_screen_scale(protocol.get("web", {}), dataset.study.task_label)
            changes["procedure"] = describe_procedure(layout, current, scale)
        courses = {course.name: course for course in current.time_courses}  # An agent adds its own.
        changes["time_courses"] = tuple(courses.get(course.name, course) for course in stored.time_courses)
        changes["factor_details"] = {**stored.factor_details, **current.factor_details}
    measures = {measure.column: measure for measure in stored.measures}
    for measure in current.measures:
        if stored_measure := measures.get(measure.column):
            texts = {"label": measure.label, "direction": stored_measure.direction and measure.direction}
            measures[measure.column] = stored_measure.model_copy(
                update=texts | {"definition": measure.definition}
            )
    return stored.model_copy(update=changes | {"measures": tuple(measures.values())})
