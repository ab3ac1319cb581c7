"""The checks, over a dormant run, its baseline, a connected run, and one that loses its driver."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from itertools import pairwise

from twinstrument.conformance import rules
from twinstrument.conformance.runs import REST_SECONDS, ProbeRun, Script, Stuck
from twinstrument.testing._process.environment import StrPath
from twinstrument.testing._protocol.markers import first_difference
from twinstrument.testing._tree.texts import contains, quoted
from twinstrument.testing._tree.tree import Tree

CHECKS = (
    "dormant", "parity", "handshake", "first tree", "valid trees", "order", "logs", "conventions",
    "disconnect", "teardown",
)  # fmt: skip

Fault = tuple[str, str]

_ADMISSION_SECONDS = 2
# An app's own start-up bytes may vary with timing. What a probe adds differs every time.
_PARITY_ATTEMPTS = 4
_MOST_FAULTS = 5


def examine(script: Script) -> dict[str, list[str]]:
    found = dict.fromkeys([*_dormant(script), *_connected(script), *_disconnected(script)])
    checks = [check for check in CHECKS if check != "parity" or script.baseline is not None]
    return {check: [text for at, text in found if at == check][:_MOST_FAULTS] for check in checks}


def _dormant(script: Script) -> Iterator[Fault]:
    for attempts_left in reversed(range(_PARITY_ATTEMPTS)):
        with ProbeRun(script, script.spawn, driver=False) as run:
            try:
                run.get_ready()
            except Stuck as stuck:
                yield "dormant", str(stuck)
                yield "parity", "not judged, as the dormant run did not get ready"
                return
            if run.markers or run.server.connections:
                yield "dormant", "with no endpoint and no token, it wrote a marker or connected"
            if script.baseline is None or not (fault := _difference(script, script.baseline, run)):
                return
            if not attempts_left:
                yield "parity", fault


def _difference(script: Script, baseline: Sequence[StrPath], dormant: ProbeRun) -> str | None:
    with ProbeRun(script, baseline, driver=False) as plain:
        try:
            plain.get_ready()
        except Stuck as stuck:
            return f"in the baseline, {stuck}"

        def outputs() -> list[bytes]:
            return [bytes(run.raw_output) for run in (dormant, plain)]

        # An app that draws from timers may only be ahead in one of the two runs.
        def is_decided() -> bool:
            shorter, longer = sorted(outputs(), key=len)
            return shorter == longer or not longer.startswith(shorter)

        plain.holds(is_decided, REST_SECONDS)
        ours, theirs = outputs()
    return None if ours == theirs else first_difference(ours, theirs)


def _connected(script: Script) -> Iterator[Fault]:
    with ProbeRun(script, script.spawn, driver=True) as run:
        server, reached = run.server, "first tree"
        first: Tree | None = None
        try:
            run.get_ready()
            _await_connection(run)
            if server.connected:
                run.holds(lambda: _first_tree(run) or not server.connected)
            first, reached = _first_tree(run), "order"
            run.interact()
            if first and not run.holds(lambda: _is_marked(run, script) or not server.connected):
                yield "order", f"no marker follows the frame that shows {quoted(script.effect)}"
            if server.hello and not server.connected and not server.violation:
                yield "teardown", "the probe closed the channel while the app was running"
            reached = "teardown"
            run.quit()
            if left := run.process.family():
                yield "teardown", f"{len(left)} of its processes outlived the app"
        except Stuck as stuck:
            yield reached, str(stuck)
    yield from _handshake(run)
    if server.hello is None:
        unjudged = ("first tree", "valid trees", "order", "logs", "conventions")
        yield from ((check, "not judged, as there was no session") for check in unjudged)
        return
    yield from _messages(run)
    if first is None:
        yield "first tree", "before any input, no tree had a node with a name or a testId"
        yield "conventions", "not judged, as there was no first tree"
    else:
        faults = rules.convention_faults(first, script.test_id, script.empty_textbox)
        yield from (("conventions", fault) for fault in faults)
    yield from (("order", fault) for fault in _order(run))


def _await_connection(run: ProbeRun) -> None:
    """A probe may connect after its app's first frame, for as long as a driver would admit it."""
    left = run.started + _ADMISSION_SECONDS - time.monotonic()
    run.holds(lambda: run.server.connections, max(left, 0.001))


def _first_tree(run: ProbeRun) -> Tree | None:
    tree = run.server.tree
    is_named = tree and any(node["name"] or node.get("testId") for node in tree["nodes"])
    return Tree(tree) if tree and is_named else None


def _is_marked(run: ProbeRun, script: Script) -> bool:
    return bool(run.frames) and contains(script.effect, run.last.screen.text)


def _handshake(run: ProbeRun) -> Iterator[Fault]:
    server = run.server
    if len(server.connections) != 1:
        yield "handshake", f"it connected {len(server.connections)} times"
    elif (delay := server.connections[0] - run.started) > _ADMISSION_SECONDS:
        yield "handshake", f"it connected after {delay:.1f} s, and the driver admits it for 2 s"
    if server.hello is not None:
        yield from (("handshake", fault) for fault in rules.hello_faults(server.hello))
    elif server.connections:
        yield "handshake", server.violation or "it sent no hello"


def _messages(run: ProbeRun) -> Iterator[Fault]:
    server = run.server
    declared = (server.hello or {})["capabilities"]
    if violation := server.violation:
        last = server.messages[-1] if server.messages else None
        kind = last.get("type") if isinstance(last, dict) else None
        blamed = {"hello": "handshake", "revision-commit": "order", "log": "logs"}
        yield blamed.get(str(kind), "valid trees"), violation
    for error in server.errors:
        yield "valid trees", f"the probe reported {error['code']}: {error['message']}"
    for snapshot in server.trees:
        yield from (("valid trees", fault) for fault in rules.tree_faults(Tree(snapshot), declared))

    accepted = server.messages[: -1 if violation else None]
    records = [message["record"] for message in accepted if message["type"] == "log"]
    if records and "logs" not in declared:
        yield "logs", "it sent a log message without declaring `logs`"
    if any(later["seq"] <= earlier["seq"] for earlier, later in pairwise(records)):
        yield "logs", "`seq` does not increase"


def _order(run: ProbeRun) -> Iterator[str]:
    if run.server.violation:
        return
    revisions = [marker.revision for marker in run.markers if marker.revision is not None]
    if len(revisions) < len(run.markers):
        yield "a marker does not carry this session's signature"
    if len(revisions) < 2:
        yield f"{len(revisions)} markers after one interaction, and there must be two"
    if any(later <= earlier for earlier, later in pairwise(revisions)):
        yield f"the markers do not ascend: {revisions[:20]}"
    if run.markers and run.markers[0].offset == 0:
        yield "the first marker comes before any output"
    commits = {m["revision"] for m in run.server.messages if m["type"] == "revision-commit"}
    if lone := [revision for revision in revisions if revision not in commits]:
        yield f"marker {lone[0]} has no tree with a commit after it"
    if any(frame.screen.synchronizing for frame in run.frames):
        yield "a marker is inside a synchronized update, so its frame is not yet shown"


def _disconnected(script: Script) -> Iterator[Fault]:
    with ProbeRun(script, script.spawn, driver=True) as run:
        try:
            run.get_ready()
            _await_connection(run)
            run.hang_up_channel()
            before = len(run.server.connections)
            run.interact()
            run.quit()
        except Stuck as stuck:
            yield "disconnect", str(stuck)
            return
    if len(run.server.connections) > before:
        yield "disconnect", "it connected again"
