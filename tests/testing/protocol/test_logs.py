"""The app's `logging` records: on the wire, in `app.logs`, and in reports."""

import dataclasses
import re

import pytest
from termwright.limits import DEFAULT_LIMITS

from tests.support.counters import FRAMEWORKS, counter, counter_source
from tests.support.playing import Play, assert_parity, start
from twinstrument.testing import expect
from twinstrument.testing._protocol.server import Server

LOGGING = """
import logging, threading
log = logging.getLogger("shop")
log.setLevel(logging.INFO)
log.propagate = False
log.addHandler(logging.NullHandler())
log.addFilter(lambda record: record.msg != "filtered")
log.info("started")
@on("l")
def _():
    log.debug("below the level")
    log.error("filtered")
    log.warning("%d left\\x1b[2J", 2, extra={"n": 1.5, "api_key": "k-1", "who": sys, "x": 10**30})
    log.info("%d", "no number")
    try: {}["key"]
    except KeyError: log.exception("\\ud800 failed")
    thread = threading.Thread(target=log.critical, args=["é" * 50_000 + "end"])
    thread.start(); thread.join()
"""


def records_in(run):
    return [message["record"] for message in run.server.messages if message["type"] == "log"]


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_records_reach_the_test_and_its_report(terminal, fails, framework):
    app = start(terminal, counter_source(framework, LOGGING))
    app.press("l")
    started, warning, unformatted, failed, long = app.logs
    assert str(started) == "INFO shop: started"
    assert (warning.level, warning.logger, warning.message) == ("WARNING", "shop", "2 left\x1b[2J")
    assert warning.extra == {"n": 1.5, "api_key": "•••", "who": "<module>", "x": str(10**30)}
    assert unformatted.message == "%d (not formatted: TypeError)"
    assert failed.traceback.endswith("KeyError: 'key'")
    assert long.level == "CRITICAL"
    assert re.fullmatch("é+…é+end", long.message)
    with fails("Logs:\n  INFO shop: started", "2 left\\u001b[2J", "KeyError: 'key'"):
        expect(app).to_contain_text("never", timeout=0)
    app.press("q")
    app.close()
    assert len(app.logs) == 5


def test_the_apps_handlers_levels_and_output_are_unchanged(tmp_path):
    """Without a handler, `logging` prints a warning itself. One of ours would stop that."""
    extra = """
        import logging, traceback
        class Deep(logging.Handler):
            def emit(self, record): print(record.funcName, traceback.extract_stack()[-4].name)
        logging.getLogger("a").warning("last resort")
        print(logging.root.handlers, logging.root.level, logging.getLogger("a").handlers)
        logging.getLogger("b").addHandler(Deep())
        logging.getLogger("b").error("deep")
    """
    run = assert_parity([counter(tmp_path, "prompt_toolkit", extra)], "count 0", [], "q")
    assert b"last resort" in run.output
    assert [record["message"] for record in records_in(run)] == ["last resort", "deep"]


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_password_in_a_record_does_not_leave_the_app(tmp_path, framework):
    extra = """
        import logging
        log = logging.getLogger("login")
        log.addHandler(logging.NullHandler())
        @on("!")
        def _():
            name = "edit_text" if hasattr(secret, "edit_text") else "text"
            password = getattr(secret, name)
            setattr(secret, name, "")
            log.error("refused %r", password, exc_info=ValueError(password), extra={"a": password})
            show("refused")
    """
    password = "Ze\\bra-7731"
    with Play([counter(tmp_path, framework, extra)]) as run:
        run.play("count 0", [("\x1b[B", ""), (password, "*" * 11), ("!", "refused")], "q")
    (record,) = records_in(run)
    assert record["message"] == "refused '•••'"
    assert record["attrs"] == {
        "exception": "ValueError",
        "traceback": "ValueError: •••",
        "a": "•••",
    }
    assert b"7731" not in run.server.received


class Granting(Server):
    def __init__(self, budget):
        super().__init__(dataclasses.replace(DEFAULT_LIMITS, maxLogRecordBytes=300))
        self._budget = budget

    def acknowledgement(self):
        ack = super().acknowledgement()
        del ack["logs"]
        return ack | self._budget


@pytest.mark.parametrize("enabled", [True, False, None])
def test_the_budget_is_kept_and_a_gap_shows_what_was_dropped(tmp_path, enabled):
    extra = """
        import logging, time
        logging.basicConfig(filename=os.devnull, level=logging.DEBUG)
        for number in range(100): logging.info("%d %s", number, "x" * 1000)
        real = time.monotonic
        time.monotonic = lambda: real() + 1
        logging.info("later")
    """
    budget = {"logs": {"enabled": enabled, "maxRecordsPerSecond": 1, "burst": 4}}
    server = Granting({} if enabled is None else budget)
    with Play([counter(tmp_path, "urwid", extra)], server=server) as run:
        run.play("count 0", [("n", "count 1")], "q")
    assert server.violation is None
    numbers = [record["seq"] for record in records_in(run)]
    assert numbers == ([1, 2, 3, 4, 5, 101] if enabled else [])
    if enabled:
        assert (
            str(run.channels.logs.records()[5]) == "WARNING twinstrument: 95 records were dropped"
        )


def test_logs_are_not_known_without_a_probe(terminal, fails):
    app = terminal.launch(["sh", "-c", "printf :; read line"], prompt=":")
    with fails("no probe"):
        assert app.logs == []
