"""The driver's end of the `logs` capability."""

from __future__ import annotations

import textwrap
from collections import deque
from collections.abc import Callable, Mapping
from typing import NamedTuple

from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._tree.snapshot import Json
from twinstrument.testing._tree.texts import printable

BUDGET = {"enabled": True, "maxRecordsPerSecond": 1000, "burst": 20_000}
MOST_RECORDS = 50_000

_LEVELS = {"warn": "WARNING", "fatal": "CRITICAL"}


class LogRecord(NamedTuple):
    """One record of the app's `logging`. Its `str` is how a report shows it."""

    level: str
    logger: str
    message: str
    extra: Mapping[str, object]
    traceback: str | None
    time: float  # the test's `monotonic()` when it arrived

    def __str__(self) -> str:
        extra = "".join(f" {name}={value!r}" for name, value in self.extra.items())
        line = f"{self.level} {self.logger}: {self.message}{extra}"
        return printable(
            line + (f"\n{textwrap.indent(self.traceback, '  ')}" if self.traceback else "")
        )

    def _hidden(self, hide: Callable[[str], str]) -> LogRecord:
        return self._replace(
            logger=hide(self.logger),
            message=hide(self.message),
            extra={k: hide(v) if isinstance(v, str) else v for k, v in self.extra.items()},
            traceback=self.traceback and hide(self.traceback),
        )


class Logs:
    """The records of all of a launch's processes, as they arrived. Use it under the lock."""

    def __init__(self) -> None:
        self._records: deque[LogRecord] = deque(maxlen=MOST_RECORDS)
        self._count = 0
        self._sequences: dict[str, int] = {}

    def add(self, session_id: str, wire: Json) -> None:
        last, self._sequences[session_id] = self._sequences.get(session_id), wire["seq"]
        if (dropped := wire["seq"] - 1 - (last or 0)) > 0:
            self._append(_notice(f"{dropped} records were dropped", monotonic()))
        extra, traceback = dict(wire.get("attrs", {})), None
        if "exception" in extra and isinstance(extra.get("traceback"), str):
            del extra["exception"]
            traceback = extra.pop("traceback")
        level, logger = _LEVELS.get(wire["level"], wire["level"].upper()), wire.get("logger", "")
        self._append(LogRecord(level, logger, wire["message"], extra, traceback, monotonic()))

    def records(
        self, hide: Callable[[str], str] = str, last: int = MOST_RECORDS
    ) -> list[LogRecord]:
        """Return the newest records. One of our own stands for each run that is missing."""
        kept = [record._hidden(hide) for record in list(self._records)[-last:]]
        if earlier := self._count - len(kept):
            kept.insert(0, _notice(f"{earlier} earlier records are left out", kept[0].time))
        return kept

    def clear(self) -> None:
        """Forget the records so far, as when the test that they belong to has ended."""
        self._records.clear()
        self._count = 0

    def _append(self, record: LogRecord) -> None:
        self._records.append(record)
        self._count += 1


def _notice(text: str, moment: float) -> LogRecord:
    return LogRecord("WARNING", "twinstrument", text, {}, None, moment)
