"""The declaration of the embodied agent, which selects a behavior by its body and its actions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ....models.free_parameter import FreeParameter
from ....numerics import FloatArray, IntArray
from ....paradigms.conventions import CONTROL, RESPONSE_TIME, SEEN_POSITION
from ....paradigms.declaration import Column, Declaration
from ....paradigms.tasks.acce import Acce
from ....paradigms.tasks.cce import CrossmodalCongruency
from ....paradigms.tasks.moving_hand import MovingHand
from ....paradigms.tasks.pps import PeripersonalSpace
from ....paradigms.tasks.rhi_2afc import HAND_CHOICE, TwoRubberHands
from ....paradigms.tasks.threat import THREAT_ACTION
from ....paradigms.tasks.timing import Simultaneity, TemporalOrder
from ....support.errors import InputError
from ....support.prior import Prior
from ...constructs import PositionAndOwnership
from ...contract import Act, Exhibit, Senses, Situation
from ...decision.tactile import TACTILE_SIGNALS
from ...motor.reacher import Reacher
from ...response_model import split_keywords
from ...vision.visual_agent import ARM_CHANNEL, GOAL_CHANNEL, SeeingAgent
from ...vision.visual_noise import estimate_masked_fraction
from .answers import AGENCY, is_agency_topic
from .behaviors.arm import SEEN_ARM_SIGNALS, ArmBehavior
from .behaviors.base import TOUCH_EVIDENCE, Behavior
from .behaviors.grasp import GraspBehavior
from .behaviors.planar_hand import PlanarHandBehavior
from .behaviors.timing_judgments import OrderBehavior, SimultaneityBehavior
from .behaviors.touch_responses import CongruencyBehavior, DetectionBehavior
from .behaviors.two_hands import HAND_CHANNELS, TwoHandsBehavior
from .parameters import EmbodiedParameters

if TYPE_CHECKING:
    from collections.abc import Callable

    from ....numerics import Noise
    from ....paradigms.render import Pixels

_RESTING_BEHAVIORS: Mapping[str, type[Behavior]] = {
    "simultaneity": SimultaneityBehavior,
    "order": OrderBehavior,
    "finger": CongruencyBehavior,
    "detection": DetectionBehavior,
    "answer": TwoHandsBehavior,
}
"""The behavior for each discrete action of a body without joints."""


def _select_behavior(situation: Situation) -> type[Behavior]:
    if situation.body.is_planar_hand:
        return PlanarHandBehavior
    if not situation.body.joints:
        return _RESTING_BEHAVIORS[next(iter(situation.actions))]
    return GraspBehavior if "finger" in situation.actions else ArmBehavior


class EmbodiedAgent(SeeingAgent[EmbodiedParameters]):
    """An agent that infers which hand is its own from vision, touch and movement, in every task.

    One timing noise sets its windows of simultaneity and of ownership. An owned hand recalibrates the felt
    arm and draws distractors onto its fingers, and agency comes from predicting the seen movement.
    """

    Parameters = EmbodiedParameters
    revision = 2
    description = (
        "an active inference model that infers body ownership from position, appearance and timing, and "
        "agency from its own predictions (extending Rood, van Gerven & Lanillos, 2020; Chancel, Ehrsson & "
        "Ma, 2022; and Weigert, Lohmann & Butz, 2021)"
    )
    paradigms = (
        MovingHand,
        Simultaneity,
        TemporalOrder,
        TwoRubberHands,
        CrossmodalCongruency,
        PeripersonalSpace,
        Acce,
    )
    sees = (ARM_CHANNEL, GOAL_CHANNEL, *HAND_CHANNELS)
    action_names = (*SeeingAgent.action_names, THREAT_ACTION)
    state_names = (TOUCH_EVIDENCE,)
    free = (
        FreeParameter(
            "ownership_prior", 0.0001, 0.9999, "logit", prior=Prior(0.6, 1.5, 2.0), plausible=(0.05, 0.7)
        ),
        FreeParameter("touch_weight", 0.02, 10, prior=Prior(1.0, 0.7, 0.4), plausible=(0.5, 2)),
        FreeParameter("visual_variance", 0.2, 200, prior=Prior(6.0, 0.8, 0.8), plausible=(3, 12)),
    )
    null: ClassVar = {
        "visual_variance": 1e12,
        "touch_weight": 0.0,
        "synchrony_sd_s": 10.0,
        "agency_prior": 0.0,
        "direction_weight": 0.0,
        "integration": 0.0,
    }
    calibrated_on = (
        *("synchrony", "responders", "drift", "distance", "fading", "correlation", "onset-time"),
        *("ownership-curve", "simultaneity-curve", "two-windows", "drift-variability", "report-noise"),
        *("control-items", "sync-async", "integration", "recalibration"),
    )
    built_in = (
        *("window", "onset", "visual-noise", "drift-distance", "sight-alone", "posture", "object", "push"),
        *("push-synchrony", "anticipation", "variable-mapping", "dissociation", "congruency"),
    )
    first_outcomes = Path(__file__).with_name("first_outcomes.json")
    default_step_s = 0.05
    default_spread: ClassVar = {
        "ownership_prior": 2.0,
        "synchrony_sd_s": 0.13,
        "pss_s": 0.01,
        "simultaneity_prior": 0.25,
        "common_cause_prior": 0.3,
        "touch_weight": 0.2,
        "stray_strokes": 2.0,
        "build_up_s": 0.75,
        "agency_prior": 1.0,
        "visual_variance": 0.75,
        "resting_drift_cm": 1.9,
        "direction_weight": 1.4,
        "peripersonal_cm": 0.2,
        "distractor_range_cm": 0.2,
        "location_noise_cm": 0.2,
        "rating_bias": 0.6,
        "control_weight": 1.2,
        "threat_gain_us": 0.5,
        "integration": 0.3,
        "threshold": 0.1,
        **Reacher.default_spread,
    }
    signals: ClassVar = {
        **SeeingAgent.signals,
        TOUCH_EVIDENCE: Column(description="The log odds of one cause, from recent strokes."),
        **SEEN_ARM_SIGNALS,
        "predicted_match": Column(description="Agency: how well the seen movements were predicted."),
        **Reacher.signals,
        **TACTILE_SIGNALS,
    }

    def __init__(self, subjects: Sequence[EmbodiedParameters], situation: Situation) -> None:
        super().__init__(subjects, situation)
        self._behavior = _select_behavior(situation)(subjects, situation)

    @classmethod
    def list_free_parameters(
        cls, situation: Situation, declaration: Declaration
    ) -> Sequence[str | FreeParameter]:
        behavior = _select_behavior(situation)
        columns = {measure.column: declaration.columns[measure.column] for measure in declaration.measures}
        if behavior.free:
            return [entry for entry in behavior.free if entry != "non_decision_s" or RESPONSE_TIME in columns]
        has_window = any(column.kind == "boolean" for column in columns.values())
        has_intensity = "drift_cm" in columns or any(column.scale for column in columns.values())
        return [
            *(cls.free if has_intensity or not has_window else ()),
            *("synchrony_sd_s", "common_cause_prior") * has_window,
            *["agency_prior"] * (AGENCY in columns and situation.body.is_planar_hand),
            *["direction_weight"] * ("drift_deg" in columns),
        ]

    @classmethod
    def models_construct(cls, parameters: EmbodiedParameters, situation: Situation, about: str) -> bool:
        if is_agency_topic(parameters, about):
            return situation.body.is_planar_hand
        return (
            about in (SEEN_POSITION, HAND_CHOICE)
            or CONTROL in split_keywords(about)
            or PositionAndOwnership.models_construct(parameters, situation, about)
        )

    @classmethod
    def check_scene(
        cls, parameters: EmbodiedParameters, situation: Situation, image_of: "Callable[[FloatArray], Pixels]"
    ) -> None:
        super().check_scene(parameters, situation, image_of)
        if estimate_masked_fraction(image_of(np.zeros(2))):
            raise InputError(
                "The scene's background must be one uniform gray, because the agent interprets texture as "
                "visual noise."
            )

    @classmethod
    def predicted_images(
        cls, parameters: EmbodiedParameters, situation: Situation, signals: Mapping[str, FloatArray]
    ) -> Sequence["Pixels"] | None:
        from ....paradigms.render import mirror_for_side
        from .visual_inference import load_arm_estimator

        if not signals.keys() >= SEEN_ARM_SIGNALS.keys():
            return None
        body = situation.body
        estimator = load_arm_estimator(parameters.get_weights_path(body.camera), body.arm, body.camera)
        estimates = list(zip(*(signals[name].tolist() for name in SEEN_ARM_SIGNALS), strict=True))
        images = {
            estimate: mirror_for_side(
                np.rint(255 * estimator.predict_image(*estimate)).astype(np.uint8), body.side
            )
            for estimate in set(estimates)
        }
        return [images[estimate] for estimate in estimates]

    def begin(self, subject_of_row: IntArray, noise: "Noise") -> None:
        self._row_count = len(subject_of_row)
        self._behavior.begin(subject_of_row, noise)

    def step(self, senses: Senses) -> Act:
        return self._behavior.step(senses)

    def summary(self) -> Mapping[str, NDArray[Any]]:
        return self._behavior.summary() or {name: np.zeros(self._row_count, bool) for name in self.columns}

    def get_state(self) -> Mapping[str, FloatArray]:
        return self._behavior.get_state()

    def set_state(self, state: Mapping[str, FloatArray]) -> None:
        self._behavior.set_state(state)

    def exhibits(self, rows: Sequence[int]) -> Sequence[Exhibit]:
        if not isinstance(self._behavior, ArmBehavior):
            return ()
        seen_arm = self._behavior.seen_arm
        signals = dict(zip(SEEN_ARM_SIGNALS, seen_arm.features, strict=False))
        return self.seen_and_predicted(rows, seen_arm.last_seen, signals)
