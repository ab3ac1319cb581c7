"""Send one crash to the driver."""

from __future__ import annotations

import traceback

from twinstrument.channel import control, detaching

reported_early: list[BaseException] = []
"""The exceptions of tasks that are still referenced. Each is logged once its task is freed."""
detaching.at_exit(reported_early.clear)


def is_crash(error: BaseException | None) -> bool:
    """Tell whether an exception is anything but a request to stop."""
    if isinstance(error, BaseExceptionGroup):
        return any(map(is_crash, error.exceptions))
    return error is not None and not isinstance(error, KeyboardInterrupt | SystemExit)


def report(error: BaseException | None, *, fatal: bool = False, text: str = "") -> None:
    """Report a crash. `fatal` says that it ends the process. `text` replaces its traceback."""
    is_known = not fatal and any(error is each for each in reported_early)
    if control.channel is not None and is_crash(error) and not is_known:
        control.send("error", traceback=text or formatted(error), fatal=fatal)


def formatted(error: BaseException | None) -> str:
    return "".join(traceback.format_exception(error))
