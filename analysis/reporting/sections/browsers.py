"""The dropouts, the displays and the interruptions of sessions that ran in browsers."""

from collections import Counter
from collections.abc import Iterable, Iterator

import pandas as pd

from ....dataset.recruitment import read_recruitment_records
from ....paradigms.prose import format_value
from ....support.text_formatting import format_count, format_list
from ..browser_sentences import DISPLAY_PHRASES, iter_device_sentences, iter_display_sentences
from ..content import Item, Method, Table
from ..groups import Group, SubjectSample
from ..task_texts import read_session_starts

TITLE = "Browsers"
ORDER = 6


def describe_sample(sample: SubjectSample) -> Iterator[Item]:
    """Yield a few sentences, whose number does not depend on the size of the sample."""
    if not sample.dataset.study.is_in_browser:
        return
    yield from (Method(text, topic="participants") for text in _iter_enrollment_sentences(sample))
    displays = pd.DataFrame(
        {"subject": label, **start.browser}
        for group in sample.reported_groups
        for label in group.subjects
        for start in read_session_starts(group.dataset, label)
        if start.browser
    )
    sentences = [
        *(_iter_display_sentences(displays) if len(displays) else ["The study ran in a web browser."]),
        *iter_display_sentences(sample.groups[0].protocol.get("web", {}), sample.kind == "demo"),
        _describe_interruptions(sample),
    ]
    yield from (Method(text, topic="apparatus") for text in sentences)
    if len(displays):
        counts = _count_subjects(displays, "browser").most_common()
        yield Method(f"The browsers were {format_list(f'{name} ({count:,})' for name, count in counts)}.")


def describe_group(group: Group) -> Iterator[Item]:
    """Yield the task's devices, and a table of the participants whose page lost the focus."""
    if not group.dataset.study.is_in_browser:
        return
    web, is_demo = group.protocol.get("web", {}), group.kind == "demo"
    for text in iter_device_sentences(web, group.declaration, is_demo):
        yield Method(text, topic="apparatus")
    if len(trials := group.trials.loc[group.trials["focus_losses"] > 0]):
        rows = trials.groupby("subject", sort=False)["focus_losses"].agg(affected="size", losses="sum")
        headers = {"affected": "Trials with a loss of focus", "losses": "Losses of focus"}
        note = "Other participants had none. A trial that started again is analysed only as it was completed."
        yield Table("focus-losses", "Losses of focus", rows.reset_index(), note, headers, part="quality")


def _iter_enrollment_sentences(sample: SubjectSample) -> Iterator[str]:
    source = sample.dataset.source
    stored_labels, stored_keys = {*source.subjects}, source.participant_record.session_metadata
    labels = {
        key[0]
        for key, record in read_recruitment_records(source.path).items()
        if record.kind == sample.kind and key not in stored_keys
    }
    if count := len(labels - stored_labels):
        yield f"The sample omits {format_count(count, 'participant')} who consented but did not finish."
    if count := len(labels & stored_labels):
        yield f"For {format_count(count, 'participant')}, a session that was not finished is left out."
    participants = sample.dataset.participants.set_index("subject").loc[sample.subjects]
    # An export has no slots, and `replaces` names nobody if the previous holder's session is not stored.
    if count := max(
        participants["slot"].dropna().duplicated().sum(), participants["replaces"].isin(sample.subjects).sum()
    ):
        yield (
            f"In {format_count(int(count), 'case')}, a counterbalancing slot was assigned again before its "
            "holder had finished, and both participants are included."
        )


def _count_subjects(displays: pd.DataFrame, column: str) -> Counter[str]:
    """Count the subjects by their values in `column`, which are joined if a subject has several."""
    values = displays.groupby("subject")[column].unique()
    return Counter(" and ".join(sorted(subject_values)) for subject_values in values)


def _iter_display_sentences(displays: pd.DataFrame) -> Iterator[str]:
    counts = _count_subjects(displays.assign(display=displays["display"].map(DISPLAY_PHRASES)), "display")
    if len(counts) == 1:
        yield f"The study ran in a web browser, {next(iter(counts))}."
    else:
        phrases = (f"{text} for {format_count(count, 'participant')}" for text, count in counts.most_common())
        yield f"The study ran in a web browser, {format_list(phrases)}."
    rates = f"refreshed at {_format_range(displays['refresh_hz'])} Hz"
    if "headset" in {*displays["display"]}:
        yield f"The headsets {rates}."
    else:
        yield f"The screens were {_format_range(displays['width_cm'])} cm wide, and {rates}."


def _format_range(values: Iterable[int]) -> str:
    return format_value((min(values), max(values)))


def _describe_interruptions(sample: SubjectSample) -> str:
    columns = ["subject", "dropped_frames", "focus_losses"]
    trials = pd.concat(group.trials[columns] for group in sample.reported_groups)
    interrupted = trials.loc[trials["focus_losses"] > 0, "subject"]
    sessions = pd.concat(group.dataset.sittings for group in sample.reported_groups)
    resumed_labels = {*sessions.loc[sessions["resumptions"] > 0, "subject"]} & {*sample.subjects}
    clauses = [
        f"Frames were dropped in {(trials['dropped_frames'] > 0).sum():,} of "
        f"{format_count(len(trials), 'trial')}",
        "the page never lost the focus during one"
        if interrupted.empty
        else f"the page lost the focus in {format_count(len(interrupted), 'trial')} of "
        f"{format_count(interrupted.nunique(), 'participant')}",
        f"{format_count(len(resumed_labels), 'participant')} reloaded the page during a task",
    ]
    return f"{format_list(clauses)}." if resumed_labels else f"{clauses[0]}, and {clauses[1]}."
