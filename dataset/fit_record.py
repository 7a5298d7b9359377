"""The typed content of `fit.json`. The field names are the stored keys."""

import math
from collections.abc import Sequence
from typing import Literal, Self

import pandas as pd
from pydantic import ConfigDict, Field, JsonValue, field_validator, model_validator

from ..support.settings import Settings
from .record_fields import SparseRecord, StoredFloat, StoredRows, to_dataframe
from .study import SubjectKind

MEAN = "mean"
WITHIN_SUBJECTS = "SD within subjects"
BETWEEN_SUBJECTS = "SD between subjects"
"""The statistics of a measure that fits predict."""
PLANNED = "planned contrast"
EFFECT = "other effect"
QUANTILE = "quantile"
CORRELATION = "correlation"
KINDS = (PLANNED, MEAN, EFFECT, WITHIN_SUBJECTS, BETWEEN_SUBJECTS, QUANTILE, CORRELATION)
"""The kinds of statistic that are checked, in order of importance."""
CheckStatus = Literal["passed", "failed", "partly checked", "not checked"]
MISFIT_BY_STATUS: dict[CheckStatus, bool] = {"failed": True, "passed": False}
"""The value of `misfit` for each status that has one."""
PREDICTED_COLUMNS = ("observed", "se", "predicted", "predicted_se", "low", "high")
"""The columns of `predictions` that are in the measure's unit."""
_REQUIRED_PREDICTION_COLUMNS = ("measure", "statistic", "observed", "predicted")
Criterion = Literal["aic", "bic", "held_out"]
"""A field of `ComparedModel` by which models are ranked."""
HeldOutUnit = Literal["subjects", "trials"]
"""What a cross-validation holds out: whole subjects, or trials within each subject."""
FITTED, DEFAULTS = "fitted", "defaults"
BASELINES = GRAND_MEAN, CELL_MEANS, MIXED_MODEL = "grand_mean", "cell_means", "mixed_model"
"""The predictors whose held-out scores a fit stores."""


class ParameterEstimate(SparseRecord):
    """The estimate of one parameter of the typical subject.

    A least-squares fit has no 95% interval from `low` to `high`. Only a Bayesian fit has the posterior
    `sd`, the effective sample size `ess`, `r_hat` and the `contraction` from the prior.
    """

    parameter: str
    estimate: StoredFloat
    sd: StoredFloat = math.nan
    low: StoredFloat = math.nan
    high: StoredFloat = math.nan
    ess: StoredFloat = math.nan
    r_hat: StoredFloat = math.nan
    contraction: StoredFloat = math.nan


class ComparedModel(Settings):
    """The scores of one form of one agent's likelihood, on the same trials as its competing models."""

    model: str
    """The label of the form."""
    agent: str
    n_parameters: int
    log_likelihood: StoredFloat
    aic: StoredFloat
    bic: StoredFloat
    held_out: StoredFloat
    """The cross-validated log-likelihood."""
    held_out_se: StoredFloat
    """The SE of the difference from the best `held_out`, or NaN for the best model."""
    converged: bool


def rank_models(models: Sequence[ComparedModel], criterion: Criterion) -> list[ComparedModel]:
    """Return `models` from best to worst by `criterion`. Ties keep their order, and NaN is last."""

    def get_cost(model: ComparedModel) -> float:
        cost = {"aic": model.aic, "bic": model.bic, "held_out": -model.held_out}[criterion]
        return math.inf if math.isnan(cost) else cost

    return sorted(models, key=get_cost)


class HeldOutScores(Settings):
    """Minus the summed CRPS of one measure in each case, in units of the measure's spread in the data."""

    predictor: str
    """`FITTED`, `DEFAULTS` or one of `BASELINES`."""
    unit: HeldOutUnit
    measure: str
    values: tuple[StoredFloat, ...]
    """One score for each of `HeldOutPredictions.cases`, or NaN if the case was not predicted."""


class HeldOutPredictions(Settings):
    """The held-out predictions by which `compare` ranks a fit."""

    log_likelihoods: tuple[StoredFloat, ...] | None = None
    """The log-likelihoods of held-out trials, summed by subject unless there are too few subjects."""
    scored: str | None = None
    """A hash of the trials and outcomes to which `log_likelihoods` refer."""
    cases: tuple[str, ...] = ()
    """The subject of each case. A case is a subject, or a part of a subject's trials if subjects are few."""
    spreads: dict[str, float] = Field(default_factory=dict)
    """The unit of each measure's scores. It depends only on the observed values, and so identifies them."""
    scores: tuple[HeldOutScores, ...] = ()
    calibration_sources: tuple[str, ...] = ()
    """The citations of the published data that equal the fitted data, if the agent was calibrated on them."""

    @model_validator(mode="after")
    def _require_hash_with_scores(self) -> Self:
        if (self.scored is None) != (self.log_likelihoods is None):
            raise ValueError("log_likelihoods and scored must both have a value, or both be null")
        if any(len(scores.values) != len(self.cases) for scores in self.scores):
            raise ValueError("each of scores needs one value for each of cases")
        return self


class ScreeningRules(Settings):
    """The sections of the protocol's `analysis` that selected the fitted trials."""

    exclusions: dict[str, JsonValue]
    responders: dict[str, JsonValue]

    @field_validator("exclusions")
    @classmethod
    def _omit_empty_subjects(cls, exclusions: dict[str, JsonValue]) -> dict[str, JsonValue]:
        """Omit `subjects` if it is empty, so that the rules equal those that earlier releases stored."""
        return {key: value for key, value in exclusions.items() if value or key != "subjects"}


class CheckedStatistic(Settings):
    """One statistic. If the model is true, `observed` is from `low` to `high` in 95% of studies."""

    measure: str
    kind: str
    statistic: str
    cell: str = ""
    observed: StoredFloat = math.nan
    predicted: StoredFloat = math.nan
    low: StoredFloat = math.nan
    high: StoredFloat = math.nan
    p: StoredFloat = math.nan
    alpha: StoredFloat = math.nan
    """The share of the check's significance level that this statistic has."""
    status: CheckStatus = "not checked"
    reason: str = ""
    """Why the statistic was not checked."""


def combine_statuses(checks: Sequence[CheckedStatistic]) -> CheckStatus:
    """Return "failed" if any of `checks` failed, and "passed" only if all of them passed."""
    statuses = {check.status for check in checks}
    if "failed" in statuses:
        return "failed"
    if "passed" not in statuses:
        return "not checked"
    return "passed" if len(statuses) == 1 else "partly checked"


def is_required(check: CheckedStatistic) -> bool:
    """Return whether a fit cannot pass without `check`. Other statistics need larger designs."""
    return check.kind in (PLANNED, MEAN)


def get_check_status(checks: Sequence[CheckedStatistic]) -> CheckStatus:
    """Return the status of a fit or a measure, which passes only if every required statistic was checked."""
    return combine_statuses(
        [check for check in checks if is_required(check) or check.status != "not checked"]
    )


class FitTables(SparseRecord):
    """The tables of a fit. A published analysis adds its own, which are in `model_extra`."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, StoredRows] = Field(init=False)  # pyright: ignore[reportIncompatibleVariableOverride]

    predictions: StoredRows
    """The observed and predicted value of each statistic, with one column for each factor."""
    checks: tuple[CheckedStatistic, ...] = ()
    """Every statistic of the predictive check. Earlier releases stored none."""
    distributions: StoredRows = ()
    """The observed and predicted density of correct responses at each `time`, in seconds."""
    spread: StoredRows = ()
    """The posterior between-subject SDs."""
    priors: StoredRows = ()
    subjects: StoredRows = ()
    """The estimates of each subject."""
    differences: StoredRows = ()
    """The posterior differences between conditions, and slopes on covariates."""
    calibration: StoredRows = ()
    """The coverage of a learned likelihood's intervals in held-out simulations."""

    @field_validator("predictions")
    @classmethod
    def _require_prediction_columns(cls, rows: StoredRows) -> StoredRows:
        for name in _REQUIRED_PREDICTION_COLUMNS:
            if not all(name in row for row in rows):
                raise ValueError(f"each row needs the key '{name}'")
        return rows

    def to_dataframes(self) -> dict[str, pd.DataFrame]:
        """Return the stored tables by name."""
        return {name: to_dataframe(rows) for name, rows in self if name in self.model_fields_set}


class FitRecord(Settings):
    """A stored fit. `Fit` documents the fields that the two classes have in common.

    In a fit that was migrated from format version 1, `trials_hash`, `exclusions` and `misfit` are None and
    `held_out` is empty. In one from version 2, `held_out` has at most the log-likelihoods.
    """

    format_version: Literal[3] = 3
    model: str
    task: str | None = Field(default=None, exclude_if=lambda name: name is None)
    """The fitted task, if the data set has several."""
    agent_revision: int = Field(default=1, ge=1, exclude_if=lambda revision: revision == 1)
    """The `Agent.revision` of the equations that were fitted."""
    kind: SubjectKind
    trials_hash: str | None
    """The hash of all trials of the subjects of `kind`, at the time of the fit."""
    description: str
    n_subjects: int
    n_trials: int
    left_out: dict[str, int]
    exclusions: ScreeningRules | None
    parameters: tuple[ParameterEstimate, ...]
    comparison: tuple[ComparedModel, ...] | None
    misfit: bool | None
    flags: tuple[str, ...]
    tables: FitTables
    held_out: HeldOutPredictions
    dataset_trials: int | None = Field(default=None, exclude=True)
    """The trial count, which format version 1 stored instead of `trials_hash`."""

    @property
    def check_status(self) -> CheckStatus:
        """The status of the predictive check. Earlier releases checked only some statistics, or none."""
        if self.tables.checks:
            return get_check_status(self.tables.checks)
        if self.misfit:
            return "failed"
        return "partly checked" if any("missed" in row for row in self.tables.predictions) else "not checked"

    @model_validator(mode="after")
    def _require_trials_identity(self) -> Self:
        if self.trials_hash is None and self.dataset_trials is None:
            raise ValueError("trials_hash needs a value")
        return self
