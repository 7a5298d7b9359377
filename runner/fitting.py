"""The public functions that fit models and plan studies."""

from ..evaluation.planning import power, recover
from ..fitting.comparison import compare
from ..fitting.fitting import fit

__all__ = ["compare", "fit", "power", "recover"]
