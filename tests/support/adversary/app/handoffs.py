"""The ways in which the adversary's app waits, hands work on, and idles.

A hand-off is made once, at the launch, from the host. It returns `start(wait, seconds, then)`,
which any thread may call. `then` runs after `seconds`, which a thread spends in `wait`.
"""

import asyncio
import os
import queue
import select
import socket
import subprocess
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor

# Outside the app. It answers each line after the seconds that this gives.
SERVER = "127.0.0.1", int(os.environ.get("SERVER_PORT", "0"))


def in_thread(function):
    threading.Thread(target=function, daemon=True).start()


def on_socket(seconds):
    with socket.create_connection(SERVER) as connection:
        connection.sendall(f"{seconds}\n".encode())
        connection.recv(1)


def on_lock(seconds):
    (lock := threading.Lock()).acquire()
    threading.Timer(seconds, lock.release).start()
    lock.acquire()


def in_nested_loop(seconds):
    loop = asyncio.new_event_loop()
    outer = asyncio._get_running_loop()
    asyncio._set_running_loop(None)
    try:
        loop.run_until_complete(asyncio.sleep(seconds))
    finally:
        asyncio._set_running_loop(outer)
        loop.close()


def computing(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def on_another_terminal(seconds):
    master, slave = os.openpty()
    threading.Timer(seconds, os.write, [master, b"\n"]).start()
    os.read(slave, 1)
    os.close(slave), os.close(master)


def in_short_sleeps(seconds):
    for _ in range(4):
        time.sleep(seconds / 4)


WAITS = {
    "sleep": time.sleep,
    "sleeps": in_short_sleeps,
    "event": lambda seconds: threading.Event().wait(seconds),
    "select": lambda seconds: select.select([], [], [], seconds),
    "socket": on_socket,
    "lock": on_lock,
    "loop": in_nested_loop,
    "child": lambda seconds: subprocess.run(["sleep", str(seconds)], stdin=subprocess.DEVNULL),
    "compute": computing,
    "terminal": on_another_terminal,
}


def thread(host):
    return lambda wait, seconds, then: in_thread(lambda: (wait(seconds), then()))


def pool(host):
    executor = ThreadPoolExecutor(2)

    def start(wait, seconds, then):
        executor.submit(wait, seconds).add_done_callback(lambda _: then())

    return start


def worker(jobs, timeout=None):
    def work():
        while True:
            try:
                wait, seconds, then = jobs.get(timeout=timeout)
            except queue.Empty:
                continue
            wait(seconds)
            then()

    in_thread(work)
    return lambda *job: jobs.put(job)


def woken_by_an_event(host):
    jobs, has_jobs = deque(), threading.Event()

    def work():
        while has_jobs.wait():
            has_jobs.clear()
            while jobs:
                wait, seconds, then = jobs.popleft()
                wait(seconds)
                then()

    in_thread(work)
    return lambda *job: (jobs.append(job), has_jobs.set())


def task(host):
    async def work(seconds, then):
        await host.sleep(seconds)
        then()

    return lambda wait, seconds, then: host.spawn(lambda: work(seconds, then))


def task_with_a_thread(host):
    async def work(wait, seconds, then):
        await asyncio.to_thread(wait, seconds)
        then()

    return lambda *job: host.spawn_in_asyncio(lambda: work(*job))


def task_on_a_queue(host):
    jobs = asyncio.Queue()

    async def work():
        while True:
            seconds, then = await jobs.get()
            await asyncio.sleep(seconds)
            then()

    host.spawn_in_asyncio(work)
    return lambda wait, *job: host.asyncio_loop().call_soon_threadsafe(jobs.put_nowait, job)


def task_on_a_socket(host):
    async def work(seconds, then):
        reader, writer = await asyncio.open_connection(*SERVER)
        writer.write(f"{seconds}\n".encode())
        await reader.read(1)
        writer.close()
        then()

    return lambda wait, seconds, then: host.spawn_in_asyncio(lambda: work(seconds, then))


def task_with_a_child(host):
    async def work(seconds, then):
        process = await asyncio.create_subprocess_exec(
            "sleep", str(seconds), stdin=subprocess.DEVNULL
        )
        await process.wait()
        then()

    return lambda wait, seconds, then: host.spawn_in_asyncio(lambda: work(seconds, then))


def open_connection(host):
    """One that lasts, with a reader that always waits, as in a chat client."""
    connection, waiting = socket.create_connection(SERVER), deque()
    connection.sendall(b"0\n")
    connection.recv(1)
    host.watch(connection.fileno(), lambda: (connection.recv(1), waiting.popleft()()))

    def start(wait, seconds, then):
        waiting.append(then)
        connection.sendall(f"{seconds}\n".encode())

    return start


def timer(host):
    return lambda wait, seconds, then: host.call_soon(lambda: host.call_later(seconds, then))


def timer_thread(host):
    return lambda wait, seconds, then: threading.Timer(seconds, then).start()


def answers_from_children(host):
    """Return a pipe, and a queue of what to call for each byte that a child writes into it."""
    (reader, writer), waiting = os.pipe(), deque()
    host.watch(reader, lambda: (os.read(reader, 1), waiting.popleft()()))
    return writer, waiting


def child(host):
    pipe, waiting = answers_from_children(host)

    def start(wait, seconds, then):
        waiting.append(then)
        command = ["sh", "-c", f"sleep {seconds}; echo"]
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=pipe)

    return start


def waiting_child(host):
    pipe, waiting = answers_from_children(host)
    command = ["sh", "-c", "while read seconds; do sleep $seconds; echo; done"]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=pipe, bufsize=0)

    def start(wait, seconds, then):
        waiting.append(then)
        process.stdin.write(f"{seconds}\n".encode())

    return start


HANDOFFS = {
    "thread": thread,
    "pool": pool,
    "queue": lambda host: worker(queue.Queue()),
    "simple queue": lambda host: worker(queue.SimpleQueue()),
    "polled queue": lambda host: worker(queue.Queue(), timeout=0.1),
    "event": woken_by_an_event,
    "task": task,
    "task with a thread": task_with_a_thread,
    "task on a queue": task_on_a_queue,
    "task on a socket": task_on_a_socket,
    "task with a child": task_with_a_child,
    "open connection": open_connection,
    "timer": timer,
    "timer thread": timer_thread,
    "child": child,
    "waiting child": waiting_child,
}


def sleeping_thread(host):
    def beat():
        while True:
            time.sleep(0.1)

    in_thread(beat)


def sleeping_task(host):
    async def beat():
        while True:
            await host.sleep(0.1)

    host.spawn(beat)


def listening_thread(host):
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(f"listener-{os.getpid()}")
    listener.listen()
    in_thread(listener.accept)


def parked_task(host):
    async def wait():
        await asyncio.Event().wait()

    host.spawn_in_asyncio(wait)


def idle_child(host):
    host.idle_child = subprocess.Popen(["cat"], stdin=subprocess.PIPE)


BESIDE = {
    "clock": lambda host: host.start_clock(),
    "sleeping thread": sleeping_thread,
    "sleeping task": sleeping_task,
    "parked thread": lambda host: in_thread(threading.Event().wait),
    "listening thread": listening_thread,
    "parked task": parked_task,
    "far timer": lambda host: host.call_later(3600, print),
    "idle child": idle_child,
}
