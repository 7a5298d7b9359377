"""The measures of a protocol of which its agent has no model."""

from collections.abc import Iterable, Iterator, Mapping

from ..agent.response_model import AnswerParameters
from ..analysis.mixed.expression_parser import parse_expression
from ..paradigms.design.thresholds import get_threshold_column
from ..protocols.protocol import Protocol
from ..protocols.validation import outputs_action
from ..support.errors import InputError
from .dependencies import Output, iter_dry_runs


def find_unmodeled_measures(protocol: Protocol) -> dict[str, str]:
    """Return, by name, a sentence that explains each measure of which the protocol's agent has no model.

    A measure is unmodeled if any of its value comes from a question for which `Agent.models_construct` is
    false, or from an action that the agent does not output, or if it is in `Agent.unmodeled_columns`. The
    result also has the other such columns of the trial table, such as control items, and the thresholds,
    scores and user-defined measures derived from them. No agent is simulated. For a battery, call it with
    each task.
    """
    causes = {
        column: f"it does not model questions about '{output}' in this task"
        if isinstance(output, str)
        else f"it does not output the action '{output.name}'"
        for column, output in _iter_missing_outputs(protocol)
        if column not in protocol.agent.columns
    }
    causes |= {
        column: "it gives a constant"
        for column in protocol.agent.unmodeled_columns
        if column in protocol.declaration.columns
    }
    sections = protocol.sections
    sources = [
        (get_threshold_column(rule.setting), rule.response) for rule in sections.design.staircases.values()
    ]
    for name, definition in sections.analysis.measures.items() if causes else ():
        sources += [(name, column) for column in parse_expression(definition.formula or name).columns]
    for name, source in [*sources, *((score.name, score.source.column) for score in protocol.scores)]:
        if source in causes:
            causes[name] = causes[source]
    return {
        name: f"The agent '{protocol.agent_name}' has no model of {name}, because {cause}."
        for name, cause in causes.items()
    }


def require_modeled(
    protocol: Protocol, unmodeled: Mapping[str, str], names: Iterable[str], source: str
) -> None:
    """Raise an `InputError` if `unmodeled` has one of `names`, which the option or key `source` requested."""
    for name in names:
        if name in unmodeled:
            keyword_advice = (
                " If its items express ownership, add their `about` to agent.parameters.agrees_with."
                if isinstance(protocol.parameters, AnswerParameters) and "questions" in unmodeled[name]
                else ""
            )
            raise InputError(
                f"{source}: {unmodeled[name]} Choose another measure, or an agent that models this one."
                + keyword_advice
            )


def _iter_missing_outputs(protocol: Protocol) -> Iterator[tuple[str, Output]]:
    """Yield each column with an output on which it depends, and of which the agent has no model."""
    agent, situation = protocol.agent, protocol.situation
    actions = [
        space for space in situation.body.actions if space.signals and not outputs_action(agent, space)
    ]
    if actions or "answer" in situation.actions:
        for dry_run in iter_dry_runs(
            [protocol.plan(slot + 1) for slot in range(len(protocol.layout.groups))]
        ):
            constructs = [
                about
                for about in dry_run.constructs
                if not agent.models_construct(protocol.parameters, situation, about)
            ]
            for output in (*actions, *constructs):
                yield from ((column, output) for column in dry_run.list_dependent_columns(output))
