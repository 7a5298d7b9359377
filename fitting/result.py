"""The result of a fit."""

import html
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from ..agent.likelihood import Likelihood
from ..agent.population import get_field_bounds
from ..analysis.result import Result, to_jsonable
from ..dataset.fit_record import (
    MISFIT_BY_STATUS,
    CheckedStatistic,
    CheckStatus,
    ComparedModel,
    HeldOutPredictions,
)
from ..dataset.fits import read_fit_record
from ..dataset.record_fields import to_dataframe
from ..protocols.loading import load_protocol
from ..protocols.protocol import Protocol
from ..simulation.studies import override_parameters
from ..support.errors import InputError
from ..support.text_formatting import format_list
from .predictive import Predictor

PROTOCOL_FILE = "protocol.yaml"
POSTERIOR_FILE = "posterior.nc"


@dataclass(frozen=True)
class EstimationResult:
    """The output of an estimator. `Fit` documents the fields that the two classes have in common.

    Attributes:
        values: The parameters of the typical agent.
        spread: The between-subject SD of each parameter.
        twins: The parameters of each subject's twin, by subject label.
        checks: The outcome of `add_predictive_check`.
        files: Additional files for the fit's output directory, by name.
        likelihood: The fitted likelihood, if the estimator used one.
        predictor: The predictive distributions of the fitted model.
    """

    description: str
    subjects: list[str]
    n_trials: int
    left_out: dict[str, int]
    parameters: pd.DataFrame
    values: Mapping[str, float]
    spread: Mapping[str, float]
    tables: dict[str, pd.DataFrame]
    flags: list[str]
    checks: tuple[CheckedStatistic, ...] = ()
    comparison: tuple[ComparedModel, ...] | None = None
    twins: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    held_out: HeldOutPredictions = field(default_factory=HeldOutPredictions)
    files: Mapping[str, bytes] = field(default_factory=dict)
    likelihood: Likelihood | None = None
    predictor: Predictor | None = None

    def apply_to_protocol(self, protocol: Protocol) -> Protocol:
        """Return `protocol` with the fitted parameters, between-subject SDs and twins."""
        changes = {
            "name": f"{protocol.name[:150]}-fitted",
            "agent.revision": protocol.agent.revision,
            "agent.spread": self.spread,
            "agent.twins": {
                label: _clip_to_bounds(protocol, twin_values) for label, twin_values in self.twins.items()
            },
        }
        return load_protocol(
            override_parameters(protocol, _clip_to_bounds(protocol, self.values)), to_jsonable(changes)
        )


def _clip_to_bounds(protocol: Protocol, values: Mapping[str, float]) -> dict[str, float]:
    """Clip `values` to the bounds of the agent's parameter fields."""
    clipped = {}
    for name, value in values.items():
        low, high = get_field_bounds(type(protocol.parameters).model_fields[name])
        clipped[name] = min(max(float(value), low), high)
    return clipped


def embed_figures(directory: Path, pattern: str) -> str:
    """Return an HTML image for each SVG file in `directory` that matches `pattern`."""
    return "".join(
        f'<img alt="{html.escape(path.stem)}" '
        f'src="data:image/svg+xml;base64,{b64encode(path.read_bytes()).decode()}">'
        for path in sorted(directory.glob(pattern))
    )


class Fit(Result):
    """The result of fitting a model to a data set.

    Attributes:
        model: The agent's name.
        kind: The kind of subjects that were fitted: human, agent or demo.
        description: A description of the estimation method.
        n_subjects: The number of fitted subjects.
        n_trials: The number of fitted trials.
        left_out: The number of excluded trials, by reason.
        parameters: The typical subject's estimates, with the columns `parameter` and `estimate` and a 95%
            interval from `low` to `high`.
        between_subject_sds: For a Bayesian fit, the table `spread` with the `scale` of each SD.
        comparison: One row for the model and for each competing model, if they have likelihoods.
        check: The status of the predictive check: passed, failed, partly checked or not checked.
        misfit: True if that check failed, False if it passed, and otherwise None. The first of `flags`
            names a failed statistic.
        flags: All warnings about the fit.
        protocol: The path of the fitted protocol, which `run` accepts.
        tables: The tables `predictions` and `checks`, and any other tables of the method, by name.
    """

    model: str
    kind: str
    description: str
    n_subjects: int
    n_trials: int
    left_out: dict[str, int]
    parameters: pd.DataFrame
    between_subject_sds: pd.DataFrame | None = None
    comparison: pd.DataFrame | None
    check: CheckStatus
    misfit: bool | None
    flags: tuple[str, ...]
    protocol: Path = field(repr=False)
    tables: dict[str, pd.DataFrame] = field(repr=False)

    @property
    def path(self) -> Path:
        """The directory of the fit's files. `compare` and the report identify the fit by its name."""
        return self.protocol.parent

    folder = path

    def _repr_html_(self) -> str:
        """Return HTML that includes the figures, unless the fit was loaded from JSON and has no directory."""
        parts = [super()._repr_html_()]
        if hasattr(self, "protocol"):
            parts.append(embed_figures(self.path, "*.svg"))
            caption = (
                "Points and steps are the data, and lines the model. "
                f"The files are in {self.path}, and the tables are {format_list(self.tables)}."
            )
            parts.append(f"<p>{html.escape(caption)}</p>")
        return "".join(parts)

    @property
    def inference_data(self) -> Any:
        """The posterior draws of a Bayesian fit, as an ArviZ `InferenceData`."""
        path = self.path / POSTERIOR_FILE
        if not path.exists():
            raise InputError(f"{self.path} contains no posterior draws. Repeat the fit with --bayes.")
        import arviz

        return arviz.from_netcdf(path)


def read_fit(directory: Path) -> Fit:
    """Read the fit that is stored in `directory`."""
    record = read_fit_record(directory)
    tables = record.tables.to_dataframes()
    sds = None
    if record.tables.spread:
        sds = tables["priors"][["parameter", "scale"]].merge(tables["spread"], "right", "parameter")
    return Fit(
        model=record.model,
        kind=record.kind,
        description=record.description,
        n_subjects=record.n_subjects,
        n_trials=record.n_trials,
        left_out=record.left_out,
        parameters=to_dataframe(record.parameters),
        between_subject_sds=sds,
        comparison=to_dataframe(record.comparison) if record.comparison else None,
        check=record.check_status,
        misfit=MISFIT_BY_STATUS.get(record.check_status),
        flags=record.flags,
        protocol=directory / PROTOCOL_FILE,
        tables=tables,
    )
