"""Take our hooks back as the process exits, so that it ends as it does without us.

Python runs the app's finalizers while `print` and the globals still work, unless something that
outlives the modules leads to its objects. An audit hook, a fork hook, a thread's stack and a
function in `threading` or `logging` all outlive them, and each of ours leads to the whole app.

Python 3.8 runs this module too, for `setup=`.
"""

from __future__ import annotations

import atexit
import os
from collections.abc import Callable
from functools import partial
from typing import Any

_undoings: list[Callable[[], object]] = []


def replace(owner: object, name: str, value: object) -> None:
    """Set an attribute until the exit. If the app has replaced it by then, the app's stays."""
    original = getattr(owner, name)

    def undo() -> None:
        if getattr(owner, name, None) is value:
            setattr(owner, name, original)

    setattr(owner, name, value)
    _undoings.append(undo)


def revocable(hook: Callable[..., object]) -> Callable[..., object]:
    """Wrap a hook that Python keeps for ever. The wrapper adds no frame, and drops it at exit."""
    wrapper: Any = partial(hook)
    does_nothing = "".format  # it takes any arguments, and has no globals
    _undoings.append(partial(wrapper.__setstate__, (does_nothing, (), {}, None)))
    return wrapper  # type: ignore[no-any-return]


def at_fork(**hooks: Callable[[], object]) -> None:
    """`os.register_at_fork`, until the exit."""
    if hasattr(os, "register_at_fork"):  # Windows has none
        os.register_at_fork(**{when: revocable(hook) for when, hook in hooks.items()})


def at_exit(undo: Callable[[], object]) -> None:
    """Call `undo` after the app's exit handlers, and after those of ours that still report."""
    _undoings.append(undo)


@atexit.register
def _detach() -> None:
    while _undoings:
        _undoings.pop()()
