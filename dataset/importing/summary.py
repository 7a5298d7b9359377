"""The summary of an import, for the terminal and the methods section of a report."""

from collections.abc import Collection, Iterator, Mapping

from ...paradigms.declaration import format_level
from ...support.text_formatting import format_count, format_list
from .trials import ImportedTrials


def summarize_import(
    imported: ImportedTrials, labels: Mapping[str, str], private_ids: Collection[str]
) -> Iterator[str]:
    """Yield sentences on what was read and assumed, for the `labels` of all IDs and the `private_ids`."""
    table = imported.table
    declaration = imported.declaration
    main_trials = imported.trials.loc[~imported.trials["practice"]]
    counts = main_trials.groupby("subject").size()
    count_range = " to ".join(f"{count:,}" for count in sorted({counts.min(), counts.max()}))
    source = table.sheets[0].path.name if len(table.sheets) == 1 else format_count(len(table.sheets), "file")
    participant_count_text = format_count(len(labels), "participant")
    yield (
        f"Imported from {source}: {participant_count_text} with {format_count(len(main_trials), 'trial')} "
        f"({count_range} each)."
    )
    if practice_count := len(imported.trials) - len(main_trials):
        yield f"There are also {format_count(practice_count, 'practice trial')}."
    if low_count_subjects := [
        f"{text} ({count})" for text, count in counts.loc[counts <= counts.median() / 2].items()
    ]:
        table.notes.append(
            f"These IDs have at most half of the usual trials: {format_list(low_count_subjects, 12)}."
        )
    yield f"Format: {table.format.name or table.settings.format or 'a plain table'}. {table.format.remark}"
    if encodings := {sheet.grid.encoding for sheet in table.sheets} - {None, "ascii", "utf_8"}:
        yield f"The text was read as {format_list(sorted(map(str, encodings)))}."
    sources = (
        f"{role} from {format_list(map(repr, names), 12)}" for role, names in imported.column_names.items()
    )
    yield f"Columns: {'; '.join(sources)}."
    if imported.participants is not None:
        names = format_list(imported.participants.cells.columns, 12) or "none"
        yield f"Columns kept from {imported.participants.path.name}: {names}."
    yield from table.summary
    categorical_columns = [
        name for name, column in declaration.columns.items() if column.kind in ("boolean", "level")
    ]
    for name in dict.fromkeys([*declaration.factor_details, *categorical_columns]):
        level_counts = main_trials[name].value_counts()
        levels = declaration.factors.get(name, sorted(level_counts.index, reverse=True))
        texts = [f"{format_level(level)} ({level_counts.get(level, 0):,})" for level in levels]
        if level_counts.index.inferred_type == "boolean":
            texts = [text.lower() for text in texts]
        design_suffix = ""
        if name in declaration.factor_details and len(level_counts) > 1:
            design_suffix = ", between subjects" if declaration.factor(name).between else ", within subjects"
        yield f"Trials by {name}{design_suffix}: {format_list(texts, 12) or 'none'}."
    yield (
        "Misses, which are trials with no result and no response: "
        f"{(main_trials['status'] == 'miss').sum():,}."
    )
    missing_counts = main_trials[list(declaration.columns)].isna().sum()
    if texts := [f"{count:,} for {name}" for name, count in missing_counts.items() if count]:
        yield f"Trials with no value: {format_list(texts, 12)}."
    changes = {text: f"'{text:.30}' as {label}" for text, label in labels.items() if text != label}
    if relabeled_ids := [changes[text] for text in changes if text not in private_ids]:
        yield f"IDs are stored as letters and digits: {format_list(relabeled_ids, 3)}."
    if private_ids:
        examples = format_list(map(changes.get, private_ids), 3)
        yield (
            f"IDs that are not short codes are stored as pseudonyms: {examples}. The key is pseudonyms.json "
            "in the private directory. --keep-ids stores the IDs instead."
        )
    skipped = "; ".join(f"{count:,} {reason}" for reason, count in table.skipped.items())
    counts = imported.row_counts
    yield (
        f"The {format_count(table.row_count, 'row')}: {counts['trials']:,} with results, "
        f"{counts['misses']:,} missed, {counts['practice']:,} of practice and {counts['skipped']:,} skipped."
    )
    yield f"Rows skipped: {skipped or 'none'}."
