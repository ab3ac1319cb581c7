"""The process that keeps an app open, and answers one request at a time."""

from __future__ import annotations

import argparse
import json
import os
import signal
import socket
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from twinstrument.commands import scratch
from twinstrument.commands.shell.addresses import Address
from twinstrument.errors import UserError
from twinstrument.testing._generate.scratch import Scratch
from twinstrument.testing._generate.shell.answers import FAILED, Answer, first_page
from twinstrument.testing._generate.shell.running_app import RunningApp
from twinstrument.testing._tree.texts import printable

_REQUEST_SECONDS = 10  # for a client to send its request, or to take the reply

Request = dict[str, Any]


class ShellServer:
    def __init__(self, address: Address, given: argparse.Namespace, plan: Scratch) -> None:
        self._address, self._plan = address, plan
        self._app_name, self._idle_seconds = given.app_name, given.idle_minutes * 60
        self._running: RunningApp | None = None
        self._rest = ""  # of the last answer that was cut

    def run(self, listener: socket.socket, starter: socket.socket) -> None:
        """Answer `start`, and then others until none comes in time or a signal ends it."""
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            signal.signal(number, _leave)
        with ExitStack() as stack:
            stack.callback(self._close)
            stack.callback(os.unlink, self._address.socket)
            held = os.dup(starter.fileno())  # if there is no app, `start` waits for our end
            self._serve(starter, self._start)
            if self._running is not None:
                os.close(held)
            listener.settimeout(self._idle_seconds)
            with suppress(TimeoutError):
                while self._running is not None:
                    self._serve(listener.accept()[0], self._answer)

    def _close(self) -> None:
        running, self._running = self._running, None
        if running is not None:
            running.close()

    def _serve(self, connection: socket.socket, handle: Callable[[Request], Answer]) -> None:
        connection.settimeout(_REQUEST_SECONDS)
        with connection, connection.makefile("rb") as file, suppress(OSError, ValueError):
            reply = self._reply(json.loads(file.readline()), handle)
            connection.sendall(json.dumps(reply).encode() + b"\n")

    def _reply(self, request: Request, handle: Callable[[Request], Answer]) -> dict[str, object]:
        try:
            os.chdir(request["cwd"])
            answer = handle(request)
        except (UserError, OSError) as error:
            return {"refusal": self._shown(str(error))}
        except Exception:  # nobody reads this process's stderr
            return {"refusal": f"this is a bug of ours:\n{self._shown(traceback.format_exc())}"}
        if request["json"]:
            return {"status": answer.status, **answer.facts}
        page, self._rest = first_page(answer.text)
        if self._rest:
            more = f"`twinstrument look --more{self._address.option}`"
            page += f"\n… {len(self._rest.encode()):,} more bytes; {more} prints the next part"
        return {"status": answer.status, "text": page}

    def _shown(self, text: str) -> str:
        if self._running is not None:
            text = self._running.app._driver.secrets.hidden_in_report(text)
        return printable(text)

    def _start(self, _: Request) -> Answer:
        options = self._plan.launch_options() | {"trace": "trace.html"}
        self._running = running = RunningApp(self._plan.command, options)
        answer = running.look()
        if answer.facts.get("exit") is not None:  # there is nothing to drive, or to save
            self._close()
            answer.status = FAILED if answer.facts["exit"] else answer.status
        return answer

    def _answer(self, request: Request) -> Answer:
        running = self._running
        assert running is not None
        match request:
            case {"verb": "do", "steps": steps}:
                return running.do(steps)
            case {"verb": "look", "more": True}:
                (answer := Answer()).add(self._rest or "There is no more.", more=self._rest)
                return answer
            case {"verb": "look", "picture": str(path)}:
                return running.picture(Path(path).expanduser())
            case {"verb": "look", "locator": locator, "screen": screen}:
                return running.look(locator, screen=screen)
            case {"verb": "save", "file": file, "trace": trace, "overwrite": overwrite}:
                file, trace = (each and Path(each).expanduser() for each in (file, trace))
                return self._save(running, file, trace, overwrite=overwrite)
        raise UserError("the app was started by another release; stop it, and start it again")

    def _save(
        self, running: RunningApp, file: Path | None, trace: Path | None, *, overwrite: bool
    ) -> Answer:
        file = scratch.checked_output(file, self._app_name, overwrite=overwrite)
        if trace and (trace.suffix != ".html" or not trace.absolute().parent.is_dir()):
            raise UserError(f"--trace {trace} is not an .html file in a folder that exists")
        if trace and os.path.lexists(trace) and not overwrite:
            raise UserError(f"{trace} exists; name another file, or add --overwrite")
        answer = running.save(self._plan, self._app_name, file, overwrite=overwrite)
        if trace:
            running.write_trace(trace)
            answer.add(f"Wrote {trace}", trace=str(trace.absolute()))
        return answer


def _leave(*_: object) -> None:
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):  # the clean-up must finish
        signal.signal(number, signal.SIG_IGN)
    raise SystemExit
