"""Import pyghostty, with its C declarations taken from a memo.

pyghostty has cffi parse 80 kB of C on each import, which takes a third of a second in every test
process. cffi can write the result out, and its backend loads that in a millisecond.
"""

from __future__ import annotations

import ast
import io
import os
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from twinstrument.catalog import memos
from twinstrument.catalog.settings import cache_folder

__all__ = ["Terminal", "check", "ffi", "init_sized", "lib", "union_fn"]


def _parsed_declarations() -> dict[str, Any]:
    """Import pyghostty as usual, and return the arguments that rebuild its `ffi`."""
    from cffi.recompiler import make_py_source

    make_py_source(import_module("pyghostty").ffi, "ghostty", source := io.StringIO())
    call = next(each for each in ast.walk(ast.parse(source.getvalue())) if type(each) is ast.Call)
    return {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}


def _import_pyghostty() -> None:
    spec = find_spec("pyghostty")
    if "pyghostty" in sys.modules or not (spec and spec.origin):
        return
    if (folder := memos.folder_in(cache_folder())) is None:
        return
    import _cffi_backend
    import cffi

    sources = [f"{os.path.dirname(spec.origin)}/{name}.py" for name in ("_cdef", "_ffi")]
    declarations = memos.remembered("ffi", [*sources, cffi.__file__], _parsed_declarations, folder)

    class Declared(_cffi_backend.FFI):  # type: ignore[misc]
        def cdef(self, source: str) -> None:
            """Do nothing, as it has all declarations already."""

    usual, cffi.FFI = cffi.FFI, lambda: Declared("ghostty", **declarations)
    try:
        import_module("pyghostty")
    finally:
        cffi.FFI = usual


_import_pyghostty()

from pyghostty import Terminal, ffi, lib  # noqa: E402
from pyghostty._ffi import union_fn  # noqa: E402
from pyghostty.core import check, init_sized  # noqa: E402
