"""The classic crossmodal congruency task, with a stationary hand.

The subject holds a block between thumb and index finger, with a light beside each. One finger is vibrated
while one light flashes, and the subject names the finger.
"""

import numpy as np
from pydantic import Field

from yokelab.paradigms import (
    Batch,
    Column,
    Cue,
    Declaration,
    Measure,
    Paradigm,
    Request,
    Settings,
    Shape,
    Text,
    Touch,
    grouped,
)

FINGERS = ("thumb", "index")
SQUARE = ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))


class CceSettings(Settings):
    """The `cce` section of a protocol."""

    block_cm: float = Field(default=6.0, gt=0)
    foreperiod_s: tuple[float, float] = (0.6, 1.0)
    stimulation_s: float = Field(default=0.2, gt=0)
    timeout_s: float = Field(default=2.0, gt=0)
    feedback_s: float = Field(default=0.6, ge=0)


class StaticCce(Paradigm[CceSettings]):
    """The crossmodal congruency task with a stationary hand."""

    Settings = CceSettings
    # Storage, the display and the report depend only on this declaration.
    declaration = Declaration(
        task="cce",
        title="Crossmodal congruency",
        factors={"finger": FINGERS, "light": FINGERS},
        columns={
            "congruent": Column(description="The light is beside the touched finger.", kind="boolean"),
            "response": Column(description="The finger that was named.", kind="level", levels=FINGERS),
            "correct": Column(description="Whether the touched finger was named.", kind="boolean"),
            "response_time": Column(description="From the delivered touch to the response.", units="s"),
        },
        measures=(
            Measure(column="response_time", label="Response time", factors=("congruent",)),
            Measure(column="correct", label="Accuracy", factors=("congruent",)),
        ),
        senses={"block": "shape", "light": "shape", "touch": "touch", "feedback": "text"},
        touch_sites=FINGERS,
        actions={"finger": FINGERS},
    )

    @property
    def trial_s(self):
        return sum(self.settings.foreperiod_s) / 2 + 1

    def draw(self, cell, rng):
        return {"foreperiod_s": rng.uniform(*self.settings.foreperiod_s)}

    def start(self, trials):
        return CceBatch(self.settings, trials)


class CceBatch(Batch):
    """Running trials. Each array has one value per trial, and a human session uses one-trial batches."""

    def __init__(self, settings, trials):
        super().__init__(trials)
        self.settings = settings
        self.finger = self.level("finger")
        self.touch_time, self.response_time, self.choice, self.end_time = (self.unknown() for _ in range(4))

    def advance(self, tick):
        if tick.time == 0:
            return self.request_stimuli()
        for delivery in tick.deliveries:  # score by the delivery time of the touch, not its due time
            if delivery.cue.channel == "touch":
                self.touch_time[delivery.rows] = delivery.time
        deadline = self.touch_time + self.settings.timeout_s
        for response in tick.responses:
            is_first = np.isnan(self.response_time[response.rows]) & ~(
                response.time > deadline[response.rows]
            )
            self.response_time[response.rows[is_first]] = response.time[is_first]
            self.choice[response.rows[is_first]] = response.value[is_first]

        has_outcome = np.isnan(self.end_time) & (~np.isnan(self.response_time) | (tick.time > deadline))
        self.end_time[has_outcome] = tick.time + self.settings.feedback_s
        self.finished = self.end_time <= tick.time
        return self.request_feedback(np.flatnonzero(has_outcome), tick.time) if has_outcome.any() else []

    def request_stimuli(self):
        """Return the requests for the block, the light and the touch of every trial."""
        size, duration_s, rows = (
            self.settings.block_cm,
            self.settings.stimulation_s,
            np.arange(len(self.trials)),
        )
        block = Cue("block", Shape(0, 10, size, size, "grey", outline=SQUARE))
        requests = [Request((block,), rows, np.zeros(len(rows)))]
        cells = [(trial.cell["finger"], trial.cell["light"]) for trial in self.trials]
        for (finger, light), group in grouped(rows, cells):
            flash = Shape(size / 2 if light == "index" else -size / 2, 10, 1.5, 1.5, "red")
            cues = (Cue("light", flash, duration_s), Cue("touch", Touch(finger), duration_s))
            # One request: simultaneous.
            requests.append(Request(cues, group, self.drawn("foreperiod_s")[group]))
        return requests

    def request_feedback(self, rows, now):
        """Return the feedback requests, due at `now`, for those `rows` that are early or missed."""
        messages = {"early": "Wait for the vibration", "miss": "Please answer sooner"}
        return [
            Request(
                (Cue("feedback", Text(messages[status])),),
                group,
                np.full(len(group), now),
                contingent=True,
                withdraws=True,
            )
            for status, group in grouped(rows, self.compute_status())
            if status in messages
        ]

    def compute_status(self):
        """Return the status of each trial: `ok`, `early` or `miss`."""
        in_time = self.response_time > self.touch_time + 0.1
        return np.where(np.isnan(self.response_time), "miss", np.where(in_time, "ok", "early"))

    def score(self):
        ok = self.compute_status() == "ok"
        coded = ok & ~np.isnan(self.choice)  # a spoken word may be coded later
        named_finger = np.array(FINGERS)[np.nan_to_num(self.choice).astype(int)]
        return {
            "status": self.compute_status(),
            "congruent": self.finger == self.level("light"),
            "response": np.where(coded, named_finger, None),
            "correct": np.where(coded, named_finger == self.finger, None),
            "response_time": np.where(ok, self.response_time - self.touch_time, np.nan),
        }
