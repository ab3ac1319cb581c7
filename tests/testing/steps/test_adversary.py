"""The adversary finds no wrong verdict, and finds one as soon as a part of the rule is missing."""

import pytest

from tests.support.adversary.play import FALSE_PASS, play
from tests.support.adversary.scenes import HOSTS, generate
from twinstrument.testing._process import readers
from twinstrument.testing._protocol.messages import ActivityState, Phase
from twinstrument.testing._session.settling import rule
from twinstrument.testing._session.settling.work import WorkTracker
from twinstrument.testing._terminal.capture import Capture


def report(findings):
    return "\n".join(map(str, findings))


def scene_on(host, *arguments, **choices):
    for module in HOSTS[host].needs:
        pytest.importorskip(module)
    return generate(host, *arguments, **choices)


@pytest.mark.parametrize("host", HOSTS)
def test_an_absence_passes_when_the_work_is_over_and_no_sooner(host):
    assert not report(play(*scene_on(host, 0, 6)))


def test_behind_a_connection_no_absence_passes_ahead_of_a_worker():
    choices = {"handoffs": ["thread", "queue"], "shows": ["print", "erased"], "beside": []}
    scene, steps = scene_on("remote relay", 0, 5, longest=0.2, **choices)
    findings = play(scene, [each._replace(fails=True) for each in steps], prompt=None)
    assert not report(findings)


@pytest.mark.parametrize("host", ["Select", "Twisted", "curses", "prompt_toolkit", "repl"])
def test_a_probe_needs_no_proc(host, monkeypatch, tmp_path):
    def hasty(facts, seen, need, limits, now):
        """A quiet period that is over at once would pass an absence, were it relied on."""
        return judge(facts, seen, need, limits._replace(quiet=0.001), now)

    judge = rule._judge_processes
    monkeypatch.setattr(rule, "_judge_processes", hasty)
    monkeypatch.setattr(readers, "PROC", str(tmp_path / "no-proc"))
    handoffs = {"thread", "queue", "timer"}.intersection(HOSTS[host].handoffs)
    assert not report(play(*scene_on(host, 1, 4, handoffs=sorted(handoffs), beside=[])))


@pytest.mark.parametrize("host", ["Select", "prompt_toolkit", "prompt_toolkit-uvloop"])
def test_a_request_that_follows_a_reply_at_once(host):
    choices = {"handoffs": ["open connection"], "beside": [], "meanwhile": ["nothing"]}
    assert not report(play(*scene_on(host, 0, 8, **choices)))


@pytest.mark.needs_proc  # Linux's counters come with it
def test_a_reply_within_one_tick_of_the_kernel_costs_no_wait():
    choices = {"handoffs": ["open connection"], "beside": [], "meanwhile": ["nothing"]}
    assert not report(play(*scene_on("Select", 0, 6, longest=0, **choices)))


@pytest.mark.parametrize("host", ["ZMQ", "min-redraw"])
def test_a_loop_that_shares_one_sleep_among_its_timers(host):
    choices = {"handoffs": ["timer"], "beside": ["clock", "far timer"], "shows": ["label"]}
    assert not report(play(*scene_on(host, 0, 4, longest=0.25, **choices)))


def test_a_handler_that_waits_for_a_child_leaves_the_launchs_heartbeat_one():
    scene, steps = scene_on("textual", 0, 2, handoffs=[], beside=["sleeping task"])
    assert not report(play(scene, [each._replace(blocks=[("child", 0.2)]) for each in steps]))


def finds_a_false_pass(host, handoff, **choices):
    choices = {"handoffs": [handoff], "beside": [], "meanwhile": ["nothing"]} | choices
    findings = play(*scene_on(host, 0, 30, longest=0.1, **choices), stop_at=FALSE_PASS)
    return FALSE_PASS in [each.kind for each in findings]


@pytest.mark.parametrize(
    ("field", "value", "host", "handoff"),
    [
        ("kind", "thread", "input", "queue"),
        ("kind", "task", "prompt_toolkit", "task"),
        ("kind", "timer", "Select", "timer"),
        ("kind", "process", "Select", "waiting child"),
        ("kind", "connection", "Select", "open connection"),
        ("state", ActivityState.WAITING, "asyncio", "task on a socket"),
    ],
)
def test_a_census_without_one_kind_of_work_is_caught(monkeypatch, field, value, host, handoff):
    def blind(tracker, activities, *rest):
        observe(tracker, [each for each in activities if getattr(each, field) != value], *rest)

    observe = WorkTracker.observe
    monkeypatch.setattr(WorkTracker, "observe", blind)
    assert finds_a_false_pass(host, handoff)


def test_a_rule_that_gives_a_clock_no_turn_to_show_a_result_is_caught(monkeypatch):
    monkeypatch.setattr(WorkTracker, "_owed_turns", lambda *_: [])
    assert finds_a_false_pass("Select", "thread", beside=["clock"], shows=["next tick"])


def test_a_rule_that_only_sees_input_read_is_caught(monkeypatch):
    def judge(facts, *_):
        return rule.Verdict(facts.phase is not Phase.OUTSIDE and not facts.has_unread_input)

    monkeypatch.setattr(rule, "judge", judge)
    assert finds_a_false_pass("Select", "timer")


def test_a_negation_that_reads_only_what_is_left_is_caught(monkeypatch):
    monkeypatch.setattr(Capture, "sightings", lambda *_: [])
    assert finds_a_false_pass("input", "thread", shows=["erased"])
