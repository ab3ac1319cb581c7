"""An app that several tests share."""

from tests.support.counters import counter_source
from tests.support.playing import script
from tests.support.suites import run_suite
from tests.support.traces import loaded, screen_of, unpacked

EXTRA = """
    import logging, threading, time
    def fail_later():
        time.sleep(0.1)
        raise OSError("late")
    on("t")(lambda: threading.Thread(target=fail_later).start())
    on("c")(lambda: 1 / 0)
    on("l")(lambda: logging.getLogger("shop").addHandler(logging.NullHandler())
        or logging.getLogger("shop").error("logged at %s", count))
    on("e")(lambda: show(secret.edit_text))
"""

CONFTEST = """
    import pytest

    @pytest.fixture(scope="session")
    def whole(terminal_factory):
        return terminal_factory.launch(["app.py"])

    @pytest.fixture(scope="module")
    def app(terminal_factory, pids):
        pids.append((app := terminal_factory.launch(["app.py"])).pid)
        return app

    @pytest.fixture(scope="session")
    def pids():
        return []
"""

FIRST = """
    import pytest
    from twinstrument.testing import expect

    def test_passes(app, whole):
        app.press("l n")
        whole.press("n")
        app.get_by_label("PIN").fill("48" + "213")

    def test_fails(app):
        app.press("l e")
        expect(app).to_contain_text("count 7", timeout=0)

    def test_late_crash(app):
        app.press("t")

    def test_goes_on(app):
        app.press("n")
        expect(app).to_contain_text("count 2")
        assert app.logs == []

    @pytest.fixture
    def untidy(app):
        yield
        app.press("t")

    def test_crash_in_teardown(untidy):
        pass

    def test_fails_without_a_step(app):
        assert (app.home / "saved").exists()

    def test_fails_later(app):
        expect(app).to_contain_text("count 7", timeout=0)

    def test_crash(app):
        app.press("c")

    def test_after_the_crash(app):
        expect(app).to_contain_text("ZeroDivisionError")

    def test_unrelated():
        assert False
"""

SECOND = """
    import os, pytest
    from twinstrument.testing import expect

    def test_next_module(whole, pids):
        with pytest.raises(ProcessLookupError):
            os.kill(pids[0], 0)
        expect(whole).to_contain_text("count 1")
        expect(whole).to_match_screen("own.screen")

    def test_crash_between_tests(whole):
        pytest.saved = whole

    def test_last():
        session = pytest.saved._driver.session
        session.send("c")
        session.wait(lambda: session.exit_status is not None)
"""


def test_each_test_that_uses_a_shared_app_is_checked_and_traced(tmp_path):
    (suite := tmp_path / "suite").mkdir()
    script(suite, counter_source("urwid", EXTRA))
    script(suite, CONFTEST, "conftest.py")
    for name, source in (("a", FIRST), ("b", SECOND)):
        (suite / name).mkdir()
        script(suite / name, source, f"test_{name}.py")
    options = ["--terminal-trace=retain-on-failure", "--terminal-update-snapshots"]
    run = run_suite(tmp_path, "--terminal-timeout=30000", *options)
    assert run.outcomes == {
        "passes": "passed",
        "fails": "failure",
        "late_crash": "failure",
        "goes_on": "passed",
        "crash_in_teardown": "error",
        "fails_without_a_step": "failure",
        "fails_later": "failure",
        "crash": "failure",
        "after_the_crash": "failure",
        "unrelated": "failure",
        "next_module": "passed",
        "crash_between_tests": "passed",
        "last": "error",
    }, run.output
    assert "OSError: late" in run.cases["late_crash"].text
    assert "The app's traceback" not in run.cases["fails_later"].text
    assert "already crashed, in suite/a/test_a.py::test_crash" in run.output
    assert "ZeroDivisionError" in run.cases["last"].text
    assert (suite / "b" / "own.screen").exists()

    pages = {name: case.traces for name, case in run.cases.items() if case.traces}
    failed = {name for name, outcome in run.outcomes.items() if outcome != "passed"}
    assert set(pages) == failed - {"unrelated"}
    assert sorted(tmp_path.glob("test-results/*")) == sorted(each for (each,) in pages.values())
    for name, (page,) in pages.items():
        trace = loaded(page)
        assert trace["test"].endswith(name)
        assert len([step for step in trace["steps"] if step["failsTestIn"]]) == 1
    trace = loaded(pages["fails"][0])
    assert [step["kind"] for step in trace["steps"]] == ["launch", "action", "assertion"]
    assert screen_of(trace, trace["steps"][0]["after"]).startswith("count 1")
    assert [log["text"] for log in trace["logs"]] == ["ERROR shop: logged at 1"]
    assert "48213" not in run.output + "".join(unpacked(each) for (each,) in pages.values())
