"""Simulation-based study planning: power analysis, and parameter and model recovery."""

from .power_analysis import Power, power
from .recovery import Recovery, recover

__all__ = ["Power", "Recovery", "power", "recover"]
