"""The part of a stored fit that may be shared."""

from pathlib import Path

from ..fit_record import FitRecord, HeldOutPredictions
from ..fits import select_trials_by_kind
from ..reader import hash_trials
from .redaction import map_strings, redact_setting
from .view import SharedDataset


def has_default_name(directory: Path, record: FitRecord) -> bool:
    """Return whether the name of the fit's `directory` has only its task and its model."""
    return directory.name == "-".join(filter(None, ["fit", record.task, record.model]))


def share_fit(record: FitRecord, dataset: SharedDataset) -> FitRecord:
    """Return the `record` of a fit that is not stale, as if it had been fitted to the shared trials."""
    content = record.model_dump(mode="json") | {"dataset_trials": record.dataset_trials}
    content |= map_strings({key: content[key] for key in ("model", "comparison")}, redact_setting)
    content |= map_strings({key: content[key] for key in ("description", "flags")}, dataset.redact_text)
    if rows := content["tables"].get("subjects"):
        indices = {label: index for index, label in enumerate(dataset.subjects)}
        rows = [row | {"subject": dataset.labels[row["subject"]]} for row in rows]
        content["tables"]["subjects"] = sorted(rows, key=lambda row: indices[row["subject"]])
    if record.exclusions and (reasons := record.exclusions.exclusions.get("subjects")):
        reasons = map_strings(reasons, dataset.redact_text)
        content["exclusions"]["exclusions"]["subjects"] = dict(
            sorted((dataset.labels[label], reasons[label]) for label in reasons if label in dataset.labels)
        )
    content["held_out"] = _share_held_out(record.held_out, dataset)
    if record.trials_hash or dataset.is_export:
        content["trials_hash"] = hash_trials(select_trials_by_kind(dataset, record.kind))
    return FitRecord.model_validate(content)


def _share_held_out(held_out: HeldOutPredictions, dataset: SharedDataset) -> HeldOutPredictions:
    """Return `held_out` with the shared labels and in their order, which does not reveal the stored order."""
    if dataset.subjects == dataset.source.subjects and not held_out.cases:
        return held_out
    indices = {label: index for index, label in enumerate(dataset.subjects)}
    cases = [dataset.labels[label] for label in held_out.cases]
    order = sorted(range(len(cases)), key=lambda index: indices[cases[index]])
    changes = {
        "cases": tuple(cases[index] for index in order),
        "scores": tuple(
            scores.model_copy(update={"values": tuple(scores.values[index] for index in order)})
            for scores in held_out.scores
        ),
        "log_likelihoods": held_out.log_likelihoods and (sum(held_out.log_likelihoods),),
    }
    return held_out.model_copy(update=changes) if cases else HeldOutPredictions()
