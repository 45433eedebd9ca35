"""Finds a benchmark by its name, and imports only that one, with only its peers."""

import pkgutil
import sys
from importlib import import_module
from pathlib import Path

NAMES = [
    module.name
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if not module.ispkg and not module.name.startswith("_")
]

if __name__ == "__main__":
    name = sys.argv[1] if len(sys.argv) > 1 else ""
    if name not in NAMES:
        sys.exit(f"usage: python -m benchmarks {{{','.join(NAMES)}}} [--help | options]")
    import_module(f"benchmarks.{name}").main(sys.argv[2:], f"python -m benchmarks {name}")
