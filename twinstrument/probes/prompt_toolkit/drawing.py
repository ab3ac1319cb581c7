"""Which characters of its content a Window drew, and where."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING

from twinstrument.model.ir import Run
from twinstrument.probes.prompt_toolkit.text import cell_width, plain

if TYPE_CHECKING:
    from prompt_toolkit.layout.containers import WindowRenderInfo

    from twinstrument.probes.prompt_toolkit.recording import Drawn


def window_runs(drawn: Drawn, only_line: str | None = None) -> tuple[Run, ...]:
    """Return what a window drew of its content, in its own coordinates.

    A caller that has the text of its `only_line` saves reading it again.
    """
    info, runs = drawn.info, []
    if info is not None:
        origin = drawn.position.ypos, drawn.position.xpos
        if only_line is not None:
            return tuple(line_runs(info, info.vertical_scroll, only_line, 0, origin))
        for number, fragments in enumerate(drawn.lines or (), info.vertical_scroll):
            runs += line_runs(info, number, plain(fragments), 0, origin)
    return tuple(runs)


def line_runs(
    info: WindowRenderInfo, line: int, text: str, start: int, origin: tuple[int, int]
) -> list[Run]:
    """Return what was drawn of `text`, which begins at character `start` of a line."""
    if not (words := text.strip()):
        return []
    cells, (top, left) = info._rowcol_to_yx, origin
    start += len(text) - len(text.lstrip())
    first, last = cells.get((line, start)), cells.get((line, start + len(words) - 1))
    if first is not None and last is not None and first[0] == last[0]:
        return [Run(first[0] - top, first[1] - left, cell_width(words), words)]
    runs = []
    indexes = (index for index in range(start, start + len(words)) if (line, index) in cells)
    for row, group in groupby(indexes, lambda index: cells[line, index][0]):
        on_row = list(group)
        part = words[on_row[0] - start : on_row[-1] - start + 1]
        runs.append(Run(row - top, cells[line, on_row[0]][1] - left, cell_width(part), part))
    return runs
