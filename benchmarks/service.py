"""Times a real service on loopback, with synthetic data.

python benchmarks/service.py [--reports 10000] [--seconds 10]
"""

import argparse
import asyncio
import json
import os
import random
import re
import secrets
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
TOKEN = secrets.token_hex(16)
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
READERS = 50

DATA = 'param least = 0\ndata d from "data/atlas-2.0.csv" { where loc > least; id module }\n'
SMALL = DATA + "table sizes on d { select count(*), mean(loc) }\n"
SMALL += "logistic odds on d { target faults > 0; select loc, complexity }"
HEAVY = DATA + "compare c on d { target faults > 0; classifiers forest\n"
HEAVY += "validate kfold(10, repeats: 100) }"


class Client:
    """One kept connection. A full client would cost more than the service, on the same cores."""

    def __init__(self, port):
        self.port, self.link = port, None

    async def ask(self, path, body=None):
        if not self.link or self.link[0].at_eof():
            self.link = await asyncio.open_connection("127.0.0.1", self.port)
        reader, writer = self.link
        content = b"" if body is None else json.dumps(body).encode()
        head = f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\nHost: localhost\r\n"
        head += f"Authorization: Bearer {TOKEN}\r\nContent-Type: application/json\r\n"
        writer.write(f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content)
        head = await reader.readuntil(b"\r\n\r\n")
        content = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        if not head.startswith(b"HTTP/1.1 20"):
            raise OSError(f"{path}: {content[:200]}")
        return content

    async def json(self, path, body=None):
        return json.loads(await self.ask(path, body))

    async def run(self, spec, **more):
        run = await self.json("/api/runs", {"spec": spec, **more})
        while not run["finished"]:
            run = await self.json(f"/api/runs/{run['id']}?wait=30")
        return await self.json(f"/api/reports/{run['report']}")


async def timed(work):
    start = time.perf_counter()
    await work
    return time.perf_counter() - start


def show(what, times, target=None, note=""):
    high = statistics.quantiles(times, n=20, method="inclusive")[-1] if times[1:] else times[0]
    line = f"{what:<52}{len(times):>7,}{statistics.median(times) * 1e3:>9,.0f}{high * 1e3:>9,.0f}"
    verdict = (
        f"target {target * 1e3:,.0f}: {'met' if high < target else 'MISSED'}" if target else ""
    )
    print(f"{line}  {'; '.join(filter(None, [verdict, note]))}", flush=True)


def fill(store, report, count):
    """Copies of a report under other ids, each with a run, for 100 specs. It gives the ids."""
    run = next(
        found
        for path in (store / "runs").iterdir()
        if (found := json.loads(path.read_bytes()))["id"] == report["id"]
    )
    ids, text = [f"{n:016x}" for n in range(count)], json.dumps(report, separators=(",", ":"))
    for n, id in enumerate(ids):
        started = datetime.now(UTC) - timedelta(minutes=count - n)
        run |= {"id": id, "started": started.isoformat(), "title": f"Spec {n % 100}"}
        run["spec"] = run["setup"]["spec"] = f"spec-{n % 100}.reducta"
        (store / "reports" / f"{id}.json").write_text(text.replace(report["id"], id))
        (store / "runs" / f"{started:%Y%m%dT%H%M%S%f}-{id[8:]}.json").write_text(json.dumps(run))
    return ids


async def read(port, what, paths, seconds, service):
    times, errors, end = [], [], time.perf_counter() + seconds

    async def reader(seed):
        client, choose = Client(port), random.Random(seed).choice
        while time.perf_counter() < end:
            try:
                times.append(await timed(client.ask(choose(paths))))
            except (OSError, EOFError) as error:
                errors.append(error)
                client = Client(port)

    runners = [p for p in service.children(recursive=True) if p.nice() > service.nice()]
    before = sum(service.cpu_times()[:2])
    await asyncio.gather(*map(reader, range(READERS)))
    cost = (sum(service.cpu_times()[:2]) - before) / len(times)
    active = sum(p.is_running() and p.status() == psutil.STATUS_RUNNING for p in runners)
    show(what, times, 0.2, f"{len(errors)} errors; {cost * 1e3:.1f} ms of CPU each; {active} busy")


async def measure(port, folder, service, options):
    client = Client(port)
    while (await client.json("/api/health"))["status"] != "ok":
        await asyncio.sleep(0.2)
    sample = await client.run((EXAMPLES / "risk.reducta").read_text())
    for least in range(-2 * CORES, 0):
        await client.run(SMALL, params={"least": least})
    print(f"{CORES} cores; load {os.getloadavg()[0]:.1f}; times in ms; targets are for the 95th")
    print(f"{'':<52}{'count':>7}{'median':>9}{'95th':>9}")
    times = [await timed(client.run(SMALL, params={"least": n})) for n in range(20)]
    show("a small spec, from asking to its report", times, 1)

    ids = await asyncio.to_thread(fill, folder / ".reducta", sample, options.reports)
    client, stored = Client(port), f"{options.reports:,} reports"
    show(f"listing {stored}: the first time", [await timed(client.ask("/api/reports"))])
    pages = [f"/api/reports?offset={n}" for n in range(1, options.reports, options.reports // 50)]
    show(f"listing {stored}: any page of 100", [await timed(client.ask(p)) for p in pages], 0.2)
    times = []
    for least in range(20, 30):
        await client.run(SMALL, params={"least": least})
        times.append(await timed(client.ask("/api/reports")))
    show(f"listing {stored}: just after a run", times, 0.2)

    for least in range(CORES):
        await client.ask("/api/runs", {"spec": HEAVY, "params": {"least": least}})
    while (await client.json("/api/status"))["running"] < CORES:
        await asyncio.sleep(0.2)
    checks = [{"spec": SMALL, "params": {"least": n}} for n in range(20)]
    show("busy: checking a spec", [await timed(client.ask("/api/check", c)) for c in checks])
    size = len(await client.ask(f"/api/reports/{ids[0]}")) // 1000
    pages = [f"/reports/{id}" for id in ids[:20]]
    show("busy: a report's page, the first time", [await timed(client.ask(p)) for p in pages])
    for what, paths in {
        f"JSON of any report ({size} kB)": [f"/api/reports/{id}" for id in ids],
        "the pages of 20 reports": pages,
    }.items():
        await read(port, f"busy: {READERS} readers, {what}", paths, options.seconds, service)
    assert (await Client(port).json("/api/status"))["running"] == CORES, "the runs ended too soon"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reports", type=int, default=10_000)
    parser.add_argument("--seconds", type=float, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        shutil.copytree(EXAMPLES / "data", Path(name) / "data")
        with subprocess.Popen(
            [sys.executable, "-m", "reducta", "serve", name, "--port=0", f"--workers={CORES}"],
            env=os.environ | {"REDUCTA_TOKEN": TOKEN},
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as service:
            try:
                port = int(service.stdout.readline().rpartition(b":")[2])
                asyncio.run(measure(port, Path(name), psutil.Process(service.pid), options))
            finally:
                service.terminate()


if __name__ == "__main__":
    main()
