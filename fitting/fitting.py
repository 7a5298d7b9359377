"""The `fit` function, which fits a model to a data set and writes the fitted protocol."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..agent.contract import Agent
from ..analysis.inputs import to_name_list
from ..dataset.reader import Dataset, open_task
from ..models.free_parameter import SharingMode
from ..protocols.loading import ProtocolSource
from ..protocols.revisions import emit_revision_notices
from ..support.errors import InputError
from ..support.output_directory import ResultDirectory
from ..support.progress import show_progress_bar
from ..support.text_formatting import format_list
from .estimators import EstimatorOptions, apply_to_only_task
from .fit_files import encode_fit
from .fit_task import FitTask, load_fit_task
from .job import Job, open_job
from .likelihood.candidates import has_likelihood_for, load_competing_protocols
from .registry import PUBLISHED_ANALYSES
from .result import EstimationResult, Fit, read_fit
from .study_protocol import resolve_battery


def fit(
    model: str | type[Agent[Any]],
    dataset: str | Path | Dataset,
    out: str | Path | None = None,
    *,
    task: str | Sequence[str] | None = None,
    share: SharingMode | None = None,
    mapping: str | None = None,
    free: Sequence[str] = (),
    pool: Sequence[str] = (),
    rename: Mapping[str, str] | None = None,
    bayes: bool = False,
    by: Mapping[str, str] | None = None,
    covariates: Mapping[str, str | Sequence[str]] | None = None,
    draws: int | None = None,
    simulations: int | None = None,
    protocol: ProtocolSource | None = None,
    overrides: Mapping[str, Any] | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
) -> Fit:
    """Fit an agent to a data set, and write the fitted protocol and the results.

    An agent that has a likelihood of these data is fitted by that likelihood, together with its competing
    models (`rivals`). Any other agent is fitted by simulation.

    Args:
        model: An agent's name or class, or the name of a published analysis.
        dataset: The data set. Its human participants are fitted, or its agents if it has none.
        out: The output directory. Defaults to a new `derivatives/fit-MODEL` in the data set, where `report`
            and `compare` find it. Repeating a call resumes it, or returns the stored result.
        task: The task to fit, if the data set has several. With `bayes`, a list of tasks is fitted together.
            Each of them gets a directory, which for a further task is `out` followed by `-TASK`.
        share: Which parameters the subjects share. With "effects" (the default) they differ in their
            baselines, with "none" each subject has all parameters, and with "all" differences between
            subjects are not fitted.
        mapping: The form to fit, for a model that has several. Defaults to the most general form.
        free: The parameters to fit by simulation. Defaults to those that the agent declares.
        pool: The factors of the data whose levels are pooled.
        rename: A mapping from columns of imported data to the paradigm's settings, factors or measures.
            A key `TASK.COLUMN` applies to one of several tasks.
        bayes: Whether to sample the hierarchical posterior, by the likelihood or else by simulation.
        by: With `bayes`, a mapping from parameters to the factor on whose levels each depends.
        covariates: With `bayes`, a mapping from parameters to the numeric attributes of the participants on
            which each depends linearly.
        draws: With `bayes`, the number of draws in each chain. Defaults to 1,000.
        simulations: With `bayes`, the number of simulated subjects from which a likelihood is
            learned, from 1,000 to 1,000,000. Defaults to 3,000 to 8,000, and to at least 100 for each real
            subject. Each completes a real subject's trials. A `SimpleAgent` makes one Python call for each
            trial and time step, so 1,000 subjects of 45 trials take minutes.
        protocol: The protocol to use instead of the data set's own or, for imported data, instead of the
            task's built-in protocol.
        overrides: Dotted keys to set in the protocol, such as `{"analysis.exclusions.rt_max_s": 2}`.
        seed: The seed of the folds and simulations. Defaults to the protocol's seed.
        jobs: The number of processes. Defaults to two for a long fit by simulation. It does not affect the
            result.
        scheduler: The address of a Dask scheduler to use instead of local processes.
        progress: Whether to show a progress bar. By default, only a fit by simulation shows one.

    Returns:
        The parameter estimates, the predictions and any warnings (`flags`), for the first task.
    """
    datasets = [open_task(dataset, name) for name in dict.fromkeys(to_name_list(task or ()) or [None])]
    pool, rename = to_name_list(pool), dict(rename or {})
    covariate_lists = {name: to_name_list(columns) for name, columns in (covariates or {}).items()}
    options = EstimatorOptions(
        share, mapping, to_name_list(free), bool(bayes), dict(by or {}), draws, covariate_lists, simulations
    )
    published_analysis = PUBLISHED_ANALYSES.get(model) if isinstance(model, str) else None
    if published_analysis and (names := options.specified_names + ["task list"] * (len(datasets) > 1)):
        raise InputError(f"{model} follows the published method, and takes no --{names[0]}.")
    overrides = {**(overrides or {}), **({} if seed is None else {"seed": seed})}
    agent = published_analysis.agent if published_analysis else model
    tasks: list[FitTask] = []
    for task_dataset in datasets:
        renames = _select_renames(rename, task_dataset, datasets)
        pooled = [name for name in pool if _applies_to(name, task_dataset, datasets)]
        battery = resolve_battery(agent, task_dataset, protocol, overrides, renames)
        tasks.append(load_fit_task(task_dataset, battery, renames, pooled, options.columns))
        emit_revision_notices([tasks[-1].protocol])
    first = tasks[0]
    if len({entry.kind for entry in tasks}) > 1:
        raise InputError("--task: these tasks have different kinds of subject, which are never pooled.")
    name = str(model) if published_analysis else first.protocol.agent_name
    by_likelihood = bool(published_analysis) or (
        len(tasks) == 1 and not options.free and has_likelihood_for(first.protocol.agent, first.data)
    )
    estimator = (
        apply_to_only_task(published_analysis.replicate)
        if published_analysis
        else options.select_estimator(by_likelihood, len(tasks))
    )
    tasks = [entry.match_design(by_likelihood, options.by.values()) for entry in tasks]
    for entry in tasks:
        jobs = entry.protocol.resolve_jobs(jobs, scheduler)
    if by_likelihood and jobs is None:
        jobs = 1  # each worker would need a copy of all trials, for little speedup
    competitors = load_competing_protocols(tasks[0].protocol) if by_likelihood else []
    identity = {
        "command": "fit",
        "model": name,
        **vars(options),
        "pool": pool,
        "rename": rename,
        "rivals": [competitor.code_hash() for competitor in competitors],
        "tasks": [entry.get_identity() for entry in tasks] if len(tasks) > 1 else [],
    }

    with ExitStack() as stack:
        outputs: list[tuple[ResultDirectory, Job]] = []
        for entry in tasks:
            task_name = entry.dataset.study.task
            default = entry.dataset.path / "derivatives" / "-".join(filter(None, ["fit", task_name, name]))
            directory = f"{Path(out)}-{task_name}" if out and outputs else out
            outputs.append(
                stack.enter_context(
                    open_job(directory, default, identity | entry.get_identity(), jobs, scheduler)
                )
            )
        if not all(directory.finished for directory, _ in outputs):
            job = next(job for directory, job in outputs if not directory.finished)
            progress = not by_likelihood if progress is None else progress
            with show_progress_bar(f"Fitting {name}", 1, progress) as progress_callback:
                results = estimator(tasks, job, progress_callback)
                if len(tasks) > 1:
                    names = format_list(entry.dataset.study.task for entry in tasks)
                    description = f"{results[0].description}. The tasks {names} were fitted together"
                    results = [replace(result, description=description) for result in results]
                if protocol is None and not by_likelihood:
                    results = list(map(_flag_assumed_protocol, results, tasks))
                files = [encode_fit(*pair, name, job) for pair in zip(results, tasks, strict=True)]
                for (directory, _), task_files in zip(outputs, files, strict=True):
                    if not directory.finished:
                        directory.finish(task_files)
                progress_callback(1)
        return read_fit(outputs[0][0].path)


def _applies_to(column: str, dataset: Dataset, datasets: Sequence[Dataset]) -> bool:
    """Return whether an option about `column` is for `dataset`: it has the column, or no other task does."""
    return column in dataset.trials or not any(column in other.trials for other in datasets)


def _select_renames(
    rename: Mapping[str, str], dataset: Dataset, datasets: Sequence[Dataset]
) -> dict[str, str]:
    """Return the entries of `rename` that are for the task of `dataset`, without its prefix."""
    prefix = f"{dataset.study.task}."
    other_prefixes = tuple(f"{other.study.task}." for other in datasets if other is not dataset)
    return {
        key.removeprefix(prefix): name
        for key, name in rename.items()
        if not key.startswith(other_prefixes) and _applies_to(key, dataset, datasets)
    }


def _flag_assumed_protocol(result: EstimationResult, task: FitTask) -> EstimationResult:
    """Add a warning if imported data were simulated with a built-in protocol."""
    if not task.is_imported:
        return result
    flag = (
        f"The data were imported, so all but their factors comes from the protocol "
        f"'{task.protocol.name}'. Where the study differed from it, say so with --protocol or --set."
    )
    return replace(result, flags=[*result.flags, flag])
