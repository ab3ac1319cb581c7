"""Tell our driver whether the app has finished with its input.

A framework registers a `Reader` while it owns the terminal. Most loops sleep in `selectors`, which
is wrapped here; a probe calls `about_to_sleep` and `busy` for those that do not.
"""

from __future__ import annotations

import select
import selectors
import threading
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from functools import cache, partial, wraps
from typing import Any

from twinstrument.channel import census, control, detaching
from twinstrument.probes import clock, outlet, timekeeping

# A loop that never sleeps has dealt with its input after this many turns that drew, or in all.
_DRAWING_TURNS, _TURNS = 4, 2000
# A loop is held where it sleeps, as a timer's change is drawn by then. One that has not slept for
# this many turns, or has drawn as often as it takes to settle, is held where it is.
_TURNS_TO_HOLD = 50

Events = list[tuple[selectors.SelectorKey, int]]


class Pending(Enum):
    """What a framework still has to do about input that it has read."""

    NOTHING = "settled"
    CHORD = "chord"  # keys that fire unless the rest of a chord follows, but not in the next turn
    REDRAW = "redraw"
    WORK = "working"


class Reader(clock.Loop):
    """A framework's hold on the terminal's input."""

    def __init__(self, fileno: int) -> None:
        self.fileno = fileno

    def sleeps_in(self, selector: selectors.BaseSelector) -> bool:
        """Tell whether a selector that watches the terminal is this reader's event loop's."""
        return True

    def thread(self) -> int:
        """Return the id of its loop's thread, for which another may do the sleeping."""
        return threading.get_ident()

    def pending(self) -> Pending:
        raise NotImplementedError

    def expire(self) -> bool:
        """Let the wait for the rest of a chord run out now. Tell whether there was one."""
        return False


class _State:
    def __init__(self) -> None:
        self.readers: list[Reader] = []
        self.said: tuple[object, ...] = ("outside",)
        self.busy_thread: int | None = None  # only the thread that read can say it is done
        self.loop_thread: int | None = None
        self.turns = self.drawing_turns = self.revision = 0
        self.owing_since: int | None = None  # the revision at which it first slept owing a frame
        # From the driver:
        self.sync = 0  # it has written all input up to this number
        self.holding = False
        self.turns_since_sync = self.revision_at_sync = 0
        self.escape_is_whole = False  # no more of an escape sequence is coming


_state = _State()


def enter(reader: Reader) -> None:
    """The framework takes the terminal, or takes it back."""
    _install()
    _state.readers = [*(each for each in _state.readers if each is not reader), reader]
    busy()


def leave(reader: Reader) -> None:
    """The framework gives the terminal up, to the app's own code or to another program."""
    if reader in _state.readers:
        _state.readers = [each for each in _state.readers if each is not reader]
        _state.busy_thread = None
        _say(("busy",) if _state.readers else ("outside",))


def is_entered(reader: Reader) -> bool:
    return reader in _state.readers


def busy(reader: Reader | None = None) -> None:
    """Call this before reading the terminal, so that the driver never sees a gap."""
    _state.busy_thread = reader.thread() if reader else threading.get_ident()
    _state.loop_thread = _state.busy_thread
    _state.turns = _state.drawing_turns = 0
    _say(("busy",))


def has_input(reader: Reader) -> bool:
    return bool(_wait_for([reader.fileno], 0))


def take_whole_escape() -> bool:
    """Tell, once, whether the driver has said that the escape just read begins no sequence."""
    if control.channel is not None:
        control.channel.obey()
    is_whole, _state.escape_is_whole = _state.escape_is_whole, False
    return is_whole


def about_to_sleep(reader: Reader) -> None:
    """A loop that we cannot wake is about to sleep on the terminal."""
    if (channel := control.channel) is not None and reader in _state.readers:
        channel.obey()
        if not has_input(reader):
            if (pending := reader.pending()) is not Pending.REDRAW:
                _state.drawing_turns, _state.revision = 0, _revision()
            elif _count_turn():
                pending = Pending.NOTHING
            _report(reader, pending, wakes=False)


def owes_redraw(reader: Reader) -> None:
    """Take back the word that a loop has settled, unless it has been found to animate."""
    is_settled = reader in _state.readers and _state.said[0] == Pending.NOTHING.value
    if is_settled and _state.drawing_turns < _DRAWING_TURNS:
        _say((Pending.REDRAW.value, *_state.said[1:]))


def _report(
    reader: Reader, pending: Pending, *, wakes: bool, may_hold: bool = True, sleeps: bool = True
) -> None:
    if _state.busy_thread not in (None, reader.thread()):
        return
    _state.busy_thread = None
    if pending is Pending.NOTHING:
        census.on_loop_settled(_revision(), sleeps, lambda: reader.pending() is Pending.REDRAW)
    while (channel := control.channel) is not None:
        held = _state.holding and may_hold and pending is Pending.NOTHING
        _say((pending.value, _revision(), _state.sync, held, wakes))
        # The driver is aiming a click at this very frame, so no timer may run.
        if not held or reader.fileno in _wait_for([reader.fileno, channel.fileno()], None):
            return
        channel.obey()
        if not _state.holding:
            return


def _say(state: tuple[object, ...]) -> None:
    if state != _state.said:
        _state.said = state
        names = ("state", "revision", "sync", "held", "wakes")
        control.send("state", **dict(zip(names, state, strict=False)))


def _revision() -> int:
    return getattr(outlet.consumer, "revision", 0)


def _wait_for(descriptors: list[int], timeout: float | None) -> list[int]:
    if max(descriptors) < 1024:  # `select` fails past that, and macOS cannot poll a terminal
        return select.select(descriptors, [], [], timeout)[0]
    poll = select.poll()
    for descriptor in descriptors:
        poll.register(descriptor, select.POLLIN)
    return [ready for ready, _ in poll.poll(None if timeout is None else timeout * 1000)]


def _expire(_: dict[str, Any]) -> None:
    for reader in _state.readers:
        reader.expire()


def _synchronize(message: dict[str, Any]) -> None:
    _state.sync, _state.holding = message["number"], message["hold"]
    _state.turns_since_sync, _state.revision_at_sync = 0, _revision()
    _state.owing_since = None  # the input may have been a signal


def _command_clock(message: dict[str, Any]) -> None:
    clock.obey(message, _state.readers[-1] if _state.readers else clock.Loop())
    if clock.is_running():
        busy(_state.readers[-1])


@cache
def _install() -> None:
    control.commands.update(
        sync=_synchronize,
        expire=_expire,
        clock=_command_clock,
        escape=lambda _: setattr(_state, "escape_is_whole", True),
    )
    # A forked child may get a channel of its own, and is in none of its parent's loops.
    detaching.at_fork(after_in_child=partial(_State.__init__, _state))
    census.loop_thread = lambda: _state.loop_thread if _state.readers else None
    for kind in {selectors.DefaultSelector, selectors.PollSelector, selectors.SelectSelector}:
        detaching.replace(kind, "select", _observed(kind.select))


def _observed(original: Callable[[Any, float | None], Events]) -> Callable[..., Events]:
    @wraps(original)
    def observed_select(self: Any, timeout: float | None = None) -> Events:
        try:
            for reader in reversed(_state.readers if control.channel else ()):
                if reader.fileno in self._fd_to_key and reader.sleeps_in(self):
                    return _select(reader, self, original, timeout)
            if timekeeping.is_stopped():
                with clock.in_real_time(self):
                    return original(self, timeout)
            return original(self, timeout)
        except BaseException as error:  # Ctrl-C shows the traceback that it does without us
            frames = error.__traceback__
            while frames is not None and _is_ours(frames.tb_frame.f_globals):
                frames = frames.tb_next
            error.__traceback__ = frames
            raise

    return observed_select


def _is_ours(namespace: dict[str, Any]) -> bool:
    return str(namespace.get("__name__")).startswith("twinstrument.")


def _select(
    reader: Reader,
    selector: selectors.BaseSelector,
    original: Callable[[Any, float | None], Events],
    timeout: float | None,
) -> Events:
    """Sleep as asked, and serve the driver meanwhile. Never return early with no event."""
    deadline = clock.deadline_after(timeout)
    sleeps = timeout is None or timeout > 0
    while (channel := control.channel) is not None:
        # In this order: whatever the driver did before it sent a number shows among the events.
        channel.obey()
        _state.turns_since_sync += 1
        if sleeps:
            clock.interrupt_for_work(reader)
        events = original(selector, 0)
        pending = None if _is_among(reader, events) else _pending(reader, sleeps and not events)
        if pending:
            if clock.is_running():
                if pending is Pending.WORK or reader.awaits_reply():
                    pending = Pending.WORK
                elif not clock.jump(deadline, reader, sleeps=sleeps):
                    continue
                else:
                    if sleeps:
                        busy(reader)
                    return events
            may_hold = (sleeps and not events) or _never_sleeps()
            sync = _state.sync
            _report(reader, pending, wakes=True, may_hold=may_hold, sleeps=sleeps and not events)
            if _state.sync != sync:  # it came during a hold, and has yet to be answered
                continue
            wait = partial(_select_with, channel.fileno(), selector, original)
            events, is_due = clock.sleep(wait, deadline, reader)
            if not events and not is_due:
                continue
        # To begin anew would keep a loop that turns quickly from ever being found to animate.
        is_counting = pending is Pending.REDRAW and _state.turns >= _TURNS
        stays_true = is_counting or pending is Pending.CHORD
        stays_true |= _state.said[0] in ("settled", "busy")
        if is_input := _is_among(reader, events):
            _state.owing_since = None
        if is_input or not stays_true:
            busy(reader)
        return events
    return original(selector, clock.seconds_until(deadline))


def _count_turn() -> bool:
    """Tell whether the loop has drawn so often since its input that it must be animating."""
    _state.turns += 1
    _state.drawing_turns += _state.revision != _revision()
    _state.revision = _revision()
    return _state.drawing_turns >= _DRAWING_TURNS


def _never_sleeps() -> bool:
    frames = _revision() - _state.revision_at_sync
    return _state.turns_since_sync > _TURNS_TO_HOLD or frames >= _DRAWING_TURNS


def _pending(reader: Reader, sleeps: bool) -> Pending | None:
    """Return what to report on this turn of the loop, or None if it is too early to say."""
    try:
        if sleeps:
            return _pending_in_sleep(reader)
        if (animates := _count_turn()) or _state.turns >= _TURNS:
            pending = reader.pending()
            return Pending.NOTHING if animates and pending is Pending.REDRAW else pending
    except Exception:
        outlet.fail()
        control.close()
        return Pending.WORK
    return None


def _pending_in_sleep(reader: Reader) -> Pending:
    """A loop that spaces its frames out may sleep, and yet always owe the next one to a clock."""
    if (pending := reader.pending()) is not Pending.REDRAW:
        return pending
    if _state.owing_since is None:
        _state.owing_since = _revision()
    return Pending.NOTHING if _revision() - _state.owing_since >= _DRAWING_TURNS else pending


def _is_among(reader: Reader, events: Events) -> bool:
    return any(key.fd == reader.fileno for key, _ in events)


def _select_with(
    extra: int,
    selector: selectors.BaseSelector,
    original: Callable[[Any, float | None], Events],
    timeout: float | None,
) -> Events:
    """Also wake for a descriptor of ours, which the loop never gets to see."""
    try:
        selector.register(extra, selectors.EVENT_READ)
    except (OSError, ValueError, KeyError):  # the app has closed it
        control.close()
        return []
    try:
        return [event for event in original(selector, timeout) if event[0].fd != extra]
    finally:
        with suppress(KeyError):
            selector.unregister(extra)
