"""The `twinstrument` command. A subcommand's module is imported only when it is run."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from twinstrument import __version__
from twinstrument.errors import UserError

COMMANDS = {
    "inspect": "run an app and print its screen and semantic tree",
    "record": "use an app by hand, and write a test of what you did",
    "explore": "press an app's real buttons to find crashes, and write a test for each",
    "doctor": "say which installed frameworks will be instrumented",
    "build": "patch a framework into the cache ahead of time",
    "targets": "list the certified releases",
    "certify": "prove a release or an installed copy, and write its target",
    "conform": "check a probe against the termwright/3 rules",
}
_TESTING_EXTRA = ("psutil", "pyghostty", "pytest")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    command = _parser().parse_args(arguments[:1]).command
    try:
        status: int = import_module(f"twinstrument.commands.{command}").main(arguments[1:])
        sys.stdout.flush()
    except ModuleNotFoundError as error:
        if error.name not in _TESTING_EXTRA:
            raise
        return _complain(
            command, f"{error.name} is missing; install twinstrument's [testing] extra"
        )
    except BrokenPipeError:  # as after `| head`; the final flush must not fail again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (UserError, OSError) as error:
        return _complain(command, str(error))
    except KeyboardInterrupt:
        return 130
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="twinstrument",
        description="Test unmodified urwid and prompt_toolkit apps by role and name.",
        epilog="To launch an app under a driver: python -m twinstrument.run APP [ARGS...]",
    )
    parser.add_argument("--version", action="version", version=f"twinstrument {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary, add_help=False)
    return parser


def _complain(command: str, message: str) -> int:
    print(f"twinstrument {command}: {message}", file=sys.stderr)
    return 1
