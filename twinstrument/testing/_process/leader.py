"""The session's leader, which stands where a user's shell would.

With a parent in its session, the app's process group is no orphan, so Ctrl+Z can stop it. The
leader also adopts what the app leaves behind, and cleans up after a driver that was killed.

As a script, this is the server that forks leaders; a template process forks its own. Its stdin is a
socket, on which each launch sends five descriptors: the app's stdin, its stdout, the terminal, a
socket to the driver, and a pipe that the leader holds until it exits.

On the socket the driver writes the job, and then what `_clean_up` needs. The leader writes
"pid APP LEADER ADOPTS", perhaps "errno N", and "status N".
"""

import _signal  # type: ignore[import-not-found]  # `signal` imports enum, which takes milliseconds
import marshal
import os
import select
import sys

LENGTH_BYTES = 8
SANDBOX_VARIABLE = "TWINSTRUMENT_SANDBOX"
_PR_SET_CHILD_SUBREAPER = 36
_AT_DEFAULT = ("SIGPIPE", "SIGXFSZ", "SIGINT", "SIGQUIT", "SIGHUP", "SIGTSTP", "SIGTTIN", "SIGTTOU")


def family(leader: int) -> set[int]:
    """Return the live processes that a leader has started, however indirectly."""
    import psutil

    try:
        found = set(psutil.Process(leader).children(recursive=True))
    except psutil.NoSuchProcess:
        found = set()
    pids = {process.pid for process in found}
    for pid in psutil.pids():  # only Linux lets the leader adopt orphans
        try:
            if os.getsid(pid) == leader != pid:
                pids.add(pid)
        except OSError:
            continue
    return {pid for pid in pids if _is_alive(pid)}


def kill_family(leader: int) -> None:
    killed: set[int] = set()
    while pids := family(leader) - killed:  # one of them may have forked in the meantime
        for pid in pids:
            try:
                os.kill(pid, _signal.SIGKILL)
            except OSError:
                continue
        killed |= pids


def _is_alive(pid: int) -> bool:
    import psutil

    try:
        process = psutil.Process(pid)
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.Error:
        return False


def lead(driver: int) -> None:
    """Become the leader. This returns only in a fork, which is then the foreground job."""
    os.set_inheritable(driver, False)
    streams = os.dup(0), os.dup(1)
    os.login_tty(os.dup(2))
    for target, stream in enumerate(streams):
        os.dup2(stream, target)
        os.close(stream)
    for number in (_signal.SIGHUP, _signal.SIGTTOU, _signal.SIGINT):
        _signal.signal(number, _signal.SIG_IGN)
    adopts = False
    if sys.platform == "linux":
        import ctypes

        arguments = map(ctypes.c_ulong, (1, 0, 0, 0))
        adopts = ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *arguments) == 0
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    _signal.set_wakeup_fd(wake)
    _signal.signal(_signal.SIGCHLD, lambda *_: None)
    if (app := os.fork()) == 0:
        _signal.set_wakeup_fd(-1)
        os.close(woken)
        os.close(wake)
        _take_foreground()
        _say(driver, "pid", os.getpid(), os.getsid(0), adopts)
        if entrance := os.environ.pop(SANDBOX_VARIABLE, None):
            _enter_sandbox(entrance)
        return
    nothing = os.open(os.devnull, os.O_RDWR)
    for target in (0, 1, 2):  # the streams are the app's alone
        os.dup2(nothing, target)

    poll, orders = select.poll(), b""
    for descriptor in (driver, woken):
        poll.register(descriptor, select.POLLIN)
    while True:
        _reap(app, driver)
        if woken in dict(poll.poll()):
            os.read(woken, 4096)
        elif data := _read(driver):
            orders += data
        else:
            break
    if not orders.endswith(b"\0done"):
        _clean_up(orders)
    _signal.signal(_signal.SIGALRM, _signal.SIG_DFL)
    _signal.alarm(2)  # one that we may not kill, as under sudo, must not keep us for ever
    _reap(app, driver, until_none_is_left=True)
    os._exit(0)


def _take_foreground() -> None:
    os.setpgid(0, 0)
    os.tcsetpgrp(2, os.getpid())
    for name in _AT_DEFAULT:  # what a shell or a test runner ignores would stay ignored
        _signal.signal(getattr(_signal, name), _signal.SIG_DFL)
    if "TWINSTRUMENT_DRIVER" in os.environ:
        os.environ["TWINSTRUMENT_TERMINAL"] = f"{os.fstat(2).st_rdev} {os.getsid(0)}"


def _enter_sandbox(entrance: str) -> None:
    """Run `sandbox/enter.py`, which cannot be imported from here. If it fails, no app starts."""
    script = os.path.join(os.path.dirname(__file__), "sandbox", "enter.py")
    with open(script, "rb") as file:
        code = compile(file.read(), script, "exec")
    exec(code, names := {"__name__": "enter"})
    names["enter"](entrance)  # type: ignore[operator]


def _become(command: list[str], driver: int) -> None:
    try:
        os.execvp(command[0], command)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        _say(driver, "errno", error.errno or 0)
    finally:
        os._exit(127)


def _reap(app: int, driver: int, *, until_none_is_left: bool = False) -> None:
    try:
        while (ended := os.waitpid(-1, 0 if until_none_is_left else os.WNOHANG))[0]:
            if ended[0] == app:
                _say(driver, "status", os.waitstatus_to_exitcode(ended[1]))
    except ChildProcessError:
        return


def _say(driver: int, word: str, *numbers: int) -> None:
    try:
        os.write(driver, f"{word} {' '.join(f'{each:d}' for each in numbers)}\n".encode())
    except OSError:
        return


def _read(driver: int) -> bytes:
    try:
        return os.read(driver, 1 << 16)
    except ConnectionError:
        return b""


def _clean_up(orders: bytes) -> None:
    """Kill the app's family, and remove the folders in `orders`. The first is where psutil is."""
    import shutil

    library, *folders = map(os.fsdecode, orders.split(b"\0"))
    sys.path.append(library)
    kill_family(os.getpid())
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def _serve() -> list[int]:
    """Fork for each launch, and return its descriptors in the fork."""
    import _socket

    _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
    for number in _signal.valid_signals():  # what a test runner ignores would stay ignored
        if _signal.getsignal(number) == _signal.SIG_IGN:
            _signal.signal(number, _signal.SIG_DFL)
    _signal.signal(_signal.SIGPIPE, _signal.SIG_IGN)
    _signal.signal(_signal.SIGCHLD, _signal.SIG_IGN)  # so leaders leave no zombies
    if sys.platform == "linux":
        import ctypes  # noqa: F401 (once for all leaders)
    driver = _socket.socket(fileno=0)
    while messages := driver.recvmsg(1, _socket.CMSG_SPACE(64))[1]:
        descriptors = list(memoryview(messages[0][2]).cast("i"))
        if os.fork() == 0:
            driver.detach()
            return descriptors
        for descriptor in descriptors:
            os.close(descriptor)
    try:
        os.wait()  # until none is left: the driver may read /proc only for its descendants
    finally:
        os._exit(0)


def _start(stdin: int, stdout: int, terminal: int, driver: int, lifeline: int) -> None:
    for target, descriptor in enumerate((stdin, stdout, terminal)):
        os.dup2(descriptor, target)
        os.close(descriptor)
    os.set_inheritable(lifeline, False)
    length = int.from_bytes(_read_exactly(driver, LENGTH_BYTES))
    command, environment, folder = marshal.loads(_read_exactly(driver, length))
    try:
        os.chdir(folder)
    except OSError as error:
        sys.exit(f"{os.fsdecode(folder)}: {error.strerror}")
    os.environb.clear()
    os.environb.update(environment)
    lead(driver)
    _become([*map(os.fsdecode, command)], driver)


def _read_exactly(driver: int, count: int) -> bytes:
    data = b""
    while len(data) < count:
        if not (more := os.read(driver, count - len(data))):
            os._exit(0)
        data += more
    return data


if __name__ == "__main__":
    _start(*_serve())
