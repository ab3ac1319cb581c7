"""The rule that says whether an app is ready for input, or at rest. It is pure.

An app is ready when it waits for input. Inside a framework's loop the probe's word is the proof,
and outside it the operating system's. Where there is neither, a quiet period stands in, and the
verdict says so. An app is at rest when it is ready and no work is left.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from twinstrument.testing._process.readers import Reader
from twinstrument.testing._protocol.messages import ActivityState, Phase
from twinstrument.testing._session.settling.descriptions import name_of
from twinstrument.testing._session.settling.facts import Facts, Look, Processes, PromptSigns
from twinstrument.testing._session.settling.limits import Limits
from twinstrument.testing._session.settling.work import Exemptions, Work
from twinstrument.testing._terminal.keys import ESCAPE

SUSPEND_KEY = b"\x1a"
SIGNAL_KEYS = (b"\x03", SUSPEND_KEY, b"\x1c")

_OUTPUT_STOPPED = (
    "Control+s has stopped the terminal's output, as the app leaves flow control on; "
    'press("Control+q", force=True) lets it go on'
)
_REASONS = {
    Phase.BUSY: "the app has not finished with the last input",
    Phase.WORKING: "the framework is still at work on the last input",
    Phase.REDRAW: "the app has yet to redraw",
    Phase.CHORD: "the app is waiting for the rest of a chord",
    Phase.SETTLED: "the app has not finished with the last input",
    Phase.OUTSIDE: "the app is not waiting for input",
}
_HANDLING = (Phase.BUSY, Phase.WORKING, Phase.REDRAW)
# In the other phases the framework owes something, so that what the processes do proves nothing.
_NOTHING_OWED = (Phase.OUTSIDE, Phase.BUSY, Phase.SETTLED)


class Need(NamedTuple):
    """What a step wants the app to be ready for."""

    for_input: bool = False  # it asks only whether more may be sent
    in_chord: bool = False  # that input may end a chord, so held keys are left alone
    rest: Exemptions | None = None  # no work may be left, but for this


class Verdict(NamedTuple):
    holds: bool
    reason: str = ""  # why not
    is_guess: bool = False  # a quiet period stood in for proof
    wants: Look | None = None  # no verdict yet: judge again with these facts
    work: Sequence[Work] = ()  # what keeps a ready app from rest
    ends_chord: bool = False  # held keys have to fire first


def judge(facts: Facts, need: Need, limits: Limits, now: float) -> Verdict:
    """Tell whether the app is ready or, if that is needed, at rest."""
    ready = _judge_readiness(facts, need, limits, now)
    if need.rest is None or not ready.holds or facts.has_exited or facts.is_stopped:
        return ready
    if facts.work is None:
        return Verdict(False, wants=Look.WORK)
    # Where a quiet period stands in, it does so for the processes that cannot be seen.
    work = [
        w for w in facts.work if not (ready.is_guess and w.activity.state is ActivityState.HIDDEN)
    ]
    if not work:
        return ready
    lasting = next((each for each in work if not each.activity.is_turn), work[0])
    return Verdict(False, f"{name_of(lasting.activity)} is still at work", work=work)


def _judge_readiness(facts: Facts, need: Need, limits: Limits, now: float) -> Verdict:
    """Tell whether the app waits for input, with all that it has written taken in."""
    if facts.has_exited:
        return Verdict(True)
    if is_suspended(facts, limits, now):
        if need.for_input:
            return _no(facts, "the app is suspended; call app.resume()")
        return Verdict(True)
    if facts.has_unread_input:
        return _no(facts, "the app has not read the last input")
    if facts.phase in (Phase.SETTLED, Phase.CHORD) and facts.is_fresh:
        if facts.phase is Phase.CHORD and not need.in_chord:
            return _no(facts)._replace(ends_chord=True)
        return (
            Verdict(True) if facts.has_frame else _no(facts, "the app's last frame has not arrived")
        )
    will_speak = facts.wakes and not facts.is_fresh
    if facts.phase not in _NOTHING_OWED or will_speak or has_just_begun(facts, limits, now):
        return _no(facts)
    if facts.processes is None:
        return Verdict(False, wants=Look.PROCESSES)
    verdict = _judge_processes(facts, facts.processes, need, limits, now)
    return verdict if verdict.wants or (verdict.holds and not facts.has_moved_on) else _no(facts)


def is_suspended(facts: Facts, limits: Limits, now: float) -> bool:
    """Tell whether a shell would have the terminal back. A child may ignore the signal."""
    return facts.is_stopped and (
        facts.is_job_stopped or now - facts.active_at > limits.job_stopping
    )


def has_just_begun(facts: Facts, limits: Limits, now: float) -> bool:
    """Tell whether the loop took the input a moment ago, so that the probe's word comes next.

    Until then a look at the processes would only take time from the app.
    """
    return facts.was_busy and facts.phase in _HANDLING and now - facts.input_at <= limits.handler


def _no(facts: Facts, reason: str = "") -> Verdict:
    reason = _OUTPUT_STOPPED if facts.is_output_stopped else reason or _REASONS[facts.phase]
    return Verdict(False, reason)


def _judge_processes(
    facts: Facts, processes: Processes, need: Need, limits: Limits, now: float
) -> Verdict:
    since_input, quiet = now - facts.input_at, now - facts.active_at
    is_in_escape = facts.last_input == ESCAPE and since_input <= limits.escape
    readers = _prompt_readers(facts, processes.readers, is_in_escape=is_in_escape)
    if readers and not processes.is_running:
        return Verdict(True)
    if any(reader.is_main_thread for reader in readers):
        return Verdict(since_input > limits.busy_thread)
    if readers:  # a thread that only reads may have handed the input to the one that runs
        return Verdict(quiet > limits.quiet, is_guess=True)
    if processes.is_known or facts.is_building or is_in_escape or quiet <= limits.quiet:
        return Verdict(False)
    if facts.prompt_signs is None:
        return Verdict(False, wants=Look.PROMPT_SIGNS)
    is_silent = quiet > limits.silent_prompt
    return Verdict(_seems_to_ask(facts, facts.prompt_signs, need, is_silent), is_guess=True)


def _prompt_readers(facts: Facts, readers: Sequence[Reader], *, is_in_escape: bool) -> list[Reader]:
    """Return the readers whose wait means that the app asks for more."""

    def is_between_handler_and_redraw(reader: Reader) -> bool:
        # Some loops sleep on the terminal there. `input()` does not use their calls.
        is_own = facts.phase is Phase.BUSY and reader.pid == facts.probe_pid
        return is_own and reader.call not in ("read", "select")

    return [
        reader
        for reader in readers
        if not (is_between_handler_and_redraw(reader) or (is_in_escape and reader.has_timeout))
    ]


def _seems_to_ask(facts: Facts, signs: PromptSigns, need: Need, is_silent: bool) -> bool:
    """A probe tells of its own loop, so silence means something only at another's prompt."""
    if facts.phase is Phase.BUSY:
        return signs.is_line_buffered
    if is_silent and (need.for_input or not signs.has_probe):
        return True
    if facts.phase is Phase.SETTLED:  # keys make it say busy, but a signal need not
        return is_silent or facts.last_input in (b"", *SIGNAL_KEYS)
    return (
        (signs.has_written and not signs.has_probe)
        or signs.is_uninstrumented
        or signs.has_raw_child
        or signs.is_cursor_after_text
    )
