"""The plan of a study as JSON values, and the differences between two plans.

This module avoids slow imports, because `check` loads it.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from ..paradigms.declaration import Declaration, Measure
from ..paradigms.design.settings import Design
from ..paradigms.registry import PARADIGMS
from ..support.settings import Settings
from ..support.yaml_file import read_document, validate_settings
from .hypotheses import ALPHA, describe_hypothesis, list_hypotheses, list_measures
from .measures import list_analysis_levels, list_design_levels
from .settings import AnalysisSettings, Hypothesis

KEYS_FILE = Path(__file__).with_name("study_plan_keys.yaml")
StudyPlan = dict[str, Any]
_NO_VALUE = "none"


class Deviation(NamedTuple):
    """A value that differs from the plan."""

    key: str
    """The dotted key in the plan, such as `analysis.exclusions.rt_sd`."""
    planned: str
    actual: str


def build_plan(protocol: Mapping[str, Any], declaration: Declaration) -> StudyPlan:
    """Return the plan of a resolved `protocol`, without a sample size.

    It omits whatever does not define the experiment, such as the name, the seed and the agent.
    """
    design = validate_settings(Design, {**protocol["design"], "task": None}, "protocol", ("design",))
    analysis = validate_settings(AnalysisSettings, protocol.get("analysis"), "protocol", ("analysis",))
    settings = protocol[declaration.task]
    if paradigm := PARADIGMS.get(protocol["paradigm"]):
        settings = _dump_settings(
            validate_settings(paradigm.Settings, settings, "protocol"), declaration.task
        )
    measures = list_measures(declaration, design, analysis)
    hypotheses = list_hypotheses(analysis, measures, list_analysis_levels(declaration, design))
    # A default hypothesis on the mean of a signal applies only if a sensor or an agent provides that signal.
    optional = {item.measure for item in hypotheses if analysis.hypotheses is None} & {*declaration.signals}
    hypotheses.sort(key=lambda hypothesis: hypothesis.measure in optional)
    plan = {
        "task": declaration.task,
        "settings": settings,
        "design": _dump_settings(design, "design") | {"factors": list_design_levels(declaration, design)},
        "analysis": dump_analysis(analysis, hypotheses),
        "optional_measures": sorted(optional),
    }
    return _normalize_value(plan)


def dump_analysis(settings: AnalysisSettings, hypotheses: Sequence[Hypothesis]) -> dict[str, Any]:
    """Return the `analysis` section of a plan that tests `hypotheses`."""
    normalized = tuple(
        hypothesis.model_copy(update={"task": None, "term": ":".join(hypothesis.factors) or None})
        for hypothesis in hypotheses
    )
    content = _dump_settings(settings.model_copy(update={"hypotheses": normalized}), "analysis")
    del content["genuine"]  # It only describes the data that were typed in.
    # Subjects' reasons are free text, and whitespace in a formula is formatting.
    content["exclusions"]["subjects"] = sorted(settings.exclusions.subjects)
    content["models"] = {name: "".join(formula.split()) for name, formula in settings.models.items()}
    for measure in content["measures"].values():
        measure["formula"] = measure["formula"] and "".join(measure["formula"].split())
    return _normalize_value(content | {"alpha": ALPHA})


def dump_web_settings(protocol: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `web` section of a plan, which is empty unless the resolved `protocol` has one."""
    names = read_document(KEYS_FILE).content["web"]
    return _normalize_value({key: value for key, value in protocol.get("web", {}).items() if key in names})


def select_planned_hypotheses(plan: Mapping[str, Any], recorded_measures: Collection[str]) -> list[Any]:
    """Return the hypotheses of `plan`, except those of an optional measure that was not recorded."""
    skipped = {*plan.get("optional_measures", ())} - {*recorded_measures}
    return [
        hypothesis for hypothesis in plan["analysis"]["hypotheses"] if hypothesis["measure"] not in skipped
    ]


def list_deviations(
    planned: Mapping[str, Any],
    actual: Mapping[str, Any],
    declaration: Declaration,
    measures: Sequence[Measure],
) -> list[Deviation]:
    """Return each difference between two plans, in the top-level keys that `actual` has.

    Args:
        planned: The plan.
        actual: What was done. Its hypotheses are on those of `measures` that have data.
        declaration: The task's declaration, for the labels of the factors.
        measures: The measures that were or may be recorded.
    """
    deviations = list_value_deviations(planned, actual, [key for key in actual if key != "optional_measures"])

    def describe(hypothesis: Any) -> str:
        return describe_hypothesis(validate_settings(Hypothesis, hypothesis, "plan"), declaration, measures)

    before = select_planned_hypotheses(planned, [measure.column for measure in measures])
    after = actual["analysis"]["hypotheses"]
    key = "analysis.hypotheses"
    deviations += [Deviation(key, describe(item), "not tested") for item in before if item not in after]
    return deviations + [Deviation(key, _NO_VALUE, describe(item)) for item in after if item not in before]


def list_value_deviations(
    planned: Mapping[str, Any], actual: Mapping[str, Any], keys: Sequence[str]
) -> list[Deviation]:
    """Return each value under the top-level `keys` that differs between two plans, except hypotheses."""
    planned_values, actual_values = (
        flatten_plan({key: plan.get(key) for key in keys}) for plan in (planned, actual)
    )
    return [
        Deviation(key, *(format_plan_value(values.get(key)) for values in (planned_values, actual_values)))
        for key in {**planned_values, **actual_values}
        if planned_values.get(key) != actual_values.get(key) and not key.startswith("analysis.hypotheses")
    ]


def _dump_settings(settings: Settings, section: str) -> dict[str, Any]:
    """Return `settings` as JSON values, without keys that are newer than the format and at their defaults."""
    names = read_document(KEYS_FILE).content[section]

    def prune(value: Any, explicit: Any) -> Any:
        if isinstance(value, list):
            return list(map(prune, value, explicit or [None] * len(value)))
        if isinstance(value, dict):
            explicit = explicit or {}
            return {
                key: prune(value[key], explicit.get(key)) for key in value if key in names or key in explicit
            }
        return value

    return prune(settings.model_dump(mode="json"), settings.model_dump(mode="json", exclude_defaults=True))


def _normalize_value(value: Any) -> Any:
    """Return `value` with lists for tuples, 10 for 10.0, and only the file name of an absolute path."""
    if isinstance(value, Mapping):
        return {key: _normalize_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_normalize_value, value))
    if isinstance(value, str) and PureWindowsPath(value).root:  # This class parses either system's paths.
        return PureWindowsPath(value).name
    return int(value) if isinstance(value, float) and value.is_integer() else value


def flatten_settings(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the dotted key and value of each setting in `value`."""
    if isinstance(value, list) and any(isinstance(item, Mapping) for item in value):
        value = dict(enumerate(value, 1))
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from flatten_settings(item, f"{key}.{name}".removeprefix("."))
    else:
        yield key, value


def flatten_plan(plan: Mapping[str, Any]) -> dict[str, Any]:
    """Return each setting in `plan` that is neither None nor empty, by dotted key."""
    return {key: value for key, value in flatten_settings(plan) if value not in (None, [])}


def format_plan_value(value: Any) -> str:
    """Format a value of `flatten_plan`, or None for a missing one."""
    if isinstance(value, list):
        return ", ".join(map(format_plan_value, value))
    return _NO_VALUE if value is None else str(value).lower() if isinstance(value, bool) else str(value)
