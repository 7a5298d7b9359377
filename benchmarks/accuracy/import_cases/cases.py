"""The formats, the irregularities that each can show, and the generation of a case from a seed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

from . import desktop_writers as desktop
from . import irregularities as irregular
from . import table_writers as tables
from . import web_writers as web
from .studies import TrueStudy, make_rhi_study, make_rt_study

Irregularities = dict[str, Callable[[TrueStudy, Random], str]]
CLEAN_FRACTION = 1 / 3


@dataclass(frozen=True)
class CaseFormat:
    """A writer, the studies that it can write, and their possible irregularities, in order of application."""

    write: Callable[[TrueStudy, Random, Path], list[Path]]
    make_study: Callable[[Random], TrueStudy]
    irregularities: Irregularities


@dataclass(frozen=True)
class ImportCase:
    """The files of one study, and its true values."""

    seed: int
    format_name: str
    study: TrueStudy
    files: list[Path]


def bind_practice(*styles: str) -> Irregularities:
    """Return the irregularity of practice trials that are marked in one of `styles`."""
    return {"practice": partial(irregular.add_practice, styles=styles)}


def bind_second_task(*styles: str) -> Irregularities:
    """Return the irregularity of a second task that is marked in one of `styles`."""
    return {"two tasks": partial(irregular.add_second_task, styles=styles)}


def bind_typing_error(*errors: Callable[[TrueStudy, Random], str]) -> Irregularities:
    """Return the irregularity of one of the typing `errors`."""
    return {"typing error": partial(irregular.add_typing_error, errors=errors)}


def make_numbered_rt_study(rng: Random, decimals: int = 0, scored_probability: float = 1) -> TrueStudy:
    """Return a response-time study whose IDs are integers, as some programs require."""
    study = make_rt_study(rng, decimals, scored_probability)
    first_id = rng.choice([1, 101])
    for index, participant in enumerate(study.participants):
        participant.id = str(first_id + index)
    return study


DROPOUT = {"dropout": irregular.add_dropout}
TIMEOUTS = {"timeouts": irregular.add_timeouts}
PRACTICE = bind_practice("flag", "phase", "block 0", "section", "section")
EXPORT = (
    PRACTICE | bind_second_task("column", "section") | TIMEOUTS | {"screens": irregular.add_screens} | DROPOUT
)
EXPORT_WITH_TYPED_ID = EXPORT | bind_typing_error(irregular.reuse_id)
CELL_ERRORS = (irregular.reuse_id, irregular.mistype_value, irregular.mistype_value)
ROW_ERRORS = bind_typing_error(
    *CELL_ERRORS, irregular.mistype_id, irregular.respell_level, irregular.swap_level
)
RHI = {"unstated setting": irregular.omit_setting, "empty cells": irregular.add_empty_cells} | DROPOUT

make_any_study = partial(make_rt_study, scored_probability=0.75)
make_single_factor_study = partial(make_rt_study, decimals=0, single_factor=True)
PLAIN_RT = CaseFormat(tables.write_plain_rt, make_any_study, EXPORT | ROW_ERRORS)
LONG_RHI = CaseFormat(
    tables.write_long_rhi, make_rhi_study, bind_practice("flag", "phase") | RHI | ROW_ERRORS
)
FORMATS = {
    "plain": PLAIN_RT,
    "plain rhi long": LONG_RHI,
    "plain rhi wide": CaseFormat(
        tables.write_wide_rhi, partial(make_rhi_study, is_wide=True), RHI | bind_typing_error(*CELL_ERRORS)
    ),
    "psychopy": CaseFormat(desktop.write_psychopy, make_any_study, EXPORT_WITH_TYPED_ID),
    "psychopy mouse": CaseFormat(
        partial(desktop.write_psychopy, uses_mouse=True), make_any_study, EXPORT_WITH_TYPED_ID
    ),
    "opensesame": CaseFormat(
        desktop.write_opensesame,
        partial(make_numbered_rt_study, decimals=2, scored_probability=0.75),
        EXPORT_WITH_TYPED_ID,
    ),
    "osweb csv": CaseFormat(web.write_osweb, make_any_study, EXPORT),
    "osweb jatos": CaseFormat(partial(web.write_osweb, is_raw=True), make_any_study, EXPORT),
    "jspsych csv": CaseFormat(web.write_jspsych, make_any_study, EXPORT),
    "jspsych json": CaseFormat(partial(web.write_jspsych, is_json=True), make_any_study, EXPORT),
    "gorilla": CaseFormat(web.write_gorilla, make_rt_study, EXPORT),
    "gorilla-2": CaseFormat(partial(web.write_gorilla, version=2), make_rt_study, EXPORT),
    "labjs": CaseFormat(web.write_labjs, make_any_study, EXPORT),
    "eprime": CaseFormat(
        desktop.write_eprime, partial(make_numbered_rt_study, scored_probability=0.85), EXPORT_WITH_TYPED_ID
    ),
    "inquisit": CaseFormat(desktop.write_inquisit, make_numbered_rt_study, EXPORT_WITH_TYPED_ID),
    "psytoolkit": CaseFormat(
        web.write_psytoolkit,
        make_single_factor_study,
        bind_practice("section") | bind_second_task("section") | TIMEOUTS | DROPOUT,
    ),
    "qualtrics": CaseFormat(
        web.write_qualtrics,
        partial(make_rhi_study, is_wide=True, ratings_only=True),
        {"test responses": web.add_test_responses, "empty cells": irregular.add_empty_cells} | DROPOUT,
    ),
    "hddm": CaseFormat(tables.write_hddm, make_rt_study, bind_practice("flag", "phase") | TIMEOUTS | DROPOUT),
    "bids": CaseFormat(tables.write_bids, make_any_study, EXPORT),
    "presentation": CaseFormat(
        desktop.write_presentation,
        partial(make_rt_study, single_factor=True),
        bind_practice("section") | TIMEOUTS | {"screens": irregular.add_screens} | DROPOUT,
    ),
}
# Typed tables vary the most, so they occur more often.
FORMAT_CYCLE = (*FORMATS, "plain", "plain rhi long", "plain")


def generate_case(seed: int, directory: Path) -> ImportCase:
    """Write the files of the case `seed` into the empty `directory`. Consecutive seeds cycle the formats."""
    rng, format_name = Random(seed), FORMAT_CYCLE[seed % len(FORMAT_CYCLE)]
    case_format = FORMATS[format_name]
    study = case_format.make_study(rng)
    if rng.random() >= CLEAN_FRACTION:
        names = list(case_format.irregularities)
        selected = rng.choices(names + ["typing error"] * 2 * ("plain" in format_name), k=rng.randint(1, 3))
        for name in names:
            if name in selected and (description := case_format.irregularities[name](study, rng)):
                study.irregularities[name] = description
    files = case_format.write(study, rng, directory)
    study.settings["factors"] = [factor.column for factor in study.factors if not factor.role]
    study.causes.discard("")
    return ImportCase(seed, format_name, study, files)
