"""`twinstrument conform`: run the conformance suite on a command."""

from __future__ import annotations

import argparse
import shlex
from collections.abc import Sequence

from twinstrument.commands.scratch import parse_size
from twinstrument.conformance import ConformanceError, run_adapter_conformance
from twinstrument.errors import UserError


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        "twinstrument conform",
        usage="%(prog)s --ready TEXT --press KEYS --expect TEXT --quit KEYS ... -- COMMAND",
        description="Run any termwright/3 probe, and judge its bytes and messages.",
    )
    add = parser.add_argument
    add("--ready", required=True, metavar="TEXT", help="text on the app's first screen")
    add("--press", required=True, metavar="KEYS", help="keys that make the app draw, such as Tab")
    add("--expect", required=True, metavar="TEXT", help="text that is shown only after those keys")
    add("--quit", required=True, metavar="KEYS", help="keys that end the app")
    add("--status", type=int, default=0, metavar="N", help="its exit status (default: 0)")
    add("--baseline", metavar="COMMAND", help="the app without its probe, as one quoted argument")
    add("--size", type=parse_size, default=(80, 24), metavar="80x24")
    add("--test-id", metavar="ID", help="an annotated test id that the first tree must have")
    add("--empty-textbox", metavar="NAME", help="a textbox that starts empty")
    add("--readme", metavar="FILE", help='check its "Deviations" section too')
    add("--timeout", type=float, default=10_000, metavar="MS", help="of each wait")
    add("command", nargs="+", metavar="COMMAND", help="the app with its probe")
    options = parser.parse_args(argv)
    try:
        report = run_adapter_conformance(
            shlex.join(options.command),
            options.command,
            shlex.split(options.baseline) if options.baseline else None,
            options.ready,
            (options.press, options.expect),
            (options.quit, options.status),
            *options.size,
            test_id=options.test_id,
            empty_textbox=options.empty_textbox,
            readme=options.readme,
            timeout=options.timeout,
        )
    except ConformanceError as error:
        report = error.report
    except ValueError as error:
        raise UserError(str(error)) from None
    print(report)
    return 1 if report.failed else 0
