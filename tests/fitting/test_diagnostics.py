"""Tests of the warnings that all estimators share. Fits store these sentences."""

import numpy as np

from yokelab.agent import FreeParameter
from yokelab.fitting.diagnostics import ParameterDiagnostics, list_fit_warnings

GAIN = FreeParameter("gain", 0.012346, 5)
SUBJECTS = ["01", "02"]


def list_gain_warnings(at_bound, unidentified, **options):
    diagnostics = ParameterDiagnostics(GAIN, np.array(at_bound), np.array(unidentified), **options)
    return list_fit_warnings([diagnostics], SUBJECTS, converged=True)


def test_list_fit_warnings_reports_convergence_before_subject_count():
    assert list_fit_warnings([], SUBJECTS, converged=False, has_few_subjects=True) == [
        "The fit did not converge.",
        "With so few subjects, the intervals hold for these subjects alone.",
    ]


def test_list_fit_warnings_reports_unidentified_group_estimate_unless_at_bound():
    assert list_gain_warnings(False, False) == []
    assert list_gain_warnings(False, True) == ["The data do not identify gain."]
    assert list_gain_warnings(True, True) == ["gain is at a bound (0.01235 to 5)."]
    assert list_gain_warnings([False, True], True) == ["gain is at a bound (0.01235 to 5) for subject 02."]


def test_list_fit_warnings_names_subjects_of_each_check():
    assert list_gain_warnings([True, False], [True, True], bound_advice="Widen it.") == [
        "gain is at a bound (0.01235 to 5) for subject 01. Widen it.",
        "The data do not identify gain for subjects 01 and 02.",
    ]
