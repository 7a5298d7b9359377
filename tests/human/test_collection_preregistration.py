"""Tests of `collect` with a preregistered protocol."""

import warnings

import pytest

from yokelab import preregister
from yokelab.dataset.preregistration import read_stored_preregistration
from yokelab.paradigms import ProtocolWarning


def test_collect_warns_before_session_and_stores_plan(lab):
    (path := lab.directory / "study.yaml").write_text(
        "version: 1\nparadigm: rhi\nrhi: {duration_s: 4, probes: 0, items: []}\n"
        "design: {factors: {position: [right], stimulation: [sync]}}\nagent: {model: causal_inference}\n"
    )
    files = preregister(path, lab.directory / "plan.md")
    options = {"protocol": path, "overrides": {"rhi.offset_cm": 20}, "demo": True, "autopilot": True}
    with (
        warnings.catch_warnings(action="error"),
        pytest.raises(ProtocolWarning, match=r"Planned: 15\. Now: 20"),
    ):
        lab.collect(**options)
    assert not lab.pages and not lab.output_directory.exists()
    stored = read_stored_preregistration(lab.collect(**options).path)
    assert (stored.sha256, stored.prior_subject_count) == (files.sha256, 0)
    files.plan_path.unlink()
    with warnings.catch_warnings(action="error"), pytest.raises(ProtocolWarning, match="deviates"):
        lab.collect("02", **options)
