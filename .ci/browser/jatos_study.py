"""Run a packaged study on a mock of JATOS, with a reload and concurrent starts, and import its results."""

import argparse
import json
import tempfile
from pathlib import Path

import pytest
from jatos_mock import JatosMock
from playwright.sync_api import Browser, BrowserContext, Page

import yokelab
from yokelab.benchmarks.browser_driver import Participant, launch_chromium, run_yokelab
from yokelab.benchmarks.browser_driver.responses import FREE_TEXT
from yokelab.human.web.texts import TEXTS
from yokelab.protocols.battery_loading import load_battery
from yokelab.runner.serving.agent_uploads import simulate_uploads
from yokelab.support.errors import InputError

PROTOCOL = Path(__file__).with_name("protocols") / "jatos.yaml"
SONA_URL = "https://sona.invalid/webstudy_credit.aspx?experiment_id=7&credit_token=secret&survey_code="
CREATE_TRANSPORT = """async () => {
  const { createTransport } = await import(new URL("jatos.js", document.querySelector("script[src]").src));
  window.transport = await createTransport({ demo: true });
}"""
START_JOIN = """time => {
  window.joined = new Promise((resolve) => setTimeout(resolve, time - Date.now())).then(transport.join);
}"""


def run_participant(browser: Browser, mock: JatosMock, link: str) -> list[dict]:
    """Complete the study with a lost reply and a reload between two pages, and return the trial uploads."""
    participant = Participant(browser, f"{link}?survey_code=Person1")
    page, mock.lost_reply_count = participant.page, 1
    participant.read_information()
    participant.match_card()
    assert not mock.batch_data and not any(result.session_data != "{}" for result in mock.results.values())
    participant.agree_and_start()
    participant.complete_session(lambda *_: participant.list_uploads("draft"))
    uploads = participant.list_uploads("trial")
    page.reload()
    participant.wait_for_text(TEXTS["welcome_back"])
    participant.enter_study()
    participant.complete_session()
    participant.read_completion()
    assert len(participant.list_uploads("trial")) == 1 and not participant.list_uploads("text")
    uploads += participant.list_uploads("trial")
    assert not page.evaluate("() => indexedDB.databases()")
    assert all(url.startswith((link.removesuffix("code"), "blob:")) for _, url in participant.requests)
    page.reload()
    participant.wait_for_text(TEXTS["end_heading"])
    page.get_by_role("link").click()
    assert page.wait_for_selector("pre").inner_text() == f"{SONA_URL}Person1"
    participant.context.close()
    return uploads


def open_transport(context: BrowserContext, url: str) -> Page:
    """Return a page with only the transport, which is its global variable `transport`."""
    page = context.new_page()
    page.route("**/main.js", lambda route: route.abort())
    page.goto(url)
    page.evaluate(CREATE_TRANSPORT)
    return page


def run_concurrent_clients(browser: Browser, mock: JatosMock, link: str) -> None:
    """Let four clients compete for three slots. One has large uploads, and one does not finish."""
    context = browser.new_context()
    for query, expected in (("", "missing_id"), ("?survey_code=person1", "duplicate")):
        assert open_transport(context, link + query).evaluate("transport.checkAdmission()") == expected
    pages = [open_transport(context, f"{link}?survey_code=client{index}") for index in range(4)]
    start_time = pages[0].evaluate("Date.now() + 1000")
    for page in pages:
        page.evaluate(START_JOIN, start_time)
    replies = {page: page.evaluate("joined") for page in pages}
    pages_by_slot = {
        json.loads(reply["setup"])["slot"]: page for page, reply in replies.items() if "setup" in reply
    }
    assert {*pages_by_slot} == {2, 3, 4} and {"refusal": "full"} in replies.values(), replies
    assert mock.conflict_count and "client" not in json.dumps(mock.batch_data)
    for slot, page in pages_by_slot.items():
        uploads = [*simulate_uploads(load_battery(PROTOCOL), slot)]
        for upload in uploads[:3] if slot == 4 else uploads:
            padding = " " * 2_000_000 if slot == 3 and "scores" in upload else ""
            page.evaluate("async upload => (await transport.send(upload)).reply", upload + padding)
    page.wait_for_timeout(1000)  # The last renewal of a claim is still under way.
    for claim in mock.batch_data.values():
        claim["time"] -= 3600
    page = open_transport(context, f"{link}?survey_code=late")
    assert json.loads(page.evaluate("transport.join()")["setup"])["slot"] == 4, (
        "The idle slot was not reused."
    )


def check_imports(mock: JatosMock, directory: Path, uploads: list[dict]) -> None:
    """Import the plain export, which lacks the result files of slot 3, and then the archive."""
    archive, text, people = directory / "results.zip", directory / "results.txt", directory / "people"
    mock.export_results(archive, text)
    outcome = yokelab.import_jatos(text, PROTOCOL, people)
    print(*outcome.notes, sep="\n")
    assert len(outcome.stored) == 2 and "missing from the export" in str(outcome.notes), outcome
    run_yokelab("import", archive, "--protocol", PROTOCOL, "--out", people)
    for task in ("own", "traits"):
        dataset = yokelab.load(people, task=task)
        assert sorted(dataset.participants["slot"]) == [1, 2, 3]
        rows = dataset.trials[dataset.trials["subject"] == outcome.stored[0]].to_dict("records")
        expected_rows = [upload["scores"] for upload in uploads if upload["task"] == task]
        for row, expected in zip(rows, expected_rows, strict=True):
            for name in ("trial", "status", "correct") if task == "own" else ("heart", "posture"):
                assert row[name] == expected[name], (name, row, expected)
    public, private = (
        b"".join(path.read_bytes() for path in root.rglob("*") if path.is_file())
        for root in (people, directory / "people-private")
    )
    assert all(value in private and value not in public for value in (b"Person1", FREE_TEXT.encode()))


def check_data_file_refusal(directory: Path) -> None:
    """Check that a paradigm that would fail only in the browser is refused in advance."""
    (directory / "items.txt").touch()
    (directory / "reader.py").write_text(
        "from pathlib import Path\nfrom yokelab.paradigms import Simultaneity\n"
        "class Reader(Simultaneity):\n    items = Path(__file__).with_name('items.txt').read_text()\n"
    )
    overrides = {"paradigm": f"{directory / 'reader.py'}:Reader"}
    with pytest.raises(InputError, match=r"reader\.py fails in the browser.*FileNotFoundError.*items\.txt"):
        yokelab.package("simultaneity", directory / "reader.jzip", demo=True, overrides=overrides)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--scripts", type=Path, metavar="DIRECTORY", help="JATOS's own jatos.js and its workers.")
options = parser.parse_args()
with tempfile.TemporaryDirectory() as temporary:
    package = Path(temporary, "study.jzip")
    run_yokelab("package", PROTOCOL, "--jatos", package, "--demo", "--participants", 4, "--sona", SONA_URL)
    server = JatosMock(package, options.scripts)
    assert not any(
        b"secret" in server.archive.read(name)
        for name in server.archive.namelist()
        if name.endswith(("json", "html"))
    )
    with server.run() as study_link, launch_chromium() as chromium:
        trial_uploads = run_participant(chromium, server, study_link)
        run_concurrent_clients(chromium, server, study_link)
    check_imports(server, Path(temporary), trial_uploads)
    check_data_file_refusal(Path(temporary))
