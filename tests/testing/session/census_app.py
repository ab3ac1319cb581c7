"""Each command begins one group of threads, tasks and children. It needs no framework."""

import asyncio
import concurrent.futures
import multiprocessing.connection
import os
import queue
import select
import selectors
import signal
import socket
import socketserver
import subprocess
import sys
import threading
import time

LONG = 600
server = socket.create_server(("127.0.0.1", 0))  # accepts no one, and so never answers
kept = []


def connection():
    kept.append(socket.create_connection(server.getsockname()))
    return kept[-1]


def udp_server():
    kept.append(listener := socket.socket(type=socket.SOCK_DGRAM))
    listener.bind(("127.0.0.1", 0))
    return listener


def udp_request():
    kept.append(client := socket.socket(type=socket.SOCK_DGRAM))
    client.sendto(b"request", udp_server().getsockname())
    return client


def held():
    (lock := threading.Lock()).acquire()
    return lock


def in_threads(*functions):
    for function in functions:
        threading.Thread(target=function, daemon=True).start()


def in_a_loop(*functions):
    async def main():
        kept.extend(asyncio.create_task(function()) for function in functions)
        await asyncio.Future()

    in_threads(lambda: asyncio.run(main()))


def child(*command):
    kept.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
    return kept[-1]


def parked():
    simple, lock, event = queue.SimpleQueue(), held(), threading.Event()
    (readable, _), pair, (receiver, _kept) = os.pipe(), socket.socketpair(), multiprocessing.Pipe()
    kept.extend([pair, _kept])
    near, cat, udp = pair[0], child("cat"), udp_server()
    kept.append(pool := concurrent.futures.ThreadPoolExecutor())
    pool.submit(int).result()

    async def on_queue_with_timeout():
        await asyncio.wait_for(asyncio.Queue().get(), 4)

    async def on_listener():
        await (await asyncio.start_server(print, "127.0.0.1", 0)).serve_forever()

    in_threads(
        queue.Queue().get,
        simple.get,
        lambda: simple.get(),
        lambda: queue.Queue().get(timeout=4),
        lambda: lock.acquire(),
        event.wait,
        concurrent.futures.Future().result,
        socket.create_server(("127.0.0.1", 0)).accept,
        socketserver.TCPServer(("127.0.0.1", 0), None).serve_forever,
        lambda: os.read(readable, 1),
        lambda: select.select([readable], [], []),
        lambda: near.recv(1),
        receiver.recv,
        lambda: udp.recvfrom(1),
        cat.stdout.readline,
        cat.wait,
    )
    in_a_loop(
        asyncio.Event().wait,
        asyncio.Queue().get,
        on_queue_with_timeout,
        on_listener,
        lambda: asyncio.sleep(LONG),
    )
    kept.append(timer := threading.Timer(LONG, print))
    timer.daemon = True
    timer.start()


def sleeps():
    time.sleep(LONG)


def waits_with_timeout():
    threading.Event().wait(LONG)


def joins_with_timeout():
    threading.main_thread().join(LONG)


def receives():
    connection().recv(1)


def receives_udp():
    client = udp_request()
    client.recvfrom(1)


def selects():
    (selector := selectors.DefaultSelector()).register(connection(), selectors.EVENT_READ)
    selector.select()


def pooled():
    time.sleep(LONG)


async def naps():
    while True:
        await asyncio.sleep(1)


async def reads_a_stream():
    reader, writer = await asyncio.open_connection(*server.getsockname())
    kept.append(writer)
    await reader.readline()


class Client(asyncio.Protocol):
    def connection_made(self, transport):
        transport.write(b"request")

    def data_received(self, data):
        pass


async def asks():
    kept.append(await asyncio.get_running_loop().create_connection(Client, sock=connection()))


def working():
    in_threads(receives_udp, waits_with_timeout, joins_with_timeout, receives, selects, sleeps)
    kept.append(pool := concurrent.futures.ThreadPoolExecutor())
    pool.submit(pooled)
    in_a_loop(naps, reads_a_stream, asks)
    child("sleep", str(LONG))
    kept.append(subprocess.Popen(["cat"], stdin=connection()))
    kept.append(subprocess.Popen(["head"], stdin=udp_request()))


class Resolver(asyncio.DatagramProtocol):
    def datagram_received(self, data, address):
        print("Error")


def datagram():
    async def ask():
        loop, client = asyncio.get_running_loop(), udp_request()
        kept.append(await loop.create_datagram_endpoint(Resolver, sock=client))

    in_a_loop(ask)


def alarm():
    signal.signal(signal.SIGALRM, lambda *_: print("Error"))
    signal.setitimer(signal.ITIMER_REAL, 0.3)


def asks_on_a_unix_socket():
    """The first call connects, and is not answered. A later one is, from outside."""
    if not isinstance(kept and kept[-1], socket.socket):
        kept.append(client := socket.socket(socket.AF_UNIX))
        client.connect(sys.argv[1])

        async def watch():
            asyncio.get_running_loop().add_reader(client, lambda: print(client.recv(9).decode()))

        return threading.Thread(target=lambda: asyncio.run(forever(watch)), daemon=True).start()
    return kept[-1].send(b"?")


async def forever(function):
    await function()
    await asyncio.Future()


while True:
    globals()[input("> ")]()
    print("begun", file=sys.stderr)
