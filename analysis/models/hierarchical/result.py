"""The summary tables and warnings of a hierarchical model's posterior."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import asdict, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ....numerics.arrays import FloatArray
from ....support.text_formatting import format_count, format_list
from ...result import TAIL_PROBABILITY, Result
from .draws import HierarchyDraws

MAX_R_HAT = 1.01
MIN_ESS = 400
"""Both thresholds follow Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021)."""
_PRIOR_CONFLICT_SDS = 3.0
_MEAN_DRAW_COUNT = 2000
Draws = Mapping[str, FloatArray]
"""Posterior draws by name, each with shape chains × draws."""


def _summarize_draws(draws: Draws) -> pd.DataFrame:
    import arviz

    rows = {}
    for name, values in draws.items():
        low, high = np.quantile(values, [TAIL_PROBABILITY, 1 - TAIL_PROBABILITY])
        with np.errstate(all="ignore"):
            rows[name] = values.mean(), values.std(ddof=1), low, high, arviz.ess(values), arviz.rhat(values)
    columns = ["mean", "sd", "low", "high", "ess", "r_hat"]
    return pd.DataFrame.from_dict(rows, "index", float, columns).rename_axis("parameter")


class HierarchicalFit(Result):
    """Posterior means, SDs and central 95% intervals, with bulk effective sample sizes and R-hat.

    A `contraction` is 1 minus the ratio of the posterior to the prior variance, on the sampling scale.
    It is near 0 if the data say nothing about a quantity, and near 1 if they determine it.
    """

    group: pd.DataFrame
    """The group mean of each parameter in each condition.

    It is computed on the sampling scale and converted to the parameter's unit, so for a log scale it is the
    median over subjects.
    """
    differences: pd.DataFrame
    """The difference between each pair of conditions, and each slope on a covariate, with the posterior
    probability that it is `above_zero`. A slope is on the sampling scale, per unit of its covariate.
    """
    spread: pd.DataFrame
    """The between-subject SDs, on the parameters' sampling scales."""
    priors: pd.DataFrame
    divergences: int
    flags: tuple[str, ...]
    mean_point: FloatArray = field(repr=False)
    """The posterior mean of the likelihood's argument: units × parameters, on their sampling scales."""
    draws: HierarchyDraws = field(repr=False)
    """The raw draws of all coefficients."""
    inference_data: Any = field(repr=False)
    """The draws, as ArviZ's `InferenceData`."""

    @cached_property
    def subjects(self) -> pd.DataFrame:
        """Each subject's parameters in the conditions that the subject completed, with mean, sd, low,
        high and contraction.
        """
        draws = self.inference_data.posterior
        tables = []
        for name, scaled, prior_variance in _iter_subject_draws(self.draws):
            values = draws[f"{name} by subject"].to_numpy().reshape(-1, draws.sizes["subject"])
            low, high = np.quantile(values, [TAIL_PROBABILITY, 1 - TAIL_PROBABILITY], axis=0)
            columns = {
                "mean": values.mean(axis=0),
                "sd": values.std(axis=0, ddof=1),
                "low": low,
                "high": high,
                "contraction": 1 - scaled.var(axis=(0, 1)) / prior_variance,
            }
            tables.append(
                pd.DataFrame({"subject": draws["subject"].to_numpy(), "parameter": name, **columns})
            )
        return pd.concat(tables).dropna().reset_index(drop=True)


def _list_sampling_flags(table: pd.DataFrame, divergences: int) -> list[str]:
    flags = []
    if unmixed_names := table.index[~(table["r_hat"] <= MAX_R_HAT)].tolist():
        flags.append(
            f"The chains disagree (R-hat above {MAX_R_HAT}) on {format_list(unmixed_names, 6)}. Take more "
            "draws."
        )
    if low_ess_names := table.index[~(table["ess"] >= MIN_ESS)].tolist():
        flags.append(
            f"There are under {MIN_ESS} effective samples of {format_list(low_ess_names, 6)}. Take more "
            "draws."
        )
    if divergences:
        flags.append(f"{format_count(divergences, 'transition')} diverged, so the posterior may be biased.")
    return flags


def _iter_subject_draws(draws: HierarchyDraws) -> Iterator[tuple[str, FloatArray, FloatArray]]:
    """Yield each parameter's name in each condition, with each subject's draws and prior variance.

    The draws are on the sampling scale, and NaN for a subject who did not complete the condition.
    """
    hierarchy = draws.hierarchy
    variances = hierarchy.prior_sds**2 + hierarchy.subject_variances
    for index, term in enumerate(hierarchy.terms):
        for level, name in enumerate(term.names):
            is_level = term.unit_level_indices == level
            weights = np.full(draws.coefficients.shape[2:], np.nan)
            weights[hierarchy.unit_subject_indices[is_level]] = hierarchy.weights[is_level] * (
                hierarchy.coefficient_parameter_indices == index
            )
            scaled = np.einsum("cdsk,sk->cds", draws.coefficients, weights)
            yield name, np.clip(scaled, term.parameter.low, term.parameter.high), weights**2 @ variances


def summarize_posterior(draws: HierarchyDraws) -> HierarchicalFit:
    """Build the tables, the warnings and the ArviZ object of `draws`."""
    import arviz

    hierarchy = draws.hierarchy
    group = {}
    differences = {}
    contractions = {}
    prior_conflicts = []
    conversions = {}

    def add_contraction(name: str, indices: Any, weights: FloatArray) -> None:
        prior_variance = weights**2 @ hierarchy.prior_sds[indices] ** 2
        contractions[name] = 1 - (draws.means[..., indices] @ weights).var() / prior_variance

    for term in hierarchy.terms:
        parameter = term.parameter
        scaled = draws.means[..., term.coefficient_slice] @ term.coding.T
        values = parameter.from_scale(np.clip(scaled, parameter.low, parameter.high))
        codes = dict(zip(term.names, term.coding, strict=True))
        for level, name in enumerate(term.names):
            group[name] = values[..., level]
            conversions[name] = parameter.from_scale
            add_contraction(name, term.coefficient_slice, codes[name])
        for first, second in itertools.combinations(term.names, 2):
            differences[name := f"{second} minus {first}"] = group[second] - group[first]
            add_contraction(name, term.coefficient_slice, codes[second] - codes[first])
        for column, index in term.slope_indices.items():
            differences[name := f"slope of {parameter.name} on {column}"] = draws.means[..., index]
            add_contraction(name, [index], np.ones(1))
        if abs(parameter.prior.compute_z_score(scaled.mean())) > _PRIOR_CONFLICT_SDS:
            prior_conflicts.append(parameter.name)
    sds = {name: draws.subject_sds[..., index] for index, name in enumerate(hierarchy.subject_sd_names)}
    named_sds = {f"SD of {name}": values for name, values in sds.items()}
    for (name, values), scale in zip(named_sds.items(), hierarchy.subject_sd_scales, strict=True):
        contractions[name] = 1 - values.var() / (scale**2 * (1 - 2 / np.pi))
    table = _summarize_draws(group | named_sds | differences).assign(contraction=pd.Series(contractions))
    divergences = int(draws.sample_stats["diverging"].sum())
    flags = _list_sampling_flags(table, divergences)
    if prior_conflicts:
        flags.append(
            f"The estimate of {format_list(prior_conflicts)} lies far from its prior, which pulls on it. "
            "Give another."
        )
    subject_draws = {
        f"{name} by subject": conversions[name](scaled) for name, scaled, _ in _iter_subject_draws(draws)
    }
    inference_data = arviz.from_dict(
        group | named_sds | differences | subject_draws,
        coords={"subject": list(hierarchy.subjects)},
        dims={name: ["subject"] for name in subject_draws},
    )
    inference_data.add_groups(sample_stats=draws.sample_stats)
    priors = {term.parameter.name: asdict(term.parameter.prior) for term in hierarchy.terms}
    above_zero = [float(np.mean(values > 0)) for values in differences.values()]
    return HierarchicalFit(
        group=table.loc[list(group)],
        differences=table.loc[list(differences)].assign(above_zero=above_zero),
        spread=table.loc[list(named_sds)].set_axis(pd.Index(list(sds), name="parameter")),
        priors=pd.DataFrame.from_dict(priors, "index", float).rename_axis("parameter"),
        divergences=divergences,
        flags=tuple(flags),
        mean_point=draws.get_unit_points(_MEAN_DRAW_COUNT).mean(axis=0),
        draws=draws,
        inference_data=inference_data,
    )
