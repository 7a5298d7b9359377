"""The description of the default tests for a paper's methods section."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from ...support.text_formatting import format_list
from ..mixed.fitting import MixedFit

GREENHOUSE_GEISSER = "(Greenhouse & Geisser, 1959)"
HUYNH_FELDT = "(Huynh & Feldt, 1976)"
_UNEQUAL_VARIANCES = "unequal variances between groups (Brown & Forsythe, 1974)"


@dataclass(frozen=True)
class CellDesign:
    """The columns of a test of cell means, by their roles."""

    measure: str
    subject: str
    between: list[str]
    within: list[str]
    covariates: list[str]
    equal_variances: bool
    is_complete: bool
    """Whether every subject has every cell, and every term is estimable."""
    is_yes_no: bool


def describe_anova(design: CellDesign, has_empty_cells: bool, corrections: Collection[str]) -> str:
    """Describe the ANOVA. `corrections` cites each estimate of ε that was applied."""
    kind = "between-subjects" if not design.within else "mixed" if design.between else "repeated-measures"
    text = f"Cell means were analysed with a {kind} {'ANCOVA' if design.covariates else 'ANOVA'}"
    if design.between or design.covariates or has_empty_cells:
        text += " (type III)"
    if design.covariates:
        text += f" that adjusted for {format_list(design.covariates)} (mean-centred)"
    if has_empty_cells:
        text += ", fitted by generalised least squares to all available data because some cells were empty"
    violations = [f"non-sphericity {min(corrections)}"] if corrections else []
    violations += [] if design.equal_variances else [_UNEQUAL_VARIANCES]
    if violations:
        text += f". The tests were corrected for {' and for '.join(violations)}"
    if len(corrections) > 1:
        text += f", with a less biased ε for terms with too many levels for the sample size {HUYNH_FELDT}"
    return f"{text}."


def describe_model_tests(fit: MixedFit, table: pd.DataFrame) -> str:
    """Describe the tests in `table`, which are those of the trial-level model `fit`."""
    tests = "F tests" if fit.family == "gaussian" else "Wald tests of the log odds"
    if fit.family == "gaussian" and fit.groups:
        tests += " with approximate degrees of freedom (Satterthwaite, 1946)"
    if (table["epsilon"] < 1 - 1e-9).any():
        tests += f", corrected for non-sphericity {GREENHOUSE_GEISSER}"
    article = "an" if fit.kind[0] in "aeiou" else "a"
    model = f"{article} {fit.kind}, {fit.formula}"
    return f"Trials were analysed with {model}. Terms were tested by type III {tests}."
