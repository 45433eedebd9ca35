"""A network namespace of the benchmark's own, so that no crawler can reach a real host."""

import os
import subprocess
import sys
from pathlib import Path

ADDRESSES = "198.18.0.0/15"  # Set aside for benchmarks by RFC 2544. Engine paces it as public.

_MARK = "ENGINE_BENCH_ISOLATED"


def isolate() -> None:
    """Run this command again, from its start, where only the loopback device exists."""
    if os.environ.get(_MARK) != str(os.getpid()):  # `exec` keeps the process id.
        user = ["--map-root-user"] if os.geteuid() else []
        command = ["unshare", "--net", "--mount", *user, sys.executable, *sys.orig_argv[1:]]
        os.execvpe("unshare", command, os.environ | {_MARK: str(os.getpid())})
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def bytes_carried() -> int:
    """All the traffic in the namespace so far."""
    return int(Path("/proc/net/dev").read_text().partition("lo:")[2].split()[0])


def publish(names: dict[str, str], folder: Path) -> None:
    """Within the namespace, make `ADDRESSES` local and let these names resolve to them."""
    subprocess.run(["ip", "route", "add", "local", ADDRESSES, "dev", "lo"], check=True)
    hosts = folder / "hosts"
    hosts.write_text("".join(f"{address} {name}\n" for name, address in names.items()))
    subprocess.run(["mount", "--bind", hosts, "/etc/hosts"], check=True)
