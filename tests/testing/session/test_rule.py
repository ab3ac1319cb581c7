"""The settling rule, as tables. No process runs, and time is a number."""

import pytest

from twinstrument.testing._process.readers import Reader
from twinstrument.testing._protocol.messages import Activity, ActivityState, Phase
from twinstrument.testing._session.settling.claims import Claim, History, counts_before_rest
from twinstrument.testing._session.settling.facts import Facts, Look, Processes, PromptSigns
from twinstrument.testing._session.settling.limits import LIMITS
from twinstrument.testing._session.settling.rule import Need, judge
from twinstrument.testing._session.settling.work import Exemptions, Work, launch

READY, INPUT, CHORD = Need(), Need(for_input=True), Need(in_chord=True)
REST = Need(rest=Exemptions(timeout=5))
SETTLED = Facts(phase=Phase.SETTLED, is_fresh=True, wakes=True)
READING = Reader(pid=7, call="read", has_timeout=False, is_main_thread=True)
POLLING = READING._replace(call="epoll", has_timeout=True)
AT_PROMPT, BLIND = Processes([READING]), Processes(is_known=False)
AFTER_TEXT = PromptSigns(is_cursor_after_text=True)
UPLOAD = Work(Activity("thread", ActivityState.SLEEPING, ["upload"]), launch)
STOPPED = Facts(is_stopped=True, is_job_stopped=True)

# The facts, the need, the seconds since the input, and the verdict or a part of its reason.
VERDICTS = [
    (Facts(has_exited=True), REST, 0, "holds"),
    (SETTLED, READY, 0, "holds"),
    (SETTLED._replace(has_unread_input=True), READY, 9, "has not read"),
    (SETTLED._replace(is_fresh=False), READY, 9, "has not finished"),
    (SETTLED._replace(has_frame=False), READY, 9, "frame has not arrived"),
    (SETTLED._replace(phase=Phase.REDRAW), READY, 9, "yet to redraw"),
    (SETTLED._replace(phase=Phase.WORKING, processes=AT_PROMPT), READY, 9, "still at work"),
    (SETTLED._replace(phase=Phase.CHORD), CHORD, 0, "holds"),
    (SETTLED._replace(phase=Phase.CHORD), READY, 0, "rest of a chord"),
    (Facts(has_unread_input=True, is_output_stopped=True), READY, 0, "Control+s"),
    (STOPPED, REST, 0, "holds"),
    (STOPPED, INPUT, 0, "suspended"),
    (STOPPED._replace(is_job_stopped=False), READY, 0.5, Look.PROCESSES),
    (STOPPED._replace(is_job_stopped=False), READY, 1.1, "holds"),
    # A handler that has only just begun is left alone. Later it may be in `input()`.
    (Facts(phase=Phase.BUSY, was_busy=True), READY, 0.01, "has not finished"),
    (Facts(phase=Phase.BUSY, was_busy=True), READY, 0.03, Look.PROCESSES),
    (Facts(phase=Phase.BUSY, probe_pid=7, processes=AT_PROMPT), READY, 1, "holds"),
    (Facts(phase=Phase.BUSY, probe_pid=7, processes=Processes([POLLING])), READY, 1, "finished"),
    (Facts(processes=AT_PROMPT), READY, 0, "holds"),
    (Facts(processes=AT_PROMPT, has_moved_on=True), READY, 0, "not waiting"),
    (Facts(processes=Processes()), READY, 99, "not waiting"),
    (Facts(last_input=b"\x1b", processes=Processes([POLLING])), READY, 1, "not waiting"),
    (Facts(last_input=b"\x1b", processes=Processes([POLLING])), READY, 2, "holds"),
    # Where the system tells nothing.
    (Facts(processes=BLIND), INPUT, 0.4, "not waiting"),
    (Facts(processes=BLIND), INPUT, 0.6, Look.PROMPT_SIGNS),
    (Facts(processes=BLIND, prompt_signs=AFTER_TEXT), INPUT, 0.6, "guess"),
    (Facts(processes=BLIND, prompt_signs=AFTER_TEXT, is_building=True), INPUT, 9, "not waiting"),
    (Facts(processes=BLIND, prompt_signs=PromptSigns(has_probe=True)), INPUT, 2, "not waiting"),
    (Facts(processes=BLIND, prompt_signs=PromptSigns(has_probe=True)), INPUT, 4, "guess"),
    (Facts(processes=BLIND, prompt_signs=PromptSigns(has_probe=True)), READY, 4, "not waiting"),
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
