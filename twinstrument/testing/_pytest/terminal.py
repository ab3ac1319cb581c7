"""The object that the `terminal` fixture gives to a test."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Unpack, cast

import pytest

from twinstrument.testing._process.environment import StrPath
from twinstrument.testing._pytest import stash
from twinstrument.testing._steps.driver import Runner
from twinstrument.testing._trace.traced_test import TracedTest
from twinstrument.testing._tree.texts import TextMatch
from twinstrument.testing.app import App
from twinstrument.testing.launching import Command, LaunchOptions, launch_for

__tracebackhide__ = True

_LONGEST_FILE_NAME = 100


class Terminal:
    """The `terminal` fixture. Every app that it launches is closed after the test."""

    def __init__(self, request: pytest.FixtureRequest, folders: pytest.TempPathFactory) -> None:
        self._request, self._folders = request, folders
        self._apps: list[App] = []

    def launch(self, command: Command, **options: Unpack[LaunchOptions]) -> App:
        """Like `twinstrument.testing.launch`, with the same options, and defaults from pytest.

        `timeout` follows `--terminal-timeout`, and `trace` follows `--terminal-trace` unless it is
        a file or None. `search` is the test's folder and pytest's root. `warm` follows
        `--terminal-warm`.
        """
        config = self._request.config
        mode = config.getoption("terminal_trace") if options.get("trace", ...) is ... else "on"
        options = self._with_defaults(options)
        runner = Runner(
            snapshot_folder=self._request.path.parent,
            updates_snapshots=config.getoption("terminal_update_snapshots"),
            reports_traces=True,
            writes_trace_on_close=mode != "retain-on-failure",
        )
        certifies = config.getoption("terminal_certify")
        app = launch_for(
            runner,
            command,
            options,
            before_start=partial(self._certify, options["search"]) if certifies else None,
            warm_modules=config.getini("terminal_warm_modules"),
            on_cold=lambda text: self._request.node.user_properties.append(
                (stash.COLD_PROPERTY, text)
            ),
        )
        self._apps.append(app)
        if app._tracer is not None:
            first = TracedTest(self._request.node.nodeid, config.rootpath)
            self._request.node.stash.setdefault(stash.TRACES, first).add(app._driver, app._tracer)
        return app

    def explore(
        self,
        command: Command,
        *,
        seconds: float = 60,
        moves: int | None = None,
        first: bool = False,
        seed: int | None = None,
        avoid: Sequence[TextMatch] = (),
        keys: Sequence[str] = (),
        lines: Sequence[str] = (),
        **options: Any,
    ) -> str:
        """Press the app's real buttons, and fail on a crash or a hang. Return what was covered.

        It stops after `seconds`, after `moves`, or with `first` at a finding. `avoid` names what
        to leave alone, `keys` more keys to press, and `lines` what may be submitted at a prompt.
        `options` are those of `launch`.
        """
        from twinstrument.testing._generate.exploring import in_pytest
        from twinstrument.testing._generate.exploring.explorer import Explorer
        from twinstrument.testing._generate.exploring.moves import Limits
        from twinstrument.testing._generate.scratch import Scratch

        def launch(**each: Any) -> App:
            self.launch(command, **each)
            return self._apps.pop()  # the explorer closes it, and expects its crash

        if options.get("search") is None:
            options["search"] = [self._request.path.parent, self._request.config.rootpath]
        limits = Limits(in_pytest.listed(avoid), in_pytest.listed(keys), in_pytest.listed(lines))
        scratch = Scratch(command, options)
        explorer = Explorer(in_pytest.starter(launch, scratch), limits, seconds, seed, moves, first)
        file = self._trace_file()
        output = file.with_name(f"found_{file.stem.replace('-', '_')}.py")
        return in_pytest.explore(explorer, scratch, output)

    def _with_defaults(self, given: LaunchOptions) -> LaunchOptions:
        """Fill in the options that pytest decides, where the test gave none or None."""
        config = self._request.config
        defaults: LaunchOptions = {
            "timeout": config.getoption("terminal_timeout"),
            "search": [self._request.path.parent, config.rootpath],
            "warm": config.getoption("terminal_warm"),
        }
        unset = {name: value for name, value in defaults.items() if given.get(name) is None}
        options = given | cast("LaunchOptions", unset)
        if options.get("home") is None:
            options["home"] = self._folders.mktemp("home")
        if folders := config.getini("pythonpath"):  # the app imports what its tests can
            paths = filter(None, [*map(str, folders), os.environ.get("PYTHONPATH")])
            options["env"] = {"PYTHONPATH": os.pathsep.join(paths), **(options.get("env") or {})}
        if options.get("trace", ...) is ...:
            options["trace"] = None
            if config.getoption("terminal_trace") != "off":
                options["trace"] = file = self._trace_file()
                file.unlink(missing_ok=True)  # an earlier run's would mislead
        return options

    def _certify(self, search: Sequence[StrPath], python: str, import_path: str) -> None:
        from twinstrument.testing._pytest.certifying import certify_unknown

        shared = self._folders.getbasetemp()
        if hasattr(self._request.config, "workerinput"):  # xdist gives each worker a subfolder
            shared = shared.parent
        projects = [Path(folder).absolute() for folder in search] or [Path.cwd()]
        for outcome in certify_unknown(python, import_path, projects, shared):
            self._request.node.user_properties.append((stash.CERTIFY_PROPERTY, outcome))

    def _trace_file(self) -> Path:
        config, test = self._request.config, self._request.node.nodeid
        # A parameter may be a password, so only its checksum goes into the name.
        name = re.sub(r"\W+", "-", test.partition("[")[0])[-_LONGEST_FILE_NAME:].strip("-")
        name += f"-{zlib.crc32(test.encode()):08x}"
        name += f"-{len(self._apps) + 1}" if self._apps else ""
        folder: Path = config.invocation_params.dir / config.getoption("terminal_output")
        return folder / f"{name}.html"

    def _close(self) -> None:
        has_failed = self._request.node.stash.get(stash.FAILED, False)
        with ExitStack() as stack:  # each is closed, whatever the others raise
            for app in self._apps:
                stack.callback(app._close, fails_on_crash=not has_failed)
