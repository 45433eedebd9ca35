"""One server process. Its arguments are the socket, the data folder and the cache size."""

import asyncio
import gc
import socket
import sys
from ipaddress import ip_address

import uvloop
from aiohttp import web

from engine.api import Engine
from engine.serve.app import make_app


async def serve(listener: socket.socket, engine: Engine) -> None:
    """Say on stdout when ready, and serve until stdin closes."""
    app = make_app(engine, local=ip_address(listener.getsockname()[0]).is_loopback)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
    await runner.setup()
    await web.SockSite(runner, listener, backlog=1024).start()
    gc.freeze()
    gc.set_threshold(20_000)  # Answers make many small tuples, and no cycles.
    print("ready", flush=True)
    await asyncio.to_thread(sys.stdin.read)
    await runner.cleanup()


if __name__ == "__main__":
    descriptor, data, cache = sys.argv[1:]
    uvloop.run(serve(socket.socket(fileno=int(descriptor)), Engine(data, cache=int(cache))))
