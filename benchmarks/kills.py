"""Fault injection: each command that writes files is killed, interrupted or given a full disk, then rerun.

This requires Linux. Three in four signals arrive at one of the command's write steps, and the others at a
random time. The display, the rig's measurements and the experimenter's coding input are mocks. In `collect`,
an autopilot completes four trials, and a trial counts as finished once the session has advanced past it.
"""

import contextlib
import io
import json
import random
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import pandas as pd
import torch
from safetensors.numpy import load_file

from yokelab.dataset import Study, load
from yokelab.dataset.bids import encode_subject
from yokelab.dataset.session_log import SessionLog, list_session_logs
from yokelab.dataset.trial_tables import TrialTables
from yokelab.dataset.writer import open_writer
from yokelab.human import clock
from yokelab.human.desktop import hardware
from yokelab.human.desktop.calibration import CalibrationResult
from yokelab.human.devices import sound
from yokelab.human.session.presenter import InstructionPresenter
from yokelab.paradigms import Acce
from yokelab.runner.cli import app
from yokelab.runner.collecting import rigs

from ._fault_injection import CommandResult, fill_disk, interrupt_process, kill_process, run_command
from .harness import Measurement
from .importing import make_flanker_table

FAULTS = {"kills": kill_process, "Ctrl-Cs": interrupt_process, "full disks": fill_disk}
DATA_LOSS = "lost or damaged a file or a finished trial"
PARTIAL_RESULT = "left a partial result that appears complete"
UNCLEAR_FAILURE = "hung, ended in a traceback, or named no file for a full disk"
ORPHAN_WORKERS = "left an orphan worker"
RERUN_MISMATCH = "after a rerun, differed from an uninterrupted command or left stray files"
DEBRIEF = "Thank you."
TRIAL_MARKER = "<going on>"
SHORT_DESIGN_OPTIONS = "--set design.repetitions=1 --set design.blocks=1 --set design.practice.trials=0"
SESSION_PROTOCOL = f"""version: 1
paradigm: acce
design: {{factors: {{distractor: [left], soa: [early]}}, repetitions: 1, blocks: 1, practice: {{trials: 0}}}}
acce: {{foreperiod_s: [0.1, 0.1]}}
sitting: {{consent: [], questions: {{}}, instructions: [], debrief: [{DEBRIEF}]}}
"""


@dataclass(frozen=True)
class CommandCase:
    """A command line to test, with its repetition count and setup commands."""

    line: str
    rounds: int
    """The number of repetitions of each fault."""
    completion_file: str = ""
    """The name of the file that marks its directory as a complete result."""
    setup_commands: tuple[str, ...] = ()
    """The commands that create its inputs."""


RUN_COMMAND = f"run acce --subjects 3 {SHORT_DESIGN_OPTIONS} --no-report"
IMPORT_COMMAND = "import flanker.csv --task rt --out data"
EXAMPLE_PROTOCOL = Path(__file__).parents[1] / "examples/cce.yaml"
DATASET_DESCRIPTION = "dataset_description.json"
COMMANDS = {
    "init": CommandCase("init acce", 10, "acce.yaml"),
    "rig": CommandCase("rig acce-rig.yaml", 5, setup_commands=("init acce",)),
    "collect": CommandCase("collect sitting.yaml --participant 1 --out data --demo --autopilot", 15),
    "code": CommandCase("code spoken", 10),
    "import": CommandCase(IMPORT_COMMAND, 15, DATASET_DESCRIPTION),
    "run": CommandCase("run rhi --subjects 2 --set rhi.duration_s=2 --no-report", 10, DATASET_DESCRIPTION),
    "run --sweep": CommandCase(f"{RUN_COMMAND} --sweep acce.early_s=[0.1,0.2]", 5, DATASET_DESCRIPTION),
    "run --jobs": CommandCase(f"{RUN_COMMAND} --jobs 2", 1, DATASET_DESCRIPTION),
    "report": CommandCase("report data", 2, "report.html", (IMPORT_COMMAND,)),
    "report, again": CommandCase("report data", 2, "report.html", (IMPORT_COMMAND, "report data")),
    "watch": CommandCase("watch results/acce --speed 8", 2, setup_commands=(RUN_COMMAND,)),
    "fit": CommandCase("fit diffusion data", 2, "fit.json", (IMPORT_COMMAND,)),
    "power": CommandCase(f"power acce --studies 10 --subjects 4 {SHORT_DESIGN_OPTIONS}", 2, "power.json"),
    "recover": CommandCase(
        f"recover {shlex.quote(str(EXAMPLE_PROTOCOL))} --settings 3 --free delay_s --set "
        "simulation.subjects=3 "
        "--set design.repetitions=2 --set simulation.step_s=0.05 --set agent.spread={}",
        1,
        "recover.json",
    ),
    "score": CommandCase("score causal_inference --finding 1 --subjects 6", 2, "scorecard.html"),
    "train": CommandCase("train --epochs 2 --poses 10", 3),
}


class _MockDisplay:
    """A mock display that refreshes at 30 Hz on a simulated clock and draws nothing."""

    size_cm = (60.0, 34.0)
    key_names = ("left", "right", "tab")
    time = 1000.0

    @classmethod
    def sleep(cls, seconds: float) -> None:
        """Advance the simulated clock by `seconds`."""
        cls.time += seconds

    def flip_buffers(self) -> float:
        """Advance the simulated clock to the next refresh, and return its time."""
        _MockDisplay.time = (int(30 * self.time + 1e-4) + 1) / 30
        return self.time

    def __getattr__(self, name: str) -> Any:
        return lambda *_: []


def run_benchmarks() -> Iterator[Measurement]:
    """Yield the count of each problem, measured in a new process.

    The threads and workers of other benchmarks would not survive a fork.
    """
    process = subprocess.run([sys.executable, "-m", __name__], stdout=subprocess.PIPE, check=True)
    total = Counter(json.loads(process.stdout))
    fault_summary = ", ".join(f"{total[name]} {name}" for name in FAULTS)
    for problem in (DATA_LOSS, PARTIAL_RESULT, UNCLEAR_FAILURE, ORPHAN_WORKERS, RERUN_MISMATCH):
        yield Measurement(f"{fault_summary}: {problem}", total[problem], "commands")
    yield Measurement("finished trials at risk in those sessions", total["finished"], "trials")


def run_all_commands() -> Counter[str]:
    """Inject faults into all `COMMANDS`, and return the total counts of faults and problems."""
    total: Counter[str] = Counter()
    torch.set_num_threads(1)  # Torch's other threads would be missing after a fork.
    with patch_hardware(), tempfile.TemporaryDirectory() as temporary_directory:
        for index, (name, command) in enumerate(COMMANDS.items()):
            total += inject_faults(name, command, Path(temporary_directory, str(index)), random.Random(index))
    return total


@contextlib.contextmanager
def patch_hardware() -> Iterator[None]:
    """Replace the display, clock, calibration, sound and keyboard input with mocks."""

    def mark_trial_start(*arguments: Any, original: Any = InstructionPresenter.prepare_trial) -> Any:
        print(TRIAL_MARKER, flush=True)
        return original(*arguments)

    def mark_debrief(*arguments: Any, original: Any = InstructionPresenter.show_pages) -> Any:
        print(TRIAL_MARKER if DEBRIEF in arguments else "", flush=True)
        return original(*arguments)

    measured = CalibrationResult(measured={("screen", "width_cm"): 52.5})
    mock_driver = SimpleNamespace(context=_MockDisplay, run_flow=lambda _: measured)
    with (
        patch.object(hardware, "open_display", lambda *_: _MockDisplay()),
        patch.multiple(clock, now=lambda: _MockDisplay.time, sleep=_MockDisplay.sleep),
        patch.multiple(InstructionPresenter, prepare_trial=mark_trial_start, show_pages=mark_debrief),
        patch.object(rigs, "open_hardware", lambda *_: contextlib.nullcontext(mock_driver)),
        patch.object(sound, "play_wave", lambda *_: None),
        patch("builtins.input", lambda _: "1"),
    ):
        yield


def inject_faults(
    name: str, command: CommandCase, temporary_directory: Path, rng: random.Random
) -> Counter[str]:
    """Return the counts of injected faults and detected problems, and print the problems to stderr."""
    initial_directory = temporary_directory / "start"
    directory = temporary_directory / "work"
    arguments = shlex.split(command.line)
    _prepare_directory(name, command, initial_directory)
    shutil.copytree(initial_directory, directory)
    if "--jobs" not in arguments:  # Workers would not survive a fork.
        _run_in_process(command.line, directory)
    _restore_directory(initial_directory, directory)
    baseline_result = run_command(arguments, directory)
    if baseline_result.status:
        raise RuntimeError(f"{command.line}: {baseline_result.output}")
    initial_contents = _read_contents(initial_directory)
    expected_contents = _read_contents(directory)
    counts: Counter[str] = Counter()
    for fault_name, fault in list(FAULTS.items()) * command.rounds:
        _restore_directory(initial_directory, directory)
        if fault_name == "full disks" or rng.random() < 0.75:
            fault_timing: dict[str, Any] = {"at_step": rng.randint(1, baseline_result.step_count)}
        else:
            fault_timing = {"after_s": rng.uniform(0, 0.8 * baseline_result.seconds)}
        faulted_result = run_command(arguments, directory, fault, **fault_timing)
        faulted_contents = _read_contents(directory)
        session_logs = [SessionLog.read(path) for path in list_session_logs(directory / "data")]
        finished_count = max(faulted_result.output.count(TRIAL_MARKER) - 1, 0)
        rerun_result = run_command([*arguments, *(["--resume"] if session_logs else [])], directory)
        evidence_by_problem = {
            DATA_LOSS: _list_lost_files(
                initial_contents, faulted_contents, expected_contents, fault_name == "full disks"
            )
            or finished_count > sum(len(session_log.trial_rows) for session_log in session_logs),
            PARTIAL_RESULT: _list_partial_files(
                initial_contents, faulted_contents, expected_contents, command.completion_file
            ),
            UNCLEAR_FAILURE: faulted_result.status == signal.SIGALRM
            or _has_traceback(faulted_result)
            or _has_traceback(rerun_result)
            or (
                fault is fill_disk
                and faulted_result.status
                and not _mentions_file(faulted_result, expected_contents)
            ),
            ORPHAN_WORKERS: faulted_result.has_orphan_workers or rerun_result.has_orphan_workers,
            RERUN_MISMATCH: _list_differences(_read_contents(directory), expected_contents)
            or (rerun_result.status and faulted_contents != expected_contents),
        }
        counts += {fault_name: 1, "finished": finished_count}
        for problem in (problem for problem, evidence in evidence_by_problem.items() if evidence):
            counts[problem] += 1
            print(
                f"{name}, {fault_name}, {fault_timing}: {problem}: {evidence_by_problem[problem]}",
                file=sys.stderr,
            )
            print(f"  {faulted_result.output[-300:]!r}\n  {rerun_result.output[-300:]!r}", file=sys.stderr)
    return counts


def _prepare_directory(name: str, command: CommandCase, directory: Path) -> None:
    directory.mkdir(parents=True)
    make_flanker_table(4, 240).to_csv(directory / "flanker.csv", index=False)
    (directory / "sitting.yaml").write_text(SESSION_PROTOCOL)
    for line in command.setup_commands:
        _run_in_process(line, directory)
    if name == "report, again":  # Remove one participant, so that the report's files change.
        participants_path = directory / "data/participants.tsv"
        *other_rows, last_row = participants_path.read_text().splitlines(keepends=True)
        participants_path.write_text("".join(other_rows))
        shutil.rmtree(directory / "data" / last_row.partition("\t")[0])
    if name == "code":
        _store_spoken_trials(directory / "spoken")


def _store_spoken_trials(directory: Path) -> None:
    study = Study(name="spoken", origin="collect", declaration=Acce.declaration)
    trials = pd.DataFrame({"trial": [1, 2, 3], "attempt": 1, "status": "ok", "response": None})
    events = pd.DataFrame({"event": ["response"], "value": None, "delivered": 0.5})
    session_log = SessionLog.create(directory, "1", "demo", {}, 0)
    for row in range(len(trials)):
        session_log.add_trial(
            TrialTables(trials[row : row + 1], events), {"thumb": {"response": "thumb"}}, b""
        )
    with open_writer(directory, study) as writer:
        writer.add_sessions(encode_subject(study, "1", "demo", TrialTables(trials), {}))
        writer.finish()


def _run_in_process(line: str, directory: Path) -> None:
    """Run the command `line` in this process, so that forks inherit its imports and compiled code."""
    output = io.TextIOWrapper(io.BytesIO())
    with contextlib.chdir(directory), contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        app(shlex.split(line), standalone_mode=False)


def _restore_directory(initial_directory: Path, directory: Path) -> None:
    shutil.rmtree(directory)
    shutil.copytree(initial_directory, directory)


def _read_contents(directory: Path) -> dict[Path, object]:
    """Return the contents of each path in `directory`, omitting the parts that hold timestamps."""
    has_session_data = bool(list_session_logs(directory / "data"))
    contents: dict[Path, object] = {}
    for path in directory.rglob("*"):
        if path.is_dir() or (has_session_data and path.parent != directory):
            content = None
        elif path.suffix == ".safetensors":
            content = {name: weights.tobytes() for name, weights in load_file(path).items()}
        else:
            content = path.read_bytes()
        if has_session_data and path.name == DATASET_DESCRIPTION:
            content = load(path.parent).trials[["trial", "attempt", "finger", "status", "response"]].to_csv()
        contents[path.relative_to(directory)] = content
    return contents


def _list_visible_paths(contents: dict[Path, object]) -> set[Path]:
    return {path for path in contents if not any(part.startswith(".") for part in path.parts)}


def _list_differences(first: dict[Path, object], second: dict[Path, object]) -> list[Path]:
    return sorted(path for path in {*first, *second} if first.get(path, ...) != second.get(path, ...))


def _list_lost_files(
    initial_contents: dict[Path, object],
    faulted_contents: dict[Path, object],
    expected_contents: dict[Path, object],
    disk_was_full: bool,
) -> list[Path]:
    """Return the paths whose initial contents were lost or corrupted.

    A missing report.html is allowed after a signal, which may arrive between its removal and its replacement.
    """
    lost_paths = []
    for path in _list_visible_paths(initial_contents):
        if path not in faulted_contents:
            is_preserved = path.name == "report.html" and not disk_was_full
        elif path.suffix == ".jsonl":
            is_preserved = str(faulted_contents[path])[:-1].startswith(str(initial_contents[path])[:-1])
        else:
            is_preserved = faulted_contents[path] in (initial_contents[path], expected_contents.get(path))
        if not is_preserved:
            lost_paths.append(path)
    return lost_paths


def _list_partial_files(
    initial_contents: dict[Path, object],
    faulted_contents: dict[Path, object],
    expected_contents: dict[Path, object],
    completion_file: str,
) -> list[Path]:
    """Return the missing or stale files in each directory that contains `completion_file`."""
    mismatched_paths = []
    for marker_path in (
        path for path in _list_visible_paths(faulted_contents) if path.name == completion_file
    ):
        reference_contents = (
            initial_contents
            if faulted_contents[marker_path] == initial_contents.get(marker_path)
            else expected_contents
        )
        result_paths = (
            path
            for path in _list_visible_paths(reference_contents)
            if path.is_relative_to(marker_path.parent)
        )
        mismatched_paths += [
            path for path in result_paths if faulted_contents.get(path, ...) != reference_contents[path]
        ]
    return mismatched_paths


def _has_traceback(result: CommandResult) -> bool:
    """Return whether the output has a traceback, ignoring a Ctrl-C that Python discards in a finalizer."""
    return "Traceback" in result.output.partition("Exception ignored")[0]


def _mentions_file(faulted_result: CommandResult, expected_contents: dict[Path, object]) -> bool:
    message = faulted_result.output.partition("Error: ")[2].partition("\n")[0]
    return any(
        name in message
        for name in (".checkpoint", ".pieces", ".lock", *(path.name for path in expected_contents))
    )


if __name__ == "__main__":
    print(json.dumps(run_all_commands()))
