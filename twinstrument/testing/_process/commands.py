"""Turn what a test names into a command line, and tell whether that starts with Python."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import site
import sys
from collections.abc import Sequence
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

from twinstrument.console_scripts import installed_elsewhere
from twinstrument.testing._process.environment import StrPath

Command = StrPath | Sequence[StrPath]

_PYTHON = re.compile(r"(python|pypy)(\d[\d.]*[a-z]?)?", re.IGNORECASE)
_SHELLS = ("sh", "bash", "dash", "ksh", "zsh", "fish")
_PYTHON_FILES = (".py", ".pyc", ".pyw", ".pyz")
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
_OPERATOR = re.compile(r"[<|]|(?<!\S)[\d&]?>|(?<!\S)(?:&&?|;)(?!\S)")
_INSTEAD = {"<": "Pass the input as stdin=", "|": "Pass the input as stdin=", ">": "Use stdout="}
# For a long interpreter path, or one with spaces, installers write a shell and Python hybrid.
_HYBRID = re.compile(rb"#!/bin/sh\n'''exec' .*python")


class Resolved(NamedTuple):
    argv: list[str]
    name: str  # of the app, for reports
    is_python: bool  # the first Python process to start is the app itself
    module: str | None = None  # after -m
    flags: str = ""  # the letters of Python's own options
    ignores_python_path: bool = False  # as its #! line asks


class PythonArguments(NamedTuple):
    flags: str  # the letters of the interpreter's own options
    target: int  # the index of the script, or of what follows -m or -c; else past the end
    module: str | None


def split(command: Command) -> list[str]:
    if isinstance(command, str) and not (command.endswith(".py") and os.path.isfile(command)):
        if operator := _OPERATOR.search(_QUOTED.sub("x", command)):
            instead = _INSTEAD.get(operator[0][-1])
            raise ValueError(
                f"a command is not run by a shell, so {operator[0]!r} would be an argument. "
                f"{f'{instead}, or launch' if instead else 'Launch'} {['sh', '-c', command]!r}"
            )
        command = shlex.split(command)
    elif isinstance(command, str | os.PathLike):
        command = [command]
    arguments = [str(argument) for argument in command]
    if arguments and arguments[0].partition("=")[0] == "--framework":
        raise ValueError("launch takes no --framework, as whatever draws gets a tree; remove it")
    if arguments in ([], ["-m"]) or not arguments[0]:
        raise ValueError('name the app, as in ["app.py"], ["-m", "package"] or ["program", "-v"]')
    return arguments


def barring_flag(flags: str) -> str | None:
    """Return the option, if any, with which Python does not run our sitecustomize."""
    return next((f"-{flag}" for flag in flags if flag in "IES"), None)


def is_python(program: str) -> bool:
    return bool(_PYTHON.fullmatch(os.path.basename(program)))


def parse_python(arguments: Sequence[str]) -> PythonArguments:
    """Read what follows the interpreter's name, as the interpreter does."""
    flags, index = "", 0
    while index < len(arguments) and (word := arguments[index]).startswith("-") and word != "-":
        index += 1
        if word == "--":
            break
        if word.startswith("--"):
            index += word == "--check-hash-based-pycs"
            continue
        letters, taking, value = [*re.split("([cmWX])", word[1:], maxsplit=1), "", ""][:3]
        flags += letters + taking
        if taking in ("c", "m"):
            index -= bool(value)
            module = value or "".join(arguments[index : index + 1])
            return PythonArguments(flags, index, module if taking == "m" else None)
        index += bool(taking and not value)
    return PythonArguments(flags, index, None)


def script_of(program: str, arguments: Sequence[str]) -> str:
    """Return the script or module that an interpreter runs. Source in an argument has no name."""
    if is_python(program):
        flags, target, module = parse_python(arguments)
        return "" if "c" in flags else module or "".join(arguments[target : target + 1])
    if not (program.startswith("node") or program.endswith("sh")):
        return ""
    takes_source = r"-[a-z]*c[a-z]*" if program.endswith("sh") else r"-[ep]+|--eval|--print"
    for word in arguments:
        if re.fullmatch(takes_source, word) or not word.startswith("-"):
            return "" if word.startswith("-") else word
    return ""


class Resolver:
    """The app runs in a folder of its own, and must still be found where the test would find it."""

    def __init__(self, folders: Sequence[Path], python: StrPath | None, path: str) -> None:
        """`folders` begin with the app's working directory. `path` is the app's PATH."""
        self._folders, self._path = folders, path
        self._is_python_chosen = python is not None
        self.python = sys.executable if python is None else self._interpreter(os.fspath(python))

    def resolve(self, arguments: list[str]) -> Resolved:
        first, *rest = arguments
        if first.startswith("-"):
            return self._python_command(self.python, arguments)
        if first in ("python", "python3", sys.executable):
            return self._python_command(self.python, rest)
        if is_python(first):
            return self._python_command(self._interpreter(first), rest)
        if (file := self._in_folders(first)) is not None:
            return self._file(file, rest, is_ours=True)
        if first.endswith(_PYTHON_FILES) or os.sep in first:
            raise self._missing(first)
        return self._installed(first, rest)

    def interpreter(self, resolved: Resolved) -> str:
        """The Python that a command starts with, or that a wrapper finds first on its PATH."""
        program = resolved.argv[0]
        if not resolved.is_python:
            return self.python
        named = [program] if is_python(program) else _shebang(_opening(self._folders[0] / program))
        return next(filter(is_python, named), self.python)

    def module_folder(self, module: str) -> Path | None:
        package = module.partition(".")[0]
        return next((f for f in self._folders if PathFinder.find_spec(package, [str(f)])), None)

    def _python_command(self, python: str, arguments: list[str]) -> Resolved:
        flags, target, module = parse_python(arguments)
        arguments, name = list(arguments), module or os.path.basename(python)
        if target < len(arguments) and arguments[target] != "-" and not set(flags) & set("cm"):
            if (script := self._in_folders(arguments[target])) is None:
                raise self._missing(arguments[target])
            arguments[target], name = script, os.path.basename(script)
        return Resolved([python, *arguments], name, True, module, flags)

    def _installed(self, name: str, rest: list[str]) -> Resolved:
        own = shutil.which(name, path=os.path.dirname(self.python))
        if (
            own is None
            and self.python == sys.executable
            and not shutil.which(name, path=self._path)
        ):
            own = installed_elsewhere(name)
        if own is not None and _is_python_script(_opening(own)):
            return self._python_command(self.python, [own, *rest])
        user_scripts = os.path.join(site.getuserbase(), "bin")
        program = shutil.which(name, path=self._path) or own
        if (program := program or shutil.which(name, path=user_scripts)) is None:
            raise FileNotFoundError(
                f"{name!r} is neither a file nor a console script installed for {self.python}, "
                "nor a program on PATH; install it, or name a module with -m"
            )
        return self._file(program, rest, is_ours=False)

    def _file(self, file: str, rest: list[str], *, is_ours: bool) -> Resolved:
        """`is_ours`: the test named it by its path, so `python=` is meant for it."""
        path, name = self._folders[0] / file, os.path.basename(file)
        if path.is_dir():
            return self._python_command(self.python, [file, *rest])
        opening, can_execute = _opening(path), os.access(path, os.X_OK)
        line, is_script = _shebang(opening), _is_python_script(opening)
        if is_ours and self._is_for_our_python(file, opening, can_execute):
            keeps_options = can_execute and line[1:] and is_python(line[0])
            options = line[1:] if keeps_options and os.sep not in line[0] else []
            return self._python_command(self.python, [*options, file, *rest])
        if name in _SHELLS:
            rest = self._with_script_located(name, rest)
        file = file if os.sep in file else f"./{file}"
        if line[1:] == ["-E"] and is_script:  # pipx adds that, against a stray PYTHONPATH
            return Resolved([line[0], file, *rest], name, True, ignores_python_path=True)
        flags = parse_python(line[1:]).flags if is_script else ""
        return Resolved([*([] if can_execute else line), file, *rest], name, is_script, None, flags)

    def _is_for_our_python(self, file: str, opening: bytes, can_execute: bool) -> bool:
        line, is_named_so = _shebang(opening), file.endswith(_PYTHON_FILES)
        if not line:
            return is_named_so or not can_execute or b"\0" not in opening
        if not _is_python_script(opening):
            return is_named_so and (self._is_python_chosen or not can_execute)
        if self._is_python_chosen or not can_execute:
            return True
        if os.sep not in line[0]:  # `env python3` is ours, unless the test's PATH leads elsewhere
            is_usual = line[0] in ("python", "python3") or is_named_so
            return is_usual and shutil.which(line[0], path=self._path) == shutil.which(line[0])
        is_in_environment = (Path(line[0]).parent.parent / "pyvenv.cfg").exists()
        return is_named_so and not is_in_environment

    def _with_script_located(self, shell: str, rest: list[str]) -> list[str]:
        for index, word in enumerate(rest):
            if not re.fullmatch(r"-[aefmnuvx]+", word):
                if word.startswith(("-", "+")):
                    break
                if (script := self._in_folders(word)) is None:
                    if shutil.which(word, path=self._path):
                        break
                    raise self._missing(word)
                return [*rest[:index], script, *rest[index + 1 :]]
        return rest

    def _interpreter(self, name: str) -> str:
        """Links are not resolved: a virtual environment's interpreter is one."""
        if os.sep not in name:
            found = shutil.which(name, path=self._path)
        elif (found := self._in_folders(name)) is not None:
            found = str(self._folders[0] / found)
        if found is None or os.path.isdir(found):
            raise FileNotFoundError(f"there is no interpreter {name!r}; name its executable")
        return found

    def _in_folders(self, name: str) -> str | None:
        """Return the name as it is to be written in the working directory."""
        for folder in self._folders:
            path = folder / name
            if path.is_file() or (path.is_dir() and PathFinder.find_spec("__main__", [str(path)])):
                return name if folder is self._folders[0] else str(path)
        return None

    def _missing(self, name: str) -> FileNotFoundError:
        if any((folder / name).is_dir() for folder in self._folders):
            return FileNotFoundError(f"{name!r} is a folder with no __main__.py")
        if os.path.isabs(name):
            return FileNotFoundError(f"there is no {name!r}")
        places = ", ".join(dict.fromkeys(map(str, self._folders)))
        return FileNotFoundError(f"there is no {name!r} in {places}")


def _opening(path: StrPath) -> bytes:
    if not os.access(path, os.R_OK) and os.access(path, os.X_OK):
        return b"\0"  # only a binary can run unread
    with open(path, "rb") as file:
        return file.read(1024)


def _shebang(opening: bytes) -> list[str]:
    """Return the words of a `#!` line, less `env`."""
    if not opening.startswith(b"#!"):
        return []
    words = os.fsdecode(opening[2:].partition(b"\n")[0]).split()
    if words[1:] and os.path.basename(words[0]) == "env":
        return words[2:] if words[1] == "-S" else words[1:]
    return words


def _is_python_script(opening: bytes) -> bool:
    return bool(_HYBRID.match(opening)) or any(map(is_python, _shebang(opening)[:1]))
