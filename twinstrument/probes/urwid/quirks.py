"""The behaviours in which urwid's releases differ. `patches/urwid/framework.toml` dates them."""

from __future__ import annotations

from twinstrument.probes import outlet

HIDDEN_COLUMN_KEEPS_DIVIDER = "hidden-column-keeps-divider"
FILLER_ROUTES_UNSCROLLED = "filler-routes-unscrolled"
SCROLLABLE_ROUTES_STALE_OFFSET = "scrollable-routes-stale-offset"
SCROLL_BAR_FORWARDS = "scroll-bar-forwards"
SCROLL_BAR_FORWARDS_TO_LIST = "scroll-bar-forwards-to-list"
SQUEEZED_BODY_GETS_NO_KEYS = "squeezed-body-gets-no-keys"


def has(quirk: str) -> bool:
    return quirk in outlet.quirks.get("urwid", ())
