"""What `record` and `explore` share: the app, its scratch HOME, and the file for the test."""

from __future__ import annotations

import argparse
import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from twinstrument.commands.inspect import parse_size
from twinstrument.errors import UserError
from twinstrument.testing._generate.writing import module
from twinstrument.testing._generate.writing.source import Code, call, literal
from twinstrument.testing._process import commands, homes

_MOST_FILES, _MOST_BYTES = 5000, 100_000_000  # a seed is copied for every launch


@dataclass(frozen=True)
class Scratch:
    """One way to start an app: as arguments for `launch`, and as the first lines of a test."""

    command: list[str]
    name: str  # of the app, fit for an identifier
    output: Path
    overwrite: bool
    home: Path | None
    files: dict[str, Path]
    options: dict[str, Any]  # those of size, env and python that were given

    def launch_options(self) -> dict[str, Any]:
        """Return keywords for `launch`, with a new HOME each time."""
        home = homes.new_home()
        if self.home:
            shutil.copytree(self.home, home, dirs_exist_ok=True)
        files = {name: path.read_bytes() for name, path in self.files.items()}
        return {**self.options, "home": home, "files": files}

    def statements(self, **more: object) -> list[str]:
        """Return what launches the app in the same way, from a test in the `output` file."""
        before, options = [], self.options | more
        if self.home:
            copy = call("shutil.copytree", self._from_test(self.home), Code('tmp_path / "home"'))
            before.append(f"home = {copy}")
            options["home"] = Code("home")
        if self.files:
            options["files"] = {
                name: Code(f"({self._from_test(path)}).read_bytes()")
                for name, path in self.files.items()
            }
        is_local = any(
            not os.path.isabs(word) and os.path.exists(each)
            for word in [*self.command, self.options.get("python", "")]
            for each in (word, word.partition(".")[0], f"{word}.py")
        )
        if is_local and self.output.absolute().parent.resolve() != Path.cwd():
            options["search"] = [self._from_test(Path.cwd())]
        return [*before, f"app = {call('terminal.launch', self.command, **options)}"]

    def write(self, functions: Sequence[module.Function]) -> Path:
        """Write the tests, and return their file."""
        return module.write(self.output, module.module_text(functions), overwrite=self.overwrite)

    def _from_test(self, path: Path) -> Code:
        relative = os.path.relpath(path.resolve(), self.output.absolute().parent.resolve())
        return Code(f"HERE / {literal(relative)}")


def new_parser(command: str, description: str) -> argparse.ArgumentParser:
    """Return a parser with the shared options, to which a command adds its own."""
    parser = argparse.ArgumentParser(
        f"twinstrument {command}",
        usage="%(prog)s [options] (SCRIPT | -m MODULE | PROGRAM) [ARGS...]",
        description=description,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("-o", "--output", type=Path, metavar="FILE", help="the test; by default a new file here")
    add("--overwrite", action="store_true", help="replace that file if it exists")
    add("-m", dest="module", nargs=argparse.REMAINDER, help="run a module")
    add("app", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    add = parser.add_argument_group("the app, which starts in a scratch HOME").add_argument
    add("--home", type=Path, metavar="DIR", help="fill HOME with a copy of this folder")
    add("--file", action="append", default=[], metavar="[NAME=]PATH", help="copy a file into HOME")
    add("--env", action="append", default=[], metavar="NAME=VALUE", help="set a variable")
    add("--python", metavar="PATH", help="the interpreter that has the app")
    add("--size", type=parse_size, metavar="80x24", help="the terminal's columns and rows")
    return parser


def parse(
    parser: argparse.ArgumentParser, argv: Sequence[str], *, suffix: str = ""
) -> tuple[argparse.Namespace, Scratch]:
    """Refuse what can be refused before the app starts. `suffix` ends the default file's name."""
    given = parser.parse_args(argv)
    command = given.app if given.module is None else ["-m", *given.module, *given.app]
    command = command[1:] if command[:1] == ["--"] else command
    if command in ([], ["-m"]) or not command[0]:
        parser.error("name the app to run")
    if bad := [each for each in given.env if not each.partition("=")[0] or "=" not in each]:
        parser.error(f"write --env {bad[0]} as NAME=VALUE")
    files = dict(map(_seed_file, given.file))
    _check_seed(given.home, files)
    target = next((w for w in command if not (w.startswith("-") or commands.is_python(w))), "")
    name = module.identifier(Path(target).name.removesuffix(".py"))
    output = given.output or module.free_path(Path(f"test_{name}{suffix}.py"))
    _check_output(output, given.overwrite)
    for word in command[command.index(target) + 1 :] if target else ():
        _note_argument(parser, word, files, given.home)
    env = dict(each.split("=", 1) for each in given.env)
    options = {"size": given.size, "env": env, "python": given.python}
    options = {key: value for key, value in options.items() if value}
    return given, Scratch(command, name, output, given.overwrite, given.home, files, options)


def _seed_file(text: str) -> tuple[str, Path]:
    name, _, source = ("", "", text) if os.path.isfile(text) else text.rpartition("=")
    if not (path := Path(source).expanduser()).is_file():
        raise UserError(f"--file {source} is not a file; for a folder, use --home")
    if not name:
        return path.name if _leads_out(source) else os.path.normpath(source), path
    if _leads_out(name := name.removeprefix("~/")):
        raise UserError(f"--file {name} is outside the scratch HOME; give a relative NAME")
    return name, path


def _leads_out(path: str) -> bool:
    return os.path.normpath(path).split(os.sep)[0] in ("", "..", "~")


def _check_seed(home: Path | None, files: dict[str, Path]) -> None:
    if home and not home.is_dir():
        raise UserError(f"--home {home} is not a folder")
    count, size = len(files), sum(path.stat().st_size for path in files.values())
    for folder, _, names in os.walk(home, followlinks=True) if home else ():
        count += 1 + len(names)
        size += sum(os.path.getsize(os.path.join(folder, name)) for name in names)
        if count > _MOST_FILES or size > _MOST_BYTES:
            break
    if count > _MOST_FILES or size > _MOST_BYTES:
        raise UserError(
            f"the scratch HOME takes at most {_MOST_FILES:,} files and {_MOST_BYTES // 10**6} MB; "
            "give just what the app needs"
        )


def _check_output(output: Path, overwrite: bool) -> None:
    if output.is_dir() or output.suffix != ".py":
        raise UserError(f"-o {output} is not a Python file; name one such as test_app.py")
    if (output.exists() or output.is_symlink()) and not overwrite:
        raise UserError(f"{output} exists; name another file with -o, or add --overwrite")
    if not os.access(folder := output.absolute().parent, os.W_OK) or not folder.is_dir():
        raise UserError(f"the folder of {output} does not exist, or cannot be written to")


def _note_argument(
    parser: argparse.ArgumentParser, word: str, files: dict[str, Path], home: Path | None
) -> None:
    option = word.partition("=")[0]
    is_seeded = os.path.normpath(word) in files or (home and os.path.exists(home / word))
    if option in parser._option_string_actions and option not in ("-m", "-h", "--help"):
        print(f"Note: {option} goes to the app; put our options before it", file=sys.stderr)
    elif os.path.isfile(word) and not (os.path.isabs(word) or is_seeded):
        print(f"Note: {word} is not in the scratch HOME; --file copies it there", file=sys.stderr)
