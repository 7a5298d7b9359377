"""A protocol that can run in a browser, with the messages that start and end a participant's session."""

import base64
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ...dataset.study import SubjectKind
from ...human.media import MediaLibrary, encode_picture
from ...human.session.config import PicturePage
from ...human.web import messages
from ...human.web.own_plan import make_task_setup
from ...human.web.pulse_commands import encode_samples
from ...numerics import FloatArray
from ...paradigms.stimuli import Image
from ...paradigms.stimulus import format_file
from ...protocols.battery import Battery
from ...protocols.pictures import load_pictures
from ...support.errors import InputError
from .web_requirements import compute_requirements, describe_laptop_changes, list_hands
from .web_task import WebTask
from .web_validation import check_observations, check_setting_names, check_task


class WebStudy:
    """A protocol that has been checked for a browser, with what all of its participants share.

    Args:
        battery: The protocol.
        demo: Whether to use no devices, and to scale the stimuli down to any screen.

    Raises:
        InputError: If a browser cannot run the protocol.
    """

    def __init__(self, battery: Battery, demo: bool) -> None:
        self.battery, self.demo = battery, demo
        self.settings = battery.first_task.sections.web
        self.pictures = load_pictures(battery)
        """The picture of each page, by the path that the protocol gives."""
        self.kind: SubjectKind = "demo" if demo else "human"
        check_setting_names(battery)
        self.tasks: dict[str, WebTask] = {}
        for name, protocol in battery.tasks.items():
            with self._name_task_in_errors(name):
                check_observations(protocol.paradigm.body)
                self.tasks[name] = WebTask(battery, name, demo)
                check_task(self.tasks[name], demo, battery.needs_immediate_scores(name))
        if self.settings.is_headset and len(list_hands(self.tasks.values())) > 1:
            # A headset is aligned with the hand before a group is assigned.
            raise InputError(f"{battery.name}: in a headset, all tasks and groups must use the same hand.")
        self.requirements = compute_requirements(self.tasks.values(), demo)
        self.renderings = [rendered for task in self.tasks.values() for rendered in task.renderings]
        """The stimuli of every group and session."""
        media = MediaLibrary(self.renderings)
        _check_file_names(file for rendered in self.renderings for file in rendered.files)
        sound_files = {Path(sound.file) for item in self.renderings for sound in item.sounds if sound.file}
        self._waves = {
            format_file(file): _encode_wave(media.get_wave(file)) for file in sound_files if not demo
        }
        self._debrief = tuple(map(self._encode_debrief_page, battery.first_task.sections.sitting.debrief))

    @contextmanager
    def _name_task_in_errors(self, name: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            scope = f", task {name}" if self.battery.has_tasks else ""
            raise InputError(f"{self.battery.name}{scope}: {error}") from None

    def describe_requirements(self) -> str:
        """Return the sentences that tell the experimenter which devices will be refused."""
        lines = [f"A participant needs {self.requirements}."]
        for name, task in self.tasks.items():
            if not self.demo and (changes := describe_laptop_changes(task)):
                lines.append(f"Task {name}: {changes}" if self.battery.has_tasks else changes)
        return "\n".join(lines)

    def make_session_setup(self, slot: int, session: str | None) -> messages.SessionSetup:
        """Return the setup of a new session in the counterbalancing `slot`."""
        battery = self.battery
        return messages.SessionSetup(
            demo=self.demo,
            slot=slot,
            session=session,
            tasks={
                name: make_task_setup(plan, self.tasks[name].rig, battery.tasks[name].sections.sitting)
                for name, plan in battery.make_plans(slot, session).items()
            },
            schedule=tuple(battery.get_schedule(slot)),
            instructions=battery.instructions,
            pictures={
                name: (image.width_cm, image.height_cm) for name, image in self.instruction_pictures.items()
            },
            waves=self._waves,
        )

    @property
    def instruction_pictures(self) -> Mapping[str, Image]:
        """The pictures that the session's flow shows, by the path that the protocol gives."""
        task_pages = (
            page for task in self.battery.tasks.values() for page in task.sections.sitting.instructions or ()
        )
        pages = (*self.battery.instructions, *task_pages)
        return {page.picture: self.pictures[page.picture] for page in pages if isinstance(page, PicturePage)}

    def make_completion(self, code: str | None = None, url: str | None = None) -> messages.Completion:
        """Return the debriefing, with the completion `code` and the `url` that confirms the participation."""
        return messages.Completion(debrief=self._debrief, code=code, url=url)

    def _encode_debrief_page(self, page: str | PicturePage) -> messages.DebriefPage:
        if isinstance(page, str):
            return messages.DebriefPage(text=page)
        content = base64.b64encode(encode_picture(self.pictures[page.picture].file)).decode()
        return messages.DebriefPage(text=page.text, picture=f"data:image/png;base64,{content}")


def _check_file_names(files: Iterable[Path]) -> None:
    files_by_name: dict[str, Path] = {}
    for file in files:
        if (other_file := files_by_name.setdefault(format_file(file), file)) != file:
            raise InputError(
                f"{file} and {other_file} have the same name, which is all that a browser gets. Rename one."
            )


def _encode_wave(samples: FloatArray) -> messages.Wave:
    return messages.Wave(channel_count=samples.shape[1], samples=encode_samples(samples))
