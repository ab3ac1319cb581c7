"""A picture of a screen, which refers to no other file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby

from twinstrument.testing._cells.grid import text_of
from twinstrument.testing._cells.styles import fixed_value, hexadecimal
from twinstrument.testing._terminal.mouse import Position
from twinstrument.testing._terminal.screen import Colour, Row, Style
from twinstrument.testing._terminal.themes import PALETTE, THEMES, DefaultColours

_WIDTH, _HEIGHT, _BASELINE, _FONT_SIZE, _MARGIN = 9, 18, 14, 15, 10
_FONTS = "'DejaVu Sans Mono', Menlo, Consolas, 'Liberation Mono', monospace"
_FONT_STYLES = {
    "bold": ' font-weight="bold"',
    "italic": ' font-style="italic"',
    "faint": ' opacity="0.6"',
}
_RULES = {"overline": 0, "strikethrough": _HEIGHT // 2, "underline": _BASELINE + 2}


def render(
    rows: Sequence[Row],
    cursor: Position | None,
    title: str,
    colours: DefaultColours = THEMES["dark"],
) -> str:
    usual_ink, usual_paper = map(hexadecimal, colours)
    width, height = len(rows[0]) * _WIDTH + 2 * _MARGIN, len(rows) * _HEIGHT + 2 * _MARGIN
    backgrounds: list[str] = []
    texts: list[str] = []
    for index, row in enumerate(rows):
        for column, cells, style in _runs(row):
            ink = _colour(style.foreground, usual_ink)
            paper = _colour(style.background, usual_paper)
            if "inverse" in style.flags:
                ink, paper = paper, ink
            x, y, length = column * _WIDTH, index * _HEIGHT, len(cells) * _WIDTH
            if paper != usual_paper:
                backgrounds.append(_rectangle(x, y, length, _HEIGHT, paper))
            if "invisible" not in style.flags:
                texts += _texts(x, y, cells, style, ink)
                rules = (_RULES[flag] for flag in style.flags if flag in _RULES)
                texts += [_rectangle(x, y + down, length, 1, ink) for down in rules]
    if cursor is not None:
        texts.append(
            f'<rect x="{cursor[1] * _WIDTH}" y="{cursor[0] * _HEIGHT}" width="{_WIDTH}" '
            f'height="{_HEIGHT}" fill="#999999" opacity="0.7"/>'
        )
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="{_FONTS}" font-size="{_FONT_SIZE}">',
        f"<title>{_escaped(title)}</title>",
        f'<rect width="{width}" height="{height}" rx="6" fill="{usual_paper}"/>',
        f'<g transform="translate({_MARGIN} {_MARGIN})" shape-rendering="crispEdges">',
        *backgrounds,
        *texts,
        "</g>",
        "</svg>\n",
    ])  # fmt: skip


def _runs(row: Row) -> Iterator[tuple[int, Row, Style]]:
    column = 0
    for style, run in groupby(row, lambda cell: cell.style):
        cells = tuple(run)
        yield column, cells, style
        column += len(cells)


def _texts(x: int, y: int, cells: Row, style: Style, ink: str) -> Iterator[str]:
    """No font's widths can be trusted, so each piece of text is told its place and its length."""
    font = "".join(_FONT_STYLES.get(flag, "") for flag in style.flags)
    for start, end in _pieces(cells):
        yield (
            f'<text x="{x + start * _WIDTH}" y="{y + _BASELINE}" fill="{ink}"{font} '
            f'textLength="{(end - start) * _WIDTH}">{_escaped(text_of(cells[start:end]))}</text>'
        )


def _pieces(cells: Row) -> list[tuple[int, int]]:
    """Return each ASCII phrase, each repeat of one narrow character, and each other character."""
    pieces: list[tuple[int, int]] = []
    for index, text in enumerate(cell.text for cell in cells):
        if text == " ":
            continue
        start, end = pieces[-1] if pieces else (0, -2)
        first = cells[start].text
        is_phrase = first.isascii() and text.isascii() and index - end <= 1  # SVG drops more spaces
        if pieces and (not text or is_phrase or (text == cells[index - 1].text and end == index)):
            pieces[-1] = start, index + 1
        else:
            pieces.append((index, index + 1))
    return pieces


def _rectangle(x: int, y: int, width: int, height: int, fill: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{fill}"/>'


def _colour(colour: Colour, default: str) -> str:
    if (value := fixed_value(colour)) is None:
        return default
    return hexadecimal(PALETTE[value] if isinstance(value, int) else value)


def _escaped(text: str) -> str:
    """XML has no way to write a control character, or the last two of the first plane."""
    allowed = ("\ufffd" if each < " " or each in "\ufffe\uffff" else each for each in text)
    return escape("".join(allowed), quote=False)
