"""The uploads that a browser would send if a protocol's agent were the participant."""

from collections.abc import Generator
from dataclasses import replace
from typing import Any

import numpy as np

from ...agent.contract import Agent
from ...agent.environments.world import BuiltInWorld
from ...agent.stage import SimulatedStage
from ...human.session.scoring import score_trial
from ...human.web import messages
from ...human.web.trial_log import TrialLogWriter
from ...numerics import Noise
from ...paradigms.contract import Trial
from ...paradigms.design.agenda import Agenda
from ...paradigms.design.plan import Plan
from ...paradigms.trial_loop import TrialLoop
from ...protocols.battery import Battery
from ...simulation.simulate import begin_batch
from ..collecting.autopilot import get_agent_class

DISPLAY = messages.DisplayInfo(
    display="screen", width_cm=60, height_cm=34, width_px=1920, height_px=1080, refresh_hz=60, browser="Agent"
)


def simulate_uploads(
    battery: Battery, slot: int, session: str | None = None, display: messages.DisplayInfo = DISPLAY
) -> Generator[str, dict[str, Any] | None, None]:
    """Yield the uploads of the whole session in `slot`.

    For a protocol with `design.from_tasks`, the caller must send the server's reply to each upload.
    """
    first_task = battery.first_task
    questions = {} if session in first_task.sessions[1:] else first_task.sections.sitting.questions
    answers = {
        name: next(iter(question.options), None if question.optional else question.low)
        for name, question in questions.items()
    }
    yield messages.ParticipantUpload(answers=answers).model_dump_json()
    plans = battery.make_plans(slot, session)
    agendas = {name: Agenda(plan) for name, plan in plans.items()}
    agents = {
        name: get_agent_class(task)([task.parameters_of(slot, session)], task.situation_of(slot))
        for name, task in battery.tasks.items()
    }
    start_time, final_state = 1.0, {}
    for segment in battery.get_schedule(slot):
        name, initial_state = segment.task, final_state
        plan, agenda, agent = plans[name], agendas[name], agents[name]
        if plan.design.from_tasks:
            reply = messages.TaskReply.model_validate(
                (yield messages.TaskUpload(task=name).model_dump_json())
            )
            agenda.earlier_scores = reply.scores_by_key
        yield messages.RigUpload(
            task=name, page_id="0" * 16, display=display, screen_scale=first_task.sections.web.get_scale(name)
        ).model_dump_json()
        while (pending := agenda.pending) and (trial := pending[0]).block <= segment.last_block:
            upload = _simulate_trial(name, plan, trial, agent, initial_state, start_time)
            yield upload.model_dump_json()
            agenda.record_result(trial, upload.scores)
            start_time += upload.log.times[-1] + battery.tasks[name].sections.sitting.between_trials_s
            final_state = {key: float(values[0]) for key, values in agent.get_state().items()}
    yield messages.FinishUpload().model_dump_json()


def _simulate_trial(
    task: str, plan: Plan, trial: Trial, agent: Agent[Any], state: dict[str, float], start_time: float
) -> messages.TrialUpload:
    body, batch, noise = plan.paradigm_of(trial).body, plan.start([trial]), Noise([plan.noise_key(trial)])
    begin_batch(agent, np.zeros(1, int), noise, [state])
    stage = SimulatedStage(agent, BuiltInWorld(replace(agent.situation, body=body), 1), noise)
    writer = TrialLogWriter(body)
    loop = TrialLoop(batch, writer.add_tick)
    while not loop.is_finished:
        tick = stage.step(loop.requests, batch.finished)
        samples = [sample for sample in tick.samples if body.is_tracked and not sample.internal]
        loop.advance(replace(tick, samples=samples))
    log = writer.build_log()
    values = {"start_time": start_time, "dropped_frames": 0, "sound_dropout": False, "focus_losses": 0}
    scores = score_trial(batch, plan.layout.declaration, log.times[-1], values)
    return messages.TrialUpload(task=task, log=log, scores={**scores, **values})
