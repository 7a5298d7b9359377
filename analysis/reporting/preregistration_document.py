"""The document that a researcher uploads to a registry, in Word or Markdown format."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import docx
import numpy as np

from ...dataset.preregistration import Preregistration
from ...paradigms.arm import ArmSettings
from ...paradigms.conventions import RUBBER_HAND
from ...paradigms.declaration import Declaration
from ...paradigms.design.settings import Design
from ...paradigms.prose import format_levels
from ...support.text_formatting import capitalize_first, format_count, format_list, lowercase_first
from ..hypotheses import describe_hypothesis, list_hypotheses, list_measures
from ..measures import list_analysis_levels
from ..models.psychometric.individual import is_one_sided
from ..scores import list_scores
from ..settings import AnalysisSettings, Hypothesis
from ..study_plan import flatten_plan, format_plan_value
from .apa_format import strip_markup
from .browser_sentences import (
    DISPLAY_PHRASES,
    iter_device_sentences,
    iter_display_sentences,
    iter_screen_caveats,
)
from .design_sentences import (
    describe_factors,
    describe_inherited_setting,
    describe_task_order,
    describe_trials,
    format_tasks,
)
from .exclusion_reasons import describe_exclusion_rules
from .references import list_references
from .score_sentences import describe_curve_scores, describe_score, format_score_reference
from .task_texts import VIRTUAL_HAND, replace_hand_term

_HAND_NOTE = "The rig determines whether the rubber hand is a physical, photographed or virtual one."
_MISSING_CURVE_NOTE = (
    " A subject had no score if the curve fitted hardly better than a constant, or if it was centred outside "
    "the tested levels or was wider than they are."
)
Chapters = Mapping[str, list[str]]
"""The paragraphs under each heading."""


class PlannedTask(NamedTuple):
    """The settings from which the plan of one task was built."""

    declaration: Declaration
    design: Design
    settings: AnalysisSettings


def build_chapters(preregistration: Preregistration, tasks: Mapping[str, PlannedTask]) -> Chapters:
    """Describe the plan of `preregistration`, which was built from `tasks`."""
    plan = preregistration.plan
    if "web" in plan:
        tasks = {
            name: task._replace(declaration=replace_hand_term(task.declaration, VIRTUAL_HAND))
            for name, task in tasks.items()
        }
    chapters = {
        "Hypotheses": list(_describe_hypotheses(plan, tasks)),
        "Sample size": [
            f"The sample will comprise {format_count(plan['subjects'], 'subject')}, before any exclusions."
        ],
        **_build_design_chapters(plan, tasks),
        "Scores": _list_task_texts(tasks, _describe_scores),
        "Exclusion rules": _list_task_texts(tasks, _describe_exclusions),
        "Analysis": list(_describe_analysis(tasks)),
        "Verification": [
            f"The plan’s SHA-256 hash is {preregistration.sha256}. It covers the JSON plan, whose values "
            "follow without any default geometry of the software’s arm and eye models. The report of the "
            "study will give this hash, and list every deviation from the plan."
        ],
    }
    chapters["References"] = list_references(text for texts in chapters.values() for text in texts)
    geometry = flatten_plan(ArmSettings().model_dump(mode="json", include={"arm", "camera"}))
    chapters["Values of the plan"] = [
        f"{key}: {format_plan_value(value)}"
        for key, value in flatten_plan(plan).items()
        if geometry.get(key.partition("settings.")[2]) != value
    ]
    return {
        heading: [" ".join(re.sub(r"[\x00-\x1f]", " ", strip_markup(text)).split()) for text in texts if text]
        for heading, texts in chapters.items()
        if texts
    }


def encode_markdown(title: str, chapters: Chapters) -> bytes:
    """Return a Markdown file in which every paragraph is literal text."""

    def escape_text(text: str) -> str:
        return re.sub(r"[\\`*\[\]<>~$]|&(?=\S+;)|^[#+-]|(?<!\w)_|_(?!\w)", r"\\\g<0>", text)

    blocks = [f"# {escape_text(title)}"]
    for heading, paragraphs in chapters.items():
        blocks += [f"## {escape_text(heading)}", *map(escape_text, paragraphs)]
    return ("\n\n".join(blocks) + "\n").encode()


def encode_word(title: str, chapters: Chapters) -> bytes:
    """Return a Word file."""
    file = docx.Document()
    file.core_properties.author, file.core_properties.comments = "yokelab", ""
    file.add_heading(title, 0)
    for heading, paragraphs in chapters.items():
        file.add_heading(heading)
        for text in paragraphs:
            file.add_paragraph(text, "No Spacing" if heading == "Values of the plan" else None)
    file.save(buffer := io.BytesIO())
    return buffer.getvalue()


ENCODERS = {".docx": encode_word, ".md": encode_markdown}
"""The encoder for each file extension."""


def _build_design_chapters(plan: Mapping[str, Any], tasks: Mapping[str, PlannedTask]) -> Chapters:
    def describe_task(name: str, task_plan: Mapping[str, Any]) -> list[str]:
        task = tasks[name]
        declaration, design, levels = task.declaration, task.design, task_plan["design"]["factors"]
        return [
            f"{describe_factors(declaration, levels, {})} {describe_trials(declaration, design, levels)}",
            *(
                describe_inherited_setting(rule, declaration, list_scores(*tasks[rule.task]))
                for rule in design.from_tasks
            ),
            " ".join([declaration.procedure, *(iter_screen_caveats(web, declaration, name) if web else ())]),
            _HAND_NOTE * (declaration.has_camera_images and RUBBER_HAND in declaration.procedure and not web),
            "" if declaration.materials in declaration.procedure else declaration.materials,
            " ".join(iter_device_sentences(web, declaration) if web else ()),
        ]

    web, apparatus = plan.get("web", {}), ""
    if web:
        displays = format_list(map(DISPLAY_PHRASES.get, web["displays"]), conjunction="or")
        apparatus = " ".join([f"The study ran in a web browser, {displays}.", *iter_display_sentences(web)])
    first_task = next(iter(tasks.values()))
    note = "The design, procedure, scores and exclusion rules are worded as they will be reported."
    if not first_task.design.task:
        texts = [note, *describe_task(next(iter(tasks)), plan), apparatus]
        return {"Design and procedure": texts}
    session = [
        note,
        describe_task_order(first_task.design.task),
        apparatus,
    ]
    return {"Session": session} | {
        f"Task “{name}”: {task.declaration.title}": describe_task(name, plan["tasks"][name])
        for name, task in tasks.items()
    }


def _list_task_texts(
    tasks: Mapping[str, PlannedTask], describe_task: Callable[[PlannedTask], Iterable[str]]
) -> list[str]:
    """Return each distinct text of `describe_task`, after the names of its tasks unless all have it."""
    names_by_text: dict[str, list[str]] = {}
    for name, task in tasks.items():
        for text in dict.fromkeys(filter(None, describe_task(task))):
            names_by_text.setdefault(text, []).append(name)
    return [
        f"{capitalize_first(format_tasks(names))}. {text}" if len(names) < len(tasks) else text
        for text, names in names_by_text.items()
    ]


def _describe_hypotheses(plan: Mapping[str, Any], tasks: Mapping[str, PlannedTask]) -> Iterator[str]:
    settings = next(iter(tasks.values())).settings
    texts = []
    for hypothesis in map(Hypothesis.model_validate, plan["analysis"]["hypotheses"]):
        name = hypothesis.task
        task, task_plan = (tasks[name], plan["tasks"][name]) if name else (next(iter(tasks.values())), plan)
        text = describe_hypothesis(hypothesis, task.declaration, list_measures(*task))
        text += " (tested only if this measure is recorded)" * (
            hypothesis.measure in task_plan["optional_measures"]
        )
        texts.append(f"In “{name}”, {lowercase_first(text)}" if name else text)
    scores = {name: list_scores(*task) for name, task in tasks.items()}
    for correlation in (item for item in settings.correlations or () if item.confirmatory):
        first, second = (format_score_reference(item, scores) for item in correlation.scores)
        direction = f"{correlation.expect}ly " if correlation.expect else ""
        texts.append(f"{capitalize_first(first)} correlates {direction}with {second}")
    for number, text in enumerate(texts, 1):
        label = "" if settings.hypotheses is None else f"H{number}: "  # A report numbers only what it tests.
        yield f"{label}{text}."
    if not texts:
        yield "The study has no confirmatory hypothesis."


def _describe_scores(task: PlannedTask) -> Iterator[str]:
    """Yield the definition of each score in a confirmatory correlation, and of each derived one in a test."""
    declaration, design, settings = task
    levels = list_analysis_levels(declaration, design)
    tested_names = {item.measure for item in list_hypotheses(settings, list_measures(*task), levels)}
    correlated_names = {
        reference.name
        for correlation in settings.correlations or ()
        for reference in correlation.scores
        if correlation.confirmatory and (not design.task or reference.task in (None, design.task.name))
    }
    for score in list_scores(*task):
        if score.name not in correlated_names and not (score.is_derived and score.name in tested_names):
            continue
        if (curve := score.curve) and curve.shape != "boundary":
            has_fixed_center = is_one_sided(curve, np.array(levels.get(curve.factor, [np.nan]), float))
            yield describe_curve_scores(curve, has_fixed_center, ()) + _MISSING_CURVE_NOTE
        else:
            yield describe_score(score, declaration)


def _describe_exclusions(task: PlannedTask) -> Iterator[str]:
    reasons = ["invalid", "miss", *(["practice"] if task.design.practice.trials else [])]
    yield describe_exclusion_rules(task.settings.exclusions, reasons, task.declaration.columns)
    yield from _describe_responder_rule(task.declaration, task.settings)


def _describe_responder_rule(declaration: Declaration, settings: AnalysisSettings) -> Iterator[str]:
    if settings.exclusions.non_responders:
        rule = settings.responders
        labels = {measure.column: measure.label.lower() for measure in declaration.measures}
        measure = labels.get(rule.measure, rule.measure) if rule.measure else "the first rating"
        limit = "two thirds of the way up its scale" if rule.at_least is None else f"{rule.at_least:g}"
        conditions = [
            f"{declaration.factor(name).label} was {format_levels(declaration.factor(name), [level])}"
            for name, level in (rule.where or {}).items()
        ]
        where = f" where {format_list(conditions)}" if conditions else ""
        where = " in the first condition of its planned contrast" if rule.where is None else where
        yield f"Non-responders, whose mean of {measure}{where} was below {limit}, were excluded."


def _describe_analysis(tasks: Mapping[str, PlannedTask]) -> Iterator[str]:
    """Yield the paragraphs on the analysis. A plan of one task has only one."""
    settings = next(iter(tasks.values())).settings
    correction = "by Holm’s (1979) method" if settings.correction == "holm" else "for their number"
    scope = "of all tasks " * (len(tasks) > 1)
    sentences = [
        f"Each hypothesis will be tested two-sided at α = .05, and the tests {scope}"
        f"will {'be' if settings.correction == 'holm' else 'not be'} corrected {correction}.",
        "Unless a model is given, the tests will use each subject’s mean in each condition: t tests for two "
        "means or for a mean against zero, and F tests for other terms.",
        "A subject who lacks a condition will stay in the tests of main effects and interactions, which "
        "include the difference between a factor’s only two levels. These will then come from an ANOVA that "
        "is fitted by generalised least squares to all available means, and not from a paired t test. Any "
        "other paired comparison will use the subjects who have both means.",
    ]
    if any(item.equivalence for task in tasks.values() for item in task.settings.hypotheses or ()):
        sentences.append("Equivalence will be assessed by two one-sided tests (Lakens, 2017).")
    if any(item.confirmatory for item in settings.correlations or ()):
        sentences.append(
            "A correlation will be Pearson’s over the subjects who have both scores, with groups and task "
            "order partialled out."
        )
    paragraphs = [
        " ".join(sentences),
        *_list_task_texts(tasks, _describe_task_analysis),
        "All other analyses will be reported as exploratory.",
    ]
    yield from paragraphs if len(tasks) > 1 else [" ".join(paragraphs)]


def _describe_task_analysis(task: PlannedTask) -> Iterator[str]:
    settings = task.settings
    for role, names in (("additional factors", settings.factors), ("covariates", settings.covariates)):
        if names:
            labels = format_list(task.declaration.factor(name).label for name in names)
            yield f"The tests will include these {role}: {labels}."
    for name, measure in settings.measures.items():
        if measure.formula:
            yield f"{measure.label or name} will be computed for each trial as {measure.formula}."
    yield from (f"The model of {name} will be {formula}." for name, formula in settings.models.items())
