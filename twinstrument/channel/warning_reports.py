"""Tell our driver of the app's Python warnings, and let the app show only what it would have.

Python hands a warning to `warnings._showwarnmsg` unless a filter ignores it. So each filter of the
process that ignores something lets it through instead, and we drop it there. A filter that is set
inside `catch_warnings` stays as it is: that code expects its warning.
"""

from __future__ import annotations

import os
import sys
import traceback
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any

from twinstrument.channel import control, detaching

_OUR_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep
_MOST_WARNINGS = 1000  # a text that keeps changing must not flood the driver


class _WasIgnore(str):
    """The action of a filter that the app knows as "ignore"."""

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, ("ignore",)  # joblib, for one, sends the filters to its workers


_LET_THROUGH = _WasIgnore("default")


def watch() -> None:
    """Begin to report. Call it once, before the app's first line."""
    module: Any = warnings
    filters, show, seen = module.filters, module._showwarnmsg, set[object]()

    def replace_action(is_old: Callable[[str], bool], new: str) -> None:
        changed = ((new, *each[1:]) if is_old(each[0]) else each for each in filters)
        filters[:] = dict.fromkeys(changed)

    def let_through(add_filter: Callable[..., None]) -> Callable[..., None]:
        @wraps(add_filter)
        def add(*arguments: object, **options: object) -> None:
            add_filter(*arguments, **options)
            replace_action("ignore".__eq__, _LET_THROUGH)

        return add

    def report_and_show(warning: warnings.WarningMessage) -> None:
        name, key = _module_of(warning), (str(warning.message), warning.filename, warning.lineno)
        is_new = key not in seen and len(seen) < _MOST_WARNINGS
        if is_new and not (_is_recorded() or warning.filename.startswith(_OUR_FOLDER)):
            seen.add(key)
            _report(warning, name)
        if _action_for(warning, name) is not _LET_THROUGH:
            show(warning)

    replace_action("ignore".__eq__, _LET_THROUGH)
    for name in ("simplefilter", "filterwarnings"):
        detaching.replace(module, name, let_through(getattr(module, name)))
    detaching.replace(module, "_showwarnmsg", report_and_show)
    detaching.at_exit(lambda: replace_action(lambda action: action is _LET_THROUGH, "ignore"))


def _report(warning: warnings.WarningMessage, module: str) -> None:
    control.send(
        "warning",
        text=str(warning.message),
        classes=[[each.__module__, each.__qualname__] for each in warning.category.__mro__],
        file=warning.filename,
        line=warning.lineno,
        module=module,
    )


def _context() -> Any:
    """Return what `catch_warnings` has set for this thread or task, from Python 3.14 on."""
    return getattr(warnings, "_get_context", lambda: None)()


def _is_recorded() -> bool:
    """Tell whether `catch_warnings(record=True)` is collecting warnings in a list."""
    collector = getattr(vars(warnings)["_showwarnmsg_impl"], "__self__", None)
    return isinstance(collector, list) or getattr(_context(), "log", None) is not None


def _module_of(warning: warnings.WarningMessage) -> str:
    """Return the name by which filters know the code that a warning blames."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if frame.f_code.co_filename == warning.filename:
            return str(frame.f_globals.get("__name__", "<string>"))
    return warning.filename.removesuffix(".py")


def _action_for(warning: warnings.WarningMessage, module: str) -> object:
    """Return the action of the first filter that applies."""

    def matches(pattern: Any, text: str) -> object:
        if isinstance(pattern, str):  # as in Python's own filter for `__main__`
            return pattern == text
        return pattern is None or pattern.match(text)

    for action, text, category, name, line in list(
        getattr(_context(), "_filters", warnings.filters)
    ):
        is_here = matches(name, module) and line in (0, warning.lineno)
        is_this = issubclass(warning.category, category) and matches(text, str(warning.message))
        if is_here and is_this:
            return action
    return None
