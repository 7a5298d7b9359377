"""The catalogs of translations, and the texts of a session in another language."""

import ast
import json
import re
from pathlib import Path
from typing import Literal, get_args, get_origin

import pytest
from ruamel.yaml import YAML

from yokelab.human.rig import list_response_options
from yokelab.human.session.config import GENERAL_INSTRUCTIONS, SessionConfig
from yokelab.human.session.languages import CATALOGS
from yokelab.human.session.scene_setup import iter_strings
from yokelab.human.web.display_phrases import DISPLAY_PHRASES
from yokelab.human.web.texts import TEXTS as PAGE_TEXTS
from yokelab.paradigms.registry import PARADIGMS
from yokelab.paradigms.tasks.answer_scale import ONE_SIDED_ANCHORS, TWO_SIDED_ANCHORS
from yokelab.protocols.loading import list_builtin_protocols
from yokelab.runner import check, load_protocol

TASK_SOURCES = sorted((Path(__file__).parents[3] / "paradigms" / "tasks").rglob("*.py"))
FORMER_DEFAULTS = ["Rest your hand at its starting mark. Then move it whenever the dot jumps."]
"""The texts that stored studies still show."""


def iter_source_texts(path):
    """Yield each constant in a setting's default, an instruction or a stimulus, except in an f-string."""

    def iter_constants(node):
        if isinstance(node, ast.Constant):
            yield node.value
        elif not isinstance(node, ast.JoinedStr) and getattr(node, "arg", "") != "description":
            yield from (value for child in ast.iter_child_nodes(node) for value in iter_constants(child))

    for node in ast.walk(ast.parse(path.read_bytes())):
        target = ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else getattr(node, "arg", "")
        is_stimulus = isinstance(node, ast.Call) and ast.unparse(node.func) in ("Text", "Question")
        if isinstance(node, ast.AnnAssign) or is_stimulus or "instruction" in str(target).lower():
            yield from iter_constants(node)


@pytest.fixture(scope="module")
def declarations():
    """The declaration of each built-in paradigm, with each value of each setting that has a list of them."""
    return [paradigm.declaration for paradigm in PARADIGMS.values()] + [
        paradigm(paradigm.Settings(**{name: value})).declaration
        for paradigm in PARADIGMS.values()
        if not any(field.is_required() for field in paradigm.Settings.model_fields.values())
        for name, field in paradigm.Settings.model_fields.items()
        if get_origin(field.annotation) is Literal
        for value in get_args(field.annotation)
    ]


@pytest.fixture(scope="module")
def builtin_texts(declarations):
    session_texts = SessionConfig().texts
    protocols = [YAML(typ="safe").load(path) for path in list_builtin_protocols().values()]
    texts = [
        *(*GENERAL_INSTRUCTIONS, *ONE_SIDED_ANCHORS, *TWO_SIDED_ANCHORS),
        *(text for path in TASK_SOURCES for text in iter_source_texts(path)),
        *(text for declaration in declarations for text in declaration.instructions),
        *iter_strings([[content.get(name) for name in (*PARADIGMS, "sitting")] for content in protocols]),
    ]
    return {
        *session_texts,
        *PAGE_TEXTS.values(),
        *FORMER_DEFAULTS,
        *(text for phrases in DISPLAY_PHRASES.values() for text in phrases.values()),
        *(text for text in texts if isinstance(text, str) and text[:1].isupper()),
    }


@pytest.mark.parametrize("language", CATALOGS)
def test_catalog_has_each_builtin_text_and_word_and_no_other_text(language, builtin_texts, declarations):
    catalog = CATALOGS[language]
    assert len(builtin_texts) > 90
    assert builtin_texts - catalog.TEXTS.keys() == set()
    assert catalog.TEXTS.keys() - builtin_texts == set()
    words = {word for item in declarations for word in (*list_response_options(item), *item.touch_sites)}
    assert words - catalog.WORDS.keys() == set()
    for english, text in catalog.TEXTS.items():
        assert re.findall(r"{\w*}", text) == re.findall(r"{\w*}", english)
    # A stored protocol is translated again when it is loaded, which must change nothing.
    assert [text for text in catalog.TEXTS.values() if catalog.TEXTS.get(text, text) != text] == []


def test_session_config_prefers_own_texts_to_translations():
    config = SessionConfig(
        language="de", phrases={"rest": "Päuschen"}, words={"thumb": "D"}, translations={"Wrong": "Nö"}
    )
    assert (config.phrases.rest, config.phrases.back) == ("Päuschen", "Zurück")
    assert [*map(config.translate_word, ("thumb", "index"))] == ["D", "Zeigefinger"]
    assert [*map(config.translate_text, ("Wrong", "Correct", "Own text"))] == ["Nö", "Richtig", "Own text"]
    assert SessionConfig.model_validate(config.model_dump(mode="json")) == config


@pytest.mark.parametrize("language", ["en", "fr"])
def test_get_consent_pages_mentions_recording_only_with_microphone_and_builtin_text(language):
    config = SessionConfig(language=language)
    assert not re.search("voice|voix", "".join(config.get_consent_pages(False)))
    assert re.search("voice|voix", config.get_consent_pages(True)[-1])
    assert SessionConfig(language=language, consent=["Own text"]).get_consent_pages(True) == ("Own text",)


def test_check_labels_machine_translation_and_keeps_plan():
    overview = check("rhi", {"sitting.language": "fr"})
    assert "machine-translated" in str(overview)
    assert overview.plan.hash == load_protocol("rhi").plan(1).hash


@pytest.mark.filterwarnings("ignore:sitting.language")
def test_collect_shows_and_records_no_english_in_german_session(lab, builtin_texts):
    lab.refresh_hz = 10
    data = lab.collect(
        protocol="questionnaire",
        overrides={"sitting.language": "de"},
        skip_pages=False,
        demo=True,
        autopilot=True,
    )
    shown_text, recorded_text = "\n".join(lab.pages), "\n".join(data.events["stimulus"].dropna())
    for text in (shown_text, recorded_text):
        assert "Ich fühle mich in meinem Körper zu Hause." in text
        assert [english for english in builtin_texts if english in text] == []
    translations = json.loads((data.path / "code/wording/1-translations.json").read_bytes())["translations"]
    assert translations[PARADIGMS["questionnaire"].declaration.instructions[0]] in shown_text
    assert data.study.protocol["sitting"]["consent"][0] in shown_text
