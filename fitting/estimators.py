"""The options of `fit` that select an estimator."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, get_args

from ..models.free_parameter import SharingMode
from ..protocols.protocol import Protocol
from ..support.errors import InputError, format_suggestion
from .cells import FitData
from .fit_task import FitTask
from .job import Job, ProgressCallback
from .likelihood.estimates import fit_by_likelihood
from .result import EstimationResult
from .simulated.group import fit_group

if TYPE_CHECKING:
    from .hierarchy import HierarchyOptions

Estimator = Callable[[Sequence[FitTask], Job, ProgressCallback], Sequence[EstimationResult]]
"""A function that returns one result for each task."""
TaskEstimator = Callable[[FitData, Protocol, Job, ProgressCallback], EstimationResult]


def apply_to_only_task(estimator: TaskEstimator) -> Estimator:
    """Return the `Estimator` that applies `estimator` to its only task."""
    return lambda tasks, job, callback: [estimator(tasks[0].data, tasks[0].protocol, job, callback)]


@dataclass(frozen=True)
class EstimatorOptions:
    """The options that `fit` describes. The field names are stored in the job's identity."""

    share: SharingMode | None = None
    mapping: str | None = None
    free: list[str] = field(default_factory=list)
    bayes: bool = False
    by: Mapping[str, str] = field(default_factory=dict)
    draws: int | None = None
    covariates: Mapping[str, Sequence[str]] = field(default_factory=dict)
    simulations: int | None = None

    @property
    def specified_names(self) -> list[str]:
        """The names of the options that the caller set."""
        defaults = vars(EstimatorOptions())
        return [name for name, value in vars(self).items() if value != defaults[name]]

    @property
    def columns(self) -> list[str]:
        """The columns on which parameters depend."""
        return list(dict.fromkeys(itertools.chain(self.by.values(), *self.covariates.values())))

    def _make_hierarchy_options(self) -> "HierarchyOptions":
        from .hierarchy import HierarchyOptions

        options = HierarchyOptions(self.share or "none", self.by, self.covariates)
        return options if self.draws is None else replace(options, draws=self.draws)

    def select_estimator(self, by_likelihood: bool, task_count: int) -> Estimator:
        """Validate the options and return the estimator that they select."""
        if self.share is not None and self.share not in get_args(SharingMode):
            raise InputError(
                f"--share: unknown value '{self.share}'. "
                f"{format_suggestion(self.share, get_args(SharingMode))}"
            )
        is_bayes = self.bayes or (self.share == "none" and not by_likelihood)
        if not is_bayes and (self.columns or self.draws is not None or self.simulations is not None):
            raise InputError("--by, --covariate, --simulations and --draws require --bayes.")
        if not is_bayes and task_count > 1:
            raise InputError("A fit to several tasks requires --bayes.")
        if self.mapping and not by_likelihood:
            raise InputError(
                "--mapping is only for a model with a likelihood of these data, and cannot be combined with "
                "--free or with several tasks."
            )
        if by_likelihood and self.simulations is not None:
            raise InputError("--simulations is only for a fit by simulation, which --free NAME selects.")
        if is_bayes and not by_likelihood:
            from .simulated.bayes import fit_by_simulated_bayes

            return lambda tasks, job, callback: fit_by_simulated_bayes(
                [(task.data, task.protocol) for task in tasks],
                job,
                callback,
                options=self._make_hierarchy_options(),
                free=self.free,
                simulations=self.simulations,
            )
        if is_bayes:
            from .likelihood.bayes import fit_by_bayes

            estimator = partial(fit_by_bayes, options=self._make_hierarchy_options(), form=self.mapping)
        elif by_likelihood:
            estimator = partial(fit_by_likelihood, share=self.share or "effects", form=self.mapping)
        else:
            estimator = partial(fit_group, free=self.free, spread=self.share != "all")
        return apply_to_only_task(estimator)
