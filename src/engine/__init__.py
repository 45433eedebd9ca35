"""Engine: a web search engine for one machine."""

from importlib import import_module
from typing import TYPE_CHECKING

from engine.errors import BusyError, DamagedError, EngineError, FormatError, InputError, SeedError

if TYPE_CHECKING:
    from engine.api import Engine
    from engine.graph.rank import pagerank
    from engine.search.results import Hit, Results
    from engine.search.searcher import Searcher
    from engine.similarity.hamming import HammingIndex
    from engine.similarity.simhash import simhash

__all__ = [
    "BusyError",
    "DamagedError",
    "Engine",
    "EngineError",
    "FormatError",
    "HammingIndex",
    "Hit",
    "InputError",
    "Results",
    "Searcher",
    "SeedError",
    "pagerank",
    "simhash",
]

# Loaded on first use, so that each process pays only for what it does.
_HOMES = {
    "Engine": "api",
    "HammingIndex": "similarity.hamming",
    "Hit": "search.results",
    "Results": "search.results",
    "Searcher": "search.searcher",
    "pagerank": "graph.rank",
    "simhash": "similarity.simhash",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'engine' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"engine.{_HOMES[name]}"), name)
    return value
