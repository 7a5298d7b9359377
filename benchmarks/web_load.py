"""Concurrent participants of `yokelab serve`, as HTTP clients on loopback that replay agents' event logs.

`python -m benchmarks.web_load N` runs it with N participants. All of them download the site and join at
once, and upload without a pause. A fifth drop out, of whom some return after their slots were reassigned.
"""

import asyncio
import json
import random
import secrets
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import aiohttp
import numpy as np
import psutil

import yokelab
from yokelab.dataset.recruitment import read_recruitment_records
from yokelab.protocols.battery_loading import load_battery
from yokelab.runner.serving.agent_uploads import simulate_uploads
from yokelab.runner.serving.site import build_site
from yokelab.runner.serving.web_study import WebStudy

from ._server_process import ServerProcess
from .harness import Measurement, poll_peak_bytes

_PROTOCOL = """
version: 1
name: load
paradigm: cce
design:
  factors: {finger: [thumb, index], distractor: [thumb, index], shown: [rubber, absent], hand: [left, right]}
  between: [shown, hand]
  repetitions: 4
"""
_GROUP_COLUMNS = ["shown", "hand"]


@dataclass
class Client:
    """One participant's browser."""

    http: aiohttp.ClientSession
    recruitment_id: str = field(default_factory=lambda: secrets.token_hex(12))
    token: str = field(default_factory=lambda: secrets.token_hex(32))
    uploads: list[str] = field(default_factory=list)
    sent_count: int = 0

    async def query_server(self, endpoint: str) -> dict[str, Any]:
        """Return the reply of `endpoint` for this participant."""
        visitor = {"tokens": [self.token], "parameters": {"PROLIFIC_PID": self.recruitment_id}}
        async with self.http.post(f"api/{endpoint}", json=visitor, raise_for_status=True) as response:
            return await response.json()

    async def download_files(self, names: list[str]) -> None:
        """Download the site's files `names`, and discard them."""
        for name in names:
            async with self.http.get(name, auto_decompress=False, raise_for_status=True) as response:
                async for _ in response.content.iter_any():
                    pass

    async def send_uploads(self, fraction: float = 1.0) -> None:
        """Send the uploads up to `fraction` of the session. The last one must earn the completion code."""
        headers = {"Authorization": f"Bearer {self.token}"}
        for upload in self.uploads[self.sent_count : int(fraction * len(self.uploads))]:
            async with self.http.post(
                "api/upload", data=upload, headers=headers, raise_for_status=True
            ) as response:
                reply = await response.json()
            self.sent_count += 1
            assert (reply.get("completion", {}).get("code") == "CODE") == (upload is self.uploads[-1])


async def _probe_latency(http: aiohttp.ClientSession, latencies_s: list[float]) -> None:
    """Keep measuring the time that a visitor needs for the consent page and the admission check."""
    while True:
        start_time, client = time.perf_counter(), Client(http)
        await client.download_files([""])
        await client.query_server("admission")
        latencies_s.append(time.perf_counter() - start_time)
        await asyncio.sleep(0.2)


async def _run_clients(
    url: str, names: list[str], sessions: list[list[str]], count: int, idle_s: float
) -> tuple[list[Client], list[Measurement]]:
    clients: list[Client] = []
    generator, page_latencies_s, join_latencies_s = random.Random(0), [], []

    async def admit_clients(visitor_count: int) -> list[Client]:
        visitors = [Client(http) for _ in range(visitor_count)]
        replies = await asyncio.gather(*(visitor.query_server("join") for visitor in visitors))
        for visitor, reply in zip(visitors, replies, strict=True):
            visitor.uploads = sessions[json.loads(reply["setup"])["slot"] - 1] if "setup" in reply else []
        clients.extend(admitted := [visitor for visitor in visitors if visitor.uploads])
        return admitted

    # An idle connection is closed before the server's keep-alive timeout, as aiohttp retries no POST.
    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=1)
    async with aiohttp.ClientSession(url, connector=connector, timeout=aiohttp.ClientTimeout(600)) as http:
        await asyncio.gather(*(Client(http).download_files(names) for _ in range(count)))
        first_clients = await admit_clients(count + 20)
        assert len(first_clients) == count, f"The cap of {count} admitted {len(first_clients)}."
        dropouts = generator.sample(first_clients, count // 5)
        fractions = {client.token: generator.random() for client in dropouts}
        start_time = time.perf_counter()
        probe = asyncio.create_task(_probe_latency(http, page_latencies_s))
        uploading = asyncio.gather(
            *(client.send_uploads(fractions.get(client.token, 1)) for client in first_clients)
        )
        while not uploading.done():  # A resumption takes the same path as a join.
            join_time = time.perf_counter()
            await generator.choice(first_clients).query_server("resume")
            join_latencies_s.append(time.perf_counter() - join_time)
            await asyncio.wait([uploading], timeout=1)
        await uploading
        upload_rate = sum(client.sent_count for client in clients) / (time.perf_counter() - start_time)
        probe.cancel()
        await asyncio.sleep(idle_s + 1)
        replacements = await admit_clients(len(dropouts) // 3)
        await asyncio.gather(
            *(client.send_uploads() for client in [*replacements, *dropouts[: len(dropouts) // 5]])
        )
        await asyncio.gather(*(client.send_uploads() for client in await admit_clients(count)))
    return clients, [
        Measurement("uploads replayed and stored", upload_rate, "per s"),
        Measurement(
            "consent page and admission under that load, 95th percentile",
            float(np.percentile(page_latencies_s, 95)),
        ),
        Measurement(
            "a session's setup under that load, 95th percentile", float(np.percentile(join_latencies_s, 95))
        ),
    ]


def _check_dataset(out: Path, clients: list[Client], count: int) -> Iterator[Measurement]:
    """Compare the stored trials, and those of the unfinished sessions, with the acknowledged uploads."""
    labels = {record.recruitment_id: label for (label, _), record in read_recruitment_records(out).items()}
    dataset, trial_counts = yokelab.load(out), yokelab.list_participants(out).set_index("subject")["trials"]
    stored = {label: rows["response_time"].tolist() for label, rows in dataset.trials.groupby("subject")}
    error_count = 0
    for client in clients:
        label, uploads = labels[client.recruitment_id], map(json.loads, client.uploads[: client.sent_count])
        expected = [
            float(upload["scores"]["response_time"]) for upload in uploads if upload["type"] == "trial"
        ]
        error_count += abs(trial_counts.get(label, 0) - len(expected))
        if client.sent_count == len(client.uploads):
            error_count += np.sum(~np.isclose(stored[label], expected, atol=1e-6, equal_nan=True))
    sizes = Counter(map(tuple, dataset.participants[_GROUP_COLUMNS].to_numpy())).values()
    yield Measurement(f"trials lost, duplicated or changed, of {trial_counts.sum():,}", error_count, "trials")
    yield Measurement(
        f"complete sessions, of {len(clients)} that started", sum(sizes), "sessions", "the cap", count
    )
    yield Measurement(f"largest minus smallest of {len(sizes)} groups", max(sizes) - min(sizes), "sessions")


def run_benchmarks(count: int = 500) -> Iterator[Measurement]:
    """Yield the losses, the balance, the peak memory and the speed of a study with `count` participants."""
    with tempfile.TemporaryDirectory() as directory:
        protocol, out, log_path = (Path(directory, name) for name in ("load.yaml", "data", "log"))
        protocol.write_text(_PROTOCOL)
        battery, idle_s = load_battery(protocol), 5 + count / 15
        names = [*build_site(WebStudy(battery, True), "server")]
        with ProcessPoolExecutor(2) as executor:
            sessions = list(
                executor.map(partial(_simulate_session, protocol), range(1, count + 1), chunksize=10)
            )
        options = ("--prolific", "CODE", "--participants", count, "--idle-minutes", idle_s / 60)
        finished = threading.Event()
        with ServerProcess(protocol, out, log_path, *options) as server, ThreadPoolExecutor(1) as poller:
            peak_future = poller.submit(poll_peak_bytes, psutil.Process(server.process.pid), finished)
            try:
                clients, measurements = asyncio.run(_run_clients(server.url, names, sessions, count, idle_s))
            finally:
                finished.set()
        measurements.insert(
            0,
            Measurement("peak memory of the server", peak_future.result() / 2**20, "MB", "the target", 1024),
        )
        for measurement in (*_check_dataset(out, clients, count), *measurements):
            yield replace(measurement, job=f"serve, {count} concurrent participants: {measurement.job}")


def _simulate_session(protocol: Path, slot: int) -> list[str]:
    return [*simulate_uploads(load_battery(protocol), slot)]


if __name__ == "__main__":
    for result in run_benchmarks(*map(int, sys.argv[1:])):
        print(result, flush=True)
