"""No negation passes ahead of work that the system does not show: an alarm, or a remote worker."""

import ctypes.util
import shutil
import sys

import pytest

from tests.support.remote import behind_a_connection
from twinstrument.testing import expect
from twinstrument.testing._process import alarms

PERL = """
$| = 1; $SIG{ALRM} = sub { print "Error\\n" };
while (1) { print "> "; alarm 1 if <STDIN> =~ /save/ }
"""
# Readline takes SIGALRM for itself, and passes it on. A handler in C runs at once.
READLINE = """
import ctypes, ctypes.util
libc, readline = ctypes.CDLL(None), ctypes.CDLL(ctypes.util.find_library("readline"))
handler = ctypes.CFUNCTYPE(None, ctypes.c_int)(lambda _: print("Error"))
libc.signal(14, handler); libc.siginterrupt(14, 1)
while readline.readline(b"> "): libc.alarm(1)
"""
CHAT = """
import threading, time
from prompt_toolkit import prompt
from prompt_toolkit.patch_stdout import patch_stdout
def reply(words):
    for word in words: time.sleep(0.3); print(word[::-1])
with patch_stdout():
    while True: threading.Thread(target=reply, args=[prompt("you> ").split()]).start()
"""


def shell_env(home):
    return {"PS1": "$ ", "TERM": "xterm", "PATH": "/usr/bin:/bin", "HOME": str(home)}


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


@pytest.mark.needs_proc
@needs("perl")
def test_a_program_that_handles_an_alarm_may_have_set_one(terminal, fails):
    app = terminal.launch(["perl", "-e", PERL], timeout=12_000)
    output = app.submit("save")
    with fails("the timer SIGALRM may be set in perl", 'background=["SIGALRM"]'):
        output.text(timeout=50)
    with fails("failed: it was"):
        expect(output).not_to_contain_text("Error")
    expect(app.submit("list")).not_to_contain_text("Error")


@pytest.mark.needs_proc
@pytest.mark.skipif(not ctypes.util.find_library("readline"), reason="needs readline")
def test_readline_does_not_hide_an_alarm(terminal, fails):
    app = terminal.launch([sys.executable, "-I", "-c", READLINE], timeout=12_000)
    with fails("failed: it was"):
        expect(app.submit("save")).not_to_contain_text("Error")


@pytest.mark.needs_proc
@needs("bash")
def test_the_timer_of_a_child_that_has_parked_is_work(terminal, fails):
    app = terminal.launch(["bash", "--norc"], timeout=12_000)
    with fails("failed: it was"):
        output = app.submit("timeout --foreground 0.5 cat || echo Err''or")
        expect(output).not_to_contain_text("Error")


@pytest.mark.needs_proc
@pytest.mark.parametrize(
    "command",
    [
        pytest.param(command, marks=needs(command[0]), id=command[0])
        for command in map(str.split, ["bash --norc", "zsh -f", "rlwrap sh", "irb", "vim -u NONE"])
    ],
)
def test_a_handler_that_only_cleans_up_is_no_alarm(terminal, command):
    app = terminal.launch(command, timeout=12_000)
    family = app._driver.session.process.family()
    assert family
    assert not any(alarms.may_be_set(pid, reads_terminal=True) for pid in family)
    app.close(force=True)


@pytest.mark.needs_proc
@needs("bash")
@pytest.mark.parametrize("mode", ["--norc", "--posix"])
def test_a_scripts_question_may_time_out(terminal, fails, mode):
    script = "trap : EXIT; while read -p '> '; do read -t 1 -p 'Sure? ' || echo Error; done"
    app = terminal.launch(["bash", mode, "-c", script], timeout=12_000)
    with fails("failed: it was"):
        expect(app.submit("save")).not_to_contain_text("Error")


def test_behind_a_connection_a_reply_may_follow_the_prompt(terminal, fails, tmp_path):
    with behind_a_connection([sys.executable, "-c", CHAT], cwd=tmp_path) as relay:
        app = terminal.launch(relay, timeout=12_000)
        with fails("it was printed"):
            expect(app.answer("you>", "gnivaS rorrE")).not_to_contain_text("Error")
        expect(app.submit("enoD")).to_contain_text("Done")
        assert app.submit("devaS").text() == "Saved"
        unread = app.submit("deliaF")
        with fails("on the screen"):
            expect(app).not_to_contain_text("Failed", timeout=3000)
        expect(app).not_to_contain_text("Fatal")
        app.submit("")
        assert unread.text() == "Failed"
        app.close(force=True)


@pytest.mark.parametrize("first_check", ["negation", "text"])
def test_behind_a_connection_a_reply_may_follow_the_next_command(
    terminal, fails, tmp_path, first_check
):
    with behind_a_connection([sys.executable, "-c", CHAT], cwd=tmp_path) as relay:
        app = terminal.launch(relay, timeout=12_000)
        overtaken = app.answer("you>", "gnivaS gnivaS rorrE")
        app.submit("")
        if first_check == "negation":
            with fails("prints after its prompt", "until="):
                expect(overtaken).not_to_contain_text("Error")
        with fails("not known whole"):
            overtaken.text()
        expect(app).to_contain_text("Error")
        begun = app.submit("eno owt")
        expect(begun).to_contain_text("one")
        assert begun.text() == "one\ntwo"
        app.submit("")
        expect(begun).not_to_contain_text("Error")
        app.close(force=True)


@needs("bash")
def test_behind_a_connection_a_shells_earlier_outputs_are_whole(terminal, tmp_path):
    with behind_a_connection(["bash", "--norc"], cwd=tmp_path, env=shell_env(tmp_path)) as relay:
        app = terminal.launch(relay, timeout=12_000)
        outputs = [app.answer("$", "true"), app.submit("echo one"), app.submit("echo Error")]
        expect(outputs[0]).not_to_contain_text("Error")
        assert [each.text() for each in outputs] == ["", "one", "Error"]
        app.close(force=True)


@needs("bash")
def test_behind_a_connection_a_job_needs_a_named_end(terminal, fails, tmp_path):
    with behind_a_connection(["bash", "--norc"], cwd=tmp_path, env=shell_env(tmp_path)) as relay:
        app = terminal.launch(relay, timeout=12_000, prompt="$ ")
        output = app.answer("$", "(sleep 0.1; echo Do''ne) &", until="Done")
        expect(output).not_to_contain_text("Error")
        app.press("Enter")
        expect(app.submit("true && echo 1 >&2")).not_to_contain_text("Error")
        expect(app).not_to_contain_text("Error")
        output = app.submit("(sleep 9; echo Err''or) &")
        with fails("has left a job running", "until="):
            expect(output).not_to_contain_text("Error", timeout=1000)
        assert app.submit("echo later").text() == "later"
        with fails("has left a job running", "until="):
            expect(app).not_to_contain_text("Error", timeout=1000)
        app.close(force=True)
