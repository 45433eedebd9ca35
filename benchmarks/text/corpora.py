"""The ten sites as plain text, by an extractor that is no contender's own.

A corpus is a file with one document a line, of words that match `[a-z0-9]+`, so that every
engine sees the same words. A document's id is its line number.
"""

import gzip
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from selectolax.lexbor import LexborHTMLParser

from benchmarks.harness.corpus import SITES, unpacked
from benchmarks.harness.report import progress
from benchmarks.harness.work import cached

CORPORA = ("passages", "pages")
PASSAGE_WORDS = 60
RARE_COUNT = 50  # About once in a million words.
REDRAWN_SHARE = 0.1

_WORD = re.compile("[a-z0-9]+")
_SENTENCE = re.compile(r"[A-Z][^.!?]{30,}[.!?]")


def corpus_file(name: str) -> Path:
    """`pages` or `passages`, in URL order, or either with `-shuffled` after it."""
    build = _shuffle if name.endswith("-shuffled") else _cut if name == "passages" else _extract
    return cached(f"text/{name}", lambda folder: build(folder / "documents.txt", name)) / (
        "documents.txt"
    )


def documents(name: str) -> Iterator[str]:
    """The texts of a corpus."""
    with corpus_file(name).open() as lines:
        for line in lines:
            yield line[:-1]


def titles_and_sentences() -> dict[str, tuple[list[str], list[str]]]:
    """For each site, its pages' titles and a sample of their sentences, in the corpus's words."""
    found = json.loads(corpus_file("pages").with_name("phrases.json").read_text())
    return {site: (titles, sentences) for site, (titles, sentences) in found.items()}


def generated_passages(times: int) -> Iterator[str]:
    """The passages, then variations on them, up to so many times their number.

    Each variation is cut at other places and has a tenth of its words redrawn, so that it does
    not tie with the original. It has rare words of its own, as new text would.
    """
    yield from documents("passages")
    numbers: dict[str, int] = {}
    words = (word for passage in documents("passages") for word in passage.split())
    stream = np.fromiter((numbers.setdefault(word, len(numbers)) for word in words), np.int32)
    rare = np.bincount(stream) < RARE_COUNT
    chance = np.random.default_rng(1)
    for variation in range(1, times):
        spellings = np.array(list(numbers), object)
        spellings[rare] += f"v{variation}"
        varied = np.roll(stream, variation * PASSAGE_WORDS // times)
        redrawn = chance.integers(0, len(stream), int(REDRAWN_SHARE * len(stream)))
        varied[redrawn] = chance.choice(stream, len(redrawn))
        for start in range(0, len(varied), PASSAGE_WORDS):
            yield " ".join(spellings[varied[start : start + PASSAGE_WORDS]].tolist())


def _plain(text: str) -> str:
    return " ".join(_WORD.findall(text.lower()))


def _extract(file: Path, name: str) -> None:
    progress(f"Extracting the {name}")
    chance = random.Random(1)
    phrases: dict[str, tuple[list[str], list[str]]] = {}
    with file.open("w") as output:
        for site in SITES:
            titles, sentences = phrases[site.name] = [], []
            for path in sorted(filter(Path.is_file, site.root.rglob("*.html")), key=str):
                tree = LexborHTMLParser(path.read_text(errors="replace"))
                tree.strip_tags(["script", "style"])
                if tree.root and (text := _plain(tree.root.text(separator=" "))):
                    print(text, file=output)
                titles += [_plain(title.text()) for title in tree.css("head > title")]
                prose = ". ".join(paragraph.text(separator=" ") for paragraph in tree.css("p"))
                found = _SENTENCE.findall(prose)
                sentences += map(_plain, chance.sample(found, min(len(found), 3)))
    file.with_name("phrases.json").write_text(json.dumps(phrases))


def _cut(file: Path, name: str) -> None:
    progress(f"Cutting the {name}")
    dictionary = unpacked("dict-gcide") / "usr/share/dictd/gcide.dict.dz"
    entries = _plain(gzip.decompress(dictionary.read_bytes()).decode(errors="replace"))
    with file.open("w") as output:
        for text in (*documents("pages"), entries):
            words = text.split()
            for start in range(0, len(words), PASSAGE_WORDS):
                print(" ".join(words[start : start + PASSAGE_WORDS]), file=output)


def _shuffle(file: Path, name: str) -> None:
    lines = corpus_file(name.removesuffix("-shuffled")).read_bytes().splitlines(keepends=True)
    random.Random(1).shuffle(lines)
    file.write_bytes(b"".join(lines))
