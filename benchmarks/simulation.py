"""Whole `run` commands, against the published method: a forward and a backward pass at each step."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import torch

from yokelab.agent.vision.networks import build_decoder

from .harness import (
    BASELINE_COMMIT,
    BASELINE_LABEL,
    Measurement,
    install_commit,
    measure_best_seconds,
    measure_command,
)

PUBLISHED_METHOD_LABEL = "published method (9.0 M weights), from 10 steps"
SHORT_SESSIONS_SCRIPT = """
import time
from yokelab.runner import run
overrides = {"design.repetitions": 1, "design.blocks": 1}
run("rhi", "warm-up", 2, overrides=overrides)
for trace_hz in (10, 0):
    start_time = time.perf_counter()
    run("rhi", f"data-{trace_hz}", 1000, overrides=overrides | {"simulation.trace_hz": trace_hz})
    print(time.perf_counter() - start_time)
"""


def time_published_step(frozen: bool) -> float:
    """Return the seconds per step of the published method, on all cores.

    Rood's code does not freeze the weights, so each pass computes their gradients unless `frozen` is True.
    """
    decoder, observed_image = (
        build_decoder("published").requires_grad_(not frozen),
        torch.rand(1, 1, 256, 256),
    )

    def run_ten_steps() -> None:
        for _ in range(10):
            belief = torch.zeros(1, 2, requires_grad=True)
            predicted = decoder(belief)
            predicted.backward(observed_image - predicted.detach())

    return measure_best_seconds(run_ten_steps) / 10


def time_short_sessions(commit: str) -> list[float]:
    """Return the wall seconds of `SHORT_SESSIONS_SCRIPT` at `commit`, with and without traces."""
    with install_commit(commit) as directory:
        command, environment = (
            [sys.executable, "-c", SHORT_SESSIONS_SCRIPT],
            os.environ | {"PYTHONPATH": directory},
        )
        return [*map(float, subprocess.check_output(command, cwd=directory, env=environment).split())]


def run_benchmarks() -> Iterator[Measurement]:
    """Yield the run time and peak memory of `run` for each built-in paradigm."""
    times_s = zip(*map(time_short_sessions, ("HEAD", BASELINE_COMMIT)), strict=True)
    for suffix, (seconds, baseline_s) in zip(("", ", without traces"), times_s, strict=True):
        yield Measurement(
            f"`run()`, 1,000 subjects of six RHI trials{suffix}", seconds, "s", BASELINE_LABEL, baseline_s
        )
    step_s = time_published_step(frozen=False)
    yield Measurement("One step of the published method", 1000 * step_s, "ms")
    yield Measurement("The same with its weights frozen", 1000 * time_published_step(frozen=True), "ms")
    with tempfile.TemporaryDirectory() as temporary_directory:

        def measure_run(*arguments: object, repeats: int = 1, **environment: str) -> tuple[float, float]:
            """Return the wall seconds and peak MB of the fastest of `repeats` runs."""
            output_directories = (tempfile.mkdtemp(dir=temporary_directory) for _ in range(repeats))
            return min(
                measure_command("run", *arguments, "--no-report", "--out", output_directory, **environment)
                for output_directory in output_directories
            )

        published_rhi_s = 20 * 30 * 1500 * step_s
        for model in ("embodied", "deep"):
            rhi = ("rhi", "--set", f"agent.model={model}")
            job = f"`run rhi` with `{model}`"
            first_s, _ = measure_run(*rhi, NUMBA_CACHE_DIR=str(Path(temporary_directory, model)))
            yield Measurement(
                f"{job}, 20 subjects, first run on an install",
                first_s,
                "s",
                PUBLISHED_METHOD_LABEL,
                published_rhi_s,
            )
            measure_run(*rhi, "--subjects", 1)
            for subject_count in (20, 200, 600) if model == "embodied" else (20, 200):
                seconds, megabytes = measure_run(
                    *rhi, "--subjects", subject_count, repeats=3 if subject_count == 20 else 1
                )
                yield Measurement(
                    f"{job}, {subject_count} subjects",
                    seconds,
                    "s",
                    PUBLISHED_METHOD_LABEL,
                    subject_count / 20 * published_rhi_s,
                )
                yield Measurement("Its peak memory", megabytes, "MB")
        measure_run("reaching-rood2020", "--set", "reaching.duration_s=0.1")  # compiles
        yield Measurement(
            "`run reaching`, 80 × 400 steps",
            measure_run("reaching")[0],
            "s",
            PUBLISHED_METHOD_LABEL,
            80 * 400 * step_s,
        )
        seconds, megabytes = measure_run("reaching-rood2020", repeats=3)
        yield Measurement(
            "`run reaching-rood2020`, 80 × 5,000 steps",
            seconds,
            "s",
            PUBLISHED_METHOD_LABEL,
            80 * 5000 * step_s,
        )
        yield Measurement("Its peak memory", megabytes, "MB")
        measure_run("acce", "--subjects", 1)
        for subject_count in (21, 200, 500, 2000):  # The larger runs use two worker processes.
            seconds, megabytes = measure_run("acce", "--subjects", subject_count)
            yield Measurement(f"`run acce`, {subject_count:,} subjects", seconds)
            yield Measurement("Its peak memory", megabytes, "MB")
