"""A small app with a probe that conforms, unless its argument names something to get wrong."""

import os
import subprocess
import sys
import tty
from contextlib import suppress

from scripted_probe import CAPABILITIES, Probe, key, node, value, write

flaw = sys.argv[1]
has_driver = "TERMWRIGHT_ENDPOINT" in os.environ


def nodes(text):
    title = "" if flaw == "nameless tree" else text
    shown = [node("text", title, id="title")]
    if flaw == "rectangle outside the viewport":
        shown.append(node("button", "Far", at=(99, 0, 3, 1)))
    if flaw == "title repeated":
        shown += [node("dialog", "Sure"), node("text", "Sure", parent="dialog:Sure")]
    if flaw == "value on a button":
        shown.append(node("button", "Go", wire={"value": value("go")}))
    if flaw == "orphan" and text != "ready":
        shown.append(node("button", "Lost", parent="nobody"))
    return shown


def publish(text):
    if flaw == "no commit" and text != "ready":
        probe.send = lambda send=probe.send, **m: m["type"] == "revision-commit" or send(**m)
    probe.tree(*nodes(text))
    if flaw == "undeclared log":
        probe.send(
            type="log", record={"ts": 1, "level": "info", "message": "hi", "seq": probe.revision}
        )
    write(probe.marker().replace("twm;2;", "twm;3;") if flaw == "forged marker" else probe.marker())


def draw(text):
    global probe
    if flaw != "marker before its frame":
        write(f"\x1b[H\x1b[2J{text}")
    try:
        if probe:
            publish(text)
    except ConnectionError:
        probe = None
        if flaw == "dies with its driver":
            raise
        if flaw == "reconnects":
            with suppress(KeyError):
                Probe()
    if flaw == "marker before its frame":
        write(f"\x1b[H\x1b[2J{text}")


tty.setraw(0)
if flaw == "no tree capability":
    CAPABILITIES.remove("tree")
probe = Probe() if has_driver and flaw != "never connects" else None
if flaw == "marker when dormant" and not has_driver:
    write("\x1b]8487;twm;1;AAAAAAAAAAAAAAAAAAAAAA\x07")
if flaw == "extra byte when dormant":
    write("\x1b[0m")
if flaw == "leaves a helper" and has_driver:
    subprocess.Popen(["sleep", "60"], start_new_session=True)
draw("ready")
while key() != "q":
    draw("pressed")
sys.exit(1 if flaw == "changes the status" and probe else 0)
