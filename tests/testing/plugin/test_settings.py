"""The settings for every launch."""

import pytest
from _pytest.config import _prepareconfig

from tests.support.playing import script
from tests.support.suites import run_suite
from twinstrument.testing._pytest.settings import launch_options

INI, TOML, NATIVE = "[pytest]\n", "[tool.pytest.ini_options]\n", "[tool.pytest]\n"
ALL = {"size": (100, 30), "timeout": 9000, "background": ["poll", "log writer"]}
TYPED = (
    'terminal_size = "100x30"\nterminal_timeout = 9000\n'
    'terminal_background = ["poll", "log writer"]'
)


def options_from(folder, text, *arguments):
    file = script(folder, text, "pytest.ini" if text.startswith(INI) else "pyproject.toml")
    config = _prepareconfig(["-c", str(file), "--capture=no", "--assert=plain", *arguments])
    try:
        return launch_options(config)
    finally:
        config._ensure_unconfigure()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (INI, {}),
        (TOML + TYPED, ALL),
        (NATIVE + TYPED, ALL),
        (
            INI + "terminal_size = 100, 30\nterminal_timeout = 9000\n"
            "terminal_background = poll,\n  'log writer'",
            ALL,
        ),
        (
            TOML + "terminal_size = '(100, 30)'\nterminal_timeout = 0",
            {"size": (100, 30), "timeout": 0},
        ),
    ],
)
def test_settings_as_people_write_them(tmp_path, text, options):
    assert options_from(tmp_path, text) == options


@pytest.mark.parametrize(
    "line",
    ["size = wide", "size = 0x5", "size = 80", "timeout = 5s", "timeout = -1", "background = 'a"],
)
def test_a_bad_setting_is_refused_by_name(tmp_path, line):
    with pytest.raises(pytest.UsageError, match=f"the setting terminal_{line.split()[0]} is "):
        options_from(tmp_path, f"{INI}terminal_{line}")


def test_the_command_line_comes_before_a_setting(tmp_path):
    assert options_from(tmp_path, TOML + TYPED, "--terminal-timeout=70")["timeout"] == 70
    with pytest.raises(pytest.UsageError, match="--terminal-timeout is a number"):
        options_from(tmp_path, INI, "--terminal-timeout=nan")


APP = """
    import os, socket, threading
    def ask():
        server = socket.create_server(("127.0.0.1", 0))
        socket.create_connection(server.getsockname()).recv(1)
    def poll(): ask()
    def index(): ask()
    print(tuple(os.get_terminal_size()))
    while True: threading.Thread(target=globals()[input("> ")], daemon=True).start()
"""

TESTS = """
    import pytest
    from twinstrument.testing import expect

    def test_defaults(terminal):
        app = terminal.launch(["app.py"], background=["index"])
        expect(app).to_contain_text("(100, 30)")
        app.type("poll\\nindex\\n")
        expect(app).not_to_contain_text("Error")
        assert app._driver.timeout == 30_000

    def test_own_options(terminal_factory):
        app = terminal_factory.launch(["app.py"], size=(50, 9), background=[])
        expect(app).to_contain_text("(50, 9)")
        app.type("poll\\n")
        with pytest.raises(AssertionError, match="Still at work"):
            expect(app).not_to_contain_text("Error", timeout=300)
        app.close(force=True)
"""


def test_a_launch_follows_the_settings_unless_it_has_options_of_its_own(tmp_path):
    script(tmp_path, APP)
    script(tmp_path, TESTS, "test_it.py")
    script(tmp_path, TOML + TYPED.replace("9000", "30000"), "pyproject.toml")
    run = run_suite(tmp_path)
    assert run.outcomes == {"defaults": "passed", "own_options": "passed"}, run.output
