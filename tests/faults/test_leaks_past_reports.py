"""What pytest writes outside its reports: the ids of tests, and prints that it does not capture."""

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
        command = [sys.executable, "-m", "pytest", *options.split()]
        return subprocess.run(
            command,
            cwd=tmp_path,
            env=clean_environment(COLUMNS=200),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ).stdout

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
