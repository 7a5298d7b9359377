"""Tests of the architecture rules that no linter checks."""

import ast
import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import get_args

from yokelab.agent.registry import AGENTS, ENVIRONMENTS
from yokelab.agent.stage import AGENT_RECORDING
from yokelab.paradigms.arm import ARM_ACCELERATION
from yokelab.paradigms.primitives import Primitive
from yokelab.paradigms.registry import PARADIGMS

ROOT = Path(__file__).parents[1]
SOURCES = sorted(
    path.relative_to(ROOT) for marker in ROOT.glob("*/__init__.py") for path in marker.parent.rglob("*.py")
)
SPECIFIC_MODULES = (
    # Registries, and the names that stored data and users' own tasks share.
    "agent/registry.py",
    "paradigms/registry.py",
    "paradigms/conventions.py",
    "dataset/version_1.py",
    "fitting/registry.py",
    # The tasks.
    "paradigms/tasks/acce/",
    "paradigms/tasks/cce.py",
    "paradigms/tasks/moving_hand/",
    "paradigms/tasks/pps.py",
    "paradigms/tasks/questionnaire_task.py",
    "paradigms/tasks/reaching.py",
    "paradigms/tasks/rhi/",
    "paradigms/tasks/rhi_2afc.py",
    "paradigms/tasks/timing.py",
    "analysis/effects/rhi.py",
    "dataset/importing/tasks/",
    # The analysis of Weigert et al., and that of the drift-diffusion model.
    "fitting/weigert/",
    "analysis/reporting/fits/weigert.py",
    "analysis/reporting/sections/diffusion.py",
    "models/diffusion.py",
    # The replications of two papers.
    "evaluation/replication/",
    "runner/replicating.py",
    # The agents, their shared components, and the command that trains their decoder.
    "runner/training.py",
    "runner/commands/training.py",
    "agent/response_model.py",
    "agent/choice_agent.py",
    "agent/models/",
    "agent/motor/",
    "agent/vision/visual_agent.py",
)


@cache
def list_nodes(path):
    """Return the syntax nodes of the module at `path`, starting with the module itself."""
    return list(ast.walk(ast.parse((ROOT / path).read_bytes())))


def collect_string_literals(path):
    """Return the string literals in the module at `path`."""
    return {
        node.value
        for node in list_nodes(path)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }


def test_generic_code_names_no_builtin_task_factor_or_agent():
    names = {*PARADIGMS, *AGENTS, "congruent", "sync", "async", "drift_cm", "ownership"}
    names |= {factor for paradigm in PARADIGMS.values() for factor in paradigm.declaration.factors}
    generic_modules = [path for path in SOURCES if not path.as_posix().startswith(SPECIFIC_MODULES)]
    assert len(generic_modules) > 100
    matches = {path.as_posix(): collect_string_literals(path) & names for path in generic_modules}
    # This module reads the field `Measure.direction`, which has the name of a factor.
    assert matches.pop("analysis/reporting/task_texts.py") == {"direction"}
    assert {path: literals for path, literals in matches.items() if literals} == {}


def test_paradigms_name_no_agent_signal():
    names = {name for agent in AGENTS.values() for name in (*agent.signals, *agent.columns)}
    names |= {AGENT_RECORDING, "believed_drift_cm"}
    matches = {
        path.as_posix(): collect_string_literals(path) & names
        for path in SOURCES
        if path.parts[0] == "paradigms"
    }
    # The arm declares its action, of which agents also store a copy.
    assert matches.pop("paradigms/arm.py") == set(ARM_ACCELERATION.signals)
    # A trial column of the rubber-hand illusion, which is scored from answers, has the name of a signal.
    for module in ("batch", "paradigm", "settings"):
        matches[f"paradigms/tasks/rhi/{module}.py"].discard("seen_shift_cm")
    assert {path: literals for path, literals in matches.items() if literals} == {}


def test_generic_code_names_no_external_environment():
    for name in ENVIRONMENTS.keys() - {"built-in"}:
        own_modules = ("agent/registry.py", f"agent/environments/{name}/")
        assert [
            path
            for path in SOURCES
            if not path.as_posix().startswith(own_modules)
            and name in (ROOT / path).read_text(encoding="utf-8").lower()
        ] == []


def test_source_directories_are_packages():
    """`setup.py` installs the directories that have an `__init__.py`."""
    assert {path.parent for path in SOURCES} == {
        path.parent for path in SOURCES if path.name == "__init__.py"
    }


def test_class_names_are_unique():
    counts = Counter(
        node.name.lstrip("_")
        for path in SOURCES
        for node in list_nodes(path)[0].body
        if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in counts.items() if count > 1] == []


def test_generic_code_names_no_stimulus_type():
    primitive_modules = (
        "paradigms/tendon_vibration.py",
        # The types, their stored form, and the code that presents each primitive.
        "paradigms/stimuli.py",
        "paradigms/primitives.py",
        "human/display.py",
        "human/media.py",
        "human/session/scene.py",
        "human/session/forms.py",
        "human/desktop/window.py",
        "human/web/drawables.py",
        "human/web/headset.py",
        "analysis/reporting/animation/top_view.py",
        "agent/environments/world.py",
        "agent/environments/planar_hands.py",
        "agent/environments/environment.py",
        # Tasks and models, which may know the types that they use.
        "paradigms/tasks/",
        "agent/strokes.py",
        *SPECIFIC_MODULES,
    )
    class_names = {primitive_type.__name__ for primitive_type in get_args(Primitive)}
    type_names = {primitive_type.type_name for primitive_type in get_args(Primitive)}
    matches = []
    for path in (path for path in SOURCES if not path.as_posix().startswith(primitive_modules)):
        nodes = list_nodes(path)
        imported_names = {
            alias.name
            for node in nodes
            if isinstance(node, ast.ImportFrom) and (node.module or "").endswith(("stimuli", "paradigms"))
            for alias in node.names
        }
        annotation_nodes = {
            child
            for node in nodes
            for annotation in (getattr(node, "annotation", None), getattr(node, "returns", None))
            if annotation
            for child in ast.walk(annotation)
        }
        for node in set(nodes) - annotation_nodes:
            is_type_use = isinstance(node, ast.Name) and node.id in class_names & imported_names
            is_name_test = (
                isinstance(node, ast.Compare)
                and any(getattr(child, "value", None) in type_names for child in ast.walk(node))
                and re.search("senses|type_name", ast.unparse(node))
            )
            if is_type_use or is_name_test:
                matches.append(f"{path}:{node.lineno}")
    assert matches == []
