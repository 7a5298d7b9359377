"""The agents of the declared two-choice models."""

from ...models.conflict import CONFLICT
from ...models.lba import LBA
from ..choice_agent import ChoiceAgent


class ConflictAgent(ChoiceAgent):
    """An agent whose choice is a diffusion process, to which the distractor adds a brief pulse."""

    model = CONFLICT


class LbaAgent(ChoiceAgent):
    """An agent whose choice is a race between two linear ballistic accumulators."""

    model = LBA
