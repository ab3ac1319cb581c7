"""Read patch sets and their edits. docs/internals/patches.md describes the format."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from twinstrument.catalog.distributions import Distribution
from twinstrument.catalog.files import read_toml
from twinstrument.errors import UserError

_ANCHORED = ("before", "after", "expression")
_UNANCHORED = ("entry", "exit")


@dataclass(frozen=True)
class Edit:
    probe: str
    file: str
    at: str
    code: str
    function: str = ""  # empty for the module itself
    anchor: str | None = None
    count: int = 1
    nth: int | None = None

    def __post_init__(self) -> None:
        if self.at not in (*_ANCHORED, *_UNANCHORED, "return"):
            raise ValueError(f"`at` cannot be {self.at!r}")
        if self.at in _ANCHORED and self.anchor is None:
            raise ValueError(f"at = {self.at!r} needs an anchor")
        if self.at in _UNANCHORED and self.anchor is not None:
            raise ValueError(f"at = {self.at!r} takes no anchor")
        if not 1 <= (1 if self.nth is None else self.nth) <= self.count:
            raise ValueError("`count` must be positive, and `nth` between 1 and `count`")


@dataclass(frozen=True)
class PatchSet:
    name: str
    edits: tuple[Edit, ...]
    relies_on: tuple[str, ...]
    versions: str

    def edits_by_file(self) -> dict[str, tuple[Edit, ...]]:
        files = sorted({edit.file for edit in self.edits})
        return {file: tuple(edit for edit in self.edits if edit.file == file) for file in files}

    def pinned_files(self, root: Path) -> list[str]:
        """The files of the package at `root` that this set edits or relies on."""
        files = {edit.file for edit in self.edits}
        for pattern in self.relies_on:
            found = [path for path in root.glob(pattern) if path.suffix == ".py"]
            if not found:
                raise UserError(f"{pattern}: no such file")
            files.update(path.relative_to(root).as_posix() for path in found)
        return sorted(files)


def patch_sets(distribution: Distribution) -> list[PatchSet]:
    paths = sorted((distribution.patches / "sets").glob("*.toml"))
    return [read_patch_set(distribution, path.stem) for path in paths]


def read_patch_set(distribution: Distribution, name: str) -> PatchSet:
    path = distribution.patches / "sets" / f"{name}.toml"
    if not path.is_file():
        raise UserError(f"this twinstrument has no patch set {name!r} for {distribution.name}")
    data = read_toml(path)
    _refuse_other_keys(path, data, {"edits", "relies_on", "versions", "files", "classes"})
    edits = [
        replace(
            edit,
            file=data.get("files", {}).get(edit.file, edit.file),
            function=_renamed(edit.function, data.get("classes", {})),
        )
        for group in data["edits"]
        for edit in _read_group(distribution.patches / "edits" / f"{group}.toml")
    ]
    return PatchSet(name, tuple(edits), tuple(data.get("relies_on", ())), data.get("versions", ""))


def _read_group(path: Path) -> list[Edit]:
    data = read_toml(path)
    _refuse_other_keys(path, data, {"probe", "edit"})
    edits = []
    for number, fields in enumerate(data["edit"], 1):
        try:
            edits.append(Edit(probe=data["probe"], **fields))
        except (TypeError, ValueError) as error:
            raise UserError(f"{path}, edit {number}: {error}") from None
    return edits


def _refuse_other_keys(path: Path, data: dict[str, Any], known: set[str]) -> None:
    if others := sorted(data.keys() - known):
        raise UserError(f"{path}: unknown key {others[0]!r}")


def _renamed(function: str, aliases: dict[str, str]) -> str:
    for alias in sorted(aliases, key=len, reverse=True):
        if function == alias or function.startswith(f"{alias}."):
            return aliases[alias] + function.removeprefix(alias)
    return function
