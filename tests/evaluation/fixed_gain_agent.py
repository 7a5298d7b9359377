"""A fast agent whose proprioceptive drift is known in closed form."""

import numpy as np

from yokelab.agent import Act, Agent
from yokelab.paradigms import Question, Response, Settings, Shape


class Gains(Settings):
    gain: float = 0.1


class FixedGainAgent(Agent):
    """An agent whose proprioceptive drift is a fixed fraction of the distance to the seen stroke."""

    Parameters = Gains
    tasks = ("rhi",)
    default_step_s = 0.05
    calibrated_on = ("pull",)

    def begin(self, subject_of_row, noise):
        self.gain, self.seen = self.each("gain", subject_of_row), np.zeros(len(subject_of_row))

    def step(self, senses):
        responses = []
        for percept in senses.percepts:
            if isinstance(percept.stimulus, Shape):
                self.seen[percept.rows] = percept.stimulus.x_cm
            elif isinstance(percept.stimulus, Question):
                rows = percept.rows
                value = (self.gain * self.seen)[rows] * (percept.stimulus.kind == "location")
                responses.append(Response("answer", rows, np.full(len(rows), senses.time), value))
        return Act(responses=responses)
