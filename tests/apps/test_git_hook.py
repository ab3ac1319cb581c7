"""A prompt that a git hook raises, two processes below the command that the test starts."""

import subprocess

from tests.apps.conftest import interpreter_of
from tests.support import clean_environment
from twinstrument.testing import expect

# git gives a hook no standard input, so one that asks must open the terminal.
HOOK = """#!/bin/sh
exec < /dev/tty
"{python}" "$(dirname "$0")/ask.py" "$1"
"""
ASK = """
import pathlib, sys, questionary
kind = questionary.select("Kind of change?", ["feat", "fix", "docs"]).unsafe_ask()
if not questionary.confirm("Commit?").unsafe_ask():
    sys.exit("not committed")
message = pathlib.Path(sys.argv[1])
message.write_text(f"{kind}: {message.read_text()}")
"""
IDENTITY = "[user]\nname = Ada\nemail = ada@example.org\n"


def test_a_commit_msg_hook_is_answered_by_role(terminal, tmp_path):
    def git(*arguments):
        env = clean_environment(HOME=tmp_path, GIT_CONFIG_NOSYSTEM=1)
        return subprocess.check_output(["git", "-C", tmp_path, *arguments], env=env, text=True)

    git("init", "--quiet")
    files = {".gitconfig": IDENTITY, ".git/hooks/ask.py": ASK}
    (hook := tmp_path / ".git/hooks/commit-msg").parent.mkdir(exist_ok=True)
    hook.write_text(HOOK.format(python=interpreter_of("questionary")))
    hook.chmod(0o755)

    for answer, status, log in [("n", 1, ""), ("y", 0, "fix: Mend it\n")]:
        command = ["git", "commit", "--allow-empty", "-m", "Mend it"]
        app = terminal.launch(command, home=tmp_path, files=files, timeout=20_000)
        app.get_by_role("listitem", name="fix").press_until_selected("ArrowDown")
        app.press("Enter")
        expect(app.get_by_text("Commit?")).to_be_visible()
        app.press(answer)
        expect(app).to_exit(status)
        assert git("log", "--all", "--format=%s") == log
