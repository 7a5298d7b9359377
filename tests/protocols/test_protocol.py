import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from yokelab.agent import SimpleAgent
from yokelab.paradigms import InputError
from yokelab.protocols.loading import list_builtin_protocols, parse_assignments
from yokelab.runner import check, init, load_protocol

HEADER = "version: 1\nparadigm: rhi\n"


def get_error_message(tmp_path, text):
    path = tmp_path / "study.yaml"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    with pytest.raises(InputError) as exc_info:
        check(path)
    return str(exc_info.value).replace(str(path), "FILE")


@pytest.mark.parametrize("name", list_builtin_protocols())
def test_init_and_to_yaml_round_trip_builtin_protocol(tmp_path, name):
    copy = init(name, tmp_path)[0]
    (tmp_path / "resolved.yaml").write_text(load_protocol(copy).to_yaml(), encoding="utf-8")
    reloaded = check(tmp_path / "resolved.yaml")
    assert reloaded.protocol.resolved() == load_protocol(name).resolved()
    assert reloaded.plan.hash in str(check(name))
    with pytest.raises(InputError, match="exists already"):
        init(name, tmp_path)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            HEADER + "rhi:\n  ofset_cm: 10",
            "FILE, line 4: rhi.ofset_cm: unknown key. Did you mean 'offset_cm'?",
        ),
        (HEADER + "rhi: {hand: Left}", "FILE, line 3: rhi.hand: unknown value 'Left'. Did you mean 'left'?"),
        (HEADER + "desing: {}", "FILE, line 3: desing: unknown key. Did you mean 'design'?"),
        (HEADER + "RHI: {}", "Did you mean 'rhi'?"),
        ("version: 1\nparadim: rhi", "FILE, line 2: paradim: unknown key. Did you mean 'paradigm'?"),
        ("version: 1\nparadigm: ace", "Did you mean 'acce'?"),
        ("version: 2\nparadigm: rhi", "needs a newer yokelab"),
        ("paradigm: rhi", "FILE: version: a value is needed"),
        (HEADER + "rhi:\n  offset_cm: 1,5", "line 4: rhi.offset_cm: should be a valid number"),
        (HEADER + "rhi: {offset_cm: .nan}", "finite"),
        (HEADER + "rhi: {offset_cm: true}", "a number is needed"),
        (HEADER + "rhi: {offset_cm: 75}", "less than or equal to 70"),
        (HEADER + "rhi: {sync_delay_s: [1, 0]}", "lower end must come first"),
        (
            HEADER + "rhi:\n  items:\n  - {about: owner, text: Mine}",
            "line 5: rhi.items.0.about: unknown value",
        ),
        (
            HEADER + "design:\n  factors:\n    position: [centre]",
            "line 5: design.factors.position: unknown level",
        ),
        (HEADER + "design: {repetitions: 5, blocks: 2}", "design.blocks: 5 repetitions cannot be shared"),
        (
            HEADER + "design: {conditions: {near: {offset_cm: 5, seen_probes: 1, probe_range_cm: 10}}}",
            "design.conditions.near: with seen_probes: 1, probe_range_cm: 10",
        ),
        (HEADER + "design: {repetitions: 20000}", "over the limit of 20,000"),
        (HEADER + "agent: {model: free_energy}", "agent.model='free_energy' does not support paradigm='rhi'"),
        (HEADER + "agent: {parameters: {visual_varience: 1}}", "Did you mean 'visual_variance'?"),
        (
            HEADER + "agent: {spread: {visual_model: 1}}",
            "agent.spread.visual_model: not a parameter that can vary",
        ),
        (HEADER + "analysis: {models: {drift: x}}", "Did you mean 'drift_cm'?"),
        (HEADER + "analysis: {models: {drift_cm: drift_cm ~ postion}}", "Did you mean 'position'?"),
        (HEADER + "rhi: {async_delay_s: [500, 1000]}", "are in seconds"),
        (
            HEADER + "agent: {model: causal_inference, parameters: {visual_model: vae}}",
            "belongs to the agent 'embodied'",
        ),
        (HEADER + "seed: 1\nseed: 2", "FILE, line 4: not valid YAML: found duplicate key"),
        (HEADER + "rhi:\n\thand: left", "Indent with spaces"),
        (HEADER + "name: !!python/object/apply:os.getcwd []", "not valid YAML"),
        (HEADER.encode() + b"name: \xfc", "UTF-8"),
        ("", "expected lines of the form"),
    ],
)
def test_check_error_names_file_key_and_remedy(tmp_path, text, expected):
    assert expected in get_error_message(tmp_path, text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_load_protocol_reads_windows_encodings_and_line_endings(tmp_path, encoding):
    text = list_builtin_protocols()["rhi"].read_text(encoding="utf-8").replace("\n", "\r\n")
    (tmp_path / "rhi.yaml").write_bytes(text.encode(encoding))
    assert load_protocol(tmp_path / "rhi.yaml").resolved() == load_protocol("rhi").resolved()


YAML_ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
OVERSIZED_PROTOCOLS = [
    (YAML_ALIAS_BOMB, "more than 50,000 values"),
    ("a: &a [*a, *a]", "more than 50,000 values"),
    ("a: " + "[" * 100_000, "nested more than 20"),
    ("#" * 2_000_000, "larger than the limit"),
    (HEADER + "simulation: {subjects: 1000000000}", "100000"),
    (HEADER + "rhi: {duration_s: 1e9}", "600"),
]
CHECK_PROGRAM = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
from yokelab.runner.cli import main

for path in sys.argv[1:]:
    sys.argv[1:] = "check", path
    try:
        main()
    except SystemExit as error:
        print(repr(error.code))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="uses a memory cap")
def test_check_rejects_oversized_input_under_memory_limit(tmp_path):
    names = [f"{letter}.yaml" for letter in "abcdef"]
    for name, (text, _) in zip(names, OVERSIZED_PROTOCOLS, strict=True):
        (tmp_path / name).write_text(text)
    command, environment = [sys.executable, "-P", "-c", CHECK_PROGRAM, *names], {"OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output(command, cwd=tmp_path, env=os.environ | environment, text=True)
    for message, (_, expected) in zip(output.splitlines(), OVERSIZED_PROTOCOLS, strict=True):
        assert "Error: " in message and expected in message


def iter_dotted_keys(content, prefix=""):
    for key, value in content.items():
        yield prefix + key
        if isinstance(value, dict):
            yield from iter_dotted_keys(value, f"{prefix}{key}.")


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text("abc/ 1", max_size=4)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=8,
)


@pytest.mark.parametrize("name", ["rhi", "acce", "reaching"])
@given(data=st.data())
def test_load_protocol_round_trips_or_rejects_arbitrary_override(name, data):
    content = load_protocol(name).resolved()
    for _ in range(5):
        key = data.draw(st.sampled_from(sorted(iter_dotted_keys(content))))
        try:
            protocol = load_protocol(content, {key: data.draw(VALUES)})
        except InputError as error:
            assert key.split(".")[0] in str(error)
        else:
            assert load_protocol(protocol.resolved()).resolved() == protocol.resolved()


def test_parse_assignments_reads_yaml_values_and_names_option_in_errors():
    overrides = parse_assignments(["rhi.hand=right", "rhi.async_delay_s=[0.3, 0.6]", "rhi.offset_cm = 1e1"])
    settings = load_protocol("rhi", overrides).paradigm.settings
    assert (settings.hand, settings.async_delay_s, settings.offset_cm) == ("right", (0.3, 0.6), 10)
    with pytest.raises(InputError, match=r"--set: rhi.offset: unknown key. Did you mean 'offset_cm'"):
        load_protocol("rhi", {"rhi.offset": 10})
    with pytest.raises(InputError, match="expected KEY=VALUE"):
        parse_assignments(["rhi.hand"])


@pytest.mark.parametrize(
    ("design", "key", "remedy"),
    [
        ({"factors": {"offset_cm": [15, 30]}}, "rhi.offset_cm", "design.factors.offset_cm"),
        ({"conditions": {"a": {"turn_deg": 0}, "b": {"turn_deg": 90}}}, "rhi.turn_deg", "design.conditions"),
        ({"sessions": ["a"]}, "agent.parameters.touch_weight", "agent.groups.session.a.touch_weight"),
    ],
)
def test_load_protocol_rejects_override_without_effect(design, key, remedy):
    groups = {"session": {"a": {"touch_weight": 1}}} if "sessions" in design else {}
    content = {"version": 1, "paradigm": "rhi", "design": design}
    protocol = load_protocol(content | {"agent": {"model": "embodied", "groups": groups}})
    with pytest.raises(InputError, match=f"{key} would change nothing.*{remedy}"):
        load_protocol(protocol, {key: 2})


def test_load_protocol_accepts_override_used_by_one_condition():
    protocol = load_protocol(
        "rhi", {"design.conditions": {"a": {}, "b": {"turn_deg": 90}}, "rhi.turn_deg": 5}
    )
    assert [variant.settings.turn_deg for variant in protocol.layout.cell_variants] == [5, 90]


def test_load_protocol_allows_long_step_if_agent_default():
    class Slow(SimpleAgent):
        default_step_s = 0.1

        def act(self, moment):
            pass

    assert load_protocol("rhi", {"agent": {"model": Slow}, "simulation.step_s": 0.1}).step_s == 0.1
    with pytest.raises(InputError, match=r"step_s: should be less than or equal to 0\.05"):
        load_protocol("rhi", {"simulation.step_s": 0.1})


def test_main_prints_version(cli_runner):
    assert cli_runner("--version").stdout.strip() == f"yokelab {metadata.version('yokelab')}"


def test_build_declaration_procedure_names_only_used_levels():
    procedure = load_protocol(
        "acce", {"design.factors.soa": ["early", "midway"]}
    ).layout.declaration.procedure
    assert "(early) or at half" in procedure and "(onset)" not in procedure


def test_build_declaration_procedure_quotes_items_with_anchors():
    items = [{"about": "ownership", "text": "Not {my} hand.", "reversed": True}]
    procedure = load_protocol("rhi", {"rhi.items": items, "rhi.scale": [1, 7]}).declaration.procedure
    assert "from 1 (“Not at all”) to 7 (“Completely”)" in procedure
    assert "“Not {my} hand.” (ownership, reverse-scored)" in procedure


def test_check_matches_tutorial_trial_count_and_duration(tmp_path):
    docs_text = (Path(__file__).parents[2] / "docs/tutorial.md").read_text(encoding="utf-8")
    (tmp_path / "patients.yaml").write_text(docs_text.split("```yaml")[1].split("```")[0])
    overview = check(tmp_path / "patients.yaml")
    trials, minutes = len(overview.plan.trials), round(overview.duration_s / 60)
    assert f"{trials} trials, which take a person about {minutes} minutes" in docs_text


def test_load_protocol_explains_how_to_pass_paradigm_class():
    with pytest.raises(InputError, match=r'pass \{"version": 1, "paradigm": MyParadigm\}'):
        load_protocol(type(load_protocol("rhi").paradigm))
