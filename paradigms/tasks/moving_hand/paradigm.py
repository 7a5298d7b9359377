"""The declaration, the plan and the description of the moving hand."""

import random
from collections.abc import Mapping, Sequence

from ....support.text_formatting import capitalize_first, format_count, format_list
from ...contract import Batch, Body, Draws, Joint, Paradigm, Trial
from ...conventions import is_control_rating, select_control_ratings
from ...declaration import Column, Contrast, Declaration, Factor, Level, Measure, TimeCourse
from ...design.ordering import shuffle_items
from ...planar_hand import PLANAR_JOINTS, SEEN_HAND, HandGuide
from ...prose import format_alternatives
from ...spaces import POSTURE
from ...stimuli import TrackedHand
from ..components import OnsetButton
from .batch import MovingHandBatch
from .settings import COLUMNS, MAPPING_SETTINGS, MovingHandSettings

_MAX_POSITION_CM = 100
_CONTRASTS = (Contrast(factor="movement", first="active", second="passive"),)
_MOVEMENT_PHRASES = {"active": "by the participant (active)", "passive": "by the experimenter (passive)"}
_MAPPING_PHRASES = {
    "delay_s": "lagged by {} s beyond the latency of the equipment",
    "offset_cm": "was displaced by {} cm towards the body’s midline",
    "turn_deg": "was turned anticlockwise by {}°",
    "rotation_deg": "moved in a direction that was rotated anticlockwise by {}°",
}
_MIXED_INSTRUCTION = (
    "When asked to move, slide your hidden hand so that the seen hand follows the dot. When asked to relax, "
    "let your hand be moved."
)
_SOLE_INSTRUCTIONS = {
    "active": "Slide your own hand forward and back, so that the seen hand follows the dot.",
    "passive": "Relax your hidden hand, and let it be moved.",
}
"""The page that replaces `_MIXED_INSTRUCTION` in a design with one level of `movement`."""
_REPEATED_INSTRUCTION = "Your hand moved too little. Please move it all the way each time the dot jumps."
_UNSEEN_INSTRUCTION = "When the hand disappears, the dot jumps once more. After that movement, keep still."
_DEFINITIONS = {
    "drift_cm": "Proprioceptive drift was the change in the localization error, towards the body’s midline.",
    "drift_deg": "Angular drift was that change as an anticlockwise angle about the start.",
}


def _describe_mapping(texts: Mapping[str, str], phrases: Mapping[str, str], subject: str) -> str:
    """Return a sentence with those of `phrases` whose setting is not 0, or an empty string."""
    changes = [
        phrase.format(texts[name]) for name, phrase in phrases.items() if phrase and texts[name] != "0"
    ]
    return f" {subject} {format_list(changes)}." if changes else ""


class MovingHand(Paradigm[MovingHandSettings]):
    """A seen hand that follows active or passive movements of the hidden one (Kalckert and Ehrsson 2012)."""

    Settings = MovingHandSettings
    constant = ("hand",)
    by_row = MAPPING_SETTINGS
    declaration = Declaration(
        task="moving_hand",
        title="Moving rubber-hand illusion",
        factors={"movement": ("active", "passive")},
        factor_details={
            "movement": Factor(phrases={name: f"with {name} movement" for name in ("active", "passive")}),
            "turn_deg": Factor(label="hand rotation"),
            "rotation_deg": Factor(label="movement rotation"),
        },
        columns=COLUMNS,
        measures=(),
        signals={
            "y_cm": Column(description="The real hand, ahead of the start.", units="cm"),
            "x_cm": Column(description="The real hand, to the right of the start.", units="cm"),
            "movement_time": Column(description="From the first jump of the target; n/a at rest.", units="s"),
        },
        clocks={"movement_time": "Movement time (s)"},
        time_courses=(
            TimeCourse(
                name="movement", title="The movements", signals={"y_cm": "Forward"}, factors=("movement",)
            ),
        ),
        senses={
            "hand": TrackedHand.type_name,
            "target": "shape",
            "guide": HandGuide.type_name,
            "question": "question",
        },
        actions={"answer": ()},
        instructions=(
            "In each round you will see a hand, and a dot that jumps forward and back. Keep looking at the "
            "hand.",
            _MIXED_INSTRUCTION,
            "Answer each question by what you feel. No answer is right or wrong.",
        ),
    )

    def __init__(self, settings: MovingHandSettings) -> None:
        super().__init__(settings)
        questionnaire = settings.questionnaire
        columns = questionnaire.make_columns()
        items = questionnaire.list_subscale_items()
        controls = {name: select_control_ratings(name, questionnaire.subscales)[:1] for name in columns}
        measures = [
            Measure(
                column=name,
                label=capitalize_first(name.replace("_", " ")),
                factors=("movement",),
                kind="yes_no" if column.kind == "boolean" else "rating",
                contrasts=_CONTRASTS,
                control=next(
                    (
                        other
                        for other in controls[name]
                        if column.scale and columns[other].scale == column.scale
                    ),
                    None,
                ),
                control_items=tuple(
                    item for other in controls[name] for item in questionnaire.get_item_columns(other)
                ),
                items=questionnaire.get_item_columns(name),
            )
            for name, column in columns.items()
            if name not in items and not is_control_rating(name)
        ]
        labels = {
            "drift_cm": "Proprioceptive drift",
            **({"drift_deg": "Angular drift"} if settings.rotation_deg or settings.probe_unseen else {}),
        }
        measures += [
            Measure(
                column=name,
                label=label,
                factors=("movement",),
                contrasts=_CONTRASTS,
                against_zero=True,
                definition=_DEFINITIONS[name],
            )
            for name, label in labels.items()
            if settings.probes
        ]
        instructions = [*self.declaration.instructions, *[_UNSEEN_INSTRUCTION] * settings.probe_unseen]
        if settings.onset_button:
            columns["onset_time"] = OnsetButton.column
            measures.append(OnsetButton.make_measure(("movement",), _CONTRASTS))
            instructions.append(OnsetButton.instruction)
        changes = {
            "instructions": tuple(instructions),
            "columns": COLUMNS | columns,
            "measures": tuple(measures),
            "materials": questionnaire.describe_items(),
        }
        self.declaration = self.declaration.model_copy(update=changes)

    @property
    def body(self) -> Body:
        joints = tuple(Joint(name, 0, -_MAX_POSITION_CM, _MAX_POSITION_CM) for name in PLANAR_JOINTS)
        return Body(self.settings.hand, joints, observations=(POSTURE, SEEN_HAND))

    @property
    def trial_s(self) -> float:
        settings = self.settings
        return settings.in_view_s + settings.unseen_s + 3 * (1 + 2 * settings.probes + len(settings.items))

    def get_unused_settings(self, cell: Mapping[str, Level]) -> Mapping[str, str]:
        causes = {"passive_text" if cell["movement"] == "active" else "active_text": "movement"}
        causes |= {} if self.settings.probes else dict.fromkeys(("probe_range_cm", "probe_text"), "probes")
        return causes | self.settings.questionnaire.get_unused_settings()

    def get_experimenter_action(self, cell: Mapping[str, Level]) -> str | None:
        return None if cell["movement"] == "active" else "move the hand"

    def get_reminder(self, cell: Mapping[str, Level], status: str) -> str | None:
        return _REPEATED_INSTRUCTION if (cell["movement"], status) == ("active", "no_movement") else None

    def list_instructions(self, levels: Mapping[str, Sequence[Level]]) -> Sequence[str]:
        first, *others = levels["movement"]
        replacement = _MIXED_INSTRUCTION if others else _SOLE_INSTRUCTIONS[str(first)]
        return [replacement if page == _MIXED_INSTRUCTION else page for page in self.declaration.instructions]

    def procedure(self, levels: Mapping[str, Sequence[Level]]) -> str:
        texts = self.in_words(levels)
        agents = format_alternatives(_MOVEMENT_PHRASES[str(level)] for level in levels["movement"])
        setup = (
            f"the hidden {texts['hand']} hand.{_describe_mapping(texts, _MAPPING_PHRASES, 'It')} The hidden "
            f"hand was moved {agents}."
        )
        return self._describe_trial(levels, setup, f"{texts['distance_cm']} cm")

    def describe_on_screen(self, levels: Mapping[str, Sequence[Level]], scale: float) -> str:
        texts = self.in_words(levels)

        def format_length(name: str) -> str:
            values = levels.get(name, [getattr(self.settings, name)])
            if scale == 1 or isinstance(values[0], str):
                return f"{texts[name]} cm"
            scaled = format_alternatives(scale * float(value) for value in values)
            return f"nominally {texts[name]} cm ({scaled} cm on the screen)"

        offset = f"was drawn {format_length('offset_cm')} from the pointer, towards the body’s midline"
        # A scaled scene is centered on the screen, which cancels a constant offset.
        phrases = _MAPPING_PHRASES | {"offset_cm": offset if scale == 1 or "offset_cm" in levels else ""}
        setup = (
            f"an invisible pointer, which participants were asked to move with their {texts['hand']} hand."
            + _describe_mapping(texts, phrases, "The virtual hand")
        )
        return self._describe_trial(levels, setup, format_length("distance_cm"))

    def _describe_trial(self, levels: Mapping[str, Sequence[Level]], setup: str, distance: str) -> str:
        """Return the procedure, in which `setup` begins with what the virtual hand followed."""
        settings, texts = self.settings, self.in_words(levels)
        sentences = [
            f"In a moving rubber-hand task (Kalckert & Ehrsson, 2012), a virtual hand followed {setup} A "
            f"trial had {texts['movements']} movement{'s' * (texts['movements'] != '1')} of {distance}, "
            f"alternately forward and back, paced by a dot that jumped every {texts['movement_s']} s. It was "
            "invalid if the hand covered a third of that distance in fewer than half of the movements."
        ]
        if any(levels.get("onset_button", [settings.onset_button])):
            sentences.append(OnsetButton.description)
        if any(levels.get("probe_unseen", [settings.probe_unseen])):
            sentences.append(
                "The virtual hand then disappeared, and one more forward movement followed. The trial was "
                "also invalid if that movement ended short of a third of the distance."
            )
        if settings.probes:
            sentences.append(
                "The felt position of the hand was indicated with a movable line, in "
                f"{format_count(settings.probes, 'judgment')} before and as many after the movements."
            )
        if settings.items:
            questionnaire = settings.questionnaire
            sentences.append(
                f"Each trial ended with {format_count(len(settings.items), 'statement')}, answered "
                f"{questionnaire.describe_scales()}. {questionnaire.describe_subscales()}"
            )
        return " ".join(sentences).strip()

    def draw(self, cell: Mapping[str, Level], rng: random.Random) -> Draws:
        settings = self.settings
        range_cm = settings.probe_range_cm
        draws = {"starts_cm": [round(rng.uniform(-range_cm, range_cm)) for _ in range(2 * settings.probes)]}
        if settings.shuffle_items:
            draws["item_order"] = shuffle_items(range(len(settings.items)), rng)
        return draws

    def start(self, trials: Sequence[Trial]) -> Batch:
        return MovingHandBatch(self.settings, trials)
