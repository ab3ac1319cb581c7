"""Tell from Linux's /proc whether a process may have set a timer that ends in a signal.

The system shows no pending `alarm` or `setitimer`, and not when a POSIX timer is due. It does show
who is prepared for their signals.
"""

from __future__ import annotations

import mmap
import os
import re
from functools import lru_cache
from signal import SIGALRM, SIGPROF, SIGTTOU, SIGVTALRM

from twinstrument.testing._process import readers

_MASK = re.compile(rb"Sig(Ign|Cgt):\s*(\w+)")
_TIMER_SIGNAL = re.compile(rb"signal: (\d+)")
_CODE_FILE = re.compile(rb" r-xp \S+ \S+ \d+ +(/.*)")
_C_LIBRARY = re.compile(rb"/(?:libc[.-]|ld-)[^/]*\Z")  # it defines the calls, and makes none
_SETTERS = (b"alarm", b"ualarm", b"setitimer")
_OF_RECENT_BASH = (b"shtimer_set",)  # from 5.2, `read -t` waits in `select`, which shows
_POSIX_MODE = re.compile(rb"\A(?:[^\0]*/)?sh\0|\0--posix\0")  # there it still sets an alarm
_WATCHDOGS = ("vim", "rlwrap", "screen")  # their timers only cut a slow search or write short


def may_be_set(pid: int, *, reads_terminal: bool) -> bool:
    """Return False for a process that has gone, or that we may not inspect."""
    folder = f"{readers.PROC}/{pid}"
    try:
        if not (_has_handler(folder, reads_terminal) or _has_posix_timer(folder)):
            return False
        return not os.path.basename(os.readlink(f"{folder}/exe")).startswith(_WATCHDOGS)
    except OSError:
        return False


def _has_handler(folder: str, reads_terminal: bool) -> bool:
    masks = dict(_MASK.findall(readers.read(f"{folder}/status")))

    def has(mask: bytes, number: int) -> bool:
        return bool(int(masks.get(mask, b"0"), 16) >> number - 1 & 1)

    if not has(b"Cgt", SIGALRM) or has(b"Ign", SIGTTOU):  # as an interactive shell does
        return False
    if not (has(b"Cgt", SIGTTOU) or has(b"Cgt", SIGVTALRM)):
        return True
    # Readline, bash and some runtimes catch every signal that would end them, only to clean up.
    files = _CODE_FILE.findall(readers.read(f"{folder}/maps")) if reads_terminal else ()
    setters = [
        each for each in files if not _C_LIBRARY.search(each) and _has_symbol(each, _SETTERS)
    ]
    if len(setters) == 1 and _has_symbol(setters[0], _OF_RECENT_BASH):
        return _POSIX_MODE.search(readers.read(f"{folder}/cmdline")) is not None
    return bool(setters)


@lru_cache(1024)
def _has_symbol(path: bytes, names: tuple[bytes, ...]) -> bool:
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as code:
        return any(code.find(b"\0%s\0" % name) >= 0 for name in names)


def _has_posix_timer(folder: str) -> bool:
    """Runtimes keep one to switch threads or to profile."""
    signals = set(map(int, _TIMER_SIGNAL.findall(readers.read(f"{folder}/timers"))))
    return bool(signals - {SIGVTALRM, SIGPROF})
