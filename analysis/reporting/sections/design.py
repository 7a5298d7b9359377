"""The start of the methods section: subjects, design and procedure, from the stored protocol."""

from collections.abc import Iterator

import pandas as pd

from ....dataset.stimuli import decode_primitives
from ....paradigms.design.settings import Design
from ....paradigms.prose import format_value
from ....support.text_formatting import format_list, format_subjects
from ...measures import list_design_levels
from ..browser_sentences import iter_screen_caveats
from ..content import Item, Method, Omission, ReportWarning, Table
from ..design_sentences import describe_factors, describe_trials
from ..groups import Group, SubjectSample

TITLE = "Source"
ORDER = 0
_ENTERED_ANSWERS = {
    "location": "position judgments",
    "rating": "spoken ratings",
    "analogue": "spoken ratings",
    "yes_no": "spoken yes/no answers",
}
_LANGUAGE_NAMES = {"de": "German", "nl": "Dutch", "fr": "French", "es": "Spanish"}


def describe_sample(sample: SubjectSample) -> Iterator[Item]:
    """Yield the size of the sample."""
    yield Method(
        f"The sample comprised {sample.format_subject_count(len(sample.subjects))}.", topic="participants"
    )
    if sample.kind == "demo":
        yield Method("This was a demonstration, and its data are not measurements.", topic="participants")


def describe_group(group: Group) -> Iterator[Item]:
    """Yield descriptions of the agents, design and procedure, and a table of all settings."""
    protocol = group.protocol
    if group.kind == "agent" and "agent" in protocol:
        yield from _iter_agent_items(group)
    declaration = group.declaration
    design = Design.model_validate(protocol["design"]) if protocol else None
    yield from (Method(text, topic="design") for text in _iter_design_sentences(group, design) if text)
    if protocol:
        definitions = (
            measure.definition for measure in declaration.measures if measure.column in group.outcomes
        )
        web = protocol.get("web", {})
        is_in_browser = group.dataset.study.is_in_browser
        caveats = iter_screen_caveats(web, declaration, group.task_label) if is_in_browser else ()
        texts = filter(None, [declaration.procedure, *caveats, *definitions])
        yield from (Method(text, topic="procedure") for text in texts)
        if group.kind != "agent":
            yield from (Method(text, topic="apparatus") for text in _iter_session_sentences(group))
        if declaration.materials:
            yield Method(declaration.materials)
        yield Method(f"The random seed was {protocol['seed']}.")
    rows = pd.DataFrame(group.flat_settings.items(), columns=["key", "value"])
    yield Table("settings", "Settings", rows, part="methods")


def _iter_design_sentences(group: Group, design: Design | None) -> Iterator[str]:
    prepared = group.prepared
    trials = prepared.trials.loc[prepared.trials["subject"].isin(group.analyzed_subjects)]
    set_by_conditions = design.condition_keys if design else ()
    columns = {
        name: column
        for name, column in prepared.factor_columns.items()
        if column in group.factors and name not in set_by_conditions
    }
    sizes = {
        name: trials.groupby(column, observed=False)["subject"].nunique().tolist()
        for name, column in columns.items()
        if name in prepared.declaration.between
    }
    levels = {name: group.factors[column] for name, column in columns.items()}
    if not design:  # An import declares a factor such as congruency as a column.
        for outcome in group.outcomes.values():
            derived = [name for name in outcome.stored_factors if name not in group.factors]
            levels |= {name: prepared.trials[name].cat.categories.tolist() for name in derived}
    yield describe_factors(prepared.declaration, levels, sizes)
    if design:
        declaration = group.dataset.study.declaration
        labels = group.list_subjects_without("complete")
        is_complete = not labels and len(group.subjects) == len(group.sample.subjects)
        yield describe_trials(declaration, design, list_design_levels(declaration, design), is_complete)
        if labels:
            yield f"For {format_subjects(labels)}, a session ended early; its completed trials were analysed."
    elif len(counts := trials.loc[~trials["practice"], "subject"].value_counts()):
        noun = "observations" if counts.max() > 1 else "observation"
        yield f"Each subject contributed {format_value((int(counts.min()), int(counts.max())))} {noun}."


def _iter_session_sentences(group: Group) -> Iterator[str]:
    """Yield who entered the answers, and the session's language."""
    sitting = group.protocol.get("sitting", {})
    kinds = {*sitting.get("experimenter_enters", ())} & {*_ENTERED_ANSWERS}
    events = group.dataset.events if kinds else pd.DataFrame()
    cells = events.get("stimulus", pd.Series()).dropna().unique()
    kinds &= {question.kind for cell in cells if (question := decode_primitives(cell).question)}
    if kinds:
        answers = format_list(dict.fromkeys(text for kind, text in _ENTERED_ANSWERS.items() if kind in kinds))
        yield f"An experimenter typed in the {answers}, which were not shown to the participant."
    if language := _LANGUAGE_NAMES.get(sitting.get("language")):
        yield (
            f"The session was in {language}. Texts that the protocol did not supply in {language} were "
            "machine translations of the software’s English texts, which this report quotes."
        )


def _iter_agent_items(group: Group) -> Iterator[Item]:
    agent = group.protocol["agent"]
    varied_parameters = [name for name, sd in (agent.get("spread") or {}).items() if sd]
    texts = [f"Each agent was {group.dataset.study.agent_description or 'an instance of a custom model'}."]
    if (revision := group.dataset.study.agent_revision) > 1:
        texts.append(f"Its equations were those of revision {revision}.")
    if varied_parameters:
        texts.append("Parameter values varied randomly between agents.")
    if "twin_of" in group.participants:
        texts.append("Each agent was yoked to one subject, whose trial order and stimulus times it received.")
    # The sentences that several tasks share are stated once.
    yield from (Method(text, topic="participants") for text in (texts if group.task else [" ".join(texts)]))
    if (values_revision := agent.get("revision") or 1) != revision:
        yield ReportWarning(
            f"The agents’ parameter values were calibrated for revision {values_revision} of their "
            f"equations, but were simulated with revision {revision}."
        )
    stored_values = group.dataset.trials.filter([*group.declaration.unmodeled]).dropna(axis=1, how="all")
    for name in stored_values.columns:
        yield Omission(f"The measure {name}", group.declaration.unmodeled[name])
    yield Method(f"The simulation’s time step was {group.protocol['simulation']['step_s']:g} s.")
    if varied_parameters:
        yield Method(f"The parameters that varied between agents were {format_list(varied_parameters)}.")
    elif len(group.subjects) > 1:
        yield ReportWarning(
            "All agents have the same parameters. Intervals, tests and effect sizes across them "
            "reflect only the simulation’s noise, and cannot be compared with those of participants."
        )
