"""The process in which the import hook builds: a JSON request in, the result's bytes out."""

from __future__ import annotations

import gc
import json
import marshal
import sys
from pathlib import Path
from typing import Any

from twinstrument.catalog.copies import copy_at
from twinstrument.catalog.distributions import distribution_named
from twinstrument.catalog.targets import target_from_json
from twinstrument.errors import UserError
from twinstrument.loader.patching.bundles import REFUSED_STATUS

_PORTABLE = 4  # the version of marshal's format that every Python since 3.4 reads


def _build(request: dict[str, Any]) -> bytes:
    from twinstrument.build.compiler import quirks_of, rewritten_sources

    target = target_from_json(request["target"])
    copy = copy_at(distribution_named(target.distribution), Path(request["root"]))
    return marshal.dumps((rewritten_sources(copy, target), quirks_of(copy, target)), _PORTABLE)


def _fit(request: dict[str, Any]) -> bytes:
    from twinstrument.build.fitting import fitting_targets

    copy = copy_at(distribution_named(request["distribution"]), Path(request["root"]))
    if copy.version is None:
        raise UserError(f"{copy.label} has no version metadata next to it")
    target = next(fitting_targets(copy, copy.version, only=request["set"]))
    return json.dumps(target.to_json()).encode()


def main() -> int:
    # Set before libcst is imported. Syntax trees are large and live to the end, so collecting
    # would only add time.
    gc.disable()
    job = {"build": _build, "fit": _fit}[sys.argv[1]]
    try:
        sys.stdout.buffer.write(job(json.load(sys.stdin)))
    except UserError as refusal:
        print(refusal, file=sys.stderr)
        return REFUSED_STATUS
    return 0


if __name__ == "__main__":
    sys.exit(main())
