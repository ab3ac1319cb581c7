"""The app of the byte-parity check: a text prompt, then a list. It names its distribution."""

from __future__ import annotations

import sys
from functools import partialmethod
from importlib import import_module

from prompt_toolkit import Application

FRUIT = ["Apple", "Pear"]


def ask(distribution: str) -> tuple[object, object]:
    if distribution == "questionary":
        questionary = import_module("questionary")
        return questionary.text("Name:").ask(), questionary.checkbox("Pick", FRUIT).ask()
    if distribution == "InquirerPy":
        inquirer = import_module("InquirerPy.inquirer")
        return inquirer.text("Name:").execute(), inquirer.checkbox("Pick", FRUIT).execute()
    from prompt_toolkit.shortcuts import checkboxlist_dialog, prompt

    name = prompt("Name: ")
    return name, checkboxlist_dialog("Pick", values=[(each, each) for each in FRUIT]).run()


if __name__ == "__main__":
    # By default a redraw is put off for up to 10 ms, so a slow machine would draw an extra frame.
    Application.__init__ = partialmethod(Application.__init__, max_render_postpone_time=None)  # type: ignore[assignment,method-assign]
    sys.exit(ask(sys.argv[1]) != ("Zq", ["Pear"]))
