"""The paper's tables, from its fits of the diffusion and the free-energy model."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import stats

from ...agent.likelihood import Observations
from ...agent.models.diffusion import DiffusionLikelihood
from ...agent.models.free_energy.likelihood import FreeEnergyLikelihood
from ...agent.motor.response_likelihood import CORRECT, ERROR
from ...analysis import estimate_kl, fit_diffusion, step_mixed
from ...dataset.fit_record import MEAN
from ...models.diffusion import START_POINT
from ...models.free_parameter import FreeParameter
from ...numerics import FloatArray, key_of
from ...protocols.protocol import Protocol
from ..cells import FitData
from ..job import Job, ProgressCallback
from ..likelihood.candidates import CandidateModel, make_candidate_families, screen_for_likelihood
from ..likelihood.maximum import compare_maxima, maximize_all
from ..likelihood.predictions import BIN_WIDTH_S
from ..result import EstimationResult
from .objective import (
    BOUNDS,
    PARAMETERS,
    ConditionTable,
    ResponseTimeSimulator,
    compute_published_divergences,
    fit_free_energy,
)
from .predictor import PooledPredictor

PREDICTION_TRIAL_COUNT = 1000
"""The number of trials that are simulated in each condition for the tables and figures."""
_PUBLISHED_PARAMETER_COUNT = 12
"""The paper's parameter count for the free-energy model, including seven that are set manually."""


class _SaturatedLikelihood(DiffusionLikelihood):
    """The paper's diffusion model, in which each condition is a unit with its own a, v, t0 and start."""

    def __init__(self, data: Observations) -> None:
        super().__init__(data)
        self.label = "diffusion, four parameters a condition, pooled"
        start_point = FreeParameter(START_POINT.name, 0.1, 0.9, "logit")
        self.parameters = (*self.parameters[:4], start_point)


def _fit_chunk(conditions: ConditionTable, cell: int | None) -> Any:
    """Fit the diffusion model to the condition `cell`, or the free-energy model to all if it is None."""
    if cell is None:
        return fit_free_energy(conditions)
    data = conditions.likelihood
    rows = conditions.rows[cell]
    rows = rows[np.isin(data.outcome[rows], (ERROR, CORRECT))]
    diffusion_fit = fit_diffusion(
        data.time[rows], data.outcome[rows] == CORRECT, method="ks", contaminant_rate=0
    )
    row = {name: diffusion_fit.parameters[name] for name in ("a", "v", "t0", "w")} | {
        "doubts": " ".join(diffusion_fit.flags)
    }
    return row, diffusion_fit.sample(PREDICTION_TRIAL_COUNT, seed=key_of(conditions.seed, cell))[0]


def _build_divergence_tables(
    conditions: ConditionTable, samples: dict[str, FloatArray]
) -> dict[str, pd.DataFrame]:
    cell_tables = []
    summary = []
    steps = []
    counts = np.array([len(rows) for rows in conditions.rows])
    for model, times in samples.items():
        published = compute_published_divergences(conditions, times)
        corrected = [
            estimate_kl(observed, simulated[np.isfinite(simulated)], seed=conditions.seed)
            for observed, simulated in zip(conditions.times, times, strict=True)
        ]
        table = conditions.table.assign(model=model, n_trials=counts, published=published)
        table = table.assign(
            **{
                name: [getattr(estimate, name) for estimate in corrected]
                for name in ("value", "low", "high", "floor_high")
            }
        )
        cell_tables.append(table)
        varying_factors = [name for name in conditions.factors if table[name].nunique() > 1]
        order = min(2, len(varying_factors) - 1)  # the highest-order interaction serves as the residual
        if order:
            terms = [
                *varying_factors,
                *(
                    f"{a}:{b}"
                    for index, a in enumerate(varying_factors)
                    for b in varying_factors[index + 1 :]
                    if order > 1
                ),
            ]
            steps.append(step_mixed(f"published ~ {' + '.join(terms)}", table).table.assign(model=model))
        r, p = (
            stats.spearmanr(table["soa"].cat.codes, published)
            if "soa" in varying_factors
            else (np.nan, np.nan)
        )
        parameter_count = 4 * len(table) if model == "diffusion" else _PUBLISHED_PARAMETER_COUNT
        penalty = parameter_count * math.log(counts.sum())
        summary.append(
            {
                "model": model,
                "mean": published.mean(),
                "least": published.min(),
                "most": published.max(),
                "r": r,
                "p": p,
                "n_parameters": parameter_count,
                "published_bic": 2 * published.sum() + penalty,
                "weighted_bic": 2 * counts @ table["value"].to_numpy() + penalty,
            }
        )
    tables = {"divergences": pd.concat(cell_tables, ignore_index=True), "summary": pd.DataFrame(summary)}
    return tables | ({"steps": pd.concat(steps, ignore_index=True)} if steps else {})


def _build_histogram_table(conditions: ConditionTable, samples: dict[str, FloatArray]) -> pd.DataFrame:
    """Return the data of Fig. 2: right light and index finger at movement onset, or the closest cell."""
    target_levels = {"soa": "onset", "distractor": "right", "finger": "index"}
    table = conditions.table
    matches = pd.DataFrame(
        {name: table[name] == level for name, level in target_levels.items() if name in table}
    ).sum(axis=1)
    edges = np.arange(0, conditions.likelihood.limit_s + BIN_WIDTH_S, BIN_WIDTH_S)
    parts = []
    for cell in matches.groupby(table["congruent"], observed=True).idxmax():
        levels = table.loc[cell].to_dict()
        name = ", ".join([levels.pop("congruent"), *map(str, levels.values())])
        for model, times in samples.items():
            observed, predicted = (
                np.histogram(response_times, edges, density=True)[0]
                for response_times in (conditions.times[cell], times[cell])
            )
            columns = {"time": edges[:-1] + BIN_WIDTH_S / 2, "observed": observed, "predicted": predicted}
            parts.append(pd.DataFrame({"condition": name, "model": model, **columns}))
    return pd.concat(parts, ignore_index=True)


def _build_mean_time_table(conditions: ConditionTable, times: FloatArray) -> pd.DataFrame:
    """Return the data of Fig. 3: the mean and its standard error, pooled over responses as in the paper."""

    def pool_samples(samples: Sequence[FloatArray]) -> pd.DataFrame:
        rows = conditions.table.assign(
            time=pd.Series([sample[np.isfinite(sample)] for sample in samples])
        ).explode("time")
        return (
            rows.astype({"time": float})
            .groupby(["congruent", "soa"], observed=True)["time"]
            .agg(["mean", "sem"])
        )

    observed = pool_samples(conditions.times)
    predicted = pool_samples(list(times))
    columns = {
        "observed": observed["mean"],
        "se": observed["sem"],
        "predicted": predicted["mean"],
        "predicted_se": predicted["sem"],
    }
    table = pd.DataFrame(columns).reset_index()
    table.insert(0, "measure", "response_time")
    table.insert(1, "statistic", MEAN)
    return table


def replicate_analysis(
    data: FitData, protocol: Protocol, job: Job, progress_callback: ProgressCallback
) -> EstimationResult:
    """Run the paper's two fits and their comparison, and then compare all models by likelihood."""
    seed = protocol.sections.seed
    screened = screen_for_likelihood(data, FreeEnergyLikelihood)
    families, _ = make_candidate_families(screened, protocol, "effects")
    likelihood = cast(FreeEnergyLikelihood, families[0][0].likelihood)
    conditions = ConditionTable(likelihood, seed)
    chunks = [None, *range(len(conditions.table))]
    (values, converged), *cells = job.map_chunks(
        partial(_fit_chunk, conditions), chunks, lambda fraction: progress_callback(fraction / 2)
    )
    values = np.array(values)
    times, choices = ResponseTimeSimulator(conditions, PREDICTION_TRIAL_COUNT).simulate_responses(values)
    samples = {"diffusion": np.array([sample for _, sample in cells]), "free energy": times}
    diffusion = conditions.table.join(pd.DataFrame([row for row, _ in cells]))

    saturated = _SaturatedLikelihood(replace(likelihood.data, unit=conditions.condition_index))
    families += [[replace(families[0][0], share="all")], [CandidateModel("diffusion", saturated, "none")]]
    maxima = maximize_all(families, seed, job, lambda fraction: progress_callback(0.5 + fraction / 2))

    flags = [
        "This is the paper's method. Its divergences are too high by 1, its BIC ignores the number of "
        "trials, and its five parameters trade off, so they have no intervals. Rely on the likelihoods.",
        *([] if converged else ["CMA-ES did not converge."]),
        *(
            f"{name} is at a bound."
            for name, distance in zip(PARAMETERS, np.abs(np.log(values) - BOUNDS).min(axis=0), strict=True)
            if distance < 0.02
        ),
        *likelihood.flags,
    ]
    if flagged_count := (diffusion["doubts"] != "").sum():
        flags.append(
            f"{flagged_count} of the {len(diffusion)} diffusion fits are doubtful: their table says why."
        )
    parameters = (
        dict(zip(PARAMETERS, values.tolist(), strict=True))
        | {"mapping_curvature": 0.0}
        | likelihood.reach_values
    )
    return EstimationResult(
        description=f"CMA-ES on the squared KL divergences of {len(diffusion)} conditions, "
        "pooled over subjects, as in Weigert, Lohmann and Butz (2021)",
        subjects=screened.subjects,
        n_trials=len(screened.trials),
        left_out=screened.left_out,
        parameters=pd.DataFrame({"parameter": PARAMETERS, "estimate": values}),
        values=parameters,
        spread=likelihood.reach_sds,
        tables={
            "predictions": _build_mean_time_table(conditions, samples["free energy"]),
            "histograms": _build_histogram_table(conditions, samples),
            "diffusion": diffusion,
            **_build_divergence_tables(conditions, samples),
        },
        flags=flags,
        comparison=compare_maxima(maxima),
        predictor=PooledPredictor(screened, conditions, times, choices),
    )
