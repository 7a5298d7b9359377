"""The `compare` function, which ranks the fits of one data set by held-out prediction."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..analysis.ranking import Ranking, rank_fits, read_comparable_fits
from ..dataset.fit_record import FitRecord
from ..dataset.fits import list_fit_directories, read_fit_record
from ..dataset.reader import Dataset, load
from ..support.errors import InputError
from ..support.output_directory import read_manifest

if TYPE_CHECKING:
    from .result import Fit

_MAX_VARIANT_LENGTH = 100
_OTHER_IDENTITY_KEYS = ("code", "protocol", "rivals", "tasks", "versions")
"""The keys of a fit's identity that are not listed as options."""


def compare(
    dataset: str | Path | Dataset, fits: Sequence["Fit | str | Path"] = (), *, task: str | None = None
) -> Ranking:
    """Rank the fits of a data set, with their agents' defaults and three baselines, by held-out prediction.

    The score is based on the continuous ranked probability score (CRPS) of each trial, for held-out subjects
    and for held-out trials within a subject. It covers the measures and subjects that every fit predicts.

    Args:
        dataset: The data set, or its directory.
        fits: Results of `fit`, or their directories. Defaults to the fits stored in `dataset`, excluding
            stale ones.
        task: The task whose fits are ranked. By default, each task that has fits is ranked separately.

    Returns:
        The ranking, with the best row first in `table`, each pair of fits in `differences`, and any
        warnings in `flags`.

    Raises:
        InputError: If a fit in `fits` used different trials, or no fit can be ranked.
    """
    dataset = dataset if isinstance(dataset, Dataset) else load(dataset)
    fits = [fits] if isinstance(fits, str | Path) else fits
    named = [Path(fit) if isinstance(fit, str | Path) else fit.path for fit in fits]
    if task is not None or len(dataset.tasks) == 1:
        return _rank_task(dataset.select_task(task), named)

    named_tasks = {directory: read_fit_record(directory).task for directory in named}
    rankings, flags = {}, []
    for name in dict.fromkeys(named_tasks.values()) or dataset.tasks:
        task_dataset = dataset.select_task(name)
        try:
            if named or list_fit_directories(task_dataset):
                rankings[name] = _rank_task(
                    task_dataset, [path for path in named if named_tasks[path] == name]
                )
        except InputError as error:
            if named:
                raise
            flags.append(f"The task {name} is not ranked. {error}")
    if not rankings:
        raise InputError(" ".join(flags) or _format_no_fit_message(dataset, ()))

    def concatenate_tables(field_name: str) -> pd.DataFrame:
        tables = {name: getattr(ranking, field_name) for name, ranking in rankings.items()}
        return pd.concat(tables, names=["task"]).reset_index("task").reset_index(drop=True)

    return Ranking(
        criterion="; ".join(f"{name}: {ranking.criterion}" for name, ranking in rankings.items()),
        table=concatenate_tables("table"),
        differences=concatenate_tables("differences"),
        flags=(*(f"{name}: {flag}" for name, ranking in rankings.items() for flag in ranking.flags), *flags),
    )


def _rank_task(dataset: Dataset, named: Sequence[Path]) -> Ranking:
    """Rank the fits in the directories `named`, or else all comparable fits of the one task of `dataset`."""
    directories = {path.name: path for path in named or list_fit_directories(dataset)}
    if len(directories) < len(set(named)):
        directories = {str(path): path for path in named}
    records, reasons = read_comparable_fits(dataset, directories)
    for name, reason in reasons.items() if named else ():
        raise InputError(f"{directories[name]} cannot be compared. {reason}")
    flags = [f"{name} is left out. {reason}" for name, reason in reasons.items()]
    if not records:
        raise InputError(_format_no_fit_message(dataset, flags))
    ranking = rank_fits(records)
    table = ranking.table
    if variants := _describe_variants(records, directories):
        # A description starts with its method, as in "maximum likelihood of the model".
        methods = {name: re.split(" of | on |,", record.description)[0] for name, record in records.items()}
        table.insert(3, "method", table["fit"].map(methods).fillna(""))
        table.insert(4, "variant", table["fit"].map(variants).fillna(""))
    return replace(ranking, flags=(*ranking.flags, *flags))


def _describe_variants(records: Mapping[str, FitRecord], directories: Mapping[str, Path]) -> dict[str, str]:
    """Return, for each fit of a model that has several, the inputs in which it differs from the others."""
    variants = {}
    for model in {record.model for record in records.values()}:
        inputs = {name: _read_inputs(directories[name]) for name in records if records[name].model == model}
        for name, values in inputs.items() if len(inputs) > 1 else ():
            differing = [
                f"{key}={value}"
                for key, value in values.items()
                if any(other and other.get(key) != value for other in inputs.values())
            ]
            variants[name] = textwrap.shorten(", ".join(differing), _MAX_VARIANT_LENGTH, placeholder=" …")
    return variants


def _read_inputs(directory: Path) -> dict[Any, Any]:
    """Return a fit's code hash, specified options and protocol by dotted key. An exported fit has none."""
    if not (manifest := read_manifest(directory)):
        return {}
    identity = manifest["identity"]
    options = {key: value for key, value in identity.items() if value and key not in _OTHER_IDENTITY_KEYS}
    settings = pd.json_normalize(identity.get("protocol", {})).to_dict("records")[0]
    return {"code": str(identity.get("code"))[:7], **options, **settings}


def _format_no_fit_message(dataset: Dataset, flags: Sequence[str]) -> str:
    return " ".join([f"{dataset.path} has no fit to compare. Create one with `yokelab fit`.", *flags])
