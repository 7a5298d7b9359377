"""Questionnaire pages, their private text, and pages with pictures."""

import random

import PIL.Image
import pytest

from yokelab.human import clock
from yokelab.human.display import PointerEvent, TextEvent
from yokelab.human.session.forms import make_keystroke
from yokelab.human.session.question_forms import make_question_form
from yokelab.paradigms import Image, InputError, Question
from yokelab.runner import check, erase, list_texts

SECRET = '=SUM(1); "Pépé" 北京'
PROTOCOL = {
    "version": 1,
    "paradigm": "questionnaire",
    "questionnaire": {
        "items_per_page": 2,
        "scale": [1, 5],
        "items": [
            {"name": "a", "about": "x", "text": "First"},
            {"name": "comment", "text": "Comment", "free_text": True},
            {"name": "b", "about": "x", "text": "Second"},
        ],
    },
}


def open_page(context_and_scene, *items):
    form = make_question_form(Question("page", "page", "", -1, 1, items=items), *context_and_scene)
    form.start_input(0)
    return form


def press_keys(form, keys):
    return form.process_events([event for key in keys.split() for event in make_keystroke(key, 1)])


def test_page_form_takes_keys_and_requires_only_required_items(context_and_scene):
    items = [Question("rating", "x", "?", 0, 2, step=0.5, name=name, optional=name == "c") for name in "abc"]
    form = open_page(context_and_scene, *items)
    assert press_keys(form, "right right return return return return") is None
    assert press_keys(form, "left left down right backspace down return") == (1, 1)
    assert form.item_answers == {"a": 1.5, "b": 0.5}
    form = open_page(context_and_scene, *items)
    assert press_keys(form, "backspace down down down left space") == (1, -1)
    assert form.item_answers == {"b": 0.5}


def test_page_form_returns_clicked_point_of_any_scale(context_and_scene):
    rng = random.Random(5)
    for index in range(60):
        low, step, count = (
            rng.randint(-9, 9),
            rng.choice([0.1, 0.25, 1, 5]),
            rng.choice([2, 3, 7, 11, 12, 101]),
        )
        item = Question("rating", "x", "?", low, low + step * (count - 1), step=step, name=f"q{index}")
        form, expected = open_page(context_and_scene, item), round(low + step * rng.randrange(count), 4)
        events = [*form.simulate_response(item.name, expected, 1), *form.simulate_response("answer", 1, 1)]
        assert all(isinstance(event, PointerEvent) for event in events)
        assert (form.process_events(events), form.item_answers) == ((1, 1), {item.name: expected})


def script_pages(lab, keys_by_page):
    """Press each page's keys when it has been shown for 5 frames. `text` types `SECRET`."""
    lab.refresh_hz, pages = 10, []

    def answer_page(display):
        pages.append(page := next((name for name in keys_by_page if name in display.text), None))
        if page and pages.count(page) == 5:
            for index, key in enumerate(keys_by_page[page].split()):
                if key == "text":
                    display.events.append(TextEvent(f"{SECRET}x\b", clock.now() + 0.01 * index))
                else:
                    display.press_key(key, clock.now() + 0.01 * index)

    lab.on_frame = answer_page


@pytest.mark.parametrize("option", ["resume", "finish"])
def test_collect_keeps_completed_page_and_stores_free_text_privately(lab, option):
    script_pages(lab, {"First": "right right down p escape text return return", "Second": "right escape"})
    with pytest.raises(InputError, match="completed pages of the questionnaire are kept"):
        lab.collect(protocol=PROTOCOL, demo=True)
    assert "Second" in lab.pages[-1]
    script_pages(lab, {"First": "escape", "Second": "left left return return"})
    data = lab.collect(protocol=PROTOCOL, demo=True, **{option: True})

    row = data.trials.iloc[0].fillna(0)
    assert [*row[["status", "a", "b", "x"]]] == (["ok", 4, 2, 3] if option == "resume" else ["miss", 4, 0, 0])
    assert list_texts(data.path)[["subject", "name", "text"]].to_numpy().tolist() == [
        ["01", "comment", SECRET]
    ]
    files = {path.name: content for path, content in lab.snapshot_files().items() if b"SUM(1)" in content}
    assert files.keys() == {"journal.jsonl", "texts.tsv"}
    assert b"\t\"'=SUM(1)" in files["texts.tsv"]
    erase(data.path, "01", yes=True)
    assert not any(b"SUM(1)" in content for content in lab.snapshot_files().values())


def test_collect_rejects_illegible_item_before_consent(lab):
    with pytest.raises(InputError, match=r"word word.*too small to read.*items_per_page"):
        lab.collect(
            protocol=PROTOCOL, demo=True, overrides={"questionnaire.items": [{"text": "word " * 300}]}
        )
    assert lab.pages == []


def test_collect_shows_picture_relative_to_protocol_and_stores_no_absolute_path(lab):
    path = lab.directory / "study" / "protocol.yaml"
    path.parent.mkdir()
    path.write_text(
        "{version: 1, paradigm: questionnaire, questionnaire: {items: [{text: A}]}, "
        "sitting: {consent: [], questions: {}, debrief: [{picture: hand.png, text: Bye}]}}"
    )
    assert "hand.png cannot be read" in str(check(path))
    for picture in (str(path.with_name("hand.png")), "../study/hand.png"):
        with pytest.raises(InputError, match=r"debrief\.0\.picture: must be relative"):
            check(path, {"sitting.debrief": [{"picture": picture}]})
    PIL.Image.new("RGB", (30, 10)).save(path.with_name("hand.png"))
    lab.refresh_hz, pictures = 10, set()
    lab.on_frame = lambda display: pictures.update(
        item for item in display.drawables if isinstance(item, Image)
    )
    lab.collect(protocol=path, skip_pages=False, demo=True, autopilot=True)
    assert [(item.width_cm, item.height_cm) for item in pictures] == [pytest.approx((54, 18))]
    assert not any(lab.directory.name.encode() in content for content in lab.snapshot_files().values())
