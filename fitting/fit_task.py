"""One task of a data set, prepared for an estimator."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import pandas as pd

from ..agent.likelihood import get_likelihood_class
from ..analysis.effects.participants import select_participants
from ..analysis.effects.preparation import blank_unmodeled
from ..analysis.settings import AnalysisSettings
from ..analysis.stats.exclusions import require_known_subjects
from ..dataset.fits import select_trials_by_kind
from ..dataset.reader import Dataset, hash_trials, open_all_tasks
from ..dataset.study import SubjectKind
from ..paradigms.design.settings import SESSION
from ..protocols.battery import Battery
from ..protocols.battery_loading import select_task
from ..protocols.linting import emit_warnings
from ..protocols.protocol import Protocol
from ..support.errors import InputError
from .cells import FitData
from .design import add_setting_factors, match_protocol_to_data, rename_columns
from .job import get_protocol_identity
from .likelihood.candidates import select_measure
from .unmodeled import drop_unmodeled_measures

_KINDS: tuple[SubjectKind, ...] = ("human", "agent", "demo")


@dataclass(frozen=True, eq=False)
class FitTask:
    """The trials of one task, and the protocol that is fitted to them.

    Attributes:
        dataset: The task's data set.
        battery: The study's protocol, with the fitted agent in this task.
        protocol: The protocol of this task.
        kind: The kind of the fitted subjects.
        trials: All trials of those subjects, as stored.
        data: The trials of the included subjects, under the names that the protocol uses.
        attributes: The attributes of the participants that were added to `data` as columns.
        renamed: The new names of the renamed columns.
        omissions: The warning for each measure that was removed from `data` as unmodeled.
    """

    dataset: Dataset
    battery: Battery
    protocol: Protocol
    kind: SubjectKind
    trials: pd.DataFrame
    data: FitData
    attributes: Sequence[str]
    renamed: Sequence[str]
    omissions: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_imported(self) -> bool:
        """Whether the data were imported, and so have no protocol of their own."""
        return self.dataset.study.protocol is None

    def match_design(self, by_likelihood: bool, by: Iterable[str] = ()) -> Self:
        """Return the task with the data's design in its protocol, and without the unmodeled measures.

        A within-subject factor in `by` need not be presented to agents, since it acts through a parameter.
        """
        protocol, trials = self.protocol, self.data.trials
        known = {SESSION, *protocol.declaration.factors, *type(protocol.paradigm.settings).model_fields}
        labels = [
            name
            for name in trials.columns.intersection([*{*by} - known])
            if trials.groupby("subject")[name].nunique().max() > 1
        ]
        presented = replace(self.data, trials=trials.drop(columns=labels)) if labels else self.data
        # A likelihood reads levels from the trials, and warns if it pools any.
        with suppress(*[InputError] * by_likelihood):
            protocol = match_protocol_to_data(protocol, presented, imported=self.is_imported)
        likelihood = get_likelihood_class(protocol.agent) if by_likelihood else None
        requested = [*self.renamed, *([select_measure(likelihood, self.data)] if likelihood else [])]
        data, flags = drop_unmodeled_measures(self.data, protocol, requested)
        dropped = [name for name in self.data.effects if name not in data.effects]
        return replace(self, protocol=protocol, data=data, omissions=dict(zip(dropped, flags, strict=True)))

    def get_identity(self) -> dict[str, Any]:
        """Return the data and the code that determine a fit to this task."""
        attributes = self.data.trials[sorted(self.attributes)]
        return {
            "groups": hash_trials(attributes) if self.attributes else None,
            "trials": hash_trials(self.trials),
            **get_protocol_identity(self.protocol),
        }


def load_fit_task(
    dataset: Dataset,
    battery: Battery,
    rename: Mapping[str, str],
    pool: Sequence[str],
    columns: Sequence[str] = (),
) -> FitTask:
    """Load one task. `columns` may name attributes of the participants, and `fit` describes the rest."""
    protocol = select_task(battery, dataset.study.task if battery.has_tasks else None)
    protocol.check_agent()
    emit_warnings([protocol])
    kind = _select_subject_kind(dataset)
    trials = select_trials_by_kind(dataset, kind)
    analysis = protocol.sections.analysis
    require_known_subjects(analysis.exclusions.subjects, open_all_tasks(dataset).subjects)
    analysis = analysis.restrict_to_subjects(trials["subject"].unique().tolist())
    used_settings = AnalysisSettings(exclusions=analysis.exclusions, genuine=analysis.genuine)
    participants = select_participants(dataset, kind, used_settings, columns)
    attributes = [name for name in columns if name not in trials and name in participants]
    data = FitData(
        blank_unmodeled(trials, dataset.declaration).merge(
            participants[["subject", *attributes]], "left", "subject"
        ),
        dataset.declaration,
        analysis.exclusions,
        partial(_iter_recordings, dataset, dataset.recordings),
        dataset.keys[1:],
    ).drop_excluded_subjects(analysis)
    if data.trials.empty:
        raise InputError("analysis.exclusions excludes every subject.")
    data = add_setting_factors(rename_columns(data, rename), protocol, pool)
    return FitTask(dataset, battery, protocol, kind, trials, data, attributes, list(rename.values()))


def _select_subject_kind(dataset: Dataset) -> SubjectKind:
    """Return the first of `_KINDS` that `dataset` contains; kinds of subject are never pooled."""
    kinds: list[SubjectKind] = [kind for kind in _KINDS if (dataset.participants["kind"] == kind).any()]
    if not kinds or dataset.trials.empty:
        raise InputError(f"{dataset.path} has no trials yet.")
    return kinds[0]


def _iter_recordings(dataset: Dataset, names: Sequence[str], subject: str) -> Iterator[pd.DataFrame]:
    """Yield the recorded traces of `subject`, except an agent's beliefs, which are not observable."""
    return (dataset.traces(name, [subject]) for name in names if name != "agent")
