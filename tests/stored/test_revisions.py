"""Tests of stored work whose agent has since changed its equations."""

import json
import shutil
import warnings
from contextlib import contextmanager
from pathlib import Path

import pytest

from yokelab.agent.models.causal_inference import CausalInferenceAgent, CausalInferenceParameters
from yokelab.agent.registry import AGENTS
from yokelab.analysis import report
from yokelab.dataset import load
from yokelab.dataset.fits import read_fit_record
from yokelab.protocols.battery_loading import load_battery
from yokelab.protocols.loading import parse_assignments
from yokelab.protocols.revisions import list_revision_notices
from yokelab.protocols.stored import resume_battery
from yokelab.runner import fit, load_protocol, power, run
from yokelab.runner.collecting.study_directory import open_study
from yokelab.support.errors import InputError

STORED = Path(__file__).parent
OVERRIDES = {
    "agent.model": "causal_inference",
    "rhi.duration_s": 3,
    "rhi.probes": 1,
    "design.factors.position": ["right"],
    "design.repetitions": 1,
    "design.blocks": 1,
    "simulation.subjects": 3,
    "simulation.step_s": 0.05,
}


class RevisedAgent(CausalInferenceAgent):
    """The agent of a later release, with a new parameter and another default."""

    revision = 2
    description = "a revised observer"

    class Parameters(CausalInferenceParameters):
        timing_sd_s: float = 0.05
        gain: float = 1.0


@pytest.fixture
def revise_agent(monkeypatch):
    return lambda: monkeypatch.setitem(AGENTS, "causal_inference", RevisedAgent)


@contextmanager
def expect_notices(count):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield (notices := [])
    notices += [str(warning.message) for warning in caught if "equations" in str(warning.message)]
    assert len(notices) == count, notices


@pytest.mark.report_sections("design")
def test_run_of_stored_protocol_uses_and_records_new_equations(tmp_path, revise_agent, mock_figure_rendering):
    old = run("rhi", tmp_path / "old", overrides=OVERRIDES)
    revise_agent()
    protocol = old.path / "code/protocol.yaml"
    with expect_notices(1) as notices:
        new = run(protocol, tmp_path / "new")
    assert "from revision 1 to revision 2. The stored parameter values and between-subject SDs" in notices[0]
    assert (load(old.path).study.agent_revision, new.study.agent_revision) == (1, 2)
    assert new.study.protocol["agent"]["parameters"]["timing_sd_s"] == 0.02
    old_report, new_report = (report(dataset).path.read_text("utf-8") for dataset in (old, new))
    assert "after Samad" in old_report
    assert "revis" not in old_report
    assert "calibrated for revision 1 of their equations, but were simulated with revision 2" in new_report

    advice = parse_assignments(notices[0].split(" --set ")[1:])
    with expect_notices(0):
        reset = run(protocol, tmp_path / "reset", overrides=advice)
        assert run(reset.path / "code/protocol.yaml", tmp_path / "again").trials.equals(reset.trials)
    assert reset.study.protocol["agent"]["parameters"]["timing_sd_s"] == 0.05
    with expect_notices(1) as notices:
        run("rhi", tmp_path / "twins", yoke=old, overrides=OVERRIDES)
    assert "to revision 2, which the twins use" in notices[0]


def test_list_revision_notices_detects_released_protocol_but_not_handwritten_one(monkeypatch):
    monkeypatch.setattr(AGENTS["embodied"], "revision", 99)
    assert list_revision_notices([load_protocol(STORED / "dataset-2/code/protocol.yaml")])
    agent = {"model": "embodied", "parameters": {"rating_noise": 1}, "spread": {"rating_noise": 0.1}}
    assert not list_revision_notices([load_protocol("rhi", {"agent": agent})])


def test_list_revision_notices_gives_one_notice_for_several_tasks(revise_agent):
    tasks = [{"name": name, "paradigm": "rhi", "agent": {"model": "causal_inference"}} for name in "ab"]
    stored = load_battery({"version": 1, "tasks": tasks}).resolved()
    revise_agent()
    (notice,) = list_revision_notices(load_battery(stored).tasks.values())
    advice = parse_assignments(notice.split(" --set ")[1:])
    assert not list_revision_notices(load_battery(stored, advice).tasks.values())


@pytest.mark.integration
def test_interrupted_commands_never_resume_with_other_equations(tmp_path, monkeypatch, no_figures):
    """Only the revision changes here, so neither the source nor the stored protocol shows the change."""
    monkeypatch.setattr("yokelab.fitting.simulated.group._MIN_SIMULATED_TRIALS", 1)
    dataset = run("rhi", tmp_path / "data", overrides=OVERRIDES)
    protocol = dataset.path / "code/protocol.yaml"
    commands = {
        "run": lambda out: run(protocol, out),
        "power": lambda out: power(protocol, out, studies=1, subjects=[3]),
        "fit": lambda out: fit("causal_inference", dataset, out, free=["rating_noise"], share="all", jobs=1),
    }

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("yokelab.dataset.writer.DatasetWriter.finish", interrupt)
        patch.setattr("yokelab.support.output_directory.ResultDirectory.finish", interrupt)
        for name, command in commands.items():
            with pytest.raises(KeyboardInterrupt):
                command(tmp_path / name)
    monkeypatch.setattr(CausalInferenceAgent, "revision", 2)
    for name, command in commands.items():
        with expect_notices(1), pytest.raises(InputError, match="never replaced"):
            command(tmp_path / name)

    fitted, planned = (commands[name](tmp_path / f"new-{name}") for name in ("fit", "power"))
    assert read_fit_record(fitted.folder).agent_revision == 2
    assert json.loads((planned.path / "power.json").read_text())["agent_revisions"] == {"causal_inference": 2}
    for result in (fitted, planned):
        assert any("from revision 1 to revision 2" in flag for flag in result.flags)
    assert not list_revision_notices([load_protocol(fitted.protocol)])


@pytest.mark.parametrize("name", ["people.yaml", "people/code/protocol.yaml"])
def test_open_study_continues_collection_after_agent_changes(tmp_path, revise_agent, name):
    dataset = load(shutil.copytree(STORED / "d2eb1ba/people", tmp_path / "people"))
    revise_agent()
    with expect_notices(0):
        battery = resume_battery(STORED / "d2eb1ba" / name, None, dataset.study)
        with open_study(dataset.path, battery, False) as writer:
            assert writer.study == dataset.study
    assert battery.first_task.agent is RevisedAgent
    assert battery.first_task.plan(1).hash == dataset.participants["plan_hash"].item()


@pytest.mark.parametrize("paradigm", ["rhi", "reaching"])
def test_load_protocol_defaults_to_embodied_agent(paradigm):
    assert load_protocol({"version": 1, "paradigm": paradigm}).agent is AGENTS["embodied"]
