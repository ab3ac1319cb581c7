"""Say in words how an app has ended."""

import signal

from twinstrument.testing._secrets.secrets import Secrets
from twinstrument.testing._session.crashes import Crash
from twinstrument.testing._session.session import Session


def ending(status: int) -> str:
    if status < 0:
        return f"the app was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"the app exited with status {status}"


def crashed(session: Session, crash: Crash, secrets: Secrets) -> str:
    status = session.exit_status
    what = ending(status) if crash.is_fatal and status is not None else "the app has crashed"
    expected = "If the test expects that, say so with expect(app).to_crash()"
    if not crash.is_fatal:
        expected += ', or launch with known_crashes=["text from its traceback"]'
    last_line = secrets.hidden_in(crash.traceback).rpartition("\n")[2]
    return f"{what}: {last_line}. {expected}" if last_line else f"{what}. {expected}"
