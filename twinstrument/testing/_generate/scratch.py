"""Start an app in a scratch HOME, and write the lines of a test that start it in the same way."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from twinstrument.testing._generate.variables import Variables
from twinstrument.testing._process import commands, homes
from twinstrument.testing._process.sandbox.options import Access, SandboxOptions, checked_sandbox
from twinstrument.testing._query.source import Code, call, literal
from twinstrument.testing._secrets.secrets import KnownSecret


@dataclass(frozen=True)
class Scratch:
    """A command and the keywords of `launch`, to start an app from the same files each time.

    Two keywords differ from those of `launch`: `home` is a folder to copy, and a value in `files`
    may be the Path of a file to copy.
    """

    command: commands.Command
    options: dict[str, Any]

    def launch_options(self) -> dict[str, Any]:
        """Return keywords for `launch`, with a new HOME."""
        home = homes.new_home()
        if self.options.get("home") is not None:
            shutil.copytree(self.options["home"], home, dirs_exist_ok=True)
        files = {
            name: content.read_bytes() if isinstance(content, Path) else content
            for name, content in (self.options.get("files") or {}).items()
        }
        return {**self.options, "home": home, "files": files}

    def variables(self, home: str | None = None, known: Iterable[KnownSecret] = ()) -> Variables:
        """Return what keeps this launch's secrets, and the `known` ones, out of a test."""
        env, command = self.options.get("env"), commands.split(self.command)
        return Variables(home, known, env=env, command=command)

    def statements(self, test_file: Path, **more: Any) -> list[str]:
        """Return the lines that launch the app as `app`, with paths relative to the test's file."""
        folder = test_file.absolute().parent.resolve()

        def from_test(path: str | Path) -> Code:
            return Code(f"HERE / {literal(os.path.relpath(Path(path).resolve(), folder))}")

        before, options = [], self.options | more
        if options.get("home") is not None:
            copy = call("shutil.copytree", from_test(options["home"]), Code('tmp_path / "home"'))
            before, options["home"] = [f"home = {copy}"], Code("home")
        if options.get("cwd") is not None:
            options["cwd"] = from_test(options["cwd"])
        if isinstance(sandbox := options.get("sandbox"), Mapping) and "allow_write" in sandbox:
            access = checked_sandbox(cast("SandboxOptions", sandbox)) or Access()
            options["sandbox"] = {**sandbox, "allow_write": list(map(from_test, access.folders))}
        options["sandbox"] = None if options.get("sandbox", False) is False else options["sandbox"]
        options["background"] = options.get("background") or None
        options["files"] = {
            name: Code(f"({from_test(each)}).read_bytes()") if isinstance(each, Path) else each
            for name, each in (options.get("files") or {}).items()
        } or None
        search = [Path(each).resolve() for each in options.get("search") or ()]
        options["search"] = None if search in ([], [folder]) else list(map(from_test, search))
        return [*before, f"app = {call('terminal.launch', self.command, **options)}"]
