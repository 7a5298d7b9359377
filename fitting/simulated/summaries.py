"""The statistics of each subject's trials from which a posterior is learned."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...numerics import FloatArray, IntArray
from ...protocols.protocol import Protocol
from ...support.text_formatting import format_list
from ..cells import FitData
from ..predictive import TrialSamples

_ADAPTED_BIN_COUNT = 6
_MIN_RESPONSE_TIME_S = 0.01


def summarize_subjects(protocol: Protocol, data: FitData, samples: TrialSamples) -> dict[str, FloatArray]:
    """Return the count, mean and SD of each measure in each cell and margin of the design.

    Response times are summarized on the log scale. An adapted setting, such as a staircase's level, is binned
    by its quantiles, and an agent with memory adds the two halves of the session as a margin.

    Returns:
        By the description of a statistic, an array of copies × subjects × cells, with 0 where undefined.
    """
    summaries = {}
    for name, values in samples.items():
        effects = data.effects[name]
        trials = effects.prepared.trials
        adapted = {
            setting: data.trials[setting].astype(float)
            for setting in protocol.layout.adapted
            if setting in data.trials
        }
        factors = pd.DataFrame(
            {factor: trials[factor] for factor in effects.stored_factors}
            | {key: np.ceil(levels.rank(pct=True) * _ADAPTED_BIN_COUNT) for key, levels in adapted.items()},
            trials.index,
        )
        groupings: dict[str, Any] = {}
        for keys in dict.fromkeys([tuple(factors), *zip(factors), ()]):
            cells = factors.groupby([np.zeros(len(trials)), *keys], observed=True, dropna=False)
            groupings[f" by {format_list(keys)}" if keys else ""] = cells.ngroup().to_numpy()
        if protocol.agent.has_memory:
            order = pd.Series(np.arange(len(trials))).groupby(data.subject_index).rank(pct=True)
            groupings[" by half of the session"] = (order > 0.5).to_numpy(np.int64)
        if effects.measure.kind == "response_time":
            values = np.log(np.maximum(values, _MIN_RESPONSE_TIME_S))
        for suffix, cell_index in groupings.items():
            count, mean, sd = _compute_moments(data, cell_index, values)
            summaries[f"the trial count of {name}{suffix}"] = np.sqrt(count)
            summaries[f"the mean of {name}{suffix}"] = mean
            if effects.measure.kind != "yes_no":
                summaries[f"the SD of {name}{suffix}"] = sd
        for setting, levels in adapted.items():
            summaries[f"the mean {setting} of the trials with {name}"] = _compute_moments(
                data, next(iter(groupings.values())), np.where(np.isnan(values), np.nan, levels)
            )[1]
    return summaries


def _compute_moments(data: FitData, cell_index: IntArray, values: FloatArray) -> list[FloatArray]:
    """Return the count, mean and SD of `values` (copies × trials), each as copies × subjects × cells."""
    shape = len(data.subjects), cell_index.max() + 1
    columns = data.subject_index * shape[1] + cell_index
    indicators = sparse.csr_array(
        (np.ones(len(columns)), (np.arange(len(columns)), columns)), (len(columns), shape[0] * shape[1])
    )
    is_present = np.isfinite(values)
    count = is_present @ indicators
    mean = np.where(is_present, values, 0) @ indicators / np.maximum(count, 1)
    variance = np.where(is_present, values - mean[:, columns], 0) ** 2 @ indicators / np.maximum(count - 1, 1)
    return [moment.reshape(-1, *shape) for moment in (count, mean, np.sqrt(variance))]
