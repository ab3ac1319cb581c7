"""Play steps on the adversary's app, and gather the verdicts that its record contradicts."""

import json
import socketserver
import sys
import threading
import time
import traceback
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pytest

from tests.support.adversary.absences import ABSENCES, Subject
from tests.support.adversary.scenes import OUT_OF_SIGHT
from tests.support.remote import behind_a_connection
from twinstrument.testing import expect, launch

APP = Path(__file__).with_name("app") / "main.py"
_LOCAL_RELAY = "import pty, sys; pty.spawn(sys.argv[1:])"
TIMEOUT = 6_000
# Less than the 1.5 s for which a timer that is mistaken for work would be waited for.
PROMPT_SECONDS = 1.0

FALSE_PASS, FALSE_FAILURE, NEEDLESS_WAIT = "false pass", "false failure", "needless wait"


class Finding(NamedTuple):
    kind: str
    detail: str
    replay: str  # a call that plays this step alone

    def __str__(self):
        return f"{self.kind}: {self.detail}\n    {self.replay}"


def play(scene, steps, *, stop_at=None, **options):
    """Return the findings. It ends early at one of the kind `stop_at`. `options` go to `launch`."""
    findings = []
    with _slow_server() as port, ExitStack() as stack:
        env = {"SERVER_PORT": str(port), **options.pop("env", {})}
        command = [APP, json.dumps(scene._asdict())]
        if scene.host == "relay":
            command, options["children"] = ["-c", _LOCAL_RELAY, sys.executable, *command], True
        elif scene.host == "remote relay":
            home = options["home"] = stack.enter_context(TemporaryDirectory())
            remote = behind_a_connection([sys.executable, *command], cwd=home, env=env)
            command = stack.enter_context(remote)
            options.setdefault("prompt", "> ")  # or each absence waits for the screen to be still
        with launch(command, env=env, timeout=TIMEOUT, **options) as app:
            player = _Player(app, is_typed=steps[0].key is not None)
            for step in steps:
                if verdict := player.judge(step):
                    findings.append(Finding(*verdict, f"play({scene}, [{step}])"))
                    if verdict[0] in (FALSE_FAILURE, stop_at):
                        with suppress(AssertionError):  # the step's crash may be still to come
                            app.close(force=True)
                        break
    return findings


class _Player:
    def __init__(self, app, *, is_typed):
        self._app, self._is_typed, self._number = app, is_typed, 0
        (app.home / "record").touch()
        # What the launch began may take 1.5 s to prove idle.
        expect(app).not_to_contain_text("Error", timeout=30_000)

    def judge(self, step):
        """Return a kind of finding and its detail, or None. A wait counts if it comes again."""
        try:
            verdict = self._try(step)
            return self._try(step) if verdict and verdict[0] == NEEDLESS_WAIT else verdict
        except AssertionError as failure:
            return FALSE_FAILURE, str(failure)
        except Exception:
            return FALSE_FAILURE, traceback.format_exc()

    def _try(self, step):
        app = self._app
        self._number += 1
        error = f"Error {self._number}."
        output = self._send(step.key, {**step._asdict(), "number": self._number})
        # A claim that is due to fail retries until its timeout, so that only just covers the work.
        timeout = 1000 * step.seconds + 60 if step.fails else TIMEOUT
        try:
            if step.after_positive:
                expect(output or app).to_contain_text(f"Saving {self._number}.")
            ABSENCES[step.absence].claim(Subject(app, output, error, timeout))
            failure = None
        except AssertionError as raised:
            failure = raised
        ended = time.monotonic()
        has_failed, finished = self._record()
        if has_failed:
            self._see_and_clear(step, error, failure)
            return None if failure else (FALSE_PASS, f"{error} came")
        if failure:
            raise failure
        if ended < finished:
            return FALSE_PASS, f"the work went on for {finished - ended:.3f} s"
        if ended > finished + PROMPT_SECONDS:
            return NEEDLESS_WAIT, f"{ended - finished:.1f} s after the work had ended"
        return None

    def _send(self, key, plan):
        (self._app.home / "step.json").write_text(json.dumps(plan))
        if self._is_typed:
            self._app.press(key)
            return None
        return self._app.submit("save")

    def _record(self):
        """Wait for the app's word on the current step: whether it failed, and when it was over."""
        deadline = time.monotonic() + TIMEOUT / 1000
        while time.monotonic() < deadline:
            *lines, _ = (self._app.home / "record").read_text().split("\n")
            if len(lines) == self._number:
                return json.loads(lines[-1])[1:]
            time.sleep(0.002)
        raise AssertionError(f"the app never finished its step:\n{self._app.screen_text()}")

    def _see_and_clear(self, step, error, failure):
        app = self._app
        if step.shows == "crash":
            if f"crashed: ValueError: {error}" not in str(failure):
                expect(app).to_crash(error)
            app.screen_text()  # the traceback belongs to this step
        elif self._is_typed:
            expect(app).to_contain_text(error)
            self._send("n", None)
            expect(app).not_to_contain_text(error)
        elif step.shows in OUT_OF_SIGHT:
            with pytest.raises(AssertionError, match="failed: it was"):
                expect(app.transcript).not_to_contain_text(error)
        else:
            expect(app).to_contain_text(error)


@contextmanager
def _slow_server():
    """Yield the port of a server that answers each line after the seconds that this gives."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with suppress(OSError):  # the app has been closed
                for line in self.rfile:
                    time.sleep(float(line))
                    self.wfile.write(b".")

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
