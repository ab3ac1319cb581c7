"""What a recording learns of the app's work."""

from twinstrument.testing._generate.recording.work_log import Waited, WorkLog


def test_work_that_ends_is_told_from_a_heartbeat_and_from_endless_work():
    log = WorkLog()
    log.note(["load", "tick", "listen"], ["load", "tick", "listen"], "", 0)
    log.note(["listen"], ["tick", "listen"], "", 4)
    assert (log.before_input(), log.longest_wait) == (Waited(frozenset({"load"})), 4)
    log.note(["listen", "load"], [], "", 0)
    assert (log.before_input(), log.endless) == (Waited(), {"listen"})


def test_only_words_that_work_has_brought_soon_after_an_input_are_waited_for():
    def text(work, *screens):
        log = WorkLog()
        for age, screen in screens:
            log.note(work, work, screen, age)
        return log.before_input().text

    assert (
        text(["a"], (0.1, "Menu"), (1, "Menu\nDialling"), (2, "Menu\nOn line 12:30")) == "On line"
    )
    assert text(["a"], (0.1, "Menu"), (1, "Menu\nDialling"), (2, "Menu 45%")) == ""
    assert text(["a"], (0.1, "Menu"), (60, "Menu\nNews")) == ""
    assert text([], (0.1, "Menu"), (1, "Menu\nA ticker")) == ""
