"""The held-out scores that a fit stores: its own, those of its agent's defaults, and the baselines'."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from ..dataset.fit_record import DEFAULTS, FITTED, HeldOutPredictions, HeldOutScores, HeldOutUnit
from ..protocols.protocol import Protocol
from ..simulation.studies import override_parameters
from ..support.errors import InputError
from .baselines import compute_baseline_losses
from .calibration import find_calibration_sources
from .cells import FitData
from .job import Job
from .likelihood.predictor import LikelihoodPredictor
from .predictive import TrialSamples
from .result import EstimationResult
from .scoring import TrialLosses, TrialScorer
from .simulated.trial_simulator import TrialSimulator

_MIN_SUBJECT_CASES = 5
_CASES_PER_SUBJECT = 10
"""The number of cases into which each of fewer subjects is split, so that the scores have an SE."""
_DEFAULT_COPIES = 16
_DEFAULT_TRIAL_BUDGET = 400
"""The approximate number of trials in each copy that is simulated with the agent's defaults."""


def add_held_out_scores(
    result: EstimationResult, data: FitData, protocol: Protocol, job: Job
) -> EstimationResult:
    """Return `result` with the scores by which `compare` ranks it, or with a warning if it has none."""
    scorer = TrialScorer(data)
    try:
        fitted = scorer.compute_held_out_losses(result.predictor) if result.predictor else {}
    except InputError as error:
        return replace(result, flags=[*result.flags, f"The held-out trials could not be predicted. {error}"])
    if not fitted:
        return result
    losses: dict[tuple[str, HeldOutUnit], TrialLosses] = {(FITTED, unit): fitted[unit] for unit in fitted}
    with suppress(InputError):  # `compare` reports that the defaults have no scores.
        defaults = scorer.compute_losses(_sample_defaults(result, data, protocol, job))
        losses |= {(DEFAULTS, unit): defaults for unit in fitted}
    losses |= compute_baseline_losses(scorer, {name for part in fitted.values() for name in part})
    part_count = 1 if len(data.subjects) >= _MIN_SUBJECT_CASES else _CASES_PER_SUBJECT
    part = data.trials.groupby("subject").cumcount().to_numpy() % part_count
    _, first_rows, cases = np.unique(data.subject_index * part_count + part, True, True)
    held_out = HeldOutPredictions(
        log_likelihoods=result.held_out.log_likelihoods,
        scored=result.held_out.scored,
        cases=tuple(data.trials["subject"].iloc[first_rows]),
        spreads={name: outcome.spread for name, outcome in scorer.outcomes.items()},
        scores=tuple(
            HeldOutScores(predictor=predictor, unit=unit, measure=str(measure), values=tuple(scores))
            for (predictor, unit), trial_losses in losses.items()
            for measure, scores in scorer.sum_scores(trial_losses, cases).items()
        ),
        calibration_sources=tuple(dict.fromkeys(find_calibration_sources(protocol.agent, data))),
    )
    return replace(result, held_out=held_out)


def _sample_defaults(result: EstimationResult, data: FitData, protocol: Protocol, job: Job) -> TrialSamples:
    """Sample the agent with the defaults of the parameters that `result` fitted, and their default SDs."""
    fields = type(protocol.parameters).model_fields
    values = {name: fields[name].default for name in result.values if not fields[name].is_required()}
    spread = {name: sd for name, sd in protocol.spread.items() if name not in values}
    spread |= {name: sd for name, sd in protocol.agent.default_spread.items() if name in values}
    protocol = replace(override_parameters(protocol, values), spread=spread)
    if isinstance(result.predictor, LikelihoodPredictor) and (
        samples := result.predictor.sample_population(protocol)
    ):
        return samples
    return _simulate_representatives(data, protocol, job)


def _simulate_representatives(data: FitData, protocol: Protocol, job: Job) -> TrialSamples:
    """Simulate a few trials of each subject and cell in place of all, unless trials depend on their order."""
    rows = np.arange(len(data.trials))
    if not protocol.goes_in_turn:
        keys = data.trials.filter(["subject", *data.declaration.factors])
        has_value = pd.DataFrame(data.observed).notna()
        groups = pd.Series(rows).groupby(
            [*(keys[name] for name in keys), *has_value.T.to_numpy()], dropna=False
        )
        occurrence = groups.cumcount() % max(_DEFAULT_TRIAL_BUDGET // groups.ngroups, 2)
        rows = pd.Series(rows).groupby([groups.ngroup(), occurrence]).transform("first").to_numpy()
    simulated_rows, columns = np.unique(rows, return_inverse=True)
    subset = replace(
        data, trials=data.trials.iloc[simulated_rows].reset_index(drop=True), exclusions=data.trial_rules
    )
    samples = TrialSimulator(protocol, subset, job).simulate({}, "defaults", _DEFAULT_COPIES)
    return {name: sample[:, columns] for name, sample in samples.items()}
