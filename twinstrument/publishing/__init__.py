"""The probe's side of `termwright/3`: handshake, limits, deltas, commit and marker."""

from __future__ import annotations

import atexit
import json
import time
from collections.abc import Mapping
from typing import Any

from twinstrument.catalog.settings import is_strict, switch
from twinstrument.channel import control, detaching, diagnostics
from twinstrument.channel.wire import ABSOLUTE_LIMITS, ProtocolLimits
from twinstrument.model.ir import Frame
from twinstrument.publishing.composer import Composer, LimitError
from twinstrument.publishing.connection import Connection, SessionError
from twinstrument.publishing.hello import hello_message
from twinstrument.publishing.publisher import Publisher, send_error

__all__ = ["Publisher", "snapshot_of", "start"]

HANDSHAKE_TIMEOUT = 4.5  # seconds; the app's start is held up for less than five


def start(endpoint: str, token: str, frameworks: Mapping[str, str]) -> Publisher | None:
    """Open the process's session. On any failure, log why and return None."""
    deadline = time.monotonic() + HANDSHAKE_TIMEOUT
    deltas = switch("TWINSTRUMENT_DELTAS", default=True)
    connection = None
    try:
        connection = Connection(endpoint, HANDSHAKE_TIMEOUT)
        hello = hello_message(token, frameworks, deltas=deltas)
        connection.send(json.dumps(hello))
        ack, *later = _first_messages(connection, deadline)
        try:
            publisher = Publisher(connection, token, ack, deltas=deltas, strict=is_strict())
        except LimitError as error:
            reason = f"the driver's limits are too small: {error}"
            raise SessionError(reason, "limit-exceeded") from None
        publisher.handle(later)
    except SessionError as error:
        diagnostics.log_uninstrumented(str(error).replace(token, "<token>"))
        if connection is not None:
            send_error(connection, error)
            connection.close()
        return None
    control.send("session", id=ack["sessionId"])
    control.questions["rows"] = _held_rows
    if "logs" in hello["capabilities"] and ack.get("logs", {}).get("enabled"):
        from twinstrument.probes import log_records
        from twinstrument.publishing.logs import LogForwarder

        limits = ProtocolLimits.from_wire(ack["limits"])
        forwarder = LogForwarder(publisher.send_log, ack["logs"], limits, token, frameworks)
        log_records.observe("session", forwarder.forward)
    diagnostics.debug_file()  # opened first, so that it is closed after `at_exit` has logged
    atexit.register(publisher.at_exit)
    detaching.at_exit(publisher.detach)
    detaching.at_fork(
        before=publisher.before_fork,
        after_in_parent=publisher.after_fork_in_parent,
        after_in_child=publisher.after_fork_in_child,
    )
    if control.channel is None:  # our own driver asks the system whether the app is waiting
        publisher.watch_outside(min(frameworks))
    return publisher


def snapshot_of(frame: Frame, limits: ProtocolLimits = ABSOLUTE_LIMITS) -> dict[str, Any]:
    """Return the snapshot that a driver would get for this frame, with no session."""
    snapshot: dict[str, Any] = json.loads(Composer(limits, "-").compose(frame).text("-", 1))
    return snapshot


def _held_rows(node_id: str) -> object:
    from twinstrument.publishing import held_rows  # most tests never ask

    return held_rows.answer(node_id)


def _first_messages(connection: Connection, deadline: float) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = []
    while not messages:
        if not connection.wait(deadline, to_read=True):
            raise SessionError(f"no acknowledgement from the driver in {HANDSHAKE_TIMEOUT} s")
        connection.flush()
        messages = connection.receive()
    first = messages[0]
    if first["type"] == "error":
        raise SessionError(f"the driver refused us with {first['code']}: {first['message']}")
    if first["type"] != "hello-ack":
        raise SessionError(f"{first['type']} instead of an acknowledgement", "malformed")
    return messages
