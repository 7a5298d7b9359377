"""The allowlist of the content of `study.json`."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from ..import_record import select_shared_details
from ..pseudonyms import GENERIC_WORD_PATTERN
from ..study import BROWSER_DETAILS, Study
from ..withdrawals import translate_subject_settings
from .redaction import PLACEHOLDER, map_strings, redact_setting, redact_text

_PROTOCOL_DIRECTORY = Path(__file__).parents[2] / "protocols"
_SHARED_SESSION_KEYS = (
    "questions",
    "between_trials_s",
    "phrases",
    "words",
    "language",
    "translations",
    "experimenter_enters",
)
"""The keys of `sitting` without the pages of text, which usually name the researchers."""
_TITLE_WORD = re.compile(rf"({GENERIC_WORD_PATTERN}|people|human|study|experiment|data|run|[a-z])s?\d*")


def list_private_keys(study: Study, keep: Collection[str] = ()) -> list[str]:
    """Return the dotted keys of any stored protocol that are not shared, except those in `keep`."""
    protocols = (member.protocol or {} for member in (study, *study.tasks))
    keys = dict.fromkeys(key for protocol in protocols for key in protocol.get("sitting", {}))
    return [f"sitting.{key}" for key in keys if not _is_shared_session_key(key, keep)]


def _is_shared_session_key(key: str, keep: Collection[str]) -> bool:
    return key in _SHARED_SESSION_KEYS or f"sitting.{key}" in keep


def is_generic_title(title: str, study: Study) -> bool:
    """Return whether a file's or directory's name has only short numbers and words that `study` shares."""
    content = " ".join(path.stem for path in _PROTOCOL_DIRECTORY.glob("*.yaml"))
    for task in study.studies_by_task.values():
        protocol, declaration = task.protocol or {}, task.declaration
        sections = [protocol.get(key) for key in ("design", "agent", "simulation", declaration.task)]
        content += json.dumps([map_strings(sections, redact_setting), declaration.task, [*protocol]])
        content += str(declaration.factors)
    words = re.findall(r"[a-z]+\d*", content.lower())
    return redact_text(title) == title and all(
        word in words or _TITLE_WORD.fullmatch(word) or re.fullmatch(r"\d{1,3}(\.\d+)?", word)
        for word in re.findall(r"[^\W\d_]+\d*|[\d.]*\d", title.lower())
    )


def get_shared_name(study: Study) -> str:
    """Return the name of `study`, or the title of its task if it may come from the name of a user's file."""
    if study.origin == "import":
        return redact_text(study.details.get("settings", {}).get("name") or study.declaration.title)
    is_shared = study.has_title or is_generic_title(study.name, study)
    return redact_text(study.name) if is_shared else study.declaration.title


def share_study(
    study: Study,
    labels: Mapping[str, str],
    redact_reason: Callable[[str], str],
    keep: Collection[str],
    yoke_source: Study | None,
) -> Study:
    """Return `study` with only the content that may be shared.

    Args:
        study: The stored study.
        labels: The shared label of each subject. Settings that name any other subject are dropped.
        redact_reason: The function that is applied to the reason for each exclusion.
        keep: The dotted keys of `sitting` to share in addition.
        yoke_source: For twins, the study of their participants, whose shared name they refer to.
    """
    name = get_shared_name(study)

    def share_task(task: Study, tasks: tuple[Study, ...] = ()) -> Study:
        protocol = task.protocol and translate_subject_settings({**task.protocol, "name": name}, labels)
        texts = {key: redact_text(getattr(task.declaration, key)) for key in ("procedure", "materials")}
        return Study(
            name=name,
            has_title=task.has_title,
            origin=task.origin,
            declaration=task.declaration.model_copy(update=texts),
            protocol=protocol and _redact_protocol(protocol, redact_reason, keep),
            hashed_settings=map_strings(task.hashed_settings, redact_setting),
            label_factors=task.label_factors,
            agent_description=map_strings(task.agent_description, redact_text),
            agent_revision=task.agent_revision,
            details=_share_details(task, labels, yoke_source),
            versions=task.versions,
            task=task.task,
            tasks=tasks,
        )

    return share_task(study, tuple(map(share_task, study.tasks)))


def _redact_protocol(
    protocol: Mapping[str, Any], redact_reason: Callable[[str], str], keep: Collection[str]
) -> dict[str, Any]:
    """Return the shared content of a stored `protocol`, or of an entry of its `tasks`."""
    # The levels in these sections must match those in the tables.
    verbatim = {key: protocol[key] for key in ("name", "design", "analysis") if key in protocol}
    shared = map_strings(protocol, redact_setting) | verbatim
    if sitting := shared.get("sitting"):
        shared["sitting"] = {
            key: value for key, value in sitting.items() if _is_shared_session_key(key, keep)
        }
    if reasons := (exclusions := shared.get("analysis", {}).get("exclusions", {})).get("subjects"):
        exclusions["subjects"] = map_strings(reasons, redact_reason)
    if entries := protocol.get("tasks"):
        shared["tasks"] = [_redact_protocol(entry, redact_reason, keep) for entry in entries]
    return shared


def _share_details(study: Study, labels: Mapping[str, str], yoke_source: Study | None) -> dict[str, Any]:
    if study.origin == "import":
        details = map_strings(select_shared_details(study.details), redact_text)
    else:
        details = {key: study.details[key] for key in ("code_hash", *BROWSER_DETAILS) if key in study.details}
    if source := study.details.get("yoked_to"):
        details["yoked_to"] = {
            "name": get_shared_name(yoke_source) if yoke_source else PLACEHOLDER,
            "subjects": sorted(labels[label] for label in source["subjects"] if label in labels),
        }
    return details
