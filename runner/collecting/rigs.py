"""Loading of rig files, and the `rig` command, which tests a rig and stores its measurements."""

import io
from pathlib import Path

from ruamel.yaml import YAML

from ...human.desktop.calibration import CalibrationResult, run_calibration
from ...human.desktop.hardware import open_hardware, require_psychopy
from ...human.devices.simulated import remove_unsimulated_devices
from ...human.rig import Rig
from ...human.rig_validation import iter_missing_measurements, iter_rig_problems
from ...human.session.config import SessionConfig
from ...human.session.scene import Scene
from ...human.task_rig import iter_unused_entries, select_task_devices
from ...paradigms.contract import Body
from ...protocols.battery import Battery
from ...support.errors import InputError
from ...support.files import write_atomically
from ...support.yaml_file import SettingsFile, read_document, validate_settings


def _read_rig_file(path: Path) -> tuple[Rig, SettingsFile]:
    document = read_document(path)
    non_null_content = {key: value for key, value in document.content.items() if value is not None}
    rig = document.validate(Rig, non_null_content)
    if photograph := rig.screen.photograph:
        from ...human.desktop.textures import open_photograph

        try:
            open_photograph(photograph)
        except InputError as error:
            raise document.make_error(("screen", "photograph"), str(error)) from None
    return rig, document


def load_rigs(path: Path, battery: Battery, demo: bool = False) -> tuple[Rig, dict[str, Rig]]:
    """Return the rig in the file at `path`, and its validated part for each task of `battery`.

    With `demo`, the rig needs no measurements, and keeps only what works without devices.
    """
    rig, document = _read_rig_file(path)
    tasks = {name: (task.declaration, task.paradigm.body) for name, task in battery.tasks.items()}
    task_rigs = dict.fromkeys(tasks, rig)
    problems = []
    if battery.has_tasks:
        problems += iter_unused_entries(rig, tasks)
        for name, task in tasks.items():
            task_rig = validate_settings(Rig, select_task_devices(rig, name, *task), f"{path}, task {name}")
            task_rigs[name] = task_rig.model_copy(update={"round_trip": rig.round_trip})
    for name, task in tasks.items():
        prefix = f"in the task {name}, " if battery.has_tasks else ""
        task_problems = iter_rig_problems(
            task_rigs[name], *task, battery.tasks[name].paradigm.requires_timed_touch
        )
        problems += [(key, prefix + problem) for key, problem in task_problems]
    problems += () if demo else iter_missing_measurements(rig)
    if problems:
        raise InputError("\n".join(str(document.make_error(*problem)) for problem in problems[:5]))
    if demo:
        rig = remove_unsimulated_devices(rig)
        task_rigs = {name: remove_unsimulated_devices(task_rig) for name, task_rig in task_rigs.items()}
    return rig, task_rigs


def calibrate_rig(path: str | Path, attended: bool = True) -> CalibrationResult:
    """Test a rig's screen and devices, and write the measurements into the rig file.

    The measurements are the screen width, the voice threshold, and the audio round-trip latency and jitter.

    Args:
        path: The rig file. It is not modified if any test fails.
        attended: If False, only open and pulse the devices and time the frames. Nothing is asked or written.

    Returns:
        The test results, which print as a summary.
    """
    path = Path(path)
    session_config = SessionConfig()
    require_psychopy()
    rig, _ = _read_rig_file(path)
    with open_hardware(rig, session_config.texts, None) as driver:
        scene = Scene(driver.context.size_cm, rig.screen, Body(), session_config)
        result = driver.run_flow(run_calibration(driver, scene, attended))
    if result.problems:
        raise InputError(
            "\n".join([f"{path} failed its test, and was not modified.", *result.problems, str(result)])
        )
    if attended:
        yaml = YAML()
        yaml.width = 1000
        yaml.preserve_quotes = True
        buffer = io.BytesIO()
        content = yaml.load(path)
        for (section, key), value in result.measured.items():
            content[section] = content.get(section) or {}
            content[section][key] = value
        yaml.dump(content, buffer)
        # ruamel.yaml keeps the CR of comment lines.
        write_atomically(path.resolve(), buffer.getvalue().replace(b"\r\n", b"\n"))
    return result
