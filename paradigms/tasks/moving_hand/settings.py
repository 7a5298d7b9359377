"""The settings of the moving hand, and the columns of its scores."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from ....support.plausible_range import PlausibleRange
from ....support.settings import Settings, Side
from ...declaration import TRIAL_COLUMNS, Column
from ...planar_hand import MAX_DELAY_S
from ..answer_scale import Anchors, AnswerScale
from ..questionnaire import MAX_ITEMS, Item, Questionnaire

MAPPING_SETTINGS = ("delay_s", "offset_cm", "turn_deg", "rotation_deg")
REST_S = 1.0
"""The time for which the hand is seen at rest before the first movement, and after the last."""
COLUMNS = {
    "pre_cm": Column(
        description="The mean localization error before the movements, towards the midline.", units="cm"
    ),
    "post_cm": Column(
        description="The mean localization error after the movements, towards the midline.", units="cm"
    ),
    "drift_cm": Column(
        description="Proprioceptive drift towards the body's midline: post minus pre.", units="cm"
    ),
    "drift_deg": Column(
        description="The felt minus the true direction of the hand from the start, anticlockwise.",
        units="deg",
    ),
    "moved_fraction": Column(description="The fraction of the paced movements that the hand made."),
}


class MovingHandSettings(Settings):
    """The `moving_hand` section of a protocol. Angles are anticlockwise, as seen from above."""

    hand: Side = Field(default="left", description="The hidden hand that moves.")
    delay_s: Annotated[float, PlausibleRange(high=1.5)] = Field(
        default=0.0,
        ge=0,
        le=MAX_DELAY_S,
        description="The lag of the seen hand, in addition to the rig's own.",
    )
    offset_cm: Annotated[float, PlausibleRange(low=1)] = Field(
        default=12.0, ge=-70, le=70, description="The seen hand's displacement towards the body's midline."
    )
    turn_deg: Annotated[float, PlausibleRange(low=7)] = Field(
        default=0.0, ge=-360, le=360, description="The seen hand's rotation about its own center."
    )
    rotation_deg: Annotated[float, PlausibleRange(low=1)] = Field(
        default=0.0, ge=-180, le=180, description="The rotation of the seen movement's direction."
    )
    distance_cm: Annotated[float, PlausibleRange(low=2)] = Field(
        default=5.0, gt=0, le=60, description="The distance from the start to the target, straight ahead."
    )
    movements: int = Field(
        default=60, ge=1, le=1000, description="The number of movements. They alternate outward and back."
    )
    movement_s: Annotated[float, PlausibleRange(high=10)] = Field(default=1.0, ge=0.2, le=60)
    probes: int = Field(
        default=3, ge=0, le=20, description="The number of localizations before, and again after."
    )
    probe_unseen: bool = Field(
        default=False, description="Whether the hand is localized after one more movement, which is not seen."
    )
    onset_button: bool = Field(
        default=False, description="Whether a key press marks the onset of the illusion."
    )
    probe_range_cm: int = Field(
        default=20, ge=5, le=60, description="The marker's range on either side of the start."
    )
    answer_timeout_s: float = Field(default=60.0, gt=0, le=600)
    active_text: str = "Bring your hand to its starting position. Then move it whenever the dot jumps."
    passive_text: str = "Rest your hand at its starting mark, and relax it. It will be moved for you."
    probe_text: str = "Move the line to where you feel the middle of your hidden hand."
    items: Annotated[tuple[Item, ...], Field(max_length=MAX_ITEMS)] = (
        Item(about="ownership", text="The hand that I saw seemed to be my own."),
        Item(about="agency", text="I seemed to cause the movements that I saw."),
        Item(about="ownership_control", text="I seemed to have three hands."),
        Item(about="agency_control", text="The hand that I saw seemed to control my movements."),
    )
    scale: AnswerScale = AnswerScale()
    anchors: Anchors | None = None
    shuffle_items: bool = False

    @model_validator(mode="after")
    def _validate_probes_and_items(self) -> Self:
        if self.probe_unseen and (self.movements % 2 or not self.probes):
            raise ValueError(
                "probe_unseen localizes the hand after one more outward movement, so movements must be even "
                f"and probes at least 1, but movements={self.movements} and probes={self.probes}"
            )
        if self.rotation_deg and self.probes and not self.ends_at_target:
            raise ValueError(
                "with rotation_deg, the hand is localized at the target, so movements must be odd, "
                "or probe_unseen must be true"
            )
        other_names = (*type(self).model_fields, "subject", "session", "movement", "condition")
        other_names += ("onset_time",) * self.onset_button
        self.questionnaire.check_column_names({*TRIAL_COLUMNS, *COLUMNS, *other_names})
        return self

    @property
    def questionnaire(self) -> Questionnaire:
        """The questionnaire that `items`, `scale` and `anchors` define."""
        return Questionnaire(self.items, self.scale, self.anchors)

    @property
    def ends_at_target(self) -> bool:
        """Whether the last movement is outward."""
        return self.probe_unseen or self.movements % 2 == 1

    @property
    def in_view_s(self) -> float:
        """The time for which the hand is seen."""
        return 2 * REST_S + self.movements * self.movement_s

    @property
    def unseen_s(self) -> float:
        """The time from the disappearance of the hand to the localizations."""
        return 2 * REST_S + self.movement_s if self.probe_unseen else 0.0
