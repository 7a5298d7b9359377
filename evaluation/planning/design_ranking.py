"""The ranking of candidate designs by the information that they give in a minute of a participant's time.

Each measure is zero for a design that gives no information, and grows about in proportion to the number of
trials. A selection rate or 1 / MSE would not, so dividing it by time would favor the shortest design.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ...analysis.result import TAIL_PROBABILITY
from ...numerics import FloatArray
from ...support.text_formatting import format_list

_MIN_PAIRS = 4
"""The minimum number of true values and estimates from which a precision is computed."""
_MAX_NAME_LENGTH = 24
"""If the name of a design is longer, the conclusions refer to the designs by number."""
_RATE_COLUMNS = ["per_minute", "low", "high"]


def rank_by_separation(advantages: pd.DataFrame, designs: pd.DataFrame) -> pd.DataFrame:
    """Rank designs by the true model's held-out advantage for each minute of each participant.

    Args:
        advantages: For each study, its `design` and `setting`, the `advantage` of its true model, and the
            fraction of the selection that went to that model (`accuracy`).
        designs: The `subjects` and `minutes` of each design, indexed by its name.
    """
    by_setting = advantages.pivot_table("advantage", "setting", "design")[designs.index].to_numpy()
    rates = by_setting / (designs["subjects"] * designs["minutes"]).to_numpy()
    leave_one_out = (rates.sum(axis=0) - rates) / (len(rates) - 1)
    means = advantages.groupby("design")[["accuracy", "advantage"]].mean()
    return _rank_designs(designs.join(means), rates.mean(axis=0), leave_one_out)


def rank_by_precision(pairs: pd.DataFrame, designs: pd.DataFrame) -> pd.DataFrame:
    """Rank designs by the precision of each parameter's estimates for each minute.

    The precision is slope² / residual variance, in the regression of the estimates on the true values. It is
    1 / MSE for an unbiased estimate, but does not count what a prior or a starting value contributes.

    Args:
        pairs: Each `truth` and `estimate`, with its `design`, `setting`, `model`, `level` (group or person),
            `parameter` and `scale`. A design without any pair of a parameter has the precision 0.
        designs: As for `rank_by_separation`.
    """
    keys = ["model", "level", "parameter", "scale"]
    tables = []
    pairs = pairs.dropna(subset=["truth", "estimate"]).sort_values(keys[:2], kind="stable")
    for key, rows in pairs.groupby(keys, sort=False):
        x, y = (rows[name] - rows["truth"].mean() for name in ("truth", "estimate"))
        if np.ptp(x) <= 1e-9 * rows["truth"].abs().max():
            continue
        moments = pd.DataFrame({"n": 1.0, "x": x, "y": y, "xx": x * x, "xy": x * y, "yy": y * y})
        cells = pd.MultiIndex.from_product([rows["setting"].unique(), designs.index])
        sums = moments.groupby([rows["setting"], rows["design"]]).sum().reindex(cells, fill_value=0)
        sums = sums.to_numpy().reshape(-1, len(designs), moments.shape[1])
        total = sums.sum(axis=0)
        minutes = (designs["minutes"] * (designs["subjects"] if key[1] == "group" else 1)).to_numpy()
        roots = _compute_root_precision(total)
        columns = designs.assign(
            rmse=((y - x) ** 2).groupby(rows["design"]).mean() ** 0.5, precision=np.maximum(roots, 0) ** 2
        )
        # The sampling distribution of the square root is closer to normal.
        table = _rank_designs(
            columns, roots / minutes**0.5, _compute_root_precision(total - sums) / minutes**0.5
        )
        table[_RATE_COLUMNS] = table[_RATE_COLUMNS].clip(lower=0) ** 2
        tables.append(pd.DataFrame(dict(zip(keys, key, strict=True)), table.index).join(table))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _compute_root_precision(sums: FloatArray) -> FloatArray:
    """Return slope / residual SD from the sums of 1, x, y, x², xy and y² along the last axis of `sums`."""
    n, x, y, xx, xy, yy = np.moveaxis(sums, -1, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        xx, xy, yy = xx - x * x / n, xy - x * y / n, yy - y * y / n
        root = xy / xx / np.sqrt(np.maximum(yy - xy * xy / xx, 1e-12 * xx) / (n - 2))
    return np.where(n == 0, 0, np.where(n < _MIN_PAIRS, np.nan, root))


def _rank_designs(designs: pd.DataFrame, rates: FloatArray, leave_one_out: FloatArray) -> pd.DataFrame:
    """Return `designs`, best first, with `rates`, their jackknife intervals, and the column `is_worse`.

    `leave_one_out` has the rates without each setting, as settings × designs. The comparisons with the best
    design are paired by setting, and Bonferroni-corrected.
    """
    df = len(leave_one_out) - 1
    best = np.nan_to_num(rates, nan=-np.inf).argmax()
    margins = special.stdtrit(df, 1 - TAIL_PROBABILITY) * leave_one_out.std(axis=0) * df**0.5
    difference_se = (leave_one_out[:, [best]] - leave_one_out).std(axis=0) * df**0.5
    critical_t = special.stdtrit(df, 1 - TAIL_PROBABILITY / (len(rates) - 1))
    table = designs.assign(
        per_minute=rates,
        low=rates - margins,
        high=rates + margins,
        is_worse=rates[best] - rates > critical_t * difference_se,
    )
    return table.rename_axis("design").reset_index().sort_values("per_minute", ascending=False, kind="stable")


def _describe_verdict(table: pd.DataFrame, quantity: str) -> str:
    """Return a clause that names the best design in the ranked `table`, or those that may be the best."""
    candidates = table.loc[~table["is_worse"], "design"].tolist()
    if not (table["low"] > 0).any():
        return f"no design's {quantity} is shown to exceed 0"
    if len(candidates) == 1:
        return f"{candidates[0]} gives the most {quantity} per minute"
    worse = table.loc[table["is_worse"], "design"].tolist()
    clause = f"cannot be told apart in {quantity} per minute"
    if not worse:
        return f"the {len(candidates)} designs {clause}"
    return f"{format_list(candidates)} {clause}, and the best of them exceeds {format_list(worse)}"


def list_conclusions(
    tables: Mapping[str, pd.DataFrame], models: list[str], designs: Sequence[str]
) -> list[str]:
    """Return sentences about the tables `separation` and `precision`, for those that `tables` has."""
    if max(map(len, designs)) <= _MAX_NAME_LENGTH:
        return [*_iter_conclusions(tables, models)]
    labels = {name: f"design {number}" for number, name in enumerate(designs, 1)}
    rankings = {
        name: tables[name].assign(design=tables[name]["design"].map(labels))
        for name in tables.keys() & {"separation", "precision"}
    }
    sentences = [*_iter_conclusions(rankings, models)]
    legend = f"Here, {'; '.join(f'{label} is {name}' for name, label in labels.items())}."
    return [sentences[0], legend, *sentences[1:]] if sentences else []


def _iter_conclusions(tables: Mapping[str, pd.DataFrame], models: list[str]) -> Iterator[str]:
    if (separation := tables.get("separation")) is not None:
        best: Any = separation.iloc[0]
        yield (
            f"For {format_list(models)}, {_describe_verdict(separation, 'separation')}. With "
            f"{best['design']}, the true model's held-out advantage is {best['per_minute']:z.2g} for each "
            f"minute of each participant (95% interval {best['low']:z.2g} to {best['high']:z.2g}), and it is "
            f"selected in {best['accuracy']:.0%} of the studies."
        )
    if (precision := tables.get("precision")) is not None:
        parameters: dict[tuple[Any, Any, str], list[Any]] = {}
        for (model, level, name), rows in precision.groupby(["model", "level", "parameter"], sort=False):
            verdict = _describe_verdict(rows.sort_values("design"), "precision")
            parameters.setdefault((model, level, verdict), []).append(name)
        for (model, level, verdict), names in parameters.items():
            owner = "the group's" if level == "group" else "a person's"
            yield f"For {owner} {format_list(names)} in {model}, {verdict}."
    rankings = [table for table in (separation, precision) if table is not None]
    if any((~table["is_worse"]).sum() > len(table) / table["design"].nunique() for table in rankings):
        yield "Where designs cannot be told apart, more --settings may separate them."
