"""The sample, the apparatus, and warnings about the participants' sessions."""

import math
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from ....dataset.columns import AGE_COLUMN, MAX_AGE
from ....paradigms.tendon_vibration import TENDON_SITE
from ....support.text_formatting import format_list, format_subjects
from ..apa_format import format_number, format_symbol
from ..content import Item, Method, Omission, ReportWarning, Table
from ..groups import Group, SubjectSample
from ..task_texts import SessionStart, read_session_starts

TITLE = "Participants"
ORDER = 5
_WARNING_TEMPLATES = {
    "complete": "The session ended before its last trial for {}. The completed trials are analysed.",
    "practice_passed": "The practice criterion was not met by {}. Their trials are analysed all the same.",
    "vsync": "Frames were not synchronized with the screen for {}, so visual onset times are approximate.",
}


def describe_sample(sample: SubjectSample) -> Iterator[Item]:
    """Yield the characteristics of the participants."""
    if sample.kind == "human":
        yield from _iter_sample_items(sample)


def describe_group(group: Group) -> Iterator[Item]:
    """Yield the session warnings, the apparatus and the audio latency of collected data."""
    if group.dataset.study.origin != "collect":
        return
    for flag, template in _WARNING_TEMPLATES.items():
        if labels := group.list_subjects_without(flag):
            yield ReportWarning(template.format(format_subjects(labels)))
    rigs = {label: read_session_starts(group.dataset, label) for label in group.subjects}
    if changed_text_subjects := [
        label for label, starts in rigs.items() if any(start.text_version > 1 for start in starts)
    ]:
        yield ReportWarning(
            "The instructions or other texts were changed during the study, for "
            f"{format_subjects(changed_text_subjects)}. "
            "Each version is in the data set's code/wording."
        )
    if group.dataset.study.is_in_browser:  # The section `browsers` describes these sessions.
        return
    sessions = group.dataset.sittings
    replaced_labels = set(sessions.loc[sessions["subject"].isin(group.analyzed_subjects)].get("replaces", ()))
    if replaced := [label for label in group.analyzed_subjects if label in replaced_labels]:
        yield ReportWarning(
            f"Another person took over the slot of {format_subjects(replaced)}. Both are analysed."
        )
    sentences = [
        text
        for starts in rigs.values()
        for start in starts
        for text in _iter_apparatus_sentences(group, start)
    ]
    yield from (Method(text, topic="apparatus") for text in dict.fromkeys(sentences))
    yield from _iter_round_trip_items(rigs)


def _iter_sample_items(sample: SubjectSample) -> Iterator[Item]:
    """Yield the characteristics of the analysed participants, omitting any with a suspect value."""
    labels, groups = sample.analyzed_subjects, sample.reported_groups
    participants = pd.concat(group.participants for group in groups).drop_duplicates("subject")
    participants = participants.loc[participants["subject"].isin(labels)]
    for name in ("sex", "handedness", AGE_COLUMN):
        genuine_texts = [text for group in groups for text in group.settings.genuine.get(name, ())]
        if problem := sample.dataset.participant_record.find_problem(
            name, labels, genuine_texts, name == AGE_COLUMN
        ):
            yield Omission(f"The sample’s {name}", problem)
            participants = participants.drop(columns=name)
    rows = []
    parts = []
    for column in (
        name for name in ("sex", "handedness") if name in participants and participants[name].notna().any()
    ):
        counts = participants[column].fillna("not given").value_counts()
        rows += [{"characteristic": f"{column}: {level}", "n": count} for level, count in counts.items()]
        parts.append(f"{column} ({', '.join(f'{count:,} {level}' for level, count in counts.items())})")
    if len(ages := pd.to_numeric(participants.get(AGE_COLUMN, pd.Series()), errors="coerce").dropna()) > 1:
        rows.append({"characteristic": "age (years)", "n": len(ages), "mean": ages.mean(), "sd": ages.std()})
        mean = format_number(ages.mean(), 1)
        sd = format_number(ages.std(), 1)
        note = f"; capped at {MAX_AGE}" if ages.max() == MAX_AGE else ""
        note += f"; {count:,} not given" if (count := len(participants) - len(ages)) else ""
        parts.append(f"age ({format_symbol('M')} = {mean} years, {format_symbol('SD')} = {sd}{note})")
    if rows:
        yield Table("participants", "The sample", pd.DataFrame(rows), decimals=1, part="quality")
        noun = "participants" if labels == sample.subjects else "analysed participants"
        yield Method(f"The {noun} reported their {format_list(parts)}.", topic="participants")


def _iter_apparatus_sentences(group: Group, start: SessionStart) -> Iterator[str]:
    rig = start.rig
    if start.refresh_hz and (width_cm := rig.get("screen", {}).get("width_cm")):
        yield f"The screen was {width_cm:.0f} cm wide and refreshed at {start.refresh_hz:.0f} Hz."
    for site, output in rig.get("touch", {}).items():
        if site == TENDON_SITE:
            controller = "an experimenter, timed by cues" if output.get("experimenter") else "the computer"
            yield f"The tendon vibration was switched on and off by {controller}."
        elif output.get("experimenter"):
            yield "An experimenter delivered the touches manually, timed by cues."
        elif output.get("audio"):
            yield "Touches were delivered by a vibrator that was driven by an audio output."
        else:
            yield f"Touches were triggered through a {'serial' if output.get('serial') else 'parallel'} port."
    channel_traits = group.declaration.get_channel_traits().values()
    if rig.get("sound") and any(traits.modality == "heard" for traits in channel_traits):
        yield "Sounds were played in stereo, with the balance set by their direction."
    if any(traits.follows_movement for traits in channel_traits) and not rig.get("signals"):
        yield "The task was displayed on the screen, and the hand moved a mouse or touched the screen."
    if any(group.declaration.actions.values()):
        yield f"Responses were {'spoken' if rig.get('microphone') else 'given by key or pedal'}."
    if rig.get("microphone") and not rig.get("round_trip"):
        yield "The audio round-trip latency was not measured, so response times may have a constant offset."


def _iter_round_trip_items(rigs: Mapping[str, Sequence[SessionStart]]) -> Iterator[Item]:
    rows = [
        {
            "subject": label,
            "latency": 1000 * round_trip["latency_s"],
            "jitter": 1000 * round_trip.get("jitter_s", math.nan),
        }
        for label, starts in rigs.items()
        for start in starts
        if "latency_s" in (round_trip := start.rig.get("round_trip", {}))
    ]
    if not rows:
        return
    table = pd.DataFrame(rows).drop_duplicates()
    note = "From sending a vibration to recording it, beyond the drivers’ reported latency, by `yokelab rig`."
    headers = {"latency": "Latency", "jitter": "Jitter (SD)"}
    yield Table("round-trip", "Audio round-trip latency (ms)", table, note, headers, 1, "quality")
    yield Method(
        f"The audio round-trip latency was {format_number(table['latency'].median(), 1)} ms, "
        f"with an SD of {format_number(table['jitter'].median(), 1)} ms."
    )
