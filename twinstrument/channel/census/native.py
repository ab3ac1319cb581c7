"""List the threads that a library in C has started, such as ZMQ's or gRPC's, on Linux.

Python's own threads and tasks only seem parked while one of these works for them.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from contextlib import suppress

from twinstrument.channel.census import connections
from twinstrument.channel.census.activity import PARKED, Activity

_THREADS = "/proc/self/task"
_HANDSHAKE_MS = 100  # these libraries greet and ping by themselves, and either side may speak last


def beside(pythons: Collection[int | None]) -> list[Activity]:
    """Return the threads other than these, and the connections on which they await a reply."""
    found: list[Activity] = []
    with suppress(OSError):
        for thread in set(map(int, os.listdir(_THREADS))).difference(pythons):
            with suppress(OSError):  # it has ended
                found += _of(thread)
    return found


def _of(thread: int) -> Iterator[Activity]:
    name = _read(f"{_THREADS}/{thread}/comm").strip()
    named = {"site": name, "names": [name]}
    # The driver asks the system whether it has slept throughout.
    fields = {"kind": "thread", "id": f"native {thread}", "native_id": thread}
    yield named | fields | {"state": PARKED, "is_unsure": True}
    for descriptor in connections.clients_among(_watched_by(thread)):
        yield from connections.awaited(descriptor, named, margin_ms=_HANDSHAKE_MS)


def _watched_by(thread: int) -> list[int]:
    """Return what is in the epoll set that a thread sleeps on, its call's first argument."""
    with suppress(OSError, ValueError, IndexError):
        first = int(_read(f"{_THREADS}/{thread}/syscall").split()[1], 16)
        lines = _read(f"/proc/self/fdinfo/{first}").splitlines()
        return [int(line.split()[1]) for line in lines if line.startswith("tfd:")]
    return []


def _read(path: str) -> str:
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()
