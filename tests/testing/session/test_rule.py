"""The settling rule, as tables. No process runs, and time is a number."""

import pytest

from twinstrument.testing._process.foreground import Foreground, ReadingThread
from twinstrument.testing._protocol.messages import Activity, ActivityState, Phase
from twinstrument.testing._session.settling.claims import Claim, History, counts_before_rest
from twinstrument.testing._session.settling.facts import AppFacts, Look, Processes, PromptSigns
from twinstrument.testing._session.settling.limits import LIMITS
from twinstrument.testing._session.settling.rule import Need, judge
from twinstrument.testing._session.settling.work import Exemptions, Work, launch
from twinstrument.testing._terminal.known_prompts import Cue


def seen(*readers, **fields):
    return Processes(Foreground(readers, **fields))


def idle(processes, **signs):
    """An app that has been at a real prompt before, and in which the census finds no work."""
    return AppFacts(
        processes=processes, prompt_signs=PromptSigns(**signs), has_blocked=True, work=[]
    )


COMMAND, ANSWER = Need(for_input=True, after_command=True), Need(for_input=True, is_asked=True)
READY, INPUT, CHORD = Need(), Need(for_input=True), Need(in_chord=True)
REST = Need(rest=Exemptions(timeout=5))
ABSENCE = REST._replace(for_absence=True)
BRIEF = ABSENCE._replace(rest=Exemptions(timeout=1), is_time_up=True)
SETTLED = AppFacts(phase=Phase.SETTLED, is_fresh=True, wakes=True)
READING = ReadingThread(pid=7, call="read", timeout=None, is_main_thread=True)
POLLING = READING._replace(call="epoll", timeout=0.5)
TIMED = READING._replace(call="select", timeout=0.05)
AT_PROMPT, BLIND = seen(READING), seen(is_known=False)
BUSY_THREAD, RELAYED = seen(READING, is_running=True), seen(READING, is_relayed=True)
REMOTE = seen(is_known=False, is_relayed=True, remote_relays=frozenset({7}))
NAPPING = seen(shortest_sleep=0.01)._replace(polling_since=0)
DRAWN = {"has_answered": True, "is_cursor_after_text": True}
SUDO = Work(Activity("process", ActivityState.HIDDEN, ["sudo"], on_terminal=True), launch)
JOB = SUDO._replace(activity=SUDO.activity._replace(on_terminal=False))
UPLOAD = Work(Activity("thread", ActivityState.SLEEPING, ["upload"]), launch)
STOPPED = AppFacts(is_stopped=True, is_job_stopped=True)

# The facts, the need, the seconds since the input, and the verdict or a part of its reason.
VERDICTS = [
    (AppFacts(has_exited=True), REST, 0, "holds"),
    (SETTLED, READY, 0, "holds"),
    (SETTLED._replace(has_unread_input=True), READY, 9, "has not read"),
    (SETTLED._replace(is_fresh=False), READY, 9, "has not finished"),
    (SETTLED._replace(has_frame=False), READY, 9, "frame has not arrived"),
    (SETTLED._replace(phase=Phase.REDRAW), READY, 9, "yet to redraw"),
    (SETTLED._replace(phase=Phase.WORKING, processes=AT_PROMPT), READY, 9, "still at work"),
    (SETTLED._replace(phase=Phase.CHORD), CHORD, 0, "holds"),
    (SETTLED._replace(phase=Phase.CHORD), READY, 0, "rest of a chord"),
    (AppFacts(has_unread_input=True, is_output_stopped=True), READY, 0, "Control+s"),
    (STOPPED, REST, 0, "holds"),
    (STOPPED, INPUT, 0, "suspended"),
    (STOPPED._replace(is_job_stopped=False), READY, 0.5, Look.PROCESSES),
    (STOPPED._replace(is_job_stopped=False), READY, 1.1, "holds"),
    # A handler that has only just begun is left alone. Later it may be in `input()`.
    (AppFacts(phase=Phase.BUSY, was_busy=True), READY, 0.01, "has not finished"),
    (AppFacts(phase=Phase.BUSY, was_busy=True), READY, 0.03, Look.PROCESSES),
    (AppFacts(phase=Phase.BUSY, probe_pid=7, processes=AT_PROMPT), READY, 1, "holds"),
    (AppFacts(phase=Phase.BUSY, probe_pid=7, processes=seen(POLLING)), READY, 1, "finished"),
    (AppFacts(processes=AT_PROMPT), READY, 0, "holds"),
    (AppFacts(processes=AT_PROMPT, has_moved_on=True), READY, 0, "not waiting"),
    (AppFacts(processes=Processes()), READY, 99, "not waiting"),
    # The wait for the rest of an escape sequence is short.
    (AppFacts(last_input=b"\x1b", processes=seen(POLLING)), READY, 1, "not waiting"),
    (AppFacts(last_input=b"\x1b", processes=seen(POLLING)), READY, 2, "holds"),
    (AppFacts(last_input=b"\x1b", processes=seen(POLLING._replace(timeout=4))), READY, 0, "holds"),
    # A thread that runs beside the reader paces the input, and only the census excuses it.
    (AppFacts(processes=BUSY_THREAD), INPUT, 0.05, "not waiting"),
    (AppFacts(processes=BUSY_THREAD), INPUT, 0.2, "guess"),
    (AppFacts(processes=BUSY_THREAD._replace(running_since=9)), INPUT, 9.05, "not waiting"),
    (AppFacts(processes=BUSY_THREAD._replace(running_since=9)), INPUT, 9.2, "guess"),
    (AppFacts(processes=BUSY_THREAD, work=[UPLOAD]), REST, 99, "upload is still at work"),
    # A command that listens for a key to cancel it takes one, but no other command.
    (idle(seen(READING._replace(is_main_thread=False))), INPUT, 0, "holds"),
    (idle(seen(READING._replace(is_main_thread=False))), COMMAND, 9, "listening for a key"),
    (idle(seen(TIMED)), INPUT, 0, "holds"),
    (idle(seen(TIMED)), COMMAND, 9, "listening for a key"),
    (idle(seen(TIMED)), REST, 9, "polls the keyboard"),
    (idle(seen(TIMED), cue=Cue.KNOWN_PROMPT), REST, 0, "holds"),
    (idle(seen(TIMED), is_in_editor=True), REST, 0, "holds"),
    (idle(seen(TIMED))._replace(has_blocked=False), REST, 0, "holds"),
    (idle(seen(TIMED._replace(timeout=30))), REST, 9, "polls the keyboard"),
    (idle(seen(TIMED._replace(timeout=30)), **DRAWN), REST, 9, "polls the keyboard"),
    (idle(seen(TIMED._replace(timeout=30)), **DRAWN), ANSWER, 0, "holds"),
    # An event loop reads on while a command awaits a timer.
    (idle(seen(POLLING._replace(timeout=30))), REST, 0, "holds"),
    (idle(seen(POLLING._replace(timeout=30)), cue=Cue.PROMPT_GONE), REST, 9, "not come back"),
    (idle(seen(POLLING), cue=Cue.PROMPT_GONE), COMMAND, 9, "not come back"),
    (idle(seen(POLLING), cue=Cue.PROMPT_GONE), INPUT, 0, "holds"),
    (idle(AT_PROMPT, cue=Cue.PROMPT_GONE), REST, 0, "holds"),
    (idle(REMOTE, cue=Cue.PROMPT_GONE), REST, 99, "behind the relay"),
    # A program that polls without blocking.
    (idle(NAPPING), INPUT, 0.4, "not waiting"),
    (idle(NAPPING), INPUT, 0.6, "guess"),
    (idle(NAPPING), REST, 9, "polls the keyboard"),
    (idle(NAPPING, is_line_buffered=True), INPUT, 9, "not waiting"),
    (idle(NAPPING, is_line_buffered=True), ANSWER, 0.6, "guess"),
    # Behind a local relay, and by a Python's own word, a reader may be about to wake.
    (idle(RELAYED, **DRAWN), REST, 0.01, "not waiting"),
    (idle(RELAYED, **DRAWN), REST, 0.03, "holds"),
    (idle(RELAYED, is_cursor_after_text=True), REST, 0.4, "not waiting"),
    (idle(AT_PROMPT._replace(is_hearsay=True), has_answered=True), REST, 0.4, "not waiting"),
    (idle(AT_PROMPT._replace(is_hearsay=True)), REST, 0.6, "holds"),
    # Where the system tells nothing, silence lets input go, and only a cue gives rest.
    (AppFacts(processes=BLIND), INPUT, 0.4, Look.PROMPT_SIGNS),
    (idle(BLIND, **DRAWN), INPUT, 0.4, "not waiting"),
    (idle(BLIND, **DRAWN), INPUT, 0.6, "guess"),
    (idle(BLIND, **DRAWN), REST, 99, "until= or launch(prompt=)"),
    (idle(BLIND, **DRAWN)._replace(is_building=True), INPUT, 9, "not waiting"),
    (idle(BLIND, has_probe=True), INPUT, 2, "not waiting"),
    (idle(BLIND, has_probe=True), INPUT, 4, "guess"),
    (idle(BLIND, has_probe=True), READY, 4, "not waiting"),
    (idle(REMOTE, has_written=True), COMMAND, 2, "not waiting"),
    (idle(REMOTE, **DRAWN), REST, 99, "behind the relay"),
    (idle(REMOTE, cue=Cue.ECHO), INPUT, 0.03, "guess"),
    (idle(REMOTE, cue=Cue.NEW_EDITOR), REST, 0.03, "holds"),
    (idle(REMOTE, cue=Cue.NAMED_END), REST, 0.03, "holds"),
    (idle(REMOTE, cue=Cue.KNOWN_PROMPT), REST, 0.4, "not waiting"),
    (idle(REMOTE, cue=Cue.KNOWN_PROMPT), REST, 0.6, "holds"),
    # A prompt says nothing of what goes on beside it.
    (idle(REMOTE, cue=Cue.NEW_EDITOR), ABSENCE, 1.4, "may print more"),
    (idle(REMOTE, cue=Cue.NEW_EDITOR), ABSENCE, 1.6, "holds"),
    (idle(REMOTE, cue=Cue.NEW_EDITOR), BRIEF._replace(is_time_up=False), 0.9, "may print more"),
    (idle(REMOTE, cue=Cue.NEW_EDITOR), BRIEF, 0.9, "holds"),
    (idle(REMOTE, cue=Cue.NEW_EDITOR), BRIEF, 0.4, "may print more"),
    (idle(REMOTE, cue=Cue.NAMED_END), ABSENCE, 0.03, "holds"),
    (idle(BLIND, cue=Cue.NEW_EDITOR)._replace(work=[SUDO]), ABSENCE, 1, "may print more"),
    (idle(AT_PROMPT, cue=Cue.NEW_EDITOR), ABSENCE, 0, "holds"),
    (idle(REMOTE, cue=Cue.NAMED_END, has_started_job=True, is_transparent=True), REST, 9, "a job"),
    # A child that we may not inspect is excused by a prompt that can be its own.
    (idle(BLIND, cue=Cue.NEW_EDITOR)._replace(work=[SUDO]), REST, 1, "holds"),
    (idle(BLIND, cue=Cue.NEW_EDITOR)._replace(work=[SUDO, UPLOAD]), REST, 1, "upload is still"),
    (idle(BLIND, cue=Cue.NEW_EDITOR)._replace(work=[JOB]), REST, 99, "sudo is still"),
    (idle(BLIND, **DRAWN)._replace(work=[SUDO]), REST, 99, "does not tell"),
    (idle(AT_PROMPT, cue=Cue.NEW_EDITOR)._replace(work=[SUDO]), REST, 99, "sudo is still"),
    # Rest takes a census, and only once the app is ready.
    (SETTLED._replace(is_fresh=False), REST, 0, "has not finished"),
    (SETTLED, REST, 0, Look.WORK),
    (SETTLED._replace(work=[]), REST, 0, "holds"),
    (SETTLED._replace(work=[UPLOAD]), REST, 99, "the thread upload is still at work"),
    (SETTLED._replace(work=[UPLOAD]), INPUT, 0, "holds"),
    (SETTLED._replace(work=[], phase=Phase.REDRAW), REST, 0, "yet to redraw"),
]


@pytest.mark.parametrize(("facts", "need", "now", "expected"), VERDICTS)
def test_the_verdict(facts, need, now, expected):
    verdict = judge(facts, need, LIMITS, now)
    if verdict.holds:
        assert expected == ("guess" if verdict.is_guess else "holds")
    else:
        assert expected is verdict.wants if verdict.wants else expected in verdict.reason


CHANGED, ANSWERED = History(was_false=True), History(is_answered=True)
LAST_LOOK = CHANGED._replace(is_time_up=True)


@pytest.mark.parametrize(
    ("history", "counting"),
    [
        (History(), []),
        (History(is_time_up=True), []),
        (History(is_forced=True), list(Claim)),
        (CHANGED, [Claim.POSITIVE]),
        (ANSWERED, [Claim.POSITIVE, Claim.NODE_READ]),
        (ANSWERED._replace(is_time_up=True), [Claim.POSITIVE, Claim.NODE_READ]),
        (LAST_LOOK, [Claim.POSITIVE, Claim.ABSENCE]),
        (LAST_LOOK._replace(has_relapsed=True), [Claim.POSITIVE]),
    ],
)
def test_what_counts_before_rest(history, counting):
    assert [claim for claim in Claim if counts_before_rest(claim, history)] == counting
