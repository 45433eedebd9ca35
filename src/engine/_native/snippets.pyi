from typing import Self, final

@final
class Highlighter:
    def __new__(cls, words: bytes, prefixes: list[bytes], analyzer: int) -> Self: ...
    def snippet(
        self, main: bytes, other: bytes, is_first: bool = True, is_last: bool = True
    ) -> tuple[str, tuple[tuple[int, int], ...]]: ...
