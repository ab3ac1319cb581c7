"""Compile what the codemod wrote. Code objects belong to one Python, so the app's own does it."""

from __future__ import annotations

import ast
import warnings
from types import CodeType

from twinstrument.errors import UserError
from twinstrument.loader.patching.positions import Diverged, restore_positions


def compile_rewritten(file: str, source: bytes, rewritten: bytes) -> CodeType:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(rewritten, file)
            restore_positions(tree, ast.parse(source, file))
            return compile(tree, file, "exec", dont_inherit=True)
    except SyntaxError as error:
        raise UserError(f"{file}: the patched source does not compile: {error.msg}") from None
    except Diverged as line:
        raise UserError(f"{file}: the patch would alter the code on line {line}") from None
