"""Runs a server process per core on one listening socket, and replaces any that dies."""

import os
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from engine.config import Settings
from engine.errors import EngineError, InputError

_SECONDS_BETWEEN_CHECKS = 1.0


@contextmanager
def serving(data: Path, settings: Settings) -> Iterator[str]:
    """Serve while the block runs, and give the page's address once it answers."""
    with _listen(settings.host, settings.port) as listener:

        def start() -> subprocess.Popen[bytes]:
            arguments = (listener.fileno(), data, settings.cache)
            return subprocess.Popen(
                [sys.executable, "-P", "-m", "engine.serve.process", *map(str, arguments)],
                stdin=subprocess.PIPE,  # It ends when this closes, so it cannot outlive us.
                stdout=subprocess.PIPE,
                pass_fds=[listener.fileno()],
                start_new_session=True,  # Ctrl-C is ours to handle.
            )

        def supervise() -> None:
            while not done.wait(_SECONDS_BETWEEN_CHECKS):
                for at, process in enumerate(processes):
                    if process.poll() is not None:
                        process.communicate()
                        processes[at] = start()

        processes = [start() for _ in range(settings.cores)]
        done = threading.Event()
        supervisor = threading.Thread(target=supervise, name="engine-supervisor")
        supervisor.start()
        try:
            if not all(process.stdout and process.stdout.readline() for process in list(processes)):
                raise EngineError("the server could not start; the lines above say why")
            yield _address_of(listener)
        finally:
            done.set()
            supervisor.join()
            for process in processes:
                process.communicate()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), port), family=family, backlog=1024)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InputError(
            f"cannot listen on {host} port {port}: {cause}; choose another with --host or --port"
        ) from None


def _address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
