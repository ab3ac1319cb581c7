"""A test module: its text, and the file that it goes to."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from twinstrument.errors import UserError
from twinstrument.testing._generate.writing.source import comment, laid_out

# What a statement may use besides `terminal` and `tmp_path`, in isort's sections and order.
_PREAMBLE = (
    {"os": "import os", "re": "import re", "shutil": "import shutil",
     "Path": "from pathlib import Path"},
    {"expect": "from twinstrument.testing import expect"},
    {"HERE": "HERE = Path(__file__).parent"},
)  # fmt: skip
_LONGEST_NAME = 50


class Function(NamedTuple):
    """One test. A statement is a call, an assignment, or a comment that starts with `#`."""

    name: str  # any text; it is made into an identifier
    statements: Sequence[str]


def module_text(functions: Sequence[Function]) -> str:
    """Return a module that imports just what its tests use."""
    used: set[str] = set()
    names, definitions = set[str](), []
    for function in functions:
        own = _names_in(function.statements)
        used |= own
        stem = f"test_{identifier(function.name)}"
        name = next(name for name in _numbered(stem) if name not in names)
        names.add(name)
        lines = [f"def {name}(terminal{', tmp_path' * ('tmp_path' in own)}):"]
        for statement in function.statements:
            if statement.startswith("#"):
                lines += [f"    {line}" for line in comment(statement[1:])]
            else:
                lines += laid_out(statement if "app" in own else statement.removeprefix("app = "))
        definitions.append("\n".join(lines))
    used |= {"Path"} if "HERE" in used else set()
    sections = ("\n".join(v for k, v in section.items() if k in used) for section in _PREAMBLE)
    preamble = "\n\n".join(filter(None, sections))
    return "\n\n\n".join(filter(None, [preamble, *definitions])) + "\n"


def identifier(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", text.lower())[:_LONGEST_NAME].strip("_") or "app"


def free_path(wanted: Path) -> Path:
    """Return this path, or with a number if something is there."""
    paths = (wanted.with_stem(stem) for stem in _numbered(wanted.stem))
    return next(path for path in paths if not (path.exists() or path.is_symlink()))


def write(path: Path, text: str, *, overwrite: bool = False) -> Path:
    """Return where the text went: beside a file that has appeared meanwhile, so neither is lost."""
    path = path if overwrite else free_path(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w" if overwrite else "x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise UserError(f"{path} cannot be written ({error.strerror}). It was:\n\n{text}") from None
    return path


def _numbered(stem: str) -> itertools.chain[str]:
    return itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))


def _names_in(statements: Sequence[str]) -> set[str]:
    code = "\n".join(each for each in statements if not each.startswith("#"))
    names = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name))
    return {node.id for node in names if isinstance(node.ctx, ast.Load)}
