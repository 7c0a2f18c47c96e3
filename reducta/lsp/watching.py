"""Checks the open specs in the background, so that reading their data never holds up typing."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from reducta.lsp.checking import Reading, Schemas
from reducta.spec.diagnostics import Source

PAUSE = 0.3


class Watcher:
    """One check runs at a time, once typing has paused for `PAUSE` seconds."""

    def __init__(self, read: Callable[[Source, Schemas], Reading]) -> None:
        self._read = read
        self._worker = ThreadPoolExecutor(1)
        self._checks: dict[str, asyncio.Task[None]] = {}
        self._last: dict[str, list[Schemas]] = {}

    def schemas(self, uri: str) -> Schemas:
        return self._last.get(uri, [{}])[0]

    def changed(
        self, uri: str, source: Source, publish: Callable[[Reading], None], pause: float = PAUSE
    ) -> None:
        """Check this text in place of any earlier one, whose faults are then never published."""
        last = self._last.setdefault(uri, [{}])

        def read() -> Reading:
            # A check that is overtaken still leaves its columns, or steady typing would get none.
            reading = self._read(source, last[0])
            last[0] = reading.schemas
            return reading

        async def check() -> None:
            await asyncio.sleep(pause)
            publish(await asyncio.wrap_future(self._worker.submit(read)))

        if earlier := self._checks.get(uri):
            earlier.cancel()
        self._checks[uri] = asyncio.create_task(check())

    def closed(self, uri: str) -> None:
        self._last.pop(uri, None)
        if check := self._checks.pop(uri, None):
            check.cancel()

    def busy(self, uri: str) -> bool:
        return uri in self._checks and not self._checks[uri].done()

    async def wait(self, uri: str, seconds: float) -> None:
        if check := self._checks.get(uri):
            await asyncio.wait([check], timeout=seconds)
