"""Migration of format version 1 datasets, which get their task's current declaration on loading."""

import json
from pathlib import Path
from typing import Any

from ..paradigms.declaration import Declaration
from ..paradigms.registry import PARADIGMS

_DEFAULTS_FILE = Path(__file__).with_name("version_1_defaults.json")
"""The built-in tasks' defaults at version 1, which its plan hashes omit. Never edit this file."""
_AGENT_DESCRIPTIONS = {
    "deep": "the deep active inference model (after Rood, van Gerven & Lanillos, 2020)",
    "free_energy": "the free-energy model (after Weigert, Lohmann & Butz, 2021)",
    "causal_inference": "the Bayesian causal inference observer (after Samad, Chung & Shams, 2015)",
}


def upgrade_study(stored: dict[str, Any]) -> dict[str, Any]:
    """Convert the content of a version 1 `study.json` to the current version. The file is never modified."""
    declaration = Declaration.model_validate(stored["declaration"])
    protocol = stored.get("protocol")
    defaults = json.loads(_DEFAULTS_FILE.read_bytes())
    upgraded_study = {**stored, "format_version": 3}
    if stored["origin"] == "run" and protocol:
        upgraded_study["agent_description"] = _AGENT_DESCRIPTIONS.get(protocol["agent"]["model"])
    if declaration.task in defaults:
        declaration = _upgrade_declaration(declaration, protocol)
    if protocol and protocol["paradigm"] in defaults:
        upgraded_study["hashed_settings"] = _get_non_default_settings(
            protocol[declaration.task], defaults[declaration.task]
        )
    return upgraded_study | {"declaration": declaration}


def _upgrade_declaration(stored: Declaration, protocol: dict[str, Any] | None) -> Declaration:
    paradigm = PARADIGMS[stored.task]
    current_declaration = paradigm.declaration
    measures = {measure.column: measure for measure in current_declaration.measures}
    changes = {
        "measures": tuple(
            measures.get(measure.column, measure).model_copy(
                update={"label": measure.label, "factors": measure.factors}
            )
            for measure in stored.measures
        ),
        "factor_details": current_declaration.factor_details,
        "clocks": current_declaration.clocks,
        "time_courses": current_declaration.time_courses,
    }
    if protocol and protocol["paradigm"] == stored.task:  # the scale of imported ratings was not stored
        scales = {name: column.scale for name, column in current_declaration.columns.items()}
        changes["columns"] = {
            name: column.model_copy(update={"scale": scales.get(name)})
            for name, column in stored.columns.items()
        }
        added_measures = measures.keys() - {measure.column for measure in stored.measures}
        changes["measures"] += tuple(
            measure
            for measure in current_declaration.measures
            if measure.column in added_measures and measure.column in stored.columns
        )
        levels = {**stored.factors, **protocol["design"]["factors"]}
        changes["procedure"] = paradigm(paradigm.Settings.model_validate(protocol[stored.task])).procedure(
            levels
        )
    return stored.model_copy(update=changes)


def _get_non_default_settings(settings: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _get_non_default_settings(value, defaults[key]) if isinstance(value, dict) else value
        for key, value in settings.items()
        if value != defaults[key]
    }
