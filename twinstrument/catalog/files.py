"""Where the shipped data is, and how data files are read."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

from twinstrument.catalog import memos
from twinstrument.errors import UserError

PACKAGE = Path(__file__).resolve().parent.parent
# A wheel holds the data inside the package; a checkout holds it next to the package.
DATA = PACKAGE if (PACKAGE / "patches").is_dir() else PACKAGE.parent
PATCHES = DATA / "patches"
TARGETS = DATA / "targets"

_MAX_BYTES = 1 << 20

# Few launches need `tomllib`, so it is loaded late, when an app's module may have that name.
# As a submodule of this one, it comes from the standard library.
__path__ = [os.path.dirname(json.__path__[0])]


def read_toml(path: Path) -> dict[str, Any]:
    """Return a file's table, which callers share and must not change."""
    return memos.remembered("toml", [str(path)], lambda: _read(path, _parse_toml, "TOML"))


@lru_cache(maxsize=16)  # each launch reads the project's pyproject.toml
def _parse_toml(text: str) -> object:
    return import_module(f"{__name__}.tomllib").loads(text)


def read_json(path: Path) -> dict[str, Any]:
    return _read(path, json.loads, "JSON")


def _read(path: Path, parse: Callable[[str], object], language: str) -> dict[str, Any]:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise UserError(f"{path} is larger than the limit of 1 MiB")
        data = parse(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid {language}: {error}") from None
    if not isinstance(data, dict):
        raise UserError(f"{path} must hold one {language} object")
    return data
