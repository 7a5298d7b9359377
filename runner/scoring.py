"""The `score` function, which evaluates agents and returns a scorecard."""

from ..evaluation.scorecard.result import Scorecard as Scorecard
from ..evaluation.scorecard.scoring import score as score
