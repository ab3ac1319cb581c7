"""Takes a secret in the way that its argument names, and then shows it in every form."""

import base64
import getpass
import json
import logging
import os
import sys
import termios
import tty
from pathlib import Path
from urllib.parse import quote

import urwid

CANARY = "Canary4417"  # no secret, so it tells that a search has looked in the right places


class DrawnStars(urwid.Edit):
    def get_text(self):
        return self.caption + "*" * len(self.edit_text), []


class StoredStars(urwid.Edit):
    kept = ""

    def insert_text(self, text):
        self.kept += text
        super().insert_text("#" * len(text))


class OwnWidget(urwid.Text):
    kept, _selectable = "", True

    def __init__(self, draw):
        super().__init__("Code: ")
        self._draw = draw

    def keypress(self, size, key):
        if len(key) > 1:
            return key
        self.kept += key
        self.set_text(f"Code: {self._draw(self.kept)}")
        return None


def from_field(field):
    def leave(key):
        if key == "enter":
            raise urwid.ExitMainLoop

    urwid.MainLoop(urwid.Filler(field, "top"), unhandled_input=leave).run()
    return getattr(field, "kept", None) or field.edit_text


def from_raw_keys():
    modes, text = termios.tcgetattr(0), b""
    tty.setraw(0)
    os.write(1, b"Code: ")
    while (key := os.read(0, 1)) != b"\r":
        text += key
        os.write(1, b"*")
    termios.tcsetattr(0, termios.TCSANOW, modes)
    return text.decode()


def from_prompt():
    from prompt_toolkit import prompt

    return prompt("Code: ", is_password=True)


SOURCES = {
    "mask": lambda: from_field(urwid.Edit("Code: ", mask="*")),
    "drawn": lambda: from_field(DrawnStars("Code: ")),
    "stored": lambda: from_field(StoredStars("Code: ")),
    "widget": lambda: from_field(OwnWidget(lambda text: "●" * len(text))),
    "counted": lambda: from_field(OwnWidget(lambda text: f"{len(text)} typed")),
    "getpass": lambda: getpass.getpass("Code: "),
    "raw": from_raw_keys,
    "prompt": from_prompt,
    "env": lambda: os.environ["SHOP_API_KEY"],
    "url": lambda: os.environ["DATABASE"].split(":")[2].rpartition("@")[0],
    "file": lambda: Path("config").read_text().removeprefix("code "),
}


def encoded(text):
    basic = base64.b64encode(f"ada:{text}".encode()).decode()
    return [quote(text), base64.b64encode(text.encode()).decode(), basic, text.encode().hex()]


def show(text):
    def crash(_):
        raise ValueError(f"refused {text} {CANARY}")

    print(f"printed {text} {CANARY}\x1b]2;{text}\x07", flush=True)
    logging.getLogger("shop").warning("logged %r %s", text[:-1], CANARY)
    logging.getLogger("shop").warning("\n".join(f"key {each}" for each in text))
    box = urwid.Columns([(7, urwid.LineBox(urwid.Text(text, wrap="any"))), urwid.Text("beside")])
    forms = [text, repr(text), json.dumps(text), f"{text[:7]}…", f"…{text[-6:]}", " ".join(text)]
    forms += [f"{text[:4]}…{text[-4:]}", text[:4], text.swapcase(), str(list(text)), *encoded(text)]
    rows = [urwid.Button(f"Use {text}", crash), *map(urwid.Text, [*forms, CANARY]), box]
    urwid.MainLoop(urwid.Filler(urwid.Pile(rows), "top")).run()


if __name__ == "__main__":
    show(SOURCES[sys.argv[1]]())
