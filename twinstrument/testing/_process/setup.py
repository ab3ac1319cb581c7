"""Check `launch`'s `setup` and `now`, and put them as the app's side takes them."""

from __future__ import annotations

import json
import os
import re
import textwrap
from collections.abc import Sequence
from datetime import date, datetime
from importlib.util import find_spec
from pathlib import Path

from twinstrument.channel.setup import VARIABLE

Setup = str | os.PathLike[str]
Now = datetime | date | str

_LONGEST_VARIABLE = 100_000  # Linux refuses one of 128 KiB
_YEARS = range(1970, 2262)  # nanoseconds since the epoch fit in 64 bits


def variables(
    setup: Setup | None, now: Now | None, folders: Sequence[Path], *, warnings: bool = False
) -> dict[str, str]:
    """`folders` are where a relative path is looked for."""
    spec = find_spec("_time_machine")
    settings = {
        "library": [os.path.dirname(spec.origin)] if spec and spec.origin else [],
        "warnings": warnings,
        **({} if setup is None else _setup(setup, folders)),
        **({} if now is None else {"now": _moment(now).isoformat()}),
    }
    if len(text := json.dumps(settings)) > _LONGEST_VARIABLE:
        raise ValueError("setup= is longer than 100 kB; put it in a file, and pass its Path")
    return {VARIABLE: text}


def _setup(setup: Setup, folders: Sequence[Path]) -> dict[str, str]:
    if isinstance(setup, str):
        if re.fullmatch(r"[\w./~-]+\.py", setup):
            raise ValueError(f"a string for setup= is source code; for a file, use Path({setup!r})")
        return {"source": textwrap.dedent(setup)}
    if not isinstance(setup, os.PathLike):
        raise TypeError(
            f"setup= runs in another process, so it is Python source or a Path, not {setup!r}"
        )
    for folder in folders:
        if (path := folder / setup).is_file():
            return {"file": str(path)}
    places = ", ".join(dict.fromkeys(str((folder / setup).parent) for folder in folders))
    raise FileNotFoundError(f"setup=: there is no {Path(setup).name!r} in {places}")


def _moment(now: Now) -> datetime:
    try:
        moment = datetime.fromisoformat(now.isoformat() if isinstance(now, date) else now)
    except (TypeError, ValueError):
        raise ValueError(
            f'now= is a datetime, a date, or ISO text such as "2030-01-31 09:30", not {now!r}'
        ) from None
    if moment.year not in _YEARS:
        raise ValueError(f"now= must lie in the years {_YEARS[0]} to {_YEARS[-1]}, not {now!r}")
    return moment
