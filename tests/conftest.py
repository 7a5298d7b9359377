import contextlib
import functools
import gc
import io
import os
import pickle
import socket
import subprocess
import sys
from concurrent.futures import Future
from importlib import import_module, metadata
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from yokelab.protocols.protocol import format_yaml
from yokelab.runner import load_protocol, run
from yokelab.simulation.simulate import make_subject, simulate

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
gc.set_threshold(200_000)  # as in `yokelab run`
# With one torch thread, the `deep` agent does not prefetch, which would take CPU time from the other worker.
os.environ.setdefault("MKL_NUM_THREADS", "1")
NO_REFERENCE_REASON = "needs the outside reference data: set YOKELAB_REFERENCE to their directory"


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Cache the test modules' rewritten assertions, even if PYTHONDONTWRITEBYTECODE is set."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "dont_write_bytecode", False)
        return (yield)


def pytest_terminal_summary(terminalreporter):
    """List by name the tests that were skipped because the outside reference data are absent."""
    skipped = terminalreporter.stats.get("skipped", ())
    if node_ids := sorted(report.nodeid for report in skipped if NO_REFERENCE_REASON in report.longrepr[2]):
        title = f"The outside reference data are absent, so {len(node_ids)} tests were skipped"
        terminalreporter.write_sep("=", title, yellow=True, bold=True)
        terminalreporter.write_line("\n".join(node_ids))


@pytest.fixture(autouse=True)
def _limit_gc_to_test_objects(_collect_frozen_objects):
    """Freeze older objects, so that a full collection, as in `holm`, does not scan every imported module.

    The collection after the test raises the `ResourceWarning` of any file that it leaked in a cycle.
    """
    gc.freeze()
    yield
    gc.collect(1)


@pytest.fixture(scope="session")
def _collect_frozen_objects():
    """Collect the frozen objects after the last test, so that their leaks also raise a `ResourceWarning`."""
    yield
    gc.unfreeze()
    gc.collect()


@pytest.fixture(scope="session", autouse=True)
def _cache_package_versions():
    """Parse each package's metadata once, and not for every dataset, fit and report."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(metadata, "version", functools.cache(metadata.version))
        yield


@pytest.fixture(scope="session", autouse=True)
def _cache_protocol_texts():
    """Format equal protocols as YAML once, and not for every dataset."""
    texts = {}

    def format_yaml_once(content):
        if (key := repr(content)) not in texts:
            texts[key] = format_yaml(content)
        return texts[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("yokelab.protocols.battery.format_yaml", format_yaml_once)
        yield


@pytest.fixture(scope="session", autouse=True)
def _skip_disk_flushes():
    """Replace `os.fsync`, whose effect shows only after a power failure. Subprocesses still call it."""
    with pytest.MonkeyPatch.context() as patch:
        if sys.platform != "win32":  # On Windows it also requires a writable file.
            patch.setattr(os, "fsync", os.fstat)
        yield


@pytest.fixture(scope="session", autouse=True)
def _reduce_word_figure_resolution():
    """Rasterize the figures of Word files coarsely. Requested PNG files keep their resolution."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("yokelab.analysis.reporting.builder._WORD_DOTS_PER_INCH", 40)
        yield


@pytest.fixture(scope="session", autouse=True)
def _run_report_tasks_in_process():
    """Start no second process for a report, but check that the arguments of each task could be sent."""

    class PlainDataPickler(pickle.Pickler):
        def persistent_id(self, value):
            assert type(value).__name__ not in ("Group", "PreparedTrials"), "a task must hold only plain data"

    def submit_task(function):
        PlainDataPickler(io.BytesIO()).dump(function.args)
        future = Future()
        future.set_result(function())
        return b"", future

    worker = contextlib.nullcontext(SimpleNamespace(submit_task=submit_task))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("yokelab.analysis.reporting.api.Worker", lambda modules: worker)
        yield


@pytest.fixture(scope="session")
def reference_directory():
    """The directory of external reference data, which is not part of the project."""
    if not (directory := os.environ.get("YOKELAB_REFERENCE")):
        pytest.skip(NO_REFERENCE_REASON)
    return Path(directory)


@pytest.fixture(scope="session")
def cli_runner():
    """A function that runs the command line in a subprocess."""

    def run_cli(*arguments, **options):
        command = [sys.executable, "-P", "-m", "yokelab.runner", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, **options)

    return run_cli


@pytest.fixture(scope="session")
def bids_errors():
    """A function that returns the BIDS validator's output if it finds an error, and otherwise None."""

    def validate_bids(directory):
        validator = Path(sys.executable).with_name("bids-validator-deno")
        if sys.platform == "win32":
            pytest.skip("the rest of the test needs the BIDS validator, which is run on Linux")
        result = subprocess.run([validator, directory], capture_output=True, text=True)
        return result.stdout + result.stderr if result.returncode else None

    return validate_bids


@pytest.fixture(scope="session")
def rhi_dataset(tmp_path_factory):
    """Eight subjects of the built-in protocol. The dataset is shared, so do not modify it."""
    return run("rhi", tmp_path_factory.mktemp("rhi"), subjects=8)


@pytest.fixture(scope="session")
def acce_dataset(tmp_path_factory):
    """The 21 subjects of the built-in protocol. The dataset is shared, so do not modify it."""
    return run("acce", tmp_path_factory.mktemp("acce"))


@pytest.fixture(scope="session")
def subject_simulator():
    """A function that simulates slots of a protocol in memory and returns each subject's tables."""

    def simulate_slots(name, overrides=None, slots=(1,), **options):
        protocol = load_protocol(name, overrides)
        subjects = [make_subject(protocol, slot) for slot in slots]
        simulate(protocol, subjects, **options)
        return [subject.tables for subject in subjects]

    return simulate_slots


@pytest.fixture(scope="session")
def directory_reader():
    """A function that returns the bytes of each file under a directory that matches a pattern."""

    def read_files(directory, pattern="**/*"):
        files = (path for path in Path(directory).glob(pattern) if path.is_file())
        return {str(path.relative_to(directory)): path.read_bytes() for path in files}

    return read_files


@pytest.fixture
def free_port():
    with socket.socket() as probe_socket:
        probe_socket.bind(("127.0.0.1", 0))
        return probe_socket.getsockname()[1]


@pytest.fixture
def default_patcher():
    """A function that changes a setting's default for one test, as a later release might."""
    original_defaults = []

    def patch_default(settings, name, value):
        original_defaults.append((settings, name, settings.model_fields[name].default))
        settings.model_fields[name].default = value
        settings.model_rebuild(force=True)

    yield patch_default
    for model, name, value in original_defaults:
        model.model_fields[name].default = value
        model.model_rebuild(force=True)


@pytest.fixture
def mock_figure_rendering(monkeypatch):
    """A mock for tests of report values: figure files hold only their mark, and Word files are empty."""

    monkeypatch.setattr(
        "yokelab.analysis.reporting.builder.render_figure",
        lambda figure, mark, resolutions: {"svg": mark.encode(), "png": b""},
    )
    for name in ("_create_blank_document", "_encode_blocks"):
        monkeypatch.setattr(f"yokelab.analysis.reporting.word.{name}", lambda *arguments: b"")


@pytest.fixture(autouse=True)
def _select_report_sections(request):
    """Build only the sections that a test's `report_sections` marker names."""
    if marker := request.node.get_closest_marker("report_sections"):
        sections = [import_module(f"yokelab.analysis.reporting.sections.{name}") for name in marker.args]
        monkeypatch = request.getfixturevalue("monkeypatch")
        monkeypatch.setattr("yokelab.analysis.reporting.builder.load_sections", lambda: sections)


@pytest.fixture
def no_figures(monkeypatch):
    """Skip the rendering of a fit's figures, which takes longer than a small fit."""
    monkeypatch.setattr("yokelab.fitting.job.encode_figure", lambda figure, watermark: b"")


@pytest.fixture
def no_held_out_scores(monkeypatch):
    """Skip a fit's held-out scores and baselines, which only `compare` and the report's ranking need."""
    monkeypatch.setattr("yokelab.fitting.fit_files.add_held_out_scores", lambda result, *_: result)
