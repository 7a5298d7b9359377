"""The columns that a participant's session adds to the trial table."""

from collections.abc import Mapping

from ...paradigms.declaration import Column, Declaration

MAX_ABSENCE_S = 30.0
"""The longest loss of focus during a question after which a trial continues."""
SESSION_TRIAL_COLUMNS = {
    "dropped_frames": Column(description="Refreshes of the screen that got no new frame.", kind="integer"),
    "sound_dropout": Column(
        description="Whether a sound device was not served in time during the trial.",
        kind="boolean",
        warning="A sound device had a dropout, so a vibration may have had a gap or a voice onset be off.",
    ),
}
"""The columns that a human session adds to the trial table."""
BROWSER_TRIAL_COLUMNS = SESSION_TRIAL_COLUMNS | {
    "sound_dropout": Column(
        description="Whether a pulse started late, or an audio device had a gap, during the trial.",
        kind="boolean",
        warning="A device had a dropout, so a vibration may have been late or a voice onset be off.",
    ),
    "focus_losses": Column(
        description=(
            "How often the page lost the focus. The trial then started again, unless a question was open "
            f"and the participant returned within {MAX_ABSENCE_S:g} s."
        ),
        kind="integer",
    ),
}
"""The columns that a session in a browser adds."""


def add_session_columns(
    declaration: Declaration, columns: Mapping[str, Column] = SESSION_TRIAL_COLUMNS
) -> Declaration:
    """Return a copy of `declaration` that also declares the session's `columns`."""
    return declaration.model_copy(update={"columns": {**declaration.columns, **columns}})
