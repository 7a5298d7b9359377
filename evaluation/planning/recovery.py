"""The `recover` function, which tests parameter recovery and model recovery, and ranks designs."""

import html
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import field
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from ...analysis.reporting.content import Figure, Item, Table
from ...analysis.reporting.fits.figures import draw_recovery
from ...analysis.reporting.panels import PAGE_WIDTH_INCHES, compute_grid_size
from ...analysis.result import Result
from ...dataset.record_fields import to_dataframe
from ...dataset.records import REPEAT_ADVICE, read_record
from ...fitting.job import Job
from ...fitting.result import embed_figures
from ...protocols.loading import ProtocolSource
from ...protocols.protocol import Protocol
from ...support.errors import InputError
from ...support.progress import show_progress_bar
from .candidate_designs import add_designs, format_design, is_agent_key, tabulate_designs, varies_ground_truth
from .confusion import tabulate_advantages, tabulate_confusion
from .design_ranking import list_conclusions, rank_by_precision, rank_by_separation
from .figures import draw_precision, draw_separation
from .ground_truth import (
    GeneratingModel,
    ModelSource,
    Ranges,
    iter_source_flags,
    make_generating_models,
    tabulate_true_values,
)
from .records import RECOVERY_MIGRATIONS, RecoveryRecord
from .recovery_study import can_compare_likelihoods, run_study
from .sweeps import Sweep, require_between

_RESULTS_FILE = "recover.json"
_MIN_SETTINGS = 3
_MAX_SETTINGS = 100_000
_MAX_CANDIDATES = 100
_ESTIMATE_COLUMNS = ["truth", "estimate", "low", "high"]
_OPTIONAL_TABLES = ("true_values", "confusion", "scores", "effects", "separation", "precision")
_FIGURES_BY_TABLE = {
    "separation": "separation.svg",
    "precision": "precision-*.svg",
    "parameters": "recovery-*.svg",
}


class Recovery(Result):
    """The accuracy with which fits recover the true parameters and the true model.

    Attributes:
        settings: The number of true parameter settings of each model.
        true_values: For each model and parameter, the range from `low` to `high` of the typical subject's
            true values, its `source`, and the between-subject SD (`spread`) as in `agent.spread`.
        parameters: For each parameter, the correlation `r` of its estimates with the true values, their
            `bias` and `rmse`, and the `coverage` of the 95% intervals, which is NaN if the fits have none.
        confusion: For each true model and criterion, the fraction of studies in which each model is selected.
            Each row sums to 1.
        held_out_score: A description of the criterion `held_out`, if there are several models.
        effects: For each cell, the mean primary `effect` and the fitted agent's mean signed `error`.
        precision: For each parameter and `level` (group or person), the candidate designs from best to worst
            by the precision of the estimates `per_minute` of a participant's time, with its 95% Monte Carlo
            interval from `low` to `high`, and whether the design `is_worse` than the best.
        separation: The same ranking by the true model's held-out advantage over its best competitor.
        conclusions: Sentences that name the best designs, or those that cannot be told apart.
        flags: Warnings, such as the number of fits that failed or raised warnings.
        estimates: One row for each setting and parameter.
        scores: The value of each criterion for each `fitted` model in each study.
        path: The directory of the tables and figures.
    """

    settings: int
    true_values: pd.DataFrame | None = None
    parameters: pd.DataFrame
    confusion: pd.DataFrame | None
    held_out_score: str | None = None
    effects: pd.DataFrame | None
    precision: pd.DataFrame | None = None
    separation: pd.DataFrame | None = None
    conclusions: tuple[str, ...] = ()
    flags: tuple[str, ...]
    estimates: pd.DataFrame = field(repr=False)
    scores: pd.DataFrame | None = field(repr=False)
    path: Path = field(repr=False)

    def _repr_html_(self) -> str:
        """Return the conclusions and flags, and then a collapsible section for each table."""
        directory: Path | None = getattr(self, "path", None)  # A result from JSON has none.
        parts = ["<strong>Recovery</strong><ul>"]
        parts += [*(f"<li>{html.escape(text)}</li>" for text in (*self.conclusions, *self.flags)), "</ul>"]
        names = ("separation", "precision", "confusion", "parameters", "effects", "true_values")
        tables = {name: table for name in names if (table := getattr(self, name, None)) is not None}
        for index, (name, table) in enumerate(tables.items()):
            is_open = index == 0 or name == "true_values" or not self.conclusions
            pattern = _FIGURES_BY_TABLE.get(name)
            parts += [
                f"<details{' open' * is_open}><summary><strong>{name}</strong></summary>",
                embed_figures(directory, pattern) if directory and pattern else "",
                table.to_html(index=False, float_format="{:.3g}".format, na_rep="", border=0),
                "</details>",
            ]
        caption = f"Each model has {self.settings} settings."
        caption += f" The criterion held_out is {self.held_out_score}." if self.held_out_score else ""
        caption += f" The files are in {directory}." if directory else ""
        return f"<div>{''.join(parts)}<p>{html.escape(caption)}</p></div>"


def recover(
    protocol: ProtocolSource,
    out: str | Path | None = None,
    *,
    task: str | None = None,
    models: Sequence[ModelSource] = (),
    designs: Sequence[ProtocolSource] = (),
    setup_minutes: float = 0,
    settings: int = 30,
    free: Sequence[str] = (),
    ranges: Ranges | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    overrides: Mapping[str, Any] | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Recovery:
    """Draw true parameters, simulate the protocol's study with them, and fit it with `fit`'s defaults.

    Each model generates data in turn, and all models are fitted to each data set. With `designs` or `sweep`,
    the candidate designs are ranked by the information that they give in a minute of a participant's time.

    Args:
        protocol: A protocol file, or the name of a built-in protocol.
        out: The output directory. Defaults to a new `results/NAME-recover`. Repeating a call resumes it.
        task: The task whose agent is fitted, if the protocol has several.
        models: The agents, by name or class, or fits, as results of `fit` or their directories. Defaults to
            the protocol's agent and its `rivals`. An agent's true values are drawn from its parameters'
            `plausible` ranges, by default the prior's centre ± ½ SD. A fit's are drawn from its 95%
            intervals, and its subjects vary with its between-subject SDs.
        designs: Further protocols to rank against `protocol`. They take its seed and its `agent` section.
        setup_minutes: A participant's time in each session beside the trials and breaks.
        settings: The number of true parameter settings to draw for each model.
        free: The parameters to fit by simulation, as in `fit`, in each model that has them.
        ranges: The minimum and maximum true value of each parameter whose range is to be replaced.
            The key `MODEL.NAME` applies to one model only.
        sweep: A dotted key with the values to evaluate, such as `{"design.repetitions": [6, 12]}`.
        overrides: Dotted keys to set in the protocol.
        seed: The random seed. Defaults to the protocol's seed.
        jobs: The number of processes. Defaults to two for a long job. It does not affect the result.
        scheduler: The address of a Dask scheduler to use instead of local processes.
        progress: Whether to show a progress bar.

    Returns:
        The accuracy of the parameter estimates and of the model selection, and any ranking of designs.
    """
    require_between("settings", [settings], _MIN_SETTINGS, _MAX_SETTINGS)
    require_between("setup-minutes", [setup_minutes], 0, 10_000)
    free, models, designs = _to_list("free", free), _to_list("model", models), _to_list("design", designs)
    parsed_sweep = Sweep.load(protocol, overrides, sweep, seed, task)
    if str(parsed_sweep.key).endswith("agent.model"):
        raise InputError("--sweep agent.model: name each agent with --model instead.")
    parsed_sweep = add_designs(parsed_sweep, designs, overrides or {})
    sources = make_generating_models(parsed_sweep, free, ranges or {}, models)
    _require_agent_in_models(parsed_sweep.variants[0], sources, [*(overrides or ()), *(sweep or ())])
    source_flags = [*iter_source_flags(parsed_sweep.variants[0], sources)]
    named_variants = zip(parsed_sweep.design_names, parsed_sweep.batteries, strict=False)
    design_protocols = {name: battery.resolved() for name, battery in named_variants}
    options = {
        "task": task,
        "settings": settings,
        "free": free,
        "models": [[model.name, model.ranges, model.protocol.code_hash()] for model in sources],
        "fits": {model.fit.name: model.protocol.resolved()["agent"] for model in sources if model.fit},
        "designs": design_protocols,
        "setup_minutes": float(setup_minutes),
    }
    with parsed_sweep.open_job("recover", out, options, jobs, scheduler) as (output_directory, job):
        if not output_directory.finished:
            tables = _run_studies(parsed_sweep, sources, settings, job, progress)
            names = list(dict.fromkeys(model.name for model in sources))
            keys = ["model", *parsed_sweep.get_label(0)]
            results = {"true_values": tabulate_true_values(sources), **_summarize_tables(tables, keys, names)}
            candidates = tabulate_designs(parsed_sweep, setup_minutes)
            if len(candidates) > 1 and not varies_ground_truth(parsed_sweep):
                results |= _rank_candidates(tables, candidates, names)
            flag_table = tables["flags"].reindex(columns=[*keys, "setting", "flag"])
            items = [*_iter_report_items(results, tables, candidates), Table("flags", "flags", flag_table)]
            content = {
                "settings": settings,
                **results,
                "held_out_score": _describe_score(sources) if len(names) > 1 else None,
                "conclusions": list_conclusions(results, names, candidates.index.tolist()),
                "flags": [*source_flags, *_iter_flags(tables, parsed_sweep, settings * len(sources))],
                "designs": design_protocols,
            }
            output_directory.finish(parsed_sweep.encode_files(_RESULTS_FILE, RecoveryRecord, content, items))
        return read_recovery(output_directory.path)


def read_recovery(directory: Path) -> Recovery:
    """Read the result of `recover` that is stored in `directory`."""
    record = read_record(
        RecoveryRecord, directory / _RESULTS_FILE, migrations=RECOVERY_MIGRATIONS, advice=REPEAT_ADVICE
    )
    tables = {name: to_dataframe(getattr(record, name)) for name in _OPTIONAL_TABLES}
    return Recovery(
        settings=record.settings,
        parameters=to_dataframe(record.parameters),
        held_out_score=record.held_out_score,
        conclusions=record.conclusions,
        flags=record.flags,
        estimates=to_dataframe(record.estimates),
        path=directory,
        **{name: None if table.empty else table for name, table in tables.items()},
    )


def _describe_score(models: Sequence[GeneratingModel]) -> str:
    if can_compare_likelihoods(models):
        return "the log-likelihood of held-out trials"
    return "minus the standardised CRPS of held-out subjects or, with fewer than three, of held-out trials"


def _to_list(option: str, values: Any) -> list[Any]:
    """Return the values of a repeatable `option`, which may be a single value."""
    values = list(values) if isinstance(values, Sequence) and not isinstance(values, str) else [values]
    if len(values) > _MAX_CANDIDATES:
        raise InputError(f"--{option} takes up to {_MAX_CANDIDATES} values, not {len(values):,}.")
    return values


def _require_agent_in_models(
    protocol: Protocol, models: Sequence[GeneratingModel], keys: Sequence[str]
) -> None:
    """Raise `InputError` if one of the dotted `keys` changes an agent that none of `models` uses."""
    key = next(filter(is_agent_key, keys), None)
    if key and all(model.fit or model.protocol.agent is not protocol.agent for model in models):
        raise InputError(
            f"{key} applies to the protocol's agent, {protocol.agent_name}, which no --model names. Set "
            "agent.model to the model that it is meant for. A fit keeps its own values, except for --range."
        )


def _run_studies(
    sweep: Sweep, models: Sequence[GeneratingModel], settings: int, job: Job, progress: bool
) -> dict[str, pd.DataFrame]:
    """Return the tables of `run_study` for all studies, with each study's labels and its `candidate` name.

    Raises:
        InputError: If a model's fit fails for each of its own first `_MIN_SETTINGS` studies in a variant.
    """
    chunks = [(index, setting_index) for setting_index in range(settings) for index in range(len(models))]
    first_count = _MIN_SETTINGS * len(models)
    studies: dict[int, Any] = {}
    with show_progress_bar(f"Fitting {len(chunks):,} simulated studies", len(chunks), progress) as callback:
        for chunk_index, study in job.iter_results(partial(run_study, models), chunks):
            studies[chunk_index] = study
            callback(len(studies))
            model = models[index := chunks[chunk_index][0]]
            reasons = [
                failure["reason"]
                for first_index in range(index, first_count, len(models))
                for failure in studies.get(first_index, {}).get("failures", ())
                if failure["fitted"] == model.name
            ]
            if len(reasons) == _MIN_SETTINGS:
                variant = format_design(sweep, model.variant_index) or sweep.base.name
                raise InputError(f"{model.name} failed on its own data in {variant}. {reasons[0]}")
    labels = [
        {
            "candidate": format_design(sweep, model.variant_index),
            "model": model.name,
            **sweep.get_label(model.variant_index),
        }
        for model in models
    ]
    return {
        name: pd.DataFrame(
            {**labels[index], "setting": setting_index + 1, **row}
            for chunk_index, (index, setting_index) in enumerate(chunks)
            for row in studies[chunk_index][name]
        )
        for name in studies[0]
    }


def _iter_flags(tables: Mapping[str, pd.DataFrame], sweep: Sweep, study_count: int) -> Iterator[str]:
    if flagged_count := len(tables["flags"].filter(["candidate", "model", "setting"]).drop_duplicates()):
        yield f"{flagged_count} of {study_count} fits were flagged: see flags.csv. All are counted."
    for name, count in Counter(tables["failures"].get("fitted", ())).items():
        yield (
            f"The fit of {name} failed in {count} of {study_count} studies: see flags.csv. There it has no "
            "estimates, and is not selected over a model that was fitted."
        )
    yield from dict.fromkeys(tables["omissions"].get("omission", ()))
    if len(sweep.variants) > 1 and any(variant.sections.design.staircases for variant in sweep.variants):
        yield "Staircases count with their maximum duration, so a rate per minute may be too low."


def _summarize_tables(
    tables: Mapping[str, pd.DataFrame], keys: list[str], names: Sequence[str]
) -> dict[str, pd.DataFrame]:
    estimates = tables["estimates"].drop(columns="candidate")
    estimates = estimates.reindex(columns=estimates.columns.union(_ESTIMATE_COLUMNS, sort=False))
    estimates = estimates.astype(dict.fromkeys(_ESTIMATE_COLUMNS, float))
    results = {
        "parameters": _summarize_groups(estimates, [*keys, "parameter"], _compute_accuracy),
        "estimates": estimates,
    }
    if len(names) > 1:
        results["confusion"] = tabulate_confusion(tables["scores"], keys, names)
        results["scores"] = tables["scores"].drop(columns="candidate")
    if len(tables["effects"]):
        results["effects"] = _summarize_groups(
            tables["effects"], [*keys, "contrast", "cell", "unit"], _compute_effect_errors
        )
    return results


def _rank_candidates(
    tables: Mapping[str, pd.DataFrame], candidates: pd.DataFrame, names: Sequence[str]
) -> dict[str, pd.DataFrame]:
    pairs, scores = (tables[name].assign(design=tables[name]["candidate"]) for name in ("pairs", "scores"))
    rankings = {"precision": rank_by_precision(pairs, candidates)}
    if len(names) > 1:
        rankings["separation"] = rank_by_separation(tabulate_advantages(scores, names), candidates)
    return {name: table for name, table in rankings.items() if len(table)}


def _summarize_groups(
    table: pd.DataFrame, keys: list[str], summarize: Callable[[pd.DataFrame], Mapping[str, Any]]
) -> pd.DataFrame:
    groups = table.groupby(keys, sort=False, dropna=False)
    return pd.DataFrame({**dict(zip(keys, key, strict=True)), **summarize(rows)} for key, rows in groups)


def _compute_accuracy(rows: pd.DataFrame) -> dict[str, float]:
    truth = rows["truth"]
    estimate = rows["estimate"]
    has_interval = rows["low"].notna() & rows["high"].notna()
    return {
        "r": truth.corr(estimate) if min(truth.nunique(), estimate.nunique()) > 1 else float("nan"),
        "bias": (estimate - truth).mean(),
        "rmse": ((estimate - truth) ** 2).mean() ** 0.5,
        "coverage": truth.between(rows["low"], rows["high"])[has_interval].mean(),
    }


def _compute_effect_errors(rows: pd.DataFrame) -> dict[str, Any]:
    errors = (rows["fitted"] - rows["effect"]).astype(float)
    return {"effect": rows["effect"].mean(), "error": errors.mean(), "error_se": errors.sem()}


def _iter_report_items(
    results: Mapping[str, pd.DataFrame], tables: Mapping[str, pd.DataFrame], candidates: pd.DataFrame
) -> Iterator[Item]:
    yield from (Table(name, name, table) for name, table in results.items())
    estimates = results["estimates"].assign(candidate=tables["estimates"]["candidate"])
    for model, rows in estimates.groupby("model", sort=False):
        name, size = f"recovery-{model}", compute_grid_size(rows["parameter"].nunique())
        yield Figure(name, name, partial(draw_recovery, rows, "candidate"), size=size)
    panel_inches = 1 + 0.4 * len(candidates)
    if "separation" in results:
        draw = partial(draw_separation, results["separation"])
        yield Figure("separation", "separation", draw, size=(PAGE_WIDTH_INCHES, 0.5 + panel_inches))
    for model, rows in results["precision"].groupby("model", sort=False) if "precision" in results else ():
        name, draw = f"precision-{model}", partial(draw_precision, rows, candidates.index.tolist())
        size = compute_grid_size(len(rows) // len(candidates), panel_inches)
        yield Figure(name, name, draw, size=(size[0], size[1] + 0.3))
