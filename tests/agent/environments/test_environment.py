"""Tests of environments and spaces, with the paradigm, environment and agent of examples/pressing.py."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from yokelab.agent import Act, BuiltInWorld
from yokelab.analysis import report
from yokelab.dataset import load
from yokelab.human.session.dry_run import collect_plan_cues
from yokelab.paradigms import Body, InputError, Joint, Space
from yokelab.protocols.stored import load_stored_battery
from yokelab.runner import (
    ContractError,
    check,
    check_agent,
    check_paradigm,
    collect,
    fit,
    load_protocol,
    power,
    run,
)

EXAMPLES = Path(__file__).parents[3] / "examples"
SHORT_OVERRIDES = {"pressing.duration_s": 0.3, "design.repetitions": 1}
STIFFNESS_N_M, FINGER_M, DAMPING_NM_S, CONTACT_M2 = 400, 0.08, 0.16, 1e-4


@pytest.fixture
def protocol_path(tmp_path):
    for name in ("pressing.py", "pressing.yaml"):
        shutil.copy(EXAMPLES / name, tmp_path)
    return tmp_path / "pressing.yaml"


@pytest.fixture
def protocol(protocol_path):
    return load_protocol(protocol_path, SHORT_OVERRIDES)


def test_run_reaches_static_equilibrium_in_custom_environment(protocol_path, tmp_path, mock_figure_rendering):
    data = run(protocol_path, tmp_path / "data", overrides={"agent.parameters.aim_noise_kpa": 0})
    trials = data.trials.merge(data.participants, on="subject")
    final = data.traces("body").groupby(data.keys).last().reset_index().merge(trials, on=data.keys)
    expected_kpa = (final["aim"] * final["target"].map({"light": 10, "firm": 30}).astype(float)).to_numpy()
    force_n = 1000 * expected_kpa * CONTACT_M2
    assert len(final) == 48
    assert final["final_kpa"].to_numpy() == pytest.approx(expected_kpa, rel=1e-3)
    assert final["torque_nm"].to_numpy() == pytest.approx(force_n * FINGER_M, rel=1e-3)
    assert final["flexion_rad"].to_numpy() == pytest.approx(force_n / STIFFNESS_N_M / FINGER_M, rel=1e-3)
    report(data, tmp_path / "report")
    page = next((tmp_path / "report").glob("*.html")).read_text(encoding="utf-8")
    assert "Final pressure" in page
    assert "Fingertip pressure." in page


def test_simulate_follows_exponential_step_response(protocol, subject_simulator):
    class ConstantTorque(protocol.agent):
        def act(self, moment):
            self.set_action("torque", 0.2)

    overrides = {"agent.model": ConstantTorque, "simulation.step_s": 0.0005, "simulation.trace_hz": 50}
    trace = subject_simulator(protocol, overrides)[0].traces["body"]
    time_constant_s = DAMPING_NM_S / (STIFFNESS_N_M * FINGER_M**2)
    expected_kpa = 0.2 / FINGER_M / CONTACT_M2 / 1000 * (1 - np.exp(-trace["time"] / time_constant_s))
    assert trace["pressure_kpa"].to_numpy() == pytest.approx(expected_kpa.to_numpy(), rel=5e-3)


@pytest.mark.integration
def test_run_with_custom_environment_matches_on_workers_and_twins(protocol, tmp_path, directory_reader):
    serial, parallel = (run(protocol, tmp_path / str(jobs), 4, jobs=jobs) for jobs in (1, 2))
    assert directory_reader(serial.path) == directory_reader(parallel.path)
    pd.testing.assert_frame_equal(run(protocol, tmp_path / "twins", yoke=serial).trials, serial.trials)


def test_power_detects_effect_in_custom_environment(protocol, tmp_path):
    result = power(protocol, tmp_path / "power", subjects=[4], studies=4, jobs=2)
    assert result.power["rate"].min() == 1


@pytest.mark.integration
def test_fit_recovers_parameter_in_custom_environment(protocol, tmp_path):
    overrides = {"agent.parameters.aim": 1.4, "agent.spread": {}, "design.repetitions": 4}
    data = run(protocol, tmp_path / "data", 4, overrides=overrides)
    source = tmp_path / "pressing.py"
    names = {"paradigm": f"{source}:Pressing", "simulation.environment": f"{source}:Pad"}
    result = fit(f"{source}:Presser", data, share="all", overrides=names | {"agent.parameters.aim": 0.8})
    fitted_protocol = load_protocol(result.protocol)
    assert fitted_protocol.environment_settings.stiffness_n_m == STIFFNESS_N_M
    assert fitted_protocol.parameters.aim == pytest.approx(1.4, abs=0.1)


def test_check_agent_and_check_paradigm_accept_custom_body(protocol):
    assert check_agent(protocol.agent, protocol) is None
    overrides = {"pressing.duration_s": 1, "simulation.environment": protocol.environment}
    assert check_paradigm(type(protocol.paradigm), overrides) is None


@pytest.mark.parametrize(
    ("actions", "expected"),
    [
        (lambda size: {"torque": np.zeros(size)}, r"'torque' must have the shape \(\d, 1\)"),
        (lambda size: {"torque": np.full((size, 1), np.nan)}, "'torque' is not finite"),
        (lambda size: {"torque": np.full((size, 1), 1.5)}, "'torque' is 1.5 .* low=-1 and high=1"),
        (lambda size: {"force": np.zeros(size)}, "'force' is not declared in `action_names`"),
    ],
)
def test_check_agent_rejects_action_outside_space(protocol, actions, expected):
    class Faulty(protocol.agent):
        def step(self, senses):
            return Act(actions=actions(len(senses.active)))

    with pytest.raises(ContractError, match=expected):
        check_agent(Faulty, protocol)


def test_check_agent_rejects_world_without_declared_observation(protocol):
    class Faulty(protocol.environment):
        def make_world(self, situation, size):
            return BuiltInWorld(situation, size)

    with pytest.raises(ContractError, match="'pressure' is missing"):
        check_agent(protocol.agent, protocol, {"simulation.environment": Faulty})


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [("torqe", 0, "Did you mean 'torque'"), ("torque", [1, 2], r"shape \(1,\)"), ("velocity", 0, "self.vel")],
)
def test_set_action_rejects_invalid_arguments(protocol, name, value, expected):
    class Faulty(protocol.agent):
        def act(self, moment):
            self.set_action(name, value)

    with pytest.raises(ContractError, match=expected):
        check_agent(Faulty, protocol)


@pytest.mark.parametrize(
    ("key", "attributes", "expected"),
    [
        ("simulation.environment", {"action_names": ()}, "action 'torque', but the environment 'pad'"),
        ("simulation.environment", {"observation_names": ("posture",)}, "observation 'pressure', but the"),
        ("simulation.environment", {"action_names": "torque"}, "must be a tuple"),
        ("simulation.environment", {"name": "subjects"}, "is a key of `simulation`"),
        ("agent.model", {"action_names": ("velocity",)}, "action 'torque', but Faulty has"),
        ("agent.model", {"observation_names": ("slip",)}, "requires the observation 'slip'"),
    ],
)
def test_run_rejects_incompatible_class_before_writing(protocol, tmp_path, key, attributes, expected):
    faulty = type("Faulty", (protocol.agent if key == "agent.model" else protocol.environment,), attributes)
    with pytest.raises(InputError, match=expected):
        run(protocol, tmp_path / "data", overrides={key: faulty})
    assert not (tmp_path / "data").exists()


def test_check_rejects_default_environment_for_custom_body(protocol):
    with pytest.raises(InputError, match="'pressure', but the environment 'built-in'"):
        check(protocol, {"simulation": {}})


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"simulation.pad.stifness_n_m": 1}, "simulation.pad.stifness_n_m: unknown key. Did you mean"),
        ({"simulation.subjets": 1}, "unknown key. Did you mean 'subjects'"),
        ({"simulation.unity": {}}, "do not apply to the selected environment, 'pad'"),
        ({"simulation.environment": "unty"}, "Did you mean 'unity'"),
        ({"simulation": {"environment": "unity"}}, "a Unity scene renders an arm"),
    ],
)
def test_load_protocol_explains_invalid_environment(protocol_path, overrides, expected):
    with pytest.raises(InputError, match=expected):
        load_protocol(protocol_path, overrides)


@pytest.mark.parametrize("overrides", [{"simulation.unity": {}}, {"simulation.environment": "unity"}])
def test_load_protocol_selects_builtin_environment_by_name_or_settings(overrides):
    protocol = load_protocol(load_protocol("rhi"), overrides)
    assert protocol.environment.name == "unity"
    assert protocol.resolved()["simulation"]["unity"]["timeout_s"] == 60
    assert load_protocol(protocol, {"simulation.unity": None}).environment.name == "built-in"


def test_load_protocol_finds_environment_by_entry_point(protocol_path, tmp_path, monkeypatch):
    (metadata_directory := tmp_path / "pad-1.0.dist-info").mkdir()
    (metadata_directory / "METADATA").write_text("Name: pad\nVersion: 1.0\n")
    (metadata_directory / "entry_points.txt").write_text("[yokelab.environments]\nmine = pressing:Pad\n")
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("mine", "pressing:Pad"):
        assert load_protocol(protocol_path, {"simulation.environment": name}).environment.name == "pad"


@pytest.fixture
def logging_environment(tmp_path):
    """The name of an environment that logs its batch sizes and its closing to `log.txt`."""
    (tmp_path / "logged.py").write_text(
        "from yokelab.agent import BuiltInWorld, Environment\n"
        "def append_log(text):\n"
        f"    with open({str(tmp_path / 'log.txt')!r}, 'a') as file:\n"
        "        print(text, file=file)\n"
        "class Logged(Environment):\n"
        "    name, single_process = 'logged', True\n"
        "    get_max_batch_size = classmethod(lambda cls, settings, paradigm: 4)\n"
        "    def make_world(self, situation, size):\n"
        "        append_log(size)\n"
        "        return BuiltInWorld(situation, size)\n"
        "    def close(self):\n"
        "        append_log('close')\n"
    )
    overrides = {"rhi.duration_s": 2, "design.repetitions": 1, "design.blocks": 1}
    return overrides | {"simulation.environment": f"{tmp_path / 'logged.py'}:Logged"}


@pytest.mark.integration
def test_run_respects_environment_limits_and_closes_it(tmp_path, logging_environment):
    run("rhi", tmp_path / "data", 1, overrides=logging_environment)
    assert (tmp_path / "log.txt").read_text().split()[-3:] == ["4", "2", "close"]
    for command in (run, power):
        with pytest.raises(InputError, match="'logged' supports only one process"):
            command("rhi", tmp_path / "parallel", overrides=logging_environment, jobs=2)


def test_run_refuses_to_resume_with_edited_environment(tmp_path, logging_environment):
    path = run("rhi", tmp_path / "data", 1, overrides=logging_environment).path
    with (tmp_path / "logged.py").open("a") as file:
        file.write("EDITED = True\n")
    with pytest.raises(InputError, match="code_hash"):
        run("rhi", path, 1, overrides=logging_environment)


def test_load_stored_battery_does_not_run_named_environment(tmp_path, logging_environment):
    data = run("rhi", tmp_path / "data", 1, overrides=logging_environment)
    (tmp_path / "logged.py").write_text("raise RuntimeError('imported')")
    with pytest.raises(InputError, match=r"not run automatically.*--set simulation\.environment="):
        load_stored_battery(load(data.path))
    twin_overrides = logging_environment | {"simulation.environment": None}
    twins = run("rhi", tmp_path / "twins", overrides=twin_overrides, yoke=data)
    pd.testing.assert_frame_equal(twins.trials, data.trials)


def test_load_stored_battery_ignores_stored_program(rhi_dataset):
    content = load_protocol("rhi", {"simulation.unity.executable": "scene.x86_64"}).resolved()
    data = replace(rhi_dataset, study=rhi_dataset.study.model_copy(update={"protocol": content}))
    assert load_stored_battery(data).first_task.environment.name == "built-in"


def test_set_noise_gives_world_the_noise_of_each_row(protocol, subject_simulator):
    class Noisy(protocol.environment):
        def make_world(self, situation, size):
            world = super().make_world(situation, size)
            world.set_noise = lambda noise: setattr(world, "posture", 0.1 * noise.uniform("start", 0))
            return world

    overrides = {"simulation.environment": Noisy}
    batched, alone = (subject_simulator(protocol, overrides, batch_rows=rows)[0] for rows in (None, 1))
    pd.testing.assert_frame_equal(batched.trials, alone.trials, check_exact=True)
    assert (batched.trials["final_kpa"] != subject_simulator(protocol)[0].trials["final_kpa"]).all()


@pytest.mark.parametrize(
    ("space", "expected"),
    [
        (Space("torque", (2, 2), signals=("first", "second")), "has 4 elements"),
        (Space("posture"), "'posture' is declared more than once"),
        (Space("torque", signals=("flexion",)), "'flexion' is declared more than once"),
    ],
)
def test_body_rejects_inconsistent_space(space, expected):
    with pytest.raises(InputError, match=expected):
        Body(joints=(Joint("flexion", 0, 0, 1),), actions=(space,))


def test_collect_requires_sensor_for_observed_signal(protocol, tmp_path, monkeypatch):
    monkeypatch.setattr("yokelab.runner.collecting.collection.require_psychopy", lambda: None)
    with pytest.raises(InputError, match="needs a sensor for the body's pressure_kpa"):
        collect(protocol, "01", tmp_path / "data", demo=True)
    assert not (tmp_path / "data").exists()
    assert collect_plan_cues(protocol.plan(1))  # The dry run before a session has no pressure samples.
