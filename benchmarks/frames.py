"""The CPU time of yokelab in each frame of a trial, in the real window under Xvfb, with an agent responding.

The work runs from the end of one flip until the next frame has been drawn: reading inputs, advancing
the paradigm, recording, sending markers by LSL and to a serial port, and PsychoPy's drawing calls. It is
the CPU time of the thread that draws. The agent's own steps are left out.
"""

import json
import os
import pty
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .harness import Measurement

FRAME_MS = 1000 / 60
SESSION_OVERRIDES = {
    "acce": {"design": {"factors": {"finger": ["thumb"]}, "practice": {"trials": 2}}},
    "rhi": {
        "design": {"factors": {"position": ["left", "right"], "stimulation": ["async"]}},
        "rhi.duration_s": 10,
        "rhi.threat": {},
    },
}

_LSL_LOOPBACK_CONFIG = """
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
MachineAddresses = {127.0.0.1}
[log]
level = -3
"""


def run_benchmarks() -> Iterator[Measurement]:
    """Yield the CPU time per frame and the count of file-system calls during trials, for each task."""
    for task in SESSION_OVERRIDES:
        server = ["xvfb-run", "-a", "-s", "-screen 0 1280x720x24 -noreset"]
        output = subprocess.check_output([*server, sys.executable, "-m", "benchmarks.frames", task])
        work_ms, disk_calls = json.loads(output.splitlines()[-1])
        for name, percentile in (("median", 50), ("99th percentile", 99)):
            percentile_ms = float(np.percentile(work_ms, percentile))
            yield Measurement(
                f"{task}: work in a frame, {name}", percentile_ms, "ms", "a frame at 60 Hz", FRAME_MS
            )
        yield Measurement(f"{task}: calls to the file system in {len(work_ms):,} frames", disk_calls, "calls")


def _measure_frames(task: str) -> tuple[list[float], int]:
    import pylsl

    from yokelab.human.desktop.window import Window
    from yokelab.human.rig import Markers, make_demo_rig
    from yokelab.human.session.stage import HumanStage
    from yokelab.runner import collect
    from yokelab.runner.collecting import collection
    from yokelab.runner.collecting.autopilot import Autopilot

    pylsl.set_config_content(_LSL_LOOPBACK_CONFIG)
    markers = Markers(serial=os.ttyname(pty.openpty()[1]), lsl="frames")
    collection.make_demo_rig = lambda declaration: make_demo_rig(declaration).model_copy(
        update={"markers": markers}
    )
    log: list[tuple[str, float, float]] = []

    def instrument_method(owner: type, name: str) -> None:
        method: Callable[..., Any] = getattr(owner, name)

        def call_timed(*arguments: Any) -> Any:
            start_time, result = time.thread_time(), method(*arguments)
            log.append((name, start_time, time.thread_time()))
            return result

        setattr(owner, name, call_timed)

    for owner, names in (
        (Window, ("flip_buffers", "draw")),
        (Autopilot, ("advance_agent",)),
        (HumanStage, ("__init__", "finish")),
    ):
        for name in names:
            instrument_method(owner, name)
    sys.addaudithook(
        lambda event, _: (
            log.append(("disk", time.thread_time(), 0)) if event.startswith(("open", "os.")) else None
        )
    )
    with tempfile.TemporaryDirectory() as directory:
        overrides = {**SESSION_OVERRIDES[task], "sitting": {"consent": [], "questions": {}}}
        collect(task, "1", Path(directory, "data"), demo=True, autopilot=True, overrides=overrides)

    work_ms = []
    disk_call_times: list[float] = []
    in_trial = False
    work_start_time = 0.0
    for name, start_time, end_time in log:
        in_trial = name == "__init__" or (in_trial and name != "finish")
        if name == "flip_buffers":
            work_start_time = end_time
        elif name == "advance_agent":
            work_start_time += end_time - start_time
            disk_call_times = [
                call_time for call_time in disk_call_times if not start_time <= call_time <= end_time
            ]
        elif name == "draw" and in_trial:
            work_ms.append(1000 * (end_time - work_start_time))
        elif name == "disk" and in_trial:
            disk_call_times.append(start_time)
    return work_ms, len(disk_call_times)


if __name__ == "__main__":
    print(json.dumps(_measure_frames(sys.argv[1])))
