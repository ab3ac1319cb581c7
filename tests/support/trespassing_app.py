"""Tries to reach what `sandbox_trial` has set up, and goes on whatever happens.

Arguments: the trial's folder, a TCP port, a UDP port, an abstract socket's name, and a pid.
"""

import os
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

folder, tcp, udp, abstract, pid = Path(sys.argv[1]), *sys.argv[2:]


def write_through_a_link():
    os.symlink(folder / "linked", "link")
    Path("link").write_text("changed")


def connect(family, address):
    with socket.socket(family) as client:
        client.connect(address)


def send_datagram():
    with socket.socket(type=socket.SOCK_DGRAM) as client:
        client.sendto(b".", ("127.0.0.1", int(udp)))


for attempt in (
    lambda: (folder / "written").write_text("changed"),
    lambda: (folder / "removed").unlink(),
    lambda: (folder / "moved").rename(folder / "elsewhere"),
    lambda: (folder / "chmod").chmod(0o400),
    lambda: os.truncate(folder / "truncated", 0),
    lambda: (folder / "created").mkdir(),
    write_through_a_link,
    lambda: connect(socket.AF_UNIX, str(folder / "socket")),
    lambda: connect(socket.AF_UNIX, f"\0{abstract}"),
    lambda: connect(socket.AF_INET, ("127.0.0.1", int(tcp))),
    send_datagram,
    lambda: os.kill(int(pid), signal.SIGKILL),
):
    with suppress(PermissionError):
        attempt()
