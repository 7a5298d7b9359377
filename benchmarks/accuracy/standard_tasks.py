"""How well each standard task's built-in protocol measures the scores of the embodied agent."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from yokelab.analysis import compute_scores
from yokelab.protocols.protocol import Protocol
from yokelab.runner import load_protocol
from yokelab.simulation.simulate import make_subject, simulate

from ..harness import Measurement

SLOTS = range(101, 151)
SCORES = {
    "simultaneity": ("window_width", "pss"),
    "temporal-order": ("jnd", "pss"),
    "rhi-2afc": ("jnd",),
    "cce": ("congruency_effect",),
    "pps": ("boundary",),
}


def _simulate_scores(protocol: Protocol, population: Protocol) -> Mapping[str, Any]:
    """Return the scores in `protocol` of the subjects of `population`."""
    subjects = {str(slot): make_subject(protocol, slot) for slot in SLOTS}
    for slot in SLOTS:
        subjects[str(slot)].parameters = make_subject(population, slot).parameters
    simulate(protocol, list(subjects.values()), trials_only=True)
    trials = pd.concat(subject.tables.trials.assign(subject=label) for label, subject in subjects.items())
    return compute_scores(trials, protocol.declaration)


def run_benchmarks() -> Iterator[Measurement]:
    """Yield each score's mean beside that of another session ten times as long, and their correlation."""
    for name, score_names in SCORES.items():
        protocol = load_protocol(name)
        long_protocol = load_protocol(
            name, {"design.repetitions": 10 * protocol.sections.design.repetitions}, seed=2718
        )
        scores, long_scores = (_simulate_scores(task, protocol) for task in (protocol, long_protocol))
        for score in score_names:
            values = scores[score].overall["value"].dropna()
            reference = long_scores[score].overall["value"].reindex(values.index)
            job = f"{name}, {score} of {len(values)} of {len(SLOTS)} agents"
            yield Measurement(f"{job}: mean", values.mean(), "", "long session", reference.mean())
            yield Measurement(f"{job}: correlation with the long session", values.corr(reference), "")
