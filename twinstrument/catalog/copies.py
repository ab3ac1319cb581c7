"""A copy of a distribution on disk, and whether a target pins it."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from twinstrument.catalog import memos
from twinstrument.catalog.distributions import Distribution, canonical
from twinstrument.catalog.files import TARGETS
from twinstrument.catalog.settings import target_folders
from twinstrument.catalog.targets import Target, read_targets
from twinstrument.errors import UserError


class Copy(NamedTuple):
    distribution: Distribution
    root: Path  # the package's folder
    version: str | None  # by the metadata next to it; a checkout or a vendored copy has none

    @property
    def label(self) -> str:
        name = self.distribution.name
        return f"{name} {self.version}" if self.version else f"{name} at {self.root}"

    def digest(self, path: str) -> str | None:
        try:
            return hashlib.sha256((self.root / path).read_bytes()).hexdigest()
        except OSError:
            return None

    def source_files(self) -> list[str]:
        """Every module; an editor's hidden files and `name copy.py` cannot be imported."""
        paths = (path.relative_to(self.root) for path in self.root.rglob("*.py"))
        modules = (path for path in paths if all(map(str.isidentifier, path.with_suffix("").parts)))
        return sorted(path.as_posix() for path in modules)

    def changed_files(self, target: Target) -> list[str]:
        pinned, root = target.files, str(self.root)
        files = [f"{root}/{path}" for path in pinned]
        found = memos.remembered("digests", files, lambda: {p: self.digest(p) for p in pinned})
        return [path for path, digest in pinned.items() if found[path] != digest]


def copy_at(distribution: Distribution, root: Path) -> Copy:
    return Copy(distribution, root, _version_beside(distribution, root))


def copy_from_spec(distribution: Distribution, spec: ModuleSpec | None) -> Copy | None:
    """None unless the spec is a regular package: a bare folder of that name is not a copy."""
    if spec is None or spec.origin is None or not spec.submodule_search_locations:
        return None
    return copy_at(distribution, Path(os.path.abspath(spec.origin)).parent)


def importable_copy(distribution: Distribution) -> Copy | None:
    """The copy that `import` would load, which need not be the one that pip installed."""
    try:
        return copy_from_spec(distribution, find_spec(distribution.package))
    except ValueError:  # sys.modules holds a stand-in with no spec
        return None


def _version_beside(distribution: Distribution, root: Path) -> str | None:
    # Installers put the version in the folder's name. Importing importlib_metadata would take a
    # third of the start-up budget, and it could answer for another copy further down the path.
    try:
        entries = os.listdir(root.parent)
    except OSError:
        return None
    versions = set()
    for entry in entries:
        stem, suffix = os.path.splitext(entry)
        if suffix in (".dist-info", ".egg-info") and "-" in stem:
            name, version, *_ = stem.split("-")
            if canonical(name) == canonical(distribution.name):
                versions.add(version)
    return versions.pop() if len(versions) == 1 else None


def matching_target(copy: Copy, *project_folders: Path) -> Target:
    """The target that pins this copy, or a UserError with the cause and the remedy."""
    shipped, problems = read_targets(copy.distribution, [TARGETS], f"{copy.version}.json")
    if target := _first_match(copy, shipped):
        return target
    own: list[Target] = []
    try:
        folders = target_folders(*project_folders)
    except UserError as refusal:
        problems.append(str(refusal))
    else:
        own, unreadable = read_targets(copy.distribution, folders)
        problems += unreadable
        problems += [f"{each} does not exist" for each in folders if not os.path.isdir(each)]
    if target := _first_match(copy, own):
        return target
    raise UserError("; ".join([_explain_mismatch(copy, shipped + own), *problems]))


def _first_match(copy: Copy, targets: Iterable[Target]) -> Target | None:
    for target in targets:
        # The target of a copy pins every source file, so its hashes alone identify the copy.
        same_version = target.version == copy.version or not (target.archive or copy.version)
        if same_version and not copy.changed_files(target):
            return target
    return None


def _explain_mismatch(copy: Copy, targets: list[Target]) -> str:
    # The remedy comes before paths and lists, because the debug log cuts long lines.
    name = copy.distribution.name
    if copy.version is None:
        return (
            f"this copy of {name} has no version metadata next to it and no target; run "
            f"`twinstrument certify {name}==VERSION --source DIR`, where DIR is {copy.root.parent}"
        )
    if too_old := copy.distribution.too_old(copy.version):
        return too_old
    command = f"twinstrument certify {name}=={copy.version}"
    differences = [copy.changed_files(each) for each in targets if each.version == copy.version]
    if not differences:
        return f"{copy.label} is not certified; run `{command}`"
    fewest = min(differences, key=len)
    return (
        f"this copy of {copy.label} differs from the certified one; reinstall it or run "
        f"`{command}`; changed: {', '.join(fewest)} in {copy.root}"
    )
