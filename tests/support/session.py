"""A recorded session with the waits that tests of the probe use."""

from contextlib import contextmanager

from twinstrument.conformance.recorded_session import RecordedSession
from twinstrument.testing._process.process import Job
from twinstrument.testing._protocol.server import Server
from twinstrument.testing._session.transport import Offer


def wait_for_frame(session, wanted=lambda frame: frame.snapshot["nodes"], timeout=30):
    """Return the newest frame as soon as it is as wanted: by default, not empty."""
    with session.lock:
        session.wait(lambda: session.frame and wanted(session.frame), timeout)
        return session.frame


class Session(RecordedSession):
    """Starts at once. By default it plays a driver without our control channel."""

    wait_for_frame = wait_for_frame

    def __init__(
        self, command, *, env=None, server=None, driver=True, control=False, answers=True,
        cells=False, echo=False, **job,
    ):  # fmt: skip
        job = Job(command, env or {}, echo=echo, **job)
        super().__init__(job, server or Server(), Offer(driver, control), answers=answers)
        self.reads_cells = cells
        self.start()

    @contextmanager
    def locked(self):
        """Hold the pump still. Afterwards it takes note of whatever was changed."""
        with self.lock:
            yield
            if not self.closed:
                self._pump.wake()

    def wait_for_text(self, text, timeout=30):
        self.wait(lambda: text in self.screen().text, timeout)

    def wait_for_exit(self, timeout=30):
        self.wait(lambda: self.exit_status is not None, timeout)
        return self.process.wait()
