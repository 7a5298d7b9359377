"""`check_agent` and `check_paradigm`: conformance tests for built-in and user-defined classes."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..agent.contract import Act, Agent, Senses
from ..agent.likelihood import get_likelihood_class
from ..agent.simple import Moment, SimpleAgent
from ..dataset.bids import encode_subject
from ..dataset.study import Study
from ..dataset.trial_tables import TrialTables
from ..numerics import FloatArray
from ..paradigms.contract import Batch, Body, Paradigm, Trial
from ..paradigms.declaration import TRIAL_COLUMNS, Declaration
from ..paradigms.messages import TIME_TOLERANCE_S, Request, Tick
from ..paradigms.primitives import render_stimulus
from ..paradigms.spaces import POSTURE, VELOCITY, Space
from ..protocols.loading import ProtocolSource, load_protocol
from ..protocols.protocol import Protocol
from ..support.errors import ContractError, InputError
from .normalization import check_simulated_likelihood, is_user_defined
from .simulate import build_declaration, make_subject, simulate
from .stimulus_checks import CueChecker
from .yoking import Yoke

_MAX_TRIAL_DURATION_S = 3600.0


def _require_condition(condition: object, message: str) -> None:
    if not condition:
        raise ContractError(message)


def check_agent(
    agent: type[Agent[Any]] | str,
    protocol: ProtocolSource,
    overrides: Mapping[str, Any] | None = None,
    trials: int = 4,
) -> None:
    """Simulate two subjects on a few trials, and raise a `ContractError` at the first violation.

    It checks that actions and observations lie in the body's spaces, that signals are finite, that at least
    one trial is completed, that the same seed gives the same data, that a trial's data are the same alone and
    in a batch, and that the agent's likelihood, if it has one, is normalized.

    Args:
        agent: The agent class, or its name as given in `agent.model`.
        protocol: A file path, the name of a built-in protocol, or a loaded protocol.
        overrides: Other protocol keys to set.
        trials: The number of trials per subject.
    """
    protocol = load_protocol(protocol, {"agent.model": agent, **(overrides or {})})
    protocol.check_agent()

    agent_class: Any = protocol.agent

    class CheckedAgent(agent_class):
        def step(self, senses: Senses) -> Act:
            _check_observations(self.situation.body, senses)
            act = super().step(senses)
            _check_act(self, senses, act)
            return act

    name = CheckedAgent.__name__ = agent_class.__name__
    simulated = _check_runs(replace(protocol, agent=CheckedAgent), trials, name).trials
    statuses = set(simulated["status"])
    _require_condition(
        statuses.intersection(protocol.declaration.completed_statuses),
        f"{name} completes no trial: their status is {' or '.join(sorted(statuses))}.",
    )
    if (likelihood_class := get_likelihood_class(agent_class)) and is_user_defined(likelihood_class):
        check_simulated_likelihood(likelihood_class, protocol, simulated)


def _check_in_space(values: FloatArray, space: Space, body: Body, senses: Senses, label: str) -> None:
    shape = (len(senses.active), *body.get_shape(space))
    axes = "rows × joints" if space.shape == "joints" else "rows first"
    _require_condition(
        np.shape(values) == shape,
        f"{label} must have the shape {shape} ({axes}), but has the shape {np.shape(values)}.",
    )
    active_values = np.asarray(values)[senses.active]
    _require_condition(np.isfinite(active_values).all(), f"{label} is not finite at {senses.time:g} s.")
    if (is_outside := (active_values < space.low) | (active_values > space.high)).any():
        raise ContractError(
            f"{label} is {active_values[is_outside][0]:g} at {senses.time:g} s, outside its bounds "
            f"low={space.low} and high={space.high}."
        )


def _check_observations(body: Body, senses: Senses) -> None:
    observations = {POSTURE.name: senses.posture, **senses.observations}
    for space in body.observations:
        label = f"simulation.environment: the observation '{space.name}'"
        if space.name in observations:
            _check_in_space(observations[space.name], space, body, senses, label)
        else:
            _require_condition(space.optional, f"{label} is missing from `World.get_observations`.")


def _check_act(agent: Agent[Any], senses: Senses, act: Act) -> None:
    name = type(agent).__name__
    row_count = len(senses.active)
    step_start = senses.time - agent.situation.step_s
    _require_condition(
        isinstance(act, Act), f"{name}.step must return an Act, but returned {type(act).__name__}."
    )
    for action in act.actions:
        _require_condition(action != VELOCITY.name, f"{name}: give the action '{action}' as `Act.velocity`.")
        _require_condition(
            action in agent.action_names, f"{name}: the action '{action}' is not declared in `action_names`."
        )
    body, actions = agent.situation.body, {VELOCITY.name: act.velocity, **act.actions}
    for space in body.actions:
        if (values := actions.get(space.name)) is not None:
            _check_in_space(values, space, body, senses, f"{name}: the action '{space.name}'")
    for signal, values in act.signals.items():
        _require_condition(
            signal in agent.signals, f"{name}: the signal '{signal}' is not declared in `signals`."
        )
        _require_condition(
            np.shape(values) == (row_count,), f"{name}: the signal '{signal}' must have a value for each row."
        )
        _require_condition(
            np.isfinite(values[senses.active]).all(),
            f"{name}: '{signal}' is not finite at {senses.time:g} s.",
        )
    for response in act.responses:
        options = agent.situation.actions.get(response.action)
        _require_condition(options is not None, f"{name}: the paradigm has no action '{response.action}'.")
        shapes_match = np.shape(response.rows) == np.shape(response.time) == np.shape(response.value)
        _require_condition(
            shapes_match, f"{name}: a response's rows, time and value must have the same length."
        )
        is_within_step = (response.time >= step_start - TIME_TOLERANCE_S) & (
            response.time <= senses.time + TIME_TOLERANCE_S
        )
        _require_condition(
            is_within_step.all(), f"{name}: a response's time must lie within the step that gives it."
        )
        valid = np.isin(response.value, range(len(options))) if options else np.isfinite(response.value)
        _require_condition(
            valid.all(), f"{name}: a response to '{response.action}' has a value that is not valid."
        )


def _check_runs(protocol: Protocol, trial_count: int, name: str) -> TrialTables:
    def simulate_slots(slots: Sequence[int], batch_rows: int | None = None) -> TrialTables:
        subjects = [make_subject(protocol, slot) for slot in slots]
        for subject in subjects:
            sampled_trials = subject.plan.trials[:: max(1, len(subject.plan.trials) // trial_count)][
                :trial_count
            ]
            subject.yoke = Yoke("check", subject.plan.slot, sampled_trials, {})
        try:
            simulate(protocol, subjects, batch_rows=batch_rows)
        except InputError as error:
            raise ContractError(str(error)) from None
        return subjects[-1].tables

    reference_tables = simulate_slots([1, 2])
    study = Study(name="check", origin="run", declaration=build_declaration(protocol))
    try:
        encode_subject(study, "check", "agent", reference_tables, {})
    except (TypeError, ValueError) as error:
        raise ContractError(f"{name}: a column's values are not of its declared kind: {error}") from None
    _require_equal_tables(
        reference_tables,
        simulate_slots([1, 2]),
        f"{name} produces different data for the same seed. Use only the `noise` that it is given.",
    )
    _require_equal_tables(
        reference_tables,
        simulate_slots([2], batch_rows=1),
        f"{name} produces different data for a trial alone than in a batch.",
    )
    return reference_tables


def _require_equal_tables(expected: TrialTables, actual: TrialTables, message: str) -> None:
    pairs = [(expected.trials, actual.trials), (expected.events, actual.events)]
    pairs += [(trace, actual.traces.get(recording)) for recording, trace in expected.traces.items()]
    for expected_table, actual_table in pairs:
        if expected_table is None and actual_table is None:
            continue
        _require_condition(
            expected_table is not None
            and actual_table is not None
            and expected_table.shape == actual_table.shape,
            message,
        )
        assert isinstance(expected_table, pd.DataFrame) and isinstance(actual_table, pd.DataFrame)
        for column in expected_table:
            is_equal = (expected_table[column] == actual_table[column]) | (
                expected_table[column].isna() & actual_table[column].isna()
            )
            _require_condition(is_equal.all(), f"{message} The column '{column}' differs.")


class _IdleAgent(SimpleAgent):
    """An agent that never acts, so that trials must end by their timeouts."""

    default_step_s: ClassVar[float] = 0.05

    def act(self, moment: Moment) -> None: ...

    def step(self, senses: Senses) -> Act:
        _check_observations(self.situation.body, senses)
        return super().step(senses)


class _RandomResponder(_IdleAgent):
    """An agent that moves and responds at random."""

    def start_trial(self) -> None:
        self._answer_range = (0.0, 0.0)

    def act(self, moment: Moment) -> None:
        for event in moment.events:
            if question := render_stimulus(event.stimulus).question:
                self._answer_range = (question.low, question.high)
        if self.rng.random() < 0.05:
            body = self.situation.body
            for space in body.actions:
                values = np.clip(self.rng.uniform(-10, 40, body.get_shape(space)), space.low, space.high)
                if space.name == VELOCITY.name:
                    self.velocity = values.tolist()
                else:
                    self.set_action(space.name, values)
        for action, options in self.situation.actions.items():
            if self.rng.random() < 0.04:
                answer = round(self.rng.uniform(*self._answer_range))
                self.respond(action, options[self.rng.integers(len(options))] if options else answer)


def check_paradigm(
    paradigm: type[Paradigm[Any]] | str, overrides: Mapping[str, Any] | None = None, trials: int = 4
) -> None:
    """Simulate an idle and a random agent on a few trials, and raise a `ContractError` at a violation.

    It checks the declaration, the plans, each request with its stimuli and their files, that trials
    terminate, the scores, and that a trial's data are the same alone and in a batch.

    Args:
        paradigm: The paradigm class, or its name as given in a protocol.
        overrides: Protocol keys to set, such as the paradigm's settings or `simulation.environment`.
        trials: The number of trials per subject.
    """
    protocol = load_protocol(
        {"version": 1, "paradigm": paradigm, "agent": {"model": _RandomResponder}}, overrides
    )
    original_paradigm, name = protocol.paradigm, type(protocol.paradigm).__name__
    _check_declaration(original_paradigm.declaration, name)
    for setting in (*original_paradigm.constant, *original_paradigm.by_row, *original_paradigm.adapts):
        _require_condition(
            hasattr(original_paradigm.settings, setting), f"{name}: '{setting}' is not one of its settings."
        )
    for trial in protocol.plan(1).trials:
        variant = protocol.layout.get_variant(trial.changes)
        for setting, cause in variant.get_unused_settings(trial.cell).items():
            _require_condition(
                hasattr(variant.settings, setting)
                and (cause in trial.cell or hasattr(variant.settings, cause)),
                f"{name}.get_unused_settings must map a setting to a factor or setting, but maps "
                f"'{setting}' to '{cause}'.",
            )
    try:
        json.dumps([trial.draws for trial in protocol.plan(1).trials], allow_nan=False)
    except (TypeError, ValueError) as error:
        raise ContractError(f"{name}.draw must give plain numbers or lists of them: {error}") from None
    _require_condition(
        protocol.plan(1).hash == protocol.plan(1).hash,
        f"{name}.draw must use only the generator it is given.",
    )

    cue_checker = CueChecker(protocol)
    paradigm_class: Any = type(original_paradigm)

    class CheckedParadigm(paradigm_class):
        def start(self, trials: Sequence[Trial]) -> Batch:
            return _CheckedBatch(super().start(trials), self.declaration, name, cue_checker)

    actions = {"action_names": tuple(space.name for space in original_paradigm.body.actions)}
    random_agent, idle_agent = (
        type(base.__name__, (base,), actions) for base in (_RandomResponder, _IdleAgent)
    )
    checked_protocol = replace(
        protocol, paradigm=CheckedParadigm(original_paradigm.settings), agent=random_agent
    )
    _check_runs(checked_protocol, trials, name)
    idle_subject = make_subject(checked_protocol, 1)
    idle_subject.yoke = Yoke("check", 1, idle_subject.plan.trials[:trials], {})
    simulate(replace(checked_protocol, agent=idle_agent), [idle_subject], trials_only=True)


def _check_declaration(declaration: Declaration, name: str) -> None:
    _require_condition(
        declaration.task.isascii() and declaration.task.isidentifier(),
        f"{name}: task={declaration.task!r} must be one word (an ASCII identifier).",
    )
    names = [*TRIAL_COLUMNS, "subject", "row", *declaration.factors, *declaration.columns]
    _require_condition(
        len(set(names)) == len(names),
        f"{name}: the names of factors and columns must be unique and must not be any of "
        f"{list(TRIAL_COLUMNS)}.",
    )
    for measure in declaration.measures:
        contrast_factors = [
            contrast.factor for contrast in (*measure.contrasts, measure.direction) if contrast
        ]
        for column in (measure.column, *measure.factors, *contrast_factors):
            _require_condition(
                column in names,
                f"{name}: the measure '{measure.label}' names the undeclared column '{column}'.",
            )


class _CheckedBatch(Batch):
    def __init__(self, batch: Batch, declaration: Declaration, name: str, cue_checker: CueChecker) -> None:
        super().__init__(batch.trials)
        self._batch, self._declaration, self._name = batch, declaration, name
        self._cue_checker = cue_checker
        self.derive = batch.derive

    def advance(self, tick: Tick) -> Sequence[Request]:
        name, requests = self._name, self._batch.advance(tick)
        finished = np.array(self._batch.finished)
        _require_condition(
            finished.shape == self.finished.shape, f"{name}: `finished` must have a value for each row."
        )
        _require_condition(
            finished[self.finished].all(), f"{name}: `finished` changed from True to False for a trial."
        )
        _require_condition(
            tick.time < _MAX_TRIAL_DURATION_S,
            f"{name}: a trial does not end within {_MAX_TRIAL_DURATION_S:g} s. Give each wait a timeout.",
        )
        self.finished = finished
        for request in requests:
            valid = np.shape(request.due) == np.shape(request.rows) and np.isfinite(request.due).all()
            _require_condition(valid, f"{name}: a request needs a finite due time for each of its rows.")
            for cue in request.cues:
                try:
                    self._cue_checker.check_cue(cue, self._declaration)
                except InputError as error:
                    raise ContractError(f"{name}: {error}") from None
        return requests

    def score(self) -> Mapping[str, Any]:
        name, scores = self._name, self._batch.score()
        columns = {"status": self._declaration.status_column, **self._declaration.columns}
        _require_condition(
            set(scores) == set(columns), f"{name}: `score` must give {sorted(columns)}, not {sorted(scores)}."
        )
        for column, values in scores.items():
            _require_condition(
                np.shape(values) == self.finished.shape, f"{name}: '{column}' must have a value for each row."
            )
            if levels := columns[column].levels:
                undeclared = [value for value in pd.Series(values).dropna().unique() if value not in levels]
                _require_condition(
                    not undeclared,
                    f"{name}: '{column}' must be one of {levels}, but has the undeclared values "
                    f"{', '.join(map(str, undeclared))}.",
                )
        return scores
