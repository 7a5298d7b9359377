"""Responder classification: the subjects whose mean of a measure reaches a threshold in given cells."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ...paradigms.declaration import Measure
from ...support.errors import InputError
from .measure import Effects
from .preparation import PreparedTrials
from .tables import average_by_subject, select_cell

_DEFAULT_SCALE_FRACTION = 2 / 3
"""This is 1 on a scale from −3 to 3, the criterion of Kalckert and Ehrsson (2014)."""


@dataclass(frozen=True, eq=False)
class Responders:
    """The responder rule as it applies to one group of subjects."""

    effects: Effects
    """The effects of the criterion measure, in all subjects."""
    at_least: float
    where: Mapping[str, Any]
    """The factor levels that select the criterion trials."""

    def meets_threshold(self, cells: pd.DataFrame) -> pd.Series:
        """Return, by subject, whether the mean of `cells` (rows of `subject_cells`) reaches `at_least`."""
        return average_by_subject(cells, ["value"]).set_index("subject")["value"] >= self.at_least - 1e-9

    @property
    def is_responder(self) -> pd.Series:
        """Whether each subject is a responder. Subjects without criterion trials are omitted."""
        return self.meets_threshold(select_cell(self.effects.subject_cells, self.where))

    @property
    def non_responders(self) -> list[str]:
        """The subjects whose mean is below `at_least`."""
        is_responder = self.is_responder
        return is_responder.index[~is_responder].tolist()


def find_responders(prepared: PreparedTrials) -> Responders:
    """Apply `analysis.responders`, with defaults derived from the declaration.

    Raises:
        InputError: If the rule omits a key that has no default for these data.
    """
    rule = prepared.settings.responders
    exclusions = prepared.settings.exclusions.model_copy(update={"subject_sd": None})
    settings = prepared.settings.model_copy(update={"exclusions": exclusions})
    effects = Effects(replace(prepared, settings=settings, left_out={}), _select_measure(prepared))
    if effects.is_single:
        raise InputError("there is only one subject.")
    at_least = rule.at_least
    if at_least is None:
        scale = effects.rating_scale
        if scale is None:
            raise InputError(f"'{effects.column}' has no known scale. Set the threshold with at_least.")
        at_least = scale.low + _DEFAULT_SCALE_FRACTION * (scale.high - scale.low)
    return Responders(effects, at_least, _resolve_criterion_levels(effects))


def _select_measure(prepared: PreparedTrials) -> Measure:
    measure_name = prepared.settings.responders.measure
    if measure_name:
        return prepared.get_measure(measure_name)
    for measure in prepared.declaration.measures:
        values = prepared.trials.get(measure.column)
        if measure.kind == "rating" and values is not None and values.notna().any():
            return measure
    raise InputError("these data have no rating. Set measure, and its threshold with at_least.")


def _get_baseline_level(effects: Effects, factor: str) -> Any:
    """Return the first level of `factor`, or the level nearest to zero if it is numeric."""
    levels = effects.levels(factor)
    return min(levels, key=abs) if effects.is_numeric(factor) else levels[0]


def _resolve_criterion_levels(effects: Effects) -> dict[str, Any]:
    configured_levels = effects.prepared.settings.responders.where
    if configured_levels is None:
        headline = effects.headline
        if headline and headline.paired and effects.is_planned(headline):
            direction_factors = effects.prepared.direction_factors
            other_factors = [
                name
                for name in headline.moderators
                if name in effects.within and name not in direction_factors
            ]
            baseline = {name: _get_baseline_level(effects, name) for name in other_factors}
            return {headline.contrast.factor: headline.contrast.first, **baseline}
        if effects.measure.contrasts and all(map(effects.is_numeric, effects.within)):
            return {name: _get_baseline_level(effects, name) for name in effects.within}
        if effects.within:
            factor = effects.within[0]
            example = f"{{{factor}: {effects.levels(factor)[0]}}}"
            raise InputError(f"specify the criterion trials, such as with where: {example}.")
        return {}
    try:
        return effects.find_cell(configured_levels)
    except InputError as error:
        raise InputError(f"where: {error}") from None
