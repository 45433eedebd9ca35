from enum import IntEnum

class Analyzer(IntEnum):
    STANDARD = 0
    PLAIN = 1

def split_words(text: bytes, analyzer: int) -> list[bytes]: ...
