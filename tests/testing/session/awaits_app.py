"""Each input begins a group of tasks that wait for ever: awaits_app.py LOOP."""

import asyncio
import contextlib
import socket
import sys
import threading

silent = socket.create_server(("127.0.0.1", 0))  # accepts no one, and so never answers
full = socket.create_server(("127.0.0.1", 0), backlog=0)  # lets no second client connect
kept = [socket.create_connection(full.getsockname())]


def unblocked(file):
    file.setblocking(False)
    return file


async def connects():
    await asyncio.open_connection(*full.getsockname())


async def shakes_hands():
    await asyncio.open_connection(*silent.getsockname(), ssl=True)


async def connects_a_socket():
    await loop.sock_connect(unblocked(socket.socket()), full.getsockname())


async def receives():
    await loop.sock_recv(unblocked(socket.create_connection(silent.getsockname())), 1)


async def cleaning_up_with(function):
    @contextlib.asynccontextmanager
    async def context():
        try:
            yield
        finally:
            await function()

    async with context():
        raise LookupError


async def cleans_up():
    await cleaning_up_with(connects)


async def working():
    alone = loop.create_connection(asyncio.Protocol, *full.getsockname())
    return [connects(), shakes_hands(), connects_a_socket(), receives(), cleans_up(), alone]


async def parked():
    async def serves():
        await (await asyncio.start_server(print, "127.0.0.1", 0)).serve_forever()

    async def accepts():
        await loop.sock_accept(unblocked(socket.create_server(("127.0.0.1", 0))))

    alone = (await asyncio.start_server(print, "127.0.0.1", 0)).serve_forever()
    return [serves(), accepts(), alone, cleaning_up_with(asyncio.Event().wait)]


async def begin(group):
    kept.extend(map(loop.create_task, await globals()[group]()))


loop = __import__(sys.argv[1]).new_event_loop()
threading.Thread(target=loop.run_forever, name="loop", daemon=True).start()
while True:
    asyncio.run_coroutine_threadsafe(begin(input("> ")), loop).result()
    print("begun")
