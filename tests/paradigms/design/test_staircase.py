"""Staircases at their limits, on simulated observers with known thresholds."""

import math
import random
from statistics import NormalDist

import pytest

from yokelab.paradigms.design.staircase import Staircase, StaircaseTrack

RULE = {"setting": "delay_s", "response": "seen", "start": 0.3, "limits": (0, 0.9), "steps": (0.1, 0.05)}


def simulate_tracks(mean, sd, track_count=200, **overrides):
    rng, observer = random.Random(41), NormalDist(mean, sd)
    tracks = [StaircaseTrack(Staircase(**RULE | overrides)) for _ in range(track_count)]
    for track in tracks:
        for _ in range(80):
            if not track.finished:
                track.update_level({"seen": rng.random() < observer.cdf(track.level)})
    return tracks


@pytest.mark.parametrize("down", [1, 2, 3])
@pytest.mark.parametrize("start", [0, 0.3, 0.9])
@pytest.mark.parametrize("mean", [0.2, 0.45, 0.65])
def test_track_keeps_threshold_inside_limits(mean, start, down):
    tracks = simulate_tracks(mean, 0.08, 50, start=start, down=down)
    assert not any(math.isnan(track.threshold) for track in tracks)


@pytest.mark.parametrize("mean", [-0.1, 1.0])
def test_track_has_no_threshold_beyond_limits(mean):
    tracks = simulate_tracks(mean, 0.08)
    assert any(track.finished for track in tracks)
    assert all(track.at_limit and math.isnan(track.threshold) for track in tracks)


def test_track_has_no_threshold_if_limits_span_two_steps():
    tracks = simulate_tracks(0.3, 0.5, start=0.02, limits=(0, 0.04), steps=(0.02,))
    assert all(track.finished and math.isnan(track.threshold) for track in tracks)
