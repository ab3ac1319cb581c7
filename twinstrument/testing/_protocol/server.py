"""The socket to which probes connect."""

from __future__ import annotations

import secrets
import socket
import tempfile
from collections.abc import Callable
from contextlib import suppress

from termwright.client import ENV_ENDPOINT, ENV_TOKEN
from termwright.framing import encode_frame
from termwright.limits import DEFAULT_LIMITS, ProtocolLimits
from termwright.messages import protocol_error

from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._process.process import readable
from twinstrument.testing._protocol.channel import Channel


class Server(Channel):
    """Listens on a private socket, and is itself the channel of the first probe.

    To play a driver that misbehaves, override `greet`, or use `send_bytes`, `reading`, `hang_up`.
    """

    def __init__(self, limits: ProtocolLimits = DEFAULT_LIMITS, *, thorough: bool = True) -> None:
        super().__init__(secrets.token_hex(16), limits, thorough=thorough)
        self.connections: list[float] = []  # the monotonic time of each
        self.on_another: Callable[[Channel], object] | None = None  # None: later ones are refused
        # A socket's path is limited to about 100 bytes, which TMPDIR alone may exceed.
        self._folder = tempfile.TemporaryDirectory(prefix="twinstrument-", dir="/tmp")
        self.folder = self._folder.name
        self.endpoint = f"{self.folder}/driver"
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(self.endpoint)
        self._listener.listen()
        self._listener.setblocking(False)

    @property
    def environment(self) -> dict[str, str]:
        return {ENV_ENDPOINT: self.endpoint, ENV_TOKEN: self.token}

    def descriptors(self) -> tuple[list[int], list[int]]:
        sources, sinks = super().descriptors()
        return [self._listener.fileno(), *sources], sinks

    def poll(self) -> bool:
        return self._accept() | super().poll()

    def close(self) -> None:
        self.hang_up()
        self._listener.close()
        self._folder.cleanup()

    def _accept(self) -> bool:
        if not readable([self._listener.fileno()], 0):  # an `accept` in vain takes longer
            return False
        try:
            peer, _ = self._listener.accept()
        except BlockingIOError:
            return False
        peer.setblocking(False)
        self.connections.append(monotonic())
        if len(self.connections) == 1:
            self.adopt(peer)
        elif self.on_another is not None:
            channel = Channel(self.token, self.limits, thorough=self._thorough)
            channel.adopt(peer)
            self.on_another(channel)
        else:
            refusal = protocol_error("internal", "this launch already has its probe")
            with peer, suppress(OSError):
                peer.send(encode_frame(refusal, DEFAULT_LIMITS.maxFrameBytes))
        return True
