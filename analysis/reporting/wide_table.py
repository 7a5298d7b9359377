"""The table with one row for each subject of a group."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from ...dataset.sharing.columns import DEMOGRAPHIC_COLUMNS
from ..effects import Effects
from ..effects.tables import Row, average_by_subject, iter_cells
from ..scores import make_column_name
from .groups import Group

_Column = tuple[str, Row, pd.Series, Row]
"""The stem of a column's name, its cell, its values by subject, and its entries in the key."""


def build_wide_table(group: Group) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the subjects' cell means and scores, and a key to those columns."""
    participants = group.participants.set_index("subject", drop=False)
    by_subject = group.prepared.trials.groupby("subject")
    between = [name for name in group.factors if by_subject[name].nunique().max() <= 1]
    names = [*group.prepared.settings.covariates, *DEMOGRAPHIC_COLUMNS]
    constant = [
        name for name in names if name in group.prepared.trials and by_subject[name].nunique().max() <= 1
    ]
    columns: dict[str, pd.Series] = {
        name: by_subject[name].first() for name in [*between, *constant] if name not in participants
    }
    key = []
    for stem, cell, values, details in (*_iter_cell_means(group, between), *_iter_scores(group, between)):
        name = make_column_name(stem, cell)
        if not cell and name in columns:
            continue  # A measure without within-subject factors has its overall mean already.
        while name in columns or name in participants:
            name += "_2"
        columns[name] = values
        key.append({"column": name, **details, **cell})
    wide = pd.concat([participants, pd.DataFrame(columns).reindex(participants.index)], axis=1)
    return wide.reset_index(drop=True), pd.DataFrame(key).dropna(axis=1, how="all")


def _iter_cell_means(group: Group, between: list[str]) -> Iterator[_Column]:
    for effects in _list_measures(group):
        direction = effects.direction
        tables = [
            (effects.column, effects.stored_rows, effects.stored_factors, direction and direction.stored)
        ]
        if direction:
            tables.append((f"{effects.column}_turned", effects.rows, effects.factors, direction.towards))
        for stem, rows, factors, positive in tables:
            within = [name for name in factors if name not in between]
            for cell, cell_rows in iter_cells(average_by_subject(rows, [effects.column], within), within):
                values = cell_rows.set_index("subject")[effects.column]
                yield stem, cell, values, {"measure": effects.column, "positive": positive}


def _iter_scores(group: Group, between: list[str]) -> Iterator[_Column]:
    """Yield each score overall, and in each cell unless `_iter_cell_means` has those."""
    for name, scores in group.scores.items():
        if not scores.has_values:
            continue
        direction = scores.estimator.source.direction
        details = {"measure": name, "positive": direction.towards if direction else None}
        is_trial_mean = name in group.outcomes
        yield name + "_turned" * bool(is_trial_mean and direction), {}, scores.overall["value"], details
        within = [factor for factor in scores.estimator.factors if factor not in between]
        for cell, rows in iter_cells(scores.cells, within) if within and not is_trial_mean else ():
            yield name, cell, rows.set_index("subject")["value"], details


def _list_measures(group: Group) -> list[Effects]:
    """Return each measure, its control and its single items, in the stored units."""
    measures: dict[str, Effects] = {}
    for outcome in group.outcomes.values():
        measure = outcome.measure
        for column in (measure.column, *measure.items, measure.control, *measure.control_items):
            if column and column in group.prepared.trials and column not in measures:
                stored = replace(outcome, scale=1, measure=measure.model_copy(update={"column": column}))
                # `outcome` has already screened its trials.
                measures[column] = outcome if (column, 1) == (outcome.column, outcome.scale) else stored
    return [
        effects
        for effects in measures.values()
        if not effects.screening.kept.dropna(subset=effects.stored_factors).empty
    ]
