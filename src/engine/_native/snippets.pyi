from typing import Self, final

@final
class Highlighter:
    def __new__(cls, words: bytes, prefixes: list[bytes], analyzer: int) -> Self: ...
