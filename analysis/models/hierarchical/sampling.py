"""Drawing from a hierarchical posterior with nutpie's No-U-Turn sampler (Hoffman and Gelman 2014)."""

import ctypes
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ....numerics.arrays import FloatArray
from ....numerics.differences import forward_derivatives
from ....numerics.keys import key_of
from ....numerics.threads import limit_blas_threads
from ....support.errors import InputError
from ....support.extras import require_extra
from ....support.workers import Executor
from .draws import HierarchyDraws
from .parameters import GroupParameter, Hierarchy, build_hierarchy
from .posterior import LikelihoodWithGradient, Posterior
from .result import HierarchicalFit, summarize_posterior

CHAINS = 4
DRAWS = 1000
TUNE = 400
_GRADIENT_STEP = 1e-6


def _add_numerical_gradient(log_likelihood: Callable[[FloatArray], FloatArray]) -> LikelihoodWithGradient:
    def evaluate_with_gradient(point: FloatArray) -> tuple[FloatArray, FloatArray]:
        with np.errstate(all="ignore"):
            values, gradients = forward_derivatives(log_likelihood, point, _GRADIENT_STEP)
        return values, np.ascontiguousarray(gradients.T)

    return evaluate_with_gradient


def _import_arviz() -> Any:
    """Import ArviZ without its daily notice of a future release. nutpie would otherwise trigger it."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\s*ArviZ is undergoing", FutureWarning)
        import arviz
    return arviz


@contextmanager
def _disable_arviz_compilation() -> Iterator[None]:
    """Make ArviZ use NumPy, since its uncached compilation takes far longer than its diagnostics."""
    settings = _import_arviz().utils.Numba
    was_enabled, settings.numba_flag = settings.numba_flag, False
    try:
        yield
    finally:
        settings.numba_flag = was_enabled


@limit_blas_threads()
def _run_chain(posterior: Posterior, draws: int, tune: int, seed: int, chain: int) -> tuple[int, Any, Any]:
    """Return `chain`, with its draws and the sampler's diagnostics as xarray data sets."""
    _import_arviz()
    import nutpie
    from nutpie.compiled_pyfunc import from_pyfunc

    errors: list[Exception] = []

    def compute_log_density(position: FloatArray) -> tuple[float, FloatArray]:
        """Defer any exception of the likelihood until sampling ends, as nutpie would panic on it."""
        try:
            if not errors:
                return posterior.compute_log_density(position)
        except Exception as error:
            errors.append(error)
        return float(-position @ position / 2), -position

    def make_log_density() -> Callable[[FloatArray], tuple[float, FloatArray]]:
        # This runs in the chain's native thread. Without a lasting reference to its thread state, Python
        # creates one for each call of the density, which takes up to a quarter of the sampling time.
        ctypes.pythonapi.PyGILState_Ensure()
        return compute_log_density

    def expand_position(position: FloatArray) -> dict[str, FloatArray]:
        return {
            "coordinates": position.copy(),
            "coefficients": posterior.unpack_position(position)[0].ravel(),
        }

    hierarchy = posterior.hierarchy
    model = from_pyfunc(
        posterior.size,
        make_log_density,
        lambda *seeds: expand_position,
        [np.dtype(float)] * 2,
        [(posterior.size,), (len(hierarchy.subjects) * len(hierarchy.prior_means),)],
        ["coordinates", "coefficients"],
        make_initial_point_fn=posterior.draw_initial_position,
    )
    trace: Any = nutpie.sample(
        model,
        draws=draws,
        tune=tune,
        chains=1,
        seed=int(key_of(seed, "posterior", chain)),
        save_warmup=False,
        progress_bar=False,
    )
    if errors:
        raise errors[0]
    positions = trace.posterior["coordinates"].to_numpy()
    if positions.shape[:2] != (1, draws) or np.isnan(positions).any():
        raise KeyboardInterrupt  # nutpie catches the interrupt and returns the draws made so far.
    return chain, *(group.assign_coords(chain=[chain]) for group in (trace.posterior, trace.sample_stats))


def require_sampler(chains: int = CHAINS, draws: int = DRAWS, tune: int = TUNE) -> None:
    """Raise `InputError` unless the `bayes` extra is installed and the counts allow diagnostics."""
    require_extra("bayes", "nutpie", "Hierarchical Bayes")
    if (
        not all(isinstance(count, int) for count in (chains, draws, tune))
        or chains < 2
        or min(draws, tune) < 20
    ):
        raise InputError(
            "Sampling needs integer counts of at least 2 chains, 20 draws and 20 tuning draws, but got "
            f"chains={chains}, draws={draws} and tune={tune}."
        )


@limit_blas_threads()
def draw_hierarchy(
    hierarchy: Hierarchy,
    likelihood: LikelihoodWithGradient,
    start: FloatArray | None,
    chains: int,
    draws: int,
    tune: int,
    seed: int,
    executor: Executor | None = None,
) -> HierarchyDraws:
    """Return the raw draws of `sample_hierarchy`, which describes the arguments."""
    import xarray

    run_chain = partial(_run_chain, Posterior(hierarchy, likelihood, start), draws, tune, seed)
    results = (executor if executor and not executor.scheduler else Executor()).map_unordered(
        run_chain, range(chains)
    )
    _, *groups = zip(*sorted(results, key=lambda result: result[0]), strict=True)
    trace, sample_stats = (xarray.concat(group, "chain") for group in groups)
    positions = trace["coordinates"].to_numpy()
    coefficient_count = len(hierarchy.prior_means)
    return HierarchyDraws(
        hierarchy,
        positions[..., :coefficient_count],
        np.exp(positions[..., coefficient_count : coefficient_count + len(hierarchy.subject_sd_scales)]),
        trace["coefficients"].to_numpy().reshape(chains, draws, -1, coefficient_count),
        sample_stats,
    )


def sample_hierarchy(
    log_likelihood: Callable[[FloatArray], FloatArray] | None,
    units: pd.DataFrame,
    parameters: Sequence[GroupParameter],
    *,
    by: Mapping[str, str] | None = None,
    covariates: Mapping[str, Sequence[str]] | None = None,
    with_gradient: LikelihoodWithGradient | None = None,
    start: FloatArray | None = None,
    chains: int = CHAINS,
    draws: int = DRAWS,
    tune: int = TUNE,
    seed: int = 0,
    executor: Executor | None = None,
) -> HierarchicalFit:
    """Sample the posterior of any model with normally distributed subject parameters.

    This requires the `bayes` extra.

    Args:
        log_likelihood: Maps a point of units × parameters, on their sampling scales, to the log-likelihood of
            each unit's trials, which must depend only on that unit's row.
        units: One row for each subject, or each subject in each condition, with the column `subject` and the
            columns of `by` and `covariates`.
        parameters: The parameters with their priors, in the order of the point's columns.
        by: The column of within- or between-subject conditions on which a parameter depends, by its name.
        covariates: The numeric columns of which a parameter's group mean is a linear function, by its name.
            Each has one value for each subject.
        with_gradient: An alternative to `log_likelihood` that also returns the derivatives by the point.
        start: A point near the maximum. The default is the prior means.
        chains: The number of chains.
        draws: The number of draws kept from each chain.
        tune: The number of tuning draws at the start of each chain.
        seed: The random seed. The same seed gives the same draws.
        executor: The executor of a job, whose local workers may run the chains. It does not affect the draws.

    Returns:
        Tables of group, subject and condition effects, warnings (`flags`), and the draws for ArviZ.
    """
    require_sampler(chains, draws, tune)
    if with_gradient is None:
        if log_likelihood is None:
            raise InputError("log_likelihood and with_gradient are both None. Pass one of them.")
        with_gradient = _add_numerical_gradient(log_likelihood)
    hierarchy = build_hierarchy(units, parameters, by or {}, covariates)
    hierarchy_draws = draw_hierarchy(hierarchy, with_gradient, start, chains, draws, tune, seed, executor)
    with _disable_arviz_compilation():
        return summarize_posterior(hierarchy_draws)
