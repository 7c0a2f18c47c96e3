"""Runs pure tasks, here or in worker processes, with the same results either way."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")

Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]
"""Given a label and a number of steps, gives a function to call after each."""

# A worker takes about this long to start and import its libraries.
WORTH_WORKERS_SECONDS = 5.0


@contextmanager
def silent(label: str, steps: int) -> Iterator[Callable[[], None]]:
    yield lambda: None


def derived_seed(*parts: object) -> int:
    """A seed for one task that depends on its name alone, and not on what ran before it."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:4]) >> 1


@dataclass(frozen=True)
class Tasks:
    jobs: int | None = None
    """The most processes to use; all cores by default."""
    progress: Progress = silent

    def map(self, function: Callable[[A], B], items: Sequence[A], label: str) -> list[B]:
        """`function` must be importable, and an item hold only arrays and plain values."""
        from threadpoolctl import threadpool_limits

        results: list[B] = []
        with self.progress(label, len(items)) as advance:
            # One thread a task, since a sum over several rounds differently.
            with threadpool_limits(1):
                spent = 0.0
                for done, item in enumerate(items):
                    # The first task pays for imports, so it says nothing of the rest.
                    ahead = spent / max(done - 1, 1) * (len(items) - done)
                    if self.jobs != 1 and ahead > WORTH_WORKERS_SECONDS:
                        break
                    start = time.perf_counter()
                    results.append(function(item))
                    spent += time.perf_counter() - start if done else 0
                    advance()
            for result in self._in_workers(function, items[len(results) :]):
                results.append(result)
                advance()
        return results

    def _in_workers(self, function: Callable[[A], B], items: Sequence[A]) -> Iterator[B]:
        if not items:
            return
        from joblib import Parallel, cpu_count, delayed, parallel_config

        with parallel_config("loky", inner_max_num_threads=1):
            workers = Parallel(min(self.jobs or cpu_count(), cpu_count()), return_as="generator")
            yield from workers(delayed(function)(item) for item in items)
