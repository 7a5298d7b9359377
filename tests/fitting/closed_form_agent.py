"""A fast agent whose responses are known in closed form."""

import numpy as np
from pydantic import Field

from yokelab.agent import Act, Agent
from yokelab.agent.response_model import AnswerParameters, ResponseModel
from yokelab.agent.strokes import StrokePairs


class ClosedFormAgent(Agent):
    """An agent with ownership `ceiling` · exp(−asynchrony / `window_s`) and drift `share` · distance."""

    free = ("window_s", "share")
    default_spread = {"share": 0.2}  # noqa: RUF012
    default_step_s = 0.05

    class Parameters(AnswerParameters):
        window_s: float = 0.3
        share: float = Field(default=0.1, ge=0)
        ceiling: float = 1.0

    def begin(self, subject_of_row, noise):
        self.row_parameters = self.each_number(subject_of_row)
        self.row_parameters["rate"] = np.array([1 / subject.window_s for subject in self.subjects])[
            subject_of_row
        ]
        self.ownership = np.zeros(len(subject_of_row))
        self.pairs, self.response_model = (
            StrokePairs(len(subject_of_row)),
            ResponseModel(self, subject_of_row, noise),
        )

    def step(self, senses):
        rows, asynchrony = self.pairs.update(senses.percepts)
        self.ownership[rows] = self.row_parameters["ceiling"][rows] * np.exp(
            -np.abs(asynchrony) * self.row_parameters["rate"][rows]
        )
        drift = np.nan_to_num(self.row_parameters["share"] * self.pairs.seen_x_cm)
        return Act(
            responses=self.response_model.step(senses, lambda rows: (drift[rows], self.ownership[rows]))
        )
