"""Checks that each ID has the trials of exactly one participant."""

from collections.abc import Iterator

import numpy as np

from ...numerics import IntArray
from .observed_design import MAX_OFFERED_ROWS, ObservedDesign, split_runs


def check_ids(design: ObservedDesign) -> None:
    """Raise if a few IDs have more or fewer trials than the design gives the others."""
    if "subject" in design.table.roles and len(design.ids) > 1:
        _check_surplus_rows(design)
        if design.table.format.typed:
            _check_divided_ids(design)


def _iter_surplus_candidates(design: ObservedDesign, subject: int, surplus: int) -> Iterator[IntArray]:
    """Yield each set of `surplus` consecutive trials of `subject` that may belong to someone else."""
    indices = np.flatnonzero(design.subjects == subject)
    runs = split_runs(indices)[::-1]
    candidates = [run for run in runs if len(run) == surplus and len(runs) > 1]
    candidates += [part for run in runs if len(run) > surplus for part in (run[-surplus:], run[:surplus])]
    if surplus == 1:
        is_usual = design.sizes == (design.usual_size or design.sizes)
        usual_counts = np.median(design.cell_counts[is_usual], axis=0)
        is_overfull = design.cell_counts[subject] > usual_counts
        candidates += [indices[[index]] for index in np.flatnonzero(is_overfull[design.cells[indices]])]
        candidates.sort(key=lambda run: not is_overfull[design.cells[run[0]]])
    yield from {run[0]: run for run in candidates}.values()


def _check_surplus_rows(design: ObservedDesign) -> None:
    """Raise if a few IDs have more trials than is usual, or if one row interrupts another ID's rows."""
    table, subjects, usual_size = design.table, design.subjects, design.usual_size
    column_name = table.roles["subject"][0]
    if table.format.typed and len(subjects) >= 3 * np.count_nonzero(np.diff(subjects)):
        for index in np.flatnonzero((subjects[:-2] == subjects[2:]) & (subjects[1:-1] != subjects[2:])) + 1:
            subject, owner = subjects[[index, index - 1]].tolist()
            if not design.is_confirmed(subject):
                rows = design.make_mask(np.array([index]))
                owner_id = design.get_id(owner)
                location = table.format_rows(rows)
                answers = [f"--cell {location}:{column_name}={owner_id}", f"--skip-row {location}"]
                problem = f"{design.ids[subject]!r} stands among the rows of {owner_id!r}. Whose is it?"
                keep_answer = design.list_id_answers(subject)[0]
                raise table.make_ambiguity_error(column_name, rows, problem, *answers, keep_answer)
    if usual_size is None:
        usual_size = int(np.median(design.sizes))
        is_surplus = (design.sizes - usual_size == 1) & (design.sizes.sum() == usual_size * len(design.ids))
    else:
        is_surplus = design.sizes - usual_size >= (1 if table.format.typed else 0.75 * usual_size)
    if (
        is_surplus.sum() > max(1, len(design.ids) / 8)
        or table.settings.join_files
        or "session" in design.factors
    ):
        return
    for subject in (subject for subject in np.flatnonzero(is_surplus) if not design.is_confirmed(subject)):
        surplus = int(design.sizes[subject]) - usual_size
        candidates = list(_iter_surplus_candidates(design, subject, surplus))[:MAX_OFFERED_ROWS]
        owners = np.flatnonzero(design.sizes + surplus == usual_size)
        answers = []
        for indices in candidates:
            location = table.format_rows(design.make_mask(indices))
            distances = [abs(np.flatnonzero(subjects == owner) - indices[0]).min() for owner in owners]
            owner_ids = [design.get_id(owner) for owner in owners[np.argsort(distances)[:2]]]
            for owner_id in owner_ids or [f"{design.get_id(subject)}b"]:
                answers.append(f"--cell {location}:{column_name}={owner_id}")
            answers.append(f"--skip-row {location}")
        problem = (
            f"the ID {design.ids[subject]!r} has {design.sizes[subject]:,} trials, but most have "
            f"{usual_size:,}. Do some belong to another participant?"
        )
        rows = design.make_mask(candidates[0] if candidates else np.flatnonzero(subjects == subject))
        raise table.make_ambiguity_error(
            column_name, rows, problem, *answers, *design.list_id_answers(subject)
        )


def _check_divided_ids(design: ObservedDesign) -> None:
    """Raise if one ID has only a single trial, and that is the one that another ID lacks."""
    table, column_name = design.table, design.table.roles["subject"][0]
    usual_size = design.usual_size or int(design.sizes.max())
    if usual_size == 1 and 3 * (design.sizes == 2).sum() > max(len(design.ids), 3):
        usual_size = 2  # a dropout and a divided ID can outnumber the complete participants
    if usual_size not in design.sizes or (usual_size == 2 and not design.within_factors):
        return
    complete_counts = design.cell_counts[design.sizes == usual_size]
    usual_counts = np.median(complete_counts, axis=0)
    is_balanced = (complete_counts == usual_counts).all(axis=1).mean() > 0.5
    owners = np.flatnonzero(design.sizes == usual_size - 1)
    for index in np.flatnonzero(design.sizes[design.subjects] == 1) if len(owners) else ():
        subject, neighbors = int(design.subjects[index]), design.subjects[max(index - 1, 0) : index + 2]
        others = owners[owners != subject]
        for owner in others if len(others) == 1 else np.intersect1d(others, neighbors):
            if is_balanced and (design.cell_counts[[subject, owner]].sum(axis=0) != usual_counts).any():
                continue
            if design.is_confirmed(subject) or design.is_confirmed(owner):
                continue
            answers = []
            for source, target in [(subject, owner), (owner, subject)][: 2 if usual_size == 2 else 1]:
                location = table.format_rows(design.make_mask(np.flatnonzero(design.subjects == source)))
                answers.append(f"--cell {location}:{column_name}={design.get_id(target)}")
            problem = (
                f"{design.ids[subject]!r} has only the trial that {design.ids[owner]!r} lacks. Are they one "
                "participant?"
            )
            rows = design.make_mask(np.array([index]))
            raise table.make_ambiguity_error(
                column_name, rows, problem, *answers, *design.list_id_answers(subject)
            )
