"""The pipeline from stored trials to effects, which every analysis uses."""

from dataclasses import replace

import pandas as pd

from ...dataset.reader import Dataset, open_all_tasks
from ...paradigms.declaration import Column, Declaration, Measure
from ...support.errors import InputError
from ...support.yaml_file import validate_settings
from ..settings import AnalysisSettings, Exclusions, ResponderRule
from ..stats.exclusions import EXCLUDED_SUBJECT, require_known_subjects
from .measure import Effects
from .participants import select_participants
from .preparation import PreparedTrials, label_trials
from .responders import find_responders


def prepare_trials(
    trials: pd.DataFrame,
    declaration: Declaration,
    settings: AnalysisSettings | None = None,
    participants: pd.DataFrame | None = None,
    *,
    skip_missing: bool = False,
) -> PreparedTrials:
    """Prepare a trial table once for the analysis of any number of measures.

    Args:
        trials: The stored trials, with a `subject` column.
        declaration: The task's declaration.
        settings: The protocol's `analysis` section. If None, the default settings apply.
        participants: One row per `subject`. The settings may refer to its columns.
        skip_missing: Whether to skip a setting whose data are missing, such as an age covariate for
            simulated subjects. The result's `skipped` lists each skipped setting.

    Returns:
        The trials with categorical factors and user-defined measures, and the excluded subjects.

    Raises:
        InputError: If the settings name a column or a level that is not in the tables.
    """
    prepared = label_trials(trials, declaration, settings or AnalysisSettings(), participants)
    rules = prepared.settings.exclusions
    if rules.subjects:
        require_known_subjects(rules.subjects, trials["subject"].astype(str).unique().tolist())
        prepared = replace(prepared, left_out={EXCLUDED_SUBJECT: list(rules.subjects)})
    if rules.non_responders or prepared.settings.responders != ResponderRule():
        try:
            responders = find_responders(prepared)
        except InputError as error:
            skipped = {**prepared.skipped, ("responders", ""): f"analysis.responders: {error}"}
            prepared = replace(prepared, skipped=skipped)
        else:
            if rules.non_responders:
                left_out = {**prepared.left_out, "non_responder": responders.non_responders}
                prepared = replace(prepared, left_out=left_out)
    if prepared.skipped and not skip_missing:
        raise InputError(next(iter(prepared.skipped.values())))
    return prepared


def prepare_derived_measure(
    prepared: PreparedTrials,
    table: pd.DataFrame,
    measure: Measure,
    units: str | None,
    participants: pd.DataFrame | None,
) -> PreparedTrials:
    """Prepare a `table` of values that were derived from `prepared`, so only whole subjects are excluded.

    Args:
        prepared: The trials from which the values were computed.
        table: The columns `subject`, the factors of `measure`, and its column.
        measure: The table's only measure.
        units: The unit of `measure`.
        participants: As for `prepare_trials`.
    """
    columns = {measure.column: Column(description=measure.label, units=units)}
    settings = AnalysisSettings(
        exclusions=Exclusions(subject_sd=prepared.settings.exclusions.subject_sd),
        factors=prepared.settings.factors,
        covariates=prepared.settings.covariates,
    )
    declaration = prepared.declaration.model_copy(update={"measures": (measure,), "columns": columns})
    derived = prepare_trials(table, declaration, settings, participants, skip_missing=True)
    return replace(derived, left_out=prepared.left_out)


def measure_effects(
    data: Dataset | pd.DataFrame | PreparedTrials,
    measure: str | Measure,
    *,
    declaration: Declaration | None = None,
    settings: AnalysisSettings | None = None,
    participants: pd.DataFrame | None = None,
) -> Effects:
    """Compute a measure's effects as the report does, but in the stored unit.

    Args:
        data: A data set; a trial table with a `subject` column; or the result of `prepare_trials`, which
            several measures can share. If a data set has human and other subjects, only humans are used.
        measure: A declared measure, or its column name.
        declaration: The task's declaration. It is required if `data` is a trial table.
        settings: The `analysis` section. By default, that of the data set, or else the default settings.
        participants: For a trial table, one row per `subject`, with factors and covariates.

    Returns:
        The effects: the screened `rows`, `cells`, `contrasts`, `against_zero`, `terms` and all `tests`.
    """
    is_simulated = False
    if isinstance(data, Dataset):
        data = data.select_task(None)
        declaration = declaration or data.declaration
        stored = (data.study.protocol or {}).get("analysis", {})
        is_explicit = settings is not None
        settings = settings or validate_settings(AnalysisSettings, stored, str(data.path), ("analysis",))
        kind = _select_single_kind(data)
        is_simulated = kind == "agent"
        if not is_simulated or is_explicit:
            require_known_subjects(settings.exclusions.subjects, open_all_tasks(data).subjects)
        participants = select_participants(data, kind, settings)
        settings = settings.restrict_to_subjects(participants["subject"].tolist())
        data = data.trials.loc[data.trials["subject"].isin(participants["subject"])]
    if isinstance(data, pd.DataFrame):
        if declaration is None:
            raise InputError(
                "`declaration` is required when `data` is a trial table. Pass that of its data set."
            )
        data = prepare_trials(data, declaration, settings, participants, skip_missing=is_simulated)
    return Effects(data, data.get_measure(measure) if isinstance(measure, str) else measure)


def _select_single_kind(dataset: Dataset) -> str:
    """Return `human` if there are such subjects, or else the first `kind`. Kinds are never pooled."""
    kinds = dataset.participants["kind"]
    if kinds.empty:
        raise InputError(f"{dataset.path} has no trials yet.")
    return "human" if (kinds == "human").any() else kinds.iloc[0]
