"""Tell when a process without a probe has the screen, and why it has none."""

from __future__ import annotations

import os
from contextlib import suppress

import psutil

from twinstrument.channel.control import ENDPOINT_VARIABLE
from twinstrument.testing._process import commands, injection
from twinstrument.testing._process.readers import is_childless
from twinstrument.testing._query.errors import NotKnown
from twinstrument.testing._session.session import Session
from twinstrument.testing._tree.texts import printable


def require_own_screen(session: Session) -> None:
    """Raise if a child reads the terminal, or is alive and the screen is not the last frame's.

    An app need not stop its framework's screen to run an editor, so a tree alone proves nothing.
    """
    control, channels = session.control, session.channels
    if not (control.connected and session.frame_count):
        return
    if channels.has_stale_tree:
        raise NotKnown(
            "the tree is not known, as a child process has drawn over it, and the app has not "
            "come back to its loop"
        )
    is_overwritten = session.is_overwritten
    owner = control.pid_of(channels.owner.session_id) or control.pid
    is_settled = control.settled_revision is not None and control.pid == owner
    if channels.has_tree and not is_overwritten and is_settled:
        return  # the usual case, which must not cost a look at the processes
    if is_childless(owner):
        return
    found = session.process.foreground()
    readers = [each.pid for each in found.readers if each.pid != owner]
    is_unseen = not (found.is_known or found.readers or channels.has_tree)  # any child may read
    if not ((readers or is_overwritten or is_unseen) and (children := _children(owner))):
        return
    readers = [pid for pid in readers if pid in children]
    if readers or is_overwritten or is_unseen:
        who = f"({_name(readers[0])}) has" if readers else "may have"
        reasons = control.statuses("uninstrumented", alive=True)
        reasons += filter(None, map(_why_unreached, readers if found.is_known else children))
        why = f": {printable(reasons[0])}" if reasons else ""
        raise NotKnown(
            f"the tree is not known while a child process {who} the screen{why}; "
            "app.press() and expect(app).to_contain_text() still work"
        )


def why_no_tree(session: Session, *, has_shown_a_tree: bool) -> str | None:
    """Of an app that has settled without a tree. None if it simply shows none, or may yet."""
    control, is_running = session.control, session.exit_status is None
    if failures := session.channels.failures():
        return f"the session has failed: {failures[0]}"
    reasons = control.statuses("uninstrumented", alive=is_running)
    has_left = is_running and session.process.pid in control.reporters - {*control.pids}
    if has_left and not (control.connected or reasons):
        return "the probe has left, as it does when the app calls exec; try children=True"
    is_between_frames = has_shown_a_tree and session.process.line_buffered
    if is_between_frames and (session.channels.connected or not reasons):
        return None
    if reasons:
        return f"there is no tree: {printable(reasons[0])}"
    if not is_running:
        return None
    foreground = session.process.foreground()
    pids = [each.pid for each in foreground.readers] or sorted(session.process.family())
    if reason := next(filter(None, map(_why_unreached, pids)), None):
        return f"there is no tree: {reason}"
    if session.channels.connected:
        return None
    if set(pids) & set(control.pids):
        return "no probe has connected; run `twinstrument doctor`"
    for reader in foreground.readers:
        has_prompt = has_shown_a_tree or reader.timeout is None
        if has_prompt and _python_arguments(reader.pid) is None:
            return f"there is no tree: {_name(reader.pid)} has the terminal, and is not Python"
    return None


def _why_unreached(pid: int) -> str | None:
    """Say what has kept us out of a Python process, if anything."""
    if (arguments := _python_arguments(pid)) is None:
        return None
    if flag := commands.barring_flag(commands.parse_python(arguments).flags):
        return (
            f"twinstrument cannot get into a Python that is started with {flag}; "
            "start it without that option"
        )
    try:
        environment = psutil.Process(pid).environ()
    except psutil.Error:
        return None
    if ENDPOINT_VARIABLE not in environment:
        return (
            "twinstrument cannot get into a Python that has not inherited its variables; launch "
            "with children=True, and do not clear the environment"
        )
    if injection.FOLDER not in environment.get("PYTHONPATH", "").split(os.pathsep):
        return (
            "twinstrument cannot get into a Python whose PYTHONPATH was replaced; keep what it "
            'had, as in PYTHONPATH="$PYTHONPATH:src"'
        )
    return None


def _python_arguments(pid: int) -> list[str] | None:
    with suppress(psutil.Error):
        if commands.is_python((process := psutil.Process(pid)).exe()):
            arguments: list[str] = process.cmdline()[1:]
            return arguments
    return None


def _children(pid: int) -> set[int]:
    """Return the live processes under this one that have not left its session."""
    found = set()
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error, OSError):
                is_alive = child.status() != psutil.STATUS_ZOMBIE
                if is_alive and os.getsid(child.pid) == os.getsid(pid):
                    found.add(child.pid)
    return found


def _name(pid: int) -> str:
    try:
        return printable(psutil.Process(pid).name())
    except psutil.Error:
        return "a program"
