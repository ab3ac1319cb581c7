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
    "start": "launch an app and leave it running, to drive it from the shell",
    "do": "run steps in that app, and print what has changed",
    "look": "print its outline or its screen",
    "save": "write the steps that passed as a test",
    "stop": "end it",
    "mcp": "serve those five verbs to a coding agent",
    "skill": "print the page that teaches a coding agent those verbs",
    "record": "use an app by hand, and write a test of what you did",
    "explore": "press an app's real buttons to find crashes, and write a test for each",
    "doctor": "say which installed frameworks will be instrumented",
    "build": "patch a framework into the cache ahead of time",
    "targets": "list the certified releases",
    "certify": "prove a release or an installed copy, and write its target",
    "conform": "check a probe against the termwright/3 rules",
}
_FUNCTIONS = {"start": "shell.start:main"} | {
    verb: f"shell.client:{verb}" for verb in ("do", "look", "save", "stop")
}
_EXTRAS = {"psutil": "testing", "pyghostty": "testing", "pytest": "testing", "mcp": "mcp"}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    parser = _parser()
    if arguments and arguments[0].startswith(("--name", "--json")):
        parser.error("put the command first, as in `twinstrument look --name NAME`")
    command = parser.parse_args(arguments[:1]).command
    module, function = _FUNCTIONS.get(command, f"{command}:main").split(":")
    try:
        run = getattr(import_module(f"twinstrument.commands.{module}"), function)
        status: int = run(arguments[1:])
        sys.stdout.flush()
    except ModuleNotFoundError as error:
        if (extra := _EXTRAS.get(error.name or "")) is None:
            raise
        return _complain(
            command, f"{error.name} is missing; install twinstrument's [{extra}] extra"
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
