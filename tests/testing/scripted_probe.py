"""A probe that publishes whatever a test's script tells it to. Scripts import it by name."""

import base64
import hmac
import json
import os
import select
import socket
import time
import tty

__all__ = ["Probe", "key", "node", "os", "select", "time", "tty", "value", "write"]

EVIDENCE = {
    "source": "framework",
    "method": "instrumented",
    "strength": "authoritative",
    "providerId": "scripted",
}
CAPABILITIES = [
    "tree",
    "states",
    "focus-state",
    "actions",
    "action-recipes",
    "render-revisions",
    "pointer-hit-grid",
    "incremental-tree",
]


def known(fact):
    return {"status": "known", "value": fact, "evidence": EVIDENCE}


def value(text):
    """The value of a textbox, which is masked when there is no text."""
    if text is None:
        return {"status": "withheld", "reason": "sensitive", "sensitivity": "sensitive"}
    return known(text) | {"sensitivity": "public"}


def node(role, name="", *, id=None, at=(0, 0, 10, 1), parent=None, wire=None, **state):
    rect = known(dict(zip(("row", "column", "width", "height"), at, strict=True)))
    return {
        "id": id or f"{role}:{name}",
        "role": role,
        "name": name,
        "frameworkType": role.title(),
        "state": state,
        "geometry": {"displayed": known(True), "intendedRect": rect, "visibleRect": rect},
        **({"parentId": parent} if parent else {}),
        **(wire or {}),
    }


def snapshot(nodes, *, revision=1, session="s", size=(80, 24), hits=()):
    regions = [
        {"rect": {"row": row, "column": column, "width": width, "height": 1}, "recipientId": owner}
        for row, column, width, owner in hits
    ]
    return {
        "v": 3,
        "sessionId": session,
        "revision": revision,
        "columns": size[0],
        "rows": size[1],
        "rootIds": [each["id"] for each in nodes if "parentId" not in each],
        "nodes": list(nodes),
        "coordinateSpace": known("viewport-cells"),
        "hitGrid": known({"regions": regions}),
    }


def write(text):
    os.write(1, text.encode())


def key():
    return os.read(0, 4096).decode()


class Probe:
    def __init__(self, raw=True):
        if raw:
            tty.setraw(0)
        self.token = os.environ["TERMWRIGHT_TOKEN"]
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(os.environ["TERMWRIGHT_ENDPOINT"])
        self.replies = self.socket.makefile("rb")
        self.send(
            type="hello",
            protocol="termwright/3",
            token=self.token,
            adapter={"name": "scripted", "version": "1"},
            capabilities=CAPABILITIES,
        )
        self.session = self.receive()["sessionId"]
        self.revision = 0

    def send(self, **message):
        body = json.dumps(message).encode()
        self.socket.sendall(len(body).to_bytes(4) + body)

    def receive(self):
        return json.loads(self.replies.read(int.from_bytes(self.replies.read(4))))

    def marker(self):
        mac = hmac.digest(self.token.encode(), f"{self.session}:{self.revision}".encode(), "sha256")
        signature = base64.urlsafe_b64encode(mac[:16]).decode().rstrip("=")
        return f"\x1b]8487;twm;{self.revision};{signature}\x07"

    def tree(self, *nodes, hits=()):
        self.revision += 1
        size = tuple(os.get_terminal_size(1))
        tree = snapshot(nodes, revision=self.revision, session=self.session, size=size, hits=hits)
        self.send(type="semantic-full", snapshot=tree)
        self.send(type="revision-commit", revision=self.revision)

    def show(self, *nodes, text="", hits=()):
        write("\x1b[H\x1b[2J" + text)
        self.tree(*nodes, hits=hits)
        write(self.marker())

    def delta(self, base=None, **operations):
        self.revision += 1
        head = {"v": 3, "sessionId": self.session, "revision": self.revision}
        head["baseRevision"] = base or self.revision - 1
        self.send(type="semantic-delta", delta=head | operations)
        self.send(type="revision-commit", revision=self.revision)
        write(self.marker())
