"""The candidate designs of `recover`: their protocols, names and durations."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ...protocols.battery import Battery
from ...protocols.loading import ProtocolSource
from ...support.errors import InputError
from .sweeps import Sweep


def is_agent_key(key: str) -> bool:
    """Return whether the dotted `key` is in the `agent` section of a protocol or of one of its tasks."""
    parts = key.split(".")
    return "agent" in (parts[2:3] if parts[0] == "tasks" else parts[:1])


def varies_ground_truth(sweep: Sweep) -> bool:
    """Return whether the variants of `sweep` differ in their true parameters, so are not only designs."""
    return sweep.key == "seed" or is_agent_key(sweep.key or "")


def add_designs(sweep: Sweep, sources: Sequence[ProtocolSource], overrides: Mapping[str, Any]) -> Sweep:
    """Return `sweep` with each of `sources` at each swept value, and with the seed and agent of `sweep`."""
    if not sources:
        return sweep
    if varies_ground_truth(sweep):
        raise InputError(
            f"--sweep {sweep.key} changes the true parameters, which must be equal in all designs. Omit it "
            "or --design."
        )
    base = sweep.base.get_task(sweep.task)
    section = base.resolved()["agent"]
    changes = {key: value for key, value in overrides.items() if not is_agent_key(key)}
    changes["agent.model"] = base.agent
    changes |= {f"agent.{key}": value for key, value in section.items() if key != "model"}
    swept = {sweep.key: sweep.values} if sweep.key else None
    sweeps, names = [sweep], [sweep.base.name]
    for source in sources:
        try:
            sweeps.append(design := Sweep.load(source, changes, swept, base.sections.seed, sweep.task))
        except InputError as error:
            raise InputError(
                f"--design number {len(sweeps)}, with the first protocol's agent: {error}"
            ) from None
        name = design.base.name
        if name in names and isinstance(source, str | Path):  # a copied file keeps the `name` of its original
            name = Path(source).stem
        names.append(f"{name} ({len(names) + 1})" if name in names else name)
    return replace(
        sweep,
        values=[*sweep.values] * len(sweeps),
        batteries=[battery for design in sweeps for battery in design.batteries],
        design_names=[name for name in names for _ in sweep.values],
    )


def format_design(sweep: Sweep, index: int) -> str:
    """Return the name of the variant at `index`, such as `rhi-window, repetitions=6`."""
    return ", ".join(
        f"{key.rpartition('.')[2]}={value}" if key == sweep.key else value
        for key, value in sweep.get_label(index).items()
    )


def tabulate_designs(sweep: Sweep, setup_minutes: float) -> pd.DataFrame:
    """Return the `subjects` of each distinct variant and the `minutes` of one of them, by its name."""
    rows = {
        format_design(sweep, index): {
            "subjects": variant.sections.simulation.subjects,
            "minutes": _estimate_minutes(battery, sweep.task) + setup_minutes * len(variant.sessions),
        }
        for index, (battery, variant) in enumerate(zip(sweep.batteries, sweep.variants, strict=True))
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def _estimate_minutes(battery: Battery, task: str | None) -> float:
    """Return a participant's time in all sessions of `task`, as a mean over the counterbalancing slots."""
    protocol = battery.get_task(task)
    durations_s = [
        battery.estimate_duration_s({protocol.task_name: protocol.plan(slot, session)})
        for slot in range(1, battery.slot_count + 1)
        for session in protocol.sessions
    ]
    return sum(durations_s) / battery.slot_count / 60
