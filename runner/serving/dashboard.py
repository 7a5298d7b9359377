"""The experimenter's page, which needs the password that the server prints when it starts."""

import base64
import secrets
import shutil
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any, get_args

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from ...paradigms.declaration import format_level
from ...support.errors import InputError
from .faults import describe_error
from .roster import Enrollment, SessionState
from .worker import StudyWorker

DASHBOARD_PATH = "experimenter/"
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__name__.rpartition(".")[0]),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)
_Handler = Callable[[Request], Awaitable[Response]]


class Dashboard:
    """The progress of a running study, and the actions that need the dataset's lock. It uses no script."""

    def __init__(self, worker: StudyWorker) -> None:
        self.password = secrets.token_urlsafe(16)
        self._worker = worker
        self._service = worker.service

    def list_routes(self) -> list[Route]:
        """Return the routes, each of which requires the password."""
        return [
            Route(f"/{DASHBOARD_PATH}{path}", self._require_password(handler), methods=[method])
            for method, path, handler in (
                ("GET", "", self._show_overview),
                ("GET", "style.css", self._send_style),
                ("GET", "completed.txt", self._list_completed_ids),
                ("GET", "sub-{label}", self._show_participant),
                ("POST", "store-{label}", self._store_session),
                ("POST", "erase-{label}", self._erase_participant),
            )
        ]

    def _require_password(self, handler: _Handler) -> _Handler:
        async def respond(request: Request) -> Response:
            try:
                credentials = base64.b64decode(
                    request.headers.get("authorization", "").removeprefix("Basic ")
                )
            except ValueError:
                credentials = b""
            if not secrets.compare_digest(credentials.partition(b":")[2], self.password.encode()):
                message = "Enter any user name, and the password that `yokelab serve` printed."
                return PlainTextResponse(message, 401, {"WWW-Authenticate": 'Basic realm="yokelab"'})
            try:
                return await handler(request)
            except Exception as error:
                return self._render_page("message", 409, message=describe_error(error))

        return respond

    def _render_page(self, name: str, status: int = 200, **context: Any) -> Response:
        service = self._service
        html = _TEMPLATES.get_template(f"{name}.html.jinja").render(
            title=service.policy.battery.name,
            roster=service.roster,
            kind=service.study.kind,
            now=time.time(),
            **context,
        )
        # With no-referrer, a browser submits a form with the Origin "null".
        return HTMLResponse(html, status, {"Referrer-Policy": "same-origin"})

    async def _send_style(self, request: Request) -> Response:
        return Response(_TEMPLATES.get_template("style.css").render(), media_type="text/css")

    async def _show_overview(self, request: Request) -> Response:
        roster, policy = self._service.roster, self._service.policy
        enrollments = roster.list_enrollments()
        counts = Counter(
            (roster.get_group_index(entry.slot), roster.get_state(entry)) for entry in enrollments
        )
        group_names = [
            ", ".join(
                f"{name} {format_level(level)}" for name, level in policy.battery.get_group(index + 1).items()
            )
            for index in range(roster.group_count)
        ]
        return self._render_page(
            "overview",
            enrollments=enrollments,
            states=get_args(SessionState),
            counts=counts,
            group_names=group_names,
            faults=self._service.faults.list_faults(),
            has_ids=any(enrollment.record.recruitment_id for enrollment in enrollments),
            free_gb=shutil.disk_usage(policy.directory).free / 1e9,
        )

    async def _list_completed_ids(self, request: Request) -> Response:
        ids = [
            enrollment.record.recruitment_id
            for enrollment in self._service.roster.list_enrollments("complete")
        ]
        return PlainTextResponse("".join(f"{text}\n" for text in ids if text))

    def _get_enrollment(self, request: Request) -> Enrollment:
        """Return the latest session of the participant in the URL of `request`."""
        for enrollment in reversed(self._service.roster.enrollments):
            if enrollment.label == request.path_params["label"]:
                return enrollment
        raise InputError(f"The study has no participant {request.path_params['label']!r:.80}.")

    async def _show_participant(self, request: Request) -> Response:
        return self._render_page("participant", enrollment=self._get_enrollment(request))

    async def _store_session(self, request: Request) -> Response:
        enrollment = self._get_enrollment(request)
        await self._worker.run_operation(self._service.store_unfinished_session, enrollment)
        return self._render_page("message", message=f"The session of {enrollment.label} is stored.")

    async def _erase_participant(self, request: Request) -> Response:
        label = self._get_enrollment(request).label
        if await request.body() != f"label={label}".encode():
            raise InputError(f"Nothing was erased, because the confirmation was not '{label}'.")
        return self._render_page("message", message=str(await self._worker.erase_participant(label)))
