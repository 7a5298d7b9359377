"""The `run` function, which simulates the subjects of a protocol and stores a data set."""

import itertools
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..dataset.preregistration import store_preregistration
from ..dataset.reader import Dataset, load
from ..dataset.study import PROTOCOL_FILE, Study
from ..dataset.writer import open_writer
from ..paradigms.declaration import Column
from ..protocols.battery import Battery
from ..protocols.battery_loading import apply_battery_overrides
from ..protocols.linting import check_battery_overrides, emit_warnings
from ..protocols.loading import ProtocolSource
from ..protocols.protocol import Protocol
from ..protocols.revisions import emit_revision_notices
from ..protocols.stored import resume_battery
from ..simulation.simulate import (
    build_declaration,
    open_worlds,
)
from ..simulation.unmodeled import find_unmodeled_measures
from ..simulation.yoking import Yoke, build_battery_yokes, get_stored_seed, hash_yokes
from ..support.errors import InputError
from ..support.gc_tuning import defer_gc
from ..support.progress import show_progress_bar
from ..support.text_formatting import format_count
from ..support.workers import Executor
from .preregistering import emit_plan_warnings, find_preregistration
from .session_chunks import SessionSpec, compute_chunk_size, simulate_chunk


def run(
    protocol: ProtocolSource,
    out: str | Path | None = None,
    subjects: int | None = None,
    seed: int | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    yoke: str | Path | Dataset | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Dataset:
    """Simulate the subjects of a protocol, and store their data.

    Args:
        protocol: A file path, the name of a built-in protocol such as "rhi", or a loaded protocol.
        out: A new or empty output directory; by default, one under `results`. If it holds an identical run,
            that run is resumed if it was interrupted, and is otherwise left unchanged.
        subjects: A value that overrides the protocol's number of subjects.
        seed: A value that overrides the protocol's `seed`.
        overrides: Other keys to set, such as `{"rhi.offset_cm": 10}`.
        yoke: A data set. Each of its subjects gets a twin, with the same trials and stimulus times.
            For imported data, a twin has as many trials in each cell as its subject.
        jobs: The number of processes, or -1 for all cores. By default, a long run uses two. The data do
            not depend on it.
        scheduler: The address of a Dask scheduler to use instead of `jobs`.
        progress: Whether to show a progress bar.

    Returns:
        The stored data set.
    """
    (battery,), yoke = _load_batteries(protocol, [overrides or {}], subjects, seed, yoke)
    return _run_battery(battery, out, yoke, jobs=jobs, scheduler=scheduler, progress=progress)


def _load_batteries(
    source: ProtocolSource,
    overrides_by_run: Sequence[Mapping[str, Any]],
    subjects: int | None,
    seed: int | None,
    yoke: str | Path | Dataset | None,
) -> tuple[list[Battery], Dataset | None]:
    """Load and check the protocol of each run, and return them with the loaded `yoke`."""
    if yoke is not None:
        if subjects is not None:
            raise InputError("--yoke makes one twin for each subject, so leave out --subjects.")
        yoke = yoke if isinstance(yoke, Dataset) else load(yoke)
        subjects = len(yoke.subjects)
        seed = get_stored_seed(yoke) if seed is None else seed
    study = yoke.study if yoke else None
    batteries = [
        resume_battery(source, overrides, study, subjects=subjects, seed=seed)
        for overrides in overrides_by_run
    ]
    check_battery_overrides(overrides_by_run[0], batteries, study and study.protocols_by_task)
    emit_warnings(batteries, stacklevel=3)
    tasks = [task for battery in batteries for task in battery.tasks.values()]
    emit_revision_notices(tasks, study)
    return batteries, yoke


def _build_study(battery: Battery, yoke_details: Mapping[str, Any]) -> Study:
    studies = [
        Study(
            name=task.name,
            origin="run",
            declaration=build_declaration(task, find_unmodeled_measures(task)),
            protocol=task.resolved(),
            hashed_settings=task.plan(1).hashed_settings,
            agent_description=task.agent.description or None,
            agent_revision=task.agent.revision,
            details={"code_hash": task.code_hash(), **yoke_details},
            task=name if task.sections.design.task else None,
        )
        for name, task in battery.tasks.items()
    ]
    if not battery.has_tasks:
        return studies[0]
    return Study.combine_tasks(studies, protocol=battery.resolved(), details=yoke_details)


def _build_yokes(dataset: Dataset, battery: Battery) -> tuple[Battery, list[dict[str, Yoke]]]:
    """Return the protocol that the twins of `dataset` run, and the yokes of each session by task."""
    if dataset.study.protocol is not None:
        return battery, build_battery_yokes(dataset, battery)
    from ..fitting.imported_yokes import build_imported_yokes

    return build_imported_yokes(dataset, battery)


def _run_battery(
    battery: Battery,
    out: str | Path | None,
    yoke: Dataset | None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Dataset:
    battery, session_yokes = _build_yokes(yoke, battery) if yoke else (battery, [])
    tasks, subject_count = battery.tasks.values(), battery.first_task.sections.simulation.subjects
    yoke_details = {}
    if yoke:
        session_specs = [
            SessionSpec(first.label, first.slot, first.session, yokes)
            for yokes in session_yokes
            for first in itertools.islice(yokes.values(), 1)
        ]
        yokes_hash = hash_yokes(
            [task_yoke for spec in session_specs for task_yoke in (spec.yokes or {}).values()]
        )
        yoke_details["yoked_to"] = {"name": yoke.study.name, "subjects": yoke.subjects, "hash": yokes_hash}
    else:
        session_specs = [
            SessionSpec(f"{slot:03d}", slot, session)
            for slot in range(1, subject_count + 1)
            for session in battery.first_task.sessions
        ]
    for task in tasks:
        task.check_agent()
        jobs = task.resolve_jobs(jobs, scheduler)
    preregistration = find_preregistration(battery)
    emit_plan_warnings(battery, preregistration)
    jobs = 1 if jobs is None and any(map(_prefers_single_process, tasks)) else jobs
    executor = Executor(jobs, scheduler, threshold_factor=2)
    chunk_size = compute_chunk_size(tasks, len(session_specs), executor.worker_count)
    study = _build_study(battery, yoke_details).model_copy(update={"has_title": battery.has_title})
    with defer_gc(), ExitStack() as stack:
        worlds = {name: stack.enter_context(open_worlds(task)) for name, task in battery.tasks.items()}
        writer = stack.enter_context(open_writer(out, study))
        report_progress = stack.enter_context(
            show_progress_bar(
                f"Simulating {format_count(subject_count, 'subject')}", len(session_specs), progress
            )
        )
        store_preregistration(writer.path, preregistration, len(writer.labels))
        if writer.finished:
            report_progress(len(session_specs))
            return load(writer.path)
        writer.write_file(PROTOCOL_FILE, battery.to_yaml().encode())
        pending_specs = [spec for spec in session_specs if not writer.has_session(spec.label, spec.session)]
        completed_count = len(session_specs) - len(pending_specs)
        simulate = partial(simulate_chunk, battery, study, (session_specs[0].label, session_specs[0].session))
        chunks = executor.map_unordered(
            lambda specs: simulate(specs).encode_files(),
            [pending_specs[start : start + chunk_size] for start in range(0, len(pending_specs), chunk_size)],
            lambda specs: simulate(
                specs, worlds, lambda finished: report_progress(completed_count + finished)
            ),
        )
        # Encoding and writing mostly release the GIL, so they overlap the simulation of the next chunk.
        with ThreadPoolExecutor(1) as writing_thread:
            writing = writing_thread.submit(lambda: None)
            for chunk in chunks:
                writing.result()
                writing = writing_thread.submit(chunk.write_files, writer)
                report_progress(completed_count := completed_count + chunk.session_count)
            writing.result()
        parameter_column = Column(description="This agent's own value of the parameter.")
        writer.finish({name: parameter_column for task in tasks for name in task.varying_parameters})
    return load(writer.path)


def run_sweep(
    protocol: ProtocolSource,
    sweep: Mapping[str, Sequence[Any]],
    out: str | Path | None = None,
    **options: Any,
) -> list[Dataset]:
    """Call `run` once for each value of a key. The subjects of each run have the same slots and noise.

    Args:
        protocol: The protocol, as for `run`.
        sweep: A dotted key with its values, such as `{"simulation.step_s": [0.01, 0.02]}`.
        out: The directory in which to store one data set per value. By default, each is under `results`.
        options: Other arguments of `run`.

    Returns:
        The data sets, in the order of the values. `report` compares them.
    """
    from ..evaluation.planning.sweeps import parse_sweep

    overrides = options.pop("overrides", None) or {}
    key, values = parse_sweep(sweep)
    base_name = apply_battery_overrides(protocol, overrides).name
    names = [
        re.sub(r"[^\w.-]+", "_", f"{key.rpartition('.')[2]}-{value}").strip("_")[:60] for value in values
    ]
    if len(set(names)) < len(names):
        names = [f"{number}-{name}" for number, name in enumerate(names, 1)]
    if key in ("seed", "simulation.subjects") and options.get(key.rpartition(".")[2]) is not None:
        raise InputError(f"--sweep sets {key}, so leave out the option that sets it too.")
    overrides_by_run = [
        {**overrides, "name": f"{base_name[:100]} {name}", key: value}
        for name, value in zip(names, values, strict=True)
    ]
    subjects, seed, yoke = (options.pop(option, None) for option in ("subjects", "seed", "yoke"))
    batteries, yoke = _load_batteries(protocol, overrides_by_run, subjects, seed, yoke)
    return [
        _run_battery(
            replace(variant, is_sweep_run=True), None if out is None else Path(out, name), yoke, **options
        )
        for name, variant in zip(names, batteries, strict=True)
    ]


def _prefers_single_process(protocol: Protocol) -> bool:
    """Return whether `protocol` runs in this process unless the caller requests workers.

    A class that is defined in a script or notebook may modify that script's variables, of which a worker has
    only copies.
    """
    classes = (protocol.agent, type(protocol.paradigm), protocol.environment)
    return any(plugin_class.__module__ == "__main__" for plugin_class in classes)
