import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from yokelab.agent import FreeEnergyAgent
from yokelab.dataset import load
from yokelab.paradigms import InputError
from yokelab.runner import load_protocol, run, session_chunks
from yokelab.runner.cli import app
from yokelab.support import workers

SHORT_OVERRIDES = {
    "rhi": {"design.repetitions": 1, "design.blocks": 1, "rhi.duration_s": 4},
    "acce": {"design.repetitions": 1, "design.blocks": 1},
    "reaching": {"design.repetitions": 1, "reaching.duration_s": 0.6},
}


@pytest.mark.parametrize("name", SHORT_OVERRIDES)
def test_run_is_byte_reproducible_for_same_seed_only(tmp_path, directory_reader, name):
    first, second, other = (
        directory_reader(
            run(name, tmp_path / directory, 2, seed, overrides=SHORT_OVERRIDES[name]).path, "sub-*/**/*"
        )
        for directory, seed in (("a", 0), ("b", 0), ("c", 1))
    )
    assert first == second
    assert all(first[file] != other[file] for file in first if ".tsv" in file)


@pytest.mark.parametrize("name", SHORT_OVERRIDES)
def test_simulate_subject_is_independent_of_batch(subject_simulator, name):
    alone, batched = (
        subject_simulator(name, SHORT_OVERRIDES[name], [5])[0],
        subject_simulator(name, SHORT_OVERRIDES[name], range(1, 7))[4],
    )
    pd.testing.assert_frame_equal(alone.trials, batched.trials, check_exact=True)
    pd.testing.assert_frame_equal(alone.events, batched.events, check_exact=True)
    for recording, trace in alone.traces.items():
        pd.testing.assert_frame_equal(trace, batched.traces[recording], check_exact=True)


@pytest.mark.integration
@pytest.mark.parametrize("name", ["rhi", "acce"])
def test_run_output_is_independent_of_worker_count(tmp_path, directory_reader, name):
    serial, parallel = (
        directory_reader(run(name, tmp_path / str(jobs), 3, overrides=SHORT_OVERRIDES[name], jobs=jobs).path)
        for jobs in (1, 2)
    )
    assert serial.keys() == parallel.keys()
    assert [file for file in serial if serial[file] != parallel[file]] == []


@pytest.mark.integration
@pytest.mark.skipif(workers.get_worker_count(-1) < 2, reason="needs two cores")
def test_run_moves_long_job_to_workers_unless_agent_is_in_main(tmp_path, directory_reader, monkeypatch):
    monkeypatch.setattr(workers, "PARALLEL_THRESHOLD_S", -1)
    monkeypatch.setattr(workers, "MAX_MEMORY_BYTES", 2**40)
    monkeypatch.setattr(session_chunks, "_MAX_CHUNK_SESSIONS", 1)
    in_process_slots, new_subject = [], session_chunks.make_subject
    monkeypatch.setattr(
        session_chunks, "make_subject", lambda *args: in_process_slots.append(args[1]) or new_subject(*args)
    )
    worker_dataset = run("acce", tmp_path / "moved", 3, overrides=SHORT_OVERRIDES["acce"])
    assert in_process_slots == [1]
    assert directory_reader(worker_dataset.path) == directory_reader(
        run("acce", tmp_path / "one", 3, overrides=SHORT_OVERRIDES["acce"], jobs=1).path
    )
    in_process_slots.clear()
    script_agent = type("Own", (FreeEnergyAgent,), {"__module__": "__main__"})
    run("acce", tmp_path / "own", 3, overrides=SHORT_OVERRIDES["acce"] | {"agent.model": script_agent})
    assert in_process_slots == [1, 2, 3]


def test_simulate_half_step_keeps_drift_within_two_percent(subject_simulator):
    def compute_mean_drift(step_s):
        tables = subject_simulator("rhi", {"simulation.step_s": step_s}, range(1, 4), trials_only=True)
        trials = pd.concat([subject_tables.trials for subject_tables in tables]).query("position != 'center'")
        return trials.groupby(["position", "stimulation"])["drift_cm"].mean().to_numpy()

    assert compute_mean_drift(0.01) == pytest.approx(compute_mean_drift(0.02), rel=0.02)


@pytest.mark.integration
def test_simulate_half_step_keeps_response_time_within_three_ms(subject_simulator):
    def compute_mean_response_time(step_s):
        """Average 46,000 trials, so that the difference of two means has a standard error of 1 ms."""
        settings = {"simulation.step_s": step_s, "design.repetitions": 480, "design.max_run": None}
        settings |= {"acce.foreperiod_s": [0, 0.02], "design.practice.trials": 0}
        tables = subject_simulator("acce", settings, range(1, 5), trials_only=True)
        return pd.concat([subject_tables.trials for subject_tables in tables])["response_time"].mean()

    assert compute_mean_response_time(0.005) == pytest.approx(compute_mean_response_time(0.01), abs=0.003)


def test_run_acce_effect_grows_with_soa_at_plausible_performance(acce_dataset):
    trials = acce_dataset.trials.query("not practice and status == 'ok'")
    means = trials[trials["correct"].astype(bool)].groupby(["congruent", "soa"])["response_time"].mean()
    effect = means[False] - means[True]
    assert 0 < effect["early"] < effect["onset"] < effect["midway"] < 0.15
    assert 0.5 < trials["response_time"].mean() < 0.9
    assert 0.01 < 1 - trials["correct"].mean() < 0.1
    assert (
        trials.groupby("soa")["stimulation_time"].mean()[["early", "onset", "midway"]].is_monotonic_increasing
    )


def test_run_subject_drift_correlates_with_stored_parameters(rhi_dataset):
    trials = rhi_dataset.trials.query("stimulation == 'sync' and position != 'center'")
    signed_drift = (trials["drift_cm"] * trials["offset_cm"] / 15).groupby(trials["subject"]).mean()
    subjects = rhi_dataset.participants.set_index("subject")
    ownership = -np.expm1(-15 / subjects["build_up_s"])  # halfway through the stroking
    assert signed_drift.corr(ownership / subjects["visual_variance"]) > 0.7


@pytest.mark.integration
@pytest.mark.parametrize("name", ["rhi", "acce"])
def test_run_writes_valid_bids_with_provenance(request, bids_errors, name):
    dataset = request.getfixturevalue(f"{name}_dataset")
    assert bids_errors(dataset.path) is None
    study = json.loads((dataset.path / "code/study.json").read_text(encoding="utf-8"))
    assert study["protocol"]["seed"] == 0
    assert {"yokelab", "numpy", "torch"} <= study["versions"].keys()
    reloaded = load_protocol(dataset.path / "code/protocol.yaml")
    assert dataset.participants["plan_hash"].tolist()[:3] == [reloaded.plan(slot).hash for slot in (1, 2, 3)]
    assert set(dataset.participants["kind"]) == {"agent"}
    assert "SIMULATED" in (dataset.path / "README").read_text()


def test_run_yoked_twins_copy_trials_and_delivery_times(tmp_path):
    source_dataset = run(
        "rhi",
        tmp_path / "people",
        2,
        seed=4,
        overrides=SHORT_OVERRIDES["rhi"] | {"agent.model": "causal_inference"},
    )
    events = pd.read_csv(
        path := source_dataset.file("002", "events.tsv"), sep="\t", keep_default_na=False, dtype=str
    )
    touches = events["trial_type"] == "touch"
    delayed_times = events.loc[touches, "planned"].astype(float) + 0.3 + 0.001 * events.index[touches]
    events.loc[touches, "delivered"] = delayed_times.astype(str)
    events.to_csv(path, sep="\t", index=False)

    source_dataset, twins = (
        load(source_dataset.path),
        run("rhi", tmp_path / "twins", overrides=SHORT_OVERRIDES["rhi"], yoke=source_dataset.path),
    )
    assert twins.participants["twin_of"].tolist() == source_dataset.subjects
    assert twins.participants["plan_hash"].tolist() == source_dataset.participants["plan_hash"].tolist()
    order = ["subject", "trial", "attempt", "position", "stimulation"]
    pd.testing.assert_frame_equal(twins.trials[order], source_dataset.trials[order])
    source_touches, twin_touches = (
        dataset.events.query("trial_type == 'touch'") for dataset in (source_dataset, twins)
    )
    for column in ("planned", "delivered"):
        assert twin_touches[column].to_numpy() == pytest.approx(source_touches[column].to_numpy(), abs=1e-7)

    with pytest.raises(InputError, match=r"plans other trials.*rhi.duration_s was 4.0, and is now 30.0"):
        run("rhi", tmp_path / "other", yoke=source_dataset)


def test_run_yoked_to_changed_data_uses_new_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source_dataset = run("acce", "people", 1, overrides=SHORT_OVERRIDES["acce"])
    first, same = (run("acce", overrides=SHORT_OVERRIDES["acce"], yoke="people").path for _ in range(2))
    events = pd.read_csv(
        path := source_dataset.file("001", "events.tsv"), sep="\t", keep_default_na=False, dtype=str
    )
    timed = events["contingent"] == "false"
    events.loc[timed, "delivered"] = (events.loc[timed, "planned"].astype(float) + 0.01).astype(str)
    events.to_csv(path, sep="\t", index=False)
    assert first == same != run("acce", overrides=SHORT_OVERRIDES["acce"], yoke="people").path


@pytest.mark.integration
def test_run_command_shows_only_progress_and_separates_runs(tmp_path, cli_runner, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arguments = ["run", "acce", "--subjects=1", "--no-report"]
    results = [
        cli_runner(*arguments),
        *(CliRunner().invoke(app, [*arguments, f"--seed={n}"]) for n in (1, 0)),
    ]
    for result, directory in zip(results, ("acce", "acce-2", "acce"), strict=True):
        assert result.stdout.split()[-1].replace("\\", "/") == f"results/{directory}"
        assert "100%" in result.stderr
        assert len(result.stderr.splitlines()) == 1
    with pytest.raises(InputError, match="never replaced"):
        CliRunner().invoke(app, ["run", "acce", "--out=results/acce"], catch_exceptions=False)
