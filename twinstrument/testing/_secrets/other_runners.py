"""Hide secrets in what unittest and behave report, and in the traceback that ends a script.

None of them has a hook for its reports, so the one place where each makes that text is wrapped.
"""

from __future__ import annotations

import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr
from functools import cache, wraps
from io import StringIO
from typing import Any

from twinstrument.testing import _current
from twinstrument.testing._secrets.in_variables import withhold, withhold_in_frames
from twinstrument.testing._secrets.secrets import Secrets, end_test_without_apps
from twinstrument.testing._secrets.streams import HidingStream

_redirecting = threading.RLock()


def watch() -> None:
    """Outside a pytest test, wrap the runners that are loaded. With no secret, nothing changes."""
    if not _current.test.is_known:
        _wrap_all()


@cache
def _wrap_all() -> None:
    sys.excepthook = _hiding_hook(sys.excepthook, lambda _kind, error, _traceback: error)
    threading.excepthook = _hiding_hook(threading.excepthook, lambda caught: caught.exc_value)
    if unittest := sys.modules.get("unittest"):
        _wrap_unittest(unittest.TestResult)
    if model := sys.modules.get("behave.model"):
        _wrap_behave(model)


def _secrets_of(error: BaseException | None) -> Secrets:
    """Return the test's secrets, with those that the frames of an error and its causes hold."""
    secrets, seen = _current.test.shared(Secrets), set[int]()
    while error is not None and id(error) not in seen and secrets.has_apps:
        seen.add(id(error))
        withhold_in_frames(secrets, traceback.walk_tb(error.__traceback__))
        error = error.__cause__ or error.__context__
    return secrets


def _hiding_hook(hook: Callable[..., Any], error_in: Callable[..., Any]) -> Callable[..., None]:
    @wraps(hook)
    def hiding(*arguments: Any) -> None:
        if not (secrets := _secrets_of(error_in(*arguments))):
            hook(*arguments)
            return
        with _redirecting:
            try:
                with redirect_stderr(printed := StringIO()):
                    hook(*arguments)
            finally:
                print(secrets.hidden_in_traceback(printed.getvalue()), end="", file=sys.stderr)

    return hiding


def _wrap_unittest(result: Any) -> None:
    start, stop = result.startTest, result.stopTest
    describe, add_subtest = result._exc_info_to_string, result.addSubTest
    streams = [
        HidingStream(each, _hidden_print) for each in (sys.__stdout__, sys.__stderr__) if each
    ]

    def start_test(self: Any, test: Any) -> None:
        end_test_without_apps()
        filter_prints(is_on=True)
        start(self, test)

    def stop_test(self: Any, test: Any) -> None:
        stop(self, test)  # with `--buffer`, this prints what a failed test has printed
        filter_prints(is_on=False)

    def filter_prints(*, is_on: bool) -> None:
        for each in streams:
            each.stop()
            if is_on:
                each.start()

    def hiding_description(self: Any, error: Any, test: Any) -> str:
        return _secrets_of(error[1]).hidden_in_traceback(describe(self, error, test))

    def add_hidden_subtest(self: Any, test: Any, subtest: Any, error: Any) -> None:
        """Its parameters are printed at the end of the run, when its secrets are forgotten."""
        if error is not None and (secrets := _secrets_of(error[1])).has_apps:
            withhold(secrets, subtest.params, ())
            shown = secrets.hidden_in_source(subtest._subDescription())
            subtest._subDescription = lambda: shown
        add_subtest(self, test, subtest, error)

    result.startTest, result.stopTest = start_test, stop_test
    result._exc_info_to_string, result.addSubTest = hiding_description, add_hidden_subtest
    filter_prints(is_on=_is_inside("TestCase.run"))


def _is_inside(function: str) -> bool:
    frames = traceback.walk_stack(sys._getframe())
    return any(frame.f_code.co_qualname == function for frame, _ in frames)


def _hidden_print(text: str) -> str:
    if _is_inside("Pdb.interaction"):  # someone at the keyboard has asked for this
        return text
    if (secrets := _secrets_of(sys.exception())).has_apps:
        withhold_in_frames(secrets, traceback.walk_stack(sys._getframe()))
    return secrets.hidden_in_output(text) if secrets else text


def _wrap_behave(model: Any) -> None:
    def hidden(text: Any) -> Any:
        return text and _secrets_of(sys.exception()).hidden_in_traceback(text)

    def hidden_error(error: BaseException | None) -> object:
        """JUnit's file gets the name of its class, and its message."""
        if error is None or (shown := hidden(str(error))) == str(error):
            return error
        return type(type(error).__name__, (Exception,), {})(shown)

    _filter_attribute(model.Step, "error_message", hidden)
    _filter_attribute(model.Step, "exception", hidden_error)
    for name in ("stdout", "stderr", "log") if hasattr(model, "Captured") else ():
        _filter_attribute(model.Captured, name, hidden)


def _filter_attribute(owner: type, name: str, shown: Callable[[Any], object]) -> None:
    def store(self: object, value: object) -> None:
        vars(self)[name] = shown(value)

    setattr(owner, name, property(lambda self: vars(self).get(name), store))
