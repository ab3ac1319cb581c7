"""Run a command behind a connection, out of the driver's sight, as `ssh` and `sshd` do."""

import os
import select
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

_CLIENT = """
import os, select, socket, sys, tty
server = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
tty.setraw(0)
while True:
    if 0 in select.select([0, server], [], [])[0]: server.sendall(os.read(0, 4096))
    else: os.write(1, server.recv(4096))
"""


@contextmanager
def behind_a_connection(command, **options):
    """Yield the command of a relay to this one. `options` go to `Popen`."""

    def serve():
        with suppress(OSError), listener.accept()[0] as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                if master in select.select([master, connection], [], [])[0]:
                    connection.sendall(os.read(master, 4096))
                elif not os.write(master, connection.recv(4096)):
                    return

    master, slave = os.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], slave)
    process = subprocess.Popen(command, **streams, **options, start_new_session=True)
    os.close(slave)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (server := threading.Thread(target=serve, daemon=True)).start()
        try:
            yield [sys.executable, "-c", _CLIENT, str(listener.getsockname()[1])]
        finally:
            process.kill()
            process.wait()
            server.join(5)
            os.close(master)
