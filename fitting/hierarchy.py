"""The hierarchical model of `fit --bayes`, for a declared likelihood and for a learned one alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.models.hierarchical.parameters import GroupParameter
from ..analysis.models.hierarchical.result import HierarchicalFit
from ..analysis.models.hierarchical.sampling import CHAINS, DRAWS, TUNE
from ..models.free_parameter import FreeParameter, SharingMode
from ..support.errors import InputError, format_suggestion
from ..support.text_formatting import format_list, format_subjects, sort_naturally
from .cells import FitData
from .design import get_trial_levels
from .result import POSTERIOR_FILE

_MIN_TUNE = 150
"""A chain is tuned for half as many draws as it keeps, but for at least this many and at most `TUNE`."""
_MIN_CONTRACTION = 0.25
_SHARING_DESCRIPTIONS = {"none": "shapes", "effects": "effects and shapes", "all": "all parameters"}


@dataclass(frozen=True)
class HierarchyOptions:
    """The options of a hierarchical fit.

    Attributes:
        share: Which parameters have one value for all subjects. By default, only shape parameters do.
        by: A mapping from parameters to the factor or column on whose levels each depends.
        covariates: A mapping from parameters to the numeric attributes of subjects on which each depends.
        draws: The number of draws in each chain.
    """

    share: SharingMode = "none"
    by: Mapping[str, str] = field(default_factory=dict)
    covariates: Mapping[str, Sequence[str]] = field(default_factory=dict)
    draws: int = DRAWS

    @property
    def factors(self) -> tuple[str, ...]:
        """The columns whose levels divide a subject into units."""
        return tuple(dict.fromkeys(self.by.values()))

    @property
    def columns(self) -> list[str]:
        """The columns of a table of units."""
        covariates = (name for names in self.covariates.values() for name in names)
        return list(dict.fromkeys(["subject", *self.factors, *covariates]))

    @property
    def sampler_options(self) -> dict[str, Any]:
        """The arguments of `sample_hierarchy` that these options determine."""
        tune = min(TUNE, max(_MIN_TUNE, self.draws // 2))
        return {"by": self.by, "covariates": self.covariates, "draws": self.draws, "tune": tune}

    def describe(self) -> str:
        """Return the clause of a methods section that describes the hierarchy and its sampling."""
        return (
            f"with subjects normal around the group and sharing {_SHARING_DESCRIPTIONS[self.share]}, in "
            f"{CHAINS} chains of {self.draws:,} draws by the No-U-Turn sampler"
        )

    def require_columns(self, data: FitData) -> None:
        """Raise `InputError` unless `data` has each factor, and one number of each covariate per subject."""
        for name in self.columns[1:]:
            option = "--by" if name in self.factors else "--covariate"
            if name not in data.trials or data.trials[name].isna().all():
                factors = data.trials.columns.intersection([*data.declaration.factors])
                raise InputError(
                    f"{option}: the trials and the participants have no column '{name}'. Add it to "
                    f"participants.tsv, or import the data with --keep. {format_suggestion(name, factors)}"
                )
            if not any(name in names for names in self.covariates.values()):
                continue
            trials = data.trials.loc[get_trial_levels(data).index]
            numbers = pd.to_numeric(trials[name].astype(object), errors="coerce").astype(float)
            is_invalid = ~np.isfinite(numbers) | (numbers.groupby(trials["subject"]).transform("nunique") > 1)
            if labels := trials["subject"][is_invalid].unique().tolist():
                raise InputError(
                    f"--covariate: '{name}' needs one number for each subject, but is missing, is text or "
                    f"varies for {format_subjects(labels)}. For a factor use --by, and exclude a subject "
                    "without a value in analysis.exclusions.subjects."
                )

    def make_group_parameters(self, parameters: Sequence[FreeParameter]) -> list[GroupParameter]:
        """Return `parameters` with their priors, after checking that they include each one that is named."""
        names = [parameter.name for parameter in parameters]
        for option, named in (("--by", self.by), ("--covariate", self.covariates)):
            if unknown := [name for name in named if name not in names]:
                raise InputError(
                    f"{option} {unknown[0]}: not a fitted parameter. {format_suggestion(unknown[0], names)}"
                )
        return [
            GroupParameter.from_prior(
                parameter.name,
                parameter.get_prior(self.share),
                *parameter.scaled_bounds,
                parameter.from_scale,
            )
            for parameter in parameters
        ]

    def summarize(
        self, posterior: HierarchicalFit, parameters: Sequence[FreeParameter]
    ) -> tuple[dict[str, pd.DataFrame], list[str]]:
        """Return the tables of `posterior` other than that of the group, and its warnings."""
        priors = []
        for parameter in parameters:
            prior = parameter.get_prior(self.share)
            scale = (
                f"linear, in units of {parameter.unit:g}" if parameter.scale == "linear" else parameter.scale
            )
            priors.append(
                (parameter.name, scale, parameter.full_prior.centre, prior.sd, prior.spread or np.nan)
            )
        subjects = posterior.subjects
        indices = {label: index for index, label in enumerate(sort_naturally({*subjects["subject"]}))}
        order = np.lexsort([subjects["subject"].map(indices), pd.factorize(subjects["parameter"])[0]])
        tables = {
            "spread": posterior.spread.reset_index(),
            "priors": pd.DataFrame(priors, columns=["parameter", "scale", "centre", "sd", "spread"]),
            "subjects": subjects.iloc[order].reset_index(drop=True),
        }
        flags = list(posterior.flags)
        if names := posterior.group.index[posterior.group["contraction"] < _MIN_CONTRACTION].tolist():
            flags.append(
                f"The data do not identify {format_list(names)}: the posterior is close to the prior."
            )
        for term in posterior.draws.hierarchy.terms:
            low, high = term.parameter.from_scale(np.array([term.parameter.low, term.parameter.high]))
            limits = posterior.group.loc[term.names, ["low", "high"]]
            if np.isclose(limits, [low, high], atol=0).any():
                flags.append(
                    f"The posterior of {term.parameter.name} reaches a bound ({low:.3g} to {high:.3g})."
                )
        if dependent := [*self.by, *self.covariates]:
            tables["differences"] = posterior.differences.reset_index()
            flags.append(
                f"The fitted protocol has the mean of {format_list(dict.fromkeys(dependent))} over the "
                f"{'conditions' if self.by else 'subjects'}."
            )
        return tables, flags


def compute_subject_points(posterior: HierarchicalFit, units: pd.DataFrame) -> pd.DataFrame:
    """Return each subject's posterior mean over its units, on the parameters' scales."""
    return pd.DataFrame(posterior.mean_point).groupby(units["subject"].to_numpy(), sort=False).mean()


def encode_posterior(posterior: HierarchicalFit) -> dict[str, bytes]:
    """Return the file of the draws. It is encoded in memory, because HDF5 crashes when the disk is full."""
    return {POSTERIOR_FILE: bytes(posterior.inference_data.to_datatree().to_netcdf(engine="h5netcdf"))}
