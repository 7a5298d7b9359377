import sys

import pytest
from packaging import markers

from yokelab.paradigms import InputError
from yokelab.runner import run, train
from yokelab.support.extras import format_install_instructions

LINUX = {"sys_platform": "linux", "platform_machine": "x86_64"}
WINDOWS = {"sys_platform": "win32", "platform_machine": "AMD64"}
INTEL_MAC = {"sys_platform": "darwin", "platform_machine": "x86_64"}
APPLE_SILICON_MAC = {"sys_platform": "darwin", "platform_machine": "arm64"}


@pytest.mark.parametrize(
    ("module", "options", "extra", "requirement"),
    [
        ("distributed", {"scheduler": "tcp://127.0.0.1:1"}, "cluster", "dask[distributed]>="),
        ("mlagents_envs", {"overrides": {"simulation.unity": {}}}, "unity", "mlagents-envs==0.28.0"),
        ("torch", {"overrides": {"agent.model": "deep"}}, "deep", "torch>="),
    ],
)
def test_run_names_install_command_of_missing_extra(
    tmp_path, monkeypatch, module, options, extra, requirement
):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=f"needs yokelab's `{extra}` extra") as raised:
        run("rhi", tmp_path / "out", 2, **options)
    assert f'{sys.executable} -m pip install "{requirement}' in str(raised.value)


def test_train_names_missing_deep_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match="needs yokelab's `deep` extra"):
        train(out=tmp_path / "decoder.safetensors")


@pytest.mark.parametrize(
    ("extra", "system", "python_version", "expected"),
    [
        ("human", LINUX, "3.12", '-m pip install "psychopy>='),
        ("human", LINUX, "3.13", "Install Python 3.11"),
        ("human", WINDOWS, "3.11", '-m pip install "psychopy>='),
        ("human", WINDOWS, "3.12", "Install Python 3.11"),
        ("deep", APPLE_SILICON_MAC, "3.13", '-m pip install "torch>='),
        ("deep", INTEL_MAC, "3.11", "cannot be installed here: torch"),
    ],
)
def test_format_install_instructions_depends_on_platform(
    monkeypatch, extra, system, python_version, expected
):
    environment = markers.default_environment() | system | {"python_version": python_version}
    monkeypatch.setattr(markers, "default_environment", lambda: dict(environment))
    assert expected in format_install_instructions(extra)
