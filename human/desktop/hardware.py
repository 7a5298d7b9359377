"""Opening and closing of the window and the devices of a rig."""

import gc
import os
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from ...support.errors import InputError, format_suggestion
from ...support.extras import format_install_instructions, require_extra
from ..devices.manager import DeviceManager
from ..devices.simulated import SimulatedOutputs
from ..errors import DeviceError
from ..media import MediaLibrary
from ..rig import Rig, Screen
from .driver import DesktopDriver
from .frame_pacer import Display

DEFAULT_WIDTH_CM = 50.0


def require_psychopy() -> None:
    """Raise an `InputError` with the install command if the `human` extra is missing."""
    require_extra("human", "psychopy", "Working with people")


def open_display(screen: Screen, texts: Iterable[str], font: str | None, media: MediaLibrary) -> Display:
    """Open a full-screen window on `screen`, with a font that covers all characters of `texts`."""
    os.environ.setdefault("PSYCHOPYNOPACKAGES", "1")
    try:
        from .text_rendering import find_font

        font_file = find_font(texts, font)
        from .window import Window

        return Window(screen, screen.width_cm or DEFAULT_WIDTH_CM, font_file, media)
    except InputError:
        raise
    except ModuleNotFoundError as error:
        raise DeviceError(
            f"The window needs the module '{error.name}', which is not installed. "
            f"It belongs to yokelab's `human` extra. {format_install_instructions('human')}"
        ) from None
    except Exception as error:  # Each pyglet platform raises its own exception classes.
        raise DeviceError(
            f"No window can be opened. Check that a display with OpenGL is available. Cause: {error!r}"
        ) from None


@contextmanager
def open_hardware(
    rig: Rig,
    texts: Iterable[str],
    font: str | None,
    is_scripted: bool = False,
    media: MediaLibrary | None = None,
    simulates_outputs: bool = False,
) -> Iterator[DesktopDriver]:
    """Open the display and devices of `rig`. All outputs are switched off on exit, also after an error.

    Args:
        rig: The hardware configuration.
        texts: Strings that contain every character that will be displayed.
        font: The font name, or None to select a font that covers those characters.
        is_scripted: Whether the autopilot responds instead of a participant.
        media: The images and sounds that will be presented.
        simulates_outputs: Whether to show the outputs as labels, instead of opening their devices.
    """
    media = media or MediaLibrary()
    with ExitStack() as stack:
        opened_rig = rig.model_copy(update={"microphone": None}) if is_scripted else rig
        devices = DeviceManager(opened_rig, stack, SimulatedOutputs() if simulates_outputs else None)
        display = stack.enter_context(closing(open_display(rig.screen, texts, font, media)))
        task_keys = {
            f"tasks.{task}.keys.{option}": str(key)
            for task, changes in rig.tasks.items()
            for option, key in changes.keys.items()
        }
        for name, key in (rig.named_keys | task_keys).items():
            if key not in display.key_names:
                raise InputError(
                    f"The rig's {name}: unknown key '{key}'. {format_suggestion(key, display.key_names)}"
                )
        driver = DesktopDriver(rig, display, devices, is_scripted, media)
        if threading.current_thread() is threading.main_thread():
            for name in ("SIGINT", "SIGTERM", "SIGHUP"):
                if hasattr(signal, name):
                    _install_stop_handler(signal.Signals[name], driver, stack)
        gc.freeze()  # Garbage collection over all imported objects would take many frames.
        stack.callback(gc.unfreeze)
        yield driver


def _install_stop_handler(signal_number: signal.Signals, driver: DesktopDriver, stack: ExitStack) -> None:
    """Defer the signal to the next frame, so that a trial that is being written is not lost.

    A second signal goes to the previous handler immediately.
    """

    def request_stop(*_: Any) -> None:
        driver.stop_reason = f"Stopped by the signal {signal_number.name}."
        signal.signal(signal_number, previous_handler)

    previous_handler = signal.signal(signal_number, request_stop)
    stack.callback(signal.signal, signal_number, previous_handler)
