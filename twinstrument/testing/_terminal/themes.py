"""The terminal's colours, as it reports them to an app and as pictures show them."""

from __future__ import annotations

from typing import Literal, NamedTuple

Rgb = tuple[int, int, int]
Theme = Literal["dark", "light"]

PALETTE: tuple[Rgb, ...] = (
    (0, 0, 0), (205, 0, 0), (0, 205, 0), (205, 205, 0),
    (0, 0, 238), (205, 0, 205), (0, 205, 205), (229, 229, 229),
    (127, 127, 127), (255, 0, 0), (0, 255, 0), (255, 255, 0),
    (92, 92, 255), (255, 0, 255), (0, 255, 255), (255, 255, 255),
)  # fmt: skip
"""xterm's first 16 colours."""


class DefaultColours(NamedTuple):
    """The colours of a cell to which the app has given none."""

    foreground: Rgb
    background: Rgb


THEMES: dict[Theme, DefaultColours] = {
    "dark": DefaultColours(PALETTE[7], PALETTE[0]),
    "light": DefaultColours(PALETTE[0], PALETTE[15]),
}


def checked_theme(theme: Theme) -> Theme:
    if not (isinstance(theme, str) and theme in THEMES):
        raise ValueError(f'theme is "dark" or "light", not {theme!r}')
    return theme
