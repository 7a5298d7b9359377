"""Comparison of two groups' trial plans and settings."""

from collections.abc import Iterator

import pandas as pd

from ....paradigms.design.settings import SESSION
from ....support.text_formatting import format_count
from ..apa_format import MISSING
from ..content import Finding, Item, Omission, ReportWarning, Table
from ..groups import Group
from ..pairs import match_twin_pairs

TITLE = "Plans and settings"
ORDER = 75


def compare_groups(first: Group, second: Group) -> Iterator[Item]:
    """Yield the differences in task, exclusion rules, trial plans and settings between the groups."""
    if first.declaration.task != second.declaration.task:
        yield ReportWarning(f"The tasks differ: {first.declaration.task} and {second.declaration.task}.")
    if first.settings.exclusions != second.settings.exclusions:
        yield ReportWarning("The exclusion rules differ. `--set analysis.exclusions...` gives both the same.")
    yield from _iter_plan_items(first, second)
    first_settings = first.flat_settings
    second_settings = second.flat_settings
    sections = {key.split(".")[0] for key in first_settings} & {key.split(".")[0] for key in second_settings}
    rows = [
        (key, first_settings.get(key, MISSING), second_settings.get(key, MISSING))
        for key in {**first_settings, **second_settings}
        if key.split(".")[0] in sections and first_settings.get(key) != second_settings.get(key)
    ]
    if rows and first.protocol and second.protocol:
        headers = {"first": first.label, "second": second.label}
        table = pd.DataFrame(rows, columns=["key", *headers])
        yield Table("settings", "Settings that differ", table, headers=headers, part="quality")


def _select_sessions(group: Group) -> pd.DataFrame:
    table = group.dataset.sittings
    return table.loc[table["subject"].isin(group.subjects)]


def _iter_plan_items(first: Group, second: Group) -> Iterator[Item]:
    first_sessions, second_sessions = _select_sessions(first), _select_sessions(second)
    if any(
        "plan_hash" not in table or table["plan_hash"].isna().all()
        for table in (first_sessions, second_sessions)
    ):
        yield Omission("Whether the plans matched", "Imported data have no plan.")
        return
    if twins := match_twin_pairs(first, second):
        second_sessions = second_sessions.assign(subject=second_sessions["subject"].map(twins))
        key = "subject"
        noun = "pair of twins"
    else:
        key = "slot"
        noun = "pair of subjects in the same slot"
    keys = [key, SESSION] if SESSION in first_sessions and SESSION in second_sessions else [key]
    merged = first_sessions.dropna(subset=key).merge(second_sessions, on=keys)
    is_same_plan = merged["plan_hash_x"] == merged["plan_hash_y"]
    subject_columns = ["subject"] if twins else ["subject_x", "subject_y"]
    pairs = is_same_plan.groupby([merged[name] for name in subject_columns]).all()
    same_count = int(pairs.sum())
    rows = pd.DataFrame(
        [{"pairs": len(pairs), "same_plan": same_count, "other_plan": len(pairs) - same_count}]
    )
    note = f"For each {noun}, by the hash of the planned trials and their order."
    yield (table := Table("plans", "Agreement of the plans", rows, note, part="quality"))
    pair_count_text = format_count(len(pairs), noun, noun.replace("pair", "pairs"))
    yield Finding(
        f"The planned trials and their order were the same for {same_count:,} of {pair_count_text}.", [table]
    )
