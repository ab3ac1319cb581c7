"""A script that confines its own process, and then becomes the app.

Arguments: the name of the supervisor's abstract socket, and the command. The supervisor sends the
Landlock ruleset with the seccomp filter, and gets back the filter's listener, or why there is none.
"""

import _signal  # type: ignore[import-not-found]  # `signal` imports enum, which takes milliseconds
import _socket
import _thread
import ctypes
import os
import struct
import sys

_PR_SET_NO_NEW_PRIVS, _LANDLOCK_RESTRICT_SELF = 38, 446
_SET_MODE_FILTER, _NEW_LISTENER = 1, 1 << 3
_WAIT_KILLABLE = 1 << 5  # from Linux 5.19: a signal does not interrupt a call that we examine
_CAPABILITIES_VERSION = 0x20080522
_FILE_CAPABILITIES = 0b11111  # root goes on reading and owning files, and loses all other powers
_libc = ctypes.CDLL(None, use_errno=True)


def _checked(what: str, result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{what} failed ({os.strerror(ctypes.get_errno())})")
    return result


def _confine(ruleset: int, seccomp: int, program: bytes) -> int:
    """Confine this thread, and return the filter's listener. `seccomp` is that call's number."""
    long = ctypes.c_long
    _checked("prctl", _libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(long, (1, 0, 0, 0))))
    header, sets = (ctypes.c_uint32 * 2)(_CAPABILITIES_VERSION, 0), (ctypes.c_uint32 * 6)()
    _checked("capget", _libc.capget(header, sets))
    kept = (ctypes.c_uint32 * 6)(*(each & _FILE_CAPABILITIES for each in sets[:3]))
    _checked("capset", _libc.capset(header, kept))
    _checked("Landlock", _libc.syscall(*map(long, (_LANDLOCK_RESTRICT_SELF, ruleset, 0))))
    buffer = ctypes.create_string_buffer(program)
    whole = struct.pack("HP", len(program) // 8, ctypes.addressof(buffer))
    for flags in (_NEW_LISTENER | _WAIT_KILLABLE, _NEW_LISTENER):
        if (listener := _libc.syscall(*map(long, (seccomp, _SET_MODE_FILTER, flags)), whole)) >= 0:
            break
    return _checked("seccomp", listener)


def _enter(name: str) -> None:
    supervisor = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    supervisor.connect(f"\0{name}")
    data, ((_, _, ruleset),), _, _ = supervisor.recvmsg(1 << 16, _socket.CMSG_LEN(4))
    confined, wake = os.pipe()

    def hand_over() -> None:
        listener = os.read(confined, 4)
        supervisor.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, listener)])

    # The filter holds `sendmsg` back until the supervisor has the listener, so a thread from before
    # the filter sends it. That thread ends with `exec`.
    _thread.start_new_thread(hand_over, ())
    descriptor, seccomp = struct.unpack("ii", ruleset + data[:4])
    try:
        os.write(wake, struct.pack("i", _confine(descriptor, seccomp, data[4:])))
    except OSError as error:
        supervisor.send(str(error.strerror).encode())
    os.close(descriptor)
    if not supervisor.recv(1):
        os._exit(126)


def _become(command: list[str]) -> None:
    """Undo what Python's start has changed: ignored signals, and LC_CTYPE in the C locale."""
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
    with open("/proc/self/environ", "rb") as file:
        entries = (each.partition(b"=") for each in file.read().split(b"\0") if each)
    try:
        os.execvpe(command[0], command, {name: value for name, _, value in entries})
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        os._exit(127)


if __name__ == "__main__":
    _enter(sys.argv[1])
    _become(sys.argv[2:])
