"""Targets: the certified releases, one JSON file each. Loading one runs no code."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from twinstrument.catalog.distributions import Distribution, canonical
from twinstrument.catalog.files import read_json
from twinstrument.errors import UserError

FORMAT = 1

_WORD = re.compile(r"\w[\w.+!-]*")
_SHA256 = re.compile(r"[0-9a-f]{64}")
_INSIDE_PACKAGE = re.compile(r"(\w[\w.-]*/)*\w[\w.-]*")


class Archive(NamedTuple):
    """A release's wheel, or its source distribution if it has no wheel."""

    filename: str
    sha256: str


class Target(NamedTuple):
    distribution: str
    version: str
    patch_set: str
    files: Mapping[str, str]  # path in the package -> SHA-256, for all that we edit or rely on
    archive: Archive | None = None  # None for a copy that is no release, such as a checkout
    oracles: tuple[str, ...] = ()  # those it passed; none for a development pin
    python: str = ""  # the version that ran them

    @property
    def label(self) -> str:
        return f"{self.distribution} {self.version}"

    @property
    def filename(self) -> str:
        if self.archive:
            return f"{self.version}.json"
        digest = hashlib.sha256(json.dumps(sorted(self.files.items())).encode()).hexdigest()
        return f"{self.version}-copy-{digest[:8]}.json"

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "distribution": self.distribution,
            "version": self.version,
            "archive": self.archive._asdict() if self.archive else None,
            "patch_set": self.patch_set,
            "results": {"passed": list(self.oracles), "python": self.python},
            "files": dict(sorted(self.files.items())),
        }

    def write(self, folder: Path) -> Path:
        target_from_json(self.to_json())  # never store what could not be read again
        path = folder / self.distribution / self.filename
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".part")
        draft.write_text(json.dumps(self.to_json(), indent=2) + "\n", encoding="utf-8")
        return draft.replace(path)


def target_from_json(data: Mapping[str, Any]) -> Target:
    """Raise ValueError, naming the field, unless `data` is a well-formed target."""
    if data.get("format") != FORMAT:
        raise ValueError(f"its format is {data.get('format')!r} and this twinstrument reads 1")
    files, archive, results = data.get("files"), data.get("archive"), data.get("results")
    if not (isinstance(files, dict) and files):
        raise ValueError("`files` is missing")
    if not (isinstance(results, dict) and isinstance(results.get("passed"), list)):
        raise ValueError("`results` is missing")
    if archive is not None:
        if not isinstance(archive, dict):
            raise ValueError("`archive` is malformed")
        archive = Archive(
            _checked("archive", archive.get("filename"), _WORD),
            _checked("archive", archive.get("sha256"), _SHA256),
        )
    return Target(
        distribution=_checked("distribution", data.get("distribution"), _WORD),
        version=_checked("version", data.get("version"), re.compile(r"\d[\w.+!-]*")),
        patch_set=_checked("patch_set", data.get("patch_set"), _WORD),
        files={
            _checked("files", path, _INSIDE_PACKAGE): _checked("files", digest, _SHA256)
            for path, digest in files.items()
        },
        archive=archive,
        oracles=tuple(_checked("results", name, _WORD) for name in results["passed"]),
        python=str(results.get("python", "")),
    )


def _checked(field: str, value: object, shape: re.Pattern[str]) -> str:
    if not (isinstance(value, str) and shape.fullmatch(value)):
        raise ValueError(f"`{field}` is missing or malformed")
    return value


def read_target(path: Path) -> Target:
    try:
        return target_from_json(read_json(path))
    except ValueError as error:
        raise UserError(f"{path} is not a usable target: {error}") from None


def read_targets(
    distribution: Distribution, folders: Iterable[Path], pattern: str = "*.json"
) -> tuple[list[Target], list[str]]:
    """The targets in these folders, and what is wrong with each file that is not one."""
    targets, problems = [], []
    for folder in folders:
        for path in sorted((folder / distribution.name).glob(pattern)):
            if path.name.startswith("."):  # an editor's lock file, or macOS's `._` twin
                continue
            try:
                target = read_target(path)
            except UserError as refusal:
                problems.append(str(refusal))
                continue
            if canonical(target.distribution) == canonical(distribution.name):
                targets.append(target)
            else:
                problems.append(f"{path} is a target for {target.distribution}")
    return targets, problems
