"""Check the urwid probe against what urwid itself paints and dispatches."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path

from twinstrument.certify.scene import Exchange, ParityScene, SettlingScene


def checks(distribution: str) -> Mapping[str, Callable[[], None]]:
    # Imported late: these import urwid, which must be instrumented first.
    from twinstrument.certify.oracles.urwid import (
        controls,
        focus_recipes,
        geometry,
        modern,
        routing,
    )

    return {
        "geometry": geometry.check,
        "pointer": routing.check_pointer,
        "focus": routing.check_focus,
        "recipes": focus_recipes.check,
        "items": controls.check,
        "widgets": modern.check,
    }


def parity_scene(distribution: str) -> ParityScene:
    steps = [
        Exchange("Pending", "x"),
        Exchange("Typed-x", "\x1b[B"),
        Exchange("Moved", " "),
        Exchange("Ticked", "q"),
    ]
    return ParityScene(Path(__file__).with_name("parity_app.py"), steps)


def settling_scenes(distribution: str) -> list[SettlingScene]:
    script = Path(__file__).with_name("settling_app.py")
    # For a loop of the app's own, older releases keep a lone Escape until the next key.
    return [
        SettlingScene(script, [loop], [("n", "n"), ("\x1b", None if loop == "own" else "esc")])
        for loop in ("select", "asyncio", "curses", "own")
    ]
