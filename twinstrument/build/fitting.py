"""Find the patch sets whose anchors fit a copy."""

from __future__ import annotations

from collections.abc import Iterator

from packaging.version import Version

from twinstrument.build.compiler import admits, compile_patched
from twinstrument.build.patchsets import PatchSet, patch_sets, read_patch_set
from twinstrument.catalog.copies import Copy
from twinstrument.catalog.files import TARGETS
from twinstrument.catalog.targets import Archive, Target, read_targets
from twinstrument.errors import UserError


def fitting_targets(
    copy: Copy, version: str, archive: Archive | None = None, only: str | None = None
) -> Iterator[Target]:
    """Yield an unproven target for each set that fits, best first. Refuse if none does.

    Without an archive, nothing but its files identifies the copy, so all of them are pinned.
    """
    nearest = _nearest_release(copy, version)
    usual = nearest.patch_set if nearest else ""
    settled = usual if nearest and nearest.version == version else ""
    if only is None:
        sets = [each for each in patch_sets(copy.distribution) if admits(each.versions, version)]
    else:
        sets = [read_patch_set(copy.distribution, only)]
    misfits = {}
    sets.sort(key=lambda each: (each.name != settled, -len(each.edits), each.name != usual))
    for patch_set in sets:
        try:
            files = _fit(copy, patch_set)
        except UserError as refusal:
            misfits[patch_set.name] = str(refusal)
            continue
        if archive is None:
            files = copy.source_files()
        digests = {file: digest for file in files if (digest := copy.digest(file))}
        yield Target(copy.distribution.name, version, patch_set.name, digests, archive)
    if len(misfits) == len(sets):
        # The set of the nearest release tells what changed; the others never fitted its shape.
        told = [usual] if usual in misfits else list(misfits)
        reasons = "".join(f"; set {name}: {misfits[name]}" for name in told)
        raise UserError(f"no patch set fits {copy.distribution.name} {version}{reasons}")


def _fit(copy: Copy, patch_set: PatchSet) -> list[str]:
    by_file = patch_set.edits_by_file()
    for file in by_file:
        if not (copy.root / file).is_file():
            raise UserError(f"{file}: no such file")
    files = patch_set.pinned_files(copy.root)
    for file, edits in by_file.items():
        compile_patched((copy.root / file).read_bytes(), edits)
    return files


def _nearest_release(copy: Copy, version: str) -> Target | None:
    targets, _ = read_targets(copy.distribution, [TARGETS])
    targets.sort(key=lambda target: Version(target.version))
    earlier = [target for target in targets if Version(target.version) <= Version(version)]
    return earlier[-1] if earlier else next(iter(targets), None)
