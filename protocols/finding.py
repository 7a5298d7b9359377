"""The schema of a finding file: the human result, the protocol that replicates it, and the criteria."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from ..support.errors import InputError, format_suggestion
from ..support.settings import Settings
from ..support.yaml_file import read_document

_BUILTIN_DIRECTORY = Path(__file__).parent / "findings"
STATISTICS = (
    *("mean", "sd", "d", "skewness", "share", "quantile", "correlation", "halfway", "error"),
    *("difference", "gap", "ratio"),
)
MAX_CELLS = 200
Levels = Mapping[str, str | int | float | tuple[str | int | float, ...]]
"""A level, or a list of levels, for each of some factors."""
TaskKey = tuple[str, str | None]
"""The source of a protocol, and the name of one of its `tasks` or None."""


class Selection(Settings):
    """One value for each subject: by default, the mean of `measure` over the selected cells."""

    measure: str = Field(description="A measure, or another numeric column of the trials.")
    per_subject: Literal["mean", "sd", "slope", "width"] = Field(
        default="mean",
        description="`sd` is over trials. `slope` and `width` describe the means at the levels of `along`.",
    )
    along: str | None = Field(default=None, description="A factor with numeric levels.")
    where: Levels = Field(default={}, description="The cells to include. Defaults to all.")
    minus: Levels | None = Field(default=None, description="Subtract the mean with these levels instead.")
    as_stored: bool = Field(default=False, description="Do not sign-align the measure by its direction.")
    times: float = Field(default=1.0, description="A unit conversion factor, such as 1000 for ms.")
    protocol: str | None = Field(default=None, description="Overrides the finding's protocol.")
    task: str | None = Field(default=None, description="One of the protocol's `tasks`.")

    @model_validator(mode="after")
    def _check_along(self) -> Self:
        if (self.per_subject in ("slope", "width")) != (self.along is not None):
            raise ValueError("specify along if, and only if, per_subject is slope or width")
        return self


class Threshold(Selection):
    """A selection of the subjects whose value is at least `reaches`."""

    reaches: float


class Quantile(Selection):
    """The value below which the fraction `probability` of the subjects lie."""

    probability: float = Field(gt=0, lt=1)


class FactorCurve(Selection):
    """A subject's values at each level of the numeric factor `along`."""

    @model_validator(mode="after")
    def _check_along(self) -> Self:
        if self.along is None or self.per_subject in ("slope", "width"):
            raise ValueError("specify along, with a per_subject of mean or sd")
        return self


class ObservedCell(Selection):
    """A selection with its mean and between-subject SD in people. Either may be unknown."""

    mean: float | None = None
    sd: float | None = Field(default=None, ge=0)
    subjects: int = Field(ge=2, description="The number of people.")


class ObservedData(Settings):
    """The summary figures of people in some cells, which all have one unit."""

    label: str = Field(description="The name and unit of the values.")
    across: str = Field(default="", description="The label of the axis of cells.")
    cells: Mapping[str, ObservedCell] = Field(min_length=1, max_length=MAX_CELLS)


class Quantity(Settings):
    """A group-level value, defined by exactly one statistic, with the limits that it must satisfy."""

    label: str
    unit: str = ""
    people: str = ""
    mean: Selection | None = None
    sd: Selection | None = None
    d: Selection | None = None
    skewness: Selection | None = None
    share: Threshold | None = None
    quantile: Quantile | None = None
    correlation: tuple[Selection, Selection] | None = None
    halfway: FactorCurve | None = None
    error: Literal["means", "sds", "sd_factor"] | None = Field(
        default=None,
        description="Against `observed`: the RMSE of the means or SDs, or the largest factor between SDs.",
    )
    difference: tuple[str | float, str | float] | None = None
    gap: tuple[str | float, str | float] | None = None
    ratio: tuple[str | float, str | float] | None = None
    at_least: float | None = None
    at_most: float | None = None
    above: float | None = None
    below: float | None = None
    clearly: bool = Field(default=False, description="The whole interval must satisfy the limits.")
    any_of: str | None = Field(default=None, description="One of the quantities with this tag must pass.")

    @model_validator(mode="after")
    def _check_statistic_and_limits(self) -> Self:
        if sum(getattr(self, name) is not None for name in STATISTICS) != 1:
            raise ValueError(f"specify exactly one of {', '.join(STATISTICS)}")
        if (self.clearly or self.any_of) and not self.limits:
            raise ValueError("clearly and any_of need a limit: at_least, at_most, above or below")
        return self

    @property
    def limits(self) -> dict[str, float]:
        """The limits that are set, out of `at_least`, `above`, `at_most` and `below`."""
        bounds = {name: getattr(self, name) for name in ("at_least", "above", "at_most", "below")}
        return {name: value for name, value in bounds.items() if value is not None}

    @property
    def limits_text(self) -> str:
        """The limits as text, such as `0.5 to 2` or `clearly above 0`."""
        limits = self.limits
        if limits.keys() == {"at_least", "at_most"}:
            text = f"{limits['at_least']:.4g} to {limits['at_most']:.4g}"
        else:
            text = " and ".join(f"{kind.replace('_', ' ')} {limit:g}" for kind, limit in limits.items())
        if self.clearly:
            text = f"clearly {text}"
        if self.any_of:
            text = f"{text} (any one)"
        return text.replace("-", "−")

    @property
    def selections(self) -> list[Selection]:
        """The per-subject selections from which the quantity is computed."""
        single_selections = [
            self.mean,
            self.sd,
            self.d,
            self.skewness,
            self.share,
            self.quantile,
            self.halfway,
        ]
        return [*filter(None, single_selections), *(self.correlation or ())]

    @property
    def operands(self) -> tuple[str | float, ...]:
        """The names of earlier quantities, or the constants, from which the quantity is computed."""
        return self.difference or self.gap or self.ratio or ()


class FindingPlot(Settings):
    """The definition of a finding's plot, which shows each subject's values as named series."""

    label: str = Field(description="The label of the vertical axis.")
    series: Mapping[str, Selection] = Field(min_length=1, max_length=7)
    along: str | None = Field(default=None, description="A factor for the horizontal axis.")
    against: Selection | None = Field(default=None, description="The horizontal values of a scatter plot.")
    across: str = Field(default="", description="The label of the horizontal axis.")

    @model_validator(mode="after")
    def _check_single_axis(self) -> Self:
        if self.along and self.against:
            raise ValueError("specify along or against, not both")
        return self


class Citation(Settings):
    """The publication that reports a finding."""

    cite: str
    second_hand: bool = Field(default=False, description="Known only from an abstract or a secondary source.")


class HumanFinding(Settings):
    """The content of a finding's file."""

    version: Literal[1]
    title: str = Field(max_length=200)
    people: str
    sources: tuple[Citation, ...] = Field(min_length=1)
    criterion: str = Field(description="A description. Only the limits of `quantities` are checked.")
    note: str = ""
    protocol: str = Field(description="A path relative to the finding's directory, or a built-in name.")
    among: Threshold | None = Field(default=None, description="Include only these subjects.")
    observed: ObservedData | None = None
    quantities: Mapping[str, Quantity] = Field(max_length=100)
    plot: FindingPlot | None = Field(default=None, description="Defaults to a plot of `observed`.")

    @model_validator(mode="after")
    def _check_quantities(self) -> Self:
        defined_names: list[str] = []
        for name, quantity in self.quantities.items():
            for operand in quantity.operands:
                if isinstance(operand, str) and operand not in defined_names:
                    hint = format_suggestion(operand, defined_names)
                    raise ValueError(
                        f"quantities.{name}: no quantity '{operand}' is defined before it. {hint}"
                    )
            field = "mean" if quantity.error == "means" else "sd"
            if quantity.error and all(getattr(cell, field) is None for cell in self.cells.values()):
                raise ValueError(f"quantities.{name}: error needs a cell of observed with a {field}")
            defined_names.append(name)
        if not (self.plot or self.observed):
            raise ValueError("specify plot, observed or both")
        if not any(quantity.limits for quantity in self.quantities.values()):
            raise ValueError("no quantity has a limit, so no agent could fail")
        if not any(quantity.selections or quantity.error for quantity in self.quantities.values()):
            raise ValueError("no quantity is computed from a measure")
        return self

    @property
    def cells(self) -> Mapping[str, ObservedCell]:
        """The cells of `observed` by label, which are none without it."""
        return self.observed.cells if self.observed else {}

    def iter_selections(self) -> Iterator[Selection]:
        """Yield every selection in the file."""
        for quantity in self.quantities.values():
            yield from quantity.selections
        yield from self.cells.values()
        yield from self.plot.series.values() if self.plot else ()
        yield from filter(None, (self.among, self.plot.against if self.plot else None))


class FindingFile(Settings):
    """A finding with its path, name and number."""

    path: Path
    name: str
    number: int | str | None
    """The number or letter of a built-in finding, or None for a user's file."""
    content: HumanFinding

    def resolve_task(self, selection: Selection) -> TaskKey:
        """Return the task whose trials `selection` uses, with a source that `load_battery` accepts."""
        source = selection.protocol or self.content.protocol
        sibling_path = self.path.parent / source
        return str(sibling_path) if sibling_path.is_file() else source, selection.task


def list_builtin_findings() -> dict[str, tuple[Path, int | str]]:
    """Return the path and the number or letter of each built-in finding, by name."""
    builtin = {}
    for path in sorted(_BUILTIN_DIRECTORY.glob("*.yaml")):
        number, _, name = path.stem.partition("-")
        builtin[name] = (path, int(number) if number.isdigit() else number)
    return builtin


def read_findings(requested: Sequence[str | int | Path] = ()) -> list[FindingFile]:
    """Read the `requested` findings in order, skipping duplicates.

    Args:
        requested: Names, numbers or letters of built-in findings, `all` for all of them, or file paths.
            Defaults to `all`.
    """
    builtin = list_builtin_findings()
    names = {str(number): name for name, (_, number) in builtin.items()}
    locations: dict[str, tuple[Path, int | str | None]] = {}
    for identifier in map(str, requested or ["all"]):
        name = names.get(identifier.lstrip("0").upper(), identifier)
        if name == "all":
            matches = builtin
        elif name in builtin:
            matches = {name: builtin[name]}
        elif Path(identifier).is_file():
            matches = {re.sub(r"\W+", "-", Path(identifier).stem): (Path(identifier).resolve(), None)}
        else:
            hint = format_suggestion(identifier, ["all", *builtin])
            raise InputError(
                f"'{identifier}' is neither a file nor the name, number or letter of a finding. {hint}"
            )
        for name, location in matches.items():
            if locations.setdefault(name, location) != location:
                raise InputError(f"Two findings are named '{name}'. Rename one of the files.")
    return [_read_finding(name, path, number) for name, (path, number) in locations.items()]


def _read_finding(name: str, path: Path, number: int | str | None) -> FindingFile:
    document = read_document(path)
    content = document.validate(HumanFinding, document.content)
    return FindingFile(path=path, name=name, number=number, content=content)
