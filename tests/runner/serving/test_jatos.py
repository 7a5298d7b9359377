"""Tests of `package` and of the import of its results. `.ci/web` runs a package on a mock of JATOS."""

import hashlib
import io
import json
import random
import zipfile
from functools import cache

import pytest

import yokelab
from yokelab.dataset.session_log import SessionLog, get_log_path
from yokelab.protocols.battery_loading import load_battery
from yokelab.runner.serving.agent_uploads import simulate_uploads
from yokelab.runner.serving.jatos.fingerprint import compute_fingerprint
from yokelab.runner.serving.jatos.results import JatosResults, is_jatos_export
from yokelab.support.errors import InputError

START_TIMESTAMP = 1.7e9
OVERRIDES = {
    "design.factors": {"delay_s": [0, 0.2]},
    "design.repetitions": 1,
    "design.blocks": 1,
    "design.practice": {"trials": 0},
}


@cache
def simulate_session():
    battery = load_battery("simultaneity", OVERRIDES | {"web.touch": "audio"})
    return compute_fingerprint(battery, 1), [*simulate_uploads(battery, 1)]


def encode_lines(number, uploads=None, **changes):
    fingerprint, all_uploads = simulate_session()
    run = {"id": f"{number:032x}", "result_id": number, "slot": 1, "fingerprint": fingerprint}
    run |= {"recruitment_id": f"Person{number}", "timestamp": START_TIMESTAMP + number}
    run |= {"demo": False, "is_preview": False} | changes
    lines = [
        {"yokelab": 1, "run": run, "index": index, "timestamp": index, "upload": upload}
        | {"sha256": hashlib.sha256(upload.encode()).hexdigest()}
        for index, upload in enumerate(uploads or all_uploads)
    ]
    return [json.dumps(line, separators=(",", ":")).encode() + b"\n" for line in lines]


def import_lines(directory, lines, **options):
    (directory / "results.txt").write_bytes(b"".join(lines))
    overrides = OVERRIDES | {"web.touch": "audio"}
    return yokelab.import_jatos(
        directory / "results.txt", "simultaneity", directory / "people", overrides=overrides, **options
    )


def test_import_jatos_stores_valid_results_and_names_the_others(tmp_path):
    uploads = simulate_session()[1]
    forged = json.loads(uploads[2])
    forged["scores"]["response_time"] += 0.1
    lines = [
        *encode_lines(1) * 2,
        *encode_lines(2)[:3],
        *encode_lines(3, [*uploads[:2], json.dumps(forged), *uploads[3:]]),
        *encode_lines(4, recruitment_id="person1"),
        *encode_lines(5, is_preview=True),
        *encode_lines(6, fingerprint="0" * 16),
    ]
    outcome = import_lines(tmp_path, lines)
    notes = {int(note.split()[1]): note for note in outcome.notes}
    expected = {
        2: "1 of 2",
        3: "replay gives",
        4: "already taken part",
        5: "own pages",
        6: "another protocol",
    }
    assert notes.keys() == expected.keys() and all(expected[key] in notes[key] for key in notes), notes
    (label,), trials = outcome.stored, yokelab.load(outcome.path).trials
    response_times = [json.loads(upload)["scores"]["response_time"] for upload in uploads[2:4]]
    assert trials["response_time"].tolist() == pytest.approx(response_times)
    assert SessionLog.read(get_log_path(outcome.path, label)).start_timestamp == START_TIMESTAMP + 1

    yokelab.erase(outcome.path, [label], yes=True)
    outcome = import_lines(tmp_path, [*encode_lines(1), *encode_lines(2)])
    assert len(outcome.stored) == 1 and label not in outcome.stored and "was erased" in outcome.notes[0]


def test_import_jatos_refuses_another_seed_before_it_writes(tmp_path):
    with pytest.raises(InputError, match="--seed and --set"):
        import_lines(tmp_path, encode_lines(1), seed=12345)
    assert [path.name for path in tmp_path.iterdir()] == ["results.txt"]


@pytest.mark.parametrize("seed", range(5))
def test_jatos_results_never_yield_a_changed_or_misplaced_upload(tmp_path, seed):
    rng, path, expected = random.Random(seed), tmp_path / "results.zip", [f"{index}é" for index in range(20)]
    lines = encode_lines(1, expected)
    position = rng.randrange(len(lines[0]) - 1)
    damaged = lines[7][:position] + b"7" + lines[7][position:]
    lines = rng.sample([*lines, *rng.choices(lines, k=5), damaged], 26)
    with zipfile.ZipFile(path, "w") as archive:
        for index, part in enumerate((lines[:9], lines[9:])):
            archive.writestr(f"study_result_1/comp-result_{index}/data.txt", b"".join(part))
    results = JatosResults([path], io.BytesIO())
    assert is_jatos_export(path)
    assert [upload.decode() for upload in results.iter_uploads(results.runs[0])] == expected


def test_jatos_results_name_a_damaged_line_and_stop_at_its_gap(tmp_path):
    lines = encode_lines(1, ["first", "second", "third"])
    (tmp_path / "results.txt").write_bytes(b"".join(lines).replace(b"second", b"sec ond"))
    results = JatosResults([tmp_path / "results.txt"], io.BytesIO())
    assert "results.txt, line 2 is damaged" in results.problems[0]
    uploads = results.iter_uploads(results.runs[0])
    assert next(uploads) == b"first"
    with pytest.raises(InputError, match="Upload 2 is missing"):
        next(uploads)


@pytest.mark.parametrize(
    ("name", "overrides", "expected"),
    [
        ("study.yaml", {}, "must end in .jzip"),
        ("study.jzip", {"design.sessions": ["pre", "post"]}, "cannot run design.sessions"),
        ("study.jzip", {"web.responses": "voice", "design.repetitions": 200}, "recordings of a session need"),
    ],
)
def test_package_refuses_what_jatos_cannot_run(tmp_path, name, overrides, expected):
    with pytest.raises(InputError, match=expected):
        yokelab.package(
            "simultaneity", tmp_path / name, overrides=OVERRIDES | {"web.touch": "audio"} | overrides
        )
