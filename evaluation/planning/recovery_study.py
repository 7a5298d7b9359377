"""One study of `recover`: one model generates the data, and every model is fitted to them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ...analysis.reporting.outcomes import get_display_unit
from ...fitting.cells import FitData
from ...fitting.job import Job
from ...fitting.likelihood.candidates import ScreenedTrials, make_candidates, screen_for_likelihood
from ...fitting.likelihood.estimates import summarize_maximum
from ...fitting.likelihood.maximum import LikelihoodMaximum, compare_maxima, maximize_all
from ...fitting.result import EstimationResult
from ...fitting.scoring import score_predictor
from ...fitting.simulated.group import NO_INTERVALS_FLAG, fit_group
from ...fitting.simulated.trial_simulator import SPREAD_PREFIX
from ...fitting.unmodeled import drop_unmodeled_measures
from ...protocols.loading import load_protocol
from ...protocols.protocol import Protocol
from ...support.errors import InputError
from ...support.text_formatting import format_list
from .ground_truth import GeneratingModel, compute_true_values, simulate_fit_data

Rows = list[dict[str, Any]]


@dataclass
class _StudyFits:
    """The fits of all models to one study.

    Attributes:
        true_result: The fit of the generating model, unless it failed.
        scores: By model, the value of each criterion for each form of that model.
        failures: By model, the reason why its fit failed.
    """

    true_result: EstimationResult | None = None
    scores: dict[str, Rows] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def catch_failure(self, *names: str) -> Iterator[None]:
        """Record an error of the data or of the numerics as a failure of the models `names`."""
        try:
            yield
        except (InputError, ArithmeticError, np.linalg.LinAlgError) as error:
            self.failures = dict.fromkeys(names, str(error)) | self.failures


def can_compare_likelihoods(models: Sequence[GeneratingModel]) -> bool:
    """Return whether the models of each variant have likelihoods of one measure.

    Otherwise all variants use the score of `compare`, so that their scores have the same unit.
    """
    measures = {(model.variant_index, model.measure) for model in models}
    return all(model.likelihood for model in models) and len(measures) == len(dict(measures))


def run_study(models: Sequence[GeneratingModel], chunk: Sequence[int]) -> dict[str, Rows]:
    """Simulate and fit one study, and return its rows of each table.

    `chunk` has the index of the generating model in `models`, and the index of the setting.
    """
    source, setting_index = models[chunk[0]], chunk[1]
    fitted = [model for model in models if model.variant_index == source.variant_index]
    start, truth = source.draw_ground_truth(setting_index)
    measures = [model.measure for model in fitted if model.measure]
    data, omissions = drop_unmodeled_measures(simulate_fit_data(truth, bool(measures)), truth, measures)
    protocols = {model.name: model.make_start(setting_index) for model in fitted}
    if can_compare_likelihoods(models):
        fits = _fit_by_likelihood(data, source, protocols)
    else:
        fits = _fit_and_score(data, source, fitted, protocols)
    tables: dict[str, Rows] = {
        "estimates": [],
        "pairs": [],
        "effects": [],
        "scores": [_select_best_forms(name, fits.scores.get(name, [])) for name in protocols],
        "failures": [{"fitted": name, "reason": reason} for name, reason in fits.failures.items()],
        "omissions": [{"omission": omission} for omission in omissions],
        "flags": [{"flag": f"The fit of {name} failed. {reason}"} for name, reason in fits.failures.items()],
    }
    if result := fits.true_result:
        tables["estimates"] = _add_true_values(result, truth)
        tables["pairs"] = [*_iter_scaled_pairs(source, result, truth, tables["estimates"])]
        tables["flags"] += [{"flag": flag} for flag in result.flags if flag != NO_INTERVALS_FLAG]
        if (measure := source.measure) and getattr(data.effects.get(measure), "headline", None):
            fitted_protocol = replace(result, twins={}).apply_to_protocol(start)
            tables["effects"] = _compare_effects(measure, truth, fitted_protocol)
    return tables


def _fit_by_likelihood(
    data: FitData, source: GeneratingModel, protocols: Mapping[str, Protocol]
) -> _StudyFits:
    """Fit models that have a likelihood of the same measure to the same trials, as `fit` does."""
    assert source.likelihood
    fits = _StudyFits()
    with fits.catch_failure(*protocols):
        screened = screen_for_likelihood(data, source.likelihood)
        for name, protocol in protocols.items():
            with fits.catch_failure(name):
                maxima = _maximize_forms(screened, protocol)
                if name == source.name:
                    fits.true_result = summarize_maximum(screened, maxima[-1], protocol, Job())
                fits.scores[name] = [form.model_dump() for form in compare_maxima(maxima)]
    return fits


def _maximize_forms(screened: ScreenedTrials, protocol: Protocol) -> list[LikelihoodMaximum]:
    """Fit each form of the protocol's agent, without its `rivals`. The most general form is last."""
    return maximize_all([make_candidates(screened, protocol, "effects")], protocol.sections.seed, Job())


def _fit_and_score(
    data: FitData,
    source: GeneratingModel,
    models: Sequence[GeneratingModel],
    protocols: Mapping[str, Protocol],
) -> _StudyFits:
    """Fit each model by its own method, and score its predictions as `compare` does."""
    fits = _StudyFits()
    tables: dict[str, pd.DataFrame] = {}
    for model in models:
        with fits.catch_failure(model.name):
            protocol = protocols[model.name]
            modeled = data if model is source else drop_unmodeled_measures(data, protocol)[0]
            if model.likelihood:
                screened = screen_for_likelihood(modeled, model.likelihood)
                result = summarize_maximum(screened, _maximize_forms(screened, protocol)[-1], protocol, Job())
            else:
                result = fit_group(modeled, protocol, Job(), free=[item.name for item in model.parameters])
            if len(models) > 1:
                assert result.predictor
                tables[model.name] = score_predictor(result.predictor, modeled)
            if model is source:
                fits.true_result = result
    if tables:
        with fits.catch_failure(*tables):
            fits.scores = {name: [{"held_out": total}] for name, total in _sum_common_scores(tables).items()}
    return fits


def _sum_common_scores(tables: Mapping[str, pd.DataFrame]) -> dict[Any, float]:
    """Return each model's total over the subjects and measures that all results of `score_predictor` have.

    Held-out trials count only if there are too few subjects to hold out, because they favor a fit with
    parameters for each subject over a fit of the group.
    """
    scores = pd.DataFrame({name: table.unstack() for name, table in tables.items()}).dropna()
    held_out = scores.index.get_level_values("held_out")
    if scores.empty:
        raise InputError(f"{format_list(tables)} predict no measure in common.")
    return scores.loc[held_out == ("subjects" if "subjects" in held_out else "trials")].sum().to_dict()


def _select_best_forms(name: str, forms: Rows) -> dict[str, Any]:
    """Return the best finite value of each criterion among the `forms` of the model `name`."""
    row: dict[str, Any] = {"fitted": name}
    for criterion, select in (("aic", min), ("bic", min), ("held_out", max)):
        values = [form[criterion] for form in forms if form.get(criterion) is not None]
        row[criterion] = select(filter(np.isfinite, values), default=None)
    return row


def _add_true_values(result: EstimationResult, truth: Protocol) -> Rows:
    """Return the rows of the group's estimates, each with its `truth`."""
    if result.likelihood:
        true_values = compute_true_values(result, truth)
    else:
        true_values = dict(truth.parameters) | {SPREAD_PREFIX + name: sd for name, sd in truth.spread.items()}
    rows: Any = result.parameters.to_dict("records")
    return [row | {"truth": true_values[row["parameter"]]} for row in rows]


def _iter_scaled_pairs(
    source: GeneratingModel, result: EstimationResult, truth: Protocol, estimates: Rows
) -> Iterator[dict[str, Any]]:
    """Yield the true value and the estimate of each parameter on its scale, for the group and each person.

    A parameter that all subjects share has no estimate for a person.
    """
    pairs = [("group", row["parameter"], row["truth"], row["estimate"]) for row in estimates]
    if result.likelihood and (subjects := result.tables.get("subjects")) is not None:
        names = [name for name in result.parameters["parameter"] if subjects[name].nunique() > 1]
        for row in subjects.to_dict("records"):
            values = result.likelihood.reported(dict(truth.parameters_of(int(row["subject"]))))
            pairs += [("person", name, values[name], row[name]) for name in names]
    transformed = {item.name: item for item in source.parameters if item.scale != "linear"}
    for level, name, *values in pairs:
        if parameter := transformed.get(name):
            values = parameter.to_scale(np.clip(values, parameter.low, parameter.high))
        labels = {"level": level, "parameter": name, "scale": parameter.scale if parameter else "linear"}
        yield labels | {"truth": float(values[0]), "estimate": float(values[1])}


def _compare_effects(measure: str, truth: Protocol, fitted: Protocol) -> Rows:
    """Return the true and the fitted primary effect in each cell, simulated with new subjects."""
    rows: dict[str, dict[str, Any]] = {}
    for column, protocol in (("effect", truth), ("fitted", fitted)):
        effects = simulate_fit_data(load_protocol(protocol, seed=protocol.sections.seed ^ 1)).effects.get(
            measure
        )
        if effects is None or effects.headline is None:
            return []
        unit, scale = get_display_unit(effects.measure, protocol.declaration)
        for row in effects.headline.compute_test_rows(effects.moderators):
            cell = ", ".join(f"{name}: {row[name]}" for name in effects.moderators)
            row_labels = {"contrast": effects.headline.name, "cell": cell, "unit": unit}
            rows.setdefault(cell, row_labels)[column] = scale * row["mean"]
    return list(rows.values())
