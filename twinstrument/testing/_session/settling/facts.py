"""What the observer knows of an app at one moment. Times are those of the driver's clock."""

from __future__ import annotations

import math
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from twinstrument.testing._process.foreground import Foreground
from twinstrument.testing._protocol.messages import Phase
from twinstrument.testing._session.settling.work import Work
from twinstrument.testing._terminal.known_prompts import Cue


class Look(Enum):
    """Facts that take time to gather, so that the rule asks for them when it needs them."""

    PROCESSES = auto()
    PROMPT_SIGNS = auto()
    WORK = auto()


class Processes(NamedTuple):
    """Who waits for the terminal, and since when."""

    foreground: Foreground = Foreground()
    is_hearsay: bool = False  # the readers are those that our Pythons name, and may have been woken
    reading_since: float = 0.0  # every look since then and since the last input found these readers
    polling_since: float | None = None  # every look since then found short sleeps, or no sleep
    working_at: float = -math.inf  # when our Pythons last said that they work, and ask nothing
    running_since: float = -math.inf  # each look since then has found a thread running


class PromptSigns(NamedTuple):
    """What suggests that a program has asked something, where its waits do not prove that."""

    cue: Cue = Cue.NONE
    changed_at: float = 0.0  # of the last input or change on the screen. A new title is none
    is_in_editor: bool = False  # bracketed paste is on, or the alternate screen is shown
    is_full_screen: bool = False
    has_started_job: bool = False  # the last input has, in a shell, and names no end for it
    has_earlier_job: bool = False  # an input before it has
    is_cursor_after_text: bool = False
    is_line_buffered: bool = False
    echoes: bool = False
    is_transparent: bool = False  # the terminal is set as for a relay
    has_probe: bool = False
    is_uninstrumented: bool = False  # a live process has said that it will have no tree
    has_written: bool = False
    has_answered: bool = False  # it has written since the last input
    has_raw_child: bool = False  # a child without a probe runs, and the terminal is raw


class AppFacts(NamedTuple):
    last_input: bytes = b""  # empty for the launch, a resize or a signal
    input_at: float = 0.0
    active_at: float = 0.0  # of the last input or output
    has_unread_input: bool = False
    is_output_stopped: bool = False  # by Control+s
    is_terminal_closed: bool = False
    has_blocked: bool = False  # it has a prompt at which it waits with no timeout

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
