"""Helpers for the parts of libghostty-vt that pyghostty leaves unwrapped."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyghostty import ffi, lib

_SEQUENCE_BYTES = 128  # more than any key or mouse report takes


def new_handle(handle_type: str, prefix: str) -> Any:
    """Make an object that is freed when Python drops it."""
    handle = ffi.new(f"{handle_type}*")
    getattr(lib, f"{prefix}_new")(ffi.NULL, handle)
    return ffi.gc(handle[0], getattr(lib, f"{prefix}_free"))


def encoded(encode: Callable[..., int], *arguments: object, text_bytes: int = 0) -> bytes:
    """Call an encoder whose last three parameters are a buffer, its size and the length used."""
    buffer, length = ffi.new("char[]", _SEQUENCE_BYTES + text_bytes), ffi.new("size_t*")
    if status := encode(*arguments, buffer, len(buffer), length):
        raise RuntimeError(f"Ghostty's encoder failed with status {status}")
    return bytes(ffi.buffer(buffer, length[0]))
