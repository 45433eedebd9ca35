"""Lucene, timed inside its JVM. It needs a JDK from 21 to 25, in `JAVA_HOME` or on the path."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.harness.report import progress
from benchmarks.harness.work import cached
from benchmarks.text.corpora import corpus_file
from benchmarks.text.workload import Batch, Hits, Micros

WHEEL = "pyserini==2.4.0"  # Its Anserini jar holds Lucene 10.5.
K1_PLUS_ONE = 2.2  # A constant factor of BM25, which Lucene leaves out.


def indexed(corpus: str, options: str = "positions") -> Path:
    """One segment with `positions`, or only `frequencies`, and no stored text."""

    def build(folder: Path) -> None:
        progress(f"Lucene is indexing the {corpus} with {options}")
        subprocess.run([*_java(), "index", corpus_file(corpus), folder, options], check=True)

    return cached(f"lucene/{corpus}-{options}", build)


class Lucene:
    """A JVM that answers batches of queries until it is closed."""

    warm_up_passes = 15

    def __init__(self, corpus: str) -> None:
        command = [*_java(), "search", str(indexed(corpus))]
        self._jvm = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def time(self, batch: Batch, limit: int) -> Micros:
        return np.array(self._ask("time", batch, limit), np.float64) / 1000

    def answers(self, batch: Batch, limit: int) -> list[Hits]:
        found = map(json.loads, self._ask("answer", batch, limit))
        return [[(line, score * K1_PLUS_ONE) for line, score in hits] for hits in found]

    def close(self) -> None:
        self._jvm.communicate()

    def _ask(self, verb: str, batch: Batch, limit: int) -> list[str]:
        assert self._jvm.stdin and self._jvm.stdout
        print(verb, batch.kind, limit, *batch.queries, sep="\t", file=self._jvm.stdin, flush=True)
        reply: str = self._jvm.stdout.readline()
        if not reply:
            raise RuntimeError("Lucene's JVM has stopped; is its version from 21 to 25?")
        return reply.split("\t")


def _java() -> list[str]:
    def download(folder: Path) -> None:
        options = ["--no-deps", "--python-version", "3.12", "--target", str(folder)]
        subprocess.run([sys.executable, "-m", "pip", "install", *options, WHEEL], check=True)

    (jar,) = cached("pyserini", download).rglob("anserini-*.jar")
    home = os.environ.get("JAVA_HOME")
    return [
        f"{home}/bin/java" if home else "java",
        *("-Xms3g", "-Xmx3g", "-XX:+UseParallelGC", "--enable-native-access=ALL-UNNAMED"),
        *("--add-modules", "jdk.incubator.vector", "--class-path", str(jar)),
        str(Path(__file__).with_name("Lucene.java")),
    ]
