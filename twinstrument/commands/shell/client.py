"""`twinstrument do`, `look`, `save` and `stop`. They import next to nothing, so as to be quick."""

from __future__ import annotations

import argparse
import json
import os
import signal
import socket
import sys
import time
from collections.abc import Callable, Sequence

from twinstrument.commands.shell.addresses import DEFAULT_NAME, Address
from twinstrument.errors import UserError

_BAD_STEP = 2
_PATIENCE_SECONDS, _LOOK_SECONDS = 10, 0.005


def do(argv: Sequence[str]) -> int:
    parser = _parser("do", "Run steps, wait until the app is at rest, and print what has changed.")
    example = 'get_by_role("button", name="Save").click()'
    parser.add_argument("steps", nargs="+", metavar="STEP", help=f"such as '{example}'")
    return _run("do", parser.parse_intermixed_args(argv))


def look(argv: Sequence[str]) -> int:
    parser = _parser("look", "Wait until the app is at rest, and print its outline.")
    parser.add_argument("locator", nargs="?", metavar="LOCATOR", help="show only what this finds")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--screen", action="store_true", help="print the screen's text instead")
    add("--picture", metavar="FILE.svg", help="write a picture of the screen instead")
    add("--more", action="store_true", help="print the next part of an answer that was cut")
    given = parser.parse_args(argv)
    if given.locator and (given.picture or given.more):
        parser.error("--picture and --more take no locator")
    return _run("look", given)


def save(argv: Sequence[str]) -> int:
    parser = _parser("save", "Write the steps that passed as a pytest test. The app goes on.")
    parser.add_argument("file", nargs="?", metavar="FILE", help="by default a new file here")
    parser.add_argument("-o", "--output", help=argparse.SUPPRESS)  # as `record` has it
    parser.add_argument("--trace", metavar="FILE.html", help="write a trace page too")
    parser.add_argument("--overwrite", action="store_true", help="replace files that exist")
    given = parser.parse_args(argv)
    if given.file and given.output:
        parser.error("name one file for the test")
    given.file = given.file or given.output
    return _run("save", given)


def stop(argv: Sequence[str]) -> int:
    given = _parser("stop", "End the app, and all that it has started.").parse_args(argv)
    return print_reply(lambda: _stop(Address(given.name)), as_json=given.json)


def add_shared_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--name", default=DEFAULT_NAME, help="tells several running apps apart")
    parser.add_argument("--json", action="store_true", help="print the answer as JSON")


def ask(address: Address, request: dict[str, object]) -> dict[str, object]:
    """Send one request, and return the reply: a status, with text or with facts."""
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(address.socket)
        except (FileNotFoundError, ConnectionRefusedError):
            raise address.missing() from None
        return exchange(connection, request)


def exchange(connection: socket.socket, request: dict[str, object]) -> dict[str, object]:
    try:
        cwd = os.getcwd()
    except FileNotFoundError:
        raise UserError("the current directory has been removed; change to another") from None
    try:
        connection.sendall(json.dumps(request | {"cwd": cwd}).encode() + b"\n")
        with connection.makefile("rb") as file:
            reply: dict[str, object] = json.loads(file.readline())
    except (ConnectionError, ValueError):
        raise UserError("the app was stopped before it had answered") from None
    if "refusal" in reply:
        raise UserError(reply["refusal"])
    return reply


def print_reply(get: Callable[[], dict[str, object]], *, as_json: bool) -> int:
    """Print a reply, and return its status. With `as_json`, an error is JSON too."""
    try:
        reply = get()
    except (UserError, OSError) as error:
        if not as_json:
            raise
        reply = {"status": 1, "error": str(error)}
    text = reply.pop("text", "")
    if as_json:
        print(json.dumps(reply))
    else:
        stream = sys.stderr if reply["status"] == _BAD_STEP else sys.stdout
        stream.buffer.write(f"{text}\n".encode(stream.encoding, "backslashreplace"))
    return int(str(reply["status"]))


def _parser(verb: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"twinstrument {verb}", None, description, allow_abbrev=False)
    add_shared_options(parser)
    return parser


def _run(verb: str, given: argparse.Namespace) -> int:
    request = {"verb": verb, **vars(given)}
    return print_reply(lambda: ask(Address(given.name), request), as_json=given.json)


def _stop(address: Address) -> dict[str, object]:
    """By a signal, which also reaches a server that is in the middle of a long step."""
    if address.server_pid() is None:
        raise address.missing()
    started, sent = time.monotonic(), None
    while (pid := address.server_pid()) is not None:
        number = (
            signal.SIGTERM if time.monotonic() - started < _PATIENCE_SECONDS else signal.SIGKILL
        )
        if pid and sent != number:
            os.kill(pid, sent := number)
        time.sleep(_LOOK_SECONDS)
    return {"status": 0, "text": "Stopped"}
