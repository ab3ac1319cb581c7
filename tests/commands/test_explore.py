"""`twinstrument explore`."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.support import REPOSITORY
from tests.support.tiny_apps import command
from twinstrument.cli import main

PLANTED = REPOSITORY / "tests" / "support" / "planted_app.py"


def test_a_deep_crash_is_found_shrunk_and_written_as_a_failing_test(tmp_path):
    app, pressed = shutil.copy(PLANTED, tmp_path / "shop.py"), tmp_path / "log" / "pressed"
    pressed.parent.mkdir()
    (tmp_path / "test_shop_crashes.py").write_text("mine")
    options = ["--seconds", "600", "--timeout", "30000", "--first", "--seed", "75"]
    options += ["--avoid", "delete", "--avoid", "Quit", "--env", f"PRESSED={pressed}"]
    done = command("explore", *options, "--allow-write", "log", "shop.py", cwd=tmp_path)
    assert done.returncode == 1, done.stderr
    assert "1. Crash: ValueError: cannot send -1 parcels" in done.stdout
    assert 'Avoided: button "Delete account", button "Quit"' in done.stdout
    assert {"Delete account", "Quit"}.isdisjoint(pressed.read_text().splitlines())
    assert (tmp_path / "test_shop_crashes.py").read_text() == "mine"
    assert (tmp_path / "test_shop_crashes_2.html").exists()
    test = tmp_path / "test_shop_crashes_2.py"
    assert 'sandbox={"allow_write": [HERE / "log"]}' in test.read_text()
    assert [line.strip() for line in test.read_text().splitlines()[-7:]] == [
        'app.get_by_role("button", name="Shop").click()',
        'app.get_by_role("checkbox", name="Express").click()',
        'app.get_by_role("button", name="Basket").click()',
        'app.get_by_role("textbox", name="Count:").fill("-1")',
        'app.get_by_role("button", name="Checkout").click()',
        'app.get_by_role("button", name="Pay").click()',
        "expect(app).not_to_crash()",
    ]
    assert "ValueError: cannot send -1 parcels" in (output := run_tests(tmp_path, test))
    assert "1 failed" in output
    app.write_text(app.read_text().replace("raise ValueError", "str"))
    assert "1 passed" in run_tests(tmp_path, test)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["-o", "app.py"], "app.py exists"),
        (["--seconds", "nan"], "seconds is a number above 0"),
        (["--key", "Bogus"], "Bogus"),
        (["--avoid", ""], "would match every control"),
        (["--home", "missing"], "is not a folder"),
        (["--file", "../out=app.py"], "outside the scratch HOME"),
        (["--allow-write", "missing"], "'missing': it is not a folder"),
        (["--no-sandbox", "--allow-network"], "the app has none"),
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


WIPES = """
import os, sys, urwid
urwid.MainLoop(urwid.Filler(urwid.Button("Wipe", lambda _: os.remove(sys.argv[1])))).run()
"""


def test_the_sandbox_is_the_default_and_its_denial_is_no_finding(tmp_path):
    (tmp_path / "app.py").write_text(WIPES)
    (precious := tmp_path / "precious").touch()
    arguments = ["--moves", "2", "--seed", "1", "--timeout", "30000", "app.py", precious]
    done = command("explore", *arguments, cwd=tmp_path)
    assert (done.returncode, precious.exists()) == (0, True), done.stdout + done.stderr
    assert f"  remove {precious} (--allow-write {tmp_path} allows it)" in done.stdout
    assert f"the sandbox caused: it did not let the app remove {precious}" in done.stdout
    assert not list(tmp_path.glob("test_*"))
    command("explore", "--no-sandbox", *arguments, cwd=tmp_path)
    assert not precious.exists()


LOADS = """
import socket, threading, time, urwid
server, rows, loaded = socket.create_server(("127.0.0.1", 0)), [], []
def listen(): socket.create_connection(server.getsockname()).recv(1)
def load(): time.sleep(0.2); loaded.append(True)
def send(): time.sleep(0.2); assert not loaded
def start(work): threading.Thread(target=work, daemon=True).start()
start(listen)
for work in (load, send):
    rows.append(urwid.Button(work.__name__, lambda _, work=work: start(work)))
urwid.MainLoop(urwid.Filler(urwid.Pile(rows))).run()
"""


def test_a_late_crash_beside_endless_work_gets_a_test_that_passes_once_it_is_mended(tmp_path):
    (app := tmp_path / "app.py").write_text(LOADS)
    options = ["--first", "--seed", "1", "--timeout", "3000", "--allow-network"]
    done = command("explore", *options, "app.py", cwd=tmp_path)
    assert "1. Crash: AssertionError" in done.stdout, done.stdout + done.stderr
    test = (tmp_path / "test_app_crashes.py").read_text()
    assert 'background=["listen"]' in test
    assert re.findall(r'name="(\w+)"|(not_to_crash)', test) == [
        ("load", ""), ("", "not_to_crash"), ("send", ""), ("", "not_to_crash"),
    ]  # fmt: skip
    assert "in send" in run_tests(tmp_path)
    app.write_text(LOADS.replace("assert not", ""))
    assert "1 passed" in run_tests(tmp_path)


def run_tests(folder, *files):
    arguments = [sys.executable, "-m", "pytest", *files]
    return subprocess.run(arguments, cwd=folder, capture_output=True, text=True).stdout
