"""The window around the screen: its colours, size, title, bell and clipboard."""

from __future__ import annotations

from typing import Any

from twinstrument.testing._terminal.bindings import Terminal, ffi, lib
from twinstrument.testing._terminal.ghostty import decoded, set_option
from twinstrument.testing._terminal.screen import CELL_HEIGHT, CELL_WIDTH
from twinstrument.testing._terminal.themes import PALETTE, THEMES, Theme

_TERM = b"xterm-256color"


class Window:
    """Takes Ghostty's callbacks, which report what no cell shows and ask what only we know."""

    def __init__(self, terminal: Terminal, theme: Theme, encoding: str) -> None:
        self.title, self.bells = "", 0
        self.clipboard: str | None = None
        self._terminal, self._theme, self._encoding = terminal, theme, encoding
        self._callbacks = {  # C holds no reference to them
            "BELL": ffi.callback("GhosttyTerminalBellFn", self._ring),
            "TITLE_CHANGED": ffi.callback("GhosttyTerminalTitleChangedFn", self._retitle),
            "CLIPBOARD_WRITE": ffi.callback("GhosttyTerminalClipboardWriteFn", self._copy),
            "SIZE": ffi.callback("GhosttyTerminalSizeFn", self._tell_size),
            "COLOR_SCHEME": ffi.callback("GhosttyTerminalColorSchemeFn", self._tell_theme),
        }
        for name, callback in self._callbacks.items():
            set_option(terminal, name, callback)
        ink, paper = THEMES[theme]
        for name, colour in (("FOREGROUND", ink), ("BACKGROUND", paper), ("CURSOR", ink)):
            set_option(terminal, f"COLOR_{name}", ffi.new("GhosttyColorRgb*", colour))
        palette = ffi.new("GhosttyColorRgb[256]")
        lib.ghostty_color_palette_default(palette)
        palette[0 : len(PALETTE)] = PALETTE
        set_option(terminal, "COLOR_PALETTE", palette)
        term = ffi.new("uint8_t[]", _TERM)
        set_option(terminal, "TERMINFO_NAME", ffi.new("GhosttyString*", (term, len(_TERM))))

    def _ring(self, *_: object) -> None:
        self.bells += 1

    def _retitle(self, *_: object) -> None:
        self.title = decoded(self._terminal.get("title", "GhosttyString"))

    def _copy(self, _terminal: object, _: object, write: Any) -> None:
        if write.location == lib.GHOSTTY_CLIPBOARD_LOCATION_STANDARD:
            contents = write.contents[0 : write.contents_len] if write.contents_len else ()
            texts = (each.data for each in contents if decoded(each.mime).startswith("text/"))
            self.clipboard = next((decoded(text, self._encoding) for text in texts), "")
        reply = ffi.new("GhosttyClipboardWriteReply*")
        reply.size, reply.result = ffi.sizeof(reply[0]), lib.GHOSTTY_CLIPBOARD_WRITE_RESULT_SUCCESS
        write.reply(write, reply)

    def _tell_size(self, _terminal: object, _: object, size: Any) -> bool:
        size.columns, size.rows = self._terminal.size
        size.cell_width, size.cell_height = CELL_WIDTH, CELL_HEIGHT
        return True

    def _tell_theme(self, _terminal: object, _: object, scheme: Any) -> bool:
        scheme[0] = getattr(lib, f"GHOSTTY_COLOR_SCHEME_{self._theme.upper()}")
        return True
