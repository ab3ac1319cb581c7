"""`twinstrument start`: launch an app in a process of its own, which outlives this command."""

from __future__ import annotations

import argparse
import atexit
import os
import socket
from collections.abc import Sequence
from contextlib import suppress

from twinstrument.commands import scratch
from twinstrument.commands.shell import client
from twinstrument.commands.shell.addresses import Address
from twinstrument.commands.shell.server import ShellServer
from twinstrument.errors import UserError

_DESCRIPTION = """Launch an app in a scratch HOME, print what it shows, and leave it running for
`twinstrument do`, `look`, `save` and `stop`."""


def main(argv: Sequence[str]) -> int:
    parser = scratch.new_parser("start", _DESCRIPTION)
    client.add_shared_options(parser)
    help_ = "stop after so long without a command; by default 30"
    parser.add_argument("--idle-minutes", type=_minutes, default=30, metavar="N", help=help_)
    add = scratch.add_sandbox_options(parser).add_argument
    add("--sandbox", action="store_true", help="let it change only its HOME, and reach no network")
    as_json = parser.parse_known_args(argv)[0].json
    return client.print_reply(lambda: _start(parser, argv), as_json=as_json)


def _start(parser: argparse.ArgumentParser, argv: Sequence[str]) -> dict[str, object]:
    given, plan = scratch.parse(parser, argv)
    if sandbox := scratch.sandbox_option(given, given.sandbox):
        plan.options["sandbox"] = sandbox
    address = Address(given.name)
    if (lock := address.lock()) is None:
        raise UserError(
            f"an app named {address.name!r} is running; end it with "
            f"`twinstrument stop{address.option}`, or give this one another --name"
        )
    with suppress(FileNotFoundError):  # left by a server that was killed
        os.unlink(address.socket)
    listener = socket.create_server(address.socket, family=socket.AF_UNIX)
    ours, theirs = socket.socketpair()
    if os.fork() == 0:
        try:
            ours.close()
            _detach()
            os.write(lock, str(os.getpid()).encode())
            ShellServer(address, given, plan).run(listener, theirs)
        finally:
            atexit._run_exitfuncs()
            os._exit(0)
    for each in (listener, theirs):
        each.close()
    os.close(lock)
    with ours:
        try:
            return client.exchange(ours, {"json": given.json})
        finally:
            with suppress(ConnectionError):
                ours.recv(1)  # until the server either goes on, or has freed the name


def _detach() -> None:
    """Let go of the caller's terminal and pipes, which it would otherwise wait for."""
    os.setsid()
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):  # the listing's own is closed by now
            if os.get_inheritable(descriptor):  # Python's own are not
                os.dup2(nothing, descriptor, inheritable=descriptor <= 2)


def _minutes(text: str) -> float:
    with suppress(ValueError):
        if 0 < (minutes := float(text)) <= 10**6:
            return minutes
    raise argparse.ArgumentTypeError("give a number of minutes above 0")
