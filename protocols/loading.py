"""Loading of a protocol: its source, overrides, plug-in classes and validation."""

import copy
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..agent.contract import Agent, NoAgent
from ..agent.environments.environment import BuiltInEnvironment, Environment
from ..paradigms.contract import Paradigm
from ..support.errors import InputError, format_suggestion
from ..support.yaml_file import KeyPath, SettingsFile, parse_yaml, read_document
from . import plugins, validation
from .battery import Battery
from .hypothesis_checks import check_hypotheses
from .linting import check_overrides_have_effect
from .protocol import AgentSection, Protocol, Sections, Simulation
from .revisions import get_values_revision
from .score_checks import check_correlations, check_scores
from .storage_checks import check_storable

BUILTIN_DIRECTORY = Path(__file__).parent
PREREGISTRATION_SUFFIX = ".preregistration.json"
_MAX_STEP_S = 0.05
"""The maximum time step, unless the agent's default step is longer."""
ProtocolSource = str | Path | Mapping[str, Any] | Protocol | Battery
"""A file path, the name of a built-in protocol, the content of a file, or a loaded protocol."""


def list_builtin_protocols() -> dict[str, Path]:
    """Return the path of each built-in protocol, by name."""
    return {path.stem: path for path in sorted(BUILTIN_DIRECTORY.glob("*.yaml"))}


def parse_assignments(assignments: Iterable[str], option: str = "--set") -> dict[str, Any]:
    """Parse `KEY=VALUE` strings, each with a dotted key and a YAML value, into a dictionary."""
    overrides = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals or not all(key.strip().split(".")):
            raise InputError(f"{option} {assignment}: expected KEY=VALUE.")
        overrides[key.strip()] = parse_yaml(value, f"{option} {key}")[0]
    return overrides


def load_protocol(
    source: ProtocolSource,
    overrides: Mapping[str, Any] | None = None,
    *,
    subjects: int | None = None,
    seed: int | None = None,
) -> Protocol:
    """Read and validate a protocol of one task. `yokelab.load_protocol` describes the arguments."""
    protocol = apply_overrides(source, overrides, subjects=subjects, seed=seed)
    check_overrides_have_effect(overrides or (), [protocol])
    return protocol


def apply_overrides(
    source: ProtocolSource,
    overrides: Mapping[str, Any] | None,
    default_agent: str | None = None,
    *,
    subjects: int | None = None,
    seed: int | None = None,
) -> Protocol:
    """Load `source` as `load_protocol` does, but allow overrides with no effect.

    Use it for overrides that the user did not give, or that are applied to many protocols. If `source` names
    no agent, the built-in `default_agent` is preferred.
    """
    changes = add_shortcut_overrides(overrides, subjects, seed)
    document = open_document(source)
    if "tasks" in document.content:
        raise document.make_error(("tasks",), "this command needs a protocol with one `paradigm`.")
    if "agent.model" in changes:
        remove_other_agent(document.content, changes["agent.model"])
    for key, value in changes.items():
        document.set_value(key, value)
    protocol = validate_document(document, get_plugin_classes(source), default_agent)
    siblings = source.siblings if isinstance(source, Protocol) else ()
    return replace(protocol, preregistration_path=get_preregistration_path(source), siblings=siblings)


def add_shortcut_overrides(
    overrides: Mapping[str, Any] | None, subjects: int | None, seed: int | None
) -> dict[str, Any]:
    """Return `overrides` with the keys that the arguments `subjects` and `seed` stand for."""
    shortcuts = {"simulation.subjects": subjects, "seed": seed}
    return {**(overrides or {}), **{key: value for key, value in shortcuts.items() if value is not None}}


def remove_other_agent(content: dict[str, Any], model: object) -> None:
    """Delete the `agent` section of `content` unless it names `model`, as its parameters are another's."""
    if isinstance(agent := content.get("agent"), dict) and not _is_same_agent(agent.get("model"), model):
        del content["agent"]


def _is_same_agent(*models: object) -> bool:
    """Return whether names or classes denote one agent, which may have moved from a notebook to a file."""
    names = [plugins.AGENT_REGISTRY.get_name(model) if isinstance(model, type) else model for model in models]
    sources, _, class_names = zip(*(str(name).rpartition(":") for name in names), strict=True)
    modules = {Path(source).name.removesuffix(".py") for source in sources} - {"__main__"}
    return len(set(class_names)) == 1 and len(modules) <= 1


def get_preregistration_path(source: ProtocolSource) -> Path | None:
    """Return the path of the preregistration of `source`, which may not exist. A mapping has none.

    It is beside a protocol file, and in the working directory for the name of a built-in protocol.
    """
    if isinstance(source, Protocol | Battery):
        return source.preregistration_path
    return (
        None if isinstance(source, Mapping) else Path(source).with_suffix(PREREGISTRATION_SUFFIX).absolute()
    )


def parse_protocol(content: Mapping[str, Any], reference: Protocol) -> Protocol:
    """Validate `content`, which names the same classes as `reference`, without any import."""
    return validate_document(open_document(content), get_plugin_classes(reference))


def get_plugin_classes(source: ProtocolSource) -> dict[Any, type]:
    """Return the classes of a loaded `source` by their names in it, so that they need no second import."""
    tasks = source.tasks.values() if isinstance(source, Battery) else [source]
    return {
        name: plugin_class
        for task in tasks
        if isinstance(task, Protocol)
        for name, plugin_class in (
            (task.sections.paradigm, type(task.paradigm)),
            (task.sections.agent.model, task.agent),
            (task.sections.simulation.environment, task.environment),
        )
    }


def open_document(source: ProtocolSource) -> SettingsFile:
    """Return a copy of the content of `source`, with the location of each key."""
    if isinstance(source, Protocol | Battery):
        source = source.resolved()
    if isinstance(source, Mapping):
        return SettingsFile("protocol", copy.deepcopy(dict(source)))
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"The protocol must be a path, a built-in name or a mapping, but is {source!r:.60}. To run a "
            'paradigm class, pass {"version": 1, "paradigm": MyParadigm}.'
        )
    path, builtin_paths = Path(source), list_builtin_protocols()
    if not path.is_file():
        if str(source) not in builtin_paths:
            hint = format_suggestion(source, builtin_paths)
            raise InputError(f"'{source}' is neither a file nor a built-in protocol. {hint}")
        path = builtin_paths[str(source)]
    return read_document(path)


def check_version(document: SettingsFile) -> None:
    """Raise an `InputError` if the protocol is for a later release."""
    if isinstance(version := document.content.get("version"), int) and version > 1:
        raise document.make_error(("version",), f"{version} needs a newer yokelab; this one reads version 1.")


def resolve_paradigm(
    document: SettingsFile, known_classes: Mapping[Any, type]
) -> tuple[str, type[Paradigm[Any]]]:
    """Return the name and the class of the document's `paradigm`."""
    return _resolve_plugin(
        document, plugins.PARADIGM_REGISTRY, ("paradigm",), document.content.get("paradigm"), known_classes
    )


def validate_document(
    document: SettingsFile, known_classes: Mapping[Any, type], default_agent: str | None = None
) -> Protocol:
    """Validate the `document` of one task. `apply_overrides` describes `default_agent`."""
    content = {key: value for key, value in document.content.items() if value is not None}
    check_version(document)
    if "paradigm" not in content:  # the validation error names the misspelt or missing key
        document.validate(
            Sections,
            {key: content[key] for key in content if key not in plugins.PARADIGM_REGISTRY.builtin_names},
            extra_keys=["tasks"],
        )
    content["paradigm"], paradigm_type = resolve_paradigm(document, known_classes)
    task = paradigm_type.declaration.task
    settings = content.pop(task, None)
    sections = document.validate(Sections, content, extra_keys=[task])
    paradigm = paradigm_type(document.validate(paradigm_type.Settings, settings, (task,)))
    layout = validation.build_layout(document, paradigm, sections.design)
    simulation, environment = _choose_environment(document, sections.simulation, paradigm, known_classes)

    model, agent = choose_agent(document, sections.agent.model, paradigm_type, known_classes, default_agent)
    validation.check_models(document, sections.analysis, layout.declaration, agent)
    check_scores(document, sections.analysis, layout)
    check_hypotheses(document, sections.analysis, layout)
    validation.check_parameter_owner(document, sections.agent.parameters or {}, model, agent)
    parameters = document.validate(agent.Parameters, sections.agent.parameters, ("agent", "parameters"))
    spread = agent.default_spread if sections.agent.spread is None else sections.agent.spread
    validation.check_can_vary(document, ("agent", "spread"), spread, parameters, agent)
    groups = validation.validate_groups(document, sections.agent.groups, layout, parameters, agent)
    twins = {
        label: validation.validate_parameter_values(
            document, ("agent", "twins", label), values, parameters, agent
        )
        for label, values in sections.agent.twins.items()
    }
    step_s = sections.simulation.step_s or agent.default_step_s
    if step_s > (max_step_s := max(_MAX_STEP_S, agent.default_step_s)):
        raise document.make_error(
            ("simulation", "step_s"), f"should be less than or equal to {max_step_s:g}."
        )
    revision = get_values_revision(sections.agent, agent.revision)
    agent_section = AgentSection(model=model, revision=revision, groups=groups, twins=twins)
    protocol = Protocol(
        name=sections.name or Path(document.name).stem,
        sections=sections.model_copy(update={"agent": agent_section, "simulation": simulation}),
        paradigm=paradigm,
        agent=agent,
        parameters=parameters,
        spread=spread,
        step_s=step_s,
        environment=environment,
    )
    check_storable(document, protocol, layout)
    if sections.analysis.correlations and not sections.design.task:  # A battery checks its own.
        check_correlations(document, sections.analysis, {task: protocol.scores})
    return protocol


def _resolve_plugin(
    document: SettingsFile,
    registry: plugins.PluginRegistry,
    key: KeyPath,
    name_or_class: object,
    known_classes: Mapping[Any, type],
) -> tuple[str, Any]:
    try:
        if isinstance(name_or_class, type):
            return registry.get_name(name_or_class), registry.validate_class(
                name_or_class.__name__, name_or_class
            )
        if not isinstance(name_or_class, str):
            raise InputError(f"expected a name, but got {name_or_class!r:.60}.")
        return (
            (name_or_class, known_classes[name_or_class])
            if name_or_class in known_classes
            else registry.resolve_class(name_or_class, document.get_base_directory(key))
        )
    except InputError as error:
        raise document.make_error(key, str(error)) from None


def _choose_environment(
    document: SettingsFile, simulation: Simulation, paradigm: Paradigm[Any], known_classes: Mapping[Any, type]
) -> tuple[Simulation, type[Environment[Any]]]:
    """Return `simulation` with the validated settings of its environment, and the environment's class.

    The result identifies a built-in environment by its settings alone, so that `--set` can add or remove it.
    """
    registry, key = plugins.ENVIRONMENT_REGISTRY, ("simulation", "environment")
    extra_keys = simulation.model_extra or {}
    sections = {name: values for name, values in extra_keys.items() if values is not None}
    implied_name = next(
        (name for name in sections if name in registry.builtin_names), BuiltInEnvironment.name
    )
    name_or_class = implied_name if simulation.environment is None else simulation.environment
    name, environment = _resolve_plugin(document, registry, key, name_or_class, known_classes)
    settings = validation.validate_environment_settings(
        document, sections, environment, paradigm, list(Simulation.model_fields)
    )
    fields = simulation.model_dump(include=simulation.model_fields_set - {*extra_keys, "environment"})
    fields["environment"] = None if name in registry.builtin_names else name
    return Simulation.model_validate(fields | settings), environment


def choose_agent(
    document: SettingsFile,
    name_or_class: object,
    paradigm: type[Paradigm[Any]],
    known_classes: Mapping[Any, type],
    default_agent: str | None,
) -> tuple[str, type[Agent[Any]]]:
    """Return the name and the class of the agent `name_or_class`, or of the default one for `paradigm`."""
    key = ("agent", "model")
    task = paradigm.declaration.task
    compatible_agents = [
        name
        for name, agent in plugins.AGENT_REGISTRY.builtin_names.items()
        if plugins.supports_paradigm(agent, paradigm)
    ]
    if name_or_class is None and not compatible_agents:
        return "none", NoAgent
    model, agent = _resolve_plugin(
        document,
        plugins.AGENT_REGISTRY,
        key,
        name_or_class or (default_agent if default_agent in compatible_agents else compatible_agents[0]),
        {"none": NoAgent, **known_classes},
    )
    if not plugins.supports_paradigm(agent, paradigm):
        raise document.make_error(
            key,
            f"agent.model='{model}' does not support paradigm='{task}'. "
            f"{format_suggestion('', compatible_agents)}",
        )
    return model, agent
