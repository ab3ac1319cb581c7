"""A small form whose status line says what last happened."""

from typing import Any

import urwid


def main() -> None:
    status = urwid.Text("Pending")
    name, wanted = urwid.Edit("Name: "), urwid.CheckBox("Wanted")
    rows: Any = urwid.SimpleFocusListWalker([name, wanted, urwid.Button("Save 日本")])
    urwid.connect_signal(name, "change", lambda _, text: status.set_text(f"Typed-{text}"))
    urwid.connect_signal(wanted, "change", lambda _, state: status.set_text("Ticked"))

    def watch(keys: list[Any], raw: list[int]) -> list[Any]:
        if "down" in keys:
            status.set_text("Moved")
        return keys

    def leave(key: object) -> None:
        if key == "q":
            raise urwid.ExitMainLoop

    form: Any = urwid.Frame(urwid.LineBox(urwid.ListBox(rows), "Form"), footer=status)
    urwid.MainLoop(form, input_filter=watch, unhandled_input=leave).run()


if __name__ == "__main__":
    main()
