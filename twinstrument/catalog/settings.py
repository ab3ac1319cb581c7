"""The user's settings: switches, where the cache is, and where their own targets are."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from twinstrument.catalog.files import read_toml
from twinstrument.errors import UserError

CACHE_VARIABLE = "TWINSTRUMENT_CACHE_DIR"
TARGETS_VARIABLE = "TWINSTRUMENT_TARGETS"
USUAL_TARGETS_FOLDER = "twinstrument-targets"


def switch(variable: str, *, default: bool) -> bool:
    setting = os.environ.get(variable, "").strip().lower()
    return setting not in ("0", "false", "no", "off") if setting else default


def is_strict() -> bool:
    return switch("TWINSTRUMENT_STRICT", default=False)


def cache_folder() -> Path:
    if chosen := os.environ.get(CACHE_VARIABLE, "").strip():
        return _absolute(chosen)
    default = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return _absolute(os.environ.get("XDG_CACHE_HOME") or default) / "twinstrument"


def target_folders(*starts: Path) -> list[Path]:
    """The user's folders of targets, from the variable or else from their project.

    The search for a pyproject.toml that names one, or for a folder of the usual name, goes upwards
    from each of `starts`, by default from the working directory.
    """
    if chosen := os.environ.get(TARGETS_VARIABLE, "").strip():
        return [_absolute(part.strip()) for part in chosen.split(os.pathsep) if part.strip()]
    for start in starts or (Path.cwd(),):
        for folder in (start, *start.parents):
            project = folder / "pyproject.toml"
            if os.path.isfile(project) and (configured := _configured_folder(project)):
                return [configured]
            if os.path.isdir(folder / USUAL_TARGETS_FOLDER):
                return [folder / USUAL_TARGETS_FOLDER]
    return []


def _configured_folder(project: Path) -> Path | None:
    match read_toml(project):
        case {"tool": {"twinstrument": {"targets": str(folder), **others}}} if not others:
            return project.parent / os.path.expanduser(folder)
        case {"tool": {"twinstrument": table}} if table:
            raise UserError(f'[tool.twinstrument] in {project} takes one key: targets = "FOLDER"')
    return None


def _absolute(path: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))
