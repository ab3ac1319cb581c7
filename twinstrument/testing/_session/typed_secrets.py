"""Notice input that goes where it is not shown, and say what a report may show of typed text."""

from __future__ import annotations

from twinstrument.testing._secrets.secrets import HIDDEN, Secrets
from twinstrument.testing._session.session import Session
from twinstrument.testing._tree.texts import quoted


class TypedSecrets:
    """Follows a session's input. Use it with the session's lock held."""

    def __init__(self, session: Session, secrets: Secrets) -> None:
        self._session, self._secrets = session, secrets
        session.on_input.append(self._follow)

    def redact(self, text: str, *, is_key: bool = False) -> str:
        """Return text that is about to be typed, as a report may show it."""
        session = self._session
        focused = session.last.tree.focused if session.has_tree else None
        if (focused is not None and focused.masked) or self._reads_a_line_unechoed:
            return HIDDEN
        if focused is None and not (is_key and session.has_tree):
            return HIDDEN  # it may be `getpass` that reads it
        return quoted(text)

    @property
    def _reads_a_line_unechoed(self) -> bool:
        process = self._session.process
        return process.line_buffered and not process.echoes

    def _follow(self, data: bytes) -> None:
        session, field = self._session, None
        if data.startswith(b"\x1b") and b"200~" not in data and not self._secrets:
            return  # there is nothing to edit yet, and a large tree is slow to build
        if self._reads_a_line_unechoed:
            field = "line"
        elif session.has_tree and (node := session.last.tree.focused) and node.masked:
            field = f"{session.channels.owner.session_id} {node.id}"
        if field is not None:
            keys, screen = (
                data.decode(session.emulator.encoding, "replace"),
                session.last_input.screen.text,
            )
            self._secrets.add_keys(session.started, field, keys, screen)
