from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from numpy.polynomial.polynomial import polyder, polyval2d

from yokelab.agent import Percept, Senses
from yokelab.agent.vision.weights_file import find_builtin_weights, read_weights_metadata
from yokelab.numerics import Noise
from yokelab.paradigms import Arm, Camera, InputError, Shape, Touch
from yokelab.paradigms.render import Renderer
from yokelab.runner import check, load_protocol
from yokelab.simulation.simulate import make_subject, simulate

CELLS = [
    (position, stimulation) for position in ("left", "center", "right") for stimulation in ("sync", "async")
]
DEEP = {"agent.model": "deep"}
NOISE_FREE = DEEP | {
    f"agent.parameters.{name}": 0 for name in ("location_noise_cm", "proprioceptive_noise_deg")
}


@pytest.fixture(scope="module", params=["decoder", "vae"])
def model(request):
    """The name of a visual model."""
    return request.param


@pytest.fixture(scope="module", autouse=True)
def _cache_lattices():
    """Keep the lattice of each visual model and setting, and not only the latest one."""
    from yokelab.agent.models.deep import visual_input

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            visual_input, "_load_cached_lattice", cache(visual_input._load_cached_lattice.__wrapped__)
        )
        yield


def concat_trials(tables):
    return pd.concat([subject_tables.trials for subject_tables in tables])


@pytest.mark.parametrize(("position", "stimulation"), CELLS)
def test_deep_agent_gamma_matches_published_logs(reference_directory, position, stimulation):
    log = pd.read_csv(reference_directory / "rhi" / f"{position}_{stimulation}.csv")
    protocol = load_protocol("rhi-rood2020")
    agent = protocol.agent([protocol.parameters], protocol.situation)
    agent.begin(np.array([0]), Noise([0]))
    stimuli = {"last_visual_s": Shape(0, 0, 1, 1), "last_tactile_s": Touch("hand")}
    has_new_stimulus = log[list(stimuli)].fillna(0).diff() > 0
    gamma = []
    for step, is_new in has_new_stimulus.to_dict("index").items():
        percepts = [
            Percept("any", stimulus, np.array([0]), np.array([log.at[step, column]]))
            for column, stimulus in stimuli.items()
            if is_new[column]
        ]
        senses = Senses((step + 1) * 0.02, np.array([True]), percepts, np.zeros((1, 2)), {})
        gamma.append(agent.step(senses).signals["gamma"][0])
    assert np.abs(gamma - log["gamma"]).max() < 0.01


def test_arm_lateral_acceleration_converts_published_logs_to_si_units(reference_directory):
    log = pd.read_csv(reference_directory / "rhi" / "left_sync.csv")
    actual = Arm().lateral_at_rest(log["a_dot_shoulder"].to_numpy(), log["a_dot_elbow"].to_numpy(), "left")
    rest = np.radians(31.218)
    in_degrees = 0.3595 * np.cos(rest) * log["a_dot_shoulder"] + 0.3694 * np.sin(rest) * log["a_dot_elbow"]
    assert actual == pytest.approx(in_degrees / 57.29578, abs=1e-8)
    # Fig. 5 shows the mean of five trials, with angles in degrees; this log is one of those trials.
    assert actual.mean() == pytest.approx(-0.2954 / 57.29578, rel=0.05)


def test_deep_agent_published_acceleration_equals_belief_when_held(subject_simulator):
    trace = subject_simulator("rhi-rood2020", {"design.repetitions": 1, "rhi.offset_cm": 10})[0].traces[
        "agent"
    ]
    assert trace["shoulder_belief_deg"].abs().max() > 0.1
    assert (trace["shoulder_acceleration"] == trace["shoulder_belief_deg"]).all()


def test_deep_agent_reproduces_published_drift(subject_simulator):
    """Rood's VAE drifts by −0.72 and +0.09 cm in sync, and by at most 0.02 cm in async."""
    overrides = {"seed": 2801, "design.factors.position": ["left", "right"]}
    trials = subject_simulator("rhi-rood2020", overrides, trials_only=True)[0].trials
    drift_cm = trials.groupby(["stimulation", "position"])["drift_cm"].mean()
    assert 0.35 < -drift_cm["sync", "left"] < 1.4
    assert 0 < 2 * drift_cm["sync", "right"] < -drift_cm["sync", "left"]
    assert drift_cm["async"].abs().max() < 0.05


@pytest.mark.integration
def test_deep_agent_drift_matches_human_range(subject_simulator, model):
    trials = concat_trials(
        subject_simulator(
            "rhi", DEEP | {"agent.parameters.visual_model": model}, range(1, 11), trials_only=True
        )
    )
    means = trials.groupby(["stimulation", "position"])[
        ["drift_cm", "attempted_acceleration", "ownership"]
    ].mean()
    sync, asynchronous = means.loc["sync"], means.loc["async"]
    assert 1 < -sync.drift_cm["left"] < 3 and 1 < sync.drift_cm["right"] < 3
    assert abs(sync.drift_cm["center"]) < 0.3 and abs(asynchronous.drift_cm["center"]) < 0.3
    for measure in ("drift_cm", "attempted_acceleration"):
        assert 1 / 1.5 < -sync[measure]["left"] / sync[measure]["right"] < 1.5
        assert sync[measure]["right"] > 0
        assert (asynchronous[measure] / sync[measure])[["left", "right"]].between(0.1, 0.7).all()
    assert (sync.ownership > asynchronous.ownership + 2).all()
    assert not trials["beyond_training"].any()


@pytest.mark.integration
@pytest.mark.parametrize("hand", ["left", "right"])
def test_deep_agent_drifts_toward_virtual_hand_at_every_offset(subject_simulator, model, hand):
    settings = NOISE_FREE | {"agent.parameters.visual_model": model, "rhi.hand": hand, "rhi.duration_s": 8}
    settings |= {"design.factors.position": ["left", "right"], "design.repetitions": 1, "design.blocks": 1}
    for offset_cm in (5, 8, 11, 14, 17, 20):
        trials = subject_simulator("rhi", settings | {"rhi.offset_cm": offset_cm}, trials_only=True)[0].trials
        for measure in ("drift_cm", "attempted_acceleration"):
            assert (np.sign(trials[measure]) == np.sign(trials["offset_cm"])).all(), (offset_cm, measure)


def test_deep_agent_depends_on_delays_not_condition_label(subject_simulator):
    swapped_delays = NOISE_FREE | {"rhi.sync_delay_s": [0, 1], "rhi.async_delay_s": [0, 0.1]}
    trials = subject_simulator(
        "rhi", swapped_delays | {"design.factors.position": ["right"]}, trials_only=True
    )[0].trials
    drift = trials.groupby("stimulation")["drift_cm"].mean()
    assert drift["async"] > 1.5 * drift["sync"] > 0


@pytest.mark.integration
def test_deep_agent_reaches_near_and_far_targets(subject_simulator, model):
    settings = {"agent.parameters.visual_model": model, "design.repetitions": 5, "reaching.duration_s": 4}
    tables = subject_simulator("reaching", settings)[0]
    assert (tables.trials["final_distance_cm"] < 1).all()
    assert tables.trials["settle_time"].median() < 3
    error = tables.traces["body"].groupby("time")["visual_error"].mean()
    assert error.iloc[-1] < error.iloc[0] / 10


ONE_TRIAL = DEEP | {"design.repetitions": 1, "design.blocks": 1, "simulation.trace_hz": 50}
ONE_RHI_TRIAL = ONE_TRIAL | {
    "design.factors": {"position": ["left"], "stimulation": ["sync"]},
    "rhi.duration_s": 1.5,
}
ONE_RHI_TRIAL |= {"rhi.first_stroke_s": 0, "rhi.stroke_interval_s": 0.2}


@pytest.mark.integration
@pytest.mark.parametrize(
    ("name", "settings", "recording", "effect"),
    [
        ("rhi", ONE_RHI_TRIAL, "agent", "believed_drift_cm"),
        ("rhi-rood2020", ONE_RHI_TRIAL, "agent", "believed_drift_cm"),
        (
            "reaching",
            ONE_TRIAL | {"design.factors.range": ["far"], "reaching.duration_s": 1},
            "body",
            "distance_cm",
        ),
        (
            "reaching-rood2020",
            ONE_TRIAL | {"design.factors.range": ["close"], "reaching.duration_s": 1.6},
            "body",
            "distance_cm",
        ),
    ],
)
def test_deep_agent_lattice_gradient_matches_autograd(subject_simulator, name, settings, recording, effect):
    cached, exact = (
        subject_simulator(name, settings | {"agent.parameters.gradient": method})[0]
        for method in ("lattice", "autograd")
    )
    actual, expected = (tables.traces[recording][effect].to_numpy() for tables in (cached, exact))
    assert 0 < np.abs(actual - expected).max() < 0.02 * np.ptp(expected)
    energies = [tables.traces["agent"]["free_energy"].mean() for tables in (cached, exact)]
    assert energies[0] == pytest.approx(energies[1], rel=0.03)
    if "drift_cm" in exact.trials:
        assert abs(cached.trials["drift_cm"][0] - exact.trials["drift_cm"][0]) < 0.02 * np.ptp(expected)


def test_deep_agent_lattice_follows_exact_reach_to_sensitive_target():
    """After 30 s, this target is 11.24 cm away without a lattice.

    On a lattice of 0.45° by 1.35° it is 12.25 cm away, and the hand never reaches it.
    """
    protocol = load_protocol("reaching-rood2020", {"reaching.duration_s": 30})
    subject = make_subject(protocol, 1)
    subject.plan = replace(subject.plan, trials=subject.plan.trials[49:50])
    simulate(protocol, [subject], trials_only=True)
    assert subject.tables.trials["final_distance_cm"].item() == pytest.approx(11.24, abs=0.5)


def test_interpolate_bicubic_is_exact_for_cubics():
    from yokelab.agent.vision.interpolation import interpolate_bicubic

    rng = np.random.default_rng(0)
    cubic = rng.normal(size=(4, 4)) * (np.add.outer(range(4), range(4)) <= 3)
    functions = cubic, polyder(cubic, axis=0), polyder(cubic, axis=1)
    corners = np.tile(np.transpose([polyval2d([0, 0, 1, 1], [0, 1, 0, 1], f) for f in functions]), (9, 1, 1))
    points = rng.random((2, 9))
    values, slopes = interpolate_bicubic(corners[..., 0], corners[..., 1:].copy(), points)
    assert np.vstack([values, slopes]) == pytest.approx(np.array([polyval2d(*points, f) for f in functions]))


@pytest.mark.parametrize("scales_px", [(), (12.0, 24.0)])
def test_lattice_terms_cubic_interpolation_matches_autograd(scales_px):
    from yokelab.agent.vision.decoder import AutogradTerms, Decoder
    from yokelab.agent.vision.lattice import Lattice, LatticeTerms

    weights_path, beliefs = (
        find_builtin_weights("decoder", Camera()),
        np.random.default_rng(1).uniform(-9, 9, (2, 4)),
    )
    images = Renderer(Arm(), Camera()).render(beliefs.T + 2)
    lattice = LatticeTerms(Lattice(Decoder(weights_path), scales_px, (0.125, 0.375), True), 4, is_cubic=True)
    actual = lattice.compute_terms(beliefs, images, np.arange(1, 5), np.ones(4, bool))
    exact = np.transpose(
        list(map(AutogradTerms(Decoder(weights_path), scales_px).compute_terms, beliefs.T.tolist(), images))
    )
    assert actual[-1] == pytest.approx(exact[-1], rel=0.01 if scales_px else 1e-3)  # wide blurs are pooled
    assert (np.abs(actual - exact)[:2] < 0.01 * np.hypot(*exact[:2])).all()


@pytest.mark.parametrize("scales_px", [(), (12.0, 24.0)])
def test_lattice_terms_are_independent_of_previous_images(scales_px):
    from yokelab.agent.vision.decoder import Decoder
    from yokelab.agent.vision.lattice import Lattice, LatticeTerms

    lattice = Lattice(Decoder(find_builtin_weights("decoder", Camera())), scales_px, (1, 1), True)
    images = Renderer(Arm(), Camera()).render(np.array([(0, 0), (0.02, 0.01), (30, -20), (30, -20.1)]))
    incremental_terms = LatticeTerms(lattice, 1)
    for token, image in enumerate(images, 1):
        arguments = np.full((2, 1), 0.4), [image], np.array([token]), np.array([True])
        assert (
            incremental_terms.compute_terms(*arguments) == LatticeTerms(lattice, 1).compute_terms(*arguments)
        ).all()


def test_deep_agent_flags_belief_beyond_training_range(subject_simulator):
    settings = ONE_TRIAL | {
        "design.factors.range": ["far"],
        "reaching.far_deg": [50, 50],
        "reaching.duration_s": 3,
    }
    tables = subject_simulator("reaching", settings | {"agent.parameters.action_damping": 1, "seed": 1})[0]
    assert tables.traces["agent"][["shoulder_belief_deg", "elbow_belief_deg"]].abs().to_numpy().max() > 50
    assert tables.trials["beyond_training"].all()


@pytest.mark.parametrize(
    ("stiff_parameters", "step_s"),
    [({"proprioceptive_variance": 0.01}, 0.02), ({"visual_variance": 0.02}, 0.05)],
)
def test_deep_agent_stiff_belief_is_independent_of_step_length(subject_simulator, stiff_parameters, step_s):
    noise_free = {"location_noise_cm": 0, "proprioceptive_noise_deg": 0, "lattice_deg": 1}
    settings = ONE_RHI_TRIAL | {"design.factors": {"position": ["center", "right"], "stimulation": ["sync"]}}
    settings["agent"] = {
        "model": "deep",
        "parameters": noise_free | stiff_parameters,
        "spread": dict.fromkeys(stiff_parameters, 0.2),
    }
    long_step, short_step = (
        concat_trials(
            subject_simulator("rhi", settings | {"simulation.step_s": step}, (1, 2), trials_only=True)
        )
        for step in (step_s, 0.004)
    )
    assert long_step["drift_cm"].to_numpy() == pytest.approx(
        short_step["drift_cm"].to_numpy(), rel=0.05, abs=0.01
    )
    assert long_step.loc[long_step["position"] == "center", "drift_cm"].abs().max() < 0.2


def test_deep_agent_rejects_unstable_step_for_any_subject(subject_simulator):
    with pytest.raises(InputError, match=r"step_s.*action_damping 120.*at most 0.0083"):
        check("reaching", {"agent.parameters.action_damping": 120})
    overrides = {"agent.parameters.action_damping": 45, "agent.spread": {"action_damping": 1}}
    check("reaching", overrides)
    with pytest.raises(InputError, match="too long for a subject"):
        subject_simulator("reaching", overrides, range(1, 9))


def test_deep_agent_published_free_energy_matches_pixel_and_joint_errors(subject_simulator):
    protocol = load_protocol("rhi-rood2020", ONE_RHI_TRIAL)
    trace = subject_simulator("rhi-rood2020", ONE_RHI_TRIAL)[0].traces["agent"].query("stroking_time > 1.2")
    signals = {name: trace[name].to_numpy()[:1] for name in trace}
    (predicted,) = protocol.agent.predicted_images(protocol.parameters, protocol.situation, signals)
    body = protocol.situation.body
    (seen,) = Renderer(body.arm, body.camera).render(np.array([(-10.924, -16.93)]))
    visual = 50 * signals["gamma"] * np.square(seen / 255 - predicted / 255).sum() / 3000
    proprioceptive = signals["shoulder_belief_deg"] ** 2 + signals["elbow_belief_deg"] ** 2
    assert signals["free_energy"] == pytest.approx((visual + proprioceptive) / 2, rel=0.01)


@pytest.mark.parametrize("arm_model", ["rood2020", "simple"])
@pytest.mark.parametrize("task", ["rhi", "reaching"])
def test_get_weights_path_selects_builtin_weights_for_published_camera(task, arm_model, model):
    overrides = {"agent.parameters.visual_model": model, f"{task}.camera.arm_model": arm_model}
    protocol = check(f"{task}-rood2020", overrides).protocol
    camera = protocol.situation.body.camera
    config = read_weights_metadata(protocol.parameters.get_weights_path(camera)).recipe
    assert protocol.parameters.weights is None and camera.field_of_view_deg == 69
    assert (config.camera, config.visual_model) == (camera, model)


def test_check_weights_compatible_rejects_other_camera_or_arm():
    with pytest.raises(InputError, match=r"camera.down_deg is 30.0 here and 52.0 in the weights"):
        check("rhi", {"rhi.camera.down_deg": 30})
    with pytest.raises(InputError, match=r"arm.forearm_m"):
        check("reaching", {"reaching.arm.forearm_m": 0.3})


def test_lattice_terms_are_independent_of_thread_count_and_prefetching(request):
    import torch

    from yokelab.agent.vision.decoder import Decoder
    from yokelab.agent.vision.lattice import Lattice, LatticeTerms

    images = Renderer(Arm(), Camera()).render(np.array([(3.0, -2.0)]))
    path = np.linspace(0, 2.5, 6)[:, None, None] * [[1], [-1]]
    terms = []
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    for thread_count in (2, 1):
        torch.set_num_threads(thread_count)
        lattice = Lattice(Decoder(find_builtin_weights("decoder", Camera())), (), (1, 1), True)
        incremental_terms = LatticeTerms(lattice, 1)
        terms.append(
            [
                incremental_terms.compute_terms(belief, images, np.ones(1, int), np.ones(1, bool))
                for belief in path
            ]
        )
        assert ((4, -4) in lattice._futures) == (thread_count > 1)
    assert np.array_equal(*terms)
