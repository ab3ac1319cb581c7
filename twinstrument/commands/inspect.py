"""`twinstrument inspect`: run an app, press keys and type, and print its screen and its tree."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from twinstrument.commands import scratch
from twinstrument.errors import UserError
from twinstrument.testing._generate.scratch import Scratch
from twinstrument.testing._generate.shell.answers import Answer, as_json
from twinstrument.testing._generate.shell.running_app import RunningApp
from twinstrument.testing._query.source import call
from twinstrument.testing._session import exits
from twinstrument.testing._steps import report
from twinstrument.testing._terminal.keys import parse_keys
from twinstrument.testing._tree.outline import listing

_DESCRIPTION = """Run an app in a pseudo-terminal, and print its screen and its semantic tree.
It has your own directory, HOME and environment, unless --home or --file gives it a scratch one."""
# The terminal is ours, not the user's.
_NOT_INHERITED = ("TERM", "COLORTERM", "COLUMNS", "LINES", "TMUX", "STY", "TERMWRIGHT_ENDPOINT",
                  "TERMWRIGHT_TOKEN")  # fmt: skip


def main(argv: Sequence[str]) -> int:
    given, plan = scratch.parse(_parser(), argv, is_home_optional=True)
    if given.html and not given.html.absolute().parent.is_dir():
        raise UserError(f"the folder of {given.html} does not exist")
    with closing(RunningApp(plan.command, _options(plan) | {"trace": given.html})) as running:
        failure = str(running.do(given.steps).facts.get("error", "")).partition("\n")[0]
        _show(running, given)
        if given.html:
            running.write_trace(given.html)
            print(f"Trace: {given.html}", file=sys.stderr)
        reporter, status = running.reporter, running.app._driver.session.exit_status
        reporter.show_work(work := Answer())
    if work.text:
        print(work.text, file=sys.stderr)
    if failure or reporter.why_no_tree:
        raise UserError(failure or reporter.why_no_tree)
    if reporter.view.tree is None:
        why = "the app has left the screen" if status is None else exits.ending(status)
        print(f"No tree: {why}", file=sys.stderr)
    return 0


def _options(plan: Scratch) -> dict[str, Any]:
    if "home" in plan.options or "files" in plan.options:
        return plan.launch_options()
    env = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    env |= plan.options.get("env", {})
    return plan.options | {"env": env, "cwd": Path.cwd(), "home": Path.home()}


def _show(running: RunningApp, given: argparse.Namespace) -> None:
    tree, driver = running.reporter.view.tree, running.app._driver
    if not given.json:
        print(report.framed(driver.session, driver.secrets, folds=False))
    if tree and given.json:
        print(json.dumps(as_json(tree.snapshot, driver.secrets.hidden_in), indent=2))
    elif tree:
        print(driver.secrets.hidden_in_report(listing(tree, layout=given.all)))


def _press(keys: str) -> str:
    try:
        parse_keys(keys)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return call("press", keys)


def _type(text: str) -> str:
    return call("type", text)


def _parser() -> argparse.ArgumentParser:
    parser = scratch.new_parser("inspect", _DESCRIPTION)
    parser.set_defaults(steps=[])
    add = parser.add_argument
    help_ = "such as Tab or Control+p"
    add("--press", dest="steps", action="append", type=_press, metavar="KEY", help=help_)
    help_ = "type this; it and --press may be repeated, and are sent in order"
    add("--type", dest="steps", action="append", type=_type, metavar="TEXT", help=help_)
    add("--all", action="store_true", help="list anonymous layout nodes too")
    add("--json", action="store_true", help="print the snapshot instead")
    add("--html", type=Path, metavar="FILE", help="also write a trace page")
    return parser
