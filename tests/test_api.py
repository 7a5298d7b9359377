"""Tests of the top-level package."""

import inspect
import subprocess
import sys
from importlib import metadata

import pytest

import yokelab
from yokelab import analysis, dataset, runner


def test_yokelab_reexports_public_functions():
    functions = {
        name: getattr(runner, name) for name in runner.__all__ if inspect.isfunction(getattr(runner, name))
    }
    functions |= {"report": analysis.report, "load": dataset.load, "import_tables": dataset.import_tables}
    assert {"run", "fit"} <= functions.keys()
    assert {name: getattr(yokelab, name) for name in functions} == functions


def test_yokelab_version_matches_installed_metadata():
    assert yokelab.__version__ == metadata.version("yokelab")


IMPORT_PROGRAM = """
import sys

def assert_not_imported(*names):
    assert not (imported := sys.modules.keys() & names), imported

import yokelab
assert_not_imported("numpy", "pandas", "pydantic")

from yokelab.runner import check, cli
for name in ("rhi", "acce", "reaching"):
    check(name)
assert_not_imported("torch", "numba", "pandas", "scipy", "psychopy", "mlagents_envs")

import yokelab.analysis.effects
assert_not_imported("matplotlib")

overrides = {"design.repetitions": 1, "design.blocks": 1}
yokelab.run("acce", "acce", 1, overrides=overrides)
yokelab.run("rhi", "rhi", 1, overrides=overrides | {"rhi.duration_s": 2})
assert_not_imported("statsmodels", "torch")

import yokelab.analysis.reporting.builder, yokelab.analysis.reporting.fits.weigert
import yokelab.evaluation.scorecard.plots
assert_not_imported("seaborn")
"""


@pytest.mark.integration
def test_yokelab_imports_each_heavy_library_only_when_it_is_needed(tmp_path):
    subprocess.run([sys.executable, "-P", "-c", IMPORT_PROGRAM], cwd=tmp_path, check=True)
