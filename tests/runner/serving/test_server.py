"""Tests of the server, through its HTTP interface and without a browser."""

import errno
import json
import re
import secrets
import threading
import time
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from starlette.testclient import TestClient

import yokelab
from yokelab.dataset.session_log import SessionLog
from yokelab.protocols.battery_loading import load_battery
from yokelab.runner.serving import limits, worker
from yokelab.runner.serving.agent_uploads import simulate_uploads
from yokelab.runner.serving.application import build_application
from yokelab.runner.serving.network import make_endpoint
from yokelab.runner.serving.platforms import make_platform
from yokelab.runner.serving.receiver import SessionReceiver
from yokelab.runner.serving.roster import Roster
from yokelab.runner.serving.service import open_service
from yokelab.runner.serving.web_study import WebStudy
from yokelab.support.errors import InputError

FILES = {"index.html": b"<p>Consent</p>", "static-0/main.js": b"export {};\n" * 30_000}
PUBLIC_URL = "https://lab.example.org/hands/"
PROLIFIC = make_platform("CODE1", None, None)
OPEN_STUDY = make_platform(None, None, None)
DESIGN = {
    "design.factors": {"finger": ["thumb"], "distractor": ["thumb", "index"], "shown": ["rubber", "absent"]},
    "design.between": ["shown"],
    "design.block_by": None,
    "design.blocks": 1,
    "design.repetitions": 1,
    "design.practice": {"trials": 0},
}


@cache
def make_study(has_sessions=False):
    overrides = {"design.sessions": ["pre", "post"], "design.given": ["shown"]} if has_sessions else {}
    return WebStudy(load_battery("cce", DESIGN | overrides), True)


@cache
def list_uploads(slot, session=None):
    return [*simulate_uploads(make_study(session is not None).battery, slot, session)]


@contextmanager
def run_server(out, platform=PROLIFIC, cap=None, session=None, url=None):
    roster, endpoint = Roster(session, 2, cap, 60), make_endpoint("127.0.0.1", 0, url, bool(url), None, None)
    with open_service(make_study(session is not None), out, roster, platform, 2) as service:
        application, password = build_application(service, FILES, endpoint)
        with TestClient(application, "http://127.0.0.1:8000") as client:
            yield SimpleNamespace(client=client, roster=roster, auth=("", password), faults=service.faults)


class Browser:
    def __init__(self, address=None, **parameters):
        self.tokens, self.parameters = [], parameters
        self.headers = {"X-Forwarded-For": address} if address else {}

    def query_server(self, server, endpoint):
        visitor = {"tokens": self.tokens, "parameters": self.parameters}
        return server.client.post(f"/api/{endpoint}", json=visitor, headers=self.headers).json()

    def join_study(self, server):
        """Return the slot, or the refusal."""
        self.tokens.insert(0, secrets.token_hex(32))
        if "refusal" in (reply := self.query_server(server, "join")):
            del self.tokens[0]
            return reply["refusal"]
        self.setup = json.loads(reply["setup"])
        self.uploads = list_uploads(self.setup["slot"], self.setup["session"])
        return self.setup["slot"]

    def send_uploads(self, server, uploads):
        """Return the response to the last of `uploads`. The others must be accepted."""
        headers = {"Authorization": f"Bearer {self.tokens[0]}"}
        responses = [server.client.post("/api/upload", content=upload, headers=headers) for upload in uploads]
        assert all(
            response.status_code == 200 and "CODE1" not in response.text for response in responses[:-1]
        )
        return responses[-1]


def read_all_files(directory):
    return b"".join(path.read_bytes() for path in directory.rglob("*") if path.is_file())


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_server_continues_session_after_restart_and_stores_no_secret(tmp_path, capsys):
    out, browser = tmp_path / "data", Browser("203.0.113.7", PROLIFIC_PID="5f0abc")
    with run_server(out, url=PUBLIC_URL) as server:
        assert browser.query_server(server, "admission")["admission"] == "open"
        assert not (tmp_path / "data-private").exists()
        assert browser.join_study(server) == 1
        assert json.loads(browser.query_server(server, "join")["setup"]) == browser.setup
        assert browser.send_uploads(server, [*browser.uploads[:3], browser.uploads[2]]).json() == {}
        assert browser.send_uploads(server, browser.uploads[-1:]).status_code == 422
    with run_server(out) as server:
        stranger = Browser(PROLIFIC_PID="5F0ABC")
        assert (stranger.query_server(server, "resume"), stranger.join_study(server)) == ({}, "duplicate")
        assert Browser(PROLIFIC_PID="{{%PROLIFIC_PID%}}").join_study(server) == "missing_id"
        stranger.tokens, stranger.parameters = browser.tokens, {"PROLIFIC_PID": "other"}
        assert stranger.query_server(server, "resume") == {}
        progress = json.loads(browser.query_server(server, "resume")["setup"])["progress"]
        assert len(progress["tasks"]["cce"]["scores"]) == 1
        completion = browser.send_uploads(server, browser.uploads[2:]).json()["completion"]
        assert completion["url"] == "https://app.prolific.com/submissions/complete?cc=CODE1"
        assert browser.send_uploads(server, browser.uploads[-1:]).json()["completion"] == completion
    (out / "participants.tsv").unlink()
    (out / "dataset_description.json").unlink()
    with run_server(out) as server:
        assert browser.query_server(server, "resume")["completion"] == completion
        assert server.client.get("/experimenter/completed.txt", auth=server.auth).text == "5f0abc\n"
    assert len(yokelab.load(out).trials) == 2
    output = "".join(capsys.readouterr())
    assert "1 complete, 0 unfinished" in output
    assert b"5f0abc" not in read_all_files(out) + output.encode()
    for secret in (browser.tokens[0], "203.0.113.7", "CODE1", server.auth[1]):
        assert secret.encode() not in read_all_files(tmp_path) + output.encode()


def test_server_keeps_rejected_upload_and_recovers_from_full_disk(tmp_path, monkeypatch):
    def fail_write(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    with run_server(tmp_path / "data", OPEN_STUDY) as server:
        (browser := Browser()).join_study(server)
        invalid_upload = json.dumps(json.loads(browser.uploads[2]) | {"task": "<script>"})
        assert browser.send_uploads(server, [*browser.uploads[:2], invalid_upload]).status_code == 422
        assert browser.send_uploads(server, [invalid_upload]).status_code == 422
        monkeypatch.setattr(limits, "MAX_REJECTED_BYTES", len(invalid_upload) + 5)
        assert browser.send_uploads(server, ["not JSON"]).status_code == 422
        assert [path.read_text() for path in tmp_path.glob("data-private/*/rejected/*")] == [invalid_upload]
        with monkeypatch.context() as patch:
            patch.setattr(SessionLog, "_append_entry", fail_write)
            assert browser.send_uploads(server, browser.uploads[2:3]).status_code == 507
        page = server.client.get("/experimenter/", auth=server.auth).text
        assert "No space left" in page and "&lt;script&gt;" in page and "<script>" not in page
        assert browser.send_uploads(server, browser.uploads[2:]).json()["completion"]["code"] is None
        assert browser.join_study(server) == "duplicate"
    assert len(yokelab.load(tmp_path / "data").trials) == 2


def test_server_stores_session_without_final_request_at_once_or_at_restart(tmp_path, monkeypatch):
    out, browsers = tmp_path / "data", [Browser(), Browser()]
    with run_server(out, OPEN_STUDY) as server, monkeypatch.context() as patch:
        for browser in browsers:
            browser.join_study(server)
            browser.send_uploads(server, browser.uploads[:-1])
            patch.setattr(SessionReceiver, "store_if_complete", lambda self: None)
    assert len(yokelab.load(out).subjects) == 1
    with run_server(out, OPEN_STUDY) as server:
        assert "completion" in browsers[1].query_server(server, "resume")
    assert yokelab.list_participants(out)["state"].tolist() == ["complete"] * 2


@pytest.mark.integration
def test_serve_autopilot_adds_missing_agents_with_inherited_settings(tmp_path, monkeypatch):
    monkeypatch.setattr("yokelab.runner.serving.site.build_site", lambda *_: FILES)
    design = {"factors": {"finger": ["thumb"], "distractor": ["thumb", "index"]}}
    rule = {"setting": "delay_s", "task": "first", "score": "response_time", "limits": [0, 2], "fallback": 0}
    moving_task = {"paradigm": "moving_hand", "moving_hand": {"movements": 2, "probes": 0}}
    tasks = [
        {"name": "first", "paradigm": "cce", "design": design},
        {
            "name": "second",
            **moving_task,
            "design": {"factors": {"movement": ["active"]}, "from_tasks": [rule]},
        },
    ]
    battery = load_battery({"version": 1, "tasks": tasks, "web": {"scale": 0.5}})
    for agent_count in (1, 2):
        yokelab.serve(battery, tmp_path / "data", port=0, prolific="CODE1", autopilot=agent_count)
    dataset = yokelab.load(tmp_path / "data", task="second")
    assert dataset.participants["kind"].tolist() == ["demo"] * 2
    assert dataset.trials["delay_s"].between(0.1, 2).all()
    procedure = dataset.study.declaration.procedure
    assert "(2.5 cm on the screen)" in procedure and not re.search("hidden|12 cm", procedure)


def test_server_refuses_restart_without_recruitment_option_or_cap(tmp_path):
    with run_server(tmp_path / "data", cap=2) as server:
        Browser(PROLIFIC_PID="5f0abc").join_study(server)
    for options, message in (({"platform": OPEN_STUDY, "cap": 2}, "PROLIFIC_PID"), ({}, "--participants")):
        with pytest.raises(InputError, match=message), run_server(tmp_path / "data", **options):
            pass
    with run_server(tmp_path / "data", cap=4) as server:
        assert Browser(PROLIFIC_PID="5f0abd").join_study(server) == 2


def test_server_enforces_limits(tmp_path, monkeypatch):
    with run_server(tmp_path / "data", OPEN_STUDY, cap=3, url=PUBLIC_URL) as server:
        addresses = ["2001:db8::1", "2001:db8::2", "192.0.2.9, 2001:db8::3", "192.0.2.1", "192.0.2.2"]
        browsers = [Browser(address) for address in addresses]
        assert [browser.join_study(server) for browser in browsers] == [1, 2, "full", 3, "full"]
        browser = browsers[0]
        assert browser.query_server(server, "admission")["admission"] == "open"
        assert server.client.post("/api/upload", content=browser.uploads[0]).status_code == 401
        assert server.client.post("/api/join", content="[" * 10_000).status_code == 400
        assert server.client.post("/api/join", content=" " * 20_000).status_code == 413
        assert server.client.post("/api/join", content=iter([b"{}"])).status_code == 411
        monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 300_000)
        assert browser.send_uploads(server, [browser.uploads[0].ljust(300_001)]).status_code == 413
        assert browser.send_uploads(server, [browser.uploads[0].ljust(300_000)]).status_code == 200
        monkeypatch.setattr(limits, "MIN_REQUEST_BYTES", 1.5 * limits.BURST_BYTES)
        assert browser.send_uploads(server, browser.uploads[:2]).status_code == 429
        assert browsers[1].send_uploads(server, browsers[1].uploads[:1]).status_code == 200
        server.roster.cap = None
        monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=10**7))
        assert browsers[-1].join_study(server) == "full"


def test_server_checks_host_and_origin_and_sends_site(tmp_path):
    with run_server(tmp_path / "data", url=PUBLIC_URL) as server:
        client = server.client
        for headers, status in (
            ({"Host": "lab.example.org", "Origin": "https://lab.example.org"}, 200),
            ({"Host": "[::1]:9", "Origin": "http://[::1]:9"}, 200),
            ({"Host": "127.0.0.1.example.com"}, 403),
            ({"Origin": "http://127.0.0.1:9"}, 403),
            ({"Origin": "null"}, 403),
            ({"Host": "lab.example.org", "Origin": "http://lab.example.org"}, 403),
        ):
            response = client.get("/hands/", headers=headers)
            assert (response.status_code, response.headers["cache-control"]) == (status, "no-store"), headers
            assert "default-src 'none'" in response.headers["content-security-policy"]
        assert client.get("/hands?id=1", follow_redirects=False).headers["location"] == "/hands/?id=1"
        for path in ("/static-0/main.js", "/hands/static-0/main.js"):
            response = client.get(path)
            assert (response.content, response.headers["content-encoding"]) == (
                FILES["static-0/main.js"],
                "gzip",
            )
            assert "immutable" in response.headers["cache-control"]
        assert client.get("/code/study.json").status_code == 404
        for method, path in (("GET", ""), ("GET", "completed.txt"), ("POST", "erase-a"), ("POST", "store-a")):
            assert client.request(method, f"/experimenter/{path}", auth=("", "wrong")).status_code == 401
        assert client.get("/experimenter/", headers={"Authorization": "Basic ="}).status_code == 401


@pytest.mark.integration
def test_dashboard_stores_and_erases_sessions(tmp_path):
    out, browsers = tmp_path / "data", [Browser(PROLIFIC_PID=f"person{index}") for index in range(3)]
    with run_server(out, cap=1) as server:
        for browser in browsers:
            assert browser.join_study(server) == 1
            browser.send_uploads(server, browser.uploads[:3])
            assert Browser(PROLIFIC_PID="late").join_study(server) == "full"
            server.roster.enrollments[-1].activity_timestamp -= 61
        stored, erased, remaining = (enrollment.label for enrollment in server.roster.enrollments)
        post = lambda path, **data: server.client.post(f"/experimenter/{path}", data=data, auth=server.auth)  # noqa: E731
        assert "person1" in server.client.get(f"/experimenter/sub-{erased}", auth=server.auth).text
        assert post(f"store-{stored}").status_code == 200
        assert browsers[0].query_server(server, "resume")["completion"]["code"] is None
        assert browsers[0].send_uploads(server, browsers[0].uploads[3:4]).status_code == 422
        assert post(f"erase-{erased}", label=remaining).status_code == 409
        assert post(f"erase-{erased}", label=erased).status_code == 200
        assert browsers[1].send_uploads(server, browsers[1].uploads[3:4]).status_code == 410
        assert (
            browsers[2].send_uploads(server, browsers[2].uploads[3:]).json()["completion"]["code"] == "CODE1"
        )
    assert not re.search(f"{erased}|person1".encode(), read_all_files(tmp_path))
    table = yokelab.list_participants(out).set_index("subject")
    assert table["state"].to_dict() == {stored: "stored as it was", remaining: "complete"}
    assert table.loc[remaining, "replaces"] == stored


@pytest.mark.integration
def test_server_admits_later_session_in_same_slot(tmp_path):
    first, second = (Browser(PROLIFIC_PID=name, shown="absent") for name in ("first", "second"))
    with run_server(tmp_path / "data", session="pre") as server:
        assert Browser(PROLIFIC_PID="third", shown="other").join_study(server) == "missing_id"
        assert (first.join_study(server), second.join_study(server)) == (2, 4)
        second.send_uploads(server, second.uploads)
    with run_server(tmp_path / "data", session="post") as server:
        assert Browser(PROLIFIC_PID="first").join_study(server) == "not_eligible"
        assert first.send_uploads(server, first.uploads).json()["completion"]["code"] is None
        assert second.query_server(server, "resume") == {}
        assert (second.join_study(server), second.setup["asks_demographics"]) == (4, False)
        assert second.send_uploads(server, second.uploads).json()["completion"]["code"] == "CODE1"
    sessions = yokelab.load(tmp_path / "data").sittings
    assert sorted(sessions.groupby("subject")["session"].agg(" ".join)) == ["pre", "pre post"]


@pytest.mark.integration
def test_server_grants_sona_credit_without_revealing_token(tmp_path, monkeypatch):
    paths, results = (
        [],
        [
            "<Errors><string>Study is inactive</string></Errors>",
            "<Result><credit_status>G</credit_status></Result>",
        ],
    )

    class MockSona(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            self.send_response_only(200)
            self.end_headers()
            self.wfile.write(
                f'<WebstudyCreditResponse xmlns="urn:a">{results.pop(0)}</WebstudyCreditResponse>'.encode()
            )

    monkeypatch.setattr(worker, "_MAINTENANCE_INTERVAL_S", 0.01)
    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), MockSona) as sona:
        threading.Thread(target=sona.serve_forever, args=[0.01], daemon=True).start()
        query = "experiment_id=7&credit_token=secret9&survey_code="
        platform = make_platform(
            None, f"http://127.0.0.1:{sona.server_port}/webstudy_credit.aspx?{query}XXXX", None
        )
        with run_server(tmp_path / "data", platform) as server:
            (browser := Browser(survey_code="4711")).join_study(server)
            browser.send_uploads(server, browser.uploads[:-2])
            assert not paths
            assert "secret9" not in browser.send_uploads(server, browser.uploads[-2:]).text
            wait_until(server.faults.list_faults)
            assert "Study is inactive" in server.client.get("/experimenter/", auth=server.auth).text
        with run_server(tmp_path / "data", platform) as server:
            wait_until(lambda: not server.roster.enrollments[0].record.is_credit_due)
        sona.shutdown()
    assert paths == [f"/services/SonaAPI.svc/WebstudyCredit?{query}4711"] * 2
    assert b"secret9" not in read_all_files(tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"host": "0.0.0.0"}, "must be encrypted"),
        ({"host": "", "url": PUBLIC_URL}, "must be encrypted"),
        ({"behind_proxy": True}, "--url is required"),
        ({"behind_proxy": True, "url": "http://lab.example.org"}, "starts with https://"),
        ({"behind_proxy": True, "url": "https://lab.example.org:x"}, "malformed"),
        ({"certificate": "missing.pem"}, "missing.pem"),
        ({"prolific": "A", "id_parameter": "id"}, "only one"),
        ({"prolific": "https://example.org/?cc=A"}, "expected the completion code"),
        ({"sona": "https://example.org/webstudy_credit.aspx?experiment_id=1"}, "Put it in quotes"),
        ({"autopilot": 2, "behind_proxy": True, "url": PUBLIC_URL}, "this computer only"),
        ({"participants": 0}, "must be positive"),
    ],
)
def test_serve_refuses_unsafe_or_invalid_options(tmp_path, options, message):
    # The protocol does not exist, so a missing check cannot start a server.
    with pytest.raises(InputError, match=message):
        yokelab.serve(tmp_path / "missing.yaml", tmp_path / "data", **options)
    assert not (tmp_path / "data").exists()
