"""Hooks on an Application's life and its tasks, which tell when it has settled or crashed."""

from __future__ import annotations

import asyncio
import selectors
import weakref
from contextlib import suppress
from typing import Any

from twinstrument.channel import control, crashes
from twinstrument.channel.census import origins
from twinstrument.probes import activations, clock, outlet, settling, subjects
from twinstrument.probes.prompt_toolkit import timers
from twinstrument.probes.prompt_toolkit.printing import Printing
from twinstrument.probes.settling import Pending

_JOBS_MODULE = "prompt_toolkit.buffer"  # completers, validators, suggestions and the history
_LOOK_AGAIN_SECONDS = 0.001


class _ButtonWatcher(activations.KeyWatcher):
    button_class = "prompt_toolkit.Button"

    @staticmethod
    def can_follow(key: str) -> bool:
        return key in ("Enter", "Space")  # no other key presses a button

    def actions_of(self, button: Any) -> list[object]:
        return [(subjects.attributes_of(button) or {}).get("handler")]


class _Reader(settling.Reader):
    real_time_modules = timers.REAL_TIME_MODULES

    def __init__(self, app: Any, fileno: int) -> None:
        super().__init__(fileno)
        self._app = weakref.ref(app)
        # A task holds the app, by its frame or by the traceback of its cancellation.
        self.jobs: weakref.WeakSet[asyncio.Task[Any]] = weakref.WeakSet()
        self.escape_timer: weakref.ref[asyncio.Task[Any]] | None = None
        self.size_poll: weakref.ref[asyncio.Task[Any]] | None = None
        self.skips_timers = False
        self._printing = Printing()
        self.look: asyncio.TimerHandle | None = None

    def sleeps_in(self, selector: selectors.BaseSelector) -> bool:
        own = getattr(getattr(self._app(), "loop", None), "_selector", None)
        return selector is own or selector is getattr(own, "selector", None)  # an input hook's

    def thread(self) -> int:
        return getattr(getattr(self._app(), "loop", None), "_thread_id", None) or super().thread()

    def pending(self) -> Pending:
        activations.stop()
        app = self._app()
        if app is None or not app._is_running or app.future is None or app.future.done():
            return Pending.WORK
        if self.skips_timers:
            if _end_sleep(self.escape_timer and self.escape_timer()) or self.expire():
                return Pending.WORK
            self.skips_timers = False
        in_terminal = app._running_in_terminal_f
        has_work = not all(job.done() or timers.waits_for_the_clock(job) for job in self.jobs)
        if has_work or (in_terminal is not None and not in_terminal.done()):
            return Pending.WORK
        if self._printing.is_pending(app):
            return Pending.WORK
        if (timer := self._chord_timer()) is not None:
            alarm = timer._fut_waiter  # type: ignore[attr-defined]
            return Pending.WORK if alarm is None or alarm.done() else Pending.CHORD
        poll = self.size_poll and self.size_poll()
        if poll and timers.has_missed_a_size(poll, app) and _end_sleep(poll):
            return Pending.WORK
        return Pending.REDRAW if app._invalidated else Pending.NOTHING

    def expire(self) -> bool:
        return _end_sleep(self._chord_timer())

    def why_no_clock(self) -> str | None:
        return clock.why_not_asyncio(getattr(self._app(), "loop", None))

    def own_timers(self) -> list[clock.Timer]:
        return timers.own_timers(getattr(self._app(), "loop", None))

    def awaits_reply(self) -> bool:
        renderer = getattr(self._app(), "renderer", None)
        return bool(renderer and renderer.waiting_for_cpr)

    def _chord_timer(self) -> asyncio.Task[Any] | None:
        processor = getattr(self._app(), "key_processor", None)
        timer = processor._flush_wait_task if processor and processor.key_buffer else None
        return None if timer is None or timer.done() else timer


def _end_sleep(task: Any) -> bool:
    """Wake a task from `asyncio.sleep`, and tell whether it had yet to finish."""
    if task is None or task.done():
        return False
    if (alarm := task._fut_waiter) is not None:
        task.get_loop().call_soon_threadsafe(_wake, task, alarm)
    return True


def _wake(task: Any, alarm: asyncio.Future[None]) -> None:
    if not alarm.done():
        # The sleep's timer may be due in this very turn, and raises if it finds a result.
        frame = getattr(task.get_coro().cr_await, "cr_frame", None)
        if timer := frame and frame.f_locals.get("h"):
            timer.cancel()
        alarm.set_result(None)


_readers: weakref.WeakKeyDictionary[Any, _Reader] = weakref.WeakKeyDictionary()


def _enter(app: Any) -> None:
    """The application begins to read the terminal, for the first time or again."""
    if control.channel is None:
        return
    with suppress(NotImplementedError, OSError, ValueError):  # a dummy, or a closed file
        if outlet.is_our_terminal(fileno := app.input.fileno()):
            reader = _readers.setdefault(app, _Reader(app, fileno))
            reader.fileno = fileno
            _announce_progress_bar(app, is_shown=True)
            settling.enter(reader)


def detaching(app: Any) -> None:
    if reader := _readers.get(app):
        activations.stop()
        settling.leave(reader)
        if reader.look is not None:  # its callback holds the app
            reader.look.cancel()
            reader.look = None
        _announce_progress_bar(app, is_shown=False)


def _announce_progress_bar(app: Any, *, is_shown: bool) -> None:
    """It waits for keys as a prompt does, but the command that showed it is still at work."""
    if type(app.layout.current_control).__name__ == "_ProgressControl":
        control.send("progress", is_shown=is_shown)


def was_reset(renderer: Any, leaves_screen: bool) -> None:
    """It is done, or lends the terminal out with `in_terminal`. Only a resize keeps the screen."""
    for app in list(_readers) if leaves_screen else ():
        if app.renderer is renderer:
            detaching(app)


def redrawn(app: Any) -> None:
    """`_redraw` runs as an application starts, and as it comes back from `in_terminal`."""
    if control.channel is None or not app._is_running or app._running_in_terminal:
        return
    reader = _readers.get(app)
    if not app.is_done and not (reader and settling.is_entered(reader)):
        _enter(app)
    _look_later(app)


def reading(app: Any) -> None:
    if (reader := _readers.get(app)) and settling.is_entered(reader):
        settling.busy()
        _look_later(app)
        activations.watch_if_asked(_ButtonWatcher)


def _look_later(app: Any) -> None:
    """A loop with no selector, such as uvloop, does not show when it is about to sleep."""
    reader, loop = _readers.get(app), app.loop
    if reader is None or reader.look is not None or loop is None or hasattr(loop, "_selector"):
        return

    def look() -> None:
        reader.look = None
        settling.about_to_sleep(reader)
        if settling.is_entered(reader) and reader.pending() is not Pending.NOTHING:
            _look_later(app)

    reader.look = loop.call_later(_LOOK_AGAIN_SECONDS, look)


def task_created(app: Any, coroutine: Any, task: asyncio.Task[Any]) -> None:
    if control.channel is None:
        return
    origins.note_task(task)
    if not hasattr(app, "_on_background_task_done"):  # older releases keep its failure until exit
        task.add_done_callback(lambda done: crashes.report(done._exception))
    reader, frame = _readers.get(app), getattr(coroutine, "cr_frame", None)
    if frame is None:
        return
    if frame.f_globals.get("__name__") == _JOBS_MODULE:
        if reader is None:  # `pre_run` and typed-ahead keys come before the first frame
            _enter(app)
        if reader := _readers.get(app):
            reader.jobs.add(task)
    elif reader and frame.f_code.co_name == "auto_flush_input":
        reader.escape_timer, reader.skips_timers = weakref.ref(task), settling.take_whole_escape()
    elif reader and frame.f_code.co_name == "_poll_output_size":
        reader.size_poll = weakref.ref(task)


def unhandled(context: dict[str, Any]) -> None:
    """The framework is about to print an exception, and to go on."""
    crashes.report(context.get("exception"))
