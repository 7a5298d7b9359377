import shutil
from pathlib import Path

import numpy as np
import pytest

from yokelab.agent import Act, Agent, FreeParameter, SimpleAgent
from yokelab.agent.registry import AGENTS
from yokelab.analysis import report
from yokelab.dataset import load
from yokelab.paradigms import Column, Cue, InputError, Question, Reaching, Request, RubberHand, Settings, Text
from yokelab.paradigms.registry import PARADIGMS
from yokelab.protocols.stored import load_stored_battery
from yokelab.runner import ContractError, check_agent, check_paradigm, load_protocol, run

EXAMPLES = Path(__file__).parents[2] / "examples"
SHORT_OVERRIDES = {
    "rhi": {"rhi.duration_s": 2, "rhi.probes": 1},
    "reaching": {"reaching.duration_s": 0.4},
    "acce": {},
    **{task: {f"{task}.response_timeout_s": 1} for task in ("simultaneity", "temporal_order", "cce")},
    "moving_hand": {"moving_hand.movements": 1, "moving_hand.probes": 1, "moving_hand.answer_timeout_s": 3},
    "pps": {"pps.speed_cm_s": 200},
    "rhi_2afc": {"rhi_2afc.taps": 1, "rhi_2afc.answer_timeout_s": 2},
    "questionnaire": {"questionnaire.items": [{"text": "?"}], "questionnaire.page_timeout_s": 2},
}


@pytest.fixture
def examples_copy(tmp_path):
    return Path(shutil.copytree(EXAMPLES, tmp_path / "my study"))


@pytest.mark.parametrize(
    ("name", "task"), [(name, task) for name, agent in AGENTS.items() for task in agent.tasks]
)
def test_check_agent_accepts_builtin_agents(name, task):
    assert check_agent(name, task.replace("_", "-"), SHORT_OVERRIDES[task], trials=2) is None


@pytest.mark.parametrize("name", PARADIGMS)
def test_check_paradigm_accepts_builtin_paradigms(name):
    assert check_paradigm(name, SHORT_OVERRIDES[name], trials=2) is None


def test_check_agent_and_check_paradigm_accept_short_examples(examples_copy):
    check_paradigm(f"{examples_copy}/static_cce.py:StaticCce")
    for protocol in (examples_copy / "cce.yaml", "acce"):
        check_agent(f"{examples_copy}/accumulator.py:Accumulator", protocol)
    assert len((examples_copy / "accumulator.py").read_text().splitlines()) <= 40
    assert len((examples_copy / "static_cce.py").read_text().splitlines()) <= 150


@pytest.mark.integration
def test_run_examples_show_effect_and_match_on_workers_and_twins(
    examples_copy, directory_reader, bids_errors
):
    serial, parallel = (
        run(examples_copy / "cce.yaml", examples_copy / str(jobs), 8, jobs=jobs) for jobs in (1, 2)
    )
    assert directory_reader(serial.path) == directory_reader(parallel.path)
    assert bids_errors(serial.path) is None
    means = serial.trials.groupby("congruent")[["response_time", "correct"]].mean()
    assert means["response_time"][False] > means["response_time"][True] + 0.02
    twins = run(examples_copy / "cce.yaml", examples_copy / "twins", yoke=serial)
    assert directory_reader(twins.path, "sub-*/beh/*.tsv") == directory_reader(serial.path, "sub-*/beh/*.tsv")


def test_load_stored_battery_does_not_run_named_code(examples_copy, mock_figure_rendering):
    path = run(examples_copy / "cce.yaml", examples_copy / "data", 2).path
    for name in ("static_cce.py", "accumulator.py"):
        (examples_copy / name).write_text(f"open({str(examples_copy / 'ran')!r}, 'w').close()")
    assert len(load(path).trials) >= 160
    with pytest.raises(InputError, match="not run automatically"):
        load_stored_battery(load(path))
    assert report(path).results["findings"]
    assert not (examples_copy / "ran").exists()


def test_load_protocol_finds_plugin_by_entry_point(examples_copy, monkeypatch):
    (info := examples_copy / "plugin-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: plugin\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[yokelab.agents]\nmine = accumulator:Accumulator\n")
    monkeypatch.syspath_prepend(examples_copy)
    for name in ("mine", "accumulator:Accumulator"):
        assert load_protocol("acce", {"agent.model": name}).agent.__name__ == "Accumulator"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("accumulator.py:Acumulator", "Did you mean 'Accumulator'"),
        ("nowhere.py:Agent", "there is no file nowhere.py"),
        ("no_such_package.agents:Agent", "cannot import"),
        ("static_cce.py:StaticCce", "not a subclass of yokelab's Agent"),
        ("accumulator.py:SimpleAgent", "does not define act"),
        ("depe", "Did you mean 'deep'"),
    ],
)
def test_load_protocol_explains_invalid_plugin_name(examples_copy, monkeypatch, name, expected):
    monkeypatch.chdir(examples_copy)
    with pytest.raises(InputError, match=expected):
        load_protocol("acce", {"agent.model": name})


def test_simulate_runs_trials_in_order_for_agent_with_memory(subject_simulator):
    class Counter(SimpleAgent):
        has_memory, count = True, 0
        columns = {"count": Column(description="Trials so far.")}  # noqa: RUF012

        def start_trial(self):
            self.count += 1

        def act(self, moment): ...

    settings = SHORT_OVERRIDES["reaching"] | {"agent.model": Counter, "design.repetitions": 2}
    assert [
        tables.trials["count"].tolist() for tables in subject_simulator("reaching", settings, [1, 2])
    ] == [[1, 2, 3, 4]] * 2


@pytest.mark.parametrize(
    ("velocity", "expected"),
    [
        (lambda size: np.zeros(size), "must have the shape"),
        (lambda size: np.full((size, 2), np.nan), "not finite"),
        (lambda size: np.random.default_rng().normal(size=(size, 2)), "for the same seed"),
        (lambda size: np.full((size, 2), float(size)), "alone than in a batch"),
    ],
)
def test_check_agent_detects_contract_violations(velocity, expected):
    class Faulty(Agent):
        Parameters = Settings

        def begin(self, subject_of_row, noise): ...

        def step(self, senses):
            return Act(velocity(len(senses.active)))

    with pytest.raises(ContractError, match=expected):
        check_agent(Faulty, "reaching", SHORT_OVERRIDES["reaching"])


def inject_fault(batch, fault):
    advance, score = batch.advance, batch.score
    if fault == "is not declared":
        undeclared_request = Request((Cue("stray", Text("?")),), np.array([0]), np.zeros(1))
        batch.advance = lambda tick: [*advance(tick), undeclared_request]
    elif fault == "must give":
        batch.score = lambda: {"status": score()["status"]}
    else:
        batch.score = lambda: {**score(), "settle_time": np.arange(len(batch.trials), dtype=float)}
    return batch


@pytest.mark.parametrize("fault", ["is not declared", "must give", "alone than in a batch"])
def test_check_paradigm_detects_contract_violations(fault):
    class Faulty(Reaching):
        def start(self, trials):
            return inject_fault(super().start(trials), fault)

    with pytest.raises(ContractError, match=fault):
        check_paradigm(Faulty, SHORT_OVERRIDES["reaching"])


def test_check_paradigm_detects_unseeded_draws():
    class Faulty(RubberHand):
        def draw(self, cell, rng):
            return {"luck": np.random.default_rng().random()}

    with pytest.raises(ContractError, match="only the generator"):
        check_paradigm(Faulty)


def test_run_refuses_to_resume_with_edited_agent(examples_copy):
    path = run(examples_copy / "cce.yaml", examples_copy / "data", 2).path
    (path / "dataset_description.json").unlink()
    source = examples_copy / "accumulator.py"
    source.write_text(source.read_text().replace("> parameters.bound", "> 2 * parameters.bound"))
    with pytest.raises(InputError, match="code_hash"):
        run(examples_copy / "cce.yaml", path, 2)


def make_answering_agent(answer):
    class Answerer(SimpleAgent):
        def act(self, moment):
            if any(isinstance(event.stimulus, Question) for event in moment.events):
                answer(self, moment)

    return Answerer


SHORT_TIMEOUT_OVERRIDES = SHORT_OVERRIDES["rhi"] | {
    "rhi.answer_timeout_s": 1.5,
    "design.repetitions": 1,
    "design.blocks": 1,
}


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (lambda agent, moment: None, "Answerer completes no trial: their status is miss"),
        (lambda agent, moment: agent.respond("answer", 0, at=1), "Answerer: at=1 is in the past"),
        (lambda agent, moment: agent.respond("answer", 7), "rated an item 7"),
        (lambda agent, moment: agent.respond("anser", 0), "Answerer: unknown action"),
    ],
)
def test_check_agent_detects_invalid_responses(answer, expected):
    with pytest.raises(ContractError, match=expected):
        check_agent(make_answering_agent(answer), "rhi", SHORT_TIMEOUT_OVERRIDES, trials=1)


def test_report_warns_about_agent_without_responses(tmp_path):
    data = run(
        "rhi",
        tmp_path,
        1,
        overrides=SHORT_TIMEOUT_OVERRIDES | {"agent.model": make_answering_agent(lambda agent, moment: None)},
    )
    assert any("6 (no response)" in warning["text"] for warning in report(data).results["warnings"])


@pytest.mark.parametrize("fault", [{"signals": ["n"]}, {"columns": {"n": "count"}}, {"Parameters": dict}])
def test_load_protocol_names_malformed_agent_attribute(fault):
    with pytest.raises(InputError, match=f"{next(iter(fault))} must be"):
        load_protocol("rhi", {"agent.model": type("Odd", (make_answering_agent(None),), fault)})


class Bump(SimpleAgent):
    default_spread = {"peak": 5.0}  # noqa: RUF012
    free = (FreeParameter("peak", 0.01, 0.99, "logit"),)

    class Parameters(Settings):
        peak: float = 0.9

    def act(self, moment): ...


@pytest.mark.parametrize(
    ("model", "expected"),
    [("__main__:Bump", 0.5), (f"models/{__name__}.py:Bump", 0.5), ("other.py:Bump", 0.9)],
)
def test_load_protocol_keeps_parameters_if_override_names_the_same_agent(model, expected):
    content = {"version": 1, "paradigm": "rhi", "agent": {"model": model, "parameters": {"peak": 0.5}}}
    assert load_protocol(content, {"agent.model": Bump}).parameters.peak == expected


def test_parameters_of_stays_within_free_parameter_bounds_if_field_has_none():
    protocol = load_protocol("rhi", {"agent.model": Bump})
    peaks = [protocol.parameters_of(slot).peak for slot in range(1, 21)]
    assert (min(peaks), max(peaks)) == (0.01, 0.99)
