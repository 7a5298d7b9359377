"""The candidate models of a fit: the forms of the protocol's agent and of its competing models."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...agent.contract import Agent
from ...agent.likelihood import Likelihood, Observations, ParameterValues, get_likelihood_class
from ...agent.registry import AGENTS
from ...analysis import screen_trials
from ...analysis.stats.exclusions import require_choice_task
from ...models.free_parameter import SharingMode
from ...numerics import BoolArray, FloatArray, minimise_by_unit
from ...paradigms.conventions import CORRECT, RESPONSE_TIME
from ...paradigms.design.settings import CONDITION
from ...protocols.loading import load_protocol
from ...protocols.plugins import supports_paradigm
from ...protocols.protocol import Protocol
from ...simulation.normalization import check_likelihood, is_user_defined
from ...support.errors import InputError, format_suggestion
from ...support.prior import Prior
from ..cells import FitData

MIN_TRIALS = 20
_ROUGH_TOLERANCE = 0.5


def select_measure(likelihood: type[Likelihood], data: FitData) -> str:
    """Return the column that `likelihood` models, preferring one for which `data` has values."""
    return likelihood.select_measure(data.trials.columns[data.trials.notna().any()])


def has_likelihood_for(agent: type[Agent[Any]], data: FitData) -> bool:
    """Return whether `agent` has a likelihood of a measure for which `data` has values."""
    likelihood = get_likelihood_class(agent)
    return likelihood is not None and bool(
        data.trials.filter([select_measure(likelihood, data)]).notna().any(axis=None)
    )


def load_competing_protocols(protocol: Protocol) -> list[Protocol]:
    """Return a copy of `protocol` for each competing model in its agent's `rivals` that supports its task."""
    likelihood = get_likelihood_class(protocol.agent)
    columns = protocol.declaration.columns
    unsupported = [name for name in AGENTS if not supports_paradigm(AGENTS[name], type(protocol.paradigm))]
    models = [model for model in protocol.agent.rivals if model not in unsupported]
    competitors = [load_protocol(protocol, {"agent.model": model}) for model in models]
    for competitor in competitors:
        competitor_likelihood = get_likelihood_class(competitor.agent)
        if (
            likelihood is None
            or competitor_likelihood is None
            or competitor_likelihood.select_measure(columns) != likelihood.select_measure(columns)
        ):
            raise InputError(
                f"{protocol.agent_name}.rivals: {competitor.agent_name} has no likelihood of the "
                "same measure. Fit it separately, and use `yokelab compare`."
            )
    return [competitor for competitor in competitors if competitor.agent is not protocol.agent]


@dataclass(frozen=True, eq=False)
class ScreenedTrials:
    """The trials that all candidate models are fitted to, indexed by their rows in `data.trials`."""

    data: FitData
    trials: pd.DataFrame
    unanswered: BoolArray
    left_out: dict[str, int]

    @cached_property
    def subjects(self) -> list[str]:
        """The labels of the subjects that have enough trials."""
        return self.trials["subject"].unique().tolist()

    def make_observations(self, protocol: Protocol, by: Sequence[str] = ()) -> Observations:
        """Return the observations for the protocol's agent, with one unit per subject and level of `by`."""
        trials = self.trials.reset_index(drop=True)
        if protocol.sections.design.conditions and CONDITION in trials:
            trials = trials.assign(**_get_condition_settings(protocol, trials[CONDITION]))
        return Observations(
            trials=trials,
            unit=self.trials.groupby(["subject", *by], sort=False).ngroup().to_numpy().astype(np.int64),
            settings=protocol.paradigm.settings,
            held=protocol.parameters,
            unanswered=self.unanswered,
            rt_max_s=self.data.exclusions.rt_max_s,
            recordings=self.data.recordings,
            keys=self.data.keys,
        )


def _get_condition_settings(protocol: Protocol, conditions: pd.Series) -> dict[str, pd.Series]:
    """Return a column for each numeric setting that named conditions change and the trials lack."""
    layout = protocol.layout
    changes = {name: layout.get_changes({CONDITION: name}) for name in protocol.sections.design.conditions}
    numeric_keys = {
        key
        for condition_changes in changes.values()
        for key, value in condition_changes.items()
        if isinstance(value, int | float)
    }
    return {
        key: conditions.astype(object)
        .map({name: condition_changes.get(key, np.nan) for name, condition_changes in changes.items()})
        .astype(float)
        for key in numeric_keys - set(protocol.declaration.columns)
    }


def screen_for_likelihood(
    data: FitData, likelihood: type[Likelihood], by: Sequence[str] = ()
) -> ScreenedTrials:
    """Apply the protocol's exclusion rules to the trials.

    For response times, incorrect responses, uncoded responses and misses are retained.
    """
    trials = data.trials
    measure = select_measure(likelihood, data)
    if measure not in trials:
        raise InputError(f"A fit needs the column '{measure}'. Import the data with --column {measure}=NAME.")
    statuses = data.declaration.statuses
    unanswered = pd.Series(False, trials.index)
    if measure == RESPONSE_TIME:
        require_choice_task(trials)
        reasons = screen_trials(
            trials.assign(correct=trials.get(CORRECT, np.nan)), CORRECT, data.exclusions, statuses=statuses
        ).reasons
        inaccurate = trials["subject"].isin(trials["subject"][reasons == "low_accuracy"])
        reasons = reasons.mask(inaccurate, "low_accuracy")
        unanswered = reasons.isin(["miss", "too_slow"])
        reasons = reasons.mask(unanswered | (reasons == "no_value"))
    else:
        rules = data.exclusions.model_copy(update={"trial_sd": None})
        reasons = screen_trials(trials, measure, rules, statuses=statuses).reasons
    if data.exclusions.subject_sd and measure in data.effects:
        reported = data.effects[measure].screening.reasons
        reasons = reasons.mask(reported == "outlying_subject", reported)
    conditions = [
        name for name in (*likelihood.conditions, *by) if name in trials and trials[name].notna().any()
    ]
    has_missing_value = trials[conditions].isna().any(axis=1) | (trials[measure].isna() & ~unanswered)
    reasons = reasons.mask(reasons.isna() & has_missing_value, "no_value")
    response_count = (reasons.isna() & ~unanswered).groupby(trials["subject"]).transform("sum")
    reasons = reasons.mask(reasons.isna() & (response_count < MIN_TRIALS), "too_few_trials")
    is_retained = reasons.isna()
    if not is_retained.any():
        raise InputError(
            f"No subject has the {MIN_TRIALS} usable responses that a fit by likelihood needs. Pass --free "
            "NAME to fit the group by simulation instead."
        )
    left_out = {str(reason): int(count) for reason, count in reasons.value_counts().items()}
    return ScreenedTrials(
        data, trials.loc[is_retained].dropna(axis=1, how="all"), unanswered[is_retained].to_numpy(), left_out
    )


@dataclass(frozen=True, eq=False)
class CandidateModel:
    """One form of an agent's likelihood, with the parameters that its subjects share.

    A point is an array of units × parameters, each on its scale. A shared parameter's column is constant.
    """

    agent: str
    likelihood: Likelihood
    share: SharingMode

    @property
    def label(self) -> str:
        """The model's name in result tables."""
        label = self.likelihood.label or self.agent
        return f"{label}, pooled" if self.share == "all" else label

    @property
    def parameter_names(self) -> list[str]:
        """The names of the free parameters, in column order."""
        return [parameter.name for parameter in self.likelihood.parameters]

    @cached_property
    def shared(self) -> BoolArray:
        """A mask of the parameters that have one value for all units."""
        return np.array([entry.get_prior(self.share).spread is None for entry in self.likelihood.parameters])

    @cached_property
    def penalty_priors(self) -> dict[int, Prior]:
        """The priors that apply in a maximum-likelihood fit, by the index of their parameter."""
        return {
            index: parameter.get_prior(self.share)
            for index, parameter in enumerate(self.likelihood.parameters)
            if parameter.role in ("shape", "nuisance") or parameter.scale == "logit"
        }

    @cached_property
    def bounds(self) -> FloatArray:
        """The lower and upper bounds of one row of a point, as 2 × parameters."""
        return np.transpose([parameter.scaled_bounds for parameter in self.likelihood.parameters])

    @cached_property
    def unit_count(self) -> int:
        """The number of units, which is the number of rows of a point."""
        return int(self.likelihood.data.unit.max()) + 1

    @property
    def n_parameters(self) -> int:
        """The number of fitted values, counting an unshared parameter once for each unit."""
        return int(np.where(self.shared, 1, self.unit_count).sum())

    def to_parameter_values(self, point: FloatArray) -> dict[str, Any]:
        """Convert `point`, with the parameters along its last axis, to values in their natural units."""
        parameters = enumerate(self.likelihood.parameters)
        return {parameter.name: parameter.from_scale(point[..., index]) for index, parameter in parameters}

    def to_trial_values(self, point: FloatArray) -> ParameterValues:
        """Return the parameter values for each trial, as the likelihood's methods take them."""
        return {
            name: values[self.likelihood.data.unit]
            for name, values in self.to_parameter_values(point).items()
        }

    def to_agent_parameters(self, point: FloatArray) -> ParameterValues:
        """Return the agent's parameters at `point`, which has the parameters along its last axis."""
        return self.likelihood.agent_parameters(self.to_parameter_values(point), self.likelihood.data.held)

    def to_reported_values(self, point: FloatArray) -> ParameterValues:
        """Return the reported quantities at `point`, which has the parameters along its last axis."""
        return self.likelihood.reported(self.to_agent_parameters(point))

    def compute_log_likelihoods(self, point: FloatArray) -> FloatArray:
        """Return the log-likelihood of each trial at `point`."""
        return self.likelihood.log_likelihoods(self.to_trial_values(point))

    def compute_unit_log_likelihoods(self, point: FloatArray) -> FloatArray:
        """Return the log-likelihood of each unit at `point`."""
        return np.asarray(np.bincount(self.likelihood.data.unit, self.compute_log_likelihoods(point)), float)

    def compute_penalties(self, point: FloatArray) -> FloatArray:
        """Return each unit's part of the negative log prior of the weakly identified parameters.

        These are shape parameters, nuisance parameters, and probabilities, whose likelihood may increase
        monotonically towards 0 or 1.
        """
        penalties = np.zeros(self.unit_count)
        for index, prior in self.penalty_priors.items():
            penalties += prior.compute_penalties(point[:, index])
        return penalties

    def compute_objective(self, point: FloatArray) -> FloatArray:
        """Return each unit's penalized log-likelihood, which a fit maximizes."""
        return self.compute_unit_log_likelihoods(point) - self.compute_penalties(point)

    def to_point(self, values: ParameterValues) -> FloatArray:
        """Convert `values` to a point within the bounds, using the prior's center for missing parameters."""
        point = np.empty((self.unit_count, len(self.shared)))
        for index, parameter in enumerate(self.likelihood.parameters):
            value = values.get(parameter.name, parameter.full_prior.centre)
            point[:, index] = parameter.to_scale(np.clip(value, parameter.low, parameter.high))
        return np.where(self.shared, point.mean(axis=0), point)


def make_candidates(
    screened: ScreenedTrials, protocol: Protocol, share: SharingMode, by: Sequence[str] = ()
) -> list[CandidateModel]:
    """Return a candidate for each form of the agent's likelihood.

    Each is evaluated at its starting points, and a user's is checked for normalization, so that an invalid
    likelihood raises an error early.
    """
    likelihood = get_likelihood_class(protocol.agent)
    assert likelihood
    forms = likelihood.forms(screened.make_observations(protocol, by))
    candidates = [CandidateModel(protocol.agent_name, form, share) for form in forms]
    for form_index, candidate in enumerate(candidates):
        starts = [candidate.to_point(start) for start in candidate.likelihood.starts()]
        fields = type(protocol.parameters).model_fields
        if unknown := [name for name in candidate.to_agent_parameters(starts[0]) if name not in fields]:
            raise InputError(
                f"{likelihood.__name__}: the agent has no parameter '{unknown[0]}'. "
                f"{format_suggestion(unknown[0], fields)}"
            )
        scores = np.array([candidate.compute_log_likelihoods(start) for start in starts])
        if scores.shape[1:] != (len(screened.trials),) or not np.isfinite(scores).all():
            raise InputError(
                f"{likelihood.__name__}.log_likelihoods must return a finite number for each trial. Check "
                "for a probability of 0 in a model without lapses, and that the trials are not summed."
            )
        if is_user_defined(likelihood):
            values = candidate.to_trial_values(_fit_roughly(candidate, starts[scores.sum(axis=1).argmax()]))
            check_likelihood(likelihood, form_index, candidate.likelihood, values)
    return candidates


def _fit_roughly(candidate: CandidateModel, start: FloatArray) -> FloatArray:
    """Return a point at which most of the model's probability lies within the range of the data."""
    return minimise_by_unit(
        lambda point: -candidate.compute_log_likelihoods(point),
        candidate.likelihood.data.unit,
        start,
        candidate.bounds[0],
        candidate.bounds[1],
        candidate.shared,
        tolerance=_ROUGH_TOLERANCE,
    ).point


def make_candidate_families(
    screened: ScreenedTrials, protocol: Protocol, share: SharingMode, form: str | None = None
) -> tuple[list[list[CandidateModel]], list[str]]:
    """Return the forms of the agent and of each competing model, and a warning for each one skipped.

    Args:
        screened: The screened trials.
        protocol: The protocol that names the agent.
        share: Which parameters the subjects share.
        form: If given, each model that has a form of this name keeps only that form.
    """
    families = [make_candidates(screened, protocol, share)]
    flags = []
    for competitor in load_competing_protocols(protocol):
        try:
            families.append(make_candidates(screened, competitor, share))
        except InputError as error:
            flags.append(f"The rival {competitor.agent_name} was not fitted. {error}")
    return select_form(families, form), flags


def select_form(families: list[list[CandidateModel]], form: str | None) -> list[list[CandidateModel]]:
    """Return `families`, reducing each family that has the named `form` to that form."""
    known_forms = [
        candidate.likelihood.form for family in families for candidate in family if candidate.likelihood.form
    ]
    if form is not None and form not in known_forms:
        raise InputError(
            f"--mapping: for these data the model has no form '{form}'. "
            f"{format_suggestion(form, known_forms)}"
        )
    return [
        [candidate for candidate in family if candidate.likelihood.form == form] or family
        for family in families
    ]
