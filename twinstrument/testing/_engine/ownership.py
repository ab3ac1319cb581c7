"""Tell when a process that the app started has the screen, so that the app's tree is not of it."""

from __future__ import annotations

from twinstrument.testing._engine.errors import NotKnown
from twinstrument.testing._engine.session import Session
from twinstrument.testing._protocol.texts import printable
from twinstrument.testing._terminal import procfs


def require_own_screen(session: Session) -> None:
    """Raise if a child reads the terminal, or is alive and the screen is not the last frame's.

    An app need not stop its framework's screen to run an editor, so a tree alone proves nothing.
    """
    control = session.control
    if not (control.connected and session.frames):
        return
    has_tree = bool(session.last.snapshot["nodes"])
    is_overwritten = (
        has_tree
        and session.output_length > session.output_length_at_marker
        and session.screen().text != session.last.screen.text
    )
    if has_tree and not is_overwritten and control.loop.state == "settled":
        return  # the usual case, which must not cost a look at /proc
    if not (children := procfs.descendants(control.pid)):
        return
    readers = [each.pid for each in session.process.foreground().readers if each.pid in children]
    if readers or is_overwritten:
        who = f"({printable(children[readers[0]])}) has" if readers else "may have"
        raise NotKnown(
            f"the tree is not known while a child process {who} the screen; "
            "app.press() and expect(app).to_contain_text() still work"
        )
