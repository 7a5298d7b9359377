"""The parameters and priors of a hierarchical model, and their coding by condition and subject."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import linalg

from ....numerics.arrays import BoolArray, FloatArray, IntArray
from ....support.errors import InputError
from ....support.prior import Prior, stack_priors
from ...inputs import require_choice, require_columns, to_name_list, to_numbers

MAX_LEVELS = 20


def _return_unchanged(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class GroupParameter:
    """A parameter whose subject values are normally distributed around the group mean.

    All values are on the parameter's sampling scale, such as the log scale.

    Attributes:
        name: The name used in the result tables.
        centre: The mean of the normal prior on the group mean.
        sd: The SD of that prior. A difference between two conditions has a zero-mean normal prior with this
            SD.
        spread: The scale of the half-normal prior on the between-subject SD, or None if all subjects share
            one value. The between-subject SD of a difference between two conditions has the same prior.
        low: The lower bound of the values passed to the likelihood. Lower subject values are clipped to it.
        high: The upper bound of those values.
        from_scale: The function that converts values from the sampling scale to the parameter's unit.
        prior: `centre`, `sd` and `spread` as a `Prior`. It is not an argument.
    """

    name: str
    centre: float
    sd: float
    spread: float | None = None
    low: float = -math.inf
    high: float = math.inf
    from_scale: Callable[[Any], Any] = _return_unchanged
    prior: Prior = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        try:
            object.__setattr__(self, "prior", Prior(self.centre, self.sd, self.spread))
        except InputError as error:
            raise InputError(f"GroupParameter {self.name}: {error}") from None

    @classmethod
    def from_prior(
        cls,
        name: str,
        prior: Prior,
        low: float = -math.inf,
        high: float = math.inf,
        from_scale: Callable[[Any], Any] = _return_unchanged,
    ) -> Self:
        """Create a parameter from a `prior` whose `centre` is on the sampling scale."""
        return cls(name, prior.centre, prior.sd, prior.spread, low, high, from_scale)


@dataclass(frozen=True)
class ParameterTerm:
    """The coefficients of one parameter: its mean over conditions, then contrasts between them."""

    parameter: GroupParameter
    levels: tuple[str, ...]
    """The condition labels, or an empty tuple if the parameter does not depend on conditions."""
    unit_level_indices: IntArray
    coding: FloatArray
    """The contrast matrix, levels × coefficients.

    Contrasts are orthogonal with equal norms, so there is no reference level.
    """
    coefficient_slice: slice
    """The slice of this term's coefficients in the vector of all coefficients."""
    is_within_subject: bool
    """Whether any subject has more than one of the levels."""
    slope_indices: Mapping[str, int] = field(default_factory=dict)
    """The index of the coefficient of each covariate, which is centered on its mean over subjects."""

    @property
    def names(self) -> list[str]:
        """The name at each level, such as `a`, or `v[easy]` and `v[hard]`."""
        return [f"{self.parameter.name}[{level}]" for level in self.levels] or [self.parameter.name]


@dataclass(frozen=True)
class Hierarchy:
    """Each subject has coefficients, and a unit's parameters are sums of its subject's coefficients."""

    terms: tuple[ParameterTerm, ...]
    subjects: tuple[str, ...]
    unit_subject_indices: IntArray
    weights: FloatArray
    """The design matrix, with shape units × coefficients."""
    coefficient_parameter_indices: IntArray
    prior_means: FloatArray
    prior_sds: FloatArray
    subject_sd_indices: IntArray
    """The index of each coefficient's between-subject SD, or −1 if the coefficient is shared."""
    subject_sd_names: tuple[str, ...]
    subject_sd_scales: FloatArray

    @property
    def shared(self) -> BoolArray:
        """The mask of the coefficients that have one value for all subjects."""
        return self.subject_sd_indices < 0

    @property
    def subject_variances(self) -> FloatArray:
        """The prior expectation of each coefficient's between-subject variance."""
        return np.append(self.subject_sd_scales, 0)[self.subject_sd_indices] ** 2

    @property
    def unit_priors(self) -> list[Prior]:
        """Each parameter's prior in an average unit, with the effects of conditions and covariates."""
        variances = np.array([self.prior_sds**2, self.subject_variances]) * (self.weights**2).mean(axis=0)
        sds, spreads = np.sqrt(variances @ self._parameter_indicators)
        return [
            Prior(term.parameter.centre, sd, spread or None)
            for term, sd, spread in zip(self.terms, sds, spreads, strict=True)
        ]

    @property
    def _parameter_indicators(self) -> FloatArray:
        return np.eye(len(self.terms))[self.coefficient_parameter_indices]

    def clip_points(self, points: FloatArray) -> FloatArray:
        """Limit `points`, with the parameters along the last axis, to the parameters' bounds."""
        parameters = [term.parameter for term in self.terms]
        return np.clip(points, [entry.low for entry in parameters], [entry.high for entry in parameters])

    def compute_points(self, coefficients: FloatArray) -> FloatArray:
        """Convert any number of arrays of subjects × coefficients to arrays of units × parameters."""
        products = coefficients[..., self.unit_subject_indices, :] * self.weights
        return self.clip_points(products @ self._parameter_indicators)


def _build_term(
    parameter: GroupParameter, labels: pd.Series | None, subjects: IntArray, offset: int
) -> ParameterTerm:
    if labels is None:
        return ParameterTerm(
            parameter, (), np.zeros_like(subjects), np.ones((1, 1)), slice(offset, offset + 1), False
        )
    codes, levels = pd.factorize(labels, sort=True)
    if not 2 <= len(levels) <= MAX_LEVELS or (codes < 0).any():
        raise InputError(
            f"'{labels.name}' needs 2 to {MAX_LEVELS} levels and no missing values for '{parameter.name}' "
            f"to depend on it. It has {len(levels)} levels."
        )
    coding = np.column_stack([np.ones(len(levels)), linalg.helmert(len(levels)).T / math.sqrt(2)])
    is_within_subject = len(set(zip(subjects, codes, strict=True))) > len(set(subjects))
    return ParameterTerm(
        parameter,
        tuple(map(str, levels)),
        codes,
        coding,
        slice(offset, offset + len(levels)),
        is_within_subject,
    )


def _center_covariate(values: pd.Series, subject_indices: IntArray) -> tuple[FloatArray, float]:
    """Return each unit's value minus the mean over subjects, and the SD over subjects."""
    numbers = pd.Series(to_numbers(values, str(values.name)))
    by_subject = numbers.groupby(subject_indices)
    sd = by_subject.first().std()
    if not np.isfinite(numbers).all() or by_subject.nunique().max() > 1 or not sd > 0:
        raise InputError(f"The covariate '{values.name}' needs one number for each subject, not all equal.")
    return np.asarray(numbers - by_subject.first().mean(), np.float64), float(sd)


def build_hierarchy(
    units: pd.DataFrame,
    parameters: Sequence[GroupParameter],
    by: Mapping[str, str],
    covariates: Mapping[str, Sequence[str]] | None = None,
) -> Hierarchy:
    """Build the coefficients of `parameters`. Effects of within-subject conditions vary by subject."""
    covariates = {name: to_name_list(columns) for name, columns in (covariates or {}).items()}
    require_columns(units, ["subject", *by.values(), *itertools.chain(*covariates.values())])
    for argument, names in (("by", by), ("covariates", covariates)):
        for name in names:
            require_choice(f"A parameter in `{argument}`", name, [parameter.name for parameter in parameters])
    unit_subject_indices, subjects = pd.factorize(units["subject"], sort=True)
    has_spread = any(parameter.spread for parameter in parameters)
    if len(subjects) < 1 + has_spread or (unit_subject_indices < 0).any():
        raise InputError(
            "A hierarchical model needs two subjects or more and no missing `subject` value, but the "
            f"subject count is {len(subjects)} and {(unit_subject_indices < 0).sum()} values are missing."
        )
    weights = []
    terms: list[ParameterTerm] = []
    priors: list[Prior] = []
    subject_sd_indices = []
    subject_sd_scales: dict[str, float] = {}
    for parameter in parameters:
        labels = units[by[parameter.name]] if parameter.name in by else None
        term = _build_term(parameter, labels, unit_subject_indices, len(priors))
        weights.append(term.coding[term.unit_level_indices])
        for index in range(len(term.coding)):
            prior = parameter.prior.to_effect_prior() if index else parameter.prior
            priors.append(prior)
            if prior.spread is None or (index and not term.is_within_subject):
                subject_sd_indices.append(-1)
            else:
                name = f"{parameter.name}, effect of {by[parameter.name]}" if index else parameter.name
                subject_sd_scales[name] = prior.spread
                subject_sd_indices.append(len(subject_sd_scales) - 1)
        slope_indices = {}
        for column in dict.fromkeys(covariates.get(parameter.name, ())):
            values, sd = _center_covariate(units[column], unit_subject_indices)
            slope_indices[column] = len(priors)
            priors.append(parameter.prior.to_effect_prior(sd))
            subject_sd_indices.append(-1)
            weights.append(values)
        terms.append(replace(term, slope_indices=slope_indices))
    prior_means, prior_sds = stack_priors(priors)
    return Hierarchy(
        terms=tuple(terms),
        subjects=tuple(map(str, subjects)),
        unit_subject_indices=unit_subject_indices.astype(np.int64),
        weights=np.column_stack(weights),
        coefficient_parameter_indices=np.repeat(
            np.arange(len(terms)), [len(term.coding) + len(term.slope_indices) for term in terms]
        ),
        prior_means=prior_means,
        prior_sds=prior_sds,
        subject_sd_indices=np.array(subject_sd_indices, np.int64),
        subject_sd_names=tuple(subject_sd_scales),
        subject_sd_scales=np.array(list(subject_sd_scales.values()), float),
    )
