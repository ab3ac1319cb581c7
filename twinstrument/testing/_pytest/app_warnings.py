"""`--terminal-warnings`: issue the apps' warnings again in pytest's process, under its filters."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable
from contextlib import suppress
from operator import attrgetter

import pytest

from twinstrument.testing._protocol.messages import AppWarning
from twinstrument.testing._tree.texts import printable
from twinstrument.testing.app import App

__tracebackhide__ = True


def issue_warnings(apps: Iterable[App], *, may_fail: bool) -> None:
    """Fail the test for those that a filter makes errors. Without `may_fail`, only list them."""
    errors = []
    for driver in (app._driver for app in apps):
        with driver.session.lock:
            driver.session.drain()
            reported = driver.session.control.take(AppWarning)
        for each in reported:
            warning = _rebuilt(each, printable(driver.secrets.hidden_in(each.text)))
            place = type(warning), each.file, each.line
            try:
                warnings.warn_explicit(warning, *place, each.module)
            except Warning:
                if may_fail:
                    errors.append(warnings.formatwarning(warning, *place))
                else:
                    warnings.showwarning(warning, *place)
    if errors:
        opening = "pytest's filters make errors of these warnings of the app:\n"
        pytest.fail(opening + "".join(errors), pytrace=False)


def _rebuilt(reported: AppWarning, text: str) -> Warning:
    """Return a warning of the nearest class that this process has imported.

    pytest imports each class that a filter names, so nothing of the app's need be imported here.
    """
    for index, (module, name) in enumerate(reported.classes):
        with suppress(Exception):  # it is missing here, or its text needs more
            category = attrgetter(name)(sys.modules[module])
            if issubclass(category, Warning) and module != "__main__":
                shown = f"{text} [{reported.classes[0][1]}]" if index else text
                warning: Warning = category.__new__(category, shown)  # it may take other arguments
                if str(warning).startswith(text):
                    return warning
    return Warning(text)
