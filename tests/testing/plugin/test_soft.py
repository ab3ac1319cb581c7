"""`expect.soft`."""

import pytest

from tests.support.counters import counter_source
from tests.support.playing import script, start
from tests.support.suites import run_suite
from tests.support.traces import loaded
from twinstrument.testing import _current, expect

TESTS = """
    import unittest, pytest
    from twinstrument.testing import expect

    @pytest.fixture(scope="module")
    def app(terminal_factory):
        return terminal_factory.launch(["app.py"], timeout=30_000)

    def miss(word):
        expect.soft.poll(lambda: word, timeout=0).to_be("")

    def test_holds(app):
        expect.soft(app).to_contain_text("count 0")

    def test_two(app):
        expect.soft(app.get_by_role("button", name="First")).to_be_visible(timeout=0)
        expect.soft(app, "the total").to_contain_text("Second", timeout=0)
        app.press("n")

    def test_went_on(app):
        expect(app).to_contain_text("count 1")

    def test_then_hard():
        miss("soft" + "ly")
        assert 1 == 2

    def test_then_skip():
        miss("x")
        pytest.skip()

    @pytest.mark.xfail(raises=AssertionError, strict=True)
    def test_expected():
        miss("x")

    @pytest.fixture
    def before():
        miss("in " + "setup")

    def test_setup(before):
        miss("in " + "body")

    @pytest.fixture
    def after():
        yield
        miss("x")

    def test_teardown(after):
        pass

    def test_bad_argument(app):
        with pytest.raises(ValueError):
            expect.soft(app).to_contain_text("count", timeout=-1)

    class TestCase(unittest.TestCase):
        def test_unittest(self):
            miss("x")

        def test_unittest_skip(self):
            miss("x")
            self.skipTest("")
"""


def test_a_test_goes_on_and_then_fails_with_every_soft_failure(tmp_path):
    script(tmp_path, counter_source("urwid"))
    script(tmp_path, TESTS, "test_it.py")
    run = run_suite(tmp_path, "--terminal-trace=retain-on-failure")
    assert run.outcomes == {
        "holds": "passed",
        "two": "failure",
        "went_on": "passed",
        "then_hard": "failure",
        "then_skip": "failure",
        "expected": "skipped",
        "setup": "failure",
        "teardown": "error",
        "bad_argument": "passed",
        "unittest": "failure",
        "unittest_skip": "failure",
    }, run.output
    for name, parts in {
        "two": [
            '>       expect.soft(app.get_by_role("button"',
            "test_it.py:17: in test_two\nthe t",
        ],
        "then_hard": ["assert 1 == 2", "in test_then_hard\n", "in miss\n", "'softly'"],
        "setup": ["'in setup'", "'in body'"],
    }.items():
        assert [part for part in parts if part not in run.cases[name].text] == [], run.output
    steps = loaded(*run.cases["two"].traces)["steps"]
    assert [step["failsTestIn"] for step in steps] == [None, "call", "call", None]


def test_without_a_runner_to_report_it_a_soft_failure_is_raised(terminal, monkeypatch):
    app = start(terminal, "input()")
    with monkeypatch.context() as patch, pytest.raises(AssertionError, match="Saved"):
        patch.setattr(_current, "test", _current.RunningTest(_current.RunSettings()))
        expect.soft(app).to_contain_text("Saved", timeout=0)
