import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yokelab.agent import CausalInferenceAgent, Percept, Senses
from yokelab.agent.response_model import ResponseModel
from yokelab.numerics import Noise
from yokelab.paradigms import Question


def make_response_model(row_count=1, **parameters):
    agent = CausalInferenceAgent([CausalInferenceAgent.Parameters(**parameters)], None)
    return ResponseModel(agent, np.zeros(row_count, int), Noise(range(row_count)))


def step_model(model, time, ownership, *stimuli, row_count=1):
    percepts = [
        Percept("question", stimulus, np.arange(row_count), np.full(row_count, time)) for stimulus in stimuli
    ]
    senses = Senses(time, np.ones(row_count, bool), percepts, np.zeros((row_count, 2)), {})
    return model.step(senses, lambda rows: (np.zeros(len(rows)), np.full(len(rows), ownership)))


def collect_answers(question, ownership, row_count=1, **parameters):
    model = make_response_model(row_count, **parameters)
    step_model(model, 0.0, ownership, question, row_count=row_count)
    return step_model(model, 1.0, ownership, row_count=row_count)[0].value


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (Question("rating", "ownership", "", 1, 7), 6),
        (Question("rating", "ownership", "", 1, 7, reversed=True), 2),
        (Question("rating", "referral_of_touch", "", 0, 10), 8),
        (Question("rating", "Location", "", -3, 3), 2),
        (Question("rating", "ownership_control", "", -3, 3), -3),
        (Question("rating", "agency", "", 1, 5, reversed=True), 5),
        (Question("analogue", "ownership", "", 0, 1), 0.8),
        (Question("yes_no", "ownership", ""), 1),
        (Question("yes_no", "ownership", "", 0, 1, reversed=True), 0),
    ],
)
def test_response_model_maps_belief_onto_scale(question, expected):
    assert collect_answers(question, 0.8, rating_noise=0) == pytest.approx([expected])


def test_response_model_accepts_custom_ownership_keywords():
    question = Question("rating", "mein_koerper", "", 1, 7)
    assert collect_answers(question, 1.0, rating_noise=0, agrees_with=["mein_koerper"]) == [7]


def test_response_model_scales_noise_with_scale_range():
    values = collect_answers(Question("analogue", "ownership", "", 0, 100), 0.5, row_count=4000)
    assert values.std() == pytest.approx(10, rel=0.05)


@given(st.integers(-10, 10), st.integers(1, 100), st.floats(0, 1), st.booleans())
def test_response_model_returns_valid_scale_points(low, span, ownership, reverse):
    question = Question("rating", "ownership", "", low, low + span, reversed=reverse)
    assert set(collect_answers(question, ownership, row_count=20, rating_noise=5)) <= set(
        range(low, low + span + 1)
    )


def test_response_model_reports_onset_once_while_question_is_shown():
    onset = Question("onset", "ownership", "")
    model = make_response_model()
    assert not step_model(model, 1.0, 0.1, onset) and not step_model(model, 5.0, 0.6)
    assert step_model(model, 7.0, 0.7)[0].time == [7.0]
    assert not step_model(model, 9.0, 0.9)
    assert not step_model(model, 10.0, 0.1, onset) and not step_model(model, 11.0, 0.9, None)
