"""Columns that the `analysis` settings add: participant columns and user-defined measures."""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from ...paradigms.declaration import Column, Declaration, Measure
from ...support.errors import InputError, format_suggestion
from ...support.text_formatting import capitalize_first, lowercase_first
from ..inputs import to_numbers
from ..mixed.expression import compute_expression
from ..mixed.expression_parser import parse_expression
from ..settings import OwnMeasure


class MissingColumnError(InputError):
    """The settings name a column that has no values, such as the age of simulated subjects."""


def get_trial_column(trials: pd.DataFrame, participants: pd.DataFrame | None, name: str) -> pd.Series:
    """Return the column `name` of `trials`, or else that of `participants` broadcast to the trials."""
    if name == "subject":
        raise InputError("'subject' holds the subject labels, and cannot be a factor, covariate or measure.")
    if name in trials:
        values = trials[name]
    elif participants is not None and name in participants:
        values = trials["subject"].map(participants.set_index("subject")[name])
    else:
        valid_names = [*(() if participants is None else participants.columns), *trials.columns]
        message = f"participants.tsv and the trials have no column '{name}'."
        raise MissingColumnError(f"{message} {format_suggestion(name, valid_names)}")
    if values.isna().all():
        raise MissingColumnError(f"the column '{name}' has no value for these subjects.")
    return values


def compute_custom_values(
    name: str, definition: OwnMeasure, trials: pd.DataFrame, lookup: Callable[[str], pd.Series]
) -> tuple[pd.Series, list[str]]:
    """Return a user-defined measure's value on each trial, and the names of its source columns.

    The value is missing where the formula's result is not finite, as for the logarithm of zero.
    """
    if definition.formula is None:
        values = lookup(name)
        if pd.api.types.is_bool_dtype(values):
            return values, []
        return pd.Series(to_numbers(values, name), trials.index), []
    if name in trials:
        raise InputError(f"the trials have a column '{name}' already. Give the new measure another name.")
    expression = parse_expression(definition.formula)
    columns = list(expression.columns)
    numbers = {column: to_numbers(lookup(column), column) for column in columns}
    values = pd.Series(compute_expression(expression, numbers, len(trials)), trials.index, float)
    return values.where(np.isfinite(values)), columns


def add_custom_measure(
    declaration: Declaration,
    name: str,
    definition: OwnMeasure,
    sources: Collection[str],
    trials: pd.DataFrame,
) -> Declaration:
    """Return `declaration` with an added measure that inherits a declared measure's factors and contrasts.

    Args:
        declaration: The task's declaration.
        name: The measure's column in `trials`.
        definition: The measure's entry in `analysis.measures`.
        sources: The columns from which the measure is computed.
        trials: The trial table, including the column `name`.
    """
    declared = declaration.measures
    if name in [measure.column for measure in declared]:
        raise InputError(f"the task declares the measure '{name}' already.")
    source_measures = [measure for measure in declared if measure.column in sources]
    signed = [measure for measure in source_measures if measure.direction]
    if signed and definition.turned is None:
        raise InputError(
            f"the sign of {lowercase_first(signed[0].label)} depends on the side. Add `turned: true` if "
            "that of "
            "this measure does too, or else `turned: false`."
        )
    directions = [measure.direction for measure in (*signed, *declared) if measure.direction]
    if definition.turned and not directions:
        raise InputError("turned is true, but no measure of this task has a direction.")
    template_measure = next(iter([*source_measures, *declared]), None)
    factors = template_measure.factors if template_measure else tuple(declaration.factors)
    # One value per subject, as from participants.tsv.
    if trials.groupby("subject")[name].nunique().max() <= 1:
        counts = trials.filter(factors).groupby(trials["subject"]).nunique().max()
        factors = tuple(factor for factor in factors if counts.get(factor) == 1)
    is_yes_no = pd.api.types.is_bool_dtype(trials[name])
    measure = Measure(
        column=name,
        label=definition.label or capitalize_first(name.replace("_", " ")),
        factors=factors,
        kind="yes_no" if is_yes_no else "number",
        direction=directions[0] if definition.turned else None,
        contrasts=tuple(
            contrast.model_copy(update={"name": "difference"}) for contrast in template_measure.contrasts
        )
        if template_measure
        else (),
        against_zero=definition.against_zero,
    )
    units = definition.units or getattr(declaration.columns.get(name), "units", None)
    column = Column(description=definition.formula or measure.label, units=units)
    updates = {"measures": (*declared, measure), "columns": {**declaration.columns, name: column}}
    return declaration.model_copy(update=updates)
