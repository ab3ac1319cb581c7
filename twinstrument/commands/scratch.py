"""The options that commands share: the app, its scratch HOME, and the file for a test."""

from __future__ import annotations

import argparse
import os
import re
import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from twinstrument.errors import UserError
from twinstrument.testing._generate import module
from twinstrument.testing._generate.scratch import Scratch
from twinstrument.testing._process import commands
from twinstrument.testing._process.sandbox.options import SandboxOptions, checked_sandbox
from twinstrument.testing.app import checked_size

_MOST_FILES, _MOST_BYTES = 5000, 100_000_000  # a seed is copied for every launch


def new_parser(command: str, description: str) -> argparse.ArgumentParser:
    """Return a parser with the shared options, to which a command adds its own."""
    parser = argparse.ArgumentParser(
        f"twinstrument {command}",
        usage="%(prog)s [options] (SCRIPT | -m MODULE | PROGRAM) [ARGS...]",
        description=description,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("-m", dest="module", nargs=argparse.REMAINDER, help="run a module")
    add("app", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    add = parser.add_argument_group("the app, which starts in a scratch HOME").add_argument
    add("--home", type=Path, metavar="DIR", help="fill HOME with a copy of this folder")
    add("--file", action="append", default=[], metavar="[NAME=]PATH", help="copy a file into HOME")
    add("--env", action="append", default=[], metavar="NAME=VALUE", help="set a variable")
    add("--python", metavar="PATH", help="the interpreter that has the app")
    add("--size", type=parse_size, metavar="80x24", help="the terminal's columns and rows")
    add("--timeout", type=_timeout, metavar="MS", help="of each step (default: 5000)")
    help_ = "a function, thread or program whose work goes on; may be repeated"
    add("--background", action="append", default=[], metavar="NAME", help=help_)
    return parser


def add_sandbox_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """Add the options that open the sandbox. Return their group, for the on or off switch."""
    group = parser.add_argument_group("the sandbox, in which the app can change only its HOME")
    help_ = "let it change this folder too, and use the sockets there; may be repeated"
    group.add_argument("--allow-write", action="append", default=[], metavar="DIR", help=help_)
    group.add_argument("--allow-network", action="store_true", help="let it use any host and port")
    return group


def sandbox_option(given: argparse.Namespace, is_wanted: bool) -> bool | SandboxOptions:
    """Return the `sandbox` argument of `launch`."""
    options: SandboxOptions = {"allow_write": given.allow_write} if given.allow_write else {}
    if given.allow_network:
        options["allow_network"] = True
    if options and not is_wanted:
        raise UserError("--allow-write and --allow-network open a sandbox, and the app has none")
    try:
        checked_sandbox(options)
    except ValueError as error:
        raise UserError(str(error)) from None
    return options or is_wanted


def add_output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, metavar="FILE", help="the test; by default a new file here")
    add("--overwrite", action="store_true", help="replace that file if it exists")


def parse(
    parser: argparse.ArgumentParser, argv: Sequence[str], *, is_home_optional: bool = False
) -> tuple[argparse.Namespace, Scratch]:
    """Return the options and the app. Refuse what can be refused before the app starts.

    The options gain `app_name`, which is fit for an identifier. With `is_home_optional`, the app
    stays in our own directory unless it is given files.
    """
    given = parser.parse_args(argv)
    command = given.app if given.module is None else ["-m", *given.module, *given.app]
    command = command[1:] if command[:1] == ["--"] else command
    if len(command) == 1 and " " in command[0].strip() and not os.path.exists(command[0]):
        with suppress(ValueError):  # the whole command in quotes, as `launch` takes it
            command = shlex.split(command[0])
    if command in ([], ["-m"]) or not command[0]:
        parser.error("name the app to run")
    if bad := [each for each in given.env if not each.partition("=")[0] or "=" not in each]:
        name = re.split(r"\W", bad[0])[0]  # what follows may be a secret
        parser.error(f"write --env {name} as NAME=VALUE")
    files = dict(map(_seed_file, given.file))
    _check_seed(given.home, files)
    target = next((w for w in command if not (w.startswith("-") or commands.is_python(w))), "")
    is_code = bool(target) and "-c" in command[: command.index(target)]
    given.app_name = module.identifier("" if is_code else Path(target).name.removesuffix(".py"))
    for word in command[command.index(target) + 1 :] if target else ():
        is_in_place = is_home_optional and not (files or given.home)
        _note_argument(parser, word, files, Path() if is_in_place else given.home)
    env = dict(each.split("=", 1) for each in given.env)
    is_local = any(
        not os.path.isabs(word) and os.path.exists(each)
        for word in [*command, given.python or ""]
        for each in (word, word.partition(".")[0], f"{word}.py")
    )
    options = {"size": given.size, "env": env, "python": given.python, "home": given.home}
    options |= {"timeout": given.timeout, "background": given.background}
    options |= {"files": files, "search": [Path.cwd()] * is_local}
    return given, Scratch(command, {key: value for key, value in options.items() if value})


def checked_output(output: Path | None, name: str, *, overwrite: bool) -> Path:
    """Return the file for a test: the one that was given, or a new one for this name."""
    output = output or module.free_path(Path(f"test_{name}.py"))
    if output.is_dir() or output.suffix != ".py":
        raise UserError(f"{output} is not a Python file; name one such as test_app.py")
    if (output.exists() or output.is_symlink()) and not overwrite:
        raise UserError(f"{output} exists; name another file, or add --overwrite")
    if not os.access(folder := output.absolute().parent, os.W_OK) or not folder.is_dir():
        raise UserError(f"the folder of {output} does not exist, or cannot be written to")
    return output


def parse_size(text: str) -> tuple[int, int]:
    numbers = re.fullmatch(r"\s*(\d+)\s*[xX\u00d7*,]\s*(\d+)\s*", text)
    if numbers is None:
        raise argparse.ArgumentTypeError("write it as COLUMNSxROWS, such as 100x30")
    try:
        return checked_size((int(numbers[1]), int(numbers[2])))
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _timeout(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError("give a whole number of milliseconds, such as 10000")
    return int(text)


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


def _note_argument(
    parser: argparse.ArgumentParser, word: str, files: dict[str, Path], home: Path | None
) -> None:
    option = word.partition("=")[0]
    is_seeded = os.path.normpath(word) in files or (home and os.path.exists(home / word))
    if option in parser._option_string_actions and option not in ("-m", "-h", "--help"):
        print(f"Note: {option} goes to the app; put our options before it", file=sys.stderr)
    elif os.path.isfile(word) and not (os.path.isabs(word) or is_seeded):
        print(f"Note: {word} is not in the scratch HOME; --file copies it there", file=sys.stderr)
