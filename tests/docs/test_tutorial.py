"""Follow the tutorial from top to bottom, as its reader does."""

import re
import shlex
import sys

from tests.docs.pages import BLOCK, PAGES, run_console, save_file
from tests.support import clean_environment
from tests.support.session import Session

TWINSTRUMENT = [sys.executable, "-m", "twinstrument"]


def record(arguments, folder):
    ours = {k: v for k, v in clean_environment().items() if k.startswith("TWINSTRUMENT_")}
    with Session([*TWINSTRUMENT, *arguments], env=ours, cwd=folder, driver=False) as user:

        def click(text):
            user.wait_for_text(text, 60)
            rows = user.screen().text.split("\n")
            row = next(index for index, each in enumerate(rows) if text in each)
            place = f"\x1b[<0;{rows[row].index(text) + 1};{row + 1}"
            user.send(f"{place}M{place}m")

        user.wait_for_text("0 to buy", 60)
        user.send("Bread")
        user.wait_for_text("Bread", 60)
        click("Add")
        user.wait_for_text("1 to buy", 60)
        user.send("\x1dt")
        click("1 to buy")
        click("Quit")
        assert user.wait_for_exit(60) == 0


def test_the_tutorial(tmp_path):
    for language, text in BLOCK.findall(PAGES["tutorial.md"].read_text()):
        if language == "python":
            assert save_file(text, tmp_path)
        elif language == "console":
            run_console(text, tmp_path)
        elif language == "diff":
            old, new = (line[1:] for line in text.splitlines())
            app = tmp_path / "shopping.py"
            app.write_text(app.read_text().replace(old, new))
            assert list(tmp_path.glob("test-results/*.html"))
        elif text.startswith("twinstrument record"):
            record(shlex.split(text)[1:], tmp_path)
        elif language == "text":
            assert re.sub("(?m)^(?=.)", "    ", text) in (tmp_path / "test_recorded.py").read_text()
