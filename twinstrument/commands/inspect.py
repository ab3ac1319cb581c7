"""`twinstrument inspect`: run an app, press keys and type, and print its screen and its tree."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from twinstrument.commands.scratch import parse_size
from twinstrument.errors import UserError
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._session import exits
from twinstrument.testing._steps import report
from twinstrument.testing._steps.step import NoTree
from twinstrument.testing._terminal.keys import parse_keys
from twinstrument.testing._tree.outline import listing
from twinstrument.testing._tree.tree import Tree
from twinstrument.testing.app import App
from twinstrument.testing.launching import launch

# The terminal is ours, not the user's.
_NOT_INHERITED = ("TERM", "COLORTERM", "COLUMNS", "LINES", "TMUX", "STY", "TERMWRIGHT_ENDPOINT",
                  "TERMWRIGHT_TOKEN")  # fmt: skip
_OWN_OPTIONS = ("--press", "--type", "--html", "--size", "--all", "--json")


def main(argv: Sequence[str]) -> int:
    options, command = _parse(list(argv))
    if options.html and not options.html.absolute().parent.is_dir():
        raise UserError(f"the folder of {options.html} does not exist")
    env = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    try:
        for action, argument in options.inputs:
            if action == "press":
                parse_keys(argument)
        app = launch(
            command,
            size=options.size,
            env=env,
            cwd=Path.cwd(),
            home=Path.home(),
            trace=options.html,
        )
    except ValueError as error:
        raise UserError(str(error)) from None
    with ExitStack() as stack:
        stack.callback(app._close, fails_on_crash=False)  # the screen shows a crash
        tree, failure = _look(app, options.inputs)
        session = app._driver.session
        secrets = app._driver.secrets
        if options.json:
            if tree and tree.nodes:
                print(json.dumps(tree.snapshot, indent=2))
        else:
            print(report.framed(session, secrets, folds=False))
            if tree and tree.nodes:
                print(secrets.hidden_in_report(listing(tree, layout=options.all)))
        status = session.exit_status
    if options.html:
        print(f"Trace: {options.html}", file=sys.stderr)
    if failure:
        raise UserError(failure)
    if not (tree and tree.nodes):
        why = "the app has left the screen" if status is None else exits.ending(status)
        print(f"No tree: {why}", file=sys.stderr)
    return 0


def _look(app: App, inputs: Sequence[tuple[str, str]]) -> tuple[Tree | None, str | None]:
    driver = app._driver
    try:
        for action, argument in inputs:
            (app.press if action == "press" else app.type)(argument)
        with driver.step("", "inspect", None) as step:
            step.fails_on_crash = False
            try:
                return step.read_tree(lambda tree: tree), None
            except NoTree as error:
                return None, error.reason
            except (NotYet, Never) as error:
                return None, str(error)
    except (AssertionError, ValueError) as error:
        return None, str(error).partition("\n")[0]


def _parse(argv: list[str]) -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        "twinstrument inspect",
        usage="%(prog)s [options] (SCRIPT | -m MODULE | PROGRAM) [ARGS...]",
        description="Run an app in a pseudo-terminal, and print its screen and its semantic tree.",
        allow_abbrev=False,
    )
    parser.add_argument("--size", type=parse_size, default=(80, 24), metavar="80x24")
    parser.set_defaults(inputs=[])
    parser.add_argument(
        "--press",
        dest="inputs",
        action="append",
        type=lambda keys: ("press", keys),
        metavar="KEY",
        help="such as Tab or Control+p",
    )
    parser.add_argument(
        "--type",
        dest="inputs",
        action="append",
        type=lambda text: ("type", text),
        metavar="TEXT",
        help="type this; it and --press may be repeated, and are sent in order",
    )
    parser.add_argument("--all", action="store_true", help="list anonymous layout nodes too")
    parser.add_argument("--json", action="store_true", help="print the snapshot instead")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a trace page")
    parser.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="run a module")
    parser.add_argument("app", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    parser.add_argument("-X", dest="python", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = parser.parse_args(argv)
    if options.python is not None:
        options.app = ["-X", *options.python, *options.app]
    command = options.app if options.module is None else ["-m", *options.module, *options.app]
    command = command[1:] if command[:1] == ["--"] else command
    if command in ([], ["-m"]):
        parser.error("name the app to run")
    if late := [word for word in command if word.partition("=")[0] in _OWN_OPTIONS]:
        print(f"Note: {late[0]} goes to the app; put inspect's options before it", file=sys.stderr)
    return options, command
