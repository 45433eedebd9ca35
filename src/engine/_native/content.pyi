from enum import IntEnum

from engine._native.strings import Strings

class Part(IntEnum):
    SITE = 0
    LANGUAGE = 1
    DAY = 2
    TIME = 3
    FLAGS = 4
    URL = 5
    TITLE = 6
    MAIN = 7
    OTHER = 8
    HEADINGS = 9
    ADDRESS = 10
    ANCHORS = 11

class Field(IntEnum):
    IN_BODY = 0
    IN_TITLE = 1
    IN_HEADINGS = 2
    IN_ADDRESS = 3
    IN_ANCHORS = 4

def join_parts(columns: list[bytes | list[bytes] | list[str]], count: int) -> Strings: ...
def take_parts(contents: Strings, first: Part, last: Part) -> Strings: ...
def with_anchors(contents: Strings, anchors: Strings) -> Strings: ...
