"""Logs each key once its handler has drawn, and waited on. The first argument names the loop."""

import asyncio
import sys
import time
from collections.abc import Callable
from typing import Any

import urwid
import urwid.display.curses
import urwid.display.raw


def main(loop_name: str) -> None:
    text = urwid.Text("ready")
    top = urwid.Filler(text)

    def handle(key: object, draw: Callable[[], None]) -> None:
        if key in ("n", "esc"):
            text.set_text(f"working on {key}")
            draw()
            time.sleep(0.02)
            with open("log", "a") as log:
                log.write(f"{key} ")

    if loop_name == "own":
        screen: Any = urwid.display.raw.Screen()

        def draw() -> None:
            size = screen.get_cols_rows()
            screen.draw_screen(size, top.render(size))

        screen.start()
        while True:
            draw()
            for key in screen.get_input():
                handle(key, draw)
    options: dict[str, Any] = {}
    if loop_name == "curses":
        options["screen"] = urwid.display.curses.Screen()
    elif loop_name == "asyncio":
        options["event_loop"] = urwid.AsyncioEventLoop(loop=asyncio.new_event_loop())
    loop: Any = urwid.MainLoop(
        top, unhandled_input=lambda key: handle(key, loop.draw_screen), **options
    )
    loop.run()


if __name__ == "__main__":
    main(sys.argv[1])
