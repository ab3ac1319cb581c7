"""What the page shows first of each kind of failure."""

import re

import pytest

from tests.support.playing import script
from tests.support.suites import run_suite

APP = """
    import logging, pathlib, sys, threading, time, urwid
    logging.getLogger("shop").addHandler(logging.NullHandler())
    status = urwid.Text("idle")
    def save(_):
        time.sleep(0.4)
        pathlib.Path("saved").touch()
        logging.getLogger("shop").warning("has saved")
        status.set_text("done")
    def upload():
        time.sleep(1.2)
    def price(depth):
        return price(depth - 1) if depth % 2 else cost(depth)
    def cost(depth):
        if depth:
            return price(depth - 1)
        return urwid.Text(object())
    rows = [
        status,
        urwid.Button("Save", save),
        urwid.Button("Upload", lambda _: threading.Thread(target=upload).start()),
        urwid.Button("Pay", lambda _: price(12)),
        urwid.Text("Total 7", "right"),
        urwid.Edit("", "日本", edit_pos=0),
    ]
    urwid.MainLoop(urwid.Filler(urwid.Pile(rows), "top")).run()
"""

TABLE = """
    import os, sys
    columns, rows = os.get_terminal_size()
    lines = ["日本" + "0123456789" * (columns // 10 - 1)] * (rows - 1)
    lines[-2] = lines[-2][:-1] + sys.argv[1]
    input("\\n".join(lines))
"""

TESTS = """
    import pytest
    from twinstrument.testing import expect

    @pytest.fixture
    def app(terminal):
        return terminal.launch(["app.py"], size=(200, 24))

    def test_race(app):
        app.get_by_role("button", name="Save").click()
        assert (app.home / "saved").exists()

    def test_race_in_with(terminal):
        with terminal.launch(["app.py"]) as app:
            app.get_by_role("button", name="Save").click()
            assert (app.home / "saved").exists()

    def test_work(app):
        app.get_by_role("button", name="Upload").click()
        expect(app.get_by_text("Error")).to_be_hidden(timeout=300)

    def test_crash(app):
        app.get_by_role("button", name="Pay").click()

    def test_long_text(app):
        app.get_by_role("textbox").focus()
        app.press("Home")
        app.screen_text()
        expect(app.get_by_text("Total")).to_have_text("Total 8 " * 3000, timeout=0)

    @pytest.mark.parametrize("size", [(100, 30), (200, 50)], ids=["100", "200"])
    def test_screen(terminal, tmp_path, size):
        app = terminal.launch(["table.py", "9"], size=size)
        rows = "".join(f"|{row}|\\n" for row in app.screen_text().split("\\n"))
        (file := tmp_path / "table.screen").write_text("size: {}x{}\\n".format(*size) + rows)
        app = terminal.launch(["table.py", "3"], size=size)
        app.screen_text()
        expect(app).to_match_screen(file, timeout=0)

    def test_output(terminal):
        source = "while input('> '): [print('line', number) for number in range(500)]"
        app = terminal.launch(["shell.py"], files={"shell.py": source})
        assert "line 250\\n" not in app.submit("list").text()
"""


@pytest.fixture(scope="session")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("failures")
    for name, source in {"app": APP, "table": TABLE, "test_it": TESTS}.items():
        script(folder, source, f"{name}.py")
    run = run_suite(folder, "--terminal-trace=retain-on-failure", "--terminal-timeout=30000")
    assert set(run.outcomes.values()) == {"failure"}, run.output
    return {name: case.traces[-1] for name, case in run.cases.items()}


@pytest.mark.parametrize("name", ["race", "race_in_with"])
def test_a_plain_assert_is_listed_before_what_came_later(page, pages, name):
    entries = page.open(pages[name]).texts("#timeline li")[-4:]
    words = ["click()", "exists()", "has saved", "frame"]
    assert all(word in entry for word, entry in zip(words, entries, strict=True)), entries
    _, failure, log, _ = (int(entry.split()[0]) for entry in entries)
    assert failure < log
    assert "idle" in page.text("#cells")


def test_the_work_that_a_step_waited_for_is_in_view(page, pages):
    (work,) = page.open(pages["work"]).texts("#error pre", "Still at work")
    assert all(part in work for part in ("upload", "app.py:", "background=", "force=True")), work
    assert page.is_in_view("#error pre", "Still at work")


@pytest.mark.parametrize(("columns", "rows"), [(100, 30), (200, 50)])
def test_two_screens_open_at_the_cell_that_differs(page, pages, columns, rows):
    page.open(pages[f"screen[{columns}]"])
    assert page.text("#moment") == f"1 cell differs: row {rows - 3}, column {columns - 7}"
    assert "0123" not in page.text("#error")
    for side, digit in (("#expected", "9"), ("#actual", "3")):
        assert len(page.texts(f"{side} .differs")) == 1
        assert page.is_in_view(f"{side} .differs")
        assert float(page.style(f"{side} .screen", "fontSize").removesuffix("px")) >= 10
        under = "(x, y) => document.elementFromPoint(x, y).textContent"
        assert page.browser.run(under, *page.centre(f"{side} .differs")) == digit
    page.press("a")
    assert (page.texts("#expected"), len(page.texts("#screen"))) == ([], 1)
    page.press("d")
    assert page.is_in_view("#actual .differs")


def test_a_long_output_can_be_opened_where_an_assert_failed(page, pages):
    page.open(pages["output"])
    assert "line 250\n" not in page.text("#output")
    page.click("#output-title button", "Show all 500 lines")
    assert page.text("#output").split("\n") == [f"line {number}" for number in range(500)]
    assert page.is_in_view("#output")


def test_a_traceback_opens_at_the_apps_own_frame(page, pages):
    page.open(pages["crash"])
    assert page.is_in_view("#crash .own", "urwid.Text(object())")
    assert page.is_in_view("#crash > pre:last-child")
    assert not [text for text in page.texts("#crash pre") if re.search('File ".*/urwid/', text)]
    page.click("#crash summary")
    assert page.texts("#crash pre", "/urwid/")


def test_the_reason_the_selected_text_and_a_wide_cursor_are_seen(page, pages):
    page.open(pages["long_text"])
    assert page.text("#error pre:first-child").endswith('the text is "Total 7"')
    assert page.is_in_view("#error pre:first-child")
    assert len(page.text("#error pre:first-child")) < 300
    (left, _, right, _), screen = page.box("#marks .text"), page.box("#screen")
    cell = (screen[2] - screen[0]) / 200
    assert [round((edge - screen[0]) / cell) for edge in (left, right)] == [193, 200]
    assert page.is_in_view("#marks .text")
    assert not page.is_in_view("#screen")
    left, _, right, _ = page.box("#marks .cursor")
    assert round((right - left) / cell) == 2
