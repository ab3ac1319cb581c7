"""The child process that patches a framework and runs its oracles, reporting in JSON lines."""

from __future__ import annotations

import json
import os
import sys
import traceback
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from twinstrument.catalog.distributions import Distribution, distribution_named
from twinstrument.errors import UserError
from twinstrument.loader import instrument_for_oracles

_REQUIRED_OF_A_FRAMEWORK = {"geometry", "pointer", "focus"}


def examine(distribution: Distribution) -> Iterator[dict[str, Any]]:
    instrument_for_oracles(distribution.name)
    oracles = import_module(f"twinstrument.certify.oracles.{distribution.framework}")
    checks = oracles.checks(distribution.name)
    required = {"items"} if distribution.is_addon else _REQUIRED_OF_A_FRAMEWORK
    if missing := sorted(required - checks.keys()):
        raise UserError(f"{distribution.name} has no {missing[0]} oracle")
    for name, check in checks.items():
        yield {"running": name}
        check()
        yield {"passed": name}
    script, steps, arguments, environment, role = oracles.parity_scene(distribution.name)
    yield {"scene": [str(script), list(steps), list(arguments), dict(environment), role]}


def main() -> None:
    # The report keeps standard output to itself, whatever the framework prints.
    with open(os.dup(sys.stdout.fileno()), "w", buffering=1) as report:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        try:
            for event in examine(distribution_named(sys.argv[1])):
                print(json.dumps(event), file=report)
        except Exception as error:
            print(json.dumps({"failed": _describe(error)}), file=report)


def _describe(error: Exception) -> str:
    if isinstance(error, AssertionError | UserError) and str(error):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{error!r} in {place.name} ({place.filename}, line {place.lineno})"


if __name__ == "__main__":
    main()
