"""An evidence-accumulation agent for crossmodal congruency tasks, biased by the side of the light."""

from yokelab.agent import SimpleAgent
from yokelab.paradigms import Settings, Shape, Touch


class Accumulator(SimpleAgent):
    """A drift-diffusion model of naming the touched finger."""

    default_spread = {"touch_rate": 0.4, "delay_s": 0.04}  # between-subject SDs
    free, null = ("touch_rate", "light_rate"), {"light_rate": 0}  # for `fit` and `power`

    class Parameters(Settings):
        touch_rate: float = 2.5  # drift rate from the touch, per second
        light_rate: float = 0.5  # drift rate from the light, towards the finger on its side
        bound: float = 0.7
        delay_s: float = 0.3

    def start_trial(self):
        self.drift, self.evidence, self.upright, self.deciding = 0.0, 0.0, 1, False

    def act(self, moment):
        parameters, step_s = self.parameters, self.situation.step_s
        for event in moment.events:
            stimulus = event.stimulus
            if isinstance(stimulus, Touch):
                self.drift += parameters.touch_rate * (1 if stimulus.site == "index" else -1)
                self.deciding = True
            elif isinstance(stimulus, Shape) and event.channel == "light":
                self.drift += parameters.light_rate * self.upright * (1 if stimulus.x_cm > 0 else -1)
            elif isinstance(stimulus, Shape) and event.channel == "target":  # reach for the bottle
                self.upright = 1 if stimulus.rotation_deg == 0 else -1
                self.velocity = (stimulus.y_cm, stimulus.rotation_deg - moment.posture[1])
        if self.deciding:
            self.evidence += self.drift * step_s + self.rng.normal(0, step_s**0.5)
            if abs(self.evidence) > parameters.bound:
                self.respond(
                    "finger", "index" if self.evidence > 0 else "thumb", at=moment.time + parameters.delay_s
                )
                self.deciding = False
