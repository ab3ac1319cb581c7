"""What counts as work, over a series of censuses. No process runs, and time is a number."""

import pytest

from twinstrument.testing._protocol.messages import Activity, ActivityState
from twinstrument.testing._session.settling.limits import LIMITS
from twinstrument.testing._session.settling.work import Exemptions, WorkTracker

KEY = "a key"


def timer(period, now, site="tick"):
    """A timer that has set itself every `period` since the time 0."""
    run = int(now / period + 1e-9)
    fields = {"instance": str(run), "due": (run + 1) * period - now, "is_in_loop": True}
    return Activity("timer", ActivityState.SLEEPING, [site], site, defined="app.py:1", **fields)


def sleeper(period, kind="thread", loop="while", **fields):
    return Activity(
        kind, ActivityState.SLEEPING, ["beat"], "beat", "1", period=period, loop=loop, **fields
    )


def rests_at(census, *, began_with, exemptions=Exemptions(timeout=5)):  # noqa: B008
    """Return the time of the first census with no work, or None. One is taken every 10 ms."""
    tracker = WorkTracker(LIMITS, launched_at=0)
    if began_with == KEY:
        tracker.observe([], 0, 0)
        tracker.on_input(lambda: KEY)
    for now in (step / 100 for step in range(400)):
        tracker.observe(census(now), 0, now)
        if not tracker.work(exemptions, now):
            return now
    return None


def state(name):
    return lambda now: [Activity("thread", ActivityState[name], ["upload"], "upload", "1")]


# What each census shows, who began it, and the earliest and latest time of rest.
CASES = {
    "nothing": (lambda now: [], KEY, 0, 0),
    "parked": (state("PARKED"), KEY, 0, 0),
    "running": (state("RUNNING"), KEY, None, None),
    "a reply that never comes": (state("WAITING"), "launch", None, None),
    "one timer": (lambda now: [timer(1.4, now)] * (now < 1.4), KEY, 1.4, 1.4),
    "a later event, however near it comes": (lambda now: [timer(1.6, now)], KEY, 0, 0),
    "three retries": (lambda now: [timer(0.4, now)] * (now < 1.2), KEY, 1.2, 1.2),
    "a key's animation": (lambda now: [timer(0.2, now)], KEY, 1.5, 1.6),
    "the launch's clock": (lambda now: [timer(0.3, now)], "launch", 0.3, 0.3),
    "the launch's heartbeat": (lambda now: [sleeper(0.2)], "launch", 0.2, 0.3),
    "a frame clock gets one more tick": (lambda now: [sleeper(0.1)], "launch", 0.25, 0.3),
    "the launch's slow heartbeat": (lambda now: [sleeper(3)], "launch", 0, 0),
    "one whose period is not seen": (lambda now: [sleeper(None)], "launch", 1.5, 1.5),
    "the launch's countdown": (lambda now: [sleeper(0.2, loop="for")], "launch", 1.5, 1.5),
    "the launch's one sleep": (lambda now: [sleeper(3, loop=None)] * (now < 3), "launch", 3, 3),
    "a key's loop of sleeps": (lambda now: [sleeper(0.1)], KEY, None, None),
    "a key's long sleep": (lambda now: [sleeper(60, loop=None)], KEY, None, None),
    "a task within the timeout": (lambda now: [sleeper(4, "task", due=4)], KEY, None, None),
    "a task past the timeout": (lambda now: [sleeper(6, "task", due=6)], KEY, 0, 0),
    "a poll of the terminal": (lambda now: [sleeper(0.2, on_terminal=True)], KEY, 1.5, 1.5),
}


@pytest.mark.parametrize("name", CASES)
def test_when_the_app_is_at_rest(name):
    census, began_with, earliest, latest = CASES[name]
    at = rests_at(census, began_with=began_with)
    assert at is None if earliest is None else earliest <= at <= latest


def test_what_the_test_exempts():
    assert rests_at(state("WAITING"), began_with=KEY, exemptions=Exemptions(5, ["upload"])) == 0
    paused = Exemptions(5, is_clock_paused=True)
    assert rests_at(lambda now: [timer(1, 0)], began_with=KEY, exemptions=paused) == 0
    assert rests_at(lambda now: [sleeper(1)], began_with=KEY, exemptions=paused) is None


def test_a_short_timeout_does_not_let_a_short_sleep_go():
    task = sleeper(0.4, "task", loop=None, due=0.4)
    assert rests_at(lambda now: [task], began_with=KEY, exemptions=Exemptions(0.1)) is None


def test_a_timer_that_each_key_sets_again_is_no_heartbeat():
    tracker = WorkTracker(LIMITS, launched_at=0)
    for now in (step / 10 for step in range(40)):
        tracker.observe([timer(0.3, 0)._replace(instance=str(now))], 0, now)
        assert tracker.work(Exemptions(5), now)
        tracker.on_input(lambda: KEY)


def test_a_heartbeat_costs_no_new_wait_but_gets_a_turn_after_work():
    tracker = WorkTracker(LIMITS, launched_at=0)

    def is_at_rest(now, *others):
        tracker.observe([timer(0.2, now), *others], 0, now)
        return not tracker.work(Exemptions(5), now)

    assert [is_at_rest(0), is_at_rest(0.21)] == [False, True]
    tracker.on_input(lambda: KEY)
    assert is_at_rest(0.5)
    tracker.on_input(lambda: KEY)
    assert not is_at_rest(0.61, *state("RUNNING")(0))
    assert [is_at_rest(0.7), is_at_rest(0.79), is_at_rest(0.81)] == [False, False, True]


def after_a_heartbeat(beat):
    """Return `is_at_rest(now, *activities)`, a second after the launch has begun `beat(now)`."""
    tracker = WorkTracker(LIMITS, launched_at=0)

    def is_at_rest(now, *activities):
        tracker.observe(activities, 0, now)
        return not tracker.work(Exemptions(5), now)

    assert [is_at_rest(step / 10, beat(step / 10)) for step in range(10)][-1]
    tracker.on_input(lambda: KEY)
    return is_at_rest


def test_a_clock_does_not_hide_another_timer_of_the_same_function():
    is_at_rest = after_a_heartbeat(lambda now: timer(0.7, now))
    result = timer(1, 0)._replace(instance="result")
    assert is_at_rest(1, timer(0.7, 1))
    assert not is_at_rest(1.1, timer(0.7, 1.1), result)
    assert not is_at_rest(1.5, timer(0.7, 1.5), result)
    assert is_at_rest(2.2, timer(0.7, 2.2))


def test_a_far_timer_of_a_clocks_function_does_not_cost_the_clock_its_turn():
    far = timer(3600, 0)._replace(instance="far")
    is_at_rest = after_a_heartbeat(lambda now: timer(0.2, now))
    assert not is_at_rest(1.01, far, timer(0.2, 1.01), *state("RUNNING")(0))
    assert [is_at_rest(now, far, timer(0.2, now)) for now in (1.1, 1.21)] == [False, True]


@pytest.mark.parametrize(("period", "is_work"), [(0.2, False), (0.6, True)])
def test_a_new_thread_in_a_heartbeats_code_is_one_only_at_the_same_pace(period, is_work):
    is_at_rest = after_a_heartbeat(lambda now: sleeper(0.2))
    both = sleeper(0.2), sleeper(period)._replace(id="2")
    assert [is_at_rest(now, *both) for now in (1, 2, 3)] == [not is_work] * 3


@pytest.mark.parametrize("idle", [0.5, 60])
def test_a_scheduler_that_an_input_has_woken_gets_its_next_turn(idle):
    is_at_rest = after_a_heartbeat(lambda now: sleeper(idle))
    assert [is_at_rest(now, sleeper(0.4)) for now in (1, 1.3, 1.5)] == [False, False, True]
    assert is_at_rest(1.6, sleeper(idle))


def test_a_long_wait_on_the_terminal_does_not_hide_a_short_one_that_follows():
    far = sleeper(60, loop=None, on_terminal=True, is_unsure=True)
    is_at_rest = after_a_heartbeat(lambda now: far)
    assert [is_at_rest(1, far._replace(period=0.4)), is_at_rest(1.4, far)] == [False, True]


def test_a_second_clock_from_the_same_line_costs_one_tick():
    def both(now):
        return timer(0.2, now), timer(0.2, now)._replace(instance=f"second {now}")

    is_at_rest = after_a_heartbeat(lambda now: timer(0.2, now))
    assert [is_at_rest(now, *both(now)) for now in (1.1, 1.3, 1.5)] == [False, True, True]


def test_a_far_timer_of_the_launch_does_not_make_a_keys_retries_its_heartbeat():
    far = timer(3600, 0)._replace(instance="far")
    is_at_rest = after_a_heartbeat(lambda now: far)
    assert not any(is_at_rest(now, far, timer(0.2, now)) for now in (1.1, 1.3, 1.5))


def test_another_programs_heartbeat_does_not_hide_a_job_of_the_same_thread():
    def poll(now):
        return sleeper(0.6, "process", loop=None, instance=str(now))

    is_at_rest = after_a_heartbeat(poll)
    assert not is_at_rest(1, poll(1)._replace(period=1.2))
    assert not is_at_rest(2, poll(1)._replace(period=0.2))  # what is left of the same sleep
    assert is_at_rest(2.3, poll(2.3))


@pytest.mark.parametrize(
    ("call", "periods", "hides"),
    [("epoll", [0.2], True), ("select", [0.2, 0.07], True), ("poll", [0.2], False)],
)
def test_another_programs_queue_of_timers_is_waited_for_after_each_input(call, periods, hides):
    def wait(now):
        fields = {"instance": str(now), "call": call, "on_terminal": True, "is_main": True}
        return sleeper(periods[-(now >= 1)], "process", loop=None, **fields)

    is_at_rest = after_a_heartbeat(wait)
    assert [is_at_rest(now, wait(now)) for now in (1, 2.4, 2.6)] == [not hides, not hides, True]


@pytest.mark.parametrize(
    ("call", "period", "thread", "is_work"),
    [
        ("sleep", 60, 2, True),
        ("futex", 3, 2, True),
        ("futex", 0.3, 2, True),  # however often it repeats
        ("futex", 60, 2, False),  # as a pool's idle worker waits
        ("epoll", 3, 2, False),
        ("futex", 3, 1, False),  # the runtime's own
        ("sleep", 3, 1, True),
    ],
)
def test_a_side_thread_of_another_program(call, period, thread, is_work):
    def wait(now, call="futex", period=60, thread=1):
        fields = {"instance": str(now), "call": call, "native_id": thread}
        return sleeper(period, "process", loop=None, **fields)._replace(id=str(thread))

    is_at_rest = after_a_heartbeat(wait)
    assert {is_at_rest(now, wait(now, call, period, thread)) for now in (1, 2, 3)} == {not is_work}


@pytest.mark.parametrize(
    ("beat", "missed"),
    [
        (sleeper(0.2, is_in_loop=True, on_terminal=True), []),
        (sleeper(0.2), [state("WAITING")(0)[0]._replace(id="2", is_in_loop=True)]),
    ],
)
def test_a_heartbeat_that_one_census_cannot_see_is_not_waited_for_again(beat, missed):
    is_at_rest = after_a_heartbeat(lambda now: beat)
    is_at_rest(1, *missed)
    is_at_rest(1.1, beat)
    assert is_at_rest(1.4, beat)


@pytest.mark.parametrize("is_launchs", [True, False])
def test_a_loop_that_polls_is_work_only_if_an_input_began_it(is_launchs):
    tracker, poll = WorkTracker(LIMITS, 0), sleeper(None, is_in_loop=True, on_terminal=True)
    tracker.observe([poll] * is_launchs, 0, 0)
    tracker.observe([], 0, 0.01)
    tracker.on_input(lambda: KEY)
    for now in 1, 1.1, 1.2:
        tracker.observe([poll], 0, now)
        work = tracker.work(Exemptions(5), now)
    assert bool(work) != is_launchs


def test_what_a_bound_lets_go_is_noted_unless_the_launch_began_it():
    tracker = WorkTracker(LIMITS, launched_at=0)
    tracker.observe([timer(9, 0, "clock")], 0, 0)
    tracker.on_input(lambda: KEY)
    tracker.observe([timer(9, 0, "clock"), timer(2, 0, "retry")], 0, 0)
    assert [(work.activity.site, work.started_by()) for work, _ in tracker.let_go.values()] == [
        ("retry", KEY)
    ]
