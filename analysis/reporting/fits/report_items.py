"""Report items (tables, figures and text) for a stored fit."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from ....dataset.fit_record import MEAN, PREDICTED_COLUMNS, ComparedModel, FitRecord, rank_models
from ....dataset.record_fields import StoredRows, to_dataframe
from ....paradigms.declaration import Declaration, Measure
from ....support.text_formatting import capitalize_first, format_count
from ..apa_format import format_column_name, format_number, format_unit
from ..content import Figure, Finding, Item, Method, ReportWarning, Table
from ..outcomes import get_display_unit
from ..panels import compute_grid_size
from .checks import iter_check_items
from .figures import draw_distributions, draw_predictions, label_distribution_rows
from .registry import PAPER_ITEM_BUILDERS

_SCALE_NOTE = (
    "Between-subject SDs, slopes and the priors' SDs are on the scales that the table of priors lists."
)
_HEADERS = {
    "aic": "AIC",
    "bic": "BIC",
    "held_out": "Held-out log-likelihood",
    "n_parameters": "Parameters",
    "log_likelihood": "Log-likelihood",
    "held_out_se": "SE of its shortfall",
    "ess": "Effective draws",
    "r_hat": "R-hat",
}


def iter_fit_items(record: FitRecord, declaration: Declaration, name: str) -> Iterator[Item]:
    """Yield all report items of one fit.

    Args:
        record: The content of the fit's `fit.json`.
        declaration: The data set's declaration, which provides the units.
        name: The name of the fit in titles and sentences.
    """
    tables = record.tables
    predictions = _convert_to_display_units(to_dataframe(tables.predictions), declaration)
    yield Method(f"The model {name} was fitted by {record.description}.")
    yield from (ReportWarning(f"Fit of {name}: {flag}") for flag in record.flags)
    note = f"From {format_count(record.n_trials, 'trial')} of {format_count(record.n_subjects, 'subject')}."
    yield Table(
        "parameters", f"Fitted parameters of {name}", to_dataframe(record.parameters), note, _HEADERS, 4
    )
    for key, title, rows in (
        ("spread", "SDs between subjects", tables.spread),
        ("differences", "Effects of conditions and covariates on the parameters", tables.differences),
        ("priors", "Priors", tables.priors),
    ):
        if rows:
            yield Table(key, f"{title}, {name}", to_dataframe(rows), _SCALE_NOTE, _HEADERS, 4)
    if record.comparison and len(record.comparison) > 1:
        yield from _iter_comparison_items(record.comparison)
    yield Table("predictions", f"Observed and predicted statistics, {name}", predictions, part="files")
    yield from iter_check_items(record, declaration, name)
    if record.model in PAPER_ITEM_BUILDERS:
        paper_tables = {key: _convert_time_to_ms(rows) for key, rows in (tables.model_extra or {}).items()}
        yield from PAPER_ITEM_BUILDERS[record.model]({"predictions": predictions, **paper_tables})
    elif tables.predictions:
        yield from _iter_prediction_figures(record, predictions, declaration, name)
    if tables.subjects:
        yield Table(
            "subjects", f"Each subject's parameters, {name}", to_dataframe(tables.subjects), part="files"
        )


def _convert_time_to_ms(rows: StoredRows) -> pd.DataFrame:
    table = to_dataframe(rows)
    return table.assign(time=1000 * table["time"]) if "time" in table else table


def _iter_prediction_figures(
    record: FitRecord, predictions: pd.DataFrame, declaration: Declaration, name: str
) -> Iterator[Item]:
    note = "Points are the data, and lines the fitted model."
    if "low" in predictions:
        note += " If the model is true, a point falls within its bar in 95% of studies."
    if "missed" in predictions and predictions["missed"].eq(True).any():
        note += " A ring marks a statistic that failed the predictive check."
    yield Figure(
        "predictions",
        f"The predictions of {name} over the data",
        partial(draw_predictions, predictions, _make_axis_labels(predictions, declaration)),
        note,
        compute_grid_size(len(predictions.groupby(["measure", "statistic"]))),
    )
    if record.tables.distributions:
        distributions = _convert_time_to_ms(record.tables.distributions)
        yield Figure(
            "distributions",
            f"Observed and predicted distributions of correct response times, {name}",
            partial(draw_distributions, distributions),
            "Shaded steps are the data, pooled over subjects. Curves are the fitted model's.",
            compute_grid_size(label_distribution_rows(distributions)[1].nunique()),
        )


def _make_axis_labels(predictions: pd.DataFrame, declaration: Declaration) -> dict[str, str]:
    labels = {}
    for name in map(str, predictions.columns.drop("statistic")):
        details = declaration.factor(name)
        label = details.label or format_column_name(name)
        labels[name] = f"{label} ({format_unit(details.units)})" if details.units else label
    return labels


def _convert_to_display_units(predictions: pd.DataFrame, declaration: Declaration) -> pd.DataFrame:
    if predictions.empty:
        return predictions
    table = predictions.astype({name: float for name in PREDICTED_COLUMNS if name in predictions})
    for measure in declaration.measures:
        unit, scale = get_display_unit(measure, declaration)
        is_measure = predictions["measure"] == measure.column
        interval_columns = table.columns.intersection(["low", "high"])
        if limits := _get_mean_limits(measure, declaration):
            is_mean = is_measure & (table["statistic"] == MEAN)
            table.loc[is_mean, interval_columns] = table.loc[is_mean, interval_columns].clip(*limits)
        is_sd = is_measure & (table["statistic"] != MEAN)
        table.loc[is_sd, interval_columns] = table.loc[is_sd, interval_columns].clip(lower=0)
        table.loc[is_measure, table.columns.intersection(list(PREDICTED_COLUMNS))] *= scale
        table.loc[is_measure, "measure"] = f"{measure.label} ({unit})" if unit else measure.label
    return table


def _get_mean_limits(measure: Measure, declaration: Declaration) -> tuple[float, float] | None:
    """Return the lower and upper bound of a mean of `measure`, or None if it is unbounded."""
    if measure.kind == "yes_no":
        return 0, 1
    column = declaration.columns.get(measure.column)
    return (column.scale.low, column.scale.high) if column and column.scale else None


def _iter_comparison_items(models: Sequence[ComparedModel]) -> Iterator[Item]:
    note = "All models are fitted to the same trials. Held-out values are from five-fold cross-validation."
    rows = to_dataframe(models).drop(columns="agent")
    table = Table("comparison", "Models compared by likelihood", rows, note, _HEADERS, 1)
    yield table
    yield from (
        ReportWarning(f"The model '{model.model}' did not converge.")
        for model in models
        if not model.converged
    )
    first, *others = rank_models(models, "aic")
    second = next((model for model in others if model.agent != first.agent), others[0])
    best_by_criterion = {
        "BIC": rank_models(models, "bic")[0].model,
        "held-out likelihood": rank_models(models, "held_out")[0].model,
    }
    verdicts = "; ".join(
        f"{name} agreed" if best == first.model else f"{name} favoured '{best}'"
        for name, best in best_by_criterion.items()
    )
    yield Finding(
        f"The model '{first.model}' had the lowest AIC, {format_number(second.aic - first.aic, 1)} below "
        f"'{second.model}'. {capitalize_first(verdicts)}.",
        [table],
    )
