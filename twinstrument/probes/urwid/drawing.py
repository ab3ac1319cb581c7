"""The text on the canvases under a widget, and where it stands."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from twinstrument.model.ir import Run, clipped
from twinstrument.probes.urwid.members import within
from twinstrument.probes.urwid.records import WRAPPED, Box, Placement

_DECODED_BYTES = 1 << 18  # far past any string limit, so a longer text is still seen to be too long


def decoded(text: str | bytes) -> str:
    """Return a text as urwid shows it: bytes are in the encoding that it was told to use."""
    if isinstance(text, str):
        return text
    if text.isascii():
        return text[:_DECODED_BYTES].decode()
    from urwid.util import get_encoding

    return text[:_DECODED_BYTES].decode(get_encoding(), "replace")


def runs_of(box: Box, skips: Callable[[Any], bool]) -> tuple[Run, ...] | None:
    """Return the text in a box, but for the widgets that it `skips`. None if it is not known."""
    return _runs((box, 0, 0, None, WRAPPED), skips)


def runs_of_part(box: Box, part: Any, content: Any) -> tuple[Run, ...] | None:
    """Return the text of one widget in a box. It is not looked for inside `content`."""
    found = _find(box, part, content)
    return () if found is None else _runs(found, lambda widget: False)


def _find(box: Box, part: Any, content: Any) -> Placement | None:
    for placement in box.placements or ():
        inner = placement[0]
        if inner.widget is part:
            return placement
        if inner.widget is not content and (found := _find(inner, part, content)):
            return within(placement, found)
    return None


def _runs(placement: Placement, skips: Callable[[Any], bool]) -> tuple[Run, ...] | None:
    runs: list[Run] = []
    for leaf, top, left, clip, _ in _leaves(placement, skips):
        if leaf.placements is None:
            return None
        own = []
        for row, line in enumerate(leaf.lines or (), top):
            if not isinstance(line, bytes):
                return None
            # A canvas pads each line to its width, so the blanks say where the text stands.
            if stripped := line.strip(b" "):
                column = left + len(line) - len(line.lstrip(b" "))
                own.append(
                    Run(row, column, leaf.width - len(line) + len(stripped), decoded(stripped))
                )
        runs += own if clip is None else clipped(own, clip)
    return tuple(runs)


def _leaves(placement: Placement, skips: Callable[[Any], bool]) -> Iterator[Placement]:
    box = placement[0]
    if not box.placements:
        yield placement
    for inner in box.placements or ():
        if not skips(inner[0].widget):
            yield from _leaves(within(placement, inner), skips)
