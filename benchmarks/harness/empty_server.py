"""The least that an aiohttp server can do, on every core. Its argument is a port."""

import multiprocessing
import os
import sys

import uvloop
from aiohttp import web


async def answer(request: web.Request) -> web.Response:
    return web.Response(body=b"{}", content_type="application/json")


def serve(port: int) -> None:
    app = web.Application()
    app.router.add_get("/api/search", answer)
    loop = uvloop.new_event_loop()
    web.run_app(app, host="127.0.0.1", port=port, reuse_port=True, access_log=None, loop=loop)


if __name__ == "__main__":
    for _ in range(len(os.sched_getaffinity(0)) - 1):
        multiprocessing.Process(target=serve, args=[int(sys.argv[1])], daemon=True).start()
    serve(int(sys.argv[1]))
