from engine._native.strings import Strings

def invert(
    contents: Strings, first_document: int, analyzer: int, stop_words: bytes
) -> tuple[Strings, memoryview, memoryview, memoryview, memoryview]: ...
