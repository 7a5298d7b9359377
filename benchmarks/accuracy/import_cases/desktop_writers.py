"""Writers of the files of desktop experiment programs."""

import csv
import itertools
from collections import defaultdict
from pathlib import Path
from random import Random

from .files import Row, add_causes, get_session_variables, write_rows, write_sessions
from .studies import StudyEvent, StudyParticipant, TrueStudy


def name_components(study: TrueStudy, rng: Random, name: str, pattern: str) -> dict[str, str]:
    """Return the response component of each section: `name` for all, or a numbered copy for each."""
    sections = list(dict.fromkeys(event.section for event in study.events))
    if len(sections) == 1 or rng.random() < 0.4:
        return dict.fromkeys(sections, name)
    names = {section: pattern.format(name, index) for index, section in enumerate(sections, 1)}
    study.causes |= set(names.values())
    return names


def get_psychopy_response(study: TrueStudy, event: StudyEvent, uses_mouse: bool) -> Row:
    """Return the attributes of a keyboard or mouse component. A mouse stores a list of clicks."""
    seconds = [round(event.values["rt"] / 1000, 7)] if event.values else []
    correct = event.values.get("correct", 0)
    if uses_mouse:
        clicks = {"x": 0.31, "y": -0.02, "leftButton": 1, "midButton": 0, "rightButton": 0}
        clicks |= {"corr": correct} if study.is_scored else {}
        clicks["clicked_name"] = f"button_{study.get_response(event)}"
        return {name: [cell] * len(seconds) for name, cell in clicks.items()} | {"time": seconds}
    row = {"keys": study.get_response(event, "None")} | ({"corr": correct} if study.is_scored else {})
    return row | ({"rt": seconds[0], "duration": "None"} if seconds else {})


def write_psychopy(study: TrueStudy, rng: Random, directory: Path, uses_mouse: bool = False) -> list[Path]:
    """Write PsychoPy's wide text files, with a loop for each section, and an outer loop for blocks."""
    components = name_components(study, rng, "mouse" if uses_mouse else "key_resp", "{}_{}")
    has_outer_loop = max(event.block for event in study.events) > 1
    add_causes(study, "practice", *["blocks.thisN"] * has_outer_loop)  # It is empty during the practice.
    sessions = {}
    for participant in study.participants:
        rows, clock = [], rng.uniform(5, 20)
        for (section, block), group in itertools.groupby(
            participant.events, lambda event: (event.section, event.block)
        ):
            events, outer_row, index = list(group), {}, 0
            if has_outer_loop and not any(event.kind == "practice" for event in events):
                outer_row = {"blocks.thisRepN": block - 1, "blocks.thisTrialN": 0, "blocks.thisN": block - 1}
            pending: Row = {}
            for event in events:
                seconds = event.values.get("rt", study.deadline_ms or 500) / 1000
                routine = event.kind if event.is_screen else "trial"
                times = {
                    f"{routine}.started": round(clock, 5),
                    f"{routine}.stopped": round(clock + seconds, 5),
                }
                clock += seconds + 0.016
                if event.kind == "instructions":
                    rows.append(times | {"instructions_key.keys": "space", "instructions_key.rt": seconds})
                elif event.kind == "pause":
                    pending = times | {"pause_key.keys": "space", "pause_key.rt": seconds}
                elif event.kind == "fixation":
                    pending = times
                elif event.kind == "feedback":
                    rows[-1] |= times
                else:
                    counters = {
                        "thisRepN": 0,
                        "thisTrialN": index,
                        "thisN": index,
                        "thisIndex": index * 5 % 7,
                    }
                    row = study.get_variables(event) | outer_row
                    row |= {"corrAns": study.keys[event.key_index]} if study.is_scored else {}
                    row |= {f"{section}.{name}": cell for name, cell in counters.items()} | pending | times
                    response = get_psychopy_response(study, event, uses_mouse)
                    rows.append(
                        row | {f"{components[section]}.{name}": cell for name, cell in response.items()}
                    )
                    index, pending = index + 1, {}
            if (outer_row or pending) and (
                participant.is_finished or events[-1] is not participant.events[-1]
            ):
                rows.append(outer_row | pending)
        info = {"participant": participant.id, "session": "001", **get_session_variables(participant)}
        info |= {"date": participant.date.replace(" ", "_").replace(":", "h", 1), "expName": "study"}
        info |= {"psychopyVersion": "2024.2.4", "frameRate": round(rng.gauss(60, 0.05), 6), "": ""}
        columns = dict.fromkeys(itertools.chain(*rows), "")
        if rows:
            sessions[participant] = [columns | row | info for row in rows]
    return write_sessions(directory, "{}_study_2026.csv", sessions, merge=False, encoding="utf-8-sig")


def make_opensesame_rows(study: TrueStudy, participant: StudyParticipant, item: str) -> list[Row]:
    """Return one row for each call of the logger. Variables keep their values until an item sets them."""
    rows, state, totals, clock = (
        [],
        get_session_variables(participant),
        defaultdict[str, float](float),
        3000.0,
    )
    has_sections = len({event.section for event in study.events}) > 1
    for event in participant.events:
        rt = event.values.get("rt", 0 if event.is_screen else study.deadline_ms + 1)
        name = event.kind if event.is_screen else item
        state |= {f"time_{name}": round(clock, 1), f"count_{name}": state.get(f"count_{name}", -1) + 1}
        clock += rt + 500
        if rt:
            response = {"response": study.get_response(event, "None"), "response_time": rt}
            is_scored = study.is_scored and not event.is_screen
            response["correct"] = event.values.get("correct", 0) if is_scored else "undefined"
            state |= response | {f"{variable}_{name}": cell for variable, cell in response.items()}
        if not event.is_screen:
            totals["rt"] += rt
            totals["correct"] += event.values.get("correct", 0)
            totals["count"] += 1
            accuracy = round(100 * totals["correct"] / totals["count"], 2) if study.is_scored else "undefined"
            mean_rt = round(totals["rt"] / totals["count"], 2)
            state |= {
                "acc": accuracy,
                "accuracy": accuracy,
                "avg_rt": mean_rt,
                "average_response_time": mean_rt,
            }
            state |= {"total_correct": int(totals["correct"]), "total_responses": len(rows) + 1}
            state |= {"correct_response": study.keys[event.key_index]} if study.is_scored else {}
            state |= {"live_row": event.number - 1, "title": "Study", "width": 1024, "height": 768}
            state |= {"section": event.section} if has_sections else {}
            state |= study.get_variables(event)
            rows.append(dict(state))
    return rows


def write_opensesame(study: TrueStudy, rng: Random, directory: Path) -> list[Path]:
    """Write OpenSesame's log files, with sorted and quoted columns."""
    item, sessions = rng.choice(["keyboard_response", "kb", "target_response"]), {}
    for index, participant in enumerate(study.participants):
        info = {"subject_nr": participant.id, "subject_parity": ("odd", "even")[index % 2]}
        info |= {"datetime": participant.date, "opensesame_version": "4.0.24", "canvas_backend": "psycho"}
        info["logfile"] = f"C:/data/subject-{participant.id}.csv"
        rows = [row | info for row in make_opensesame_rows(study, participant, item)]
        columns = dict.fromkeys(sorted(set(itertools.chain(*rows))), "NA")
        if rows:
            sessions[participant] = [columns | row for row in rows]
    return write_sessions(directory, "subject-{}.csv", sessions, merge=False, quoting=csv.QUOTE_ALL)


def write_eprime(study: TrueStudy, rng: Random, directory: Path) -> list[Path]:
    """Write a merged E-DataAid export. An object that did not run has NULL, and a timeout has RT 0."""
    objects = name_components(study, rng, rng.choice(["Target", "Stimulus"]), "{}{}")
    if study.block_column:
        study.block_column = ""  # E-Prime numbers the blocks itself.
        add_causes(study, "practice", "Block")
    add_causes(study, "screens", "Procedure[Block]", "Procedure[Trial]")
    rows = []
    for participant in study.participants:
        session = {"ExperimentName": "Study", "Subject": participant.id, "Session": 1}
        session |= {"Display.RefreshRate": 60.001, "RandomSeed": rng.randrange(-(2**31), 2**31)}
        session |= dict(zip(("SessionDate", "SessionTime"), participant.date.split(), strict=True))
        session |= get_session_variables(participant)
        clock, pending = rng.randrange(5000, 20000), {}
        for event in participant.events:
            rt, name = event.values.get("rt", 0), event.kind.capitalize()
            clock += rt + 1000
            if event.kind == "instructions":  # A session-level object repeats on every row.
                session.setdefault("Instructions.RT", rt)
            elif event.kind == "pause":
                pause = {"Block": event.block, "Procedure[Block]": "PauseProc"}
                rows.append(session | pause | {"Pause.RESP": "{SPACE}", "Pause.RT": rt})
            elif event.is_screen:  # An object that takes no input logs zeros.
                cells = {f"{name}.ACC": 0, f"{name}.OnsetTime": clock, f"{name}.RESP": "", f"{name}.RT": 0}
                (pending if event.kind == "fixation" else rows[-1]).update(cells)
            else:
                section = event.section.capitalize()
                row = session | {"Block": event.block, "Procedure[Block]": "BlockProc", "Trial": event.number}
                row |= {"Procedure[Trial]": f"{section}Proc", "Running[Trial]": f"{section}List"}
                row |= {f"{section}List.Cycle": 1, f"{section}List.Sample": event.number}
                expected = study.keys[event.key_index] if study.is_scored else ""
                response = study.get_response(event, "")
                cells = {"ACC": int(response == expected), "CRESP": expected, "OnsetTime": clock}
                cells |= {"RESP": response, "RT": rt, "RTTime": rt and clock + rt}
                row |= {f"{objects[event.section]}.{attribute}": cell for attribute, cell in cells.items()}
                rows.append(row | pending | study.get_variables(event))
    preamble, encoding = rng.choice([("", "utf-8"), ("", "utf-16"), ("C:\\data\\merged.emrg3\r\n", "utf-16")])
    return [write_rows(directory / "export.txt", rows, "NULL", preamble, encoding, delimiter="\t")]


def write_inquisit(study: TrueStudy, rng: Random, directory: Path) -> list[Path]:
    """Write Inquisit's raw files, with a row for each trial element. No response has the code 0."""
    scan_codes = {study.keys[0]: 18, study.keys[1]: 23, "space": 57}
    coded_factor = rng.choice([study.factors[0], None])
    add_causes(study, "screens", "trialcode")
    sessions = {}
    for participant in study.participants:
        info = {"build": "6.6.1", **dict(zip(("date", "time"), participant.date.split(), strict=True))}
        info |= {"subject": participant.id, "session": 1, **get_session_variables(participant)}
        info |= {} if {"group", "Group"} & info.keys() else {"group": 1}
        rows, variables = [], {}
        for index, event in enumerate(participant.events, 1):
            code = f"target_{event.levels[coded_factor]}" if coded_factor in event.levels else "target"
            row = {"blockcode": event.section, "blocknum": event.block}
            row |= {"trialcode": event.kind if event.is_screen else code, "trialnum": index}
            variables |= study.get_variables(event)  # A script's values persist into the next screens.
            row |= variables | {"response": scan_codes.get(study.get_response(event), 0)}
            row["correct"] = event.values.get("correct", 0)
            row["latency"] = event.values.get("rt", 500 if event.is_screen else study.deadline_ms)
            rows.append(info | row)
        sessions[participant] = rows
    return write_sessions(directory, "study_raw_{}.iqdat", sessions, rng.random() < 0.5, delimiter="\t")


def write_presentation(study: TrueStudy, rng: Random, directory: Path) -> list[Path]:
    """Write Presentation's log files, in units of 0.1 ms. The event code is the level of the factor."""
    factor, has_stimulus_table, offset = study.factors[0], rng.random() < 0.5, rng.choice([0, 5000])
    factor.column, factor.role, factor.levels = "Code", "", {level: level for level in factor.levels}
    add_causes(study, "screens", "Code")
    timing_header = "Uncertainty\tDuration\tUncertainty\tReqTime\tReqDur"
    paths = []
    for participant in study.participants:
        events, stimuli, clock = [], [], rng.randrange(10_000, 90_000)
        for number, event in enumerate(participant.events, 1):
            ticks, button = round(event.values.get("rt", 0) * 10), event.key_index + 1
            duration = ticks + 80 if ticks else 10 * (500 if event.is_screen else study.deadline_ms)
            code, outcome = event.kind, "other"
            if not event.is_screen:
                code = f"{event.section}_" * (event.kind != "main") + event.levels[factor]
                outcome = ("incorrect", "hit")[int(event.values["correct"])] if ticks else "miss"
                button = 3 - button if outcome == "incorrect" else button
            is_paired, timing = outcome in ("hit", "incorrect"), [1, duration, 1, offset, "next"]
            prefix, pair_index = [participant.id, number], (len(events) + 2) * is_paired
            events.append([*prefix, "Picture", code, clock, offset, *timing, outcome, pair_index])
            if ticks:
                events.append([*prefix, "Response", button, clock + ticks, offset + ticks, 1])
            response = [button, ticks, 1] if is_paired else [""] * 3
            stimuli.append(["Picture", code, outcome, *response, clock, *timing])
            clock += duration + offset + rng.randrange(5000, 9000)
        lines = [["Scenario - study"], [f"Logfile written - 03/02/2026 {participant.date[11:]}"], []]
        lines += [
            [f"Subject\tTrial\tEvent Type\tCode\tTime\tTTime\t{timing_header}\tStim Type\tPair Index"],
            [],
        ]
        lines += events
        if has_stimulus_table:
            header = f"Event Type\tCode\tType\tResponse\tRT\tRT Uncertainty\tTime\t{timing_header}"
            lines += [[], [], [header], [], *stimuli]
        paths.append(path := directory / f"{participant.id}-study.log")
        path.write_text("".join("\t".join(map(str, line)) + "\n" for line in lines), newline="\r\n")
    return paths
