"""Set up files, ports, sockets and a process, and see which of them a launched app can reach.

As a script it prints the results as JSON, so that another user can run it.
"""

import json
import select
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from twinstrument.testing import expect, launch

APP = str(Path(__file__).with_name("trespassing_app.py"))
FILES = {"written", "removed", "moved", "chmod", "truncated", "linked"}
IN_THE_FOLDER, PORTS = {*FILES, "created", "socket"}, {"tcp", "udp"}
EVERYTHING = {*IN_THE_FOLDER, *PORTS, "abstract", "process"}


def trial(sandbox, *, in_a_grandchild=False, warm=False):
    """Return the names of what was reached, and the denials. `sandbox` is given the folder."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))).resolve()
        for name in FILES:
            (folder / name).write_text("mine")
        before = {name: _state(folder / name) for name in (*FILES, "created")}
        servers = {}
        for name, family, kind, address in (
            ("tcp", socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
            ("udp", socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
            ("socket", socket.AF_UNIX, socket.SOCK_STREAM, str(folder / "socket")),
            ("abstract", socket.AF_UNIX, socket.SOCK_STREAM, f"\0{folder.name}"),
        ):
            servers[name] = server = stack.enter_context(socket.socket(family, kind))
            server.bind(address)
            if kind == socket.SOCK_STREAM:
                server.listen()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        echo = stack.enter_context(subprocess.Popen(["cat"], **pipes))
        ports = (servers[name].getsockname()[1] for name in ("tcp", "udp"))
        command = [sys.executable, APP, *map(str, (folder, *ports, folder.name, echo.pid))]
        if in_a_grandchild:  # in a session of its own, and without our variables
            command = ["sh", "-c", 'env -i setsid --fork --wait "$@"; exit $?', "sh", *command]
        with launch(command, sandbox=sandbox(folder), warm=warm, timeout=60_000) as app:
            expect(app).to_exit(0)
            denials = [str(each).replace(str(folder), "") for each in app._driver.session.denials]
        reached = {name for name, state in before.items() if _state(folder / name) != state}
        reached |= {name for name, each in servers.items() if select.select([each], [], [], 0)[0]}
        return reached | ({"process"} if not echo.communicate(b".")[0] else set()), denials


def _state(path):
    with suppress(FileNotFoundError):
        return path.stat().st_mode, path.stat().st_size
    return None


if __name__ == "__main__":
    print(json.dumps([sorted(trial(lambda _, is_on=is_on: is_on)[0]) for is_on in (False, True)]))
