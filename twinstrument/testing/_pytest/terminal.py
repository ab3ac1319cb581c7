"""The object that the `terminal` fixture gives to a test."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, Unpack, cast

import pytest

from twinstrument.testing._pytest import launcher, stash
from twinstrument.testing._tree.texts import TextMatch
from twinstrument.testing.app import App
from twinstrument.testing.launching import Command, LaunchOptions

__tracebackhide__ = True


class Terminal:
    """The `terminal` fixture. Every app that it launches is closed after the test."""

    def __init__(self, request: pytest.FixtureRequest, folders: pytest.TempPathFactory) -> None:
        self._item: pytest.Item = request.node
        self._folders = folders
        self._apps: list[App] = []

    def launch(self, command: Command, **options: Unpack[LaunchOptions]) -> App:
        """Like `twinstrument.testing.launch`, with the same options, and defaults from pytest.

        `size`, `timeout`, `background` and `warm` follow pytest's options and settings, and so
        does `trace` unless it is a file or None. `search` is the test's folder and pytest's root.
        """
        app = launcher.launch_in(self._item, self._folders, command, options)
        self._apps.append(app)
        launcher.enlist(self._item, app)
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
        `options` are those of `launch`, but `sandbox` and `warm` are on by default.
        """
        from twinstrument.testing._generate.exploring import in_pytest
        from twinstrument.testing._generate.exploring.explorer import Explorer
        from twinstrument.testing._generate.exploring.moves import Permissions
        from twinstrument.testing._generate.scratch import Scratch

        def launch(**each: Any) -> App:
            self.launch(command, **each)
            stash.attempt_of(self._item).apps.pop()
            return self._apps.pop()  # the explorer closes it, and expects its crash

        options = {"sandbox": True, "warm": True} | options
        options = dict(launcher.with_settings(self._item, cast("LaunchOptions", options)))
        limits = Permissions(
            in_pytest.listed(avoid), in_pytest.listed(keys), in_pytest.listed(lines)
        )
        app = Scratch(command, options)
        explorer = Explorer(
            launch, app, limits, seconds, seed, moves, first, allowing=in_pytest.allowing
        )
        file = launcher.trace_file(self._item)
        output = file.with_name(f"found_{file.stem.replace('-', '_')}.py")
        return in_pytest.explore(explorer, output)

    def _close(self) -> None:
        has_failed = stash.attempt_of(self._item).has_failed
        with ExitStack() as stack:  # each is closed, whatever the others raise
            for app in self._apps:
                stack.callback(app._close, fails_on_crash=not (has_failed or app._is_judged))
