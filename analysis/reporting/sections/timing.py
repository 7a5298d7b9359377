"""Timing quality: planned against delivered times, and dropped frames."""

from collections.abc import Iterator
from functools import partial
from typing import get_args

import pandas as pd

from ....paradigms.stimulus import Modality
from ....support.text_formatting import format_count, format_list, format_subjects
from ...figures import plot_cells
from ...stats.groups import summarize_cells
from ..apa_format import format_number, format_quantity
from ..content import Figure, Finding, Item, Omission, ReportWarning, Table
from ..groups import Group
from ..panels import PAGE_WIDTH_INCHES, Panel, draw_panels

TITLE = "Timing"
ORDER = 80
_LATE_THRESHOLD_MS = 25
"""About one and a half frames at 60 Hz."""
_WARNING_FRACTION = 0.05
_WARNING_FRAME_COUNT = 30
"""Half a second at 60 Hz."""


def describe_group(group: Group) -> Iterator[Item]:
    """Yield the dropped frames, and the deviations of the stimuli from their planned times."""
    if "dropped_frames" in group.trials and group.trials["dropped_frames"].notna().any():
        yield from _iter_dropped_frame_items(group)
    events = group.dataset.events
    if events.empty:
        return
    stimuli = events.loc[(events["event"] == "stimulus") & events["subject"].isin(group.subjects)]
    stimuli = stimuli.assign(delay=1000 * (stimuli["delivered"] - stimuli["planned"]))
    if unmeasured := sorted(stimuli.loc[stimuli["delay"].isna(), "trial_type"].unique()):
        yield Omission(
            f"Timing of {format_list(unmeasured)}",
            "Delivered times were not measured for all of these stimuli.",
        )
    if not (stimuli := stimuli.dropna(subset="delay")).empty:
        yield from _iter_delay_items(group, stimuli)


def _iter_dropped_frame_items(group: Group) -> Iterator[Item]:
    dropped = group.trials.dropna(subset="dropped_frames").groupby("subject", sort=False)["dropped_frames"]
    rows = pd.DataFrame(
        {
            "n_trials": dropped.size(),
            "affected": dropped.agg(lambda counts: (counts > 0).sum()),
            "frames": dropped.sum(),
            "most": dropped.max(),
        }
    )
    affected = rows.loc[rows["frames"] > 0].sort_values("frames", ascending=False, kind="stable")
    affected.loc["all subjects"] = {**rows.sum(), "most": rows["most"].max()}
    headers = {
        "affected": "Trials with a dropped frame",
        "frames": "Frames dropped",
        "most": "Most in one trial",
    }
    note = "A subject without a dropped frame is not listed."
    table = Table(
        "dropped-frames", "Dropped frames", affected.astype(int).reset_index(), note, headers, part="quality"
    )
    total = table.rows.iloc[-1]
    text = f"Frames were dropped in {total['affected']:,} of {format_count(total['n_trials'], 'trial')}."
    yield from (table, Finding(text, [table]))
    if total["affected"] > _WARNING_FRACTION * total["n_trials"]:
        yield ReportWarning(text)
    if labels := rows.index[rows["most"] >= _WARNING_FRAME_COUNT].tolist():
        yield ReportWarning(
            f"For {format_subjects(labels)}, {_WARNING_FRAME_COUNT} or more frames were dropped in one trial "
            f"(up to {total['most']:,}). Dropped frames alone exclude no trial."
        )


def _summarize_delays(name: str, delays: pd.Series) -> dict[str, object]:
    return {
        "stimulus": name,
        "n": len(delays),
        "mean": delays.mean(),
        "sd": delays.std(),
        "median": delays.median(),
        "percentile_99": delays.abs().quantile(0.99),
        "largest": delays.abs().max(),
        "late": int((delays.abs() > _LATE_THRESHOLD_MS).sum()),
    }


def _iter_delay_items(group: Group, stimuli: pd.DataFrame) -> Iterator[Item]:
    rows = [
        _summarize_delays(str(channel), delays) for channel, delays in stimuli.groupby("trial_type")["delay"]
    ]
    ranks = {
        channel: get_args(Modality).index(traits.modality)
        for channel, traits in group.declaration.get_channel_traits().items()
    }
    onsets = stimuli.assign(rank=stimuli["trial_type"].map(ranks).astype(float)).loc[
        stimuli["value"] != "off"
    ]
    pairs = onsets.loc[onsets["rank"] > 0].merge(onsets, on=[*group.dataset.keys, "planned"])
    pairs = pairs.loc[pairs["rank_x"] > pairs["rank_y"].fillna(0)]  # Felt minus heard minus seen.
    for channels, pair_rows in pairs.groupby(["trial_type_x", "trial_type_y"]):
        rows.append(
            _summarize_delays(" minus ".join(map(str, channels)), pair_rows["delay_x"] - pair_rows["delay_y"])
        )
    rows.append(total := _summarize_delays("all stimuli", stimuli["delay"]))
    note = "The percentile and the largest value are of absolute differences."
    if not pairs.empty:
        note += " A row with “minus” is the asynchrony of stimuli that were planned to coincide."
    if group.kind == "agent":
        note += " On the simulated clock, a delay comes only from the time step."
    if group.dataset.study.is_in_browser:
        note += " The delivered times are those that the browsers reported, and were not measured physically."
    headers = {"percentile_99": "99th percentile", "late": f"Beyond {_LATE_THRESHOLD_MS} ms"}
    table = Table(
        "timing", "Delivered minus planned times (ms)", pd.DataFrame(rows), note, headers, 1, "quality"
    )
    total = table.rows.iloc[-1]
    text = (
        f"Stimuli came a median of {format_quantity(total['median'], 1, 'ms')} after their planned time, "
        "and at "
        f"most {format_number(total['largest'], 1)} ms from it; {total['late']:,} of {total['n']:,} were "
        f"off by more than {_LATE_THRESHOLD_MS} ms."
    )
    yield from (table, Finding(text, [table]))
    if total["late"] > _WARNING_FRACTION * total["n"]:
        yield ReportWarning(text)
    if group.kind != "agent" and stimuli["subject"].nunique() > 1:
        plot = partial(plot_cells, summarize_cells(stimuli, "delay", ["trial_type"]), "trial_type")
        draw = partial(draw_panels, [Panel(plot, "Stimulus", "Delivered − planned (ms)", has_zero_line=True)])
        note = "Small marks are the subjects’ means; large marks are their mean, with its 95% CI."
        size = (PAGE_WIDTH_INCHES * 0.8, 2.5)
        yield Figure("timing", "Delay of the stimuli", draw, note, size, part="quality")
