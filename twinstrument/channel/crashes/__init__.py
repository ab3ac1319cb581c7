"""Tell our driver of each exception that nobody handled.

Python, and each library that runs an app's callbacks, has a last resort at which it prints or logs
such an exception. Those places are watched.
"""

from __future__ import annotations

import atexit

from twinstrument.channel import diagnostics
from twinstrument.channel.crashes import interpreter, libraries, unfetched
from twinstrument.channel.crashes.reporting import report

__all__ = ["report", "report_outstanding", "watch"]


def watch() -> None:
    """Watch this process, and any fork of it that connects to the driver."""
    interpreter.watch()
    libraries.watch()
    unfetched.watch()
    atexit.register(report_outstanding)


def report_outstanding() -> None:
    """Report the exceptions that the app might yet have handled. The driver says when."""
    interpreter.report_the_one_in_the_hook()
    try:
        unfetched.report_all()
    except Exception as error:  # it reads private attributes of the app's libraries
        diagnostics.log(f"failed tasks could not be looked for: {error!r}")
