"""Confine the process that is about to become the app. The session's leader runs this file.

The supervisor sends the Landlock ruleset, the seccomp filter and the variables to set. It gets back
the filter's listener, or why there is none.
"""

import _socket
import _thread
import ctypes
import marshal
import os
import struct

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


def enter(entrance: str) -> None:
    """Return only once the supervisor, at this abstract socket, is in charge."""
    supervisor = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    supervisor.connect(f"\0{entrance}")
    data, ((_, _, rights),), _, _ = supervisor.recvmsg(1 << 16, _socket.CMSG_LEN(4))
    (ruleset,), (seccomp, program, variables) = struct.unpack("i", rights), marshal.loads(data)
    confined, handed_over = _thread.allocate_lock(), _thread.allocate_lock()
    confined.acquire()
    handed_over.acquire()

    def hand_over() -> None:
        try:
            confined.acquire()
            descriptors = [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", listener))]
            supervisor.sendmsg([b"."], descriptors)
        finally:
            handed_over.release()

    # The filter holds `sendmsg` back until the supervisor has the listener, so a thread from before
    # the filter sends it.
    _thread.start_new_thread(hand_over, ())
    try:
        listener = _confine(ruleset, seccomp, program)
    except OSError as error:
        supervisor.send(str(error.strerror).encode())
        os._exit(126)
    confined.release()
    handed_over.acquire()
    if not supervisor.recv(1):
        os._exit(126)
    supervisor.close()
    os.close(ruleset)
    os.close(listener)
    os.environ.update(variables)
