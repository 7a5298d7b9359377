"""Validation across the sections of a protocol. Each error is reported at the key to correct."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..agent.contract import Agent
from ..agent.environments.environment import Environment
from ..agent.registry import AGENTS, ENVIRONMENTS
from ..analysis.mixed.expression_parser import parse_expression
from ..analysis.mixed.formula import parse_formula
from ..analysis.settings import AnalysisSettings
from ..paradigms.contract import Body, Paradigm
from ..paradigms.declaration import TRIAL_COLUMNS, Declaration, Level, format_level
from ..paradigms.design.layout import DesignLayout
from ..paradigms.design.settings import SESSION, Design
from ..paradigms.spaces import Space
from ..support.errors import InputError, SettingError, format_suggestion
from ..support.settings import Settings
from ..support.yaml_file import KeyPath, SettingsFile

Groups = Mapping[str, Mapping[str, Mapping[str, Any]]]
"""The type of `agent.groups`: parameter values by factor and level."""


def build_layout(document: SettingsFile, paradigm: Paradigm[Any], design: Design) -> DesignLayout:
    """Return the layout of `design`, reporting any error at its position in `document`."""
    if design.from_tasks and not design.task:
        raise document.make_error(("design", "from_tasks"), "needs a protocol with `tasks`.")
    try:
        return DesignLayout(paradigm, design)
    except SettingError as error:
        raise document.make_error(error.key, error.problem) from None


def explain_unused_parameter(name: str, layout: DesignLayout, groups: Groups) -> str | None:
    """Explain why no subject has the typical value of the parameter `name`, or return None if one does."""
    for factor, by_level in groups.items():
        overriding_levels = [level for level, values in by_level.items() if name in values]
        if len(overriding_levels) == len(_get_session_level_factors(layout)[factor]):
            return (
                f"each {factor} has its own {name}. "
                f"Change it for one of them, as agent.groups.{factor}.{overriding_levels[0]}.{name}."
            )
    return None


def _get_session_level_factors(layout: DesignLayout) -> dict[str, tuple[Level, ...]]:
    """Return the levels of each factor that is constant throughout a session."""
    factors = {name: layout.levels[name] for name in layout.between}
    if layout.design.sessions:
        factors[SESSION] = layout.design.sessions
    return factors


def matches_level(text: str, level: Level | None) -> bool:
    """Return whether the user-typed `text` denotes `level`. For example, `10` matches 10.0."""
    if isinstance(level, int | float):
        with suppress(ValueError):
            return float(text) == level
    return text == level or (level in ("true", "false") and text.lower() == level)


def require_name(
    document: SettingsFile, key: KeyPath, kind: str, name: str, names: Collection[str], hint: str = ""
) -> None:
    """Raise an `InputError` at `key` unless `name` is one of `names`. `hint` precedes the suggestions."""
    if name not in names:
        raise document.make_error(key, f"unknown {kind} '{name}'.{hint} {format_suggestion(name, names)}")


def require_level(
    document: SettingsFile, key: KeyPath, factor: str, level: Level, levels: Sequence[Level]
) -> None:
    """Raise an `InputError` at `key` unless `level` is one of the `levels` of `factor`."""
    text = format_level(level)
    if not any(matches_level(text, valid) for valid in levels):
        suggestion = format_suggestion(text, map(format_level, levels))
        raise document.make_error(key, f"the design has no level '{text}' of {factor}. {suggestion}")


def validate_groups(
    document: SettingsFile,
    groups: Groups,
    layout: DesignLayout,
    parameters: Settings,
    agent: type[Agent[Any]],
) -> dict[str, dict[str, dict[str, Any]]]:
    """Validate and return `agent.groups`.

    Its factors must be constant within a session, because an agent never receives a trial's condition.
    """
    factor_levels = _get_session_level_factors(layout)
    validated_groups: dict[str, dict[str, dict[str, Any]]] = {}
    for factor, by_level in groups.items():
        if factor not in factor_levels:
            message = f"not a between-subject factor or `session`. {format_suggestion(factor, factor_levels)}"
            raise document.make_error(("agent", "groups", factor), message)
        for level, values in by_level.items():
            key = ("agent", "groups", factor, level)
            if not any(matches_level(level, valid_level) for valid_level in factor_levels[factor]):
                raise document.make_error(
                    key, f"unknown level. {format_suggestion(level, factor_levels[factor])}"
                )
            validated_groups.setdefault(factor, {})[level] = validate_parameter_values(
                document, key, values, parameters, agent
            )
    return validated_groups


def validate_parameter_values(
    document: SettingsFile,
    key: KeyPath,
    values: Mapping[str, Any],
    parameters: Settings,
    agent: type[Agent[Any]],
) -> dict[str, Any]:
    """Return `values`, after checking that each parameter can vary by subject and is within its bounds."""
    check_can_vary(document, key, values, parameters, agent)
    changed = document.validate(agent.Parameters, {**dict(parameters), **values}, key)
    return {name: getattr(changed, name) for name in values}


def check_models(
    document: SettingsFile, settings: AnalysisSettings, declaration: Declaration, agent: type[Agent[Any]]
) -> None:
    """Check that each formula of `analysis.models` is for a known measure and uses only trial columns."""
    measures = [*(measure.column for measure in declaration.measures), *settings.measures]
    columns = ["subject", *TRIAL_COLUMNS, *declaration.factors, *declaration.columns, *agent.columns]
    columns += [*settings.factors, *settings.covariates, *settings.measures]
    for name, custom_measure in settings.measures.items():
        try:
            parse_expression(custom_measure.formula or name)
        except InputError as error:
            raise document.make_error(("analysis", "measures", name, "formula"), str(error)) from None
    for measure, formula in settings.models.items():
        try:
            if measure not in measures:
                raise InputError(f"unknown measure. {format_suggestion(measure, measures)}")
            for column in parse_formula(formula).columns:
                if column not in columns:
                    raise InputError(f"unknown column '{column}'. {format_suggestion(column, columns)}")
        except InputError as error:
            raise document.make_error(("analysis", "models", measure), str(error)) from None


def check_parameter_owner(
    document: SettingsFile, parameters: Mapping[str, Any], model: str, agent: type[Agent[Any]]
) -> None:
    """Report unknown `parameters` that all belong to another built-in agent, instead of as typos."""
    if unknown_names := parameters.keys() - agent.Parameters.model_fields.keys():
        for other_name, other_agent in AGENTS.items():
            if unknown_names <= other_agent.Parameters.model_fields.keys():
                message = (
                    f"belongs to the agent '{other_name}', not '{model}'. Write `model: {other_name}` in the "
                    "agent section, or remove that agent's parameters and spread."
                )
                raise document.make_error(("agent", "parameters", min(unknown_names)), message)


def validate_environment_settings(
    document: SettingsFile,
    sections: Mapping[str, Any],
    environment: type[Environment[Any]],
    paradigm: Paradigm[Any],
    reserved_keys: Sequence[str],
) -> dict[str, Settings | None]:
    """Validate the `sections` of `simulation` other than `reserved_keys`, which `environment` must own.

    Returns:
        The settings of `environment` under its name, and None for each other built-in environment.
        Environments that have no settings are omitted.
    """
    name, key = environment.name, ("simulation", "environment")
    if name in reserved_keys:
        raise document.make_error(key, f"{environment.__name__}: name='{name}' is a key of `simulation`.")
    names = [other.name for other in (*ENVIRONMENTS.values(), environment) if other.Settings.model_fields]
    for section_name in sections:
        if section_name != name:
            problem = (
                f"these settings do not apply to the selected environment, '{name}'."
                if section_name in names
                else f"unknown key. {format_suggestion(section_name, [*reserved_keys, *names])} "
                "The settings of your own environment also need `simulation.environment`."
            )
            raise document.make_error(("simulation", section_name), problem)
    settings = document.validate(environment.Settings, sections.get(name), ("simulation", name))
    try:
        environment.check_paradigm(settings, paradigm)
    except InputError as error:
        raise document.make_error(("simulation", name) if sections else key, str(error)) from None
    return {other_name: settings if other_name == name else None for other_name in names}


def check_environment_spaces(environment: type[Environment[Any]], body: Body) -> None:
    """Check that `environment` implements each observation and action that `body` requires."""
    for kind, spaces, names in (
        ("observation", body.observations, environment.observation_names),
        ("action", body.actions, environment.action_names),
    ):
        for space in spaces:
            if not space.optional and space.name not in names:
                raise InputError(
                    f"simulation.environment: the paradigm's body declares the {kind} '{space.name}', but "
                    f"the environment '{environment.name}' has {kind}_names={names}. Name an environment "
                    "that implements it."
                )


def outputs_action(agent: type[Agent[Any]], space: Space) -> bool:
    """Return whether `agent` outputs the action `space`, by name or as its signals."""
    is_given_by_signals = bool(space.signals) and all(name in agent.signals for name in space.signals)
    return space.name in agent.action_names or is_given_by_signals


def check_agent_spaces(agent: type[Agent[Any]], body: Body) -> None:
    """Check that `agent` outputs each action that `body` requires, and that `body` has its observations."""
    for space in body.actions:
        if not (space.optional or outputs_action(agent, space)):
            raise InputError(
                f"agent.model: the paradigm's body declares the action '{space.name}', but {agent.__name__} "
                f"has action_names={agent.action_names}. Name an agent that outputs it."
            )
    declared_names = tuple(space.name for space in body.observations)
    for name in agent.observation_names:
        if name not in declared_names:
            raise InputError(
                f"agent.model: {agent.__name__} requires the observation '{name}', but the paradigm's body "
                f"declares only {declared_names}."
            )


def check_can_vary(
    document: SettingsFile, key: KeyPath, names: Iterable[str], parameters: Settings, agent: type[Agent[Any]]
) -> None:
    """Check that `names` are float parameters that the agent does not declare as shared by subjects."""
    variable_names = [
        name for name, value in parameters if isinstance(value, float) and name not in agent.shared
    ]
    for name in names:
        if name not in variable_names:
            raise document.make_error(
                (*key, name), f"not a parameter that can vary. {format_suggestion(name, variable_names)}"
            )
