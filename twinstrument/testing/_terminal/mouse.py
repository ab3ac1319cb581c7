"""Mouse reports, in the encoding that the app has asked its terminal for."""

from __future__ import annotations

from collections.abc import Callable

Position = tuple[int, int]
"""A cell's row and column, from zero."""

Modes = Callable[[int], bool]

LEFT, WHEEL_UP, WHEEL_DOWN = 0, 64, 65
_RELEASE = 3  # the older encodings do not say which button
_TRACKING = (1000, 1002, 1003)
_UTF8, _SGR, _URXVT = 1005, 1006, 1015
_OFFSET = 32


def is_on(mode: Modes) -> bool:
    return any(map(mode, _TRACKING))


def press(mode: Modes, button: int, cell: Position) -> bytes:
    row, column = cell[0] + 1, cell[1] + 1
    if mode(_SGR):
        return f"\x1b[<{button};{column};{row}M".encode()
    if mode(_URXVT):
        return f"\x1b[{button + _OFFSET};{column};{row}M".encode()
    report = "\x1b[M" + "".join(chr(number + _OFFSET) for number in (button, column, row))
    if mode(_UTF8):
        return report.encode()
    if max(row, column) + _OFFSET > 0xFF:
        raise ValueError("the app's mouse encoding ends at cell 223; launch it at a smaller size")
    return report.encode("latin-1")


def click(mode: Modes, cell: Position) -> bytes:
    down = press(mode, LEFT, cell)
    return down + (down[:-1] + b"m" if mode(_SGR) else press(mode, _RELEASE, cell))
