"""Writers of tables that people type or assemble: plain tables, HDDM and BIDS."""

import json
from pathlib import Path
from random import Random
from typing import Any

from .files import Row, add_causes, get_session_variables, write_rows
from .studies import StudyEvent, StudyParticipant, TrueStudy, format_levels


def write_plain_table(study: TrueStudy, rng: Random, directory: Path, rows: list[Row]) -> list[Path]:
    """Write `rows` with a random separator, decimal mark and text for missing values.

    A row has its ID under "subject", and lists its mistyped cells under "typed", which become causes.
    """
    delimiter, decimal = rng.choice([",.", ",.", "\t.", ";,", ";.", "\t,"])
    id_column = rng.choice(["subject", "participant", "ID", "Subject", "participant_id", "VP"])
    if id_column == "VP":
        study.settings["columns"]["subject"] = id_column
    missing = rng.choice(["", "", "NA", "NaN"])

    def format_cell(cell: Any) -> Any:
        return f"{cell:.10g}".replace(".", decimal) if isinstance(cell, float) else cell

    for row_number, row in enumerate(rows, 2):
        if typed_cells := row.pop("typed", None):
            study.causes |= {f"row {row_number}", *(str(format_cell(cell)) for cell in typed_cells)}
    rows = [
        {id_column if name == "subject" else name: format_cell(cell) for name, cell in row.items()}
        for row in rows
    ]
    path = directory / ("data.tsv" if delimiter == "\t" else "data.csv")
    return [write_rows(path, rows, missing, encoding=rng.choice(["utf-8", "utf-8-sig"]), delimiter=delimiter)]


def get_typed_identity(participant: StudyParticipant, event: StudyEvent) -> Row:
    """Return the ID and the participant's columns, as they were typed in the row of `event`."""
    subject = {"subject": event.typed.get("subject", participant.id)}
    return subject | participant.columns | format_levels(participant.levels, event.typed)


def write_plain_rt(study: TrueStudy, rng: Random, directory: Path) -> list[Path]:
    """Write a long table of response times."""
    rt_column, divisor = rng.choice(
        [("rt", 1), ("RT", 1), ("RT (ms)", 1), ("rt", 1000), ("response_time", 1000)]
    )
    accuracy_column, *accuracy_codes = rng.choice(
        [("correct", 0, 1), ("acc", 0, 1), ("Correct", "FALSE", "TRUE"), ("error", 1, 0)]
    )
    has_response, has_number, has_date = (rng.random() < 0.5 for _ in range(3))
    timeout = rng.choice(
        [{}, {}, {rt_column: rng.choice([0, -1, -999, 99999])}]
        + [{rt_column: study.deadline_ms / divisor, "response": rng.choice(["None", "timeout"])}]
        * has_response
    )
    if study.is_scored and rng.random() < 0.5:
        timeout[accuracy_column] = accuracy_codes[0]
    add_causes(study, "timeouts", rt_column, *timeout)
    add_causes(study, "screens", "event")
    has_sections = len({event.section for event in study.events}) > 1
    rows = []
    for participant in study.participants:
        for event in participant.events:
            row = get_typed_identity(participant, event)
            row |= {"date": participant.date[:10]} if has_date else {}
            row |= {"section": event.section} if has_sections else {}
            row |= {"trial": event.number} if has_number else {}
            if "screens" in study.irregularities:
                row["event"] = event.kind if event.is_screen else "target"
            row |= study.get_variables(event)
            if (rt := event.typed.get("rt", event.values.get("rt"))) is not None:
                row[rt_column] = rt if isinstance(rt, str) else rt / divisor
                row |= {"response": study.get_response(event)} if has_response else {}
            elif not event.is_screen:
                row |= timeout
            if "correct" in event.values:
                row[accuracy_column] = accuracy_codes[int(event.values["correct"])]
            rows.append(row | {"typed": [row[rt_column]] if "rt" in event.typed else [*event.typed.values()]})
    return write_plain_table(study, rng, directory, rows)


def get_rhi_cells(study: TrueStudy, participant: StudyParticipant, event: StudyEvent) -> Row:
    """Return the values of `event` as they were typed, in the study's unit and sign convention."""
    is_mirrored = study.positive == "right" and {"left", "-15"} & set(event.levels.values())
    multiplier = (10 if study.length_unit == "mm" else 1) * (-1 if is_mirrored else 1)
    cells = {}
    for name in ("pre", "post", "drift", "ownership", "Q1", "Q2", "Q3"):
        if (cell := event.typed.get(name, event.values.get(name))) is not None:
            is_length = name in ("pre", "post", "drift") and not isinstance(cell, str)
            cells[name] = float(cell) * multiplier + 0.0 if is_length else cell
    return cells


def write_long_rhi(study: TrueStudy, rng: Random, directory: Path) -> list[Path]:
    """Write a rubber-hand table with one row for each trial."""
    format_name, has_number = rng.choice([str, str.capitalize]), rng.random() < 0.5
    rows = []
    for participant in study.participants:
        for event in participant.events:
            cells = get_rhi_cells(study, participant, event)
            row = get_typed_identity(participant, event) | ({"trial": event.number} if has_number else {})
            row |= study.get_variables(event) | {format_name(name): cell for name, cell in cells.items()}
            rows.append(row | {"typed": [cells.get(name, cell) for name, cell in event.typed.items()]})
    if any("Q1" in row for row in rows):
        study.settings["columns"]["ownership"] = "Q1,Q2,Q3"
    return write_plain_table(study, rng, directory, rows)


def make_wide_rows(study: TrueStudy, rng: Random) -> list[Row]:
    """Return one row for each participant, and name the columns of questionnaire items in the settings."""
    separator, rows = rng.choice("__ "), []
    for participant in study.participants:
        row: Row = {"subject": participant.id, **participant.columns, **format_levels(participant.levels)}
        typed_cells = []
        for event in sorted(participant.events, key=lambda event: list(event.levels.values())):
            cells = get_rhi_cells(study, participant, event)
            suffix = separator.join(["", *event.levels.values()])
            row |= {name + suffix: cell for name, cell in cells.items()}
            if "Q1" in cells:
                role = "_".join(
                    ["ownership", *(factor.levels[text] for factor, text in event.levels.items())]
                )
                study.settings["columns"][role] = ",".join(f"Q{index}{suffix}" for index in (1, 2, 3))
            for key, cell in event.typed.items():
                typed_cells.append(cells.get(key, cell))
                if key in participant.levels:
                    row[key.column] = cell
                participant.is_optional |= None in event.alternatives
        rows.append(row | {"typed": typed_cells})
    return rows


def write_wide_rhi(study: TrueStudy, rng: Random, directory: Path) -> list[Path]:
    """Write a rubber-hand table with one row for each participant."""
    return write_plain_table(study, rng, directory, make_wide_rows(study, rng))


def write_hddm(study: TrueStudy, rng: Random, directory: Path) -> list[Path]:
    """Write HDDM's accuracy-coded table, in seconds. Errors may have negative times; 999 means none."""
    is_signed, timeout, rows = rng.random() < 0.3, {"rt": rng.choice(["", 999]), "response": ""}, []
    add_causes(study, "timeouts", 999)
    for index, participant in enumerate(study.participants):
        if not participant.is_finished:
            study.causes.add(str(index))
        participant.id = str(index)
        for event in participant.events:
            row = {"subj_idx": index} | timeout
            if event.values:
                response = float(event.values["correct"])
                sign = -1 if is_signed and not response else 1
                row |= {"rt": sign * round(event.values["rt"] / 1000, 6), "response": response}
            rows.append(row | study.get_variables(event) | get_session_variables(participant))
    return [write_rows(directory / "data.csv", rows)]


def write_bids(study: TrueStudy, rng: Random, directory: Path) -> list[Path]:
    """Write a BIDS directory, with a task for each section, and the groups in participants.tsv."""
    has_runs, factor = rng.random() < 0.5, study.factors[0]
    if not factor.role and rng.random() < 0.5:
        factor.column = "trial_type"
    add_causes(study, "screens", "trial_type")
    participant_rows = []
    for participant in study.participants:
        participant.id = participant.id.replace("_", "")
        study.causes |= set() if participant.is_finished else {participant.id}
        subject = f"sub-{participant.id}"
        participant_rows.append({"participant_id": subject} | get_session_variables(participant))
        (subject_directory := directory / subject / "func").mkdir(parents=True)
        runs: dict[str, list[Row]] = {}
        for event in participant.events:
            name = f"{subject}_task-{event.section}" + f"_run-{max(event.block, 1)}" * has_runs
            rows = runs.setdefault(name, [])
            row: Row = {"onset": round(len(rows) * 4 + rng.random(), 3), "duration": 0.5}
            row["trial_type"] = event.kind if event.is_screen else "target"
            row["response_time"] = "n/a"
            if event.values and not event.is_screen:
                row["response_time"] = round(event.values["rt"] / 1000, 6)
            if study.is_scored:
                row["correct"] = event.values.get("correct", "n/a")
            rows.append(row | {name: cell for name, cell in study.get_variables(event).items() if cell != ""})
        for name, rows in runs.items():
            write_rows(subject_directory / f"{name}_events.tsv", rows, "n/a", delimiter="\t")
    write_rows(directory / "participants.tsv", participant_rows, delimiter="\t")
    (directory / "dataset_description.json").write_text(json.dumps({"Name": "Study", "BIDSVersion": "1.9.0"}))
    return [directory]
