"""Waits for a reply through a library, and then prints an error: libraries_app.py WAY PORT."""

import asyncio
import socket
import ssl
import sys
import threading
from contextlib import suppress

ADDRESS = "127.0.0.1", int(sys.argv[2])


async def anyio_stream():
    import anyio

    stream = await anyio.connect_tcp(*ADDRESS)
    await stream.send(b"?")
    await stream.receive()


async def bare_socket():
    with socket.create_connection(ADDRESS) as connection:
        connection.setblocking(False)
        await loop.sock_sendall(connection, b"?")
        await loop.sock_recv(connection, 1)


async def protocol_over_tls():
    class Client(asyncio.Protocol):
        def data_received(self, data):
            replied.set()

    context, replied = ssl._create_unverified_context(), asyncio.Event()
    context.set_ciphers("aNULL:@SECLEVEL=0")
    transport, _ = await loop.create_connection(Client, *ADDRESS, ssl=context)
    transport.write(b"?")
    await replied.wait()
    transport.abort()


def zmq_request(module):
    context = module.Context()
    context.linger = 0
    request = context.socket(sys.modules["zmq"].REQ)
    request.connect("tcp://{}:{}".format(*ADDRESS))
    return request


async def zmq_in_a_task():
    import zmq.asyncio

    with zmq_request(zmq.asyncio) as request:
        await request.send(b"?")
        await request.recv()


async def zmq_in_a_thread():
    import zmq

    with zmq_request(zmq) as request:
        request.send(b"?")
        await asyncio.to_thread(request.recv)


async def timeout_of_a_socket():
    def read():
        with suppress(TimeoutError):
            near.recv(1)

    near, far = socket.socketpair()
    with near, far:
        near.settimeout(0.3)
        await asyncio.to_thread(read)


async def main():
    await globals()[sys.argv[1].removeprefix("uvloop_")]()
    print("Error")


loop = (__import__("uvloop") if sys.argv[1].startswith("uvloop_") else asyncio).new_event_loop()
threading.Thread(target=loop.run_forever, daemon=True).start()
while True:
    input("> ")
    running = asyncio.run_coroutine_threadsafe(main(), loop)
