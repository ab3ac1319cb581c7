"""Load our own modules quickly in an app's process, from one memo for each folder.

That saves looking for a hundred files and reading each. It also serves the many containers that
keep no bytecode beside our source, where each launch would compile it all.
"""

from __future__ import annotations

import ast
import marshal
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.machinery import SOURCE_SUFFIXES, FileFinder, ModuleSpec, SourceFileLoader
from importlib.util import cache_from_source
from types import CodeType, ModuleType

from twinstrument.catalog import memos
from twinstrument.catalog.settings import cache_folder
from twinstrument.loader.entry.collector import RestingCollector
from twinstrument.loader.entry.generated_code import reusing_generated_code

_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_PARTS = ("catalog", "channel", "loader", "model", "probes", "publishing", "recognizers")
_FOLDERS = tuple(f"{_PACKAGE}/{part}/" for part in _PARTS)


@contextmanager
def loading_ourselves(*, has_deadline: bool = False) -> Iterator[None]:
    """Turn the memos on, and rest the garbage collector meanwhile.

    Termwright's driver `has_deadline` for our hello. Writing the first memos would endanger that,
    so they then serve only where there is no bytecode, and the source has to be compiled anyway.
    """
    has_bytecode = not sys.dont_write_bytecode and os.path.exists(cache_from_source(__file__))
    is_wanted = _finder_for not in sys.path_hooks and not (has_deadline and has_bytecode)
    if is_wanted and memos.keep_in(cache_folder()):
        sys.path_hooks.insert(0, _finder_for)
        for path in list(filter(_is_ours, sys.path_importer_cache)):
            del sys.path_importer_cache[path]
    with RestingCollector():
        yield


def _is_ours(path: str) -> bool:
    """Tell whether a folder has modules for an app's process. `wire` loads Termwright's as ours."""
    is_termwright = os.path.basename(path) == "termwright"
    return path == _PACKAGE or f"{path}/".startswith(_FOLDERS) or is_termwright


def _finder_for(path: str) -> FileFinder:
    if not (_is_ours(path) and os.path.isfile(f"{path}/__init__.py")):
        raise ImportError(path)
    return _Finder(path, (SourceFileLoader, SOURCE_SUFFIXES))


class _Finder(FileFinder):
    """Python's own finder for a folder, except that it takes our modules from the memos."""

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        if not fullname.startswith("twinstrument."):
            return super().find_spec(fullname, target)
        folder, name = self.path, fullname.rpartition(".")[2]
        if f"{name}.py" not in _code_in(folder):
            folder, name = f"{folder}/{name}", "__init__"
        if (code := _code_in(folder).get(f"{name}.py")) is None:
            return super().find_spec(fullname, target)
        file = f"{folder}/{name}.py"
        spec = ModuleSpec(fullname, _Loader(fullname, file, code), origin=file)
        spec.has_location, spec.cached = True, file  # or a `.pyc`'s name is worked out
        spec.submodule_search_locations = None if folder == self.path else [folder]
        return spec


class _Loader(SourceFileLoader):
    def __init__(self, fullname: str, path: str, code: bytes) -> None:
        super().__init__(fullname, path)
        self._code = code

    def get_code(self, fullname: str) -> CodeType:
        code: CodeType = marshal.loads(self._code)
        return code

    def exec_module(self, module: ModuleType) -> None:
        with reusing_generated_code():
            super().exec_module(module)


@cache
def _code_in(folder: str) -> dict[str, bytes]:
    """Return the marshalled code of a folder's modules, by the names of their files."""
    if folder == _PACKAGE or not (_is_ours(folder) and os.path.isdir(folder)):
        return {}
    files = sorted(f"{folder}/{name}" for name in os.listdir(folder) if name.endswith(".py"))

    def compile_all() -> dict[str, bytes]:
        compiled = {}
        for path in files:
            with suppress(OSError, SyntaxError), open(path, "rb") as file:  # an import reports it
                tree = ast.parse(file.read(), path)
                _drop_annotations(tree)
                code = compile(tree, path, "exec", dont_inherit=True)
                compiled[os.path.basename(path)] = marshal.dumps(code)
        return compiled

    return memos.remembered(f"code{sys.flags.optimize}", [__file__, *files], compile_all)


def _drop_annotations(node: ast.AST) -> None:
    """Remove the type hints in place, as `NamedTuple` would compile each one on every launch."""
    match node:
        case ast.ImportFrom(module="__future__"):
            node.names[0].name = "generator_stop"  # which has no effect, and keeps the line
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            node.returns, given = None, node.args
            named = [*given.posonlyargs, *given.args, *given.kwonlyargs]
            for argument in filter(None, [*named, given.vararg, given.kwarg]):
                argument.annotation = None
        case ast.AnnAssign():
            hint = ast.unparse(node.annotation)
            is_read = hint.startswith(("ClassVar", "InitVar", "KW_ONLY"))  # by `dataclass`
            node.annotation = ast.copy_location(ast.Constant(hint if is_read else None), node)
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            _drop_annotations(child)
