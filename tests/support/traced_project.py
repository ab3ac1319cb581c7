"""A project whose tests fail in every way, run once by a real pytest with traces on."""

import subprocess
import sys

from tests.support import clean_environment
from tests.support.playing import script

APP = """
    import urwid

    status = urwid.Text("Choose an item")

    def crash(_):
        try:
            {}["price"]
        except KeyError as error:
            raise RuntimeError("no price list") from error

    def choose(button):
        status.set_text(f"{button.label} chosen")

    rows = [status, *(urwid.Button(f"Item {n}", choose) for n in range(1, 9))]
    rows += [urwid.CheckBox("Gift wrap"), urwid.Edit("PIN ", mask="*"), urwid.Button("Pay", crash)]
    urwid.MainLoop(urwid.Filler(urwid.Pile(rows), "top")).run()
"""

TESTS = """
    import pytest
    from twinstrument.testing import expect

    @pytest.fixture
    def app(terminal):
        return terminal.launch(["app.py"], timeout=30_000)

    @pytest.fixture
    def untidy():
        yield
        raise OSError("the database is still locked")

    def choose(app, number):
        app.get_by_role("button", name=f"Item {number}").click()

    def test_late(app):
        with pytest.raises(AssertionError):
            expect(app.get_by_role("button", name="Item 9")).to_be_visible(timeout=0)
        for number in [3, 5, 7] * 5:
            choose(app, number)
        expect(app.get_by_text("Item 7 chosen")).to_be_visible()
        expect(
            app.get_by_role("checkbox")
        ).to_be_checked(timeout=0)

    def test_plain(terminal):
        with terminal.launch(["app.py"], timeout=30_000) as app:
            choose(app, 2)
            assert "Item 4 chosen" in app.screen_text()

    def test_crash(app):
        app.get_by_role("button", name="Pay").click()

    def test_teardown(untidy, app):
        choose(app, 1)

    def test_two(terminal, app):
        shell = terminal.launch(["shell.py"], timeout=30_000)
        expect(shell.submit("<b>saved</b>")).to_contain_text("saved")
        expect(app.get_by_role("button", name="Itme 1")).to_be_visible(timeout=0)

    @pytest.mark.parametrize("pin", ["73"])
    def test_poll(app, pin):
        app.get_by_label("PIN").fill(pin)
        app.get_by_label("PIN").fill("\\x349")
        expect.poll(app.get_by_role("button").count, timeout=200).to_be(2)

    def test_read(app):
        app.get_by_role("button").text_content()

    def test_outline(app):
        expect(app).to_match_tree("- buton")

    def test_caught(terminal, tmp_path):
        with pytest.raises(KeyError), terminal.launch(["app.py"], trace="results/caught.html"):
            raise KeyError
"""


def run(folder):
    """Return what pytest printed, and the pages by the name of their test."""
    script(folder, APP)
    script(folder, "while True: print(input('> '))", "shell.py")
    script(folder, TESTS, "test_shop.py")
    options = ["--terminal-trace=retain-on-failure", "--terminal-output=results"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *options],
        cwd=folder,
        env=clean_environment(PYTHONDONTWRITEBYTECODE=1),
        capture_output=True,
        text=True,
    )
    assert "7 failed, 2 passed, 1 error" in done.stdout, done.stdout + done.stderr
    pages = {"caught": folder / "results" / "caught.html"}
    for page in folder.glob("results/test_shop*.html"):
        name, _, *number = page.stem.removeprefix("test_shop-py-test_").split("-")
        pages["-".join([name, *number])] = page
    return done.stdout, pages
