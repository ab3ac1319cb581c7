"""The app of the byte-parity check: a text prompt, then a list. It names its distribution."""

from __future__ import annotations

import sys
from importlib import import_module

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
    sys.exit(ask(sys.argv[1]) != ("Zq", ["Pear"]))
