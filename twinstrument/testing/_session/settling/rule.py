"""The rule that says whether an app is ready for input, or at rest. It is pure.

An app is ready when it waits for input. Inside a framework's loop the probe's word is the proof,
and outside it the operating system's. Where there is neither, what the program shows may be
evidence of a prompt. A quiet period alone lets the next input go, and the verdict then has a doubt.
An app is at rest when it is ready beyond doubt, and no work is left.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from twinstrument.testing._process.foreground import ReadingThread
from twinstrument.testing._protocol.messages import Activity, ActivityState, Phase
from twinstrument.testing._session.settling.descriptions import name_of
from twinstrument.testing._session.settling.facts import AppFacts, Look, Processes, PromptSigns
from twinstrument.testing._session.settling.limits import Limits
from twinstrument.testing._session.settling.work import Exemptions, Work
from twinstrument.testing._terminal.keys import ESCAPE
from twinstrument.testing._terminal.known_prompts import Cue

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
_REMEDY = "name its end with until= or launch(prompt=), or pass force=True"
_RELAYED = f"nothing shows that the program behind the relay has finished; {_REMEDY}"
_UNSEEN = f"the system does not tell whether the app has finished; {_REMEDY}"
_POLLS = (
    "the app polls the keyboard, or waits for it with a time limit, which does not show that it "
    f"has finished; {_REMEDY}"
)
_LISTENS = (
    "the last command is still running, and may only be listening for a key; "
    "if it has asked something, use answer()"
)
_AWAITS = f"the prompt has not come back, and the command may be waiting for a timer; {_REMEDY}"
_JOB = "a command has left a job running where it cannot be seen; name its end with until="
_OUT_OF_SIGHT = f"the prompt is back, but a program that cannot be seen may print more; {_REMEDY}"
_NO_CUE = (Cue.NONE, Cue.PROMPT_GONE)
_HANDLING = (Phase.BUSY, Phase.WORKING, Phase.REDRAW)
# In the other phases the framework owes something, so that what the processes do proves nothing.
_NOTHING_OWED = (Phase.OUTSIDE, Phase.BUSY, Phase.SETTLED)


class Need(NamedTuple):
    """What a step wants the app to be ready for."""

    for_input: bool = False  # it asks only whether more may be sent
    in_chord: bool = False  # that input may end a chord, so held keys are left alone
    is_asked: bool = False  # the screen shows the question that the input answers
    after_command: bool = False  # the input is a command, and the last one's output is still open
    rest: Exemptions | None = None  # no work may be left, but for this
    for_absence: bool = False  # that rest is to prove that nothing more is shown
    is_time_up: bool = False  # this is the step's last look


class Verdict(NamedTuple):
    holds: bool
    reason: str = ""  # why not
    is_guess: bool = False  # the input may go only because some time has passed
    doubt: str = ""  # why the app may not be at a prompt, so that it is not at rest
    wants: Look | None = None  # no verdict yet: judge again with these facts
    work: Sequence[Work] = ()  # what keeps a ready app from rest
    ends_chord: bool = False  # held keys have to fire first
    # Set if only a prompt speaks for this rest, so that more may be printed: the last change.
    provisional_since: float | None = None


def judge(facts: AppFacts, need: Need, limits: Limits, now: float) -> Verdict:
    """Tell whether the app is ready or, if that is needed, at rest."""
    ready = _judge_readiness(facts, need, limits, now)
    if need.rest is None or not ready.holds or facts.has_exited or facts.is_stopped:
        return ready
    if facts.work is None:
        return Verdict(False, wants=Look.WORK)
    work = [each for each in facts.work if not _is_opaque(each.activity, facts)]
    if not work and facts.work and not ready.doubt:
        if facts.prompt_signs is None:
            return Verdict(False, wants=Look.PROMPT_SIGNS)
        if not _vouches_for_opaque_work(facts, facts.prompt_signs, limits, now):
            work = list(facts.work)
    if work:
        lasting = next((each.activity for each in work if not each.activity.is_turn), None)
        reason = f"{name_of(lasting or work[0].activity)} is still at work"
        has_opaque = any(_is_opaque(each.activity, facts) for each in work)
        return Verdict(False, f"{reason}; {_REMEDY}" if has_opaque else reason, work=work)
    if ready.doubt:
        return Verdict(False, ready.doubt, doubt=ready.doubt)
    is_remote = facts.processes is not None and facts.processes.foreground.remote_relays
    if (facts.work or is_remote) and facts.prompt_signs is not None:
        return _judge_out_of_sight(facts.prompt_signs, need, limits, now)
    return Verdict(True)


def _judge_out_of_sight(signs: PromptSigns, need: Need, limits: Limits, now: float) -> Verdict:
    """A prompt shows that the command has returned, and nothing of what goes on beside it."""
    assert need.rest is not None
    has_job = signs.has_started_job or (signs.has_earlier_job and need.for_absence)
    if has_job and signs.is_transparent:
        return Verdict(False, _JOB, doubt=_JOB)
    if signs.cue is Cue.NAMED_END:
        return Verdict(True)
    if not need.for_absence:
        return Verdict(True, provisional_since=signs.changed_at)
    # A step whose timeout is shorter has watched for all of it.
    enough = min(limits.timer, need.rest.timeout / 2) if need.is_time_up else limits.timer
    return Verdict(now - signs.changed_at > enough, _OUT_OF_SIGHT)


def _is_opaque(activity: Activity, facts: AppFacts) -> bool:
    """Tell whether something would look the same if it were waiting at a prompt."""
    relays = facts.processes.foreground.remote_relays if facts.processes else ()
    is_unseen = activity.state in (ActivityState.HIDDEN, ActivityState.WAITING)
    return (is_unseen and activity.on_terminal) or (
        activity.kind == "process" and activity.pid in relays
    )


def _vouches_for_opaque_work(
    facts: AppFacts, signs: PromptSigns, limits: Limits, now: float
) -> bool:
    """Tell whether the prompt is that work's own. One that the app keeps open beside it is not."""
    if facts.processes is None:  # a probe has spoken
        return False
    found = facts.processes.foreground
    may_own_prompt = signs.cue is Cue.NAMED_END or signs.is_transparent or not found.readers
    return may_own_prompt and _shows_prompt(signs, limits, now)


def _judge_readiness(facts: AppFacts, need: Need, limits: Limits, now: float) -> Verdict:
    """Tell whether the app waits for input, with all that it has written taken in."""
    if facts.has_exited:
        return Verdict(True)
    if is_suspended(facts, limits, now):
        if need.for_input:
            return _no(facts, "the app is suspended; call app.resume()")
        return Verdict(True)
    if facts.is_terminal_closed:
        return _judge_without_terminal(facts, need, limits, now)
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
    if verdict.wants or (verdict.holds and not facts.has_moved_on):
        return verdict
    return _no(facts, verdict.reason)


def is_suspended(facts: AppFacts, limits: Limits, now: float) -> bool:
    """Tell whether a shell would have the terminal back. A child may ignore the signal."""
    return facts.is_stopped and (
        facts.is_job_stopped or now - facts.active_at > limits.job_stopping
    )


def has_just_begun(facts: AppFacts, limits: Limits, now: float) -> bool:
    """Tell whether the loop took the input a moment ago, so that the probe's word comes next.

    Until then a look at the processes would only take time from the app.
    """
    return facts.was_busy and facts.phase in _HANDLING and now - facts.input_at <= limits.handler


def _no(facts: AppFacts, reason: str = "") -> Verdict:
    reason = _OUTPUT_STOPPED if facts.is_output_stopped else reason or _REASONS[facts.phase]
    return Verdict(False, reason)


def _judge_without_terminal(facts: AppFacts, need: Need, limits: Limits, now: float) -> Verdict:
    """After a hang-up there is no input to wait for, so an app is ready once it sleeps again."""
    if need.for_input:  # a signal may go, and all else is refused
        return Verdict(True)
    if facts.processes is None:
        return Verdict(False, wants=Look.PROCESSES)
    if (found := facts.processes.foreground).is_known:
        return Verdict(not found.is_running, "the app is still running after the hang-up")
    return Verdict(now - facts.input_at > limits.quiet, _UNSEEN, is_guess=True, doubt=_UNSEEN)


def _judge_processes(
    facts: AppFacts, processes: Processes, need: Need, limits: Limits, now: float
) -> Verdict:
    found = processes.foreground
    is_in_escape = facts.last_input == ESCAPE and now - facts.input_at <= limits.escape
    readers = _prompt_readers(facts, found.readers, limits.escape if is_in_escape else 0)
    is_direct = not (found.is_relayed or processes.is_hearsay)
    is_main_blocked = any(each.is_main_thread and _blocks(each) for each in readers)
    has_timer = any(each.timeout is not None for each in readers)
    may_be_awaiting = has_timer and (need.rest is not None or need.after_command)
    if is_direct and is_main_blocked and not may_be_awaiting:
        return _after_hand_off(facts, processes, readers, limits, now)
    may_poll = processes.polling_since is not None and facts.phase is Phase.OUTSIDE
    if not readers and (facts.is_building or is_in_escape or (found.is_known and not may_poll)):
        return Verdict(False)
    if (signs := facts.prompt_signs) is None:
        return Verdict(False, wants=Look.PROMPT_SIGNS)
    if not readers:
        judge_unread = _judge_polling if found.is_known else _judge_unseen
        return judge_unread(facts, processes, signs, need, limits, now)
    if not (is_direct or _has_stayed_asleep(facts, processes, signs, limits, now)):
        return Verdict(False)
    verdict = _after_hand_off(facts, processes, readers, limits, now)
    # An app that blocks at its prompt waits in another way only while it runs a command.
    if verdict.holds and facts.has_blocked and signs.cue in _NO_CUE and not signs.is_in_editor:
        if need.after_command and not is_main_blocked:
            return Verdict(False, _LISTENS)
        if not any(map(_blocks, readers)):  # a question with a time limit may be a countdown
            return verdict._replace(doubt=_POLLS)
    # However far ahead a timer is, a command whose prompt is not back may be waiting for it.
    if verdict.holds and has_timer and signs.cue is Cue.PROMPT_GONE:
        return Verdict(False, _AWAITS) if need.after_command else verdict._replace(doubt=_AWAITS)
    return verdict


def _blocks(reader: ReadingThread) -> bool:
    """An event loop's timeout only stands for its timers, which the census counts."""
    return reader.timeout is None or reader.call == "epoll"


def _prompt_readers(
    facts: AppFacts, readers: Sequence[ReadingThread], escape_wait: float
) -> list[ReadingThread]:
    """Return the readers whose wait means that the app asks for more.

    A wait of up to `escape_wait` may be one for the rest of an escape sequence.
    """

    def is_between_handler_and_redraw(reader: ReadingThread) -> bool:
        # Some loops sleep on the terminal there. `input()` does not use their calls.
        is_own = facts.phase is Phase.BUSY and reader.pid == facts.probe_pid
        return is_own and reader.call not in ("read", "select")

    def is_in_escape(reader: ReadingThread) -> bool:
        return bool(escape_wait) and reader.timeout is not None and reader.timeout <= escape_wait

    return [r for r in readers if not (is_between_handler_and_redraw(r) or is_in_escape(r))]


def _after_hand_off(
    facts: AppFacts,
    processes: Processes,
    readers: Sequence[ReadingThread],
    limits: Limits,
    now: float,
) -> Verdict:
    """A reader may have handed the input to a thread that runs. For rest, that thread is work."""
    if not processes.foreground.is_running:
        return Verdict(True)
    if any(reader.is_main_thread for reader in readers):
        # One that runs only for a moment, as ours does to answer a census, is no cause to guess.
        since = max(facts.input_at, processes.running_since)
        return Verdict(now - since > limits.hand_off, is_guess=True)
    return Verdict(now - facts.active_at > limits.quiet, is_guess=True)


def _has_stayed_asleep(
    facts: AppFacts, processes: Processes, signs: PromptSigns, limits: Limits, now: float
) -> bool:
    """Tell that a reader is not about to wake, with the input or its answer still on the way."""
    if _is_collecting_line(facts, signs):
        return True
    has_prompt = signs.has_answered and (signs.is_cursor_after_text or signs.is_full_screen)
    still_for = now - max(processes.reading_since, facts.active_at)
    return (has_prompt and still_for > limits.in_transit) or (
        now - processes.reading_since > limits.quiet
    )


def _is_collecting_line(facts: AppFacts, signs: PromptSigns) -> bool:
    """Tell whether the terminal keeps the last input to itself, so that it has woken nobody."""
    text = facts.last_input
    is_text = bool(text) and min(text) >= ord(" ")
    return is_text and signs.is_line_buffered and (signs.has_answered or not signs.echoes)


def _judge_polling(
    facts: AppFacts,
    processes: Processes,
    signs: PromptSigns,
    need: Need,
    limits: Limits,
    now: float,
) -> Verdict:
    """A program that looks for a key without blocking is seen only to sleep briefly, or to run."""
    if processes.polling_since is None or (signs.is_line_buffered and not need.is_asked):
        return Verdict(False)
    sleep, polled_for = processes.foreground.shortest_sleep, now - processes.polling_since
    if sleep is not None and sleep <= limits.key_poll:
        is_ready = polled_for > limits.quiet
    else:
        is_ready = need.for_input and min(polled_for, now - facts.active_at) > limits.silent_prompt
    # Behind a relay, nothing shows that the last key has been read.
    may_be_unread = processes.foreground.is_relayed and now - facts.input_at <= limits.key_poll
    if may_be_unread or not is_ready:
        return Verdict(False)
    if _shows_prompt(signs, limits, now):
        return Verdict(True)
    if need.after_command:
        return Verdict(False, _LISTENS)
    return Verdict(True, is_guess=True, doubt=_POLLS)


def _judge_unseen(
    facts: AppFacts,
    processes: Processes,
    signs: PromptSigns,
    need: Need,
    limits: Limits,
    now: float,
) -> Verdict:
    """Judge a program whose waits the system does not show, by what the program itself shows."""
    if facts.phase is not Phase.BUSY and _shows_prompt(signs, limits, now):
        return Verdict(True)
    quiet, is_relayed = now - facts.active_at, processes.foreground.is_relayed
    doubt = _RELAYED if is_relayed else _UNSEEN
    has_echoed = signs.cue is Cue.ECHO and now - signs.changed_at > limits.in_transit
    if facts.phase is Phase.OUTSIDE and (has_echoed or _is_collecting_line(facts, signs)):
        return Verdict(True, is_guess=True, doubt=doubt)
    is_silent = quiet > limits.silent_prompt
    if need.is_asked:  # a spinner beside the question is never quiet
        seems_to_ask = quiet > limits.quiet or now - facts.input_at > limits.silent_prompt
    elif signs.is_line_buffered and now - processes.working_at <= limits.quiet:
        seems_to_ask = False  # a framework that is still starting would throw a key away
    elif is_relayed:
        # A full-screen app may redraw a clock for ever.
        still_for = now - (facts.input_at if signs.is_full_screen else signs.changed_at)
        is_drawn = signs.is_cursor_after_text or signs.is_full_screen
        seems_to_ask = still_for > (limits.quiet if is_drawn else limits.silent_prompt)
    else:
        seems_to_ask = quiet > limits.quiet and _seems_to_ask(facts, signs, need, is_silent)
    return Verdict(seems_to_ask, is_guess=True, doubt=doubt)


def _shows_prompt(signs: PromptSigns, limits: Limits, now: float) -> bool:
    """Tell whether a program's own output is evidence that it waits at a prompt."""
    if signs.cue in _NO_CUE:
        return False
    is_explicit = signs.cue in (Cue.NAMED_END, Cue.NEW_EDITOR)
    return now - signs.changed_at > (limits.in_transit if is_explicit else limits.quiet)


def _seems_to_ask(facts: AppFacts, signs: PromptSigns, need: Need, is_silent: bool) -> bool:
    """A probe tells of its own loop, so silence means something only at another's prompt."""
    if facts.phase is Phase.BUSY:
        return signs.is_line_buffered or (signs.has_raw_child and signs.has_answered)
    if is_silent and (need.for_input or not signs.has_probe):
        return True
    if facts.phase is Phase.SETTLED:  # keys make it say busy, but a signal need not
        return is_silent or facts.last_input in (b"", *SIGNAL_KEYS)
    return (
        (signs.has_written and not signs.has_probe)
        or (signs.is_uninstrumented and not signs.is_line_buffered)
        or signs.has_raw_child
        or signs.is_cursor_after_text
    )
