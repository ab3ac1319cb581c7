"""bash behind OpenSSH, whose server the test runs on the loopback with keys of its own."""

import os
import shutil
import socket
import subprocess
import threading

import pytest

from twinstrument.testing import expect

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
pytestmark = [
    pytest.mark.skipif(not (SSHD and shutil.which("ssh")), reason="needs ssh and sshd"),
    pytest.mark.skipif(
        os.geteuid() == 0 and not os.path.isdir("/run/sshd"), reason="root's sshd needs /run/sshd"
    ),
]


@pytest.fixture
def ssh(tmp_path):
    """Yield a command that logs in once."""
    for name in "host", "user":
        subprocess.run(
            ["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", tmp_path / name], check=True
        )
    settings = {
        "HostKey": tmp_path / "host",
        "AuthorizedKeysFile": tmp_path / "user.pub",
        "AuthenticationMethods": "publickey",
        "StrictModes": "no",
        "ForceCommand": f"cd {tmp_path}; HISTFILE= PS1='\\W$ ' exec bash --norc",
    }
    sshd = [SSHD, "-i", "-f", os.devnull, *(f"-o{k}={v}" for k, v in settings.items())]

    def serve():
        with listener.accept()[0] as connection:
            subprocess.run(sshd, stdin=connection, stdout=connection, check=False)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        port = listener.getsockname()[1]
        key = (tmp_path / "host.pub").read_text()
        (tmp_path / "known").write_text(f"[127.0.0.1]:{port} {key}")
        options = ["-F", "none", "-i", tmp_path / "user", f"-oUserKnownHostsFile={tmp_path}/known"]
        yield ["ssh", *options, "-p", str(port), "127.0.0.1"]


def test_bash_behind_ssh(terminal, ssh, fails, tmp_path):
    os.mkfifo(tmp_path / "gate")
    app = terminal.launch(ssh, timeout=20_000)
    output = app.submit("echo $((6 * 7))")
    assert (repr(output), output.text()) == ('app.submit("echo $((6 * 7))")', "42")

    output = app.submit("printf 'Saving... '; read < gate; echo Err''or; cd /")
    with fails("behind the relay", "until="):
        expect(output).not_to_contain_text("Error", timeout=1500)
    (tmp_path / "gate").write_text("")
    assert output.text() == "Saving... Error"

    first, second = app.submit("sleep 1; echo one"), app.submit("echo two")
    assert (first.text(), second.text()) == ("one", "two")

    asking = app.submit("echo Hello; read -sp 'PIN: ' pin; echo; echo ${#pin}")
    output = app.answer("PIN", "8642")
    assert (asking.text(), repr(output), output.text()) == ("Hello", 'app.answer("PIN", •••)', "4")

    expect(app.submit("echo sta''rted; sleep 60", until="started")).to_have_text("started")
    app.press("Control+c")
    app.submit("exit 3")
    expect(app).to_exit(3)
