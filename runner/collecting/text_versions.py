"""Versioning of the participant-facing texts, which may be corrected while a study runs."""

from collections.abc import Sequence
from typing import Any, Literal

from ...dataset.bids import encode_json
from ...dataset.records import read_record
from ...dataset.study import Study
from ...dataset.writer import DatasetWriter
from ...human.session.config import GENERAL_INSTRUCTIONS, Page, SessionConfig
from ...human.session.scene_setup import iter_strings
from ...support.settings import Settings
from ...support.yaml_file import validate_settings

EDITABLE_TEXT_KEYS = {"consent", "instructions", "debrief", "phrases", "words", "translations", "font"}
"""The keys of the `sitting` section that affect no trial and no column."""


class _TextVersion(Settings):
    """The content of `code/wording/VERSION.json`."""

    format_version: Literal[1] = 1
    sitting: SessionConfig
    session_instructions: tuple[Page, ...] = ()

    def dump_texts(self) -> dict[str, Any]:
        """Return the JSON content, with only the `EDITABLE_TEXT_KEYS` of `sitting`."""
        other_keys = SessionConfig.model_fields.keys() - EDITABLE_TEXT_KEYS
        return self.model_dump(mode="json", exclude={"sitting": other_keys})


def record_translations(
    writer: DatasetWriter, study: Study, session_config: SessionConfig, version: int
) -> None:
    """Write to `code/wording` the translations in which a task's instructions and settings are shown."""
    instructions = study.declaration.instructions or GENERAL_INSTRUCTIONS
    texts = [*instructions, *iter_strings((study.protocol or {}).get(study.declaration.task))]
    if translations := {
        text: shown for text in texts if (shown := session_config.translate_text(text)) != text
    }:
        content = encode_json({"format_version": 1, "translations": translations})
        writer.write_file(study.get_task_path(f"code/wording/{version}-translations.json"), content)


def record_text_version(
    writer: DatasetWriter, study: Study, session_config: SessionConfig, instructions: Sequence[Page] = ()
) -> int:
    """Return the version number of a task's texts, where 1 is the original of `study`.

    `instructions` are the pages that precede those of all tasks. A new version is written to `code/wording`.
    """
    current = _TextVersion(sitting=session_config, session_instructions=tuple(instructions)).dump_texts()
    original = {"sitting": (study.protocol or {}).get("sitting", {})}
    if study.task:
        original["session_instructions"] = (writer.study.protocol or {})["sitting"]["instructions"]
    version, stored = 1, validate_settings(_TextVersion, original, "the stored protocol is corrupt")
    while stored.dump_texts() != current:
        version += 1
        name = study.get_task_path(f"code/wording/{version}.json")
        if not (writer.path / name).exists():
            writer.write_file(name, encode_json(current))
        stored = read_record(_TextVersion, writer.path / name)
    return version
