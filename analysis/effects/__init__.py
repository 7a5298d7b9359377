"""A measure's effects, computed from trials and a declaration for the report, `power`, `fit` and `score`."""

from .differences import Difference
from .measure import Effects
from .pipeline import measure_effects, prepare_trials
from .preparation import PreparedTrials
from .screened import apply_direction
from .tables import ALL_LEVELS

__all__ = [
    "ALL_LEVELS",
    "Difference",
    "Effects",
    "PreparedTrials",
    "apply_direction",
    "measure_effects",
    "prepare_trials",
]
