"""What the observer knows of an app at one moment. Times are those of the driver's clock."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from twinstrument.testing._process.readers import Reader
from twinstrument.testing._protocol.messages import Phase
from twinstrument.testing._session.settling.work import Work


class Look(Enum):
    """Facts that take time to gather, so that the rule asks for them when it needs them."""

    PROCESSES = auto()
    PROMPT_SIGNS = auto()
    WORK = auto()


class Processes(NamedTuple):
    """What the system says of the processes that own the terminal."""

    readers: Sequence[Reader] = ()  # the threads that sleep until the terminal has input
    is_running: bool = False  # some thread is on a processor, or could be
    is_known: bool = True  # False where the system does not tell, or not of every thread


class PromptSigns(NamedTuple):
    """What suggests, without proving it, that a silent program has asked something."""

    is_line_buffered: bool = False
    has_probe: bool = False
    is_uninstrumented: bool = False  # a live process has said that it will have no tree
    has_written: bool = False
    has_raw_child: bool = False  # a child without a probe runs, and the terminal is raw
    is_cursor_after_text: bool = False


class Facts(NamedTuple):
    last_input: bytes = b""  # empty for the launch, a resize or a signal
    input_at: float = 0.0
    active_at: float = 0.0  # of the last input or output
    has_unread_input: bool = False
    is_output_stopped: bool = False  # by Control+s

    has_exited: bool = False
    is_stopped: bool = False  # by job control. A SIGSTOP inside its loop only delays it
    is_job_stopped: bool = False  # the rest of its process group is stopped too

    phase: Phase = Phase.OUTSIDE  # the probe's last word
    is_fresh: bool = False  # that word knows of the last input
    was_busy: bool = False  # the loop has taken the last input
    wakes: bool = False  # the loop wakes up for a message from us
    has_frame: bool = True  # the frame that the probe has named has arrived
    is_building: bool = False
    probe_pid: int = 0

    processes: Processes | None = None
    prompt_signs: PromptSigns | None = None
    work: Sequence[Work] | None = None  # by a census that was taken after the app was found ready
    has_moved_on: bool = False  # the probe spoke, or began a frame, during a look
