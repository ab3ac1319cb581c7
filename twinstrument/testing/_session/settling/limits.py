"""Every time limit of settling, each with its reason."""

from typing import NamedTuple


class Limits(NamedTuple):
    """In seconds."""

    # Where nothing proves that an app waits for input:
    quiet: float = 0.5  # the silence after which the next input may go
    silent_prompt: float = 3.0  # the same, where nothing else suggests that a question was asked
    computing: float = 0.05  # more processor time than our looks cost an app in a quiet period
    in_transit: float = 0.02  # for the rest of a prompt to be written, and to pass a relay
    hand_off: float = 0.1  # for a running thread to deal with a key. It paces input, and no more
    key_poll: float = 0.25  # the longest sleep of a loop that is taken to poll the keyboard
    escape: float = 1.7  # longer than a program takes to tell Escape from a sequence

    handler: float = 0.02  # the probe usually speaks within this, so no process is looked at sooner
    job_stopping: float = 1.0  # for a stopped app's children to put the terminal back

    # Work:
    timer: float = (
        1.5  # one further ahead is a later event, and one that repeats for longer a heartbeat
    )
    deferred_drawing: float = 0.1  # the longest timer with which tmux puts off a pane's output
    late_sleep: float = 0.05  # how much longer than asked a sleep may take on a busy machine
    frame_period: float = 0.105  # a heartbeat this quick may be what paints any input
    polling_period: float = 0.5  # one this quick may be how the app fetches a worker's result
    switch_interval: float = 0.005  # a Python thread waits for the interpreter so long at a time
    census: float = 1.0  # for a Python to answer; a call in C may be keeping the interpreter
    census_glance: float = 0.05  # the same, where the answer only says when work began

    # Commands:
    enter: float = 1.0  # for a prompt to refuse a command. Its output tells of a later refusal
    unfinished_line: float = 0.2  # a line that stands for so long, in a busy app, is no prompt
    housekeeping: float = 0.02  # a line editor's own timer, as Node's for telling a paste
    last_output: float = 1.0  # for running work to end before the next input is sent

    # The launch:
    starting: float = 30  # Python's start and a first build are not charged to a step
    while_computing: float = 0.1  # between full looks at an app whose main thread still runs
    after_first_frame: float = 0.3  # the terminal's answers are waited for, a splash screen is not
    asleep_after_frame: float = 0.02
    asleep_after_output: float = 0.5  # an app that sleeps, and reads nothing, is taken to be up
    asleep_in_silence: float = 5.0

    # Steps:
    signal_key: float = 1.0  # for the work that Control+c is to interrupt to have begun
    hold: float = 0.05  # a loop that we cannot wake is held only if it comes by in this time
    falling_asleep: float = 0.25  # from the probe's word to the read, for a resize to be noticed
    exit_after_crash: float = 2.0  # so that the report can give the exit status

    # Nothing announces that a process has gone to sleep, so that is looked at, ever less often.
    first_look: float = 0.0005
    last_look: float = 0.02


LIMITS = Limits()
