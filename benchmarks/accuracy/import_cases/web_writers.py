"""Writers of the files of online experiment and survey platforms."""

import csv
import itertools
import json
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from .desktop_writers import make_opensesame_rows
from .files import Row, add_causes, convert_to_json, get_session_variables, write_rows, write_sessions
from .studies import StudyEvent, StudyParticipant, TrueStudy
from .table_writers import make_wide_rows


def write_osweb(study: TrueStudy, rng: Random, directory: Path, is_raw: bool = False) -> list[Path]:
    """Write JATOS results, or their conversion to CSV. `subject_nr` is only a counterbalancing index."""
    study.has_stable_ids = False
    add_causes(study, "dropout", "unfinished", "jatosStudyResultId")
    lines, table, index_count = [], [], rng.choice([1, 2, 2, 4])
    for index, participant in enumerate(study.participants):
        participant.is_marked_unfinished = not participant.is_finished
        info = {"subject_nr": index % index_count, "subject_parity": ("even", "odd")[index % index_count % 2]}
        info |= {"datetime": f"{participant.date} GMT+0100 (CET)", "opensesame_version": "2.2.9"}
        info["sessionid"] = f"{1772440000000 + index * 7_200_000}{rng.randrange(16**6):06x}"
        rows = [convert_to_json(row) | info for row in make_opensesame_rows(study, participant, "kb")]
        if participant.is_finished:
            context = {"jatosVersion": "3.9.1", "jatosStudyResultId": str(4100 + index)}
            browser = {"name": rng.choice(["Chrome", "Chrome", "Firefox"])}
            lines.append(json.dumps({"data": rows, "context": context | {"browser": browser}}) + "\n")
            table += [row | context | {"browser_name": browser["name"]} for row in rows]
        else:  # Rows are streamed until the finished result replaces them.
            lines.append("[" + ("".join(f"{json.dumps(row)},\n" for row in rows) or "\n"))
            table += rows
    if not is_raw:
        return [write_rows(directory / "results.csv", table)]
    (path := directory / "jatos_results.txt").write_text("".join(lines))
    return [path]


def write_jspsych(study: TrueStudy, rng: Random, directory: Path, is_json: bool = False) -> list[Path]:
    """Write jsPsych's data, with a row for each screen. A fixation screen looks like a timeout."""
    tag_column = rng.choice(["task", "test_part", "trial_part", ""])
    has_sections = len({event.section for event in study.events}) > 1
    if "two tasks" in study.irregularities:
        tag_column = "test_part"
    tag_column = tag_column or "task" * has_sections
    id_column, plugin = (
        rng.choice(["subject", "subject_id", "participant", ""]),
        rng.choice(["html", "image"]),
    )
    instructions_plugin = rng.choice(["instructions", "html-keyboard-response"])
    add_causes(study, "screens", tag_column, "trial_type")
    sessions = {}
    for participant in study.participants:
        rows: list[Row] = [{"success": True, "timeout": False, "failed_images": [], "trial_type": "preload"}]
        for event in participant.events:
            row = {"rt": event.values.get("rt"), "stimulus": f"<p>{event.kind}</p>"}
            row |= {"response": " " if event.is_screen and event.values else study.get_response(event)}
            row["trial_type"] = f"{'html' if event.is_screen else plugin}-keyboard-response"
            if event.kind == "instructions":
                row["trial_type"] = instructions_plugin
            if tag_column:
                row[tag_column] = event.kind if event.is_screen else event.section
            if not event.is_screen:
                row["stimulus"] = ("img/blue.png", "img/orange.png")[event.key_index]
                row |= convert_to_json(study.get_variables(event))
                if study.is_scored:
                    row["correct_response"] = study.keys[event.key_index]
                    row["correct"] = bool(event.values.get("correct"))
                elif event.kind == "practice":  # Only the practice trials give feedback.
                    row["correct"] = bool(event.values) and rng.random() < 0.9
                    study.causes.add("correct")
            rows.append(row)
        info = ({id_column: participant.id} if id_column else {}) | get_session_variables(participant)
        clock = itertools.accumulate(round(row.get("rt") or 500) + 20 for row in rows)
        sessions[participant] = [
            row | {"trial_index": index, "plugin_version": "2.0.0", "time_elapsed": elapsed} | info
            for index, (row, elapsed) in enumerate(zip(rows, clock, strict=True))
        ]
    merge = bool(id_column) and rng.random() < 0.5
    if not is_json:
        for row in itertools.chain(*sessions.values()):
            row |= {name: json.dumps(cell) for name, cell in row.items() if not isinstance(cell, str)}
        return write_sessions(directory, "{}.csv", sessions, merge, quoting=csv.QUOTE_ALL)
    texts = {f"{participant.id}.json": json.dumps(rows) for participant, rows in sessions.items()}
    texts = {"jatos_results.txt": "\n".join(texts.values())} if merge else texts
    for name, text in texts.items():
        (directory / name).write_text(text)
    return [directory / name for name in texts]


def get_gorilla_response(study: TrueStudy, event: StudyEvent, version: int, zone: str) -> Row:
    """Return the columns that describe a screen's outcome in Task Builder `version`."""
    rt = event.values.get("rt", 500 if event.is_screen else study.deadline_ms)
    row = {"Reaction Time": rt, "Response": None if event.is_screen else study.get_response(event)}
    row |= {"Correct": event.values.get("correct", 0)}
    if version == 2:
        response_type = "response" if event.values else "timedOut"
        return row | {"Response Type": "continue" if event.is_screen else response_type}
    if event.is_screen:
        zone = {"fixation": "fixation", "feedback": "timelimit_screen"}.get(event.kind, "continue_button")
        return row | {"Zone Type": zone}
    row["Incorrect"] = 1 - row["Correct"]
    if event.values:
        return row | {"Zone Type": zone, "Attempt": 1, "Timed Out": None}
    return row | {"Zone Type": "timelimit_screen", "Timed Out": 1}


def write_gorilla(study: TrueStudy, rng: Random, directory: Path, version: int = 1) -> list[Path]:
    """Write Gorilla's export, with a row for each event, and the rows that begin and end a task."""
    prefix, zone = "Spreadsheet: " * (version == 2), rng.choice(["response_keyboard", "response_button_text"])
    display_column, screen_column = ("Display", "Screen") if version == 2 else ("display", "Screen Name")
    task_names = {event.section for event in study.events if event.kind == "second task"}
    task_names -= {event.section for event in study.events if event.kind == "main"}
    add_causes(study, "two tasks", "Task Name", "Tree Node Key")
    add_causes(study, "screens", display_column, screen_column)
    add_causes(study, "dropout", "Participant Status", "live")
    main_section = next(event.section for event in study.events if event.kind == "main")
    rows = []
    for index, participant in enumerate(study.participants):
        participant.id, participant.is_marked_unfinished = (
            str(9100037 + 13 * index),
            not participant.is_finished,
        )
        study.causes |= set() if participant.is_finished else {participant.id}
        info = {"UTC Date": participant.date, "Experiment ID": 51234, "Experiment Version": 3}
        info |= {
            "Participant Public ID": f"{rng.randrange(16**8):08x}",
            "Participant Private ID": participant.id,
        }
        info |= {"Participant Status": "complete" if participant.is_finished else "live"}
        info |= {"Participant Browser": rng.choice(["Chrome 122", "Chrome 122", "Firefox 124"])}
        info |= get_session_variables(participant)
        for task, group in itertools.groupby(
            participant.events, lambda event: event.section if event.section in task_names else main_section
        ):
            node = info | {"Tree Node Key": f"task-{task[:4]}", "Task Name": task.title(), "Task Version": 2}
            begin = (
                {"Response Type": "info", "Response": "BEGIN"} if prefix else {"Trial Number": "BEGIN TASK"}
            )
            task_rows, events = [begin], list(group)
            for position, event in enumerate(events):
                has_own_display = event.kind in ("instructions", "pause")
                row = {
                    "Trial Number": event.number,
                    screen_column: event.kind if event.is_screen else "target",
                }
                row |= {display_column: event.kind if has_own_display else event.section}
                row |= get_gorilla_response(study, event, version, zone)
                # All screens of a display have the columns of its spreadsheet row.
                source_index = position + {"fixation": 1, "feedback": -1}.get(event.kind, 0)
                variables = study.get_variables(events[min(source_index, len(events) - 1)])
                task_rows.append(row | {prefix + name: cell for name, cell in variables.items()})
            end = {"Response Type": "info", "Response": "END"} if prefix else {"Trial Number": "END TASK"}
            task_rows += [end] * participant.is_finished
            rows += [{"Event Index": number} | node | row for number, row in enumerate(task_rows, 1)]
    for factor in study.factors:
        factor.column = prefix * (not factor.is_between) + factor.column
        if factor.role and prefix:
            study.settings["columns"][factor.role] = factor.column
    return [write_rows(directory / "data_exp_51234-v3_task.csv", [*rows, {"Event Index": "END OF FILE"}])]


def write_labjs(study: TrueStudy, rng: Random, directory: Path) -> list[Path]:
    """Write lab.js's files, with a row for each component, including the sequences and loops."""
    add_causes(study, "screens", "sender")
    has_sections, sessions = len({event.section for event in study.events}) > 1, {}
    for participant in study.participants:
        rows, clock = [], 2000.0
        for event in participant.events:
            duration = event.values.get("rt", 500.1 if event.is_screen else study.deadline_ms + 0.2)
            sender = f"{event.section} stimulus" if has_sections else "Stimulus"
            row = {
                "sender": event.kind.title() if event.is_screen else sender,
                "sender_type": "canvas.Screen",
            }
            row |= {"sender_id": f"{event.block}_{len(rows)}_{int(not event.is_screen)}"}
            row |= {"ended_on": "response" if event.values else "timeout", "duration": duration}
            row |= {"time_run": round(clock, 1), "time_end": round(clock := clock + duration, 1)}
            if event.values:
                response = study.get_response(event)
                row |= {"response": response, "response_action": f"keypress({response})"}
            if "correct" in event.values:
                row["correctResponse"] = study.keys[event.key_index]
                row["correct"] = json.dumps(bool(event.values["correct"]))
            parameters = study.get_variables(event) | get_session_variables(participant)
            rows.append(row | parameters)
            if not event.is_screen:
                sequence = {"sender": "Trial", "sender_type": "flow.Sequence", "ended_on": "completion"}
                sequence |= {
                    "sender_id": f"{event.block}_{len(rows) - 1}",
                    "duration": round(duration + 17, 1),
                }
                rows.append(sequence | parameters)
        loop = {
            "sender": "Loop",
            "sender_type": "flow.Loop",
            "ended_on": "completion",
            "duration": round(clock),
        }
        rows[0] |= {"url": "{}", "meta": json.dumps({"labjs_version": "20.2.4", "language": "en-GB"})}
        sessions[participant] = rows + [loop] * participant.is_finished
    return write_sessions(directory, "{}.csv", sessions, merge=False)


def write_psytoolkit(study: TrueStudy, rng: Random, directory: Path) -> list[Path]:
    """Write PsyToolkit's files without a header: block name, block, trial, level, STATUS and time."""
    factor = study.factors[0]
    factor.role = factor.role or "condition"
    study.settings |= {"format": "psytoolkit", "columns": {factor.role: "4", "correct": "5", "rt": "6"}}
    paths = []
    for participant in study.participants:
        paths.append(path := directory / f"{participant.id}.txt")
        with path.open("w") as file:
            for event in participant.events:
                status = 2 - event.values["correct"] if event.values else 3
                rt = event.values.get("rt", study.deadline_ms)
                print(event.section, event.block, event.number, event.levels[factor], status, rt, file=file)
    return paths


def add_test_responses(study: TrueStudy, rng: Random) -> str:
    """Return the status codes of the previews, generated tests and spam that `write_qualtrics` adds."""
    study.causes.add("Status")
    return " ".join(rng.choices(["1", "2", "8", "9", "12", "17"], k=rng.randint(1, 4)))


def write_qualtrics(study: TrueStudy, rng: Random, directory: Path) -> list[Path]:
    """Write a Qualtrics export with numeric values, under its three header rows."""
    add_causes(study, "dropout", "Finished", "Progress")
    answers, rows = make_wide_rows(study, rng), []
    responses: list[tuple[str, StudyParticipant | None, Row]]
    responses = [("0", *pair) for pair in zip(study.participants, answers, strict=True)]
    for status in study.irregularities.get("test responses", "").split():
        responses.insert(rng.randrange(len(responses)), (status, None, rng.choice(answers)))
    for status, participant, answer in responses:
        response_id, is_finished = (
            f"R_{rng.randrange(16**15):015x}",
            not participant or participant.is_finished,
        )
        if participant:
            participant.id, participant.is_marked_unfinished = response_id, not is_finished
        start = datetime.fromisoformat(participant.date if participant else "2026-03-01 16:00:00")
        duration = timedelta(seconds=round(rng.lognormvariate(6, 0.6)))
        row = {
            "StartDate": start,
            "EndDate": start + duration,
            "Status": status,
            "Progress": 100 if is_finished else 50,
        }
        row |= {"Duration (in seconds)": duration.seconds, "Finished": int(is_finished)}
        row |= {"RecordedDate": start + duration, "ResponseId": response_id, "UserLanguage": "EN"}
        row["DistributionChannel"] = {"1": "preview", "2": "test"}.get(status, "anonymous")
        rows.append(row | {name: cell for name, cell in answer.items() if name not in ("subject", "typed")})
    names = dict.fromkeys(itertools.chain(*rows))
    labels = {name: f"Label of {name}" for name in names} | {"ResponseId": "Response ID"}
    import_ids = {name: json.dumps({"ImportId": name}, separators=(",", ":")) for name in names}
    return [write_rows(directory / "survey.csv", [labels, import_ids, *rows])]
