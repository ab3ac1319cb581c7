"""Hooks where urwid reads the terminal and goes idle, which tell when the app has settled."""

from __future__ import annotations

import selectors
import weakref
from functools import partial
from typing import Any

from twinstrument.channel import control
from twinstrument.channel.census import glib
from twinstrument.probes import activations, clock, outlet, settling
from twinstrument.probes.settling import Pending
from twinstrument.probes.urwid import alarms

_STDIN, _ESCAPE, _NO_KEY = 0, 27, -1


class _NoWait(int):
    """A zero that can be told from one that the app has set."""


class _Reader(settling.Reader):
    real_time_modules = alarms.REAL_TIME_MODULES

    def __init__(self, screen: Any, fileno: int, wait_name: str) -> None:
        super().__init__(fileno)
        self._screen = weakref.ref(screen)
        self._wait_name = wait_name  # of the screen's wait for the rest of an escape sequence
        self._own_wait: object = None
        self.skips_wait = False
        self.main_loop: weakref.ref[Any] | None = None
        self.may_select = True
        self.selects = False  # its loop has been seen to sleep in a selector
        self.reading = False  # urwid's own reads go through selectors too
        self.dispatching = 0
        self.in_get_input = False
        self.has_keys_to_return = False

    def sleeps_in(self, selector: selectors.BaseSelector) -> bool:
        if self.reading or not self.may_select:
            return False
        self.selects = True
        return True

    def pending(self) -> Pending:
        screen = self._screen()
        # Without an alarm or a deadline, an older `get_input` keeps half a sequence until a key.
        if (getattr(screen, "_partial_codes", None) or getattr(screen, "_partial_keys", None)) and (
            getattr(screen, "_input_timeout", None) or hasattr(screen, "_partial_read_time")
        ):
            return Pending.WORK
        self.restore_wait()
        main_loop = self.main_loop and self.main_loop()
        if self.has_keys_to_return or getattr(main_loop, "_resize_alarm", None) is not None:
            return Pending.WORK
        is_owed = not self.selects and _owes_redraw(_event_loop(main_loop))
        return Pending.REDRAW if is_owed else Pending.NOTHING

    def why_no_clock(self) -> str | None:
        return alarms.why_no_clock(self.main_loop and self.main_loop())

    def own_timers(self) -> list[clock.Timer]:
        return alarms.own_timers(self.main_loop and self.main_loop())

    def skip_wait(self) -> None:
        screen, self.skips_wait = self._screen(), True
        if not isinstance(wait := getattr(screen, self._wait_name), _NoWait):
            self._own_wait = wait
            setattr(screen, self._wait_name, _NoWait())

    def restore_wait(self) -> None:
        screen, self.skips_wait = self._screen(), False
        if isinstance(getattr(screen, self._wait_name, None), _NoWait):
            setattr(screen, self._wait_name, self._own_wait)


def _event_loop(main_loop: Any) -> Any:
    """Return urwid's adapter for the loop that runs. urwid 5 may wrap it in a guard."""
    adapter: Any = getattr(main_loop, "event_loop", None)
    return adapter._loop if type(adapter).__name__ == "GuardedEventLoop" else adapter


def _owes_redraw(event_loop: Any) -> bool:
    """Tell whether a loop that imitates idleness with a timer has set that timer."""
    flags = ("_twisted_idle_enabled", "_idle_asyncio_handle")
    return any(getattr(event_loop, name, None) for name in flags)


def _reader(screen: Any) -> _Reader | None:
    reader: _Reader | None = getattr(screen, "__dict__", {}).get("_tw_reader")
    return reader


def raw_started(screen: Any) -> None:
    if control.channel is not None:
        try:
            fileno = screen._term_input_file.fileno()
        except (AttributeError, OSError, ValueError):
            return
        _start(screen, fileno, "complete_wait")


def curses_started(screen: Any) -> None:
    if control.channel is not None:
        _start(screen, _STDIN, "complete_tenths")


def _start(screen: Any, fileno: int, wait_name: str) -> None:
    if outlet.is_our_terminal(fileno):
        reader = _reader(screen) or _Reader(screen, fileno, wait_name)
        screen.__dict__["_tw_reader"], reader.fileno = reader, fileno
        settling.enter(reader)


def stopping(screen: Any) -> None:
    if reader := _reader(screen):
        activations.stop()
        reader.restore_wait()
        settling.leave(reader)


def hooked(screen: Any, event_loop: Any) -> None:
    """Twisted's loop sleeps a little before it goes idle, whichever reactor it has."""
    if reader := _reader(screen):
        loop = getattr(event_loop, "_loop", event_loop)  # urwid 5 may wrap it in a guard
        reader.may_select = not (hasattr(event_loop, "reactor") or hasattr(loop, "reactor"))
        reader.selects = False
        for each in (event_loop, loop):
            if hasattr(type(each), "_enable_glib_idle"):
                glib.watch(each)
            if hasattr(type(each), "_enable_twisted_idle"):
                each._enable_twisted_idle = partial(_enable_twisted_idle, weakref.ref(each), reader)


def _enable_twisted_idle(event_loop: weakref.ref[Any], reader: _Reader) -> None:
    """An alarm has run. Twisted's loop sleeps before it draws, and cannot be asked meanwhile."""
    type(loop := event_loop())._enable_twisted_idle(loop)  # type: ignore[union-attr]
    settling.owes_redraw(reader)


def begin_read(screen: Any) -> None:
    if reader := _reader(screen):
        reader.reading = True
        if settling.is_entered(reader) and (not reader.in_get_input or settling.has_input(reader)):
            settling.busy()


def read(screen: Any, codes: list[int]) -> None:
    if reader := _reader(screen):
        reader.has_keys_to_return = reader.in_get_input and bool(codes or screen._resized)
        if _ESCAPE in codes[-2:] and settling.take_whole_escape():
            reader.skip_wait()


def end_read(screen: Any) -> None:
    if reader := _reader(screen):
        reader.reading = False


def read_by_curses(screen: Any, key: int) -> None:
    """curses sleeps and reads in one call, so this is the earliest that we can say it."""
    if key != _NO_KEY and (reader := _reader(screen)):
        settling.busy()
        if key == _ESCAPE and settling.take_whole_escape():
            reader.skip_wait()


def begin_dispatch(screen: Any) -> None:
    if reader := _reader(screen):
        reader.dispatching += 1
        if settling.is_entered(reader) and not reader.in_get_input:
            settling.busy()


def end_dispatch(screen: Any) -> None:
    if reader := _reader(screen):
        reader.dispatching -= 1


def begin_get_input(screen: Any) -> None:
    """A loop that asks for keys is done with the last ones, even if it will not wait for more."""
    if reader := _reader(screen):
        activations.stop()
        reader.in_get_input = True
        if reader.skips_wait:  # a main loop sets all of a screen's timeouts anew for each call
            reader.skip_wait()
        settling.about_to_sleep(reader)


def got_input(screen: Any, keys: Any) -> None:
    """`keys` may be a pair of lists. Half a sequence, or a resize, may have come out by itself."""
    has_keys = keys[0] if type(keys) is tuple else keys
    if has_keys and (reader := _reader(screen)) and settling.is_entered(reader):
        settling.busy()


def end_get_input(screen: Any) -> None:
    if reader := _reader(screen):
        reader.in_get_input = reader.has_keys_to_return = False


def idled(main_loop: Any) -> None:
    """The main loop has drawn, as it does before it sleeps."""
    if reader := _reader(main_loop.screen):
        reader.main_loop = weakref.ref(main_loop)
        if reader.selects or reader.dispatching:
            return
        # Such a timer may share its turn with an alarm, which runs next and owes another frame.
        event_loop, look = _event_loop(main_loop), partial(settling.about_to_sleep, reader)
        if getattr(event_loop, "_twisted_idle_enabled", False):
            event_loop.reactor.callLater(0, look)
        elif getattr(event_loop, "_idle_asyncio_handle", None):
            event_loop._loop.call_soon(look)
        else:
            look()
