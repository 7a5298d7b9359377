"""The progress of a session, as text for the experimenter."""

import math
import statistics
from collections.abc import Sequence

from ...paradigms.contract import Trial
from ...paradigms.conventions import CORRECT
from ...paradigms.design.plan import Plan
from ...paradigms.trial_loop import Scores

_RECENT_TRIAL_COUNT = 20


def format_progress_fields(
    plan: Plan, pending: Sequence[Trial], completed_scores: Sequence[Scores], intertrial_s: float
) -> list[str]:
    """Return the status fields before the next trial. They name no condition, so that coding stays blind.

    Args:
        plan: The planned trials of the session.
        pending: The remaining trials.
        completed_scores: The row of each completed trial, in presentation order.
        intertrial_s: The blank interval between two trials.
    """
    completed_count = len(completed_scores)
    block = "practice" if pending[0].practice else f"block {pending[0].block} of {plan.design.blocks}"
    recent_scores = completed_scores[-_RECENT_TRIAL_COUNT:]
    trial_s = (
        statistics.fmean(scores["trial_duration"] for scores in recent_scores)
        if recent_scores
        else plan.paradigm.trial_s
    )
    break_count = max(len({trial.block for trial in pending if not trial.practice}) - 1, 0)
    minutes = math.ceil((len(pending) * (trial_s + intertrial_s) + break_count * plan.design.break_s) / 60)
    bound_prefix = "at most " if plan.design.staircases else ""
    fields = [
        f"Trial {completed_count + 1} of {bound_prefix}{completed_count + len(pending)}, {block}",
        f"{bound_prefix}{minutes} min left",
    ]
    if recent_scores:
        statuses = [scores["status"] for scores in recent_scores]
        invalid_statuses = plan.layout.declaration.invalid_statuses
        counts = (
            f"{sum(status in invalid_statuses for status in statuses)} invalid, {statuses.count('miss')} "
            "missed"
        )
        if correct_flags := [
            scores[CORRECT] for scores in recent_scores if isinstance(scores.get(CORRECT), bool)
        ]:
            counts = f"{statistics.fmean(correct_flags):.0%} correct, {counts}"
        dropped_count = sum(scores["dropped_frames"] for scores in recent_scores)
        fields.append(f"last {len(recent_scores)}: {counts}, {dropped_count} frames dropped")
    return fields
