"""Turn a pinned copy into a bundle of patched code."""

from __future__ import annotations

import builtins
import difflib
import hashlib
import symtable
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from twinstrument.build.codemod import rewrite
from twinstrument.build.patchsets import Edit, read_patch_set
from twinstrument.catalog.copies import Copy
from twinstrument.catalog.targets import Target
from twinstrument.errors import UserError
from twinstrument.loader.patching.cache import Bundle
from twinstrument.loader.patching.compiling import compile_rewritten


def build_bundle(copy: Copy, target: Target) -> Bundle:
    modules = {
        file: compile_patched(source, edits) for file, source, edits in _sources(copy, target)
    }
    return Bundle(modules, quirks_of(copy, target))


def rewritten_sources(copy: Copy, target: Target) -> dict[str, tuple[bytes, bytes]]:
    """Each patched file before and after, for an interpreter that compiles them itself."""
    return {
        file: (source, _checked_rewrite(source, edits))
        for file, source, edits in _sources(copy, target)
    }


def quirks_of(copy: Copy, target: Target) -> frozenset[str]:
    quirks = copy.distribution.quirks.items()
    return frozenset(name for name, quirk in quirks if admits(quirk.versions, target.version))


def admits(versions: str, version: str) -> bool:
    """A checkout such as 5.0.0.dev3 counts as the release that it leads up to."""
    return Version(version).base_version in SpecifierSet(versions)


def unified_diff(copy: Copy, target: Target) -> Iterator[str]:
    for file, source, edits in _sources(copy, target):
        before, after = (
            text.decode().splitlines(keepends=True) for text in (source, rewrite(source, edits))
        )
        path = f"{copy.distribution.package}/{file}"
        yield from difflib.unified_diff(before, after, f"a/{path}", f"b/{path}")


def _sources(copy: Copy, target: Target) -> Iterator[tuple[str, bytes, tuple[Edit, ...]]]:
    for file, edits in read_patch_set(copy.distribution, target.patch_set).edits_by_file().items():
        if file not in target.files:
            raise UserError(f"the target of {target.label} is out of date: it does not pin {file}")
        source = (copy.root / file).read_bytes()
        # The cache is keyed by the pinned hashes, so these very bytes must be the pinned ones.
        if hashlib.sha256(source).hexdigest() != target.files[file]:
            raise UserError(f"{file} differs from the one that the target of {target.label} pins")
        yield file, source, edits


@lru_cache(maxsize=64)
def compile_patched(source: bytes, edits: tuple[Edit, ...]) -> CodeType:
    return compile_rewritten(edits[0].file, source, _checked_rewrite(source, edits))


def _checked_rewrite(source: bytes, edits: tuple[Edit, ...]) -> bytes:
    file = edits[0].file
    rewritten = rewrite(source, edits)
    try:
        with warnings.catch_warnings(action="ignore"):
            _require_defined_names(file, source, rewritten)
    except SyntaxError as error:
        raise UserError(f"{file}: the patched source does not compile: {error.msg}") from None
    return rewritten


def _require_defined_names(file: str, source: bytes, rewritten: bytes) -> None:
    """Catch a variable that the framework renamed now, and not as a NameError in a test run."""
    module = symtable.symtable(rewritten.decode("utf-8-sig"), file, "exec")
    defined = {each.get_name() for each in module.get_symbols() if each.is_local()}
    defined.update(dir(builtins))
    suspects = [(scope, name) for scope, name in _globals_read(module, "") if name not in defined]
    if suspects:
        original = symtable.symtable(source.decode("utf-8-sig"), file, "exec")
        defined.update(name for _, name in _globals_read(original, ""))
    for scope, name in suspects:
        if name not in defined:
            raise UserError(f"{file}, {scope or 'module level'}: the patch needs the name `{name}`")


def _globals_read(table: symtable.SymbolTable, scope: str) -> Iterator[tuple[str, str]]:
    for symbol in table.get_symbols():
        if symbol.is_global() and symbol.is_referenced():
            yield scope, symbol.get_name()
    for child in table.get_children():
        yield from _globals_read(child, f"{scope}.{child.get_name()}".lstrip("."))
