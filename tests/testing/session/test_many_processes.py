"""Roles, settling and crashes where the process that draws is not the one that was launched."""

import os
import shutil
import venv
from pathlib import Path

import pytest
import urwid
import wcwidth

from twinstrument.testing import expect

FORM = """
import os, subprocess, sys, time, urwid
NEXT = ["form.py", "Next"]
def run(name):
    status = urwid.Text("idle")
    def key(pressed):
        if pressed == "q": raise urwid.ExitMainLoop
        if pressed == "x": raise KeyError(name)
        if pressed == "d": os._exit(0)
        if pressed == "s": time.sleep(0.3); status.set_text("slow")
        if pressed == "e": loop.screen.stop(); os.execv(sys.executable, [sys.executable, *NEXT])
        if pressed == "o": subprocess.run([sys.executable, "form.py", "Over"])
        if pressed == "i": subprocess.run([sys.executable, "form.py", "Over"]); os.read(0, 1)
        if pressed in ("c", "f"):
            loop.screen.stop()
            if pressed == "c": subprocess.run([sys.executable, "form.py", "Child"])
            elif os.fork(): os.wait()
            else: run("Fork"); os._exit(0)
            status.set_text("back")
            loop.screen.start()
    body = urwid.Filler(urwid.Pile([urwid.Button(name), status]))
    loop = urwid.MainLoop(body, unhandled_input=key)
    loop.run()
run(sys.argv[1])
"""


@pytest.fixture
def launch(terminal):
    def launch(command, files=(), **options):
        files = {"form.py": FORM, **dict(files)}
        return terminal.launch(command, files=files, timeout=30_000, **options)

    return launch


def buttons(app):
    return [each.text_content().strip("<> ") for each in app.get_by_role("button").all()]


def test_a_wrapper_script_with_a_helper_two_apps_and_a_question(launch, fails):
    script = """
        python -c 'import sys; sys.exit("twinstrument" in sys.modules)' || exit 9
        python -c 'raise ValueError' 2>/dev/null
        python form.py First
        printf 'Go on? '; read answer
        exec python form.py "$answer"
    """
    app = launch(["sh", "start.sh"], {"start.sh": script})
    assert buttons(app) == ["First"]
    app.press("s")
    with fails("timed out"):
        expect(app.get_by_text("slow")).to_be_hidden(timeout=600)
    app.press("q")
    expect(app.get_by_role("button")).to_have_count(0)
    app.type("Second\n")
    assert buttons(app) == ["Second"]
    app.press("q")
    expect(app).to_exit()


def test_behind_a_wrapper_a_clock_hides_no_other_timer_of_a_full_screen_program(launch):
    source = """if True:
        import asyncio, os, tty
        tty.setraw(0)
        loop = asyncio.new_event_loop()
        def tick(): loop.call_later(0.15, tick)
        loop.add_reader(0, lambda: (os.read(0, 9), loop.call_later(1, os.write, 1, b"Error")))
        tick()
        loop.run_forever()
    """
    app = launch(["sh", "-c", "python app.py; exit $?"], {"app.py": source})
    assert app.screen_text() == ""
    app.press("Enter")
    assert app.screen_text() == "Error"


def test_children_have_roles_and_the_parents_tree_comes_back(launch, fails):
    app = launch(["form.py", "Parent"], children=True)
    for key, name, ending in [("o", "Over", "d"), ("c", "Child", "q"), ("f", "Fork", "q")]:
        app.press(key)
        assert buttons(app) == [name]
        app.press("s")
        assert app.get_by_text("slow").is_visible()
        app.press(ending)
        assert buttons(app) == ["Parent"]
        assert app.get_by_text("idle" if key == "o" else "back").is_visible()
    app.press("i q")
    app.screen_text()
    with fails("a child process has drawn over it"):
        expect(app.get_by_role("button")).to_be_hidden(timeout=100)


def test_without_children_only_an_exec_is_followed(launch, fails):
    app = launch(["form.py", "Parent"])
    app.press("e")
    assert buttons(app) == ["Next"]
    app.press("c")
    expect(app).to_contain_text("Child")
    with fails("a child process", "children=True"):
        expect(app.get_by_role("button", name="Child")).to_be_hidden(timeout=100)


def test_a_descendants_crash_is_the_commands_only_if_that_fails_too(launch, fails):
    app = launch(["sh", "-c", "python form.py Handled; exit 0"])
    with fails("KeyError: 'Handled'"):
        app.press("x")
        expect(app).to_exit(0)
    app = launch(["sh", "-c", "python form.py Fatal || exit 3"])
    app.press("x")
    expect(app).to_exit(3)
    app = launch(["sh", "-c", "python -c '1 / 0'; exit $?"])
    with fails("ZeroDivisionError"):
        expect(app).not_to_contain_text("anything")


def test_a_process_on_another_terminal_is_not_the_screens(launch, fails):
    source = """if True:
        import os, pty, sys, termios
        pid, master = pty.fork()
        if not pid:
            termios.tcsetwinsize(0, (9, 40))
            os.execv(sys.executable, [sys.executable, "form.py", "Hidden"])
        while b"idle" not in os.read(master, 1 << 16): pass
        print("got", input("Name: "))
    """
    app = launch(["-c", source], children=True)
    expect(app).to_contain_text("Name:")
    with fails("has drawn no frame"):
        expect(app.get_by_role("button")).to_be_visible(timeout=100)
    app.type("Ada\n")
    assert "got Ada" in app.screen_text()


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("python -I -c 'input()'", "started with -I"),
        ("PYTHONPATH=. python -c 'input()'", "PYTHONPATH was replaced"),
        pytest.param(
            "cat", "cat has the terminal, and is not Python", marks=pytest.mark.needs_proc
        ),
    ],
)
def test_a_locator_says_why_we_could_not_get_in(launch, fails, script, reason):
    app = launch(["sh", "-c", script])
    with fails("failed: there is no tree", reason):
        expect(app.get_by_role("button")).to_be_hidden()


def test_an_environment_needs_nothing_of_ours_and_keeps_its_own(launch, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    packages = next(tmp_path.glob("bare/lib/*/site-packages"))
    for module in (urwid, wcwidth):
        for path in Path(module.__file__).parents[1].glob(f"{module.__name__}*"):
            (packages / path.name).symlink_to(path)
    shutil.copy(pytest.importorskip("typing_extensions").__file__, packages)
    own = ["libcst", "termwright", "packaging"]
    for name in own:
        (packages / f"{name}.py").write_text("MINE = True")
    source = f"""if True:
        import importlib.util, urwid, tomllib, {", ".join(own)}
        assert tomllib.MINE and {" and ".join(f"{name}.MINE" for name in own)}
        assert not any(map(importlib.util.find_spec, ["psutil", "pytest", "tests"]))
        import form
    """
    app = launch(
        ["sh", "-c", "python app.py Bare"],
        {"app.py": source, "tomllib.py": "MINE = True"},
        python=tmp_path / "bare/bin/python",
        env={"TWINSTRUMENT_CACHE_DIR": tmp_path / "cold", "PYTHONPATH": None},
    )
    assert buttons(app) == ["Bare"]


def test_a_framework_in_a_private_folder_is_found(launch, tmp_path):
    venv.create(tmp_path, symlinks=True)
    source = f"import sys; sys.path.append({str(Path(urwid.__file__).parents[1])!r}); import form"
    app = launch([tmp_path / "bin/python", "-c", source, "Private"], env={"PYTHONPATH": None})
    assert buttons(app) == ["Private"]


def old_pythons():
    pyenv = Path(os.environ.get("PYENV_ROOT", "~/.pyenv")).expanduser()
    names = ["2.7", "3.6", "3.10"]
    found = [next(pyenv.glob(f"versions/{name}.*/bin/python"), None) for name in names]
    return [pytest.param(python, id=python.parents[1].name) for python in found if python]


@pytest.mark.parametrize("python", old_pythons())
def test_on_an_old_python_all_but_roles_works(launch, fails, python):
    source = "import os, sys; print(sys.stdin.readline().upper() + str(os.getenv('PYTHONPATH')))"
    app = launch(
        ["old.py"], {"old.py": source + "; 1 / 0"}, python=python, env={"PYTHONPATH": None}
    )
    with fails("failed: there is no tree: roles need Python 3.11"):
        app.get_by_role("button").click()
    app.type("ada\n")
    expect(app).to_crash("ZeroDivisionError")
    assert app.screen_text().startswith("ada\nADA\nNone\nTraceback")
