"""What is written outside pytest's reports: ids, uncaptured prints, and other runners' reports."""

import re
import subprocess
import sys

import pytest

from tests.support import clean_environment

TESTS = f"""
import logging, sys
import pytest
from twinstrument.testing import expect, secret

LOG = logging.Logger("own")
LOG.addHandler(logging.StreamHandler(sys.__stderr__))
ASKING = "import getpass; input('Name'); print('got', getpass.getpass('Word')); input()"

@pytest.fixture
def app(terminal):
    app = terminal.launch([{sys.executable!r}, "-c", ASKING], timeout=30_000)
    app.answer("Name", "grace")
    return app

@pytest.mark.parametrize(
    ("user", "word"), [("ada", "Zq7xKw9"), ("bob", "Wk3Vb9Jm")]
)
def test_typed(app, user, word):
    print("before")
    app.answer("Word", word)
    expect(app).to_contain_text("got")
    print("shown", app.screen_text().split()[-1], end=" ")
    sys.stdout.write(word[:3]), sys.stdout.write(word[3:])
    LOG.error("logged %s", word)
    assert user == "bob"

@pytest.mark.parametrize("word", ["pelican", pytest.param("walrus", marks=pytest.mark.skip)])
def test_said(terminal, word):
    first, second = "lantern", "marigold"
    print("early", word, first)
    assert not "reached"
    app.get_by_label("Password").fill(word)
    app.answer("Your PIN", first + "!")
    terminal.launch(["app"], env={{"API_TOKEN": second}})

@pytest.mark.parametrize("word", ["swordfish"])
def test_never_asked(app, word):
    with pytest.raises(AssertionError):
        app.answer("Motto", "open sesame", timeout=0)
    app.answer("Motto", word, timeout=0)

@pytest.mark.parametrize("word", ["grace"])
def test_in_clear(app, word):
    app.answer("Motto", word, timeout=0)

@pytest.mark.parametrize("case", [("eve", "Gc2Rm6"), ("joe", "Lp4Fs3")], ids="-".join)
def test_nested(app, case):
    assert case[0] == "eve"
    app.answer("Word", case[1])

def test_ends_the_run(app):
    app.answer("Word", "Hd5Tn8")
    pytest.exit("after " + app.screen_text().split()[-1])
"""
SECRETS = [
    "Gc2",
    "Lp4",
    "Hd5",
    "Zq7",
    "Wk3",
    "pelican",
    "walrus",
    "lantern",
    "marigold",
    "swordfish",
    "sesame",
]


def run_in(folder, module, *arguments):
    return subprocess.run(
        [sys.executable, "-m", module, *arguments],
        cwd=folder,
        env=clean_environment(COLUMNS=200),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ).stdout


@pytest.mark.parametrize(
    "options",
    [
        "-v -s",
        "-v -n1",
        "-vv --capture=tee-sys --color=yes --log-cli-level=0",
    ],
)
def test_no_id_or_print_shows_a_secret(tmp_path, options):
    def run(options):
        return run_in(tmp_path, "pytest", *options.split())

    (tmp_path / "test_it.py").write_text(TESTS)
    printed = run(f"{options} -rA -l --durations=0 --junitxml=junit.xml -o junit_logging=all")
    junit = (tmp_path / "junit.xml").read_text(encoding="utf-8")
    has_worker = "-n" in options  # which counts as crashed if a test ends the run
    assert f"{5 + has_worker} failed" in printed
    for text in (printed, junit):
        assert [line for line in text.split("\n") if any(map(line.__contains__, SECRETS))] == []
        for name in ("test_typed[ada-•••0]", "test_typed[bob-•••1]", "test_in_clear[grace]"):
            assert name in text
        assert "test_said[word0]" in text
    assert "after •••" in printed or has_worker
    assert "shown ••• •••" in printed
    assert "early ••• •••" in printed
    assert "test_typed[ada-Zq7xKw9]" in run("--last-failed --collect-only")


CASES = f"""
import os, pytest

@pytest.mark.parametrize("user", ["ada", "bob"])
@pytest.mark.parametrize("word", ["Zq7xKw9", "Wk3Vb9Jm"])
def test_typed(terminal, user, word):
    app = terminal.launch([{sys.executable!r}, "-c", "import getpass; getpass.getpass('Word')"])
    app.answer("Word", word, timeout=30_000)
    assert (user, word[0]) != ("ada", "W") or os.path.exists("mended")

def test_other(): ...
"""


@pytest.mark.parametrize("workers", ["-n0", "-n1"])
def test_the_cache_holds_no_secret_and_still_finds_the_case(tmp_path, workers):
    def run(*options):
        printed = run_in(tmp_path, "pytest", "-v", *options)
        stored = [path.read_text() for path in tmp_path.glob(".pytest_cache/v/cache/*")]
        assert stored
        assert not re.search("Zq7|Wk3", "".join([printed, *stored]))
        return re.search(r"= (\d.*) in ", printed.splitlines()[-1])[1]

    (tmp_path / "test_it.py").write_text(CASES)
    assert run(workers, "-x").startswith("1 failed")  # one case has not run
    assert run(workers, "--last-failed") == "1 failed"
    if workers == "-n0":
        assert run("--stepwise") == "1 failed, 2 passed"
        assert run("--stepwise") == "1 failed, 2 deselected"
        assert run("-k", "other") == "1 passed, 4 deselected"
    (tmp_path / "mended").touch()
    assert run(workers, "--last-failed") == "1 passed"
    assert (tmp_path / ".pytest_cache/v/cache/lastfailed").read_text() == "{}"


LOG_IN = f"""
import sys, threading, unittest
from twinstrument.testing import expect, launch

def asking():
    source = "import getpass; print('got', getpass.getpass('Word')); input()"
    return launch([{sys.executable!r}, "-c", source], timeout=30_000)

def log_in(app):
    expect(app.answer("Word", "pelican")).to_contain_text("Welcome")
"""
UNITTEST = """
class Test(unittest.TestCase):
    def test_1_literal(self):
        log_in(self.enterContext(asking()))

    def test_2_own_message(self):
        with asking() as app:
            print(text := app.answer("Word", "Zq7xKw9").text())
        self.assertEqual(text, "Welcome")

    def test_3_subtests(self):
        for word in "walrus", "Wk3Vb9Jm":
            with self.subTest(word=word), asking() as app:
                expect(app.answer("Word", word)).to_have_text("Welcome")

    def test_4_never_asked(self):
        self.enterContext(asking())
        password = "marigold"
        self.fail("too early")

    def test_5_later(self):
        self.fail("an ordinary marigold")
"""
SCRIPT = """
app = asking()
(thread := threading.Thread(target=log_in, args=[app])).start()
thread.join()
log_in(asking())
"""
STEPS = """
from behave import given

@given("a login")
def step(context):
    context.add_cleanup((app := asking()).close)
    print(text := app.answer("Word", "pelican").text())
    {}[text + "pelican"]
"""


@pytest.mark.parametrize(
    ("command", "source", "expected"),
    [
        (
            "unittest -v -b --locals steps/it.py",
            UNITTEST,
            ['app.answer("Word", "•••")', "(word='•••')", "password = '•••'", "failures=6"],
        ),
        ("steps.it", SCRIPT, ['app.answer("Word", "•••")', "Exception in thread"]),
        ("behave --junit .", STEPS, ['{}[text + "•••"]', "KeyError: 'got •••'"]),
    ],
    ids=["unittest", "script", "behave"],
)
def test_another_runners_traceback_shows_no_secret(tmp_path, command, source, expected):
    (tmp_path / "steps").mkdir()
    (tmp_path / "steps/it.py").write_text(LOG_IN + source)
    (tmp_path / "it.feature").write_text("Feature: A\n Scenario: B\n  Given a login\n")
    printed = run_in(tmp_path, *command.split())
    printed += "".join(path.read_text() for path in tmp_path.glob("reports/*.xml"))
    assert [each for each in expected if each not in printed] == [], printed
    assert ("an ordinary marigold" in printed) == (source is UNITTEST)
    assert re.findall(r".*(?:pelican|Zq7|walrus|Wk3|(?<!ordinary )marigold).*", printed) == []


DEBUGGED = """
class Test(unittest.TestCase):
    def test(self):
        text = self.enterContext(asking()).answer("Word", "Zq7xKw9").text()
        sys.stdin = io.StringIO("p text\\ncontinue\\n")
        breakpoint()
        print("printed", text)
"""


def test_under_unittest_a_debugger_shows_the_real_value(tmp_path):
    (tmp_path / "it.py").write_text(f"import io{LOG_IN}{DEBUGGED}")
    printed = run_in(tmp_path, "unittest", "it")
    assert "(Pdb) 'got Zq7xKw9'" in printed
    assert "printed got •••" in printed
