"""The reasons for which trials and subjects are excluded, and the account of each stored subject."""

from collections.abc import Collection, Iterator, Mapping

from ...paradigms.conventions import CORRECT, RESPONSE_TIME
from ...support.text_formatting import (
    capitalize_first,
    format_count,
    format_list,
    format_subjects,
    lowercase_first,
)
from ..settings import Exclusions
from ..stats.exclusions import EXCLUDED_SUBJECT, WITHHELD
from .apa_format import format_symbol
from .content import Method
from .groups import Group
from .outcomes import Outcome

REASON_LABELS = {
    "practice": "Practice",
    "early": "Response before the stimulus",
    "false_start": "False start",
    "no_movement": "No movement",
    "wrong_movement": "Wrong movement",
    EXCLUDED_SUBJECT: "Subject is excluded by name",
    "non_responder": "Subject is a non-responder",
    "outlying_subject": "Subject is an outlier",
    WITHHELD: "Response correctly withheld",
    "miss": "No response",
    "low_accuracy": "Subject below the minimum accuracy",
    "too_fast": "Response too fast",
    "too_slow": "Response too slow",
    "error": "Wrong response",
    "no_value": "No value",
    "outlier": "Outlier in its subject and cell",
    "no_level": "No level of a factor",
}
_SUBJECT_REASONS = {
    "non_responder": "non-responder",
    "outlying_subject": "outlying mean",
    "low_accuracy": "accuracy below the limit",
}
"""The reasons that exclude all trials of a subject."""


def get_reason_labels(group: Group) -> dict[str, str]:
    """Return the label of each exclusion reason and declared status, in the order in which they apply."""
    declared = {name: status.description.rstrip(".") for name, status in group.declaration.statuses.items()}
    labels = list(REASON_LABELS.items())
    index = list(REASON_LABELS).index(EXCLUDED_SUBJECT)
    return dict([*labels[:index], *declared.items(), *labels[index:]])


def describe_exclusion_rules(rules: Exclusions, reasons: Collection[str], columns: Collection[str]) -> str:
    """Return sentences with the exclusion rules, or an empty string if none applies.

    Args:
        rules: The rules of the `analysis` section.
        reasons: Those of `practice`, `invalid` and `miss` that apply to any trial.
        columns: The columns of the trial table.
    """
    kinds = {"practice": "practice trials", "invalid": "invalid trials", "miss": "trials without a response"}
    exclusions = [text for reason, text in kinds.items() if reason in reasons]
    sd = format_symbol("SD")
    for comparative, limit in (("faster", rules.rt_min_s), ("slower", rules.rt_max_s)):
        if limit and RESPONSE_TIME in columns:
            exclusions.append(f"responses {comparative} than {1000 * limit:,.10g} ms")
    if rules.min_accuracy and CORRECT in columns:
        exclusions.append(f"subjects with less than {100 * rules.min_accuracy:g}% correct responses")
    if rules.trial_sd:
        exclusions.append(
            f"values more than {rules.trial_sd:g} {sd} from the subject’s mean in that condition (except "
            "ratings and response times)"
        )
    if rules.subject_sd:
        exclusions.append(
            f"subjects whose mean of a measure was more than {rules.subject_sd:g} {sd} from their group’s"
        )
    sentences = [f"The analyses excluded {format_list(exclusions)}."] if exclusions else []
    criteria = ["of correct responses"] if CORRECT in columns else []
    if rules.rt_sd:
        criteria.append(f"within {rules.rt_sd:g} {sd} of the subject’s mean in that condition")
    if criteria and RESPONSE_TIME in columns:
        sentences.append(f"Only response times {' '.join(criteria)} were analysed.")
    return " ".join(sentences)


def explain_excluded_subjects(group: Group, outcome: Outcome) -> dict[str, str]:
    """Return the reason for each stored subject of `group` who is not in the analysis of `outcome`."""
    subjects_with_rows = set(outcome.prepared.trials["subject"].unique())
    explanations = {}
    for label in group.subjects:
        if label in group.settings.exclusions.subjects:
            explanations[label] = group.settings.exclusions.subjects[label].strip().rstrip(".")
        elif label not in subjects_with_rows:
            explanations[label] = "no trials"
        elif label in outcome.excluded_subjects:
            explanations[label] = _describe_reasons(group, outcome, label)
    is_analyzable = outcome.exclusion_reasons.isna().any()
    analyzed_subjects = outcome.rows["subject"].unique().tolist() if is_analyzable else []
    assert sorted([*analyzed_subjects, *explanations]) == sorted(group.subjects), (
        f"each stored subject must be either analysed or excluded with a reason, for {outcome.column}"
    )
    return explanations


def _describe_reasons(group: Group, outcome: Outcome, label: str) -> str:
    reasons = outcome.excluded_subjects[label]
    for reason in reasons:
        if reason in _SUBJECT_REASONS:
            return _SUBJECT_REASONS[reason]
    if "no_level" in reasons:
        levels = outcome.screening.kept.loc[
            outcome.screening.kept["subject"] == label, outcome.stored_factors
        ]
        return f"no level of {' or '.join(map(outcome.names.get_label, levels.columns[levels.isna().any()]))}"
    labels = {**get_reason_labels(group), "no_direction": "No direction"}
    main_reasons = [reason for reason in reasons if reason != "practice"] or reasons
    return f"no usable trial: {format_list(lowercase_first(labels[reason]) for reason in main_reasons)}"


def describe_subject_counts(group: Group, explanations: Mapping[str, str]) -> str:
    """Return sentences with the number of analysed subjects, and each excluded one with its reason."""
    labels_by_reason: dict[str, list[str]] = {}
    for label, reason in explanations.items():
        labels_by_reason.setdefault(reason, []).append(label)
    exclusions = format_list(
        f"{format_subjects(labels, len(labels))} ({reason})" for reason, labels in labels_by_reason.items()
    )
    analyzed_count = len(group.subjects) - len(explanations)
    return (
        f"The analysis included {analyzed_count:,} of {group.format_subject_count(len(group.subjects))}, and "
        f"excluded {exclusions}."
    )


def iter_unpaired_methods(outcome: Outcome) -> Iterator[Method]:
    """Yield the analysed subjects who lack a level of a contrast, and how its tests treat them."""
    if outcome.exclusion_reasons.notna().all() or outcome.is_single:
        return
    for difference in outcome.contrasts:
        included_subjects = set(difference.cells["subject"])
        if difference.paired and (labels := [*{*outcome.subject_cells["subject"]} - included_subjects]):
            first, second = outcome.names.format_pair(difference.contrast)
            text = f"{format_subjects(labels, len(labels))} had no pair of cells for {first} against {second}"
            if not difference.is_main_effect:
                text += f", so its paired test included {format_count(len(included_subjects), 'subject')}"
            else:
                fit = outcome.term_tests.fit
                model = f"the {fit.kind}" if fit else "a generalised least squares ANOVA"
                text += f", so the difference and its test came from {model} of all available data"
                text += ", and the other tests of these levels from complete pairs" * (
                    len(outcome.within) > 1
                )
            yield Method(capitalize_first(f"{text}."), lowercase_first(outcome.label), "exclusions")
