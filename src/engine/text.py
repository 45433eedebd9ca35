"""The one analyzer, for pages and queries alike, as an index's options configure it."""

from dataclasses import dataclass

from engine._native.words import Analyzer

STOP_WORDS = frozenset(
    b"a an and are as at be but by for from in into is it of on or that the "
    b"their then there these they this to was were will with".split()
)

_SHIFTS = {"word": 0, "block": 6, "document": 31}


@dataclass(frozen=True, slots=True)
class TextOptions:
    """The settings that shape an index. They are stored with it; changing one rebuilds it."""

    analyzer: str = "standard"
    granularity: str = "word"
    stop_words: str = "keep"
    parser: str = "native"

    @property
    def splitter(self) -> Analyzer:
        """The analyzer, as the kernels name it."""
        return Analyzer.PLAIN if self.analyzer == "plain" else Analyzer.STANDARD

    @property
    def shift(self) -> int:
        """How many low bits of a word's position are not stored: a block is 64 words."""
        return _SHIFTS[self.granularity]

    @property
    def dropped(self) -> frozenset[bytes]:
        """The words that are not indexed."""
        return STOP_WORDS if self.stop_words == "drop" else frozenset()
