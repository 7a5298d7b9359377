"""Each subject's derived scores: their definitions, their distribution, and why some are missing."""

from collections.abc import Iterator

import pandas as pd

from ....support.errors import InputError
from ....support.text_formatting import format_list, format_subjects, lowercase_first
from ...effects.curves import X
from ...effects.scores import SubjectScores
from ...models.psychometric.individual import is_one_sided
from ...scores import FIT_PREFIX
from ..content import Item, Method, Omission, ReportWarning, Table
from ..groups import Group
from ..score_measures import get_score_unit, is_mostly_scored
from ..score_sentences import describe_curve_scores

TITLE = "Scores"
ORDER = 28


def describe_group(group: Group) -> Iterator[Item]:
    """Yield a summary of the scores that are not plain means, and a file of their values and causes."""
    rows, tables = [], []
    for name, scores in group.scores.items():
        if not (scores.score.is_derived or name.startswith(FIT_PREFIX)):
            continue
        try:
            cells = scores.cells if scores.estimator.factors else None
            tables.append(pd.concat([scores.overall.reset_index(), cells]).assign(score=name))
        except InputError:  # The section on the measure or its curve gives the reason.
            continue
        unit, scale = get_score_unit(scores)
        values = scores.overall["value"] * scale
        summary = {"n": values.count(), "mean": values.mean(), "sd": values.std(), "median": values.median()}
        rows.append({"score": scores.score.label, "name": name, "unit": unit or None, **summary})
        if scores.score.curve:
            yield from _iter_curve_items(group, scores)
    if rows:
        note = "The name is that of the score in the wide table, in a hypothesis and in a correlation."
        yield Table("scores", "The subjects’ overall scores", pd.DataFrame(rows), note, decimals=2)
        table = pd.concat(tables, ignore_index=True)
        table = table[list(dict.fromkeys(["subject", "score", *table]))]
        note = "Values are in the stored units. A row without factor levels has the overall score."
        yield Table(
            "subject-scores", "Each subject’s scores, or why one is missing", table, note, part="files"
        )


def _iter_curve_items(group: Group, scores: SubjectScores) -> Iterator[Item]:
    estimator, label = scores.estimator, lowercase_first(scores.score.label)
    curve = estimator.curve
    assert curve
    has_fixed_center = is_one_sided(curve, estimator.rows[X].to_numpy())
    if has_fixed_center and scores.score.parameter == "location":
        return
    if curve.shape != "boundary":
        topic = "analysis" if is_mostly_scored(scores) else "details"
        labels = map(group.names.get_label, estimator.factors)
        yield Method(describe_curve_scores(curve, has_fixed_center, labels), topic=topic)
    analyzed = scores.overall.loc[scores.overall.index.isin(estimator.target_rows["subject"].unique())]
    causes = format_list(
        f"{cause} ({format_subjects(list(rows.index))})" for cause, rows in analyzed.groupby("cause")
    )
    missing_count = analyzed["value"].isna().sum()
    text = (
        f"There is no {label} for {missing_count:,} of {group.format_subject_count(len(analyzed))}: {causes}."
    )
    if missing_count and scores.score.name in group.score_outcomes:
        yield ReportWarning(f"{text} Its tests describe only the others.")
    elif missing_count:
        yield Omission(f"Tests of the subjects’ {label}", text)
