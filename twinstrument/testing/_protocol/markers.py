"""Find frame markers in a terminal's byte stream, however it was cut into reads."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import zip_longest

from termwright.marker import MARKER_OSC_CODE

_OPENING = b"\x1b]%d;" % MARKER_OSC_CODE
_PAYLOAD = rb"([^\x07\x1b]{0,128})"
_MARKER = re.compile(re.escape(_OPENING) + _PAYLOAD + rb"(?:\x07|\x1b\\)")
_UNFINISHED = re.compile(
    b"(?:%s)\\Z"
    % b"|".join(
        [re.escape(_OPENING) + _PAYLOAD + b"\x1b?"]
        + [re.escape(_OPENING[:length]) for length in range(1, len(_OPENING))]
    )
)
_LONGEST = len(_OPENING) + 128 + 1
_CONTEXT_BYTES = 40


def first_difference(output: bytes, plain: bytes) -> str:
    """Say where an app's output departs from what it writes without a probe."""
    pairs = enumerate(zip_longest(output, plain))
    offset = next(index for index, (one, other) in pairs if one != other)
    near = slice(max(offset - _CONTEXT_BYTES, 0), offset + _CONTEXT_BYTES)
    return f"the output differs at byte {offset}: {output[near]!r}, but plain it is {plain[near]!r}"


class MarkerScanner:
    def __init__(self) -> None:
        self._held = b""

    def split(self, data: bytes) -> Iterator[tuple[bytes, str | None]]:
        """Yield the stream in pieces, each with its payload if it has the form of a marker."""
        data, position = self._held + data, 0
        for marker in _MARKER.finditer(data):
            yield data[position : marker.start()], None
            yield marker[0], marker[1].decode("latin-1")
            position = marker.end()
        unfinished = _UNFINISHED.search(data, max(position, len(data) - _LONGEST))
        end = unfinished.start() if unfinished else len(data)
        self._held = data[end:]
        yield data[position:end], None

    def flush(self) -> bytes:
        """Return what was held back because it might have become a marker."""
        held, self._held = self._held, b""
        return held
