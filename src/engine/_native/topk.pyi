from typing import Literal, TypeAlias, overload

from engine._native.docsets import DocumentSet
from engine._native.plan import Collection, Weights

_Clause: TypeAlias = tuple[int, bytes, int, int, list[DocumentSet] | None]

@overload
def top(
    collection: Collection,
    clauses: list[_Clause],
    program: list[int],
    weights: Weights,
    limit: int,
    fold: bool,
    detailed: Literal[False] = False,
    budget: int = ...,
    exhaustive: bool = False,
) -> tuple[list[tuple[str, float]], bool]: ...
@overload
def top(
    collection: Collection,
    clauses: list[_Clause],
    program: list[int],
    weights: Weights,
    limit: int,
    fold: bool,
    detailed: Literal[True],
    budget: int = ...,
    exhaustive: bool = False,
) -> tuple[list[tuple[str, float, int, int, int]], bool]: ...
