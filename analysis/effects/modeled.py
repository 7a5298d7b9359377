"""The models of one measure, which test its terms in all trials or in one part of the design."""

import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ...paradigms.declaration import Measure
from ...support.errors import InputError
from ..mixed.default_models import fit_measure
from ..mixed.fitting import MixedFit
from .screened import ScreenedMeasure
from .tables import Row
from .term_tests import TermTests, default_tests


@dataclass(frozen=True, eq=False)
class TestedTerms:
    """The result of `default_tests`, with estimates in the unit of the measure's cell means."""

    tests: TermTests
    scale: float = 1.0
    """The factor that converts the tested values to that unit."""

    def find_label(self, term: Collection[str]) -> str | None:
        """Return the label of the term that has exactly the columns `term`, or None."""
        labels = (label for label, columns in self.tests.factors.items() if sorted(columns) == sorted(term))
        return next(labels, None)

    def get_row(self, label: str) -> Row:
        """Return the F test of the term `label`, with its estimate `mean` and `se` if it has one df."""
        row = self.tests.table.loc[label]
        estimate = {"mean": self.scale * row["estimate"], "se": self.scale * row["se"]}
        test = {name: row[name] for name in ("df_effect", "df", "p", "partial_eta_squared")}
        return {"n": self.tests.n_subjects, **estimate, "F": row["statistic"], **test}

    def estimate_means(self, factor: str) -> pd.Series | None:
        """Return the model's mean at each level of `factor`, or None if it is on another scale."""
        with suppress(InputError):
            return self.scale * self.tests.estimate_means([factor]).set_index(factor)["mean"]
        return None


@dataclass(frozen=True, eq=False)
class ModeledMeasure(ScreenedMeasure):
    """The screened trials of a measure, with their models."""

    @property
    def formula(self) -> str | None:
        """The formula of this measure in `analysis.models`, or None."""
        return self.prepared.settings.models.get(self.column)

    @cached_property
    def modelled_rows(self) -> pd.DataFrame:
        """The trials to model: `rows`, or with a `formula` the stored values; numeric factors are floats."""
        rows = self.stored_rows if self.formula else self.rows
        if self.formula or self.measure.kind == "yes_no":
            rows = rows.assign(**{self.column: self.screening.kept[self.column]})
        if self.formula:
            numeric = [name for name in self.declared_factors if self.is_numeric(name)]
            rows = rows.astype(dict.fromkeys(numeric, float))
        return rows

    @property
    def _modeled_measure(self) -> Measure:
        return self.measure.model_copy(update={"factors": tuple(self.factors)})

    @cached_property
    def term_tests(self) -> TermTests:
        """The tests of the main effects and interactions, with their method. See `default_tests`."""
        return default_tests(
            self.modelled_rows, self._modeled_measure, covariates=self.covariates, formula=self.formula
        )

    @property
    def terms(self) -> pd.DataFrame:
        """The table of `term_tests`, indexed by `term`, such as `group:session`."""
        return self.term_tests.table

    @cached_property
    def model(self) -> MixedFit:
        """The mixed model of the trials: that of `formula`, or else the default model."""
        if self.formula and self.term_tests.fit:
            return self.term_tests.fit
        return fit_measure(
            self.modelled_rows, self._modeled_measure, covariates=self.prepared.settings.covariates
        )

    @cached_property
    def ordinal_model(self) -> MixedFit:
        """A cumulative logit mixed model of the trials, which uses only the order of the ratings."""
        covariates = self.prepared.settings.covariates
        return fit_measure(self.modelled_rows, self._modeled_measure, covariates=covariates, family="ordinal")

    @property
    def covariates(self) -> tuple[str, ...]:
        """The covariates of the tests. Those of the settings apply only to a measure without a `formula`."""
        return () if self.formula else self.prepared.settings.covariates

    @property
    def is_model_aligned(self) -> bool:
        """Whether `term_tests` are of the values in `rows`. A `formula` has the stored signs instead."""
        return not (self.formula and self.direction)

    @cached_property
    def tested_terms(self) -> TestedTerms | None:
        """`term_tests` in the unit of `cells`, or None if the model cannot be fitted."""
        with suppress(InputError):
            return TestedTerms(self.term_tests, self.scale if self.measure.kind == "yes_no" else 1.0)
        return None

    @cached_property
    def subject_covariates(self) -> pd.DataFrame:
        """The `covariates` that have one value for each subject, indexed by `subject`."""
        values = self.cases(self.rows).groupby("subject")[list(self.covariates)]
        return values.first().loc[:, values.nunique().max() <= 1]

    def test_cell_means(self, cells: pd.DataFrame, factors: Sequence[str]) -> TestedTerms | None:
        """Test `factors` and the covariates in `cells`, a table like `subject_cells`. None means no test."""
        measure = Measure(column="value", label=self.measure.label, factors=tuple(factors))
        covariates = list(map(str, self.subject_covariates))
        with suppress(InputError):
            return TestedTerms(
                default_tests(cells.join(self.subject_covariates, "subject"), measure, covariates=covariates)
            )
        return None


UNTESTED_ROW: Row = dict.fromkeys(("mean", "se", "F", "df_effect", "df", "p"), math.nan)
"""The row of a term that has no test."""
