"""Traces in BIDS physio format: one row per period of a fixed rate, from the session start."""

import io
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
from isal import igzip, isal_zlib

from ..numerics import FloatArray
from ..support.errors import InputError
from .cells import MISSING
from .trial_tables import TRIAL_KEY_COLUMNS, Columns, find_trial_indices

# The type stubs of isal declare this class as an instance.
_CorruptStreamError = cast(type[Exception], isal_zlib.error)


def encode_trace(trace: Columns, trials: Columns) -> tuple[bytes, dict[str, Any]]:
    """Return the content of a `_physio.tsv.gz` and the timing entries of its sidecar.

    Each sample is written to the nearest free row and keeps its exact `time`. Rows between samples are `n/a`,
    so that tools that derive time from the row index align samples with events. There is no header, as BIDS
    requires, and no gzip timestamp, so that equal data give equal bytes.
    """
    from .number_formatting import encode_numbers  # lazy: loads numba, which only traces need

    trial_indices = find_trial_indices(trials, trace)
    times = np.asarray(trials["start_time"][trial_indices] + trace["time"], float)
    rate = _estimate_sampling_rate(times, np.flatnonzero(np.diff(trial_indices)) + 1)
    cumulative_gaps = np.maximum.accumulate(np.rint(times * rate).astype(int) - np.arange(len(times)))
    gap_counts = np.diff(cumulative_gaps.clip(0), prepend=0)

    digits = np.array([8 if name == "time" else 6 for name in trace])
    text = encode_numbers(np.array([*trace.values()], float), digits, gap_counts)
    return igzip.compress(text, compresslevel=1, mtime=0), {"SamplingFrequency": rate, "StartTime": 0}


def _estimate_sampling_rate(times: FloatArray, trial_starts: Any) -> float:
    """Return the highest mean sampling rate of the longer trials, so that each has enough rows."""
    segments = [segment for segment in np.split(times, trial_starts) if (segment[-1:] > segment[:1]).any()]
    if not segments:
        return 1.0
    median_length = np.median([len(segment) for segment in segments])
    return round(
        float(
            max(
                (len(segment) - 1) / (segment[-1] - segment[0])
                for segment in segments
                if len(segment) >= median_length
            )
        ),
        3,
    )


def read_trace(path: Path, names: Sequence[str], columns: Collection[str] | None = None) -> pd.DataFrame:
    """Read the samples of a `_physio.tsv.gz`, without filler rows. Key columns are always read."""
    used_columns = (
        None if columns is None else [name for name in names if name in TRIAL_KEY_COLUMNS or name in columns]
    )
    try:
        text = io.BytesIO(igzip.decompress(path.read_bytes()))
        table = pd.read_csv(
            text, sep="\t", names=list(names), usecols=used_columns, na_values=MISSING, dtype=float
        )
        return table.dropna(subset=TRIAL_KEY_COLUMNS).astype(dict.fromkeys(TRIAL_KEY_COLUMNS, int))
    except (OSError, EOFError, ValueError, KeyError, _CorruptStreamError) as error:
        raise InputError(f"{path}: cannot be read: {error}") from None
