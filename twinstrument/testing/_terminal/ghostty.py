"""Helpers for the parts of libghostty-vt that pyghostty leaves unwrapped."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from twinstrument.testing._terminal.bindings import Terminal, check, ffi, init_sized, lib

_SEQUENCE_BYTES = 128  # more than any key or mouse report takes


def new_handle(handle_type: str, prefix: str) -> Any:
    """Make an object that is freed when Python drops it."""
    handle = ffi.new(f"{handle_type}*")
    getattr(lib, f"{prefix}_new")(ffi.NULL, handle)
    return ffi.gc(handle[0], getattr(lib, f"{prefix}_free"))


def decoded(string: Any, encoding: str = "utf-8") -> str:
    """Return the text of a `GhosttyString`."""
    return str(ffi.buffer(string.ptr, string.len), encoding, "replace") if string.len else ""


def set_option(terminal: Terminal, name: str, value: object) -> None:
    option = getattr(lib, f"GHOSTTY_TERMINAL_OPT_{name}")
    check(lib.ghostty_terminal_set(terminal._t[0], option, value), f"set {name}")


class Formatter:
    """Reads a terminal's cells as plain text. pyghostty's own way formats each text twice."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._selection = init_sized("GhosttySelection")
        self._options = init_sized("GhosttyTerminalSelectionFormatOptions")
        self._options.emit = lib.GHOSTTY_FORMATTER_FORMAT_PLAIN
        self._options.selection = self._selection

    def text(self, start: Any, end: Any, *, unwrap: bool, trim: bool = True) -> str:
        """`start` and `end` are from `Terminal.ref`. `unwrap` joins soft wraps."""
        self._selection.start, self._selection.end = start[0], end[0]
        self._options.unwrap, self._options.trim = unwrap, trim
        data, length = ffi.new("uint8_t**"), ffi.new("size_t*")
        arguments = self._terminal._t[0], ffi.NULL, self._options[0], data, length
        check(lib.ghostty_terminal_selection_format_alloc(*arguments), "format")
        if not length[0]:
            return ""
        try:
            return str(ffi.buffer(data[0], length[0]), "utf-8")
        finally:
            lib.ghostty_free(ffi.NULL, data[0], length[0])


def encoded(encode: Callable[..., int], *arguments: object, text_bytes: int = 0) -> bytes:
    """Call an encoder whose last three parameters are a buffer, its size and the length used."""
    buffer, length = ffi.new("char[]", _SEQUENCE_BYTES + text_bytes), ffi.new("size_t*")
    if status := encode(*arguments, buffer, len(buffer), length):
        raise RuntimeError(f"Ghostty's encoder failed with status {status}")
    return bytes(ffi.buffer(buffer, length[0]))
