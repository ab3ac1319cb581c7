"""`twinstrument explore`."""

import shutil
import subprocess
import sys

import pytest

from tests.support import REPOSITORY
from tests.support.tiny_apps import command
from twinstrument.cli import main

PLANTED = REPOSITORY / "tests" / "support" / "planted_app.py"


def test_a_deep_crash_is_found_shrunk_and_written_as_a_failing_test(tmp_path):
    app, pressed = shutil.copy(PLANTED, tmp_path / "shop.py"), tmp_path / "pressed"
    (tmp_path / "test_shop_crashes.py").write_text("mine")
    options = ["--seconds", "600", "--timeout", "30000", "--first", "--seed", "75"]
    options += ["--avoid", "delete", "--avoid", "Quit", "--env", f"PRESSED={pressed}"]
    done = command("explore", *options, "shop.py", cwd=tmp_path)
    assert done.returncode == 1, done.stderr
    assert "1. Crash: ValueError: cannot send -1 parcels" in done.stdout
    assert 'Avoided: button "Delete account", button "Quit"' in done.stdout
    assert {"Delete account", "Quit"}.isdisjoint(pressed.read_text().splitlines())
    assert (tmp_path / "test_shop_crashes.py").read_text() == "mine"
    assert (tmp_path / "test_shop_crashes_2.html").exists()
    test = tmp_path / "test_shop_crashes_2.py"
    assert [line.strip() for line in test.read_text().splitlines()[-7:]] == [
        'app.get_by_role("button", name="Shop").click()',
        'app.get_by_role("checkbox", name="Express").click()',
        'app.get_by_role("button", name="Basket").click()',
        'app.get_by_role("textbox", name="Count:").fill("-1")',
        'app.get_by_role("button", name="Checkout").click()',
        'app.get_by_role("button", name="Pay").click()',
        "expect(app).not_to_crash()",
    ]

    def run_test():
        arguments = [sys.executable, "-m", "pytest", test.name]
        return subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True).stdout

    assert "ValueError: cannot send -1 parcels" in (output := run_test())
    assert "1 failed" in output
    app.write_text(app.read_text().replace("raise ValueError", "str"))
    assert "1 passed" in run_test()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["-o", "app.py"], "app.py exists"),
        (["--seconds", "nan"], "seconds is a number above 0"),
        (["--key", "Bogus"], "Bogus"),
        (["--avoid", ""], "would match every control"),
        (["--home", "missing"], "is not a folder"),
        (["--file", "../out=app.py"], "outside the scratch HOME"),
        ([], "nothing to explore: the app exited with status 0"),
    ],
)
def test_a_refusal_is_neither_a_finding_nor_a_clean_run(
    tmp_path, monkeypatch, capsys, options, complaint
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "app.py").write_text("pass")
    assert main(["explore", *options, "app.py"]) == 2
    assert complaint in capsys.readouterr().err
    assert [file.name for file in tmp_path.iterdir()] == ["app.py"]
