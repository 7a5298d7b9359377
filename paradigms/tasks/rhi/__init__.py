"""The rubber-hand illusion: a rubber hand is stroked beside the subject's hidden, stationary hand.

A trial consists of a prompt to move the hand, localisation probes, a baseline, the stroking, further probes,
and ratings. The stroking follows Rood (2020).
"""

from .paradigm import TOWARDS_RUBBER_HAND, RubberHand
from .settings import DIRECTIONS, RhiSettings

__all__ = ["DIRECTIONS", "TOWARDS_RUBBER_HAND", "RhiSettings", "RubberHand"]
