"""Leaders are forks of one server, yet each app is as a child of the test's process would be."""

import os
import resource

import psutil
import pytest

from tests.support.processes import HAS_PROC
from twinstrument.testing import expect

REPORT = ["sh", "-c", "echo umask $(umask) files $(ulimit -n) value $VALUE; read line"]


def server_of(app):
    return psutil.Process(app.pid).parent().parent()


def test_an_app_inherits_what_the_test_has_set_by_then(terminal, request):
    umask, limits = os.umask(0o022), resource.getrlimit(resource.RLIMIT_NOFILE)
    request.addfinalizer(lambda: os.umask(umask))
    request.addfinalizer(lambda: resource.setrlimit(resource.RLIMIT_NOFILE, limits))
    first, second = (terminal.launch(REPORT, env={"VALUE": value}) for value in ("é", None))
    expect(first).to_contain_text(f"umask 0022 files {limits[0]} value é")
    expect(second).to_contain_text("value")
    assert second.screen_text(force=not HAS_PROC).strip().endswith("value")
    assert server_of(first) == server_of(second)
    os.umask(0o027)
    resource.setrlimit(resource.RLIMIT_NOFILE, (222, limits[1]))
    expect(terminal.launch(REPORT)).to_contain_text("umask 0027 files 222")
    first.press("Enter")
    expect(first).to_exit(0)


def test_a_server_that_has_died_is_replaced(terminal):
    server = server_of(terminal.launch(REPORT))
    server.kill()
    os.waitid(os.P_PID, server.pid, os.WEXITED | os.WNOWAIT)
    assert server_of(terminal.launch(REPORT)) != server


@pytest.mark.parametrize(
    ("env", "complaint"), [({"A": "\0"}, "null byte"), ({"A=B": "C"}, "'A=B' cannot be the name")]
)
def test_an_environment_that_no_process_can_have_is_refused(terminal, env, complaint):
    with pytest.raises(ValueError, match=complaint):
        terminal.launch(REPORT, env=env)
