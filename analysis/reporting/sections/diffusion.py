"""Drift-diffusion fits to each subject's response times and errors, with goodness-of-fit checks."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import matplotlib.figure
import numpy as np
import pandas as pd

from ....numerics.arrays import FloatArray
from ....numerics.contaminants import CONTAMINANT_RATE
from ....support.errors import InputError
from ....support.text_formatting import format_count, format_list, format_subjects
from ...effects import ALL_LEVELS
from ...figures import plot_cells
from ...figures.predictions import plot_predictions
from ...models.deadlines import resolve_table_deadlines
from ...models.goodness_of_fit import MISFIT_ALPHA, describe_group_misfit
from ...stats.exclusions import require_choice_task
from ...stats.groups import GroupSummary, summarize_cells
from ..apa_format import format_number
from ..chunked_fits import compute_quantile_tables, fit_in_chunks
from ..content import Figure, Finding, Item, Method, Omission, ReportWarning, Table
from ..groups import Group
from ..outcomes import RT
from ..panels import PAGE_WIDTH_INCHES, add_panel_letters, merge_legends

if TYPE_CHECKING:
    from ...models.conflict.fitting import ConflictFits
    from ...models.diffusion.fitting import DiffusionFits

from ..panels import Panel, draw_panels

TITLE = "Diffusion model"
ORDER = 40
RUN_ORDER = 1
_MIN_TRIALS = 40
_MIN_ST0_S = 1e-3
_PARAMETERS = {"v": "drift rate", "a": "boundary separation", "t0": "non-decision time"}
_LABELS = {
    "v": "Drift rate (1/s)",
    "a": "Boundary separation",
    "t0": "Mean non-decision time (s)",
    "st0": "Range of non-decision time (s)",
    "ks": "Misfit (Kolmogorov–Smirnov distance)",
}
_CONFLICT_LABELS = {
    "a": _LABELS["a"],
    "v": _LABELS["v"],
    "amplitude": "Peak of the distractor’s pulse",
    "tau_s": "Time of that peak (s)",
    "start_shape": "Shape of the starting point",
    "non_decision_s": _LABELS["t0"],
    "non_decision_sd_s": "SD of non-decision time (s)",
}
_UNITS_NOTE = "The boundary separation is the full distance, for a noise of 1."


def describe_group(group: Group) -> Iterator[Item]:
    """Yield the simple diffusion model, or the conflict model if it applies and has the lower AIC."""
    if RT not in group.outcomes or "correct" not in group.outcomes:
        return
    require_choice_task(group.trials)
    trials = group.outcomes["correct"].screening.with_timeouts
    trials = trials.loc[trials["subject"].isin(_get_analyzed_subjects(group))]
    if trials.loc[trials[RT].notna(), "correct"].all():
        raise InputError(
            "The parameters are not identifiable without incorrect trials, but `correct` is True in all "
            f"{trials[RT].count():,} rows."
        )
    trials = trials.loc[trials.groupby("subject")[RT].transform("count") >= _MIN_TRIALS]
    if trials.empty:
        raise InputError(
            f"A fit needs at least {_MIN_TRIALS} trials with a response time, but no subject has that many."
        )
    outcome = group.outcomes[RT]
    conflict = next(
        (factor for factor in outcome.factors if group.prepared.get_factor(factor).conflict), None
    )
    factor = conflict or outcome.contrast
    by = dict.fromkeys(_PARAMETERS, factor) if factor else {}
    if conflict:  # the boundary is set before the stimulus reveals its congruency
        del by["a"]
    cells = group.outcomes["correct"].factors
    trials = trials.assign(deadline_s=resolve_table_deadlines(trials, None, RT, "correct", cells, "subject"))
    trials = trials[list(dict.fromkeys(["subject", RT, "correct", "deadline_s", *by.values()]))]
    simple_fits = fit_in_chunks(partial(_fit_simple_model, by=by), trials, group.sample.worker)
    note = "Here t0 is the shortest non-decision time, and st0 its range."
    yield Table(
        "diffusion-fits",
        "Each subject’s diffusion fit, with its flags",
        group.sort_by_subject(simple_fits.table),
        note,
        part="files",
    )
    free_text = (
        f", with {format_list(map(_PARAMETERS.get, by))} free by {group.names.get_label(factor)}"
        if factor
        else ""
    )
    yield Method(
        f"A diffusion model (Ratcliff, 1978) was fitted to each subject’s correct and wrong responses by "
        f"maximum likelihood{free_text} (noise 1, an unbiased start, a uniformly varying non-decision time, "
        f"{CONTAMINANT_RATE:.0%} uniform contaminants)."
    )
    if timeout_count := int(simple_fits.table["n_timeouts"].sum()):
        yield Method(
            f"The likelihood was censored: each of {format_count(timeout_count, 'trial')} without a response "
            "in time contributed the probability of no response by the deadline, which was taken to be the "
            "slowest response."
        )
    if lapse_count := int((trials[RT].isna() & np.isinf(trials["deadline_s"])).sum()):
        yield Method(
            f"The fits omitted {format_count(lapse_count, 'trial')} without a response in time as lapses, "
            "because the distribution of response times was not cut off."
        )
    if conflict and (yield from _iter_conflict_model_items(group, trials, conflict, simple_fits)):
        return
    yield from _iter_simple_model_items(group, simple_fits, by, factor)


def _get_analyzed_subjects(group: Group) -> set[str]:
    outcome = group.outcomes["correct"]
    return {*outcome.screening.kept["subject"].unique()} - outcome.excluded_subjects.keys()


def _fit_simple_model(trials: pd.DataFrame, by: Mapping[str, str]) -> "DiffusionFits":
    """Fit each subject. An `st0` estimate near 0 is valid, so such fits become the model without `st0`."""
    from ...models.diffusion.fitting import fit_subjects_separately, refit_without_st0, tabulate_fits

    fits, failures = fit_subjects_separately(
        trials, RT, "correct", by, free=(*_PARAMETERS, "st0"), deadline_s=trials["deadline_s"]
    )
    for subject, fit in fits.items():
        if fit.parameters["st0"] < _MIN_ST0_S:
            fits[subject] = refit_without_st0(fit)
    return tabulate_fits(fits, failures, required_names=["st0"])


def _fit_conflict_model(trials: pd.DataFrame) -> "ConflictFits":
    from ...models.conflict.fitting import fit_conflict_by_subject

    return fit_conflict_by_subject(trials, congruent="agrees", deadline_s=trials["deadline_s"])


def _iter_simple_model_items(
    group: Group, fits: "DiffusionFits", by: Mapping[str, str], factor: str | None
) -> Iterator[Item]:
    determined_fits = fits.table.loc[fits.table["determined"]]
    if determined_fits.empty:
        raise InputError(
            "No subject's fit has identifiable parameters. The first fit's warning is: "
            f"{fits.table['flags'].iloc[0]}"
        )
    note = _UNITS_NOTE
    analyzed_subjects = _get_analyzed_subjects(group)
    if labels := [*analyzed_subjects - {*determined_fits["subject"]}]:
        exclusion_note = (
            f"The means leave out {len(labels):,} of {format_count(len(analyzed_subjects), 'subject')} "
            f"({format_subjects(labels, len(labels))}) for too few trials, or for a parameter that their "
            "trials do not determine."
        )
        note += f" {exclusion_note}"
        yield ReportWarning(
            f"Diffusion model. {exclusion_note} This may bias them; diffusion-fits.csv has the flags."
        )
    levels = group.outcomes[RT].rows[factor].cat.categories.tolist() if factor else []
    summaries = {
        name: _summarize_parameter(determined_fits, name, levels if name in by else []) for name in _LABELS
    }
    rows = pd.concat(
        {_LABELS[name]: summary.table for name, summary in summaries.items()}, names=["parameter"]
    )
    title = "Parameters of the diffusion model"
    yield Table("diffusion", title, rows.reset_index(0).drop(columns="se"), note, decimals=3)
    note = f"Small marks are subjects; large marks are means, with 95% CIs. {note}"
    panels = [Panel(partial(plot_cells, summaries[name], "level"), "", _LABELS[name]) for name in _PARAMETERS]
    yield Figure("diffusion", title, partial(draw_panels, panels), note, (PAGE_WIDTH_INCHES, 2.6))
    palette = group.level_colors.get_colors(factor, levels) if factor else None
    yield from _iter_fit_check_items(
        group, "diffusion", list(fits.fits.values()), [str(level) for level in levels], palette
    )


def _iter_conflict_model_items(
    group: Group, trials: pd.DataFrame, factor: str, simple_fits: "DiffusionFits"
) -> Generator[Item, None, bool]:
    """Yield the comparison of the two models, and return whether the conflict model was reported."""
    from ...models.conflict.fitting import fit_conflict
    from ...models.conflict.result import CONDITIONS

    levels = trials[factor].cat.categories.tolist()  # a boolean factor has True as its first level
    congruent = (
        trials[factor].map({level: index == 0 for index, level in enumerate(levels)}).astype("boolean")
    )
    trials = trials.loc[
        trials["subject"].isin(simple_fits.fits), ["subject", RT, "correct", "deadline_s"]
    ].assign(agrees=congruent)
    try:
        conflict_fits = fit_in_chunks(_fit_conflict_model, trials, group.sample.worker)
    except InputError as error:
        yield Omission("The conflict diffusion model", str(error))
        return False
    aic_gains = np.array(
        [simple_fits.fits[subject].aic - fit.aic for subject, fit in conflict_fits.fits.items()]
    )
    is_conflict_better = bool(aic_gains.sum() > 0)
    yield Method(
        "The diffusion model for conflict tasks (Ulrich et al., 2015; a pulse of shape 2) was fitted in the "
        "same way, and the model with the lower summed AIC is reported."
    )
    table = group.sort_by_subject(conflict_fits.table.assign(aic_gain=aic_gains))
    note = "aic_gain is the plain model’s AIC minus this model’s."
    yield Table(
        "conflict-fits", "Each subject’s conflict diffusion fit, with its flags", table, note, part="files"
    )
    yield from _iter_comparison_items(aic_gains)
    if not is_conflict_better:
        return False
    fit = fit_conflict(trials, congruent="agrees", deadline_s=trials["deadline_s"])
    if labels := [*_get_analyzed_subjects(group) - {*simple_fits.fits}]:
        yield Method(
            f"The conflict model was fitted to {format_count(len(simple_fits.fits), 'subject')}, without "
            f"{format_subjects(labels, len(labels))}, whose trials were too few or could not be fitted."
        )
    rows = [(_CONFLICT_LABELS[name], fit.parameters[name], *fit.intervals[name]) for name in fit.free]
    note = (
        f"Of the average subject, pooled over all other factors, with intervals over {fit.intervals_over}. "
        f"{_UNITS_NOTE}"
    )
    if fit.confounded:
        pairs = [
            f"{_CONFLICT_LABELS[first]} with {_CONFLICT_LABELS[second]}" for first, second in fit.confounded
        ]
        note += f" These trade off: {format_list(pairs).lower()}."
    columns = ["parameter", "estimate", "low", "high"]
    title = "Parameters of the conflict diffusion model"
    yield Table("diffusion", title, pd.DataFrame(rows, columns=columns), note, decimals=3)
    for flag in fit.estimate_flags:
        yield ReportWarning(f"Conflict diffusion model. {flag}")
    palette = group.level_colors.get_colors(factor, levels)
    yield from _iter_fit_check_items(
        group, "conflict diffusion", list(conflict_fits.fits.values()), list(CONDITIONS.values()), palette
    )
    return True


def _iter_comparison_items(aic_gains: FloatArray) -> Iterator[Item]:
    """Yield the model comparison. `aic_gains` is each subject's simple minus conflict model AIC."""
    total = aic_gains.sum()
    standard_error = aic_gains.std(ddof=1) * len(aic_gains) ** 0.5 if len(aic_gains) > 1 else np.nan
    better, worse = ("conflict", "plain") if total > 0 else ("plain", "conflict")
    agreeing_count = np.count_nonzero((aic_gains > 0) == (total > 0))
    row = {
        "model": better,
        "estimate": abs(total),
        "se": standard_error,
        "n": agreeing_count,
        "n_subjects": len(aic_gains),
    }
    headers = {"model": "Better model", "estimate": "AIC lower by", "n": "Lower for"}
    title = "The conflict diffusion model against the plain one"
    note = "AIC estimates the loss in predicting new trials. It is summed over subjects."
    table = Table("diffusion-comparison", title, pd.DataFrame([row]), note, headers, decimals=1)
    yield table
    yield Finding(
        f"The {better} diffusion model predicted better than the {worse} one: its AIC was "
        f"{format_number(abs(total), 1)} lower in all, and for {agreeing_count} of "
        f"{format_count(len(aic_gains), 'subject')}.",
        [table],
    )


def _iter_fit_check_items(
    group: Group, model: str, fits: Sequence[Any], conditions: list[str], palette: list[str] | None
) -> Iterator[Item]:
    """Yield a figure of observed against predicted values, and a warning if the model misfits."""
    tables = [fit.misfit for fit in fits]
    if misfits := describe_group_misfit(tables, "correct"):
        warning = f"The {model} model does not describe these data, so read its parameters with care."
        yield ReportWarning(" ".join([warning, *misfits]))
    failed_count = sum(fit.misfit_p < MISFIT_ALPHA for fit in fits)
    note = (
        "Marks are the data and lines the model, as means over subjects. Bars are 95% CIs of the distance "
        f"between the two. {failed_count} of {format_count(len(fits), 'fit')} failed a {MISFIT_ALPHA:.0%} "
        "test of fit."
    )
    plot = partial(plot_predictions, compute_quantile_tables(fits, group.sample.worker), tables)
    draw = partial(_draw_predictions, partial(plot, upper="correct", palette=palette, conditions=conditions))
    yield Figure(
        "diffusion-check", f"The {model} model against the data", draw, note, (PAGE_WIDTH_INCHES, 2.9)
    )


def _summarize_parameter(fits: pd.DataFrame, name: str, levels: list[Any]) -> GroupSummary:
    columns = {f"{name}[{level}]": level for level in levels} or {name: ALL_LEVELS}
    wide = fits.set_index("subject").reindex(columns=list(columns)).rename(columns=columns)
    if name == "t0":
        wide = wide.add(fits["st0"].to_numpy() / 2, axis=0)
    long = wide.reset_index().melt("subject", var_name="level")
    return summarize_cells(long.astype({"level": pd.CategoricalDtype(wide.columns)}), "value", ["level"])


def _draw_predictions(plot: Callable[..., object], figure: matplotlib.figure.Figure) -> None:
    plot(axes=list(figure.subplots(1, 2)))
    add_panel_letters(figure)
    merge_legends(figure)
