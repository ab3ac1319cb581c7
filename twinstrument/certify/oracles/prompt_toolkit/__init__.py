"""Oracles for prompt_toolkit, questionary and InquirerPy.

Each runs real applications in this process. The truth is what the framework painted, and which
handler its own bindings ran for a key or a press.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from twinstrument.certify.scene import Exchange, ParityScene, SettlingScene

_DOWN = "\x1b[B"
_PARITY_STEPS = {
    "prompt_toolkit": (
        Exchange("Name:", "Zq"),
        Exchange("Zq", "\r"),
        Exchange("Pick", _DOWN + " "),
        Exchange("*", "\t\r"),
    ),
    "questionary": (Exchange("Name:", "Zq"), Exchange("Zq", "\r"), Exchange("Pear", _DOWN + " \r")),
    "InquirerPy": (Exchange("Name:", "Zq"), Exchange("Zq", "\r"), Exchange("Pear", _DOWN + " \r")),
}


def checks(distribution: str) -> Mapping[str, Callable[[], None]]:
    from twinstrument.certify.oracles.prompt_toolkit import (
        focus,
        geometry,
        items,
        pointer,
        questions,
    )

    if distribution != "prompt_toolkit":
        return {"items": partial(questions.check, distribution)}
    return {
        "geometry": geometry.check,
        "pointer": pointer.check,
        "focus": focus.check,
        "items": items.check,
    }


def parity_scene(distribution: str) -> ParityScene:
    script = Path(__file__).with_name("parity_app.py")
    return ParityScene(
        script,
        _PARITY_STEPS[distribution],
        (distribution,),
        {"PROMPT_TOOLKIT_NO_CPR": "1"},
        "checkbox",
    )


def settling_scenes(distribution: str) -> list[SettlingScene]:
    keys = [("n", "n"), ("\x1b", "esc"), ("\x18", "prefix"), ("\t", "completer")]
    scene = SettlingScene(Path(__file__).with_name("settling_app.py"), [], keys, "!")
    return [scene] if distribution == "prompt_toolkit" else []
