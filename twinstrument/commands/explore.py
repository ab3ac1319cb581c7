"""`twinstrument explore`: operate an app's controls until it crashes, and write the test."""

from __future__ import annotations

import argparse
import shlex
import shutil
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from twinstrument.commands import scratch
from twinstrument.errors import UserError
from twinstrument.testing._generate import module
from twinstrument.testing._generate.exploring.explorer import Explorer
from twinstrument.testing._generate.exploring.moves import Permissions
from twinstrument.testing._generate.scratch import Scratch
from twinstrument.testing._process import commands
from twinstrument.testing._tree.texts import printable
from twinstrument.testing.launching import launch

_DESCRIPTION = """\
Operate an app's controls in a sandbox, and write a failing test for each crash or hang. The exit
status is 1 if it found something, and 2 if it could explore little or nothing."""
_SECONDS_BETWEEN_LINES = 10


def main(argv: Sequence[str]) -> int:
    try:
        return _explore(*scratch.parse(_parser(), argv))
    except (UserError, OSError, ValueError) as error:  # status 1 means a finding
        print(f"twinstrument explore: {error}", file=sys.stderr)
        return 2


def _explore(options: argparse.Namespace, app: Scratch) -> int:
    name = f"{options.app_name}_crashes"
    output = scratch.checked_output(options.output, name, overwrite=options.overwrite)
    sandbox = scratch.sandbox_option(options, options.sandbox)
    app = Scratch(app.command, app.options | {"sandbox": sandbox})
    progress, limits = _Progress(), Permissions(options.avoid, options.key, options.line)
    explorer = Explorer(
        partial(launch, app.command), app, limits, options.seconds, options.seed, options.moves,
        options.first, progress.say, progress.tick,
    )  # fmt: skip
    shown = explorer.variables.hidden_in(shlex.join(commands.split(app.command)))
    progress.say(
        f"Exploring {shown} for {options.seconds:g} s with seed {explorer.seed}. "
        "Ctrl+C stops early."
    )
    is_interrupted = False
    try:
        explorer.search()
    except KeyboardInterrupt:
        is_interrupted = True
    with suppress(KeyboardInterrupt):  # what has been found is written all the same
        explorer.conclude(output.with_suffix(".html"))
    progress.say("")
    print(explorer.report())
    if not explorer.findings:
        if not is_interrupted and (shortfall := explorer.shortfall()):
            raise UserError(shortfall)
        return 130 if is_interrupted else 0
    text = explorer.test_module(output)
    print(f"Failing tests: {module.write(output, text, overwrite=options.overwrite)}")
    print(explorer.variables.instruction(), end="")
    return 1


class _Progress:
    """One line that is redrawn on a terminal, and a line now and then elsewhere."""

    def __init__(self) -> None:
        self._is_terminal, self._last = sys.stderr.isatty(), time.monotonic()

    def say(self, text: str) -> None:
        print("\r\x1b[K" * self._is_terminal + printable(text), file=sys.stderr)

    def tick(self, text: str) -> None:
        if self._is_terminal:
            room = shutil.get_terminal_size().columns - 1
            print(f"\r{text[:room]}\x1b[K", end="", file=sys.stderr, flush=True)
        elif time.monotonic() - self._last > _SECONDS_BETWEEN_LINES:
            self._last = time.monotonic()
            self.say(text)


def _parser() -> argparse.ArgumentParser:
    parser = scratch.new_parser("explore", _DESCRIPTION)
    scratch.add_output_options(parser)
    add = parser.add_argument
    add("--seconds", type=float, default=60, metavar="N", help="search this long (default: 60)")
    add("--moves", type=int, metavar="N", help="stop sooner, after this many moves")
    add("--first", action="store_true", help="stop sooner, at the first finding")
    add("--seed", type=int, metavar="N", help="repeat the run that printed this seed")
    for name, metavar, text in (
        ("--avoid", "TEXT", "never operate a control with this text"),
        ("--key", "KEY", "also press this key, such as F2 or Control+s"),
        ("--line", "TEXT", "a line that may be submitted at a prompt"),
    ):
        add(name, action="append", default=[], metavar=metavar, help=f"{text}; may be repeated")
    add = scratch.add_sandbox_options(parser).add_argument
    add("--no-sandbox", dest="sandbox", action="store_false", help="give it all your permissions")
    return parser
