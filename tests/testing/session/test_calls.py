"""The census reads the C call that a thread is in from its bytecode, however that is written."""

import os
import queue
import sys
import threading
from os import read

import pytest

from twinstrument.channel.census import calls

PIPE = os.pipe()
READER = PIPE[0]


def by_module():
    os.read(READER, 1)


def by_name():
    read(READER, 1)


def nested():
    len(os.read(READER, 1))


def by_local(function=read, descriptor=READER):
    function(descriptor, 1)


def call_in(function):
    thread = threading.Thread(target=function)
    thread.start()
    while True:
        frame = sys._current_frames()[thread.ident]
        if frame.f_code is function.__code__ and calls.may_be_blocked(frame):
            return calls.current_call(frame), thread
        thread.join(0.001)


@pytest.mark.parametrize("function", [by_module, by_name, nested, by_local])
def test_a_function(function):
    call, thread = call_in(function)
    os.write(PIPE[1], b".")
    thread.join()
    assert (call.name, call.arguments) == ("read", (READER, 1))


def test_a_method():
    jobs = queue.SimpleQueue()
    call, thread = call_in(lambda: jobs.get())
    jobs.put(None)
    thread.join()
    assert (call.owner, call.name) == (jobs, "get")
