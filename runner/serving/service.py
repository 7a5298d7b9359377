"""The operations that change a running study. They block, and must all be called in one thread."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...dataset.erasure import Erasure, erase_subjects, plan_erasure
from ...dataset.preregistration import store_preregistration
from ...dataset.recruitment import RecruitmentRecord, write_recruitment_record
from ...dataset.session_log import get_private_directory
from ...dataset.writer import DatasetWriter
from ...support.errors import InputError
from ...support.files import write_atomically
from ..collecting.enrollment import SlotAssignment
from ..collecting.study_directory import open_study
from ..preregistering import find_preregistration
from . import limits
from .admission import AdmissionPolicy, Visitor, hash_token
from .enrollments import get_private_session_directory, read_enrollments
from .faults import FaultLog, describe_error
from .platforms import Platform
from .receiver import SessionReceiver
from .roster import Enrollment, Roster
from .web_study import WebStudy

REJECTED_DIRECTORY = "rejected"
_UNLOAD_TIMEOUT_S = 300


class ApiError(Exception):
    """A request that fails with the HTTP `status`. The browser receives `message`."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.status = status
        self.message = message


class StudyService:
    """The sessions of a running study. Only those with recent requests are held in memory."""

    def __init__(self, writer: DatasetWriter, study: WebStudy, policy: AdmissionPolicy) -> None:
        self.study = study
        self.writer = writer
        self.policy = policy
        self.roster = policy.roster
        self.faults = policy.faults
        self.has_unlisted_sessions = bool(writer.labels)
        """Whether `writer.finish` is due. A killed server may have omitted it."""
        self.erased_token_hashes: set[str] = set()
        self._max_session_bytes = limits.MAX_SESSION_BYTES * (
            limits.RECORDING_FACTOR if study.requirements.microphone else 1
        )
        self._preregistration = find_preregistration(study.battery, writer.path)
        self._prior_subject_count = len(writer.labels)
        self._receivers: dict[Enrollment, SessionReceiver] = {}
        for enrollment in read_enrollments(writer, study.kind, self.roster.session):
            self.roster.add_enrollment(enrollment)
        policy.check_unchanged()
        for enrollment in self.roster.list_enrollments("active", "idle"):
            self._store_if_complete(enrollment)

    def _store_if_complete(self, enrollment: Enrollment) -> None:
        """Store a session whose last trial reached an earlier server, which stopped before storing it."""
        timestamp = enrollment.activity_timestamp
        try:
            receiver = self._open_receiver(enrollment)
            receiver.store_if_complete()
            self._update_enrollment(enrollment, receiver)
        except (InputError, OSError) as error:
            self.faults.add_fault(describe_error(error), enrollment.label)
        enrollment.activity_timestamp = timestamp
        self._receivers.clear()

    def get_enrollment(self, token: str) -> Enrollment:
        """Return the session of `token`, or raise `ApiError`. Any thread may call it."""
        if (token_hash := hash_token(token)) in self.erased_token_hashes:
            raise ApiError(410, "The session was erased.")
        if (enrollment := self.roster.enrollments_by_token_hash.get(token_hash)) is None:
            self.faults.add_fault(
                "An upload had an unknown token. Check that --out is the study's directory."
            )
            raise ApiError(401, "The token belongs to no session of this study.")
        return enrollment

    def resume_session(self, visitor: Visitor) -> dict[str, Any]:
        """Return the `token` and the `setup` or `completion` of the visitor's session, if there is one."""
        if (token := self.policy.find_token(visitor)) is None:
            return {}
        enrollment = self.get_enrollment(token)
        if enrollment.is_stored:
            return {"token": token, "completion": self._make_completion(enrollment)}
        return {
            "token": token,
            "setup": self._open_receiver(enrollment).get_setup().model_dump_json(),
        }

    def join_study(self, visitor: Visitor, client_key: bytes | None) -> dict[str, Any]:
        """Start a session under the visitor's latest token, unless there is one, and return its setup."""
        if not self.policy.find_token(visitor):
            if not visitor.tokens or hash_token(visitor.tokens[0]) in {
                *self.roster.enrollments_by_token_hash,
                *self.erased_token_hashes,
            }:
                raise ApiError(400, "A new session needs a new token.")
            if isinstance(assignment := self.policy.assign_slot(visitor, client_key), str):
                return {"refusal": assignment}
            (label, slot), platform = assignment, self.policy.platform
            record = RecruitmentRecord(
                recruitment_id=platform.parse_id(visitor.parameters),
                token_hash=hash_token(visitor.tokens[0]),
                kind=self.study.kind,
                slot=slot,
                join_timestamp=time.time(),
                id_parameter=platform.id_parameter,
                has_cap=self.roster.cap is not None,
                is_credit_due=platform.credit_url is not None,
            )
            enrollment = Enrollment(label, self.roster.session, record, time.time(), client_key=client_key)
            write_recruitment_record(self.writer.path, enrollment.key, record)
            self.roster.add_enrollment(enrollment)
        reply = self.resume_session(visitor)
        return reply if "setup" in reply else {"refusal": "duplicate"}

    def receive_upload(self, token: str, upload: bytes) -> dict[str, Any]:
        """Validate and store `upload`, and return the reply. An invalid one is kept for the experimenter."""
        enrollment = self.get_enrollment(token)
        receiver = self._open_receiver(enrollment)
        paths = get_private_session_directory(self.writer.path, enrollment.key).rglob("*")
        if sum(path.stat().st_size for path in paths) + len(upload) > self._max_session_bytes:
            raise ApiError(413, f"The session has reached its limit of {self._max_session_bytes >> 20} MB.")
        try:
            if enrollment.is_stored and not enrollment.is_complete:
                raise InputError("The session was stored as it was before this upload arrived.")
            reply = receiver.receive(upload)
        except OSError:
            del self._receivers[enrollment]  # The next request restores it from its log.
            raise
        except Exception as error:
            del self._receivers[enrollment]
            outcome = self._keep_rejected_upload(enrollment, upload)
            self.faults.add_fault(
                f"An upload was rejected, and {outcome}. {describe_error(error)}", enrollment.label
            )
            raise ApiError(422, "The upload is invalid.") from None
        self._update_enrollment(enrollment, receiver)
        if not reply.get("is_finished"):
            return reply
        del self._receivers[enrollment]
        return {"completion": self._make_completion(enrollment)}

    def store_unfinished_session(self, enrollment: Enrollment) -> None:
        """Store the finished trials of `enrollment` in the dataset, as `collect --finish` does."""
        if enrollment.is_stored or enrollment not in self.roster.enrollments:
            raise InputError(f"The session of {enrollment.label} is no longer unfinished.")
        receiver = self._open_receiver(enrollment)
        del self._receivers[enrollment]
        receiver.store_unfinished()
        self._update_enrollment(enrollment, receiver)

    def erase_participant(self, label: str) -> Erasure:
        """Erase all sessions of the participant `label`, as the `erase` command does."""
        erasure = plan_erasure(self.writer.path, [label])
        tokens = self.roster.enrollments_by_token_hash.items()
        self.erased_token_hashes |= {
            token_hash for token_hash, enrollment in tokens if enrollment.label == label
        }
        self._receivers.clear()  # An erasure rewrites the log of a participant who took over the slot.
        erase_subjects(self.writer.path, erasure)
        self.roster.remove_participant(label)
        self.faults.remove_participant(label)
        return erasure

    def record_credit(self, enrollment: Enrollment) -> None:
        """Record that the platform has granted the credit of `enrollment`, unless that was erased."""
        if enrollment.record.token_hash not in self.erased_token_hashes:
            enrollment.record = enrollment.record.model_copy(update={"is_credit_due": False})
            write_recruitment_record(self.writer.path, enrollment.key, enrollment.record)

    def unload_idle_sessions(self) -> None:
        """Release the memory of each session that has sent no request for some minutes."""
        for enrollment in [*self._receivers]:
            if time.time() - enrollment.activity_timestamp > _UNLOAD_TIMEOUT_S:
                del self._receivers[enrollment]

    def _open_receiver(self, enrollment: Enrollment) -> SessionReceiver:
        enrollment.activity_timestamp = time.time()
        if enrollment not in self._receivers:
            first = next(other for other in self.roster.enrollments if other.label == enrollment.label)
            assignment = SlotAssignment(
                enrollment.slot, self.roster.find_predecessor(enrollment), first is enrollment
            )
            receiver = SessionReceiver(
                self.writer, self.study, enrollment.label, assignment, enrollment.session
            )
            self._receivers[enrollment] = receiver
            enrollment.trial_counts = receiver.trial_count, receiver.planned_count
        return self._receivers[enrollment]

    def _update_enrollment(self, enrollment: Enrollment, receiver: SessionReceiver) -> None:
        enrollment.trial_counts = receiver.trial_count, receiver.planned_count
        # `open_study` stores it only on exit, which is too late for a report or after a kill.
        store_preregistration(self.writer.path, self._preregistration, self._prior_subject_count)
        if receiver.is_stored:
            enrollment.is_complete = receiver.is_complete
            enrollment.is_stored = self.has_unlisted_sessions = True

    def _make_completion(self, enrollment: Enrollment) -> dict[str, Any]:
        platform = self.policy.platform
        is_earned = enrollment.is_complete and enrollment.session == self.roster.session
        code, url = (platform.completion_code, platform.return_url) if is_earned else (None, None)
        return self.study.make_completion(code, url).model_dump(mode="json")

    def _keep_rejected_upload(self, enrollment: Enrollment, upload: bytes) -> str:
        """Write `upload` into the session's private directory, and describe the outcome."""
        directory = get_private_session_directory(self.writer.path, enrollment.key) / REJECTED_DIRECTORY
        names, suffix = (
            [path.name for path in directory.glob("[!.]*")],
            f"-{hashlib.sha256(upload).hexdigest()[:16]}.json",
        )
        if not any(name.endswith(suffix) for name in names):
            paths = get_private_directory(self.writer.path).glob(f"sub-*/**/{REJECTED_DIRECTORY}/*")
            byte_count = len(upload) + sum(path.stat().st_size for path in paths)
            if len(names) >= limits.MAX_REJECTED_COUNT or byte_count > limits.MAX_REJECTED_BYTES:
                return "was discarded, because the limit of rejected uploads is reached"
            write_atomically(directory / f"{len(names) + 1:03d}{suffix}", upload)
        return f"is kept in the private directory, under {REJECTED_DIRECTORY}/"


@contextmanager
def open_service(
    study: WebStudy, out: Path, roster: Roster, platform: Platform, sessions_per_address: int
) -> Iterator[StudyService]:
    """Lock the dataset `out`, restore its sessions into the empty `roster`, and yield the service."""
    with open_study(out, study.battery, in_browser=True) as writer:
        policy = AdmissionPolicy(
            study.battery, platform, roster, FaultLog(), writer.path, sessions_per_address
        )
        yield StudyService(writer, study, policy)
