import base64
import html
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from typer.testing import CliRunner

from yokelab.analysis import report
from yokelab.analysis.reporting import apa_format
from yokelab.dataset import import_tables, load
from yokelab.dataset.reader import hash_trials
from yokelab.runner import run
from yokelab.runner.cli import app
from yokelab.support.errors import InputError

UNSAFE_STRINGS = ["<script>alert(1)</script>", "=1+1", "$x^$", "../条件"]
SMALL_OVERRIDES = {"design.repetitions": 2, "design.blocks": 1, "simulation.trace_hz": 5}


@pytest.fixture(scope="module")
def acce_report(acce_dataset, tmp_path_factory):
    return report(acce_dataset, tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="module")
def rhi_report(rhi_dataset, tmp_path_factory):
    return report(rhi_dataset.path, tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="module")
def unsafe_text_report(tmp_path_factory):
    directory, rng = tmp_path_factory.mktemp("hostile"), np.random.default_rng(0)
    table = pd.DataFrame(
        itertools.product(UNSAFE_STRINGS, UNSAFE_STRINGS, ["$a$", "=b"], range(6)),
        columns=["subject", "condition", "n", "i"],
    )
    table = table.drop(columns="i").assign(rt=rng.integers(300, 700, len(table)))
    return report(import_rt_table(directory, table, name=" ".join(UNSAFE_STRINGS), factors=["n"]))


def import_rt_table(directory, table, **options):
    directory.mkdir(exist_ok=True)
    table.to_csv(directory / "table.csv", index=False)
    return import_tables([directory / "table.csv"], "rt", directory / directory.name, rt_unit="ms", **options)


def make_rt_table(subject_count=6, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        itertools.product(range(subject_count), [1, 0], range(12)), columns=["subject", "congruent", "i"]
    )
    return table.drop(columns="i").assign(
        rt=rng.integers(300, 500, len(table)) + 40 * (1 - table["congruent"])
    )


def copy_as_human_dataset(dataset, directory, kinds=None):
    """Copy a simulated `dataset` to `directory`, and set its subjects' kind to `kinds` or human."""
    shutil.copytree(dataset.path, directory)
    edit_metadata(load(directory), kind=kinds or ["human"] * len(dataset.subjects))
    return load(directory)


def edit_metadata(dataset, **columns):
    """Set metadata of each subject as if they had been recorded."""
    edit_tsv(dataset.path / "participants.tsv", **columns)
    for index, label in enumerate(dataset.subjects):
        sidecar = json.loads(dataset.file(label, "beh.json").read_text())
        sidecar["Subject"] |= {name: values[index] for name, values in columns.items()}
        dataset.file(label, "beh.json").write_text(json.dumps(sidecar))


def edit_tsv(path, **columns):
    table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    table.assign(**columns).to_csv(path, sep="\t", index=False)


def get_table(result, name):
    return pd.DataFrame(result.results["tables"][name]["rows"])


def join_texts(result, key="findings"):
    return " ".join(
        entry.get("text") or f"{entry['what']}: {entry['reason']}" for entry in result.results[key]
    )


def read_svg_texts(path):
    return [element.text for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def assert_numbers_come_from_tables(result):
    """Assert that each number in a finding occurs in a cited table, in the page, CSV and results.json."""
    stored = json.loads((result.path.parent / "results.json").read_bytes())
    page = html.unescape(result.path.read_text("utf-8"))
    for name, table in stored["tables"].items():
        numbers = pd.DataFrame(table["rows"]).select_dtypes("number")
        csv = pd.read_csv(result.path.parent / "tables" / f"{name}.csv")[list(numbers)]
        assert csv.replace(np.inf, np.nan).to_numpy(float) == pytest.approx(
            numbers.to_numpy(float), nan_ok=True
        )
    assert stored["findings"]
    for finding in stored["findings"]:
        tables = [pd.DataFrame(stored["tables"][name]["rows"]) for name in finding["tables"]]
        values = np.concatenate([table.select_dtypes("number").to_numpy(float).ravel() for table in tables])
        table_html = "".join(
            page.split(f'"tables/{name}.csv"')[1].split("</table>")[0] for name in finding["tables"]
        )
        text = re.sub(
            r"^H\d+:|95% CI|p(_Holm)? [<>] \.\d+|more than 25 ms|in \d of \d cells", "", finding["text"]
        )
        printed_numbers = re.findall(r"−?(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)", text)
        assert printed_numbers
        for number in printed_numbers:
            half_step = 0.5001 * 10 ** -len(number.partition(".")[2])
            assert np.nanmin(abs(values - float(number.replace("−", "-").replace(",", "")))) <= half_step, (
                text
            )
            assert number in table_html, text


@pytest.mark.parametrize("name", ["acce_report", "rhi_report"])
def test_report_findings_match_cited_tables(name, request):
    assert_numbers_come_from_tables(request.getfixturevalue(name))


def test_report_congruency_effect_matches_raw_trials(acce_report, acce_dataset):
    trials = acce_dataset.trials.query(
        "not practice and status == 'ok' and correct and response_time >= 0.15"
    )
    cells = 1000 * trials.groupby(["subject", "soa", "congruent"])["response_time"].mean().unstack()
    effects = (cells[False] - cells[True]).rename("effect")
    expected, table = (
        stats.ttest_1samp(effects.groupby("subject").mean(), 0),
        get_table(acce_report, "response_time-effect"),
    )
    assert table.loc[0, ["t", "p", "low", "high"]].tolist() == pytest.approx(
        [expected.statistic, expected.pvalue, *expected.confidence_interval()]
    )
    assert table["soa"].tolist()[1:] == ["early", "onset", "midway"]
    assert table["mean"][1:].tolist() == pytest.approx(
        effects.groupby("soa").mean()[table["soa"][1:]].tolist()
    )
    assert f"a congruency effect of {effects.mean():.1f} ms" in join_texts(acce_report)


def test_report_model_p_values_match_f_distribution(acce_report):
    for measure in ("response_time", "correct"):
        table = get_table(acce_report, f"{measure}-model-tests")
        assert table["p"].tolist() == pytest.approx(stats.f.sf(table["F"], table["df_effect"], table["df"]))


def test_report_effect_size_is_over_subjects_and_names_test_scale(acce_report):
    t, df = get_table(acce_report, "response_time-effect").loc[0, ["t", "df"]]
    term = get_table(acce_report, "response_time-model-tests").set_index("term").loc["congruency"]
    assert term[["F", "df", "partial_eta_squared"]].tolist() == pytest.approx([t**2, df, t**2 / (t**2 + df)])
    assert "proportions" in acce_report.results["tables"]["correct-model-tests"]["note"]


def test_report_aligns_drift_towards_rubber_hand(rhi_report, rhi_dataset):
    means = rhi_dataset.trials.groupby(["stimulation", "position"])["drift_cm"].mean()["sync"]
    assert get_table(rhi_report, "drift_cm-pull").loc[0, "mean"] == pytest.approx(
        (means["right"] - means["left"]) / 2
    )
    assert get_table(rhi_report, "drift_cm-cells").loc[0, "mean"] == pytest.approx(means["left"])


def test_report_models_direction_aligned_drift(rhi_report):
    term = get_table(rhi_report, "drift_cm-model-tests").set_index("term").loc["stimulation"]
    effect = get_table(rhi_report, "drift_cm-effect").loc[0]
    assert [term["F"], term["p"]] == pytest.approx([effect["t"] ** 2, effect["p"]])


def test_report_fits_ordinal_model_to_ratings(rhi_report):
    assert get_table(rhi_report, "ownership-ordinal-tests").set_index("term").loc["stimulation", "p"] < 0.05
    assert "ordinal::clmm" in (rhi_report.path.parent / "analysis.R").read_text("utf-8")


def test_report_writes_figures_with_simulated_watermark(acce_report, rhi_report):
    expected = {
        acce_report: {
            "response_time",
            "correct",
            "rt-distributions",
            "rt-delta",
            "conditional-accuracy",
            "diffusion",
        },
        rhi_report: {
            "drift_cm",
            "attempted_acceleration",
            "joints-over-time",
            "gamma-over-time",
            "seen-and-predicted-images",
        },
    }
    for result, names in expected.items():
        files = list((result.path.parent / "figures").iterdir())
        assert names <= {path.stem for path in files}
        assert all("Simulated data" in read_svg_texts(path) for path in files)
        parts = re.findall(r'<section id="(\w+)"', result.path.read_text("utf-8"))
        assert parts == ["findings", "paper", "supplement", "files"]
        assert "The random seed was 0." in join_texts(result, "methods")


def test_report_trial_tables_reproduce_cell_means(acce_report):
    long, wide = (
        pd.read_csv(acce_report.path.parent / f"data/trials-{form}.csv") for form in ("long", "wide")
    )
    included_trials = long[long["excluded_response_time"].isna()].query("congruent == 1 and soa == 'early'")
    means = included_trials.groupby("subject")["response_time"].mean()
    assert wide["response_time_congruent_early"].tolist() == pytest.approx(means.tolist())
    assert get_table(acce_report, "response_time-cells").loc[0, "mean"] == pytest.approx(1000 * means.mean())
    counts = get_table(acce_report, "exclusions").set_index("trials")["response_time"]
    assert counts["Recorded"] == len(long) == counts.iloc[1:].sum()


@pytest.mark.integration
@pytest.mark.report_sections("measures", "time_courses")
def test_report_handles_single_subject_reaching(tmp_path):
    result = report(run("reaching", tmp_path, overrides={"design.repetitions": 3, "reaching.duration_s": 3}))
    assert "only one subject" in join_texts(result, "left_out")
    assert get_table(result, "reached-cells")["n_trials"].tolist() == [3, 3]
    assert "Distance to the goal (cm)" in read_svg_texts(result.path.parent / "figures/reach-over-time.svg")


@pytest.mark.report_sections("measures")
def test_report_reproduces_published_flanker_effect(reference_directory, tmp_path, mock_figure_rendering):
    columns = {"subject": "Subject", "rt": "RT", "congruent": "Comp", "error": "Error"}
    files = [reference_directory / "human/flanker.csv"]
    result = report(import_tables(files, "rt", tmp_path, columns=columns, rt_unit="ms", where=["outlier=0"]))
    assert result.path == tmp_path / "derivatives/report/report.html"
    assert get_table(result, "response_time-cells")["mean"].tolist() == pytest.approx(
        [402.4081, 434.1728], abs=1e-4
    )
    assert "a congruency effect of 31.8 ms, 95% CI [23.8, 39.7], t(15) = 8.48, p < .001" in join_texts(result)
    assert (result.path.parent / "figures/response_time.svg").read_bytes() == b"", (
        "human data must have no watermark"
    )


@pytest.mark.parametrize(
    ("name", "options"), [("rhi_long", {}), ("rhi_semicolon", {}), ("rhi_wide", {"missing": ["99"]})]
)
@pytest.mark.report_sections("measures")
def test_report_reproduces_drift_of_hand_entered_tables(
    name, options, reference_directory, tmp_path, mock_figure_rendering
):
    result = report(import_tables([reference_directory / f"typed/{name}.csv"], "rhi", tmp_path, **options))
    effect = get_table(result, "drift_cm-effect").loc[0, ["first", "second", "t", "df"]]
    assert effect.tolist() == pytest.approx([2.3333, 0.75, 19, 5], abs=1e-4)
    assert_numbers_come_from_tables(result)


@pytest.mark.parametrize(
    ("name", "columns", "means"),
    [
        ("psychopy_posner_2014", {"congruent": "valid"}, [339.365, 466.127]),
        ("opensesame_cueing", {}, [687.5725]),
        ("jspsych8_keyboard", {}, [(1346 + 444 + 478) / 3]),
    ],
)
@pytest.mark.report_sections("exclusions")
def test_report_reproduces_means_of_third_party_exports(
    name, columns, means, reference_directory, tmp_path, mock_figure_rendering
):
    result = report(
        import_tables([reference_directory / f"exports/{name}.csv"], "rt", tmp_path, columns=columns)
    )
    assert get_table(result, "response_time-unscreened")["mean"].tolist() == pytest.approx(means, abs=1e-3)


def test_report_summarizes_diffusion_fits_when_every_st0_is_zero(
    tmp_path, monkeypatch, mock_figure_rendering
):
    monkeypatch.setattr("yokelab.analysis.reporting.sections.diffusion._MIN_ST0_S", np.inf)
    rng = np.random.default_rng(0)
    rt = 300 + rng.wald(200, 400, 300)
    table = pd.DataFrame({"subject": np.arange(300) % 2, "rt": rt, "correct": rng.binomial(1, 0.85, 300)})
    result = report(import_rt_table(tmp_path, table))
    assert pd.read_csv(next(result.path.parent.rglob("*diffusion-fits.csv")))["st0"].tolist() == [0, 0]
    means = get_table(result, "diffusion").set_index("parameter")["mean"]
    assert means["Range of non-decision time (s)"] == 0
    assert means["Mean non-decision time (s)"] == pytest.approx(0.3, abs=0.05)


def test_report_omits_uncomputable_results_with_reason(tmp_path, mock_figure_rendering):
    result = report(import_rt_table(tmp_path, make_rt_table().assign(correct=1)))
    assert "Diffusion model: The parameters are not identifiable without incorrect trials" in join_texts(
        result, "left_out"
    )
    assert "Conditional accuracy: Incorrect trials are required" in join_texts(result, "left_out")
    assert "longer on incongruent trials" in join_texts(result)
    assert not re.search(r"\bnan\b", result.path.read_text("utf-8"), re.IGNORECASE)
    empty_report = report(tmp_path / tmp_path.name, analysis={"exclusions": {"rt_min_s": 9}})
    assert "No trial is left" in join_texts(empty_report, "left_out")


@pytest.mark.report_sections("measures")
def test_report_warns_about_empty_cell(tmp_path, mock_figure_rendering):
    data = run("acce", tmp_path, subjects=3, overrides=SMALL_OVERRIDES)
    for path in tmp_path.glob("sub-*/beh/*_beh.tsv"):
        edit_tsv(
            path,
            status=lambda t: t["status"].mask((t["soa"] == "early") & (t["congruent"] == "true"), "miss"),
        )
    result = report(data.path)
    assert "For response time and accuracy, there are no trials in 1 cell" in join_texts(result, "warnings")
    assert get_table(result, "response_time-effect")["soa"].tolist()[1:] == ["onset", "midway"]


def test_report_uses_welch_test_for_unequal_groups(tmp_path, mock_figure_rendering):
    table = make_rt_table(9).drop(columns="congruent")
    table["age"] = np.where(table["subject"] < 4, "old", "young")
    means = table.groupby(["age", "subject"])["rt"].mean()
    expected = stats.ttest_ind(means["old"], means["young"], equal_var=False)
    effect = get_table(report(import_rt_table(tmp_path, table, factors=["age"])), "response_time-effect")
    assert effect.loc[0, ["t", "df"]].tolist() == pytest.approx([expected.statistic, expected.df])


def test_report_escapes_user_text(unsafe_text_report):
    directory, page = unsafe_text_report.path.parent, unsafe_text_report.path.read_text("utf-8")
    assert "<script" not in page
    assert all(html.escape(text) in page for text in UNSAFE_STRINGS)
    assert {"=1+1", "$x^$", "../条件", "$a$"} <= {*read_svg_texts(directory / "figures/response_time.svg")}
    assert all(re.fullmatch(r"[a-z0-9_.-]+|analysis\.R", path.name) for path in directory.rglob("*"))
    for path in directory.rglob("*.csv"):
        cells = pd.read_csv(path, dtype=str, header=None).stack().dropna()
        assert not cells.str.match(r"[=@]").any(), path
    assert "'=1+1" in {*pd.read_csv(directory / "data/trials-long.csv")["condition"]}
    assert r"\$x\textasciicircum{}\$" in (directory / "tables/response_time-cells.tex").read_text("utf-8")
    assert set(get_table(unsafe_text_report, "response_time-model-tests")["term"]) == {
        "condition",
        "n",
        "condition × n",
    }


class Chromium:
    """A page in Chromium, controlled through the DevTools pipe."""

    def __init__(self, process):
        self.process, self.events, self.session, self.request_ids = process, [], {}, itertools.count(1)
        target = self.send_command("Target.createTarget", url="about:blank")
        self.session = self.send_command("Target.attachToTarget", **target, flatten=True)

    def receive_message(self):
        message = bytearray()
        while (byte := self.process.stdout.read(1)) != b"\0":
            assert byte, "Chromium closed the DevTools pipe"
            message += byte
        self.events.append(json.loads(message))
        return self.events[-1]

    def send_command(self, method, **params):
        request = {"id": next(self.request_ids), "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (message := self.receive_message()).get("id") != request["id"]:
            pass
        return message["result"]

    def get_events(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]


@pytest.fixture
def chromium(tmp_path):
    if not (executable := shutil.which("chromium")) or sys.platform == "win32":
        pytest.skip("needs chromium on PATH")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
    flags += " disable-component-update remote-debugging-pipe" + " no-sandbox" * (os.geteuid() == 0)
    command = [executable, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path}"]
    shell_command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *command]
    with subprocess.Popen(shell_command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Chromium(process)
        finally:
            process.terminate()


INSPECTION_SCRIPT = """({
  ink: [...document.images].map(image => {
    const canvas = new OffscreenCanvas(200, 100).getContext("2d");
    canvas.drawImage(image, 0, 0, 200, 100);
    return canvas.getImageData(0, 0, 200, 100).data.filter(value => value > 0 && value < 230).length;
  }),
  dead: [...document.querySelectorAll("a[href^='#']")].filter(a => !document.querySelector(a.hash)).length,
  files: [...document.querySelectorAll("a:not([href^='#'])")].map(link => link.getAttribute("href")),
})"""


@pytest.mark.integration
def test_report_renders_in_chromium(chromium, acce_report, rhi_report, unsafe_text_report):
    for domain in ("Page", "Network", "Log", "Runtime"):
        chromium.send_command(f"{domain}.enable")
    for result in (acce_report, rhi_report, unsafe_text_report):
        chromium.events.clear()
        chromium.send_command("Page.navigate", url=result.path.as_uri())
        while not chromium.get_events("Page.loadEventFired"):
            chromium.receive_message()
        page = chromium.send_command("Runtime.evaluate", expression=INSPECTION_SCRIPT, returnByValue=True)[
            "result"
        ]["value"]
        assert not chromium.get_events(
            "Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown"
        )
        requests = {event["request"]["url"] for event in chromium.get_events("Network.requestWillBeSent")}
        assert {url for url in requests if not url.startswith("data:")} == {result.path.as_uri()}
        assert len(page["ink"]) == len(result.results["figures"]) > 0
        assert min(page["ink"]) > 500
        assert page["dead"] == 0
        assert all((result.path.parent / name).is_file() for name in page["files"])


def test_report_page_embeds_figure_files(rhi_report):
    embedded = re.findall(r'base64,([^"]+)"', rhi_report.path.read_text("utf-8"))
    assert {*map(base64.b64decode, embedded)} == {
        path.read_bytes() for path in rhi_report.path.parent.glob("figures/*")
    }


@pytest.mark.report_sections("measures", "comparison", "divergences", "plan_comparison", "trial_tables")
def test_report_compares_twins_with_paired_tests(tmp_path, mock_figure_rendering):
    people = copy_as_human_dataset(
        run("acce", tmp_path / "source", 4, seed=7, overrides=SMALL_OVERRIDES), tmp_path / "people"
    )
    overrides = {**SMALL_OVERRIDES, "agent.parameters.threshold": 0.1}
    twins = run("acce", tmp_path / "twins", overrides=overrides, yoke=people.path)
    result = report([twins, people], tmp_path / "report")
    wide = [pd.read_csv(tmp_path / f"report/data/{name}-trials-wide.csv") for name in ("people", "agents")]
    person, twin = (1000 * table.filter(like="response_time").mean(axis=1) for table in wide)
    expected = stats.ttest_rel(person, twin)
    row = get_table(result, "people-and-agents-response_time-means").loc[0]
    assert row[["n", "t", "df"]].tolist() == pytest.approx([4, expected.statistic, 3])
    assert "the same for 4 of 4 pairs of twins" in join_texts(result)
    assert len(get_table(result, "people-and-agents-kl")) == 6
    for path in (tmp_path / "report/figures").iterdir():
        assert (b"imulated data" in path.read_bytes()) == ("agents" in path.name), path
    assert_numbers_come_from_tables(result)


@pytest.mark.report_sections("comparison", "plan_comparison")
def test_report_compares_independent_groups_with_welch_test(tmp_path):
    tables = make_rt_table(), make_rt_table(8, seed=1)
    result = report(
        [import_rt_table(tmp_path / name, table) for name, table in zip("ab", tables, strict=True)]
    )
    cells = [table.groupby(["subject", "congruent"])["rt"].mean().unstack() for table in tables]
    expected = stats.ttest_ind(*(cell_means[0] - cell_means[1] for cell_means in cells), equal_var=False)
    row = get_table(result, "people-a-and-people-b-response_time-effects").loc[0]
    assert row[["t", "p"]].tolist() == pytest.approx([expected.statistic, expected.pvalue])
    assert "Imported data have no plan" in join_texts(result, "left_out")
    overlay = read_svg_texts(result.path.parent / "figures/people-a-and-people-b-response_time.svg")
    assert {"People (a)", "People (b)", "Incongruent − congruent (ms)"} <= {*overlay}


@pytest.mark.report_sections("measures", "comparison")
def test_report_separates_subject_kinds_and_compares_force_as_pattern(
    rhi_dataset, tmp_path, mock_figure_rendering
):
    mixed = copy_as_human_dataset(rhi_dataset, tmp_path / "mixed", ["agent"] * 4 + ["human"] * 3 + ["demo"])
    for path in mixed.path.glob("sub-*/beh/*_physio.*"):
        path.unlink()
    for label in mixed.subjects[4:7]:
        force = {"force_n": lambda table: 30 * table["attempted_acceleration"].astype(float)}
        mixed.file(label, "beh.json").write_text("{}")
        edit_tsv(mixed.file(label, "beh.tsv"), **force, attempted_acceleration="n/a")
    result = report(mixed.path)
    assert [(group["kind"], group["subjects"]) for group in result.results["groups"]] == [
        ("human", 3),
        ("agent", 4),
        ("demo", 1),
    ]
    agent_trials = rhi_dataset.trials.query(
        "subject <= '004' and position == 'left' and stimulation == 'sync'"
    )
    assert get_table(result, "agents-drift_cm-cells").loc[0, "mean"] == pytest.approx(
        agent_trials["drift_cm"].mean()
    )
    assert get_table(result, "people-and-agents-pattern-agreement").loc[0, "r"] > 0.9
    assert not any(
        "and-agents-force" in name or "and-agents-attempted" in name for name in result.results["tables"]
    )
    assert (result.path.parent / "figures/demo-drift_cm.svg").read_bytes().startswith(b"Demo data")


@pytest.mark.report_sections("design", "sessions", "timing")
def test_report_summarizes_timing_and_sessions(tmp_path, mock_figure_rendering):
    people = copy_as_human_dataset(
        run("acce", tmp_path / "source", 2, overrides=SMALL_OVERRIDES), tmp_path / "people"
    )
    study = people.study.model_copy(update={"origin": "collect"})
    (people.path / "code/study.json").write_text(study.model_dump_json())
    edit_tsv(people.path / "participants.tsv", complete=["true", "false"], age=[20, 30], sex="female")
    for label in people.subjects:
        people.file(label, "events.json").write_text("{}")
        frame_count = 30 * (label == "002")
        edit_tsv(
            people.file(label, "beh.tsv"), dropped_frames=lambda table, n=frame_count: n * (table.index < 10)
        )
        edit_tsv(
            people.file(label, "events.tsv"),
            delivered=lambda table: (
                pd.to_numeric(table["planned"], errors="coerce")
                + table["trial_type"].map({"touch": 0.04, "light": 0.01, "target": 0})
            ),
        )
    result = report(people.path)
    delays = get_table(result, "timing").set_index("stimulus")["mean"]
    assert delays[["touch", "light", "touch minus light"]].tolist() == pytest.approx([40, 10, 30])
    rows = get_table(result, "dropped-frames")[["subject", "affected", "frames"]]
    assert rows.to_numpy().tolist() == [["002", 10, 300], ["all subjects", 10, 300]]
    assert "For subject 002, 30 or more frames" in join_texts(result, "warnings")
    assert result.path.read_text().count(">Timing</h") == 1
    for warning in ("off by more than 25 ms", "Frames were dropped in 10", "last trial for subject 002"):
        assert warning in join_texts(result, "warnings")
    assert "Delivered times were not measured" in join_texts(result, "left_out")
    for text in ("sex (2 female) and age (M = 25.0 years", "was to complete", "002, a session ended early"):
        assert text in join_texts(result, "methods")


def test_report_overwrites_only_its_unedited_files(tmp_path, mock_figure_rendering, directory_reader):
    data = import_rt_table(tmp_path / "a", make_rt_table())
    other = import_rt_table(tmp_path / "b", make_rt_table(seed=1))
    out = tmp_path / "out"
    report(data, out)
    (out / "notes.txt").write_text("mine")
    first = directory_reader(out)
    report(data, out)
    assert directory_reader(out) == first
    for datasets, analysis in ((other, None), (data, {"exclusions": {"rt_sd": 3}})):
        with pytest.raises(InputError, match="other data, settings or code"):
            report(datasets, out, analysis=analysis)
    (out / "figures/rt-delta.svg").write_text("mine")
    with pytest.raises(InputError, match=r"rt-delta\.svg, which has been edited"):
        report(data, out)
    assert directory_reader(out) == first | {"figures/rt-delta.svg": b"mine"}


@pytest.mark.report_sections("exclusions")
def test_report_comparison_keeps_first_dataset_report(tmp_path, mock_figure_rendering, directory_reader):
    first, second = (
        import_rt_table(tmp_path / name, make_rt_table(seed=seed)) for seed, name in enumerate("ab")
    )
    single_report = report(first)
    before = directory_reader(single_report.path.parent)
    assert report([first, second]).path.parent.name == "report-2"
    assert directory_reader(single_report.path.parent) == before
    assert (
        single_report.results["groups"][0]["trials_hash"]
        == hash_trials(first.trials)
        != hash_trials(second.trials)
    )


def test_report_is_independent_of_task_name(tmp_path, mock_figure_rendering):
    (tmp_path / "mine.py").write_text(
        "from yokelab.paradigms.tasks.rhi import RubberHand\n"
        "class Mine(RubberHand):\n"
        "    declaration = RubberHand.declaration.model_copy(update={'task': 'mine'})\n"
    )
    results = []
    for task, paradigm in (("rhi", "rhi"), ("mine", "mine.py:Mine")):
        text = f"version: 1\nname: same\nparadigm: {paradigm}\n{task}: {{duration_s: 20}}\n"
        (tmp_path / f"{task}.yaml").write_text(
            text + "design: {repetitions: 1}\nagent: {model: causal_inference}"
        )
        results.append(report(run(tmp_path / f"{task}.yaml", tmp_path / task, subjects=4)).results)
        del results[-1]["tables"]["settings"]
    for part in ("summary", "findings", "tables", "figures", "warnings", "left_out", "methods"):
        assert results[0][part] == results[1][part]
    assert "towards the virtual hand" in results[1]["summary"][0]["text"]
    assert results[1]["tables"]["drift_cm-pull"]["rows"][0]["p"] < 0.01


@pytest.mark.parametrize(
    ("analysis", "message"),
    [
        ({"exclusions": {"rt_sd": -1}}, "analysis.exclusions.rt_sd"),
        ({"models": {"response_tim": "y ~ 1"}}, "Did you mean 'response_time'"),
        (
            {"models": {"response_time": "response_time ~ congruen + (1 | subject)"}},
            "Did you mean 'congruent'",
        ),
    ],
)
def test_report_rejects_invalid_analysis_settings(analysis, message, tmp_path):
    with pytest.raises(InputError, match=message):
        report(import_rt_table(tmp_path, make_rt_table()), tmp_path / "out", analysis=analysis)
    assert not (tmp_path / "out").exists()


@pytest.mark.integration
def test_report_command_applies_overrides_without_heavy_imports(tmp_path, cli_runner):
    table = make_rt_table()
    data, formula = import_rt_table(tmp_path, table), "log(response_time) ~ congruent + (1 | subject)"
    settings = [
        "--set",
        "analysis.exclusions.rt_max_s=0.45",
        "--set",
        f"analysis.models.response_time={formula}",
    ]
    process = cli_runner("report", data.path, *settings, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    stem = data.path / "derivatives/report/report"
    assert process.stdout == f"Word file: {stem}.docx\nReport: {stem}.html\n"
    assert "seaborn" in process.stderr
    assert not re.search(r"\| +(torch|psychopy)\b|Warning", process.stderr)
    tables = json.loads((data.path / "derivatives/report/results.json").read_bytes())["tables"]
    assert {"trials": "Response too slow", "response_time": (table["rt"] > 450).sum()} in tables[
        "exclusions"
    ]["rows"]
    assert formula in tables["response_time-model-tests"]["note"]
    arguments = ["report", str(data.path), "--set", "analysis.exclusions.rt_max=2"]
    with pytest.raises(InputError, match="Did you mean 'rt_max_s'"):
        CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_report_handles_custom_paradigm_without_its_code(tmp_path, mock_figure_rendering):
    shutil.copytree(Path(__file__).parents[3] / "examples", tmp_path / "code")
    data = run(tmp_path / "code/cce.yaml", tmp_path / "data", subjects=4)
    shutil.rmtree(tmp_path / "code")
    result = report(data.path)
    assert "congruency effect" in join_texts(result)
    assert get_table(result, "response_time-model-tests")["term"].tolist() == ["congruency"]


def test_report_rejects_missing_trial_table(tmp_path):
    data = import_rt_table(tmp_path, make_rt_table())
    data.file(data.subjects[0], "beh.tsv").unlink()
    with pytest.raises(InputError, match="is missing"):
        report(data.path)


@given(st.floats(0, 1))
def test_format_statistic_never_rounds_p_value_to_zero_or_one(p):
    formatted = apa_format.format_statistic("p", p)
    assert formatted in ("< .001", "> .999") or 0 < float(formatted) < 1
    assert abs(float(formatted.lstrip("<> ")) - p) < 0.00101


@given(st.floats(0.0494, 0.0506))
def test_format_statistic_keeps_p_value_on_its_side_of_alpha(p):
    printed = float(apa_format.format_statistic("p", p))
    assert np.sign(printed - 0.05) == np.sign(p - 0.05)


@given(st.permutations([-2.3, -2.55, -2.1, -2.75, -1.9, -2.95]))
def test_format_number_is_independent_of_summation_order(values):
    assert apa_format.format_number(sum(values) / 6) == "−2.43"


def test_format_number_omits_sign_of_rounded_zero():
    assert [apa_format.format_number(value) for value in (-0.004, -0.006, 1234.5)] == [
        "0.00",
        "−0.01",
        "1,234.50",
    ]
