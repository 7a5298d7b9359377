"""The ASGI application of a running study, and the HTTP server that runs it."""

import socket
import sys
from collections import Counter
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Route
from starlette.types import ASGIApp

from .api import ParticipantApi
from .dashboard import Dashboard
from .network import Endpoint, SecurityMiddleware
from .service import StudyService
from .static_files import StaticFiles
from .worker import StudyWorker

_SHUTDOWN_TIMEOUT_S = 3


def build_application(
    service: StudyService, files: Mapping[str, bytes], endpoint: Endpoint
) -> tuple[ASGIApp, str]:
    """Return the application for `service` and the site's `files`, and the experimenter's password."""
    worker = StudyWorker(service)
    dashboard = Dashboard(worker)

    @asynccontextmanager
    async def run_lifespan(application: Starlette) -> AsyncIterator[None]:
        async with worker.run_in_background():
            yield
        print(_format_summary(service), flush=True)

    routes = [
        *ParticipantApi(worker, endpoint.is_behind_proxy).list_routes(),
        *dashboard.list_routes(),
        Route("/{name:path}", StaticFiles(files).send_file),
    ]
    application = Starlette(routes=routes, lifespan=run_lifespan)
    return SecurityMiddleware(application, endpoint, service.faults.add_fault), dashboard.password


def run_application(
    application: ASGIApp,
    endpoint: Endpoint,
    listener: socket.socket,
    run_clients: Callable[[], None] | None = None,
) -> None:
    """Serve `application` on `listener` until Ctrl-C, SIGTERM or the return of `run_clients`.

    No request is logged.
    """
    if sys.platform == "linux":  # The usual soft limit of 1,024 allows too few connections.
        import resource

        _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))
    config = uvicorn.Config(
        application,
        lifespan="on",
        ws="none",
        log_level="critical",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT_S,
        ssl_certfile=endpoint.certificate,
        ssl_keyfile=endpoint.key,
    )
    server = uvicorn.Server(config)
    with suppress(KeyboardInterrupt):  # uvicorn raises the signal again once it has stopped.
        if run_clients is None:
            return server.run([listener])
        with ThreadPoolExecutor(1) as executor:
            serving = executor.submit(server.run, [listener])
            try:
                run_clients()
            finally:
                server.should_exit = True
                serving.result()


def _format_summary(service: StudyService) -> str:
    roster, path = service.roster, service.writer.path
    counts = Counter(map(roster.get_state, roster.list_enrollments()))
    unfinished_count = counts["active"] + counts["idle"]
    summary = (
        f"Stopped. The sessions in {path}: {counts['complete']} complete, {unfinished_count} unfinished, "
        f"{counts['stored as it was']} stored incomplete."
    )
    if unfinished_count:
        summary += (
            "\nRepeat the command to let participants continue. `yokelab participants` lists the unfinished "
            "sessions, and `yokelab collect --finish` stores one as it is."
        )
    return summary
