"""The hints that fit a browser's kind of display, where no experimenter prepares the participant."""

from ..session.config import SessionConfig
from .settings import DisplayKind

DISPLAY_PHRASES: dict[DisplayKind, dict[str, str]] = {
    "screen": {
        "planar_pointer": (
            "Rest it on the mouse, or on the touchpad if you have no mouse. This is its starting position. "
            "Cover it with a cloth, so that you cannot see it. Use your other hand for the keys."
        )
    },
    "touch_screen": {
        "proceed": "Tap the screen to go on.",
        "choose": "Tap your answer.",
        "number": "Enter the number, and tap ✓.",
        "number_skip": "If you prefer not to say, only tap ✓.",
        "locate": "Tap where the line should be.",
        "locate_keys": "Keep your hand still. Move the line with the buttons, and tap ✓.",
        "slide": "Tap on the line.",
        "keys": "Answer with the buttons at the lower edge of the screen:",
        "pointer": "The hand follows your finger. Move down to start, up to reach, and sideways to turn it.",
        "planar_pointer": "The hand follows your finger. Use your other hand for the buttons.",
        "page": "Tap your answers.",
    },
    "headset": {
        "proceed": "Pinch or pull the trigger to go on.",
        "choose": "Point at your answer, and pinch or pull the trigger.",
        "number": "Select the digits, and then ✓.",
        "number_skip": "If you prefer not to say, only select ✓.",
        "locate": "Move your free hand sideways to move the line. Then pinch or pull the trigger.",
        "slide": "Point at the line, and pinch or pull the trigger.",
        "keys": "Answer with your free hand:",
        "page": "Point at your answers, and pinch or pull the trigger.",
    },
}
"""The fields of `Phrases` that each kind of display replaces."""


def adapt_phrases(config: SessionConfig, display: DisplayKind) -> SessionConfig:
    """Return `config` with the hints for `display`, in place of those that the protocol has not changed."""
    defaults = SessionConfig(language=config.language).phrases
    changes = {
        name: config.translate_text(text)
        for name, text in DISPLAY_PHRASES[display].items()
        if getattr(config.phrases, name) == getattr(defaults, name)
    }
    return config.model_copy(update={"phrases": config.phrases.model_copy(update=changes)})
