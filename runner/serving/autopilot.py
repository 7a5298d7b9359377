"""Agents that take part in a served study through its HTTP interface, as browsers do."""

import json
from contextlib import closing, suppress
from http.client import HTTPConnection
from typing import Any

from ...paradigms.declaration import format_level
from ...support.errors import InputError
from .admission import AdmissionPolicy, hash_token
from .agent_uploads import DISPLAY, simulate_uploads


def run_agents(address: tuple[str, int], policy: AdmissionPolicy, agent_count: int) -> None:
    """Let the agents 1 to `agent_count` take part in turn, and print the outcome for each.

    An agent keeps its ID and its tokens, so a repeated command skips or resumes its session.
    """
    battery, session = policy.battery, policy.roster.session
    display = DISPLAY.model_copy(update={"display": battery.first_task.sections.web.displays[0]})

    def post_request(endpoint: str, body: str, token: str = "") -> dict[str, Any]:
        with closing(HTTPConnection(*address)) as connection:
            connection.request(
                "POST", f"/api/{endpoint}", body.encode(), {"Authorization": f"Bearer {token}"}
            )
            response = connection.getresponse()
            reply = json.load(response)
        if response.status != 200:
            raise InputError(f"api/{endpoint} responded with the status {response.status}: {reply['error']}")
        return reply

    for number in range(1, agent_count + 1):
        name, group = f"agent{number}", battery.get_group(number)
        tokens = [hash_token(f"{name} {label}") for label in (session, *battery.first_task.sessions)]
        parameters = {factor: format_level(group[factor]) for factor in battery.given_factors}
        parameters[policy.platform.id_parameter or ""] = name
        reply = post_request("join", json.dumps({"tokens": tokens, "parameters": parameters}))
        if "refusal" in reply:
            print(f"Agent {number} of {agent_count} was refused: {reply['refusal']}.", flush=True)
            continue
        slot = json.loads(reply["setup"])["slot"]
        uploads = simulate_uploads(battery, slot, session, display)
        upload = next(uploads)
        with suppress(StopIteration):
            while True:
                upload = uploads.send(post_request("upload", upload, tokens[0]))
        print(f"Agent {number} of {agent_count} completed slot {slot}.", flush=True)
