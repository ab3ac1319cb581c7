"""The plugin beside freezegun and pytest-rerunfailures."""

from tests.support.counters import counter_source
from tests.support.playing import script
from tests.support.suites import run_suite
from tests.support.traces import loaded

TESTS = """
    import freezegun, pytest
    from twinstrument.testing import expect

    attempts = []

    @pytest.fixture
    def app(terminal):
        yield (app := terminal.launch(["app.py"]))
        if len(attempts) == 2:
            app.press("c")

    @pytest.mark.flaky(reruns=1)
    def test_crash_in_last_teardown(app):
        attempts.append(1)
        expect.soft.poll(lambda: len(attempts), timeout=0).to_be(2, force=True)

    @freezegun.freeze_time("2020-01-01")
    def test_frozen(terminal):
        app = terminal.launch(["app.py"])
        with pytest.raises(AssertionError, match="timed out after 50 ms"):
            expect(app.get_by_role("button", name="Nope")).to_be_visible(timeout=50)
        with pytest.raises(AssertionError, match="timed out after 50 ms"):
            expect.poll(list, timeout=50).to_be_truthy()
        app.press("n")
        expect(app.get_by_text("count 0")).to_be_hidden()
        app.close()
"""


def test_a_frozen_clock_stops_no_timeout_and_a_rerun_hides_no_crash(tmp_path):
    script(tmp_path, counter_source("urwid", "on('c')(lambda: 1 / 0)"))
    script(tmp_path, TESTS, "test_it.py")
    run = run_suite(tmp_path, "--terminal-timeout=30000", "--terminal-trace=retain-on-failure")
    assert run.outcomes == {"crash_in_last_teardown": "error", "frozen": "passed"}, run.output
    crash = run.cases["crash_in_last_teardown"]
    assert "ZeroDivisionError" in crash.text
    phases = [[step["failsTestIn"] for step in loaded(page)["steps"]] for page in crash.traces]
    assert [list(filter(None, each)) for each in phases] == [["call"], ["teardown"]]
    assert crash.traces[1].stem == f"{crash.traces[0].stem}-retry1"
