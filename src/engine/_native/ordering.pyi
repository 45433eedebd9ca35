from collections.abc import Sized
from typing import TypeVar

from engine._native.strings import Strings

_Rows = TypeVar("_Rows", bound=Sized)

def sorted_rows(strings: Strings) -> memoryview: ...
def merge_rows(
    columns: list[Strings], chosen: list[_Rows]
) -> tuple[memoryview, memoryview, memoryview]: ...
def find_rows(column: Strings, keys: Strings) -> memoryview: ...
