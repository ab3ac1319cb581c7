"""Turn statements into a formatted test module, and write it without losing another file."""

from __future__ import annotations

import ast
import itertools
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from twinstrument.errors import UserError
from twinstrument.testing._generate.variables import Variables
from twinstrument.testing._query.source import literal

# What a statement may use besides `terminal` and `tmp_path`, in isort's sections and order.
_PREAMBLE = (
    {"os": "import os", "re": "import re", "shutil": "import shutil", "signal": "import signal",
     "Path": "from pathlib import Path"},
    {"expect": "from twinstrument.testing import expect",
     "secret": "from twinstrument.testing import secret"},
    {"HERE": "HERE = Path(__file__).parent"},
)  # fmt: skip
_LONGEST_NAME, _LONGEST_COMMENT = 50, 79
_STRING = re.compile(r"""b?(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')""")


class Function(NamedTuple):
    """One test. A statement is one line of source, or a comment that starts with `#`."""

    name: str  # any text; it is made into an identifier
    statements: Sequence[str]


def module_text(functions: Sequence[Function], variables: Variables) -> str:
    """Return a module that imports just what its tests use, and spells out no secret."""
    used: set[str] = set()
    names, definitions = set[str](), []
    for function in functions:
        statements = list(map(variables.substituted, function.statements))
        own = _names_in(statements)
        used |= own
        stem = f"test_{identifier(variables.hidden_in(function.name))}"
        name = next(name for name in _numbered(stem) if name not in names)
        names.add(name)
        lines = [f"def {name}(terminal{', tmp_path' * ('tmp_path' in own)}):"]
        for statement in statements:
            if statement.startswith("#"):
                lines.append(_comment(statement[1:]))
            else:
                code = statement if "app" in own else statement.removeprefix("app = ")
                lines.append(_STRING.sub(_line_by_line, code))
        definitions.append("\n    ".join(lines))
    used |= {"Path"} if "HERE" in used else set()
    sections = ("\n".join(v for k, v in section.items() if k in used) for section in _PREAMBLE)
    preamble = "\n\n".join(filter(None, sections))
    preamble = preamble.replace("expect\nfrom twinstrument.testing import", "expect,")
    return _formatted("\n\n\n".join(filter(None, [preamble, *definitions])) + "\n")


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


def _comment(text: str) -> str:
    """Return one line that stays a comment, and that no tool takes for a directive."""
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    text = text.replace("#", "").encode("ascii", "backslashreplace").decode()
    return f"# {text[:_LONGEST_COMMENT].rstrip()}{'...' * (len(text) > _LONGEST_COMMENT)}"


def _line_by_line(string: re.Match[str]) -> str:
    """Respell a string literal as one for each of its lines, which ruff puts below each other."""
    if "\\n" not in string[0] or string[0].startswith("b"):
        return string[0]
    return " ".join(map(literal, re.findall(r".*\n|.+", ast.literal_eval(string[0]))))


def _formatted(text: str) -> str:
    """Return the text as ruff lays it out. If ruff fails, long lines are better than no test."""
    ruff = [sys.executable, "-P", "-m", "ruff", "format", "--isolated", "--no-cache", "-"]
    done = subprocess.run(ruff, input=text, capture_output=True, encoding="utf-8", check=False)
    return text if done.returncode else done.stdout


def _numbered(stem: str) -> itertools.chain[str]:
    return itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))


def _names_in(statements: Sequence[str]) -> set[str]:
    code = "\n".join(each for each in statements if not each.startswith("#"))
    names = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name))
    return {node.id for node in names if isinstance(node.ctx, ast.Load)}
