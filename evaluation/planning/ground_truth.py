"""The models that generate the data of `recover`, and their true parameters."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...agent.contract import Agent
from ...agent.likelihood import Likelihood, get_likelihood_class
from ...fitting.cells import FitData
from ...fitting.likelihood.candidates import load_competing_protocols
from ...fitting.result import EstimationResult, Fit
from ...fitting.simulated.free_parameters import resolve_free_parameters
from ...models.free_parameter import FreeParameter
from ...numerics import key_of, stream_of
from ...protocols.loading import apply_overrides, load_protocol
from ...protocols.protocol import Protocol
from ...simulation.studies import override_parameters, simulate_study
from ...support.errors import InputError, format_suggestion
from ...support.text_formatting import format_list
from .fitted_model import FittedModel
from .sweeps import Sweep

Ranges = Mapping[str, Sequence[float]]
"""The minimum and maximum true value of each parameter."""
ModelSource = str | type[Agent[Any]] | Fit | Path
"""An agent's name, `FILE.py:CLASS` or class, or else a fit or its directory."""
_POPULATION_SIZE = 2000
"""The number of subjects that are sampled to compute the true mean of an effect."""


@dataclass(frozen=True)
class GeneratingModel:
    """One model in one variant of a `Sweep`.

    Attributes:
        protocol: The variant with this model, at the starting values of the fit.
        variant_index: The index of the variant.
        likelihood: The likelihood by which the model is fitted, or None for a fit by simulation.
        parameters: The fitted parameters.
        fixed_overrides: The swept key and its value if it is a parameter, which is then not sampled.
        ranges: The ranges of the sampled parameters, which are equal in all variants.
        sampled_likelihood: The likelihood of any variant, which converts its parameters to the agent's.
        fit: The fit whose estimates `protocol` has, if any.
        range_sources: The source of each of `ranges`, in words.
    """

    protocol: Protocol
    variant_index: int
    likelihood: type[Likelihood] | None
    parameters: Sequence[FreeParameter]
    fixed_overrides: Mapping[str, Any]
    ranges: Ranges
    sampled_likelihood: type[Likelihood] | None
    fit: FittedModel | None
    range_sources: Mapping[str, str]

    @property
    def name(self) -> str:
        """The name of the model."""
        return self.protocol.agent_name

    @property
    def measure(self) -> str | None:
        """The measure of `likelihood` in this task."""
        return self.likelihood and self.likelihood.select_measure(self.protocol.declaration.columns)

    def make_start(self, setting_index: int) -> Protocol:
        """Return the protocol from which the fits of one setting start."""
        seed = key_of(self.protocol.sections.seed, "setting", setting_index) >> 1
        return replace(self.protocol, sections=self.protocol.sections.model_copy(update={"seed": seed}))

    def draw_ground_truth(self, setting_index: int) -> tuple[Protocol, Protocol]:
        """Return the fit's starting protocol and the protocol with the true parameters of one setting."""
        start = self.make_start(setting_index)
        sampled = {
            name: stream_of(start.sections.seed, name).uniform(*bounds)
            for name, bounds in self.ranges.items()
        }
        if likelihood := self.sampled_likelihood:
            values = {name: sampled.pop(name) for name in _get_plausible_ranges(likelihood.parameters)}
            sampled |= likelihood.agent_parameters(values, start.parameters)
        return start, load_protocol(override_parameters(start, sampled), self.fixed_overrides)


def make_generating_models(
    sweep: Sweep, free: Sequence[str], range_overrides: Ranges, sources: Sequence[ModelSource] = ()
) -> list[GeneratingModel]:
    """Return each of `sources` in each variant. The default is the protocol's agent and its `rivals`.

    `free` and the unqualified names in `range_overrides` apply to each named model that has the parameter.
    """
    first = sweep.variants[0]
    agents = [*sources] or [first.agent, *(() if free else _list_competitors(first))]
    fits = list(map(FittedModel.load, agents))
    key = str(sweep.key).removeprefix(f"tasks.{first.task_name}.")
    is_parameter = key.startswith("agent.parameters.")
    models = []
    for index, variant in enumerate(sweep.variants):
        protocols = [
            _replace_agent(sweep, variant, fit or agent) for fit, agent in zip(fits, agents, strict=True)
        ]
        names = [protocol.agent_name for protocol in protocols]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InputError(f"--model {repeated[0]}: two models have this name. Name each model once.")
        fields = {name: None for protocol in protocols for name in protocol.agent.Parameters.model_fields}
        if unknown := [name for name in free if name not in fields]:
            raise InputError(
                f"--free {unknown[0]}: no model has this parameter. {format_suggestion(unknown[0], fields)}"
            )
        for protocol, fit in zip(protocols, fits, strict=True):
            fixed = {key: sweep.values[index]} if is_parameter and protocol is variant else {}
            models.append(_make_model(protocol, index, free, fixed, fit))
    ranges: dict[str, dict[str, Sequence[float]]] = {model.name: {} for model in models}
    range_sources: dict[str, dict[str, str]] = {model.name: {} for model in models}
    for model in models:
        ranges[model.name] = {**model.ranges, **ranges[model.name]}
        range_sources[model.name] |= model.range_sources
    for model_name, name, bounds in _iter_range_overrides(
        ranges, range_overrides, [*ranges][: len(sources) or 1]
    ):
        ranges[model_name][name], range_sources[model_name][name] = bounds, "--range"
    likelihoods = {model.name: model.sampled_likelihood for model in models if model.sampled_likelihood}
    return [
        replace(
            model,
            ranges=ranges[model.name],
            sampled_likelihood=likelihoods.get(model.name),
            range_sources=range_sources[model.name],
        )
        for model in models
    ]


def tabulate_true_values(models: Sequence[GeneratingModel]) -> pd.DataFrame:
    """Return the table `Recovery.true_values`. Parameters that only vary between subjects have no range."""
    rows = [
        (
            model.name,
            name,
            *model.ranges.get(name, (np.nan, np.nan)),
            model.protocol.spread.get(name, np.nan),
            model.range_sources.get(name, model.fit.name if model.fit else "agent.spread"),
        )
        for model in models
        if model.variant_index == 0
        for name in {**model.ranges, **model.protocol.spread}
    ]
    return pd.DataFrame(rows, columns=["model", "parameter", "low", "high", "spread", "source"])


def iter_source_flags(protocol: Protocol, models: Sequence[GeneratingModel]) -> Iterator[str]:
    """Yield the warnings about the fits of `models`, and one if they ignore values that `protocol` sets."""
    yield from dict.fromkeys(flag for model in models if model.fit for flag in model.fit.flags)
    used_values = [
        item
        for model in models
        if model.variant_index == 0 and model.name == protocol.agent_name
        for item in (model.protocol if model.fit else model.draw_ground_truth(0)[1]).parameters
    ]
    fields = protocol.agent.Parameters.model_fields
    if names := [
        name
        for name, value in protocol.parameters
        if value != fields[name].get_default(call_default_factory=True) and (name, value) not in used_values
    ]:
        yield (
            f"The protocol's agent.parameters set {format_list(names)} of {protocol.agent_name}, but these "
            "are not the true values, which true_values lists. To draw those around a fit's estimates, pass "
            "the fit or its directory as --model. To choose them, use --range."
        )


def _list_competitors(protocol: Protocol) -> list[ModelSource]:
    """Return the `rivals` that `fit` compares with the protocol's agent."""
    if not _get_usable_likelihood(protocol):
        return []
    return [competitor.agent for competitor in load_competing_protocols(protocol)]


def _get_usable_likelihood(protocol: Protocol) -> type[Likelihood] | None:
    likelihood, columns = get_likelihood_class(protocol.agent), protocol.declaration.columns
    return likelihood if likelihood and likelihood.select_measure(columns) in columns else None


def _replace_agent(sweep: Sweep, variant: Protocol, source: ModelSource | FittedModel) -> Protocol:
    """Return `variant` if `source` is its agent, or else a copy with that fit or default agent."""
    if source is variant.agent:
        return variant
    # Without this key, the copy would keep the default time step of the protocol's agent.
    is_step_swept = sweep.key == "simulation.step_s"
    step_s = (variant if is_step_swept else sweep.base.get_task(sweep.task)).sections.simulation.step_s
    if isinstance(source, FittedModel):
        protocol = source.replace_agent(variant, {"simulation.step_s": step_s})
        protocol.check_agent()
        return protocol
    try:
        protocol = apply_overrides(variant, {"agent.model": source, "simulation.step_s": step_s})
    except InputError as error:
        reason = str(error).removeprefix("--set: agent.model: ")
        raise InputError(f"--model {getattr(source, '__name__', source)}: {reason}") from None
    protocol.check_agent()
    return variant if protocol.agent is variant.agent else protocol


def _make_model(
    protocol: Protocol,
    variant_index: int,
    free: Sequence[str],
    fixed_overrides: Mapping[str, Any],
    fit: FittedModel | None,
) -> GeneratingModel:
    free = [name for name in free if name in protocol.agent.Parameters.model_fields]
    likelihood = None if free else _get_usable_likelihood(protocol)
    parameters = likelihood.parameters if likelihood else resolve_free_parameters(protocol, free)
    ranges = _get_plausible_ranges(parameters)
    sources, sampled_likelihood = dict.fromkeys(ranges, "plausible range"), likelihood
    if fit:
        declared, ranges = ranges, fit.get_ranges([item for item in parameters if item.name in ranges])
        if declared.keys() - ranges.keys():  # The fit had other parameters, so only fields can be drawn.
            fields = protocol.agent.Parameters.model_fields
            sampled_likelihood, ranges = None, {name: ranges[name] for name in ranges if name in fields}
        sources = {
            name: f"{'95% interval' if low < high else 'value'} of {fit.name}"
            for name, (low, high) in ranges.items()
        }
    return GeneratingModel(
        protocol,
        variant_index,
        likelihood,
        parameters,
        fixed_overrides,
        ranges,
        sampled_likelihood,
        fit,
        sources,
    )


def _get_plausible_ranges(parameters: Sequence[FreeParameter]) -> dict[str, tuple[float, float]]:
    return {
        parameter.name: parameter.plausible_range for parameter in parameters if parameter.role != "nuisance"
    }


def _iter_range_overrides(
    ranges: Mapping[str, Ranges], overrides: Ranges, named_models: Sequence[str]
) -> Iterator[tuple[str, str, tuple[float, float]]]:
    """Yield each overridden model, parameter and range. A key `NAME` is for `named_models` if one has it."""
    named_parameters = {name for model in named_models for name in ranges[model]}
    targets: dict[str, list[tuple[str, str]]] = {}
    for model, names in ranges.items():
        for name in names:
            targets[f"{model}.{name}"] = [(model, name)]
            if model in named_models or name not in named_parameters:
                targets.setdefault(name, []).append((model, name))
    for key, bounds in sorted(overrides.items(), key=lambda item: "." in item[0]):
        if key not in targets:
            hint = format_suggestion(key, [name for name in targets if ("." in name) == ("." in key)])
            raise InputError(f"--range {key}: not a sampled parameter. {hint}")
        match bounds:
            case [int() | float() as low, int() | float() as high] if low <= high:
                yield from ((model, name, (low, high)) for model, name in targets[key])
            case _:
                raise InputError(f"--range {key}: expected [LOW,HIGH], not {bounds}.")


def simulate_fit_data(protocol: Protocol, traces: bool = False) -> FitData:
    """Simulate the study that `protocol` defines, and return it as `FitData`."""
    study = simulate_study(protocol, traces=traces)
    return FitData(
        study.trials,
        protocol.declaration,
        protocol.sections.analysis.exclusions,
        study.iter_recordings,
        study.keys,
    ).drop_excluded_subjects(protocol.sections.analysis.restrict_to_subjects())


def compute_true_values(result: EstimationResult, truth: Protocol) -> dict[str, float]:
    """Return the true values of the quantities that a fit by likelihood estimates.

    These are the median subject's baselines, and the population mean of all other quantities.
    """
    likelihood = result.likelihood
    assert likelihood
    typical = likelihood.reported(dict(truth.parameters))
    baseline_names = {parameter.name for parameter in likelihood.parameters if parameter.role == "baseline"}
    means = typical
    if truth.varying_parameters and typical.keys() - baseline_names:
        subjects = [dict(truth.parameters_of(slot)) for slot in range(1, _POPULATION_SIZE + 1)]
        sampled = {name: np.array([row[name] for row in subjects]) for name in truth.varying_parameters}
        means = likelihood.reported(dict(truth.parameters) | sampled)
    return {name: float(np.mean((typical if name in baseline_names else means)[name])) for name in typical}
