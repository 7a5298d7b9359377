"""The fits stored in a data set, with their ranking and their predictions plotted against the data."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ....dataset.fit_record import FitRecord
from ....dataset.fits import (
    catch_corrupt_tables,
    is_stale,
    list_fit_directories,
    read_fit_record,
)
from ....dataset.sharing.fits import has_default_name
from ....support.errors import InputError
from ...ranking import rank_fits, read_comparable_fits
from ..content import Figure, Finding, Item, ReportWarning, Table, catch_omission
from ..fits.report_items import iter_fit_items
from ..groups import Group
from ..ranking_items import iter_ranking_items

TITLE = "Model fits"
ORDER = 70
_Comparison = dict[str, float]
"""The AIC of each model that a fit compared, as the report prints it."""


def describe_group(group: Group) -> Iterator[Item]:
    """Yield the items of each fit to the trials of `group`, or the reason for omitting the fit."""
    directories = list_fit_directories(group.dataset)
    yield from catch_omission("The ranking of the fits", _iter_ranking_items(group, directories))
    comparisons: list[_Comparison] = []
    for number, directory in enumerate(directories, 1):
        items = _iter_stored_fit_items(group, directory, f"fit{number}", comparisons)
        yield from catch_omission(f"The fit in {directory.name}", items)


def _get_fit_name(directory: Path, record: FitRecord) -> str:
    return record.model if has_default_name(directory, record) else f"{record.model} ({directory.name})"


def _iter_ranking_items(group: Group, directories: Sequence[Path]) -> Iterator[Item]:
    """Yield the ranking of the fits that have baselines, if there are any."""
    paths = {directory.name: directory for directory in directories}
    records, reasons = read_comparable_fits(group.dataset, paths)
    records = {
        _get_fit_name(paths[name], record): record
        for name, record in records.items()
        if record.kind == group.kind and record.held_out.scores
    }
    if records:
        yield from iter_ranking_items(rank_fits(records))
        for name, reason in reasons.items():
            yield ReportWarning(f"The ranking leaves out {name}. {reason}")


def _iter_stored_fit_items(
    group: Group, directory: Path, prefix: str, comparisons: list[_Comparison]
) -> Iterator[Item]:
    """Yield the items of one fit. Its comparison is omitted if it is in `comparisons`, and added to them."""
    record = read_fit_record(directory)
    if record.kind != group.kind:
        return
    name = _get_fit_name(directory, record)
    if is_stale(record, group.dataset):
        raise InputError(
            "The fit is stale: trials have been added, coded or changed since it was stored. Run `yokelab "
            "fit` again."
        )
    comparison = {model.model: round(model.aic, 1) for model in record.comparison or ()}
    if comparison in comparisons:  # The fits of competing models each contain the other model.
        record = record.model_copy(update={"comparison": None})
    comparisons.append(comparison)
    with catch_corrupt_tables(directory):
        items = list(iter_fit_items(record, group.dataset.declaration, name))
    if record.trials_hash is None:
        yield ReportWarning(
            f"Fit of {name}: an earlier yokelab stored it without a hash of its trials. Their number is the "
            "same, but whether they have been coded or changed since cannot be known. To be sure, fit again."
        )
    yield from _prefix_item_names(items, prefix)


def _prefix_item_names(items: list[Item], prefix: str) -> Iterator[Item]:
    """Yield `items` with `prefix` added to their names, so that names are unique across fits."""
    renamed = {
        item: replace(item, name=f"{prefix}-{item.name}")
        for item in items
        if isinstance(item, Table | Figure)
    }
    for item in items:
        if isinstance(item, Finding):
            yield replace(item, sources=[renamed[source] for source in item.sources])
        else:
            yield renamed[item] if isinstance(item, Table | Figure) else item
