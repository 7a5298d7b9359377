"""The mapping from the entries of a parameter vector to the seven parameters of each trial."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ....numerics.arrays import BoolArray, FloatArray, IntArray
from ....numerics.wiener_densities import PARAMETERS
from ....support.errors import InputError
from ...inputs import to_numbers

Predictors = Mapping[str, pd.DataFrame | pd.Series | Mapping[str, ArrayLike]]
"""A table for each parameter name, with one column for each predictor and one row for each trial."""
Labels = dict[str, np.ndarray[Any, Any]]
Columns = dict[tuple[str, str], FloatArray]


def parse_condition_labels(by: Mapping[str, ArrayLike] | None, trial_count: int) -> Labels:
    """Return each trial's condition label as a string, or None if missing, by parameter name."""
    labels = {}
    for parameter_name, values in (by or {}).items():
        if np.shape(values) != (trial_count,):
            raise InputError(
                f"by['{parameter_name}'] needs a label for each of the {trial_count} trials, but has shape "
                f"{np.shape(values)}."
            )
        codes, levels = pd.factorize(pd.Series(values))  # pyright: ignore
        labels[parameter_name] = np.array([*map(str, levels), None])[codes]
    return labels


def parse_predictors(predictors: Predictors | None, trial_count: int) -> Columns:
    """Return the predictor values of each trial, keyed by parameter name and predictor name."""
    columns = {}
    for parameter_name, predictor_table in (predictors or {}).items():
        table = predictor_table.to_frame() if isinstance(predictor_table, pd.Series) else predictor_table
        if not isinstance(table, pd.DataFrame | Mapping):
            raise InputError(
                f"predictors['{parameter_name}'] must be a table, with a named column for each predictor."
            )
        for name, values in table.items():
            if (parameter_name, str(name)) in columns:
                raise InputError(f"predictors['{parameter_name}'] has more than one column '{name}'.")
            columns[parameter_name, str(name)] = to_numbers(values, str(name))
            if len(columns[parameter_name, str(name)]) != trial_count:
                raise InputError(
                    f"The predictor '{name}' needs a value for each of the {trial_count} trials."
                )
    return columns


@dataclass(frozen=True)
class ParameterEntry:
    """One element of a parameter vector: a parameter, its value in a condition, or a predictor's slope."""

    parameter_name: str
    condition: str | None = None
    predictor: str | None = None

    @property
    def name(self) -> str:
        """The display name, such as `a`, `v[easy]` or `v[coherence]`."""
        label = self.condition if self.predictor is None else self.predictor
        return self.parameter_name if label is None else f"{self.parameter_name}[{label}]"


@dataclass(frozen=True)
class ParameterLayout:
    """Each parameter of a trial is a sum of terms, and each term is an entry times a weight.

    The first seven terms are the parameters themselves, of weight 1. Then comes one for each predictor.
    """

    entries: tuple[ParameterEntry, ...]

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names of the entries."""
        return tuple(entry.name for entry in self.entries)

    @cached_property
    def slopes(self) -> tuple[ParameterEntry, ...]:
        """The entries that belong to predictors."""
        return tuple(entry for entry in self.entries if entry.predictor is not None)

    @cached_property
    def entry_parameter_indices(self) -> IntArray:
        """The index in `PARAMETERS` of each entry's parameter."""
        return np.array([PARAMETERS.index(entry.parameter_name) for entry in self.entries])

    @cached_property
    def is_sv_or_sw(self) -> BoolArray:
        """The mask of the sv and sw entries, of which the likelihood is an even function."""
        return np.array([entry.parameter_name in ("sv", "sw") for entry in self.entries])

    @cached_property
    def term_parameter_indices(self) -> IntArray:
        """The index in `PARAMETERS` of the parameter to which each term is added."""
        return np.array([*range(7), *(PARAMETERS.index(entry.parameter_name) for entry in self.slopes)])

    @cached_property
    def intercept_indices(self) -> list[list[int]]:
        """For each of `PARAMETERS`, the indices of its entries that are not slopes."""
        intercepts = [entry.parameter_name if entry.predictor is None else None for entry in self.entries]
        return [[index for index, name in enumerate(intercepts) if name == symbol] for symbol in PARAMETERS]

    def build_terms(self, trial_count: int, labels: Labels, columns: Columns) -> tuple[IntArray, FloatArray]:
        """Return the entry index and weight of each term for `labels` and `columns`, as trials × terms."""
        entry_indices = np.empty((trial_count, len(self.term_parameter_indices)), np.int64)
        weights = np.ones(entry_indices.shape)
        if self is DEFAULT_LAYOUT and not labels and not columns:
            entry_indices[:] = self.term_parameter_indices
            return entry_indices, weights
        index_by_entry = {entry: index for index, entry in enumerate(self.entries)}
        for term, parameter_name in enumerate(PARAMETERS):
            codes, levels = (
                pd.factorize(labels[parameter_name], use_na_sentinel=False)
                if parameter_name in labels
                else (0, [None])
            )
            required_entries = [ParameterEntry(parameter_name, level) for level in levels]
            if not set(required_entries) <= set(index_by_entry):
                fitted_names = ", ".join(
                    entry.name for entry in self.entries if entry.parameter_name == parameter_name
                )
                raise InputError(f"`by` must label the trials as in the fit, which has {fitted_names}.")
            entry_indices[:, term] = np.array(
                [index_by_entry[entry] for entry in required_entries], np.int64
            )[codes]
        if set(columns) != {(entry.parameter_name, entry.predictor) for entry in self.slopes}:
            fitted_names = ", ".join(entry.name for entry in self.slopes) or "none"
            raise InputError(f"`predictors` must have the columns of the fit, which are {fitted_names}.")
        for term, entry in enumerate(self.slopes, len(PARAMETERS)):
            entry_indices[:, term] = index_by_entry[entry]
            weights[:, term] = columns[entry.parameter_name, str(entry.predictor)]
        return entry_indices, weights

    def compute_trial_parameters(
        self, point: FloatArray, entry_indices: IntArray, weights: FloatArray
    ) -> FloatArray:
        """Return the seven parameters of each trial at `point`, given its `entry_indices` and `weights`."""
        if not self.slopes:
            return point[entry_indices]
        return (point[entry_indices] * weights) @ np.eye(7)[self.term_parameter_indices]


DEFAULT_LAYOUT = ParameterLayout(tuple(ParameterEntry(parameter_name) for parameter_name in PARAMETERS))


def build_layout(labels: Labels, columns: Columns) -> ParameterLayout:
    """Build a layout with an entry for each condition and each predictor of every parameter."""
    if not labels and not columns:
        return DEFAULT_LAYOUT
    entries = []
    for parameter_name in PARAMETERS:
        levels = sorted(set(labels[parameter_name])) if parameter_name in labels else [None]
        entries += [ParameterEntry(parameter_name, level) for level in levels]
        entries += [
            ParameterEntry(parameter_name, predictor=name)
            for target_parameter, name in columns
            if target_parameter == parameter_name
        ]
    layout = ParameterLayout(tuple(entries))
    if duplicates := [name for name in layout.names if layout.names.count(name) > 1]:
        raise InputError(f"'{duplicates[0]}' would name both a condition and a predictor. Rename one.")
    return layout
