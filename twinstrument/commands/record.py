"""`twinstrument record`: use an app by hand, and get a test of what was done."""

from __future__ import annotations

import math
import shlex
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from twinstrument.commands import scratch
from twinstrument.errors import UserError
from twinstrument.testing._generate.recording import pointing
from twinstrument.testing._generate.recording.recorder import Recorder
from twinstrument.testing._generate.recording.replay import replay
from twinstrument.testing._generate.recording.saving import Saver
from twinstrument.testing._live.console import Console, NoTerminal
from twinstrument.testing._live.relay import PREFIX_NAME, PrefixCommand, Relay, Resize
from twinstrument.testing._query.source import call
from twinstrument.testing._session.session import Session
from twinstrument.testing._tree.texts import printable
from twinstrument.testing.app import MOST_CELLS_A_SIDE, App
from twinstrument.testing.launching import launch

_DESCRIPTION = f"""Run an app in this terminal, in a scratch HOME, and write a pytest test of what
you do. Press {PREFIX_NAME} and then t, o or s to assert a text, the tree or the screen, or q to
stop before the app does. The test is then replayed once, which does all of it again."""
_ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
_TIMEOUT_MARGIN = 2
_MOST_LINES_LEFT = 200


class _Console(Console):
    """A signal ends its input, and so never lands in the middle of a step or of a save."""

    signal_number = 0

    def read(self, timeout: float) -> bytes:
        if self.signal_number:
            raise EOFError
        return super().read(timeout)

    @contextmanager
    def ended_by_signals(self) -> Iterator[None]:
        def end(number: int, _: object) -> None:
            self.signal_number = number

        with ExitStack() as stack:
            for number in _ENDING_SIGNALS:
                stack.callback(signal.signal, number, signal.signal(number, end))
            yield


def main(argv: Sequence[str]) -> int:
    parser = scratch.new_parser("record", _DESCRIPTION)
    scratch.add_output_options(parser)
    help_ = "then run the test once, which does everything a second time"
    parser.add_argument("--replay", action="store_true", help=help_)
    given, plan = scratch.parse(parser, argv)
    output = scratch.checked_output(given.output, given.app_name, overwrite=given.overwrite)
    try:
        console = _Console()
    except NoTerminal as error:
        raise UserError(f"{error}; recording takes your keys, so run it in a terminal") from None
    size = plan.options.get("size") or _app_size(*console.size)
    options = plan.launch_options()
    options["size"] = size
    try:
        app = launch(plan.command, **options)
    except (ValueError, RuntimeError) as error:
        raise UserError(str(error)) from None
    session, recorder = app._driver.session, Recorder(app._driver)

    def opening() -> list[str]:
        seconds = math.ceil(recorder.longest_wait * _TIMEOUT_MARGIN)
        slow = {"timeout": seconds * 1000} if seconds * 1000 > app._driver.timeout else {}
        return plan.statements(output, size=size, background=recorder.background, **slow)

    saver = Saver(
        recorder, output, overwrite=given.overwrite, name=given.app_name, opening=opening,
        new_variables=lambda: plan.variables(str(app.home)),
    )  # fmt: skip
    ending: list[str] = []
    with session, console.ended_by_signals():
        try:
            with console, recorder, saver:
                has_stopped = _relay(console, session, recorder, "size" not in plan.options)
            ending = _ending(app, recorder, has_stopped)
        finally:
            if not recorder.inputs and app._driver.state.crashes.ended_the_app():
                _show_transcript(session)
                raise UserError("the app crashed before any input, so there is nothing to write")
            saver.save(ending)
        if console.signal_number or not ending:  # there may be no terminal left to tell
            with suppress(OSError):
                print(f"Wrote {saver.path}, as far as the recording got.")
            return 128 + (console.signal_number or signal.SIGHUP)
        _show_transcript(session)
    return _report(saver, replays=given.replay)


def _app_size(columns: int, rows: int) -> tuple[int, int]:
    """The terminal's last row is ours."""
    return min(columns, MOST_CELLS_A_SIDE), min(max(rows - 1, 1), MOST_CELLS_A_SIDE)


def _relay(console: Console, session: Session, recorder: Recorder, follows_size: bool) -> bool:
    """Return whether the user asked to stop."""
    commands = pointing.COMMANDS | {"q": "stop"}
    with Relay(session, console, "Recording", commands) as relay, suppress(EOFError):
        for event in relay.events():
            if isinstance(event, PrefixCommand):
                if event.key == "q":
                    return True
                pointing.point_out(event.key, relay, recorder, session)
            elif not isinstance(event, Resize):
                recorder.send(relay, event)
            elif follows_size:
                recorder.send(relay, Resize(*_app_size(*event)))
    return False


def _ending(app: App, recorder: Recorder, has_stopped: bool) -> list[str]:
    """Return the last statements, or none if the recording was cut short."""
    state = recorder.state()
    with app._driver.session.lock:
        status, crashes = app._driver.session.exit_status, app._driver.state.crashes.all()
    if status is None:
        if state.rests(recorder.background):
            return ["expect(app).not_to_exit()"] * has_stopped
        return ["app.close(force=True)"] * has_stopped
    if not crashes:
        return [call("expect(app).to_exit", status)]
    for each in recorder.inputs[-1:]:  # a traceback is no output to expect
        each.ended_at = None
    if crashes[-1].traceback.endswith("KeyboardInterrupt"):
        return [call("expect(app).to_exit", status)]
    return [
        "# The app crashed, so this fails until it is mended.",
        "expect(app).not_to_crash()",
    ]


def _show_transcript(session: Session) -> None:
    """Leave behind what the app would have left in the terminal."""
    with session.lock:
        lines = session.emulator.transcript.read().rstrip().splitlines()
    for line in lines[-_MOST_LINES_LEFT:]:
        print(printable(line))


def _report(saver: Saver, *, replays: bool) -> int:
    path, variables = saver.path, {name: text for text, name in saver.variables.names.items()}
    print(f"Wrote {path}")
    print(saver.variables.instruction(), end="")
    if not replays:
        words = [*(f"{name}=..." for name in variables), "pytest", shlex.quote(str(path))]
        print(f"To run it, which does all of it again:\n    {' '.join(words)}")
        return 0
    print("Replaying it...", flush=True)
    if (failure := replay(path, variables)) is None:
        print("The replay passed")
        return 0
    if failure.line is None:
        print("The replay failed outside the test's steps:", file=sys.stderr)
    else:
        source = path.read_text(encoding="utf-8").split("\n")[failure.line - 1].strip()
        print(f"The replay failed at line {failure.line} of {path}:\n    {source}", file=sys.stderr)
    print(*map(printable, failure.message.splitlines()), sep="\n", file=sys.stderr)
    return 1
