"""The declaration and the random trial values of the anticipatory crossmodal congruency task."""

import random
from collections.abc import Mapping, Sequence

from ...contract import Batch, Body, Draws, Joint, Paradigm, Trial
from ...declaration import Column, Declaration, Factor, Level, Measure, TimeCourse
from ...prose import format_alternatives
from .batch import AcceBatch
from .settings import BOTTLE_ROTATION_DEG, FINGERS, MAPPING_SETTINGS, AcceSettings


def _make_event_time_column(event: str) -> Column:
    return Column(description=f"From the bottle's appearance to {event}.", units="s")


_SOA_DESCRIPTIONS = {
    "early": "{early_s} s after the bottle appeared (early)",
    "onset": "at movement onset (onset)",
    "midway": "at half of the distance (midway)",
}
_MAPPING_DESCRIPTIONS = (
    "displaced along the reach by up to {cursor_offset_cm} cm",
    "rotated by up to {cursor_turn_deg}°",
)
_MAPPING_COLUMNS = {
    "cursor_offset_cm": Column(description="How far the seen hand was ahead of the real one.", units="cm"),
    "cursor_turn_deg": Column(description="How far the seen hand was turned from the real one.", units="deg"),
}


class Acce(Paradigm[AcceSettings]):
    """The anticipatory crossmodal congruency task (Weigert, Lohmann and Butz 2021)."""

    Settings = AcceSettings
    constant = ("hand",)
    declaration = Declaration(
        task="acce",
        title="Anticipatory crossmodal congruency",
        factors={
            "orientation": tuple(BOTTLE_ROTATION_DEG),
            "distractor": ("left", "right"),
            "finger": FINGERS,
            "soa": ("early", "onset", "midway"),
        },
        factor_details={
            "soa": Factor(
                label="SOA",
                phrases={"early": "at the early SOA", "onset": "at movement onset", "midway": "at mid-reach"},
            ),
            "orientation": Factor(label="bottle orientation"),
            "distractor": Factor(label="distractor side"),
            "finger": Factor(label="stimulated finger"),
        },
        columns={
            "congruent": Column(description="The light is where the touched finger lands.", kind="boolean"),
            "response": Column(description="The finger that was named.", kind="level", levels=FINGERS),
            "correct": Column(description="Whether the touched finger was named.", kind="boolean"),
            "response_time": Column(description="From the delivered stimulation to the response.", units="s"),
            "stimulation_time": _make_event_time_column("the delivered stimulation"),
            "movement_onset_time": _make_event_time_column("the start of the reach"),
            "midway_time": _make_event_time_column("half of the distance"),
            "arrival_time": _make_event_time_column("the end of the reach"),
            "grasp_deg": Column(
                description="The hand's turn on arrival: 0 is thumb up, 180 down.", units="deg"
            ),
        },
        measures=(
            Measure(column="response_time", label="Response time", factors=("congruent", "soa")),
            Measure(column="correct", label="Accuracy", factors=("congruent", "soa")),
        ),
        signals={
            "reach_cm": Column(description="The hand's way from the start towards the bottle.", units="cm"),
            "rotation_deg": Column(description="The hand's turn: 0 is thumb up, 180 down.", units="deg"),
            "start_switch": Column(description="1 while the start switch is held down, else 0."),
            "bottle_time": _make_event_time_column("the sample"),
        },
        clocks={"bottle_time": "Time from the bottle’s appearance (s)"},
        time_courses=(
            TimeCourse(
                name="reach",
                title="The reach",
                signals={"reach_cm": "Distance moved", "rotation_deg": "Hand rotation"},
                factors=("orientation",),
            ),
        ),
        procedure=(
            "In an anticipatory crossmodal congruency task (Weigert et al., 2021), a bottle appeared "
            "{foreperiod_s} s after the {hand} hand had reached the start position, and the hand reached "
            "over {distance_cm} cm to grasp it. A vibration on one finger and a distractor light beside the "
            "bottle were presented together for {stimulation_s} s. Depending on the stimulus onset "
            "asynchrony (SOA), they began {moments}. The task was to report the stimulated finger within "
            "{response_timeout_s} s, and response times were measured from the stimulation. A trial was "
            "congruent if the light was on the side where the stimulated finger would land."
        ),
        senses={
            "target": "shape",
            "hand": "cursor",
            "start": "shape",
            "light": "shape",
            "touch": "touch",
            "feedback": "text",
        },
        instructions=(
            "Bring your hand to the start and wait there. As soon as the bottle appears, reach for it in "
            "one smooth movement.",
            "If the bottle is upright, grasp it with your thumb up. If it is upside down, turn your hand "
            "and grasp it with your thumb down.",
            "At some moment your thumb or your index finger will vibrate. Report which one, as quickly and "
            "accurately as you can, and finish the reach. Watch the bottle, but ignore its lights.",
        ),
        touch_sites=FINGERS,
        actions={"finger": FINGERS},
    )

    def __init__(self, settings: AcceSettings) -> None:
        super().__init__(settings)
        if settings.variable_mapping:
            columns = {**self.declaration.columns, **_MAPPING_COLUMNS}
            self.declaration = self.declaration.model_copy(update={"columns": columns})

    @property
    def body(self) -> Body:
        max_reach_cm = self.settings.distance_cm + self.settings.cursor_offset_cm
        joints = Joint("reach_cm", 0, -10, max_reach_cm), Joint("rotation_deg", 90, -90, 270)
        return Body(self.settings.hand, joints)

    @property
    def trial_s(self) -> float:
        return sum(self.settings.foreperiod_s) / 2 + 2.5

    def get_unused_settings(self, cell: Mapping[str, Level]) -> Mapping[str, str]:
        return {} if cell["soa"] == "early" else {"early_s": "soa"}

    def procedure(self, levels: Mapping[str, Sequence[Level]]) -> str:
        setting_texts = self.in_words(levels)
        soa_text = format_alternatives(
            text for soa, text in _SOA_DESCRIPTIONS.items() if soa in levels["soa"]
        )
        sentences = [self.declaration.procedure]
        sentences += [
            f"In each trial, the virtual hand was {change}, in either direction."
            for name, change in zip(MAPPING_SETTINGS, _MAPPING_DESCRIPTIONS, strict=True)
            if any(levels.get(name, [getattr(self.settings, name)]))
        ]
        return " ".join(sentences).format_map(setting_texts | {"moments": soa_text.format_map(setting_texts)})

    def draw(self, cell: Mapping[str, Level], rng: random.Random) -> Draws:
        draws = {"foreperiod_s": rng.uniform(*self.settings.foreperiod_s)}
        if self.settings.variable_mapping:
            for name in MAPPING_SETTINGS:  # -1, -1/2, 0, 1/2 or 1 times the maximum
                draws[name] = getattr(self.settings, name) * (int(5 * rng.random()) - 2) / 2 + 0.0
        return draws

    def start(self, trials: Sequence[Trial]) -> Batch:
        return AcceBatch(self.settings, trials)
