"""Validation that a data set can store a protocol's column names and levels, and read them back."""

from collections.abc import Collection, Iterable

from ..dataset.cells import is_storable
from ..dataset.columns import PARTICIPANT_COLUMNS, SESSION_METADATA_COLUMNS, SIDECAR_KEYS
from ..human.session.columns import SESSION_TRIAL_COLUMNS
from ..paradigms.declaration import format_level
from ..paradigms.design.layout import DesignLayout
from ..paradigms.design.settings import SESSION
from ..support.yaml_file import KeyPath, SettingsFile
from .protocol import Protocol


def check_storable(document: SettingsFile, protocol: Protocol, layout: DesignLayout) -> None:
    """Check that no two columns of one table share a name, and that each level is read back as itself."""

    def require_unused(key: KeyPath, names: Iterable[str], used_names: Collection[str]) -> None:
        for name in names:
            if name in used_names:
                problem = f"the data set stores another value under the name '{name}'. Choose another name."
                raise document.make_error((*key, name), problem)

    subject_columns = {*PARTICIPANT_COLUMNS, "subject", SESSION}
    session_columns = {*subject_columns, *SESSION_METADATA_COLUMNS}
    require_unused(("sitting", "questions"), protocol.sections.sitting.questions, session_columns)
    require_unused(("agent", "spread"), protocol.varying_parameters, subject_columns)
    require_unused(("design", "factors"), layout.between, {*session_columns, *protocol.varying_parameters})
    if layout.label_factors:
        trial_columns = {*SIDECAR_KEYS, *SESSION_TRIAL_COLUMNS, *protocol.agent.columns}
        require_unused(("design", "factors"), layout.label_factors, trial_columns)
    for name, levels in layout.levels.items():
        is_listed = name in layout.design.factors
        key = ("design", "factors", name) if is_listed else ("design", f"{name}s")
        texts = [format_level(level) for level in levels]
        for text in texts:
            if not (text.strip() and is_storable(text)):
                raise document.make_error(
                    key, f"the level {text!r:.60} cannot be stored. Choose another name."
                )
            if texts.count(text) > 1:
                raise document.make_error(key, f"two levels would both be stored as {text!r:.60}.")
