"""The results of Weigert, Lohmann and Butz (2021), from a fit of `acce-weigert2021`."""

from collections.abc import Iterator

import pandas as pd

from ...analysis.reporting.content import Item, Summary, Table
from ...analysis.reporting.fits.report_items import iter_fit_items
from ...dataset.fits import read_fit_record
from ...fitting.result import Fit
from ...paradigms.declaration import Declaration

_PUBLISHED = pd.DataFrame(
    [("diffusion", 2.0, 1.7, 2.3, 0.61, 96, 961), ("free energy", 5.09, 1.07, 9.61, 0.47, 12, 340)],
    columns=["model", "mean", "least", "most", "r", "n_parameters", "published_bic"],
)
_HEADERS = {
    "mean": "Mean KL",
    "least": "Least KL",
    "most": "Greatest KL",
    "n_parameters": "Parameters",
    "published_bic": "BIC",
}


def iter_acce_items(fit: Fit, declaration: Declaration) -> Iterator[Item]:
    """Yield the paper's statistics beside those of `fit`, and then the figures and tables of `fit`."""
    if fit.kind == "agent":
        yield Summary(
            "The paper's raw data are not included, so both models were fitted to simulated subjects. This "
            "shows the paper's analysis, but does not test its findings. To analyse people, pass --data."
        )
    ours = fit.tables["summary"][_PUBLISHED.columns]
    rows = pd.concat([ours, _PUBLISHED], keys=["these data", "published"], names=["source"]).reset_index(0)
    yield Table(
        "published",
        "The paper's statistics, for these data and as published",
        rows.sort_values("model", kind="stable")[["model", "source", *_PUBLISHED.columns[1:]]],
        "KL is the paper's estimate of the divergence in each condition, which is 1 for equal distributions "
        "and is biased by tied response times. r is its Spearman correlation with SOA. The paper's formula "
        "gives a BIC of 862 for its diffusion model, and not the printed 961.",
        _HEADERS,
        {"mean": 2, "least": 2, "most": 2, "published_bic": 0},
    )
    yield from iter_fit_items(read_fit_record(fit.path), declaration, fit.model)
