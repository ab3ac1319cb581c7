"""Run an oracle's app in a pty with no emulator, so that certifying needs no [testing] extra."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence

from twinstrument.certify.errors import Inconclusive
from twinstrument.errors import UserError
from twinstrument.testing._process.environment import StrPath
from twinstrument.testing._process.process import Job
from twinstrument.testing._protocol.server import Server
from twinstrument.testing._session.transport import Offer, Transport

_TIMEOUT_SECONDS = 60


class OracleRun(Transport):
    """Python with these arguments, in the folder that `environment` gives as HOME."""

    def __init__(
        self, arguments: Sequence[StrPath], environment: Mapping[str, str], offer: Offer
    ) -> None:
        self.output = bytearray()  # less the authentic markers
        job = Job([sys.executable, *arguments], environment, cwd=environment["HOME"], echo=False)
        super().__init__(job, Server(), offer)

    def expect(self, condition: Callable[[], object], what: str) -> None:
        """Wait for a condition. `what` completes "the app did not …", for the error."""
        try:
            self.wait(lambda: condition() or self.exit_status is not None, _TIMEOUT_SECONDS)
        except TimeoutError:
            late = self.failure(f"did not {what} in {_TIMEOUT_SECONDS} s")
            raise Inconclusive(f"the oracle was stopped; try again: {late}") from None
        with self.lock:
            if self.exit_status is not None and not condition():
                raise self.failure(f"ended, and did not {what}")

    def failure(self, what: str) -> UserError:
        return UserError(f"the app {what}; its last output was {bytes(self.output[-400:])!r}")

    def _show(self, data: bytes) -> None:
        self.output += data
        super()._show(data)
