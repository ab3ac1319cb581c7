"""The `terminal_factory` fixture: apps that outlive a test, and belong to each that uses them."""

from __future__ import annotations

import inspect
from contextlib import suppress
from pathlib import Path
from typing import Any, Unpack

import pytest

from twinstrument.testing._pytest import launcher, stash
from twinstrument.testing._pytest.app_warnings import issue_warnings
from twinstrument.testing._query.errors import Never
from twinstrument.testing._steps.driver import StepListener
from twinstrument.testing._steps.step import Step
from twinstrument.testing.app import App
from twinstrument.testing.launching import Command, LaunchOptions

__tracebackhide__ = True


class TerminalFactory:
    """The `terminal_factory` fixture, for an app that several tests share."""

    def __init__(self, request: pytest.FixtureRequest, folders: pytest.TempPathFactory) -> None:
        self._request, self._folders = request, folders
        self._shared: list[_SharedApp] = []

    def launch(self, command: Command, **options: Unpack[LaunchOptions]) -> App:
        """Like `terminal.launch`, for a fixture of a class, a module, a package or the session.

        The app is closed when that fixture ends. One that is launched anywhere else runs until the
        session ends. Each test that uses it is checked for crashes, and has a trace of its own.
        """
        config = self._request.config
        item, fixture = config.stash[stash.ITEM], config.stash.get(stash.FIXTURE, None)
        if item is None:
            raise RuntimeError(
                "terminal_factory.launch() needs a running test; call it in a fixture"
            )
        owner = fixture if fixture and fixture.scope != "function" else self._request
        if options.get("search") is None:  # whichever test comes first, the script is the same
            options["search"] = [*_folder_of(fixture), item.path.parent, config.rootpath]
        app = launcher.launch_in(item, self._folders, command, options)
        shared = _SharedApp(app, owner, has_own_trace=options.get("trace", ...) is not ...)
        shared.join(item)
        self._shared.append(shared)
        owner.addfinalizer(shared.close)
        return app

    def _begin_call(self, item: pytest.Item) -> None:
        """A test that asks for the fixture may reach its app without a step, as through a file."""
        for shared in self._shared:
            if shared.fixture in getattr(item, "fixturenames", ()):
                shared.begin_test()

    def _end_call(self) -> None:
        for shared in self._shared:
            shared.require_no_earlier_crash()

    def _end_test(self) -> None:
        self._shared = [each for each in self._shared if not each.app._driver.session.closed]
        for shared in self._shared:
            shared.leave()


class _SharedApp(StepListener):
    """Joins the running test at the app's first step in it."""

    def __init__(self, app: App, owner: pytest.FixtureRequest, *, has_own_trace: bool) -> None:
        self.app, self._driver, self._config = app, app._driver, owner.config
        self.fixture = None if owner.fixturename == "terminal_factory" else owner.fixturename
        self._has_own_trace = has_own_trace
        self._tracer = None if has_own_trace else app._tracer  # if it is begun anew in each test
        self._item: pytest.Item | None = None
        self._crashed_in: str | None = None
        self._has_made_step = self._is_closing = False
        self._driver.listeners.insert(0, self)

    def before_step(self, step: Step) -> None:
        self._has_made_step |= bool(step.kind)
        if not self._is_closing:
            self.begin_test()

    def begin_test(self) -> None:
        item = self._config.stash.get(stash.ITEM, None)
        if item is None or self._item is not None or self._driver.session.closed:
            return
        if self._tracer:
            self._tracer.restart(launcher.new_trace(item))
        self.join(item)

    def join(self, item: pytest.Item) -> None:
        self._item = item
        run_folder = self._driver.runner.run_folder
        self._driver.runner = launcher.runner_for(
            item, run_folder, has_own_trace=self._has_own_trace
        )
        launcher.enlist(item, self.app, with_trace=not self._has_own_trace)

    def require_no_earlier_crash(self) -> None:
        """The screen that a crash has left may satisfy a later test."""
        if self._crashed_in and self._has_made_step and not self._driver.session.closed:
            with self._driver.step("", "The end of the test", None):
                raise Never(f"the shared app had already crashed, in {self._crashed_in}")

    def leave(self) -> None:
        if self._item is None:
            return
        with self._driver.session.lock:
            self._driver.session.channels.logs.clear()
            self._driver.session.denials.clear()
            self._driver.state.crashes.end_test()
            if self._driver.state.crashes.ended_the_app():
                self._crashed_in = self._crashed_in or self._item.nodeid
        self._item, self._has_made_step = None, False
        if self._tracer:
            self._tracer.restart(self._tracer.trace.file)
            self._driver.runner = self._driver.runner._replace(writes_trace_on_close=False)

    def close(self) -> None:
        """A test that has not used the app gets its trace only if it has crashed meanwhile."""
        self._is_closing = True
        has_failed = self._item is not None and stash.attempt_of(self._item).has_failed
        try:
            self.app._close(fails_on_crash=not (has_failed or self.app._is_judged))
            issue_warnings([self.app], may_fail=not has_failed)
        except AssertionError:
            if self._item is None and (item := self._config.stash.get(stash.ITEM, None)):
                if self._tracer:
                    self._tracer.trace.file = launcher.new_trace(item)
                self.join(item)
            raise


def _folder_of(fixture: Any) -> list[Path]:
    """Return the folder of the file that defines a fixture, if that can be told."""
    with suppress(AttributeError, TypeError):
        return [Path(inspect.getfile(inspect.unwrap(fixture._fixturedef.func))).parent]
    return []
